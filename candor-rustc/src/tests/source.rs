//! Reads this crate's own source, to tell which file uses which.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Item, UseTree};

/// The segments of a path. Those of a module start at the crate's root.
type Segments = Vec<String>;

/// A file, named as `link/walk` is for `src/link/walk.rs`, and `link` for `src/link/mod.rs`.
pub type File = String;

#[derive(Default)]
pub struct Source {
    modules: BTreeMap<Segments, Module>,
}

#[derive(Default)]
struct Module {
    file: File,
    /// Whether it has anything but `mod` and `use`.
    has_items: bool,
    /// What each name that `use` brings in stands for.
    imports: BTreeMap<String, Segments>,
    paths: Vec<Segments>,
    /// The type of each inherent `impl`.
    implemented: Vec<Segments>,
}

impl Source {
    pub fn of_this_crate() -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        Self::new(&|file| {
            let names = [format!("{file}.rs"), format!("{file}/mod.rs")];
            let text = names.iter().find_map(|name| std::fs::read_to_string(root.join(name)).ok());
            text.unwrap_or_else(|| panic!("no file for the module {file}"))
        })
    }

    /// Starts at the file `lib`, and follows its `mod` items.
    pub fn new(read: &dyn Fn(&str) -> String) -> Self {
        let mut source = Self::default();
        source.add(Vec::new(), "lib", &syn::parse_file(&read("lib")).unwrap().items, read);
        source
    }

    /// Each file with another that it uses. A re-export leads on to the file that has the definition.
    pub fn uses(&self) -> BTreeSet<(&str, &str)> {
        let mut uses = BTreeSet::new();
        for (name, module) in &self.modules {
            for home in module.paths.iter().filter_map(|path| self.home(name, path)) {
                let used = &self.modules[&home];
                if used.has_items && used.file != module.file {
                    uses.insert((module.file.as_str(), used.file.as_str()));
                }
            }
        }
        uses
    }

    /// For each type, named by its module and itself, the files that give it inherent methods.
    pub fn inherent_impls(&self) -> BTreeMap<String, BTreeSet<&str>> {
        let mut files: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for (name, module) in &self.modules {
            for path in &module.implemented {
                let mut full = self.home(name, path).unwrap_or_else(|| name.clone());
                full.extend(path.last().cloned());
                files.entry(full.join("/")).or_default().insert(module.file.as_str());
            }
        }
        files
    }

    fn add(&mut self, name: Segments, file: &str, items: &[Item], read: &dyn Fn(&str) -> String) {
        let mut module = Module { file: file.into(), ..Module::default() };
        for item in items {
            let Item::Mod(child) = item else {
                module.has_items |= !matches!(item, Item::Use(_));
                module.visit_item(item);
                continue;
            };
            let child_name = [name.clone(), vec![child.ident.to_string()]].concat();
            match &child.content {
                Some((_, items)) => self.add(child_name, file, items, read),
                None => {
                    let file = child_name.join("/");
                    self.add(child_name, &file, &syn::parse_file(&read(&file)).unwrap().items, read);
                }
            }
        }
        self.modules.insert(name, module);
    }

    /// The module that a path names or leads into. None for a local name, or one of another crate.
    fn home(&self, from: &[String], path: &[String]) -> Option<Segments> {
        let mut at = from.to_vec();
        for (index, segment) in path.iter().enumerate() {
            let rest = &path[index + 1..];
            let child = [&at[..], &path[index..=index]].concat();
            let is_child = self.modules.contains_key(&child);
            // After `mod scan; use scan::scan;` the name is the module's only where more follows it.
            let import = self.modules[&at].imports.get(segment);
            let import = import.filter(|import| if is_child { rest.is_empty() } else { import[0] != *segment });
            match (segment.as_str(), import) {
                ("crate", _) => at.clear(),
                ("super", _) => drop(at.pop()),
                ("self", _) => {}
                (_, Some(import)) => return self.home(&at, &[import, rest].concat()),
                _ if is_child => at = child,
                _ if index == 0 => return None,
                _ => break,
            }
        }
        Some(at)
    }
}

impl Module {
    fn add_use(&mut self, prefix: &[String], tree: &UseTree) {
        let with = |last: &syn::Ident| {
            if last == "self" { prefix.to_vec() } else { [prefix, &[last.to_string()]].concat() }
        };
        let (path, rename) = match tree {
            UseTree::Path(path) => return self.add_use(&with(&path.ident), &path.tree),
            UseTree::Group(group) => return group.items.iter().for_each(|tree| self.add_use(prefix, tree)),
            UseTree::Glob(_) => return self.paths.push(prefix.to_vec()),
            UseTree::Name(name) => (with(&name.ident), None),
            UseTree::Rename(rename) => (with(&rename.ident), Some(rename.rename.to_string())),
        };
        self.imports.insert(rename.unwrap_or_else(|| path[path.len() - 1].clone()), path.clone());
        self.paths.push(path);
    }

    /// A macro's arguments are not parsed, so each run of `a::b::c` in them is taken for a path.
    fn add_tokens(&mut self, tokens: TokenStream) {
        let mut runs: Vec<Segments> = Vec::new();
        let mut colons = 0;
        for token in tokens {
            match (&token, runs.last_mut()) {
                (TokenTree::Ident(word), Some(run)) if colons == 2 => run.push(word.to_string()),
                (TokenTree::Ident(word), _) => runs.push(vec![word.to_string()]),
                (TokenTree::Group(group), _) => self.add_tokens(group.stream()),
                _ => {}
            }
            colons = if matches!(&token, TokenTree::Punct(mark) if mark.as_char() == ':') { colons + 1 } else { 0 };
        }
        self.paths.extend(runs.into_iter().filter(|run| run.len() > 1));
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use(&[], &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        // A single name is local, or came in by `use`.
        if path.segments.len() > 1 {
            self.paths.push(segments(path));
        }
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.add_tokens(call.tokens.clone());
        visit::visit_macro(self, call);
    }

    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        if let (None, syn::Type::Path(own)) = (&item.trait_, &*item.self_ty) {
            self.implemented.push(segments(&own.path));
        }
        visit::visit_item_impl(self, item);
    }

    /// `pub(in crate::link)` uses nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

fn segments(path: &syn::Path) -> Segments {
    path.segments.iter().map(|segment| segment.ident.to_string()).collect()
}
