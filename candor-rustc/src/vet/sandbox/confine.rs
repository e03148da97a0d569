//! What the worker gives up before it builds.

use std::path::Path;

use landlock::{
    ABI, Access as _, AccessFs, AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
};
use rustix::process::{Resource, Rlimit, getpid, getrlimit, set_child_subreaper, setrlimit};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities};

use super::access::Access;
use super::filter;
use crate::vet::limits::Limits;

/// The first that stops truncating, and lets rustc move a file between folders.
const OLDEST: ABI = ABI::V3;
const NEWEST: ABI = ABI::V6;

/// The kernel's limit on a process also counts what is reserved and never used, such as most of each
/// thread's stack. So it lies this many MiB above the limit on what is used.
const RESERVED: u64 = 4096;

/// Says why there is no sandbox, if there is none.
pub fn check() -> Result<(), String> {
    ruleset().map_err(|_| "it needs Linux 6.2 or later, with Landlock turned on")?;
    filter::refusals().map(drop).map_err(|error| error.to_string())
}

/// Confines this thread, which should be the only one.
pub fn enter(access: &Access, limits: Limits) -> Result<(), String> {
    let confine = || -> Result<(), Box<dyn std::error::Error>> {
        limit(limits)?;
        // Yama lets the supervisor read only its descendants, which an orphan would cease to be.
        set_child_subreaper(Some(getpid()))?;
        ruleset()?
            .add_rules(path_beneath_rules(&access.readable, AccessFs::from_read(NEWEST)))?
            .add_rules(path_beneath_rules(access.listable.iter().filter(|it| it.is_dir()), AccessFs::ReadDir))?
            .add_rules(path_beneath_rules([&access.writable, Path::new("/dev/null")], AccessFs::from_all(NEWEST)))?
            .restrict_self()?;
        // Root could otherwise load a module, or read another process's memory.
        drop_capabilities()?;
        Ok(filter::refusals()?.iter().try_for_each(|program| seccompiler::apply_filter(program))?)
    };
    confine().map_err(|error| error.to_string())
}

/// Leaves this thread, and no other, with the rights of an ordinary user.
pub fn drop_capabilities() -> rustix::io::Result<()> {
    let none = CapabilitySet::empty();
    set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })
}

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

/// The meter judges the sums. These bound each process and each file between two of its readings.
fn limit(limits: Limits) -> rustix::io::Result<()> {
    // If the machine runs out of memory first, the kernel is to pick the build.
    let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    let bounds =
        [(Resource::Data, limits.memory.saturating_add(RESERVED)), (Resource::Fsize, limits.disk), (Resource::Core, 0)];
    for (resource, mebibytes) in bounds {
        // The kernel compares a file's size as a signed number.
        let present = getrlimit(resource).current.unwrap_or(i64::MAX.unsigned_abs());
        let bytes = Some(mebibytes.saturating_mul(1 << 20).min(present));
        setrlimit(resource, Rlimit { current: bytes, maximum: bytes })?;
    }
    Ok(())
}
