//! Stands between cargo and rustc, and turns each crate's compiler output into stored facts.

mod compile;
mod depinfo;
pub mod flags;
pub mod host;
pub mod launch;
mod run;

pub use compile::{compile, failed_again, mir_of};
pub use depinfo::DepInfo;
pub use run::run;
