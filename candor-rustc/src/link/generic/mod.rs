//! Does for a body without IR what the compiler would do for an instance of it.
//!
//! MIR leaves a trait's method unresolved, and has no drop glue. The solver picks impls by their
//! headers, as rustc does. Where it cannot, the answer is `Unresolved`, and never an empty list.

mod bounds;
mod drops;
mod instance;
mod solver;

pub use bounds::{Need, needs_of_call, needs_of_use, needs_of_vtable};
pub use drops::needs_of_drop;
pub use instance::{Instance, bindings_in, derived_impl, left_open};
pub use solver::{ANY_METHOD, Callee, Solver, missing};
