//! A solved program: the one representation behind reports, queries and gates.

mod account;
mod conduct;
mod details;
mod endpoints;
mod function;
mod ports;
mod rank;
mod reach;
mod running;
mod service;
mod traces;
mod trail;
mod walk;

use std::collections::BTreeSet;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

pub(crate) use account::Account;
pub use account::Caveats;
pub use details::Surfaces;
pub(crate) use details::{Details, uncovered_package};
pub(crate) use endpoints::{Endpoint, Handlers};
pub use function::FunctionRef;
pub(crate) use ports::Ports;
pub(crate) use rank::{Rank, RankedTrail};
pub(crate) use running::Running;
pub use traces::{Trace, TracedCall, Traces};
pub(crate) use trail::{Cause, Quarry, Step, Trail};
pub use trail::{Chain, Hop, Operation};
pub(crate) use walk::{Descent, Walker, flags};

use crate::graph::{Lists, SiteRecord, Sym};
use crate::report::Partners;
use crate::solve::{Facts, Solution};
use crate::surface::host;
use crate::{CallGraph, EffectList, Mark};

/// What every function of a program does.
///
/// It comes from a graph ([`solve`](Self::solve)) or from any engine's reports
/// ([`from_reports`](Self::from_reports)), and answers the same questions either way.
#[derive(Debug)]
pub struct Analysis {
    pub(crate) graph: CallGraph,
    pub(crate) solution: Solution,
    /// The solution, summed up by function.
    pub(crate) rows: Solution,
    /// For each node, the nodes with an edge to it.
    pub(crate) callers: Lists<u32>,
    /// For each function, its nodes.
    pub(crate) nodes: Lists<u32>,
    pub(crate) partners: Partners,
    /// The partners' hosts, as they are compared.
    bare_partners: BTreeSet<String>,
    /// Present when the analysis was read from reports.
    pub(crate) stated: Option<Stated>,
    traces: Traces,
    accounts: OnceLock<Vec<Account>>,
    caveats: OnceLock<Caveats>,
    service: OnceLock<Box<Analysis>>,
    cuts: OnceLock<Box<ports::Cut>>,
    /// In the analysis of a service, the first function that stands for a route.
    first_route: Option<u32>,
}

/// What reports say that a graph has no place for. Their graph has one node for each function,
/// with the function's id.
#[derive(Debug, Default)]
pub(crate) struct Stated {
    pub(crate) accounts: Vec<Account>,
    /// For each function, its transitive literals.
    pub(crate) literals: Lists<(details::Kind, Sym)>,
    /// The effects outside our vocabulary: inferred, then direct.
    pub(crate) foreign: FxHashMap<u32, [EffectList; 2]>,
    /// How many lines perform an effect directly, where that is more than one.
    pub(crate) site_counts: FxHashMap<(u32, Mark), u32>,
    pub(crate) conduct: FxHashMap<u32, crate::report::Conduct>,
    /// By package and name.
    pub(crate) asks: FxHashMap<u32, std::collections::BTreeMap<String, String>>,
    pub(crate) lacks_conduct: bool,
    pub(crate) lacks_written: bool,
    pub(crate) lacks_routes: bool,
    /// Each with its package.
    pub(crate) routes: Vec<(u32, crate::report::RouteEntry)>,
    /// The reasons of refusal markers that cover the reports.
    pub(crate) refusals: Vec<String>,
    /// Whether the sidecars' calls were left out.
    pub(crate) names_only: bool,
}

pub(crate) use conduct::Conducts;
pub(crate) use details::Kind as LiteralKind;

impl Analysis {
    /// Solves a graph, in time linear in its size.
    pub fn solve(graph: CallGraph) -> Analysis {
        Analysis::solve_with(graph, Partners::default())
    }

    /// Solves a graph, classing the hosts of `partners` as `known-partner`.
    pub fn solve_with(graph: CallGraph, partners: Partners) -> Analysis {
        let callers = graph.callees.reversed();
        let bare_partners = partners.hosts.iter().map(|partner| host::bare(partner)).collect();
        let of_site = |_, site: &SiteRecord| Facts::of_site(&graph, site, &bare_partners);
        let solution = Solution::new(&graph, &callers, of_site, |_| Facts::NONE);
        Analysis { partners, bare_partners, ..Analysis::assemble(graph, callers, solution, None) }
    }

    pub(crate) fn assemble(
        graph: CallGraph,
        callers: Lists<u32>,
        solution: Solution,
        stated: Option<Stated>,
    ) -> Analysis {
        let owners = graph.node_ids().filter_map(|node| Some((graph.owner(node)?, node)));
        let nodes = Lists::group(graph.functions.len(), owners);
        Analysis {
            rows: solution.by_function(&nodes),
            graph,
            solution,
            callers,
            nodes,
            partners: Partners::default(),
            bare_partners: BTreeSet::new(),
            stated,
            traces: Traces::default(),
            accounts: OnceLock::new(),
            caveats: OnceLock::new(),
            service: OnceLock::new(),
            cuts: OnceLock::new(),
            first_route: None,
        }
    }

    /// The graph that was solved, or the one that the reports describe.
    pub fn graph(&self) -> &CallGraph {
        &self.graph
    }

    /// Whether this was read from reports, which lack call sites and may lack pure functions.
    pub fn is_from_reports(&self) -> bool {
        self.stated.is_some()
    }

    /// Every function that is known by name, in no particular order.
    pub fn functions(&self) -> impl Iterator<Item = FunctionRef<'_>> + Clone {
        (0..self.graph.functions.len() as u32).map(|id| self.at(id))
    }

    /// The function with exactly this name, with or without its qualifier; of several the first.
    pub fn function(&self, name: &str) -> Option<FunctionRef<'_>> {
        self.functions().find(|function| function.name() == name || function.bare_name() == name)
    }

    pub(crate) fn at(&self, id: u32) -> FunctionRef<'_> {
        FunctionRef { analysis: self, id }
    }

    /// The functions that `nodes` belong to, sorted.
    pub(crate) fn owners(&self, nodes: impl IntoIterator<Item = u32>) -> Vec<FunctionRef<'_>> {
        self.sorted(nodes.into_iter().filter_map(|node| self.graph.owner(node)))
    }

    /// The functions with these ids, sorted and without repeats.
    pub(crate) fn sorted(&self, ids: impl IntoIterator<Item = u32>) -> Vec<FunctionRef<'_>> {
        let mut ids: Vec<u32> = ids.into_iter().collect();
        // Ids mostly follow names already, so this makes the costly sort nearly linear.
        ids.sort_unstable();
        ids.dedup();
        let mut functions: Vec<_> = ids.into_iter().map(|id| self.at(id)).collect();
        functions.sort();
        functions
    }

    /// The functions that pass `test`, sorted.
    pub(crate) fn select(&self, test: impl Fn(FunctionRef<'_>) -> bool) -> Vec<FunctionRef<'_>> {
        self.sorted(self.functions().filter(|&function| test(function)).map(|function| function.id))
    }

    pub(crate) fn site_facts(&self, node: u32, site: &SiteRecord) -> Facts {
        let lacks_detail = site.mark() != Mark::Unknown || site.is(SiteRecord::INHERITED);
        if self.stated.is_some() && lacks_detail {
            // A report has classes and access kinds for whole functions only.
            self.solution.full[node as usize] & Facts::about(site.mark())
        } else {
            Facts::of_site(&self.graph, site, &self.bare_partners)
        }
    }
}

impl Solution {
    pub(crate) fn by_function(&self, nodes: &Lists<u32>) -> Solution {
        let sum = |facts: &[Facts]| {
            let row = |id| nodes.of(id).iter().map(|&node| facts[node as usize]).collect::<Facts>().settled();
            (0..nodes.len() as u32).map(row).collect()
        };
        Solution { own: sum(&self.own), full: sum(&self.full) }
    }
}
