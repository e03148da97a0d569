//! The Rust frontend of candor: from a cargo project to a [`CallGraph`].
//!
//! [`scan`] runs `cargo check` with the user's own compiler, reads the LLVM IR and MIR that it
//! writes, and links them. It keeps what it learns under cargo's target directory, so a scan with
//! nothing changed takes milliseconds.
//!
//! ```no_run
//! let options = candor_rustc::Options { dir: "path/to/project".into(), ..Default::default() };
//! let scan = candor_rustc::scan(&options, &mut |_| {})?;
//! println!("{} functions", scan.graph.function_count());
//! # Ok::<(), candor_rustc::Error>(())
//! ```
//!
//! Cargo needs a program to run in place of the compiler: see [`run_if_wrapper`].

mod answer;
mod build;
mod closed;
mod compile;
mod entry;
mod error;
mod interrupt;
mod link;
mod linkage;
mod models;
mod options;
mod paths;
mod probe;
mod progress;
mod read;
mod scan;
mod selfcheck;
mod supply;
mod term;
#[cfg(test)]
mod tests;
mod unit;
mod unseen;
mod vet;

pub use answer::{Freshness, Scan};
pub use entry::run_if_wrapper;
pub use error::Error;
pub use interrupt::{end_children, end_children_on_interrupt};
pub use options::{Details, Launch, Options};
pub use progress::Progress;
pub use scan::scan;
pub use supply::Inventory;
pub use vet::{Subject, VetOptions, vet};
