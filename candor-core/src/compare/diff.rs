//! `diff` and `gains`.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::deeds::now_writes;
use super::{Comparison, Origin, RouteChange};
use crate::json::is_default;
use crate::report::Coverage;
use crate::{Analysis, Caveats, Effect, EffectList, FunctionRef, Place, Surfaces, Unanalyzed};

/// What both sides of a comparison are, and why either may be short.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Sides<'a> {
    /// The engine that made the baseline.
    #[serde(rename = "baseline_version")]
    pub baseline_version: String,
    /// The engine that made the current analysis.
    #[serde(rename = "engine_version")]
    pub engine_version: String,
    /// The current analysis's caveats.
    #[serde(flatten)]
    pub caveats: &'a Caveats,
    #[serde(skip_serializing_if = "is_default")]
    baseline_incomplete: bool,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    baseline_unanalyzed: &'a [Unanalyzed],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    baseline_judged_nothing: &'a [String],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    baseline_no_manifest: &'a [String],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    baseline_refused: &'a [String],
}

/// The answer of [`Comparison::diff`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Diff<'a> {
    /// What was compared.
    #[serde(flatten)]
    pub sides: Sides<'a>,
    /// A row for each route that is new, gone, moved or does something else.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub routes: Vec<RouteChange<'a>>,
    /// A row for each name whose effects or destinations changed, sorted.
    pub changes: Vec<Change<'a>>,
    /// What dependencies have started to do, which [`Supply::gains`](crate::supply::Supply::gains) finds.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dependencies: Vec<crate::supply::Gain<'a>>,
}

/// Whether a name is on both sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It is.
    Changed,
    /// The baseline lacks it.
    New,
    /// Only the baseline has it.
    Removed,
}

/// How one function changed.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Change<'a> {
    /// The function.
    #[serde(rename = "fn")]
    pub function: FunctionRef<'a>,
    /// Where it is defined now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loc: Option<Place<'a>>,
    /// Whether its name is on both sides.
    pub status: Status,
    /// The effects that this name has now and lacked.
    pub gained: EffectList,
    /// Those of them that it performs itself.
    pub introduced: EffectList,
    /// Those of them that it has only through others.
    pub inherited: EffectList,
    /// The effects that this name had and lacks.
    pub lost: EffectList,
    /// Whether it only read files, and now may write them.
    #[serde(skip_serializing_if = "is_default")]
    pub now_writes: bool,
    /// Whether it wrote no table, and now may write one.
    #[serde(skip_serializing_if = "is_default")]
    pub now_writes_db: bool,
    /// Its new hosts, commands, paths and tables, and the tables that it has started to write.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub destinations: Vec<NewDestination<'a>>,
    /// For a new name: the function that was moved or renamed to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<FunctionRef<'a>>,
    /// For a removed name: the function that it became.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_to: Option<FunctionRef<'a>>,
}

/// A destination that a function did not reach before.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct NewDestination<'a> {
    /// Its effect.
    pub effect: Effect,
    /// The host, command, path or table.
    pub value: &'a str,
    /// Whether it is a table that the function has started to write. It may have read it before.
    #[serde(skip_serializing_if = "is_default")]
    pub written: bool,
    /// Whether it starts here, as none of the function's callees reaches it.
    pub introduced: bool,
}

/// The answer of [`Comparison::gains`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Gains<'a> {
    /// What was compared.
    #[serde(flatten)]
    pub sides: Sides<'a>,
    /// The effects that any function gained, `Unknown` included.
    pub gained: EffectList,
    /// Each gain, by function and effect.
    pub by_function: Vec<FunctionGain<'a>>,
    /// The packages that the current analysis could not see into.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Coverage>,
    /// How that list changed, if it did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage_delta: Option<CoverageDelta>,
}

/// One function's gain of one effect.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct FunctionGain<'a> {
    /// The effect.
    pub effect: String,
    /// The function.
    #[serde(rename = "fn")]
    pub function: FunctionRef<'a>,
    /// Whether the baseline knew it.
    pub origin: Origin,
}

/// How the packages that cannot be seen into changed.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CoverageDelta {
    /// Those that the baseline did not list.
    pub now_uncovered: BTreeSet<String>,
    /// Those that only the baseline lists.
    pub no_longer_uncovered: BTreeSet<String>,
}

impl<'a> Change<'a> {
    fn new(function: FunctionRef<'a>, status: Status) -> Change<'a> {
        Change {
            function,
            loc: function.place().filter(|_| status != Status::Removed),
            status,
            gained: EffectList::default(),
            introduced: EffectList::default(),
            inherited: EffectList::default(),
            lost: EffectList::default(),
            now_writes: false,
            now_writes_db: false,
            destinations: Vec::new(),
            moved_from: None,
            moved_to: None,
        }
    }
}

impl<'a> Comparison<'a> {
    /// Every change of effects or destinations.
    pub fn diff(&self) -> Diff<'a> {
        let mut changes: Vec<_> = self.current.functions().filter_map(|function| self.change(function)).collect();
        let moved_to: rustc_hash::FxHashMap<u32, u32> = self.moved_from.iter().map(|(&new, &old)| (old, new)).collect();
        changes.extend(self.removed().into_iter().filter(|old| !old.inferred().is_empty()).map(|old| Change {
            lost: old.inferred(),
            moved_to: moved_to.get(&old.id).map(|&id| self.current.at(id)),
            ..Change::new(old, Status::Removed)
        }));
        changes.sort_by_key(|change| change.function);
        Diff { sides: self.sides(), routes: self.route_changes(), changes, dependencies: Vec::new() }
    }

    /// Every effect that a name has now and lacked.
    pub fn gains(&self) -> Gains<'a> {
        let (mut gained, mut by_function) = (EffectList::default(), Vec::new());
        for function in self.current.select(|function| !self.gained(function).is_empty()) {
            let (effects, origin) = (self.gained(function), self.origin(function));
            by_function.extend(effects.names().into_iter().map(|effect| FunctionGain {
                effect: effect.into(),
                function,
                origin,
            }));
            gained.merge(&effects);
        }
        let names = |side: &Analysis| side.uncovered().into_iter().map(|package| package.name).collect::<BTreeSet<_>>();
        let (now, was) = (names(self.current), names(self.baseline));
        Gains {
            sides: self.sides(),
            gained,
            by_function,
            coverage: (!now.is_empty()).then(|| Coverage { uncovered: self.current.uncovered() }),
            coverage_delta: (now != was)
                .then(|| CoverageDelta { now_uncovered: &now - &was, no_longer_uncovered: &was - &now }),
        }
    }

    fn gained(&self, function: FunctionRef<'a>) -> EffectList {
        function.inferred().without(&self.namesake(function).map(FunctionRef::inferred).unwrap_or_default())
    }

    fn change(&self, function: FunctionRef<'a>) -> Option<Change<'a>> {
        let (namesake, before) = (self.namesake(function), self.predecessor(function));
        if function.is_pure() && namesake.is_none_or(FunctionRef::is_pure) {
            return None;
        }
        let gained = self.gained(function);
        let inherited = gained.without(&function.direct());
        let change = Change {
            introduced: gained.without(&inherited),
            lost: namesake.map(|old| old.inferred().without(&function.inferred())).unwrap_or_default(),
            now_writes: before.is_some_and(|before| now_writes(Effect::Fs, function, before)),
            now_writes_db: self.targets.tells_tables
                && before.is_some_and(|before| now_writes(Effect::Db, function, before)),
            destinations: self
                .destinations(function, before.map(|before| self.was.details.surfaces(before)).unwrap_or_default()),
            moved_from: before.filter(|_| namesake.is_none()),
            gained,
            inherited,
            ..Change::new(function, if namesake.is_some() { Status::Changed } else { Status::New })
        };
        let writes = change.now_writes || change.now_writes_db;
        let same = change.gained.is_empty() && change.lost.is_empty() && !writes && change.destinations.is_empty();
        (!same).then_some(change)
    }

    fn destinations(&self, function: FunctionRef<'a>, was: Surfaces<'a>) -> Vec<NewDestination<'a>> {
        let now = self.now.details.surfaces(function);
        if now == was && self.current.graph.concealed.variables.is_empty() {
            return Vec::new();
        }
        let callees = self.now.details.callees(function).into_iter().map(|id| self.current.at(id));
        let below: Vec<_> = callees.map(|callee| self.now.details.surfaces(callee)).collect();
        let mut found: Vec<NewDestination<'a>> = Vec::new();
        let written = self.targets.tells_tables.then_some((Effect::Db, true));
        let lists =
            written.into_iter().chain([Effect::Db, Effect::Exec, Effect::Fs, Effect::Net].map(|it| (it, false)));
        for (effect, written) in lists {
            let list = |surfaces| if written { Surfaces::guarded(surfaces, effect) } else { surfaces.of(effect) };
            let is_new = self.targets.unlike((&self.now, effect), (&self.was, list(&was).iter().copied()));
            for &value in list(&now).iter().filter(|value| is_new(value)) {
                if effect != Effect::Db || !found.iter().any(|it| it.written && it.value == value) {
                    let introduced = !below.iter().any(|surfaces| list(surfaces).binary_search(&value).is_ok());
                    found.push(NewDestination { effect, value, written, introduced });
                }
            }
        }
        found
    }

    fn sides(&self) -> Sides<'a> {
        let baseline = self.baseline.caveats();
        Sides {
            baseline_version: self.baseline.engine_version(),
            engine_version: self.current.engine_version(),
            caveats: self.current.caveats(),
            baseline_incomplete: baseline.incomplete,
            baseline_unanalyzed: &baseline.unanalyzed,
            baseline_judged_nothing: &baseline.judged_nothing,
            baseline_no_manifest: &baseline.no_manifest,
            baseline_refused: &baseline.refused,
        }
    }
}
