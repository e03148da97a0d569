//! Makes the drop glue of a closure or future part of the function whose source holds it.
//!
//! An adapter's future may hold a transaction across an `await`. Rolling that back is the adapter's
//! act, although it is the caller of the port who drops the future. So is dropping a `dyn` value that an
//! adapter made, such as a unit of work.

use candor_core::{Binding, EdgeKind, EffectSet, Mark};
use rustc_hash::{FxHashMap, FxHashSet};

use super::nodes::dropped_type;
use crate::link::graph::{Edge, Graph, Node};
use crate::link::ids::{NodeId, Owner, UnitId};
use crate::link::index::Body;
use crate::link::session::Session;
use crate::term::{FnPath, Kind, Term};

pub fn adopt_glue<'t>(session: Session<'t>, graph: &mut Graph<'t>) {
    let index = session.index;
    let matters = graph.propagate(|node| node.function.is_some() || !node.sites.is_empty(), |_| true);
    let mut adopted = Vec::new();
    for id in graph.ids().filter(|id| matters[id.0]) {
        let closure = dropped_type(index, graph[id].key.code).and_then(|ty| closure_of(session, ty));
        adopted.extend(closure.map(|closure| (id, closure)));
    }
    adopted.extend(split_erased(session, graph, &matters));
    for (id, closure) in adopted {
        let Some(ty) = dropped_type(index, graph[id].key.code) else { continue };
        let is_given = |part: Term<'t>| part.kind != Kind::Primitive && ty.any(|it| it.arguments().contains(&part));
        let binding = |dropped: Option<Term<'t>>| match dropped {
            Some(dropped) if is_given(dropped) => Binding::Given,
            Some(dropped) if dropped.any(is_given) => Binding::PassedOn,
            _ => Binding::Fixed,
        };
        let dropped = graph[id].edges.iter().map(|edge| dropped_type(index, graph[edge.to].key.code));
        let bindings: Vec<_> = dropped.map(binding).collect();
        let (node, written) = (&mut graph.nodes[id.0], closure.location(closure.mir.span));
        (node.function, node.glue_of) = (session.functions.of_body(closure), Some(closure));
        node.edges.iter_mut().zip(bindings).for_each(|(edge, binding)| edge.binding = binding);
        let places = node.sites.iter_mut().map(|it| &mut it.at).chain(node.edges.iter_mut().map(|it| &mut it.at));
        places.filter(|at| at.line == 0 || !at.file.ends_with(written.file)).for_each(|at| *at = written);
    }
}

/// Copies the glue of what adapters erase, for the drops that go through a vtable. Gives each copy with the adapter.
fn split_erased<'t>(session: Session<'t>, graph: &mut Graph<'t>, matters: &[bool]) -> Vec<(NodeId, Body<'t>)> {
    let (index, view) = (session.index, session.index.workspace);
    let is_adapter = |body: &Body<'t>| {
        session.functions.of_body(body).is_some_and(|it| !session.functions.all[it.0].declaration.is_empty())
    };
    let is_port = |ty: Term<'t>| ty.principal().is_some_and(|it| index.crates.owner(it) == Owner::Workspace);
    let mut makers = FxHashMap::default();
    for body in index.bodies.in_workspace().filter(is_adapter) {
        for made in view.coercions(body).filter(|it| !it.is_borrowed && it.concrete.is_path() && is_port(it.erased)) {
            makers.entry(made.concrete.base()).or_insert(body);
        }
    }
    let (mut copies, mut adopted) = (FxHashMap::default(), Vec::new());
    for id in graph.ids().filter(|_| !makers.is_empty()) {
        for at in 0..graph[id].edges.len() {
            let Edge { to, kind: EdgeKind::Dispatch, .. } = graph[id].edges[at] else { continue };
            let dropped = dropped_type(index, graph[to].key.code).filter(|_| matters.get(to.0) == Some(&true));
            let Some(maker) = dropped.and_then(|ty| makers.get(view.canonical.ty(ty, UnitId::default()).base())) else {
                continue;
            };
            graph.nodes[id.0].edges[at].to = *copies.entry(to).or_insert_with(|| {
                adopted.push((NodeId(graph.nodes.len()), *maker));
                graph.nodes.push(graph[to].clone());
                NodeId(graph.nodes.len() - 1)
            });
        }
    }
    adopted
}

/// A row speaks for its function's future too, so dropping that of `tx.commit()` is no second operation.
pub fn forget_modelled_glue<'t>(session: Session<'t>, graph: &mut Graph<'t>) {
    let reached = graph.propagate(Node::own_effects, |_| true);
    let reaches_function = graph.propagate(|node| node.function.is_some(), |_| true);
    let called: FxHashSet<_> =
        graph.nodes.iter().flat_map(|node| node.sites.iter().map(|site| (node.function, site.api))).collect();
    for id in graph.ids() {
        let function @ Some(_) = graph[id].function else { continue };
        let is_covered = |edge: &Edge<'t, NodeId>| {
            let effects = Some(reached[edge.to.0]).filter(|it| !it.is_empty() && !reaches_function[edge.to.0])?;
            let ty =
                dropped_type(session.index, graph[edge.to].key.code).filter(|ty| ty.base().kind == Kind::Closure)?;
            let modelled = session.rows.of(ty).filter(|it| it.replaces_body && called.contains(&(function, it.api)))?;
            // A type argument can bring a drop of its own, with another destination.
            let (said, is_plain) =
                (modelled.effects().map(Mark::from).collect::<EffectSet>(), FnPath::of(ty)?.arguments.is_empty());
            Some(is_plain && effects.iter().all(|mark| said.contains(mark)))
        };
        let kept = graph[id].edges.iter().copied().filter(|edge| is_covered(edge) != Some(true)).collect();
        graph.nodes[id.0].edges = kept;
    }
}

/// The body of a closure or future of the workspace.
fn closure_of<'t>(session: Session<'t>, ty: Term<'t>) -> Option<Body<'t>> {
    let index = session.index;
    let may_be_own = match ty.base().kind {
        Kind::Closure | Kind::Future => index.crates.owner(ty) == Owner::Workspace,
        kind => kind == Kind::Anonymous,
    };
    let printed = || {
        let bodies = session.solver.closure_bodies(ty).into_result().ok()?;
        let (first, _) = bodies.first()?;
        bodies.iter().all(|(other, _)| other.outermost() == first.outermost()).then_some(*first)
    };
    may_be_own.then_some(())?;
    let compiled = index.definitions.with_id(ty.id).and_then(|def| index.instances.body(def));
    compiled.or_else(printed).filter(|body| session.functions.of_body(body).is_some())
}
