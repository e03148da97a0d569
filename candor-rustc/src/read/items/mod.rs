//! A crate's items, from its source as the compiler prints it after expanding macros and `cfg`.
//!
//! MIR has bodies only. This is the rest: modules and imports, fields, impl headers, bounds and
//! visibility. Paths stay as written.

mod data;
mod read;
mod split;
mod types;

pub use data::{Item, ItemId, ItemKind, Items, Path, Segment, Type, Visibility};
pub use read::read;
