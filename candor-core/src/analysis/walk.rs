//! Searches over nodes: up to callers, and down to callees.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Analysis, Rank};
use crate::EdgeKind;
use crate::graph::Lists;

/// Finds transitive callers or callees, many times over, at the cost of only what each search visits.
pub(crate) struct Walker<'a> {
    analysis: &'a Analysis,
    stamps: Vec<u32>,
    search: u32,
}

impl<'a> Walker<'a> {
    pub(crate) fn new(analysis: &'a Analysis) -> Walker<'a> {
        Walker { analysis, stamps: vec![0; analysis.graph.nodes.len()], search: 0 }
    }

    /// The seeds, and every node that reaches one through nodes that all pass `admit`.
    pub(crate) fn climb(&mut self, seeds: impl IntoIterator<Item = u32>, admit: impl Fn(u32) -> bool) -> Vec<u32> {
        self.walk(&self.analysis.callers, seeds, admit)
    }

    /// The seeds, and every node that one reaches through nodes that all pass `admit`.
    pub(crate) fn descend(&mut self, seeds: impl IntoIterator<Item = u32>, admit: impl Fn(u32) -> bool) -> Vec<u32> {
        self.walk(&self.analysis.graph.callees, seeds, admit)
    }

    fn walk(
        &mut self,
        edges: &Lists<u32>,
        seeds: impl IntoIterator<Item = u32>,
        admit: impl Fn(u32) -> bool,
    ) -> Vec<u32> {
        self.search += 1;
        let mut first_visit =
            |node: u32| std::mem::replace(&mut self.stamps[node as usize], self.search) != self.search;
        let mut found: Vec<u32> = seeds.into_iter().filter(|&node| first_visit(node)).collect();
        let mut next = 0;
        while let Some(&node) = found.get(next) {
            next += 1;
            found.extend(edges.of(node).iter().copied().filter(|&other| admit(other) && first_visit(other)));
        }
        found
    }
}

/// The best chain from any of some nodes to each node below them: the one through the fewest
/// workspace functions, then the fewest unwinding edges, then the fewest nodes.
pub(crate) struct Descent {
    /// The cost of each node's chain.
    costs: Vec<u64>,
    /// The node before it, and the edge from there.
    previous: Vec<Option<(u32, u32)>>,
}

const UNREACHED: u64 = u64::MAX;
const FUNCTION_COST: u64 = 1 << 32;
const UNWIND_COST: u64 = 1 << 16;
/// The bits from here up hold a chain's rank.
const RANK_SHIFT: u32 = 56;

impl Descent {
    /// Follows the edges for which `follow(from, to)` holds.
    pub(crate) fn new(
        analysis: &Analysis,
        starts: impl IntoIterator<Item = u32>,
        follow: impl Fn(u32, u32) -> bool,
    ) -> Descent {
        Descent::search(analysis, starts, follow, |_, _| Rank::default())
    }

    /// The same, but a chain of a better rank wins over a shorter one.
    pub(crate) fn ranked(
        analysis: &Analysis,
        starts: impl IntoIterator<Item = u32>,
        follow: impl Fn(u32, u32) -> bool,
    ) -> Descent {
        Descent::search(analysis, starts, follow, |from, edge| analysis.edge_rank(from, edge))
    }

    fn search(
        analysis: &Analysis,
        starts: impl IntoIterator<Item = u32>,
        follow: impl Fn(u32, u32) -> bool,
        rank: impl Fn(u32, u32) -> Rank,
    ) -> Descent {
        let graph = &analysis.graph;
        let mut costs = vec![UNREACHED; graph.nodes.len()];
        let mut previous = vec![None; graph.nodes.len()];
        // Each entry also holds the workspace function that its chain was last in.
        let mut heap = BinaryHeap::new();
        for node in starts {
            costs[node as usize] = 0;
            heap.push(Reverse((0, node, graph.owner(node))));
        }
        while let Some(Reverse((cost, node, within))) = heap.pop() {
            if cost > costs[node as usize] {
                continue;
            }
            for (edge, to) in graph.edges_of(node).filter(|&(_, to)| follow(node, to)) {
                let next = graph.owner(to).or(within);
                let unwinds = graph.edges[edge as usize].kind() == EdgeKind::Unwind;
                let step = 1 + u64::from(next != within) * FUNCTION_COST + u64::from(unwinds) * UNWIND_COST;
                let total = cost.saturating_add(step) | u64::from(rank(node, edge).0) << RANK_SHIFT;
                if total < costs[to as usize] {
                    costs[to as usize] = total;
                    previous[to as usize] = Some((node, edge));
                    heap.push(Reverse((total, to, next)));
                }
            }
        }
        Descent { costs, previous }
    }

    /// How far down `node` lies, if it was reached.
    pub(crate) fn cost(&self, node: u32) -> Option<u64> {
        Some(self.costs[node as usize]).filter(|&cost| cost != UNREACHED)
    }

    /// The rank of the chain to `node` and its length, if it was reached.
    pub(crate) fn rank(&self, node: u32) -> Option<(Rank, u64)> {
        self.cost(node).map(|cost| (Rank((cost >> RANK_SHIFT) as u8), cost & ((1 << RANK_SHIFT) - 1)))
    }

    /// The chain to `node`, as each earlier node with the edge that leaves it.
    pub(crate) fn route(&self, node: u32) -> Vec<(u32, u32)> {
        let back = std::iter::successors(self.previous[node as usize], |&(node, _)| self.previous[node as usize]);
        let mut route: Vec<_> = back.collect();
        route.reverse();
        route
    }
}

/// For each of `count` ids, whether it is among `ids`.
pub(crate) fn flags(count: usize, ids: impl IntoIterator<Item = u32>) -> Vec<bool> {
    let mut flags = vec![false; count];
    ids.into_iter().for_each(|id| flags[id as usize] = true);
    flags
}
