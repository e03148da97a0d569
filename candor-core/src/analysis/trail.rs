//! The lines of the workspace that lead straight to something, and the chains that show how.

use std::collections::VecDeque;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Analysis, Descent};
use crate::graph::{NO_FUNCTION, SiteRecord, Spot};
use crate::json::is_default;
use crate::{Access, EdgeKind, Mark, Place};

/// A chain of calls, from a function down to what it does.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Chain<'a> {
    /// The functions on the way, outermost first.
    pub hops: Vec<Hop<'a>>,
    /// The call that the last one makes; absent when the chain ends at a function.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation: Option<Operation<'a>>,
}

/// One function of a [`Chain`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Hop<'a> {
    /// Its name.
    #[serde(rename = "fn")]
    pub name: &'a str,
    /// Its package.
    pub package: &'a str,
    /// Whether it lies in a dependency.
    #[serde(skip_serializing_if = "is_default")]
    pub external: bool,
    /// Where it makes the next call; failing that, where it is defined.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loc: Option<Place<'a>>,
    /// How it reaches the next hop.
    pub kind: EdgeKind,
}

/// A call that performs an effect, or that could not be resolved.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Operation<'a> {
    /// What it does.
    pub effect: Mark,
    /// The function called. Reports do not hold it.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub api: &'a str,
    /// Whether it reads or writes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub access: Option<Access>,
    /// Its known hosts, programs, paths or tables.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub destinations: Vec<&'a str>,
    /// Where a destination that is not known comes from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opaque: Option<&'a str>,
    /// Why it is `Unknown`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<&'a str>,
    /// Whether a report vouches for it, so that the call itself was not seen.
    #[serde(skip_serializing_if = "is_default")]
    pub inherited: bool,
    /// Whether the function is only made into a value, for other code to call.
    #[serde(rename = "handedOver", skip_serializing_if = "is_default")]
    pub handed_over: bool,
    /// Whether it happens as a value is dropped.
    #[serde(rename = "onDrop", skip_serializing_if = "is_default")]
    pub on_drop: bool,
}

/// What a [`Trail`] looks for.
#[derive(Clone, Copy)]
pub(crate) struct Quarry<'q> {
    pub(crate) site: &'q dyn Fn(u32, &SiteRecord) -> bool,
    pub(crate) node: &'q dyn Fn(u32) -> bool,
    /// Whether a node may be a cause, or lie between one and the quarry.
    pub(crate) open: &'q dyn Fn(u32) -> bool,
}

impl Quarry<'_> {
    pub(crate) const NOTHING: Quarry<'static> = Quarry { site: &|_, _| false, node: &|_| false, open: &|_| true };
}

/// A site or an edge of a graph, or a call that a frontend traced, by index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Site(u32),
    Edge(u32),
    Traced { trace: u32, call: u32 },
}

/// A line of a workspace node that reaches the quarry through external nodes only.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cause {
    pub(crate) node: u32,
    pub(crate) step: Step,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lead {
    Nowhere,
    Arrived,
    Site(u32),
    Node(u32),
    Edge(u32),
}

pub(crate) struct Trail<'a> {
    analysis: &'a Analysis,
    pub(crate) causes: Vec<Cause>,
    /// For each node on the way, the next step of a shortest way to the quarry.
    pub(super) leads: Vec<Lead>,
}

impl<'a> Trail<'a> {
    /// Linear time. A function's calls to its own nodes are no cause.
    pub(crate) fn new(analysis: &'a Analysis, quarry: Quarry<'_>) -> Trail<'a> {
        Trail::within(analysis, quarry, |node| !analysis.graph.is_external(node))
    }

    /// Takes the nodes that are `inside` for the workspace, and so finds the causes among them.
    pub(crate) fn within(analysis: &'a Analysis, quarry: Quarry<'_>, inside: impl Fn(u32) -> bool) -> Trail<'a> {
        let graph = &analysis.graph;
        let mut leads = vec![Lead::Nowhere; graph.nodes.len()];
        // The one workspace function that a node leads to, if it leads to nothing else.
        let mut only = vec![NO_FUNCTION; graph.nodes.len()];
        let mut causes = Vec::new();
        let mut queue = VecDeque::new();
        for node in graph.node_ids() {
            let mut sites = graph.sites_of(node).filter(|(_, site)| (quarry.open)(node) && (quarry.site)(node, site));
            if inside(node) {
                causes.extend(sites.map(|(site, _)| Cause { node, step: Step::Site(site) }));
            } else if let Some((site, _)) = sites.next() {
                leads[node as usize] = Lead::Site(site);
            }
            if (quarry.node)(node) {
                leads[node as usize] = Lead::Arrived;
                only[node as usize] = graph.nodes[node as usize].function;
            }
            if leads[node as usize] != Lead::Nowhere {
                queue.push_back(node);
            }
        }
        let mut suspects = Vec::new();
        while let Some(node) = queue.pop_front() {
            for &caller in analysis.callers.of(node).iter().filter(|&&caller| (quarry.open)(caller)) {
                let at = caller as usize;
                if inside(caller) {
                    suspects.push(caller);
                } else if leads[at] == Lead::Nowhere {
                    (leads[at], only[at]) = (Lead::Node(node), only[node as usize]);
                    queue.push_back(caller);
                } else if only[at] != NO_FUNCTION && only[at] != only[node as usize] {
                    only[at] = NO_FUNCTION;
                    queue.push_back(caller);
                }
            }
        }
        suspects.sort_unstable();
        suspects.dedup();
        for node in suspects {
            let own = graph.nodes[node as usize].function;
            let comes_back = |to: u32| own != NO_FUNCTION && only[to as usize] == own;
            let leading =
                graph.edges_of(node).filter(|&(_, to)| leads[to as usize] != Lead::Nowhere && !comes_back(to));
            causes.extend(leading.map(|(edge, _)| Cause { node, step: Step::Edge(edge) }));
        }
        Trail { analysis, causes, leads }
    }

    /// Every site of `mark`.
    pub(crate) fn to_sites(analysis: &'a Analysis, mark: Mark) -> Trail<'a> {
        Trail::new(analysis, Quarry { site: &|_, site| site.mark() == mark, ..Quarry::NOTHING })
    }

    pub(crate) fn cause_nodes(&self) -> impl Iterator<Item = u32> {
        self.causes.iter().map(|cause| cause.node)
    }

    /// The causes that `descent` reached, nearest first, and one for each place in a function.
    pub(crate) fn below(&self, descent: &Descent) -> Vec<Cause> {
        let analysis = self.analysis;
        let line = |cause: &Cause| (analysis.graph.owner(cause.node), analysis.spot(*cause));
        let unwinds = |cause: &Cause| analysis.kind(cause.step) == EdgeKind::Unwind;
        let mut found: Vec<Cause> = self.causes.iter().copied().filter(|c| descent.cost(c.node).is_some()).collect();
        found.sort_by_key(|cause| (line(cause), unwinds(cause), descent.cost(cause.node)));
        found.dedup_by_key(|cause| line(cause));
        found.sort_by_key(|cause| (unwinds(cause), descent.cost(cause.node)));
        found
    }

    /// The chain that follows `route` to the cause, and goes on to the quarry.
    pub(crate) fn chain(&self, route: &[(u32, u32)], cause: Cause) -> Chain<'a> {
        let graph = &self.analysis.graph;
        let mut steps: Vec<_> = route.iter().map(|&(node, edge)| (node, Some(Step::Edge(edge)))).collect();
        steps.push((cause.node, Some(cause.step)));
        while let Some(&(_, Some(Step::Edge(edge)))) = steps.last() {
            let node = graph.callees.items[edge as usize];
            steps.push((
                node,
                match self.leads[node as usize] {
                    Lead::Site(site) => Some(Step::Site(site)),
                    Lead::Edge(edge) => Some(Step::Edge(edge)),
                    Lead::Node(next) => {
                        let edges =
                            graph.edges_of(node).filter(|&(_, to)| to == next).map(|(edge, _)| Step::Edge(edge));
                        edges.min_by_key(|&step| self.analysis.kind(step))
                    }
                    Lead::Arrived | Lead::Nowhere => None,
                },
            ));
        }
        self.analysis.chain(&steps)
    }
}

impl Analysis {
    /// Where a cause lies; failing that, where its function is defined.
    pub(crate) fn spot(&self, cause: Cause) -> Spot {
        let spot = match cause.step {
            Step::Site(site) => self.graph.sites.items[site as usize].spot,
            Step::Edge(edge) => self.graph.edges[edge as usize].spot,
            Step::Traced { trace, call } => self.traced_call(trace, call).spot(),
        };
        if spot.file == Spot::default().file { self.definition(cause.node) } else { spot }
    }

    /// The chain through these nodes, each with the step that leaves it.
    pub(crate) fn chain(&self, steps: &[(u32, Option<Step>)]) -> Chain<'_> {
        let mut hops: Vec<Hop<'_>> = Vec::new();
        for &(node, step) in steps {
            let record = &self.graph.nodes[node as usize];
            let function = self.graph.owner(node).map(|id| self.at(id));
            let spot = step.map_or(self.definition(node), |step| self.spot(Cause { node, step }));
            let mut hop = Hop {
                name: function.map_or(self.graph.text(record.name), |f| f.name()),
                package: function.map_or(self.graph.text(record.package), |f| f.package()),
                external: function.is_none(),
                loc: self.graph.place(spot),
                kind: step.map_or(EdgeKind::Call, |step| self.kind(step)),
            };
            // A closure counts as its parent, and its line is the one that says more.
            if let Some(parent) = hops.pop_if(|last| (last.name, last.package) == (hop.name, hop.package))
                && matches!(parent.kind, EdgeKind::Unwind | EdgeKind::Message)
            {
                hop.kind = parent.kind;
            }
            hops.push(hop);
        }
        if let Some(&(_, Some(Step::Traced { trace, call }))) = steps.last() {
            hops.extend(self.traced_call(trace, call).route.iter().map(|name| {
                let package = name.split_once("::").map_or("std", |(package, _)| package);
                Hop { name, package, external: true, loc: None, kind: EdgeKind::Call }
            }));
        }
        let operation = match steps.last() {
            Some(&(_, Some(Step::Site(site)))) => Some(self.operation(&self.graph.sites.items[site as usize])),
            _ => None,
        };
        Chain { hops, operation }
    }

    fn operation(&self, site: &SiteRecord) -> Operation<'_> {
        let why = Some(self.graph.text(site.why)).filter(|why| !why.is_empty());
        Operation {
            effect: site.mark(),
            api: self.graph.text(site.api),
            access: site.access(),
            destinations: self.graph.literals_of(site).collect(),
            opaque: why.filter(|_| site.is_opaque()),
            why: why.filter(|_| !site.is_opaque()),
            inherited: site.is(SiteRecord::INHERITED),
            handed_over: site.is(SiteRecord::HANDED_OVER),
            on_drop: site.is(SiteRecord::ON_DROP),
        }
    }

    fn definition(&self, node: u32) -> Spot {
        self.graph.owner(node).map_or(Spot::default(), |id| self.at(id).record().spot)
    }

    fn kind(&self, step: Step) -> EdgeKind {
        match step {
            Step::Site(_) | Step::Traced { .. } => EdgeKind::Call,
            Step::Edge(edge) => self.graph.edges[edge as usize].kind(),
        }
    }
}
