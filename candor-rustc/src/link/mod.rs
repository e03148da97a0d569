//! Links the facts of every crate into one call graph. docs/linker.md is the guide to it.
//!
//! ```text
//! index ─▶ walk ─▶ project
//! ```
//!
//! It opens no file and starts no process. A look-up that fails is an `Unknown`, never "pure".

mod dispatch;
mod functions;
mod generic;
mod graph;
mod ids;
mod index;
mod input;
mod label;
mod namesakes;
mod passes;
mod project;
mod reason;
mod routes;
mod session;
#[cfg(test)]
mod tests;
mod trace;
mod traits;
mod types;
mod values;
mod walk;

pub use input::{AnnotatedFile, Input, Linked, Outcome, Setting};
pub use passes::link;
pub use project::{reads_variables, shown};
