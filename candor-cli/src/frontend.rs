//! The one place that calls the Rust frontend.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use candor_core::CallGraph;
use candor_core::config::Config;

use crate::args::Cargo;
use crate::failure::Failure;

pub struct Built {
    pub graph: CallGraph,
    /// The directory that the graph's files start at.
    pub root: PathBuf,
    pub target_dir: Option<PathBuf>,
}

pub fn run_if_wrapper() -> Option<ExitCode> {
    None
}

pub fn scan(_: &Path, _: &Cargo, _: &Config, _: Option<&Path>) -> Result<Built, Failure> {
    Err(Failure::Build(
        "error: this build has no Rust frontend; use --graph or --report".into(),
    ))
}
