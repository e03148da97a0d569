//! Turns model rows into sites.

use candor_core::{Access, EdgeKind, Effect};

use super::expansion::{Arguments, CallSite, Step};
use super::frame::Frame;
use crate::link::dispatch::Indirect;
use crate::link::functions::path_of;
use crate::link::graph::{Condition, Via, What};
use crate::link::ids::Owner;
use crate::link::label::Modelled;
use crate::link::reason::Reason;
use crate::link::traits;
use crate::link::values::{
    Atom, Destinations, Flow, Origin, Query, SUPPLIED, Value, accesses_of, of_descriptor, of_family, tables, value,
};
use crate::models::{Action, Destination, Operation};
use crate::read::INSTRUCTION;
use crate::read::mir::{Operand, Place, Rvalue, Statement, last_name};
use crate::term::{FnPath, Kind, Term};

/// The methods of a lazy value, besides `new` and `fmt`, that do not run its initialiser.
const NOT_FORCING: [&str; 5] = ["drop", "drop_in_place", "get", "get_mut", "into_inner"];

/// The functions that make a channel.
const CHANNELS: [&str; 5] = ["channel", "sync_channel", "unbounded_channel", "bounded", "unbounded"];

/// Calls a C function, or runs an instruction.
pub fn native<'t>(frame: &mut Frame<'_, 't>, symbol: &'t str, site: CallSite<'t>) {
    let function = symbol.split('.').next().unwrap_or(symbol);
    if let Some(named) = system_call(frame, site).filter(|_| function == "syscall") {
        // The rows count arguments as the C function of that name has them.
        return native(frame, named, site.within());
    }
    match frame.session.rows.of_symbol(symbol) {
        Some(modelled) => {
            frame.out.rows.extend(modelled.rows);
            apply(frame, modelled, None, site);
        }
        None if symbol.starts_with(INSTRUCTION) => frame.unknown(Reason::Assembly, "asm!", site),
        None => {
            let shown = if function == "syscall" { function } else { symbol };
            frame.unknown(Reason::Native(shown.into()), shown, site)
        }
    }
}

/// The system call that a constant such as `SYS_statx` names as the first argument.
fn system_call<'t>(frame: &Frame<'_, 't>, site: CallSite<'t>) -> Option<&'t str> {
    let [Statement { value: Rvalue::Call(_, operands), .. }] = frame.statements(site)[..] else { return None };
    let Operand::Named(constant) = operands.first()? else { return None };
    last_name(frame.body()?.text(*constant)).strip_prefix("SYS_").filter(|name| *name != "syscall")
}

/// A user's row can say that a workspace function does something that its body does not show.
pub fn own_rows<'t>(frame: &mut Frame<'_, 't>, site: CallSite<'t>) {
    let body = frame
        .own_flow()
        .map(|flow| flow.body)
        .filter(|body| !body.is_closure() && frame.session.rows.models.has_users_rows());
    if let Some(modelled) = body.and_then(|body| frame.modelled(path_of(frame.index.workspace, body)?)) {
        apply(frame, modelled, None, site.with(Arguments::Own));
    }
}

/// Adds the sites that the rows for `path` call for. Returns whether they speak of any effect.
pub fn apply<'t>(
    frame: &mut Frame<'_, 't>,
    modelled: Modelled<'t>,
    path: Option<Term<'t>>,
    site: CallSite<'t>,
) -> bool {
    // An ORM's methods are generic, and so in no vtable: a `dyn` value can only be their future.
    let is_typed = || modelled.operations().any(|operation| matches!(operation.destination, Destination::Types(_)));
    let is_future =
        path.and_then(FnPath::of).is_some_and(|it| it.inner) || site.kind == EdgeKind::Dispatch && is_typed();
    if is_future && run_query(frame, modelled, site) {
        return true;
    }
    let mut is_charged = false;
    for action in modelled.actions() {
        match action {
            // A dependency's own logging is not something that its caller does.
            Action::Performs(Operation { effect: Effect::Log, .. })
                if matches!(frame.owner, Owner::Dependency(_)) && !frame.index.setting.unmuted => {}
            Action::Performs(Operation { builds: true, .. }) => {}
            Action::Performs(Operation { dispatches: true, .. }) if frame.context.for_route => is_charged = true,
            Action::Performs(Operation { effect: Effect::Net | Effect::Ipc, .. }) if frame.context.for_database => {}
            Action::Performs(Operation {
                effect: Effect::Net,
                access: None,
                destination: Destination::Handle | Destination::Nowhere,
                ..
            }) if frame.context.for_server => {}
            Action::Performs(operation) => {
                // A server needs a node, from which its routes are run.
                path.filter(|_| operation.listens()).into_iter().for_each(|path| frame.leaf(path, site));
                let site = if operation.dispatches { site.via(Via::AnyVtable) } else { site };
                perform(frame, operation, modelled.api, path, site);
                is_charged = true;
            }
            Action::Unknown => {
                frame.unknown(Reason::Native(modelled.api.into()), modelled.api, site);
                is_charged = true;
            }
            Action::Send => hand_off(frame, modelled.api, path, site),
            Action::Mute | Action::Lazy | Action::Read => {}
        }
    }
    if let Some(path) = path.filter(|_| modelled.does(&Action::Lazy)) {
        force(frame, path, site);
    }
    is_charged
}

/// Runs a modelled function's future, if that is a `Db` operation and nothing else. It gets no tables here: the call
/// that made it has those, and one `dyn Future` type may stand for many queries.
pub fn run_query<'t>(frame: &mut Frame<'_, 't>, modelled: Modelled<'t>, site: CallSite<'t>) -> bool {
    if !modelled.only_queries() {
        return false;
    }
    let what = What::Effect { effect: Effect::Db, access: None, destinations: Destinations::default() };
    frame.out.sites.push(frame.site(what, modelled.api, site));
    true
}

/// Waking a task runs the waker's code, which std reaches through a table of its own.
pub fn wake<'t>(frame: &mut Frame<'_, 't>, path: Term<'t>, site: CallSite<'t>) {
    let is_waker =
        || FnPath::innermost(path).and_then(|function| function.own()).is_some_and(|own| traits::is(own, "Waker"));
    if frame.is_reported && matches!(path.last(), "wake" | "wake_by_ref") && is_waker() {
        let terms = frame.index.terms;
        let waker = terms.make(Kind::Dyn, "", 0, &[terms.path("std::task::Wake")]);
        frame.then(Step::Indirect(Indirect::new(waker, &[])), site.within());
    }
}

/// A lazy value may run any initialiser of its type, unless it is a static, whose reader has paid for its own.
fn force<'t>(frame: &mut Frame<'_, 't>, path: Term<'t>, site: CallSite<'t>) {
    let (terms, Some(own)) = (frame.index.terms, FnPath::innermost(path).and_then(|function| function.own())) else {
        return;
    };
    let is_key = traits::is(own, "LocalKey");
    let initialiser = match own.arguments() {
        _ if matches!(path.last(), "new" | "fmt") => return,
        [value] if is_key => {
            terms.make(Kind::FnPointer, "", 0, &[terms.hole(), terms.make(Kind::Ref, "*const ", 0, &[value])])
        }
        _ if NOT_FORCING.contains(&path.last()) => return,
        // A symbol leaves out the default, which is `fn() -> T`.
        [value] => terms.make(Kind::FnPointer, "", 0, &[value]),
        [_, given, ..] if given.kind == Kind::FnPointer => given,
        _ => return,
    };
    let Some(arguments) = frame.own_flow().and_then(|_| frame.arguments(site, |_| true)) else { return };
    let is_static =
        |atom: &Atom<'t>| matches!(atom, Atom::Unknown(Origin::Constant(_) | Origin::PartOf(Origin::Constant(_))));
    if !arguments.first().is_some_and(|(_, lazy)| !lazy.is_empty() && lazy.iter().all(is_static)) {
        let is_symbol = frame.path.is_some();
        let initialiser =
            if is_symbol { frame.index.workspace.canonical.ty(initialiser, frame.unit) } else { initialiser };
        // No signature shows a thread-local key's pointer, so none says whether a library's user can supply it.
        let is_users = is_key && frame.body().is_some_and(|body| frame.index.is_exported(body.named()));
        frame.then(Step::Indirect(Indirect::new(initialiser, if is_users { SUPPLIED } else { &[] })), site.within());
    }
}

fn hand_off<'t>(frame: &mut Frame<'_, 't>, api: &'t str, send: Option<Term<'t>>, site: CallSite<'t>) {
    let Owner::Dependency(unit) = frame.owner else { return };
    if !send.is_some_and(|send| makes_channel(frame, send)) {
        let reason = Reason::HandOff(frame.index.crates.root(unit).name.into());
        frame.out.conditional.push((frame.site(What::Unknown(reason), api, site), Condition::DoesIo(unit)));
    }
}

/// Whether the sender's own function makes a channel for these messages, as one does that runs a
/// request on a thread and waits for the answer. Then no other task is listening.
fn makes_channel<'t>(frame: &Frame<'_, 't>, send: Term<'t>) -> bool {
    let message = FnPath::innermost(send).and_then(|function| function.own()?.arguments().first());
    let is_channel =
        |path: Term<'t>| CHANNELS.contains(&path.last()) && message.is_some() && path.arguments().first() == message;
    let definitions = frame.index.definitions;
    let makers = std::iter::successors(frame.path, |path| {
        path.base().kids.first().copied().filter(|_| path.base().kind == Kind::Closure)
    });
    let mut compiled = makers.filter_map(|path| definitions.with_id(path.id)).flat_map(|def| def.calls());
    let in_mir = || {
        let Some(instance) = frame.instance().filter(|_| frame.path.is_none()) else { return false };
        let calls =
            instance.body.ancestors().flat_map(|body| body.mir.calls.iter().map(move |(callee, _)| (body, *callee)));
        let mut calls = calls.filter(|(body, callee)| CHANNELS.contains(&last_name(body.text(*callee))));
        calls.any(|(body, callee)| is_channel(instance.of(frame.index.everything.path(body, callee))))
    };
    compiled.any(|sym| definitions.path(sym).is_some_and(is_channel)) || in_mir()
}

fn perform<'t>(
    frame: &mut Frame<'_, 't>,
    operation: &Operation,
    api: &str,
    path: Option<Term<'t>>,
    site: CallSite<'t>,
) {
    let statements = frame.statements(site);
    let calls: Vec<_> = statements
        .iter()
        .map(|it| if let Rvalue::Call(_, operands) = &it.value { &operands[..] } else { &[] })
        .collect();
    let flow = frame.own_flow().filter(|_| !calls.is_empty());
    let mut accesses: Vec<_> = match flow {
        Some(flow) => calls.iter().flat_map(|operands| flow.accesses(operation, operands)).collect(),
        None if operation.as_opened => accesses_of(inherited_handles(frame, operation), true),
        None => vec![operation.access],
    };
    accesses.sort();
    accesses.dedup();
    let mut destinations = Destinations::default();
    let function = path.and_then(FnPath::of);
    match (flow, &operation.destination, function) {
        (_, Destination::Types(numbers), Some(function)) => {
            let operands = calls.iter().flat_map(|operands| numbers.iter().filter_map(|at| operands.get(*at)));
            let query = Query {
                function,
                writes: operation.access == Some(Access::Write),
                arguments: flow.map(|flow| (flow, operands.collect())),
                instantiate: &|term| frame.instance().map_or(term, |instance| instance.of(term)),
            };
            let (session, view) = (frame.session, frame.index.workspace);
            let (found, access) = tables(session.schema(), view, session.dataflow, &query);
            (destinations, accesses) = (found, vec![access]);
        }
        (_, Destination::Store(name), _) => {
            let kinds = operation.access.map_or(vec![Access::Read, Access::Write], |access| vec![access]);
            kinds.iter().for_each(|access| destinations.add_table(frame.index.terms.text(name), *access));
            accesses = vec![kinds.last().copied()];
        }
        (Some(flow), ..) => {
            calls.iter().for_each(|operands| destinations.merge(Destinations::of(flow, operation, operands)))
        }
        (None, ..) => destinations = inherited(frame, operation, site),
    }
    let Some(effects) = effects(operation, flow, &calls) else {
        return frame.unknown(Reason::Native(api.into()), api, site);
    };
    for (effect, access) in effects.into_iter().flat_map(|effect| accesses.iter().map(move |access| (effect, *access)))
    {
        let destinations = if effect == operation.effect { destinations.clone() } else { Destinations::default() };
        frame.out.sites.push(frame.site(What::Effect { effect, access, destinations }, api, site));
    }
}

/// The effects of an operation with one of these lists of arguments, unless they depend on a descriptor that cannot be told.
fn effects<'t>(operation: &Operation, flow: Option<&Flow<'t>>, calls: &[&'t [Operand]]) -> Option<Vec<Effect>> {
    let mut effects = Vec::new();
    for (flow, operands) in flow.into_iter().flat_map(|flow| calls.iter().map(move |operands| (flow, operands))) {
        effects.extend(operation.family.into_iter().flat_map(|at| of_family(flow, operands.get(at))));
        for &at in &operation.descriptors {
            effects.push(of_descriptor(flow, operands.get(at)?)?);
        }
    }
    effects.sort();
    effects.dedup();
    if effects.is_empty() { operation.descriptors.is_empty().then(|| vec![operation.effect]) } else { Some(effects) }
}

/// Where an operation goes when its own arguments cannot be seen.
fn inherited<'t>(frame: &Frame<'_, 't>, operation: &Operation, site: CallSite<'t>) -> Destinations<'t> {
    let (context, mut found) = (frame.context, Destinations::default());
    match (frame.own_flow(), &operation.destination) {
        (_, Destination::Nowhere) => {}
        (Some(flow), Destination::Arguments(numbers)) if matches!(site.arguments, Arguments::Own) => {
            for &number in numbers {
                let parameter = Place { local: number as u32 + 1, ..Place::default() };
                let is_there = number + 1 < flow.body.mir.signature.len();
                let value = if is_there { flow.value_of(&parameter) } else { &[] };
                found.add_named(frame.index.terms, operation.effect, value);
            }
        }
        // A modelled function's boxed future goes where that function was told to.
        (None, _) if site.kind == EdgeKind::Dispatch && context.supply.iter().any(Atom::is_handle) => {
            found.add_handle(operation.effect, context.supply)
        }
        (None, Destination::Handle) if !context.handles.is_empty() => {
            found.add_handle(operation.effect, inherited_handles(frame, operation))
        }
        _ if operation.listens() => found.unknown = Some(Origin::Peer),
        (_, Destination::Handle) => found.unknown = Some(Origin::OtherHandle),
        (None, _) => found.unknown = Some(Origin::InsideDependency),
        (Some(_), _) => found.unknown = Some(Origin::OtherCode),
    }
    found
}

/// A call can pass handles of several kinds, as a copy from a file to a socket does.
fn inherited_handles<'t>(frame: &Frame<'_, 't>, operation: &Operation) -> Value<'t> {
    let is_other = |atom: &Atom<'t>| matches!(atom, Atom::Handle(it, ..) if it.surface() != operation.effect.surface());
    value(frame.index.terms, frame.context.handles.iter().copied().filter(|it| !is_other(it)))
}
