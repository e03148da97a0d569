//! Makes the drop glue of a closure or future part of the function whose source holds it.
//!
//! An adapter's future may hold a transaction across an `await`. Rolling that back is the adapter's
//! act, although it is the caller of the port who drops the future.

use candor_core::{Binding, EffectSet, Mark};
use rustc_hash::FxHashSet;

use super::nodes::dropped_type;
use crate::link::graph::{Edge, Graph, Node};
use crate::link::ids::{NodeId, Owner};
use crate::link::index::Body;
use crate::link::session::Session;
use crate::term::{FnPath, Kind, Term};

pub fn adopt_glue<'t>(session: Session<'t>, graph: &mut Graph<'t>) {
    let index = session.index;
    let matters = graph.propagate(|node| node.function.is_some() || !node.sites.is_empty(), |_| true);
    for id in graph.ids().filter(|id| matters[id.0]) {
        let Some(ty) = dropped_type(index, graph[id].key.code) else { continue };
        let Some(closure) = closure_of(session, ty) else { continue };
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
