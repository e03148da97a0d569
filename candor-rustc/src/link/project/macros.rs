//! Places what another crate's macro does at the workspace's line that uses it.
//!
//! The compiler does that itself, except inside a closure that the macro writes, as tracing's do.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::link::graph::Graph;
use crate::link::ids::{Location, NodeId};
use crate::link::index::Crates;

pub fn place_macros<'t>(crates: &Crates<'t>, graph: &mut Graph<'t>) {
    let sources = crates.workspace().flat_map(|unit| &crates.unit(unit).facts.sources);
    let sources: FxHashSet<&Path> = sources.map(|(file, _)| file.as_path()).collect();
    let mut known: FxHashMap<&str, bool> = FxHashMap::default();
    let mut is_own = |at: Location<'t>| {
        let file = Path::new(at.file);
        at.line > 0 && *known.entry(at.file).or_insert_with(|| file.is_relative() || sources.contains(file))
    };
    // Where its own function calls each closure. A closure's node comes after its maker's.
    let mut called_at: FxHashMap<NodeId, Location<'t>> = FxHashMap::default();
    let functions: Vec<_> = graph.nodes.iter().map(|node| node.function).collect();
    for (id, node) in graph.ids().zip(&mut graph.nodes).filter(|(_, node)| node.function.is_some()) {
        if let Some(outer) = called_at.get(&id) {
            let places =
                node.sites.iter_mut().map(|site| &mut site.at).chain(node.edges.iter_mut().map(|edge| &mut edge.at));
            places.filter(|at| !is_own(**at)).for_each(|at| *at = *outer);
        }
        for edge in node.edges.iter().filter(|edge| functions[edge.to.0] == node.function && is_own(edge.at)) {
            called_at.entry(edge.to).or_insert(edge.at);
        }
    }
}
