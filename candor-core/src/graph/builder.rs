//! Assembling a [`CallGraph`].

use rustc_hash::FxHashMap;

use super::*;
use crate::surface::{self, host, sql};
use crate::{Access, Effect, Mark};

/// Collects packages, functions, nodes, edges and sites, in any order, into a [`CallGraph`].
///
/// Adding never fails: [`finish`](Self::finish) reports what was wrong.
#[derive(Debug)]
pub struct GraphBuilder {
    pub(crate) names: Interner,
    /// Holds everything that needs no grouping by node.
    pub(crate) graph: CallGraph,
    pub(super) edges: Vec<(u32, u32, EdgeRecord)>,
    pub(super) sites: Vec<(u32, SiteRecord)>,
    /// How each destination that holds a variable's value is to be shown.
    spellings: FxHashMap<String, String>,
    error: Option<GraphError>,
}

impl Default for GraphBuilder {
    fn default() -> GraphBuilder {
        GraphBuilder::new()
    }
}

impl GraphBuilder {
    /// An empty graph.
    pub fn new() -> GraphBuilder {
        let mut graph = CallGraph::default();
        graph.literals.push([]);
        let (names, edges, sites, spellings) = Default::default();
        GraphBuilder { names, graph, edges, sites, spellings, error: None }
    }

    /// Records which build the graph describes.
    pub fn set_build(&mut self, build: Build) {
        self.graph.build = Some(build);
    }

    /// The id of the file at `path`, which is relative to the workspace root and uses `/`.
    /// Equal paths give equal ids.
    pub fn file(&mut self, path: &str) -> FileId {
        FileId(self.names.intern(path).0)
    }

    /// Adds a package of the workspace.
    pub fn add_package(&mut self, mut package: Package) -> PackageId {
        package.name = package.name.replace('-', "_");
        package.dir.truncate(package.dir.trim_end_matches('/').len());
        self.graph.packages.push(package);
        PackageId(self.graph.packages.len() as u32 - 1)
    }

    /// Adds a function. Add each name once per package; with no nodes it is pure.
    pub fn add_function(&mut self, function: Function) -> FunctionId {
        self.graph.functions.push(FunctionRecord {
            name: self.names.append(&function.name),
            package: function.package.0,
            spot: function.location.into(),
            entry_point: function.entry_point.into(),
            polymorphic: function.polymorphic.into(),
            ..FunctionRecord::default()
        });
        FunctionId(self.graph.functions.len() as u32 - 1)
    }

    /// Says which binary and which trait `function` belongs to.
    pub fn identify(&mut self, function: FunctionId, identity: &Identity) {
        let Some(record) = self.graph.functions.get_mut(function.index()) else {
            self.error = Some(GraphError::Dangling("function"));
            return;
        };
        let texts = [&identity.binary, &identity.implements, &identity.overrides, &identity.signature];
        [record.binary, record.implements, record.overrides, record.signature] =
            texts.map(|text| self.names.intern(text));
        record.declaration = self.names.intern(&identity.declaration);
        record.asks = self.names.intern(&Vec::from_iter(identity.asks.iter().map(String::as_str)).join(" "));
    }

    /// Records a variable that the build read, so that a rule can say `$NAME`. The value is never shown.
    pub fn add_variable(&mut self, name: &str, value: Option<&str>) {
        self.graph.concealed.variables.entry(name.into()).or_default().extend(value.map(String::from));
    }

    /// Records a package of the build, so that a rule can say `$OUT_DIR(package)`.
    pub fn add_folders(&mut self, package: &str) {
        self.graph.concealed.packages.insert(package.into());
    }

    /// Has later sites show `destination` as `spelling`, which has `$NAME` where that has a variable's
    /// value. With none, they show it as it is.
    pub fn conceal(&mut self, destination: &str, spelling: Option<&str>) {
        match spelling {
            Some(spelling) => self.spellings.insert(destination.into(), spelling.into()),
            None => self.spellings.remove(destination),
        };
    }

    /// Adds one instance, specialisation or closure of `function`.
    pub fn add_node(&mut self, function: FunctionId) -> NodeId {
        self.push_node(function.0, "", "")
    }

    /// Adds a node that lies in a dependency, and so belongs to no function. Names may repeat.
    pub fn add_external(&mut self, name: &str, package: &str) -> NodeId {
        self.push_node(NO_FUNCTION, name, package)
    }

    /// Charges `from` with everything that `to` does, unless the edge is a message.
    pub fn add_edge(&mut self, from: NodeId, to: NodeId, edge: Edge) {
        match edge.kind {
            EdgeKind::Message => self.graph.messages.push(Message { from: from.0, to: to.0, edge: edge.into() }),
            _ => self.edges.push((from.0, to.0, edge.into())),
        }
    }

    /// Adds a site to `node`, along with what it implies: `Net` for `Llm`, `Llm` for a model
    /// provider's host, and `Net` or `Db` for a command such as `curl` or `psql`.
    pub fn add_site(&mut self, node: NodeId, site: Site) {
        self.add_site_with(node, site, false);
    }

    /// In a site that is `stored` in a file, `$NAME` is a spelling.
    pub(super) fn add_site_with(&mut self, node: NodeId, site: Site, stored: bool) {
        let effect = match &site.what {
            What::Effect(effect) => *effect,
            What::Unknown(reason) => {
                if reason.trim().is_empty() {
                    self.error = Some(GraphError::NoReason { api: site.api.clone() });
                }
                return self.push_derived(node, &site, Mark::Unknown, &[], reason);
            }
        };
        let mut opaque = site.opaque.as_deref().map(|o| if o.is_empty() { "a run-time value" } else { o });
        if effect == Effect::Db {
            return self.add_query(node, &site, opaque, stored);
        }
        // Each literal as it is shown, and as it is.
        let mut literals = Vec::new();
        for destination in &site.destinations {
            let spelt = self.spellings.get(destination).map(String::as_str);
            match surface::literal(effect, destination) {
                _ if stored && is_spelt_host(effect, destination) => {
                    literals.push((destination.clone(), destination.clone()));
                }
                Ok(real) => literals.push((surface::shown(effect, real, spelt), real.into())),
                Err(why) => opaque = opaque.or(Some(why)),
            }
        }
        for (shown, real) in literals.iter().filter(|(shown, _)| is_concealed(shown)) {
            self.graph.concealed.add(effect, shown, (!stored).then(|| real.clone()));
        }
        literals.sort_unstable();
        literals.dedup();
        let shown = |keep: fn(&str) -> bool| {
            let mut kept: Vec<_> = literals.iter().filter(|(_, real)| keep(real)).map(|(shown, _)| &**shown).collect();
            kept.dedup();
            kept
        };
        let opaque = opaque.unwrap_or_default();
        self.push_derived(node, &site, effect.into(), &shown(|_| true), opaque);
        match effect {
            Effect::Llm => self.push_derived(node, &site, Effect::Net.into(), &shown(|_| true), opaque),
            Effect::Net => {
                let models = shown(host::is_model);
                if !models.is_empty() {
                    self.push_derived(node, &site, Effect::Llm.into(), &models, "");
                }
            }
            Effect::Exec => {
                for (program, real) in &literals {
                    if let Some(implied) = surface::command_head(real) {
                        let origin = format!("the arguments of `{program}`");
                        self.push_derived(node, &site, implied.into(), &[], &origin);
                    }
                }
            }
            _ => {}
        }
    }

    /// Checks the graph and packs it. Linear time.
    pub fn finish(mut self) -> Result<CallGraph, GraphError> {
        let mut origins = self.edges.iter().map(|e| e.0).chain(self.sites.iter().map(|s| s.0));
        if origins.any(|node| node as usize >= self.graph.nodes.len()) {
            return Err(GraphError::Dangling("node"));
        }
        self.apply_trusts();
        let GraphBuilder { names, mut graph, edges, sites, error, .. } = self;
        if let Some(error) = error {
            return Err(error);
        }
        let nodes = graph.nodes.len();
        let sizes = [nodes, edges.len(), sites.len(), graph.literals.items.len()];
        if sizes.iter().any(|&size| size >= NO_FUNCTION as usize) {
            return Err(GraphError::TooLarge);
        }
        graph.strings = names.finish()?;
        graph.set_edges(&edges);
        graph.sites = Lists::group(nodes, sites.iter().copied());
        graph.check_ids()?;
        Ok(graph)
    }

    /// Adds a `Db` site as up to three records: what may be read or written, what is written, and what is read.
    fn add_query(&mut self, node: NodeId, site: &Site, opaque: Option<&str>, stored: bool) {
        let of_tables = |access: Option<Access>| access.filter(|access| Effect::Db.accesses().contains(access));
        let mut doubt = opaque.map(|why| (of_tables(site.access), why));
        let mut named: Vec<_> = site.tables.iter().map(|table| (of_tables(table.access), table.name.clone())).collect();
        for (_, table) in named.iter().filter(|(_, table)| is_concealed(table)) {
            self.graph.concealed.add(Effect::Db, table, (!stored).then(|| table.clone()));
        }
        for statement in &site.destinations {
            let found = sql::tables(statement);
            if let Some(why) = found.opaque {
                doubt = Some((None, opaque.unwrap_or(why)));
            }
            for (access, tables) in [(Access::Read, found.reads), (Access::Write, found.writes)] {
                for real in tables {
                    let shown = surface::shown(Effect::Db, &real, self.spellings.get(statement).map(String::as_str));
                    if is_concealed(&shown) {
                        self.graph.concealed.add(Effect::Db, &shown, (!stored).then_some(real));
                    }
                    named.push((Some(access), shown));
                }
            }
        }
        named.sort_unstable();
        named.dedup();
        let part = |access| {
            let tables: Vec<_> = named.iter().filter(|it| it.0 == access).map(|it| it.1.as_str()).collect();
            let why = doubt.filter(|it| it.0 == access).map(|it| it.1);
            (why.is_some() || !tables.is_empty()).then_some((access, tables, why.unwrap_or_default()))
        };
        let mut parts: Vec<_> = [None, Some(Access::Write), Some(Access::Read)].into_iter().filter_map(part).collect();
        if parts.is_empty() {
            parts.push((of_tables(site.access), Vec::new(), ""));
        }
        for (at, (access, tables, why)) in parts.into_iter().enumerate() {
            let record = self.record(site, Effect::Db.into(), access, u16::from(at > 0) * SiteRecord::SAME_CALL);
            self.push_site(node, record, &tables, why);
        }
    }

    fn push_node(&mut self, function: u32, name: &str, package: &str) -> NodeId {
        let (name, package) = (self.names.intern(name), self.names.intern(package));
        self.graph.nodes.push(NodeRecord { function, name, package });
        NodeId(self.graph.nodes.len() as u32 - 1)
    }

    fn push_derived(&mut self, node: NodeId, site: &Site, mark: Mark, literals: &[&str], why: &str) {
        let access = match mark {
            // A model provider and `curl` are only ever called.
            Mark::Effect(Effect::Net) if mark != site.what.mark() => Some(Access::Out),
            Mark::Effect(effect) => site.access.filter(|access| effect.accesses().contains(access)),
            Mark::Unknown => None,
        };
        let record = self.record(site, mark, access, 0);
        self.push_site(node, record, literals, why);
    }

    fn record(&mut self, site: &Site, mark: Mark, access: Option<Access>, flags: u16) -> SiteRecord {
        let flags = flags
            | (u16::from(site.repeats) * SiteRecord::REPEATS)
            | (u16::from(site.mediated) * SiteRecord::MEDIATED)
            | (u16::from(site.given) * SiteRecord::GIVEN)
            | (u16::from(site.handed_over) * SiteRecord::HANDED_OVER)
            | (u16::from(site.on_drop) * SiteRecord::ON_DROP)
            | (u16::from(mark != site.what.mark()) * SiteRecord::IMPLIED);
        let mut record = SiteRecord::new(mark, access, flags);
        record.api = self.names.intern(&site.api);
        record.spot = site.location.into();
        record
    }

    /// Adds a site as it is, deriving nothing.
    pub(super) fn push_site(&mut self, node: NodeId, mut record: SiteRecord, literals: &[impl AsRef<str>], why: &str) {
        record.why = self.names.intern(why);
        if !literals.is_empty() {
            let syms = literals.iter().map(|text| self.names.intern(text.as_ref()));
            record.literals = self.graph.literals.push(syms);
        }
        self.push_record(node, record);
    }

    pub(crate) fn push_record(&mut self, node: NodeId, record: SiteRecord) {
        self.sites.push((node.0, record));
    }
}

/// Whether a stored destination is a host with a variable in it, which cannot be checked as a name.
fn is_spelt_host(effect: Effect, destination: &str) -> bool {
    effect.surface() == Some(Effect::Net) && host::authority(destination) == destination && is_concealed(destination)
}
