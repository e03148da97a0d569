//! The packages of a build, and the programs that run during it.
//!
//! A scan only lists them. Analysing a build script or a macro means compiling it and its
//! dependencies a second time, so that waits until somebody asks.

mod packages;
pub(crate) mod stages;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;

use candor_core::supply::{Dependency, Stage};
use serde::{Deserialize, Serialize};

use crate::build::cargo::check::Built;
use crate::build::cargo::project::Project;
use crate::build::replay::{Program, Replay};
use crate::build::store;
use crate::error::Error;
use crate::progress::Progress;

/// What a project is built from.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Inventory {
    /// Every package of the build or of the lockfile, by name.
    pub dependencies: Vec<Dependency>,
    /// The wrapper's note on each build script and macro.
    pub(crate) notes: Vec<PathBuf>,
    /// The folder of each fetched package, by the name that the graph gives it.
    folders: BTreeMap<String, PathBuf>,
    replay: Replay,
}

impl Inventory {
    pub(crate) fn new(built: &Built, project: &Project, replay: Replay) -> Inventory {
        Inventory {
            dependencies: packages::list(built, project),
            notes: packages::notes(built),
            folders: packages::folders(built),
            replay,
        }
    }

    /// Where a dependency's file lies, given its name in the graph, such as `log-0.4.1/src/lib.rs`.
    pub fn path_of(&self, file: &str) -> Option<PathBuf> {
        let (package, rest) = file.split_once('/')?;
        Some(self.folders.get(package)?.join(rest))
    }

    /// Analyses the build scripts and procedural macros that are `wanted`, given the package that each
    /// belongs to and, in turn, each package that it is made from.
    /// None of them is run again, and each answer is kept for next time.
    ///
    /// # Errors
    ///
    /// If one does not compile a second time, or what the scan stored is damaged.
    pub fn stages(
        &self,
        wanted: impl Fn(&str, &str) -> bool,
        progress: &mut dyn FnMut(Progress<'_>),
    ) -> Result<Vec<Stage>, Error> {
        if self.notes.is_empty() {
            return Ok(Vec::new());
        }
        let directory = &self.replay.directory;
        let _lock = store::lock(directory)?;
        let programs: Result<Vec<Program>, Error> = self.notes.iter().map(|note| Program::load(note)).collect();
        // Only a new build writes the notes again.
        let mut programs = programs.inspect_err(|_| store::clear(directory))?;
        programs.retain(|program| program.packages().any(|part| wanted(program.package(), part)));
        self.analyse(&programs, progress).inspect_err(|_| self.replay.clear())
    }

    /// These wait for each other on file locks, which the threads of a work-stealing pool must not do.
    fn analyse(&self, programs: &[Program], progress: &mut dyn FnMut(Progress<'_>)) -> Result<Vec<Stage>, Error> {
        let queue = Mutex::new(programs.iter().enumerate());
        let (sender, finished) = std::sync::mpsc::channel();
        let mut stages = std::thread::scope(|scope| {
            for sender in vec![sender; std::thread::available_parallelism().map_or(1, usize::from)] {
                let next = || queue.lock().ok()?.next();
                scope.spawn(move || {
                    std::iter::from_fn(next)
                        .try_for_each(|(at, it)| sender.send((at, stages::analyse(&self.replay, it))).ok())
                });
            }
            let report = |(done, (at, stage)): (usize, (usize, Result<Stage, Error>))| {
                let stage = stage?;
                progress(Progress::Compiling { done: done + 1, total: programs.len(), name: &stage.package });
                Ok((at, stage))
            };
            finished.into_iter().enumerate().map(report).collect::<Result<Vec<_>, Error>>()
        })?;
        stages.sort_by_key(|(at, _)| *at);
        Ok(stages.into_iter().map(|(_, stage)| stage).collect())
    }
}
