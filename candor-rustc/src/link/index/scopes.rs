//! Resolves names within one crate, as far as the crate's own items and imports go.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::link::ids::UnitId;
use crate::read::items::{ItemId, ItemKind, Items, Path, Visibility};
use crate::term::is_std;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Namespace {
    Type,
    Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extern<'t> {
    Standard(&'t str),
    Unit(UnitId),
}

/// One thing that a name may mean.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target<'t> {
    Local(ItemId),
    /// A path in another crate. It is only a guess if it comes from a glob.
    Outside {
        krate: Extern<'t>,
        names: Vec<&'t str>,
        is_guess: bool,
    },
}

/// A scope, a name in it, and the module that asks. Another crate asks as `None`.
type Question<'t> = (ItemId, &'t str, Namespace, Option<ItemId>);

/// The answers so far to what one look-up has asked. Imports can form cycles, so one in the making is empty.
type Asked<'t> = FxHashMap<Question<'t>, Vec<Target<'t>>>;

pub struct Scopes<'t> {
    pub items: &'t Items,
    children: Vec<Vec<ItemId>>,
    named: FxHashMap<(ItemId, &'t str), Vec<ItemId>>,
    globs: FxHashMap<ItemId, Vec<ItemId>>,
    /// A hash of each item's path. Items that MIR cannot tell apart, as in two blocks of one body, share one.
    keys: Vec<u64>,
    declared: FxHashMap<(u64, &'t str), Vec<ItemId>>,
    externs: FxHashMap<&'t str, Extern<'t>>,
    /// Whether an import's path starts at the crate's root, as it does in the 2015 edition.
    imports_from_root: bool,
    answers: RefCell<Asked<'t>>,
}

impl<'t> Scopes<'t> {
    pub fn new(
        items: &'t Items,
        dependencies: impl Iterator<Item = (&'t str, UnitId)>,
        imports_from_root: bool,
    ) -> Self {
        let mut scopes = Self {
            items,
            children: vec![Vec::new(); items.all.len()],
            named: FxHashMap::default(),
            globs: FxHashMap::default(),
            keys: vec![0],
            declared: FxHashMap::default(),
            externs: dependencies.map(|(name, unit)| (name, Extern::Unit(unit))).collect(),
            imports_from_root,
            answers: RefCell::default(),
        };
        for id in items.ids().skip(1) {
            let (item, name) = (&items[id], items.name(id));
            let outer = scopes.keys[item.parent.0 as usize];
            scopes.keys.push(match item.kind {
                ItemKind::Block => outer,
                ItemKind::Impl { .. } => xxh3_64_with_seed(&id.0.to_le_bytes(), outer),
                _ => xxh3_64_with_seed(name.as_bytes(), outer ^ u64::from(scopes.is_in(id, Namespace::Type))),
            });
            scopes.children[item.parent.0 as usize].push(id);
            match item.kind {
                ItemKind::Glob(_) => scopes.globs.entry(item.parent).or_default().push(id),
                ItemKind::Block | ItemKind::Impl { .. } => {}
                ItemKind::Import(_) => scopes.named.entry((item.parent, name)).or_default().push(id),
                _ => {
                    scopes.named.entry((item.parent, name)).or_default().push(id);
                    scopes.declared.entry((outer, name)).or_default().push(id);
                }
            }
        }
        scopes
    }

    pub fn children(&self, id: ItemId) -> &[ItemId] {
        &self.children[id.0 as usize]
    }

    pub fn key(&self, id: ItemId) -> u64 {
        self.keys[id.0 as usize]
    }

    /// The items of this name that are written directly in an item, or in any block of its body.
    pub fn declared(&self, outer: ItemId, name: &'t str) -> &[ItemId] {
        self.declared.get(&(self.key(outer), name)).map_or(&[], Vec::as_slice)
    }

    pub fn is_in(&self, id: ItemId, namespace: Namespace) -> bool {
        match self.items[id].kind {
            ItemKind::Function { .. } | ItemKind::Constant { .. } | ItemKind::Foreign { .. } => {
                namespace == Namespace::Value
            }
            ItemKind::Adt { is_value: true, .. } | ItemKind::Variant => true,
            _ => namespace == Namespace::Type,
        }
    }

    /// What a declared item stands for. That is itself, unless it is an `extern crate`.
    pub fn target(&self, id: ItemId) -> Option<Target<'t>> {
        match self.items[id].kind {
            ItemKind::ExternCrate(name) if &self.items.strings[name] == "self" => Some(Target::Local(ItemId::ROOT)),
            ItemKind::ExternCrate(name) => self.extern_crate(&self.items.strings[name]),
            _ => Some(Target::Local(id)),
        }
    }

    /// What the first `length` names of a path that is written in `scope` may mean, the likeliest first.
    pub fn written(&self, scope: ItemId, path: &Path, length: usize) -> Vec<Target<'t>> {
        self.path(scope, path, length, Namespace::Type, None)
    }

    /// What these names may mean, as a path that is written in `scope`.
    pub fn spelt(&self, scope: ItemId, names: &[&'t str], namespace: Namespace) -> Vec<Target<'t>> {
        self.by_names(scope, names, false, namespace, None)
    }

    /// What this crate's root gets by a name under any of these modules.
    pub fn under(&self, modules: Vec<Target<'t>>, name: &'t str, namespace: Namespace) -> Vec<Target<'t>> {
        self.descend(modules, &[name], namespace, Some(ItemId::ROOT), None)
    }

    /// What an import or a glob names.
    pub fn imported(&self, import: ItemId, namespace: Namespace) -> Vec<Target<'t>> {
        self.import(import, namespace, &mut Asked::default())
    }

    /// What another crate gets by these names, starting at a module of this one.
    pub fn exported(&self, module: ItemId, names: &[&'t str], namespace: Namespace) -> Vec<Target<'t>> {
        self.descend(vec![Target::Local(module)], names, namespace, None, None)
    }

    /// The items that a module exports under another name. MIR prints a function or a crate by its own.
    pub fn renamed(&self, module: ItemId, name: &str, namespace: Namespace) -> Vec<Target<'t>> {
        let mut modules = vec![module];
        let (mut found, mut next) = (Vec::new(), 0);
        while let Some(&module) = modules.get(next) {
            next += 1;
            for &id in self.children(module).iter().filter(|id| self.items[**id].visibility == Visibility::Public) {
                let (ItemKind::Import(_) | ItemKind::Glob(_)) = self.items[id].kind else { continue };
                let is_glob = self.items.name(id).is_empty();
                for target in self.imported(id, if is_glob { Namespace::Type } else { namespace }) {
                    match &target {
                        Target::Local(other) if is_glob && !modules.contains(other) => modules.push(*other),
                        Target::Local(other) if !is_glob && self.items.name(*other) == name => found.push(target),
                        Target::Outside { names, .. } if !is_glob && names.last() == Some(&name) => found.push(target),
                        Target::Outside { krate, names, .. }
                            if !is_glob && names.is_empty() && self.externs.get(name) == Some(krate) =>
                        {
                            found.push(target)
                        }
                        _ => {}
                    }
                }
            }
        }
        found
    }

    fn extern_crate(&self, name: &'t str) -> Option<Target<'t>> {
        let krate = self.externs.get(name).copied().or(is_std(name).then_some(Extern::Standard(name)))?;
        Some(Target::Outside { krate, names: Vec::new(), is_guess: false })
    }

    /// A crate by a name that works in every module: cargo's, or that of an `extern crate` at the root.
    fn in_extern_prelude(&self, name: &'t str) -> Option<Target<'t>> {
        let is_extern = |id: &&ItemId| matches!(self.items[**id].kind, ItemKind::ExternCrate(_));
        match self.declared(ItemId::ROOT, name).iter().find(is_extern) {
            Some(id) => self.target(*id),
            None => self.extern_crate(name),
        }
    }

    fn module_of(&self, id: ItemId) -> ItemId {
        self.items.ancestors(id).find(|id| matches!(self.items[*id].kind, ItemKind::Module)).unwrap_or(ItemId::ROOT)
    }

    fn import(&self, import: ItemId, namespace: Namespace, asked: &mut Asked<'t>) -> Vec<Target<'t>> {
        match &self.items[import].kind {
            ItemKind::Import(path) | ItemKind::Glob(path) => {
                self.path(self.items[import].parent, path, path.segments.len(), namespace, Some(asked))
            }
            _ => Vec::new(),
        }
    }

    /// `asked` is given while an import is being followed.
    fn path(
        &self,
        scope: ItemId,
        path: &Path,
        length: usize,
        namespace: Namespace,
        asked: Option<&mut Asked<'t>>,
    ) -> Vec<Target<'t>> {
        let names: Vec<_> =
            path.segments.iter().take(length).map(|segment| &self.items.strings[segment.name]).collect();
        self.by_names(scope, &names, path.global, namespace, asked)
    }

    fn by_names(
        &self,
        scope: ItemId,
        names: &[&'t str],
        is_global: bool,
        namespace: Namespace,
        mut asked: Option<&mut Asked<'t>>,
    ) -> Vec<Target<'t>> {
        let [first, rest @ ..] = names else { return Vec::new() };
        let (module, is_import) = (self.module_of(scope), asked.is_some());
        let first_namespace = if rest.is_empty() { namespace } else { Namespace::Type };
        let start = match *first {
            "crate" => vec![Target::Local(ItemId::ROOT)],
            "self" => vec![Target::Local(module)],
            "super" => vec![Target::Local(self.module_of(self.items[module].parent))],
            _ if self.imports_from_root && (is_import || is_global) => {
                let question = (ItemId::ROOT, *first, first_namespace, Some(module));
                self.ask(question, asked.as_deref_mut()).into_iter().chain(self.in_extern_prelude(first)).collect()
            }
            _ if is_global => self.in_extern_prelude(first).into_iter().collect(),
            _ => self.lexical(scope, first, first_namespace, asked.as_deref_mut()),
        };
        self.descend(start, rest, namespace, Some(module), asked)
    }

    fn lexical(
        &self,
        scope: ItemId,
        name: &'t str,
        namespace: Namespace,
        mut asked: Option<&mut Asked<'t>>,
    ) -> Vec<Target<'t>> {
        let (module, mut found) = (self.module_of(scope), Vec::new());
        let krate = self.in_extern_prelude(name).filter(|_| namespace == Namespace::Type);
        for outer in self.items.ancestors(scope) {
            // In an import, a crate's name that a glob also brings is an error, so globs need no search.
            let is_settled = asked.is_some() && krate.is_some() && !self.named.contains_key(&(outer, name));
            if matches!(self.items[outer].kind, ItemKind::Block | ItemKind::Module) && !is_settled {
                found.extend(self.ask((outer, name, namespace, Some(module)), asked.as_deref_mut()));
            }
            if outer == module {
                break;
            }
        }
        found.extend(krate);
        let prelude = vec!["prelude", "rust_2024", name];
        found.push(Target::Outside { krate: Extern::Standard("std"), names: prelude, is_guess: true });
        found
    }

    fn descend(
        &self,
        mut targets: Vec<Target<'t>>,
        names: &[&'t str],
        namespace: Namespace,
        from: Option<ItemId>,
        mut asked: Option<&mut Asked<'t>>,
    ) -> Vec<Target<'t>> {
        for (at, &name) in names.iter().enumerate() {
            let namespace = if at + 1 == names.len() { namespace } else { Namespace::Type };
            let step = |target| match target {
                Target::Local(id) if name == "super" => vec![Target::Local(self.module_of(self.items[id].parent))],
                Target::Local(id) => self.ask((id, name, namespace, from), asked.as_deref_mut()),
                Target::Outside { krate, names, is_guess } => {
                    vec![Target::Outside { krate, names: [&names[..], &[name]].concat(), is_guess }]
                }
            };
            targets = targets.into_iter().flat_map(step).collect();
        }
        targets
    }

    /// Only a whole look-up's answer is kept, as one from inside a cycle depends on where that began.
    fn ask(&self, question: Question<'t>, asked: Option<&mut Asked<'t>>) -> Vec<Target<'t>> {
        if let Some(asked) = asked {
            return self.within(question, asked);
        }
        if let Some(known) = self.answers.borrow().get(&question) {
            return known.clone();
        }
        let found = self.within(question, &mut Asked::default());
        self.answers.borrow_mut().insert(question, found.clone());
        found
    }

    fn within(&self, question: Question<'t>, asked: &mut Asked<'t>) -> Vec<Target<'t>> {
        if let Some(known) = asked.get(&question) {
            return known.clone();
        }
        asked.insert(question, Vec::new());
        let (scope, name, namespace, from) = question;
        let is_visible = |id: &ItemId| match (self.items[*id].visibility, from) {
            (Visibility::Public, _) | (Visibility::Restricted, Some(_)) => true,
            (_, None) => false,
            (Visibility::Private, Some(from)) => self.items.ancestors(from).any(|outer| outer == self.module_of(scope)),
        };
        let named = self.named.get(&(scope, name)).into_iter().flatten().copied().filter(is_visible);
        let (imports, declared): (Vec<_>, Vec<_>) =
            named.partition(|id| matches!(self.items[*id].kind, ItemKind::Import(_)));
        let declared = declared.into_iter().filter(|id| self.is_in(*id, namespace));
        let mut found: Vec<_> = declared.filter_map(|id| self.target(id)).collect();
        if found.is_empty() {
            found.extend(imports.into_iter().flat_map(|import| self.import(import, namespace, asked)));
        }
        if !found.iter().any(|target| matches!(target, Target::Local(_))) {
            for glob in self.globs.get(&scope).into_iter().flatten().copied().filter(is_visible) {
                for target in self.through_glob(glob, question, asked) {
                    if !found.contains(&target) {
                        found.push(target);
                    }
                }
            }
        }
        asked.insert(question, found.clone());
        found
    }

    fn through_glob(
        &self,
        glob: ItemId,
        (scope, name, namespace, from): Question<'t>,
        asked: &mut Asked<'t>,
    ) -> Vec<Target<'t>> {
        // A glob takes what its own module can see.
        let importer = from.map(|_| self.module_of(scope));
        let mut found = Vec::new();
        for module in self.import(glob, Namespace::Type, asked) {
            match module {
                Target::Local(module) => {
                    found.extend(self.within((module, name, namespace, importer), asked));
                    break;
                }
                Target::Outside { krate, names, .. } => {
                    found.push(Target::Outside { krate, names: [&names[..], &[name]].concat(), is_guess: true })
                }
            }
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What the type of the alias `It` means first.
    fn meaning(source: &str) -> String {
        let items = crate::read::items::read(source).unwrap();
        let scopes = Scopes::new(&items, [("dep", UnitId(1))].into_iter(), false);
        let it = items.ids().find(|id| items.name(*id) == "It").unwrap();
        let ItemKind::Alias { ty: Some(crate::read::items::Type::Path(path)) } = &items[it].kind else { panic!() };
        match &scopes.written(it, path, usize::MAX)[0] {
            Target::Local(id) => format!("{}::{}", items.name(items[*id].parent), items.name(*id)),
            Target::Outside { names, is_guess, .. } => {
                format!("{}{}", names.join("::"), if *is_guess { "?" } else { "" })
            }
        }
    }

    #[test]
    fn a_glob_takes_only_what_it_can_see() {
        assert_eq!(meaning("mod a { struct S; } mod b { pub struct S; } use a::*; use b::*; type It = S;"), "b::S");
        assert_eq!(meaning("mod a { struct S; mod b { use super::*; type It = S; } }"), "a::S");
    }

    #[test]
    fn cycles_of_globs_end() {
        let source = "mod a { pub use crate::b::*; } mod b { pub use crate::a::*; pub use dep::m::*; } type It = a::S;";
        assert_eq!(meaning(source), "m::S?");
    }

    #[test]
    fn a_block_hides_its_module_and_no_other_block() {
        assert_eq!(meaning("struct S; fn f() { { use dep::T as S; type It = S; } }"), "T");
        assert_eq!(meaning("mod m { struct S; fn f() { { use dep::S; } { type It = S; } } }"), "m::S");
    }
}
