//! The lines of one package at which effects start.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::concern::is_private;
use super::{Ability, When};
use crate::analysis::{Cause, Descent, Quarry, Trail};
use crate::graph::SiteRecord;
use crate::{Access, Analysis, Chain, EffectSet, FunctionRef, Mark, Place};

/// A line of a package that performs an effect, itself or through other packages.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Source<'a> {
    /// The package.
    pub package: &'a str,
    /// When the line runs.
    pub when: When,
    /// What it does.
    pub effect: Mark,
    /// The function that holds it.
    #[serde(rename = "fn", skip_serializing_if = "str::is_empty")]
    pub function: &'a str,
    /// The line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loc: Option<Place<'a>>,
    /// The function that it ends in.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub api: &'a str,
    /// Whether it reads or writes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub access: Option<Access>,
    /// Its known hosts, programs, paths, tables or variables.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub literals: Vec<&'a str>,
    /// Why it is `Unknown`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<&'a str>,
    /// The calls from where the code is entered, through the line, to the API.
    pub chain: Chain<'a>,
}

/// A source, with its place in the graph.
#[derive(Clone, Debug)]
pub(super) struct Found<'a> {
    pub(super) source: Source<'a>,
    /// The copies of its function that hold the line.
    pub(super) nodes: Vec<u32>,
    /// The function that its chain starts at, unless that is the loader.
    pub(super) head: Option<FunctionRef<'a>>,
    /// Whether it reads credentials or the home directory.
    pub(super) private: bool,
}

/// The part of a graph that is one package's code.
pub(super) struct Region<'a, 'r> {
    pub(super) analysis: &'a Analysis,
    pub(super) package: &'a str,
    pub(super) inside: &'r dyn Fn(u32) -> bool,
    /// Whether what a node does counts for the package that calls it.
    pub(super) open: &'r dyn Fn(u32) -> bool,
    /// Whether a site elsewhere calls the package. One that has a model shows no line of its own.
    pub(super) is_called_at: &'r dyn Fn(&SiteRecord) -> bool,
}

impl<'a> Region<'a, '_> {
    /// Every source that `descent` reached.
    pub(super) fn all(&self, when: When, descent: &Descent) -> Vec<Found<'a>> {
        let present: EffectSet = self.analysis.graph.sites.items.iter().map(SiteRecord::mark).collect();
        present.iter().flat_map(|mark| self.sources(&Ability::any(mark), when, descent)).collect()
    }

    /// The sources of one ability that `descent` reached, nearest first.
    pub(super) fn sources(&self, ability: &Ability, when: When, descent: &Descent) -> Vec<Found<'a>> {
        let (analysis, graph) = (self.analysis, &self.analysis.graph);
        // One call can end in many sites, and the gravest is the one to show.
        let grades: [&dyn Fn(&SiteRecord) -> bool; 3] =
            [&|site| is_private(graph, site), &|site| Ability::WRITE.is_at(graph, site), &|_| true];
        let mut lines: BTreeMap<_, (_, Found<'a>)> = BTreeMap::new();
        for (grade, has_grade) in grades.into_iter().enumerate() {
            let wanted = |site: &SiteRecord| ability.is_at(graph, site) && has_grade(site);
            if !graph.sites.items.iter().any(wanted) {
                continue;
            }
            let below = Quarry { site: &|_, site| wanted(site), open: self.open, ..Quarry::NOTHING };
            let calls = |node, site: &SiteRecord| !(self.inside)(node) && (self.is_called_at)(site) && wanted(site);
            let calls = Quarry { site: &calls, ..Quarry::NOTHING };
            for trail in [Trail::within(analysis, below, self.inside), Trail::within(analysis, calls, |_| true)] {
                let mut causes: Vec<Cause> = trail.causes.clone();
                causes.retain(|cause| descent.cost(cause.node).is_some());
                causes.sort_by_key(|cause| descent.cost(cause.node));
                for cause in causes {
                    let (function, loc) = (name(analysis, cause.node), graph.place(analysis.spot(cause)));
                    let (_, found) =
                        lines.entry((loc.map(|loc| (loc.file, loc.line)), function)).or_insert_with(|| {
                            let route = descent.route(cause.node);
                            let start = route.first().map_or(cause.node, |&(node, _)| node);
                            let source = Source::new(self.package, when, ability.effect, trail.chain(&route, cause));
                            let found = Found {
                                source: Source { function, loc, ..source },
                                nodes: Vec::new(),
                                head: graph.owner(start).map(|id| analysis.at(id)),
                                private: grade == 0,
                            };
                            (descent.cost(cause.node), found)
                        });
                    found.nodes.push(cause.node);
                    let operation = trail.chain(&[], cause).operation;
                    found.source.literals.extend(operation.into_iter().flat_map(|operation| operation.destinations));
                }
            }
        }
        let mut lines: Vec<_> = lines.into_values().collect();
        lines.sort_by_key(|(cost, _)| *cost);
        let tidy = |(_, mut found): (_, Found<'a>)| {
            found.source.literals.sort_unstable();
            found.source.literals.dedup();
            found
        };
        lines.into_iter().map(tidy).collect()
    }
}

impl<'a> Source<'a> {
    /// Its file and line, which are what tell one source from another.
    pub(super) fn line(&self) -> Option<(&'a str, u32)> {
        self.loc.map(|loc| (loc.file, loc.line))
    }

    /// The last line of its chain that is not the standard library's.
    pub(super) fn end(&self) -> Option<Place<'a>> {
        self.chain.hops.iter().rev().filter(|hop| hop.package != "std").find_map(|hop| hop.loc)
    }

    pub(super) fn new(package: &'a str, when: When, effect: Mark, chain: Chain<'a>) -> Source<'a> {
        let operation = chain.operation.as_ref();
        Source {
            package,
            when,
            effect,
            function: "",
            loc: None,
            api: operation.map_or("", |operation| operation.api),
            access: operation.and_then(|operation| operation.access),
            literals: Vec::new(),
            why: operation.and_then(|operation| operation.why),
            chain,
        }
    }
}

/// The name of the function that a node is part of.
pub(super) fn name(analysis: &Analysis, node: u32) -> &str {
    let graph = &analysis.graph;
    match graph.owner(node) {
        Some(id) => analysis.at(id).name(),
        None => graph.text(graph.nodes[node as usize].name).trim_end_matches("::{closure}"),
    }
}
