//! One node while it is being expanded: whose code it is, and what its calls pass on.

use std::cell::OnceCell;

use candor_core::Binding;
use candor_core::EdgeKind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::expansion::{Arguments, CallSite, Expansion, Step};
use crate::link::dispatch::{Erasures, Indirect};
use crate::link::generic::{Instance, bindings_in};
use crate::link::graph::{Code, Context, Edge, InstanceKey, Site, What};
use crate::link::ids::{Location, Owner, UnitId};
use crate::link::index::{Body, Index};
use crate::link::label::{Modelled, role_of};
use crate::link::reason::Reason;
use crate::link::session::Session;
use crate::link::traits;
use crate::link::types::Bindings;
use crate::link::values::{Atom, Flow, SUPPLIED, UNKNOWN, Value, either, is_supplied, reduced};
use crate::read::mir::{Operand, Rvalue, Statement, last_name};
use crate::term::{Kind, Term, holds};

/// Under these names a drop and a call through a pointer are filed among a body's calls.
const DROP: &str = "<drop>";
const POINTER: &str = "<pointer>";

pub struct Frame<'a, 't> {
    pub session: Session<'t>,
    pub index: Index<'t>,
    pub erasures: &'a Erasures<'t>,
    pub context: Context<'t>,
    /// The unit that holds the code.
    pub unit: UnitId,
    /// Whose source it is.
    pub owner: Owner,
    /// Whether it is part of a reported function.
    pub is_reported: bool,
    /// The instance's symbol, the call that it stands for, or the type that it drops.
    pub path: Option<Term<'t>>,
    /// Its body, if that is the workspace's or has no IR.
    pub flow: Option<Flow<'t>>,
    /// The context's closures and futures, and those made here.
    pub made: Vec<(u64, Value<'t>)>,
    /// The context's started futures, and those started here.
    pub started: Vec<u64>,
    pub out: Expansion<'t>,
    /// The steps that the one in hand has led to.
    pub next: Vec<(Step<'t>, CallSite<'t>)>,
    /// An upcast can lead back to the same indirect call.
    pub dispatched: FxHashSet<(Indirect<'t>, Location<'t>)>,
    instance: OnceCell<Option<Instance<'t>>>,
    calls: OnceCell<FxHashMap<&'t str, Vec<&'t Statement>>>,
}

impl<'a, 't> Frame<'a, 't> {
    pub fn new(
        session: Session<'t>,
        erasures: &'a Erasures<'t>,
        key: InstanceKey<'t>,
        reading: Option<Instance<'t>>,
    ) -> Self {
        let (InstanceKey { code, context }, index) = (key, session.index);
        let (unit, path, flow) = match code {
            Code::Compiled(def) | Code::Muted(def) => {
                let body = session.functions.of_def(def).and_then(|_| index.instances.body(def));
                let flow = body.map(|body| session.dataflow.flow(body, context.arguments).compiled(def));
                (def.unit, index.definitions.path(def.sym()), flow)
            }
            Code::Body(body) => {
                let flow = session.generic_dataflow.flow(body, context.arguments);
                (body.unit, None, Some(reading.iter().cloned().fold(flow, Flow::of_instance)))
            }
            Code::Bounded(path) | Code::Drop(path) | Code::Leaf(path) => (UnitId::default(), Some(path), None),
            Code::Candidates(_) | Code::Unbounded => (UnitId::default(), None, None),
        };
        let owner = match (code, path) {
            (Code::Candidates(_), _) => context.owner,
            // Drop glue counts as the code of whoever defined the type.
            (_, Some(path)) => index.crates.owner(traits::dropped(path).unwrap_or(path)),
            _ => index.crates.owner_of_unit(unit),
        };
        Self {
            session,
            index,
            erasures,
            context,
            unit,
            owner,
            is_reported: session.function_of(code).is_some(),
            path,
            flow,
            made: context.made.to_vec(),
            started: context.started.to_vec(),
            out: Expansion::default(),
            next: Vec::new(),
            dispatched: FxHashSet::default(),
            instance: reading.map_or_else(OnceCell::new, |reading| Some(reading).into()),
            calls: OnceCell::new(),
        }
    }

    pub fn then(&mut self, step: Step<'t>, site: CallSite<'t>) {
        self.next.push((step, site));
    }

    pub fn link(&mut self, code: Code<'t>, context: Context<'t>, site: CallSite<'t>) {
        let repeats = self.repeats(site);
        self.out.edges.push(Edge {
            to: InstanceKey { code, context },
            kind: site.kind,
            via: site.via,
            binding: Binding::Fixed,
            at: site.at,
            repeats,
        });
    }

    /// Notes a call to a pure function, so that `callers` and `forbid` can see the workspace make it.
    pub fn leaf(&mut self, path: Term<'t>, site: CallSite<'t>) {
        if self.keeps_leaves() {
            self.link(Code::Leaf(path), Context::default(), site);
        }
    }

    /// Code without IR has no other record of its pure calls, in which to trace a target.
    pub fn keeps_leaves(&self) -> bool {
        self.is_reported || self.index.setting.details.instances || !self.index.setting.targets.is_empty()
    }

    pub fn site(&self, what: What<'t>, api: &str, site: CallSite<'t>) -> Site<'t> {
        let repeats = site.kind == EdgeKind::HandOver || self.repeats(site);
        Site {
            what,
            api: self.index.terms.text(api),
            kind: site.kind,
            via: site.via,
            at: site.at,
            repeats,
            is_given: false,
        }
    }

    pub fn unknown(&mut self, reason: Reason, api: &str, site: CallSite<'t>) {
        self.out.sites.push(self.site(What::Unknown(reason), api, site));
    }

    /// The rows for a function outside the workspace, which then count as having matched.
    pub fn modelled(&mut self, path: Term<'t>) -> Option<Modelled<'t>> {
        self.session.rows.of(path).inspect(|modelled| self.out.rows.extend(modelled.rows))
    }

    pub fn body(&self) -> Option<Body<'t>> {
        self.flow.as_ref().map(|flow| flow.body)
    }

    /// The dataflow, if the code is the workspace's. Only there do literals count.
    pub fn own_flow(&self) -> Option<&Flow<'t>> {
        self.flow.as_ref().filter(|_| self.owner == Owner::Workspace)
    }

    /// The body with values for its type parameters. A compiled instance has those in its symbol.
    pub fn instance(&self) -> Option<&Instance<'t>> {
        let solver = self.session.solver;
        let bindings =
            |body| bindings_in(solver, self.path.filter(|_| !solver.view.parameters(body).is_empty())?, self.unit);
        let read = |body| Instance::readings(solver, body, &bindings(body).unwrap_or_default()).into_iter().next();
        self.instance.get_or_init(|| read(self.body()?)).as_ref()
    }

    /// Whose code this counts as when it uses a value of this `dyn` or function pointer type.
    pub fn owner_of(&self, ty: Term<'t>) -> Owner {
        let mut given = self.path.into_iter().chain(self.context.bindings.iter().map(|(_, value)| *value));
        let came_in = self.owner != Owner::Workspace && given.any(|given| given.any(|part| part == ty));
        if came_in || self.owner == Owner::Sysroot { self.context.owner } else { self.owner }
    }

    /// The statements that a call site can be. Where the position does not single one out, all that fit.
    pub fn statements(&self, site: CallSite<'t>) -> Vec<&'t Statement> {
        let name = match site.arguments {
            Arguments::Unknown | Arguments::Own => return Vec::new(),
            Arguments::Of(statement) => return vec![statement],
            Arguments::OfCallTo(name) => name,
            Arguments::OfDrop => DROP,
            Arguments::OfPointerCall => POINTER,
        };
        let Some(body) = self.body() else { return Vec::new() };
        self.nearest(site.at, self.calls.get_or_init(|| calls_by_name(body)).get(name).map_or(&[], Vec::as_slice))
    }

    pub fn nearest(&self, at: Location<'t>, among: &[&'t Statement]) -> Vec<&'t Statement> {
        self.body().map_or_else(|| among.to_vec(), |body| body.nearest(at, among))
    }

    /// Whether a call site can be reached more than once in a call.
    fn repeats(&self, site: CallSite<'t>) -> bool {
        let Some(body) = self.body().filter(|body| body.mir.has_loop) else { return false };
        let is_there =
            |it: &Statement| it.span.contains(site.at.line, site.at.column) || it.span.file != body.mir.span.file;
        match &self.statements(site)[..] {
            [] => body.statements().iter().any(|statement| statement.in_loop && is_there(statement)),
            found => found.iter().any(|statement| statement.in_loop),
        }
    }

    /// The type of each argument, with its value if that is `wanted`. Nothing if the statement cannot be found.
    pub fn arguments(
        &self,
        site: CallSite<'t>,
        wanted: impl Fn(Term<'t>) -> bool,
    ) -> Option<Vec<(Term<'t>, Value<'t>)>> {
        let flow = self.flow.as_ref()?;
        let lazily = |ty, value: &dyn Fn() -> Value<'t>| (ty, if wanted(ty) { value() } else { UNKNOWN });
        let of = |statement: &'t Statement| match &statement.value {
            Rvalue::Call(_, operands) => {
                operands.iter().map(|it| lazily(flow.operand_type(it), &|| flow.operand(it))).collect()
            }
            _ => vec![lazily(flow.place_type(&statement.into), &|| flow.value_of(&statement.into))],
        };
        let merge =
            |((ty, a), (other, b)): (&(Term<'t>, Value<'t>), &(Term<'t>, Value<'t>))| match (wanted(ty), wanted(other))
            {
                (true, false) => (*ty, *a),
                (false, true) => (*other, *b),
                _ => (*ty, either(self.index.terms, [*a, *b])),
            };
        let mut all = self.statements(site).into_iter().map(of);
        let first = all.next()?;
        all.try_fold(first, |known, more| {
            (known.len() == more.len()).then(|| known.iter().zip(&more).map(merge).collect())
        })
    }

    /// What a call tells a body about its parameters.
    pub fn bound_arguments(&self, callee: Body<'t>, site: CallSite<'t>) -> &'t [Value<'t>] {
        let (index, session) = (self.index, self.session);
        let takes_handle = || index.workspace.signature(callee).skip(1).any(|ty| session.rows.may_hold_handle(ty));
        let has_use = || session.demand.has(index, callee) || takes_handle() || self.context.is_supplied();
        if callee.mir.signature.len() < 2 || callee.is_closure() || self.flow.is_none() || !has_use() {
            return &[];
        }
        let is_own = index.crates.is_workspace(callee.unit);
        let arguments = self.arguments(site, |ty| is_own || ty.holds(holds::INDIRECT)).unwrap_or_default();
        let kept: Vec<_> = arguments.iter().map(|(_, value)| self.worth_passing(callee, value)).collect();
        if kept.iter().all(Option::is_none) {
            return &[];
        }
        index.terms.list(&kept.iter().map(|value| value.unwrap_or(UNKNOWN)).collect::<Vec<_>>())
    }

    /// The part of a value that a body can make use of.
    pub fn worth_passing(&self, body: Body<'t>, whole: Value<'t>) -> Option<Value<'t>> {
        let takes_text = self.index.crates.is_workspace(body.unit) && self.session.demand.has(self.index, body);
        reduced(self.index.terms, whole, &|atom| match atom {
            Atom::Text(..) | Atom::Prefix(_) | Atom::Options { .. } => takes_text,
            atom => matches!(atom, Atom::Handle(..) | Atom::Erased(_) | Atom::Taint(_)),
        })
    }

    /// What a closure or future with this id captures, as the arguments of its body.
    pub fn captures(&self, id: u64) -> &'t [Value<'t>] {
        let known = self.made.iter().filter(|(made, _)| *made == id).map(|(_, captures)| *captures);
        match either(self.index.terms, known) {
            captures if captures.iter().all(Atom::is_unknown) => &[],
            captures => self.index.terms.list(&[captures]),
        }
    }

    pub fn has_paid_for(&self, id: u64) -> bool {
        self.made.iter().any(|(made, _)| *made == id)
    }

    /// The closures and futures in `path` that were paid for where they were made.
    pub fn made_in(&self, path: Term<'t>) -> &'t [(u64, Value<'t>)] {
        if self.made.is_empty() {
            return &[];
        }
        let closures = closures_in(path);
        let made = self.made.iter().copied().filter(|(id, _)| closures.iter().any(|closure| closure.id == *id));
        self.index.terms.list(&made.collect::<Vec<_>>())
    }

    /// The context for code outside the workspace.
    pub fn external(&self, path: Term<'t>, site: CallSite<'t>) -> Context<'t> {
        let mut context = Context { made: self.made_in(path), ..self.context.inherited() };
        context.for_route |= self.is_reported && role_of(self.index, path).is_some_and(|role| role.adds.is_some());
        if !self.started.is_empty() {
            let erased = path.indirect_types().into_iter().filter_map(|ty| Some(ty.principal()?.base().id));
            let started =
                closures_in(path).into_iter().map(|it| it.id).chain(erased).filter(|id| self.started.contains(id));
            context.started = self.index.terms.list(&started.collect::<Vec<_>>());
        }
        if let Some(ty) = path.indirect_types().into_iter().find(|ty| !is_panic_payload(ty, path)) {
            (context.owner, context.supply) = (self.owner_of(ty), self.supply(site));
        }
        let has_handles = match self.own_flow() {
            Some(flow) => flow.has_parameters() || self.session.demand.has(self.index, flow.body),
            None => !self.context.handles.is_empty(),
        };
        if has_handles && (path.holds(holds::ARGUMENTS) || self.path.is_none()) && self.session.rows.names_handle(path)
        {
            context.handles = if self.own_flow().is_some() { self.handles(site) } else { self.context.handles };
        }
        context
    }

    /// The context for a body that is read from MIR.
    pub fn for_body(&self, body: Body<'t>, path: Term<'t>, bindings: &Bindings<'t>, site: CallSite<'t>) -> Context<'t> {
        let outer = match self.index.crates.is_workspace(body.unit) {
            true => Context { made: self.made_in(path), ..Context::default() },
            false => self.external(path, site),
        };
        Context { arguments: self.bound_arguments(body, site), bindings: self.index.terms.list(&bindings.0), ..outer }
    }

    /// The `dyn` values that a call passes, if every one is known.
    pub fn supply(&self, site: CallSite<'t>) -> Value<'t> {
        if self.own_flow().is_none() {
            return self.context.supply;
        }
        let (terms, carries) = (self.index.terms, |ty: Term<'t>| ty.holds(holds::INDIRECT | holds::PARAM));
        let arguments = self.arguments(site, carries).unwrap_or_default();
        let carriers = arguments.iter().filter(|(ty, _)| carries(ty)).flat_map(|(_, value)| value.iter());
        let found = either(terms, carriers.flat_map(elements));
        // A closure can bring in values of its own.
        let is_complete = found.iter().all(|atom| matches!(atom, Atom::Erased(_) | Atom::Taint(_) | Atom::Handle(..)))
            && !arguments.iter().any(|(ty, _)| ty.holds(holds::CLOSURE));
        match is_complete {
            true => found,
            false if is_supplied(found) => SUPPLIED,
            false => &[],
        }
    }

    /// The handles that a call passes, if any is known.
    fn handles(&self, site: CallSite<'t>) -> Value<'t> {
        let (terms, carries) = (self.index.terms, |ty| self.session.rows.may_hold_handle(ty));
        let arguments = self.arguments(site, carries).unwrap_or_default();
        let carriers = arguments.iter().filter(|(ty, _)| carries(ty)).map(|(_, value)| *value);
        reduced(terms, either(terms, carriers), &Atom::is_handle).unwrap_or_default()
    }
}

fn closures_in(path: Term<'_>) -> Vec<Term<'_>> {
    path.find(holds::CLOSURE, |part| matches!(part.kind, Kind::Closure | Kind::Anonymous | Kind::Future))
}

/// Whether `ty` is the error of a `thread::Result` in `path`. Whoever panicked with it has paid for its drop.
fn is_panic_payload<'t>(ty: Term<'t>, path: Term<'t>) -> bool {
    let holds_it = |part: Term<'t>| match part.arguments() {
        [_, error] => traits::is(part, "Result") && error.arguments().first() == Some(&ty),
        _ => false,
    };
    ty.principal().is_some_and(|of_trait| traits::is(of_trait, "Any")) && path.any(holds_it)
}

/// The elements of a list in place of the list.
fn elements<'t>(atom: &'t Atom<'t>) -> Vec<Value<'t>> {
    if let Atom::List(parts) = atom { parts.to_vec() } else { vec![std::slice::from_ref(atom)] }
}

fn calls_by_name(body: Body<'_>) -> FxHashMap<&str, Vec<&Statement>> {
    let mut calls: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for statement in body.statements() {
        let name = match &statement.value {
            Rvalue::Call(Operand::Item(path), _) => last_name(body.text(*path)),
            Rvalue::Call(..) => POINTER,
            Rvalue::Drop => DROP,
            _ => continue,
        };
        calls.entry(name).or_default().push(statement);
    }
    calls
}
