//! Paths and types as shared trees.
//!
//! Mangled symbols and the types that MIR prints are read into one form, so that the linker can
//! compare them. Lifetimes are erased. A term's hash depends on its content alone, which makes it
//! the identity of a function instance across crates and processes.

mod function;
mod node;
mod printed;
mod symbol;

pub use function::{FnPath, Name, Owner};
pub use node::{Kind, Term, Terms, holds, is_std};
pub use printed::{PRIMITIVES, is_type_name, nested_impl_traits, printed_path, printed_type};
pub use symbol::Symbol;
