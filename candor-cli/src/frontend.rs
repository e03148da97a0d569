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
    candor_rustc::run_if_wrapper()
}

pub fn scan(dir: &Path, cargo: &Cargo, config: &Config, target_dir: Option<&Path>) -> Result<Built, Failure> {
    let options = candor_rustc::Options {
        dir: dir.to_owned(),
        manifest_path: cargo.manifest_path.clone(),
        packages: cargo.package.clone(),
        workspace: cargo.workspace,
        exclude: cargo.exclude.clone(),
        features: cargo.features.clone(),
        all_features: cargo.all_features,
        no_default_features: cargo.no_default_features,
        target: cargo.target.clone(),
        all_targets: cargo.all_targets,
        profile: cargo.profile.clone(),
        locked: cargo.locked,
        offline: cargo.offline,
        rules: config.rules.clone(),
        target_dir: target_dir.map(Path::to_owned),
    };
    let scan = candor_rustc::scan(&options, &mut |_| {}).map_err(|error| Failure::Build(error.to_string()))?;
    Ok(Built { graph: scan.graph, root: scan.root, target_dir: Some(scan.target_dir) })
}
