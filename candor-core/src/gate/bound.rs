//! `limit`: a static bound on the operations that one call performs.
//!
//! Branches add up, since a graph has no control flow. A call into external code counts as one
//! operation, and the candidates of an indirect call count as their greatest.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::Code;
use super::finding::Case;
use super::rules::Trial;
use super::waivers::View;
use crate::analysis::{Cause, Step, Walker, flags};
use crate::graph::SiteRecord;
use crate::policy::{Operations, Rule};
use crate::solve::Facts;
use crate::{Analysis, Chain, EdgeKind, Effect, FunctionRef, Mark, Place};

const UNBOUNDED: u64 = u64::MAX;

/// How many database queries one request can make.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Queries<'a> {
    /// The most that it makes, with every branch counted; null if there is no bound.
    pub most: Option<u64>,
    /// The lines that repeat a query: a call in a loop, or code that is handed over to be run any number of times.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub loops: BTreeSet<Place<'a>>,
}

/// The queries of each of some functions: what reads or writes, and not connecting or the steps of a transaction.
pub(crate) fn count_queries<'a>(analysis: &'a Analysis, functions: &[FunctionRef<'a>]) -> Vec<Queries<'a>> {
    let view = View::new(analysis, None);
    let bounds = Bounds::new(&view, Effect::Db.into(), Facts::query());
    let count = |&function: &FunctionRef<'a>| match bounds.worst(function) {
        Some((UNBOUNDED, node)) => Queries { most: None, loops: bounds.loops(node) },
        worst => Queries { most: Some(worst.map_or(0, |(count, _)| count)), loops: BTreeSet::new() },
    };
    functions.iter().map(count).collect()
}

struct Bounds<'a, 'v> {
    view: &'v View<'a>,
    effect: Mark,
    /// The facts of the operations that count.
    trigger: Facts,
    /// By node; 0 for external ones.
    counts: Vec<u64>,
}

impl<'a, 'v> Bounds<'a, 'v> {
    /// Counts callees before their callers. What is left over then reaches a cycle.
    fn new(view: &'v View<'a>, effect: Mark, trigger: Facts) -> Bounds<'a, 'v> {
        let (analysis, graph) = (view.analysis, &view.analysis.graph);
        let performs = |node: u32| !graph.is_external(node) && view.solution.full[node as usize].meets(trigger);
        let counts = graph.node_ids().map(|node| if performs(node) { UNBOUNDED } else { 0 }).collect();
        let mut bounds = Bounds { view, effect, trigger, counts };
        let mut waiting: Vec<usize> =
            graph.node_ids().map(|node| graph.callees.of(node).iter().filter(|&&to| performs(to)).count()).collect();
        let mut ready: Vec<u32> =
            graph.node_ids().filter(|&node| performs(node) && waiting[node as usize] == 0).collect();
        while let Some(node) = ready.pop() {
            bounds.counts[node as usize] = bounds.total(node);
            for &caller in analysis.callers.of(node).iter().filter(|&&caller| performs(caller)) {
                waiting[caller as usize] -= 1;
                ready.extend((waiting[caller as usize] == 0).then_some(caller));
            }
        }
        bounds
    }

    /// Each step of `node` that performs operations, with how many.
    fn steps(&self, node: u32) -> impl Iterator<Item = (Step, u64)> {
        let (view, graph) = (self.view, &self.view.analysis.graph);
        let trigger = self.trigger;
        let own_count = view.counts_at(node, self.effect);
        let mut counted = false;
        let sites = graph.sites_of(node).filter(move |(_, site)| {
            let already = counted && site.is(SiteRecord::SAME_CALL);
            counted = already || own_count && view.site_facts(node, site).meets(trigger);
            counted && !already
        });
        let sites = sites.map(|(at, site)| (Step::Site(at), if site.is(SiteRecord::REPEATS) { UNBOUNDED } else { 1 }));
        let edges = graph.edges_of(node).map(move |(at, to)| {
            let edge = &graph.edges[at as usize];
            let once = match graph.is_external(to) {
                _ if edge.kind() == EdgeKind::Message => 0,
                false => self.counts[to as usize],
                true if view.solution.full[to as usize].meets(trigger) => UNBOUNDED,
                true => u64::from(own_count && view.solution.own[to as usize].meets(trigger)),
            };
            let again = edge.repeats() || edge.kind() == EdgeKind::HandOver;
            (Step::Edge(at), if once > 0 && again { UNBOUNDED } else { once })
        });
        sites.chain(edges).filter(|&(_, count)| count > 0)
    }

    fn total(&self, node: u32) -> u64 {
        let graph = &self.view.analysis.graph;
        let mut total = 0u64;
        let mut candidates = Vec::new();
        for (step, count) in self.steps(node) {
            match step {
                Step::Edge(at)
                    if graph.edges[at as usize].kind() == EdgeKind::Dispatch
                        && graph.edges[at as usize].spot.line != 0 =>
                {
                    candidates.push((graph.edges[at as usize].spot, graph.callees.items[at as usize], count));
                }
                _ => total = total.saturating_add(count),
            }
        }
        candidates.sort_unstable();
        for call in candidates.chunk_by(|a, b| a.0 == b.0) {
            // A macro can put several indirect calls at one place; a candidate then appears as often.
            let times = call.chunk_by(|a, b| a.1 == b.1).map(<[_]>::len).max().unwrap_or(0) as u64;
            let greatest = call.iter().map(|&(.., count)| count).max().unwrap_or(0);
            total = total.saturating_add(greatest.saturating_mul(times));
        }
        total
    }

    /// The function's greatest bound, and the node that has it.
    fn worst(&self, function: FunctionRef<'_>) -> Option<(u64, u32)> {
        function.nodes().map(|node| (self.counts[node as usize], node)).max()
    }

    /// The lines under `start` at which a count loses its bound.
    fn loops(&self, start: u32) -> BTreeSet<Place<'a>> {
        let (analysis, graph) = (self.view.analysis, &self.view.analysis.graph);
        let is_unbounded = |node: u32| self.counts[node as usize] == UNBOUNDED;
        let starts_here = |step: Step| match step {
            Step::Edge(at) => graph.edges[at as usize].repeats() || !is_unbounded(graph.callees.items[at as usize]),
            _ => true,
        };
        let mut found = BTreeSet::new();
        for node in Walker::new(analysis).descend([start], is_unbounded) {
            let steps = self.steps(node).filter(|&(step, count)| count == UNBOUNDED && starts_here(step));
            found.extend(steps.filter_map(|(step, _)| graph.place(analysis.spot(Cause { node, step }))));
        }
        found
    }

    /// The steps from `start` down to the one that takes it past `most`: a loop, a hand-over, a
    /// recursive call, or the operation that tips a sum. None if the way joins that of an
    /// earlier start, which `seen` records.
    fn excess(&self, start: u32, most: u64, seen: &mut [u32]) -> Option<Vec<(u32, Option<Step>)>> {
        let graph = &self.view.analysis.graph;
        let target = |step| {
            if let Step::Edge(at) = step { Some(graph.callees.items[at as usize]) } else { None }
        };
        let mut route = Vec::new();
        let mut node = start;
        loop {
            match std::mem::replace(&mut seen[node as usize], start) {
                u32::MAX => {}
                earlier if earlier == start => return Some(route),
                _ => return None,
            }
            let deeper = self
                .steps(node)
                .find_map(|(step, _)| target(step).filter(|&to| self.counts[to as usize] > most).map(|to| (step, to)));
            let Some((step, next)) = deeper else {
                let mut steps: Vec<_> = self.steps(node).collect();
                steps.sort_by_key(|&(step, count)| (count != UNBOUNDED, self.view.analysis.spot(Cause { node, step })));
                let mut sum = 0u64;
                let tipping = steps.into_iter().find(|&(_, count)| {
                    sum = sum.saturating_add(count);
                    sum > most
                });
                route.push((node, tipping.map(|(step, _)| step)));
                return Some(route);
            };
            route.push((node, Some(step)));
            node = next;
        }
    }
}

impl<'a> Trial<'a, '_> {
    pub(super) fn limit(&mut self, rule: &'a Rule, operations: &Operations, most: u64) {
        let (analysis, graph) = (self.analysis, &self.analysis.graph);
        let bounds = Bounds::new(self.view, operations.effect.into(), operations.trigger());
        let most = most.min(UNBOUNDED - 1);
        let bound = |function: FunctionRef<'_>| bounds.worst(function).map_or(0, |(count, _)| count);
        let offenders = analysis.select(|function| bound(function) > most && operations.scope.contains(function));
        let deed = |function| match bound(function) {
            UNBOUNDED => format!("has no bound on its {operations} operations"),
            count => format!("may perform {count} {operations} operations in one call"),
        };
        for &function in &offenders {
            self.convict(Code::Limit, rule, &[function], operations.effect.into(), &deed(function));
        }

        let Some(findings) = &mut self.findings else {
            return;
        };
        let message = &|function, _: &Chain<'_>| format!("`{function}` {}, and the limit is {most}", deed(function));
        let help = "every branch counts, and a loop, a recursion or a callback has no bound";
        let case = Case { code: Code::Limit, rule: Some(rule), offenders: &offenders, message, help };
        let offends = flags(graph.functions.len(), offenders.iter().map(|function| function.id));
        let mut seen = vec![u32::MAX; graph.nodes.len()];
        let mut walker = Walker::new(analysis);
        for &head in &offenders {
            let Some(route) = bounds.worst(head).and_then(|(_, node)| bounds.excess(node, most, &mut seen)) else {
                continue;
            };
            let Some((holder, node)) =
                route.last().and_then(|&(node, _)| Some((analysis.at(graph.owner(node)?), node)))
            else {
                continue;
            };
            let mut inheritors = analysis.owners(walker.climb([node], |node| bounds.counts[node as usize] > most));
            inheritors.retain(|function| offends[function.id as usize]);
            let chain = analysis.chain(&route);
            let loc = chain.hops.last().and_then(|hop| hop.loc);
            findings.add(&case, head, (holder, loc), chain, Some(inheritors));
        }
    }
}
