//! Every crate of a build, indexed: which IR definition has which symbol, and whose code it is.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::declared::Declared;
use super::flow::Memory;
use super::quiet::Quiet;
use super::routines::{Index, Routine};
use super::rows::{Modelled, RowKey};
use super::{Input, Unit};
use crate::error::Error;
use crate::models::Models;
use crate::read::ir::{self, Definition, Module, Reference, Target};
use crate::read::mir;
use crate::read::strings::Str;
use crate::term::{Kind, Symbol, Term, Terms, is_std};

/// Crates that the standard library is built from, besides its own.
const SYSROOT_DEPENDENCIES: [&str; 15] = [
    "hashbrown",
    "libc",
    "rustc_demangle",
    "std_detect",
    "compiler_builtins",
    "panic_unwind",
    "panic_abort",
    "unwind",
    "addr2line",
    "gimli",
    "object",
    "miniz_oxide",
    "memchr",
    "getopts",
    "rustc_literal_escaper",
];

/// A function or static in IR.
#[derive(Clone, Copy)]
pub struct Def<'t> {
    pub unit: usize,
    pub module: &'t Module,
    pub definition: &'t Definition,
}

/// A symbol as some module names it.
#[derive(Clone, Copy)]
pub struct Sym<'t> {
    pub unit: usize,
    module: &'t Module,
    text: Str,
    pub id: u64,
}

/// Whose source a piece of code is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Home {
    #[default]
    Sysroot,
    Workspace,
    /// A dependency, by unit.
    Crate(usize),
    /// A crate that this build should have had, and has not.
    Missing,
}

pub struct Program<'t> {
    pub terms: Terms<'t>,
    pub bump: &'t bumpalo::Bump,
    pub models: &'t Models,
    pub units: &'t [Unit],
    /// Each unit's crate root. Its number is 0 if the unit has no symbol to tell it by.
    pub roots: Vec<Term<'t>>,
    /// For each unit, itself and every unit that it depends on, directly or not.
    pub closures: Vec<FxHashSet<usize>>,
    by_root: FxHashMap<u64, usize>,
    pub by_name: FxHashMap<&'t str, Vec<usize>>,
    definitions: FxHashMap<u64, Def<'t>>,
    /// Names that are not mangled can be defined once in each binary.
    unmangled: FxHashMap<u64, Vec<Def<'t>>>,
    /// Closures, by the instance that makes them.
    pub children: FxHashMap<u64, Vec<Def<'t>>>,
    /// Definitions by the crate whose source they are, whichever crate holds the copy.
    by_home: FxHashMap<u64, Vec<Def<'t>>>,
    symbols: RefCell<FxHashMap<u64, Symbol<'t>>>,
    pub(super) indexes: Vec<OnceCell<Option<Index<'t>>>>,
    pub(super) joined: RefCell<FxHashMap<Def<'t>, Option<Routine<'t>>>>,
    pub(super) instances: OnceCell<FxHashMap<Routine<'t>, Vec<Def<'t>>>>,
    pub(super) declared: Rc<Declared<'t>>,
    pub(super) flows: Memory<'t>,
    pub(super) handles: RefCell<FxHashMap<u64, bool>>,
    pub(super) quiet: Quiet,
    pub(super) rows: RefCell<FxHashMap<RowKey<'t>, Option<Modelled<'t>>>>,
    pub(super) value_users: OnceCell<FxHashSet<Routine<'t>>>,
    input: &'t Input<'t>,
    fetched: &'t [OnceCell<Option<mir::Crate>>],
    /// Why a dependency's MIR could not be had.
    pub failure: RefCell<Option<Error>>,
}

impl<'t> Program<'t> {
    pub fn new(input: &'t Input<'t>, bump: &'t bumpalo::Bump, fetched: &'t [OnceCell<Option<mir::Crate>>]) -> Self {
        let terms = Terms::new(bump);
        let units = input.units;
        let roots: Vec<_> = units.iter().map(|unit| root(&terms, unit)).collect();
        let mut program = Self {
            by_root: roots
                .iter()
                .enumerate()
                .filter(|(_, root)| root.number != 0)
                .map(|(unit, root)| (root.id, unit))
                .collect(),
            closures: (0..units.len()).map(|unit| closure(units, unit)).collect(),
            indexes: units.iter().map(|_| OnceCell::new()).collect(),
            terms,
            bump,
            models: input.models,
            units,
            roots,
            by_name: FxHashMap::default(),
            definitions: FxHashMap::default(),
            unmangled: FxHashMap::default(),
            children: FxHashMap::default(),
            by_home: FxHashMap::default(),
            symbols: RefCell::default(),
            joined: RefCell::default(),
            instances: OnceCell::new(),
            declared: Rc::new(Declared::new(units)),
            flows: Memory::default(),
            handles: RefCell::default(),
            quiet: Quiet::default(),
            rows: RefCell::default(),
            value_users: OnceCell::new(),
            input,
            fetched,
            failure: RefCell::default(),
        };
        program
            .definitions
            .reserve(units.iter().flat_map(|unit| &unit.facts.modules).map(|module| module.definitions.len()).sum());
        for unit in 0..units.len() {
            program.by_name.entry(program.roots[unit].name).or_default().push(unit);
            for def in Self::defined_in(units, unit) {
                program.add(def);
            }
        }
        program
    }

    pub fn defined_in(units: &'t [Unit], unit: usize) -> impl Iterator<Item = Def<'t>> {
        units[unit]
            .facts
            .modules
            .iter()
            .flat_map(move |module| module.definitions.iter().map(move |definition| Def { unit, module, definition }))
    }

    fn add(&mut self, def: Def<'t>) {
        let id = def.sym().id;
        if def.definition.home == 0 {
            self.unmangled.entry(id).or_default().push(def);
        } else if let std::collections::hash_map::Entry::Vacant(entry) = self.definitions.entry(id) {
            entry.insert(def);
            self.by_home.entry(def.definition.home).or_default().push(def);
            if let Some(parent) = def.definition.parent {
                self.children.entry(parent).or_default().push(def);
            }
        }
    }

    pub fn workspace(&self) -> impl Iterator<Item = usize> + use<'t> {
        let units = self.units;
        (0..units.len()).filter(move |unit| units[*unit].package.is_some())
    }

    /// Whether a trait's methods are taken to be pure when we cannot see which impl runs.
    pub fn assumes_pure(&self, of_trait: Term<'t>) -> bool {
        !self.input.paranoid && super::traits::is_inert(of_trait)
    }

    pub fn symbol(&self, sym: Sym<'t>) -> Symbol<'t> {
        *self.symbols.borrow_mut().entry(sym.id).or_insert_with(|| self.terms.symbol(sym.text()))
    }

    pub fn path(&self, sym: Sym<'t>) -> Option<Term<'t>> {
        match self.symbol(sym) {
            Symbol::Rust { path, .. } => Some(path),
            _ => None,
        }
    }

    pub fn definition(&self, id: u64) -> Option<Def<'t>> {
        self.definitions.get(&id).copied()
    }

    /// What an unmangled name can mean to a unit: a definition of its own or its dependencies',
    /// or else one of whichever binary it ends up in.
    pub fn unmangled(&self, id: u64, from: usize) -> Vec<Def<'t>> {
        let all = self.unmangled.get(&id).map_or(&[][..], Vec::as_slice);
        let visible = |def: &&Def<'t>| self.closures[from].contains(&def.unit);
        let any_visible = all.iter().any(|def| visible(&def));
        all.iter().filter(|def| visible(def) || !any_visible).copied().collect()
    }

    /// Every definition whose source is this unit's.
    pub fn written_in(&self, unit: usize) -> impl Iterator<Item = Def<'t>> + '_ {
        let root = self.roots[unit];
        let nameless = self
            .by_home
            .values()
            .filter(move |_| root.number == 0)
            .filter(move |defs| self.unit_of_def(defs[0]) == Some(unit));
        let unmangled = Self::defined_in(self.units, unit).filter(|def| def.definition.home == 0);
        self.by_home.get(&root.id).into_iter().chain(nameless).flatten().copied().chain(unmangled)
    }

    /// The unit that a crate root from a symbol stands for.
    pub fn unit_of(&self, root: Term<'t>) -> Option<usize> {
        let by_name = || {
            self.by_name.get(root.name)?.iter().copied().find(|unit| self.roots[*unit].number == 0 || root.number == 0)
        };
        self.by_root.get(&root.id).copied().or_else(|| by_name().filter(|_| !is_std(root.name)))
    }

    pub fn unit_of_def(&self, def: Def<'t>) -> Option<usize> {
        match def.definition.home {
            0 => Some(def.unit),
            home => self.by_root.get(&home).copied().or_else(|| self.unit_of(self.path(def.sym())?.home()?)),
        }
    }

    pub fn home_of_unit(&self, unit: usize) -> Home {
        if self.units[unit].package.is_some() { Home::Workspace } else { Home::Crate(unit) }
    }

    /// Whose source a path is.
    pub fn home(&self, path: Term<'t>) -> Home {
        let Some(root) = path.home() else { return Home::Sysroot };
        match self.unit_of(root) {
            Some(unit) => self.home_of_unit(unit),
            None if is_std(root.name) || SYSROOT_DEPENDENCIES.contains(&root.name) => Home::Sysroot,
            None => Home::Missing,
        }
    }

    /// Whether `path` names a crate that `unit` cannot, and so holds code that came from outside it.
    pub fn is_foreign_to(&self, root: Term<'t>, unit: Option<usize>) -> bool {
        root.kind == Kind::Crate
            && self.unit_of(root).is_some_and(|other| unit.is_none_or(|unit| !self.closures[unit].contains(&other)))
    }

    /// A unit's MIR. Getting a dependency's runs the compiler, the first time.
    pub(super) fn mir(&self, unit: usize) -> Option<&'t mir::Crate> {
        let fetch = || (self.input.mir_of)(&self.units[unit]).map_err(|error| self.failure.replace(Some(error))).ok();
        self.units[unit].facts.mir.as_ref().or_else(|| self.fetched[unit].get_or_init(fetch).as_ref())
    }
}

/// A crate's identity, from a symbol that it defines.
fn root<'t>(terms: &Terms<'t>, unit: &Unit) -> Term<'t> {
    let name = unit.facts.invocation.crate_name();
    let symbols = unit.facts.modules.iter().flat_map(|module| {
        module.definitions.iter().map(|definition| &module.strings[module.symbols[definition.symbol as usize].text])
    });
    let mut roots = symbols.filter_map(|text| match terms.symbol(text) {
        Symbol::Rust { path, copy_in } => copy_in.or_else(|| path.home()),
        _ => None,
    });
    roots.find(|root| root.name == name).unwrap_or_else(|| terms.leaf(Kind::Crate, name))
}

fn closure(units: &[Unit], unit: usize) -> FxHashSet<usize> {
    let (mut seen, mut stack) = (FxHashSet::default(), vec![unit]);
    while let Some(unit) = stack.pop() {
        if seen.insert(unit) {
            stack.extend(units[unit].dependencies.iter().map(|(_, other)| *other));
        }
    }
    seen
}

impl<'t> Def<'t> {
    pub fn sym(self) -> Sym<'t> {
        self.named(self.definition.symbol)
    }

    /// A symbol of this definition's module.
    pub fn named(self, symbol: u32) -> Sym<'t> {
        Sym::new(self.unit, self.module, symbol)
    }

    pub fn references(self) -> &'t [Reference] {
        self.module.references(self.definition)
    }

    /// The functions that it calls directly.
    pub fn calls(self) -> impl Iterator<Item = Sym<'t>> {
        self.references().iter().filter_map(move |reference| match reference.target {
            Target::Call(symbol) => Some(self.named(symbol)),
            _ => None,
        })
    }

    /// What this definition refers to, with tables opened up. A table is listed before its contents.
    pub fn targets(self) -> Vec<Target> {
        let mut targets: Vec<_> = self.references().iter().map(|reference| reference.target).collect();
        let (mut seen, mut next) = (FxHashSet::default(), 0);
        while let Some(target) = targets.get(next) {
            if let Target::Table(table) = *target
                && seen.insert(table)
            {
                targets.extend(self.module.tables[table as usize].slots.iter().map(|(_, target)| *target));
            }
            next += 1;
        }
        targets
    }

    pub fn file(self, at: ir::Position) -> &'t str {
        &self.module.strings[at.file]
    }
}

impl<'t> Sym<'t> {
    pub fn new(unit: usize, module: &'t Module, symbol: u32) -> Self {
        let symbol = module.symbols[symbol as usize];
        Self { unit, module, text: symbol.text, id: symbol.id }
    }

    pub fn text(self) -> &'t str {
        &self.module.strings[self.text]
    }

    /// The same symbol, as another unit would resolve it.
    pub fn seen_from(self, unit: usize) -> Self {
        Self { unit, ..self }
    }

    /// Whether it is mangled the old way, without its crates' numbers. Only an older prebuilt std is.
    pub fn is_legacy(self) -> bool {
        self.text().starts_with("_ZN")
    }
}

impl PartialEq for Def<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.definition, other.definition)
    }
}

impl Eq for Def<'_> {}

impl std::hash::Hash for Def<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.definition, state);
    }
}
