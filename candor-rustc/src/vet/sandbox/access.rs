//! The folders that a build may use.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// What compilers and linkers need. `/etc` and `/proc` hold secrets, so only parts of them are here.
const SYSTEM: [&str; 21] = [
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/usr",
    "/nix/store",
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/etc/ld.so.conf",
    "/etc/ld.so.conf.d",
    "/etc/localtime",
    "/etc/os-release",
    "/etc/perl",
    "/etc/clang",
    "/etc/ssl/openssl.cnf",
    "/proc/cpuinfo",
    "/proc/meminfo",
    "/dev/zero",
    "/dev/random",
    "/dev/urandom",
];

#[derive(Serialize, Deserialize)]
pub struct Access {
    pub(super) readable: Vec<PathBuf>,
    pub(super) listable: Vec<PathBuf>,
    pub(super) writable: PathBuf,
}

impl Access {
    /// Leave to read the system and `readable`, to see the names in `listable`, and to write in `writable`.
    pub fn new(readable: Vec<PathBuf>, listable: Vec<PathBuf>, writable: PathBuf) -> Access {
        Access {
            readable: without_private(SYSTEM.map(PathBuf::from).into_iter().chain(readable).collect()),
            listable: without_private(listable),
            writable,
        }
    }

    pub fn can_read(&self, path: &Path) -> bool {
        path.is_absolute() && path.canonicalize().is_ok_and(|path| crate::paths::is_under(&path, &self.readable))
    }
}

/// Leave covers all that lies below a folder, and cargo's home can lie in `/usr`. So a folder that
/// holds the user's home or cargo's is given in parts.
fn without_private(paths: Vec<PathBuf>) -> Vec<PathBuf> {
    let real = |paths: Vec<PathBuf>| paths.iter().filter_map(|path| path.canonicalize().ok()).collect::<Vec<_>>();
    let home = std::env::home_dir();
    let cargo_home = crate::paths::tool_home("CARGO_HOME", ".cargo");
    let private = real(home.into_iter().chain(cargo_home).collect());
    let (mut pending, mut allowed) = (real(paths), BTreeSet::new());
    while let Some(path) = pending.pop() {
        if !private.iter().any(|private| private.starts_with(&path)) {
            allowed.insert(path);
        } else if !private.contains(&path) {
            let parts = path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
            pending.extend(parts.filter(|part| !part.is_symlink()));
        }
    }
    allowed.into_iter().collect()
}
