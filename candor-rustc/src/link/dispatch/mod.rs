//! Finds what a call through a `dyn` value or a function pointer can run.
//!
//! docs/accuracy.md has the rules: 4 for the workspace, and 5 for a dependency.

mod origins;
mod targets;

pub use origins::{Erasure, Erasures};
pub use targets::{Candidate, Dispatcher, Indirect, Targets, method_of};
