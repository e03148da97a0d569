//! Writes the instance graph out as a `CallGraph`, by default without the parts that lead nowhere.

use std::collections::BTreeSet;

use candor_core::supply::BEFORE_MAIN;
use candor_core::{Declarations, EdgeKind, Function, GraphBuilder, Identity, Package, qualifier};
use rustc_hash::{FxHashMap, FxHashSet};

use super::annotated::Annotated;
use super::binding::bind;
use super::capabilities::{capabilities, is_mediated};
use super::captures::{adopt_glue, forget_modelled_glue};
use super::empty_impls::empty_impls;
use super::files::Files;
use super::glue::open_glue;
use super::macros::place_macros;
use super::nodes::{body_of, node_label, package_spec};
use super::risk::flows;
use super::settle::settle;
use super::stored::cut_stored;
use super::traces::traces;
use super::variables::Variables;
use crate::error::Error;
use crate::link::functions::is_entry_point;
use crate::link::graph::{Code, Graph, Site, What};
use crate::link::ids::{FunctionId, NodeId};
use crate::link::index::{Body, Index};
use crate::link::input::Linked;
use crate::link::reason::Reason;
use crate::link::routes::{self, Service};
use crate::link::session::Session;
use crate::link::walk::Walked;
use crate::read::items::Visibility;

#[tracing::instrument(skip_all)]
pub fn project<'t>(
    session: Session<'t>,
    Walked { mut graph, used_rows, senders }: Walked<'t>,
) -> Result<Linked, Error> {
    let (index, setting) = (session.index, session.index.setting);
    settle(&mut graph, &senders);
    cut_stored(&mut graph);
    let service = routes::find(session, &mut graph);
    let asks = bind(session, &mut graph);
    adopt_glue(session, &mut graph);
    forget_modelled_glue(session, &mut graph);
    if !setting.details.instances {
        open_glue(index, &mut graph);
    }
    place_macros(index.crates, &mut graph);
    let files = Files::new(index.crates.units(), setting.root);
    let mut out = GraphBuilder::new();
    let variables = Variables::new(index.crates.units(), setting, &mut out);
    let (packages, ids, leaves) = Default::default();
    let mut emitter = Emitter { index, graph: &graph, out, files, variables, packages, ids, leaves };
    emitter.out.set_build(setting.build.clone());
    let functions = emitter.functions(session, asks);
    emitter.nodes(&functions);
    emitter.service(session, &service);
    let annotated = Annotated::new(index);
    emitter.declare(session, &annotated);
    let mut public: Vec<_> = index
        .bodies
        .in_workspace()
        .filter(|body| is_public(index, body))
        .filter_map(|body| session.functions.of_body(body))
        .collect();
    public.sort_unstable();
    public.dedup();
    let (traces, unproven) = traces(session, &graph, &emitter.ids, &mut emitter.files, &mut emitter.out);
    Ok(Linked {
        traces,
        unproven,
        graph: emitter.out.finish()?,
        used_rows,
        warnings: annotated.warnings,
        public: public.into_iter().map(|function| functions[function.0]).collect(),
    })
}

/// Whether code outside the workspace can call it. A macro crate can export nothing but its macros.
fn is_public<'t>(index: Index<'t>, body: Body<'t>) -> bool {
    let is_pub = || {
        index
            .workspace
            .item_of(body)
            .is_some_and(|def| index.workspace.names.item(def).visibility == Visibility::Public)
    };
    let is_macro = body.segments.len() == 1 && index.crates.invocation(body.unit).is_macro() && is_pub();
    index.is_exported(body) || is_entry_point(index, body) || is_macro
}

struct Emitter<'a, 't> {
    index: Index<'t>,
    graph: &'a Graph<'t>,
    out: GraphBuilder,
    files: Files<'t>,
    variables: Variables<'t>,
    packages: Vec<candor_core::PackageId>,
    /// What each node has become.
    ids: Vec<Option<candor_core::NodeId>>,
    /// Pure callees, which are kept only by name.
    leaves: FxHashMap<String, candor_core::NodeId>,
}

impl<'t> Emitter<'_, 't> {
    fn functions(
        &mut self,
        session: Session<'t>,
        mut asks: FxHashMap<FunctionId, BTreeSet<String>>,
    ) -> Vec<candor_core::FunctionId> {
        let add = |(at, package): (usize, &Package)| {
            self.out.add_package(Package { empty_impls: empty_impls(self.index, at), ..package.clone() })
        };
        self.packages = self.index.setting.packages.iter().enumerate().map(add).collect();
        let mut functions = Vec::new();
        for (function, polymorphic) in session.functions.all.iter().zip(self.polymorphic(session.functions.all.len())) {
            let at = self.files.location(&mut self.out, function.at);
            let listed = Function::new(&function.name, self.packages[function.package]).at(at);
            let id = self.out.add_function(Function { entry_point: function.entry_point, polymorphic, ..listed });
            let (binary, implements) = (qualifier(function.facets.binary), qualifier(&function.facets.implements));
            self.out.identify(
                id,
                &Identity {
                    binary,
                    implements,
                    declaration: function.declaration.clone(),
                    overrides: function.overrides.clone(),
                    signature: function.signature.clone(),
                    asks: asks.remove(&FunctionId(functions.len())).unwrap_or_default(),
                },
            );
            functions.push(id);
        }
        functions
    }

    /// Whether each function's row can say more than one of its callers inherits.
    fn polymorphic(&self, count: usize) -> Vec<bool> {
        let graph = self.graph;
        let mut is_reached_from_own = vec![false; graph.nodes.len()];
        for node in graph.nodes.iter().filter(|node| node.function.is_some()) {
            let own = node.edges.iter().filter(|edge| graph[edge.to].function == node.function);
            own.for_each(|edge| is_reached_from_own[edge.to.0] = true);
        }
        let mut entries = vec![0; count];
        for (node, is_reached_from_own) in graph.nodes.iter().zip(is_reached_from_own) {
            let is_part = is_reached_from_own && body_of(self.index, node).is_some_and(|body| body.is_closure());
            if let Some(function) = node.function.filter(|_| !is_part && node.glue_of.is_none()) {
                entries[function.0] += 1;
            }
        }
        entries.into_iter().map(|entries| entries > 1).collect()
    }

    fn nodes(&mut self, functions: &[candor_core::FunctionId]) {
        let (graph, index, is_whole) = (self.graph, self.index, self.index.setting.details.instances);
        let matters = graph.propagate(|node| is_whole || node.function.is_some() || !node.sites.is_empty(), |_| true);
        for (node, matters) in graph.nodes.iter().zip(&matters) {
            self.ids.push(match (node.function, node.key.code) {
                (Some(function), _) => Some(self.out.add_node(functions[function.0])),
                // No function leads to what the loader calls.
                (None, Code::Compiled(def))
                    if *matters && def.definition.is_static && def.sym().text() == BEFORE_MAIN =>
                {
                    Some(self.out.add_external(BEFORE_MAIN, index.crates.root(def.unit).name))
                }
                _ => None,
            });
        }
        let mut pending: Vec<_> = graph.ids().filter(|node| self.ids[node.0].is_some()).collect();
        pending.reverse();
        let mut leaf_of: FxHashMap<NodeId, Option<candor_core::NodeId>> = FxHashMap::default();
        while let Some(from) = pending.pop() {
            let (node, Some(id)) = (&graph[from], self.ids[from.0]) else { continue };
            node.sites.iter().for_each(|site| self.site(id, site));
            let mut linked = FxHashSet::default();
            for edge in &node.edges {
                let to = match self.ids[edge.to.0] {
                    Some(to) => Some(to),
                    None if matters[edge.to.0] => {
                        pending.push(edge.to);
                        self.ids[edge.to.0] = Some(self.external(edge.to));
                        self.ids[edge.to.0]
                    }
                    None if node.function.is_some() => *leaf_of.entry(edge.to).or_insert_with(|| self.leaf(edge.to)),
                    None => None,
                };
                // Each of a workspace function's calls to something with effects counts.
                if let Some(to) = to
                    .filter(|to| linked.insert((*to, edge.binding)) || (node.function.is_some() && matters[edge.to.0]))
                {
                    let location = self.files.location(&mut self.out, edge.at);
                    self.out.add_edge(
                        id,
                        to,
                        candor_core::Edge { kind: edge.kind, location, binding: edge.binding, repeats: edge.repeats },
                    );
                }
            }
        }
    }

    fn service(&mut self, session: Session<'t>, service: &Service<'t>) {
        for route in &service.routes {
            let (_, path) = self.variables.spell(&route.path, route.at);
            let node = self.out.add_external(&format!("{} {path}", route.method), "");
            let location = self.files.location(&mut self.out, route.at);
            let package = self.packages[self.index.crates.unit(route.at.unit).package.unwrap_or_default()];
            let listed = candor_core::Route::new(route.method, path, package).to(&route.handler).at(location);
            self.out.add_route(node, &listed);
            for to in route.parts.nodes.iter().filter_map(|part| self.ids[part.0]) {
                self.out.add_edge(node, to, candor_core::Edge::call().at(location));
            }
            route.parts.sites.iter().for_each(|site| self.site(node, &Site { at: route.at, ..site.clone() }));
            for ty in &route.lost {
                let why = Reason::Unresolved(format!("the code that {ty} runs for a request"));
                self.out.add_site(node, candor_core::Site::unknown(why.to_string(), ty).at(location));
            }
        }
        for worker in &service.workers {
            let node = self.out.add_external(&session.functions.all[worker.function.0].name, "");
            worker.sites.iter().for_each(|site| self.site(node, site));
            let calls = worker.edges.iter().map(|edge| (Some(node), self.ids[edge.to.0], edge.kind, edge.at));
            let sends = worker.senders.iter().map(|(from, at)| (self.ids[from.0], Some(node), EdgeKind::Message, *at));
            for (from, to, kind, at) in calls.chain(sends) {
                let location = self.files.location(&mut self.out, at);
                if let Some((from, to)) = from.zip(to) {
                    self.out.add_edge(from, to, candor_core::Edge::new(kind).at(location));
                }
            }
        }
    }

    fn external(&mut self, node: NodeId) -> candor_core::NodeId {
        let code = self.graph[node].key.code;
        let label = node_label(self.index, code);
        let id = match self.index.setting.details.instances {
            true => self.out.add_external(&label, &package_spec(self.index, code)),
            false => self.out.add_external(
                &label,
                label.split("::").next().filter(|name| !name.contains(['(', ' '])).unwrap_or("std"),
            ),
        };
        if is_mediated(&label) {
            self.out.declare(id, Declarations { mediated: true, ..Declarations::default() });
        }
        id
    }

    /// Nobody asks who drops an integer.
    fn leaf(&mut self, node: NodeId) -> Option<candor_core::NodeId> {
        let label =
            Some(node_label(self.index, self.graph[node].key.code)).filter(|label| !label.starts_with("drop("))?;
        let id = self.leaves.get(&label).copied().unwrap_or_else(|| self.external(node));
        self.leaves.insert(label, id);
        Some(id)
    }

    fn site(&mut self, node: candor_core::NodeId, site: &Site<'t>) {
        let plain = match &site.what {
            What::Unknown(reason) => candor_core::Site::unknown(reason.to_string(), site.api),
            What::Effect { effect, access, destinations } => candor_core::Site {
                access: *access,
                destinations: destinations
                    .known
                    .iter()
                    .map(|text| self.variables.destination(text, site.at, &mut self.out))
                    .collect(),
                tables: Vec::from_iter(
                    destinations
                        .tables
                        .iter()
                        .map(|&(name, access)| candor_core::Table { name: name.to_lowercase(), access: Some(access) }),
                ),
                opaque: destinations.unknown.map(|origin| origin.to_string()),
                ..candor_core::Site::effect(*effect, site.api)
            },
        };
        let location = self.files.location(&mut self.out, site.at);
        self.out.add_site(
            node,
            candor_core::Site {
                location,
                repeats: site.repeats,
                mediated: is_mediated(site.api),
                given: site.is_given,
                handed_over: site.kind == EdgeKind::HandOver,
                on_drop: matches!(site.kind, EdgeKind::Drop | EdgeKind::Unwind),
                ..plain
            },
        );
    }

    /// Puts what the source declares on the nodes.
    fn declare(&mut self, session: Session<'t>, annotated: &Annotated<'t>) {
        let (index, details) = (self.index, self.index.setting.details);
        if annotated.bodies.is_empty() && annotated.foreign.is_empty() && !details.capabilities && !details.flows {
            return;
        }
        let mut flows = if details.flows { flows(session, self.graph, &self.files) } else { FxHashMap::default() };
        let mut held = FxHashMap::default();
        for (node, id) in self.graph.nodes.iter().zip(&self.ids) {
            let (Some(body), Some(id)) = (body_of(index, node).map(|body| body.outermost()), id) else { continue };
            let mut said: Declarations = annotated.bodies.get(body).cloned().unwrap_or_default();
            for site in &node.sites {
                let trust = annotated.foreign.get(&(index.crates.unit(body.unit).package, site.api));
                said.trusts.extend(trust.filter(|trust| !said.trusts.contains(trust)).cloned());
            }
            if details.capabilities {
                (said.takes, said.holds) = *held.entry(body).or_insert_with(|| capabilities(index.workspace, body));
            }
            said.flows = flows.remove(body).unwrap_or_default();
            self.out.declare(*id, said);
        }
    }
}
