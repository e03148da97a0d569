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
use crate::output::{self, Page};
use crate::project::{self, Loaded, Project, load_baseline};
use crate::render::{self, count};

pub fn run(verb: Compare) -> Result<Outcome, Failure> {
    match verb {
        Compare::Snapshot { prefix, json, program } => snapshot(prefix, json, program).map(|()| Outcome::Passed),
        Compare::Diff { sides, format } => compare(sides, true, |style, current, comparison, updates| {
            let diff = Diff { dependencies: updates.gains(current), ..comparison.diff() };
            if format == Some(DiffFormat::Markdown) {
                let mut page = Page::new(style.limit);
                render::markdown::diff(&mut page, &diff);
                page.print()?;
            } else {
                answer(style, &current.analysis, &diff)?;
            }
            Ok(Outcome::Passed)
        }),
        Compare::Gains { sides, strict } => compare(sides, false, |style, current, comparison, _| {
            let gains = comparison.gains();
            answer(style, &current.analysis, &gains)?;
            Ok(if strict && !gains.gained.is_empty() { Outcome::Violated } else { Outcome::Passed })
        }),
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
            let locator = project.baseline_locator(prefix, &current.root);
            (load_baseline(&locator, &packages)?, with_updates.then(|| Updates::since_baseline(current, &locator)))
        }
    };
    Ok((analysis, updates.transpose()?.unwrap_or_default()))
}

fn compare(
    sides: Sides,
    with_updates: bool,
    question: impl FnOnce(Style, &Loaded, &Comparison<'_>, &Updates) -> Result<Outcome, Failure>,
) -> Result<Outcome, Failure> {
    let Sides { mut locators, against, mut query } = sides;
    let prefix = locators.pop();
    if let Some(current) = locators.pop()
        && (query.source.report.replace(current).is_some()
            || query.source.program.graph.is_some()
            || !locators.is_empty())
    {
        return Err(Failure::message("the current side is named twice"));
    }
    let project = Project::of_source(query.source)?;
    let current = project.load(Depth::Names)?;
    let (baseline, updates) = earlier(&project, &current, prefix.as_deref(), against.as_deref(), with_updates)?;
    let comparison = Comparison::new(&current.analysis, &baseline);
    comparison.notes().iter().for_each(output::warning);
    let mut page = Page::new(query.style.limit);
    render::caveats(&mut page, "The baseline", baseline.caveats());
    page.print_aside();
    question(query.style, &current, &comparison, &updates)
}

/// Writes a baseline, and returns the paths of its reports.
pub fn record(project: &Project, loaded: &Loaded, prefix: Option<&Path>) -> Result<Vec<PathBuf>, Failure> {
    let locator = project.baseline_locator(prefix, &loaded.root);
    let reports: Vec<_> = loaded.analysis.reports().into_iter().map(PackageReport::into_baseline).collect();
    let mut batch = Batch::default();
    updates::add_record(&mut batch, loaded, &locator)?;
    let written = if store::names_one_file(&locator) {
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
        vec![locator.clone()]
    } else {
        // Other projects may share a prefix that was named.
        batch.reports(&store::locate(&locator)?.0, reports, prefix.is_none() && project.is_whole(loaded))?
    };
    batch.commit().map(|()| written)
}

fn snapshot(prefix: Option<PathBuf>, json: bool, program: Program) -> Result<(), Failure> {
    let dir = project::target(&program, None)?;
    let project = Project::of_program(program, dir)?;
    let loaded = project.load(Depth::Names)?;
    let written = record(&project, &loaded, prefix.as_deref())?;
    let locator = project.baseline_locator(prefix.as_deref(), &loaded.root);
    let analyzed = loaded.analysis.analyzed_count();
    if json {
        return output::json(&serde_json::json!({ "analyzed": { "count": analyzed }, "reports": written }));
    }
    let mut page = Page::new(None);
    page.line(format!(
        "Recorded {} in {}. Commit the baseline to share it.",
        count(analyzed, "function"),
        locator.display()
    ));
    render::caveats(&mut page, "The baseline", loaded.analysis.caveats());
    page.print()
}
