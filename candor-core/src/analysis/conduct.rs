//! Works out each function's [`Conduct`].

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::{Analysis, Details, FunctionRef, LiteralKind};
use crate::graph::{SiteRecord, Spot, Sym};
use crate::report::{Conduct, Lines, Own};
use crate::solve::{Facts, Gathered, gather};
use crate::{Access, Binding, EdgeKind, Effect, Mark};

/// What a site does, with one of its literals or else the empty string.
type Act = (Mark, Option<Access>, Sym);

/// How one function reaches another.
#[derive(Default)]
struct Calls {
    places: BTreeSet<Spot>,
    /// Whether any of them names it outright.
    any_static: bool,
    /// Whether any reaches it as one of the impls that a `dyn` or a type parameter may stand for.
    any_port: bool,
    /// Whether any runs it on a type that is written out.
    any_concrete: bool,
    any_handed: bool,
    /// Whether any runs it on the spot.
    any_runs: bool,
}

pub(crate) struct Conducts<'a> {
    analysis: &'a Analysis,
    /// For each external node, what is done below it before the workspace is entered again.
    outside: OnceCell<Gathered<Act>>,
}

impl Conduct {
    /// The part that a function's declaration gives.
    pub(crate) fn declared(function: FunctionRef<'_>) -> Conduct {
        Conduct {
            binary: function.binary().into(),
            implements: function.implements().into(),
            signature: function.signature().into(),
            ..Conduct::default()
        }
    }
}

impl<'a> Conducts<'a> {
    pub(crate) fn new(analysis: &'a Analysis) -> Conducts<'a> {
        Conducts { analysis, outside: OnceCell::new() }
    }

    pub(crate) fn of(&self, function: FunctionRef<'a>, details: &Details<'a>) -> Cow<'a, Conduct> {
        if let Some(stated) = &self.analysis.stated {
            return stated.conduct.get(&function.id).map_or_else(Cow::default, Cow::Borrowed);
        }
        let mut conduct =
            Conduct { lines: self.lines(function), own: self.own(function, details), ..Conduct::declared(function) };
        for (callee, calls) in self.calls(function, details) {
            conduct.repeated.extend((calls.places.len() > 1).then(|| (callee.into(), calls.places.len() as u32)));
            conduct.indirect.extend((!calls.any_static).then(|| callee.into()));
            conduct.ports.extend((calls.any_port && !calls.any_concrete).then(|| callee.into()));
            conduct.handed.extend((calls.any_handed && !calls.any_runs).then(|| callee.into()));
        }
        Cow::Owned(conduct)
    }

    fn acts(&self, site: &'a SiteRecord) -> impl Iterator<Item = Act> + use<'a> {
        let literals = self.analysis.graph.literals.of(site.literals);
        let none = literals.is_empty().then(Sym::default);
        // This keeps SQL that is not known apart from connecting, which has no kind of access either.
        let is_query = site.mark() == Effect::Db.into() && (site.is_opaque() || !literals.is_empty());
        let access = site.access().or(is_query.then_some(Access::Write));
        literals.iter().copied().chain(none).map(move |literal| (site.mark(), access, literal))
    }

    fn performs_outside(&self, node: u32) -> bool {
        self.analysis.graph.is_external(node) && self.analysis.solution.own[node as usize] != Facts::NONE
    }

    fn outside(&self) -> &Gathered<Act> {
        let graph = &self.analysis.graph;
        self.outside.get_or_init(|| {
            let follow = |node| self.performs_outside(node);
            gather(&graph.callees, graph.node_ids().filter(|&node| follow(node)), follow, |node, acts| {
                acts.extend(graph.sites.of(node).iter().flat_map(|site| self.acts(site)));
            })
        })
    }

    fn lines(&self, function: FunctionRef<'a>) -> Vec<Lines> {
        let graph = &self.analysis.graph;
        let mut groups: BTreeMap<_, (BTreeSet<&str>, BTreeSet<Spot>)> = BTreeMap::new();
        let mut add = |api: Sym, spot: Spot, (effect, access, literal): Act| {
            let (to, spots) = groups.entry((effect, graph.text(api), access)).or_default();
            to.extend(Some(graph.text(literal)).filter(|text| !text.is_empty()));
            spots.insert(spot);
        };
        for node in function.nodes() {
            for site in graph.sites.of(node) {
                self.acts(site).for_each(|act| add(site.api, site.spot, act));
            }
            for (edge, to) in graph.edges_of(node).filter(|&(_, to)| self.performs_outside(to)) {
                let (api, spot) = (graph.nodes[to as usize].name, graph.edges[edge as usize].spot);
                self.outside().of(to).for_each(|act| add(api, spot, act));
            }
        }
        let lines = groups.into_iter().map(|((effect, api, access), (to, spots))| {
            let to = to.into_iter().map(String::from).collect();
            Lines { effect, api: api.into(), access, to, count: spots.len() as u32 }
        });
        lines.collect()
    }

    /// For each callee that is not pure.
    fn calls(&self, function: FunctionRef<'a>, details: &Details<'a>) -> BTreeMap<&'a str, Calls> {
        let (analysis, graph) = (self.analysis, &self.analysis.graph);
        let edges = || {
            let of = move |node| graph.edges_of(node).map(move |(edge, to)| (node, &graph.edges[edge as usize], to));
            function.nodes().flat_map(of)
        };
        let handed: FxHashSet<u32> = edges().filter(|it| it.1.kind() == EdgeKind::HandOver).map(|it| it.2).collect();
        let mut all: BTreeMap<_, Calls> = BTreeMap::new();
        for (from, edge, to) in edges() {
            let (binding, is_direct) = (edge.binding(), !graph.is_external(to));
            let is_named = is_direct && edge.kind() != EdgeKind::Dispatch && binding != Binding::Given;
            let callees = details.entered_at(to).map(|id| analysis.at(id));
            for callee in callees.filter(|callee| callee.id != function.id && !callee.is_pure()) {
                let calls = all.entry(callee.name()).or_default();
                calls.places.insert(edge.spot);
                calls.any_static |= is_named && callee.implements().is_empty();
                // `Retry(repo).save()` names a decorator, and leaves the adapter to the caller.
                let is_decorator =
                    is_direct && binding == Binding::PassedOn && callee.record().declaration != Sym::default();
                let is_open = edge.kind() == EdgeKind::Dispatch || binding == Binding::Given || is_decorator;
                calls.any_port |= is_open && !callee.implements().is_empty();
                calls.any_concrete |= is_named && !is_open && edge.kind() == EdgeKind::Call;
                let is_handed = edge.kind() == EdgeKind::HandOver || handed.contains(&from);
                calls.any_handed |= is_handed;
                // A dependency that is handed a function leads to it as well.
                calls.any_runs |= !is_handed && is_direct;
            }
        }
        all
    }

    /// A dependency passes on all that it is handed, and knows the workspace's code only from that.
    fn binding(&self, from: u32, edge: u32, to: u32) -> Binding {
        let graph = &self.analysis.graph;
        match &graph.edges[edge as usize] {
            edge if !graph.is_external(from) || edge.kind() == EdgeKind::Dispatch => edge.binding(),
            _ if graph.is_external(to) => Binding::PassedOn,
            _ => Binding::Given,
        }
    }

    /// What it does without what its callers hand it, if they hand it anything.
    fn own(&self, function: FunctionRef<'a>, details: &Details<'a>) -> Option<Own> {
        let Analysis { graph, solution, .. } = self.analysis;
        let is_given = |site: &SiteRecord| site.is(SiteRecord::GIVEN);
        function.nodes().find(|&node| {
            let mut bindings = graph.edges_of(node).map(|(edge, to)| self.binding(node, edge, to));
            bindings.any(|binding| matches!(binding, Binding::Given | Binding::PassedOn))
                || graph.sites.of(node).iter().any(is_given)
        })?;
        let (mut facts, mut literals) = (Facts::NONE, Vec::new());
        let mut pending: Vec<u32> = function.nodes().collect();
        let mut seen: FxHashSet<u32> = pending.iter().copied().collect();
        while let Some(node) = pending.pop() {
            for site in graph.sites.of(node).iter().filter(|site| !is_given(site)) {
                facts |= self.analysis.site_facts(node, site);
                literals.extend(details.literals_of(site));
            }
            for (edge, to) in graph.edges_of(node) {
                let is_part = !graph.is_external(to) && graph.owner(to) == graph.owner(node);
                match self.binding(node, edge, to) {
                    Binding::Given => {}
                    Binding::Fixed | Binding::Joint if !is_part => {
                        facts |= solution.full[to as usize] | solution.own[to as usize];
                        literals.extend(details.literals().of(to));
                    }
                    Binding::Fixed | Binding::Joint | Binding::PassedOn => {
                        pending.extend(Some(to).filter(|&to| seen.insert(to)))
                    }
                }
            }
        }
        let destinations = |effect| {
            let found = literals.iter().filter(|(kind, _)| *kind == LiteralKind::guarded(effect));
            found.map(|&(_, literal)| graph.text(literal).into()).collect()
        };
        Some(Own {
            effects: facts.effects(),
            writes: facts.meets(Facts::possibly(Effect::Fs, Access::Write)),
            hosts: destinations(Effect::Net),
            cmds: destinations(Effect::Exec),
            writes_db: facts.meets(Facts::possibly(Effect::Db, Access::Write)),
            written: destinations(Effect::Db),
        })
    }
}
