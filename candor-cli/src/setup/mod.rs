//! `init` and `update`: the files that candor adds to a project.
//!
//! Everything is read and checked before anything is written, so a refusal changes nothing.

mod settings;
mod written;

use std::path::{Path, PathBuf};

use candor_core::gate::Outcome;
use candor_core::{starter, store};

use self::written::Record;
use crate::args::{Cargo, Init};
use crate::commands::{compare, hook};
use crate::failure::Failure;
use crate::files::{self, tidy};
use crate::judging::{judge, policy_gate};
use crate::live::{self, Held};
use crate::output::{self, Ink, Page};
use crate::project::{DEFAULT_POLICY, Project};
use crate::render::{self, Judged, count};

const IGNORE_FILE: &str = ".candor/.gitignore";
/// What candor writes in `.candor/` that is not to be committed.
const IGNORED: [&str; 2] = ["report.*", "state/"];

/// One file's part in a setup.
struct Step {
    path: PathBuf,
    /// Its new text, if it changes.
    text: Option<String>,
    verb: &'static str,
    remark: String,
}

impl Step {
    /// Gives a file `new` in place of `old`.
    fn write(path: PathBuf, old: Option<&str>, new: String, remark: &str) -> Step {
        let verb = old.map_or("Created", |old| if old == new { "Kept" } else { "Updated" });
        Step { path, text: (old != Some(&new)).then_some(new), verb, remark: remark.into() }
    }

    fn keep(path: PathBuf, remark: &str) -> Step {
        Step { path, text: None, verb: "Kept", remark: remark.into() }
    }
}

pub fn init(Init { claude, github, cargo }: Init) -> Result<(), Failure> {
    let project = Project::of_cargo(cargo.clone(), None)?;
    let root = live::workspace_root(&project.dir)?;
    let mut record = Record::load(&root)?;
    record.select(cargo.selection());
    let mut pieces = vec![ignore_file(&root)?];
    if claude {
        pieces.extend([settings::hook(&root, &record)?, settings::server(&root, &record)?]);
        pieces.extend(record.install(&written::COMMAND)?);
    }
    if github {
        pieces.extend(record.install(&written::WORKFLOW)?);
    }

    // Run in one member, `init` still sets up the workspace, under the workspace's settings.
    let project = Project::of_cargo(Cargo { manifest_path: None, ..cargo }, Some(&root))?;
    project.require_listed_build()?;
    let mut held = Held::load(project)?;
    held.load_other_builds()?;
    let Held { project, loaded, .. } = &held;
    let policy = project.policy_path(None).unwrap_or_else(|| root.join(DEFAULT_POLICY));
    let mut steps = vec![match policy.symlink_metadata() {
        Ok(_) => Step::keep(policy, "your policy"),
        Err(_) => Step::write(policy, None, starter::policy(&loaded.analysis), "inferred from today's code: read it"),
    }];
    for build in held.builds() {
        steps.push(baseline(build, &root)?);
    }
    steps.extend(pieces);
    let mut page = apply(&steps, &record)?;
    if claude {
        hook::start_from(&held)?;
    }

    page.gap();
    page.line(held.receipt().to_string());
    // A policy of the user's own may well fail, and that is no fault of the setup.
    check_policy(&mut page, &held, &record).unwrap_or_else(output::warning);
    if steps.iter().any(|step| step.verb != "Kept") {
        page.line("Commit these files to share them.");
    }
    page.print()
}

fn baseline(build: &Held, root: &Path) -> Result<Step, Failure> {
    let locator = build.project.baseline_locator(None, root);
    let shown = if store::names_one_file(&locator) { locator.clone() } else { store::under(&locator, "*") };
    if !store::locate(&locator)?.1.is_empty() {
        return Ok(Step::keep(shown, "your baseline; `cargo candor snapshot` records a new one"));
    }
    compare::record([build], None)?;
    let remark = format!("the effects of {}", count(build.loaded.analysis.analyzed_count(), "function"));
    Ok(Step { verb: "Created", ..Step::keep(shown, &remark) })
}

pub fn update(cargo: Cargo) -> Result<(), Failure> {
    let dir = crate::project::target(&crate::args::Program { graph: None, cargo }, None)?;
    let root = live::workspace_root(&dir)?;
    if !root.join(".candor").is_dir() {
        return Err(Failure::message("this project has nothing to update: set it up with `cargo candor init`"));
    }
    let mut record = Record::load(&root)?;
    let mut steps = vec![ignore_file(&root)?];
    steps.extend(settings::installed(&root)?);
    for template in [&written::COMMAND, &written::WORKFLOW] {
        steps.extend(record.refresh(template)?);
    }
    let mut page = apply(&steps, &record)?;
    page.line(format!("This is candor {}. The policy and the baseline were left alone.", env!("CARGO_PKG_VERSION")));
    page.print()
}

fn apply(steps: &[Step], record: &Record) -> Result<Page, Failure> {
    for Step { path, text, .. } in steps {
        text.iter().try_for_each(|text| files::write(path, text))?;
    }
    record.save()?;
    let mut page = Page::new(Some(0));
    page.table(steps, |step| {
        let ink = if ["Created", "Updated"].contains(&step.verb) { Ink::Good } else { Ink::Faint };
        [ink.on(step.verb), tidy(&step.path).display().to_string(), Ink::Faint.on(&step.remark)]
    });
    Ok(page)
}

fn check_policy(page: &mut Page, held: &Held, record: &Record) -> Result<(), Failure> {
    let policy = held.project.policy(None)?;
    let gate = policy_gate(held, Some(&policy)).unwrap_or_default();
    let verdict = &judge(held, gate)?;
    if verdict.outcome() == Outcome::Passed {
        render::verdict::text(page, &Judged { gate, verdict, loaded: &held.loaded });
    } else {
        page.line(format!("The code does not pass the policy; `{}` shows why.", record.command("policy")));
    }
    Ok(())
}

fn ignore_file(root: &Path) -> Result<Step, Failure> {
    let path = root.join(IGNORE_FILE);
    let old = read(&path)?;
    let mut text = old.clone().unwrap_or_default();
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    for pattern in IGNORED {
        // With `!`, the user has chosen to commit it.
        if !text.lines().any(|line| line.trim().trim_start_matches(['\u{feff}', '!', '/']) == pattern) {
            let gap = if text.is_empty() || text.ends_with('\n') { "" } else { ending };
            text.extend([gap, pattern, ending]);
        }
    }
    Ok(Step::write(path, old.as_deref(), text, "keeps reports out of git"))
}

/// A file's text, if it exists.
fn read(path: &Path) -> Result<Option<String>, Failure> {
    Ok(path.exists().then(|| store::read(&tidy(path))).transpose()?)
}
