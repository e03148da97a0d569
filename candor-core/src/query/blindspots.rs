//! Where the analysis could not see.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::analysis::{Details, Walker};
use crate::graph::Lists;
use crate::json::is_default;
use crate::{Analysis, Caveats, FunctionRef, Mark, Place, ReasonClass};

/// The `affected` lists can be quadratic in the program, so together they hold at most this many names.
const MOST_AFFECTED: usize = 2_000_000;

/// The answer of [`blindspots`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Blindspots<'a> {
    /// The functions where `Unknown` arises, widest reach first.
    pub sources: Vec<Blindspot<'a>>,
    /// How many functions have `Unknown`, whatever its class.
    pub total_unknown: usize,
    /// Why the list may be short.
    #[serde(flatten)]
    pub caveats: &'a Caveats,
}

/// A function with a call that could not be resolved.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Blindspot<'a> {
    /// The function.
    #[serde(rename = "fn")]
    pub function: FunctionRef<'a>,
    /// Where it is defined.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loc: Option<Place<'a>>,
    /// Its reasons.
    pub why: Vec<&'a str>,
    /// How many other functions inherit its `Unknown`.
    pub reaches: usize,
    /// Those functions: all of them, or none.
    pub affected: Vec<FunctionRef<'a>>,
    /// Whether `affected` was left empty though `reaches` is not 0.
    #[serde(skip_serializing_if = "is_default")]
    pub affected_omitted: bool,
}

/// The sources of `Unknown` that have a reason in one of `classes`, each with its exact reach. With
/// `list_affected`, the widest also get their `affected` functions, up to two million names in all.
pub fn blindspots<'a>(analysis: &'a Analysis, classes: &[ReasonClass], list_affected: bool) -> Blindspots<'a> {
    let seeds = |function: FunctionRef<'a>| {
        function.nodes().filter(|&node| analysis.solution.own[node as usize].has(Mark::Unknown))
    };
    let inherits = |node: u32| analysis.solution.full[node as usize].has(Mark::Unknown);
    let found = sources(analysis, classes);
    let mut sets = Lists::default();
    for &(function, _) in &found {
        sets.push(seeds(function));
    }
    let blindspot = |((function, why), with_itself): ((FunctionRef<'a>, _), u32)| {
        let reaches = with_itself.saturating_sub(1) as usize;
        Blindspot { function, loc: function.place(), why, reaches, affected: Vec::new(), affected_omitted: reaches > 0 }
    };
    let mut sources: Vec<_> = found.into_iter().zip(analysis.count_above(&sets, inherits)).map(blindspot).collect();
    sources.sort_by_key(|source| Reverse(source.reaches));

    let (mut walker, mut listed) = (Walker::new(analysis), 0);
    for source in sources.iter_mut().take_while(|source| list_affected && source.reaches > 0) {
        listed += source.reaches;
        if listed > MOST_AFFECTED {
            break;
        }
        source.affected = analysis.owners(walker.climb(seeds(source.function), inherits));
        source.affected.retain(|function| function.id != source.function.id);
        source.affected_omitted = false;
    }
    Blindspots { sources, total_unknown: total_unknown(analysis), caveats: analysis.caveats() }
}

/// The answer of [`blindspot_stats`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BlindspotStats<'a> {
    /// For every class, how many of the sources have a reason in it.
    pub by_class: BTreeMap<ReasonClass, usize>,
    /// How many sources there are.
    pub sources: usize,
    /// How many functions have `Unknown`, whatever its class.
    pub total_unknown: usize,
    /// Why the counts may be short.
    #[serde(flatten)]
    pub caveats: &'a Caveats,
}

/// Counts the sources of `Unknown` that have a reason in one of `classes`.
pub fn blindspot_stats<'a>(analysis: &'a Analysis, classes: &[ReasonClass]) -> BlindspotStats<'a> {
    let sources = sources(analysis, classes);
    let count = |class| (class, sources.iter().filter(|(_, why)| has_class(why, class)).count());
    BlindspotStats {
        by_class: ReasonClass::ALL.into_iter().map(count).collect(),
        sources: sources.len(),
        total_unknown: total_unknown(analysis),
        caveats: analysis.caveats(),
    }
}

pub(super) fn sources<'a>(analysis: &'a Analysis, classes: &[ReasonClass]) -> Vec<(FunctionRef<'a>, Vec<&'a str>)> {
    let details = Details::new(analysis);
    let direct = analysis.select(|function| function.direct_set().has_unknown());
    let sources = direct.into_iter().map(|function| (function, details.reasons(function)));
    sources.filter(|(_, why)| classes.iter().any(|&class| has_class(why, class))).collect()
}

pub(super) fn total_unknown(analysis: &Analysis) -> usize {
    analysis.functions().filter(|function| function.facts().has(Mark::Unknown)).count()
}

fn has_class(why: &[&str], class: ReasonClass) -> bool {
    why.iter().any(|reason| ReasonClass::of(reason) == class) || why.is_empty() && class == ReasonClass::Unresolved
}
