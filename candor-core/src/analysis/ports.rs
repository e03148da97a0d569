//! A program without the chains that pass through its ports, for `except via`.
//!
//! A port is a function of the scope, or a method of a trait in it. Calling such a method on a `dyn` value or a type
//! parameter goes through the port. Calling it on the adapter's own type does not: the caller then knows the adapter.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Analysis, FunctionRef, TracedCall};
use crate::graph::{SiteRecord, Sym};
use crate::{Binding, EdgeKind, Mark, Scope};

/// One of a list of analyses that have been asked for, which only grows so that answers can borrow from it.
#[derive(Debug)]
pub(super) struct Cut {
    via: Vec<Scope>,
    analysis: Analysis,
    next: OnceLock<Box<Cut>>,
}

/// What some scopes hold.
pub(crate) struct Ports<'a> {
    analysis: &'a Analysis,
    /// By function: whether it lies in a scope.
    inside: Vec<bool>,
    /// The paths of the traits' methods.
    methods: FxHashSet<Sym>,
}

impl Analysis {
    /// The analysis in which nothing passes through `via`. Functions and nodes keep their ids in it.
    pub(crate) fn without_ports(&self, via: &[Scope]) -> &Analysis {
        if via.is_empty() {
            return self;
        }
        let mut slot = &self.cuts;
        loop {
            let solve = || Ports::new(self, via).cut();
            let cut =
                slot.get_or_init(|| Box::new(Cut { via: via.to_vec(), analysis: solve(), next: OnceLock::new() }));
            if cut.via == via {
                return &cut.analysis;
            }
            slot = &cut.next;
        }
    }

    /// For each name that starts the paths of the workspace's code, its package.
    pub(crate) fn crates(&self) -> FxHashMap<String, &str> {
        let packages = self.graph.packages.iter().flat_map(|it| it.roots("").map(|root| (root, it.name.as_str())));
        let binaries: FxHashSet<_> = self.functions().map(|function| (function.binary(), function.package())).collect();
        let named = binaries.into_iter().chain(packages).filter(|(root, _)| !root.is_empty());
        named.map(|(root, package)| (root.replace('-', "_"), package)).collect()
    }
}

impl<'a> Ports<'a> {
    pub(crate) fn new(analysis: &'a Analysis, via: &[Scope]) -> Ports<'a> {
        let (graph, crates) = (&analysis.graph, analysis.crates());
        // A method that nothing implements is known only from the calls to it.
        let mut methods: FxHashSet<Sym> = graph.functions.iter().map(|function| function.declaration).collect();
        methods.extend(graph.nodes.iter().map(|node| node.name));
        methods.extend(graph.sites.items.iter().filter(|site| site.mark() == Mark::Unknown).map(|site| site.api));
        methods.retain(|&path| {
            let Some((root, name)) = graph.text(path).split_once("::") else { return false };
            crates.get(root).is_some_and(|package| via.iter().any(|scope| scope.holds([package, root], name)))
        });
        let inside = analysis.functions().map(|function| via.iter().any(|scope| scope.contains(function))).collect();
        Ports { analysis, inside, methods }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.methods.is_empty() && !self.inside.contains(&true)
    }

    fn is_adapter(&self, function: FunctionRef<'_>) -> bool {
        self.methods.contains(&function.record().declaration)
    }

    fn is_inside(&self, node: u32) -> bool {
        let graph = &self.analysis.graph;
        match graph.owner(node) {
            Some(id) => self.inside[id as usize],
            None => self.methods.contains(&graph.nodes[node as usize].name),
        }
    }

    /// By node: whether only adapters make a value of it, as of the future in `fn save() { Box::pin(write()) }`.
    fn made_by_adapters(&self) -> Vec<bool> {
        let graph = &self.analysis.graph;
        let kind = |edge: u32| graph.edges[edge as usize].kind();
        let naming = |node| graph.edges_of(node).filter(|&(edge, _)| kind(edge) != EdgeKind::Dispatch);
        let (mut callers, mut makers) = (vec![0u32; graph.nodes.len()], vec![0u32; graph.nodes.len()]);
        for (edge, to) in graph.node_ids().flat_map(naming) {
            callers[to as usize] += 1;
            makers[to as usize] += u32::from(kind(edge) == EdgeKind::HandOver);
        }
        // An adapter may leave the boxing to a helper of its own, or to a library.
        let in_adapter = |node: u32| graph.owner(node).is_some_and(|id| self.is_adapter(self.analysis.at(id)));
        let mut pending: Vec<u32> = graph.node_ids().filter(|&node| in_adapter(node)).collect();
        let mut made = vec![false; graph.nodes.len()];
        while let Some(node) = pending.pop() {
            for (edge, to) in naming(node) {
                callers[to as usize] -= 1;
                pending.extend((callers[to as usize] == 0 && !in_adapter(to)).then_some(to));
                // The method of another trait can be in a vtable that no edge shows.
                let is_method = |id: u32| graph.functions[id as usize].declaration != Sym::default();
                let is_elsewhere = graph.owner(to) != graph.owner(node) && graph.owner(to).is_some_and(is_method);
                if kind(edge) == EdgeKind::HandOver && !is_elsewhere {
                    makers[to as usize] -= 1;
                    made[to as usize] = makers[to as usize] == 0;
                }
            }
        }
        made
    }

    fn passes_through(&self, from: u32, edge: u32, made_by_adapters: &[bool]) -> bool {
        let graph = &self.analysis.graph;
        let (to, edge) = (graph.callees.items[edge as usize], &graph.edges[edge as usize]);
        if self.is_inside(from) || self.is_inside(to) {
            return true;
        }
        if edge.kind() == EdgeKind::Dispatch && made_by_adapters[to as usize] {
            return true;
        }
        let owner = graph.owner(to);
        if owner == graph.owner(from) || !owner.is_some_and(|id| self.is_adapter(self.analysis.at(id))) {
            return false;
        }
        // A dependency comes to a method by its future or by its name as a value. The call or the naming is judged.
        let names_it = |caller: u32| {
            graph.edges_of(caller).any(|(edge, it)| it == to && graph.edges[edge as usize].kind() == EdgeKind::HandOver)
        };
        let is_judged = |&caller: &u32| caller != to && (graph.owner(caller) == owner || names_it(caller));
        match edge.kind() {
            EdgeKind::Dispatch | EdgeKind::Drop | EdgeKind::Unwind => true,
            _ => {
                matches!(edge.binding(), Binding::Given | Binding::Joint)
                    || (graph.is_external(from) && self.analysis.callers.of(to).iter().any(is_judged))
            }
        }
    }

    /// The adapters whose types a call of a port's method spells out, though generic code comes between. That is
    /// `Pg` in `Retry(Pg).save()`, or where the method is a default that calls another.
    fn adapters_named(&self, from: u32, edge: u32) -> Vec<u32> {
        let graph = &self.analysis.graph;
        let is_method = |node: u32| {
            let is_default = |it: FunctionRef<'_>| self.inside[it.id as usize] && !it.implements().is_empty();
            graph.owner(node).map(|id| self.analysis.at(id)).is_some_and(|it| self.is_adapter(it) || is_default(it))
        };
        let (first, call) = (graph.callees.items[edge as usize], &graph.edges[edge as usize]);
        let is_named = call.kind() == EdgeKind::Call && call.binding() == Binding::Fixed && is_method(first);
        if !is_named || graph.is_external(from) || self.is_inside(from) || graph.owner(from) == graph.owner(first) {
            return Vec::new();
        }
        let (mut found, mut pending, mut seen) = (Vec::new(), vec![first], FxHashSet::from_iter([first]));
        while let Some(node) = pending.pop() {
            for (edge, to) in graph.edges_of(node) {
                let (edge, is_part) = (&graph.edges[edge as usize], graph.owner(to) == graph.owner(node));
                let is_chosen = edge.binding() != Binding::Fixed || is_part || graph.is_external(node);
                if edge.kind() == EdgeKind::Call && is_chosen && seen.insert(to) {
                    found.extend((!is_part && is_method(to) && !self.is_inside(to)).then_some(to));
                    pending.push(to);
                }
            }
        }
        found
    }

    fn cut(&self) -> Analysis {
        let (analysis, made) = (self.analysis, self.made_by_adapters());
        let is_port_call = |site: &SiteRecord| site.mark() == Mark::Unknown && self.methods.contains(&site.api);
        let graph = analysis.graph.keeping(
            |from, edge| {
                let to = analysis.graph.callees.items[edge as usize];
                let mut ends = self.adapters_named(from, edge);
                ends.extend((!self.passes_through(from, edge, &made)).then_some(to));
                ends
            },
            |node, site| !self.is_inside(node) && !is_port_call(site),
        );
        let mut cut = Analysis::solve_with(graph, analysis.partners.clone());
        cut.first_route = analysis.first_route;
        cut.traces = analysis.traces.clone();
        self.cut_traces(&mut cut);
        cut
    }

    /// Leaves out the traced calls that end at a port, or at an adapter that the caller no longer reaches.
    fn cut_traces(&self, cut: &mut Analysis) {
        let (analysis, graph) = (self.analysis, &cut.graph);
        let path = |function: FunctionRef<'_>| {
            let root = function.roots().into_iter().rfind(|root| !root.is_empty()).unwrap_or_default();
            format!("{}::{}", root.replace('-', "_"), function.bare_name())
        };
        let behind = analysis.functions().filter(|&it| self.inside[it.id as usize] || self.is_adapter(it));
        let mut behind: FxHashSet<String> = behind.map(path).collect();
        behind.extend(self.methods.iter().map(|&method| graph.text(method).to_owned()));
        let stands = |call: &TracedCall| {
            let callees = graph.callees.of(call.node).iter().filter_map(|&to| graph.owner(to));
            let calls = |name: &str| callees.clone().any(|id| path(analysis.at(id)) == name);
            let mut names = call.route.iter().map(|name| name.trim_end_matches("::{closure}"));
            !self.is_inside(call.node) && names.all(|name| !behind.contains(name) || calls(name))
        };
        cut.traces.paths.iter_mut().for_each(|trace| trace.calls.retain(stands));
    }
}
