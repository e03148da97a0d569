//! The parts of a function's row that are lists: literals, reasons and callees.
//!
//! They cost more than effects do, so each is solved only when it is first asked for.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Analysis, FunctionRef, Walker};
use crate::graph::{SiteRecord, Sym};
use crate::solve::{Facts, Gathered, gather};
use crate::{Access, Effect, Mark, surface};

/// Which list a literal belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Kind {
    Destination(Effect),
    /// A table that may be written, which is among the destinations too.
    Written,
    /// An uncovered package, or a reason that names one.
    Invisible,
}

/// The destinations that a function is known to reach, each list sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, JsonSchema)]
pub struct Surfaces<'a> {
    /// Hosts, as `host[:port]`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hosts: Vec<&'a str>,
    /// Programs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cmds: Vec<&'a str>,
    /// File paths.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<&'a str>,
    /// Database tables.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tables: Vec<&'a str>,
    /// Those of the tables that it may write.
    #[serde(skip)]
    pub(crate) written: Vec<&'a str>,
    /// Packages that it reaches and that could not be seen into.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub invisible: Vec<&'a str>,
}

impl<'a> Surfaces<'a> {
    /// The destinations of one effect.
    pub fn of(&self, effect: Effect) -> &[&'a str] {
        surface::pick(effect, [&self.hosts, &self.cmds, &self.paths, &self.tables])
    }

    /// The destinations of `effect` that the guard holds a function to.
    pub(crate) fn guarded(&self, effect: Effect) -> &[&'a str] {
        if effect == Effect::Db { &self.written } else { self.of(effect) }
    }
}

impl Kind {
    /// As in [`Surfaces::guarded`].
    pub(super) fn guarded(effect: Effect) -> Kind {
        if effect == Effect::Db { Kind::Written } else { Kind::Destination(effect) }
    }
}

/// The package that a `dep:` or `dep-stale:` reason names.
pub(crate) fn uncovered_package(reason: &str) -> Option<&str> {
    let rest = reason.strip_prefix("dep:").or_else(|| reason.strip_prefix("dep-stale:"))?;
    rest.split('#').next()
}

pub(crate) struct Details<'a> {
    analysis: &'a Analysis,
    /// The nodes of the functions that may be asked about; all of them when `None`.
    roots: Option<Vec<u32>>,
    /// Whether that is one function, for which a walk is cheaper than a set for every node below it.
    is_single: bool,
    literals: OnceCell<Gathered<(Kind, Sym)>>,
    reasons: OnceCell<Gathered<Sym>>,
    returns: OnceCell<Gathered<u32>>,
}

impl<'a> Details<'a> {
    pub(crate) fn new(analysis: &'a Analysis) -> Details<'a> {
        Details {
            analysis,
            roots: None,
            is_single: false,
            literals: OnceCell::new(),
            reasons: OnceCell::new(),
            returns: OnceCell::new(),
        }
    }

    /// Details that are solved for `functions` alone.
    pub(crate) fn of(analysis: &'a Analysis, functions: &[FunctionRef<'a>]) -> Details<'a> {
        let roots = Some(functions.iter().flat_map(|f| f.nodes()).collect());
        Details { roots, is_single: functions.len() == 1, ..Details::new(analysis) }
    }

    pub(crate) fn surfaces(&self, function: FunctionRef<'a>) -> Surfaces<'a> {
        let graph = &self.analysis.graph;
        let mut found = Surfaces::default();
        let mut add = |(kind, sym): (Kind, Sym)| {
            let text = graph.text(sym);
            match kind {
                Kind::Destination(Effect::Exec) => found.cmds.push(text),
                Kind::Destination(Effect::Fs) => found.paths.push(text),
                Kind::Destination(Effect::Db) => found.tables.push(text),
                Kind::Destination(_) => found.hosts.push(text),
                Kind::Written => found.written.push(text),
                Kind::Invisible => found.invisible.push(uncovered_package(text).unwrap_or(text)),
            }
        };
        match &self.analysis.stated {
            Some(stated) => stated.literals.of(function.id).iter().copied().for_each(add),
            None if function.is_pure() => {}
            None if self.is_single => {
                let below = Walker::new(self.analysis).descend(function.nodes(), |node| self.leads_to_literals(node));
                below.into_iter().flat_map(|node| self.literals_at(node)).for_each(add);
            }
            None => function.nodes().for_each(|node| self.literals().of(node).for_each(&mut add)),
        }
        let Surfaces { hosts, cmds, paths, tables, written, invisible } = &mut found;
        for list in [hosts, cmds, paths, tables, written, invisible] {
            list.sort_unstable();
            list.dedup();
        }
        found
    }

    /// The reasons of its direct `Unknown`, sorted.
    pub(crate) fn reasons(&self, function: FunctionRef<'a>) -> Vec<&'a str> {
        if !function.direct_set().has_unknown() {
            return Vec::new();
        }
        let Analysis { graph, solution, .. } = self.analysis;
        let unknown = |node: u32| solution.own[node as usize].has(Mark::Unknown);
        let gathered = self.reasons.get_or_init(|| {
            let follow = |to| graph.is_external(to) && unknown(to);
            gather(&graph.callees, self.roots().filter(|&node| unknown(node)), follow, |node, reasons| {
                let own = |site: &&SiteRecord| site.mark() == Mark::Unknown && !site.is(SiteRecord::INHERITED);
                reasons.extend(graph.sites.of(node).iter().filter(own).map(|site| site.why));
            })
        });
        let syms = function.nodes().flat_map(|node| gathered.of(node));
        let mut reasons: Vec<&str> = syms.map(|sym| graph.text(sym)).filter(|why| !why.is_empty()).collect();
        reasons.sort_unstable();
        reasons.dedup();
        reasons
    }

    /// The other workspace functions that it calls, directly or through external code, by id.
    pub(crate) fn callees(&self, function: FunctionRef<'a>) -> Vec<u32> {
        let graph = &self.analysis.graph;
        let called = function.nodes().flat_map(|node| graph.callees.of(node));
        let mut callees: Vec<u32> = called.flat_map(|&to| self.entered_at(to)).collect();
        callees.retain(|&callee| callee != function.id);
        callees.sort_unstable();
        callees.dedup();
        callees
    }

    /// The workspace function that a node is part of, or those that an external node leads back to.
    pub(crate) fn entered_at(&self, node: u32) -> impl Iterator<Item = u32> {
        let owner = self.analysis.graph.owner(node);
        owner.into_iter().chain(owner.is_none().then(|| self.returns().of(node)).into_iter().flatten())
    }

    /// The guarded destinations of `effect` that only some of the calls to a function lead to. Reports do not tell calls apart.
    pub(crate) fn varying(&self, function: FunctionRef<'a>, effect: Effect) -> Vec<&'a str> {
        let Analysis { graph, solution, callers, .. } = self.analysis;
        if self.analysis.is_from_reports() {
            return self.surfaces(function).guarded(effect).to_vec();
        }
        let is_entry = |&node: &u32| callers.of(node).iter().all(|&caller| graph.owner(caller) != Some(function.id));
        let entries = function.nodes().filter(is_entry).filter(|&node| solution.full[node as usize].has(effect));
        let (mut reaching, mut count) = (FxHashMap::<Sym, usize>::default(), 0);
        for node in entries {
            let literals = self.literals().of(node).filter(|(kind, _)| *kind == Kind::guarded(effect));
            literals.for_each(|(_, literal)| *reaching.entry(literal).or_default() += 1);
            count += 1;
        }
        reaching.into_iter().filter(|&(_, reaching)| reaching < count).map(|(literal, _)| graph.text(literal)).collect()
    }

    /// How many places in its own body lead straight to `mark`.
    pub(crate) fn site_count(&self, function: FunctionRef<'a>, mark: Mark) -> u32 {
        let Analysis { graph, solution, stated, .. } = self.analysis;
        if !function.direct_set().contains(mark) {
            return 0;
        }
        if let Some(stated) = stated {
            return stated.site_counts.get(&(function.id, mark)).copied().unwrap_or(1);
        }
        let mut spots = Vec::new();
        for node in function.nodes() {
            spots.extend(graph.sites.of(node).iter().filter(|site| site.mark() == mark).map(|site| site.spot));
            let leads = |&(_, to): &(u32, u32)| graph.is_external(to) && solution.own[to as usize].has(mark);
            spots.extend(graph.edges_of(node).filter(leads).map(|(edge, _)| graph.edges[edge as usize].spot));
        }
        spots.sort_unstable();
        spots.dedup();
        spots.len() as u32
    }

    fn roots(&self) -> impl Iterator<Item = u32> {
        let all = if self.roots.is_none() { &self.analysis.nodes.items[..] } else { &[] };
        self.roots.iter().flatten().chain(all).copied()
    }

    fn leads_to_literals(&self, node: u32) -> bool {
        let solution = &self.analysis.solution;
        let wanted = Facts::LOCATED | Facts::effect(Mark::Unknown);
        solution.full[node as usize].meets(wanted) || solution.own[node as usize].meets(wanted)
    }

    fn literals_at(&self, node: u32) -> impl Iterator<Item = (Kind, Sym)> {
        self.analysis.graph.sites.of(node).iter().flat_map(|site| self.literals_of(site))
    }

    pub(super) fn literals_of(&self, site: &'a SiteRecord) -> impl Iterator<Item = (Kind, Sym)> {
        let graph = &self.analysis.graph;
        let (kind, syms) = match site.mark() {
            Mark::Effect(effect) if effect.surface() == Some(effect) => {
                (Kind::Destination(effect), graph.literals.of(site.literals))
            }
            Mark::Unknown if uncovered_package(graph.text(site.why)).is_some() => {
                (Kind::Invisible, std::slice::from_ref(&site.why))
            }
            _ => (Kind::Invisible, &[][..]),
        };
        let is_written = kind == Kind::Destination(Effect::Db) && site.access() != Some(Access::Read);
        let kinds = [kind].into_iter().chain(is_written.then_some(Kind::Written));
        kinds.flat_map(move |kind| syms.iter().map(move |&sym| (kind, sym)))
    }

    pub(super) fn literals(&self) -> &Gathered<(Kind, Sym)> {
        let follow = |node| self.leads_to_literals(node);
        self.literals.get_or_init(|| {
            let roots = self.roots().filter(|&node| follow(node));
            gather(&self.analysis.graph.callees, roots, follow, |node, items| items.extend(self.literals_at(node)))
        })
    }

    /// For each external node, the workspace functions that it leads back to.
    fn returns(&self) -> &Gathered<u32> {
        let graph = &self.analysis.graph;
        self.returns.get_or_init(|| {
            let called = self.roots().flat_map(|node| graph.callees.of(node)).copied();
            let external = |node| graph.is_external(node);
            gather(&graph.callees, called.filter(|&to| external(to)), external, |node, functions| {
                functions.extend(graph.callees.of(node).iter().filter_map(|&to| graph.owner(to)));
            })
        })
    }
}
