//! Steps through the functions that build routers, in the order that their statements run.
//!
//! Order matters here, as a layer wraps only the routes before it. Paths come from the dataflow.

use candor_core::Route;
use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::{Calls, role_of};
use super::code::Runs;
use super::drafts::{Draft, DraftId, Drafts, Paths, REST, State};
use super::held::{Held, Router};
use super::middleware::Methods;
use super::rpc::rpcs;
use crate::link::ids::{NodeId, Owner};
use crate::link::index::Body;
use crate::link::label::short_type;
use crate::link::session::Session;
use crate::link::values::{Atom, Flow, UNKNOWN, Value};
use crate::models::{Addition, HTTP_METHODS, Method, Placing, Role, Wrapping};
use crate::read::mir::{Operand, Place, Rvalue, Statement, Step, constant_path, last_name};
use crate::term::{FnPath, Kind, Term};

/// Calls are followed this deep, and this many in all. What is left over starts a trace of its own.
const MAX_DEPTH: usize = 64;
const MAX_RUNS: usize = 50_000;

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
}

/// One run of a body.
struct Frame<'t> {
    node: NodeId,
    flow: Flow<'t>,
    locals: FxHashMap<u32, Held<'t>>,
    /// The place that each `&mut` local points to.
    borrows: FxHashMap<u32, (u32, Vec<Step>)>,
}

/// One call statement, as it is run.
struct Call<'t> {
    statement: &'t Statement,
    operands: &'t [Operand],
    arguments: Vec<Held<'t>>,
    /// The callee as the compiler instantiated it, or else as MIR has it.
    path: Term<'t>,
    targets: Vec<NodeId>,
}

impl<'a, 't> Tracer<'a, 't> {
    pub fn new(session: Session<'t>, calls: &'a Calls<'a, 't>, builders: &'a [bool]) -> Self {
        let (drafts, visited, stack, methods) =
            (Drafts::default(), FxHashSet::default(), Vec::new(), Methods::new(calls));
        Self { session, calls, methods, builders, drafts, visited, stack, runs: 0 }
    }

    /// Runs a node, unless its body has been run. What it returns is whole only if nothing in sight calls it.
    pub fn start_at(&mut self, node: NodeId, is_called: bool) {
        if self.calls.body(node).is_some_and(|body| !self.visited.contains(body)) {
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
        let mut frame = Frame { node, flow, locals: (1..).zip(arguments).collect(), borrows: FxHashMap::default() };
        let mut targets = self.calls.targets(node, body);
        for statement in body.statements().iter().filter(|statement| !statement.unwinding) {
            let held = match &statement.value {
                Rvalue::Use(operand) | Rvalue::Coerce(operand, _) => {
                    frame.share_borrow(&statement.into, operand);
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
        match role_of(index, path).or_else(|| role_of(index, written)).filter(|role| !role.receives) {
            Some(role) if own.is_empty() || role.middleware.is_some() => self.apply(frame, &call, role),
            _ if own.is_empty() => self.pass_through(frame, &call),
            _ => self.enter(frame, &call, &own),
        }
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
            Kind::Anonymous => self.callee_where(frame, |it| !it.is_async() && it.span_name() == Some(ty.name))?,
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
                    *text = frame.flow.part(frame.flow.operand(tuple), Step::Field(field));
                }
            }
        }
        (self.builders[node.0] || !others.is_empty())
            .then(|| self.run(node, arguments, &texts).remove(&0).unwrap_or_default())
    }

    /// Calls a function of a framework.
    fn apply(&mut self, frame: &mut Frame<'t>, call: &Call<'t>, role: Role) -> Held<'t> {
        let is_given = role.adds.is_some_and(|(_, at)| at == 0) || role.method == Some(Method::Argument(0));
        let receiver = call.arguments.first().filter(|_| !is_given && role.middleware != Some((Wrapping::Wrap, 0)));
        let mut router = receiver.and_then(Held::router).unwrap_or_default();
        let paths = role.path.map(|(placing, at)| (placing, frame.texts(call.operands.get(at))));
        let methods = match role.method {
            Some(Method::OfName) => call.path.last().split('_').filter_map(http_method).collect(),
            Some(Method::Argument(at)) => call.arguments.get(at).map_or(&[][..], Held::methods).to_vec(),
            None => Vec::new(),
        };
        match role.adds {
            Some((addition, at)) => {
                let methods = if methods.is_empty() && role.method.is_some() { vec![Route::GAP] } else { methods };
                let added = self.added(frame, call, role, (addition, at));
                if added.is_empty() && role.middleware.is_some() {
                    return Held::default();
                }
                self.add(&mut router, added, paths.as_ref(), &methods);
            }
            None => {
                router.paths = paths.or(router.paths);
                router.answers = role.answers.then_some(role.takes_rest).or(router.answers);
                if !methods.is_empty() {
                    router.allow(&methods);
                    router.routes = self.drafts.change(&router.routes, |draft| narrow(draft, &methods));
                }
            }
        }
        if let Some((wrapping, at)) = role.middleware {
            let runs = match wrapping {
                Wrapping::Layer => Runs { nodes: call.targets.clone(), lost: Vec::new() },
                Wrapping::Wrap => self.methods.of_middleware(frame.type_of(call, at), &[]),
            };
            router.routes = self.drafts.change(&router.routes, |draft| draft.runs.add(&runs));
            if wrapping == Wrapping::Wrap {
                router.middleware.add(&runs);
            }
        }
        if role.serves {
            self.drafts.change(&router.routes, |draft| draft.state = State::Served);
            return Held::default();
        }
        let held = Held::of(router);
        if let Some(place) = call.operands.first().and_then(|first| frame.referent(first)) {
            frame.assign(place.clone(), &held, &self.drafts);
            if frame.flow.place_type(&call.statement.into).kind == Kind::Ref {
                frame.borrows.insert(call.statement.into.local, place);
            }
        }
        held
    }

    fn add(&mut self, router: &mut Router<'t>, added: Vec<Draft<'t>>, paths: Option<&Paths>, methods: &[&'t str]) {
        let added = self.drafts.placed(self.drafts.placed(added, paths), router.paths.as_ref());
        for mut draft in added {
            narrow(&mut draft, methods);
            narrow(&mut draft, &router.methods);
            draft.runs.add(&router.middleware);
            router.routes.push(self.drafts.keep(draft));
        }
    }

    /// The routes that an argument brings.
    fn added(
        &mut self,
        frame: &Frame<'t>,
        call: &Call<'t>,
        role: Role,
        (what, at): (Addition, usize),
    ) -> Vec<Draft<'t>> {
        let (given, ty, mark) =
            (call.arguments.get(at).and_then(Held::router), frame.type_of(call, at), self.drafts.mark());
        let draft = |handler: String, path: Option<String>, runs: Runs| Draft {
            methods: Vec::new(),
            path,
            handler,
            at: frame.flow.body.location(call.statement.span),
            runs,
            state: State::Open,
        };
        let lost = || draft(short_type(ty), None, Runs { nodes: call.targets.clone(), lost: vec![short_type(ty)] });
        let rest = |takes_rest: bool| takes_rest.then(|| REST.to_owned());
        let handler =
            |name, takes_rest| draft(name, rest(takes_rest), Runs { nodes: call.targets.clone(), lost: Vec::new() });
        match (what, given) {
            (Addition::Runs, _) => match self.run_argument(frame, call, at) {
                Some(_) => self.drafts.take(&self.drafts.left_since(mark)),
                None if self.calls.code_in(ty).is_empty() => vec![lost()],
                None => Vec::new(),
            },
            (Addition::Rpcs, _) => {
                let found = rpcs(self.session, self.calls, &self.methods, ty).into_iter();
                let found: Vec<_> = found
                    .map(|rpc| Draft { methods: vec!["POST"], ..draft(rpc.handler, Some(rpc.path), rpc.runs) })
                    .collect();
                if found.is_empty() { vec![handler(short_type(ty), false)] } else { found }
            }
            (Addition::Handler, Some(Router { answers: Some(takes_rest), paths, .. })) => {
                self.drafts.placed(vec![handler(short_type(ty), takes_rest)], paths.as_ref())
            }
            (Addition::Handler, given) => {
                let is_registered = self.register(ty);
                let mut routes: Vec<DraftId> = self.drafts.left_since(mark);
                routes.extend(given.iter().flat_map(|router| &router.routes));
                let mut taken = self.drafts.take(&routes);
                taken.iter_mut().for_each(|draft| draft.path = draft.path.take().or(rest(role.takes_rest)));
                let is_handler =
                    taken.is_empty() && !is_registered && (given.is_none() || !self.calls.code_in(ty).is_empty());
                taken.extend(is_handler.then(|| handler(self.handler_name(ty), role.takes_rest)));
                taken
            }
            (Addition::Routes, Some(router)) => self.drafts.take(&router.routes),
            (Addition::Routes, None) if role.middleware.is_some() || role.serves => Vec::new(),
            (Addition::Routes, None) => vec![lost()],
        }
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

    /// The last function in a type is the handler, as in `Layered<FromFn<auth>, handler>`.
    fn handler_name(&self, ty: Term<'t>) -> String {
        let functions = self.session.functions;
        let named = self.calls.code_in(ty).pop().and_then(|def| Some((def, functions.of_def(def)?)));
        let Some((def, function)) = named else { return short_type(ty) };
        let is_closure = self.session.index.instances.body(def).is_some_and(|body| body.is_closure());
        functions.all[function.0].name.clone() + if is_closure { "::{closure}" } else { "" }
    }
}

impl<'t> Frame<'t> {
    fn resolve(&self, place: &Place) -> (u32, Vec<Step>) {
        match self.borrows.get(&place.local) {
            Some((local, steps)) => (*local, [&steps[..], &place.steps].concat()),
            None => (place.local, place.steps.clone()),
        }
    }

    fn operand(&self, operand: &Operand) -> Held<'t> {
        match operand {
            Operand::Place(place) => {
                let (local, steps) = self.resolve(place);
                self.locals.get(&local).map(|held| held.part(&steps)).unwrap_or_default()
            }
            Operand::Named(path) => {
                let path = constant_path(self.flow.body.text(*path));
                let method = http_method(last_name(path)).filter(|_| path.contains("Method"));
                method.map(|it| Held::of(Router { methods: vec![it], ..Router::default() })).unwrap_or_default()
            }
            _ => Held::default(),
        }
    }

    /// The place that an operand points to, if it is a `&mut`.
    fn referent(&self, operand: &Operand) -> Option<(u32, Vec<Step>)> {
        let Operand::Place(place) = operand else { return None };
        (place.peels == 0 && self.flow.body.text(place.ty).starts_with("&mut ")).then(|| self.resolve(place))
    }

    fn share_borrow(&mut self, into: &Place, from: &Operand) {
        if let Some(place) = self.referent(from).filter(|_| into.steps.is_empty() && !into.indirect && into.local != 0)
        {
            self.borrows.insert(into.local, place);
        }
    }

    /// A place keeps the routes that it had, as another branch may have assigned them, unless they have been superseded.
    fn assign(&mut self, (local, steps): (u32, Vec<Step>), held: &Held<'t>, drafts: &Drafts<'t>) {
        if !held.is_empty() {
            let whole = self.locals.entry(local).or_default();
            whole.retain(|id| drafts.is_current(id));
            whole.add(&steps, held);
        }
    }

    /// The type of an argument. Only the callee's symbol has it in full, as its own type or its first type argument.
    fn type_of(&self, call: &Call<'t>, at: usize) -> Term<'t> {
        let function = FnPath::innermost(call.path);
        let own =
            function.and_then(|it| it.own()).filter(|_| at == 0 && call.path.arguments().len() < call.operands.len());
        let written = || call.operands.get(at).map_or(call.path, |operand| self.flow.operand_type(operand));
        own.or(call.path.arguments().first().copied()).unwrap_or_else(written)
    }

    /// The values of a path, with a gap for what is not known.
    fn texts(&self, operand: Option<&'t Operand>) -> Vec<String> {
        let mut pending: Vec<_> = operand.map_or(UNKNOWN, |operand| self.flow.operand(operand)).to_vec();
        let mut texts = Vec::new();
        while let Some(atom) = pending.pop() {
            match atom {
                Atom::Text(text, _) => texts.push(text.to_owned()),
                Atom::Prefix(text) => texts.push(format!("{text}{}", Route::GAP)),
                Atom::List(parts) => pending.extend(parts.iter().copied().flatten()),
                Atom::Taint(_) => {}
                _ => texts.push(Route::GAP.to_owned()),
            }
        }
        texts.extend(texts.is_empty().then(|| Route::GAP.to_owned()));
        texts.sort_unstable();
        texts.dedup();
        texts
    }
}

fn http_method(word: &str) -> Option<&'static str> {
    HTTP_METHODS.into_iter().find(|method| method.eq_ignore_ascii_case(word))
}

/// Gives a route some methods, unless it has its own.
fn narrow<'t>(draft: &mut Draft<'t>, methods: &[&'t str]) {
    if draft.methods.is_empty() {
        draft.methods = methods.to_vec();
    }
}
