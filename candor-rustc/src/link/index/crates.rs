//! The crates of a build: whose code a path is, and which parts of each have been read.

use std::cell::RefCell;
use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use crate::link::ids::{Owner, UnitId};
use crate::link::types::IN_WORKSPACE;
use crate::read::items::Items;
use crate::read::mir;
use crate::term::{Kind, Symbol, Term, Terms, is_std};
use crate::unit::{Invocation, Part, Unit};

/// Crates that the standard library is built from, besides its own.
#[rustfmt::skip]
const SYSROOT_DEPENDENCIES: [&str; 15] = [
    "hashbrown", "libc", "rustc_demangle", "std_detect", "compiler_builtins", "panic_unwind", "panic_abort", "unwind",
    "addr2line", "gimli", "object", "miniz_oxide", "memchr", "getopts", "rustc_literal_escaper",
];

pub struct Crates<'t> {
    pub terms: &'t Terms<'t>,
    units: &'t [Unit],
    /// Each unit's root in canonical paths.
    roots: Vec<Term<'t>>,
    /// Each unit's root in symbols, if it defines one to tell that by.
    symbol_roots: Vec<Option<Term<'t>>>,
    /// For each unit, itself and every unit that it depends on, directly or not.
    closures: Vec<FxHashSet<UnitId>>,
    by_root: FxHashMap<u64, UnitId>,
    by_name: FxHashMap<&'t str, Vec<UnitId>>,
    /// A log of the parts that were asked for in vain. No answer depends on it.
    lacking: RefCell<BTreeSet<(usize, Part)>>,
}

impl<'t> Crates<'t> {
    pub fn new(terms: &'t Terms<'t>, units: &'t [Unit]) -> Self {
        let mut crates = Self {
            terms,
            units,
            roots: units.iter().map(|unit| canonical_root(terms, unit)).collect(),
            symbol_roots: vec![None; units.len()],
            closures: (0..units.len()).map(|unit| closure(units, unit)).collect(),
            by_root: FxHashMap::default(),
            by_name: FxHashMap::default(),
            lacking: RefCell::default(),
        };
        // A binary can have the name of its library, and copies of that library's inline functions.
        let mut dependencies_first: Vec<_> = crates.ids().collect();
        dependencies_first.sort_by_cached_key(|unit| (crates.closures[unit.0].len(), crates.invocation(*unit).stem()));
        for unit in dependencies_first {
            let root = crates.roots[unit.0];
            let in_symbols = symbol_roots(terms, &units[unit.0])
                .find(|other| other.name == root.name && !crates.by_root.contains_key(&other.id));
            crates.symbol_roots[unit.0] = in_symbols;
            crates.by_root.extend([root].into_iter().chain(in_symbols).map(|root| (root.id, unit)));
            crates.by_name.entry(root.name).or_default().push(unit);
        }
        crates.place_generic_namesakes();
        crates
    }

    /// A crate that has only generics defines no symbol. Where it is built twice, with different features,
    /// each copy's root is found among the instances of a crate that depends on that copy alone.
    fn place_generic_namesakes(&mut self) {
        let has_namesake = |unit: &UnitId| {
            let name = self.root(*unit).name;
            self.only_named(name).is_none() && !SYSROOT_DEPENDENCIES.contains(&name)
        };
        let unplaced: Vec<_> =
            self.ids().filter(|unit| self.symbol_root(*unit).is_none()).filter(has_namesake).collect();
        for user in self.ids() {
            let visible: Vec<_> = unplaced.iter().copied().filter(|unit| self.depends_on(user, *unit)).collect();
            if visible.iter().all(|unit| self.symbol_root(*unit).is_some()) {
                continue;
            }
            for root in instantiated_roots(self.terms, self.unit(user)) {
                let mut named = visible.iter().filter(|unit| self.roots[unit.0].name == root.name);
                if let (Some(&unit), None, None) = (named.next(), named.next(), self.with_root(root.id)) {
                    self.symbol_roots[unit.0] = Some(root);
                    self.by_root.insert(root.id, unit);
                }
            }
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = UnitId> + use<> {
        (0..self.units.len()).map(UnitId)
    }

    pub fn workspace(&self) -> impl Iterator<Item = UnitId> {
        self.ids().filter(|unit| self.is_workspace(*unit))
    }

    pub fn units(&self) -> &'t [Unit] {
        self.units
    }

    pub fn unit(&self, unit: UnitId) -> &'t Unit {
        &self.units[unit.0]
    }

    pub fn invocation(&self, unit: UnitId) -> &'t Invocation {
        &self.unit(unit).facts.invocation
    }

    pub fn is_workspace(&self, unit: UnitId) -> bool {
        self.unit(unit).package.is_some()
    }

    pub fn root(&self, unit: UnitId) -> Term<'t> {
        self.roots[unit.0]
    }

    pub fn symbol_root(&self, unit: UnitId) -> Option<Term<'t>> {
        self.symbol_roots[unit.0]
    }

    /// Whether a crate root is as a symbol has it, and neither canonical nor printed.
    pub fn is_symbol_root(&self, root: Term<'t>) -> bool {
        root.number != 0 && self.with_root(root.id).is_none_or(|unit| self.root(unit) != root)
    }

    pub fn names(&self) -> impl Iterator<Item = &'t str> {
        self.by_name.keys().copied()
    }

    pub fn dependencies(&self, unit: UnitId) -> impl Iterator<Item = (&'t str, UnitId)> + use<'t> {
        self.unit(unit).dependencies.iter().map(|(name, other)| (name.as_str(), UnitId(*other)))
    }

    /// The crates that `from` can mean by a name in MIR, the direct dependencies first.
    pub fn named(&self, name: &str, from: UnitId) -> Vec<UnitId> {
        let direct =
            self.dependencies(from).filter(|(known_as, other)| *known_as == name || self.root(*other).name == name);
        let mut found: Vec<_> = direct.map(|(_, other)| other).collect();
        for other in self.by_name.get(name).into_iter().flatten() {
            if *other != from && self.closures[from.0].contains(other) && !found.contains(other) {
                found.push(*other);
            }
        }
        found
    }

    /// The unit with this name, if there is just one.
    pub fn only_named(&self, name: &str) -> Option<UnitId> {
        self.by_name.get(name).filter(|units| units.len() == 1).map(|units| units[0])
    }

    /// The unit that a crate root stands for, if its id alone tells.
    pub fn with_root(&self, id: u64) -> Option<UnitId> {
        self.by_root.get(&id).copied()
    }

    /// The unit whose source holds a path's definition.
    pub fn unit_of(&self, path: Term<'t>) -> Option<UnitId> {
        let root = path.home().filter(|root| !is_std(root.name))?;
        // A crate that has only generics defines no symbol, although other crates' symbols name it.
        let may_be = |unit: &UnitId| root.number == 0 || self.symbol_root(*unit).is_none();
        self.with_root(root.id).or_else(|| self.by_name.get(root.name)?.iter().copied().find(may_be))
    }

    pub fn owner_of_unit(&self, unit: UnitId) -> Owner {
        if self.is_workspace(unit) { Owner::Workspace } else { Owner::Dependency(unit) }
    }

    pub fn owner(&self, path: Term<'t>) -> Owner {
        let Some(root) = path.home() else { return Owner::Sysroot };
        match self.unit_of(root) {
            Some(unit) => self.owner_of_unit(unit),
            None if is_std(root.name) || SYSROOT_DEPENDENCIES.contains(&root.name) => Owner::Sysroot,
            None => Owner::Missing,
        }
    }

    /// Whether `part` is the root of a crate that `unit` cannot name, so that its code came from outside.
    pub fn is_foreign_to(&self, part: Term<'t>, unit: Option<UnitId>) -> bool {
        let is_outside = |other: UnitId| unit.is_none_or(|unit| !self.closures[unit.0].contains(&other));
        part.kind == Kind::Crate && self.unit_of(part).is_some_and(is_outside)
    }

    pub fn depends_on(&self, unit: UnitId, other: UnitId) -> bool {
        self.closures[unit.0].contains(&other)
    }

    pub fn items(&self, unit: UnitId) -> Option<&'t Items> {
        self.consult(unit, Part::Items);
        self.unit(unit).items.as_ref()
    }

    pub fn mir(&self, unit: UnitId) -> Option<&'t mir::Crate> {
        self.consult(unit, Part::Mir);
        self.unit(unit).mir.as_ref()
    }

    fn consult(&self, unit: UnitId, part: Part) {
        if !self.unit(unit).has(part) {
            self.lacking.borrow_mut().insert((unit.0, part));
        }
    }

    /// The parts that were asked for, and have not been read.
    pub fn lacking(&self) -> Vec<(usize, Part)> {
        self.lacking.borrow().iter().copied().collect()
    }
}

fn canonical_root<'t>(terms: &Terms<'t>, unit: &Unit) -> Term<'t> {
    let invocation = &unit.facts.invocation;
    let hash = xxh3_64(invocation.stem().as_bytes()).max(2) & !IN_WORKSPACE;
    let number = if unit.package.is_some() { hash | IN_WORKSPACE } else { hash };
    terms.make(Kind::Crate, invocation.crate_name(), number, &[])
}

/// For each symbol that a unit defines, the crate that the symbol says holds it.
fn symbol_roots<'t>(terms: &Terms<'t>, unit: &Unit) -> impl Iterator<Item = Term<'t>> {
    let symbols = unit.facts.modules.iter().flat_map(|module| {
        module.definitions.iter().map(|definition| &module.strings[module.symbols[definition.symbol as usize].text])
    });
    symbols.filter_map(|text| match terms.symbol(text) {
        Symbol::Rust { path, copy_in } => copy_in.or_else(|| path.home()),
        _ => None,
    })
}

/// The crates whose source a unit's definitions are.
fn instantiated_roots<'t>(terms: &Terms<'t>, unit: &Unit) -> Vec<Term<'t>> {
    let (mut seen, mut roots) = (FxHashSet::default(), Vec::new());
    for module in &unit.facts.modules {
        for definition in module.definitions.iter().filter(|definition| seen.insert(definition.home)) {
            let text = &module.strings[module.symbols[definition.symbol as usize].text];
            if let Symbol::Rust { path, .. } = terms.symbol(text) {
                roots.extend(path.home());
            }
        }
    }
    roots
}

fn closure(units: &[Unit], unit: usize) -> FxHashSet<UnitId> {
    let (mut seen, mut stack) = (FxHashSet::default(), vec![unit]);
    while let Some(unit) = stack.pop() {
        if seen.insert(UnitId(unit)) {
            stack.extend(units[unit].dependencies.iter().map(|(_, other)| *other));
        }
    }
    seen
}
