//! Finds the model rows for a function.

use super::program::{Home, Program};
use super::traits;
use crate::models::{Action, Row};
use crate::term::{Item, Kind, Name, Owner, Term, is_std};

/// Modules of std in which a function that we cannot read needs a row to count as pure.
const GUARDED: [&str; 7] = ["sys", "fs", "net", "process", "env", "os", "time"];

/// All of a function's path that decides its rows.
pub type RowKey<'t> = (&'t str, bool, [Option<Term<'t>>; 4]);

/// What the models say of a function.
#[derive(Clone, Copy)]
pub struct Modelled<'t> {
    pub rows: &'t [usize],
    /// The function's name for people.
    pub api: &'t str,
    /// Whether effect rows are to be read as `mute`: a row for a whole type or crate is not about
    /// its `Debug` or `Drop`.
    pub quiet: bool,
}

impl<'t> Program<'t> {
    /// A path as an item. Drop glue counts as its type's `drop`.
    pub fn as_item(&self, path: Term<'t>) -> Option<Item<'t>> {
        match traits::dropped(path).filter(|ty| ty.is_path() && ty.base().kind == Kind::Type) {
            Some(own) => {
                let owner = Owner { own, of_trait: Some(self.terms.path("std::ops::Drop")), module: None };
                Some(Item { name: "drop", parent: own, owner: Some(owner), arguments: &[], inner: false })
            }
            None => Item::of(path),
        }
    }

    pub fn modelled(&self, path: Term<'t>) -> Option<Modelled<'t>> {
        let item = self.as_item(path)?;
        let parts = match item.owner {
            Some(owner) => [Some(owner.own.peeled()), owner.of_trait, owner.module, path.home()],
            None => [Some(item.parent), None, None, path.home()],
        };
        // Rows take no account of generic arguments, so all instances of a function share an answer.
        let key = (item.name, item.parent.kind == Kind::As, parts.map(|part| part.map(|part| part.base())));
        *self.rows.borrow_mut().entry(key).or_insert_with(|| self.find_rows(path, item))
    }

    fn find_rows(&self, path: Term<'t>, item: Item<'t>) -> Option<Modelled<'t>> {
        let own = item.owner.map(|owner| owner.own.peeled());
        // A provided method is the trait's code, so only a row that names it can speak for the type.
        let provided = item.parent.kind == Kind::As && item.owner.is_some_and(|owner| owner.own.peeled().is_path());
        let from_symbol = path.home().is_some_and(|root| root.number != 0);
        let inert = item.of_trait().is_some_and(traits::is_inert);
        let is_own = |term: Option<Term<'t>>| term.is_some_and(|term| self.home(term) == Home::Workspace);
        // The workspace is read, even where it is a crate that has a model or implements its traits.
        let workspace = if item.parent.kind == Kind::As && !from_symbol {
            is_own(own) || is_own(item.of_trait())
        } else {
            is_own(Some(path))
        };
        let allowed = |position: usize, row: &Row, by_name: bool| {
            let for_other_trait = provided
                && position == 0
                && !by_name
                && !inert
                && (from_symbol || item.of_trait().is_some_and(traits::is_standard));
            (row.users || !workspace) && !for_other_trait
        };
        let found = self.models.for_function(&item.names(), allowed)?;
        let rows = self.terms.list(&found.rows);
        let modelled = Modelled {
            rows,
            api: self.terms.text(&public_name(found.name).to_string()),
            quiet: inert && !found.by_name,
        };
        Some(modelled).filter(|modelled| !self.does(*modelled, &Action::Read))
    }

    pub fn modelled_symbol(&self, name: &'t str) -> Option<Modelled<'t>> {
        let rows = self.models.for_symbol(name);
        (!rows.is_empty()).then(|| Modelled { rows: self.terms.list(&rows), api: name, quiet: false })
    }

    pub fn actions(&self, modelled: Modelled<'t>) -> impl Iterator<Item = &'t Action> + use<'t> {
        let models = self.models;
        modelled.rows.iter().map(move |row| &models.rows[*row].action).filter(move |_| !modelled.quiet)
    }

    pub fn does(&self, modelled: Modelled<'t>, action: &Action) -> bool {
        modelled.rows.iter().any(|row| self.models.rows[*row].action == *action)
    }

    /// Whether a standard function without a body or a row may reach the operating system.
    pub fn needs_row(&self, path: Term<'t>) -> bool {
        let Some(item) = self.as_item(path).filter(|item| !item.of_trait().is_some_and(traits::is_inert)) else {
            return false;
        };
        let is_constructor = item.name.starts_with(char::is_uppercase);
        // A provided method, such as `Iterator::map`, is the trait's code and not the type's.
        let names = item.names();
        let written = if item.parent.kind == Kind::As { names.last() } else { names.first() };
        !is_constructor
            && written.is_some_and(|name| {
                name.krate == "std" && name.modules.first().is_some_and(|module| GUARDED.contains(module))
            })
    }

    /// A function's name for people: its definition path, without generic arguments.
    pub fn label(&self, path: Term<'t>) -> String {
        if let Some(ty) = traits::dropped(path) {
            return format!("drop({})", short_type(ty));
        }
        let Some(item) = Item::of(path) else { return path.last().to_owned() };
        let provided = item.parent.kind == Kind::As;
        let names = item.names();
        let name = if provided { names.last() } else { names.first() };
        let name = name.map_or_else(|| item.name.to_owned(), |name| public_name(name.clone()).to_string());
        if item.inner { format!("{name}::{{closure}}") } else { name }
    }
}

/// Standard types are all exported one module below `std`, apart from these.
fn public_name(mut name: Name<'_>) -> Name<'_> {
    if is_std(name.krate)
        && name
            .modules
            .first()
            .is_some_and(|module| matches!(*module, "net" | "io" | "iter" | "ops" | "thread" | "ffi" | "future"))
    {
        name.modules.truncate(1);
    }
    name
}

/// A type with its paths cut to their last segment and its nesting cut short, for messages.
pub fn short_type(ty: Term<'_>) -> String {
    fn within(ty: Term<'_>, depth: u32) -> String {
        let list = |terms: &[Term<'_>]| {
            terms
                .iter()
                .filter(|term| term.last() != "Global")
                .map(|term| within(term, depth - 1))
                .collect::<Vec<_>>()
                .join(", ")
        };
        match (ty.kind, ty.kids) {
            _ if depth == 0 => "..".into(),
            (Kind::Closure | Kind::Anonymous, _) => "{closure}".into(),
            (Kind::Future, _) => "{future}".into(),
            (Kind::Generic, [base, inputs, ..]) if traits::is_call(base) => {
                format!("{}{}", base.name, within(inputs, depth))
            }
            (Kind::Generic, [base, arguments @ ..]) => format!("{}<{}>", within(base, depth), list(arguments)),
            (Kind::Ref, [pointee]) => format!("{}{}", ty.name, within(pointee, depth)),
            (Kind::Slice, [element, ..]) => format!("[{}]", within(element, depth - 1)),
            (Kind::Tuple, kids) => format!("({})", list(kids)),
            (Kind::FnPointer, [parameters @ .., _]) => format!("fn({})", list(parameters)),
            (Kind::Dyn, [principal, ..]) => format!("dyn {}", within(principal, depth)),
            (Kind::Binding, kids) => format!("{} = {}", ty.name, list(kids)),
            _ => ty.name.into(),
        }
    }
    within(ty, 3)
}
