//! A crate, with its place in a build.

use super::Facts;
use crate::read::items::Items;
use crate::read::mir;

/// What a dependency has to be compiled again for. Its MIR is never read without its items.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Items,
    Mir,
}

/// One compiled crate.
pub struct Unit {
    pub facts: Facts,
    pub items: Option<Items>,
    pub mir: Option<mir::Crate>,
    /// For a workspace crate, its package's place in the list of packages.
    pub package: Option<usize>,
    /// Each by the name that this crate has for it.
    pub dependencies: Vec<(String, usize)>,
    /// Whether its files lie in the project. A dependency's build script is a package, and does not.
    pub is_local: bool,
    /// Whether its code is a release on crates.io, as published. A fork can have the same name and version.
    pub is_release: bool,
}

impl Unit {
    pub fn new(mut facts: Facts, package: Option<usize>, dependencies: Vec<(String, usize)>) -> Self {
        let (items, mir) = facts.parts.take().map(|parts| (parts.items, parts.mir)).unzip();
        Self { facts, items, mir, package, dependencies, is_local: package.is_some(), is_release: false }
    }

    pub fn has(&self, part: Part) -> bool {
        match part {
            Part::Items => self.items.is_some(),
            Part::Mir => self.mir.is_some(),
        }
    }

    pub fn is_test(&self) -> bool {
        self.facts.invocation.has("--test")
    }

    /// Whether other Rust crates can call into it.
    pub fn is_library(&self) -> bool {
        self.facts.invocation.values("--crate-type").any(|kind| matches!(kind, "lib" | "rlib" | "dylib"))
    }
}
