//! Finds a service's routes, and what each runs, by the rows that describe its framework.
//!
//! `trace` steps through the functions that build routers. A route that it loses sight of is still
//! listed, with a gap in its path.

mod calls;
mod code;
mod drafts;
mod find;
mod frame;
mod framework;
mod held;
mod middleware;
mod rpc;
mod trace;
mod workers;

pub use find::{Service, find};
