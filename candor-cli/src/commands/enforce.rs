//! The verbs that pass a verdict.

use std::path::{Path, PathBuf};

use candor_core::config::Config;
use candor_core::gate::{Gate, Outcome, Verdict};
use candor_core::store::{self, Depth};
use candor_core::supply::Gain;
use candor_core::{Analysis, Scope, query};

use super::compare::{Updates, earlier};
use crate::args::{Enforce, Format, Mode, PolicyGate, Scan, VerdictOutput};
use crate::failure::Failure;
use crate::files;
use crate::judging::{is_annotated, judge, judge_each, policy_gate};
use crate::live::Held;
use crate::output::{self, Page};
use crate::project::{self, Loaded, Project};
use crate::render::{self, Judged, Render, count};
use crate::sinks::Sinks;

pub fn run(verb: Enforce, sinks: &mut Sinks) -> Result<Outcome, Failure> {
    match verb {
        Enforce::Scan(args) => scan(args, sinks),
        Enforce::Policy { file, gate } => policy(file, gate, sinks),
        Enforce::Gate(gate) => policy(None, gate, sinks),
        Enforce::Strict(args) => mode(args, |config| &mut config.strict, sinks),
        Enforce::NoAmbient(args) => mode(args, |config| &mut config.no_ambient, sinks),
        Enforce::Guard { prefix, against, verdict: args, source } => {
            let project = Project::of_source(source)?;
            if against.is_none() {
                project.require_listed_build()?;
            }
            let held = Held::for_gate(project, Depth::Names)?;
            let baselines = baselines(&held, prefix.as_deref(), against.as_deref())?;
            let gate = Gate { revision: against.as_deref(), skip_findings: args.style.json, ..held.project.gate() };
            let gains = dependency_gains(&held, &baselines);
            let guard = |at: usize| Gate { baseline: Some(&baselines[at].0), dependencies: &gains[at], ..gate };
            announce(guard(0), &judge_each(&held, guard)?, &held.loaded, &args, sinks)
        }
    }
}

/// What each build is compared with.
fn baselines(held: &Held, prefix: Option<&Path>, against: Option<&str>) -> Result<Vec<(Analysis, Updates)>, Failure> {
    let baseline = |Held { project, loaded, .. }: &Held| {
        if against.is_none() {
            project.require_baseline(prefix, &loaded.root)?;
        }
        earlier(project, loaded, prefix, against, true).map_err(|failure| project.naming_build(failure))
    };
    held.builds().map(baseline).collect()
}

/// What each build's dependencies have started to do.
fn dependency_gains<'a>(held: &'a Held, baselines: &'a [(Analysis, Updates)]) -> Vec<Vec<Gain<'a>>> {
    held.builds().zip(baselines).map(|(build, (_, updates))| updates.gains(&build.loaded)).collect()
}

/// Checks the one mode whose `setting` is given.
fn mode(args: Mode, setting: fn(&mut Config) -> &mut Option<Scope>, sinks: &mut Sinks) -> Result<Outcome, Failure> {
    let dir = project::target(&args.program, None)?;
    let mut project = Project::of_program(args.program, dir)?;
    let scope = args.scope.as_deref().map(Scope::new).or(setting(&mut project.config).take());
    (project.config.strict, project.config.no_ambient) = (None, None);
    *setting(&mut project.config) = scope.or_else(|| Some(Scope::new("")));
    let held = Held::for_gate(project, Depth::Names)?;
    let gate = held.project.with_modes(Gate { skip_findings: args.verdict.style.json, ..held.project.gate() });
    announce(gate, &judge(&held, gate)?, &held.loaded, &args.verdict, sinks)
}

fn policy(file: Option<PathBuf>, args: PolicyGate, sinks: &mut Sinks) -> Result<Outcome, Failure> {
    let project = Project::of_source(args.source)?;
    let policy = project.any_policy(file.or(args.policy).as_deref())?;
    let held = Held::for_gate(project.judged_by(policy.as_ref()), Depth::Entries)?;
    let gate = policy_gate(&held, policy.as_ref()).ok_or_else(project::no_policy)?;
    let gate = Gate { skip_findings: args.verdict.style.json, ..gate };
    let mut verdict = judge(&held, gate)?;
    // The verdict rests on the reports alone. Sidecars only spare a pure scope a false warning.
    if !verdict.zero_match.is_empty()
        && let Some(Ok(fuller)) = held.project.reports.as_deref().map(|locator| store::load(locator, Depth::Names))
    {
        verdict.recheck_scopes(&fuller);
    }
    announce(gate, &verdict, &held.loaded, &args.verdict, sinks)
}

fn scan(args: Scan, sinks: &mut Sinks) -> Result<Outcome, Failure> {
    let dir = project::target(&args.program, args.dir.as_deref())?;
    let home = match (&args.program.graph, store::find_above(&dir, "Cargo.toml")) {
        (None, Some(manifest)) => manifest.parent().unwrap_or(&dir).to_path_buf(),
        (None, None) => {
            return Err(Failure::message(format!(
                "there is no Cargo.toml in {} or above it",
                files::tidy(&dir).display()
            )));
        }
        (Some(_), _) => dir.clone(),
    };
    let prefix = args.out.first().cloned().unwrap_or_else(|| files::tidy(&home.join(".candor/report")));
    let prints_reports = args.verdict.style.json;
    sinks.default_prefix = (args.out.is_empty() && !prints_reports).then(|| prefix.clone());

    let project = Project::of_program(args.program, dir)?;
    let policy = project.named_policy(args.policy.as_deref())?;
    let project = project.judged_by(policy.as_ref());
    let is_guarded = project.config.baseline.is_some();
    if is_guarded {
        project.require_listed_build()?;
    }
    let is_gated = policy.is_some() || is_guarded || project.has_modes();
    if !is_gated && args.verdict.format != Format::Text {
        return Err(Failure::message("--format prints a verdict, and no policy or baseline is set"));
    }
    // The reports are of the first build, so the others are needed only for a verdict.
    let held = if is_gated { Held::for_gate(project, Depth::Names)? } else { Held::once(project, Depth::Names)? };
    let Held { project, loaded, .. } = &held;
    let analysis = &loaded.analysis;
    let baselines = if is_guarded { baselines(&held, None, None)? } else { Vec::new() };
    let gains = dependency_gains(&held, &baselines);
    let annotations = policy.is_some() && is_annotated(&held);
    let shared = project.with_modes(Gate { policy: policy.as_ref(), annotations, ..project.gate() });
    let gate_of = |at: usize| match baselines.get(at) {
        Some((baseline, _)) => Gate { baseline: Some(baseline), dependencies: &gains[at], ..shared },
        None => shared,
    };
    let (gate, mut verdict) = (gate_of(0), judge_each(&held, gate_of)?);

    let reports = analysis.reports_with(gate.strict);
    if prints_reports {
        sinks.printed = true;
        match &reports[..] {
            [one] => output::json(&one.report)?,
            several => output::json(&several.iter().map(|package| &package.report).collect::<Vec<_>>())?,
        }
    }
    if !prints_reports || !args.out.is_empty() {
        for path in reports.iter().map(|report| files::report_path(&prefix, &report.stem)) {
            sinks.check_output(&path)?;
            sinks.check_output(&store::sidecar(&path))?;
        }
        // Other scans may share a prefix that was named.
        files::write_reports(&prefix, reports, args.out.is_empty())?;
        sinks.reports_written();
    }
    warn_of_uncovered(analysis);
    if project.config.taint {
        let mut page = Page::new(args.verdict.style.limit);
        query::risk(analysis, &Scope::new(""))?.render(&mut page);
        page.print_aside();
    }
    if is_gated {
        return announce(gate, &verdict, loaded, &args.verdict, sinks);
    }
    // With no gate set nothing can fail, and the verdict agrees with the exit code.
    (verdict.ok, verdict.incomplete) = (true, false);
    if sinks.wants_verdict() {
        sinks.deliver(&verdict)?;
    }
    let mut page = Page::new(args.verdict.style.limit);
    if !prints_reports {
        page.line(summary(analysis, &prefix));
    }
    render::caveats(&mut page, "The report", analysis.caveats());
    print(&page, sinks).map(|()| Outcome::Passed)
}

fn summary(analysis: &Analysis, prefix: &Path) -> String {
    let audit = query::audit(analysis, false);
    let left_out = render::excluded(&audit.excluded).map(|text| format!(" {text}.")).unwrap_or_default();
    let (functions, prefix) = (count(audit.analyzed, "function"), prefix.display());
    format!(
        "Wrote {prefix}.*: {functions}, {} with effects, {} with Unknown.{left_out}",
        audit.effectful, audit.unknown
    )
}

fn warn_of_uncovered(analysis: &Analysis) {
    let packages: Vec<String> = analysis.uncovered().into_iter().map(|package| package.name).collect();
    if !packages.is_empty() {
        output::warning(format!("the classifier doesn't cover {}; calls into them are Unknown", packages.join(", ")));
    }
}

fn announce(
    gate: Gate<'_>,
    verdict: &Verdict<'_>,
    loaded: &Loaded,
    args: &VerdictOutput,
    sinks: &mut Sinks,
) -> Result<Outcome, Failure> {
    if sinks.prints_verdict() && args.format != Format::Text {
        return Err(Failure::message("--format and `--gate-json -` would both write to standard output"));
    }
    sinks.deliver(verdict)?;
    let judged = Judged { gate, verdict, loaded };
    render::verdict::warnings(&judged).print_aside();
    // Tools read these formats, so nothing is cut unless that was asked for.
    let mut page = Page::new(args.style.limit.or((args.format == Format::Github).then_some(0)));
    match args.format {
        Format::Text if gate.skip_findings => {}
        Format::Text => render::verdict::text(&mut page, &judged),
        Format::Github => render::github::annotations(&mut page, &judged),
        Format::Markdown => render::markdown::verdict(&mut page, &judged),
        Format::Sarif => output::json(&render::sarif::log(&judged))?,
    }
    print(&page, sinks).map(|()| verdict.outcome())
}

/// Text gives way to a JSON document on standard output.
fn print(page: &Page, sinks: &Sinks) -> Result<(), Failure> {
    if sinks.printed {
        page.print_aside();
        return Ok(());
    }
    page.print()
}
