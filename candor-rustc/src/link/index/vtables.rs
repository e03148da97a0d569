//! The vtables and function pointers that compiled code makes.

use std::cell::{OnceCell, RefCell};

use memchr::memmem;
use rustc_hash::{FxHashMap, FxHashSet};

use super::definitions::{Def, Definitions, Sym};
use super::view::View;
use crate::link::ids::UnitId;
use crate::link::traits;
use crate::link::types::{Fit, same_item};
use crate::read::ir::{Module, Table, Target};
use crate::term::{FnPath, Term};

/// Slots before this one are drop, size and alignment.
pub const FIRST_METHOD: u16 = 3;

#[derive(Clone, Copy)]
pub struct Vtable<'t> {
    pub unit: UnitId,
    module: &'t Module,
    table: &'t Table,
}

/// What a dependency makes out of its own code.
#[derive(Default)]
pub struct MadeInCrate<'t> {
    pub vtables: Vec<Vtable<'t>>,
    pub pointers: Vec<Sym<'t>>,
}

pub struct Vtables<'t> {
    view: &'t View<'t>,
    definitions: &'t Definitions<'t>,
    /// Every vtable once, under the name of each trait that it has a label or a method of.
    by_name: OnceCell<FxHashMap<&'t str, Vec<Vtable<'t>>>>,
    of_trait: RefCell<FxHashMap<Term<'t>, &'t [Vtable<'t>]>>,
    in_crate: Vec<OnceCell<MadeInCrate<'t>>>,
}

impl<'t> Vtable<'t> {
    /// The table with this number in a definition's module, if it is shaped like a vtable.
    pub fn of(def: Def<'t>, table: u32) -> Option<Self> {
        let table = &def.module.tables[table as usize];
        table.vtable_shaped.then_some(Self { unit: def.unit, module: def.module, table })
    }

    /// Those that one definition makes.
    pub fn made_by(def: Def<'t>) -> impl Iterator<Item = Self> {
        def.targets().into_iter().filter_map(move |target| match target {
            Target::Table(table) => Self::of(def, table),
            _ => None,
        })
    }

    pub fn functions(self) -> impl Iterator<Item = (u16, Sym<'t>)> {
        self.table.slots.iter().filter_map(move |(slot, target)| match target {
            Target::Address(symbol) => Some((*slot, Sym::new(self.unit, self.module, *symbol))),
            _ => None,
        })
    }

    pub fn methods(self) -> impl Iterator<Item = Sym<'t>> {
        self.functions().filter(|(slot, _)| *slot >= FIRST_METHOD).map(|(_, sym)| sym)
    }

    pub fn slot(self, wanted: u16) -> Option<Sym<'t>> {
        self.functions().find(|(slot, _)| *slot == wanted).map(|(_, sym)| sym)
    }

    fn labels(self) -> impl Iterator<Item = &'t str> {
        self.table.traits.iter().map(move |label| &self.module.strings[*label])
    }
}

impl<'t> Vtables<'t> {
    pub fn new(view: &'t View<'t>, definitions: &'t Definitions<'t>) -> Self {
        let in_crate = view.names.crates.ids().map(|_| OnceCell::new()).collect();
        Self { view, definitions, by_name: OnceCell::new(), of_trait: RefCell::default(), in_crate }
    }

    /// A trait as `!type` metadata spells it.
    pub fn label(&self, text: &str, unit: UnitId) -> Option<Term<'t>> {
        Some(self.view.canonical.ty(self.view.terms.mangled_type(text)?, unit))
    }

    /// Whether the compiler labelled a vtable as this trait's, so that slots can be taken by number.
    pub fn is_labelled(&self, vtable: Vtable<'t>, of_trait: Term<'t>) -> bool {
        let labels = vtable.labels().filter(|label| label.contains(of_trait.last()) || !of_trait.last().is_ascii());
        labels.filter_map(|label| self.label(label, vtable.unit)).any(|label| same_item(label, of_trait) != Fit::No)
    }

    /// The trait and name of the method in a slot. A closure is no method.
    pub fn method(&self, sym: Sym<'t>) -> Option<(Term<'t>, &'t str)> {
        let function = FnPath::innermost(self.definitions.path(sym)?).filter(|function| !function.inner)?;
        Some((self.view.canonical.ty(function.of_trait()?, sym.unit), function.name))
    }

    /// The traits that a vtable is labelled with, or has methods of.
    pub fn traits(&self, vtable: Vtable<'t>) -> impl Iterator<Item = Term<'t>> {
        let labels = vtable.labels().filter_map(move |label| self.label(label, vtable.unit));
        labels.chain(vtable.methods().filter_map(|sym| Some(self.method(sym)?.0)))
    }

    /// The type that a vtable is for, as symbols spell it.
    pub fn concrete(&self, vtable: Vtable<'t>) -> Option<Term<'t>> {
        let path = |sym| self.definitions.path(sym);
        let own = |sym| FnPath::innermost(path(sym)?).filter(|function| !function.inner)?.own();
        let dropped = vtable.slot(0).and_then(|sym| traits::dropped(path(sym)?));
        dropped.or_else(|| vtable.methods().find_map(own)).or_else(|| path(vtable.slot(FIRST_METHOD)?))
    }

    /// Whether a vtable has a trait's methods. One made in a constant has no label, and an upcast
    /// uses a subtrait's.
    pub fn implements(&self, vtable: Vtable<'t>, of_trait: Term<'t>) -> bool {
        let is_call = traits::is_call(of_trait);
        // Looking for the name in a symbol's text saves parsing most of them.
        let name = name_of(of_trait);
        let mentions =
            |sym: &Sym<'t>| !name.is_ascii() || memmem::find(sym.text().as_bytes(), name.as_bytes()).is_some();
        let is_it = |other| if is_call { traits::is_call(other) } else { same_item(other, of_trait) != Fit::No };
        self.is_labelled(vtable, of_trait)
            || vtable.methods().filter(mentions).filter_map(|sym| self.method(sym)).any(|(other, _)| is_it(other))
    }

    /// Every vtable in the program that has a trait's methods.
    pub fn of_trait(&self, of_trait: Term<'t>) -> &'t [Vtable<'t>] {
        if let Some(known) = self.of_trait.borrow().get(of_trait.base()) {
            return known;
        }
        let named = self.by_name.get_or_init(|| self.by_name()).get(name_of(of_trait));
        let mut found: Vec<_> =
            named.into_iter().flatten().copied().filter(|it| self.implements(*it, of_trait)).collect();
        // Codegen units come in an order that differs from one checkout to another.
        found.sort_by_cached_key(|vtable| self.concrete(*vtable).map(|ty| ty.sort_key()));
        let found = self.view.terms.list(&found);
        self.of_trait.borrow_mut().insert(of_trait.base(), found);
        found
    }

    fn by_name(&self) -> FxHashMap<&'t str, Vec<Vtable<'t>>> {
        let (crates, terms) = (self.view.names.crates, self.view.terms);
        let modules =
            crates.ids().flat_map(|unit| crates.unit(unit).facts.modules.iter().map(move |module| (unit, module)));
        let all =
            modules.flat_map(|(unit, module)| module.tables.iter().map(move |table| Vtable { unit, module, table }));
        let (mut by_name, mut seen) = (FxHashMap::<_, Vec<_>>::default(), FxHashSet::default());
        for vtable in all.filter(|vtable| vtable.table.vtable_shaped) {
            if !seen.insert((vtable.labels().next(), vtable.functions().collect::<Vec<_>>())) {
                continue;
            }
            let of_method = |sym| FnPath::innermost(self.definitions.path(sym)?)?.of_trait();
            let traits = vtable
                .labels()
                .filter_map(|label| terms.mangled_type(label))
                .chain(vtable.methods().filter_map(of_method));
            for name in traits.map(name_of).collect::<FxHashSet<_>>() {
                by_name.entry(name).or_default().push(vtable);
            }
        }
        by_name
    }

    pub fn in_crate(&self, unit: UnitId) -> &MadeInCrate<'t> {
        self.in_crate[unit.0].get_or_init(|| {
            let (crates, definitions) = (self.view.names.crates, self.definitions);
            // Code that came in through type arguments was charged to whoever passed it.
            let is_own =
                |sym| definitions.path(sym).is_none_or(|it| !it.any(|part| crates.is_foreign_to(part, Some(unit))));
            let is_function = |sym: Sym<'t>| definitions.with_id(sym.id).is_none_or(|def| !def.definition.is_static);
            let takes_address =
                |def: &&Def<'t>| def.references().iter().any(|it| !matches!(it.target, Target::Call(_)));
            let (mut made, mut seen) = (MadeInCrate::default(), FxHashSet::default());
            for &def in definitions.written_in(unit).iter().filter(takes_address) {
                let vtables: Vec<_> = Vtable::made_by(def).collect();
                let labelled = vtables.iter().filter(|vtable| vtable.labels().next().is_some());
                let in_vtables: FxHashSet<_> =
                    labelled.flat_map(|vtable| vtable.functions()).map(|(_, sym)| sym).collect();
                for target in def.targets() {
                    let Target::Address(symbol) = target else { continue };
                    let sym = def.named(symbol);
                    if !in_vtables.contains(&sym) && is_function(sym) && is_own(sym) && seen.insert(sym) {
                        made.pointers.push(sym);
                    }
                }
                made.vtables
                    .extend(vtables.into_iter().filter(|vtable| vtable.functions().all(|(_, sym)| is_own(sym))));
            }
            made
        })
    }
}

/// A name that some symbol in each vtable of this trait has. Every closure's vtable has `FnOnce`.
fn name_of(of_trait: Term<'_>) -> &str {
    if traits::is_call(of_trait) { "FnOnce" } else { of_trait.last() }
}
