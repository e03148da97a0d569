//! Expands a body from its MIR, where nothing in this build instantiates it.

use candor_core::EdgeKind;

use super::expansion::{Arguments, CallSite, Step};
use super::frame::Frame;
use super::indirect::through_pointer;
use super::{boxed, futures, sites};
use crate::link::dispatch::{Erasure, Indirect};
use crate::link::generic::{Callee, Instance, needs_of_vtable};
use crate::link::graph::{Code, Context, InstanceKey, Via};
use crate::link::ids::Owner;
use crate::link::index::{Body, Coercion};
use crate::link::reason::Reason;
use crate::link::traits;
use crate::link::values::{Atom, Erased, Reading, UNKNOWN};
use crate::read::mir::{Operand, Rvalue, Statement, constant_path, last_name};
use crate::term::{Kind, Term, holds};

pub fn expand<'t>(frame: &mut Frame<'_, 't>, instance: &Instance<'t>) {
    let (index, body) = (frame.index, instance.body);
    let start = CallSite::hand_over(body.location(body.mir.span));
    if body.mir.damaged {
        frame.unknown(Reason::Unreadable, "", start);
    }
    sites::own_rows(frame, start.as_kind(EdgeKind::Call));
    for closure in index.bodies.closures(body) {
        note_captures(frame, instance, closure);
        if let Some(span) = closure.span_name().filter(|_| futures::site_of(closure, start).kind == EdgeKind::Call) {
            frame.started.push(instance.of(index.terms.leaf(Kind::Anonymous, span)).id);
        }
        frame.then(Step::MakeClosure(closure), CallSite::hand_over(closure.location(closure.mir.span)));
    }
    for item in &body.mir.items {
        frame.then(Step::Call(instance.path(*item)), start);
    }
    let (mut at, mut started) = (start.at, Vec::new());
    let statements: Vec<_> = body
        .statements()
        .iter()
        .filter(|it| !(frame.context.beside_instances && is_in_instances(frame, body, it)))
        .collect();
    statements.iter().for_each(|statement| started.extend(note_returned(frame, instance, statement)));
    for statement in statements {
        // A statement from a macro is placed where the code before it was.
        if statement.span.file == body.mir.span.file {
            at = body.location(statement.span);
        }
        let site = CallSite::call(at).with(Arguments::Of(statement));
        let handed = CallSite::hand_over(at);
        let only_polls_or_drops = match &statement.value {
            Rvalue::Call(Operand::Item(callee), _) => body.text(*callee).ends_with("Future>::poll"),
            value => matches!(value, Rvalue::Drop),
        };
        match &statement.value {
            _ if only_polls_or_drops && body.mir.has_indirect && boxed::is_own(frame, &[statement]) => {}
            Rvalue::Call(Operand::Item(callee), _) => {
                let path = instance.path(*callee);
                if path.kind == Kind::Hole {
                    frame.unknown(Reason::Ambiguous("a call".into()), body.text(*callee), site);
                    continue;
                }
                // Awaiting a future that is made right here adds nothing to making it.
                let own =
                    path.base().kids.first().filter(|parent| parent.kind == Kind::As).map(|parent| parent.kids[0]);
                if !(path.last() == "poll" && own.is_some_and(|own| started.contains(&own))) {
                    frame.then(Step::Call(path), site);
                }
            }
            // The constant is charged below with the code that it holds.
            Rvalue::Call(Operand::Named(constant), _) => {
                frame.then(Step::Call(instance.path(*constant)), site.within())
            }
            Rvalue::Call(pointer, _) => {
                let ty = instance.of(index.everything.operand_type(body, pointer));
                frame.then(Step::Indirect(through_pointer(frame, ty, pointer)), site);
            }
            Rvalue::Drop => {
                let kind = if statement.unwinding { EdgeKind::Unwind } else { EdgeKind::Drop };
                frame.then(Step::Drop(instance.place_type(&statement.into)), site.as_kind(kind));
            }
            Rvalue::Assembly(instruction) => sites::native(frame, body.text(*instruction), site),
            Rvalue::Coerce(_, number) => {
                instance.coercion(*number).into_iter().for_each(|it| erase(frame, body, *number, it, handed))
            }
            _ => {}
        }
        hand_over_constants(frame, instance, statement, handed);
    }
}

/// Whether a body's instances have all that a statement does, whatever its type parameters are.
fn is_in_instances<'t>(frame: &Frame<'_, 't>, body: Body<'t>, statement: &Statement) -> bool {
    let (index, view) = (frame.index, frame.index.workspace);
    let Some(def) = index.instances.of(body).first() else { return false };
    // A closure's own body is read for what depends on the parameters.
    let varying =
        if frame.context.is_supplied() { holds::PARAM | holds::INDIRECT | holds::CLOSURE } else { holds::PARAM };
    let is_fixed = |term: Term<'t>| !term.holds(varying);
    match &statement.value {
        Rvalue::Drop => is_fixed(view.place_type(body, &statement.into)),
        // An instance lacks a call that a constant of its types rules out.
        Rvalue::Call(Operand::Item(callee), _) => {
            let (callee, mut made) =
                (view.path(body, *callee), def.calls().filter_map(|sym| index.definitions.path(sym)));
            is_fixed(callee) && made.any(|path| path.last() == callee.last())
        }
        Rvalue::Call(..) | Rvalue::Assembly(_) => false,
        Rvalue::Coerce(_, number) => {
            view.coercion(body, *number).is_some_and(|it| !it.concrete.holds(holds::PARAM | holds::CLOSURE))
        }
        value => !value
            .operands()
            .any(|operand| matches!(operand, Operand::Named(path) if body.text(*path).contains(['<', '[']))),
    }
}

fn note_captures<'t>(frame: &mut Frame<'_, 't>, instance: &Instance<'t>, closure: Body<'t>) {
    let captures = frame.flow.as_ref().and_then(|flow| frame.worth_passing(closure, flow.captures(closure)));
    if let Some((span, captures)) = closure.span_name().zip(captures) {
        frame.made.push((instance.of(frame.index.terms.leaf(Kind::Anonymous, span)).id, captures));
    }
}

/// Notes the closures and futures that a call gives back, for which the callee has paid. Returns the futures.
fn note_returned<'t>(frame: &mut Frame<'_, 't>, instance: &Instance<'t>, statement: &'t Statement) -> Vec<Term<'t>> {
    let (index, solver, body) = (frame.index, frame.session.solver, instance.body);
    let printed = body.text(statement.into.ty);
    let Rvalue::Call(Operand::Item(callee), _) = statement.value else { return Vec::new() };
    if !printed.contains('{') && !printed.contains("impl ") {
        return Vec::new();
    }
    let path = instance.path(callee);
    let is_closure = |part: Term<'t>| matches!(part.kind, Kind::Anonymous | Kind::Closure | Kind::Future);
    let mut returned = instance.place_type(&statement.into).find(holds::CLOSURE, is_closure);
    returned.retain(|closure| !path.any(|part| part == *closure));
    let site = CallSite::call(body.location(statement.span)).with(Arguments::Of(statement));
    for callee in solver.resolve(path).into_result().unwrap_or_default().into_iter().filter(|_| !returned.is_empty()) {
        let maker = match callee {
            Callee::Item { def, .. } if index.crates.is_workspace(def.unit) => index.bodies.of_item(def),
            _ => None,
        };
        for &ty in &returned {
            let captures = maker.and_then(|maker| {
                let flow = frame.session.generic_dataflow.flow(maker, frame.bound_arguments(maker, site));
                let mut closures = solver.closure_bodies(ty).into_result().ok()?.into_iter();
                let (closure, _) = closures.find(|(closure, _)| closure.parent == Some(maker))?;
                frame.worth_passing(closure, flow.captures(closure))
            });
            frame.made.push((ty.id, captures.unwrap_or(UNKNOWN)));
        }
    }
    returned
}

/// A vtable of a foreign trait is charged to its maker, since std or a dependency may call it out of sight.
fn erase<'t>(frame: &mut Frame<'_, 't>, maker: Body<'t>, number: u32, coercion: Coercion<'t>, site: CallSite<'t>) {
    let (crates, solver) = (frame.index.crates, frame.session.solver);
    let Coercion { concrete, erased, is_borrowed } = coercion;
    frame.out.erasures.push(Erasure { maker, coercion });
    if concrete.kind == Kind::Dyn || erased.kind != Kind::Dyn {
        return;
    }
    let mut foreign = solver.in_vtable(erased);
    foreign.retain(|of_trait| crates.owner(of_trait) != Owner::Workspace);
    let finds_callers = |of_trait| concrete.is_path() && frame.session.dispatcher.finds_callers(concrete, of_trait);
    let is_dispatched = foreign.iter().copied().filter(|of_trait| !of_trait.is_standard()).all(finds_callers);
    for of_trait in &foreign {
        let via = if is_dispatched && !of_trait.is_standard() { Via::Slot } else { Via::Plain };
        for need in needs_of_vtable(solver, concrete, of_trait) {
            frame.then(Step::Need(need), site.via(via));
        }
    }
    let leaves_sight = |of_trait: &Term<'t>| of_trait.last() != "Debug" && !traits::is_marker(of_trait);
    let has_own_trait = erased.principal().is_some_and(|principal| crates.owner(principal) == Owner::Workspace);
    // A vtable makes an instance of each of its methods, called or not.
    if has_own_trait && !concrete.holds(holds::PARAM) {
        let terms = frame.index.terms;
        let value =
            terms.list(&[Atom::Erased(terms.keep(Erased { maker, number, reading: Reading::Instantiated(coercion) }))]);
        let context = Context { owner: Owner::Workspace, ..Context::default() };
        frame.out.roots.push(InstanceKey { code: Code::Candidates(terms.keep(Indirect::new(erased, value))), context });
    }
    if !is_borrowed && (!has_own_trait || foreign.iter().any(leaves_sight)) {
        frame.then(Step::Drop(concrete), site);
    }
}

/// A constant or static is charged with the code that it holds.
fn hand_over_constants<'t>(
    frame: &mut Frame<'_, 't>,
    instance: &Instance<'t>,
    statement: &Statement,
    site: CallSite<'t>,
) {
    let (index, body) = (frame.index, instance.body);
    let is_data = |ty: Term<'t>| ty.peeled().kind == Kind::Primitive;
    for operand in statement.value.operands() {
        let Operand::Named(constant) = operand else { continue };
        let (text, name) = (body.text(*constant), last_name(body.text(*constant)));
        let is_parameter = || index.everything.parameters(body).iter().any(|parameter| parameter.name == text);
        let is_plain =
            matches!(statement.value, Rvalue::Use(_)) && is_data(index.everything.place_type(body, &statement.into));
        if (is_plain && !name.ends_with("environ")) || is_parameter() {
            continue;
        }
        if name.starts_with("promoted[") || name.starts_with('{') {
            match index.bodies.inner_constant(body, name) {
                Some(inner) => frame.link(
                    Code::Body(inner),
                    Context { bindings: frame.context.bindings, ..Context::default() },
                    site,
                ),
                None => frame.unknown(Reason::Unreadable, "", site),
            }
        } else if text == constant_path(text) && !text.starts_with("alloc") || text.starts_with("alloc::") {
            match instance.path(*constant) {
                path if path.kind == Kind::Hole => frame.unknown(Reason::Ambiguous("a constant".into()), text, site),
                path => frame.then(Step::Constant(path), site),
            }
        }
    }
}
