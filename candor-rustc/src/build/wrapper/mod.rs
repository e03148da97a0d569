//! Stands between cargo and rustc, and turns each crate's compiler output into stored facts.

pub mod bootstrap;
mod compile;
mod depinfo;
mod embedded;
pub mod flags;
pub mod host;
pub mod launch;
pub mod parts;
mod run;
mod rustc;

pub use compile::compile;
pub use depinfo::DepInfo;
pub use run::run;
pub use rustc::failed_again;
