//! Everything outside its own functions that the workspace calls, pure or not.
//!
//! The walk has resolved what needs resolving, but it skips what is quiet and stops at models.
//! Beneath those, IR says all that there is to say.

use rustc_hash::FxHashMap;

use crate::link::functions::path_of;
use crate::link::graph::{Code, Graph};
use crate::link::ids::{FunctionId, Location, NodeId, Owner, UnitId};
use crate::link::index::{Def, Sym};
use crate::link::session::Session;
use crate::read::ir::Target;
use crate::term::Term;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CalleeId(pub usize);

pub struct Callee<'t> {
    pub name: Name<'t>,
    /// The reported function that it is part of. Its own calls are then among the [`Call`]s.
    pub function: Option<FunctionId>,
    pub callers: Vec<Caller>,
}

#[derive(Clone, Copy)]
pub enum Name<'t> {
    Path(Term<'t>),
    /// A symbol that is not mangled, or what a site in this unit says that it calls.
    Text(&'t str, UnitId),
    /// Drop glue without IR, or the candidates of a call through a pointer.
    None,
}

#[derive(Clone, Copy)]
pub struct Caller {
    pub id: CalleeId,
    /// Whether only IR shows the call, which may then lie in a body that a model replaces.
    pub is_from_ir: bool,
}

/// A call that a reported function makes.
pub struct Call<'t> {
    pub from: NodeId,
    pub to: CalleeId,
    pub at: Location<'t>,
}

#[derive(Default)]
pub struct Callees<'t> {
    pub all: Vec<Callee<'t>>,
    pub calls: Vec<Call<'t>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key<'t> {
    Node(NodeId),
    Symbol(Sym<'t>),
    Api(&'t str, UnitId),
}

struct Builder<'a, 't> {
    session: Session<'t>,
    graph: &'a Graph<'t>,
    out: Callees<'t>,
    known: FxHashMap<Key<'t>, CalleeId>,
    pending: Vec<(Key<'t>, CalleeId)>,
}

pub fn callees<'t>(session: Session<'t>, graph: &Graph<'t>) -> Callees<'t> {
    let mut builder =
        Builder { session, graph, out: Callees::default(), known: FxHashMap::default(), pending: Vec::new() };
    for node in graph.ids().filter(|node| graph[*node].function.is_some()) {
        builder.add_calls(node);
    }
    while let Some((key, id)) = builder.pending.pop() {
        builder.expand(key, id);
    }
    builder.out
}

impl<'t> Callee<'t> {
    pub fn owner(&self, session: Session<'t>) -> Owner {
        match self.name {
            Name::Path(path) => session.index.crates.owner(path),
            Name::Text(..) | Name::None => Owner::Sysroot,
        }
    }
}

impl<'t> Builder<'_, 't> {
    fn add_calls(&mut self, from: NodeId) {
        let (node, definitions) = (&self.graph[from], self.session.index.definitions);
        let mut called: Vec<_> = node.edges.iter().map(|edge| (Key::Node(edge.to), edge.at)).collect();
        called.extend(node.sites.iter().map(|site| (Key::Api(site.api, site.at.unit), site.at)));
        if let Code::Compiled(def) = node.key.code {
            for reference in def.references() {
                let (Target::Call(symbol) | Target::Address(symbol)) = reference.target else { continue };
                // The walk keeps no edge to a function that a row speaks for, nor to one in C.
                if definitions.path(def.named(symbol)).is_none_or(|path| self.session.rows.of(path).is_some()) {
                    called.push((Key::Symbol(def.named(symbol)), def.location(reference.at)));
                }
            }
        }
        for (key, at) in called {
            let to = self.id(key);
            if self.out.all[to.0].function != node.function {
                self.out.calls.push(Call { from, to, at });
            }
        }
    }

    fn expand(&mut self, key: Key<'t>, id: CalleeId) {
        let (graph, definitions) = (self.graph, self.session.index.definitions);
        let def = self.definition(key);
        if let Key::Node(node) = key {
            graph[node].edges.iter().for_each(|edge| self.link(id, Key::Node(edge.to), false));
            for site in graph[node].sites.iter().filter(|_| def.is_none()) {
                self.link(id, Key::Api(site.api, site.at.unit), false);
            }
        }
        if let Some(def) = def {
            let closures = definitions.closures(def.sym().id).iter().map(|closure| closure.sym());
            def.symbols().chain(closures).for_each(|sym| self.link(id, Key::Symbol(sym), true));
        }
    }

    fn link(&mut self, from: CalleeId, to: Key<'t>, is_from_ir: bool) {
        let to = self.id(to);
        self.out.all[to.0].callers.push(Caller { id: from, is_from_ir });
    }

    fn definition(&self, key: Key<'t>) -> Option<Def<'t>> {
        let definitions = self.session.index.definitions;
        match key {
            Key::Node(node) => match self.graph[node].key.code {
                Code::Compiled(def) | Code::Muted(def) => Some(def),
                Code::Leaf(path) => definitions.with_id(path.id),
                _ => None,
            },
            Key::Symbol(sym) => definitions.with_id(sym.id),
            Key::Api(..) => None,
        }
    }

    fn id(&mut self, key: Key<'t>) -> CalleeId {
        if let Some(known) = self.known.get(&key) {
            return *known;
        }
        let (name, function) = match key {
            Key::Node(node) => (self.name_of_node(node), self.graph[node].function),
            Key::Symbol(sym) => {
                (self.name_of_symbol(sym), self.definition(key).and_then(|def| self.session.functions.of_def(def)))
            }
            Key::Api("", _) => (Name::None, None),
            Key::Api(api, unit) => (Name::Text(api, unit), None),
        };
        let id = CalleeId(self.out.all.len());
        self.out.all.push(Callee { name, function, callers: Vec::new() });
        self.known.insert(key, id);
        if function.is_none() {
            self.pending.push((key, id));
        }
        id
    }

    fn name_of_symbol(&self, sym: Sym<'t>) -> Name<'t> {
        self.session.index.definitions.path(sym).map_or_else(|| Name::Text(sym.text(), sym.unit), Name::Path)
    }

    fn name_of_node(&self, node: NodeId) -> Name<'t> {
        let index = self.session.index;
        let path = match self.graph[node].key.code {
            Code::Compiled(def) | Code::Muted(def) => return self.name_of_symbol(def.sym()),
            Code::Body(body) if index.crates.is_workspace(body.unit) => path_of(index.workspace, body.named()),
            Code::Body(body) => path_of(index.everything, body.named()),
            Code::Bounded(path) | Code::Leaf(path) => Some(path),
            Code::Candidates(call) => call.method.map(|(of_trait, name)| index.terms.method(call.ty, of_trait, name)),
            Code::Drop(_) | Code::Unbounded => None,
        };
        path.map_or(Name::None, Name::Path)
    }
}
