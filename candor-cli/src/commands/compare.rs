//! The verbs that record a state of the code, or compare two.

mod updates;

use std::path::{Path, PathBuf};

use candor_core::Analysis;
use candor_core::compare::{Comparison, Diff};
use candor_core::gate::Outcome;
use candor_core::report::PackageReport;
use candor_core::store::{self, Depth};

pub use updates::Updates;

use super::answer;
use crate::args::{Compare, DiffFormat, Program, Sides, Style};
use crate::failure::Failure;
use crate::files::{self, Batch};
use crate::live::Held;
use crate::output::{self, Page};
use crate::project::{self, Loaded, Project, load_baseline};
use crate::render::{self, count};

pub fn run(verb: Compare) -> Result<Outcome, Failure> {
    match verb {
        Compare::Snapshot { prefix, json, program } => snapshot(prefix, json, program).map(|()| Outcome::Passed),
        Compare::Diff { sides, format } => diff(sides, format).map(|()| Outcome::Passed),
        Compare::Gains { sides, strict } => gains(sides, strict),
    }
}

/// The baseline that `current` is to be compared with, and if wanted, what dependencies did then.
pub fn earlier(
    project: &Project,
    current: &Loaded,
    prefix: Option<&Path>,
    against: Option<&str>,
    with_updates: bool,
) -> Result<(Analysis, Updates), Failure> {
    let (analysis, updates) = match against {
        Some(revision) => {
            // Its build scripts are compiled from the files of the checkout.
            let (earlier, _checkout) = project.load_revision(current, revision)?;
            let updates = with_updates.then(|| Updates::since_scan(current, &earlier));
            (earlier.analysis, updates)
        }
        None => {
            // A package that was left out has not been removed.
            let packages = current.analysis.graph().packages().iter().filter(|_| project.is_narrowed());
            let packages: Vec<&str> = packages.map(|package| package.name.as_str()).collect();
            let locator = project.compared_locator(prefix, &current.root);
            (load_baseline(&locator, &packages)?, with_updates.then(|| Updates::since_baseline(current, &locator)))
        }
    };
    Ok((analysis, updates.transpose()?.unwrap_or_default()))
}

fn diff(sides: Sides, format: Option<DiffFormat>) -> Result<(), Failure> {
    let (project, question) = Question::of(sides)?;
    let current = project.load(Depth::Names)?;
    let (baseline, updates) = question.earlier(&project, &current, true)?;
    let comparison = compare(&current.analysis, &baseline, question.style);
    let diff = Diff { dependencies: updates.gains(&current), ..comparison.diff() };
    if format != Some(DiffFormat::Markdown) {
        return answer(question.style, &current.analysis, &diff);
    }
    let mut page = Page::new(question.style.limit);
    render::markdown::diff(&mut page, &diff);
    page.print()
}

/// With `strict` this is a gate, and answers for the first build that has a gain.
fn gains(sides: Sides, strict: bool) -> Result<Outcome, Failure> {
    let (project, question) = Question::of(sides)?;
    let is_stored_gate = strict && question.against.is_none() && project.reports.is_none();
    if is_stored_gate {
        project.require_listed_build()?;
    }
    let held = if strict { Held::for_gate(project, Depth::Names)? } else { Held::once(project, Depth::Names)? };
    let mut baselines = Vec::new();
    for Held { project, loaded, .. } in held.builds() {
        if is_stored_gate {
            project.require_baseline(question.prefix.as_deref(), &loaded.root)?;
        }
        baselines.push(question.earlier(project, loaded, false)?.0);
    }
    let has_gained = |(build, baseline): &(&Held, &Analysis)| {
        strict && !Comparison::new(&build.loaded.analysis, baseline).gains().gained.is_empty()
    };
    let failing = held.builds().zip(&baselines).find(has_gained);
    let (build, baseline) = failing.unwrap_or((&held, &baselines[0]));
    super::note_build(&build.project);
    let current = &build.loaded.analysis;
    answer(question.style, current, &compare(current, baseline, question.style).gains())?;
    Ok(if failing.is_some() { Outcome::Violated } else { Outcome::Passed })
}

/// What the code is to be compared with, and how to answer.
struct Question {
    prefix: Option<PathBuf>,
    against: Option<String>,
    style: Style,
}

impl Question {
    fn of(sides: Sides) -> Result<(Project, Question), Failure> {
        let Sides { mut locators, against, mut query } = sides;
        let prefix = locators.pop();
        if let Some(current) = locators.pop()
            && (query.source.report.replace(current).is_some()
                || query.source.program.graph.is_some()
                || !locators.is_empty())
        {
            return Err(Failure::message("the current side is named twice"));
        }
        Ok((Project::of_source(query.source)?, Question { prefix, against, style: query.style }))
    }

    fn earlier(&self, project: &Project, current: &Loaded, with_updates: bool) -> Result<(Analysis, Updates), Failure> {
        earlier(project, current, self.prefix.as_deref(), self.against.as_deref(), with_updates)
    }
}

/// Compares, and says what to bear in mind.
fn compare<'a>(current: &'a Analysis, baseline: &'a Analysis, style: Style) -> Comparison<'a> {
    let comparison = Comparison::new(current, baseline);
    comparison.notes().iter().for_each(output::warning);
    let mut page = Page::new(style.limit);
    render::caveats(&mut page, "The baseline", baseline.caveats());
    page.print_aside();
    comparison
}

/// Writes the baselines of these builds, all or none, and returns the paths of their reports.
pub fn record<'a>(builds: impl IntoIterator<Item = &'a Held>, prefix: Option<&Path>) -> Result<Vec<PathBuf>, Failure> {
    let (mut batch, mut written) = (Batch::default(), Vec::new());
    for build in builds {
        written.extend(add_baseline(&mut batch, build, prefix)?);
    }
    batch.commit().map(|()| written)
}

fn add_baseline(batch: &mut Batch, build: &Held, prefix: Option<&Path>) -> Result<Vec<PathBuf>, Failure> {
    let Held { project, loaded, .. } = build;
    let locator = project.baseline_locator(prefix, &loaded.root);
    let reports: Vec<_> = loaded.analysis.reports().into_iter().map(PackageReport::into_baseline).collect();
    updates::add_record(batch, loaded, &locator)?;
    if store::names_one_file(&locator) {
        let Ok([report]) = <[_; 1]>::try_from(reports) else {
            return Err(Failure::message(format!(
                "{} is one file, and each package needs its own: give a prefix",
                locator.display()
            )));
        };
        if locator.exists() && files::envelope(&locator).is_none() {
            return Err(Failure::message(format!(
                "{} exists and is not a report; it was left as it is",
                locator.display()
            )));
        }
        batch.report(&locator, &report.into_json())?;
        Ok(vec![locator])
    } else {
        // Other projects may share a prefix that was named.
        batch.reports(&store::locate(&locator)?.0, reports, prefix.is_none() && project.is_whole(loaded))
    }
}

fn snapshot(prefix: Option<PathBuf>, json: bool, program: Program) -> Result<(), Failure> {
    let dir = project::target(&program, None)?;
    let project = Project::of_program(program, dir)?;
    project.require_listed_build()?;
    let held = Held::for_gate(project, Depth::Names)?;
    let written = record(held.builds(), prefix.as_deref())?;
    if json {
        let analyzed = held.builds().map(|build| build.loaded.analysis.analyzed_count()).max();
        return output::json(&serde_json::json!({ "analyzed": { "count": analyzed }, "reports": written }));
    }
    let each = held.builds().map(|Held { project, loaded, .. }| {
        let locator = project.baseline_locator(prefix.as_deref(), &loaded.root);
        format!("{} in {}", count(loaded.analysis.analyzed_count(), "function"), locator.display())
    });
    let mut page = Page::new(None);
    page.line(format!("Recorded {}. Commit the baseline to share it.", Vec::from_iter(each).join(", ")));
    render::caveats(&mut page, "The baseline", held.loaded.analysis.caveats());
    page.print()
}
