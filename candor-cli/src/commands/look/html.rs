//! The verb that writes the page.

use std::path::Path;

use candor_core::Analysis;
use candor_core::store::{self, Depth, LoadError};

use crate::args::Html;
use crate::commands::compare::{self, Updates};
use crate::failure::Failure;
use crate::files;
use crate::judging::{judge, policy_gate};
use crate::live::Held;
use crate::output::{self, Page};
use crate::project::{Loaded, Project};
use crate::render::html::{self, Contents};
use crate::render::{self, Judged, count};

/// It lies beside the reports, so what keeps those out of git does so for it too.
const DEFAULT_PAGE: &str = ".candor/report.html";

pub fn run(args: Html) -> Result<(), Failure> {
    let is_printed = args.out.as_deref() == Some(Path::new("-"));
    if is_printed && args.json {
        return Err(Failure::message("--json and `--out -` would both write to standard output"));
    }
    args.out.as_deref().filter(|_| !is_printed).map(check_output).transpose()?;
    let project = Project::of_source(args.source)?;
    let policy = project.any_policy(args.policy.as_deref())?;
    let held = Held::for_gate(project.judged_by(policy.as_ref()), Depth::CallGraph)?;
    let Held { project, loaded, .. } = &held;
    let (analysis, root) = (&loaded.analysis, &loaded.root);
    let has_sources = !analysis.is_from_reports();

    let findings = policy_gate(&held, policy.as_ref()).map(|gate| match &judge(&held, gate) {
        Ok(verdict) => html::findings(&Judged { gate, verdict, loaded }),
        Err(refusal) => html::refusal(refusal),
    });
    let baseline = baseline(project, loaded, args.baseline.as_deref(), args.against.as_deref())?;
    let changes = baseline.map(|(baseline, updates)| html::changes(analysis, &baseline, &updates.gains(loaded)));
    let text = html::page(Contents { analysis, findings, changes, root, quotes: has_sources && !args.no_source })?;

    if is_printed {
        let mut page = Page::new(None);
        page.styled(text.trim_end());
        return page.print();
    }
    let path = args.out.unwrap_or_else(|| files::tidy(&root.join(DEFAULT_PAGE)));
    files::write(&path, &text)?;
    if args.json {
        return output::json(&serde_json::json!({ "page": path.to_string_lossy() }));
    }
    let mut page = Page::new(None);
    page.line(format!("Wrote {}, with {}.", path.display(), count(analysis.analyzed_count(), "function")));
    render::caveats(&mut page, "The page", analysis.caveats());
    // The page itself may be on its way to standard output.
    if files::is_stream(&path) {
        page.print_aside();
        return Ok(());
    }
    page.print()
}

/// The baseline, unless none was named and the project has none.
fn baseline(
    project: &Project,
    loaded: &Loaded,
    prefix: Option<&Path>,
    against: Option<&str>,
) -> Result<Option<(Analysis, Updates)>, Failure> {
    let is_named = prefix.is_some() || against.is_some() || project.config.baseline.is_some();
    let exists = || Ok::<_, LoadError>(!store::locate(&project.compared_locator(None, &loaded.root))?.1.is_empty());
    (is_named || exists()?).then(|| compare::earlier(project, loaded, prefix, against, true)).transpose()
}

/// A slip in `--out` must not cost a source file, a policy or a baseline.
fn check_output(path: &Path) -> Result<(), Failure> {
    let is_html = path.extension().is_some_and(|e| e.eq_ignore_ascii_case("html") || e.eq_ignore_ascii_case("htm"));
    let is_ours = || std::fs::read(path).is_ok_and(|old| old.is_empty() || old.starts_with(html::DOCTYPE.as_bytes()));
    if path.is_file() && !is_html && !is_ours() {
        return Err(Failure::message(format!("{} exists and is not a page; it was left as it is", path.display())));
    }
    Ok(())
}
