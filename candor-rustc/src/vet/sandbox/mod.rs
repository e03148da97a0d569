//! Confines a process, and all that it starts, to some folders and no network.
//!
//! The parent starts the process with [`spawn`] and watches it with a [`Meter`]. The process itself
//! calls [`enter`], before it runs anything that is not trusted.

mod access;
#[cfg(target_os = "linux")]
mod attributes;
#[cfg(target_os = "linux")]
mod confine;
#[cfg(target_os = "linux")]
mod filter;
#[cfg(target_os = "linux")]
mod meter;
#[cfg(target_os = "linux")]
mod supervisor;
#[cfg(not(target_os = "linux"))]
mod unsupported;

pub use access::Access;
#[cfg(not(target_os = "linux"))]
pub use unsupported::{Meter, check, enter, spawn};
#[cfg(target_os = "linux")]
pub use {
    confine::{check, enter},
    meter::Meter,
    supervisor::spawn,
};
