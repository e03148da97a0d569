//! A whole program, laid out for a page to draw.
//!
//! Every chain of every function would be quadratic in the size of the program. An [`Atlas`] holds
//! their pieces instead: the calls that lead to an effect, and the lines where those end.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::analysis::{Cause, Details, Handlers, RankedTrail, Running, Step, Walker};
use crate::json::is_default;
use crate::query::{self, Audit};
use crate::report::Work;
use crate::solve::Plane;
use crate::{Analysis, EdgeKind, EffectList, EffectSet, FunctionRef, Hop, Operation, Place, Scope, Surfaces, names};

/// The answer of [`atlas`]. Its numbers are indices into its own lists.
#[derive(Clone, Debug, Serialize)]
pub struct Atlas<'a> {
    /// The program's profile.
    pub audit: Audit<'a>,
    /// Every function that is known by name, sorted.
    pub functions: Vec<Entry<'a>>,
    /// The service's routes, unless this was read from reports.
    pub routes: Vec<Route<'a>>,
    /// The part of the call graph that lies between a function and a line with an effect.
    pub nodes: Vec<Node<'a>>,
    /// Each distinct step of a chain.
    pub hops: Vec<Hop<'a>>,
}

/// One route of an [`Atlas`].
#[derive(Clone, Debug, Serialize)]
pub struct Route<'a> {
    /// What it does.
    #[serde(flatten)]
    pub row: query::RouteRow<'a>,
    /// The function that is its handler or holds it, unless that lies in a dependency.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<usize>,
    /// What it does without the work that it triggers, if it triggers any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<Work<&'a str>>,
}

/// One function of an [`Atlas`].
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry<'a> {
    /// The function.
    #[serde(rename = "fn")]
    pub function: FunctionRef<'a>,
    /// Its package.
    pub package: &'a str,
    /// The modules that hold it, outermost first.
    pub module: Vec<&'a str>,
    /// Where it is defined.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loc: Option<Place<'a>>,
    /// Whether the runtime calls it.
    #[serde(skip_serializing_if = "is_default")]
    pub entry_point: bool,
    /// Whether it has no effect, and nothing below it is in doubt. A report can leave doubt with no `Unknown`.
    #[serde(skip_serializing_if = "is_default")]
    pub pure: bool,
    /// Everything it does.
    pub inferred: EffectList,
    /// What it does without passing through another function of the workspace.
    pub direct: EffectList,
    /// The effects that it never runs: it only hands over code that has them.
    #[serde(skip_serializing_if = "is_default")]
    pub handed_over: EffectSet,
    /// Its known destinations.
    #[serde(flatten)]
    pub surfaces: Surfaces<'a>,
    /// The effects with a destination that is not known.
    #[serde(skip_serializing_if = "is_default")]
    pub incomplete: EffectSet,
    /// The other functions that it calls.
    pub callees: Vec<usize>,
}

/// A function in one of its contexts, or a dependency's code that leads back to the workspace.
#[derive(Clone, Debug, Serialize)]
pub struct Node<'a> {
    /// The function that it belongs to, unless it lies in a dependency.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<usize>,
    /// Its calls, each as the hop that leaves it, the node that is called, and the call's rank.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<(usize, usize, u8)>,
    /// Its lines that perform an effect.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<Line<'a>>,
}

/// A line that performs an effect, as `sites` lists them.
#[derive(Clone, Debug, Serialize)]
pub struct Line<'a> {
    /// The hop at the line, and then those through dependencies.
    pub hops: Vec<usize>,
    /// The call that does it.
    pub operation: Operation<'a>,
    /// As bits, what makes a chain tell less, such as a hand-over or a drop. The lowest is shown first.
    #[serde(skip_serializing_if = "is_default")]
    pub rank: u8,
}

#[derive(Default)]
struct Hops<'a> {
    all: Vec<Hop<'a>>,
    known: FxHashMap<(&'a str, &'a str, Option<Place<'a>>, EdgeKind), usize>,
}

impl<'a> Hops<'a> {
    fn intern(&mut self, hop: Hop<'a>) -> usize {
        *self.known.entry((hop.name, hop.package, hop.loc, hop.kind)).or_insert_with(|| {
            self.all.push(hop);
            self.all.len() - 1
        })
    }
}

/// All that a page needs to browse a program.
pub fn atlas(analysis: &Analysis) -> Atlas<'_> {
    let functions = analysis.select(|_| true);
    let rank: FxHashMap<u32, usize> = functions.iter().enumerate().map(|(at, function)| (function.id, at)).collect();
    let (details, running) = (Details::new(analysis), Running::new(analysis));
    let entry = |function| Entry {
        function,
        package: FunctionRef::package(function),
        module: names::module(function.name()),
        loc: function.place(),
        entry_point: function.is_entry_point(),
        pure: function.is_pure(),
        inferred: function.inferred(),
        direct: function.direct(),
        handed_over: running.handed_over(function),
        surfaces: details.surfaces(function),
        incomplete: function.facts().plane(Plane::Incomplete),
        callees: details.callees(function).iter().map(|id| rank[id]).collect(),
    };
    let mut hops = Hops::default();
    let nodes = nodes(analysis, &rank, &mut hops);
    Atlas {
        audit: query::audit(analysis, false),
        functions: functions.into_iter().map(entry).collect(),
        routes: routes(analysis, &rank),
        nodes,
        hops: hops.all,
    }
}

fn routes<'a>(analysis: &'a Analysis, rank: &FxHashMap<u32, usize>) -> Vec<Route<'a>> {
    let rows = query::routes(analysis, &Scope::default()).map(|answer| answer.routes).unwrap_or_default();
    let holder = |row: &query::RouteRow<'a>| names::split(row.handler).0;
    let handlers = Handlers::new(analysis, rows.iter().flat_map(|row| [row.handler, holder(row)]));
    let mut walker = Walker::new(analysis);
    let route = |row: query::RouteRow<'a>| {
        let function = handlers.of(row.handler, row.package).or_else(|| handlers.of(holder(&row), row.package));
        let request =
            row.triggered.is_some().then(|| analysis.work(&walker.descend([row.node], |it| analysis.acts(it))));
        Route { function: function.map(|function| rank[&function.id]), request, row }
    };
    rows.into_iter().map(route).collect()
}

fn nodes<'a>(analysis: &'a Analysis, rank: &FxHashMap<u32, usize>, hops: &mut Hops<'a>) -> Vec<Node<'a>> {
    let graph = &analysis.graph;
    let mut lines = lines(analysis, hops);
    let mut kept = Walker::new(analysis).climb(lines.keys().copied(), |_| true);
    kept.sort_unstable();
    let node = |&node: &u32| {
        let call = |(edge, to)| {
            let to = kept.binary_search(&to).ok()?;
            let hop = analysis.chain(&[(node, Some(Step::Edge(edge)))]).hops.pop()?;
            Some((hops.intern(hop), to, analysis.edge_rank(node, edge).0))
        };
        Node {
            function: graph.owner(node).map(|id| rank[&id]),
            calls: graph.edges_of(node).filter_map(call).collect(),
            lines: lines.remove(&node).unwrap_or_default(),
        }
    };
    kept.iter().map(node).collect()
}

/// By node, one line for each place and effect.
fn lines<'a>(analysis: &'a Analysis, hops: &mut Hops<'a>) -> BTreeMap<u32, Vec<Line<'a>>> {
    let mut lines: BTreeMap<u32, Vec<Line<'a>>> = BTreeMap::new();
    let present = analysis.functions().map(|function| function.facts().effects()).collect::<EffectSet>();
    for mark in present.iter() {
        let ranked = RankedTrail::new(analysis, mark);
        let place = |cause: &Cause| (cause.node, analysis.spot(*cause));
        let mut causes = ranked.trail.causes.clone();
        causes.sort_by_key(|cause| (place(cause), ranked.rank(*cause)));
        causes.dedup_by_key(|cause| place(cause));
        for cause in causes {
            let (chain, rank) = (ranked.trail.chain(&[], cause), ranked.rank(cause).0);
            let hops = chain.hops.into_iter().map(|hop| hops.intern(hop)).collect();
            lines.entry(cause.node).or_default().extend(chain.operation.map(|operation| Line {
                hops,
                operation,
                rank,
            }));
        }
    }
    lines
}

/// One module of [`outline`].
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// Everything that its functions do.
    pub inferred: EffectList,
    /// What they do themselves.
    pub direct: EffectList,
    /// The other modules that it takes an effect from, by calling them.
    pub calls: BTreeSet<String>,
}

/// The modules of [`query::map`], with the calls that carry effects between them.
pub fn outline(analysis: &Analysis) -> BTreeMap<String, Block> {
    let details = Details::new(analysis);
    let mut blocks: BTreeMap<String, Block> = BTreeMap::new();
    for function in analysis.functions().filter(|function| !function.is_pure()) {
        let (name, inferred) = (function.top_module(), function.inferred());
        let block = blocks.entry(name.clone()).or_default();
        block.inferred.merge(&inferred);
        block.direct.merge(&function.direct());
        let callees = details.callees(function).into_iter().map(|id| analysis.at(id));
        let sources = callees.filter(|callee| inferred.without(&callee.inferred()) != inferred);
        block.calls.extend(sources.map(FunctionRef::top_module).filter(|other| *other != name));
    }
    blocks
}
