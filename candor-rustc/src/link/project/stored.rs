//! Tells storing a dependency's `dyn` value from running it.
//!
//! ```text
//! Router::new ─▶ any vtable's clone_box ─▶ hands over that vtable's call ─▶ every handler
//! get(handler) ─▶ hands over call_with_state ─▶ any vtable's call ─▶ every handler
//! ```
//!
//! Neither runs another's handler. Whoever first makes a vtable is charged with its slots, and
//! whoever calls a slot is charged by dispatch. So a way through dependencies that takes both a
//! [`Via::Slot`] and a [`Via::AnyVtable`] is cut. The nodes between the two are copied, since other
//! callers need them whole.

use rustc_hash::FxHashMap;

use crate::link::graph::{Graph, Node, Via};
use crate::link::ids::NodeId;

pub fn cut_stored(graph: &mut Graph<'_>) {
    let matters = graph.propagate(|node| node.function.is_some() || !node.sites.is_empty(), |_| true);
    let leads_to = |via: Via| {
        let has = |node: &Node<'_>| {
            node.function.is_none()
                && (node.edges.iter().any(|edge| edge.via == via && matters[edge.to.0])
                    || node.sites.iter().any(|site| site.via == via))
        };
        let below = graph.propagate(has, |node| node.function.is_none());
        graph.ids().map(|id| below[id.0] && graph[id].function.is_none()).collect::<Vec<_>>()
    };
    let (to_slot, to_dispatch) = (leads_to(Via::Slot), leads_to(Via::AnyVtable));
    let mut copies = Copies { first: graph.nodes.len(), made: Vec::new(), known: FxHashMap::default() };
    // The node to go to in place of `to`, on a way that has taken `after`.
    let beyond = |copies: &mut Copies, to: NodeId, after: Via| match after {
        Via::Slot if to_dispatch[to.0] => copies.of(to, Via::AnyVtable),
        Via::AnyVtable if to_slot[to.0] => copies.of(to, Via::Slot),
        _ => to,
    };
    let mut changes = Vec::new();
    for id in graph.ids() {
        for (at, edge) in graph[id].edges.iter().enumerate().filter(|(_, edge)| edge.via != Via::Plain) {
            changes.push((id, at, beyond(&mut copies, edge.to, edge.via)));
        }
    }
    while let Some(&(original, without)) = copies.made.get(graph.nodes.len() - copies.first) {
        let after = if without == Via::Slot { Via::AnyVtable } else { Via::Slot };
        let mut copy = graph[original].clone();
        copy.sites.retain(|site| site.via != without);
        copy.edges.retain(|edge| edge.via != without);
        copy.edges.iter_mut().for_each(|edge| edge.to = beyond(&mut copies, edge.to, after));
        graph.nodes.push(copy);
    }
    for (id, at, to) in changes {
        graph.nodes[id.0].edges[at].to = to;
    }
}

/// The copies in the order of their numbers, each as its original and what it leaves out.
struct Copies {
    first: usize,
    made: Vec<(NodeId, Via)>,
    known: FxHashMap<(NodeId, Via), NodeId>,
}

impl Copies {
    fn of(&mut self, original: NodeId, without: Via) -> NodeId {
        *self.known.entry((original, without)).or_insert_with(|| {
            self.made.push((original, without));
            NodeId(self.first + self.made.len() - 1)
        })
    }
}
