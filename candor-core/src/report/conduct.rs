//! How a function comes by its effects, which is what lets the guard tell a move from a gain.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::json::is_default;
use crate::{Access, EffectSet, Mark};

/// Among a report's `resolves`, this says that each entry has its [`Conduct`].
pub(crate) const CONDUCT: &str = "conduct";

/// Among a report's `resolves`, this says that each entry has the tables that it writes.
pub(crate) const WRITTEN: &str = "written";

/// How a function comes by its effects.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Conduct {
    /// The binary that it belongs to, unless it is in the package's library.
    #[serde(skip_serializing_if = "is_default")]
    pub binary: String,
    /// The trait that it is a method of.
    #[serde(skip_serializing_if = "is_default")]
    pub implements: String,
    /// The names of its parameters' and result's types, by which a move is told from a removal.
    #[serde(skip_serializing_if = "is_default")]
    pub signature: String,
    /// What its own lines perform.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<Lines>,
    /// For each of its `calls` that more than one place makes, how many do.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub repeated: BTreeMap<String, u32>,
    /// Those of its `calls` that it makes only through a trait, a value or a dependency.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub indirect: BTreeSet<String>,
    /// Those of the latter that are a trait's methods, where it does not choose the type.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub ports: BTreeSet<String>,
    /// Those of its `calls` that it only hands over, as a value or inside a closure.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub handed: BTreeSet<String>,
    /// If it runs what its callers hand it: what it does apart from that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub own: Option<Own>,
}

/// The lines of one function that perform one effect by calling one function.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Lines {
    /// The effect.
    pub effect: Mark,
    /// The function called.
    pub api: String,
    /// Their kind of access. Without it they may read or write files, and do neither to tables.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub access: Option<Access>,
    /// Their known destinations, or for `Env` their variables, sorted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub to: Vec<String>,
    /// How many there are.
    pub count: u32,
}

/// What a function does whoever calls it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Own {
    /// Its effects.
    #[serde(skip_serializing_if = "is_default")]
    pub effects: EffectSet,
    /// Whether it may write files.
    #[serde(skip_serializing_if = "is_default")]
    pub writes: bool,
    /// Its hosts.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub hosts: BTreeSet<String>,
    /// Its programs.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub cmds: BTreeSet<String>,
    /// Whether it may write tables, known or not.
    #[serde(rename = "writesDb", skip_serializing_if = "is_default")]
    pub writes_db: bool,
    /// The tables that it is known to write.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub written: BTreeSet<String>,
}
