//! A record of everything that an answer was computed from, checked without starting cargo.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::build::files;
use crate::paths::{on_path, tool_home};

/// The folder of a project in which candor keeps its settings and reports.
pub const OWN_FOLDER: &str = ".candor";

/// File times are coarser than the clock, so a file this young may change without its time doing so.
const CLOCK_SLACK: Duration = Duration::from_millis(20);

/// Variables with these prefixes can change what cargo or rustup does.
const BUILD_VARIABLES: [&str; 4] = ["CARGO_", "RUST", "CANDOR_UNMUTED", "CANDOR_WITHOUT_IR"];

/// Those among them that cannot, or that cargo and rustup set for the programs that they run.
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
    /// An input changed during the scan, which may have read either version.
    raced: bool,
    /// Cargo runs one of the build scripts every time, so only cargo can tell whether anything changed.
    always_runs: bool,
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
    /// The contents of a file that only says which others matter, so that it may change during a scan.
    Rules,
    /// An input of a build script. Cargo runs the script when this is touched, and it may then read anything.
    Time,
    /// A program, too large to read.
    Status,
    /// The names in a folder that cargo looks in for targets and packages.
    Listing,
    /// All the names in a folder.
    Names,
}

impl Watch {
    /// Whether a path whose status has changed is read, to see if the change matters.
    fn is_read(self) -> bool {
        !matches!(self, Watch::Time | Watch::Status)
    }
}

impl Stamp {
    /// Records the inputs of a scan that began at `started`.
    pub fn new(
        mut paths: Vec<(PathBuf, Watch)>,
        mut variables: Vec<String>,
        always_runs: bool,
        started: SystemTime,
    ) -> Self {
        paths.sort();
        paths.dedup();
        variables.sort();
        variables.dedup();
        let mut stamp = Self { build_variables: build_variables(), always_runs, ..Self::default() };
        for (path, watch) in paths {
            let (status, contents) = (status(&path), contents(&path, watch));
            let (changed, now) = (modified(&path), SystemTime::now());
            // Cargo writes the lockfile itself, and folders change whenever a report is written.
            stamp.raced |= matches!(watch, Watch::Contents | Watch::Time)
                && changed.is_some_and(|changed| changed > started && changed <= now)
                && !path.ends_with("Cargo.lock")
                && !path.is_dir();
            let young = changed.is_some_and(|changed| changed + CLOCK_SLACK > now) && watch.is_read();
            stamp.entries.push(Entry { status: if young { 0 } else { status }, path, watch, contents });
        }
        for name in variables {
            let value = variable(&name);
            stamp.variables.push((name, value));
        }
        stamp
    }

    /// Whether a new scan would give the same answer.
    pub fn is_fresh(&self) -> bool {
        !self.always_runs && self.is_unchanged()
    }

    /// Whether every input that is known is as the scan found it.
    pub fn is_unchanged(&self) -> bool {
        let unchanged = |entry: &Entry| {
            entry.status == status(&entry.path)
                || (entry.watch.is_read() && entry.contents == contents(&entry.path, entry.watch))
        };
        !self.raced
            && self.build_variables == build_variables()
            && self.variables.iter().all(|(name, value)| variable(name) == *value)
            && self.entries.iter().all(unchanged)
    }

    /// The sources of the build scripts and macros, and what the scripts watch.
    pub fn build_time_inputs(&self) -> impl Iterator<Item = &Path> {
        self.entries.iter().filter(|entry| entry.watch == Watch::Time).map(|entry| entry.path.as_path())
    }
}

pub fn modified(path: &Path) -> Option<SystemTime> {
    std::fs::metadata(path).and_then(|metadata| metadata.modified()).ok()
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
    // The rest of the PATH changes from shell to shell, and makes no difference. A home that is spelt
    // out, as rustup does for `cargo candor`, is the same as the default.
    let places = (on_path("rustc"), tool_home("CARGO_HOME", ".cargo"), tool_home("RUSTUP_HOME", ".rustup"));
    hashes.fold(xxh3_64(format!("{places:?}").as_bytes()), u64::wrapping_add)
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
        Watch::Contents | Watch::Rules => files::hash_file(path).unwrap_or_default(),
        Watch::Time | Watch::Status => 0,
        Watch::Names => names(&mut entries().filter(|path| !path.ends_with(OWN_FOLDER))),
        Watch::Listing => {
            let mut found =
                entries().flat_map(|path| [path.join("Cargo.toml"), path.join("main.rs"), path]).filter(|path| {
                    (path.ends_with("Cargo.toml") || path.extension().is_some_and(|ext| ext == "rs")) && path.exists()
                });
            names(&mut found)
        }
    }
}
