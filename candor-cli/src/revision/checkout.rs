//! Lays a revision out below the target directory, with copies of what its build needs beside it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use candor_core::supply::Provenance;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use walkdir::WalkDir;

use super::borrowed::{Allowance, Borrowing, Copies};
use super::contents::Contents;
use super::git;
use super::manifests::{self, MANIFEST};
use super::mirror::{Mirror, normal};
use crate::failure::Failure;
use crate::frontend::Sources;

/// Cargo's search for an enclosing workspace stops at `target/package`, so a copy below that is
/// never taken for a stray member of today's workspace.
const BASE: &str = "target/package";

/// Says what the mirror holds. It is absent while the mirror is being changed.
const RECORD: &str = "record.json";

/// A revision's files. They stay as they are for as long as this lives.
pub struct Checkout {
    pub(super) mirror: Mirror,
    pub(super) contents: Contents,
    record: Record,
    home: PathBuf,
    _lock: fs::File,
}

#[derive(Default, Serialize, Deserialize)]
struct Record {
    /// The commits that were written, and where.
    commits: String,
    /// Where the revision's links lead outside the repository.
    linked: Vec<String>,
    copies: Copies,
    /// Whether the revision failed to build with the first allowance.
    needs_more: bool,
}

/// What is known of today's build.
pub struct Today<'a> {
    /// Where cargo was started.
    pub dir: &'a Path,
    pub root: &'a Path,
    pub target_dir: &'a Path,
    pub cargo_home: PathBuf,
    pub sources: &'a Sources,
}

/// A revision's cargo project. Its paths are the user's, of which the mirror holds the counterparts.
pub struct Workspace {
    pub root: PathBuf,
    /// The config files that cargo would find in the repository, the weakest first.
    pub config_files: Vec<PathBuf>,
    /// Those and the ones that they include, with their contents.
    pub configs: Vec<(PathBuf, Value)>,
    /// The names of its members and path dependencies.
    pub packages: BTreeSet<String>,
    /// A sentence on each thing that is not in git and was not copied.
    pub left_out: Vec<String>,
}

impl Today<'_> {
    /// The files that the compiler read, and that build scripts watch.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        self.sources.files.iter().map(PathBuf::as_path).chain(self.sources.freshness.build_time_inputs())
    }
}

impl Checkout {
    /// Waits for other runs, and writes the revision unless it is there already.
    pub fn open(contents: Contents, target_dir: &Path) -> Result<Checkout, Failure> {
        let home = target_dir.join("candor-against");
        let unwritable = |error| Failure::Write { path: home.clone(), error };
        fs::create_dir_all(&home).map_err(unwritable)?;
        let lock = fs::File::create(home.join("lock")).and_then(|file| file.lock().map(|()| file));
        let lock = lock.map_err(unwritable)?;
        let mirror = Mirror { base: home.join(BASE), top: contents.top.clone() };
        let commits = format!("{:?}", (&home, &contents.commits));
        let stored = fs::read(home.join(RECORD)).ok().and_then(|bytes| serde_json::from_slice::<Record>(&bytes).ok());
        // A tool that prunes the target directory may have taken some of the files.
        let is_whole = || contents.under(&contents.top).all(|it| mirror.of(&it.path).symlink_metadata().is_ok());
        let record = match stored.filter(|record| record.commits == commits && is_whole()) {
            Some(record) => record,
            None => {
                crate::files::remove(&home.join(RECORD))?;
                Record { commits, linked: write(&contents, &mirror)?, ..Record::default() }
            }
        };
        Ok(Checkout { mirror, contents, record, home, _lock: lock })
    }

    /// Copies what the revision's build may need and git does not have. Returns its project, if it has one.
    pub(super) fn complete(&mut self, today: &Today<'_>) -> Result<Option<Workspace>, Failure> {
        self.discard()?;
        let (mirror, top) = (&self.mirror, &self.contents.top);
        let allowance = if self.record.needs_more { Allowance::AFTER_FAILURE } else { Allowance::FIRST };
        let avoided = vec![today.target_dir.to_owned(), today.cargo_home.clone()];
        let mut borrowing = Borrowing::new(mirror, std::mem::take(&mut self.record.copies), allowance, avoided);

        let mut ignored = Vec::new();
        for commit in self.contents.commits.iter().filter(|commit| commit.top.join(".git").exists()) {
            ignored.extend(git::ignored(&commit.top).map_err(Failure::Message)?);
        }
        let ignored: BTreeSet<&Path> = ignored.iter().map(PathBuf::as_path).collect();
        for input in today.inputs() {
            // Only a relative path leads into the mirror.
            let (path, leads_out) = (normal(input), input.components().any(|part| part == Component::ParentDir));
            let is_needed = match path.starts_with(top) {
                true => path.ancestors().any(|folder| ignored.contains(folder)),
                false => leads_out,
            };
            if is_needed && path.is_file() && !path.starts_with(&self.home) {
                borrowing.take(&path);
            }
        }
        self.record.linked.iter().for_each(|path| borrowing.take_if_small(path.as_ref()));
        ignored.iter().for_each(|path| borrowing.take_if_small(path));

        let found = self.root(today).map(|root| {
            let dir = if root == today.root { today.dir } else { &root };
            let config_files = manifests::configs(dir, top, |path| mirror.of(path));
            let configs = manifests::with_included(&config_files, |config| {
                if !config.starts_with(top) {
                    borrowing.take(config);
                }
                manifests::read_old(config, mirror)
            });
            let packages = manifests::local_packages(&root, &configs, mirror, &mut borrowing);
            // Without a committed lockfile, today's keeps the dependencies the same, and already built.
            if root == today.root {
                borrowing.take(&root.join("Cargo.lock"));
            }
            Workspace { root, config_files, configs, packages, left_out: Vec::new() }
        });
        let (copies, left_out) = borrowing.finish();
        self.record.copies = copies;
        crate::files::write_json(&self.home.join(RECORD), &self.record)?;
        Ok(found.map(|workspace| Workspace { left_out, ..workspace }))
    }

    /// Has [`Checkout::complete`] copy more from now on. Says whether that is a change.
    pub(super) fn allow_more(&mut self) -> bool {
        !std::mem::replace(&mut self.record.needs_more, true)
    }

    /// Has the next run write the revision anew.
    pub(super) fn discard(&self) -> Result<(), Failure> {
        crate::files::remove(&self.home.join(RECORD))
    }

    /// Today's files that stand in for the revision's.
    pub(super) fn borrowed(&self) -> impl Iterator<Item = &Path> {
        self.record.copies.intact(&self.mirror)
    }

    /// The folder of today's workspace, if it had a manifest then. If not, the workspace may have been moved, or
    /// made around a package, so this is the outermost package that is a member today.
    fn root(&self, today: &Today<'_>) -> Option<PathBuf> {
        // The manifest may be a borrowed one, which alone makes no workspace.
        if self.mirror.of(&today.root.join(MANIFEST)).exists() && self.contents.under(today.root).next().is_some() {
            return Some(today.root.into());
        }
        let members = today.sources.inventory.dependencies.iter().filter(|it| it.provenance == Provenance::Member);
        let members: BTreeSet<_> = members.map(|member| member.name.as_str()).collect();
        let is_member = |manifest: &&Path| {
            manifests::read(&self.mirror.of(manifest))["package"]["name"]
                .as_str()
                .is_some_and(|it| members.contains(it))
        };
        let all = self.contents.entries.iter().map(|entry| entry.path.as_path()).filter(|it| it.ends_with(MANIFEST));
        Some(all.filter(is_member).min_by_key(|manifest| manifest.components().count())?.parent()?.into())
    }
}

/// Empties the mirror, and writes the commits. Returns where their links lead outside the repository.
fn write(contents: &Contents, mirror: &Mirror) -> Result<Vec<String>, Failure> {
    let unwritable = |error| Failure::Write { path: mirror.base.clone(), error };
    if mirror.base.exists() {
        fs::remove_dir_all(&mirror.base).map_err(unwritable)?;
    }
    for commit in &contents.commits {
        commit.store.export(&commit.id, &mirror.of(&commit.top)).map_err(Failure::Message)?;
    }
    let mut linked = Vec::new();
    let old_top = mirror.of(&contents.top);
    for entry in WalkDir::new(&old_top).sort_by_file_name() {
        let entry = entry.map_err(|error| unwritable(error.into()))?;
        if entry.path_is_symlink() {
            let real = contents.top.join(entry.path().strip_prefix(&old_top).unwrap_or(entry.path()));
            let beyond = entry.path().read_link().and_then(|target| mirror.link(&real, &target)).map_err(unwritable)?;
            linked.extend(beyond.map(|path| path.to_string_lossy().into_owned()));
        }
    }
    Ok(linked)
}
