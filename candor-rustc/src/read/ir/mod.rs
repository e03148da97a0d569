//! Unoptimised LLVM IR, in which the compiler has resolved every static call.

mod data;
mod debuginfo;
mod read;
mod text;

pub use data::{Definition, Module, Position, Reference, Table, Target, name_hash};
pub use read::read;
