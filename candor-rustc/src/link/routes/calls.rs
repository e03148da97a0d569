//! Joins the statements of a body to the nodes that they call.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::link::graph::{Code, Edge, Graph};
use crate::link::ids::{NodeId, Owner};
use crate::link::index::{Body, Def, Index};
use crate::link::project::body_of;
use crate::read::mir::{Operand, Rvalue, Statement, last_name};
use crate::term::{FnPath, Kind, Term};

pub struct Calls<'a, 't> {
    pub index: Index<'t>,
    pub graph: &'a Graph<'t>,
    by_def: FxHashMap<Def<'t>, Vec<NodeId>>,
}

impl<'a, 't> Calls<'a, 't> {
    pub fn new(index: Index<'t>, graph: &'a Graph<'t>) -> Self {
        let mut by_def: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for node in graph.ids() {
            if let Code::Compiled(def) | Code::Muted(def) = graph[node].key.code {
                by_def.entry(def).or_default().push(node);
            }
        }
        Self { index, graph, by_def }
    }

    /// An instance that leads to nothing has no node.
    pub fn nodes_of(&self, def: Def<'t>) -> &[NodeId] {
        self.by_def.get(&def).map_or(&[], Vec::as_slice)
    }

    /// The body of a node of the workspace.
    pub fn body(&self, node: NodeId) -> Option<Body<'t>> {
        body_of(self.index, &self.graph[node])
    }

    /// The functions and closures of the workspace that a type mentions.
    pub fn code_in(&self, ty: Term<'t>) -> Vec<Def<'t>> {
        let mut found = Vec::new();
        ty.walk(&mut |part| {
            let is_code = matches!(part.base().kind, Kind::Value | Kind::Closure);
            let is_own = is_code && self.index.crates.owner(part) == Owner::Workspace;
            found.extend(self.index.definitions.with_id(part.id).filter(|_| is_own));
            !is_code
        });
        found
    }

    /// The nodes that each call statement of a node's body leads to, by the statement's address.
    pub fn targets(&self, node: NodeId, body: Body<'t>) -> FxHashMap<*const Statement, Vec<NodeId>> {
        let mut by_name: FxHashMap<&str, Vec<&'t Statement>> = FxHashMap::default();
        for statement in body.statements() {
            if let Rvalue::Call(Operand::Item(path), _) = &statement.value {
                by_name.entry(last_name(body.text(*path))).or_default().push(statement);
            }
        }
        let erased: Vec<_> = body.statements().iter().filter(|statement| runs_erased(body, statement)).collect();
        let mut targets: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for edge in self.graph[node].edges.iter().filter(|edge| is_call(edge)) {
            let is_erased = || erased.iter().any(|it| it.span.contains(edge.at.line, edge.at.column));
            let named = by_name.get(self.name(edge.to)).or_else(|| is_erased().then_some(&erased));
            let Some(named) = named else { continue };
            let near = body.nearest(edge.at, named);
            let fitting: Vec<_> = near.iter().copied().filter(|it| self.may_make(body, it, edge.to)).collect();
            for statement in if fitting.is_empty() { near } else { fitting } {
                let known = targets.entry(std::ptr::from_ref(statement)).or_default();
                known.extend(Some(edge.to).filter(|to| !known.contains(to)));
            }
        }
        targets
    }

    /// The workspace's bodies that some nodes are, or lead to through a `Box` or a shim.
    pub fn entered_by(&self, nodes: &[NodeId]) -> Vec<(NodeId, Body<'t>)> {
        let (mut pending, mut seen, mut found) = (nodes.to_vec(), FxHashSet::default(), Vec::new());
        while let Some(node) = pending.pop() {
            match self.body(node) {
                _ if !seen.insert(node) => {}
                Some(body) => found.push((node, body)),
                None => pending.extend(self.graph[node].edges.iter().filter(|it| is_call(it)).map(|it| it.to)),
            }
        }
        found
    }

    fn name(&self, node: NodeId) -> &'t str {
        match self.graph[node].key.code {
            Code::Body(body) => body.name(),
            code => path_of(self.index, code).map_or("", |path| path.last()),
        }
    }

    /// A macro puts all its calls at one place, so those of one name are told apart by the functions that they name.
    fn may_make(&self, body: Body<'t>, statement: &Statement, callee: NodeId) -> bool {
        let (Rvalue::Call(Operand::Item(written), _), Some(symbol)) = (&statement.value, self.path(callee)) else {
            return true;
        };
        let written = self.index.workspace.path(body, *written);
        let is_named = |item: Term<'t>| symbol.any(|part| part.is_path() && part.segments() == item.segments());
        let is_own = |item: &Term<'t>| item.is_path() && self.index.crates.owner(item) == Owner::Workspace;
        let given = written.arguments().iter().map(|ty| if ty.kind == Kind::Function { ty.kids[0] } else { ty });
        let free = Some(written).filter(|path| FnPath::innermost(path).is_some_and(|it| it.owner.is_none()));
        given.chain(free).filter(is_own).all(is_named)
    }

    pub fn path(&self, node: NodeId) -> Option<Term<'t>> {
        path_of(self.index, self.graph[node].key.code)
    }
}

/// Whether a statement calls a function pointer or a `dyn Fn`.
pub fn runs_erased(body: Body<'_>, statement: &Statement) -> bool {
    match &statement.value {
        Rvalue::Call(Operand::Item(path), _) => {
            let path = body.text(*path);
            let own = path.rsplit_once(" as ").map_or("", |(own, _)| own);
            matches!(last_name(path), "call" | "call_mut" | "call_once") && own.contains("dyn ") && own.contains("Fn")
        }
        value => matches!(value, Rvalue::Call(..)),
    }
}

fn is_call(edge: &Edge<'_, NodeId>) -> bool {
    matches!(edge.kind, candor_core::EdgeKind::Call | candor_core::EdgeKind::Dispatch)
}

pub fn path_of<'t>(index: Index<'t>, code: Code<'t>) -> Option<Term<'t>> {
    match code {
        Code::Compiled(def) | Code::Muted(def) => index.definitions.path(def.sym()),
        Code::Bounded(path) | Code::Leaf(path) => Some(path),
        Code::Body(body) if !body.is_closure() => crate::link::functions::path_of(index.everything, body),
        _ => None,
    }
}
