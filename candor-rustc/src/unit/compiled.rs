//! A crate, with its place in a build.

use super::Facts;

/// One compiled crate.
pub struct Unit {
    pub facts: Facts,
    /// For a workspace crate, its package's place in the list of packages.
    pub package: Option<usize>,
    /// Each by the name that this crate has for it.
    pub dependencies: Vec<(String, usize)>,
    /// Whether its files lie in the project. A dependency's build script is a package, and does not.
    pub is_local: bool,
    /// Whether its code is a release on crates.io, as published. A fork can have the same name and version.
    #[expect(dead_code, reason = "no row asks for it yet")]
    pub is_release: bool,
}

impl Unit {
    pub fn new(facts: Facts, package: Option<usize>, dependencies: Vec<(String, usize)>) -> Self {
        Self { facts, package, dependencies, is_local: package.is_some(), is_release: false }
    }

    pub fn is_test(&self) -> bool {
        self.facts.invocation.has("--test")
    }

    /// Whether other Rust crates can call into it.
    pub fn is_library(&self) -> bool {
        self.facts.invocation.values("--crate-type").any(|kind| matches!(kind, "lib" | "rlib" | "dylib"))
    }
}
