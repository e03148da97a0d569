//! The fixpoint: what each node does, given what it reaches. Nothing here recurses.

mod components;
mod facts;
mod gather;

use std::collections::VecDeque;

pub use components::components;
pub(crate) use facts::{Facts, Plane};
pub(crate) use gather::{Gathered, gather};

use crate::graph::{CallGraph, Lists, SiteRecord};

/// The facts of every node.
#[derive(Clone, Debug)]
pub(crate) struct Solution {
    /// What arises at the node: at its own sites, or in external nodes that it reaches without
    /// passing through the workspace.
    pub(crate) own: Vec<Facts>,
    /// The union of `own` over the workspace nodes that it reaches, itself included. For an
    /// external node, that is what comes back from the workspace.
    pub(crate) full: Vec<Facts>,
}

impl Solution {
    /// `hidden` gives the facts that do not count where they arise at a node.
    pub(crate) fn new(
        graph: &CallGraph,
        callers: &Lists<u32>,
        of_site: impl Fn(u32, &SiteRecord) -> Facts,
        hidden: impl Fn(u32) -> Facts,
    ) -> Solution {
        let at_sites = |node| graph.sites.of(node).iter().map(|site| of_site(node, site)).collect::<Facts>();
        let mut own: Vec<Facts> = graph.node_ids().map(|node| at_sites(node) - hidden(node)).collect();
        spread(&mut own, callers, |node| graph.is_external(node), |caller, facts| facts - hidden(caller));
        let in_workspace = |node| own[node as usize].when(!graph.is_external(node));
        let mut full: Vec<Facts> = graph.node_ids().map(in_workspace).collect();
        spread(&mut full, callers, |_| true, |_, facts| facts);
        Solution { own, full }
    }
}

/// Carries facts from each node that `gives` to its callers, which keep what `takes` returns,
/// until nothing changes. A node is revisited only when it gains a bit, so the time is linear in
/// the edges.
pub(crate) fn spread(
    facts: &mut [Facts],
    callers: &Lists<u32>,
    gives: impl Fn(u32) -> bool,
    takes: impl Fn(u32, Facts) -> Facts,
) {
    let mut queued: Vec<bool> = (0..).zip(&*facts).map(|(node, &f)| f != Facts::NONE && gives(node)).collect();
    let mut queue: VecDeque<u32> = (0..facts.len() as u32).filter(|&node| queued[node as usize]).collect();
    while let Some(node) = queue.pop_front() {
        queued[node as usize] = false;
        let given = facts[node as usize];
        for &caller in callers.of(node) {
            let at = caller as usize;
            let new = given - facts[at];
            if new == Facts::NONE {
                continue;
            }
            let taken = takes(caller, new);
            facts[at] |= taken;
            if taken != Facts::NONE && !queued[at] && gives(caller) {
                queued[at] = true;
                queue.push_back(caller);
            }
        }
    }
}
