//! Code that a build leaves out.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::json::is_default;

/// Source that this build did not compile, and another would. A part of it that has a further condition
/// is an entry of its own.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Unseen {
    /// Its package.
    pub package: String,
    /// Its binary, unless it is in the package's library.
    #[serde(skip_serializing_if = "is_default")]
    pub binary: String,
    /// The item that is left out, or that the code lies in. Empty for a whole binary.
    #[serde(skip_serializing_if = "is_default")]
    pub item: String,
    /// Whether all of the item is left out.
    #[serde(skip_serializing_if = "is_default")]
    pub whole: bool,
    /// The functions that have any of the code.
    pub functions: Vec<String>,
    /// Where it starts, as `file:line:column`.
    pub loc: String,
    /// What a build needs in order to have it, such as `--features admin`.
    pub needs: String,
}

impl Unseen {
    /// Whether any of its functions passes `test`, which takes its package and binary, and its name.
    pub(crate) fn has_function(&self, test: impl Fn([&str; 2], &str) -> bool) -> bool {
        self.functions.iter().any(|name| test([&self.package, &self.binary], name))
    }

    /// Whether another build's entry is for the same code. What each build needs for it may differ.
    pub(crate) fn is_same(&self, other: &Unseen) -> bool {
        (&self.loc, &self.item, &self.binary, &self.package) == (&other.loc, &other.item, &other.binary, &other.package)
    }
}
