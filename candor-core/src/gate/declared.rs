//! Holding functions to what their own signatures and comments declare.

#![expect(clippy::mutable_key_type, reason = "a function sorts by its name, which never changes")]

use std::collections::BTreeMap;

use super::finding::Case;
use super::rules::Trial;
use super::{Code, Gate, Unevaluated, Violation};
use crate::analysis::{Quarry, Trail};
use crate::graph::SiteRecord;
use crate::{Chain, Effect, EffectSet, FunctionRef, Mark, Promise, Scope};

/// How a function's capabilities compare with what it does.
#[derive(Default)]
pub(crate) struct Balance {
    pub(crate) declared: EffectSet,
    pub(crate) undeclared: EffectSet,
    pub(crate) overdeclared: EffectSet,
}

impl Balance {
    /// `performs` gives each node's transitive effects. Methods that share a name share no capability.
    pub(crate) fn of(function: FunctionRef<'_>, performs: impl Fn(u32) -> EffectSet) -> Balance {
        let (mut balance, mut performed) = (Balance::default(), EffectSet::EMPTY);
        for node in function.nodes() {
            let said = function.analysis.graph.declared.get(&node);
            let (takes, holds) = said.map(|said| (said.takes, said.holds)).unwrap_or_default();
            balance.declared |= takes | holds;
            balance.undeclared |= (performs(node) & EffectSet::REAL) - (takes | holds).with_implied();
            balance.overdeclared |= takes;
            performed |= function.analysis.solution.full[node as usize].effects();
        }
        // An unresolved call may be what uses a capability.
        balance.overdeclared = balance.overdeclared - if performed.has_unknown() { EffectSet::ALL } else { performed };
        if mints(function) { Balance { declared: balance.declared, ..Balance::default() } } else { balance }
    }
}

/// Capabilities have to start somewhere.
fn mints(function: FunctionRef<'_>) -> bool {
    function.name() == "main"
        || (function.is_entry_point() && function.name().rsplit([':', '.']).next() == Some("main"))
}

/// Functions, each with the effects that it is faulted for.
type Faults<'a> = BTreeMap<FunctionRef<'a>, EffectSet>;

fn faults<'a>(found: impl IntoIterator<Item = (FunctionRef<'a>, EffectSet)>) -> Faults<'a> {
    let mut faults = Faults::new();
    for (function, effects) in found.into_iter().filter(|(_, effects)| !effects.is_empty()) {
        *faults.entry(function).or_default() |= effects;
    }
    faults
}

/// What is wrong with a function that has these effects.
type Wording<'w> = &'w dyn Fn(EffectSet) -> String;

impl<'a> Trial<'a, '_> {
    pub(super) fn declarations(&mut self, gate: &Gate<'a>) {
        if gate.annotations {
            self.promises();
        }
        if let Some(scope) = gate.strict.filter(|scope| self.can_judge("strict", scope, gate)) {
            self.capabilities(scope);
        }
        if let Some(scope) = gate.no_ambient.filter(|scope| self.can_judge("no-ambient", scope, gate)) {
            self.ambient(scope);
        }
    }

    fn can_judge(&mut self, mode: &str, scope: &Scope, gate: &Gate<'_>) -> bool {
        let rule = format!("{mode} {scope}").trim_end().to_owned();
        let why = if self.analysis.is_from_reports() {
            "it needs signatures and call sites, which reports do not hold; check the code instead".into()
        } else if self.analysis.functions().any(|function| scope.contains(function)) {
            return true;
        } else if gate.allow_unmatched {
            self.notes.push(format!("`{rule}` matches no function"));
            return false;
        } else {
            let hint = self.analysis.suggest_scope(scope).map(|likely| format!("; did you mean `{likely}`?"));
            format!("it matches no function{}", hint.unwrap_or_default())
        };
        self.unevaluated.push(Unevaluated { rule, why });
        false
    }

    fn performs(&self, node: u32) -> EffectSet {
        self.view.solution.full[node as usize].effects()
    }

    pub(super) fn promises(&mut self) {
        let analysis = self.analysis;
        let mut broken: BTreeMap<&Promise, Vec<_>> = BTreeMap::new();
        for (&node, said) in &analysis.graph.declared {
            if let (Some(promise), Some(id)) = (&said.bound, analysis.graph.owner(node)) {
                let excess = self.performs(node) - promise.may.with_implied();
                broken.entry(promise).or_default().push((analysis.at(id), excess));
            }
        }
        for (Promise { may, loc }, found) in broken {
            let promise = if may.is_empty() { "pure".into() } else { format!("may {may}") };
            let wording = &|effects| format!("has {effects}, against `{promise}` at {loc}");
            let help =
                "pass the result in or widen the annotation; for an Unknown, `trust` the function where it arises";
            self.inherited(Code::Promise, &faults(found), wording, help);
        }
    }

    fn capabilities(&mut self, scope: &Scope) {
        let functions = self.analysis.select(|function| scope.contains(function) && !mints(function));
        let balances: Vec<_> = functions.iter().map(|&f| (f, Balance::of(f, |node| self.performs(node)))).collect();
        let undeclared = faults(balances.iter().map(|(function, balance)| (*function, balance.undeclared)));
        let wording = &|effects| format!("performs {effects}, and takes no capability for that");
        self.inherited(Code::Undeclared, &undeclared, wording, "take the capability as a parameter");

        let unknown = faults(functions.iter().map(|&f| (f, self.view.facts(f).effects() & EffectSet::UNKNOWN)));
        let wording = &|_| "reaches a call that could not be resolved, so it cannot be certified".into();
        self.inherited(Code::Uncertified, &unknown, wording, "see `cargo candor blindspots` for what would resolve it");

        let unused = faults(balances.iter().map(|(function, balance)| (*function, balance.overdeclared)));
        let wording = &|effects| format!("takes a capability for {effects}, and does not use it");
        self.record(Code::Overdeclared, &unused, wording);
        if let Some(findings) = &mut self.findings {
            let message = &|function, _: &Chain<'_>| format!("`{function}` {}", wording(unused[&function]));
            let (offenders, help) = (&Vec::from_iter(unused.keys().copied()), "remove the parameter");
            findings.blame_functions(&Case { code: Code::Overdeclared, rule: None, offenders, message, help });
        }
    }

    fn ambient(&mut self, scope: &Scope) {
        let (analysis, view) = (self.analysis, self.view);
        let trail = |mark: Mark| {
            let site = &|node, site: &SiteRecord| {
                site.mark() == mark && !site.is(SiteRecord::MEDIATED) && view.site_facts(node, site).has(mark)
            };
            let is_mediated = |node| analysis.graph.declared.get(&node).is_some_and(|said| said.mediated);
            let open = &|node| view.counts_at(node, mark) && !is_mediated(node);
            Trail::new(analysis, Quarry { site, open, ..Quarry::NOTHING })
        };
        let reaching = |mark: Mark| {
            let functions = analysis.owners(trail(mark).cause_nodes());
            functions.into_iter().filter(|&function| scope.contains(function)).map(move |f| (f, mark.into()))
        };
        let found = faults((EffectSet::REAL - Effect::Log.into()).iter().flat_map(reaching));
        let wording = &|effects| format!("reaches for ambient {effects}");
        self.record(Code::Ambient, &found, wording);
        let help = "take a handle such as cap-std's `Dir`, or call a function outside the scope";
        self.trace(Code::Ambient, &found, wording, help, trail, |_, _| false);
        self.notes.extend(reaching(Mark::Unknown).map(|(function, _)| {
            format!("`{function}` makes a call that could not be resolved, which may be ambient")
        }));
    }

    /// Fails functions for effects that they may have through any chain of calls.
    fn inherited(&mut self, code: Code, faults: &Faults<'a>, wording: Wording<'_>, help: &str) {
        let view = self.view;
        self.record(code, faults, wording);
        let inherits = |node: u32, mark| view.solution.full[node as usize].has(mark);
        self.trace(code, faults, wording, help, |mark| view.trail(mark, |_, _| true), inherits);
    }

    fn record(&mut self, code: Code, faults: &Faults<'a>, wording: Wording<'_>) {
        self.violations.extend(faults.iter().map(|(&function, &effects)| {
            let listed = if code == Code::Uncertified { EffectSet::EMPTY } else { effects };
            Violation::new(code, function, listed.into(), format!("`{}` {}", function.name(), wording(effects)))
        }));
    }

    fn trace(
        &mut self,
        code: Code,
        faults: &Faults<'a>,
        wording: Wording<'_>,
        help: &str,
        trail: impl Fn(Mark) -> Trail<'a>,
        inherits: impl Fn(u32, Mark) -> bool,
    ) {
        let Some(findings) = &mut self.findings else { return };
        for mark in faults.values().copied().collect::<EffectSet>().iter() {
            let offenders: Vec<_> = faults.keys().copied().filter(|function| faults[function].contains(mark)).collect();
            let message = &|function, _: &Chain<'_>| format!("`{function}` {}", wording(mark.into()));
            let case = Case { code, rule: None, offenders: &offenders, message, help };
            let offenders = &findings.trace(&case, &trail(mark), |node| inherits(node, mark));
            findings.blame_functions(&Case { offenders, ..case });
        }
    }
}
