//! Compiles a build script or a macro again, this time for its facts.
//!
//! The flags that give usable IR give no usable program, and they change each crate's metadata. So
//! the whole tree below it is compiled again too, in a folder of its own.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::cargo::lockfile::Lockfile;
use super::freshness::stamp::status;
use super::wrapper::{self, host};
use super::{files, release, store};
use crate::error::{At, Error};
use crate::unit::{Facts, Invocation, Unit};

/// Where and how to compile again.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Replay {
    /// Candor's build directory.
    pub directory: PathBuf,
    /// Where the names of local files start.
    pub root: PathBuf,
    /// It says where each package came from, which the compiler is not told.
    pub lockfile: PathBuf,
    pub stable: bool,
}

/// A build script or a macro, last, after each library that it needs.
pub struct Program(Vec<Noted>);

struct Noted {
    note: PathBuf,
    invocation: Invocation,
    /// By name, and place in the program.
    dependencies: Vec<(String, usize)>,
    /// Changes whenever cargo builds it, or anything below it, again.
    key: u64,
}

impl Program {
    pub fn load(note: &Path) -> Result<Program, Error> {
        let mut program = Program(Vec::new());
        program.add(note).map(|_| program)
    }

    fn add(&mut self, note: &Path) -> Result<usize, Error> {
        if let Some(known) = self.0.iter().position(|unit| unit.note == note) {
            return Ok(known);
        }
        let invocation: Invocation = files::load(note).ok_or_else(|| Error::Output {
            name: note.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            why: "the note of how it was built is missing or damaged. Run this again, to build it afresh".into(),
        })?;
        let libraries = invocation.externs().filter(|(_, file)| is_library(file));
        let dependencies = libraries.map(|(name, file)| Ok((name.to_owned(), self.add(&host::note_for(file))?)));
        let dependencies: Vec<_> = dependencies.collect::<Result<_, Error>>()?;
        let below: Vec<_> = dependencies.iter().map(|(_, at)| self.0[*at].key).collect();
        let key = xxh3_64(format!("{:?}", (status(note), below)).as_bytes());
        self.0.push(Noted { note: note.to_owned(), invocation, dependencies, key });
        Ok(self.0.len() - 1)
    }

    pub fn package(&self) -> &str {
        self.invocation().package()
    }

    pub fn packages(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|unit| unit.invocation.package())
    }

    pub fn invocation(&self) -> &Invocation {
        &self.top().invocation
    }

    /// Changes whenever cargo builds any part of it again.
    pub fn key(&self) -> u64 {
        self.top().key
    }

    fn top(&self) -> &Noted {
        &self.0[self.0.len() - 1]
    }
}

fn is_library(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "rlib" || extension == "rmeta")
}

impl Replay {
    pub fn folder(&self) -> PathBuf {
        self.directory.join("build-time")
    }

    /// Forgets every answer, in case a damaged file is why one could not be had.
    pub fn clear(&self) {
        let _ = std::fs::remove_dir_all(self.folder());
    }

    /// The crates of a program, with itself as the one package.
    pub fn units(&self, program: &Program) -> Result<Vec<Unit>, Error> {
        let lockfile = Lockfile::read(&self.lockfile);
        let unit = |noted: &Noted| {
            let invocation = &noted.invocation;
            let source = lockfile.source_of(invocation.package(), invocation.version());
            let package = std::ptr::eq(noted, program.top()).then_some(0);
            Ok(Unit {
                is_local: invocation.is_workspace(),
                is_release: source.is_some_and(|source| release::is_release(source, invocation)),
                ..Unit::new(self.facts(noted)?, package, noted.dependencies.clone())
            })
        };
        program.0.iter().map(unit).collect()
    }

    /// A crate's facts. Those of its dependencies must have been asked for first.
    fn facts(&self, noted: &Noted) -> Result<Facts, Error> {
        let folder = self.folder();
        std::fs::create_dir_all(&folder).at(&folder)?;
        let invocation = self.redirected(&noted.invocation);
        let (metadata, name) = (invocation.metadata(), invocation.crate_name().to_owned());
        let (path, key_path) = (Facts::path(&metadata), metadata.with_extension("key"));
        let _lock = store::lock_file(&metadata.with_extension("lock"))?;
        let is_current = |facts: &Facts| {
            files::load(&key_path) == Some(noted.key) && metadata.exists() && facts.has_current_format()
        };
        if let Some(facts) = files::load(&path).filter(is_current) {
            return Ok(facts);
        }
        // The compiler looks for the macros that a dependency re-exports beside that dependency.
        for (_, file) in noted.invocation.externs().filter(|(_, file)| !is_library(file)) {
            let copy = folder.join(file.file_name().unwrap_or_default());
            let _lock = store::lock_file(&copy.with_extension("copy-lock"))?;
            if files::hash_file(&copy) != files::hash_file(file) {
                let _ = std::fs::remove_file(&copy);
                std::fs::copy(file, &copy).at(file)?;
            }
        }
        let incremental = invocation.codegen("incremental").map(PathBuf::from);
        let output = wrapper::compile(invocation, self.stable)?;
        let _ = incremental.map(std::fs::remove_dir_all);
        let facts = files::load::<Facts>(&path).ok_or_else(|| wrapper::failed_again(&name, &output))?;
        match facts.unreadable {
            Some(why) => Err(Error::Output { name, why }),
            None => files::store(&key_path, &noted.key).map(|()| facts),
        }
    }

    /// The same compilation as a check, in our folder and against what is there. A program counts
    /// as a workspace crate, and a library does not.
    fn redirected(&self, invocation: &Invocation) -> Invocation {
        let folder = self.folder();
        let mut arguments = Vec::new();
        for (name, value, taken) in invocation.options() {
            let library = value.split_once('=').filter(|(_, file)| name == "--extern" && is_library(file.as_ref()));
            match (name, library) {
                (_, Some((known_as, file))) => {
                    let file = folder.join(Path::new(file).file_name().unwrap_or_default()).with_extension("rmeta");
                    arguments.push(format!("--extern={known_as}={}", file.display()));
                }
                ("--out-dir", _) => {}
                ("-L", _) if value.starts_with("dependency=") => {}
                ("-C", _) if value.starts_with("incremental=") => {}
                _ => arguments.extend_from_slice(taken),
            }
        }
        arguments.extend([format!("--out-dir={}", folder.display()), format!("-Ldependency={}", folder.display())]);
        let incremental = folder.join(format!("incremental-{}", invocation.stem()));
        arguments.extend(invocation.is_program().then(|| format!("-Cincremental={}", incremental.display())));
        Invocation { arguments, ..invocation.clone() }
    }
}
