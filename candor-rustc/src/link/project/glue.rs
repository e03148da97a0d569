//! Joins a function straight to the workspace's own `drop` methods that it runs.
//!
//! `limit` cannot count through a node outside the workspace, as that may loop. The glue for a
//! struct, an enum or a tuple does not.

use candor_core::EdgeKind;

use super::nodes::dropped_type;
use crate::link::graph::{Edge, Graph, Node};
use crate::link::ids::{NodeId, Owner};
use crate::link::index::Index;
use crate::link::traits;
use crate::term::Kind;

/// How many levels of fields are opened. A type can hold itself.
const MAX_LEVELS: u32 = 3;

pub fn open_glue<'t>(index: Index<'t>, graph: &mut Graph<'t>) {
    let reaches_function = graph.propagate(|node| node.function.is_some(), |_| true);
    let opens: Vec<_> = graph.ids().map(|id| reaches_function[id.0] && is_straight_glue(index, &graph[id])).collect();
    for id in graph.ids().filter(|id| graph[*id].function.is_some()).collect::<Vec<_>>() {
        for _ in 0..MAX_LEVELS {
            let open = |edge: &Edge<'t, NodeId>| match edge.kind {
                EdgeKind::Drop | EdgeKind::Unwind if opens[edge.to.0] => {
                    graph[edge.to].edges.iter().map(|inner| joined(edge, inner)).collect()
                }
                _ => vec![*edge],
            };
            if graph[id].edges.iter().any(|edge| opens[edge.to.0]) {
                graph.nodes[id.0].edges = graph[id].edges.iter().flat_map(open).collect();
            }
        }
    }
}

fn joined<'t>(outer: &Edge<'t, NodeId>, inner: &Edge<'t, NodeId>) -> Edge<'t, NodeId> {
    let kind = if outer.kind == EdgeKind::Unwind || inner.kind == EdgeKind::Call { outer.kind } else { inner.kind };
    Edge { to: inner.to, kind, ..*outer }
}

fn is_straight_glue<'t>(index: Index<'t>, node: &Node<'t>) -> bool {
    let is_straight = dropped_type(index, node.key.code).is_some_and(|ty| match ty.base().kind {
        Kind::Type => index.crates.owner(ty) == Owner::Workspace || traits::is(ty, "Option"),
        kind => kind == Kind::Tuple,
    });
    is_straight && node.sites.is_empty()
}
