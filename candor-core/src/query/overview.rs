//! The program as a whole: `audit`, `map` and `reachable`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::blindspots::{sources, total_unknown};
use crate::report::Uncovered;
use crate::{Analysis, Build, Caveats, EffectList, EffectSet, FunctionRef, Mark, Place, ReasonClass};

const BROADEST: usize = 8;

/// The answer of [`audit`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Audit<'a> {
    /// The packages, sorted.
    pub packages: Vec<&'a str>,
    /// Which build was analysed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub build: Option<&'a Build>,
    /// How many functions were judged.
    pub analyzed: u64,
    /// How many of them are pure.
    pub pure: u64,
    /// How many have a real effect.
    pub effectful: usize,
    /// How many have `Unknown`.
    pub unknown: usize,
    /// Each effect that occurs, commonest first.
    pub effects: Vec<EffectCount>,
    /// The functions with the most effects.
    pub broadest: Vec<Listed<'a>>,
    /// The reasons for `Unknown`, commonest first.
    pub reasons: Vec<ReasonCount<'a>>,
    /// The annotations whose word replaces an `Unknown`.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub trusts: BTreeSet<&'a crate::Trust>,
    /// Packages that are called but could not be seen into.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub uncovered: Vec<Uncovered>,
    /// For each class of source that was left out on purpose, how many files.
    pub excluded: BTreeMap<&'a str, u64>,
    /// Every function, if that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub functions: Option<Vec<Listed<'a>>>,
    /// Why the counts may be short.
    #[serde(flatten)]
    pub caveats: &'a Caveats,
}

/// How common an effect is.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct EffectCount {
    /// The effect.
    pub effect: String,
    /// How many functions have it.
    pub functions: usize,
    /// How many of those perform it themselves.
    pub direct: usize,
}

/// How common a reason for `Unknown` is.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ReasonCount<'a> {
    /// The reason.
    pub why: &'a str,
    /// How many functions it arises in.
    pub sources: usize,
    /// One of them.
    pub example: FunctionRef<'a>,
}

/// A function in a listing.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Listed<'a> {
    /// The function.
    #[serde(rename = "fn")]
    pub function: FunctionRef<'a>,
    /// Its package.
    pub package: &'a str,
    /// Where it is defined.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loc: Option<Place<'a>>,
    /// Everything it does.
    pub inferred: EffectList,
}

/// The program's profile; with `all`, every function too.
pub fn audit(analysis: &Analysis, all: bool) -> Audit<'_> {
    let listed = |function| Listed {
        function,
        package: FunctionRef::package(function),
        loc: function.place(),
        inferred: function.inferred(),
    };
    let impure = analysis.select(|function| !function.is_pure());
    let breadth = |function: &FunctionRef<'_>| {
        let inferred = function.inferred();
        (inferred.known & EffectSet::REAL).len() + inferred.foreign.len()
    };
    let mut effectful: Vec<_> = impure.iter().copied().filter(|function| breadth(function) > 0).collect();
    effectful.sort_by_cached_key(|function| Reverse(breadth(function)));

    let mut reasons: BTreeMap<&str, ReasonCount<'_>> = BTreeMap::new();
    for (example, why) in sources(analysis, &ReasonClass::ALL) {
        why.into_iter()
            .for_each(|why| reasons.entry(why).or_insert(ReasonCount { why, sources: 0, example }).sources += 1);
    }
    let mut reasons: Vec<_> = reasons.into_values().collect();
    reasons.sort_by_key(|reason| Reverse(reason.sources));

    let mut excluded: BTreeMap<&str, u64> = BTreeMap::new();
    for class in analysis.graph.packages.iter().flat_map(|package| &package.excluded) {
        let count = excluded.entry(&class.class).or_default();
        *count = count.saturating_add(class.count);
    }
    let mut packages: Vec<&str> = analysis.graph.packages.iter().map(|package| package.name.as_str()).collect();
    packages.sort_unstable();
    Audit {
        packages,
        build: analysis.graph.build(),
        analyzed: analysis.analyzed_count(),
        pure: analysis.analyzed_count().saturating_sub(impure.len() as u64),
        effectful: effectful.len(),
        unknown: total_unknown(analysis),
        effects: effect_counts(&effectful),
        broadest: effectful.iter().copied().take(BROADEST).map(listed).collect(),
        reasons,
        trusts: analysis.graph.declared.values().flat_map(|said| &said.trusts).collect(),
        uncovered: analysis.uncovered(),
        excluded,
        functions: all.then(|| analysis.select(|_| true).into_iter().map(listed).collect()),
        caveats: analysis.caveats(),
    }
}

fn real_effects(function: FunctionRef<'_>) -> EffectList {
    function.inferred().without(&EffectSet::from(Mark::Unknown).into())
}

fn effect_counts(effectful: &[FunctionRef<'_>]) -> Vec<EffectCount> {
    let mut all = EffectList::default();
    effectful.iter().for_each(|&function| all.merge(&real_effects(function)));
    let count = |effect: &str| EffectCount {
        effect: effect.into(),
        functions: effectful.iter().filter(|function| function.inferred().has(effect)).count(),
        direct: effectful.iter().filter(|function| function.direct().has(effect)).count(),
    };
    let mut counts: Vec<_> = all.names().into_iter().map(count).collect();
    counts.sort_by_key(|count| Reverse(count.functions));
    counts
}

/// What one top-level module does.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Module {
    /// The real effects of its functions.
    pub effects: EffectList,
    /// How many of its functions are not pure.
    pub functions: usize,
}

/// The answer of [`map`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Map<'a> {
    /// The modules, from a whole analysis.
    Whole(BTreeMap<String, Module>),
    /// The modules, from a partial one.
    Partial {
        /// The modules.
        modules: BTreeMap<String, Module>,
        /// What is missing.
        #[serde(flatten)]
        caveats: &'a Caveats,
    },
}

impl Map<'_> {
    /// The modules by name; `(root)` holds the functions outside any. With several packages, each name starts with its own.
    pub fn modules(&self) -> &BTreeMap<String, Module> {
        let (Map::Whole(modules) | Map::Partial { modules, .. }) = self;
        modules
    }
}

/// The effects of each top-level module that is not pure.
pub fn map(analysis: &Analysis) -> Map<'_> {
    let mut modules: BTreeMap<String, Module> = BTreeMap::new();
    for function in analysis.functions().filter(|function| !function.is_pure()) {
        let module = modules.entry(function.top_module()).or_default();
        module.effects.merge(&real_effects(function));
        module.functions += 1;
    }
    let caveats = analysis.caveats();
    if caveats.incomplete { Map::Partial { modules, caveats } } else { Map::Whole(modules) }
}

/// The answer of [`reachable`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reachable<'a> {
    /// How many entry points there are. Reports list only those that are not pure.
    pub entry_points: usize,
    /// The effects that they reach, `Unknown` included.
    pub effects: BTreeMap<String, Via<'a>>,
    /// Why the answer may be short.
    #[serde(flatten)]
    pub caveats: &'a Caveats,
}

/// The entry points that reach an effect.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Via<'a> {
    /// How many.
    pub count: usize,
    /// Which.
    pub via: Vec<FunctionRef<'a>>,
}

/// What the program can do when it runs: the union over its entry points.
pub fn reachable(analysis: &Analysis) -> Reachable<'_> {
    let entry_points = analysis.select(|function| function.is_entry_point());
    let mut effects: BTreeMap<String, Via<'_>> = BTreeMap::new();
    for &function in &entry_points {
        for name in function.inferred().names() {
            let via = effects.entry(name.into()).or_default();
            via.count += 1;
            via.via.push(function);
        }
    }
    Reachable { entry_points: entry_points.len(), effects, caveats: analysis.caveats() }
}
