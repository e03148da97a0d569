//! What a caller asks of a scan.

use std::path::PathBuf;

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
    /// The paths whose callers are wanted in [`Scan::traces`](crate::Scan::traces), such as a policy's `targets`.
    pub targets: Vec<String>,
}

/// Facts that take time to work out, and that only some questions need.
#[derive(Clone, Copy, Debug, Default)]
pub struct Details {
    /// The capabilities in each function's signature.
    pub capabilities: bool,
    /// The destinations that derive from parameters.
    pub flows: bool,
    /// Every instance that the workspace reaches, pure ones too, each with its package and version.
    pub instances: bool,
}

impl Options {
    pub(crate) fn profile_name(&self) -> &str {
        self.profile.as_deref().unwrap_or("release")
    }
}
