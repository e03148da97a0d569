//! What a path names, through every re-export.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::naming::{ItemPath, STD};
use crate::link::ids::{DefKey, UnitId};
use crate::link::index::{Extern, Index, Named, Names, Namespace, library};
use crate::read::items::{ItemId, ItemKind, Type, Visibility};
use crate::term::{Kind, PRIMITIVES, Term};

const STANDARD_CRATES: [&str; 3] = ["std", "core", "alloc"];

/// The compiler turns these into instructions, so no call to one can be seen.
const INTRINSICS: [&str; 2] = ["intrinsics", "transmute"];

/// Aliases can lead to one another, and damaged items could hold a cycle.
const MAX_ALIASES: usize = 64;

/// On what ground a call counts as one to the target.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Claim<'t> {
    /// The callee is the target's own.
    Own,
    /// The same, in std. A dependency's call to it counts only if it `is_deep`.
    Standard { is_deep: bool },
    /// A facade re-exports the callee, so a caller may have come by it in another way.
    Reexported { facade: DefKey, origin: Extern<'t> },
    /// This crate declares the callee in an `extern` block, as any other may too.
    Declared(UnitId),
}

/// The items that a path covers. The workspace's own functions are left out where the path is
/// that of their definition, since a scope matches those by name.
#[derive(Default)]
pub struct Target<'t> {
    pub path: &'t str,
    /// Each covers all that lies under it.
    pub items: FxHashMap<Extern<'t>, FxHashMap<Vec<&'t str>, Claim<'t>>>,
    pub symbols: FxHashMap<&'t str, Claim<'t>>,
    /// Whether the path certainly names something that can be called, or that holds such things.
    pub is_real: bool,
    /// The function of std that it names, if only the compiler can tell that there is one.
    pub probe: Option<String>,
}

pub fn resolve<'t>(index: Index<'t>, path: &'t str) -> Target<'t> {
    let target = Target { path, ..Target::default() };
    let mut resolver = Resolver { index, names: index.everything.names, target, opened: FxHashSet::default() };
    let whole = path.strip_suffix("::");
    resolver.start(&whole.unwrap_or(path).split("::").collect::<Vec<_>>(), whole.is_none());
    resolver.target
}

/// The names through which a path can lead to a dependency, a re-export or a trait.
pub fn entrances(index: Index<'_>) -> BTreeSet<String> {
    let crates = index.crates;
    let mut found = BTreeSet::from(STANDARD_CRATES);
    for unit in crates.ids() {
        found.extend(crates.dependencies(unit).map(|(name, _)| name));
        found.extend([crates.root(unit).name, crates.invocation(unit).package()]);
    }
    for items in crates.workspace().filter_map(|unit| crates.items(unit)) {
        let is_reexport = |id: &ItemId| {
            matches!(items[*id].kind, ItemKind::Import(_) | ItemKind::Glob(_))
                && items[*id].visibility != Visibility::Private
        };
        found.extend(items.ids().filter(is_reexport).map(|id| items.name(items[id].parent)));
        found.extend(items.ids().filter(|id| matches!(items[*id].kind, ItemKind::Trait)).map(|id| items.name(id)));
    }
    found.into_iter().map(|name| name.replace('-', "_")).collect()
}

struct Resolver<'t> {
    index: Index<'t>,
    names: &'t Names<'t>,
    target: Target<'t>,
    /// Modules can re-export one another.
    opened: FxHashSet<DefKey>,
}

impl<'t> Resolver<'t> {
    /// A path starts at a crate, or at any module or trait of the workspace. As a scope may, a lone name can be
    /// a prefix of theirs.
    fn start(&mut self, path: &[&'t str], is_prefix: bool) {
        let ([first, rest @ ..], crates) = (path, self.index.crates) else { return };
        let wanted = first.replace('-', "_");
        let is_called = |unit: UnitId| {
            crates.root(unit).name == wanted || crates.invocation(unit).package().replace('-', "_") == wanted
        };
        let mut starts = Vec::new();
        let mut is_local = false;
        for (unit, scopes) in crates.workspace().filter_map(|unit| Some((unit, self.names.scopes(unit)?))) {
            let modules = scopes.items.ids().filter(|id| matches!(scopes.items[*id].kind, ItemKind::Module));
            let is_trait = |id: &ItemId| matches!(scopes.items[*id].kind, ItemKind::Trait);
            let traits = scopes.items.ids().filter(is_trait).filter(|id| scopes.items.name(*id) == *first);
            starts.extend(traits.map(|item| DefKey { unit, item }));
            for item in modules {
                let name = scopes.items.name(item);
                let is_it = if item == ItemId::ROOT { *first == "crate" || is_called(unit) } else { name == *first };
                is_local |= is_it || name.starts_with(first);
                if is_it || (is_prefix && rest.is_empty() && name.starts_with(first)) {
                    starts.push(DefKey { unit, item });
                }
            }
        }
        let direct = crates.workspace().flat_map(|unit| crates.dependencies(unit));
        let mut units: BTreeSet<_> =
            direct.filter(|(name, unit)| *name == wanted || is_called(*unit)).map(|(_, unit)| unit).collect();
        // A module named `core` or `http` is not meant for a crate that the workspace never asked for.
        if !is_local {
            units.extend(crates.ids().filter(|unit| is_called(*unit)));
        }
        for unit in units.into_iter().filter(|unit| self.names.scopes(*unit).is_some()) {
            let root = DefKey { unit, item: ItemId::ROOT };
            // No function's name has the name that a crate was given in a manifest.
            self.descend(Named::Item(root), rest, !is_called(unit));
        }
        for module in starts {
            self.descend(Named::Item(module), rest, false);
        }
        match (*first, rest) {
            _ if is_local && *first != "std" => {}
            ("core" | "alloc", []) => {
                self.add(ItemPath { krate: Extern::Standard(first), segments: Vec::new() }, None);
                self.target.is_real = true;
            }
            ("std" | "core" | "alloc", _) => self.standard(rest, None),
            (_, [_]) if PRIMITIVES.contains(first) => self.standard(path, None),
            _ => {}
        }
        // A target may have no `std`, and `std::str::parse` would be no method of `str`.
        if self.target.probe.is_some() && (STANDARD_CRATES.contains(first) || PRIMITIVES.contains(first)) {
            self.target.probe = Some(path.join("::"));
        }
    }

    /// Follows the rest of a path from an item. `is_renamed` says that the way there was through a re-export.
    fn descend(&mut self, named: Named<'t>, rest: &[&'t str], is_renamed: bool) {
        let def = match named {
            Named::Item(def) => def,
            Named::Foreign(path) => return self.foreign(path, rest, None),
        };
        let is_known_by_name = self.index.crates.is_workspace(def.unit) && !is_renamed;
        match (&self.names.item(def).kind, rest) {
            (ItemKind::Module | ItemKind::Foreign { .. }, []) if is_known_by_name => {
                self.add_symbols(def, Claim::Declared(def.unit));
                self.add_traits(def);
                self.open(def, def);
            }
            (ItemKind::Module, [name, rest @ ..]) => {
                for (inner, is_reexport) in self.members(def, name) {
                    self.descend(inner, rest, is_renamed || is_reexport);
                }
            }
            (ItemKind::Alias { .. }, _) => {
                if let Some(aliased) = self.aliased(def) {
                    self.descend(aliased, rest, true);
                }
            }
            // A trait's methods are named after the types that implement it.
            (kind, _) if is_known_by_name && !matches!(kind, ItemKind::Trait) => {}
            (_, []) => self.item(def, None),
            (ItemKind::Adt { .. } | ItemKind::Trait, [method]) => {
                self.add(self.path_of(def).child(method), None);
                self.target.is_real |= self.has_method(def, method);
            }
            _ => {}
        }
    }

    /// What a module has under a name, and whether by a re-export. A path may be a private one.
    fn members(&self, module: DefKey, name: &'t str) -> Vec<(Named<'t>, bool)> {
        let scopes = self.names.around(module);
        let mut found = Vec::new();
        for child in self.names.children(module).filter(|child| self.names.name(*child) == name) {
            match self.names.item(child).kind {
                ItemKind::Import(_) | ItemKind::ExternCrate(_) => {
                    found.extend(self.reexported(child).into_iter().map(|named| (named, true)));
                }
                _ => found.push((Named::Item(child), false)),
            }
        }
        if found.is_empty() {
            let has_name = |glob: DefKey| matches!(self.names.item(glob).kind, ItemKind::Glob(_));
            for namespace in [Namespace::Type, Namespace::Value] {
                // What a `pub(crate)` glob brings is not exported, so each is looked into.
                let mut targets = scopes.exported(module.item, &[name], namespace);
                for glob in self.names.children(module).filter(|child| has_name(*child) && self.is_visible(*child)) {
                    targets.extend(scopes.under(scopes.imported(glob.item, Namespace::Type), name, namespace));
                }
                found.extend(self.names.follow(module.unit, targets, namespace).map(|named| (named, true)));
            }
        }
        found
    }

    /// Whether an import is one that other modules can use. A workspace's `pub(crate) use` is.
    fn is_visible(&self, def: DefKey) -> bool {
        match self.names.item(def).visibility {
            Visibility::Public => true,
            Visibility::Restricted => self.index.crates.is_workspace(def.unit),
            Visibility::Private => false,
        }
    }

    /// What an import, a glob or an `extern crate` makes visible. A name can be both a type's and a function's.
    fn reexported(&self, def: DefKey) -> Vec<Named<'t>> {
        if !self.is_visible(def) {
            return Vec::new();
        }
        let scopes = self.names.around(def);
        let targets = |namespace| match self.names.item(def).kind {
            ItemKind::ExternCrate(_) => scopes.target(def.item).into_iter().collect(),
            _ => scopes.imported(def.item, namespace),
        };
        let follow = |namespace| self.names.follow(def.unit, targets(namespace), namespace);
        let mut found: Vec<_> = [Namespace::Type, Namespace::Value].into_iter().filter_map(follow).collect();
        found.dedup();
        found
    }

    /// The type that an alias stands for, if that has a name.
    fn aliased(&self, alias: DefKey) -> Option<Named<'t>> {
        let mut def = alias;
        for _ in 0..MAX_ALIASES {
            let ItemKind::Alias { ty } = &self.names.item(def).kind else { return Some(Named::Item(def)) };
            let Some(Type::Path(path)) = ty else { return None };
            let targets = self.names.around(def).written(def.item, path, path.segments.len());
            match self.names.follow(def.unit, targets, Namespace::Type)? {
                Named::Item(next) => def = next,
                foreign => return Some(foreign),
            }
        }
        None
    }

    /// Adds a whole item: the one that the path names, or else one that `facade` re-exports.
    fn item(&mut self, def: DefKey, facade: Option<DefKey>) {
        let claim = match self.names.item(def).kind {
            ItemKind::Module | ItemKind::Adt { .. } | ItemKind::Trait | ItemKind::Function { .. } => {
                self.add(self.path_of(def), facade)
            }
            ItemKind::Foreign { .. } => self.claim(Extern::Unit(def.unit), facade),
            ItemKind::Alias { .. } => return self.aliased(def).into_iter().for_each(|it| self.whole(it, facade)),
            _ => return,
        };
        self.target.is_real = true;
        self.add_symbols(def, if claim == Claim::Own { Claim::Declared(def.unit) } else { claim });
        if matches!(self.names.item(def).kind, ItemKind::Module) {
            self.open(def, facade.unwrap_or(def));
        }
    }

    fn whole(&mut self, named: Named<'t>, facade: Option<DefKey>) {
        match named {
            Named::Item(def) => self.item(def, facade),
            Named::Foreign(path) => self.foreign(path, &[], facade),
        }
    }

    /// Adds what a module and those inside it re-export from outside the facade.
    fn open(&mut self, module: DefKey, facade: DefKey) {
        if !self.opened.insert(module) {
            return;
        }
        for child in self.names.children(module) {
            let named = match self.names.item(child).kind {
                ItemKind::Import(_) | ItemKind::Glob(_) | ItemKind::ExternCrate(_) => self.reexported(child),
                _ if !self.is_visible(child) => continue,
                ItemKind::Module | ItemKind::Alias { .. } => vec![Named::Item(child)],
                _ => continue,
            };
            for named in named {
                match named {
                    Named::Item(def) if self.is_within(def, facade) => match self.names.item(def).kind {
                        ItemKind::Module => self.open(def, facade),
                        ItemKind::Alias { .. } => self.open_alias(def, facade),
                        _ => {}
                    },
                    _ => self.whole(named, Some(facade)),
                }
            }
        }
    }

    fn open_alias(&mut self, alias: DefKey, facade: DefKey) {
        match self.aliased(alias) {
            Some(Named::Item(def)) if self.is_within(def, facade) => {}
            Some(named) => self.whole(named, Some(facade)),
            None => {}
        }
    }

    fn is_within(&self, def: DefKey, outer: DefKey) -> bool {
        def.unit == outer.unit && self.names.around(def).items.ancestors(def.item).any(|id| id == outer.item)
    }

    /// Goes on from an item of std. One of a crate whose items have not been read waits for the next round.
    fn foreign(&mut self, path: Term<'t>, rest: &[&'t str], facade: Option<DefKey>) {
        if path.is_standard() {
            self.standard(&[&path.segments(), rest].concat(), facade);
        }
    }

    fn standard(&mut self, path: &[&'t str], facade: Option<DefKey>) {
        let terms = self.index.terms;
        let path = path.strip_prefix(&["primitive"]).unwrap_or(path);
        let is_constant = path.last().is_some_and(|name| !name.contains(char::is_lowercase));
        if is_constant || path.iter().any(|name| INTRINSICS.contains(name)) {
            return;
        }
        let public = |path: &[&'t str]| {
            let (item, is_listed) = self.names.in_std(library::root(terms, "std"), path);
            let alias = library::records(terms, &format!("alias {item}")).first().map(|record| record.ty(1).base());
            (alias.unwrap_or(item), is_listed)
        };
        let segments = |item: Term<'t>| if item.kind == Kind::Primitive { vec![item.name] } else { item.segments() };
        match (public(path), path) {
            ((item, true), _) if item.is_standard() => {
                // `hash_map` has `HashMap`, whose public path is another.
                for inner in library::contents(terms, item).filter(|inner| inner.is_standard()) {
                    self.add(ItemPath { krate: STD, segments: inner.segments() }, facade);
                }
                self.add(ItemPath { krate: STD, segments: item.segments() }, facade);
                self.target.is_real = true;
            }
            (_, [outer @ .., name]) => {
                self.add(ItemPath { krate: STD, segments: segments(public(outer).0) }.child(name), facade);
                // A variant's constructor is no call.
                if facade.is_none() && !name.starts_with(char::is_uppercase) {
                    self.target.probe = Some(format!("std::{}", path.join("::")));
                }
            }
            (_, []) => {}
        }
    }

    fn has_method(&self, def: DefKey, method: &'t str) -> bool {
        let view = self.index.everything;
        let declares = |outer: DefKey| self.names.member(outer, method, Namespace::Value);
        let is_function = |member: DefKey| matches!(self.names.item(member).kind, ItemKind::Function { .. });
        let (items, path) = (self.names.around(def).items, self.names.path(def));
        let in_impl = |item: ItemId| {
            let ItemKind::Impl { own: Type::Path(own), .. } = &items[item].kind else { return false };
            let is_declared = declares(def.with(item)).is_some_and(is_function);
            // To read a header may cost a run of the compiler, so most are ruled out by their text.
            if !is_declared && own.segments.last().is_none_or(|last| items.strings[last.name] != *path.name) {
                return false;
            }
            let (own, of_trait) = view.impls.header(def.with(item));
            own.base() == path && (is_declared || of_trait.is_some_and(|it| view.lower.declares(it, method)))
        };
        declares(def).is_some_and(is_function) || items.ids().any(in_impl)
    }

    fn path_of(&self, def: DefKey) -> ItemPath<'t> {
        ItemPath { krate: Extern::Unit(def.unit), segments: self.names.path(def).segments() }
    }

    fn claim(&self, origin: Extern<'t>, facade: Option<DefKey>) -> Claim<'t> {
        let is_own = |it: &DefKey| origin == Extern::Unit(it.unit) && !self.index.crates.is_workspace(it.unit);
        match facade.filter(|facade| !is_own(facade)) {
            Some(facade) => Claim::Reexported { facade, origin },
            None if matches!(origin, Extern::Standard(_)) => Claim::Standard { is_deep: true },
            None => Claim::Own,
        }
    }

    fn add(&mut self, path: ItemPath<'t>, facade: Option<DefKey>) -> Claim<'t> {
        let claim = self.claim(path.krate, facade);
        let known = self.target.items.entry(path.krate).or_default().entry(path.segments).or_insert(claim);
        if !matches!(claim, Claim::Reexported { .. }) {
            *known = claim;
        }
        claim
    }

    fn add_traits(&mut self, def: DefKey) {
        match self.names.item(def).kind {
            ItemKind::Trait => self.item(def, None),
            ItemKind::Module => self.names.children(def).for_each(|child| self.add_traits(child)),
            _ => {}
        }
    }

    /// A call to a C function names only its symbol.
    fn add_symbols(&mut self, def: DefKey, claim: Claim<'t>) {
        match self.names.item(def).kind {
            ItemKind::Foreign { symbol } => {
                self.target.symbols.entry(&self.names.around(def).items.strings[symbol]).or_insert(claim);
                self.target.is_real = true;
            }
            ItemKind::Module => self.names.children(def).for_each(|child| self.add_symbols(child, claim)),
            _ => {}
        }
    }
}
