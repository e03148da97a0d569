//! Who depends on a function: `callers` and `impact`.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::Serialize;

use super::QueryError;
use crate::analysis::{Quarry, Step, Trail, Walker};
use crate::names::Outside;
use crate::{Analysis, Caveats, EffectList, FunctionRef, Place};

/// The answer of [`callers`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Callers<'a> {
    /// The names that matched.
    pub of: Vec<&'a str>,
    /// The callers, or why they cannot be told.
    #[serde(flatten)]
    pub result: CallerLists<'a>,
    /// Why the lists may be short.
    #[serde(flatten)]
    pub caveats: &'a Caveats,
}

/// Who calls a function.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum CallerLists<'a> {
    /// The callers.
    Found {
        /// Those that reach it without passing through another function of the workspace.
        direct: Vec<FunctionRef<'a>>,
        /// All that reach it, the direct ones included.
        transitive: Vec<FunctionRef<'a>>,
        /// The lines at which the direct ones call it.
        #[schemars(skip_serializing_if = "extension")]
        calls: Vec<Call<'a>>,
    },
    /// There is no graph to consult.
    Unanswerable {
        /// Why not.
        unanswerable: String,
    },
}

/// A line that calls a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Call<'a> {
    /// The function that holds the line.
    #[serde(rename = "fn")]
    pub function: FunctionRef<'a>,
    /// The line; for reports, where the function is defined.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loc: Option<Place<'a>>,
}

/// The callers of the functions that `name` matches, which may lie in a dependency.
pub fn callers<'a>(analysis: &'a Analysis, name: &'a str) -> Result<Callers<'a>, QueryError> {
    let graph = &analysis.graph;
    let caveats = analysis.caveats();
    let found = analysis.find_anywhere(name);
    // Entries list their effectful callees, which is enough when the target has an entry.
    if analysis.skipped_calls() || !analysis.has_callgraph() && (found.is_err() || graph.edge_count() == 0) {
        let of = found.map_or(vec![name], |(functions, _)| functions.iter().map(|f| f.name()).collect());
        let unanswerable = QueryError::NoCallgraph.to_string();
        return Ok(Callers { of, result: CallerLists::Unanswerable { unanswerable }, caveats });
    }
    let (functions, outside) = found?;
    let mut of: BTreeSet<&str> = functions.iter().map(|function| function.name()).collect();
    of.extend(outside.nodes.iter().map(|&node| graph.text(graph.nodes[node as usize].name)));
    of.extend(outside.apis.iter().map(|&api| graph.text(api)));
    for cause in outside.traced.iter().flatten() {
        if let Step::Traced { trace, call } = cause.step {
            of.extend(analysis.traced_call(trace, call).route.last().map(String::as_str));
        }
    }
    if of.is_empty() {
        of.insert(name);
    }

    let trail = analysis.calls_to(&functions, &outside);
    let call =
        |&cause| Some(Call { loc: graph.place(analysis.spot(cause)), function: analysis.at(graph.owner(cause.node)?) });
    let mut calls: Vec<_> = trail.causes.iter().filter_map(call).collect();
    calls.sort();
    calls.dedup();
    let direct = analysis.owners(trail.cause_nodes());
    let transitive = analysis.owners(Walker::new(analysis).climb(trail.cause_nodes(), |_| true));
    Ok(Callers { of: of.into_iter().collect(), result: CallerLists::Found { direct, transitive, calls }, caveats })
}

/// The answer of [`impact`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Impact<'a> {
    /// The function.
    #[serde(rename = "fn")]
    pub function: FunctionRef<'a>,
    /// The length of `affected`.
    pub affected_count: usize,
    /// Its transitive callers that are not pure.
    pub affected: Vec<FunctionRef<'a>>,
    /// The entry points that reach it.
    pub entry_points: Vec<Summary<'a>>,
    /// Why the lists may be short.
    #[serde(flatten)]
    pub caveats: &'a Caveats,
}

/// A function and its effects.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Summary<'a> {
    /// The function.
    #[serde(rename = "fn")]
    pub function: FunctionRef<'a>,
    /// Everything it does.
    pub inferred: EffectList,
}

/// What a change to the function that `name` matches can reach.
pub fn impact<'a>(analysis: &'a Analysis, name: &str) -> Result<Impact<'a>, QueryError> {
    if analysis.skipped_calls() {
        return Err(QueryError::NoCallgraph);
    }
    let namesakes = analysis.find_namesakes(name, crate::EffectSet::REAL)?;
    let (function, mut affected) = (namesakes[0], analysis.with_callers(&namesakes));
    let entry_points = affected.iter().filter(|f| f.is_entry_point());
    let entry_points = entry_points.map(|&function| Summary { function, inferred: function.inferred() }).collect();
    affected.retain(|caller| !namesakes.contains(caller) && !caller.is_pure());
    Ok(Impact { function, affected_count: affected.len(), affected, entry_points, caveats: analysis.caveats() })
}

impl Analysis {
    /// These functions and all that reach them, sorted.
    pub(crate) fn with_callers(&self, functions: &[FunctionRef<'_>]) -> Vec<FunctionRef<'_>> {
        let nodes = Walker::new(self).climb(functions.iter().flat_map(|function| function.nodes()), |_| true);
        let callers = nodes.into_iter().filter_map(|node| self.graph.owner(node));
        self.sorted(callers.chain(functions.iter().map(|function| function.id)))
    }

    /// The lines that call any of `functions`, or anything of `outside`.
    pub(crate) fn calls_to(&self, functions: &[FunctionRef<'_>], outside: &Outside) -> Trail<'_> {
        let mut targets: FxHashSet<u32> = functions.iter().flat_map(|function| function.nodes()).collect();
        targets.extend(&outside.nodes);
        let site = &|_, site: &crate::graph::SiteRecord| outside.apis.contains(&site.api);
        let mut trail = Trail::new(self, Quarry { site, node: &|node| targets.contains(&node), ..Quarry::NOTHING });
        trail.causes.extend(outside.traced.iter().flatten());
        trail
    }
}
