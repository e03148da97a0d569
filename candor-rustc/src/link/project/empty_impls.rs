//! The impls that have no method. Such a type may have no function to be known by, and the guard
//! must not take it for another type that was renamed, nor its first override for a new impl.

use std::collections::BTreeSet;

use crate::link::functions::instance;
use crate::link::ids::DefKey;
use crate::link::index::Index;
use crate::read::items::{ItemId, ItemKind};

/// Each as `Trait for module::Type`, with the type spelt as in the names of its methods, and then its [`instance`].
pub fn empty_impls(index: Index<'_>, package: usize) -> BTreeSet<String> {
    let (view, names) = (index.workspace, index.workspace.names);
    let mut found = BTreeSet::new();
    for unit in index.crates.workspace().filter(|&unit| index.crates.unit(unit).package == Some(package)) {
        let Some(items) = names.scopes(unit).map(|scopes| scopes.items) else { continue };
        for def in items.ids().map(|item| DefKey { unit, item }) {
            let is_function = |def| matches!(names.item(def).kind, ItemKind::Function { .. });
            if !matches!(items[def.item].kind, ItemKind::Impl { derived: false, .. })
                || names.children(def).any(is_function)
            {
                continue;
            }
            let (own, Some(of_trait)) = view.impls.header(def) else { continue };
            let is_named = |&id: &ItemId| {
                id != ItemId::ROOT && matches!(items[id].kind, ItemKind::Module | ItemKind::Function { .. })
            };
            let mut path = vec![own.peeled().last()];
            path.extend(items.ancestors(def.item).filter(is_named).map(|id| items.name(id)));
            path.reverse();
            found.insert(format!("{} for {}{}", of_trait.last(), path.join("::"), instance(own)));
        }
    }
    found
}
