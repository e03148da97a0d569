//! What a report records of a service's routes, so that the guard can hold them to it.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::json::is_default;
use crate::{Effect, EffectSet};

/// Among a report's `resolves`, this says that it lists its package's routes.
pub(crate) const ROUTES: &str = "routes";

/// One endpoint of a report.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RouteEntry {
    /// The full path, with `{?}` for each part that could not be worked out.
    pub path: String,
    /// In capitals; `ANY` if it takes them all, and `{?}` if it could not be worked out.
    pub method: String,
    /// The name of what answers it.
    pub handler: String,
    /// All that a request leads to, triggered work included.
    #[serde(flatten)]
    pub work: Work<String>,
}

/// The effects and destinations of a route, or of a part of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", bound(deserialize = "S: Deserialize<'de>"))]
#[non_exhaustive]
pub struct Work<S: Ord> {
    /// Its effects.
    pub effects: EffectSet,
    /// The tables that it reads.
    pub reads: BTreeSet<S>,
    /// The tables that it writes.
    pub writes: BTreeSet<S>,
    /// The hosts that it calls, as `host[:port]`.
    pub hosts: BTreeSet<S>,
    /// The programs that it runs.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub cmds: BTreeSet<S>,
    /// Of `Db` and `Fs`, those with which it may write, whether or not it is known where.
    #[serde(default, skip_serializing_if = "is_default")]
    pub may_write: EffectSet,
    /// The effects with a destination that is not known.
    #[serde(default, skip_serializing_if = "is_default")]
    pub incomplete: EffectSet,
}

impl<S: Ord> Work<S> {
    /// The same, with each destination put through `change`.
    pub(crate) fn map<'s, T: Ord>(&'s self, change: impl Fn(&'s S) -> T) -> Work<T> {
        let [reads, writes, hosts, cmds] =
            [&self.reads, &self.writes, &self.hosts, &self.cmds].map(|list| list.iter().map(&change).collect());
        let &Work { effects, may_write, incomplete, .. } = self;
        Work { effects, reads, writes, hosts, cmds, may_write, incomplete }
    }

    /// Its lists of destinations, each with its effect.
    pub(crate) fn lists(&mut self) -> [(Effect, &mut BTreeSet<S>); 4] {
        let Work { reads, writes, hosts, cmds, .. } = self;
        [(Effect::Db, reads), (Effect::Db, writes), (Effect::Net, hosts), (Effect::Exec, cmds)]
    }
}
