//! Code that a build leaves out.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::place::Place;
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
    /// The innermost condition that it lies under, such as `feature = "admin"`.
    pub condition: String,
    /// What a build needs in order to have it, such as `--features admin`.
    pub needs: String,
}

impl Unseen {
    /// Whether any of its functions passes `test`, which takes its package and binary, and its name.
    pub(crate) fn has_function(&self, test: impl Fn([&str; 2], &str) -> bool) -> bool {
        self.functions.iter().any(|name| test([&self.package, &self.binary], name))
    }

    /// What tells it from other code in any build, and sorts it by place. Builds differ in what they need for it.
    pub fn identity(&self) -> (&str, &str, Place<'_>, &str, &str) {
        (&self.package, &self.binary, Place::parse(&self.loc), &self.item, &self.condition)
    }
}
