//! Confines a process, and all that it starts, to some folders and no network.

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
    readable: Vec<PathBuf>,
    listable: Vec<PathBuf>,
    writable: Vec<PathBuf>,
}

impl Access {
    /// Leave to read the system and `readable`, to see the names in `listable`, and to write in `writable`.
    pub fn new(readable: Vec<PathBuf>, listable: Vec<PathBuf>, writable: PathBuf) -> Access {
        Access {
            readable: without_private(SYSTEM.map(PathBuf::from).into_iter().chain(readable).collect()),
            listable: without_private(listable),
            writable: vec![writable, "/dev/null".into()],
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

#[cfg(target_os = "linux")]
pub use linux::{check, enter};

/// Says why there is no sandbox, if there is none.
#[cfg(not(target_os = "linux"))]
pub fn check() -> Result<(), String> {
    Err("candor has one only for Linux".into())
}

#[cfg(not(target_os = "linux"))]
pub fn enter(_: &Access) -> Result<(), String> {
    check()
}

#[cfg(target_os = "linux")]
mod linux {
    use landlock::{
        ABI, Access as _, AccessFs, AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
        RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
    };
    use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities};
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter, TargetArch};

    use super::Access;

    /// The first that stops truncating, and lets rustc move a file between folders.
    const OLDEST: ABI = ABI::V3;
    const NEWEST: ABI = ABI::V6;

    /// Landlock leaves most kinds of socket alone, and io_uring can open one too. A process that
    /// left its group would outlive the deadline. The kernel's keyrings hold the user's secrets.
    const REFUSED: [i64; 7] = [
        libc::SYS_socket,
        libc::SYS_io_uring_setup,
        libc::SYS_setsid,
        libc::SYS_setpgid,
        libc::SYS_keyctl,
        libc::SYS_add_key,
        libc::SYS_request_key,
    ];

    /// On x86-64 each call has a second number, with this bit set.
    const X32: i64 = 0x4000_0000;

    fn ruleset() -> Result<RulesetCreated, RulesetError> {
        Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(AccessFs::from_all(OLDEST))?
            .set_compatibility(CompatLevel::BestEffort)
            .handle_access(AccessFs::from_all(NEWEST))?
            .handle_access(AccessNet::from_all(NEWEST))?
            .scope(Scope::from_all(NEWEST))?
            .create()
    }

    fn filter() -> Result<BpfProgram, seccompiler::BackendError> {
        let rules = REFUSED.into_iter().flat_map(|call| [call, call | X32]).map(|call| (call, Vec::new()));
        let refusal = SeccompAction::Errno(libc::EACCES.unsigned_abs());
        let machine = TargetArch::try_from(std::env::consts::ARCH)?;
        SeccompFilter::new(rules.collect(), SeccompAction::Allow, refusal, machine)?.try_into()
    }

    /// Says why there is no sandbox, if there is none.
    pub fn check() -> Result<(), String> {
        ruleset().map_err(|_| "it needs Linux 6.2 or later, with Landlock turned on")?;
        filter().map(drop).map_err(|error| error.to_string())
    }

    /// Confines this thread, which should be the only one.
    pub fn enter(access: &Access) -> Result<(), String> {
        let confine = || -> Result<(), Box<dyn std::error::Error>> {
            ruleset()?
                .add_rules(path_beneath_rules(&access.readable, AccessFs::from_read(NEWEST)))?
                .add_rules(path_beneath_rules(access.listable.iter().filter(|it| it.is_dir()), AccessFs::ReadDir))?
                .add_rules(path_beneath_rules(&access.writable, AccessFs::from_all(NEWEST)))?
                .restrict_self()?;
            // Root could otherwise load a module, or read another process's memory.
            let none = CapabilitySet::empty();
            set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
            Ok(seccompiler::apply_filter(&filter()?)?)
        };
        confine().map_err(|error| error.to_string())
    }
}
