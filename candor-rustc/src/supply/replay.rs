//! Compiles a build script or a macro again, this time for its facts, and links it.
//!
//! The flags that give usable IR give no usable program, and they change each crate's metadata. So
//! the whole tree below it is compiled again too, in a folder of its own.

use std::path::{Path, PathBuf};

use candor_core::supply::{Stage, When};
use candor_core::{Analysis, Build, CallGraph, Package};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::cargo::stamp::status;
use crate::error::{At, Error};
use crate::facts::{self, Facts, Invocation};
use crate::link::{Input, Linked, Unit, link};
use crate::models::Models;
use crate::read::mir;
use crate::store;
use crate::wrapper::{self, host};

/// A reviewer wants to know which variable is read, which a report has no place for.
const VARIABLE_NAMES: &str = "Env path std::env::{var, var_os, set_var, remove_var} arg=0";

const STAGE_EXTENSION: &str = "stage";

/// Where and how to compile again.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Replay {
    /// Candor's build directory.
    pub directory: PathBuf,
    /// Where the names of local files start.
    pub root: PathBuf,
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

/// A graph with its public functions, as it is stored.
#[derive(Serialize, Deserialize)]
pub struct Packed {
    public: Vec<usize>,
    #[serde(with = "serde_bytes")]
    graph: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
struct StoredStage {
    key: u64,
    package: String,
    when: When,
    packed: Packed,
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
        let invocation: Invocation = facts::load(note).ok_or_else(|| Error::Output {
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
        self.top().invocation.package()
    }

    pub fn packages(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|unit| unit.invocation.package())
    }

    fn top(&self) -> &Noted {
        &self.0[self.0.len() - 1]
    }
}

fn is_library(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "rlib" || extension == "rmeta")
}

impl Replay {
    fn folder(&self) -> PathBuf {
        self.directory.join("build-time")
    }

    /// Forgets every answer, in case a damaged file is why one could not be had.
    pub fn clear(&self) {
        let _ = std::fs::remove_dir_all(self.folder());
    }

    pub fn stage(&self, program: &Program) -> Result<Stage, Error> {
        let top = program.top();
        let path = self.folder().join(format!("{}.{STAGE_EXTENSION}", top.invocation.stem()));
        let key = xxh3_64(format!("{:?}", (store::ENGINE, &self.root, top.key)).as_bytes());
        if let Some(stored) = facts::load::<StoredStage>(&path).filter(|stored| stored.key == key) {
            return stored.open();
        }
        let unit = |noted: &Noted| {
            let package = std::ptr::eq(noted, top).then_some(0);
            let mut unit = Unit::new(self.facts(noted)?, package, noted.dependencies.clone());
            unit.is_local = noted.invocation.is_workspace();
            Ok(unit)
        };
        let units: Vec<Unit> = program.0.iter().map(unit).collect::<Result<_, Error>>()?;
        let package = program.package().to_owned();
        let packed = self.link(&units, &[Package::new(&package, "")])?;
        let is_macro = top.invocation.is_macro();
        let stored = StoredStage { key, package, when: if is_macro { When::Macro } else { When::Build }, packed };
        facts::store(&path, &stored)?;
        stored.open()
    }

    /// Every stage that has been analysed here.
    pub fn stored_stages(&self) -> Result<Vec<Stage>, Error> {
        let mut files: Vec<_> = self.folder().read_dir().into_iter().flatten().flatten().map(|it| it.path()).collect();
        files.retain(|file| file.extension().is_some_and(|extension| extension == STAGE_EXTENSION));
        files.sort();
        let open = |file: &PathBuf| facts::load::<StoredStage>(file).ok_or_else(|| damaged(file))?.open();
        let mut stages: Vec<Stage> = files.iter().map(open).collect::<Result<_, _>>()?;
        stages.sort_by(|a, b| (&a.package, a.when).cmp(&(&b.package, b.when)));
        Ok(stages)
    }

    /// Links code that is not the user's, so that neither its annotations nor the user's rules apply.
    pub fn link(&self, units: &[Unit], packages: &[Package]) -> Result<Packed, Error> {
        let mir_of = |unit: &Unit| {
            let _lock = store::lock_file(&unit.facts.invocation.metadata().with_extension("lock"))?;
            wrapper::mir_of(&unit.facts.invocation, self.stable)
        };
        let Linked { graph, public, .. } = link(&Input {
            units,
            packages,
            build: &Build::default(),
            root: &self.root,
            models: &Models::new(Some(("built in", VARIABLE_NAMES)))?,
            mir_of: &mir_of,
            unmuted: false,
            details: crate::Details::default(),
            paranoid: false,
            annotations: false,
        })?;
        Ok(Packed { public: public.into_iter().map(|function| function.index()).collect(), graph: graph.to_bytes() })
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
            facts::load(&key_path) == Some(noted.key)
                && metadata.exists()
                && facts.mir.as_ref().is_none_or(|mir| mir.format == mir::FORMAT)
        };
        if let Some(facts) = facts::load(&path).filter(is_current) {
            return Ok(facts);
        }
        // The compiler looks for the macros that a dependency re-exports beside that dependency.
        for (_, file) in noted.invocation.externs().filter(|(_, file)| !is_library(file)) {
            let copy = folder.join(file.file_name().unwrap_or_default());
            let _lock = store::lock_file(&copy.with_extension("copy-lock"))?;
            if facts::hash_file(&copy) != facts::hash_file(file) {
                let _ = std::fs::remove_file(&copy);
                std::fs::copy(file, &copy).at(file)?;
            }
        }
        let incremental = invocation.codegen("incremental").map(PathBuf::from);
        let output = wrapper::compile(invocation, self.stable)?;
        let _ = incremental.map(std::fs::remove_dir_all);
        let facts = facts::load::<Facts>(&path).ok_or_else(|| wrapper::failed_again(&name, &output))?;
        match facts.unreadable {
            Some(why) => Err(Error::Output { name, why }),
            None => facts::store(&key_path, &noted.key).map(|()| facts),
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

pub fn damaged(file: &Path) -> Error {
    Error::Output {
        name: file.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        why: "it is damaged".into(),
    }
}

impl Packed {
    pub fn open(self) -> Result<(Analysis, Vec<usize>), Error> {
        Ok((Analysis::solve(CallGraph::from_bytes(&self.graph)?), self.public))
    }
}

impl StoredStage {
    fn open(self) -> Result<Stage, Error> {
        let (analysis, entries) = self.packed.open()?;
        Ok(Stage { package: self.package, when: self.when, analysis, entries })
    }
}
