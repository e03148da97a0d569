//! The types in MIR bodies, in canonical form: each item has one path, and all its arguments.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::bodies::{Bodies, Body};
use super::canonical::Canonical;
use super::impls::Impls;
use super::lower::Lower;
use super::names::Names;
use super::scopes::Namespace;
use crate::link::ids::{DefKey, Owner, UnitId};
use crate::read::items::{ItemId, ItemKind};
use crate::read::mir::{self, Operand, Place};
use crate::read::strings::Str;
use crate::term::{Kind, Term, Terms, holds, printed_path, printed_type};

/// All that is known of items and bodies from within one [`Sight`](super::names::Sight).
pub struct View<'t> {
    pub terms: &'t Terms<'t>,
    pub names: &'t Names<'t>,
    pub lower: &'t Lower<'t>,
    pub impls: &'t Impls<'t>,
    pub bodies: &'t Bodies<'t>,
    pub canonical: Canonical<'t>,
    read: RefCell<FxHashMap<(UnitId, Str, Namespace), Term<'t>>>,
    /// Whether a body has a parameter with the name of a type at its crate's root.
    shadows: RefCell<FxHashMap<Body<'t>, bool>>,
}

/// A `dyn` value or function pointer that a body makes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Coercion<'t> {
    pub concrete: Term<'t>,
    pub erased: Term<'t>,
    /// Whether it is made from a reference, through which nothing is dropped.
    pub is_borrowed: bool,
}

impl<'t> View<'t> {
    pub fn new(names: &'t Names<'t>, lower: &'t Lower<'t>, impls: &'t Impls<'t>, bodies: &'t Bodies<'t>) -> Self {
        let canonical = Canonical::new(names, lower, impls);
        Self {
            terms: names.terms,
            names,
            lower,
            impls,
            bodies,
            canonical,
            read: RefCell::default(),
            shadows: RefCell::default(),
        }
    }

    pub fn ty(&self, body: Body<'t>, text: Str) -> Term<'t> {
        self.read(body, text, Namespace::Type)
    }

    /// The path of a function or constant.
    pub fn path(&self, body: Body<'t>, text: Str) -> Term<'t> {
        self.read(body, text, Namespace::Value)
    }

    /// The types of a body's result and parameters.
    pub fn signature(&self, body: Body<'t>) -> impl Iterator<Item = Term<'t>> {
        body.mir.signature.iter().map(move |ty| self.ty(body, *ty))
    }

    pub fn result(&self, body: Body<'t>) -> Term<'t> {
        self.ty(body, body.mir.signature[0])
    }

    pub fn place_type(&self, body: Body<'t>, place: &Place) -> Term<'t> {
        let peel = |ty: Term<'t>, _| match ty.kind {
            Kind::Ref | Kind::Slice => ty.kids[0],
            _ => ty.arguments().first().copied().unwrap_or_else(|| self.terms.hole()),
        };
        (0..place.peels).fold(self.ty(body, place.ty), peel)
    }

    /// An operand's type. A literal's is not printed, and is a hole.
    pub fn operand_type(&self, body: Body<'t>, operand: &Operand) -> Term<'t> {
        match operand {
            Operand::Place(place) => self.place_type(body, place),
            Operand::Empty(ty) => self.ty(body, *ty),
            Operand::Item(path) => self.terms.make(Kind::Function, "", 0, &[self.path(body, *path), self.terms.hole()]),
            _ => self.terms.hole(),
        }
    }

    /// The type of a constant without size, which is printed as its value.
    pub fn constant_type(&self, body: Body<'t>, constant: &str) -> Term<'t> {
        if let Some(ty) = constant.strip_prefix("ZeroSized: ") {
            return self.parse(body, ty, Namespace::Type);
        }
        if let Some(parts) = mir::elements(constant) {
            let parts: Vec<_> = parts.map(|part| self.constant_type(body, part)).collect();
            return self.terms.make(Kind::Tuple, "", 0, &parts);
        }
        let path = match self.parse(body, mir::constant_path(constant), Namespace::Value) {
            // A struct with braces is printed by its type's name.
            path if path.kind == Kind::Hole => self.parse(body, mir::constant_path(constant), Namespace::Type),
            path => path,
        };
        match self.names.definitions(path).first().map(|def| (*def, &self.names.item(*def).kind)) {
            Some((def, ItemKind::Constant { ty, .. })) => self.lower.ty(def, ty),
            _ if path.base().kind == Kind::Type => path,
            _ => self.terms.hole(),
        }
    }

    pub fn coercion(&self, body: Body<'t>, number: u32) -> Option<Coercion<'t>> {
        let (from, to) = body.mir.coercions.get(number as usize)?;
        let (mut concrete, mut erased) = (self.ty(body, *from), self.ty(body, *to));
        let is_borrowed = erased.name.starts_with('&');
        // What is unsized lies behind the pointer, as the last argument of any wrappers.
        while !matches!(erased.kind, Kind::Dyn | Kind::FnPointer) {
            let inner = |ty: Term<'t>| if ty.kind == Kind::Ref { ty.kids } else { ty.arguments() };
            let at =
                inner(erased).iter().position(|ty| ty.holds(holds::INDIRECT)).filter(|_| erased.kind != Kind::Slice)?;
            (concrete, erased) =
                (inner(concrete).get(at).copied().unwrap_or_else(|| self.terms.hole()), inner(erased)[at]);
        }
        Some(Coercion { concrete, erased, is_borrowed })
    }

    pub fn coercions(&self, body: Body<'t>) -> impl Iterator<Item = Coercion<'t>> {
        (0..body.mir.coercions.len() as u32).filter_map(move |number| self.coercion(body, number))
    }

    /// The type parameters that a body can use, its impl's or trait's included.
    pub fn parameters(&self, body: Body<'t>) -> Vec<Term<'t>> {
        let scopes = self.item_of(body).into_iter().flat_map(|def| self.lower.generic_scopes(def));
        let own = |def| matches!(self.names.item(def).kind, ItemKind::Trait).then(|| self.lower.own());
        scopes.flat_map(|def| self.lower.parameters(def).into_iter().chain(own(def))).collect()
    }

    pub fn is_own_union(&self, ty: Term<'t>) -> bool {
        let is_union = |def: &DefKey| matches!(self.names.item(*def).kind, ItemKind::Adt { is_union: true, .. });
        self.names.crates.owner(ty) == Owner::Workspace && self.names.definitions(ty).iter().any(is_union)
    }

    /// The item of a body, or of the function that a closure is in.
    pub fn item_of(&self, body: Body<'t>) -> Option<DefKey> {
        body.named().def.filter(|def| self.names.scopes(def.unit).is_some())
    }

    fn read(&self, body: Body<'t>, text: Str, namespace: Namespace) -> Term<'t> {
        let shadows = *self.shadows.borrow_mut().entry(body).or_insert_with(|| {
            self.parameters(body).iter().any(|parameter| self.is_at_root(body.unit, parameter.name))
        });
        let key = (body.unit, text, namespace);
        if let Some(known) = self.read.borrow().get(&key).filter(|_| !shadows) {
            return known;
        }
        let term = self.parse(body, body.text(text), namespace);
        if !shadows {
            self.read.borrow_mut().insert(key, term);
        }
        term
    }

    fn parse(&self, body: Body<'t>, text: &str, namespace: Namespace) -> Term<'t> {
        let is_parameter = |name: &str| {
            let name = self.terms.leaf(Kind::Param, name);
            !self.is_at_root(body.unit, name.name) || self.parameters(body).contains(&name)
        };
        match namespace {
            Namespace::Type => self.canonical.ty(printed_type(self.terms, text, &is_parameter), body.unit),
            Namespace::Value => self.canonical.value(printed_path(self.terms, text, &is_parameter), body.unit),
        }
    }

    fn is_at_root(&self, unit: UnitId, name: &'t str) -> bool {
        let Some(scopes) = self.names.scopes(unit) else { return false };
        scopes.declared(ItemId::ROOT, name).iter().any(|id| matches!(scopes.items[*id].kind, ItemKind::Adt { .. }))
    }
}
