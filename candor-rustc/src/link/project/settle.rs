//! Decides the Unknowns that depend on effects, and so had to wait for the whole graph.

use candor_core::Effect;
use rustc_hash::FxHashMap;

use crate::link::graph::{Condition, Graph, Node};
use crate::link::ids::{NodeId, UnitId};

/// A dependency that does any of these may do it for whoever sends it a message.
const IO: [Effect; 5] = [Effect::Net, Effect::Db, Effect::Fs, Effect::Exec, Effect::Ipc];

pub fn settle(graph: &mut Graph<'_>, senders: &FxHashMap<UnitId, Vec<NodeId>>) {
    if graph.nodes.iter().all(|node| node.conditional.is_empty()) {
        return;
    }
    let reached = graph.propagate(Node::own_effects, |_| true);
    let outside = graph.propagate(Node::own_effects, |node| node.function.is_none());
    let does_io = |node: &NodeId| IO.iter().any(|effect| outside[node.0].contains(*effect));
    let senders: Vec<_> =
        senders.iter().filter(|(_, nodes)| nodes.iter().any(does_io)).map(|(unit, _)| *unit).collect();
    for node in &mut graph.nodes {
        for (site, condition) in std::mem::take(&mut node.conditional) {
            let holds = match condition {
                Condition::Impure(candidates) => !reached[candidates.0].is_empty(),
                Condition::DoesIo(unit) => senders.contains(&unit),
            };
            if holds {
                node.sites.push(site);
            }
        }
    }
}
