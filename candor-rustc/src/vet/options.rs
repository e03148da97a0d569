//! What a caller asks of a survey.

use std::path::PathBuf;
use std::time::Duration;

/// A crate to survey.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    /// One in cargo's default registry.
    Registry {
        /// Its name.
        name: String,
        /// Its version; if none, the one that `cargo add` would take.
        version: Option<String>,
    },
    /// The package in this folder.
    Folder(PathBuf),
}

/// How to survey a crate.
#[derive(Clone, Debug)]
pub struct VetOptions {
    /// Features to turn on.
    pub features: Vec<String>,
    /// Whether to turn on every feature.
    pub all_features: bool,
    /// Whether to leave the default features off.
    pub no_default_features: bool,
    /// Whether a feature that the crate lacks is passed over, and not an error.
    pub skip_missing_features: bool,
    /// Whether to fetch only from what cargo has already.
    pub offline: bool,
    /// Whether to build in the sandbox. Without it, build scripts and macros can do all that the user can.
    pub sandbox: bool,
    /// How long the build may take, after which the survey is partial.
    pub deadline: Duration,
    /// How many MiB of memory a build in the sandbox may use, after which the survey is partial.
    pub max_memory: u64,
    /// The same for the files that it writes.
    pub max_disk: u64,
}

impl Default for VetOptions {
    fn default() -> VetOptions {
        VetOptions {
            features: Vec::new(),
            all_features: false,
            no_default_features: false,
            skip_missing_features: false,
            offline: false,
            sandbox: true,
            deadline: Duration::from_secs(600),
            max_memory: 8192,
            max_disk: 8192,
        }
    }
}
