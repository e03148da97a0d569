//! Turns what the compiler prints, and the comments in source, into plain data.
//!
//! Each reader is a function of one text. None opens a file or knows of another crate.

pub mod annotations;
mod assembly;
pub mod ir;
pub mod mir;
pub mod strings;
