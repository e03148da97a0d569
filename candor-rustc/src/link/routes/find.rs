//! Runs the search for routes, and links each server to them.

use std::collections::BTreeMap;

use candor_core::{Binding, EdgeKind, components};

use super::calls::{Calls, path_of};
use super::code::{Flattener, Parts, Runs};
use super::trace::Tracer;
use super::workers::{Worker, workers};
use crate::link::functions::is_entry_point;
use crate::link::graph::{Edge, Graph, Node, Via};
use crate::link::ids::{Location, NodeId};
use crate::link::label::role_of;
use crate::link::session::Session;
use crate::models::Role;

pub struct Route<'t> {
    pub method: &'t str,
    pub path: String,
    pub handler: String,
    pub at: Location<'t>,
    pub parts: Parts<'t>,
    /// The types whose code could not be found.
    pub lost: Vec<String>,
}

#[derive(Default)]
pub struct Service<'t> {
    pub routes: Vec<Route<'t>>,
    pub workers: Vec<Worker<'t>>,
}

#[tracing::instrument(skip_all, name = "routes")]
pub fn find<'t>(session: Session<'t>, graph: &mut Graph<'t>) -> Service<'t> {
    let index = session.index;
    let role = |node: NodeId| role_of(index, path_of(index, graph[node].key.code)?).filter(|role| !role.receives);
    let roles: Vec<_> = graph.ids().map(role).collect();
    if !roles.iter().flatten().any(|role| role.adds.is_some() && role.middleware.is_none()) {
        return Service::default();
    }
    let calls = Calls::new(index, graph);
    let service = Service { routes: routes(session, &calls, &roles), workers: workers(session, &calls) };
    link_servers(graph, &roles, &service.routes);
    service
}

fn routes<'t>(session: Session<'t>, calls: &Calls<'_, 't>, roles: &[Option<Role>]) -> Vec<Route<'t>> {
    let graph = calls.graph;
    let builds = |node: &Node<'t>| node.edges.iter().any(|edge| roles[edge.to.0].is_some());
    let builders = graph.propagate(|node| node.function.is_some() && builds(node), |node| node.function.is_some());
    let mut is_called = vec![false; graph.nodes.len()];
    for node in &graph.nodes {
        let others = node.edges.iter().filter(|edge| graph[edge.to].function != node.function);
        others.for_each(|edge| is_called[edge.to.0] = true);
    }
    let mut tracer = Tracer::new(session, calls, &builders);
    for root in callers_first(calls).into_iter().filter(|node| builders[node.0]) {
        tracer.start_at(root, is_called[root.0]);
    }

    // One handler can come by several ways to one place, as when a layer is conditional.
    let mut merged: BTreeMap<_, (Location<'t>, Runs)> = BTreeMap::new();
    for (path, draft) in tracer.drafts.finish() {
        for method in if draft.methods.is_empty() { &[candor_core::Route::ANY] } else { &draft.methods[..] } {
            let key = (path.clone(), *method, draft.handler.clone(), draft.at.file, draft.at.line);
            merged.entry(key).or_insert_with(|| (draft.at, Runs::default())).1.add(&draft.runs);
        }
    }
    let flattener = Flattener::new(calls);
    let route = |((path, method, handler, ..), (at, runs)): ((_, _, _, _, _), (_, Runs))| Route {
        method,
        path,
        handler,
        at,
        parts: flattener.parts(&runs.nodes),
        lost: runs.lost,
    };
    merged.into_iter().map(route).collect()
}

/// The workspace's nodes that can run: a program's own, and then those that only a library's users call.
fn callers_first(calls: &Calls<'_, '_>) -> Vec<NodeId> {
    let (graph, index) = (calls.graph, calls.index);
    let below = |roots: Vec<u32>| {
        let mut order = Vec::new();
        let next = |node: u32| graph.nodes[node as usize].edges.iter().map(|edge| edge.to.0 as u32);
        components(graph.nodes.len(), roots, next, |members| order.extend(members.iter().rev()));
        order.into_iter().rev().map(|node: u32| NodeId(node as usize))
    };
    let bodies = || graph.ids().filter_map(|node| Some((node.0 as u32, calls.body(node)?)));
    let programs = bodies().filter(|(_, body)| is_entry_point(index, body)).map(|(node, _)| node).collect();
    let libraries = bodies().filter(|(_, body)| index.is_exported(body)).map(|(node, _)| node).collect();
    below(programs).chain(below(libraries)).filter(|node| graph[*node].function.is_some()).collect()
}

/// A server runs every route, and whatever else was put in a router, as by a dependency.
fn link_servers<'t>(graph: &mut Graph<'t>, roles: &[Option<Role>], routes: &[Route<'t>]) {
    let having = |test: fn(&Role) -> bool| graph.ids().filter(move |node| roles[node.0].as_ref().is_some_and(test));
    let mut run: Vec<_> = routes.iter().flat_map(|route| &route.parts.nodes).copied().collect();
    run.extend(having(|role| !role.serves && (role.adds.is_some() || role.middleware.is_some())));
    run.sort_unstable();
    run.dedup();
    let edge = |to: &NodeId| Edge {
        to: *to,
        kind: EdgeKind::Dispatch,
        binding: Binding::Fixed,
        via: Via::Plain,
        at: Location::default(),
        repeats: true,
    };
    for server in having(|role| role.serves).collect::<Vec<_>>() {
        graph.nodes[server.0].edges.extend(run.iter().map(edge));
    }
}
