//! Turns the types and bounds that source writes into canonical terms.

use std::cell::Cell;

use super::library;
use super::names::{Named, Names};
use super::scopes::Namespace;
use crate::link::ids::DefKey;
use crate::link::traits;
use crate::link::types::{Bindings, positional};
use crate::read::items::{ItemKind, Path, Segment, Type};
use crate::read::strings::Str;
use crate::term::{Kind, PRIMITIVES, Term, Terms};

/// Aliases and bounds lead to one another. Real chains are short, and damaged source could hold a cycle.
const MAX_INDIRECTION: u32 = 64;

/// `Type: Trait`.
pub type Predicate<'t> = (Term<'t>, Term<'t>);

pub struct Lower<'t> {
    names: &'t Names<'t>,
    terms: &'t Terms<'t>,
    depth: Cell<u32>,
}

impl<'t> Lower<'t> {
    pub fn new(names: &'t Names<'t>) -> Self {
        Self { names, terms: names.terms, depth: Cell::new(0) }
    }

    /// An item's own type and const parameters.
    pub fn parameters(&self, def: DefKey) -> Vec<Term<'t>> {
        let parameters = &self.names.item(def).generics.parameters;
        parameters.iter().map(|(name, _)| self.terms.leaf(Kind::Param, self.text(def, *name))).collect()
    }

    /// The item, and the impl or trait whose generics it shares.
    pub fn generic_scopes(&self, def: DefKey) -> impl Iterator<Item = DefKey> + use<> {
        let parent = self.names.parent(def);
        [def].into_iter().chain(self.names.item(parent).has_members().then_some(parent))
    }

    /// An item's own bounds.
    pub fn predicates(&self, def: DefKey) -> Vec<Predicate<'t>> {
        let lower = |(ty, of_trait): &(Type, Path)| {
            let ty = self.ty(def, ty);
            (ty, self.bound(def, of_trait, Some(ty)))
        };
        self.names.item(def).generics.bounds.iter().map(lower).collect()
    }

    /// A type as it is written in an item.
    pub fn ty(&self, def: DefKey, ty: &Type) -> Term<'t> {
        let terms = self.terms;
        let all = |types: &[Type]| types.iter().map(|ty| self.ty(def, ty)).collect::<Vec<_>>();
        let bounds = |paths: &[Path]| paths.iter().map(|path| self.bound(def, path, None)).collect::<Vec<_>>();
        match ty {
            Type::Path(path) => self.deeper(|| self.type_path(def, path)).unwrap_or_else(|| terms.hole()),
            Type::Projection { own, of_trait, name } => {
                let own = self.ty(def, own);
                let of_trait = of_trait.as_ref().map(|path| self.bound(def, path, Some(own)));
                self.projection(def, own, of_trait, name)
            }
            Type::Ref(sign, pointee) => terms.make(Kind::Ref, self.text(def, *sign), 0, &[self.ty(def, pointee)]),
            Type::Slice(element, None) => terms.make(Kind::Slice, "", 0, &[self.ty(def, element)]),
            Type::Slice(element, Some(length)) => {
                terms.make(Kind::Slice, "", 0, &[self.ty(def, element), self.ty(def, length)])
            }
            Type::Tuple(parts) => terms.make(Kind::Tuple, "", 0, &all(parts)),
            Type::FnPointer(parts) => terms.make(Kind::FnPointer, "", 0, &all(parts)),
            Type::Dyn(paths) => {
                let mut bounds = bounds(paths);
                bounds.sort_by_key(|bound| traits::is_auto(bound));
                terms.make(Kind::Dyn, "", 0, &bounds)
            }
            Type::Opaque(paths) => terms.make(Kind::Hole, "_", 0, &bounds(paths)),
            Type::Literal(text) => terms.leaf(Kind::Primitive, self.text(def, *text)),
            Type::Unknown => terms.hole(),
        }
    }

    /// A trait as it is written in an item, as a bound on `own` if that is given.
    pub fn bound(&self, def: DefKey, path: &Path, own: Option<Term<'t>>) -> Term<'t> {
        let (Some(base), Some(last)) = (self.base(def, path), path.segments.last()) else { return self.terms.hole() };
        self.with_defaults(base, self.arguments(def, last), own)
    }

    /// The item that a path names, without its arguments.
    pub fn base(&self, def: DefKey, path: &Path) -> Option<Term<'t>> {
        Some(match self.resolve(def, path)? {
            Named::Item(found) => self.names.path(found),
            Named::Foreign(path) => path,
        })
    }

    /// A type or trait with these arguments, and the defaults of those that are left out.
    pub fn with_defaults(&self, base: Term<'t>, arguments: Vec<Term<'t>>, own: Option<Term<'t>>) -> Term<'t> {
        let (fixed, mut arguments): (Vec<_>, Vec<_>) = arguments.into_iter().partition(|it| it.kind == Kind::Binding);
        // The table leaves allocators out.
        arguments.retain(|argument| !(base.is_standard() && traits::is(argument, "Global")));
        let declared = self.declared_parameters(base, arguments.len());
        let mut bindings = Bindings::default();
        bindings.bind(self.own(), own.unwrap_or_else(|| self.terms.hole()));
        for (at, (parameter, default)) in declared.into_iter().enumerate() {
            if at == arguments.len() {
                let Some(default) = default else { break };
                arguments.push(bindings.apply(self.terms, default));
            }
            bindings.bind(parameter, arguments[at]);
        }
        self.terms.generic(base, &[arguments, fixed].concat())
    }

    /// A type's or trait's parameters, with the defaults of those from `given` on.
    fn declared_parameters(&self, base: Term<'t>, given: usize) -> Vec<(Term<'t>, Option<Term<'t>>)> {
        if base.is_standard() {
            let records =
                ["type", "trait"].into_iter().flat_map(|kind| library::records(self.terms, &format!("{kind} {base}")));
            return records.flat_map(|record| record.named(0)).collect();
        }
        let Some(&def) = self.names.definitions(base).first() else { return Vec::new() };
        let defaults = self.names.item(def).generics.parameters.iter().enumerate();
        let defaults =
            defaults.map(|(at, (_, default))| default.as_ref().filter(|_| at >= given).map(|ty| self.ty(def, ty)));
        self.parameters(def).into_iter().zip(defaults).collect()
    }

    /// What implementing a trait implies: its supertraits, and the bounds of its associated types.
    pub fn implied(&self, own: Term<'t>, of_trait: Term<'t>) -> Vec<Predicate<'t>> {
        let (parameters, predicates) = match self.names.definitions(of_trait).first() {
            Some(&def) => {
                let types =
                    self.names.children(def).filter(|it| matches!(self.names.item(*it).kind, ItemKind::Alias { .. }));
                (self.parameters(def), [def].into_iter().chain(types).flat_map(|def| self.predicates(def)).collect())
            }
            None => match self.standard_trait(of_trait) {
                Some(record) => (record.parameters(0), record.predicates(1)),
                None => return Vec::new(),
            },
        };
        let mut bindings = Bindings::of(&parameters, &positional(of_trait));
        bindings.bind(self.own(), own);
        let on_self = predicates.into_iter().filter(|(ty, _)| *ty == self.own() || ty.kind == Kind::Projection);
        on_self.map(|(ty, bound)| (bindings.apply(self.terms, ty), bindings.apply(self.terms, bound))).collect()
    }

    /// A trait, then all that it builds on.
    pub fn with_supertraits(&self, own: Term<'t>, of_trait: Term<'t>) -> Vec<Term<'t>> {
        let (mut all, mut next) = (vec![of_trait], 0);
        while let Some(&of_trait) = all.get(next).filter(|_| next < MAX_INDIRECTION as usize) {
            next += 1;
            for bound in self.supertraits(own, of_trait) {
                if !all.contains(&bound) {
                    all.push(bound);
                }
            }
        }
        all
    }

    fn supertraits(&self, own: Term<'t>, of_trait: Term<'t>) -> Vec<Term<'t>> {
        let Some(&def) = self.names.definitions(of_trait).first() else {
            return self
                .implied(own, of_trait)
                .into_iter()
                .filter(|(ty, _)| *ty == own)
                .map(|(_, bound)| bound)
                .collect();
        };
        let mut bindings = Bindings::of(&self.parameters(def), &positional(of_trait));
        bindings.bind(self.own(), own);
        let bounds = self.bounds_on(def, "Self").map(|path| self.bound(def, path, Some(self.own())));
        bounds.map(|bound| bindings.apply(self.terms, bound)).collect()
    }

    pub fn standard_trait(&self, of_trait: Term<'t>) -> Option<library::Record<'t>> {
        let key = of_trait.is_standard().then(|| format!("trait {}", of_trait.base()))?;
        library::records(self.terms, &key).first().copied()
    }

    /// Whether a trait itself has a member of this name.
    pub fn declares(&self, of_trait: Term<'t>, name: &'t str) -> bool {
        match self.standard_trait(of_trait) {
            Some(record) => record.list(2).chain(record.list(3)).any(|member| member == name),
            None => self
                .names
                .definitions(of_trait)
                .iter()
                .any(|def| !self.names.around(*def).declared(def.item, name).is_empty()),
        }
    }

    /// Whether a trait, or one that it builds on, has this member. No argument is read, as one may be
    /// the very projection that is being worked out.
    fn inherits(&self, of_trait: Term<'t>, name: &'t str) -> bool {
        let in_supertrait = || match self.names.definitions(of_trait).first() {
            Some(&def) => {
                self.bounds_on(def, "Self").filter_map(|path| self.base(def, path)).any(|it| self.inherits(it, name))
            }
            None => self.supertraits(self.own(), of_trait).into_iter().any(|it| self.inherits(it, name)),
        };
        self.declares(of_trait, name) || self.deeper(|| Some(in_supertrait())) == Some(true)
    }

    /// The traits that an item's generics ask of a parameter.
    fn bounds_on(&self, def: DefKey, parameter: &str) -> impl Iterator<Item = &'t Path> {
        let is_it = move |ty: &Type| match ty {
            Type::Path(Path { segments, .. }) => segments.len() == 1 && self.text(def, segments[0].name) == parameter,
            _ => false,
        };
        self.names.item(def).generics.bounds.iter().filter(move |(ty, _)| is_it(ty)).map(|(_, path)| path)
    }

    /// `Self`, as a parameter.
    pub fn own(&self) -> Term<'t> {
        self.terms.leaf(Kind::Param, "Self")
    }

    fn type_path(&self, def: DefKey, path: &Path) -> Option<Term<'t>> {
        let [first, rest @ ..] = path.segments.as_slice() else { return None };
        let name = self.text(def, first.name);
        if let Some(parameter) = self.parameter(def, name).filter(|_| !path.global) {
            let [next, rest @ ..] = rest else { return Some(parameter) };
            let ty = self.projection(def, parameter, self.declaring(def, name, parameter, next), next);
            return Some(rest.iter().fold(ty, |own, name| self.projection(def, own, None, name)));
        }
        let primitive = (rest.is_empty() && PRIMITIVES.contains(&name)).then(|| self.terms.leaf(Kind::Primitive, name));
        let arguments = || self.arguments(def, &path.segments[path.segments.len() - 1]);
        match self.resolve(def, path) {
            Some(Named::Item(found)) => match &self.names.item(found).kind {
                ItemKind::Adt { .. } => Some(self.with_defaults(self.names.path(found), arguments(), None)),
                ItemKind::Alias { ty: Some(ty) } => {
                    let given = self.with_defaults(self.names.path(found), arguments(), None);
                    Some(Bindings::of(&self.parameters(found), given.arguments()).apply(self.terms, self.ty(found, ty)))
                }
                // Before the 2021 edition, `dyn` could be left out.
                ItemKind::Trait => Some(self.terms.make(Kind::Dyn, "", 0, &[self.bound(def, path, None)])),
                _ => primitive,
            },
            Some(Named::Foreign(found)) if primitive.is_none() => Some(self.foreign_type(found, arguments())),
            _ => primitive,
        }
    }

    fn foreign_type(&self, base: Term<'t>, arguments: Vec<Term<'t>>) -> Term<'t> {
        if let Some(alias) = library::records(self.terms, &format!("alias {base}")).first() {
            return Bindings::of(&alias.parameters(0), &arguments).apply(self.terms, alias.ty(1));
        }
        let ty = self.with_defaults(base, arguments, None);
        if self.standard_trait(base).is_some() { self.terms.make(Kind::Dyn, "", 0, &[ty]) } else { ty }
    }

    /// What a name means in an item, if it is `Self` or a parameter.
    fn parameter(&self, def: DefKey, name: &str) -> Option<Term<'t>> {
        self.generic_scopes(def).find_map(|scope| {
            let item = self.names.item(scope);
            match &item.kind {
                ItemKind::Impl { own, .. } if name == "Self" => Some(self.ty(scope, own)),
                ItemKind::Trait if name == "Self" => Some(self.own()),
                ItemKind::Adt { .. } if name == "Self" => {
                    Some(self.terms.generic(self.names.path(scope), &self.parameters(scope)))
                }
                _ => {
                    let is_declared = item.generics.parameters.iter().any(|(it, _)| self.text(scope, *it) == name);
                    is_declared.then(|| self.terms.leaf(Kind::Param, name))
                }
            }
        })
    }

    /// The bound that gives `T::Name` its meaning.
    fn declaring(&self, def: DefKey, parameter: &str, own: Term<'t>, member: &Segment) -> Option<Term<'t>> {
        let name = self.text(def, member.name);
        let has_it = |scope: DefKey, path: &Path| self.base(scope, path).is_some_and(|base| self.inherits(base, name));
        self.generic_scopes(def).find_map(|scope| {
            let implemented = match &self.names.item(scope).kind {
                ItemKind::Trait if parameter == "Self" && self.inherits(self.names.path(scope), name) => {
                    return Some(self.terms.generic(self.names.path(scope), &self.parameters(scope)));
                }
                ItemKind::Impl { of_trait, .. } if parameter == "Self" => of_trait.as_ref(),
                _ => None,
            };
            let path =
                implemented.into_iter().chain(self.bounds_on(scope, parameter)).find(|path| has_it(scope, path))?;
            // What the bound fixes may mention the projection again, and is not needed.
            let written = path.segments.last()?.arguments.iter().map(|ty| self.ty(scope, ty));
            Some(self.with_defaults(self.base(scope, path)?, written.collect(), Some(own)))
        })
    }

    fn projection(&self, def: DefKey, own: Term<'t>, bound: Option<Term<'t>>, member: &Segment) -> Term<'t> {
        let name = self.text(def, member.name);
        let declaring = |bound| match self.declares(bound, name) {
            true => Some(bound),
            false => self.with_supertraits(own, bound).into_iter().find(|it| self.declares(it, name)),
        };
        let of_trait =
            bound.and_then(declaring).map_or(self.terms.hole(), |it| self.terms.generic(it.base(), &positional(it)));
        self.terms.make(Kind::Projection, name, 0, &[vec![own, of_trait], self.arguments(def, member)].concat())
    }

    fn arguments(&self, def: DefKey, segment: &Segment) -> Vec<Term<'t>> {
        let fixed = segment.bindings.iter();
        let fixed =
            fixed.map(|(name, ty)| self.terms.make(Kind::Binding, self.text(def, *name), 0, &[self.ty(def, ty)]));
        segment.arguments.iter().map(|ty| self.ty(def, ty)).chain(fixed).collect()
    }

    fn resolve(&self, def: DefKey, path: &Path) -> Option<Named<'t>> {
        let targets = self.names.around(def).written(def.item, path, path.segments.len());
        self.names.follow(def.unit, targets, Namespace::Type)
    }

    fn text(&self, def: DefKey, text: Str) -> &'t str {
        &self.names.around(def).items.strings[text]
    }

    fn deeper<T>(&self, lower: impl FnOnce() -> Option<T>) -> Option<T> {
        self.depth.set(self.depth.get() + 1);
        let found = if self.depth.get() <= MAX_INDIRECTION { lower() } else { None };
        self.depth.set(self.depth.get() - 1);
        found
    }
}
