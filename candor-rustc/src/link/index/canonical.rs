//! Gives the paths in MIR and in symbols the one form that each item has.
//!
//! MIR prints a crate's own items without its name, and another crate's by the shortest path that
//! reaches them. That may go through re-exports, and leaves out default arguments.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::impls::{Impls, Source};
use super::library;
use super::lower::Lower;
use super::names::{Named, Names};
use super::scopes::{Namespace, Target};
use crate::link::ids::{DefKey, UnitId};
use crate::read::items::{ItemId, ItemKind};
use crate::term::{Kind, Term, Terms, is_std, is_type_name};

pub struct Canonical<'t> {
    names: &'t Names<'t>,
    lower: &'t Lower<'t>,
    impls: &'t Impls<'t>,
    terms: &'t Terms<'t>,
    types: RefCell<FxHashMap<(UnitId, Term<'t>), Term<'t>>>,
}

/// A name in a path, with its arguments as they were printed.
#[derive(Clone, Copy)]
struct Segment<'t> {
    name: &'t str,
    arguments: &'t [Term<'t>],
}

impl<'t> Canonical<'t> {
    pub fn new(names: &'t Names<'t>, lower: &'t Lower<'t>, impls: &'t Impls<'t>) -> Self {
        Self { names, lower, impls, terms: names.terms, types: RefCell::default() }
    }

    /// A type that `from` printed or put in a symbol. What cannot be placed is a hole.
    pub fn ty(&self, ty: Term<'t>, from: UnitId) -> Term<'t> {
        if matches!(ty.kind, Kind::Primitive | Kind::Param | Kind::Hole | Kind::Anonymous) {
            return ty;
        }
        if let Some(known) = self.types.borrow().get(&(from, ty)) {
            return known;
        }
        let terms = self.terms;
        let canonical = match (ty.base().kind, ty.kids) {
            (Kind::Crate | Kind::Type, _) => self.path(ty, from, Namespace::Type, None),
            (Kind::Value, _) => terms.make(Kind::Function, "", 0, &[self.value(ty, from), terms.hole()]),
            // A symbol's closure keeps its id, by which its definition is found.
            (Kind::Closure | Kind::Shim, _) if ty.home().is_some_and(|root| root.number != 0) => ty,
            (Kind::Closure | Kind::Shim, _) => self.value(ty, from),
            (Kind::Function, [function, result]) => {
                terms.make(Kind::Function, "", 0, &[self.value(function, from), self.ty(result, from)])
            }
            (Kind::Future, _) => terms.map(ty, |function| self.value(function, from)),
            (Kind::Projection, [own, of_trait, arguments @ ..]) => {
                let own = self.ty(own, from);
                let head = vec![own, self.path(of_trait, from, Namespace::Type, Some(own))];
                terms.make(Kind::Projection, ty.name, 0, &[head, self.all(arguments, from)].concat())
            }
            _ => terms.map(ty, |kid| self.ty(kid, from)),
        };
        self.types.borrow_mut().insert((from, ty), canonical);
        canonical
    }

    /// A function, constant or closure, in the form that symbols have. A constructor comes out as a type.
    pub fn value(&self, path: Term<'t>, from: UnitId) -> Term<'t> {
        match path.base().kind {
            Kind::Closure | Kind::Shim => self.terms.map(path.base(), |parent| self.value(parent, from)),
            _ => self.path(path, from, Namespace::Value, None),
        }
    }

    fn all(&self, types: &[Term<'t>], from: UnitId) -> Vec<Term<'t>> {
        types.iter().map(|ty| self.ty(ty, from)).collect()
    }

    /// `own` is the type that a trait's path is a bound on.
    fn path(&self, path: Term<'t>, from: UnitId, namespace: Namespace, own: Option<Term<'t>>) -> Term<'t> {
        let query = Query { canonical: self, from, namespace, own };
        let (start, segments) = self.take_apart(path, from);
        let found = match (start.kind, start.kids) {
            (Kind::Crate, _) => query.rooted(start, &segments),
            (Kind::As, [own, of_trait]) | (Kind::Impl, [_, own, of_trait]) => {
                let own = self.ty(own, from);
                query.member(own, Some(self.path(of_trait, from, Namespace::Type, Some(own))), &segments)
            }
            (Kind::Impl, [_, own]) => query.member(self.ty(own, from), None, &segments),
            _ => query.member(self.ty(start, from), None, &segments),
        };
        found.unwrap_or_else(|| self.terms.hole())
    }

    /// Where a path starts, and its names from there. A crate's root is also the first name.
    fn take_apart(&self, path: Term<'t>, from: UnitId) -> (Term<'t>, Vec<Segment<'t>>) {
        let (mut term, mut segments, mut arguments) = (path, Vec::new(), &[][..]);
        loop {
            if term.kind == Kind::Generic {
                arguments = term.arguments();
            }
            term = term.base();
            match term.kind {
                // Items inside a closure are declared in its function. A symbol's constructor has no name.
                Kind::Closure | Kind::Shim => {}
                Kind::Type | Kind::Value if term.name.is_empty() => {}
                Kind::Type | Kind::Value | Kind::Crate => {
                    segments.push(Segment { name: term.name, arguments: std::mem::take(&mut arguments) })
                }
                Kind::Impl if self.is_argument(term, from) => {
                    arguments = self.terms.list(&[self.terms.leaf(Kind::Param, term.name)])
                }
                _ => break,
            }
            let Some(parent) = term.kids.first() else { break };
            term = parent;
        }
        segments.reverse();
        (term, segments)
    }

    /// Whether `<impl Trait>` after a path is a type's argument, and not an impl block in a module.
    fn is_argument(&self, block: Term<'t>, from: UnitId) -> bool {
        let [outer, _] = block.kids else { return false };
        let is_printed = !block.name.is_empty() && !outer.last().is_empty();
        let ty = if is_printed { self.ty(outer, from) } else { return false };
        match self.names.definitions(ty).first() {
            Some(def) => matches!(self.names.item(*def).kind, ItemKind::Adt { .. }),
            None => ty.is_path() && is_type_name(ty.last()),
        }
    }
}

/// One path, while it is being placed.
struct Query<'a, 't> {
    canonical: &'a Canonical<'t>,
    from: UnitId,
    namespace: Namespace,
    own: Option<Term<'t>>,
}

impl<'t> Query<'_, 't> {
    fn rooted(&self, root: Term<'t>, segments: &[Segment<'t>]) -> Option<Term<'t>> {
        let Canonical { names, terms, .. } = self.canonical;
        let (crates, rest) = (names.crates, &segments[1..]);
        let in_crate = |unit, segments, if_unseen| match names.scopes(unit) {
            Some(_) => self.among(unit, vec![ItemId::ROOT], segments),
            None => self.foreign(if_unseen, segments),
        };
        if root.number != 0 {
            return match crates.unit_of(root) {
                Some(unit) => in_crate(unit, rest, crates.root(unit)),
                None => self.foreign(library::root(terms, root.name), rest),
            };
        }
        let is_declared = names.scopes(self.from).is_some_and(|it| !it.declared(ItemId::ROOT, root.name).is_empty());
        let local = is_declared.then(|| self.among(self.from, vec![ItemId::ROOT], segments)).flatten();
        if rest.is_empty() {
            return local;
        }
        if is_std(root.name) {
            return local.or_else(|| self.foreign(library::root(terms, root.name), rest));
        }
        let units = crates.named(root.name, self.from).into_iter().filter(|unit| local.is_none() || names.sees(*unit));
        let foreign = units.into_iter().find_map(|unit| in_crate(unit, rest, names.spelt_root(unit)));
        match (local, foreign) {
            // A module has the name of a crate, and both have such an item.
            (Some(local), Some(foreign)) if local != foreign => None,
            _ => local.or(foreign),
        }
    }

    /// Goes on from any of these items. MIR cannot tell apart those in a module's several `const _`.
    fn among(&self, unit: UnitId, outer: Vec<ItemId>, segments: &[Segment<'t>]) -> Option<Term<'t>> {
        let names = self.canonical.names;
        let scopes = names.scopes(unit)?;
        let [segment, rest @ ..] = segments else { return None };
        let namespace = if rest.is_empty() { self.namespace } else { Namespace::Type };
        let mut declared: Vec<_> = outer.iter().flat_map(|id| scopes.declared(*id, segment.name)).copied().collect();
        // A function goes before a struct of the same name, and after a module.
        declared.retain(|id| !rest.is_empty() || scopes.is_in(*id, namespace));
        declared.sort_by_key(|id| scopes.is_in(*id, Namespace::Type) != (namespace == Namespace::Type));
        declared.dedup_by_key(|id| scopes.key(*id));
        let go_on = |targets: Vec<Target<'t>>| match names.follow(unit, targets, namespace)? {
            Named::Item(def) => self.item(def, *segment, rest),
            Named::Foreign(path) => self.foreign_item(path, *segment, rest),
        };
        // What another crate prints is what it can see, so a private namesake is not meant.
        let exported = || {
            let module =
                outer.first().filter(|id| unit != self.from && matches!(scopes.items[**id].kind, ItemKind::Module))?;
            go_on(scopes.exported(*module, &[segment.name], namespace))
        };
        let renamed = || go_on(scopes.renamed(*outer.first().filter(|_| unit != self.from)?, segment.name, namespace));
        exported().or_else(|| declared.into_iter().find_map(|id| go_on(vec![scopes.target(id)?]))).or_else(renamed)
    }

    /// Goes on from an item that `segment` named.
    fn item(&self, def: DefKey, segment: Segment<'t>, rest: &[Segment<'t>]) -> Option<Term<'t>> {
        let Canonical { names, lower, terms, .. } = self.canonical;
        let arguments = || self.canonical.all(segment.arguments, self.from);
        let is_adt = matches!(names.item(def).kind, ItemKind::Adt { .. });
        match rest {
            [] if names.around(def).is_in(def.item, Namespace::Type) => {
                Some(lower.with_defaults(names.path(def), arguments(), self.own))
            }
            [] => Some(terms.generic(names.path(def), &arguments())),
            [next, ..] if is_adt => {
                let own = lower.with_defaults(names.path(def), arguments(), None);
                let is_variant = !names.around(def).declared(def.item, next.name).is_empty();
                if is_variant { Some(own) } else { self.member(own, None, rest) }
            }
            _ => self.among(def.unit, vec![def.item], rest),
        }
    }

    /// Goes on from a module of std, or of a crate that is out of sight.
    fn foreign(&self, module: Term<'t>, segments: &[Segment<'t>]) -> Option<Term<'t>> {
        let names = self.canonical.names;
        let last = segments.iter().position(|segment| is_type_name(segment.name)).or(segments.len().checked_sub(1))?;
        let spelling: Vec<_> = segments[..=last].iter().map(|segment| segment.name).collect();
        let path =
            if module.is_standard() { names.in_std(module, &spelling).0 } else { names.spelt(module, &spelling) };
        self.foreign_item(path, segments[last], &segments[last + 1..])
    }

    fn foreign_item(&self, path: Term<'t>, segment: Segment<'t>, rest: &[Segment<'t>]) -> Option<Term<'t>> {
        let Canonical { lower, terms, .. } = self.canonical;
        let arguments = || self.canonical.all(segment.arguments, self.from);
        // Rows name C's lower-case types, which only the position tells from functions.
        let is_type = is_type_name(path.name) || (rest.is_empty() && self.namespace == Namespace::Type);
        match rest {
            [] if is_type => Some(lower.with_defaults(path, arguments(), self.own)),
            [] => Some(terms.generic(terms.make(Kind::Value, path.name, 0, path.kids), &arguments())),
            [variant] if is_type && is_type_name(variant.name) && variant.name.contains(char::is_lowercase) => {
                Some(lower.with_defaults(path, arguments(), None))
            }
            _ if is_type => self.member(lower.with_defaults(path, arguments(), None), None, rest),
            _ => self.foreign(path, rest),
        }
    }

    /// A method or an associated constant, or else an item that is written inside one.
    fn member(&self, own: Term<'t>, of_trait: Option<Term<'t>>, segments: &[Segment<'t>]) -> Option<Term<'t>> {
        let Canonical { names, impls, terms, .. } = self.canonical;
        let [member, rest @ ..] = segments else { return None };
        if rest.is_empty() && self.namespace == Namespace::Value {
            let named = own.principal().unwrap_or(own).base();
            let module = named.kids.first().copied().filter(|_| named.is_path()).unwrap_or(library::root(terms, "std"));
            let parent = match of_trait {
                Some(of_trait) => terms.make(Kind::As, "", 0, &[own, of_trait]),
                None => terms.make(Kind::Impl, "", 0, &[module, own]),
            };
            let arguments = self.canonical.all(member.arguments, self.from);
            return Some(terms.generic(terms.make(Kind::Value, member.name, 0, &[parent]), &arguments));
        }
        let in_impl = |source| match source {
            Source::Item(def) => self.among(def.unit, vec![def.item], segments),
            Source::Standard(_) => None,
        };
        let mut found: Vec<_> =
            impls.written(own, of_trait, member.name).iter().filter_map(|it| in_impl(it.source)).collect();
        found.dedup();
        let in_trait = || {
            let def = *names.definitions(of_trait?).first()?;
            self.among(def.unit, vec![def.item], segments)
        };
        // Nothing is known of what lies inside a method that is out of sight, beyond whose it is.
        let unseen = || {
            let units = impls.units(own, of_trait);
            let root = match units.iter().find(|unit| !names.sees(**unit)) {
                Some(unit) => names.spelt_root(*unit),
                None => units.is_empty().then(|| library::root(terms, "std"))?,
            };
            self.foreign(root, rest)
        };
        match found[..] {
            [only] => Some(only),
            [] => in_trait().or_else(unseen),
            _ => None,
        }
    }
}
