//! Finds the model rows for a function.

use std::cell::RefCell;

use candor_core::Effect;
use rustc_hash::FxHashMap;

use super::text::{public_name, written_name};
use crate::link::ids::{Owner, RowId};
use crate::link::index::Index;
use crate::link::traits;
use crate::link::types::is_spelt;
use crate::models::{Action, Destination, Models, Operation, Role, Row};
use crate::term::{self, FnPath, Kind, Name, Term, holds};

/// Modules of std in which a function that we cannot read needs a row to count as pure.
const GUARDED: [&str; 9] = ["sys", "fs", "net", "process", "env", "os", "time", "arch", "core_arch"];

/// All of a function's path that decides its rows.
type Key<'t> = (&'t str, bool, [Option<Term<'t>>; 4]);

/// What the models say of a function.
#[derive(Clone, Copy)]
pub struct Modelled<'t> {
    pub rows: &'t [RowId],
    /// The function's name for people.
    pub api: &'t str,
    /// Whether effect rows are to be read as `mute`: a row for a whole type or crate is not about
    /// its `Debug` or `Drop`.
    is_incidental: bool,
    /// Whether the rows stand in for its body. Those for a fork only add to it.
    pub replaces_body: bool,
    models: &'t Models,
}

pub struct Rows<'t> {
    index: Index<'t>,
    pub models: &'t Models,
    known: RefCell<FxHashMap<Key<'t>, Option<Modelled<'t>>>>,
    symbols: RefCell<FxHashMap<&'t str, Option<Modelled<'t>>>>,
    handles: RefCell<FxHashMap<Term<'t>, bool>>,
}

impl<'t> Modelled<'t> {
    fn all(self) -> impl Iterator<Item = &'t Row> {
        self.rows.iter().map(move |row| &self.models.rows[row.0])
    }

    pub fn actions(self) -> impl Iterator<Item = &'t Action> {
        self.all().map(|row| &row.action).filter(move |_| !self.is_incidental)
    }

    pub fn operations(self) -> impl Iterator<Item = &'t Operation> {
        self.actions().filter_map(|action| match action {
            Action::Performs(operation) => Some(operation),
            _ => None,
        })
    }

    /// The effects that a call has at once, and not through a later call on its result.
    pub fn effects(self) -> impl Iterator<Item = Effect> {
        self.operations().filter(|operation| !operation.builds).map(|operation| operation.effect)
    }

    /// Whether a call is a `Db` operation and nothing else.
    pub fn only_queries(self) -> bool {
        self.effects().next().is_some() && self.effects().all(|effect| effect == Effect::Db)
    }

    pub fn does(self, action: &Action) -> bool {
        self.all().any(|row| row.action == *action)
    }

    pub fn is_users(self) -> bool {
        self.all().any(|row| row.users)
    }

    /// Whether its rows only say that it has no effect. A user's must be seen to have matched.
    pub fn only_mutes(self) -> bool {
        self.all().all(|row| !row.users && row.action == Action::Mute)
    }

    /// Whether a row takes a destination from its arguments.
    pub fn locates(self) -> bool {
        let takes = |it: &Operation| {
            matches!(it.destination, Destination::Arguments(_) | Destination::Handle | Destination::Piece(_))
        };
        self.operations().any(|operation| takes(operation) || operation.family.is_some())
    }
}

impl<'t> Rows<'t> {
    pub fn new(index: Index<'t>) -> Self {
        let (known, symbols, handles) = Default::default();
        Self { index, models: index.setting.models, known, symbols, handles }
    }

    /// The rows for a function's path, in the form that symbols have.
    pub fn of(&self, path: Term<'t>) -> Option<Modelled<'t>> {
        let function = self.function(path)?;
        let parts = match function.owner {
            Some(owner) => [Some(owner.own.peeled()), owner.of_trait, owner.module, path.home()],
            None => [Some(function.parent), None, None, path.home()],
        };
        // Rows take no account of generic arguments, so all instances of a function share an answer.
        let key = (function.name, function.parent.kind == Kind::As, parts.map(|part| part.map(|part| part.base())));
        *self.known.borrow_mut().entry(key).or_insert_with(|| self.find(path, function))
    }

    pub fn of_symbol(&self, name: &'t str) -> Option<Modelled<'t>> {
        *self.symbols.borrow_mut().entry(name).or_insert_with(|| {
            let rows = self.models.for_symbol(name);
            (!rows.is_empty()).then(|| self.modelled(&rows, name))
        })
    }

    /// Whether a standard function without a body or a row may reach the operating system.
    pub fn is_guarded(&self, path: Term<'t>) -> bool {
        let function = self.function(path).filter(|function| !function.of_trait().is_some_and(traits::is_inert));
        // A provided method that is called on another crate's type has only that type's methods to go by.
        let is_for_other = |it: &FnPath<'t>| {
            it.of_trait().and(it.own()).is_some_and(|own| own.peeled().is_path() && !own.peeled().is_standard())
        };
        let name = function.filter(|function| !is_for_other(function)).as_ref().and_then(written_name);
        name.is_some_and(|name| name.krate == "std" && name.modules.first().is_some_and(|it| GUARDED.contains(it)))
    }

    /// Whether `inner`, which `outer` calls, is only the next step of the operation that `outer`'s
    /// rows speak for, as `Executor::fetch` is of `Query::execute`, and looking up a `String` is of `connect`.
    pub fn repeats(&self, outer: Term<'t>, inner: Term<'t>) -> bool {
        let (Some(first), Some(next)) = (self.of(outer), self.of(inner)) else { return false };
        let unit = |path| self.index.crates.unit_of(path);
        let of_trait = FnPath::of(inner).and_then(|function| function.of_trait());
        let is_same_crate = match unit(traits::dropped(outer).unwrap_or(outer)) {
            Some(own) => unit(inner) == Some(own) || of_trait.and_then(unit) == Some(own),
            None => of_trait.is_some_and(|of_trait| traits::is(of_trait, "ToSocketAddrs")),
        };
        // As `sqlx_core` takes a connection back, it has `sqlx_postgres` test or replace it.
        let family = |path: Term<'t>| path.home().and_then(|krate| krate.name.split('_').next());
        let is_upkeep = first.effects().next().is_none()
            && traits::dropped(outer).is_some_and(|ty| !ty.is_standard() && family(ty) == family(inner));
        let is_covered = |effect| first.operations().any(|operation| operation.effect == effect);
        (is_same_crate || is_upkeep) && next.effects().next().is_some() && next.effects().all(is_covered)
    }

    /// Whether a value of this type can be, or wrap, something that a row uses as a handle.
    pub fn may_hold_handle(&self, ty: Term<'t>) -> bool {
        ty.kind != Kind::Hole && (ty.holds(holds::PARAM | holds::INDIRECT) || self.names_handle(ty))
    }

    /// Whether any part of a term is such a thing. Most parts are shared with other terms.
    pub fn names_handle(&self, term: Term<'t>) -> bool {
        if let Some(known) = self.handles.borrow().get(term) {
            return *known;
        }
        let inside = || term.kind != Kind::Anonymous && term.kids.iter().any(|kid| self.names_handle(kid));
        let found = self.models.is_handle(term.name) || inside();
        self.handles.borrow_mut().insert(term, found);
        found
    }

    /// A path taken apart. Drop glue counts as its type's `drop`.
    fn function(&self, path: Term<'t>) -> Option<FnPath<'t>> {
        match traits::dropped(path).filter(|ty| ty.base().kind == Kind::Type) {
            Some(own) => {
                let owner = term::Owner { own, of_trait: Some(self.index.terms.path("std::ops::Drop")), module: None };
                Some(FnPath { name: "drop", parent: own, owner: Some(owner), arguments: &[], inner: false })
            }
            None => FnPath::of(path),
        }
    }

    fn find(&self, path: Term<'t>, function: FnPath<'t>) -> Option<Modelled<'t>> {
        let (own, of_trait) = (function.own().map(|own| own.peeled()), function.of_trait());
        let is_inert = of_trait.is_some_and(traits::is_inert);
        // A provided method is the trait's code, so only a row that names it can speak for the type.
        // Where a trait is only spelt, MIR does not tell a provided method from any other.
        let is_provided = function.parent.kind == Kind::As && own.is_some_and(|own| own.is_path());
        let is_of_other_trait = is_provided && !is_inert && !of_trait.is_some_and(is_spelt);
        let in_workspace = self.index.crates.owner(traits::dropped(path).unwrap_or(path)) == Owner::Workspace;
        // Std's impl for `&T` only passes the call on, and here to code that is not std's.
        let is_forwarded = function.parent.kind == Kind::Impl && of_trait.is_some() && path.is_standard();
        if is_forwarded && own.is_some_and(|own| own.is_path() && !own.is_standard()) {
            return None;
        }
        let names = function.names();
        let places = [own, of_trait, function.owner.and_then(|owner| owner.module), Some(path)];
        let allowed = |position: usize, row: &Row, by_name: bool| {
            let silences = matches!(row.action, Action::Mute | Action::Lazy | Action::Send);
            let applies = row.users || (!in_workspace && (!silences || self.is_release(&names[position], &places)));
            applies && !(is_of_other_trait && position == 0 && !by_name)
        };
        let found = self.models.for_function(&names, allowed)?;
        let is_release = self.is_release(&found.name, &places);
        let mut modelled = self.modelled(&found.rows, self.index.terms.text(&public_name(found.name)));
        modelled.is_incidental = is_inert && !found.by_name;
        modelled.replaces_body = is_release || modelled.is_users();
        Some(modelled).filter(|modelled| !modelled.does(&Action::Read))
    }

    /// Whether the crate that a name starts with is the code that the built-in rows were written for.
    fn is_release(&self, name: &Name<'t>, places: &[Option<Term<'t>>]) -> bool {
        let crates = self.index.crates;
        let root = places.iter().flatten().filter_map(|place| place.home()).find(|root| root.name == name.krate);
        root.and_then(|root| crates.unit_of(root)).is_none_or(|unit| {
            let version = crates.invocation(unit).version();
            crates.unit(unit).is_release && self.models.covers_release(name.krate, version)
        })
    }

    fn modelled(&self, rows: &[usize], api: &'t str) -> Modelled<'t> {
        let rows = self.index.terms.list(&rows.iter().copied().map(RowId).collect::<Vec<_>>());
        Modelled { rows, api, is_incidental: false, replaces_body: true, models: self.models }
    }
}

/// What the rows of a framework say of a function.
pub fn role_of<'t>(index: Index<'t>, path: Term<'t>) -> Option<Role> {
    let routing = &index.setting.models.routing;
    let function = FnPath::innermost(path).filter(|it| !it.inner && routing.has_function(it.name))?;
    routing.role(&function.names())
}
