//! What a function may do with its type arguments, when its body is not to be read.
//!
//! A generic function can only call what its bounds provide, and drop. For std that is narrowed by
//! measurement, in the table. For a modelled function it comes from the signature.

use rustc_hash::FxHashSet;

use super::instance::captures;
use super::solver::{ANY_METHOD, Callee, Solver};
use crate::link::ids::{DefKey, Owner};
use crate::link::index::library::{self, Action, Record};
use crate::link::index::{Match, Namespace, Source};
use crate::link::label::label;
use crate::link::reason::Reason;
use crate::link::traits;
use crate::link::types::{Bindings, Fit, Openness, positional};
use crate::read::items::ItemKind;
use crate::term::{FnPath, Kind, Term, holds, is_type_name};

/// A type can grow without end as its bounds are followed. Past this many steps the rest is `Unknown`.
const MAX_USES: usize = 2000;

/// Traits whose one method takes an iterator of a type that std chooses, by wrapping the one that it was given.
const COLLECTORS: [&str; 4] = ["FromIterator", "Extend", "Sum", "Product"];

/// Std's provided methods mostly only call required ones. These also drop the value that they replace.
const OVERWRITING: [(&str, &str); 2] = [("Clone", "clone_from"), ("ToOwned", "clone_into")];

/// A next step, for the walk to take.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Need<'t> {
    Call(Term<'t>),
    Drop { ty: Term<'t>, unwinding: bool },
    Unknown(Reason),
}

/// What a standard or modelled function needs. `is_charged` says that a row has spoken for its receiver.
pub fn needs_of_call<'t>(solver: &'t Solver<'t>, callee: &Callee<'t>, is_charged: bool) -> Vec<Need<'t>> {
    let (path, actions) = match callee {
        Callee::Standard(path) => (*path, standard(solver, path)),
        Callee::Item { def, bindings, path } => (*path, Some(by_signature(solver, *def, bindings))),
        _ => return Vec::new(),
    };
    let Some(mut actions) = actions else { return vec![Need::Unknown(Reason::Native(label(path)))] };
    let receiver = FnPath::innermost(path).and_then(|function| function.own());
    let receiver =
        receiver.filter(|own| is_charged && solver.view.names.crates.owner(own.peeled()) != Owner::Workspace);
    actions.retain(|action| !matches!(action, Action::Use { ty, .. } if Some(*ty) == receiver));
    expand(solver, actions)
}

/// What a caller's impl, given a type, needs to call any method of a trait on it. That it may also
/// format or compare the type's associated types is left to its instances.
pub fn needs_of_use<'t>(solver: &'t Solver<'t>, ty: Term<'t>, of_trait: Term<'t>) -> Vec<Need<'t>> {
    Uses { skips_inert: true, ..Uses::new(solver, vec![Action::Use { ty, of_trait, methods: &[] }]) }.finish()
}

/// The methods that a vtable has for one of its traits.
pub fn needs_of_vtable<'t>(solver: &'t Solver<'t>, ty: Term<'t>, of_trait: Term<'t>) -> Vec<Need<'t>> {
    let mut uses = Uses { in_vtable: true, ..Uses::new(solver, Vec::new()) };
    uses.methods(ty, of_trait);
    uses.finish()
}

pub(super) fn expand<'t>(solver: &'t Solver<'t>, mut actions: Vec<Action<'t>>) -> Vec<Need<'t>> {
    let iterator = actions.iter().find_map(|action| match action {
        Action::Use { ty, of_trait, .. }
            if traits::is(of_trait, "Iterator") || traits::is(of_trait, "IntoIterator") =>
        {
            Some(*ty)
        }
        _ => None,
    });
    actions.reverse();
    Uses { iterator, ..Uses::new(solver, actions) }.finish()
}

/// Nothing, if the table lacks a function that has type arguments of any consequence.
fn standard<'t>(solver: &'t Solver<'t>, path: Term<'t>) -> Option<Vec<Action<'t>>> {
    let function = FnPath::innermost(path)?;
    let key = match (function.own(), function.of_trait()) {
        (Some(own), Some(of_trait)) => return Some(standard_method(solver, &function, own, of_trait)),
        (Some(own), None) => format!("fn {}::{}", library::head(own), function.name),
        _ => format!("fn {}", path.base()),
    };
    let mut found: Option<Vec<_>> = None;
    for record in library::records(solver.view.terms, &key) {
        let mut bindings = Bindings::default();
        if function.own().is_none_or(|own| bindings.unify(record.ty(2), own) != Fit::No) {
            found.get_or_insert_default().extend(recorded(solver, record, bindings, &function));
        }
    }
    let is_plain = |ty: &Term<'t>| !ty.holds(holds::PARAM | holds::INDIRECT | holds::CLOSURE) && is_all_standard(ty);
    let own_arguments = function.own().map_or(&[][..], |own| own.arguments());
    found.or_else(|| function.arguments.iter().chain(own_arguments).all(is_plain).then(Vec::new))
}

fn is_all_standard(ty: Term<'_>) -> bool {
    !ty.any(|part| part.kind == Kind::Function || (part.kind == Kind::Crate && !part.is_standard()))
}

fn recorded<'t>(
    solver: &'t Solver<'t>,
    record: Record<'t>,
    mut bindings: Bindings<'t>,
    function: &FnPath<'t>,
) -> Vec<Action<'t>> {
    bindings.bind_all(&record.parameters(1), function.arguments);
    solver.solve(&mut bindings, &record.predicates(3));
    substituted(solver, record.actions(4), &bindings)
}

fn standard_method<'t>(
    solver: &'t Solver<'t>,
    function: &FnPath<'t>,
    own: Term<'t>,
    of_trait: Term<'t>,
) -> Vec<Action<'t>> {
    let (terms, name) = (solver.view.terms, function.name);
    let (mut actions, mut is_overridden) = (Vec::new(), false);
    // The compiler's own impl clones each capture.
    if traits::is(of_trait, "Clone") && matches!(own.base().kind, Kind::Anonymous | Kind::Closure) {
        let captures = captures(solver, own).unwrap_or_else(|| vec![terms.hole()]);
        actions.extend(captures.into_iter().map(|ty| Action::Use { ty, of_trait, methods: &["clone"] }));
    }
    for found in solver.select(own, of_trait) {
        let Source::Standard(record) = found.source else { continue };
        if record.list(5).any(|method| method == name) {
            is_overridden = true;
            actions.extend(of_impl(solver, &found, record, Some(name)));
        }
    }
    for record in library::records(terms, &format!("fn {}::{name}", of_trait.base())) {
        let bindings = Bindings::of(&record.parameters(0), &[&[own], &positional(of_trait)[..]].concat());
        let is_of_default_body = |action: &Action<'t>| matches!(action, Action::Use { ty, .. } if *ty == own);
        let provided = recorded(solver, record, bindings, function);
        actions.extend(provided.into_iter().filter(|action| !(is_overridden && is_of_default_body(action))));
    }
    actions
}

/// What one method of a standard impl does with the impl's parameters, or else what any does.
fn of_impl<'t>(solver: &'t Solver<'t>, found: &Match<'t>, record: Record<'t>, method: Option<&str>) -> Vec<Action<'t>> {
    let (own, of_trait) = (record.ty(1), record.ty(2));
    let head = if own.kind == Kind::Param { "_".into() } else { library::head(own) };
    let narrower = method
        .into_iter()
        .flat_map(|name| library::records(solver.view.terms, &format!("method {} {head} {name}", of_trait.base())));
    let narrower = narrower.into_iter().find(|it| it.ty(0) == own && it.ty(1) == of_trait);
    substituted(solver, narrower.map_or_else(|| record.actions(6), |it| it.actions(2)), &solver.completed(found))
}

fn by_signature<'t>(solver: &'t Solver<'t>, def: DefKey, bindings: &Bindings<'t>) -> Vec<Action<'t>> {
    let (names, lower, terms) = (solver.view.names, solver.view.lower, solver.view.terms);
    let ItemKind::Function { inputs, .. } = &names.item(def).kind else { return Vec::new() };
    let parent = names.parent(def);
    let mut predicates: Vec<_> = lower.generic_scopes(def).flat_map(|scope| lower.predicates(scope)).collect();
    if matches!(names.item(parent).kind, ItemKind::Trait) {
        predicates.push((lower.own(), terms.generic(names.path(parent), &lower.parameters(parent))));
    }
    let mut actions: Vec<_> =
        predicates.into_iter().map(|(ty, of_trait)| Action::Use { ty, of_trait, methods: &[] }).collect();
    for input in inputs.iter().map(|input| lower.ty(def, input)) {
        let owned = match (input.name, input.kids) {
            ("&mut ", [pointee]) => pointee.arguments(),
            _ if input.holds(holds::PARAM) => &[input][..],
            _ => &[],
        };
        actions.extend(owned.iter().map(|ty| Action::Drop { ty, unwinding: false }));
    }
    substituted(solver, actions, bindings)
}

pub(super) fn substituted<'t>(
    solver: &'t Solver<'t>,
    actions: Vec<Action<'t>>,
    bindings: &Bindings<'t>,
) -> Vec<Action<'t>> {
    actions.into_iter().map(|action| action.map(|ty| solver.substituted(bindings, ty))).collect()
}

/// Turns uses of traits into calls of methods.
struct Uses<'t> {
    solver: &'t Solver<'t>,
    pending: Vec<Action<'t>>,
    needs: Vec<Need<'t>>,
    /// The iterator that the function was given, if it was.
    iterator: Option<Term<'t>>,
    /// Whether only methods that a vtable can hold are wanted.
    in_vtable: bool,
    /// Whether the inert traits that a bound implies are left out.
    skips_inert: bool,
}

impl<'t> Uses<'t> {
    fn new(solver: &'t Solver<'t>, pending: Vec<Action<'t>>) -> Self {
        Self { solver, pending, needs: Vec::new(), iterator: None, in_vtable: false, skips_inert: false }
    }

    fn finish(mut self) -> Vec<Need<'t>> {
        let mut seen = FxHashSet::default();
        while let Some(action) = self.pending.pop() {
            if seen.len() > MAX_USES {
                self.needs.push(Need::Unknown(Reason::Ambiguous("following bounds".into())));
                break;
            }
            match action {
                _ if !seen.insert(action) => {}
                Action::Drop { ty, unwinding } => self.needs.push(Need::Drop { ty, unwinding }),
                Action::Use { ty, of_trait, methods: [] } => self.whole_trait(ty, of_trait),
                Action::Use { ty, of_trait, methods } => methods.iter().for_each(|name| self.call(ty, of_trait, name)),
            }
        }
        let mut distinct = FxHashSet::default();
        self.needs.retain(|need| distinct.insert(need.clone()));
        self.needs
    }

    fn whole_trait(&mut self, ty: Term<'t>, of_trait: Term<'t>) {
        if !of_trait.is_path() {
            return self.needs.push(Need::Unknown(Reason::Ambiguous("a bound".into())));
        }
        self.methods(ty, of_trait);
        for (_, name) in OVERWRITING.iter().filter(|(name, _)| traits::is(of_trait, name)) {
            self.call(ty, of_trait, name);
        }
        if traits::is_call(of_trait) || traits::is_marker(of_trait) {
            return;
        }
        // A dependency's own trait and type, as in `Postgres: Database`, lead to none of the caller's code.
        let crates = self.solver.view.names.crates;
        let is_callers = |part: Term<'t>| part.kind == Kind::Crate && crates.owner(part) == Owner::Workspace;
        let is_closed = !of_trait.is_standard()
            && !ty.holds(holds::PARAM | holds::CLOSURE)
            && ![ty, of_trait].iter().any(|it| it.any(is_callers));
        for (other, bound) in self.solver.view.lower.implied(ty, of_trait) {
            // An open type's associated types are as open as it is, and it has been charged.
            if (other == ty || !(ty.is_open() || is_closed)) && !(self.skips_inert && traits::is_inert(bound)) {
                let (ty, of_trait) = (self.solver.normalise(other), self.solver.normalise(bound));
                self.pending.push(Action::Use { ty, of_trait, methods: &[] });
            }
        }
    }

    /// Calls the methods of one trait, and of none of its supertraits.
    fn methods(&mut self, ty: Term<'t>, of_trait: Term<'t>) {
        let (solver, names) = (self.solver, self.solver.view.names);
        let declared = self.declared(of_trait);
        let Some(first) = declared.first() else { return };
        if ty.is_open() || traits::is_call(of_trait) {
            return self.call(ty, of_trait, first);
        }
        if ty.kind == Kind::Dyn && solver.in_vtable(ty).iter().any(|bound| bound.base() == of_trait.base()) {
            return self.needs.push(Need::Call(solver.view.terms.method(ty, of_trait, ANY_METHOD)));
        }
        let impls = solver.select(ty, of_trait);
        let mut calls_declared = impls.is_empty();
        for found in impls {
            match found.source {
                Source::Standard(record) if record.list(0).next().is_some() => {
                    self.pending.extend(of_impl(solver, &found, record, None))
                }
                Source::Standard(_) => calls_declared = true,
                Source::Item(block) => {
                    for def in names.children(block).filter(|def| self.is_callable(*def)).collect::<Vec<_>>() {
                        self.call(ty, of_trait, names.name(def));
                    }
                    calls_declared |= !of_trait.is_standard();
                }
            }
        }
        declared.iter().filter(|_| calls_declared).for_each(|name| self.call(ty, of_trait, name));
    }

    /// The methods of a trait that can have code of their own to run. Std's provided ones only call others.
    fn declared(&self, of_trait: Term<'t>) -> Vec<&'t str> {
        let view = self.solver.view;
        if let Some(record) = view.lower.standard_trait(of_trait) {
            let is_method = |name: &&str| !is_type_name(name);
            let required: Vec<_> = record.list(2).filter(is_method).collect();
            return if required.is_empty() { record.list(3).filter(is_method).take(1).collect() } else { required };
        }
        let members = view.names.definitions(of_trait).into_iter().flat_map(|def| view.names.children(def));
        let is_wanted = |def: &DefKey| match view.names.item(*def).kind {
            ItemKind::Function { has_body, .. } => self.is_callable(*def) && (!has_body || self.is_plain(*def)),
            _ => false,
        };
        members.filter(is_wanted).map(|def| view.names.name(def)).collect()
    }

    fn is_callable(&self, def: DefKey) -> bool {
        match self.solver.view.names.item(def).kind {
            ItemKind::Function { is_method, .. } => !self.in_vtable || (is_method && self.is_plain(def)),
            _ => false,
        }
    }

    /// Whether a method has no parameters, and asks nothing more of `Self`.
    fn is_plain(&self, def: DefKey) -> bool {
        let generics = &self.solver.view.names.item(def).generics;
        generics.parameters.is_empty() && generics.bounds.is_empty()
    }

    /// The method's own type arguments are the caller's to choose. What they do is among its other needs.
    fn call(&mut self, ty: Term<'t>, of_trait: Term<'t>, name: &'t str) {
        let view = self.solver.view;
        let count = match view.names.definitions(of_trait).first() {
            Some(def) => {
                view.names.member(*def, name, Namespace::Value).map_or(0, |it| view.lower.parameters(it).len())
            }
            None => {
                let records = library::records(view.terms, &format!("fn {}::{name}", of_trait.base()));
                records.first().map_or(0, |record| record.list(1).count())
            }
        };
        let is_collector = COLLECTORS.iter().any(|name| traits::is(of_trait, name));
        let argument = self.iterator.filter(|_| is_collector).unwrap_or(Openness::Inert.term(view.terms));
        let of_trait = view.terms.generic(of_trait.base(), &positional(of_trait));
        self.needs.push(Need::Call(view.terms.generic(view.terms.method(ty, of_trait, name), &vec![argument; count])));
    }
}
