//! Works out which crate a printed path belongs to.
//!
//! Rustc prints a crate's own items without its name, and other crates' by the shortest path that
//! reaches them, which may go through an `extern crate` item or a re-export.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Kind, Term, Terms, is_std};

/// Standard items that crates re-export nearer to their root than std has them. One that is not
/// listed is looked for in that crate, and so is `Unknown`.
#[rustfmt::skip]
const REEXPORTED: [(&str, &[&str]); 17] = [
    ("std::future", &["Future", "IntoFuture"]),
    ("std::task", &["Poll", "Context", "Waker", "RawWaker"]),
    ("std::pin", &["Pin"]),
    ("std::time", &["Duration", "Instant", "SystemTime"]),
    ("std::os::fd", &["AsFd", "AsRawFd", "FromRawFd", "IntoRawFd", "BorrowedFd", "OwnedFd"]),
    ("std::os::unix::fs", &["DirEntryExt", "FileExt", "FileTypeExt", "MetadataExt", "OpenOptionsExt", "PermissionsExt"]),
    ("std::os::unix::ffi", &["OsStrExt", "OsStringExt"]),
    ("std::ffi", &["CStr", "CString", "OsStr", "OsString", "c_void"]),
    ("std::io", &["Read", "Write", "BufRead", "Seek", "SeekFrom", "ErrorKind", "IoSlice", "IoSliceMut"]),
    ("std::fs", &["Metadata", "FileType", "Permissions"]),
    ("std::net", &["IpAddr", "Ipv4Addr", "Ipv6Addr", "SocketAddr", "SocketAddrV4", "SocketAddrV6", "Shutdown"]),
    ("std::process", &["ExitStatus", "Output", "Stdio"]),
    ("std::sync", &["Arc", "Weak", "OnceLock", "LazyLock"]),
    ("std::sync::atomic", &["Ordering", "AtomicBool", "AtomicUsize", "AtomicU64", "AtomicU32", "AtomicPtr"]),
    ("std::collections", &["HashMap", "HashSet", "BTreeMap", "BTreeSet", "VecDeque", "TryReserveError"]),
    ("std::alloc", &["Layout", "Allocator", "Global"]),
    ("std::error", &["StdError"]),
];

/// What the segments of a printed path can mean.
#[derive(Default)]
pub struct Scope<'t> {
    /// The crate that printed it. Without one, every path starts at a crate.
    pub local: Option<Term<'t>>,
    /// Each of its own segments with the one before it, or with nothing at the root.
    pub nested: FxHashSet<(&'t str, &'t str)>,
    /// The names of its own types and traits.
    pub declared: FxHashSet<&'t str>,
    /// Those that are types, and so can stand alone.
    pub types: FxHashSet<&'t str>,
    /// The crates that it can name, directly or not, by each name that it has for them.
    pub crates: FxHashMap<&'t str, &'t str>,
    /// The names of its `extern crate` items, which can stand in any module.
    pub externs: FxHashSet<&'t str>,
    pub others: Option<Rc<dyn Others + 't>>,
}

/// What is known of other crates.
pub trait Others {
    /// Whether a crate has a type or trait of its own with this name.
    fn declares(&self, krate: &str, name: &str) -> bool;

    /// Whether a segment in a crate's path can only be another crate, as after `pub use http;`.
    fn passes_on(&self, krate: &str, other: &str) -> bool;
}

impl<'t> Scope<'t> {
    /// The path `parent::word`, where `next` is the segment that follows, if one does.
    pub(super) fn segment(&self, terms: &Terms<'t>, parent: Term<'t>, word: &str, next: Option<&str>) -> Term<'t> {
        let home = parent.home();
        let is_local = home == self.local;
        if let Some(next) = next.filter(|_| parent.is_path() || parent.kind == Kind::Crate) {
            let at_root = parent.kind == Kind::Crate;
            // A module can share a crate's name. Then the next segment decides.
            let is_module = self.nested.contains(&(if at_root { "" } else { parent.name }, word))
                && (self.nested.contains(&(word, next))
                    || self.declared.contains(next)
                    || self.nested.contains(&(word, "<impl>")) && next.is_empty());
            // Derives name their crate inside `const _`, as `_serde` for one.
            let by_derive = parent.name == "_" || word.starts_with('_');
            let name = if by_derive { word.trim_start_matches('_') } else { word };
            let krate =
                self.crates.get(word).or_else(|| self.crates.get(name)).copied().or(is_std(name).then_some(name));
            let can_be_crate = if is_local {
                at_root || by_derive || self.externs.contains(word)
            } else {
                let passed_on = |(home, others): (Term<'t>, &Rc<dyn Others + 't>)| {
                    krate == Some(word) && !is_std(home.name) && others.passes_on(home.name, word)
                };
                (is_std(word) && parent.name.starts_with("__")) || home.zip(self.others.as_ref()).is_some_and(passed_on)
            };
            if let Some(krate) = krate.filter(|_| can_be_crate && !(is_local && is_module)) {
                return terms.leaf(Kind::Crate, krate);
            }
        }
        let foreign =
            home.filter(|home| !is_local && !is_std(home.name) && !parent.name.starts_with(char::is_uppercase));
        let standard = foreign.and_then(|home| {
            let (module, _) = REEXPORTED.iter().find(|(_, names)| names.contains(&word))?;
            (parent.kind != Kind::As && !self.others.as_ref()?.declares(home.name, word)).then(|| terms.path(module))
        });
        terms.make(
            Kind::Type,
            if standard.is_some() && word == "StdError" { "Error" } else { word },
            0,
            &[standard.unwrap_or(parent)],
        )
    }
}

/// The standard type that a bare name in source most likely means.
pub fn standard_type<'t>(terms: &Terms<'t>, name: &str) -> Option<Term<'t>> {
    let common = [("std::fs", &["File"][..]), ("std::hash", &["RandomState"]), ("std::string", &["String"])];
    let (module, _) = common.iter().chain(&REEXPORTED).find(|(_, names)| names.contains(&name))?;
    Some(terms.make(Kind::Type, name, 0, &[terms.path(module)]))
}
