//! Links a call that has no IR to a row, a body or an `Unknown`.

use candor_core::EdgeKind;

use super::expansion::{CallSite, Step};
use super::frame::Frame;
use super::{futures, sites, sources, symbols};
use crate::link::dispatch::{Indirect, method_of};
use crate::link::generic::{Callee, Need, left_open, missing, needs_of_call, needs_of_drop, needs_of_use};
use crate::link::graph::{Code, Context};
use crate::link::ids::{DefKey, Owner};
use crate::link::index::{Body, Def, Namespace};
use crate::link::label::{drop_label, label, short_type};
use crate::link::reason::Reason;
use crate::link::traits;
use crate::link::types::{Bindings, Openness, positional};
use crate::link::values::Value;
use crate::models::Action;
use crate::read::items::ItemKind;
use crate::term::{FnPath, Kind, Term, holds};

/// A type can grow without end as it is followed, as in `fn f<T>() { f::<Vec<T>>() }`.
const MAX_DEPTH: u16 = 128;

/// Calls a function, given its canonical path.
pub fn call<'t>(frame: &mut Frame<'_, 't>, path: Term<'t>, site: CallSite<'t>) {
    if path.depth > MAX_DEPTH {
        return frame.link(Code::Unbounded, Context::default(), site);
    }
    let callees = match frame.session.solver.resolve(path).into_result() {
        Ok(callees) => callees,
        Err(reason) => return frame.unknown(reason, &label(path), site),
    };
    // A function item's arguments arrive in a tuple, and so are not the statement's.
    let is_direct =
        FnPath::innermost(path).and_then(|function| function.of_trait()).is_none_or(|it| !traits::is_call(it));
    for callee in callees {
        match callee {
            Callee::Item { def, bindings, path: found } => {
                item(frame, def, &bindings, [path, found], if is_direct { site } else { site.within() })
            }
            Callee::Standard(found) => standard(frame, [path, found], if is_direct { site } else { site.within() }),
            Callee::Unseen(found) => frame.unknown(missing(frame.index.crates, found), &label(found), site),
            Callee::Closure(ty) => run_closure(frame, ty, site.within()),
            Callee::Dynamic(method) => dynamic(frame, method, site),
            Callee::Open(method) => open(frame, method, site),
            Callee::Constructor => {}
        }
    }
}

/// Reads a constant or static, which hands over whatever code it holds.
pub fn constant<'t>(frame: &mut Frame<'_, 't>, path: Term<'t>, site: CallSite<'t>) {
    let (index, solver) = (frame.index, frame.session.solver);
    let callees = match solver.resolve(path).into_result() {
        Ok(callees) => callees,
        Err(_) if path.is_standard() => return,
        Err(reason) => return frame.unknown(reason, &label(path), site),
    };
    for callee in callees {
        let Callee::Item { def, bindings, path: found } = callee else { continue };
        let is_data = |ty: Term<'t>| {
            !ty.any(|part| !matches!(part.kind, Kind::Primitive | Kind::Ref | Kind::Slice | Kind::Tuple | Kind::Hole))
        };
        match &solver.view.names.item(def).kind {
            ItemKind::Constant { ty, .. } if is_data(solver.substituted(&bindings, solver.view.lower.ty(def, ty))) => {}
            // A C library's variable is only data, unless it is the environment itself.
            ItemKind::Foreign { .. } if !solver.view.names.name(def).ends_with("environ") => {}
            _ if !index.crates.is_workspace(def.unit)
                && frame.session.rows.of(found).is_some_and(|it| it.replaces_body) => {}
            _ => item(frame, def, &bindings, [path, found], site),
        }
    }
}

/// `paths` are the call as it was made, and the function that it came to.
fn item<'t>(frame: &mut Frame<'_, 't>, def: DefKey, bindings: &Bindings<'t>, paths: [Term<'t>; 2], site: CallSite<'t>) {
    let ([called, path], index, view) = (paths, frame.index, frame.index.everything);
    if let ItemKind::Foreign { symbol } = view.names.item(def).kind {
        return symbols::unmangled(frame, &view.names.around(def).items.strings[symbol], def.unit, site);
    }
    let compiled = compiled(frame, def, called, site);
    if !compiled.is_empty() {
        return compiled.into_iter().for_each(|def| frame.then(Step::Symbol(def.sym()), site));
    }
    if !index.crates.is_workspace(def.unit) {
        if let Some(modelled) = frame.modelled(path) {
            let is_charged = sites::apply(frame, modelled, Some(path), site);
            // An impl for another crate's type only adapts that type, as one of `Body` for `File` does.
            let own = FnPath::innermost(path)
                .filter(|it| it.of_trait().is_some() && it.parent.kind == Kind::Impl)
                .and_then(|it| it.own());
            let adapts = !is_charged
                && own.is_some_and(|own| {
                    frame.session.rows.names_handle(own) && index.crates.unit_of(own.peeled()) != Some(def.unit)
                });
            if modelled.replaces_body && !adapts && (is_charged || !index.setting.unmuted) {
                return match bindings.0.is_empty() {
                    true if is_charged => {}
                    true => frame.leaf(path, site),
                    false => frame.link(Code::Bounded(called), symbols::beneath(frame, modelled, called, site), site),
                };
            }
        }
        symbols::check_supplied(frame, path, site);
    }
    match index.bodies.of_item(def) {
        Some(body) => frame.link(Code::Body(body), frame.for_body(body, called, bindings, site), site),
        None => frame.unknown(missing(index.crates, path), &label(path), site),
    }
}

/// The IR of a function that has no type parameters. With that, a dependency's MIR is not needed.
fn compiled<'t>(frame: &Frame<'_, 't>, def: DefKey, called: Term<'t>, site: CallSite<'t>) -> Vec<Def<'t>> {
    let (index, view) = (frame.index, frame.index.everything);
    if index.crates.is_workspace(def.unit) {
        let body = index.bodies.of_item(def).filter(|body| view.parameters(body).is_empty());
        return body.map(|body| index.instances.of(body).to_vec()).unwrap_or_default();
    }
    // Whose `dyn` value this is cannot be followed from a canonical type into a symbol.
    if called.holds(holds::INDIRECT)
        && FnPath::innermost(called).and_then(|it| it.own()).is_none_or(|own| own.kind != Kind::Dyn)
    {
        return Vec::new();
    }
    let is_it = |def: &&Def<'t>| {
        index.definitions.path(def.sym()).is_some_and(|path| view.canonical.value(path, def.unit) == called)
    };
    // The closure or future that it gives back has no IR unless something runs it.
    let returns_code =
        frame.body().zip(frame.statements(site).first()).is_none_or(|(body, it)| body.text(it.into.ty).contains('{'));
    let is_opaque = matches!(view.names.item(def).kind, ItemKind::Function { is_opaque: true, .. });
    let is_whole = |def: &&Def<'t>| !(returns_code && is_opaque && index.definitions.closures(def.sym().id).is_empty());
    index.instances.plain(def.unit, called.last()).iter().filter(is_it).filter(is_whole).copied().collect()
}

fn standard<'t>(frame: &mut Frame<'_, 't>, [called, path]: [Term<'t>; 2], site: CallSite<'t>) {
    sites::wake(frame, path, site);
    let modelled = frame.modelled(path);
    let is_charged = modelled.is_some_and(|modelled| sites::apply(frame, modelled, Some(path), site));
    if modelled.is_none() && frame.session.rows.is_guarded(path) {
        return frame.unknown(Reason::Native(label(path)), &label(path), site);
    }
    if !is_charged {
        frame.leaf(path, site);
    }
    if called.holds(holds::ARGUMENTS)
        || FnPath::innermost(called).and_then(|it| it.own()).is_some_and(|own| !own.is_path())
    {
        frame.link(Code::Bounded(called), frame.external(called, site), site);
    }
}

/// Expands a call to a standard or modelled generic, by what its bounds let it do.
pub fn expand_bounded<'t>(frame: &mut Frame<'_, 't>, called: Term<'t>) {
    let (solver, rows) = (frame.session.solver, frame.session.rows);
    for callee in solver.resolve(called).into_result().unwrap_or_default() {
        let (Callee::Item { path, .. } | Callee::Standard(path)) = callee else { continue };
        let modelled = rows.of(path);
        if modelled.is_none() && matches!(callee, Callee::Item { .. }) {
            continue;
        }
        let is_lazy = modelled.is_some_and(|modelled| modelled.does(&Action::Lazy));
        let is_next_step = |inner: Term<'t>| {
            let repeats = |callee: &Callee<'t>| match callee {
                Callee::Item { path: next, .. } | Callee::Standard(next) => rows.repeats(path, next),
                _ => true,
            };
            rows.repeats(path, inner) && solver.resolve(inner).into_result().unwrap_or_default().iter().all(repeats)
        };
        let is_covered = |need: &Need<'t>| match need {
            Need::Call(inner) => {
                let own = FnPath::innermost(inner).and_then(|function| function.own());
                (is_lazy && own.is_some_and(|own| own.kind == Kind::FnPointer)) || is_next_step(inner)
            }
            _ => false,
        };
        let is_charged = modelled.is_some_and(|modelled| modelled.effects().next().is_some());
        for need in needs_of_call(solver, &callee, is_charged).into_iter().filter(|need| !is_covered(need)) {
            frame.then(Step::Need(need), CallSite::call(Default::default()));
        }
    }
}

pub fn need<'t>(frame: &mut Frame<'_, 't>, need: Need<'t>, site: CallSite<'t>) {
    match need {
        Need::Call(path) => call(frame, path, site),
        Need::Drop { ty, .. } if site.kind != EdgeKind::Call => drop(frame, ty, site.within()),
        Need::Drop { ty, unwinding } => {
            drop(frame, ty, site.as_kind(if unwinding { EdgeKind::Unwind } else { EdgeKind::Drop }))
        }
        Need::Unknown(reason) => frame.unknown(reason, &frame.path.map(label).unwrap_or_default(), site),
    }
}

pub fn drop<'t>(frame: &mut Frame<'_, 't>, ty: Term<'t>, site: CallSite<'t>) {
    match ty.base().kind {
        Kind::Primitive | Kind::Ref | Kind::FnPointer | Kind::Function => {}
        _ if Openness::of(ty) == Some(Openness::Inert) => {}
        _ if Openness::of(ty) == Some(Openness::Callers) && !frame.index.setting.paranoid => {}
        _ if ty.depth > MAX_DEPTH => frame.link(Code::Unbounded, Context::default(), site),
        Kind::Dyn => frame.then(Step::Indirect(Indirect::drop(ty, frame.supply(site))), site.within()),
        _ => frame.link(Code::Drop(ty), frame.external(ty, site), site),
    }
}

pub fn expand_drop<'t>(frame: &mut Frame<'_, 't>, ty: Term<'t>) {
    let (solver, terms, site) = (frame.session.solver, frame.index.terms, CallSite::call(Default::default()));
    let glue = solver.maker(ty).filter(|_| !ty.is_path()).unwrap_or_else(|| {
        terms.generic(terms.make(Kind::Value, "drop_in_place", 0, &[terms.path("std::ptr")]), &[ty])
    });
    let modelled = frame.modelled(glue).filter(|_| frame.owner != Owner::Workspace);
    let is_charged =
        modelled.filter(|_| ty.is_path()).is_some_and(|modelled| sites::apply(frame, modelled, None, site));
    let is_muted = glue.is_standard() && !ty.is_path() && glue.last() != "drop_in_place"
        || modelled.is_some_and(|it| it.replaces_body && (is_charged || !frame.index.setting.unmuted));
    for need in needs_of_drop(solver, ty, is_muted) {
        match need {
            Need::Unknown(reason) => frame.unknown(reason, &drop_label(ty), site),
            need => frame.then(Step::Need(need), site),
        }
    }
}

fn dynamic<'t>(frame: &mut Frame<'_, 't>, method: Term<'t>, site: CallSite<'t>) {
    let Some(ty) = FnPath::innermost(method).and_then(|function| function.own()) else { return };
    let receiver =
        frame.arguments(site, |ty| ty.holds(holds::INDIRECT | holds::PARAM)).and_then(|all| Some(all.first()?.1));
    let value = receiver.filter(|value| frame.own_flow().is_some() || !value.iter().any(|atom| atom.is_unknown()));
    let value = value.unwrap_or(if frame.own_flow().is_some() { &[] } else { frame.context.supply });
    frame.then(Step::Indirect(Indirect { method: method_of(method), ..Indirect::new(ty, value) }), site);
}

/// Calls a method of a type that the function's caller chooses, or that we lost track of.
fn open<'t>(frame: &mut Frame<'_, 't>, method: Term<'t>, site: CallSite<'t>) {
    let Some((function, own, of_trait)) =
        FnPath::innermost(method).and_then(|it| Some((it, it.own()?, it.of_trait()?)))
    else {
        return;
    };
    let openness = Openness::of(own.peeled()).or(Openness::within(method)).unwrap_or(Openness::Lost);
    let (trait_name, name) = (of_trait.last().to_owned(), function.name.to_owned());
    let reason = match openness {
        _ if traits::is_marker(of_trait) => return,
        _ if sources::is_lender(frame.index, method) && !frame.index.setting.paranoid => return,
        Openness::Lost => Some(Reason::Ambiguous(format!("{trait_name}.{name}"))),
        Openness::Inert => None,
        Openness::Callers if frame.index.assumes_pure(of_trait) => None,
        Openness::Callers if traits::is_call(of_trait) => Some(Reason::Callback(short_type(own.peeled()))),
        Openness::Callers => Some(Reason::Dispatch { of_trait: trait_name, method: name }),
    };
    if let Some(reason) = reason {
        frame.unknown(reason, &label(method), site);
    }
    use_arguments(frame, &function, of_trait, site.within());
}

/// Whichever impl runs, it may use the workspace's types that it is given, as a serializer does a field.
fn use_arguments<'t>(frame: &mut Frame<'_, 't>, function: &FnPath<'t>, of_trait: Term<'t>, site: CallSite<'t>) {
    let (crates, solver, view) = (frame.index.crates, frame.session.solver, frame.index.everything);
    let is_own = |part: Term<'t>| part.base().kind == Kind::Type && crates.owner(part) == Owner::Workspace;
    if !function.arguments.iter().any(|ty| ty.any(is_own)) {
        return;
    }
    let declared = view
        .names
        .definitions(of_trait)
        .first()
        .and_then(|def| view.names.member(*def, function.name, Namespace::Value));
    let Some(def) = declared else { return };
    let mut bindings = Bindings::of(&view.lower.parameters(def), function.arguments);
    let (given, of_own) = (bindings.clone(), view.lower.parameters(view.names.parent(def)));
    bindings.bind_all(&of_own, &positional(of_trait));
    bindings.bind_all(&[view.lower.own()], function.own().as_slice());
    for (parameter, bound) in view.lower.predicates(def) {
        let (mut types, bound) = (Vec::new(), solver.substituted(&bindings, bound));
        given.get(parameter).into_iter().for_each(|ty| {
            ty.walk(&mut |part| {
                types.extend(Some(part).filter(|part| is_own(part) && !solver.select(part, bound).is_empty()));
                !is_own(part) && part.kind != Kind::Type
            })
        });
        for need in types.into_iter().flat_map(|ty| needs_of_use(solver, ty, bound)) {
            frame.then(Step::Need(need), site);
        }
    }
}

/// Calls a closure, or polls an async body, given its type.
fn run_closure<'t>(frame: &mut Frame<'_, 't>, ty: Term<'t>, site: CallSite<'t>) {
    let (index, solver) = (frame.index, frame.session.solver);
    if frame.started.contains(&ty.id) {
        return;
    }
    if let Some(def) = index.definitions.with_id(ty.id) {
        return frame.then(Step::Symbol(def.sym()), site);
    }
    // A modelled function's future or closure does what the function is said to do.
    let maker = solver.maker(ty).filter(|maker| index.crates.owner(maker) != Owner::Workspace);
    if let Some(maker) = maker.filter(|maker| maker.is_standard() || is_modelled(frame, maker)) {
        if frame.has_paid_for(ty.id) {
            return;
        }
        let modelled = match solver.resolve(maker).into_result().as_deref() {
            Ok([Callee::Item { path, .. }]) => frame.modelled(path),
            _ => None,
        };
        if !modelled.is_some_and(|modelled| sites::run_query(frame, modelled, site)) {
            frame.then(Step::Call(maker), site);
        }
        return;
    }
    let bodies = match solver.closure_bodies(ty).into_result() {
        Ok(bodies) => bodies,
        Err(reason) => return frame.unknown(reason, &short_type(ty), site),
    };
    let arguments = frame.captures(ty.id);
    for (body, bindings) in bodies {
        let instances = index
            .instances
            .of(body)
            .iter()
            .filter(|_| bindings.0.is_empty() && solver.view.parameters(body).is_empty());
        let codes: Vec<_> = instances.map(|def| Code::Compiled(*def)).collect();
        for &code in &codes {
            frame.link(code, Context { arguments, ..Context::default() }, site);
        }
        if codes.is_empty() {
            frame.link(Code::Body(body), closure_context(frame, body, arguments, index.terms.list(&bindings.0)), site);
        }
    }
}

fn is_modelled<'t>(frame: &Frame<'_, 't>, function: Term<'t>) -> bool {
    let is_replaced = |callee: &Callee<'t>| match callee {
        Callee::Item { path, .. } => frame.session.rows.of(path).is_some_and(|modelled| modelled.replaces_body),
        _ => false,
    };
    frame.session.solver.resolve(function).into_result().is_ok_and(|callees| callees.iter().all(is_replaced))
}

fn closure_context<'t>(
    frame: &Frame<'_, 't>,
    closure: Body<'t>,
    arguments: &'t [Value<'t>],
    bindings: &'t [(Term<'t>, Term<'t>)],
) -> Context<'t> {
    let given: Vec<_> = bindings.iter().map(|(_, value)| *value).collect();
    let given = frame.index.terms.make(Kind::Tuple, "", 0, &given);
    let outer = match frame.index.crates.is_workspace(closure.unit) {
        true => Context { made: frame.made_in(given), ..Context::default() },
        false => frame.external(given, CallSite::call(Default::default())),
    };
    Context { arguments, bindings, ..outer }
}

/// Charges a closure or async body that has no IR to the function that makes it.
pub fn make_closure<'t>(frame: &mut Frame<'_, 't>, closure: Body<'t>, site: CallSite<'t>) {
    let (index, site) = (frame.index, futures::site_of(closure, site));
    // A constant has no IR, but the closures in it do.
    if frame.body().is_some_and(|body| !body.is_function())
        && frame.context.bindings.is_empty()
        && !index.instances.of(closure).is_empty()
    {
        return any_instance(frame, closure, site);
    }
    let captures = frame.flow.as_ref().and_then(|flow| frame.worth_passing(closure, flow.captures(closure)));
    let arguments = captures.map_or(&[][..], |captures| index.terms.list(&[captures]));
    let bindings = frame.instance().map_or(&[][..], |instance| index.terms.list(&instance.bindings.0));
    let context = Context {
        beside_instances: frame.context.beside_instances,
        ..closure_context(frame, closure, arguments, bindings)
    };
    frame.link(Code::Body(closure), context, site);
}

/// Links to each compiled instance of a body, or to the body itself if it has none.
pub fn any_instance<'t>(frame: &mut Frame<'_, 't>, body: Body<'t>, site: CallSite<'t>) {
    let index = frame.index;
    match index.instances.of(body) {
        [] => {
            let bindings = index.terms.list(&left_open(index.workspace, body).0);
            frame.link(Code::Body(body), Context { bindings, ..Context::default() }, site)
        }
        instances => instances.iter().for_each(|def| symbols::definition(frame, *def, site)),
    }
}
