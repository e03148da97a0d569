//! Steps through the functions that build routers, in the order that their statements run.
//!
//! Order matters here, as a layer wraps only the routes before it. Paths come from the dataflow.

use candor_core::Route;
use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::{Calls, runs_erased};
use super::code::Runs;
use super::drafts::{Drafts, State};
use super::frame::{Call, Frame};
use super::framework::Framework;
use super::held::Held;
use super::middleware::Methods;
use crate::link::ids::{NodeId, Owner};
use crate::link::index::Body;
use crate::link::label::role_of;
use crate::link::session::Session;
use crate::link::values::{UNKNOWN, Value, part};
use crate::models::{Addition, Placing, Role};
use crate::read::mir::{Operand, Rvalue, Statement, Step};
use crate::term::{FnPath, Kind, Term};

/// Calls are followed this deep, and this many in all. What is left over starts a trace of its own.
const MAX_DEPTH: usize = 64;
const MAX_RUNS: usize = 50_000;

/// The arguments of a `dyn Fn` that are looked at for routers.
const MAX_ARGUMENTS: u32 = 8;

/// The method by which a type of the workspace adds its own routes, as one from `#[get("/")]` does.
const REGISTER: &str = "register";

pub struct Tracer<'a, 't> {
    session: Session<'t>,
    calls: &'a Calls<'a, 't>,
    methods: Methods<'a, 't>,
    /// For each node, whether it leads to a function of a framework.
    builders: &'a [bool],
    pub drafts: Drafts<'t>,
    visited: FxHashSet<Body<'t>>,
    stack: Vec<Body<'t>>,
    runs: usize,
    has_unseen_caller: bool,
}

impl<'a, 't> Tracer<'a, 't> {
    pub fn new(session: Session<'t>, calls: &'a Calls<'a, 't>, builders: &'a [bool]) -> Self {
        let (drafts, visited, stack, methods) =
            (Drafts::default(), FxHashSet::default(), Vec::new(), Methods::new(calls));
        Self { session, calls, methods, builders, drafts, visited, stack, runs: 0, has_unseen_caller: false }
    }

    /// Runs a node, unless its body has been run. What it returns is whole only if nothing in sight calls it.
    pub fn start_at(&mut self, node: NodeId, is_called: bool) {
        if self.calls.body(node).is_some_and(|body| !self.visited.contains(body)) {
            self.has_unseen_caller = is_called;
            let result = self.run(node, Vec::new(), &[]).remove(&0).unwrap_or_default();
            if !is_called {
                self.drafts.change(&result.routes(), |draft| draft.state = State::Given);
            }
        }
    }

    /// Runs a node with these arguments, and gives what its locals then hold.
    fn run(&mut self, node: NodeId, arguments: Vec<Held<'t>>, texts: &[Value<'t>]) -> FxHashMap<u32, Held<'t>> {
        let has_room = self.stack.is_empty() || (self.stack.len() < MAX_DEPTH && self.runs < MAX_RUNS);
        let Some(body) = self.calls.body(node).filter(|body| has_room && !self.stack.contains(body)) else {
            return FxHashMap::default();
        };
        self.visited.insert(body);
        self.stack.push(body);
        self.runs += 1;
        let flow = self.session.dataflow.flow(body, texts);
        let (locals, borrows) = ((1..).zip(arguments).collect(), FxHashMap::default());
        let mut frame = Frame { node, flow, locals, borrows, has_unseen_caller: self.has_unseen_caller };
        let mut targets = self.calls.targets(node, body);
        for statement in body.statements().iter().filter(|statement| !statement.unwinding) {
            let held = match &statement.value {
                Rvalue::Use(operand) | Rvalue::Coerce(operand, _) => {
                    frame.share_borrow(&statement.into, operand);
                    frame.share_pointer(&statement.into, operand);
                    frame.operand(operand)
                }
                Rvalue::BorrowMut(place) => {
                    frame.borrows.insert(statement.into.local, frame.resolve(place));
                    continue;
                }
                Rvalue::Build(built, operands) => self.build(&frame, statement, body.text(*built), operands),
                Rvalue::Call(callee, operands) => {
                    let targets = targets.remove(&std::ptr::from_ref(statement)).unwrap_or_default();
                    self.call(&mut frame, statement, (callee, operands), targets)
                }
                _ => continue,
            };
            if statement.into.indirect || !frame.borrows.contains_key(&statement.into.local) {
                frame.assign(frame.resolve(&statement.into), &held, &self.drafts);
            }
        }
        self.stack.pop();
        frame.locals
    }

    /// An async body is run where it is made, and its future then holds its result.
    fn build(&mut self, frame: &Frame<'t>, statement: &'t Statement, built: &str, operands: &'t [Operand]) -> Held<'t> {
        let (body, mut held) = (frame.flow.body, Held::default());
        for (field, operand) in (0..).zip(operands) {
            let is_array = body.text(statement.into.ty).starts_with('[');
            held.add(&[Step::Field(field)][usize::from(is_array)..], &frame.operand(operand));
        }
        if !built.starts_with("{coroutine") {
            return held;
        }
        let is_it = |child: Body<'t>| child.parent == Some(body) && child.has_type(body.text(statement.into.ty));
        match self.callee_where(frame, |child| child.is_async() && is_it(child)) {
            Some((node, child)) if self.builders[node.0] || !held.is_empty() => {
                self.run(node, vec![held], &[frame.flow.captures(child)]).remove(&0).unwrap_or_default()
            }
            _ => held,
        }
    }

    fn callee_where(&self, frame: &Frame<'t>, test: impl Fn(Body<'t>) -> bool) -> Option<(NodeId, Body<'t>)> {
        let callees = self.calls.graph[frame.node].edges.iter().filter_map(|it| Some((it.to, self.calls.body(it.to)?)));
        callees.into_iter().find(|(_, body)| test(body))
    }

    fn call(
        &mut self,
        frame: &mut Frame<'t>,
        statement: &'t Statement,
        (callee, operands): (&'t Operand, &'t [Operand]),
        targets: Vec<NodeId>,
    ) -> Held<'t> {
        let index = self.session.index;
        let written = match callee {
            Operand::Item(path) => index.workspace.path(frame.flow.body, *path),
            _ => index.terms.hole(),
        };
        let path = targets.iter().find_map(|target| self.calls.path(*target)).unwrap_or(written);
        let arguments = operands.iter().map(|operand| frame.operand(operand)).collect();
        let call = Call { statement, operands, arguments, path, targets };
        let own: Vec<_> = call.targets.iter().copied().filter(|it| self.calls.body(*it).is_some()).collect();
        let result = match role_of(index, path).or_else(|| role_of(index, written)).filter(|role| !role.receives) {
            Some(role) if own.is_empty() || role.middleware.is_some() => self.follow_row(frame, &call, role),
            _ if runs_erased(frame.flow.body, statement) => self.run_erased(&call),
            _ if own.is_empty() => self.pass_through(frame, &call),
            _ => self.enter(frame, &call, &own),
        };
        frame.share_receiver(&call);
        result
    }

    /// Calls a function pointer or a `dyn Fn`, which may be any of the functions and closures that it leads to.
    fn run_erased(&mut self, call: &Call<'t>) -> Held<'t> {
        let given = match (&call.statement.value, &call.arguments[..]) {
            (Rvalue::Call(Operand::Item(_), _), [_, tuple]) => {
                (0..MAX_ARGUMENTS).map(|field| tuple.part(&[Step::Field(field)])).collect()
            }
            _ => call.arguments.clone(),
        };
        let mut result = Held::any_of(&given);
        for (node, body) in self.calls.entered_by(&call.targets) {
            if self.builders[node.0] {
                let captures = body.is_closure().then(Held::default);
                let arguments = captures.into_iter().chain(given.iter().cloned());
                let arguments = arguments.take(body.mir.signature.len().saturating_sub(1)).collect();
                result.add(&[], &self.run(node, arguments, &[]).remove(&0).unwrap_or_default());
            }
        }
        result.retain(|id| self.drafts.is_current(id));
        result
    }

    /// Calls functions of the workspace.
    fn enter(&mut self, frame: &mut Frame<'t>, call: &Call<'t>, callees: &[NodeId]) -> Held<'t> {
        let mut result = Held::default();
        let has_routers = call.arguments.iter().any(|held| !held.is_empty());
        for &callee in callees.iter().filter(|callee| has_routers || self.builders[callee.0]).collect::<Vec<_>>() {
            let texts: Vec<_> = call.operands.iter().map(|operand| frame.flow.operand(operand)).collect();
            let mut locals = self.run(callee, call.arguments.clone(), &texts);
            result.add(&[], &locals.remove(&0).unwrap_or_default());
            for (parameter, operand) in (1..).zip(call.operands) {
                if let Some((place, held)) = frame.referent(operand).zip(locals.get(&parameter)) {
                    frame.assign(place, held, &self.drafts);
                }
            }
        }
        result
    }

    /// Calls a function outside the workspace that has no row. Whatever goes in may come out, as from `Ok` or `fold`.
    fn pass_through(&mut self, frame: &mut Frame<'t>, call: &Call<'t>) -> Held<'t> {
        let mut results = Vec::new();
        for at in 0..call.operands.len() {
            results.extend(self.run_argument(frame, call, at));
        }
        let mut held = match call.arguments.iter().chain(&results).filter(|it| !it.is_empty()).collect::<Vec<_>>()[..] {
            [only] => only.clone(),
            ref several => Held::any_of(several.iter().copied()),
        };
        held.retain(|id| results.is_empty() || self.drafts.is_current(id));
        let (first, result) = (call.operands.first(), frame.flow.place_type(&call.statement.into));
        if let Some(place) = first.and_then(|first| frame.referent(first)).filter(|_| call.operands.len() > 1) {
            frame.assign(place, &Held::any_of(&call.arguments[1..]), &self.drafts);
        }
        let is_moved = |(operand, held): &(&Operand, &Held<'t>)| {
            !held.routes().is_empty() && frame.flow.operand_type(operand).kind != Kind::Ref
        };
        let moved = call.operands.iter().zip(&call.arguments).find(is_moved);
        let is_dependencys = matches!(self.session.index.crates.owner(call.path), Owner::Dependency(_));
        let of_trait = FnPath::innermost(call.path).and_then(|function| function.of_trait());
        let (Some((moved, _)), Some(mut router), true) =
            (moved, held.router(), is_dependencys && !of_trait.is_some_and(|it| it.is_standard()))
        else {
            return held;
        };
        // A function that takes a router and gives one may put it under a path, or wrap it.
        let is_builder = result.base() == frame.flow.operand_type(moved).base();
        let is_text =
            |it: &Operand| matches!(it, Operand::Text(_)) || frame.flow.operand_type(it).peeled().name == "str";
        let is_prefixed =
            is_builder && call.operands.iter().any(is_text) && call.arguments[1..].iter().any(|it| !it.is_empty());
        let gap = is_prefixed.then(|| (Placing::Under, vec![Route::GAP.to_owned()]));
        let added = Held::any_of(&call.arguments[1..]).routes();
        let runs = Runs { nodes: call.targets.iter().copied().filter(|_| is_builder).collect(), lost: Vec::new() };
        for id in std::mem::take(&mut router.routes) {
            let taken = self.drafts.take(&[id]);
            for mut draft in self.drafts.placed(taken, gap.as_ref().filter(|_| added.contains(&id))) {
                draft.runs.add(&runs);
                draft.state = if is_builder { State::Open } else { State::Given };
                router.routes.push(self.drafts.keep(draft));
            }
        }
        Held::of(router)
    }

    /// Runs an argument that is a function or a closure, if it can have to do with routers.
    fn run_argument(&mut self, frame: &Frame<'t>, call: &Call<'t>, at: usize) -> Option<Held<'t>> {
        let operand = call.operands.get(at)?;
        let ty = frame.flow.operand_type(operand).peeled();
        let (node, body) = match ty.kind {
            Kind::Anonymous => {
                let closure = frame.closure(self.session.index.bodies, call.statement, ty)?;
                self.callee_where(frame, |body| body == closure)?
            }
            Kind::Function | Kind::Param => {
                let given = call.path.arguments().iter().flat_map(|given| self.calls.code_in(given));
                let nodes = given.filter_map(|def| self.calls.nodes_of(def).first().copied());
                let bodies = nodes.filter_map(|node| Some((node, self.calls.body(node)?)));
                let is_it = |body: Body<'t>| ty.kind == Kind::Param || body.name() == ty.kids[0].last();
                bodies.into_iter().find(|(_, body)| !body.is_async() && is_it(body))?
            }
            _ => return None,
        };
        let others = Held::any_of(call.arguments.iter().enumerate().filter(|(other, _)| *other != at).map(|it| it.1));
        let is_filled = |ty: Term<'t>| ty.kind == Kind::Ref && ty.name == "&mut ";
        let signature = self.session.index.workspace.signature(body).skip(1);
        // A `&mut ServiceConfig` starts empty, although `configure` is called on a router.
        let mut arguments: Vec<_> =
            signature.map(|ty| if is_filled(ty) { Held::default() } else { others.clone() }).collect();
        let mut texts = vec![UNKNOWN; arguments.len()];
        if body.is_closure() {
            arguments[0] = call.arguments[at].clone();
            texts[0] = if body.parent == Some(frame.flow.body) { frame.flow.captures(body) } else { UNKNOWN };
            if let ([_, tuple], 0, true) = (call.operands, at, call.path.last().starts_with("call")) {
                for (field, text) in (0..).zip(&mut texts[1..]) {
                    *text = part(frame.flow.terms, frame.flow.operand(tuple), Step::Field(field));
                }
            }
        }
        (self.builders[node.0] || !others.is_empty())
            .then(|| self.run(node, arguments, &texts).remove(&0).unwrap_or_default())
    }

    /// Calls a function of a framework, after running any code that it is given to make routes with.
    fn follow_row(&mut self, frame: &mut Frame<'t>, call: &Call<'t>, role: Role) -> Held<'t> {
        let mark = self.drafts.mark();
        let has_run = match role.adds {
            Some((Addition::Runs, at)) => self.run_argument(frame, call, at).is_some(),
            Some((Addition::Handler, at)) => self.register(frame.type_of(call, at)),
            _ => false,
        };
        let made = has_run.then(|| self.drafts.left_since(mark));
        let Self { session, calls, methods, drafts, .. } = self;
        Framework { session: *session, calls, methods, drafts }.apply(frame, call, role, made)
    }

    /// Runs the `register` of each of the workspace's types in `ty`. Returns whether there is one.
    fn register(&mut self, ty: Term<'t>) -> bool {
        let mut nodes = Vec::new();
        ty.walk(&mut |part| {
            if self.session.index.crates.owner(part) == Owner::Workspace {
                let methods =
                    self.methods.of(part).into_iter().filter(|it| it.own == part && it.function.name == REGISTER);
                nodes.extend(methods.filter_map(|method| self.calls.nodes_of(method.def).first()));
                return false;
            }
            !part.is_path() || part.is_standard()
        });
        nodes.retain(|node: &NodeId| self.builders[node.0]);
        nodes.iter().for_each(|node| _ = self.run(*node, Vec::new(), &[]));
        !nodes.is_empty()
    }
}
