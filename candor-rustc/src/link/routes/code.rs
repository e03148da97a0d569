//! The code that a route or a worker runs, as a flat list of parts.

use candor_core::EdgeKind;
use rustc_hash::FxHashSet;

use super::calls::Calls;
use crate::link::graph::{Code, Node, Site};
use crate::link::ids::NodeId;

/// What a route is known to run, before the framework's own code is looked through.
#[derive(Clone, Default)]
pub struct Runs {
    pub nodes: Vec<NodeId>,
    /// The types whose code could not be found.
    pub lost: Vec<String>,
}

/// Functions of the workspace, code outside it that does not lead back, and the sites on the way to those.
#[derive(Default)]
pub struct Parts<'t> {
    pub nodes: Vec<NodeId>,
    pub sites: Vec<Site<'t>>,
}

pub struct Flattener<'a, 't> {
    calls: &'a Calls<'a, 't>,
    /// For each node, whether it leads to the workspace, and whether to a site.
    leads_back: Vec<bool>,
    acts: Vec<bool>,
}

impl Runs {
    pub fn add(&mut self, other: &Self) {
        self.nodes.extend(&other.nodes);
        self.nodes.sort_unstable();
        self.nodes.dedup();
        self.lost.extend(other.lost.iter().cloned());
        self.lost.sort_unstable();
        self.lost.dedup();
    }
}

impl<'a, 't> Flattener<'a, 't> {
    pub fn new(calls: &'a Calls<'a, 't>) -> Self {
        let reaches = |own: fn(&Node<'t>) -> bool| calls.graph.propagate(own, |_| true);
        Self { calls, leads_back: reaches(|it| it.function.is_some()), acts: reaches(|it| !it.sites.is_empty()) }
    }

    /// A framework's drops are left out: it drops only clones of the state, and a handler drops its own arguments.
    pub fn parts(&self, starts: &[NodeId]) -> Parts<'t> {
        let (graph, mut parts) = (self.calls.graph, Parts::default());
        let mut seen: FxHashSet<_> = starts.iter().copied().collect();
        let mut pending: Vec<_> = starts.iter().rev().copied().collect();
        while let Some(id) = pending.pop() {
            let node = &graph[id];
            if node.function.is_some() || (self.acts[id.0] && !self.leads_back[id.0] && !starts.contains(&id)) {
                parts.nodes.push(id);
            } else if self.leads_back[id.0] || self.acts[id.0] {
                parts.sites.extend(node.sites.iter().filter(|site| !is_drop(site.kind)).cloned());
                let kept = node.edges.iter().rev().filter(|it| !is_drop(it.kind));
                pending.extend(kept.map(|edge| edge.to).filter(|to| !self.is_glue(*to) && seen.insert(*to)));
            }
        }
        self.count_once(&mut parts.nodes);
        parts
    }

    fn is_glue(&self, node: NodeId) -> bool {
        matches!(self.calls.graph[node].key.code, Code::Drop(_))
            || self.calls.path(node).is_some_and(|path| crate::link::traits::dropped(path).is_some())
    }

    /// The framework both calls a handler and polls its future, and that is one run.
    fn count_once(&self, nodes: &mut Vec<NodeId>) {
        let bodies: FxHashSet<_> = nodes.iter().filter_map(|node| self.calls.body(*node)).collect();
        let mut codes = FxHashSet::default();
        nodes.retain(|node| {
            let body = self.calls.body(*node).filter(|body| body.is_closure());
            let is_inner = body.is_some_and(|body| body.ancestors().skip(1).any(|outer| bodies.contains(outer)));
            !is_inner && codes.insert(self.calls.graph[*node].key.code)
        });
    }
}

fn is_drop(kind: EdgeKind) -> bool {
    matches!(kind, EdgeKind::Drop | EdgeKind::Unwind)
}
