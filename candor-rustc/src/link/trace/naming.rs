//! The paths that a function lies under: its module's, its type's and its trait's.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::link::ids::UnitId;
use crate::link::index::{Extern, Index, library};
use crate::link::traits;
use crate::term::{FnPath, Kind, Term, is_std};

/// Where an item is defined. One of `core` or `alloc` goes by its public path in `std`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ItemPath<'t> {
    pub krate: Extern<'t>,
    pub segments: Vec<&'t str>,
}

pub const STD: Extern<'static> = Extern::Standard("std");

pub struct Naming<'t> {
    index: Index<'t>,
    /// Each look-up in the table of std is a search, and most callees share a few types.
    standard: RefCell<FxHashMap<Vec<&'t str>, Vec<&'t str>>>,
}

impl<'t> ItemPath<'t> {
    pub fn child(mut self, name: &'t str) -> Self {
        self.segments.push(name);
        self
    }
}

impl<'t> Naming<'t> {
    pub fn new(index: Index<'t>) -> Self {
        Self { index, standard: RefCell::default() }
    }

    pub fn of_function(&self, path: Term<'t>) -> Vec<ItemPath<'t>> {
        // Drop glue is nobody's function. The `drop` methods that it calls are.
        let Some(function) = FnPath::of(path).filter(|_| traits::dropped(path).is_none()) else { return Vec::new() };
        let Some(owner) = function.owner else { return self.of_item(function.parent, Some(function.name)) };
        let crates = self.index.crates;
        let (own, written_in) = (owner.own.peeled(), crates.unit_of(path));
        let own = own.principal().unwrap_or(own);
        let is_written_with = |item: Term<'t>| crates.unit_of(item) == written_in;
        let mut owners = Vec::new();
        // An extension trait's method is not the type's.
        if own.is_path() && (written_in.is_none() || owner.module.is_none() || is_written_with(own)) {
            owners.extend(self.of_item(own, None));
        } else if own.kind == Kind::Primitive && written_in.is_none() {
            owners.push(ItemPath { krate: STD, segments: vec![own.name] });
        }
        // To call the workspace's impl of another crate's trait is not to call that crate.
        let is_workspaces = written_in.is_some_and(|unit| crates.is_workspace(unit));
        if let Some(of_trait) = owner.of_trait.filter(|of_trait| !is_workspaces || is_written_with(of_trait)) {
            owners.extend(self.of_item(of_trait, None));
        }
        if let Some(module) = owner.module {
            owners.extend(self.of_item(module, None).into_iter().map(|module| module.child(own.last())));
        }
        owners.into_iter().map(|owner| owner.child(function.name)).collect()
    }

    /// The trait's own paths for a method that implements it. Only a ban on the trait itself covers those.
    pub fn of_declaration(&self, path: Term<'t>) -> Vec<ItemPath<'t>> {
        let Some(function) = FnPath::of(path).filter(|function| !function.inner) else { return Vec::new() };
        let owners = function.of_trait().into_iter().flat_map(|of_trait| self.of_item(of_trait, None));
        owners.filter(|owner| !owner.segments.is_empty()).map(|owner| owner.child(function.name)).collect()
    }

    /// A site names what it calls only as text, such as `std::fs::read`.
    pub fn of_label(&self, label: &'t str, from: UnitId) -> Vec<ItemPath<'t>> {
        let segments: Vec<&str> = label.split("::").collect();
        let [root, outer @ .., name] = &segments[..] else { return Vec::new() };
        if is_std(root) {
            let member = ItemPath { krate: STD, segments: self.public(outer) }.child(name);
            return vec![member, ItemPath { krate: STD, segments: self.public(&segments[1..]) }];
        }
        let path = |unit| ItemPath { krate: Extern::Unit(unit), segments: segments[1..].to_vec() };
        let crates = self.index.crates;
        // In the workspace, that is a trait's method which is called on a caller's type.
        let own = Some(from).filter(|unit| crates.root(*unit).name == *root);
        crates.named(root, from).into_iter().chain(own).map(path).collect()
    }

    fn of_item(&self, item: Term<'t>, member: Option<&'t str>) -> Vec<ItemPath<'t>> {
        let mut segments = item.segments();
        segments.extend(member);
        match (self.index.crates.unit_of(item), item.home()) {
            (Some(unit), _) => vec![ItemPath { krate: Extern::Unit(unit), segments }],
            (None, Some(root)) if is_std(root.name) => vec![
                ItemPath { krate: STD, segments: self.public(&segments) },
                ItemPath { krate: Extern::Standard(root.name), segments: Vec::new() },
                ItemPath { krate: STD, segments },
            ],
            _ => Vec::new(),
        }
    }

    /// The public path of an item of std. One that the table lacks is most likely in its outermost module.
    fn public(&self, segments: &[&'t str]) -> Vec<&'t str> {
        if let Some(known) = self.standard.borrow().get(segments) {
            return known.clone();
        }
        let root = library::root(self.index.terms, "std");
        let public = match (self.index.workspace.names.in_std(root, segments), segments) {
            ((path, true), _) => path.segments(),
            (_, [module, .., name]) => vec![*module, *name],
            _ => segments.to_vec(),
        };
        self.standard.borrow_mut().insert(segments.to_vec(), public.clone());
        public
    }
}
