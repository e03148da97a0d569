//! The guard: failing what a program has gained since its baseline.

use std::collections::{BTreeMap, BTreeSet};

use super::finding::{Case, Findings};
use super::rules::Trial;
use super::{Code, Gate, Refusal, Unevaluated, Violation};
use crate::analysis::{Cause, Quarry, Step, Trail, Walker, flags};
use crate::compare::{Comparison, Fault, Gain, Origin, Regression, RouteRegression};
use crate::graph::SiteRecord;
use crate::report::is_our_engine;
use crate::solve::Plane;
use crate::{Access, Analysis, Binding, Chain, EdgeKind, Effect, EffectSet, FunctionRef, Mark};

const NAMES_IN_NOTE: usize = 3;

const OLDER_BASELINE: &str = "the baseline is older than this release, which sees more: if the code did this before, or it is intended, run `cargo candor snapshot`";

/// The gains that fail nothing, by effect.
type Noted<'a> = BTreeMap<Mark, BTreeSet<FunctionRef<'a>>>;

/// The functions and the routes that fail for one gain. The functions are sorted.
#[derive(Default)]
struct Offenders<'a> {
    functions: Vec<FunctionRef<'a>>,
    routes: Vec<FunctionRef<'a>>,
    /// The routes that are on both sides and do not fail for it.
    sound_routes: Vec<FunctionRef<'a>>,
}

impl<'a> Trial<'a, '_> {
    pub(super) fn guard(&mut self, baseline: &'a Analysis, gate: &Gate<'a>) -> Result<(), Refusal> {
        check_baseline(baseline)?;
        let comparison = Comparison::new(self.analysis, baseline);
        self.notes.extend(comparison.notes());
        let mut offenders: BTreeMap<(Fault, Gain), Offenders<'a>> = BTreeMap::new();
        let (mut newly_unknown, mut noted) = (Vec::new(), Noted::new());
        // Takes out the gains that only get a note.
        let mut sift = |function: Option<FunctionRef<'a>>, gains: &mut Vec<Gain>| {
            if !gate.unknown_ratchet && gains.extract_if(.., |gain| gain.mark() == Mark::Unknown).count() > 0 {
                newly_unknown.extend(function);
            }
            for gain in gains.extract_if(.., |gain| gate.noted_gains.contains(gain.mark())) {
                noted.entry(gain.mark()).or_default().extend(function);
            }
        };
        for Regression { function, fault, mut gains } in comparison.regressions() {
            // Where a call cannot be followed says nothing of who performs what.
            let is_rerouted = matches!(fault, Fault::Bypassed | Fault::WentRound);
            gains.retain(|gain| !is_rerouted || gain.mark() != Mark::Unknown);
            sift(Some(function), &mut gains);
            if gains.is_empty() {
                continue;
            }
            let worded = if is_rerouted { fault } else { Fault::Gained };
            let detail = describe(worded, function.name(), &list(&gains), gate);
            self.violations.push(violation(function, comparison.origin(function), &gains, detail));
            gains.into_iter().for_each(|gain| offenders.entry((fault, gain)).or_default().functions.push(function));
        }
        let mut lasting = Vec::new();
        let mut untraced = Vec::new();
        for RouteRegression { name, function, mut gains } in comparison.route_regressions() {
            sift(function, &mut gains);
            lasting.extend(function);
            if gains.is_empty() {
                continue;
            }
            let detail = describe(Fault::Gained, &name, &list(&gains), gate);
            let Some(function) = function else {
                let why = format!("{detail}, and the reports do not name its handler; guard the code instead");
                self.unevaluated.push(Unevaluated { rule: name, why });
                continue;
            };
            self.violations.push(violation(function, Origin::Existing, &gains, detail.clone()));
            if self.analysis.is_from_reports() {
                untraced.push((function, detail));
                continue;
            }
            for gain in gains {
                offenders.entry((Fault::Gained, gain)).or_default().routes.push(function);
            }
        }
        self.note(
            newly_unknown,
            Mark::Unknown,
            "gained Unknown, which may hide an effect; `unknown-ratchet` makes that fail",
        );
        for (mark, functions) in noted {
            self.note(Vec::from_iter(functions), mark, &format!("gained {mark}, which `note-gains` lets pass"));
        }
        let tables = baseline.has_written().then_some((Effect::Db, "a table"));
        for (effect, what) in [(Effect::Net, "a host"), (Effect::Exec, "a command")].into_iter().chain(tables) {
            let is_vague = |function: FunctionRef<'_>| function.facts().plane(Plane::Incomplete).contains(effect);
            let was_certain = |before: FunctionRef<'_>| before.facts().has(effect) && !is_vague(before);
            let mut vague: Vec<_> = self
                .analysis
                .functions()
                .filter(|&f| is_vague(f) && comparison.predecessor(f).is_some_and(was_certain))
                .collect();
            vague.sort();
            self.note(vague, effect.into(), &format!("gained {what} that is not known, which may be a new one"));
        }
        let Some(findings) = &mut self.findings else { return Ok(()) };
        // Functions go first, so that a line's finding starts at the nearest of all that it fails.
        for (charge, offenders) in &offenders {
            trace(gate, &comparison, charge, (offenders, &offenders.functions), findings);
        }
        for (charge, offenders) in offenders.iter_mut().filter(|(_, offenders)| !offenders.routes.is_empty()) {
            offenders.sound_routes = lasting.iter().copied().filter(|it| !offenders.routes.contains(it)).collect();
            findings.analysis = self.analysis.service();
            trace(gate, &comparison, charge, (offenders, &offenders.routes), findings);
            findings.analysis = self.analysis;
        }
        for (handler, detail) in untraced {
            let (message, help) = (&|_, _: &Chain<'_>| detail.clone(), gate.how_to_accept());
            findings.blame_functions(&Case { code: Code::Gain, rule: None, offenders: &[handler], message, help });
        }
        Ok(())
    }

    /// Notes a change that fails nothing, naming first the functions where `mark` arises.
    fn note(&mut self, mut functions: Vec<FunctionRef<'a>>, mark: Mark, change: &str) {
        functions.sort_by_key(|function| !function.direct_set().contains(mark));
        let names: Vec<String> = functions.iter().take(NAMES_IN_NOTE).map(|function| format!("`{function}`")).collect();
        let more = if functions.len() > names.len() {
            format!(" and {} more", functions.len() - names.len())
        } else {
            String::new()
        };
        self.notes.extend((!names.is_empty()).then(|| format!("{}{more} {change}", names.join(", "))));
    }
}

fn list(gains: &[Gain]) -> String {
    gains.iter().map(Gain::to_string).collect::<Vec<_>>().join(", ")
}

fn violation<'a>(function: FunctionRef<'a>, origin: Origin, gains: &[Gain], detail: String) -> Violation<'a> {
    let effects: EffectSet = gains.iter().map(Gain::mark).collect();
    Violation { origin: Some(origin), ..Violation::new(Code::Gain, function, effects.into(), detail) }
}

fn check_baseline(baseline: &Analysis) -> Result<(), Refusal> {
    let accounts = baseline.stated.iter().flat_map(|stated| &stated.accounts);
    for account in accounts {
        let problem = match account.version.as_str() {
            "" => "does not say which engine made it".into(),
            version if !is_our_engine(version) => {
                format!("was made by another engine, `{version}`")
            }
            _ if account.count == Some(0) && !baseline.caveats().unanalyzed.is_empty() => {
                "is what a failed scan left".into()
            }
            _ => continue,
        };
        return Err(Refusal::new(format!(
            "the baseline {} {problem}; record a new one with `cargo candor snapshot`",
            account.source
        )));
    }
    Ok(())
}

fn describe(fault: Fault, function: &str, gain: &str, gate: &Gate<'_>) -> String {
    match fault {
        Fault::Gained => format!("`{function}` gained {gain} since {}", gate.baseline_name()),
        Fault::Brought => format!("`{function}` is new, and brings {gain} to a module that had none"),
        Fault::Overrode => format!("`{function}` is a new override, and adds {gain} to its default"),
        Fault::Bypassed => {
            format!("`{function}` has {gain} at a line of its own, where another function had it before")
        }
        Fault::WentRound => format!("`{function}` has {gain} by a direct call, where it went through a trait before"),
    }
}

/// Blames the lines where the gain enters functions that lacked it: a new operation, or a new
/// call to a function that had it all along.
fn trace<'a>(
    gate: &Gate<'a>,
    comparison: &Comparison<'a>,
    (fault, gain): &(Fault, Gain),
    (all_offenders, offenders): (&Offenders<'a>, &[FunctionRef<'a>]),
    findings: &mut Findings<'a>,
) {
    if offenders.is_empty() {
        return;
    }
    let (analysis, graph) = (findings.analysis, &findings.analysis.graph);
    let site = &|node, site: &SiteRecord| {
        site.mark() == gain.mark()
            && match gain {
                Gain::Effect(_) => true,
                Gain::Write(mark) => analysis.site_facts(node, site).written().contains(*mark),
                Gain::Table(_) if site.access() == Some(Access::Read) => false,
                Gain::Host(value) | Gain::Command(value) | Gain::Table(value) => {
                    analysis.is_from_reports() || graph.literals_of(site).any(|text| text == value)
                }
            }
    };
    let all = Trail::new(analysis, Quarry { site, ..Quarry::NOTHING });
    let having = Walker::new(analysis).climb(all.cause_nodes(), |_| true);
    let is_offender = |function: &FunctionRef<'a>| all_offenders.functions.binary_search(function).is_ok();
    // A baseline does not say who sent messages. If no function gained this, then one that
    // triggers it for a route that had it is taken to have done so before.
    let sound = all_offenders.sound_routes.iter().filter(|_| all_offenders.functions.is_empty());
    let shared = analysis.owners(Walker::new(analysis).descend(sound.flat_map(|route| route.nodes()), |_| true));
    let had = |function: &FunctionRef<'a>| {
        if function.is_route() || is_offender(function) {
            return false;
        }
        let plain = comparison.current.at(function.id);
        comparison.had(plain, gain) || (shared.binary_search(function).is_ok() && comparison.only_triggers(plain, gain))
    };
    let old = analysis.owners(having.iter().copied()).into_iter().filter(had);
    let (has, old) = (
        flags(graph.nodes.len(), having.iter().copied()),
        flags(graph.functions.len(), old.map(|function| function.id)),
    );
    let is_old = |node: u32| graph.owner(node).is_some_and(|id| old[id as usize]);
    let is_call_to_old = |node: u32| *fault != Fault::Bypassed && has[node as usize] && is_old(node);
    let mut trail = Trail::new(analysis, Quarry { site, node: &is_call_to_old, open: &|node| !is_old(node) });
    let reached_it = |node: u32| {
        let owner = graph.owner(node).filter(|&id| !analysis.at(id).is_route());
        owner.is_some_and(|id| comparison.had(comparison.current.at(id), gain))
    };
    spare_ports(analysis, &mut trail.causes, reached_it);

    let message =
        &|function: FunctionRef<'a>, _: &Chain<'_>| describe(*fault, &function.to_string(), &gain.to_string(), gate);
    let help = if comparison.is_older() { OLDER_BASELINE } else { gate.how_to_accept() };
    let case = Case { code: Code::Gain, rule: None, offenders, message, help };
    let offenders = &findings.trace(&case, &trail, |node| !is_old(node));
    findings.blame_functions(&Case { offenders, ..case });
}

/// A call that still goes through the port is not to blame, where its function `reached_it` before and has another.
fn spare_ports(analysis: &Analysis, causes: &mut Vec<Cause>, reached_it: impl Fn(u32) -> bool) {
    let is_port = |cause: &Cause| {
        let Step::Edge(at) = cause.step else { return false };
        let edge = &analysis.graph.edges[at as usize];
        edge.kind() == EdgeKind::Dispatch || edge.binding() == Binding::Given
    };
    let naming = flags(analysis.graph.nodes.len(), causes.iter().filter(|it| !is_port(it)).map(|it| it.node));
    causes.retain(|cause| !is_port(cause) || !naming[cause.node as usize] || !reached_it(cause.node));
}
