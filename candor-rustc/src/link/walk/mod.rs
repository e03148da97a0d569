//! Builds the instance graph, starting from the workspace's functions.
//!
//! `expand` turns one key into an `Expansion`, and changes nothing. `worklist` numbers the keys
//! that come back, and expands those in turn.

mod body;
mod boxed;
mod calls;
mod compiled;
mod escape;
mod expand;
mod expansion;
mod frame;
mod futures;
mod indirect;
mod muted;
mod roots;
mod sites;
mod sources;
mod symbols;
mod worklist;

pub use roots::{Walked, walk};
