//! What dependencies do: when the program calls them, before `main`, and while it is built.
//!
//! A [`Supply`] answers for a project's dependencies, and a [`Survey`] for one crate on its own.

mod ability;
mod changes;
mod concern;
mod ledger;
mod reach;
mod record;
mod ruling;
mod source;
mod table;

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use ability::Ability;
pub use concern::Concern;
pub use ledger::{Gap, GapKind, Ledger, Native, Row, Selection, Survey};
pub use reach::Supply;
pub use record::{Gain, Record, RecordError};
pub use ruling::{Breach, Ruling};
pub use source::Source;
pub use table::{NoSuchDependency, Profile, Summary, Table};

use crate::Analysis;

/// The name of an external node that stands for the loader. It calls what runs before `main`, or after it.
pub const BEFORE_MAIN: &str = "<before main>";

/// The compiler that cargo names to a build script, as a command.
pub const COMPILER: &str = "$RUSTC";

/// The same, with the wrappers that cargo may put before it.
pub const COMPILER_COMMANDS: [&str; 3] = [COMPILER, "$RUSTC_WRAPPER", "$RUSTC_WORKSPACE_WRAPPER"];

/// When a piece of code runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum When {
    /// In a build script.
    Build,
    /// In a procedural macro, inside the compiler.
    Macro,
    /// As the program is loaded or unloaded, whether or not anything calls it.
    BeforeMain,
    /// When it is called.
    Called,
}

impl fmt::Display for When {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["at build time", "in a macro", "before main", "when called"][*self as usize])
    }
}

/// Where a package comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Provenance {
    /// It is the project's own.
    Member,
    /// A folder outside the workspace. Its functions are in the graph, and it can change at any time.
    Path,
    /// A registry or a repository, so that it changes only with the lockfile.
    #[default]
    Fetched,
}

/// A package that a project can be built with, in all its versions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dependency {
    /// Its name.
    pub name: String,
    /// Where it comes from.
    pub provenance: Provenance,
    /// The versions in this build, if any. The graph names their files `name-version/...`.
    pub versions: Vec<String>,
    /// Each version in the lockfile, and after a space whatever else fixes its contents.
    pub locked: Vec<String>,
    /// The first segment of the paths of its functions.
    pub crates: Vec<String>,
    /// Whether the project names it itself.
    pub direct: bool,
    /// The native libraries that it links.
    pub links: Vec<String>,
}

/// A program that runs during the build: a build script or a procedural macro.
#[derive(Debug)]
pub struct Stage {
    /// The package that it belongs to.
    pub package: String,
    /// Which of the two it is.
    pub when: When,
    /// Its functions.
    pub analysis: Analysis,
    /// Those that the build calls, by their [index](crate::FunctionId::index).
    pub entries: Vec<usize>,
}
