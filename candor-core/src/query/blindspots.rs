//! Where the analysis could not see.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::analysis::{Details, Walker};
use crate::{Analysis, Caveats, FunctionRef, Mark, Place, ReasonClass};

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
    /// Those functions, if they were asked for.
    pub affected: Vec<FunctionRef<'a>>,
}

/// The sources of `Unknown` that have a reason in one of `classes`. Listing each one's `affected`
/// functions can take space quadratic in the program, so it is optional.
pub fn blindspots<'a>(analysis: &'a Analysis, classes: &[ReasonClass], list_affected: bool) -> Blindspots<'a> {
    let mut walker = Walker::new(analysis);
    let mut counted_for = vec![u32::MAX; analysis.graph.functions.len()];
    let blindspot = |(function, why): (FunctionRef<'a>, _)| {
        let seeds = function.nodes().filter(|&node| analysis.solution.own[node as usize].has(Mark::Unknown));
        let nodes = walker.climb(seeds, |node| analysis.solution.full[node as usize].has(Mark::Unknown));
        let mut ids: Vec<u32> = nodes.into_iter().filter_map(|node| analysis.graph.owner(node)).collect();
        ids.retain(|&id| {
            id != function.id && std::mem::replace(&mut counted_for[id as usize], function.id) != function.id
        });
        let reaches = ids.len();
        let affected = if list_affected { analysis.sorted(ids) } else { Vec::new() };
        Blindspot { function, loc: function.place(), why, reaches, affected }
    };
    let mut sources: Vec<_> = sources(analysis, classes).into_iter().map(blindspot).collect();
    sources.sort_by_key(|source| Reverse(source.reaches));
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
