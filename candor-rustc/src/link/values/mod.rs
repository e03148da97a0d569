//! Works out what the locals of a MIR body can hold: literals, handles, concrete types, and whose input.
//!
//! One engine serves destinations, dispatch and `risk`. The order of statements is ignored, and a value
//! is known only while nothing untracked can have written to it.

mod address;
mod calls;
mod compiler;
mod demand;
mod destinations;
mod fields;
mod flow;
mod locals;
mod mentions;
mod operands;
mod orms;
mod pieces;
mod schema;
mod summary;
mod tables;
mod text;
mod value;
mod writes;

pub use calls::{Transfer, impls_of};
pub use demand::Demand;
pub use destinations::{Destinations, accesses_of};
pub use flow::{Dataflow, Flow};
pub use locals::Locals;
pub use mentions::places_read;
pub use operands::{of_descriptor, of_family};
pub use schema::Schema;
pub use summary::own_parameter;
pub use tables::{Query, tables};
pub use value::{
    Atom, Erased, Origin, Part, Reading, SUPPLIED, Taint, UNKNOWN, Value, either, is_supplied, part, reduced, taints,
    value,
};
