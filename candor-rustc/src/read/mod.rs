//! Turns what the compiler prints, and the comments in source, into plain data.
//!
//! Each reader is a function of one text. None opens a file or knows of another crate.

pub mod annotations;
mod assembly;
pub mod ir;
pub mod items;
pub mod mir;
mod stack;
pub mod strings;

pub use assembly::INSTRUCTION;
pub use stack::with_deep_stack;
