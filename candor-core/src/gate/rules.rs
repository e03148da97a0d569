//! Applying each kind of rule.

use std::collections::BTreeMap;

use super::finding::{Case, Findings};
use super::waivers::View;
use super::{Code, RuleText, Unevaluated, Unverified, Violation};
use crate::analysis::{Details, Quarry, Trail, Walker, flags};
use crate::policy::{Listed, Operations, Policy, Rule, RuleKind, Terms};
use crate::solve::Facts;
use crate::{Analysis, Chain, Effect, EffectList, EffectSet, FunctionRef, Mark, Scope};

const LONGEST_QUOTE: usize = 200;

/// The state of one judgement.
pub(super) struct Trial<'a, 'v> {
    pub(super) analysis: &'a Analysis,
    pub(super) view: &'v View<'a>,
    pub(super) violations: Vec<Violation<'a>>,
    pub(super) unevaluated: Vec<Unevaluated>,
    pub(super) unverified: Vec<Unverified<'a>>,
    pub(super) findings: Option<Findings<'a>>,
    pub(super) notes: Vec<String>,
    /// A rule may name a variable that only another build reads.
    pub(super) other_builds: Vec<&'a crate::graph::Concealed>,
}

impl<'a, 'v> Trial<'a, 'v> {
    pub(super) fn new(view: &'v View<'a>, with_findings: bool) -> Trial<'a, 'v> {
        Trial {
            analysis: view.analysis,
            view,
            violations: Vec::new(),
            unevaluated: view.unevaluated.clone(),
            unverified: Vec::new(),
            findings: with_findings.then(|| Findings::new(view.analysis)),
            notes: Vec::new(),
            other_builds: Vec::new(),
        }
    }

    pub(super) fn apply(&mut self, policy: &'a Policy) {
        self.unevaluated.extend(policy.rules.iter().filter_map(|rule| self.analysis.without_ground(rule)));
        self.view.each_ground(policy, |view, rules| {
            let (findings, other_builds) = (self.findings.take(), self.other_builds.clone());
            let mut trial = Trial { findings, other_builds, unevaluated: Vec::new(), ..Trial::new(view, false) };
            trial.findings.iter_mut().for_each(|findings| findings.analysis = view.analysis);
            trial.apply_rules(rules);
            self.violations.append(&mut trial.violations);
            self.unevaluated.append(&mut trial.unevaluated);
            self.unverified.append(&mut trial.unverified);
            self.findings = trial.findings;
        });
        self.findings.iter_mut().for_each(|findings| findings.analysis = self.analysis);
        // A function has one row, and missing evidence outranks an unresolved call.
        self.unverified.sort_by_key(|row| (row.function, row.why.is_none(), row.rule.0.line.number));
        self.unverified.dedup_by_key(|row| row.function);
    }

    fn apply_rules(&mut self, rules: &[&'a Rule]) {
        let details = Details::new(self.analysis);
        let mut in_doubt = self.analysis.select(|function| self.view.facts(function).has(Mark::Unknown));
        for &rule in rules {
            let before = self.violations.len();
            match &rule.kind {
                RuleKind::Waive { .. } => continue,
                RuleKind::Deny { terms, .. } => self.deny(rule, terms),
                RuleKind::Pure { .. } => self.deny(rule, &Terms::impure()),
                RuleKind::Confine { terms, scopes } => self.confine(rule, terms, scopes),
                _ if self.analysis.is_from_reports() => {
                    self.unevaluated.push(Unevaluated::new(
                        rule,
                        "it needs call sites, which reports do not hold; gate a scan instead",
                    ));
                    continue;
                }
                RuleKind::Allow { operations, values } => self.destinations(rule, operations, values, true),
                RuleKind::Never { operations, values } => self.destinations(rule, operations, values, false),
                RuleKind::Limit { operations, most } => self.limit(rule, operations, *most),
                RuleKind::Forbid { from, to } => self.forbid(rule, from, to),
                RuleKind::Only { from, to } => self.only(rule, from, to),
            }
            let failed =
                flags(self.analysis.graph.functions.len(), self.violations[before..].iter().map(|v| v.function.id));
            let is_confine = matches!(rule.kind, RuleKind::Confine { .. });
            let passes_in_doubt = |function: &mut FunctionRef<'a>| {
                let relevant = !is_confine || self.view.rows.own[function.id as usize].has(Mark::Unknown);
                relevant && !failed[function.id as usize] && rule.kind.governs(*function)
            };
            let upgrade = upgrade(&rule.kind) + &rule.exception();
            self.unverified.extend(in_doubt.extract_if(.., passes_in_doubt).map(|function| Unverified {
                function,
                rule: RuleText(rule),
                unknown_why: details.reasons(function),
                upgrade: upgrade.clone(),
                why: None,
            }));
        }
    }

    fn deny(&mut self, rule: &'a Rule, terms: &Terms) {
        let view = self.view;
        let help = if rule.is_of_routes() {
            "move the effect to a route that may have it, or add a `waive` rule"
        } else if !rule.via.is_empty() {
            "reach the effect through a port that the rule lists, or add a `waive` rule"
        } else if rule.kind.scopes().iter().all(|scope| scope.is_everything()) {
            "the rule denies it everywhere: remove the call, or take the effect out of the rule and `confine` it"
        } else {
            "move the effect out of the scope and pass its result in (see `fix`), or add a `waive` rule"
        };
        self.effects(rule, terms, &view.rows.full, help, |node, mark| view.solution.full[node as usize].has(mark));
    }

    fn confine(&mut self, rule: &'a Rule, terms: &Terms, scopes: &[Scope]) {
        let scopes: Vec<String> = scopes.iter().map(|scope| format!("`{scope}`")).collect();
        let help = format!("call a function in {} that does it", scopes.join(" or "));
        self.effects(rule, terms, &self.view.rows.own, &help, |_, _| false);
    }

    /// Fails each function of the rule whose `rows` have any of `terms`. `inherits` says which
    /// nodes take on an effect from their callees.
    fn effects(
        &mut self,
        rule: &'a Rule,
        terms: &Terms,
        rows: &[Facts],
        help: &str,
        inherits: impl Fn(u32, Mark) -> bool,
    ) {
        let is_confine = matches!(rule.kind, RuleKind::Confine { .. });
        let code_of = |mark: Mark| match mark {
            _ if is_confine => Code::Confine,
            _ if !terms.accesses_of(mark).is_empty() => Code::DenyAccess,
            _ => Code::Deny,
        };
        let relevant = Facts::effect(terms.effects) | Facts::FOREIGN.when(terms.foreign);
        let suspects = self.analysis.select(|f| rows[f.id as usize].meets(relevant) && rule.kind.governs(f));
        let before = self.violations.len();
        for &function in &suspects {
            let facts = rows[function.id as usize];
            for code in [Code::Deny, Code::DenyAccess, Code::Confine] {
                let known: EffectSet = terms.fired(facts).iter().filter(|&mark| code_of(mark) == code).collect();
                let foreign =
                    if terms.foreign && code == Code::Deny { function.inferred().foreign } else { Vec::new() };
                let effects = EffectList { known, foreign };
                if !effects.is_empty() {
                    let detail = format!("`{}` has {effects}, against `{}`", function.name(), quoted(rule));
                    self.violations.push(Violation {
                        reason_class: facts.when(known.has_unknown()).reasons(),
                        net_class: facts.when(known.contains(Effect::Net)).net_classes(),
                        ..Violation::new(code, function, effects, detail)
                    });
                }
            }
        }
        let undecided = |f: &&FunctionRef<'_>| {
            Some(rows[f.id as usize])
                .is_some_and(|facts| terms.fired(facts).is_empty() && !terms.undecided(facts).is_empty())
        };
        let undecided: Vec<_> = suspects.iter().filter(undecided).copied().collect();
        if let Some(function) = undecided.first() {
            let why = format!("the reports lack the evidence that its filter needs for `{}`", function.name());
            self.unevaluated.push(Unevaluated::new(rule, why));
            let details = Details::of(self.analysis, &undecided);
            self.unverified.extend(undecided.iter().map(|&function| Unverified {
                function,
                rule: RuleText(rule),
                unknown_why: details.reasons(function),
                upgrade: with_terms(&rule.kind, |terms| terms.unfiltered(terms.undecided(rows[function.id as usize]))),
                why: Some("the reports lack the evidence that the filter needs"),
            }));
        }

        let Some(findings) = &mut self.findings else {
            return;
        };
        let broken = &self.violations[before..];
        for mark in broken.iter().map(|violation| violation.effects.known).collect::<EffectSet>().iter() {
            let mut offenders: Vec<_> =
                broken.iter().filter(|v| v.effects.known.contains(mark)).map(|v| v.function).collect();
            let what = Terms { effects: mark.into(), ..terms.clone() }.to_string();
            let message = &|function, _: &Chain<'_>| match mark {
                _ if is_confine => format!("`{function}` performs {what} itself, outside the scopes it is confined to"),
                Mark::Unknown => format!("`{function}` reaches a call that could not be resolved"),
                _ => format!("`{function}` has {what}, which the policy denies"),
            };
            let help = if mark == Mark::Unknown {
                "read the call; if it is safe, add a `waive Unknown` rule that says why"
            } else {
                help
            };
            // A function with no host at all is `unknown-host` though none of its sites is.
            for trigger in [terms.trigger(mark), terms.trigger_of_any_class(mark)] {
                if !offenders.is_empty() {
                    let case = Case { code: code_of(mark), rule: Some(rule), offenders: &offenders, message, help };
                    let trail = self.view.trail(mark, |_, facts| facts.meets(trigger));
                    offenders = findings.trace(&case, &trail, |node| inherits(node, mark));
                }
            }
            findings.blame_functions(&Case {
                code: code_of(mark),
                rule: Some(rule),
                offenders: &offenders,
                message,
                help,
            });
        }
        let offenders: Vec<_> = broken.iter().filter(|v| v.effects.known.is_empty()).map(|v| v.function).collect();
        let message = &|function: FunctionRef<'_>, _: &Chain<'_>| {
            format!("`{function}` has {}, which the policy denies", function.inferred())
        };
        findings.blame_functions(&Case { code: Code::Deny, rule: Some(rule), offenders: &offenders, message, help });
    }

    /// `allow` and `never`, which differ in which side of the list is wrong.
    fn destinations(&mut self, rule: &'a Rule, operations: &Operations, list: &[String], allowed: bool) {
        let (analysis, view) = (self.analysis, self.view);
        let Operations { effect, accesses, scope } = operations;
        let surface = effect.surface().unwrap_or(*effect);
        let values = match Listed::new(surface, list, &analysis.graph.concealed, &self.other_builds) {
            Ok(values) => values,
            Err(name) => return self.unevaluated.push(Unevaluated::unread(rule, &name)),
        };
        let is_wrong = |reached: &str| if allowed { !values.hold(reached) } else { values.may_hold(reached) };
        // Opening a database touches no table, and so needs none.
        let is_any_query = surface == Effect::Db && accesses.is_empty();
        let trigger = if is_any_query { Facts::query() } else { operations.trigger() };
        let counts = |facts: Facts| *effect != surface || facts.meets(trigger);
        let wrong = view.trail(surface.into(), |site, facts| {
            counts(facts) && (site.is_opaque() || analysis.graph.literals_of(site).any(is_wrong))
        });
        let located = view.trail(surface.into(), |site, facts| counts(facts) && site.literals != 0);
        let mut walker = Walker::new(analysis);
        let [reaches_wrong, reaches_located] = [&wrong, &located].map(|trail| {
            let nodes = walker.climb(trail.cause_nodes(), |_| true);
            flags(analysis.graph.functions.len(), nodes.into_iter().filter_map(|node| analysis.graph.owner(node)))
        });
        // With no destination at all nothing is proved.
        let offenders = analysis.select(|function| {
            let at = function.id as usize;
            view.facts(function).meets(trigger)
                && (reaches_wrong[at] || !reaches_located[at])
                && scope.contains(function)
        });

        let (code, claim) = match (allowed, accesses.is_empty()) {
            (true, true) => (Code::Allow, "is not on the list"),
            (true, false) if surface == Effect::Fs => (Code::AllowAccess, "is not under the allowed roots"),
            (true, false) => (Code::AllowAccess, "is not on the list"),
            (false, _) => (Code::Never, "may be on the `never` list"),
        };
        self.convict(
            code,
            rule,
            &offenders,
            (*effect).into(),
            &format!("reaches a destination of {operations} that {claim}, or is not known"),
        );
        let Some(findings) = &mut self.findings else {
            return;
        };
        let message = &|function, chain: &Chain<'_>| {
            let operation = chain.operation.as_ref();
            let destination = operation.and_then(|op| op.destinations.iter().find(|reached| is_wrong(reached)));
            match (destination, operation.and_then(|op| op.opaque)) {
                (Some(destination), _) if !allowed && values.hold(destination) => {
                    format!("`{function}` has {operations} on `{destination}`, which the policy rules out")
                }
                (Some(destination), _) => {
                    format!("`{function}` has {operations} on `{destination}`, which {claim}")
                }
                (None, Some(origin)) => {
                    format!("`{function}` has {operations} on a destination that is not known: it comes from {origin}")
                }
                (None, None) => {
                    format!("`{function}` has {operations} with no destination that can be checked")
                }
            }
        };
        let help = "use a literal or a constant that the rule accepts, or change the rule";
        let case = Case { code, rule: Some(rule), offenders: &offenders, message, help };
        let offenders = &findings.trace(&case, &wrong, |_| true);
        let any = view.trail(surface.into(), |_, facts| counts(facts));
        let offenders = &findings.trace(&Case { offenders, ..case }, &any, |_| true);
        findings.blame_functions(&Case { offenders, ..case });
    }

    fn forbid(&mut self, rule: &'a Rule, from: &Scope, to: &Scope) {
        let analysis = self.analysis;
        let trail = analysis.calls_to(&analysis.select(|function| to.contains(function)), &analysis.called(to));
        let beyond = |function| to.contains(function) && !from.contains(function);
        let help = format!("let `{from}` take what it needs as a parameter or a trait of its own");
        self.crossings(
            Code::Forbid,
            rule,
            &trail,
            |function| from.contains(function),
            |function| !beyond(function),
            &help,
        );
    }

    /// Each segment that `from` matches is judged on its own, so `api` may call neither `api_keys` nor `db::api`.
    fn only(&mut self, rule: &'a Rule, from: &Scope, to: &[Scope]) {
        let (analysis, graph) = (self.analysis, &self.analysis.graph);
        let permitted: Vec<bool> = analysis.functions().map(|f| to.iter().any(|scope| scope.contains(f))).collect();
        let segments: Vec<_> = analysis.functions().map(|function| from.part_of(function)).collect();
        let mut parts: BTreeMap<_, Vec<u32>> = BTreeMap::new();
        for (function, segment) in analysis.functions().zip(&segments) {
            if let Some(segment) = segment {
                parts.entry(segment).or_default().extend(function.nodes());
            }
        }
        let mut walker = Walker::new(analysis);
        for (segment, nodes) in parts {
            let inside = |id: u32| segments[id as usize].as_ref() == Some(segment);
            let node = &|node| graph.owner(node).is_some_and(|id| !inside(id) && !permitted[id as usize]);
            let open = &|node| graph.owner(node).is_none_or(inside);
            // A trail costs as much as the whole graph, and a prefix can match thousands of segments.
            if !walker.descend(nodes, open).into_iter().any(|below| graph.edges_of(below).any(|(_, to)| node(to))) {
                continue;
            }
            let trail = Trail::new(analysis, Quarry { node, open, ..Quarry::NOTHING });
            let help = "go through a listed scope, or add this one to the rule";
            let passes_on = |function: FunctionRef<'_>| inside(function.id) && !permitted[function.id as usize];
            self.crossings(Code::Only, rule, &trail, |function| inside(function.id), passes_on, help);
        }
    }

    /// Fails each function that is `bound`, and reaches a cause of `trail` through functions that
    /// pass it on.
    fn crossings(
        &mut self,
        code: Code,
        rule: &'a Rule,
        trail: &Trail<'a>,
        bound: impl Fn(FunctionRef<'a>) -> bool,
        passes_on: impl Fn(FunctionRef<'a>) -> bool,
        help: &str,
    ) {
        let analysis = self.analysis;
        let passing: Vec<bool> = analysis.functions().map(passes_on).collect();
        let passes = |node: u32| analysis.graph.owner(node).is_none_or(|id| passing[id as usize]);
        let carriers = Walker::new(analysis).climb(trail.cause_nodes().filter(|&node| passes(node)), passes);
        let reaching = carriers.iter().flat_map(|&node| analysis.callers.of(node)).copied().chain(trail.cause_nodes());
        let mut offenders = analysis.owners(reaching);
        offenders.retain(|&function| bound(function));
        self.convict(code, rule, &offenders, EffectSet::EMPTY, "calls what it may not");

        let Some(findings) = &mut self.findings else {
            return;
        };
        let message = &|function, chain: &Chain<'_>| {
            let target = chain.operation.as_ref().map(|op| op.api).or(chain.hops.last().map(|hop| hop.name));
            format!("`{function}` reaches `{}`, which the policy forbids", target.unwrap_or_default())
        };
        findings.trace(&Case { code, rule: Some(rule), offenders: &offenders, message, help }, trail, passes);
    }

    pub(super) fn convict(
        &mut self,
        code: Code,
        rule: &Rule,
        offenders: &[FunctionRef<'a>],
        effects: EffectSet,
        deed: &str,
    ) {
        self.violations.extend(offenders.iter().map(|&function| {
            let detail = format!("`{}` {deed}, against `{}`", function.name(), quoted(rule));
            Violation::new(code, function, effects.into(), detail)
        }));
    }
}

impl Operations {
    /// The facts of a node that may perform these operations.
    pub(super) fn trigger(&self) -> Facts {
        self.term().trigger(self.effect.into())
    }
}

impl std::fmt::Display for Operations {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.term().fmt(f)
    }
}

/// Every violation quotes its rule, so a long list of values is cut.
fn quoted(rule: &Rule) -> String {
    match rule.line.text.char_indices().nth(LONGEST_QUOTE) {
        Some((end, _)) => format!("{} ... (line {})", &rule.line.text[..end], rule.line.number),
        None => rule.line.text.clone(),
    }
}

/// A rule that fails the functions that pass `kind` unverified.
fn upgrade(kind: &RuleKind) -> String {
    with_terms(kind, |terms| Terms {
        effects: terms.effects | EffectSet::UNKNOWN,
        ..terms.unfiltered(EffectSet::UNKNOWN)
    })
}

/// The text of a rule with its terms changed. One that has no terms becomes `deny Unknown`.
fn with_terms(kind: &RuleKind, change: impl Fn(&Terms) -> Terms) -> String {
    let scopes: Vec<&str> = kind.scopes().into_iter().map(Scope::as_str).collect();
    let text = match kind {
        RuleKind::Deny { terms, scope } => format!("deny {} {scope}", change(terms)),
        RuleKind::Confine { terms, .. } => format!("confine {} to {}", change(terms), scopes.join(" ")),
        _ => format!("deny Unknown {}", scopes.first().unwrap_or(&"")),
    };
    text.trim_end().into()
}
