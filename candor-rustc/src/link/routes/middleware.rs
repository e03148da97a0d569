//! Finds code by its type, where no call in sight instantiates it.
//!
//! `App::wrap(Auth)` only names `Auth`. Its impl of `Transform` names a service, whose impl names a future.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::Calls;
use super::code::Runs;
use crate::link::ids::{Owner, UnitId};
use crate::link::index::{Def, Source};
use crate::link::label::short_type;
use crate::link::traits;
use crate::read::items::ItemKind;
use crate::term::{FnPath, Kind, Term};

/// The associated types that lead from a piece of middleware to the rest of it.
const CONTINUATIONS: [&str; 3] = ["Transform", "Service", "Future"];

/// The methods by which a type is middleware, and not merely its state or its configuration.
const ENTRANCES: [&str; 4] = ["new_transform", "layer", "call", "poll"];

/// An instance of a trait's method.
#[derive(Clone, Copy)]
pub struct Method<'t> {
    pub def: Def<'t>,
    pub function: FnPath<'t>,
    pub own: Term<'t>,
}

type ByType<'t> = FxHashMap<&'t str, Vec<Method<'t>>>;

pub struct Methods<'a, 't> {
    calls: &'a Calls<'a, 't>,
    by_unit: RefCell<FxHashMap<UnitId, Rc<ByType<'t>>>>,
}

impl<'a, 't> Methods<'a, 't> {
    pub fn new(calls: &'a Calls<'a, 't>) -> Self {
        Self { calls, by_unit: RefCell::default() }
    }

    /// The traits' methods that a crate writes, by the name of their type.
    pub fn in_unit(&self, unit: UnitId) -> Rc<ByType<'t>> {
        let definitions = self.calls.index.definitions;
        let method = |&def: &Def<'t>| {
            let function = FnPath::innermost(definitions.path(def.sym())?).filter(|it| !it.inner)?;
            function.of_trait().filter(|it| !traits::is_inert(it))?;
            Some(Method { def, function, own: function.own()? })
        };
        let read = || {
            let mut by_type = ByType::default();
            for method in definitions.written_in(unit).iter().filter_map(method) {
                by_type.entry(method.own.last()).or_default().push(method);
            }
            // Codegen units come in an order that differs from one checkout to another.
            for methods in by_type.values_mut() {
                methods.sort_by_cached_key(|it| (it.function.name, it.own.sort_key()));
            }
            Rc::new(by_type)
        };
        self.by_unit.borrow_mut().entry(unit).or_insert_with(read).clone()
    }

    /// Those of a type, for any of its arguments.
    pub fn of(&self, ty: Term<'t>) -> Vec<Method<'t>> {
        let unit = self.calls.index.crates.unit_of(ty).filter(|_| ty.base().kind == Kind::Type);
        let mut found = unit.and_then(|unit| self.in_unit(unit).get(ty.last()).cloned()).unwrap_or_default();
        found.retain(|method| method.own.segments() == ty.segments());
        found
    }

    /// All that middleware of this type runs, apart from the types that are `skipped`.
    pub fn of_middleware(&self, whole: Term<'t>, skipped: &[Term<'t>]) -> Runs {
        let mut runs = Runs::default();
        let mut is_found = false;
        whole.walk(&mut |ty| {
            if skipped.contains(&ty) {
                return false;
            }
            if matches!(ty.base().kind, Kind::Value | Kind::Closure) {
                let defs = self.calls.code_in(ty);
                runs.nodes.extend(defs.iter().flat_map(|def| self.calls.nodes_of(*def)));
                is_found |= !defs.is_empty();
                return false;
            }
            if !ty.any(|part| skipped.contains(&part)) {
                is_found |= self.follow(ty, &mut runs);
            }
            ty.kind != Kind::Type
        });
        if !is_found && skipped.is_empty() {
            runs.lost.push(short_type(whole));
        }
        runs
    }

    /// Adds the methods of one type and of those that it leads to. Returns whether it has any.
    fn follow(&self, first: Term<'t>, runs: &mut Runs) -> bool {
        let crates = self.calls.index.crates;
        let is_entrance = |method: &Method<'t>| ENTRANCES.contains(&method.function.name);
        let mut pending: Vec<_> = self.of(first).into_iter().filter(|it| it.own == first && is_entrance(it)).collect();
        let is_found = !pending.is_empty();
        // One type serves every `from_fn`, and each instance is for its own function.
        let code = self.calls.code_in(first);
        let is_for_it = |method: &Method<'t>| code.iter().all(|def| self.calls.code_in(method.own).contains(def));
        let mut seen = FxHashSet::default();
        while let Some(method) = pending.pop() {
            runs.nodes.extend(self.calls.nodes_of(method.def));
            for next in self.continuations(method).into_iter().filter(|next| seen.insert(*next)) {
                if crates.unit_of(next) == crates.unit_of(first) || crates.owner(next) == Owner::Workspace {
                    pending.extend(self.of(next).into_iter().filter(is_for_it));
                }
            }
        }
        is_found
    }

    fn continuations(&self, method: Method<'t>) -> Vec<Term<'t>> {
        let view = self.calls.index.everything;
        let canonical = |ty| view.canonical.ty(ty, method.def.unit);
        let impls = view.impls.written(canonical(method.own), method.function.of_trait().map(canonical), "");
        let mut found = Vec::new();
        for block in impls.iter().filter_map(|it| if let Source::Item(def) = it.source { Some(def) } else { None }) {
            for member in view.names.children(block).filter(|it| CONTINUATIONS.contains(&view.names.name(*it))) {
                let ItemKind::Alias { ty: Some(ty) } = &view.names.item(member).kind else { continue };
                view.lower.ty(member, ty).walk(&mut |part| {
                    found.extend(Some(part).filter(|part| part.kind == Kind::Type));
                    part.kind != Kind::Type
                });
            }
        }
        found
    }
}
