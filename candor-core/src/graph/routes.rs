//! A service's endpoints, and the messages that its functions send to workers.

use bytemuck::{Pod, Zeroable};

use super::*;
use crate::Access;

/// An endpoint of a service.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Route {
    /// In capitals, or [`Route::ANY`].
    pub method: String,
    /// The full path, with [`Route::GAP`] for each part that is not known.
    pub path: String,
    /// The name of what answers it.
    pub handler: String,
    /// The package that declares it.
    pub package: PackageId,
    /// Where it is declared.
    pub location: Option<Location>,
}

impl Route {
    /// The method of a route that takes them all.
    pub const ANY: &str = "ANY";
    /// Stands for a part of a path, or a method, that could not be worked out.
    pub const GAP: &str = "{?}";

    /// A route with no handler's name and no known location.
    pub fn new(method: impl Into<String>, path: impl Into<String>, package: PackageId) -> Route {
        Route { method: method.into(), path: path.into(), handler: String::new(), package, location: None }
    }

    /// The same route, answered by `handler`.
    pub fn to(self, handler: impl Into<String>) -> Route {
        Route { handler: handler.into(), ..self }
    }

    /// The same route, declared at `location`.
    pub fn at(self, location: impl Into<Option<Location>>) -> Route {
        Route { location: location.into(), ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct RouteRecord {
    pub(crate) method: Sym,
    pub(crate) path: Sym,
    pub(crate) handler: Sym,
    pub(crate) package: u32,
    pub(crate) spot: Spot,
    pub(crate) node: u32,
}

/// An edge of the kind [`EdgeKind::Message`], which the solver does not follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Message {
    pub(crate) from: u32,
    pub(crate) to: u32,
    pub(crate) edge: EdgeRecord,
}

impl GraphBuilder {
    /// Adds an endpoint. `node` is an external node of its own, which leads to all that a request runs.
    pub fn add_route(&mut self, node: NodeId, route: &Route) {
        let [method, path, handler] = [&route.method, &route.path, &route.handler].map(|text| self.names.intern(text));
        let (package, spot) = (route.package.0, route.location.into());
        self.graph.routes.push(RouteRecord { method, path, handler, package, spot, node: node.0 });
    }
}

impl CallGraph {
    /// The same graph with a function for each route, after the others, and with its messages as edges.
    pub(crate) fn as_service(&self) -> CallGraph {
        let mut graph = self.clone();
        let mut names = Interner::resume(std::mem::take(&mut graph.strings));
        for route in &self.routes {
            let name = names.append(&format!("{} {}", self.text(route.method), self.text(route.path)));
            graph.nodes[route.node as usize].function = graph.functions.len() as u32;
            let (package, spot) = (route.package, route.spot);
            graph.functions.push(FunctionRecord { name, package, spot, ..FunctionRecord::default() });
        }
        // Only a graph at the limit of its size has no room for the names.
        let Ok(strings) = names.finish() else { return self.clone() };
        graph.strings = strings;
        // A request does not run the routes that lie under a server which it happens to reach.
        let is_route = |node: u32| graph.owner(node).is_some_and(|function| function as usize >= self.functions.len());
        let calls = self.node_ids().flat_map(|from| {
            let edges = self.callees.range(from).map(move |at| (from, self.callees.items[at], self.edges[at]));
            edges.filter(|&(_, to, _)| !is_route(to))
        });
        let all: Vec<_> = calls.chain(self.messages.iter().map(|it| (it.from, it.to, it.edge))).collect();
        graph.set_edges(&all);
        // Every route uses the connection that its request came on.
        let is_own_connection = |site: &SiteRecord| site.access() == Some(Access::In) && !site.is_opaque();
        let sites = self.node_ids().flat_map(|node| self.sites.of(node).iter().map(move |site| (node, *site)));
        graph.sites = Lists::group(self.nodes.len(), sites.filter(|(_, site)| !is_own_connection(site)));
        graph
    }

    pub(super) fn check_routes(&self) -> Result<(), GraphError> {
        let text = |sym: Sym| (sym.0 as usize) < self.strings.len();
        let is_node = |node: u32| (node as usize) < self.nodes.len();
        let mut taken = std::collections::BTreeSet::new();
        for route in &self.routes {
            let is_named = [route.method, route.path, route.handler, route.spot.file].into_iter().all(text);
            if !is_named || route.package as usize >= self.packages.len() || !is_node(route.node) {
                return Err(GraphError::Dangling("route's node or package"));
            }
            if !self.is_external(route.node) || !taken.insert(route.node) {
                return Err(GraphError::SharedRoute { path: self.text(route.path).into() });
            }
        }
        let is_whole = |it: &Message| is_node(it.from) && is_node(it.to) && text(it.edge.spot.file);
        if self.messages.iter().all(is_whole) { Ok(()) } else { Err(GraphError::Dangling("node")) }
    }
}
