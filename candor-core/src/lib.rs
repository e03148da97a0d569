//! What every function of a program really does, worked out over an abstract call graph.
//!
//! A frontend describes a program with a [`GraphBuilder`]. [`Analysis::solve`] finds each
//! function's transitive [`Effect`]s, and `Unknown` where a call could not be resolved. An
//! analysis answers [queries](query), writes [reports](report), is [compared](compare) with
//! another, and is held to a [policy] by a [gate]. This crate knows no programming language, and
//! only [`store`] touches files.
//!
//! ```
//! use candor_core::gate::Gate;
//! use candor_core::policy::Policy;
//! use candor_core::{Analysis, Edge, Effect, Function, GraphBuilder, Package, Site, query};
//!
//! let mut graph = GraphBuilder::new();
//! let shop = graph.add_package(Package::new("shop", ""));
//! let [price, fetch] = ["domain::price", "infra::fetch"].map(|name| {
//!     let function = graph.add_function(Function::new(name, shop));
//!     graph.add_node(function)
//! });
//! graph.add_edge(price, fetch, Edge::call());
//! graph.add_site(fetch, Site::effect(Effect::Net, "http::get").to("https://api.x.com/v1"));
//! let analysis = Analysis::solve(graph.finish()?);
//!
//! assert_eq!(query::show(&analysis, "price")?.rows()[0].surfaces.hosts, ["api.x.com"]);
//!
//! let policy = Policy::parse("deny Net Unknown domain")?;
//! let verdict = Gate::policy(&policy).judge(&analysis)?;
//! assert_eq!(verdict.violations[0].function.name(), "domain::price");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod compare;
pub mod config;
pub mod gate;
pub mod policy;
pub mod query;
pub mod report;
pub mod store;

mod analysis;
mod effect;
mod graph;
mod json;
mod lines;
mod names;
mod solve;
mod suggest;
mod surface;

pub use analysis::{Analysis, Caveats, Chain, FunctionRef, Hop, Operation, Surfaces};
pub use effect::{Access, Effect, EffectList, EffectSet, Mark, NetClass, ParseEffectError, ReasonClass};
pub use graph::{
    Build, CallGraph, Edge, EdgeKind, Excluded, FileId, Function, FunctionId, GraphBuilder, GraphDocument, GraphError,
    Location, NodeId, Package, PackageId, Place, Site, Unanalyzed, What,
};
pub use lines::{LineError, SourceLine};
pub use names::Scope;

/// This engine's build, as reports name it.
pub const VERSION: &str = concat!("cargo-candor-", env!("CARGO_PKG_VERSION"));

/// The version of the candor-spec contract that reports and verdicts follow.
pub const SPEC: &str = "0.31";
