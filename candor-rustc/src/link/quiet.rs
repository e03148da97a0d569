//! Recognises instances that can lead to nothing, without reading their symbols.
//!
//! Most of a program's instances are collections, iterators and the like. Parsing each one's symbol
//! and giving it a node would be most of the cost of linking.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::program::{Def, Home, Program, Sym};
use crate::models::Action;
use crate::read::ir::Target;
use crate::term::{Symbol, holds};

/// A chain of calls longer than this is walked in the ordinary way.
const MAX_DEPTH: u32 = 2000;

#[derive(Default)]
pub struct Quiet {
    symbols: RefCell<FxHashMap<u64, bool>>,
    /// For each crate by id, whether its functions are quiet, or `None` if a row may say otherwise.
    crates: RefCell<FxHashMap<u64, Option<bool>>>,
}

impl<'t> Program<'t> {
    /// Whether a function certainly has no effect, no `Unknown`, and no way into the workspace.
    pub fn is_quiet(&self, sym: Sym<'t>) -> bool {
        self.is_quiet_within(sym, MAX_DEPTH)
    }

    fn is_quiet_within(&self, sym: Sym<'t>, depth: u32) -> bool {
        if let Some(known) = self.quiet.symbols.borrow().get(&sym.id) {
            return *known;
        }
        // Until it is settled it counts as not quiet, which is the safe answer inside a cycle.
        self.quiet.symbols.borrow_mut().insert(sym.id, false);
        let quiet = match self.definition(sym.id) {
            Some(def) => depth > 0 && self.is_quiet_itself(def) && self.leads_nowhere(def, depth - 1),
            None => self.is_quiet_without_body(sym),
        };
        self.quiet.symbols.borrow_mut().insert(sym.id, quiet);
        quiet
    }

    fn leads_nowhere(&self, def: Def<'t>, depth: u32) -> bool {
        let is_quiet = |target: Target| match target {
            Target::Call(symbol) | Target::Address(symbol) => self.is_quiet_within(def.named(symbol), depth),
            Target::Table(_) => true,
            Target::Virtual { .. } | Target::Pointer { .. } => false,
        };
        let mut closures = self.children.get(&def.sym().id).into_iter().flatten();
        def.targets().into_iter().all(is_quiet) && closures.all(|closure| self.is_quiet_within(closure.sym(), depth))
    }

    fn is_quiet_itself(&self, def: Def<'t>) -> bool {
        let by_crate = *self.quiet.crates.borrow_mut().entry(def.definition.home).or_insert_with(|| {
            let root = self.path(def.sym())?.home()?;
            match self.home(root) {
                Home::Workspace | Home::Missing => Some(false),
                // Core and alloc cannot reach the system, and rows for the rest of std are not about them.
                _ if matches!(root.name, "core" | "alloc") && !self.models.has_users_rows() => Some(true),
                Home::Crate(_) if !self.models.may_cover(root.name) => Some(true),
                _ => None,
            }
        });
        !def.definition.damaged
            && by_crate.unwrap_or_else(|| self.path(def.sym()).is_some_and(|path| self.only_mutes(path)))
    }

    fn is_quiet_without_body(&self, sym: Sym<'t>) -> bool {
        match self.symbol(sym) {
            Symbol::Rust { path, .. } => {
                let is_pure = self.modelled(path).is_some() || !self.needs_row(path);
                let has_own_types = path.holds(holds::ARGUMENTS)
                    && (path.any(|part| self.is_foreign_to(part, None)) || self.names_handle(path));
                self.home(path) == Home::Sysroot
                    && is_pure
                    && self.only_mutes(path)
                    && !has_own_types
                    && !path.holds(holds::INDIRECT | holds::CLOSURE)
            }
            Symbol::Plain | Symbol::Unreadable => false,
        }
    }

    /// A user's row is always looked at, so that it is known to have matched.
    fn only_mutes(&self, path: crate::term::Term<'t>) -> bool {
        let rows = self.modelled(path).map_or(&[][..], |modelled| modelled.rows);
        rows.iter()
            .map(|row| &self.models.rows[*row])
            .all(|row| !row.users && matches!(row.action, Action::Mute | Action::Lazy))
    }
}
