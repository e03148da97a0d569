//! Follows names from crate to crate, and gives each item one path.

use std::cell::{OnceCell, RefCell};

use rustc_hash::FxHashMap;

use super::crates::Crates;
use super::library;
use super::scopes::{Extern, Namespace, Scopes, Target};
use crate::link::ids::{DefKey, UnitId};
use crate::read::items::{Item, ItemId, ItemKind};
use crate::term::{Kind, Term, Terms};

/// Whose items may be looked at. Reading a dependency's costs a run of the compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sight {
    Workspace,
    Everything,
}

/// What a path names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Named<'t> {
    Item(DefKey),
    /// Something in std, or as spelt in a crate that is out of sight.
    Foreign(Term<'t>),
}

/// Each crate's scopes, worked out when they are first needed.
pub struct CrateScopes<'t>(Vec<OnceCell<Option<Scopes<'t>>>>);

pub struct Names<'t> {
    pub crates: &'t Crates<'t>,
    pub terms: &'t Terms<'t>,
    scopes: &'t CrateScopes<'t>,
    sight: Sight,
    paths: RefCell<FxHashMap<DefKey, Term<'t>>>,
    /// The items behind each path that has been given out for one inside a body.
    nested: RefCell<FxHashMap<Term<'t>, DefKey>>,
}

impl<'t> CrateScopes<'t> {
    pub fn new(crates: &Crates<'t>) -> Self {
        Self(crates.ids().map(|_| OnceCell::new()).collect())
    }
}

impl<'t> Names<'t> {
    pub fn new(crates: &'t Crates<'t>, scopes: &'t CrateScopes<'t>, sight: Sight) -> Self {
        Self { crates, terms: crates.terms, scopes, sight, paths: RefCell::default(), nested: RefCell::default() }
    }

    pub fn sees(&self, unit: UnitId) -> bool {
        self.sight == Sight::Everything || self.crates.is_workspace(unit)
    }

    pub fn scopes(&self, unit: UnitId) -> Option<&'t Scopes<'t>> {
        let read = || {
            let is_2015 =
                self.crates.invocation(unit).values("--edition").last().is_none_or(|edition| edition == "2015");
            Some(Scopes::new(self.crates.items(unit)?, self.crates.dependencies(unit), is_2015))
        };
        self.sees(unit).then(|| self.scopes.0[unit.0].get_or_init(read).as_ref())?
    }

    /// The scopes of the crate that has this item. A key is only ever made from those.
    pub fn around(&self, def: DefKey) -> &'t Scopes<'t> {
        self.scopes.0[def.unit.0].get().and_then(Option::as_ref).expect("a key comes from its crate's scopes")
    }

    pub fn item(&self, def: DefKey) -> &'t Item {
        &self.around(def).items[def.item]
    }

    pub fn name(&self, def: DefKey) -> &'t str {
        self.around(def).items.name(def.item)
    }

    pub fn parent(&self, def: DefKey) -> DefKey {
        def.with(self.item(def).parent)
    }

    pub fn children(&self, def: DefKey) -> impl Iterator<Item = DefKey> + use<'t> {
        self.around(def).children(def.item).iter().map(move |item| def.with(*item))
    }

    /// The member of this name in an impl or a trait.
    pub fn member(&self, def: DefKey, name: &'t str, namespace: Namespace) -> Option<DefKey> {
        let scopes = self.around(def);
        scopes.declared(def.item, name).iter().find(|id| scopes.is_in(**id, namespace)).map(|id| def.with(*id))
    }

    /// The first of a name's possible meanings in `unit` that is real.
    pub fn follow(&self, unit: UnitId, targets: Vec<Target<'t>>, namespace: Namespace) -> Option<Named<'t>> {
        self.follow_surely(unit, targets, namespace).map(|(named, _)| named)
    }

    /// The same, and whether it is known to be there. If none is, the likeliest is taken as spelt.
    fn follow_surely(&self, unit: UnitId, targets: Vec<Target<'t>>, namespace: Namespace) -> Option<(Named<'t>, bool)> {
        let mut fallback = None;
        for target in targets {
            let (krate, names, is_guess) = match target {
                Target::Local(item) => return Some((Named::Item(DefKey { unit, item }), true)),
                Target::Outside { krate, names, is_guess } => (krate, names, is_guess),
            };
            let found = match krate {
                Extern::Standard(root) => {
                    let (path, is_listed) = self.in_std(library::root(self.terms, root), &names);
                    (is_listed || !is_guess).then_some((Named::Foreign(path), is_listed))
                }
                Extern::Unit(other) => match self.scopes(other) {
                    Some(scopes) => {
                        self.follow_surely(other, scopes.exported(ItemId::ROOT, &names, namespace), namespace)
                    }
                    None => Some((Named::Foreign(self.spelt(self.spelt_root(other), &names)), !is_guess)),
                },
            };
            match found {
                Some((_, true)) => return found,
                _ => fallback = fallback.or(found),
            }
        }
        fallback
    }

    pub fn spelt_root(&self, unit: UnitId) -> Term<'t> {
        self.terms.leaf(Kind::Crate, self.crates.root(unit).name)
    }

    pub fn spelt(&self, module: Term<'t>, names: &[&str]) -> Term<'t> {
        names.iter().fold(module, |parent, name| self.terms.make(Kind::Type, name, 0, &[parent]))
    }

    /// The public path of what lies under a standard module, and whether the table lists it.
    pub fn in_std(&self, module: Term<'t>, names: &[&str]) -> (Term<'t>, bool) {
        let Some((last, outer)) = names.split_last() else { return (module, true) };
        // The table has whole private paths, although not each private module on the way.
        if let Some(found) = library::child(self.terms, self.spelt(module, outer), last) {
            return (found, true);
        }
        let (parent, _) = self.in_std(module, outer);
        library::child(self.terms, parent, last).map_or((self.spelt(parent, &[last]), false), |found| (found, true))
    }

    /// An item's canonical path. One inside a body goes by its module, its name and a hash of the rest.
    pub fn path(&self, def: DefKey) -> Term<'t> {
        if def.item == ItemId::ROOT {
            return self.crates.root(def.unit);
        }
        if let Some(known) = self.paths.borrow().get(&def) {
            return known;
        }
        let (scopes, parent) = (self.around(def), self.parent(def));
        let is_nested =
            |id| scopes.items.ancestors(id).any(|outer| matches!(scopes.items[outer].kind, ItemKind::Block));
        let kind = if scopes.is_in(def.item, Namespace::Type) { Kind::Type } else { Kind::Value };
        let path = if is_nested(def.item) {
            let module = self.path(self.module(def));
            let path = self.terms.make(kind, self.name(def), scopes.key(def.item), &[module]);
            let first =
                scopes.declared(parent.item, self.name(def)).iter().find(|id| scopes.key(**id) == scopes.key(def.item));
            self.nested.borrow_mut().insert(path, first.map_or(def, |id| def.with(*id)));
            path
        } else {
            self.terms.make(kind, self.name(def), 0, &[self.path(parent)])
        };
        self.paths.borrow_mut().insert(def, path);
        path
    }

    /// The innermost module around an item that is not itself in a body.
    pub fn module(&self, def: DefKey) -> DefKey {
        let items = self.around(def).items;
        let outer: Vec<_> = items.ancestors(def.item).skip(1).collect();
        let modules = outer.iter().rev().take_while(|id| matches!(items[**id].kind, ItemKind::Module));
        def.with(modules.last().copied().unwrap_or(ItemId::ROOT))
    }

    /// The items that a canonical path stands for. Only namesakes in the blocks of one body are several.
    pub fn definitions(&self, path: Term<'t>) -> Vec<DefKey> {
        let base = path.base();
        let outer = match (base.kind, base.kids) {
            (Kind::Crate, _) => {
                let unit = self.crates.with_root(base.id).filter(|unit| self.scopes(*unit).is_some());
                return unit.map(|unit| DefKey { unit, item: ItemId::ROOT }).into_iter().collect();
            }
            (Kind::Type | Kind::Value, _) if base.number != 0 => {
                self.nested.borrow().get(base).map(|def| self.parent(*def))
            }
            (Kind::Type | Kind::Value, [parent]) => self.definitions(parent).first().copied(),
            _ => None,
        };
        let Some(outer) = outer else { return Vec::new() };
        let scopes = self.around(outer);
        let is_it = |id: &&ItemId| scopes.is_in(**id, Namespace::Type) == (base.kind == Kind::Type);
        scopes.declared(outer.item, base.name).iter().filter(is_it).map(|id| outer.with(*id)).collect()
    }
}
