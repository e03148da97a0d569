//! The abstract call graph that every frontend produces.

mod builder;
mod bytes;
mod concealed;
mod declared;
mod json;
mod lists;
mod parts;
mod place;
mod records;
mod routes;
mod strings;
mod unseen;

pub use builder::GraphBuilder;
pub(crate) use concealed::{Concealed, Meaning, is_concealed};
pub use declared::{Declarations, Flow, FlowStep, Promise, Trust};
pub use json::GraphDocument;
pub(crate) use lists::Lists;
pub use parts::*;
pub use place::Place;
pub(crate) use records::*;
pub use routes::Route;
pub(crate) use routes::{Message, RouteRecord};
pub(crate) use strings::{Interner, Strings, Sym, widen};
pub use unseen::Unseen;

/// A program's functions, the calls between them and the places where effects happen.
///
/// Make one with a [`GraphBuilder`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CallGraph {
    pub(crate) strings: Strings,
    pub(crate) packages: Vec<Package>,
    pub(crate) build: Option<Build>,
    pub(crate) functions: Vec<FunctionRecord>,
    pub(crate) nodes: Vec<NodeRecord>,
    /// The targets of each node's edges, apart from their details so that solving reads less.
    pub(crate) callees: Lists<u32>,
    /// Parallel to `callees.items`.
    pub(crate) edges: Vec<EdgeRecord>,
    pub(crate) sites: Lists<SiteRecord>,
    pub(crate) literals: Lists<Sym>,
    /// By node. Most have none.
    pub(crate) declared: std::collections::BTreeMap<u32, Declarations>,
    pub(crate) concealed: Concealed,
    pub(crate) unseen: Vec<Unseen>,
    pub(crate) routes: Vec<RouteRecord>,
    pub(crate) messages: Vec<Message>,
}

/// Why a graph could not be built or loaded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GraphError {
    /// Something refers to a package, function, node or file that the graph does not have.
    #[error("the graph refers to a {0} that it does not have")]
    Dangling(&'static str),
    /// An Unknown site gives no reason.
    #[error("the Unknown site at `{api}` gives no reason")]
    NoReason {
        /// The function that the site calls.
        api: String,
    },
    /// A route's node belongs to a function or to another route.
    #[error("the route `{path}` needs an external node of its own")]
    SharedRoute {
        /// Its path.
        path: String,
    },
    /// The graph is past what 32-bit ids can address.
    #[error("the graph is too large: the limit is 4 GiB of names and 4 billion edges")]
    TooLarge,
    /// A graph in JSON is malformed.
    #[error("{place}: {problem}")]
    Json {
        /// The path to the fault, such as `packages[0].functions[3]`.
        place: String,
        /// What is wrong there.
        problem: String,
    },
    /// The bytes are not what [`CallGraph::to_bytes`] of this release writes.
    #[error("the stored graph is damaged, or was written by another release")]
    Corrupt,
}

impl CallGraph {
    /// The packages of the workspace.
    pub fn packages(&self) -> &[Package] {
        &self.packages
    }

    /// Which build was analysed, if the frontend said.
    pub fn build(&self) -> Option<&Build> {
        self.build.as_ref()
    }

    /// Records code that the build leaves out, so that a verdict can name it.
    pub fn set_unseen(&mut self, mut unseen: Vec<Unseen>) {
        unseen.iter_mut().for_each(|code| code.package = code.package.replace('-', "_"));
        self.unseen = unseen;
    }

    /// The number of workspace functions.
    pub fn function_count(&self) -> usize {
        self.functions.len()
    }

    /// The number of nodes, external ones included.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// The number of edges.
    pub fn edge_count(&self) -> usize {
        self.callees.items.len()
    }

    /// The same graph, with calls that have no location as its only edges.
    pub(crate) fn with_plain_calls(self, callees: Lists<u32>) -> CallGraph {
        // Zeroed memory costs nothing until it is written.
        CallGraph { edges: bytemuck::zeroed_vec(callees.items.len()), callees, ..self }
    }

    /// The same graph with each edge led to the nodes that `ends` gives, and only the sites that pass.
    /// Each is given a node, and an index or a site of it.
    pub(crate) fn keeping(
        &self,
        ends: impl Fn(u32, u32) -> Vec<u32>,
        site: impl Fn(u32, &SiteRecord) -> bool,
    ) -> CallGraph {
        let (mut edges, mut sites) = (Vec::new(), Lists::default());
        for node in self.node_ids() {
            for (at, _) in self.edges_of(node) {
                edges.extend(ends(node, at).into_iter().map(|to| (node, to, self.edges[at as usize])));
            }
            sites.push(self.sites.of(node).iter().copied().filter(|it| site(node, it)));
        }
        let mut graph = CallGraph { sites, ..self.clone() };
        graph.set_edges(&edges);
        graph
    }

    fn set_edges(&mut self, edges: &[(u32, u32, EdgeRecord)]) {
        self.callees = Lists::group(self.nodes.len(), edges.iter().map(|&(from, to, _)| (from, to)));
        self.edges = Lists::group(self.nodes.len(), edges.iter().map(|&(from, _, edge)| (from, edge))).items;
    }

    pub(crate) fn text(&self, sym: Sym) -> &str {
        self.strings.get(sym)
    }

    pub(crate) fn place(&self, spot: Spot) -> Option<Place<'_>> {
        let file = self.text(spot.file);
        (!file.is_empty()).then_some(Place { file, line: spot.line, column: spot.column })
    }

    pub(crate) fn node_ids(&self) -> std::ops::Range<u32> {
        0..self.nodes.len() as u32
    }

    /// The function that `node` belongs to, unless it is external.
    pub(crate) fn owner(&self, node: u32) -> Option<u32> {
        Some(self.nodes[node as usize].function).filter(|&f| f != NO_FUNCTION)
    }

    pub(crate) fn is_external(&self, node: u32) -> bool {
        self.owner(node).is_none()
    }

    /// The edges of `node`, each as its index and its target.
    pub(crate) fn edges_of(&self, node: u32) -> impl Iterator<Item = (u32, u32)> {
        self.callees.range(node).map(|edge| (edge as u32, self.callees.items[edge]))
    }

    /// The sites of `node`, each with its index.
    pub(crate) fn sites_of(&self, node: u32) -> impl Iterator<Item = (u32, &SiteRecord)> {
        self.sites.range(node).map(|site| (site as u32, &self.sites.items[site]))
    }

    pub(crate) fn literals_of(&self, site: &SiteRecord) -> impl Iterator<Item = &str> {
        self.literals.of(site.literals).iter().map(|&sym| self.text(sym))
    }

    /// Checks every id, so that nothing which reads the graph needs to.
    fn check_ids(&self) -> Result<(), GraphError> {
        let text = |sym: Sym| (sym.0 as usize) < self.strings.len();
        let site = |s: &SiteRecord| {
            [s.api, s.why, s.spot.file].into_iter().all(text) && (s.literals as usize) < self.literals.len()
        };
        let owner = |n: &NodeRecord| n.function == NO_FUNCTION || (n.function as usize) < self.functions.len();
        let checks = [
            ("package", self.functions.iter().all(|f| (f.package as usize) < self.packages.len())),
            ("node", self.declared.keys().all(|&node| (node as usize) < self.nodes.len())),
            ("function", self.nodes.iter().all(owner)),
            ("node", self.callees.items.iter().all(|&to| (to as usize) < self.nodes.len())),
            ("file", self.functions.iter().all(|f| text(f.name) && text(f.spot.file))),
            (
                "name",
                self.functions.iter().all(|f| {
                    [f.binary, f.implements, f.declaration, f.overrides, f.signature, f.asks].into_iter().all(text)
                }),
            ),
            ("file", self.edges.iter().all(|e| text(e.spot.file))),
            ("file", self.sites.items.iter().all(site)),
            ("name", self.nodes.iter().all(|n| text(n.name) && text(n.package))),
            ("name", self.literals.items.iter().copied().all(text)),
        ];
        match checks.into_iter().find(|(_, holds)| !holds) {
            Some((kind, _)) => Err(GraphError::Dangling(kind)),
            None => self.check_routes(),
        }
    }
}
