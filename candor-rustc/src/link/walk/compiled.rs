//! Expands a function from its IR, where the compiler has already resolved every static call.

use candor_core::EdgeKind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::escape::is_only_called;
use super::expansion::{Arguments, CallSite, Step};
use super::frame::Frame;
use super::{boxed, futures, indirect, sites, sources, symbols};
use crate::link::dispatch::Indirect;
use crate::link::graph::{Code, Context, Via};
use crate::link::ids::Owner;
use crate::link::index::{Body, Def, Sym, Vtable};
use crate::link::reason::Reason;
use crate::link::traits;
use crate::link::types::{Fit, alike, is_boxed_future, same_item};
use crate::link::values::{Flow, UNKNOWN, Value};
use crate::read::ir::{Reference, Target};
use crate::read::mir::last_name;
use crate::term::{FnPath, Kind, Term, holds};

pub fn expand<'t>(frame: &mut Frame<'_, 't>, def: Def<'t>) {
    let (index, start) = (frame.index, CallSite::call(def.start()));
    if def.definition.damaged || frame.body().is_some_and(|body| body.mir.damaged) {
        frame.unknown(Reason::Unreadable, "", start);
    }
    if let Some(ty) = frame.path.and_then(traits::dropped).and_then(owned_dyn) {
        return indirect::from_symbol(frame, Indirect::drop(ty, frame.context.supply), start);
    }
    sites::own_rows(frame, start);
    let own_trait = boxed::own_trait(frame, def);
    frame.started.extend(own_trait);
    let started = hand_over_closures(frame, def);
    let mut tables = FxHashSet::default();
    for reference in def.references() {
        let site = CallSite::call(def.location(reference.at));
        match reference.target {
            Target::Call(symbol) => call(frame, def.named(symbol), reference, &started, site),
            Target::Address(_) | Target::Table(_) => {
                hand_over(frame, def, reference.target, site.as_kind(EdgeKind::HandOver), &mut tables)
            }
            Target::Virtual { of_trait, slot, arity } => {
                match index.terms.mangled_type(&def.module.strings[of_trait]) {
                    Some(of_trait) => indirect::virtual_call(frame, of_trait, slot, arity, site),
                    None => frame.unknown(Reason::Unreadable, "", site),
                }
            }
            Target::Pointer { arity } => indirect::pointer_call(frame, arity, site),
        }
    }
    if let Some(body) = frame.body() {
        add_unrun_closures(frame, def, body);
        add_function_items(frame, def, body);
    }
}

fn call<'t>(frame: &mut Frame<'_, 't>, sym: Sym<'t>, reference: &Reference, started: &[u64], site: CallSite<'t>) {
    if !frame.is_reported && frame.session.skips(sym) {
        return;
    }
    let site = match frame.index.definitions.path(sym) {
        // Awaiting a future that is made right here adds nothing to making it.
        Some(path) if path.kind == Kind::Closure && started.contains(&path.kids[0].id) => return,
        Some(path) if frame.context.only_finds_source && sources::is_lender(frame.index, path) => return,
        Some(path) if traits::dropped(path).is_some() => {
            site.with(Arguments::OfDrop).as_kind(if reference.cold { EdgeKind::Unwind } else { EdgeKind::Drop })
        }
        Some(path) => site.with(Arguments::OfCallTo(path.last())),
        None => site.with(Arguments::OfCallTo(sym.text().split('.').next().unwrap_or_default())),
    };
    let path = frame.index.definitions.path(sym).filter(|path| path.holds(holds::INDIRECT));
    let polled = |path: Term<'t>| FnPath::of(path).filter(|it| it.name == "poll" && !it.inner)?.own();
    let subject = path.and_then(|path| traits::dropped(path).or_else(|| polled(path)));
    if subject.is_some_and(is_boxed_future) && boxed::is_own(frame, &frame.statements(site)) {
        return;
    }
    frame.then(Step::Symbol(sym), site);
}

/// The id that an instance's closures know it by. An async closure's body has one more argument.
fn maker_id<'t>(frame: &Frame<'_, 't>, def: Def<'t>) -> u64 {
    frame.path.map(|path| path.base()).filter(|path| path.kind == Kind::Closure).map_or(def.sym().id, |path| path.id)
}

/// Charges the closures that this instance makes, and notes what they and the futures that it
/// starts capture. Returns the ids of the functions that it calls for their futures.
fn hand_over_closures<'t>(frame: &mut Frame<'_, 't>, def: Def<'t>) -> Vec<u64> {
    let index = frame.index;
    let closures = index.definitions.closures(maker_id(frame, def));
    let mut started = Vec::new();
    if let Some(flow) = &frame.flow {
        let captured = captured(frame, flow, closures);
        frame.made.extend(captured);
        for reference in def.references() {
            if let Target::Call(symbol) = reference.target {
                started.extend(note_returned(frame, def.named(symbol), CallSite::call(def.location(reference.at))));
            }
        }
    }
    let (stored, mut joined) = (stored_types(frame, def, closures), Vec::new());
    for closure in closures {
        let body = index.instances.body(*closure).filter(|_| frame.flow.is_some());
        // The calls of a closure that goes nowhere else say how often it runs.
        let is_called_here = |body| def.calls().any(|sym| sym == closure.sym()) && is_only_called(body);
        let handed = CallSite::hand_over(closure.start());
        match body.map(|body| (body, futures::site_of(body, handed))) {
            Some((body, _)) if body.is_left_out() || is_called_here(body) => {}
            Some((body, site)) if site.kind == EdgeKind::Call => {
                match boxed::captured_trait(frame, *closure, body) {
                    Some(id) => link_started(frame, *closure, &[id], site),
                    None => symbols::definition(frame, *closure, site),
                }
                frame.started.push(closure.sym().id);
            }
            Some((body, _)) if futures::is_joined(body) => joined.push(*closure),
            _ if stored.iter().any(|ty| ty.any(|part| part.id == closure.sym().id)) => {
                frame.then(Step::Symbol(closure.sym()), handed.via(Via::Slot))
            }
            // A dependency makes a future to have it run, by itself or by whoever awaits the result.
            None if closure.is_async() => frame.then(Step::Symbol(closure.sym()), handed.as_kind(EdgeKind::Call)),
            _ => frame.then(Step::Symbol(closure.sym()), handed),
        }
    }
    for closure in joined {
        link_started(frame, closure, &frame.started.clone(), CallSite::hand_over(closure.start()));
        frame.started.push(closure.sym().id);
    }
    started
}

/// Links to a closure or async block for which these futures have been started.
fn link_started<'t>(frame: &mut Frame<'_, 't>, closure: Def<'t>, started: &[u64], site: CallSite<'t>) {
    let (arguments, started) = (frame.captures(closure.sym().id), frame.index.terms.list(started));
    frame.link(Code::Compiled(closure), Context { arguments, started, ..Context::default() }, site);
}

/// The types that a dependency's function puts behind a trait of its own. A closure in one runs as its slots do.
fn stored_types<'t>(frame: &Frame<'_, 't>, def: Def<'t>, closures: &[Def<'t>]) -> Vec<Term<'t>> {
    if closures.is_empty() || frame.is_reported {
        return Vec::new();
    }
    let is_dispatched = |vtable: &Vtable<'t>| dispatched_slots(frame, *vtable).iter().any(|slot| *slot != 0);
    Vtable::made_by(def).filter(is_dispatched).filter_map(|vtable| frame.index.vtables.concrete(vtable)).collect()
}

/// Notes the closures that a callee may give back. Returns its id if awaiting its result adds nothing to calling it.
fn note_returned<'t>(frame: &mut Frame<'_, 't>, callee: Sym<'t>, site: CallSite<'t>) -> Option<u64> {
    let index = frame.index;
    let closures = Some(index.definitions.closures(callee.id)).filter(|closures| !closures.is_empty())?;
    let path = index.definitions.path(callee)?;
    let Some((def, body)) =
        index.definitions.with_id(callee.id).and_then(|def| Some((def, index.instances.body(def)?)))
    else {
        if frame.modelled(path).is_some() {
            frame.made.extend(closures.iter().map(|closure| (closure.sym().id, UNKNOWN)));
        }
        return Some(callee.id);
    };
    index.workspace.result(body).holds(holds::CLOSURE).then_some(())?;
    let arguments = frame.bound_arguments(body, site.with(Arguments::OfCallTo(path.last())));
    let captured = captured(frame, &frame.session.dataflow.flow(body, arguments).compiled(def), closures);
    frame.made.extend(captured);
    let is_future =
        |closure: &&Def<'t>| index.instances.body(**closure).is_some_and(|it| it.is_async() && !it.is_left_out());
    frame.started.extend(closures.iter().filter(is_future).map(|closure| closure.sym().id));
    index.bodies.children(body).iter().all(|child| child.is_async() || !child.is_function()).then_some(callee.id)
}

fn captured<'t>(frame: &Frame<'_, 't>, flow: &Flow<'t>, closures: &[Def<'t>]) -> Vec<(u64, Value<'t>)> {
    let of = |closure: &Def<'t>| {
        let has_use = |body: &Body<'t>| frame.session.demand.has(frame.index, body) || flow.has_parameters();
        let body = frame.index.instances.body(*closure).filter(has_use)?;
        Some((closure.sym().id, frame.worth_passing(body, flow.captures(body))?))
    };
    closures.iter().filter_map(of).collect()
}

fn hand_over<'t>(
    frame: &mut Frame<'_, 't>,
    def: Def<'t>,
    target: Target,
    site: CallSite<'t>,
    seen: &mut FxHashSet<u32>,
) {
    let mut pending = vec![(target, Via::Plain)];
    while let Some((target, via)) = pending.pop() {
        match target {
            Target::Address(symbol) => frame.then(Step::Symbol(def.named(symbol)), site.via(via)),
            Target::Table(table) if seen.insert(table) => {
                let any = Vtable::of(def, table);
                let vtable = any.filter(|_| frame.index.crates.is_workspace(def.unit));
                let dispatched = any.map(|any| dispatched_slots(frame, any)).unwrap_or_default();
                let slots = def.module.tables[table as usize].slots.iter().rev();
                let slots = slots.filter(|(slot, _)| *slot != 0 || !frame.context.only_lends);
                let handed = slots.filter(|(slot, _)| vtable.is_none_or(|vtable| is_handed_over(frame, vtable, *slot)));
                pending.extend(
                    handed.map(|(slot, target)| {
                        (*target, if dispatched.contains(slot) { Via::Slot } else { Via::Plain })
                    }),
                );
            }
            _ => {}
        }
    }
}

/// The slots of a dependency's traits whose callers are all charged by dispatch.
fn dispatched_slots<'t>(frame: &Frame<'_, 't>, vtable: Vtable<'t>) -> Vec<u16> {
    let (index, dispatcher) = (frame.index, frame.session.dispatcher);
    let Some(concrete) = index.vtables.concrete(vtable) else { return Vec::new() };
    let mut own = index.vtables.traits(vtable).filter(|of_trait| !of_trait.is_standard()).peekable();
    if own.peek().is_none() || !own.all(|of_trait| dispatcher.finds_callers(concrete, of_trait)) {
        return Vec::new();
    }
    // Behind an upcast to one of std's traits, a dependency calls and drops only what it made itself.
    let of_trait = |sym| index.vtables.method(sym).map(|(of_trait, _)| of_trait);
    let is_dispatched = |sym| of_trait(sym).is_some_and(|it| !it.is_standard());
    let stays_in_sight = |sym| is_dispatched(sym) || of_trait(sym).is_some_and(|it| it.last() == "Debug");
    let methods = vtable.functions().filter(|(slot, sym)| *slot != 0 && is_dispatched(*sym)).map(|(slot, _)| slot);
    methods.chain(vtable.methods().all(stays_in_sight).then_some(0)).collect()
}

/// Whether a slot can be called where we do not look, so that making the vtable must pay for it.
fn is_handed_over<'t>(frame: &Frame<'_, 't>, vtable: Vtable<'t>, slot: u16) -> bool {
    let index = frame.index;
    let of_trait = |sym| FnPath::of(index.definitions.path(sym)?).filter(|function| !function.inner)?.of_trait();
    let is_own = |of_trait: Term<'t>| index.crates.owner(of_trait) == Owner::Workspace;
    if slot != 0 {
        return !vtable.slot(slot).and_then(of_trait).is_some_and(is_own);
    }
    // Behind an upcast to a foreign supertrait, the value can be dropped where we do not look.
    let stays_in_sight = |sym| of_trait(sym).is_some_and(|it| is_own(it) || it.last() == "Debug");
    let is_dropped_in_sight = vtable.methods().next().is_some() && vtable.methods().all(stays_in_sight);
    !is_dropped_in_sight && !is_only_lent(frame, vtable)
}

/// Whether this body erases a vtable's type only behind references, through which nothing is dropped.
fn is_only_lent<'t>(frame: &Frame<'_, 't>, vtable: Vtable<'t>) -> bool {
    let index = frame.index;
    let (Some(body), Some(concrete)) = (frame.body(), index.vtables.concrete(vtable)) else { return false };
    let concrete = index.workspace.canonical.ty(concrete, vtable.unit);
    let mut coercions =
        index.workspace.coercions(body).filter(|coercion| alike(coercion.concrete, concrete)).peekable();
    coercions.peek().is_some() && coercions.all(|coercion| coercion.is_borrowed)
}

/// A closure or future has no IR until something runs it, whether this body or a dependency makes it.
fn add_unrun_closures<'t>(frame: &mut Frame<'_, 't>, def: Def<'t>, body: Body<'t>) {
    let index = frame.index;
    let compiled = index.definitions.closures(maker_id(frame, def));
    let compiled: FxHashSet<_> = compiled.iter().filter_map(|def| index.instances.body(*def)).collect();
    for closure in index.bodies.closures(body).filter(|closure| !compiled.contains(closure)) {
        frame.then(Step::MakeClosure(closure), CallSite::hand_over(closure.location(closure.mir.span)));
    }
    let lacks_closures = |path: Term<'t>| {
        matches!(index.crates.owner(path), Owner::Dependency(_))
            && index.definitions.closures(path.id).is_empty()
            && frame.session.rows.of(path).is_none()
    };
    let mut unrun = Vec::new();
    for (callee, result) in body.mir.calls.iter().filter(|(_, result)| body.text(*result).contains('{')) {
        let (given, name) = (index.workspace.path(body, *callee), last_name(body.text(*callee)));
        let is_closure = |part: Term<'t>| matches!(part.kind, Kind::Closure | Kind::Future);
        let mut made = index.workspace.ty(body, *result).find(holds::CLOSURE, is_closure).into_iter();
        let named = || def.calls().filter_map(|sym| index.definitions.path(sym)).filter(|path| path.last() == name);
        // One body can call `json` on both a request and a response.
        let fits = |path: Term<'t>| may_be(index.workspace.canonical.value(path, def.unit), given);
        let is_meant = |path: &Term<'t>| fits(path) || !named().any(fits);
        if made.any(|closure| !given.any(|part| part == closure)) && named().filter(is_meant).any(lacks_closures) {
            let result = frame.instance().map_or(index.terms.hole(), |instance| instance.ty(*result));
            let given = frame.instance().map_or(index.terms.hole(), |instance| instance.path(*callee));
            unrun.extend(
                result.find(holds::CLOSURE, is_closure).into_iter().filter(|it| !given.any(|part| part == *it)),
            );
        }
    }
    for closure in unrun {
        let run = index.terms.method(closure, index.terms.path("std::ops::FnOnce"), "call_once");
        frame.then(Step::Call(run), CallSite::hand_over(def.start()));
    }
}

/// A function that is used as a value leaves no trace in IR, unless it is called or has its address taken.
fn add_function_items<'t>(frame: &mut Frame<'_, 't>, def: Def<'t>, body: Body<'t>) {
    let (index, site) = (frame.index, CallSite::hand_over(def.start()));
    let mut items = body.mir.items.iter().map(|text| (*text, index.workspace.path(body, *text))).peekable();
    let mut mentioned: FxHashMap<&str, Vec<(Term<'t>, bool)>> = FxHashMap::default();
    for path in def.symbols().filter(|_| items.peek().is_some()).filter_map(|sym| index.definitions.path(sym)) {
        path.walk(&mut |part| {
            if part.base().kind == Kind::Value {
                mentioned.entry(part.last()).or_default().push((part, part == path));
            }
            true
        });
    }
    for (text, item) in items.filter(|(_, item)| item.base().kind != Kind::Type) {
        let mut is_found = false;
        for &(path, is_direct) in mentioned.get(item.last()).into_iter().flatten() {
            let instance = index.definitions.with_id(path.id);
            if (is_direct || instance.is_some()) && may_be(index.workspace.canonical.value(path, def.unit), item) {
                is_found = true;
                instance.filter(|_| !is_direct).into_iter().for_each(|def| frame.then(Step::Symbol(def.sym()), site));
            }
        }
        if let Some(path) = (!is_found).then(|| frame.instance().map(|instance| instance.path(text))).flatten() {
            frame.then(Step::Call(path), site);
        }
    }
}

/// Whether two functions of one name can be the same.
fn may_be<'t>(left: Term<'t>, right: Term<'t>) -> bool {
    let (Some(a), Some(b)) = (FnPath::innermost(left), FnPath::innermost(right)) else { return false };
    let same_arguments = a.arguments.iter().zip(b.arguments).all(|(a, b)| alike(a, b));
    let same_owner = match (a.owner, b.owner) {
        (Some(a), Some(b)) => {
            let same_trait = a.of_trait.zip(b.of_trait).map_or(a.of_trait == b.of_trait, |(a, b)| alike(a, b));
            alike(a.own, b.own) && same_trait
        }
        (None, None) => same_item(left, right) != Fit::No,
        _ => false,
    };
    same_arguments && same_owner
}

/// The `dyn` type that dropping a value of this type drops directly.
fn owned_dyn(ty: Term<'_>) -> Option<Term<'_>> {
    let inner = if traits::is(ty, "Box") { *ty.arguments().first()? } else { ty };
    (inner.kind == Kind::Dyn).then_some(inner)
}
