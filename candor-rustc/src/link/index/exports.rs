//! What code outside a library can call, and which `dyn` values it can put in.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::bodies::Body;
use super::scopes::{Namespace, Target};
use super::view::View;
use crate::link::ids::{DefKey, UnitId};
use crate::link::traits;
use crate::link::types::{alike, positional};
use crate::read::items::{ItemId, ItemKind, Visibility};
use crate::term::{Kind, Term, holds};
use crate::unit::Unit;

/// Standard types that give their owner a value, and no way to put another where the library will find it.
#[rustfmt::skip]
const OUTWARD: [&str; 14] = [
    "Box", "Pin", "Arc", "Rc", "Option", "Result", "Vec", "VecDeque", "HashMap", "BTreeMap", "Poll", "Iter", "IntoIter", "Cow",
];

#[derive(Default)]
pub struct Exports<'t> {
    /// The libraries that have users outside the workspace.
    libraries: Vec<UnitId>,
    reachable: FxHashSet<DefKey>,
    /// The `dyn` and function pointer types that an outsider can supply, by their principal trait's name.
    open: FxHashMap<&'t str, Vec<Term<'t>>>,
}

impl<'t> Exports<'t> {
    pub fn new(view: &View<'t>, closed: &BTreeSet<usize>) -> Self {
        let crates = view.names.crates;
        let is_open = |unit: &Unit| unit.is_library() && unit.package.is_some_and(|it| !closed.contains(&it));
        let libraries = crates.workspace().filter(|unit| is_open(crates.unit(*unit))).collect();
        let mut exports = Self { libraries, ..Self::default() };
        for unit in exports.libraries.clone() {
            let mut search = Search::new(view, unit, &mut exports);
            search.run();
            search.open_kept_references();
            search.open_aliased_fields();
        }
        exports
    }

    pub fn has_users(&self, unit: UnitId) -> bool {
        self.libraries.contains(&unit)
    }

    /// Whether another Rust crate can call a function. One without an item is taken to be.
    pub fn has(&self, body: Body<'t>) -> bool {
        self.has_users(body.unit)
            && body.is_function()
            && !body.is_closure()
            && body.def.is_none_or(|def| self.reachable.contains(&def))
    }

    /// Whether an outsider can name all of the workspace's types and traits that a type mentions.
    pub fn can_implement(&self, view: &View<'t>, ty: Term<'t>) -> bool {
        let is_hidden = |part: Term<'t>| {
            let definitions = if part.kind == Kind::Type { view.names.definitions(part) } else { Vec::new() };
            definitions
                .iter()
                .any(|def| !matches!(view.names.item(*def).kind, ItemKind::Module) && !self.reachable.contains(def))
        };
        !ty.any(is_hidden)
    }

    /// The types like this one that an outsider can supply.
    pub fn open_namesakes(&self, ty: Term<'t>) -> &[Term<'t>] {
        self.open.get(principal_name(ty)).map_or(&[], Vec::as_slice)
    }
}

pub fn principal_name(ty: Term<'_>) -> &str {
    ty.principal().filter(|principal| !traits::is_auto(principal)).map_or("", |principal| principal.last())
}

/// Follows one library's public names, and the types that those lead to.
struct Search<'a, 't> {
    view: &'a View<'t>,
    unit: UnitId,
    exports: &'a mut Exports<'t>,
    pending: Vec<DefKey>,
    /// Impls, by an item in their header that is not reachable so far.
    waiting: FxHashMap<DefKey, Vec<DefKey>>,
    /// The `dyn` types that exported functions borrow.
    lent: Vec<Term<'t>>,
    /// The types that the library erases, by the trait that it erases them to.
    erased: FxHashMap<Term<'t>, Vec<Term<'t>>>,
}

impl<'a, 't> Search<'a, 't> {
    fn new(view: &'a View<'t>, unit: UnitId, exports: &'a mut Exports<'t>) -> Self {
        let mut erased: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let is_own =
            |body: &&Body<'t>| body.mir.coercions.iter().any(|(_, to)| !body.text(*to).contains("dyn std::fmt::"));
        for coercion in view.bodies.of_unit(unit).all.iter().filter(is_own).flat_map(|body| view.coercions(body)) {
            if let Some(of_trait) = coercion.erased.principal().filter(|it| view.names.crates.unit_of(it) == Some(unit))
            {
                erased.entry(of_trait.base()).or_default().push(coercion.concrete);
            }
        }
        Self { view, unit, exports, pending: Vec::new(), waiting: FxHashMap::default(), lent: Vec::new(), erased }
    }

    fn run(&mut self) {
        let Some(scopes) = self.view.names.scopes(self.unit) else { return };
        let root = DefKey { unit: self.unit, item: ItemId::ROOT };
        self.reach(root);
        let impls = scopes.items.ids().filter(|id| matches!(scopes.items[*id].kind, ItemKind::Impl { .. }));
        impls.for_each(|id| self.try_impl(root.with(id)));
        while let Some(def) = self.pending.pop() {
            self.visit(def);
            self.waiting.remove(&def).into_iter().flatten().for_each(|waiting| self.try_impl(waiting));
        }
    }

    fn reach(&mut self, def: DefKey) {
        if def.unit == self.unit && self.exports.reachable.insert(def) {
            self.pending.push(def);
        }
    }

    /// An impl can be used once every item of this crate in its header can.
    fn try_impl(&mut self, def: DefKey) {
        let (own, of_trait) = self.view.impls.header(def);
        let mentioned = [own].into_iter().chain(of_trait).flat_map(|ty| self.own_items(ty));
        match mentioned.into_iter().find(|item| !self.exports.reachable.contains(item)) {
            Some(missing) => self.waiting.entry(missing).or_default().push(def),
            None => self.reach(def),
        }
    }

    fn own_items(&self, ty: Term<'t>) -> Vec<DefKey> {
        let mut found = Vec::new();
        ty.walk(&mut |part| {
            if part.kind == Kind::Type && self.view.names.crates.unit_of(part) == Some(self.unit) {
                found.extend(self.view.names.definitions(part));
            }
            // A function's or future's path is no type that it gives away.
            !matches!(part.kind, Kind::Type | Kind::Future | Kind::Value)
        });
        found
    }

    fn visit(&mut self, def: DefKey) {
        let (view, names) = (self.view, self.view.names);
        let is_public = |def: &DefKey| names.item(*def).visibility == Visibility::Public;
        for (ty, bound) in view.lower.predicates(def) {
            self.comes_in(ty);
            self.comes_in(bound);
        }
        match &names.item(def).kind {
            ItemKind::Module => names.children(def).filter(is_public).for_each(|child| self.name(child)),
            ItemKind::Trait => names.children(def).for_each(|member| self.reach(member)),
            ItemKind::Impl { .. } => {
                let (_, of_trait) = view.impls.header(def);
                of_trait.into_iter().flat_map(positional).for_each(|ty| self.comes_in(ty));
                names
                    .children(def)
                    .filter(|it| of_trait.is_some() || is_public(it))
                    .for_each(|member| self.reach(member));
            }
            ItemKind::Adt { fields, .. } => fields
                .iter()
                .filter(|field| field.is_public)
                .for_each(|field| self.comes_in(view.lower.ty(def, &field.ty))),
            ItemKind::Alias { ty: Some(ty) } => self.gives(view.lower.ty(def, ty)),
            ItemKind::Constant { ty, .. } => {
                let ty = view.bodies.of_item(def).map_or_else(|| view.lower.ty(def, ty), |body| view.result(body));
                let is_writable = view.bodies.of_item(def).is_none_or(|body| body.mir.kind.is_mutable());
                if is_writable { self.comes_in(ty) } else { self.goes_out(ty) }
            }
            ItemKind::Function { inputs, output, is_method, .. } => {
                // MIR shows what `impl Trait` and other crates' aliases stand for.
                let signature: Vec<_> = match view.bodies.of_item(def) {
                    Some(body) => view.signature(body).collect(),
                    None => [output].into_iter().chain(inputs).map(|ty| view.lower.ty(def, ty)).collect(),
                };
                // An outsider's own impl of a trait picks what its methods return.
                match names.item(names.parent(def)).kind {
                    ItemKind::Trait => self.comes_in(signature[0]),
                    _ => self.goes_out(signature[0]),
                }
                self.goes_out(view.lower.ty(def, output));
                for (at, &input) in signature.iter().enumerate().skip(1) {
                    match input.peeled().kind {
                        Kind::Dyn if input.kind == Kind::Ref && at == 1 && *is_method => self.gives(input),
                        Kind::Dyn if input.kind == Kind::Ref => self.borrows(input.peeled()),
                        _ => self.comes_in(input),
                    }
                }
            }
            _ => {}
        }
    }

    /// Reaches a public child of a module, or what it imports.
    fn name(&mut self, def: DefKey) {
        let scopes = self.view.names.around(def);
        match scopes.items[def.item].kind {
            ItemKind::Import(_) | ItemKind::Glob(_) => {
                for namespace in [Namespace::Type, Namespace::Value] {
                    for target in scopes.imported(def.item, namespace) {
                        if let Target::Local(item) = target {
                            self.reach(def.with(item));
                        }
                    }
                }
            }
            _ => self.reach(def),
        }
    }

    /// An outsider can come by values of the types that this one mentions.
    fn gives(&mut self, ty: Term<'t>) {
        let hidden = ty.indirect_types().into_iter().filter_map(|it| self.erased.remove(it.principal()?.base()));
        for ty in hidden.flatten().chain([ty]).collect::<Vec<_>>() {
            self.own_items(ty).into_iter().for_each(|def| self.reach(def));
        }
    }

    fn comes_in(&mut self, ty: Term<'t>) {
        self.gives(ty);
        for erased in ty.indirect_types() {
            let types = self.exports.open.entry(principal_name(erased)).or_default();
            if !types.contains(&erased) {
                types.push(erased);
            }
        }
    }

    /// A borrowed value is followed from call to call, so it opens its type only if something can keep it.
    fn borrows(&mut self, erased: Term<'t>) {
        self.gives(erased);
        self.lent.push(erased);
        erased.kids.iter().for_each(|bound| self.comes_in(bound));
    }

    fn goes_out(&mut self, ty: Term<'t>) {
        self.gives(ty);
        if !ty.holds(holds::INDIRECT) {
            return;
        }
        let is_outward = OUTWARD.contains(&ty.last()) && ty.is_standard();
        match (ty.kind, ty.kids) {
            (Kind::Ref, [pointee]) if ty.name == "&" || pointee.kind == Kind::Dyn => self.goes_out(pointee),
            (Kind::Tuple | Kind::Slice | Kind::Binding, parts) => parts.iter().for_each(|part| self.goes_out(part)),
            (Kind::Generic, [_, arguments @ ..]) if is_outward => arguments.iter().for_each(|part| self.goes_out(part)),
            // What is called takes the outsider's arguments, and gives its results.
            (Kind::Dyn | Kind::Hole, bounds) => {
                for &argument in bounds.iter().flat_map(|bound| bound.arguments()) {
                    if argument.kind == Kind::Binding { self.goes_out(argument) } else { self.comes_in(argument) }
                }
            }
            (Kind::FnPointer, [inputs @ .., result]) => {
                inputs.iter().for_each(|input| self.comes_in(input));
                self.goes_out(result);
            }
            (Kind::Future | Kind::Function, _) => {}
            _ => self.comes_in(ty),
        }
    }

    fn open_kept_references(&mut self) {
        let (view, unit) = (self.view, self.unit);
        let Some(scopes) = view.names.scopes(unit).filter(|_| !self.lent.is_empty()) else { return };
        let mut kept = Vec::new();
        for def in scopes.items.ids().map(|item| DefKey { unit, item }) {
            let types = match &view.names.item(def).kind {
                ItemKind::Adt { fields, .. } => fields.iter().map(|field| &field.ty).collect(),
                ItemKind::Constant { ty, .. } => vec![ty],
                _ => Vec::new(),
            };
            let is_reference = |part: Term<'t>| part.kind == Kind::Ref && part.kids[0].kind == Kind::Dyn;
            kept.extend(types.into_iter().flat_map(|ty| view.lower.ty(def, ty).find(holds::INDIRECT, is_reference)));
        }
        for erased in std::mem::take(&mut self.lent).into_iter().collect::<FxHashSet<_>>() {
            if kept.iter().any(|reference| alike(reference.kids[0], erased)) {
                self.comes_in(erased);
            }
        }
    }

    /// A public field's type may be another crate's alias for a `dyn`. MIR shows it where it is used.
    fn open_aliased_fields(&mut self) {
        let view = self.view;
        let Some(any) = view.bodies.of_unit(self.unit).all.first() else { return };
        for used in &any.krate.indirect_fields {
            let holder = view.ty(any, used.holder).peeled();
            let holder = holder.arguments().first().filter(|_| traits::is(holder, "Box")).unwrap_or(&holder);
            let is_public = |def: &DefKey| match &view.names.item(*def).kind {
                // An enum's fields are numbered by variant, and all are public.
                ItemKind::Adt { fields, .. } => fields.get(used.number as usize).is_some_and(|field| field.is_public),
                _ => false,
            };
            if view.names.definitions(holder).iter().any(|def| self.exports.reachable.contains(def) && is_public(def)) {
                self.comes_in(view.ty(any, used.ty));
            }
        }
    }
}
