//! Which of its effects a function runs, and which it only hands over, as in passing on a function pointer.

use super::{Analysis, FunctionRef, flags};
use crate::graph::{Lists, SiteRecord};
use crate::solve::{Facts, spread};
use crate::{EdgeKind, EffectSet};

pub(crate) struct Running {
    /// By node: the effects that it reaches by a chain which hands nothing over.
    runs: Vec<Facts>,
    /// By node: whether it is a closure that its own function hands over.
    is_handed: Vec<bool>,
}

impl Analysis {
    /// Whether an edge of `from` only makes a value of its target.
    ///
    /// A function's own closure is taken to run if a dependency calls it: `async_trait` boxes a method's whole body,
    /// and the method still runs its queries.
    pub(crate) fn hands_over(&self, from: u32, edge: u32) -> bool {
        let graph = &self.graph;
        let to = graph.callees.items[edge as usize];
        let is_own = !graph.is_external(to) && graph.owner(to) == graph.owner(from);
        graph.edges[edge as usize].kind() == EdgeKind::HandOver
            && !(is_own && self.callers.of(to).iter().any(|&caller| graph.is_external(caller)))
    }
}

impl Running {
    /// Linear time.
    pub(crate) fn new(analysis: &Analysis) -> Running {
        let graph = &analysis.graph;
        let (mut calls, mut closures) = (Vec::new(), Vec::new());
        for from in graph.node_ids() {
            for (edge, to) in graph.edges_of(from) {
                if analysis.hands_over(from, edge) {
                    closures.extend((graph.owner(to) == graph.owner(from)).then_some(to));
                } else if graph.edges[edge as usize].kind() != EdgeKind::Message {
                    calls.push((to, from));
                }
            }
        }
        let at_sites = |node| {
            let sites = graph.sites.of(node).iter().filter(|site| !site.is(SiteRecord::HANDED_OVER));
            sites.map(|site| Facts::effect(site.mark())).collect()
        };
        let mut runs: Vec<Facts> = graph.node_ids().map(at_sites).collect();
        spread(&mut runs, &Lists::group(graph.nodes.len(), calls.iter().copied()), |_| true, |_, facts| facts);
        Running { runs, is_handed: flags(graph.nodes.len(), closures) }
    }

    /// The effects that it may run. Reports do not tell, so there it is all of them.
    pub(crate) fn of(&self, function: FunctionRef<'_>) -> EffectSet {
        if function.analysis.is_from_reports() {
            return function.facts().effects();
        }
        // A function can hand over itself.
        let has_entry = function.nodes().any(|node| !self.is_handed[node as usize]);
        let entries = function.nodes().filter(|&node| !has_entry || !self.is_handed[node as usize]);
        entries.map(|node| self.runs[node as usize].effects()).collect()
    }

    /// The effects that it has, and never runs.
    pub(crate) fn handed_over(&self, function: FunctionRef<'_>) -> EffectSet {
        function.facts().effects() - self.of(function)
    }
}
