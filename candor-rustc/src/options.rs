//! What a caller asks of a scan.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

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
    /// How to start cargo, for a copy of a project that must not get the config that lies around it.
    pub launch: Option<Launch>,
    /// What to work out beyond effects.
    pub details: Details,
    /// Whether a call to an inert trait, such as `Display`, on a type that cannot be seen is `Unknown`.
    pub paranoid: bool,
    /// Whether each of these packages has users outside the workspace. Any other has, unless it is
    /// unpublished and a selected binary uses it.
    pub libraries: BTreeMap<String, bool>,
    /// The paths whose callers are wanted in [`Scan::traces`](crate::Scan::traces), such as a policy's `targets`.
    pub targets: Vec<String>,
}

/// Where and with what cargo is started. The toolchain is still the one of [`Options::dir`].
///
/// The copy's files must be written anew whenever they change, since cargo's trust in their times is not checked.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    /// The directory to start in, above which cargo looks for config files.
    pub dir: PathBuf,
    /// The folder that stands for the file system's root in the copy, if there is one.
    pub mirror: Option<PathBuf>,
    /// More config files. A later one overrides an earlier one.
    pub config_files: Vec<PathBuf>,
    /// Settings of the form `KEY=VALUE`, which override the files.
    pub settings: Vec<String>,
    /// Variables to set, or without a value, to remove.
    pub variables: Vec<(String, Option<OsString>)>,
}

impl Launch {
    /// Applies all this to a cargo command that has its verb.
    pub fn apply(&self, cargo: &mut Command) {
        cargo.current_dir(&self.dir);
        for config in
            self.config_files.iter().map(|file| file.as_os_str()).chain(self.settings.iter().map(AsRef::as_ref))
        {
            cargo.arg("--config").arg(config);
        }
        for (name, value) in &self.variables {
            match value {
                Some(value) => cargo.env(name, value),
                None => cargo.env_remove(name),
            };
        }
    }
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
