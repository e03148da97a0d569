//! Recognises instances that can lead to nothing, without reading their symbols.
//!
//! Most of a program's instances are collections, iterators and the like. Parsing each one's symbol
//! and giving it a node would be most of the cost of linking. One that is not found to be quiet is
//! walked and then pruned, so the graph is the same either way.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::rows::Rows;
use crate::link::ids::Owner;
use crate::link::index::{Def, Index, Sym};
use crate::read::ir::Target;
use crate::term::{Term, holds};

/// A chain of calls longer than this is walked in the ordinary way.
const MAX_DEPTH: u32 = 2000;

pub struct Quiet<'t> {
    index: Index<'t>,
    rows: &'t Rows<'t>,
    symbols: RefCell<FxHashMap<u64, bool>>,
    /// For each crate by id, whether its functions are quiet, or `None` if a row may say otherwise.
    crates: RefCell<FxHashMap<u64, Option<bool>>>,
}

impl<'t> Quiet<'t> {
    pub fn new(index: Index<'t>, rows: &'t Rows<'t>) -> Self {
        Self { index, rows, symbols: RefCell::default(), crates: RefCell::default() }
    }

    /// Whether a function certainly has no effect, no `Unknown`, and no way into the workspace.
    pub fn has(&self, sym: Sym<'t>) -> bool {
        self.within(sym, MAX_DEPTH)
    }

    fn within(&self, sym: Sym<'t>, depth: u32) -> bool {
        if let Some(known) = self.symbols.borrow().get(&sym.id) {
            return *known;
        }
        // Until it is settled it counts as not quiet, which is the safe answer inside a cycle.
        self.symbols.borrow_mut().insert(sym.id, false);
        let quiet = match self.index.definitions.with_id(sym.id) {
            Some(def) => depth > 0 && self.is_quiet_itself(def) && self.leads_nowhere(def, depth - 1),
            None => self.index.definitions.path(sym).is_some_and(|path| self.is_quiet_without_body(path)),
        };
        self.symbols.borrow_mut().insert(sym.id, quiet);
        quiet
    }

    fn leads_nowhere(&self, def: Def<'t>, depth: u32) -> bool {
        let is_quiet = |target: Target| match target {
            Target::Call(symbol) | Target::Address(symbol) => self.within(def.named(symbol), depth),
            Target::Table(_) => true,
            Target::Virtual { .. } | Target::Pointer { .. } => false,
        };
        let mut closures = self.index.definitions.closures(def.sym().id).iter();
        def.targets().into_iter().all(is_quiet) && closures.all(|closure| self.within(closure.sym(), depth))
    }

    fn is_quiet_itself(&self, def: Def<'t>) -> bool {
        let (models, path) = (self.rows.models, || self.index.definitions.path(def.sym()));
        let by_crate = *self.crates.borrow_mut().entry(def.definition.home).or_insert_with(|| {
            let root = path()?.home()?;
            match self.index.crates.owner(root) {
                Owner::Workspace | Owner::Missing => Some(false),
                // Core and alloc reach the system only through what they call.
                _ if matches!(root.name, "core" | "alloc") && !models.has_users_rows() => Some(true),
                Owner::Dependency(_) if !models.may_cover(root.name) => Some(true),
                _ => None,
            }
        });
        !def.definition.damaged && by_crate.unwrap_or_else(|| path().is_some_and(|path| self.only_mutes(path)))
    }

    fn is_quiet_without_body(&self, path: Term<'t>) -> bool {
        let crates = self.index.crates;
        let has_own_types = || path.any(|part| crates.is_foreign_to(part, None)) || self.rows.names_handle(path);
        crates.owner(path) == Owner::Sysroot
            && (self.rows.of(path).is_some() || !self.rows.is_guarded(path))
            && self.only_mutes(path)
            && !(path.holds(holds::ARGUMENTS) && has_own_types())
            && !path.holds(holds::INDIRECT | holds::CLOSURE)
    }

    fn only_mutes(&self, path: Term<'t>) -> bool {
        self.rows.of(path).is_none_or(|modelled| modelled.only_mutes())
    }
}
