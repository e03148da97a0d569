//! What the linker is given, and what it gives back.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use candor_core::{Build, CallGraph, FunctionId, Package, Traces};
use rustc_hash::FxHashMap;

use crate::models::Models;
use crate::options::Details;
use crate::read::annotations;
use crate::unit::{Part, Unit};

pub struct Input<'a> {
    pub units: &'a [Unit],
    pub setting: &'a Setting<'a>,
}

/// All of the input that stays the same while dependencies are read.
pub struct Setting<'a> {
    pub packages: &'a [Package],
    pub build: Build,
    pub root: &'a Path,
    /// In a copy of the project, what its paths have before those of the original.
    pub mirror: Option<&'a str>,
    pub models: &'a Models,
    /// The workspace's files that have `candor:` comments.
    pub annotations: &'a [AnnotatedFile],
    /// Reads muted functions like any other, to check that muting hides only plumbing.
    pub unmuted: bool,
    pub details: Details,
    /// Takes no trait to be inert.
    pub paranoid: bool,
    /// The places in `packages` of those whose libraries have no users outside the workspace.
    pub closed: BTreeSet<usize>,
    /// The paths whose callers are wanted.
    pub targets: &'a [String],
    /// The text of the workspace's files, if there are targets or `env!` reads a variable.
    pub sources: Option<&'a FxHashMap<PathBuf, String>>,
}

pub struct AnnotatedFile {
    pub unit: usize,
    pub path: PathBuf,
    pub items: Vec<annotations::Item>,
}

pub enum Outcome {
    Linked(Box<Linked>),
    /// There is no answer until these parts of these units have been read.
    Needs(Vec<(usize, Part)>),
}

pub struct Linked {
    pub graph: CallGraph,
    /// For each model row, whether it matched a function.
    pub used_rows: Vec<bool>,
    pub warnings: Vec<String>,
    /// The functions that code outside the packages can call: a user's, the compiler or the runtime.
    pub public: Vec<FunctionId>,
    pub traces: Traces,
    /// For each trace, a function of std that would make it real, if the compiler says that there is one.
    pub unproven: Vec<Option<String>>,
}

impl<'a> Setting<'a> {
    /// For code that is not the user's, so that no annotation applies.
    pub fn plain(packages: &'a [Package], root: &'a Path, models: &'a Models) -> Self {
        let (build, details) = Default::default();
        Self {
            packages,
            build,
            root,
            mirror: None,
            models,
            annotations: &[],
            unmuted: false,
            details,
            paranoid: false,
            closed: BTreeSet::new(),
            targets: &[],
            sources: None,
        }
    }
}
