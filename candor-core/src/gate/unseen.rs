//! Which of the code that a build leaves out a gate is about.

use rustc_hash::FxHashSet;

use super::Gate;
use crate::analysis::Descent;
use crate::policy::{Rule, RuleKind};
use crate::{Analysis, FunctionRef, Scope, Unseen, names};

impl<'a> Gate<'a> {
    /// The code that lies in a rule's scope, or in a function that the scope reaches.
    pub(super) fn unseen(&self, analysis: &'a Analysis) -> Vec<&'a Unseen> {
        let all = &analysis.graph.unseen;
        let is_governed = |code: &Unseen| code.has_function(|roots, name| self.governs(roots, name));
        if all.iter().all(is_governed) {
            return all.iter().collect();
        }
        let reached = self.reached(analysis);
        // What stands in for code that is left out has its name: another platform's twin, or a default method.
        // A `drop` has no such twin.
        let may_run = |leaf: &str| leaf == "drop" || reached.contains(leaf);
        let is_reached = |code: &Unseen| code.functions.iter().any(|name| may_run(names::split(name).1));
        all.iter().filter(|code| is_governed(code) || is_reached(code)).collect()
    }

    /// The last segments of the names of the functions whose effects would count for a function in a rule's scope.
    fn reached(&self, analysis: &'a Analysis) -> FxHashSet<&'a str> {
        let has_routes = self.policy.is_some_and(|policy| policy.rules.iter().any(Rule::is_of_routes));
        let analysis = if has_routes { analysis.service() } else { analysis };
        // `confine` is about a function's own lines.
        let rules = || self.rules().filter(|kind| !matches!(kind, RuleKind::Confine { .. }));
        let is_start = |function: &FunctionRef<'a>| {
            self.strict.is_some_and(|scope| scope.contains(*function)) || rules().any(|kind| kind.governs(*function))
        };
        let starts = analysis.functions().filter(is_start).flat_map(|function| function.nodes());
        let descent = Descent::new(analysis, starts, |_, _| true);
        let is_reached = |function: &FunctionRef<'a>| function.nodes().any(|node| descent.cost(node).is_some());
        analysis.functions().filter(is_reached).map(|function| function.leaf()).collect()
    }

    /// Whether the gate would make a claim about a function of this package and binary, and this name.
    fn governs(&self, roots: [&str; 2], name: &str) -> bool {
        let contains = |scope: &Scope| scope.holds(roots, name);
        self.baseline.is_some()
            || self.annotations
            || self.strict.into_iter().chain(self.no_ambient).any(contains)
            || self.rules().any(|kind| kind.governs_where(contains))
    }

    fn rules(&self) -> impl Iterator<Item = &'a RuleKind> + use<'a> {
        self.policy.into_iter().flat_map(|policy| &policy.rules).map(|rule| &rule.kind)
    }
}
