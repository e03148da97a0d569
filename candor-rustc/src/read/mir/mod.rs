//! MIR, which has every body of a crate, generic ones included, with its constants and full types.

mod data;
mod loops;
mod place;
mod read;
mod statement;
mod text;
mod whole;

pub use data::{Body, BodyKind, Crate, Operand, Place, Rvalue, Span, Statement, Step};
pub use place::place_functions;
pub use read::read;
pub use text::{closure_spans, constant_path, elements, has_foreign_abi, is_indirect, last_name, segments, span_parts};
pub use whole::check_whole;
