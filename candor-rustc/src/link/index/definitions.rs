//! The functions and statics that have IR, by symbol.

use std::cell::RefCell;
use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use super::crates::Crates;
use crate::link::ids::{Location, UnitId};
use crate::read::ir::{self, Definition, Module, Reference, Target};
use crate::read::strings::Str;
use crate::term::{Symbol, Term};

/// A function or static in IR.
#[derive(Clone, Copy)]
pub struct Def<'t> {
    pub unit: UnitId,
    pub module: &'t Module,
    pub definition: &'t Definition,
}

/// A symbol as some module names it.
#[derive(Clone, Copy)]
pub struct Sym<'t> {
    pub unit: UnitId,
    module: &'t Module,
    text: Str,
    pub id: u64,
}

pub struct Definitions<'t> {
    crates: &'t Crates<'t>,
    by_id: FxHashMap<u64, Def<'t>>,
    /// Names that are not mangled can be defined once in each binary.
    unmangled: FxHashMap<u64, Vec<Def<'t>>>,
    /// Closures, by the instance that makes them.
    closures: FxHashMap<u64, Vec<Def<'t>>>,
    /// By the crate whose source they are, whichever crate holds the copy.
    by_source: Vec<Vec<Def<'t>>>,
    symbols: RefCell<FxHashMap<u64, Symbol<'t>>>,
}

impl<'t> Definitions<'t> {
    pub fn new(crates: &'t Crates<'t>) -> Self {
        let mut all = Self {
            crates,
            by_id: FxHashMap::default(),
            unmangled: FxHashMap::default(),
            closures: FxHashMap::default(),
            by_source: crates.ids().map(|_| Vec::new()).collect(),
            symbols: RefCell::default(),
        };
        // Any copy of an instance will do, so long as it is the same one in every scan.
        let mut units: Vec<_> = crates.ids().collect();
        units.sort_by_cached_key(|unit| crates.invocation(*unit).stem());
        let modules =
            || units.iter().flat_map(|unit| crates.unit(*unit).facts.modules.iter().map(|module| (*unit, module)));
        all.by_id.reserve(modules().map(|(_, module)| module.definitions.len()).sum());
        let mut sources = FxHashMap::default();
        for (unit, module) in modules() {
            for def in module.definitions.iter().map(|definition| Def { unit, module, definition }) {
                let source = if def.is_unmangled() {
                    all.unmangled.entry(def.sym().id).or_default().push(def);
                    Some(unit)
                } else if let Entry::Vacant(entry) = all.by_id.entry(def.sym().id) {
                    entry.insert(def);
                    if let Some(maker) = def.definition.parent {
                        all.closures.entry(maker).or_default().push(def);
                    }
                    *sources.entry(def.definition.home).or_insert_with(|| all.source(def))
                } else {
                    None
                };
                if let Some(source) = source {
                    all.by_source[source.0].push(def);
                }
            }
        }
        all
    }

    pub fn symbol(&self, sym: Sym<'t>) -> Symbol<'t> {
        *self.symbols.borrow_mut().entry(sym.id).or_insert_with(|| self.crates.terms.symbol(sym.text()))
    }

    pub fn path(&self, sym: Sym<'t>) -> Option<Term<'t>> {
        match self.symbol(sym) {
            Symbol::Rust { path, .. } => Some(path),
            _ => None,
        }
    }

    pub fn with_id(&self, id: u64) -> Option<Def<'t>> {
        self.by_id.get(&id).copied()
    }

    /// The closures that the instance with this id makes.
    pub fn closures(&self, maker: u64) -> &[Def<'t>] {
        self.closures.get(&maker).map_or(&[], Vec::as_slice)
    }

    /// What an unmangled name can mean to a unit: a definition of its own or its dependencies',
    /// or else one of whichever binary it ends up in.
    pub fn unmangled(&self, name: &str, from: UnitId) -> Vec<Def<'t>> {
        let all = self.unmangled.get(&xxhash_rust::xxh3::xxh3_64(name.as_bytes())).map_or(&[][..], Vec::as_slice);
        let visible: Vec<_> = all.iter().copied().filter(|def| self.crates.depends_on(from, def.unit)).collect();
        if visible.is_empty() { all.to_vec() } else { visible }
    }

    /// Every definition whose source is this unit's.
    pub fn written_in(&self, unit: UnitId) -> &[Def<'t>] {
        &self.by_source[unit.0]
    }

    /// The unit whose source a definition is.
    pub fn source(&self, def: Def<'t>) -> Option<UnitId> {
        if def.is_unmangled() {
            return Some(def.unit);
        }
        self.crates.with_root(def.definition.home).or_else(|| self.crates.unit_of(self.path(def.sym())?))
    }
}

impl<'t> Def<'t> {
    pub fn sym(self) -> Sym<'t> {
        self.named(self.definition.symbol)
    }

    /// A symbol of this definition's module.
    pub fn named(self, symbol: u32) -> Sym<'t> {
        Sym::new(self.unit, self.module, symbol)
    }

    pub fn is_unmangled(self) -> bool {
        self.definition.home == 0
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

    /// Whether it is the body of an `async fn` or block, which checks that it is not polled after its end.
    pub fn is_async(self) -> bool {
        self.calls().any(|sym| sym.text().contains("panic_const_async_fn_resumed"))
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

    /// The functions and statics that it has the address of.
    pub fn addresses(self) -> impl Iterator<Item = Sym<'t>> {
        self.targets().into_iter().filter_map(move |target| match target {
            Target::Address(symbol) => Some(self.named(symbol)),
            _ => None,
        })
    }

    /// The functions and statics that it calls or has the address of.
    pub fn symbols(self) -> impl Iterator<Item = Sym<'t>> {
        self.targets().into_iter().filter_map(move |target| match target {
            Target::Call(symbol) | Target::Address(symbol) => Some(self.named(symbol)),
            _ => None,
        })
    }

    /// A position in this definition, or its start if the compiler gave none.
    pub fn location(self, at: ir::Position) -> Location<'t> {
        let at = if at.line == 0 { self.definition.at } else { at };
        Location { unit: self.unit, file: &self.module.strings[at.file], line: at.line, column: at.column }
    }

    pub fn start(self) -> Location<'t> {
        self.location(self.definition.at)
    }
}

impl<'t> Sym<'t> {
    pub fn new(unit: UnitId, module: &'t Module, symbol: u32) -> Self {
        let symbol = module.symbols[symbol as usize];
        Self { unit, module, text: symbol.text, id: symbol.id }
    }

    pub fn text(self) -> &'t str {
        &self.module.strings[self.text]
    }

    /// Whether it is mangled the old way, without its crates' numbers. Only an older prebuilt std is.
    pub fn is_legacy(self) -> bool {
        self.text().starts_with("_ZN")
    }
}

impl PartialEq for Sym<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Sym<'_> {}

impl std::hash::Hash for Sym<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u64(self.id);
    }
}

/// Each binary can define an unmangled name, such as `main`, for itself.
impl PartialEq for Def<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.definition, other.definition)
    }
}

impl Eq for Def<'_> {}

impl std::hash::Hash for Def<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.sym().hash(state);
    }
}
