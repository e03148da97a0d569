//! Why and where an effect happens: `path` and `sites`.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::QueryError;
use crate::analysis::{Descent, Rank, RankedTrail};
use crate::solve::Plane;
use crate::{Analysis, Caveats, Chain, Effect, FunctionRef, Mark, Operation, Place, Scope};

/// The answer of [`path`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Path<'a> {
    /// The effect asked about.
    pub effect: Mark,
    /// The function asked about.
    #[serde(rename = "fn")]
    pub function: FunctionRef<'a>,
    /// A shortest chain to a function that performs the effect itself; empty if there is none.
    pub path: Vec<PathStep<'a>>,
    /// Why a chain may be missing.
    #[serde(flatten)]
    pub caveats: &'a Caveats,
}

/// One function of a [`Path`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PathStep<'a> {
    /// The function.
    #[serde(rename = "fn")]
    pub function: FunctionRef<'a>,
    /// Where it is defined.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loc: Option<Place<'a>>,
    /// Whether it performs the effect itself.
    pub source: bool,
}

/// A shortest chain from the function that `name` matches to a source of `effect`.
pub fn path<'a>(analysis: &'a Analysis, name: &str, effect: Mark) -> Result<Path<'a>, QueryError> {
    let function = analysis.find_namesakes(name, effect.into())?[0];
    let has_effect = |node: u32| analysis.solution.full[node as usize].has(effect);
    let descent = Descent::new(analysis, function.nodes().filter(|&node| has_effect(node)), |_, to| has_effect(to));
    let is_source = |&node: &u32| analysis.solution.own[node as usize].plane(Plane::Seen).contains(effect);
    let sources = analysis.nodes.items.iter().copied().filter(is_source);
    let nearest = sources.filter_map(|node| Some((descent.cost(node)?, node))).min();
    let nodes =
        nearest.into_iter().flat_map(|(_, end)| descent.route(end).into_iter().map(|(node, _)| node).chain([end]));
    let mut ids: Vec<u32> = nodes.filter_map(|node| analysis.graph.owner(node)).collect();
    ids.dedup();
    let step = |(at, &id)| {
        let function = analysis.at(id);
        PathStep { function, loc: function.place(), source: at + 1 == ids.len() }
    };
    Ok(Path { effect, function, path: ids.iter().enumerate().map(step).collect(), caveats: analysis.caveats() })
}

/// The answer of [`sites`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Sites<'a> {
    /// The effect asked about.
    pub effect: Mark,
    /// A row for each place, sorted by file and line within each of: operations; connects and steps of a
    /// transaction; what is only handed over; drops, of which one function's like ones are listed once.
    pub sites: Vec<SiteRow<'a>>,
    /// Why the list may be short.
    #[serde(flatten)]
    pub caveats: &'a Caveats,
}

/// A line of the workspace that performs an effect.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SiteRow<'a> {
    /// The function that holds the line.
    #[serde(rename = "fn")]
    pub function: FunctionRef<'a>,
    /// The line; for reports, where the function is defined.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loc: Option<Place<'a>>,
    /// The dependency's function that the line calls, when the operation lies further down.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub through: Option<&'a str>,
    /// The call that does it.
    #[serde(flatten)]
    pub operation: Operation<'a>,
    /// The other calls that this place may make, such as the further methods of a trait object.
    /// `operation` covers their destinations and kinds of access too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub others: Vec<OtherCall<'a>>,
}

/// One more call that the place of a [`SiteRow`] may make.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct OtherCall<'a> {
    /// The dependency's function that the line calls, when the operation lies further down.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub through: Option<&'a str>,
    /// The function that does it.
    pub api: &'a str,
    /// Why it is `Unknown`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<&'a str>,
}

impl<'a> SiteRow<'a> {
    fn call(&self) -> OtherCall<'a> {
        OtherCall { through: self.through, api: self.operation.api, why: self.operation.why }
    }

    /// Takes in a row of the same place.
    fn absorb(&mut self, other: &mut SiteRow<'a>, rank: Rank) {
        if other.call() != self.call() {
            self.others.push(other.call());
        }
        // Connecting neither reads nor writes.
        if rank.has(Rank::PREPARES) && other.operation.effect == Effect::Db.into() {
            return;
        }
        let (operation, other) = (&mut self.operation, &mut other.operation);
        operation.destinations.append(&mut other.destinations);
        operation.opaque = operation.opaque.max(other.opaque);
        operation.access = operation.access.filter(|_| operation.access == other.access);
    }
}

/// Every line in `scope` that performs `effect` without passing through another function of the
/// workspace.
pub fn sites<'a>(analysis: &'a Analysis, effect: Mark, scope: &Scope) -> Result<Sites<'a>, QueryError> {
    if analysis.has_callgraph() && !scope.is_everything() && !analysis.functions().any(|f| scope.contains(f)) {
        return Err(QueryError::NoSuchScope { scope: scope.to_string(), suggestion: analysis.suggest_scope(scope) });
    }
    let ranked = RankedTrail::new(analysis, effect);
    let row = |&cause: &crate::analysis::Cause| {
        let function = Some(analysis.at(analysis.graph.owner(cause.node)?)).filter(|&f| scope.contains(f))?;
        let (Chain { hops, operation }, rank) = (ranked.trail.chain(&[], cause), ranked.rank(cause));
        let operation =
            Operation { handed_over: rank.has(Rank::HANDS_OVER), on_drop: rank.has(Rank::DROPS), ..operation? };
        let (loc, through) = (hops.first()?.loc, hops.get(1).map(|hop| hop.name));
        Some((rank, SiteRow { function, loc, through, operation, others: Vec::new() }))
    };
    let mut rows: Vec<_> = ranked.trail.causes.iter().filter_map(row).collect();
    rows.sort_by_key(|(rank, row)| (row.loc, row.function, *rank, row.call()));
    rows.dedup_by(|(rank, next), (_, kept)| {
        // Calls with no line of their own are not known to share one.
        let is_placed = kept.loc.is_some() && !analysis.is_from_reports();
        let same = (next.loc, next.function) == (kept.loc, kept.function) && (is_placed || next.call() == kept.call());
        if same {
            kept.absorb(next, *rank);
        }
        same
    });
    rows.sort_by_key(|&(rank, _)| rank);
    // Each way out of a function drops its transaction again.
    let mut dropped = BTreeSet::new();
    rows.retain(|(_, SiteRow { function, operation, others, .. })| {
        let Operation { api, access, destinations, opaque, on_drop, .. } = operation;
        !on_drop || dropped.insert((function.id, *api, *access, destinations.clone(), *opaque, others.clone()))
    });
    let mut sites: Vec<_> = rows.into_iter().map(|(_, row)| row).collect();
    for row in &mut sites {
        row.others.sort_unstable();
        row.others.dedup();
        row.operation.destinations.sort_unstable();
        row.operation.destinations.dedup();
    }
    Ok(Sites { effect, sites, caveats: analysis.caveats() })
}
