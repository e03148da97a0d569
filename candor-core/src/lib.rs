//! What every function of a program really does, worked out over an abstract call graph.
//!
//! A frontend describes a program with a [`GraphBuilder`]. [`Analysis::solve`] finds each
//! function's transitive [`Effect`]s, and `Unknown` where a call could not be resolved. An
//! analysis answers [queries](query), writes [reports](report), is [compared](compare) with
//! another, and is held to a [policy] by a [gate]. This crate knows no programming language, and
//! only [`store`] touches files.
//!
//! ```
#![doc = include_str!("../examples/tour.rs")]
//! ```
//!
//! | To | Use |
//! |---|---|
//! | take a graph from a frontend in another language | [`CallGraph::from_json`] |
//! | take a graph from a cargo project | `scan` in the crate `candor-rustc` |
//! | load reports from disk | [`store::load`] |
//! | fail what has gained effects | [`Gate::guard`](gate::Gate::guard) |
//! | validate any of the JSON | [`schema`] |

pub mod atlas;
pub mod compare;
pub mod config;
pub mod gate;
pub mod policy;
pub mod query;
pub mod receipt;
pub mod report;
pub mod schema;
pub mod starter;
pub mod store;
pub mod supply;

mod analysis;
mod effect;
mod graph;
mod json;
mod lines;
mod names;
mod solve;
mod suggest;
mod surface;

pub use analysis::{Analysis, Caveats, Chain, FunctionRef, Hop, Operation, Surfaces, Trace, TracedCall, Traces};
pub use effect::{Access, Effect, EffectList, EffectSet, Mark, NetClass, ParseEffectError, ReasonClass};
pub use graph::{
    Binding, Build, CallGraph, Declarations, Edge, EdgeKind, Excluded, FileId, Flow, FlowStep, Function, FunctionId,
    GraphBuilder, GraphDocument, GraphError, Identity, Location, NodeId, Package, PackageId, Place, Promise, Route,
    Site, Table, Trust, Unanalyzed, Unseen, What,
};
pub use lines::{LineError, SourceLine};
pub use names::{LIBRARY, Scope, qualified_name, qualifier};
pub use solve::components;
pub use surface::{mask_secrets, spell_variable};

/// This engine's build, as reports name it.
pub const VERSION: &str = concat!("cargo-candor-", env!("CARGO_PKG_VERSION"));

/// The version of the candor-spec contract that reports and verdicts follow.
pub const SPEC: &str = "0.31";
