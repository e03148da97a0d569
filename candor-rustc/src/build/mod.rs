//! Has cargo compile a project, keeps the facts of each crate, and knows when they are out of date.
//!
//! All of this shapes what is stored, so it is part of the store's key, and knows nothing of the linker.

pub mod cargo;
pub mod files;
pub mod freshness;
mod release;
pub mod replay;
pub mod store;
pub mod toolchain;
pub mod units;
pub mod wrapper;
