//! Reports and their call-graph sidecars: the files that engines exchange.

mod chain;
mod conduct;
mod read;
mod routes;
mod rows;
mod sidecar;
mod text;
mod wire;
mod write;

pub use chain::Dependencies;
pub(crate) use conduct::{CONDUCT, WRITTEN};
pub use conduct::{Conduct, Lines, Own};
pub(crate) use read::Reader;
pub(crate) use routes::ROUTES;
pub use routes::{RouteEntry, Work};
pub(crate) use sidecar::PIECE;
pub use text::{ReportError, ReportText};
pub use wire::*;
pub use write::{PackageReport, ReportJson};
