//! Whether a function names anything through a facade.
//!
//! `kit::Url` and `url::Url` compile to the same code, so where a crate can write either, only its
//! source says which it did.

use crate::link::ids::DefKey;
use crate::link::index::{Body, Extern, Index, Named, Namespace, ScopeTarget, Scopes};
use crate::read::items::{ItemId, ItemKind};

/// Whether the function around `body` names an item of the crate `origin` through `facade`. One
/// whose text cannot be found is taken to.
pub fn names_facade<'t>(index: Index<'t>, body: Body<'t>, facade: DefKey, origin: Extern<'t>) -> bool {
    let (Some(def), Some(text)) = (index.workspace.item_of(body.outermost()), text_of(index, body)) else {
        return true;
    };
    let scopes = index.workspace.names.around(def);
    // A block may have imports of its own.
    let (mut places, mut next) = (vec![def.item], 0);
    while let Some(&place) = places.get(next) {
        next += 1;
        places.extend(scopes.children(place).iter().filter(|id| matches!(scopes.items[**id].kind, ItemKind::Block)));
    }
    let readers: Vec<_> = places.into_iter().map(|it| Reader { index, def: def.with(it), facade, scopes }).collect();
    let is_in_path = |c: char| c.is_alphanumeric() || c == '_' || c == '\0';
    let text = with_macros(index, text).replace("r#", "").replace("::", "\0");
    let paths = text.split(|c| !is_in_path(c)).map(|path| path.trim_start_matches('\0'));
    paths.filter(|path| !path.is_empty()).any(|path| {
        let names: Vec<_> = path.split('\0').map(|name| index.terms.text(name)).collect();
        readers.iter().any(|reader| reader.passes_through(&names) && reader.leads_to(&names, origin))
    })
}

/// The source of the function around a body, from its header to its closing brace, without comments.
fn text_of<'t>(index: Index<'t>, body: Body<'t>) -> Option<String> {
    let span = body.outermost().mir.span;
    let file = index.crates.invocation(body.unit).directory.join(body.text(span.file));
    let statements = body.outermost().statements().iter().chain(body.statements());
    let end = statements.filter(|it| it.span.file == span.file).map(|it| it.span.end).fold(span.end, Ord::max);
    let (mut text, mut depth) = (String::new(), 0);
    let lines = (1..).zip(index.setting.sources?.get(&file)?.lines());
    for (number, line) in lines.skip_while(|(number, _)| *number < span.start.0) {
        let code = line.split_once("//").filter(|(code, _)| !code.contains('"')).map_or(line, |(code, _)| code);
        for (column, c) in (1..).zip(code.chars()).filter(|(column, _)| (number, *column) >= span.start) {
            depth += i32::from(c == '{') - i32::from(c == '}');
            // A brace in a string cannot end it before its last statement. What a macro writes has no place here.
            if c == '}' && depth <= 0 && (number, column + 1) >= end {
                return Some(text);
            }
            text.push(c);
        }
        text.push('\n');
    }
    Some(text)
}

/// The text, followed by the rules of each of the workspace's macros that it uses, at any depth.
fn with_macros(index: Index<'_>, mut text: String) -> String {
    if !text.contains('!') {
        return text;
    }
    let sources = index.setting.sources.into_iter().flat_map(|sources| sources.values());
    let mut unused: Vec<_> = sources.flat_map(|it| it.split("macro_rules!").skip(1)).filter_map(macro_rules).collect();
    while let Some(at) = unused.iter().position(|(name, _)| text.contains(&format!("{name}!"))) {
        text.push_str(unused.swap_remove(at).1);
    }
    text
}

/// The name and the rules of a macro, from the text after `macro_rules!`.
fn macro_rules(text: &str) -> Option<(&str, &str)> {
    let (name, rules) = text.split_at(text.find(['{', '(', '['])?);
    let mut depth = 0;
    for (at, c) in rules.char_indices() {
        depth += i32::from("{([".contains(c)) - i32::from("})]".contains(c));
        if depth == 0 {
            return Some((name.trim(), &rules[..at]));
        }
    }
    Some((name.trim(), rules))
}

struct Reader<'t> {
    index: Index<'t>,
    /// The function or block in which names are looked up.
    def: DefKey,
    facade: DefKey,
    scopes: &'t Scopes<'t>,
}

impl<'t> Reader<'t> {
    fn passes_through(&self, path: &[&'t str]) -> bool {
        let by_path = (1..=path.len()).any(|length| {
            let is_last = length == path.len();
            let namespaces = if is_last { &[Namespace::Type, Namespace::Value][..] } else { &[Namespace::Type] };
            namespaces.iter().any(|it| self.enters(self.scopes.spelt(self.def.item, &path[..length], *it), is_last))
        });
        by_path || self.is_imported_from_facade(path[0])
    }

    /// Whether a path, or its first names, mean an item of `origin`. An alias may stand for one.
    fn leads_to(&self, path: &[&'t str], origin: Extern<'t>) -> bool {
        let names = self.index.everything.names;
        let is_there = |length: usize, namespace| {
            let targets = self.scopes.spelt(self.def.item, &path[..length], namespace);
            match names.follow(self.def.unit, targets, namespace) {
                Some(Named::Item(def)) => {
                    origin == Extern::Unit(def.unit) || matches!(names.item(def).kind, ItemKind::Alias { .. })
                }
                Some(Named::Foreign(path)) => path.is_standard() && matches!(origin, Extern::Standard(_)),
                None => false,
            }
        };
        (1..=path.len()).any(|length| is_there(length, Namespace::Type)) || is_there(path.len(), Namespace::Value)
    }

    /// Whether the meaning of a path's first names lies in the facade, or is the facade with more to follow.
    fn enters(&self, targets: Vec<ScopeTarget<'t>>, is_last: bool) -> bool {
        let names = self.index.everything.names;
        for target in targets {
            match target {
                ScopeTarget::Local(item) => return self.def.with(item) == self.facade && !is_last,
                ScopeTarget::Outside { krate, names: ref inner, is_guess } => {
                    let is_inside = krate == Extern::Unit(self.facade.unit) && !(is_last && inner.is_empty());
                    if !is_guess {
                        return is_inside;
                    }
                    let is_there = |namespace| names.follow(self.def.unit, vec![target.clone()], namespace).is_some();
                    if is_inside && (is_there(Namespace::Type) || is_there(Namespace::Value)) {
                        return true;
                    }
                }
            }
        }
        false
    }

    /// A look-up goes straight through a module of the same crate, so the import itself is read.
    fn is_imported_from_facade(&self, name: &'t str) -> bool {
        let (scopes, items) = (self.scopes, self.scopes.items);
        if self.facade.unit != self.def.unit {
            return false;
        }
        let is_there = |namespace| {
            let targets = scopes.under(vec![ScopeTarget::Local(self.facade.item)], name, namespace);
            self.index.everything.names.follow(self.def.unit, targets, namespace).is_some()
        };
        let brings_it = |import: &ItemId| {
            let (path, length) = match &items[*import].kind {
                ItemKind::Import(path) if items.name(*import) == name => (path, path.segments.len().saturating_sub(1)),
                ItemKind::Glob(path) => (path, path.segments.len()),
                _ => return false,
            };
            let from_facade = (1..=length).any(|length| self.enters(scopes.written(*import, path, length), false));
            from_facade && (items.name(*import) == name || is_there(Namespace::Type) || is_there(Namespace::Value))
        };
        let module = self.index.workspace.names.module(self.def);
        scopes.children(module.item).iter().chain(scopes.children(self.def.item)).any(brings_it)
    }
}
