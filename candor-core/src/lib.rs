//! Effect analysis over an abstract call graph.

mod effect;
mod graph;
mod surface;

pub use effect::{Access, Effect, EffectSet, Mark, ParseEffectError};
pub use graph::{
    Build, CallGraph, Edge, EdgeKind, Excluded, FileId, Function, FunctionId, GraphBuilder,
    GraphError, Location, NodeId, Package, PackageId, Site, Unanalyzed, What,
};
