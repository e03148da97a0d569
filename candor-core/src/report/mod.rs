//! Reports and their call-graph sidecars: the files that engines exchange.

mod chain;
mod read;
mod wire;
mod write;

pub use chain::Dependencies;
pub use read::{ReportError, ReportText};
pub use wire::*;
pub use write::{PackageReport, ReportJson};
