//! What a frontend hands to the [`GraphBuilder`](super::GraphBuilder).

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Access, Effect, Mark};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) u32);

        impl $name {
            /// Its position among those of its kind, in the order they were added.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// A package of a graph.
    PackageId;
    /// A function of a graph: what is reported.
    FunctionId;
    /// A node of a graph: what is solved.
    NodeId;
    /// A source file of a graph.
    FileId;
}

/// A place in a source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    /// The file, from [`GraphBuilder::file`](super::GraphBuilder::file).
    pub file: FileId,
    /// The line, from 1.
    pub line: u32,
    /// The column in characters, from 1; 0 when it is not known.
    pub column: u32,
}

impl Location {
    /// The place at this line and column of `file`.
    pub fn new(file: FileId, line: u32, column: u32) -> Location {
        Location { file, line, column }
    }
}

/// A unit of the analysed workspace. Each gets a report of its own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Package {
    /// Its name. Reports spell a `-` in it as `_`.
    pub name: String,
    /// Its directory, relative to the workspace root; empty for the root itself.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub dir: String,
    /// The name by which code imports it, if that is not its own.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub library: String,
    /// Source that was left out on purpose.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub excluded: Vec<Excluded>,
    /// Source that should have been analysed and could not be.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unanalyzed: Vec<Unanalyzed>,
    /// Its impls that leave every method to the trait, each as `Trait for module::Type`.
    #[serde(default, rename = "emptyImpls", skip_serializing_if = "BTreeSet::is_empty")]
    pub empty_impls: BTreeSet<String>,
}

impl Package {
    /// A package that was analysed in full.
    pub fn new(name: impl Into<String>, dir: impl Into<String>) -> Package {
        Package { name: name.into(), dir: dir.into(), ..Package::default() }
    }

    /// The names that can stand before the path of a function in this binary, or with none, in the library.
    pub(crate) fn roots<'a>(&'a self, binary: &'a str) -> [&'a str; 2] {
        [&self.name, if binary.is_empty() { &self.library } else { binary }]
    }
}

/// A class of source files that were left out on purpose.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Excluded {
    /// What kind of source, such as `build-script`.
    pub class: String,
    /// How many files.
    #[serde(default)]
    pub count: u64,
    /// Whether the engine took a second look at all of them. Ours never does.
    #[serde(default)]
    pub peeked: bool,
    /// Why they were left out.
    #[serde(default)]
    pub reason: String,
    /// Whether they are mere copies of code that was judged.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub judged_elsewhere: bool,
}

impl Excluded {
    /// `count` files of one class, which nothing looked at.
    pub fn new(class: impl Into<String>, count: u64, reason: impl Into<String>) -> Excluded {
        Excluded { class: class.into(), count, reason: reason.into(), ..Excluded::default() }
    }
}

/// A source file that could not be analysed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Unanalyzed {
    /// The file.
    pub path: String,
    /// What went wrong.
    pub reason: String,
}

impl Unanalyzed {
    /// The file at `path`, which failed for `reason`.
    pub fn new(path: impl Into<String>, reason: impl Into<String>) -> Unanalyzed {
        Unanalyzed { path: path.into(), reason: reason.into() }
    }
}

/// Which build of the program was analysed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Build {
    /// The target platform.
    pub target: String,
    /// The build profile.
    pub profile: String,
    /// The features that were on.
    pub features: Vec<String>,
    /// The compiler's version.
    pub rustc: String,
}

/// A function of the workspace. Its effects are the union of its nodes'.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// Its path within the package, such as `infra::Disk::put`.
    pub name: String,
    /// The package that defines it.
    pub package: PackageId,
    /// Where it is defined.
    pub location: Option<Location>,
    /// Whether the runtime calls it.
    pub entry_point: bool,
    /// Whether its effects depend on what is passed to it, so that a caller may have fewer.
    pub polymorphic: bool,
}

impl Function {
    /// An ordinary function with no known location.
    pub fn new(name: impl Into<String>, package: PackageId) -> Function {
        Function { name: name.into(), package, location: None, entry_point: false, polymorphic: false }
    }

    /// The same function, defined at `location`.
    pub fn at(self, location: impl Into<Option<Location>>) -> Function {
        Function { location: location.into(), ..self }
    }
}

/// What tells a function from its namesakes. An empty field says that there is no such thing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Identity {
    /// The binary that it belongs to, as opposed to its package's library.
    pub binary: String,
    /// The trait that it is a method of, such as `From<&str>`.
    pub implements: String,
    /// The method of a workspace's trait that it implements, from the crate's name on: `shop::ports::Repo::save`.
    pub declaration: String,
    /// The default method that it may stand in for, as `package#name`.
    pub overrides: String,
    /// The names of its parameters' and result's types, in any one form. A method of one instance of a
    /// generic type has that type's arguments and a bar first: `<Disk>|`.
    pub signature: String,
    /// A word for each use of the code that it is handed: `delete@1`, for `store.delete()` on its first parameter.
    pub asks: BTreeSet<String>,
}

/// Who chose the target of an edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Binding {
    /// The code at the edge's origin.
    #[default]
    Fixed,
    /// Its caller, as with `f()` in `fn retry(f: impl Fn())`.
    Given,
    /// The code at its origin, which hands on what its caller gave it. Whatever a dependency then
    /// calls in the workspace, other than by dispatch, is taken to be that.
    PassedOn,
    /// Both: its caller chose the implementation, and the origin hands that code of its own, as with
    /// `bus.publish(Placed)` on a `B: Bus`. Also a call through a port in a field of what the origin is handed.
    Joint,
}

/// How one node comes to be charged with another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum EdgeKind {
    /// It calls the other.
    #[default]
    Call,
    /// It makes a value of the other, which may then be called any number of times.
    HandOver,
    /// The other is one candidate of an indirect call.
    Dispatch,
    /// It calls the other while unwinding.
    Unwind,
    /// It drops a value.
    Drop,
    /// It sends a message, for which a worker does the other. That counts for routes, and not for functions.
    Message,
}

/// The details of an edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Edge {
    /// How the target is reached.
    pub kind: EdgeKind,
    /// Who chose it.
    pub binding: Binding,
    /// Where, in the source of the edge's origin.
    pub location: Option<Location>,
    /// Whether it lies in a loop.
    pub repeats: bool,
}

impl Edge {
    /// An edge outside any loop, with no known location.
    pub fn new(kind: EdgeKind) -> Edge {
        Edge { kind, ..Edge::default() }
    }

    /// A plain call.
    pub fn call() -> Edge {
        Edge::new(EdgeKind::Call)
    }

    /// The same edge, at `location`.
    pub fn at(self, location: impl Into<Option<Location>>) -> Edge {
        Edge { location: location.into(), ..self }
    }
}

/// What happens at a site.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum What {
    /// An effect.
    Effect(Effect),
    /// A call that was not resolved, with its `kind:detail` reason.
    Unknown(String),
}

impl What {
    /// What the site adds to an effect set.
    pub fn mark(&self) -> Mark {
        match self {
            What::Effect(effect) => Mark::Effect(*effect),
            What::Unknown(_) => Mark::Unknown,
        }
    }
}

/// A table that is known without SQL, as from the types of an ORM.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Table {
    /// Its name, after its schema and a `.` if it has one.
    pub name: String,
    /// `None` means that it may be read or written.
    pub access: Option<Access>,
}

/// A call that performs an effect, or that could not be resolved.
///
/// With neither `destinations` nor `opaque`, no destination applies, as when opening a database.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    /// What happens.
    pub what: What,
    /// The function called, such as `std::fs::read`.
    pub api: String,
    /// Where the call is.
    pub location: Option<Location>,
    /// Whether it reads or writes, or for `Net` which way it goes. `None` means that it may do either.
    /// For `Db`, this is said only of what is `opaque`: SQL and `tables` speak for themselves.
    pub access: Option<Access>,
    /// Destinations as the program wrote them: a URL or `host:port`, a program, a path, or SQL.
    /// The graph keeps only the hosts of URLs and the tables of SQL.
    pub destinations: Vec<String>,
    /// For `Db`: the tables that it reaches besides those of its SQL.
    pub tables: Vec<Table>,
    /// Set when some destination is not known; says where its value comes from.
    pub opaque: Option<String>,
    /// Whether the call lies in a loop.
    pub repeats: bool,
    /// Whether it acts through a capability, and so is not ambient.
    pub mediated: bool,
    /// Whether the function's caller chose what is called, as with `out.flush()` on an `impl Write`.
    pub given: bool,
    /// Whether `api` is only made into a value here, as in `paths.map(fs::read)`.
    pub handed_over: bool,
    /// Whether it happens as a value is dropped.
    pub on_drop: bool,
}

impl Site {
    /// In SQL that a builder puts together, this comes before each piece after the first. Any such piece may be left out.
    pub const PIECE: char = '\0';

    /// A call to `api` with no location and no destination.
    pub fn new(what: What, api: impl Into<String>) -> Site {
        Site {
            what,
            api: api.into(),
            location: None,
            access: None,
            destinations: Vec::new(),
            tables: Vec::new(),
            opaque: None,
            repeats: false,
            mediated: false,
            given: false,
            handed_over: false,
            on_drop: false,
        }
    }

    /// A call to `api` that performs `effect`.
    pub fn effect(effect: Effect, api: impl Into<String>) -> Site {
        Site::new(What::Effect(effect), api)
    }

    /// A call to `api` that could not be resolved, for a `kind:detail` reason.
    pub fn unknown(reason: impl Into<String>, api: impl Into<String>) -> Site {
        Site::new(What::Unknown(reason.into()), api)
    }

    /// The same site, at `location`.
    pub fn at(self, location: impl Into<Option<Location>>) -> Site {
        Site { location: location.into(), ..self }
    }

    /// The same site, known to read or to write.
    pub fn with_access(self, access: Access) -> Site {
        Site { access: Some(access), ..self }
    }

    /// The same site, with one more known destination.
    pub fn to(mut self, destination: impl Into<String>) -> Site {
        self.destinations.push(destination.into());
        self
    }

    /// The same site, with a destination that is not known because it comes from `origin`.
    pub fn opaque(self, origin: impl Into<String>) -> Site {
        Site { opaque: Some(origin.into()), ..self }
    }
}
