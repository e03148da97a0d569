//! Links a call that IR makes to a row, a definition or an `Unknown`.

use candor_core::{Access, Effect};

use super::expansion::{CallSite, Step};
use super::frame::Frame;
use super::{boxed, futures, sites, sources};
use crate::link::dispatch::Indirect;
use crate::link::generic::missing;
use crate::link::graph::{Code, Context};
use crate::link::ids::{Owner, UnitId};
use crate::link::index::{Def, Sym};
use crate::link::label::{Modelled, label};
use crate::link::reason::Reason;
use crate::link::traits;
use crate::link::values::{Value, is_supplied};
use crate::term::{FnPath, Kind, Symbol, Term, holds};

/// Links to whatever a symbol names.
pub fn call<'t>(frame: &mut Frame<'_, 't>, sym: Sym<'t>, site: CallSite<'t>) {
    let (index, is_skipped) = (frame.index, frame.session.skips(sym));
    if is_skipped && !frame.keeps_leaves() {
        return;
    }
    let path = match index.definitions.symbol(sym) {
        Symbol::Rust { path, .. } => path,
        Symbol::Plain => return unmangled(frame, sym.text(), sym.unit, site),
        Symbol::Unreadable => return frame.unknown(Reason::Unreadable, "", site),
    };
    if !frame.started.is_empty() && futures::is_started(frame, sym, path) {
        return;
    }
    sites::wake(frame, path, site);
    if is_skipped {
        return frame.leaf(path, site);
    }
    // A project can have its own copy of a crate that std uses, such as hashbrown.
    let owner = if sym.is_legacy() { Owner::Sysroot } else { index.crates.owner(path) };
    let def = index.definitions.with_id(sym.id);
    if let Some(modelled) = frame.modelled(path).filter(|_| owner != Owner::Workspace) {
        let function = FnPath::of(path);
        // A modelled function's future or closure does what the function is said to do.
        let is_paid = path.base().kind == Kind::Closure && frame.has_paid_for(path.base().id);
        let own_site = if function.is_some_and(|function| function.inner) { site.within() } else { site };
        let is_charged = !is_paid && sites::apply(frame, modelled, Some(path), own_site);
        if modelled.replaces_body && (is_charged || !index.setting.unmuted) {
            // A blanket impl's symbol has the receiver in place of the parameter, and no arguments.
            let is_for_callers_type = !is_charged && function.is_some_and(|function| function.of_trait().is_some());
            return match def {
                Some(def) if path.holds(holds::ARGUMENTS) || is_for_callers_type => {
                    frame.link(Code::Muted(def), beneath(frame, modelled, path, site), site)
                }
                _ if is_charged => {}
                _ => frame.leaf(path, site),
            };
        }
    }
    match (def, owner) {
        (Some(def), _) => definition(frame, def, site),
        (None, Owner::Sysroot) => precompiled(frame, path, sym, site),
        (None, _) => frame.unknown(missing(index.crates, path), &label(path), site),
    }
}

/// The context for what lies beneath a modelled function.
pub fn beneath<'t>(frame: &Frame<'_, 't>, modelled: Modelled<'t>, path: Term<'t>, site: CallSite<'t>) -> Context<'t> {
    let context = outside(frame, path, site);
    let for_database = context.for_database || modelled.operations().any(|operation| operation.effect == Effect::Db);
    let for_server = context.for_server || modelled.operations().any(|operation| operation.access == Some(Access::In));
    Context { for_database, for_server, ..context }
}

/// The context for an instance that is not the workspace's.
fn outside<'t>(frame: &Frame<'_, 't>, path: Term<'t>, site: CallSite<'t>) -> Context<'t> {
    let context = frame.external(path, site);
    let held = traits::dropped(path).and_then(|ty| boxed::held(frame, ty));
    Context { supply: held.unwrap_or(context.supply), ..context }
}

pub fn definition<'t>(frame: &mut Frame<'_, 't>, def: Def<'t>, site: CallSite<'t>) {
    let index = frame.index;
    let path = index.definitions.path(def.sym());
    let context = match (frame.session.functions.of_def(def).and_then(|_| index.instances.body(def)), path) {
        (Some(body), _) => {
            let arguments =
                if body.is_closure() { frame.captures(def.sym().id) } else { frame.bound_arguments(body, site) };
            let made = path.filter(|path| path.kind != Kind::Closure).map_or(&[][..], |path| frame.made_in(path));
            let only_finds_source = body.name() == "source" && sources::only_finds_source(frame, site);
            Context { arguments, made, only_finds_source, ..Context::default() }
        }
        (None, Some(path)) => {
            check_supplied(frame, path, site);
            Context { only_lends: only_lends(frame, def, site), ..outside(frame, path, site) }
        }
        (None, None) => Context::default(),
    };
    frame.link(Code::Compiled(def), context, site);
}

/// Whether a call gives back a `&dyn` and calls nothing, as thiserror's `as_dyn_error` does.
fn only_lends<'t>(frame: &Frame<'_, 't>, callee: Def<'t>, site: CallSite<'t>) -> bool {
    let Some(body) = frame.body().filter(|body| body.mir.has_indirect && callee.calls().next().is_none()) else {
        return false;
    };
    let results: Vec<_> = frame.statements(site).iter().map(|statement| body.text(statement.into.ty)).collect();
    !results.is_empty() && results.iter().all(|result| result.starts_with("&dyn "))
}

/// A dependency only calls the `dyn` values that it makes itself, on the ground that their maker
/// pays for the rest. Nobody has paid for one that a library's user passes in.
pub fn check_supplied<'t>(frame: &mut Frame<'_, 't>, callee: Term<'t>, site: CallSite<'t>) {
    let (index, dispatcher) = (frame.index, frame.session.dispatcher);
    let is_concrete = !callee.holds(holds::INDIRECT) && traits::dropped(callee).is_none();
    if frame.own_flow().is_none() || index.crates.owner(callee) == Owner::Sysroot || !is_concrete {
        return;
    }
    let callable = |ty: Term<'t>| {
        ty.indirect_types().into_iter().filter(|it| it.principal().is_none_or(|it| !index.assumes_pure(it)))
    };
    let is_users = |(ty, value): &(Term<'t>, Value<'t>)| {
        let is_open = |ty| dispatcher.is_open(ty) && dispatcher.made_in_sight(&Indirect::new(ty, value)).is_none();
        callable(ty).any(|ty| is_supplied(value) || is_open(ty))
    };
    let has_any = frame.body().is_some_and(|body| body.mir.has_indirect);
    if has_any && frame.arguments(site, |ty| callable(ty).next().is_some()).unwrap_or_default().iter().any(is_users) {
        frame.unknown(Reason::PassedOn(label(callee)), &label(callee), site);
    }
}

/// Calls a name that is not mangled: a function that this build defines for C, or else C's own.
pub fn unmangled<'t>(frame: &mut Frame<'_, 't>, name: &'t str, from: UnitId, site: CallSite<'t>) {
    let defs = frame.index.definitions.unmangled(name, from);
    if defs.is_empty() || frame.session.rows.of_symbol(name).is_some_and(Modelled::is_users) {
        return sites::native(frame, name, site);
    }
    defs.into_iter().for_each(|def| definition(frame, def, site));
}

/// Std ships most of its code compiled, with no IR, and some instances of its generics too.
fn precompiled<'t>(frame: &mut Frame<'_, 't>, path: Term<'t>, sym: Sym<'t>, site: CallSite<'t>) {
    let rows = frame.session.rows;
    if rows.is_guarded(path) && rows.of(path).is_none() {
        return frame.unknown(Reason::Native(label(path)), &label(path), site);
    }
    frame.leaf(path, site);
    let may_act = path.holds(holds::ARGUMENTS) && (path.holds(holds::INDIRECT) || rows.names_handle(path));
    if may_act && path.base().kind == Kind::Value {
        let canonical = &frame.index.everything.canonical;
        match traits::dropped(path) {
            Some(ty) => frame.then(Step::Drop(canonical.ty(ty, sym.unit)), site),
            None => {
                let path = canonical.value(path, sym.unit);
                frame.link(Code::Bounded(path), frame.external(path, site), site)
            }
        }
    }
}
