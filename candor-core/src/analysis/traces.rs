//! The calls to a path that a frontend was asked to look for.
//!
//! A graph names a function by its definition, and may leave out what leads to no effect. Only the
//! frontend can follow a re-export, or tell a misspelt path from one that nothing calls.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Analysis, Cause, Step};
use crate::graph::{Spot, Sym};
use crate::{Location, NodeId, Scope};

/// What a frontend found of the paths that it was asked for, such as [`Policy::targets`](crate::policy::Policy::targets).
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Traces {
    /// One for each path.
    pub paths: Vec<Trace>,
    /// The names of crates, of traits, and of modules that re-export. A path with none of them is not worth asking for.
    pub entrances: BTreeSet<String>,
}

/// The calls to what one path names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trace {
    /// The path, with `::` between its segments. One that ends in `::` is no prefix of a module's name.
    pub path: String,
    /// Whether it names anything besides the functions that it matches as a scope.
    pub is_real: bool,
    /// The calls.
    pub calls: Vec<TracedCall>,
}

/// A line of the workspace that leads to a path through no other function of the workspace.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TracedCall {
    pub(super) node: u32,
    /// The file, line and column.
    at: [u32; 3],
    pub(crate) route: Vec<String>,
}

impl Traces {
    /// Whether each of `paths` was looked for.
    pub fn has_all(&self, paths: &[String]) -> bool {
        paths.iter().all(|path| self.paths.iter().any(|trace| trace.path == *path))
    }
}

impl TracedCall {
    /// A call that `node` makes. `route` names the functions on the way, each after its crate, and ends in the path.
    pub fn new(node: NodeId, at: Option<Location>, route: Vec<String>) -> TracedCall {
        let Spot { file, line, column } = at.into();
        TracedCall { node: node.0, at: [file.0, line, column], route }
    }

    pub(crate) fn spot(&self) -> Spot {
        let [file, line, column] = self.at;
        Spot { file: Sym(file), line, column }
    }
}

impl Analysis {
    /// Lets `forbid` and `callers` use `traces`, which must come from the scan that made the graph.
    pub fn with_traces(self, mut traces: Traces) -> Analysis {
        let fits = |call: &TracedCall| {
            (call.node as usize) < self.graph.nodes.len() && (call.at[0] as usize) < self.graph.strings.len()
        };
        traces.paths.retain(|trace| trace.calls.iter().all(fits));
        Analysis { traces, ..self }
    }

    /// What the frontend has looked for.
    pub fn traces(&self) -> &Traces {
        &self.traces
    }

    /// The lines that lead to what `scope` names, if a frontend has found that it names something.
    pub(crate) fn traced(&self, scope: &Scope) -> Option<Vec<Cause>> {
        let path = scope.path();
        let (trace, found) = (0..).zip(&self.traces.paths).find(|(_, trace)| trace.path == path && trace.is_real)?;
        let cause = |(call, found): (u32, &TracedCall)| Cause { node: found.node, step: Step::Traced { trace, call } };
        Some((0..).zip(&found.calls).map(cause).collect())
    }

    pub(crate) fn traced_call(&self, trace: u32, call: u32) -> &TracedCall {
        &self.traces.paths[trace as usize].calls[call as usize]
    }
}
