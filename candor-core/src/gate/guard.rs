//! The guard: failing what a program has gained since its baseline.

use std::collections::{BTreeMap, BTreeSet};

use super::finding::{Case, Findings};
use super::rules::Trial;
use super::{Code, Gate, Refusal, Violation};
use crate::analysis::{Quarry, Trail, Walker, flags};
use crate::compare::{Comparison, Fault, Gain, Regression};
use crate::graph::SiteRecord;
use crate::report::is_our_engine;
use crate::solve::{Facts, Plane};
use crate::{Access, Analysis, Chain, Effect, EffectSet, FunctionRef, Mark};

const NAMES_IN_NOTE: usize = 3;

const OLDER_BASELINE: &str = "the baseline is older than this release, which sees more: if the code did this before, or it is intended, run `cargo candor snapshot`";

impl<'a> Trial<'a, '_> {
    pub(super) fn guard(&mut self, baseline: &'a Analysis, gate: &Gate<'a>) -> Result<(), Refusal> {
        check_baseline(baseline)?;
        let comparison = Comparison::new(self.analysis, baseline);
        self.notes.extend(comparison.notes());
        let mut offenders: BTreeMap<(Fault, Gain), Vec<FunctionRef<'a>>> = BTreeMap::new();
        let mut newly_unknown = Vec::new();
        let mut noted: BTreeMap<Mark, BTreeSet<FunctionRef<'a>>> = BTreeMap::new();
        for Regression { function, fault, mut gains } in comparison.regressions() {
            // Where a call cannot be followed says nothing of who performs what.
            let is_rerouted = matches!(fault, Fault::Bypassed | Fault::WentRound);
            let counts_unknown = gate.unknown_ratchet && !is_rerouted;
            let has_unknown = !counts_unknown && gains.extract_if(.., |gain| gain.mark() == Mark::Unknown).count() > 0;
            if has_unknown && !is_rerouted {
                newly_unknown.push(function);
            }
            for gain in gains.extract_if(.., |gain| gate.noted_gains.contains(gain.mark())) {
                noted.entry(gain.mark()).or_default().insert(function);
            }
            if gains.is_empty() {
                continue;
            }
            let effects: EffectSet = gains.iter().map(Gain::mark).collect();
            let list: Vec<String> = gains.iter().map(Gain::to_string).collect();
            let worded = if is_rerouted { fault } else { Fault::Gained };
            let detail = describe(worded, function.name(), &list.join(", "), gate);
            let origin = Some(comparison.origin(function));
            self.violations.push(Violation { origin, ..Violation::new(Code::Gain, function, effects.into(), detail) });
            gains.into_iter().for_each(|gain| offenders.entry((fault, gain)).or_default().push(function));
        }
        self.note(
            newly_unknown,
            Mark::Unknown,
            "gained Unknown, which may hide an effect; `unknown-ratchet` makes that fail",
        );
        for (mark, functions) in noted {
            self.note(Vec::from_iter(functions), mark, &format!("gained {mark}, which `note-gains` lets pass"));
        }
        for (effect, what) in [(Effect::Net, "a host"), (Effect::Exec, "a command")] {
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
        if let Some(findings) = &mut self.findings {
            offenders.iter().for_each(|(charge, offenders)| trace(gate, &comparison, charge, offenders, findings));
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
    offenders: &[FunctionRef<'a>],
    findings: &mut Findings<'a>,
) {
    let (analysis, graph) = (comparison.current, &comparison.current.graph);
    let site = &|node, site: &SiteRecord| {
        site.mark() == gain.mark()
            && match gain {
                Gain::Effect(_) => true,
                Gain::Write => analysis.site_facts(node, site).meets(Facts::possibly(crate::Effect::Fs, Access::Write)),
                Gain::Host(value) | Gain::Command(value) => {
                    analysis.is_from_reports() || graph.literals_of(site).any(|text| text == value)
                }
            }
    };
    let all = Trail::new(analysis, Quarry { site, ..Quarry::NOTHING });
    let having = Walker::new(analysis).climb(all.cause_nodes(), |_| true);
    let is_offender = |function: &FunctionRef<'a>| offenders.binary_search(function).is_ok();
    let had = |function: &FunctionRef<'a>| !is_offender(function) && comparison.had(*function, gain);
    let old = analysis.owners(having.iter().copied()).into_iter().filter(had);
    let (has, old) = (
        flags(graph.nodes.len(), having.iter().copied()),
        flags(graph.functions.len(), old.map(|function| function.id)),
    );
    let is_old = |node: u32| graph.owner(node).is_some_and(|id| old[id as usize]);
    let is_call_to_old = |node: u32| *fault != Fault::Bypassed && has[node as usize] && is_old(node);
    let trail = Trail::new(analysis, Quarry { site, node: &is_call_to_old, open: &|node| !is_old(node) });

    let message =
        &|function: FunctionRef<'a>, _: &Chain<'_>| describe(*fault, &function.to_string(), &gain.to_string(), gate);
    let help = if comparison.is_older() { OLDER_BASELINE } else { gate.how_to_accept() };
    let case = Case { code: Code::Gain, rule: None, offenders, message, help };
    let offenders = &findings.trace(&case, &trail, |node| !is_old(node));
    findings.blame_functions(&Case { offenders, ..case });
}
