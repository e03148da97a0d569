//! Copies of today's files that stand in for those that git does not have.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use super::mirror::Mirror;

/// What copying a file costs beside its bytes, so that a folder of many small files counts as large.
const FILE_COST: u64 = 16 << 10;

/// A file's size and time. Nothing, if it is missing.
type State = Option<(u64, SystemTime)>;

/// The copies that a mirror holds, by the path of the original.
#[derive(Default, Serialize, Deserialize)]
pub struct Copies(BTreeMap<String, Copied>);

#[derive(Serialize, Deserialize)]
struct Copied {
    original: State,
    copy: State,
}

/// How much is copied when it is not known to be needed.
#[derive(Clone, Copy)]
pub struct Allowance {
    /// The most bytes for one file or folder, and for all.
    each: u64,
    total: u64,
    /// Whether to copy Rust source into the repository. A build without it fails rather than differs, and the
    /// revision's own script may be about to generate it, so it waits for a failure.
    rust: bool,
}

impl Allowance {
    pub const FIRST: Allowance = Allowance { each: 32 << 20, total: 256 << 20, rust: false };
    pub const AFTER_FAILURE: Allowance = Allowance { each: 1 << 30, total: 4 << 30, rust: true };
}

/// One pass that brings a mirror's copies up to date.
pub struct Borrowing<'a> {
    mirror: &'a Mirror,
    allowance: Allowance,
    /// Folders that are never copied whole: cargo's home and the target directory.
    avoided: Vec<PathBuf>,
    before: Copies,
    now: Copies,
    visited: BTreeSet<PathBuf>,
    /// A sentence on each thing that was not copied.
    left_out: Vec<String>,
}

fn state(path: &Path) -> State {
    let metadata = path.symlink_metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

impl Copies {
    /// The originals whose copies are as they were made.
    pub fn intact<'a>(&'a self, mirror: &'a Mirror) -> impl Iterator<Item = &'a Path> {
        let intact = self.0.iter().filter(|(path, copied)| state(&mirror.of(path.as_ref())) == copied.copy);
        intact.map(|(path, _)| Path::new(path))
    }
}

impl<'a> Borrowing<'a> {
    pub fn new(mirror: &'a Mirror, before: Copies, allowance: Allowance, avoided: Vec<PathBuf>) -> Self {
        let (now, visited, left_out) = Default::default();
        Borrowing { mirror, allowance, avoided, before, now, visited, left_out }
    }

    /// Copies a file or a folder that the build is known to need.
    pub fn take(&mut self, real: &Path) {
        self.copy_tree(real, Allowance::AFTER_FAILURE.each);
    }

    /// Copies a file or a folder that the build may need, unless it is large or a cache.
    pub fn take_if_small(&mut self, real: &Path) {
        if !self.is_cache(real) {
            let cost = self.copy_tree(real, self.allowance.each.min(self.allowance.total));
            self.allowance.total = self.allowance.total.saturating_sub(cost);
        }
    }

    /// Removes the copies that are no longer wanted. Returns the rest, and what was left out.
    pub fn finish(self) -> (Copies, Vec<String>) {
        for real in self.before.intact(self.mirror) {
            let copy = self.mirror.of(real);
            if self.mirror.make_room(&copy).and_then(|()| fs::remove_file(&copy)).is_ok() {
                // A glob of `members` would take an empty folder for a package.
                let _ = copy.ancestors().skip(1).try_for_each(fs::remove_dir);
            }
        }
        (self.now, self.left_out)
    }

    fn is_cache(&self, path: &Path) -> bool {
        self.avoided.iter().any(|folder| path.starts_with(folder))
            || path.ends_with(".git")
            || path.join("CACHEDIR.TAG").exists()
    }

    /// Returns what it cost.
    fn copy_tree(&mut self, real: &Path, limit: u64) -> u64 {
        if !self.visited.insert(real.into()) {
            return 0;
        }
        let is_inside = real.starts_with(&self.mirror.top);
        let is_wanted = |entry: &DirEntry| {
            let is_skipped = || self.is_cache(entry.path()) || entry.path() == self.mirror.top;
            entry.depth() == 0 || !is_skipped()
        };
        // Cargo names a package outside the repository by the link that leads to it.
        let entries = WalkDir::new(real).follow_root_links(!is_inside).into_iter().filter_entry(is_wanted).flatten();
        let (mut files, mut cost) = (Vec::new(), 0);
        for entry in entries {
            cost += FILE_COST + entry.metadata().map_or(0, |metadata| metadata.len());
            if cost > limit {
                self.left_out.push(format!("{} is not in git, and is too large to copy", real.display()));
                // It may yet turn out to be needed.
                self.visited.remove(real);
                return 0;
            }
            files.push(entry);
        }
        for entry in files {
            let (path, kind) = (entry.path(), entry.file_type());
            let waits = is_inside && !self.allowance.rust && path.extension().is_some_and(|end| end == "rs");
            let is_followed = entry.depth() == 0 && !is_inside;
            let copied = if kind.is_dir() || (is_followed && path.is_dir()) {
                self.copy_folder(path)
            } else if !waits && (kind.is_file() || kind.is_symlink()) {
                self.copy_file(path)
            } else {
                Ok(())
            };
            if let Err(error) = copied {
                self.left_out.push(format!("{} is not in git, and could not be copied: {error}", path.display()));
            }
        }
        cost
    }

    /// A build may need a folder that is empty.
    fn copy_folder(&self, real: &Path) -> io::Result<()> {
        self.mirror.make_room(&self.mirror.of(real).join("file"))
    }

    fn copy_file(&mut self, real: &Path) -> io::Result<()> {
        let (key, copy) = (real.to_string_lossy().into_owned(), self.mirror.of(real));
        if self.now.0.contains_key(&key) {
            return Ok(());
        }
        let (original, present) = (state(real), state(&copy));
        let known = self.before.0.remove(&key);
        // What the revision has, or its build wrote, is its own. Cargo's changes to a lockfile are not.
        let is_ours = known.as_ref().is_some_and(|known| known.copy == present || real.ends_with("Cargo.lock"));
        if present.is_some() && !is_ours {
            return Ok(());
        }
        self.mirror.make_room(&copy)?;
        let mut beyond = None;
        // A link in place of the lockfile would lead to the revision's, which has none.
        if real.is_symlink() && !real.ends_with("Cargo.lock") {
            beyond = self.mirror.link(real, &real.read_link()?)?;
        } else if present.is_none() || known.is_none_or(|known| known.original != original) {
            crate::files::remove(&copy).map_err(io::Error::other)?;
            // `fs::copy` keeps the time on some systems, and cargo must see the file as new.
            let mut file = fs::File::create_new(&copy)?;
            let copied = fs::File::open(real).and_then(|mut source| io::copy(&mut source, &mut file));
            copied.inspect_err(|_| drop(fs::remove_file(&copy)))?;
            file.set_permissions(real.metadata()?.permissions())?;
        }
        self.now.0.insert(key, Copied { original, copy: state(&copy) });
        if let Some(beyond) = beyond {
            self.take_if_small(&beyond);
        }
        Ok(())
    }
}
