//! The language-neutral form of a graph.
//!
//! Unknown keys are errors here: a misspelt `sites` would otherwise read as purity.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::*;
use crate::json::{self, is_default};
use crate::{Access, Effect, Mark};

const FORMAT: u32 = 1;

/// A program's call graph, in the form that any frontend can write.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct GraphDocument {
    /// The version of this format: 1.
    #[schemars(extend("const" = FORMAT))]
    candor_graph: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    build: Option<Build>,
    packages: Vec<PackageJson>,
    /// Nodes in dependencies.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    externals: Vec<ExternalJson>,
    /// Code that the build leaves out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unseen: Vec<Unseen>,
    /// The endpoints of a service.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    routes: Vec<RouteJson>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RouteJson {
    /// In capitals, or `ANY`.
    method: String,
    /// The full path, with `{?}` for each part that is not known.
    path: String,
    #[serde(default, skip_serializing_if = "is_default")]
    handler: String,
    /// The name of the package that declares it.
    package: String,
    #[serde(default, skip_serializing_if = "is_default")]
    loc: String,
    /// The `id` of an external node of its own, which leads to all that a request runs.
    node: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PackageJson {
    name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    dir: String,
    /// The name by which code imports it, if that is not its own.
    #[serde(default, skip_serializing_if = "is_default")]
    library: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    excluded: Vec<Excluded>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unanalyzed: Vec<Unanalyzed>,
    /// Its impls that leave every method to the trait, each as `Trait for module::Type`.
    #[serde(default, rename = "emptyImpls", skip_serializing_if = "BTreeSet::is_empty")]
    empty_impls: BTreeSet<String>,
    functions: Vec<FunctionJson>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct FunctionJson {
    name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    loc: String,
    #[serde(default, skip_serializing_if = "is_default")]
    entry_point: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    polymorphic: bool,
    /// The binary that it belongs to, unless it is in the package's library.
    #[serde(default, skip_serializing_if = "is_default")]
    binary: String,
    /// The trait that it is a method of.
    #[serde(default, skip_serializing_if = "is_default")]
    implements: String,
    /// The method of a workspace's trait that it implements, from the crate's name on.
    #[serde(default, skip_serializing_if = "is_default")]
    declaration: String,
    /// The default method that it may stand in for, as `package#name`.
    #[serde(default, skip_serializing_if = "is_default")]
    overrides: String,
    /// The names of its parameters' and result's types.
    #[serde(default, skip_serializing_if = "is_default")]
    signature: String,
    /// The names of what it calls on, or with, the code that it is handed.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    asks: BTreeSet<String>,
    #[serde(deserialize_with = "tight")]
    nodes: Vec<NodeJson>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ExternalJson {
    name: String,
    package: String,
    node: NodeJson,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NodeJson {
    /// Any text that is unique in the document.
    id: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "tight")]
    edges: Vec<EdgeJson>,
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "tight")]
    sites: Vec<SiteJson>,
    #[serde(default, skip_serializing_if = "is_default")]
    declares: Declarations,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct EdgeJson {
    /// The `id` of a node.
    to: String,
    #[serde(default, skip_serializing_if = "is_default")]
    kind: EdgeKind,
    #[serde(default, skip_serializing_if = "is_default")]
    binding: Binding,
    #[serde(default, skip_serializing_if = "is_default")]
    loc: String,
    #[serde(default, skip_serializing_if = "is_default")]
    repeats: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct SiteJson {
    effect: Mark,
    /// The `kind:detail` reason, which `Unknown` requires.
    #[serde(default, skip_serializing_if = "is_default")]
    why: String,
    #[serde(default, skip_serializing_if = "is_default")]
    api: String,
    #[serde(default, skip_serializing_if = "is_default")]
    loc: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    access: Option<Access>,
    /// URLs, programs, paths or SQL, as the program wrote them. `[]` says that no destination
    /// applies. Without this, a table and `opaque`, the destination is not known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    destinations: Option<Vec<String>>,
    /// For `Db`: tables that are known without SQL. Without `access`, they may be read or written.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tables: Vec<String>,
    /// For `Db`: tables that it is known to read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    reads: Vec<String>,
    /// For `Db`: tables that it is known to write.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    writes: Vec<String>,
    /// Where a destination that is not known comes from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    opaque: Option<String>,
    /// Whether it acts through a capability, and so is not ambient.
    #[serde(default, skip_serializing_if = "is_default")]
    mediated: bool,
    /// Whether the function's caller chose what is called.
    #[serde(default, skip_serializing_if = "is_default")]
    given: bool,
    /// Whether `api` is only made into a value here.
    #[serde(default, skip_serializing_if = "is_default")]
    handed_over: bool,
    /// Whether it happens as a value is dropped.
    #[serde(default, skip_serializing_if = "is_default")]
    on_drop: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    repeats: bool,
}

/// Most of these lists hold one item, and serde leaves room for four.
fn tight<'de, D: serde::Deserializer<'de>, T: Deserialize<'de>>(input: D) -> Result<Vec<T>, D::Error> {
    Box::<[T]>::deserialize(input).map(Vec::from)
}

fn fault(place: impl Into<String>, problem: impl Into<String>) -> GraphError {
    GraphError::Json { place: place.into(), problem: problem.into() }
}

fn has_destinations(mark: Mark) -> bool {
    matches!(mark, Mark::Effect(effect) if effect.surface().is_some())
}

fn locate(builder: &mut GraphBuilder, loc: &str) -> Location {
    let place = Place::parse(loc);
    Location::new(builder.file(place.file), place.line, place.column)
}

impl CallGraph {
    /// Reads a [`GraphDocument`] that any frontend wrote.
    pub fn from_json(text: &str) -> Result<CallGraph, GraphError> {
        let document: GraphDocument = json::parse(text).map_err(|f| fault(f.place, f.problem))?;
        if document.candor_graph != FORMAT {
            let problem = format!("this release reads version {FORMAT}, not {}", document.candor_graph);
            return Err(fault("candorGraph", problem));
        }
        if document.packages.is_empty() {
            return Err(fault("packages", "there is nothing to analyse"));
        }
        let mut builder = GraphBuilder::new();
        builder.graph.build = document.build.clone();
        builder.graph.set_unseen(document.unseen.clone());
        let nodes = document.add_nodes(&mut builder)?;
        let mut ids = FxHashMap::default();
        for &(node, id) in &nodes {
            if ids.insert(node.id.as_str(), id).is_some() {
                return Err(fault(format!("node `{}`", node.id), "two nodes have this id"));
            }
        }
        for (node, id) in nodes {
            node.add_body(id, &ids, &mut builder)?;
        }
        for (at, route) in document.routes.iter().enumerate() {
            route.add(&ids, &mut builder).map_err(|problem| fault(format!("routes[{at}]"), problem))?;
        }
        builder.finish()
    }

    /// The graph in the form that [`from_json`](Self::from_json) reads, ready to serialise.
    pub fn to_document(&self) -> GraphDocument {
        let mut nodes: Vec<Vec<NodeJson>> = self.functions.iter().map(|_| Vec::new()).collect();
        let mut externals = Vec::new();
        for (id, record) in self.node_ids().zip(&self.nodes) {
            let node = self.node_json(id);
            match self.owner(id) {
                Some(function) => nodes[function as usize].push(node),
                None => externals.push(ExternalJson {
                    name: self.text(record.name).into(),
                    package: self.text(record.package).into(),
                    node,
                }),
            }
        }
        let package_json = |Package { name, dir, library, excluded, unanalyzed, empty_impls }| PackageJson {
            empty_impls,
            library,
            name,
            dir,
            excluded,
            unanalyzed,
            functions: Vec::new(),
        };
        let mut packages: Vec<_> = self.packages.iter().cloned().map(package_json).collect();
        for (function, nodes) in self.functions.iter().zip(nodes) {
            packages[function.package as usize].functions.push(FunctionJson {
                name: self.text(function.name).into(),
                loc: self.loc(function.spot),
                entry_point: function.entry_point != 0,
                polymorphic: function.polymorphic != 0,
                binary: self.text(function.binary).into(),
                declaration: self.text(function.declaration).into(),
                implements: self.text(function.implements).into(),
                overrides: self.text(function.overrides).into(),
                signature: self.text(function.signature).into(),
                asks: self.text(function.asks).split_whitespace().map(String::from).collect(),
                nodes,
            });
        }
        GraphDocument {
            candor_graph: FORMAT,
            build: self.build.clone(),
            packages,
            externals,
            unseen: self.unseen.clone(),
            routes: self.routes.iter().map(|route| self.route_json(route)).collect(),
        }
    }

    fn route_json(&self, route: &RouteRecord) -> RouteJson {
        let [method, path, handler] = [route.method, route.path, route.handler].map(|sym| self.text(sym).into());
        let package = self.packages[route.package as usize].name.clone();
        RouteJson { method, path, handler, package, loc: self.loc(route.spot), node: route.node.to_string() }
    }

    fn loc(&self, spot: Spot) -> String {
        self.place(spot).map(|place| place.to_string()).unwrap_or_default()
    }

    fn node_json(&self, node: u32) -> NodeJson {
        let edge_json = |(edge, to): (EdgeRecord, u32)| EdgeJson {
            to: to.to_string(),
            kind: edge.kind(),
            binding: edge.binding(),
            loc: self.loc(edge.spot),
            repeats: edge.repeats(),
        };
        let calls = self.edges_of(node).map(|(edge, to)| (self.edges[edge as usize], to));
        let messages = self.messages.iter().filter(|it| it.from == node).map(|it| (it.edge, it.to));
        // What follows from a variable's value cannot be derived again from its name.
        let all = self.sites.of(node);
        let has_variable = all.iter().flat_map(|site| self.literals_of(site)).any(is_concealed);
        let operations = all.chunk_by(|_, next| next.is(SiteRecord::SAME_CALL));
        let sites = operations.filter(|parts| has_variable || !parts[0].is(SiteRecord::IMPLIED));
        NodeJson {
            id: node.to_string(),
            edges: calls.chain(messages).map(edge_json).collect(),
            sites: sites.map(|parts| self.site_json(parts)).collect(),
            declares: self.declared.get(&node).cloned().unwrap_or_default(),
        }
    }

    /// One site, from the records of one operation.
    fn site_json(&self, parts: &[SiteRecord]) -> SiteJson {
        let site = &parts[0];
        let [mut destinations, mut tables, mut reads, mut writes] = [const { Vec::new() }; 4];
        for part in parts {
            let list = match part.access() {
                _ if part.mark() != Effect::Db.into() => &mut destinations,
                Some(Access::Read) => &mut reads,
                Some(Access::Write) => &mut writes,
                _ => &mut tables,
            };
            list.extend(self.literals_of(part).map(String::from));
        }
        let opaque = parts.iter().find(|part| part.is_opaque());
        let has_tables = !(tables.is_empty() && reads.is_empty() && writes.is_empty());
        let needs_none = has_destinations(site.mark()) && opaque.is_none() && !has_tables;
        SiteJson {
            effect: site.mark(),
            why: if site.is_opaque() { String::new() } else { self.text(site.why).into() },
            api: self.text(site.api).into(),
            loc: self.loc(site.spot),
            access: opaque.or((!has_tables).then_some(site)).and_then(SiteRecord::access).filter(|_| tables.is_empty()),
            destinations: Some(destinations).filter(|known| !known.is_empty() || needs_none),
            tables,
            reads,
            writes,
            opaque: opaque.map(|part| self.text(part.why).into()),
            repeats: site.is(SiteRecord::REPEATS),
            mediated: site.is(SiteRecord::MEDIATED),
            given: site.is(SiteRecord::GIVEN),
            handed_over: site.is(SiteRecord::HANDED_OVER),
            on_drop: site.is(SiteRecord::ON_DROP),
        }
    }
}

impl GraphDocument {
    fn add_nodes(&self, builder: &mut GraphBuilder) -> Result<Vec<(&NodeJson, NodeId)>, GraphError> {
        let mut nodes = Vec::new();
        let mut packages = FxHashSet::default();
        for (p, package) in self.packages.iter().enumerate() {
            if package.name.is_empty() || !packages.insert(package.name.replace('-', "_")) {
                return Err(fault(format!("packages[{p}]"), "each package needs a name of its own"));
            }
            let id = builder.add_package(Package {
                library: package.library.clone(),
                excluded: package.excluded.clone(),
                unanalyzed: package.unanalyzed.clone(),
                empty_impls: package.empty_impls.clone(),
                ..Package::new(&package.name, &package.dir)
            });
            let mut names = FxHashSet::default();
            for (f, function) in package.functions.iter().enumerate() {
                if function.name.is_empty() || !names.insert(&function.name) {
                    let place = format!("packages[{p}].functions[{f}]");
                    return Err(fault(place, format!("the name `{}` is empty or repeated", function.name)));
                }
                let location = locate(builder, &function.loc);
                let id = builder.add_function(Function {
                    entry_point: function.entry_point,
                    polymorphic: function.polymorphic,
                    ..Function::new(&function.name, id).at(location)
                });
                let FunctionJson { binary, implements, declaration, overrides, signature, .. } = function;
                let [binary, implements, declaration, overrides, signature] =
                    [binary, implements, declaration, overrides, signature].map(String::clone);
                builder.identify(
                    id,
                    &Identity { binary, implements, declaration, overrides, signature, asks: function.asks.clone() },
                );
                nodes.extend(function.nodes.iter().map(|node| (node, builder.add_node(id))));
            }
        }
        nodes.extend(self.externals.iter().map(|e| (&e.node, builder.add_external(&e.name, &e.package))));
        Ok(nodes)
    }
}

impl RouteJson {
    fn add(&self, ids: &FxHashMap<&str, NodeId>, builder: &mut GraphBuilder) -> Result<(), String> {
        let node = ids.get(self.node.as_str()).ok_or_else(|| format!("no node has the id `{}`", self.node))?;
        let package = builder.graph.packages.iter().position(|it| it.name == self.package.replace('-', "_"));
        let package = package.ok_or_else(|| format!("no package is named `{}`", self.package))?;
        let route = Route::new(self.method.to_ascii_uppercase(), &self.path, PackageId(package as u32));
        let route = route.to(&self.handler).at(locate(builder, &self.loc));
        builder.add_route(*node, &route);
        Ok(())
    }
}

impl NodeJson {
    fn add_body(
        &self,
        id: NodeId,
        ids: &FxHashMap<&str, NodeId>,
        builder: &mut GraphBuilder,
    ) -> Result<(), GraphError> {
        builder.declare(id, self.declares.clone());
        for (at, edge) in self.edges.iter().enumerate() {
            let Some(&to) = ids.get(edge.to.as_str()) else {
                let place = format!("node `{}`, edges[{at}]", self.id);
                return Err(fault(place, format!("no node has the id `{}`", edge.to)));
            };
            let location = Some(locate(builder, &edge.loc));
            builder.add_edge(id, to, Edge { kind: edge.kind, binding: edge.binding, location, repeats: edge.repeats });
        }
        for (at, site) in self.sites.iter().enumerate() {
            let bad = |problem| Err(fault(format!("node `{}`, sites[{at}]", self.id), problem));
            let what = match site.effect {
                Mark::Unknown if site.why.trim().is_empty() => {
                    return bad("`Unknown` needs a `why`");
                }
                Mark::Unknown => What::Unknown(site.why.clone()),
                Mark::Effect(effect) => What::Effect(effect),
            };
            let lists =
                [(&site.tables, site.access), (&site.reads, Some(Access::Read)), (&site.writes, Some(Access::Write))];
            let tables: Vec<_> = lists
                .into_iter()
                .flat_map(|(names, access)| names.iter().map(move |name| Table { name: name.clone(), access }))
                .collect();
            if !tables.is_empty() && site.effect != Effect::Db.into() {
                return bad("only `Db` has `tables`, `reads` and `writes`");
            }
            let is_silent = has_destinations(site.effect) && site.destinations.is_none() && tables.is_empty();
            let full = Site {
                access: site.access,
                destinations: site.destinations.clone().unwrap_or_default(),
                tables,
                opaque: site
                    .opaque
                    .clone()
                    .or_else(|| is_silent.then(|| "a value that the graph does not give".into())),
                repeats: site.repeats,
                mediated: site.mediated,
                given: site.given,
                handed_over: site.handed_over,
                on_drop: site.on_drop,
                ..Site::new(what, &site.api).at(locate(builder, &site.loc))
            };
            builder.add_site_with(id, full, true);
        }
        Ok(())
    }
}
