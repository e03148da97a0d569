//! A record of everything that an answer was computed from, checked without starting cargo.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::build::files;

/// File times are coarser than the clock, so a file this young may change without its time doing so.
const CLOCK_SLACK: Duration = Duration::from_millis(20);

/// Variables with these prefixes can change what cargo or rustup does.
const BUILD_VARIABLES: [&str; 4] = ["CARGO_", "RUST", "CANDOR_UNMUTED", "CANDOR_WITHOUT_IR"];

/// Those among them that cannot, or that cargo sets for the programs that it runs.
const HARMLESS_VARIABLES: [&str; 11] = [
    "CARGO_PKG_",
    "CARGO_MANIFEST_",
    "CARGO_TERM_",
    "CARGO_MAKEFLAGS",
    "CARGO_BIN_",
    "CARGO_HOME",
    "RUST_",
    "RUSTUP_HOME",
    "RUSTUP_TOOLCHAIN_SOURCE",
    "RUSTDOC",
    "CARGO_LOG",
];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Stamp {
    entries: Vec<Entry>,
    /// Variables that the build read, each with a hash of its value, since that may be a secret.
    variables: Vec<(String, u64)>,
    build_variables: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Entry {
    path: PathBuf,
    watch: Watch,
    /// A hash of its size, times and identity. Zero where those cannot be trusted.
    status: u64,
    contents: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Watch {
    Contents,
    /// A program, too large to read.
    Status,
    /// The names in a folder that cargo looks in for targets and packages.
    Listing,
    /// All the names in a folder, apart from hidden ones.
    Names,
}

impl Stamp {
    /// Records the inputs of a scan that began at `started`. If one has changed since, the scan may
    /// have read either version, so there is no stamp.
    pub fn new(mut paths: Vec<(PathBuf, Watch)>, mut variables: Vec<String>, started: SystemTime) -> Option<Self> {
        paths.sort();
        paths.dedup();
        variables.sort();
        variables.dedup();
        let now = SystemTime::now();
        let entry = |(path, watch): (PathBuf, Watch)| {
            let contents = contents(&path, watch);
            let changed = std::fs::metadata(&path).and_then(|metadata| metadata.modified()).ok();
            // Cargo writes the lockfile itself, and folders change whenever a report is written.
            let raced = watch == Watch::Contents
                && !path.ends_with("Cargo.lock")
                && changed.is_some_and(|changed| changed > started && changed <= now);
            let young = changed.is_some_and(|changed| changed + CLOCK_SLACK > now) && watch != Watch::Status;
            (!raced).then(|| Entry { status: if young { 0 } else { status(&path) }, path, watch, contents })
        };
        let variables =
            variables.into_iter().map(|name| (variable(&name), name)).map(|(value, name)| (name, value)).collect();
        Some(Self {
            entries: paths.into_iter().map(entry).collect::<Option<_>>()?,
            variables,
            build_variables: build_variables(),
        })
    }

    pub fn is_fresh(&self) -> bool {
        let unchanged = |entry: &Entry| {
            entry.status == status(&entry.path)
                || (entry.watch != Watch::Status && entry.contents == contents(&entry.path, entry.watch))
        };
        self.build_variables == build_variables()
            && self.variables.iter().all(|(name, value)| variable(name) == *value)
            && self.entries.iter().all(unchanged)
    }
}

fn variable(name: &str) -> u64 {
    std::env::var_os(name).map_or(0, |value| xxh3_64(value.as_encoded_bytes()))
}

fn build_variables() -> u64 {
    let matters = |name: &str| {
        BUILD_VARIABLES.iter().any(|prefix| name.starts_with(prefix))
            && !HARMLESS_VARIABLES.iter().any(|prefix| name.starts_with(prefix))
    };
    let hashes = std::env::vars_os()
        .filter(|(name, _)| name.to_str().is_some_and(matters))
        .map(|(name, value)| xxh3_64(&[name.as_encoded_bytes(), b"=", value.as_encoded_bytes()].concat()));
    // The rest of the PATH changes from shell to shell, and makes no difference.
    let compiler = crate::paths::on_path("rustc").map_or(0, |path| xxh3_64(path.as_os_str().as_encoded_bytes()));
    hashes.fold(compiler, u64::wrapping_add)
}

/// A hash of what the file system says of a file. Never zero.
pub fn status(path: &Path) -> u64 {
    let Ok(metadata) = std::fs::metadata(path) else { return 1 };
    let mut hasher = Xxh3::new();
    std::hash::Hash::hash(&(metadata.len(), metadata.modified().ok()), &mut hasher);
    // These catch a file that was replaced by an older one, or had its time set back.
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        std::hash::Hash::hash(&(metadata.ino(), metadata.ctime(), metadata.ctime_nsec()), &mut hasher);
    }
    hasher.digest() | 2
}

fn contents(path: &Path, watch: Watch) -> u64 {
    let entries = || std::fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path());
    let names = |paths: &mut dyn Iterator<Item = PathBuf>| {
        paths.map(|path| xxh3_64(path.as_os_str().as_encoded_bytes())).fold(0, u64::wrapping_add)
    };
    match watch {
        Watch::Contents => files::hash_file(path).unwrap_or_default(),
        Watch::Status => 0,
        Watch::Names => names(
            &mut entries()
                .filter(|path| !path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))),
        ),
        Watch::Listing => {
            let mut found =
                entries().flat_map(|path| [path.join("Cargo.toml"), path.join("main.rs"), path]).filter(|path| {
                    (path.ends_with("Cargo.toml") || path.extension().is_some_and(|ext| ext == "rs")) && path.exists()
                });
            names(&mut found)
        }
    }
}
