//! Finds the caller's code beneath a modelled function.
//!
//! A row stops the walk at a function, but `spawn::<F>` still runs `F`. So its body is searched,
//! with its own effects ignored, for the points where code from its type arguments takes over.

use candor_core::EdgeKind;
use rustc_hash::FxHashSet;

use super::frame::Frame;
use super::program::{Def, Home};
use super::traits;
use super::walk::{Code, Linker};
use crate::models::Action;
use crate::read::ir::Target;
use crate::term::{Item, Kind, Term, same_item};

impl<'p, 't> Linker<'p, 't> {
    pub fn expand_muted(&mut self, frame: &Frame<'p, 't>, entry: Def<'t>) {
        let program = self.program;
        let Some((path, modelled)) = frame.path.and_then(|path| Some((path, self.modelled(path)?))) else { return };
        let performs = program.actions(modelled).any(|action| matches!(action, Action::Performs(_)));
        let mut carried = carried(path, !performs);
        if program.does(modelled, &Action::Lazy) {
            carried.retain(|ty| ty.kind != Kind::FnPointer);
        }
        let unit = if let Home::Crate(unit) = frame.home { Some(unit) } else { None };
        let is_foreign = |root: Term<'t>| {
            program.is_foreign_to(root, unit)
                || (frame.home == Home::Workspace && root.kind == Kind::Crate && program.home(root) == Home::Workspace)
        };
        // `Query::execute` goes on to `Executor::fetch`, in its own crate or a driver's. That is the
        // same operation.
        let is_repeat = |inner: Term<'t>| {
            let effects = |modelled| {
                program.actions(modelled).filter_map(|action| match action {
                    Action::Performs(operation) if !operation.builds => Some(operation.effect),
                    _ => None,
                })
            };
            let homes = [inner.home(), Item::of(inner).and_then(|item| item.of_trait()?.home())];
            performs
                && homes.contains(&path.home())
                && path.home().is_some_and(|root| program.home(root) != Home::Sysroot)
                && program.modelled(inner).is_some_and(|inner| {
                    effects(inner).next().is_some()
                        && effects(inner).all(|effect| effects(modelled).any(|e| e == effect))
                })
        };
        let mut seen: FxHashSet<u64> = [entry.sym().id].into_iter().collect();
        let mut pending = if carried.is_empty() { Vec::new() } else { vec![entry] };
        while let Some(def) = pending.pop() {
            let used = entry.handed_over().as_kind(EdgeKind::Call);
            if def.definition.damaged {
                self.unreadable(frame, used);
            }
            let mut symbols: Vec<_> =
                program.children.get(&def.sym().id).into_iter().flatten().map(|child| child.sym()).collect();
            for target in def.targets() {
                match target {
                    Target::Call(symbol) | Target::Address(symbol) => symbols.push(def.named(symbol)),
                    // With `T = dyn Trait`, a call to one of `T`'s methods leaves no symbol.
                    Target::Virtual { of_trait, slot, arity } => {
                        let of_trait = program.terms.mangled_type(&def.module.strings[of_trait]);
                        let is_callers = |of_trait: &Term<'t>| {
                            carried
                                .iter()
                                .any(|ty| ty.principal().is_some_and(|principal| principal.base() == *of_trait))
                        };
                        of_trait
                            .filter(is_callers)
                            .into_iter()
                            .for_each(|of_trait| self.virtual_call(frame, of_trait, slot, arity, used));
                    }
                    _ => {}
                }
            }
            for sym in symbols.into_iter().filter(|sym| seen.insert(sym.id) && !program.is_quiet(*sym)) {
                let Some(path) = program.path(sym) else { continue };
                let subject = subject(path);
                let in_driver = path.home().is_some_and(is_foreign) && program.home(path) != Home::Workspace;
                if let Some(def) = program.definition(sym.id).filter(|_| in_driver && is_repeat(path)) {
                    self.link(frame, Code::Muted(def), frame.external(program, path, used), used);
                } else if path.home().is_some_and(is_foreign)
                    || (carried.contains(subject) && !is_repeat(path))
                    || (sym.is_legacy() && carried.iter().any(|ty| same_item(ty, subject)))
                    || (traits::dropped(path).is_some() && subject.home().is_some_and(is_foreign))
                {
                    self.call_symbol(frame, sym, used);
                } else if path.any(|part| carried.contains(part) || is_foreign(part)) {
                    pending.extend(program.definition(sym.id));
                }
            }
        }
    }
}

/// The types that came in through an instance's arguments, at any depth.
fn carried<'t>(path: Term<'t>, with_receiver: bool) -> FxHashSet<Term<'t>> {
    let mut pending: Vec<Term<'t>> = Vec::new();
    match traits::dropped(path) {
        Some(ty) => pending.extend(ty.arguments()),
        None => pending.extend(arguments(path, with_receiver)),
    }
    let mut carried = FxHashSet::default();
    while let Some(ty) = pending.pop() {
        let nominal = ty.is_path() || matches!(ty.base().kind, Kind::Closure | Kind::Dyn | Kind::FnPointer);
        if ty.last() == "Global" || (nominal && !carried.insert(ty)) {
            continue;
        }
        match ty.base().kind {
            Kind::Dyn | Kind::FnPointer => {}
            _ if nominal => pending.extend(arguments(ty, true)),
            _ => pending.extend(ty.kids),
        }
    }
    carried
}

/// The generic arguments at every level of a path, and the receiver of a trait's method.
fn arguments<'t>(path: Term<'t>, with_receiver: bool) -> Vec<Term<'t>> {
    let (mut found, mut term) = (Vec::new(), path);
    loop {
        found.extend(term.arguments());
        term = match (term.base().kind, term.base().kids) {
            (Kind::Impl, [_, own, of @ ..]) => {
                found.extend(if with_receiver && !of.is_empty() {
                    std::slice::from_ref(own)
                } else {
                    own.peeled().arguments()
                });
                found.extend(of.iter().flat_map(|of_trait| of_trait.arguments()));
                return found;
            }
            (Kind::As, [own, of_trait]) => {
                found.extend(if with_receiver { std::slice::from_ref(own) } else { own.peeled().arguments() });
                found.extend(of_trait.arguments());
                return found;
            }
            (_, [parent, ..]) => parent,
            _ => return found,
        };
    }
}

/// The type whose behaviour a function is: the receiver of a trait's method, what drop glue drops,
/// or for a closure or plain function, itself.
fn subject<'t>(path: Term<'t>) -> Term<'t> {
    let receiver = || {
        Item::of(path)
            .filter(|item| !item.inner)?
            .owner
            .filter(|owner| owner.of_trait.is_some())
            .map(|owner| owner.own.peeled())
    };
    traits::dropped(path).or_else(receiver).unwrap_or(path)
}
