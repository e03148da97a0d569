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

mod cargo;
mod error;
mod facts;
mod interrupt;
mod link;
mod models;
mod paths;
mod read;
mod scan;
mod selfcheck;
mod store;
mod supply;
mod term;
#[cfg(test)]
mod tests;
mod toolchain;
mod units;
mod vet;
mod wrapper;

use std::path::PathBuf;

use candor_core::CallGraph;

pub use error::Error;
pub use interrupt::{end_children, end_children_on_interrupt};
pub use scan::scan;
pub use supply::Inventory;
pub use vet::{Subject, VetOptions, vet};
pub use wrapper::run_if_wrapper;

/// What to scan. The fields that cargo has flags for mean what they mean to cargo.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The directory to run cargo in. Empty means the current one.
    pub dir: PathBuf,
    /// `--manifest-path`.
    pub manifest_path: Option<PathBuf>,
    /// `--package`. With none, every member of the workspace is scanned.
    pub packages: Vec<String>,
    /// `--workspace`.
    pub workspace: bool,
    /// `--exclude`.
    pub exclude: Vec<String>,
    /// `--features`.
    pub features: Vec<String>,
    /// `--all-features`.
    pub all_features: bool,
    /// `--no-default-features`.
    pub no_default_features: bool,
    /// `--target`.
    pub target: Option<String>,
    /// `--all-targets`.
    pub all_targets: bool,
    /// `--profile`. The default is `release`, which is what ships.
    pub profile: Option<String>,
    /// `--locked`.
    pub locked: bool,
    /// `--offline`.
    pub offline: bool,
    /// A file of the user's own model rows.
    pub rules: Option<PathBuf>,
    /// A target directory to build under in place of the project's own.
    pub target_dir: Option<PathBuf>,
    /// What to work out beyond effects.
    pub details: Details,
    /// Whether a call to an inert trait, such as `Display`, on a type that cannot be seen is `Unknown`.
    pub paranoid: bool,
}

/// Facts that take time to work out, and that only some questions need.
#[derive(Clone, Copy, Debug, Default)]
pub struct Details {
    /// The capabilities in each function's signature.
    pub capabilities: bool,
    /// The destinations that derive from parameters.
    pub flows: bool,
}

/// How far a scan has come.
#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    /// Cargo is compiling.
    Compiling {
        /// How many crates are finished.
        done: usize,
        /// How many there are.
        total: usize,
        /// Those in hand.
        name: &'a str,
    },
    /// The crates are being linked into a graph.
    Linking,
}

/// The result of a scan.
#[derive(Debug)]
pub struct Scan {
    /// Every function of the workspace, and what it reaches.
    pub graph: CallGraph,
    /// The workspace's root directory, where the graph's relative paths start.
    pub root: PathBuf,
    /// Cargo's target directory.
    pub target_dir: PathBuf,
    /// The files that the compiler read for the workspace's crates.
    pub sources: Vec<PathBuf>,
    /// A hash of their names and contents, in hexadecimal.
    pub digest: String,
    /// The packages that it is built from.
    pub inventory: Inventory,
    /// Whether anything had changed since the last scan.
    pub rescanned: bool,
    /// Tells a program that keeps the answer when it needs another.
    pub freshness: Freshness,
    /// What the user should hear of, although there is an answer.
    pub warnings: Vec<String>,
}

/// All that a scan was computed from.
#[derive(Clone, Debug, Default)]
pub struct Freshness(Option<cargo::stamp::Stamp>);

impl Freshness {
    /// Whether a new scan would give the same answer. This looks at file times, and starts nothing.
    pub fn holds(&self) -> bool {
        self.0.as_ref().is_some_and(cargo::stamp::Stamp::is_fresh)
    }
}

impl Options {
    fn profile_name(&self) -> &str {
        self.profile.as_deref().unwrap_or("release")
    }

    fn build_dir(&self, project: &cargo::project::Project) -> PathBuf {
        store::build_dir(self.target_dir.as_ref().unwrap_or(&project.target_dir))
    }
}
