//! Links a call through a `dyn` value or a function pointer to its candidates.

use candor_core::EdgeKind;

use super::expansion::{Arguments, CallSite, Step};
use super::frame::Frame;
use super::{boxed, sources};
use crate::link::dispatch::{Candidate, Indirect, Targets, method_of};
use crate::link::generic::{ANY_METHOD, Callee};
use crate::link::graph::{Code, Condition, Context, InstanceKey, Via, What};
use crate::link::ids::Owner;
use crate::link::label::{label, short_type};
use crate::link::reason::Reason;
use crate::link::traits;
use crate::link::types::{Fit, same_item};
use crate::link::values::{SUPPLIED, UNKNOWN};
use crate::read::mir::{Operand, Rvalue, Statement, has_foreign_abi};
use crate::term::{FnPath, Kind, Term};

/// With more candidates than this, their union says little, so the call is also Unknown.
const MAX_CANDIDATES: usize = 12;

/// Takes an indirect call whose type is as a symbol has it.
pub fn from_symbol<'t>(frame: &mut Frame<'_, 't>, indirect: Indirect<'t>, site: CallSite<'t>) {
    let owner = frame.owner_of(indirect.ty);
    if owner == Owner::Workspace && is_started(frame, indirect.ty) {
        return;
    }
    let ty = frame.index.workspace.canonical.ty(indirect.ty, frame.unit);
    dispatch_as(frame, Indirect { ty, ..indirect }, owner, site);
}

fn is_started<'t>(frame: &Frame<'_, 't>, ty: Term<'t>) -> bool {
    boxed::trait_id(ty).is_some_and(|id| frame.started.contains(&id))
}

pub fn virtual_call<'t>(frame: &mut Frame<'_, 't>, of_trait: Term<'t>, slot: u16, arity: u16, site: CallSite<'t>) {
    // Reading the size or alignment from a vtable calls nothing.
    if matches!(slot, 1 | 2) {
        return;
    }
    let (view, terms) = (frame.index.workspace, frame.index.terms);
    let call = Indirect { slot: Some(slot), arity, ..Indirect::new(terms.make(Kind::Dyn, "", 0, &[of_trait]), &[]) };
    if frame.is_reported && is_started(frame, call.ty) {
        return;
    }
    let (mut written, mut is_charged) = (Vec::new(), false);
    if let Some(flow) = &frame.flow {
        let of_trait = view.canonical.ty(of_trait, frame.unit);
        let on_dyn = |statement: &'t Statement| match &statement.value {
            Rvalue::Call(Operand::Item(path), operands) if flow.body.text(*path).contains("dyn ") => {
                let path = view.path(flow.body, *path);
                let ty = FnPath::innermost(path)?.own()?;
                // Another crate's trait on one of std's `dyn` types is in no vtable.
                let method =
                    method_of(path).filter(|(declaring, _)| declaring.is_standard() || !of_trait.is_standard())?;
                (same_item(ty.principal()?, of_trait) != Fit::No).then_some((ty, method, operands.first()?))
            }
            _ => None,
        };
        let calls: Vec<_> = flow.body.statements().iter().filter(|statement| on_dyn(statement).is_some()).collect();
        for (statement, (ty, method, receiver)) in
            frame.nearest(site.at, &calls).into_iter().filter_map(|it| Some((it, on_dyn(it)?)))
        {
            if sources::is_concrete(frame, receiver) {
                is_charged = true;
                continue;
            }
            written.push((Indirect { ty, method: Some(method), value: flow.operand(receiver), ..call }, statement));
        }
    }
    // Otherwise the `dyn` came in as a type argument, and the symbol has it in full.
    let mut given = frame.path.map(|path| path.indirect_types()).unwrap_or_default();
    given.retain(|ty| ty.principal().is_some_and(|principal| principal.base() == of_trait.base()));
    if written.is_empty() && given.is_empty() && !is_charged {
        return from_symbol(frame, call, site);
    }
    for (indirect, statement) in written {
        dispatch(frame, indirect, site.with(Arguments::Of(statement)));
    }
    for ty in given {
        let value = frame.flow.as_ref().map_or(frame.context.supply, |flow| flow.passed_generically());
        from_symbol(frame, Indirect { ty, value, ..call }, site);
    }
}

pub fn pointer_call<'t>(frame: &mut Frame<'_, 't>, arity: u16, site: CallSite<'t>) {
    let statements = frame.statements(site.with(Arguments::OfPointerCall));
    for statement in &statements {
        let (Rvalue::Call(pointer, _), Some(flow)) = (&statement.value, &frame.flow) else { continue };
        let indirect = Indirect { arity, ..through_pointer(frame, flow.operand_type(pointer), pointer) };
        dispatch(frame, indirect, site.with(Arguments::Of(statement)));
    }
    // Generic code calls a pointer through a shim whose receiver is the pointer's type.
    let shim = frame.path.and_then(FnPath::of).filter(|function| function.of_trait().is_some_and(traits::is_call));
    match shim.and_then(|function| function.own()).filter(|own| own.kind == Kind::FnPointer) {
        _ if !statements.is_empty() => {}
        Some(ty) => from_symbol(frame, Indirect { arity, ..Indirect::new(ty, frame.context.supply) }, site),
        // Dropping a struct that ends in a `dyn`, such as the inside of an `Arc`.
        None if frame.owner == Owner::Sysroot => {}
        None => dispatch(frame, Indirect { arity, ..Indirect::new(frame.index.terms.hole(), &[]) }, site),
    }
}

/// A call through the pointer in an operand. One of C's ABI may have come from C, unless it is made in sight.
pub fn through_pointer<'t>(frame: &Frame<'_, 't>, ty: Term<'t>, pointer: &'t Operand) -> Indirect<'t> {
    let call = Indirect::new(ty, frame.flow.as_ref().map_or(UNKNOWN, |flow| flow.operand(pointer)));
    let is_foreign = match (pointer, frame.body()) {
        (Operand::Place(place), Some(body)) => has_foreign_abi(body.text(place.ty)),
        _ => false,
    };
    if is_foreign && frame.session.dispatcher.made_in_sight(&call).is_none() {
        Indirect::new(ty, SUPPLIED)
    } else {
        call
    }
}

pub fn dispatch<'t>(frame: &mut Frame<'_, 't>, indirect: Indirect<'t>, site: CallSite<'t>) {
    dispatch_as(frame, indirect, frame.owner_of(indirect.ty), site);
}

fn dispatch_as<'t>(frame: &mut Frame<'_, 't>, indirect: Indirect<'t>, owner: Owner, site: CallSite<'t>) {
    let (index, dispatcher) = (frame.index, frame.session.dispatcher);
    if site.kind == EdgeKind::Dispatch && !frame.dispatched.insert((indirect, site.at)) {
        return;
    }
    let own_trait = indirect.ty.principal().filter(|of_trait| !of_trait.is_standard());
    let owner =
        if own_trait.is_some_and(|it| index.crates.owner(it) == Owner::Workspace) { Owner::Workspace } else { owner };
    let is_inert = |call: Indirect<'t>| {
        call.drops() || call.method.map(|(it, _)| it).or(call.ty.principal()).is_some_and(|it| index.assumes_pure(it))
    };
    // Outside the workspace, whoever made such a value was charged for it then.
    if owner != Owner::Workspace
        && own_trait.is_none()
        && (is_inert(indirect) || !matches!(owner, Owner::Dependency(_)))
    {
        return;
    }
    // All middleware boxes its futures alike. Whoever made this one was charged, and awaiting it passes the request on.
    let awaits_response =
        |it: Term<'t>| traits::is(it, "Future") && it.any(|part| index.setting.models.routing.is_response(part));
    if indirect.ty.principal().is_some_and(awaits_response) && dispatcher.made_in_sight(&indirect).is_none() {
        return;
    }
    let targets = dispatcher.targets(indirect, owner, frame.erasures);
    frame.out.reads.extend(&targets.reads);
    // With no vtable in the program, a slot's number names no method, and each would be a candidate.
    let is_unnamed = || !indirect.drops() && indirect.slot.is_some() && dispatcher.named(indirect).method.is_none();
    if own_trait.is_some()
        && targets.known.iter().any(|it| matches!(it, Candidate::Need(_)))
        && is_unnamed()
        && let Some(method) = written_method(frame, indirect.ty, site)
    {
        return dispatch_as(frame, Indirect { method: Some(method), ..indirect }, owner, site);
    }
    let is_to_any =
        owner != Owner::Workspace && own_trait.is_some_and(|it| !traits::is_common(it)) && !targets.is_sharp;
    let site = site.as_kind(EdgeKind::Dispatch).via(if is_to_any { Via::AnyVtable } else { site.via });
    let shared = (targets.known.len() > MAX_CANDIDATES).then(|| {
        let value = if targets.is_sharp || targets.open { indirect.value } else { &[] };
        let context =
            Context { owner, only_finds_source: sources::only_finds_source(frame, site), ..frame.context.inherited() };
        InstanceKey { code: Code::Candidates(index.terms.keep(Indirect { value, ..indirect })), context }
    });
    match shared {
        Some(key) => frame.link(key.code, key.context, site),
        // A method takes the call's arguments as they are; a closure or pointer does not.
        None => link_each(frame, &targets, if own_trait.is_some() { site } else { site.within() }),
    }
    if owner != Owner::Workspace || indirect.drops() {
        return;
    }
    let indirect = dispatcher.named(indirect);
    let (reason, method) = describe(frame, &indirect);
    let api = method.map_or_else(|| callback_name(indirect.ty), label);
    if let Some(method) = method.filter(|_| own_trait.is_some()) {
        frame.link(Code::Leaf(method), Context::default(), site);
    }
    match shared {
        _ if is_inert(indirect) => {}
        _ if targets.open => frame.unknown(reason, &api, site),
        Some(key) if targets.value_count() > MAX_CANDIDATES => {
            frame.out.conditional.push((frame.site(What::Unknown(reason), &api, site), Condition::Impure(key)))
        }
        _ => {}
    }
}

/// The method that a dependency calls on a `dyn` type at this place, if its MIR is at hand.
fn written_method<'t>(frame: &Frame<'_, 't>, ty: Term<'t>, site: CallSite<'t>) -> Option<(Term<'t>, &'t str)> {
    let (solver, of_trait) = (frame.session.solver, ty.principal()?);
    let function = solver.view.canonical.value(frame.path?, frame.unit);
    let [Callee::Item { def, .. }] = solver.resolve(function).into_result().ok()?[..] else { return None };
    let body = frame.index.bodies.of_item(def)?;
    let on_dyn = |statement: &Statement| {
        let Rvalue::Call(Operand::Item(path), _) = statement.value else { return None };
        let path = solver.view.path(body, path);
        let called = FnPath::innermost(path)?.own()?.principal()?;
        method_of(path).filter(|_| same_item(called, of_trait) != Fit::No)
    };
    // IR places what another file's macro writes at the macro's call, and MIR at its definition.
    let may_be_here = |it: &&Statement| body.is_around(it, site.at) || it.span.file != body.mir.span.file;
    let mut methods = body.statements().iter().filter(may_be_here).filter_map(on_dyn);
    methods.next().filter(|_| methods.next().is_none())
}

/// Expands the node that the calls of one crowded method share.
pub fn expand_candidates<'t>(frame: &mut Frame<'_, 't>, indirect: Indirect<'t>) {
    let targets = frame.session.dispatcher.targets(indirect, frame.context.owner, frame.erasures);
    frame.out.reads.extend(&targets.reads);
    link_each(frame, &targets, CallSite::call(Default::default()).as_kind(EdgeKind::Dispatch));
}

fn link_each<'t>(frame: &mut Frame<'_, 't>, targets: &Targets<'t>, site: CallSite<'t>) {
    for candidate in &targets.known {
        let step = match candidate {
            Candidate::Symbol(sym) => Step::Symbol(*sym),
            Candidate::Body(body) => Step::AnyInstance(body),
            Candidate::Need(need) => Step::Need(need.clone()),
        };
        frame.then(step, site);
    }
}

/// The reason to give if a call stays unresolved, and the method that it calls unless it is a callback.
fn describe<'t>(frame: &Frame<'_, 't>, indirect: &Indirect<'t>) -> (Reason, Option<Term<'t>>) {
    let Some(principal) = indirect.ty.principal().filter(|of_trait| !traits::is_call(of_trait)) else {
        return (Reason::Callback(callback_name(indirect.ty)), None);
    };
    let unnamed = if principal.last() == "Future" { "poll" } else { "method" };
    let (of_trait, name) = indirect.method.unwrap_or((principal, ANY_METHOD));
    let name = if name == ANY_METHOD { unnamed } else { name };
    let reason = Reason::Dispatch { of_trait: of_trait.last().into(), method: name.into() };
    (reason, Some(frame.index.terms.method(indirect.ty, of_trait, name)))
}

fn callback_name(ty: Term<'_>) -> String {
    if ty.kind == Kind::Hole { "a function pointer".into() } else { short_type(ty) }
}
