//! Who chose what a function reaches: the function, or its caller.
//!
//! `retry(f: impl Fn())` runs whatever it is handed, and the guard does not hold that against it.
//! An instance no longer shows which of its calls were generic, so each is looked up by name in the
//! function's MIR. In doubt the function chose it, which is what can fail a guard.

use std::cell::RefCell;
use std::collections::BTreeSet;

use candor_core::{Binding, EdgeKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::asks;
use super::nodes::body_of;
use crate::link::graph::{Code, Edge, Graph, Node};
use crate::link::ids::{FunctionId, NodeId, Owner};
use crate::link::index::{Body, Index};
use crate::link::session::Session;
use crate::link::traits;
use crate::link::types::alike;
use crate::read::items::ItemKind;
use crate::read::mir::Rvalue;
use crate::term::{FnPath, Kind, Term, holds};

/// What a body takes from its caller, and what it does with that.
#[derive(Default)]
struct Inputs<'t> {
    /// Its calls by name. Of namesakes that differ, the one that leaves least to the caller counts.
    calls: FxHashMap<&'t str, Binding>,
    /// The same for the methods of traits, by the trait's name too, so that `map.insert` does not hide `repo.insert`.
    methods: FxHashMap<(&'t str, &'t str), Binding>,
    /// Those of them that are methods of an input, and what it does with each input.
    asks: BTreeSet<String>,
    /// Whether it runs a closure, a function or a future of a type that its caller chooses.
    runs_code: bool,
    /// The `dyn` types and function pointers among its parameters or in their fields, but for those that it also makes itself.
    indirect: Vec<Term<'t>>,
    /// The other `dyn` types in their fields, which are ports that whoever built the value filled.
    held: Vec<Term<'t>>,
    /// The `dyn` types that it makes of its caller's types and its own closures alone, as `Box::new(f)` does.
    boxed: Vec<Term<'t>>,
    /// The names of the functions that it uses as values.
    items: Vec<&'t str>,
    /// The same for the methods of its inputs, such as `R::save`.
    given_items: Vec<&'t str>,
    dropped: Vec<Term<'t>>,
}

/// Marks the edges and sites, and returns the names of what each function asks of its inputs.
pub fn bind<'t>(session: Session<'t>, graph: &mut Graph<'t>) -> FxHashMap<FunctionId, BTreeSet<String>> {
    let mut known: FxHashMap<Body<'t>, Option<Inputs<'t>>> = FxHashMap::default();
    let parameters = Parameters { session, in_fields: RefCell::default() };
    let mut asks: FxHashMap<_, BTreeSet<_>> = FxHashMap::default();
    for id in graph.ids() {
        let Some(body) = body_of(session.index, &graph[id]) else {
            // An instance that is the workspace's by its type arguments dispatches on a `dyn` that it was handed.
            let node = &mut graph.nodes[id.0];
            let is_handed = node.function.is_none() && node.key.context.owner == Owner::Workspace;
            let dispatches = node.edges.iter_mut().filter(|edge| is_handed && edge.kind == EdgeKind::Dispatch);
            dispatches.for_each(|edge| edge.binding = Binding::Given);
            continue;
        };
        let Some(inputs) = known.entry(body).or_insert_with(|| Inputs::of(&parameters, body)) else { continue };
        let of = |edge: &Edge<'t, NodeId>| match &graph[edge.to] {
            part if part.function == graph[id].function => Binding::Fixed,
            target => inputs.binding(&parameters, edge.kind, target),
        };
        let bindings: Vec<_> = graph[id].edges.iter().map(of).collect();
        let passed = graph[id].edges.iter().zip(&bindings).filter(|(_, binding)| **binding == Binding::PassedOn);
        let helpers = passed.filter_map(|(edge, _)| Some(body_of(session.index, &graph[edge.to])?.named().name()));
        if let Some(function) = graph[id].function {
            asks.entry(function).or_default().extend(helpers.map(String::from).chain(inputs.asks.iter().cloned()));
        }
        let node = &mut graph.nodes[id.0];
        node.edges.iter_mut().zip(bindings).for_each(|(edge, binding)| edge.binding = binding);
        for site in &mut node.sites {
            let name = site.api.rsplit("::").next().unwrap_or_default();
            site.is_given = inputs.calls.get(name) == Some(&Binding::Given);
        }
    }
    asks
}

impl<'t> Inputs<'t> {
    /// `None` if no caller can hand it any code.
    fn of(parameters: &Parameters<'t>, body: Body<'t>) -> Option<Self> {
        let index = parameters.session.index;
        let view = index.workspace;
        let mut inputs = Self { indirect: parameters.indirect(body), held: parameters.held(body), ..Self::default() };
        let is_chosen = |ty: &Term<'t>| view.coercions(body).any(|it| is_choice(it.concrete) && alike(it.erased, ty));
        inputs.indirect.retain(|ty| !is_chosen(ty));
        inputs.held.retain(|ty| !is_chosen(ty));
        if view.parameters(body).is_empty() && inputs.indirect.is_empty() {
            return (!inputs.held.is_empty()).then_some(inputs);
        }
        for path in body.mir.calls.iter().map(|(callee, _)| view.path(body, *callee)) {
            let (own, of_trait) = FnPath::innermost(path).map_or((None, None), |it| (it.own(), it.of_trait()));
            // A closure is part of its maker, so running one adds nothing.
            if own.is_some_and(|own| matches!(own.peeled().kind, Kind::Anonymous | Kind::Future)) {
                continue;
            }
            let binding = call_binding(index, path, &inputs.indirect);
            let method = of_trait.map(|it| inputs.methods.entry((it.last(), path.last())).or_insert(binding));
            for known in method.into_iter().chain([inputs.calls.entry(path.last()).or_insert(binding)]) {
                *known = least_given(*known, binding);
            }
            let is_ask = binding == Binding::Given && !of_trait.is_some_and(traits::is_inert);
            inputs.asks.extend(is_ask.then(|| asks::of_type(view, body, path)));
            inputs.runs_code |= binding == Binding::Given && of_trait.is_some_and(is_code);
        }
        let made = view.coercions(body).filter(|it| it.concrete.kind != Kind::Dyn);
        inputs.boxed = made.map(|it| it.erased).filter(|ty| !is_chosen(ty)).collect();
        for path in body.mir.items.iter().map(|path| view.path(body, *path)) {
            let is_given = call_binding(index, path, &inputs.indirect) == Binding::Given;
            inputs.asks.extend(is_given.then(|| asks::of_type(view, body, path)));
            if is_given { &mut inputs.given_items } else { &mut inputs.items }.push(path.last());
        }
        let is_handed = |ty: Term<'t>| inputs.indirect.iter().any(|own| alike(own, ty));
        let is_input = |ty| pointee(ty).kind == Kind::Param || (ty.holds(holds::INDIRECT) && is_handed(pointee(ty)));
        inputs.asks.extend(asks::of_values(view, body, is_input));
        let drops = body.statements().iter().filter(|statement| matches!(statement.value, Rvalue::Drop));
        inputs.dropped = drops.map(|statement| view.place_type(body, &statement.into)).collect();
        Some(inputs)
    }

    fn binding(&self, parameters: &Parameters<'t>, kind: EdgeKind, target: &Node<'t>) -> Binding {
        let (session, index) = (parameters.session, parameters.session.index);
        let Some(callee) = Callee::of(index, target.key.code) else { return Binding::Fixed };
        if kind == EdgeKind::HandOver {
            let is_named = matches!(callee, Callee::Named { name, .. } if self.items.contains(&name));
            let is_method = matches!(callee, Callee::Named { name, .. } if self.given_items.contains(&name));
            let is_given = !is_named && (is_method || self.boxed.iter().any(|ty| callee.is_behind(session, ty)));
            return if is_given { Binding::Given } else { Binding::Fixed };
        }
        let written = match callee {
            Callee::Named { name, of_trait } => {
                of_trait.and_then(|it| self.methods.get(&(it.last(), name))).or(self.calls.get(name)).copied()
            }
            _ => None,
        };
        let is_given = match (kind, callee) {
            (EdgeKind::Dispatch, _) => {
                // A pointer may lead to any function, but `self.pay.charge()` did not go through one.
                let may_be_used = |ty: &&Term<'t>| {
                    ty.kind != Kind::FnPointer || !matches!(written, Some(Binding::Fixed | Binding::Joint))
                };
                self.indirect.iter().filter(may_be_used).any(|ty| callee.is_behind(session, ty))
            }
            (_, Callee::Drop(ty)) => {
                let (open, named): (Vec<Term<'t>>, Vec<_>) = self.dropped.iter().partition(|it| it.is_open());
                !open.is_empty() && !named.into_iter().any(|it| alike(it, ty))
            }
            _ if written.is_some() => written == Some(Binding::Given),
            // Whoever makes a closure, or names a function as a value, is charged with it there.
            (_, Callee::Closure | Callee::Named { of_trait: None, .. }) => self.runs_code,
            _ => false,
        };
        if is_given {
            return Binding::Given;
        }
        let is_held = kind == EdgeKind::Dispatch && self.held.iter().any(|ty| callee.is_behind(session, ty));
        if is_held || written == Some(Binding::Joint) {
            return Binding::Joint;
        }
        let body = body_of(index, target);
        let taken = body.map(|body| parameters.indirect(body)).unwrap_or_default();
        let takes_only_values = !taken.is_empty() && body.is_some_and(|it| index.workspace.parameters(it).is_empty());
        let passes_on = (written == Some(Binding::PassedOn) || takes_only_values)
            && taken.iter().all(|ty| self.indirect.iter().chain(&self.boxed).any(|own| alike(own, ty)));
        if passes_on { Binding::PassedOn } else { Binding::Fixed }
    }
}

/// What an edge leads to.
#[derive(Clone, Copy)]
enum Callee<'t> {
    Named {
        name: &'t str,
        of_trait: Option<Term<'t>>,
    },
    Closure,
    Drop(Term<'t>),
    /// All the candidates of a call through this type.
    Any(Term<'t>),
}

impl<'t> Callee<'t> {
    fn of(index: Index<'t>, code: Code<'t>) -> Option<Self> {
        let path = match code {
            Code::Compiled(def) | Code::Muted(def) => {
                let path = index.definitions.path(def.sym())?;
                if let Some(ty) = traits::dropped(path) {
                    return Some(Self::Drop(index.workspace.canonical.ty(ty, def.unit)));
                }
                path
            }
            Code::Body(body) if body.is_closure() => return Some(Self::Closure),
            Code::Body(body) => crate::link::functions::path_of(index.everything, body)?,
            Code::Bounded(path) | Code::Leaf(path) => path,
            Code::Drop(ty) => return Some(Self::Drop(ty)),
            Code::Candidates(call) => return Some(Self::Any(call.ty)),
            Code::Unbounded => return None,
        };
        let function = FnPath::innermost(path)?;
        Some(if function.inner {
            Self::Closure
        } else {
            Self::Named { name: function.name, of_trait: function.of_trait() }
        })
    }

    /// Whether a call through `ty` can lead here.
    fn is_behind(self, session: Session<'t>, ty: Term<'t>) -> bool {
        let in_vtable = if ty.kind == Kind::Dyn { session.solver.in_vtable(ty) } else { Vec::new() };
        match self {
            Self::Any(called) => alike(called, ty),
            Self::Drop(_) => ty.kind == Kind::Dyn,
            Self::Named { of_trait: Some(of_trait), .. } if in_vtable.iter().any(|it| it.last() == of_trait.last()) => {
                true
            }
            Self::Named { of_trait: Some(_), .. } => ty.kind == Kind::FnPointer,
            Self::Named { .. } | Self::Closure => ty.kind == Kind::FnPointer || in_vtable.into_iter().any(is_code),
        }
    }
}

/// Of two calls that cannot be told apart, what holds for both.
fn least_given(a: Binding, b: Binding) -> Binding {
    match (a, b) {
        _ if a == b => a,
        (Binding::Given, other) | (other, Binding::Given) => other,
        _ => Binding::Fixed,
    }
}

fn is_code(of_trait: Term<'_>) -> bool {
    traits::is_call(of_trait) || traits::is(of_trait, "Future")
}

/// Whether to erase this type is to choose code that the body is not charged with as it makes it. A `dyn`
/// value that is only borrowed again was made by someone else.
fn is_choice(concrete: Term<'_>) -> bool {
    !matches!(concrete.kind, Kind::Dyn | Kind::Param | Kind::Anonymous)
}

/// Finds the code that a function's parameters can bring it.
struct Parameters<'t> {
    session: Session<'t>,
    /// By parameter type: the `dyn` types and function pointers in its fields, however deep.
    in_fields: RefCell<FxHashMap<Term<'t>, Fields<'t>>>,
}

/// Whoever makes a closure is charged with it. Nobody is charged for boxing an adapter, so a `dyn` of any
/// other trait stays with the method that calls it.
#[derive(Clone)]
struct Fields<'t> {
    /// Such as `dyn Fn()` in `struct Registry { hooks: Vec<Box<dyn Fn()>> }`.
    code: Vec<Term<'t>>,
    ports: Vec<Term<'t>>,
}

impl<'t> Parameters<'t> {
    fn types(&self, body: Body<'t>) -> impl Iterator<Item = Term<'t>> {
        let view = self.session.index.workspace;
        body.ancestors().filter(|it| it.is_function()).flat_map(move |function| view.signature(function).skip(1))
    }

    fn indirect(&self, body: Body<'t>) -> Vec<Term<'t>> {
        self.types(body).flat_map(|ty| ty.indirect_types().into_iter().chain(self.fields(ty).code)).collect()
    }

    fn held(&self, body: Body<'t>) -> Vec<Term<'t>> {
        self.types(body).flat_map(|ty| self.fields(ty).ports).collect()
    }

    fn fields(&self, ty: Term<'t>) -> Fields<'t> {
        let is_code_type =
            |ty: &Term<'t>| ty.kind == Kind::FnPointer || self.session.solver.in_vtable(ty).into_iter().any(is_code);
        let sort = || {
            let (code, ports) = self.indirect_in_fields(ty).into_iter().partition(is_code_type);
            Fields { code, ports }
        };
        self.in_fields.borrow_mut().entry(ty).or_insert_with(sort).clone()
    }

    fn indirect_in_fields(&self, ty: Term<'t>) -> Vec<Term<'t>> {
        let (index, view) = (self.session.index, self.session.index.workspace);
        let (mut found, mut pending, mut seen) = (Vec::new(), vec![ty], FxHashSet::default());
        while let Some(ty) = pending.pop() {
            let mut holders = Vec::new();
            ty.walk(&mut |part| {
                if part.kind == Kind::Type && index.crates.owner(part) == Owner::Workspace && seen.insert(part) {
                    holders.push(part);
                }
                true
            });
            for def in holders.into_iter().flat_map(|holder| view.names.definitions(holder)) {
                let ItemKind::Adt { fields, .. } = &view.names.item(def).kind else { continue };
                for field in fields.iter().map(|field| view.lower.ty(def, &field.ty)) {
                    found.extend(field.indirect_types());
                    pending.push(field);
                }
            }
        }
        found
    }
}

/// The type behind any references and std's pointers, whose impls only forward.
fn pointee(ty: Term<'_>) -> Term<'_> {
    let ty = ty.peeled();
    let is_pointer = ["Box", "Pin", "Arc", "Rc"].iter().any(|name| traits::is(ty, name));
    ty.arguments().first().filter(|_| is_pointer).map_or(ty, |inner| pointee(inner))
}

/// Who chooses what a call runs, in a body that is generic or is handed these `indirect` types.
fn call_binding<'t>(index: Index<'t>, path: Term<'t>, indirect: &[Term<'t>]) -> Binding {
    let is_handed = |ty: Term<'t>| ty.holds(holds::INDIRECT) && indirect.iter().any(|own| alike(own, ty));
    let varies = path.holds(holds::PARAM | holds::CLOSURE) || path.indirect_types().into_iter().any(is_handed);
    let Some(function) = FnPath::innermost(path).filter(|_| varies) else { return Binding::Fixed };
    let own = function.own().map(|own| if function.of_trait().is_some() { pointee(own) } else { own.peeled() });
    let outer = own.into_iter().chain(function.of_trait()).flat_map(|it| it.arguments());
    let mut arguments = function.arguments.iter().chain(outer).copied();
    let is_workspace = |part: Term<'t>| part.kind == Kind::Type && index.crates.owner(part) == Owner::Workspace;
    let is_parameter = |ty: Term<'t>| (ty.is_open() && ty.kind != Kind::Hole) || is_handed(ty);
    if own.is_some_and(is_parameter) && function.of_trait().is_some() {
        return if function.arguments.iter().any(|ty| ty.any(is_workspace)) { Binding::Joint } else { Binding::Given };
    }
    let brings_no_code = |ty: Term<'t>| {
        is_parameter(ty) || matches!(ty.kind, Kind::Anonymous | Kind::Function | Kind::Primitive) || ty.kids.is_empty()
    };
    // A dependency's generic calls back only through the workspace's types, and has its own sites besides.
    let adds_nothing = match index.crates.owner(own.unwrap_or(path)) {
        Owner::Workspace => arguments.all(|ty| brings_no_code(pointee(ty))),
        _ => {
            let mut has_own = false;
            path.walk(&mut |part| {
                has_own |= is_workspace(part);
                !is_handed(part)
                    && (part.kind != Kind::Function || call_binding(index, part.kids[0], indirect) != Binding::Given)
            });
            !has_own
        }
    };
    if adds_nothing { Binding::PassedOn } else { Binding::Fixed }
}
