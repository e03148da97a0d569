//! Finds the workspace's calls to what a path names, as `forbid` and `callers` ask.
//!
//! The `CallGraph` cannot tell. It names a function by its definition, where people write a
//! re-export, and it leaves out the calls that lead to no effect.

mod callees;
mod naming;
mod search;
mod spelling;
mod target;

pub use search::trace;
pub use target::{Target, entrances, resolve};
