//! Finds the caller's code beneath a modelled function.
//!
//! A row stops the walk at a function, but `spawn::<F>` still runs `F`. So its body is searched,
//! with its own effects ignored, for the points where code from its type arguments takes over.

use rustc_hash::FxHashSet;

use super::expansion::{CallSite, Step};
use super::frame::Frame;
use super::indirect;
use crate::link::graph::Code;
use crate::link::ids::Owner;
use crate::link::index::Def;
use crate::link::reason::Reason;
use crate::link::traits;
use crate::models::Action;
use crate::read::ir::Target;
use crate::term::{FnPath, Kind, Term};

pub fn expand<'t>(frame: &mut Frame<'_, 't>, entry: Def<'t>) {
    let (index, session, site) = (frame.index, frame.session, CallSite::call(entry.start()));
    let Some((outer, modelled)) = frame.path.and_then(|path| Some((path, frame.modelled(path)?))) else { return };
    let mut carried = carried(outer, modelled.operations().next().is_none());
    // A lazy value's initialiser is found where the value is forced.
    carried.retain(|ty| ty.kind != Kind::FnPointer || !modelled.does(&Action::Lazy));
    let owner = frame.owner;
    let unit = if let Owner::Dependency(unit) = owner { Some(unit) } else { None };
    let is_foreign = |part: Term<'t>| {
        let is_workspaces = || part.kind == Kind::Crate && index.crates.owner(part) == Owner::Workspace;
        index.crates.is_foreign_to(part, unit) || (owner == Owner::Workspace && is_workspaces())
    };
    let mut seen: FxHashSet<_> = [entry.sym()].into_iter().collect();
    let mut pending = if carried.is_empty() { Vec::new() } else { vec![entry] };
    while let Some(def) = pending.pop() {
        if def.definition.damaged {
            frame.unknown(Reason::Unreadable, "", site);
        }
        call_carried_objects(frame, def, &carried, site);
        let closures = index.definitions.closures(def.sym().id).iter().map(|closure| closure.sym());
        for sym in closures.chain(def.symbols()).filter(|sym| seen.insert(*sym) && !session.skips(*sym)) {
            let Some(path) = index.definitions.path(sym) else { continue };
            let (subject, inner) = (subject(path), index.definitions.with_id(sym.id));
            let (is_callers, is_repeat) = (path.home().is_some_and(is_foreign), || session.rows.repeats(outer, path));
            // Older compilers mangle std's symbols without their types' arguments.
            let is_carried =
                carried.contains(subject) || (sym.is_legacy() && carried.iter().any(|ty| ty.last() == subject.last()));
            let is_only_stored = || session.rows.of(path).is_some_and(|it| it.operations().any(|it| it.dispatches));
            if let Some(inner) =
                inner.filter(|_| is_callers && index.crates.owner(path) != Owner::Workspace && is_repeat())
            {
                frame.link(Code::Muted(inner), frame.external(path, site), site);
            } else if is_callers
                || (is_carried && !is_repeat() && !is_only_stored())
                || (traits::dropped(path).is_some() && subject.home().is_some_and(is_foreign))
            {
                frame.then(Step::Symbol(sym), site);
            } else if path.any(|part| carried.contains(part) || is_foreign(part)) {
                pending.extend(inner);
            }
        }
    }
}

/// With `T = dyn Trait`, a call to one of `T`'s methods leaves no symbol.
fn call_carried_objects<'t>(
    frame: &mut Frame<'_, 't>,
    def: Def<'t>,
    carried: &FxHashSet<Term<'t>>,
    site: CallSite<'t>,
) {
    for reference in def.references() {
        let Target::Virtual { of_trait, slot, arity } = reference.target else { continue };
        let is_carried =
            |of_trait: &Term<'t>| carried.iter().any(|ty| ty.principal().is_some_and(|it| it.base() == *of_trait));
        if let Some(of_trait) = frame.index.terms.mangled_type(&def.module.strings[of_trait]).filter(is_carried) {
            indirect::virtual_call(frame, of_trait, slot, arity, site);
        }
    }
}

/// The types that came in through an instance's arguments, at any depth.
fn carried(path: Term<'_>, with_receiver: bool) -> FxHashSet<Term<'_>> {
    let mut pending =
        traits::dropped(path).map_or_else(|| arguments(path, with_receiver), |ty| ty.arguments().to_vec());
    let mut carried = FxHashSet::default();
    while let Some(ty) = pending.pop() {
        let is_nominal = ty.is_path() || matches!(ty.base().kind, Kind::Closure | Kind::Dyn | Kind::FnPointer);
        if traits::is(ty, "Global") || (is_nominal && !carried.insert(ty)) {
            continue;
        }
        match ty.base().kind {
            Kind::Dyn | Kind::FnPointer => {}
            _ if is_nominal => pending.extend(arguments(ty, true)),
            _ => pending.extend(ty.kids),
        }
    }
    carried
}

/// The generic arguments at every level of a path, and the receiver of a trait's method.
fn arguments(path: Term<'_>, with_receiver: bool) -> Vec<Term<'_>> {
    let (mut found, mut term) = (Vec::new(), path);
    loop {
        found.extend(term.arguments());
        let (own, of_trait) = match (term.base().kind, term.base().kids) {
            (Kind::Impl, [_, own, of_trait @ ..]) | (Kind::As, [own, of_trait @ ..]) => (own, of_trait.first()),
            (_, [parent, ..]) => {
                term = parent;
                continue;
            }
            _ => return found,
        };
        found.extend(if with_receiver && of_trait.is_some() {
            std::slice::from_ref(own)
        } else {
            own.peeled().arguments()
        });
        found.extend(of_trait.into_iter().flat_map(|of_trait| of_trait.arguments()));
        return found;
    }
}

/// The type whose behaviour a function is: the receiver of a trait's method, what drop glue drops,
/// or for a closure or plain function, itself.
fn subject(path: Term<'_>) -> Term<'_> {
    let method = || FnPath::of(path).filter(|function| !function.inner && function.of_trait().is_some());
    traits::dropped(path).or_else(|| Some(method()?.own()?.peeled())).unwrap_or(path)
}
