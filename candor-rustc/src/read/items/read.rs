//! Reads `-Zunpretty=expanded` output into [`Items`].
//!
//! An item whose header cannot be parsed keeps its name and gets unknown types, so that whatever
//! depends on it is `Unknown`.

use proc_macro2::{Delimiter, Group, Punct, Spacing, TokenStream, TokenTree};
use syn::ext::IdentExt;

use super::data::{Field, Generics, Item, ItemId, ItemKind, Items, Path, Type, Visibility};
use super::split::{self, Keyword, Split, is_braces, is_sign, is_word};
use super::types::Types;
use crate::error::Unreadable;
use crate::read::strings::Str;

/// Brackets nest no deeper than this, and a header has no more tokens. Both are read by recursion.
const MAX_NESTING: usize = 20_000;

pub fn read(text: &str) -> Result<Items, Unreadable> {
    let tokens: TokenStream = text.parse().map_err(|error: proc_macro2::LexError| {
        let line = error.span().start().line;
        Unreadable::new(line, "unfamiliar syntax", text.lines().nth(line.saturating_sub(1)).unwrap_or_default())
    })?;
    let mut reader = Reader { items: Items::default(), depth: 0, too_deep: false };
    let root = reader.add(Str::default(), ItemId::ROOT, Visibility::Public, Generics::default(), ItemKind::Module);
    reader.list(tokens, root, false);
    // Spans keep their source for as long as the thread lives.
    proc_macro2::extra::invalidate_current_thread_spans();
    if reader.too_deep {
        return Err(Unreadable(format!("its source nests more than {MAX_NESTING} levels deep")));
    }
    Ok(reader.items)
}

struct Reader {
    items: Items,
    depth: usize,
    too_deep: bool,
}

impl Reader {
    fn add(&mut self, name: Str, parent: ItemId, visibility: Visibility, generics: Generics, kind: ItemKind) -> ItemId {
        self.items.all.push(Item { name, parent, visibility, generics, kind });
        ItemId(self.items.all.len() as u32 - 1)
    }

    fn deeper(&mut self, levels: usize, read: impl FnOnce(&mut Self)) {
        self.depth += levels;
        if self.depth > MAX_NESTING {
            self.too_deep = true;
        } else {
            read(self);
        }
        self.depth -= levels;
    }

    /// Reads the contents of a module, trait, impl or `extern` block.
    fn list(&mut self, tokens: TokenStream, parent: ItemId, is_foreign: bool) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let mut rest = tokens.as_slice();
        while let [_, after @ ..] = rest {
            rest = split::item(rest).map_or(after, |item| {
                self.deeper(1, |reader| reader.item(&item, parent, is_foreign));
                item.rest
            });
        }
    }

    /// Looks for items in code.
    fn code(&mut self, tokens: &[TokenTree], parent: ItemId, has_statements: bool) {
        let (mut rest, mut at_statement) = (tokens, has_statements);
        while let [token, after @ ..] = rest {
            if let Some(item) = at_statement.then(|| split::item(rest)).flatten() {
                self.item(&item, parent, false);
                rest = item.rest;
                continue;
            }
            if let TokenTree::Group(group) = token {
                let inner: Vec<_> = group.stream().into_iter().collect();
                self.deeper(1, |reader| match is_braces(token) {
                    true => reader.block(&inner, parent),
                    false => reader.code(&inner, parent, false),
                });
            }
            (rest, at_statement) = (after, has_statements && split::ends_statement(token));
        }
    }

    fn block(&mut self, tokens: &[TokenTree], parent: ItemId) {
        let block = self.add(Str::default(), parent, Visibility::Private, Generics::default(), ItemKind::Block);
        self.code(tokens, block, true);
        if self.items.all.len() == block.0 as usize + 1 {
            self.items.all.pop();
        }
    }

    fn item(&mut self, item: &Split<'_>, parent: ItemId, is_foreign: bool) {
        let is_literal = |token: &TokenTree| matches!(token, TokenTree::Literal(_));
        if self.depth + depth_bound(item.header) > MAX_NESTING {
            self.too_deep = true;
            return;
        }
        let mut words = item.header.iter().skip(1).filter(|token| !is_word(token, "mut") && !is_literal(token));
        let name = self.name(words.next());
        let (generics, kind) = match item.keyword {
            Keyword::Macro => return,
            Keyword::Use => return self.import(item, parent),
            Keyword::ExternBlock => return self.list(item.contents(), parent, true),
            Keyword::ExternCrate => {
                let (krate, known_as) = (self.name(words.next()), self.name(item.header.last()));
                self.add(known_as, parent, item.visibility, Generics::default(), ItemKind::ExternCrate(krate));
                return;
            }
            Keyword::Fn | Keyword::Constant if is_foreign => {
                (Generics::default(), ItemKind::Foreign { symbol: self.link_name(item).unwrap_or(name) })
            }
            Keyword::Mod => (Generics::default(), ItemKind::Module),
            Keyword::Struct | Keyword::Enum | Keyword::Union => return self.adt(item, name, parent),
            Keyword::Fn => self.function(item),
            Keyword::Constant => self.constant(item),
            Keyword::Type => self.alias(item, name),
            Keyword::Trait => self.of_trait(item),
            Keyword::Impl => self.of_impl(item),
        };
        let name = if item.keyword == Keyword::Impl { Str::default() } else { name };
        let id = self.add(name, parent, item.visibility, generics, kind);
        match item.keyword {
            Keyword::Mod | Keyword::Trait | Keyword::Impl => self.list(item.contents(), id, false),
            _ => self.code(item.body, id, false),
        }
    }

    fn name(&mut self, token: Option<&TokenTree>) -> Str {
        match token {
            Some(TokenTree::Ident(ident)) => self.items.strings.add(&ident.unraw().to_string()),
            _ => Str::default(),
        }
    }

    fn link_name(&mut self, item: &Split<'_>) -> Option<Str> {
        let value = attribute(item, "link_name")?.into_iter().skip(2).collect();
        let symbol = syn::parse2::<syn::LitStr>(value).map(|literal| literal.value()).unwrap_or_default();
        // This prefix tells LLVM to leave a name as it is.
        Some(self.items.strings.add(symbol.trim_start_matches('\u{1}')))
    }

    fn function(&mut self, item: &Split<'_>) -> (Generics, ItemKind) {
        let has_body = !item.body.is_empty();
        let Some(signature) = parse::<syn::Signature>(item.header, None) else {
            let (inputs, output) = (vec![Type::Unknown], Type::Unknown);
            return (
                Generics::default(),
                ItemKind::Function { inputs, output, is_method: false, has_body, is_opaque: true },
            );
        };
        let mut types = Types::new(&mut self.items.strings, &signature.generics);
        let inputs = signature.inputs.iter().map(|input| types.argument(input)).collect();
        let output = types.result(&signature.output);
        let (is_method, is_opaque) =
            (signature.receiver().is_some(), signature.asyncness.is_some() || types.has_opaque);
        (types.generics, ItemKind::Function { inputs, output, is_method, has_body, is_opaque })
    }

    fn constant(&mut self, item: &Split<'_>) -> (Generics, ItemKind) {
        let written = item.header.splitn(2, |token| is_sign(token, ':')).nth(1).and_then(|ty| parse(ty, None));
        let mut types = Types::new(&mut self.items.strings, &syn::Generics::default());
        let ty = written.map_or(Type::Unknown, |ty| types.ty(&ty));
        (Generics::default(), ItemKind::Constant { ty, has_body: !item.body.is_empty() })
    }

    fn alias(&mut self, item: &Split<'_>, name: Str) -> (Generics, ItemKind) {
        // A free alias has its `where` before the `=`, and an associated type after.
        let (generics, bounds, ty) = if let Some(alias) = parse::<syn::TraitItemType>(item.header, Some(semicolon())) {
            (alias.generics, alias.bounds, alias.default.map(|(_, ty)| ty))
        } else if let Some(alias) = parse::<syn::ItemType>(item.header, Some(semicolon())) {
            (alias.generics, Default::default(), Some(*alias.ty))
        } else {
            return (Generics::default(), ItemKind::Alias { ty: Some(Type::Unknown) });
        };
        let mut types = Types::new(&mut self.items.strings, &generics);
        let own = types.own(Some(name));
        types.bound(own, &bounds);
        let ty = ty.map(|ty| types.ty(&ty));
        (types.generics, ItemKind::Alias { ty })
    }

    fn of_trait(&mut self, item: &Split<'_>) -> (Generics, ItemKind) {
        let Some(header) = parse::<syn::ItemTrait>(item.header, Some(braces())) else {
            return (Generics::default(), ItemKind::Trait);
        };
        let mut types = Types::new(&mut self.items.strings, &header.generics);
        let own = types.own(None);
        types.bound(own, &header.supertraits);
        (types.generics, ItemKind::Trait)
    }

    fn of_impl(&mut self, item: &Split<'_>) -> (Generics, ItemKind) {
        let derived = attribute(item, "automatically_derived").is_some();
        let Some(header) = parse::<syn::ItemImpl>(item.header, Some(braces())) else {
            let of_trait = item.header.iter().any(|token| is_word(token, "for")).then(Path::default);
            return (Generics::default(), ItemKind::Impl { own: Type::Unknown, of_trait, derived });
        };
        let mut types = Types::new(&mut self.items.strings, &header.generics);
        let (own, of_trait) = (types.ty(&header.self_ty), header.trait_.map(|(path, _)| types.path(&path)));
        (types.generics, ItemKind::Impl { own, of_trait, derived })
    }

    fn adt(&mut self, item: &Split<'_>, name: Str, parent: ItemId) {
        let is_value = !item.body.first().is_some_and(is_braces);
        let end = item.body.first().cloned().unwrap_or_else(semicolon);
        let (generics, written, variants): (_, Vec<syn::Field>, Vec<syn::Ident>) = match parse(item.header, Some(end)) {
            Some(syn::Item::Struct(adt)) => (adt.generics, adt.fields.into_iter().collect(), Vec::new()),
            Some(syn::Item::Union(adt)) => (adt.generics, adt.fields.named.into_iter().collect(), Vec::new()),
            Some(syn::Item::Enum(adt)) => {
                let names = adt.variants.iter().map(|variant| variant.ident.clone()).collect();
                (adt.generics, adt.variants.into_iter().flat_map(|variant| variant.fields).collect(), names)
            }
            _ => {
                let fields = vec![Field { ty: Type::Unknown, is_public: true }];
                self.add(
                    name,
                    parent,
                    item.visibility,
                    Generics::default(),
                    ItemKind::Adt { fields, is_union: false, is_value },
                );
                return;
            }
        };
        let mut types = Types::new(&mut self.items.strings, &generics);
        let field = |field: &syn::Field| Field {
            ty: types.ty(&field.ty),
            is_public: item.keyword == Keyword::Enum || matches!(field.vis, syn::Visibility::Public(_)),
        };
        let kind = ItemKind::Adt {
            fields: written.iter().map(field).collect(),
            is_union: item.keyword == Keyword::Union,
            is_value,
        };
        let variants: Vec<_> = variants.iter().map(|variant| types.name(variant)).collect();
        let generics = types.generics;
        let adt = self.add(name, parent, item.visibility, generics, kind);
        for variant in variants {
            self.add(variant, adt, Visibility::Public, Generics::default(), ItemKind::Variant);
        }
    }

    fn import(&mut self, item: &Split<'_>, parent: ItemId) {
        // The prelude is in scope in every module, below all else, and not only where it is written.
        let written = parse::<syn::ItemUse>(item.header, Some(semicolon()));
        let Some(written) = written.filter(|_| attribute(item, "prelude_import").is_none()) else { return };
        let mut pending = vec![(Vec::new(), &written.tree)];
        while let Some((mut names, tree)) = pending.pop() {
            let (last, rename) = match tree {
                syn::UseTree::Path(step) => {
                    names.push(self.items.strings.add(&step.ident.unraw().to_string()));
                    pending.push((names, &step.tree));
                    continue;
                }
                syn::UseTree::Group(group) => {
                    pending.extend(group.items.iter().rev().map(|tree| (names.clone(), tree)));
                    continue;
                }
                syn::UseTree::Name(plain) => (Some(&plain.ident), None),
                syn::UseTree::Rename(renamed) => (Some(&renamed.ident), Some(&renamed.rename)),
                syn::UseTree::Glob(_) => (None, None),
            };
            let mut text = |ident: &syn::Ident| self.items.strings.add(&ident.unraw().to_string());
            if let Some(last) = last.filter(|last| *last != "self" || names.is_empty()) {
                names.push(text(last));
            }
            let name = rename.map(text).or(names.last().copied()).unwrap_or_default();
            let path = Path { global: written.leading_colon.is_some(), ..Path::of(names) };
            let (name, kind) = match last {
                Some(_) => (name, ItemKind::Import(path)),
                None => (Str::default(), ItemKind::Glob(path)),
            };
            self.add(name, parent, item.visibility, Generics::default(), kind);
        }
    }
}

fn parse<T: syn::parse::Parse>(tokens: &[TokenTree], end: Option<TokenTree>) -> Option<T> {
    syn::parse2(tokens.iter().cloned().chain(end).collect()).ok()
}

/// The tokens of the attribute with this name.
fn attribute(item: &Split<'_>, name: &str) -> Option<TokenStream> {
    let mut all = item.attributes.iter().map(|attribute| attribute.stream());
    all.find(|tokens| tokens.clone().into_iter().next().is_some_and(|first| is_word(&first, name)))
}

/// At least as much as a header's syntax tree is deep: each token may open a level, as in `&&&T`.
fn depth_bound(header: &[TokenTree]) -> usize {
    let mut pending: Vec<_> = header.iter().zip(1..).map(|(token, depth)| (token.clone(), depth)).collect();
    let mut deepest = header.len();
    while let Some((token, depth)) = pending.pop() {
        let TokenTree::Group(group) = token else { continue };
        let mut level = depth;
        for token in group.stream() {
            level = if is_sign(&token, ',') { depth } else { level + 1 };
            deepest = deepest.max(level);
            if matches!(token, TokenTree::Group(_)) {
                pending.push((token, level));
            }
        }
    }
    deepest
}

fn semicolon() -> TokenTree {
    Punct::new(';', Spacing::Alone).into()
}

fn braces() -> TokenTree {
    Group::new(Delimiter::Brace, TokenStream::new()).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(text: &str) -> Vec<String> {
        let items = read(text).unwrap();
        let path = |id| {
            let mut names: Vec<_> = items.ancestors(id).map(|id| items.name(id)).filter(|it| !it.is_empty()).collect();
            names.reverse();
            names.join("::")
        };
        items.ids().filter(|id| !items.name(*id).is_empty()).map(path).collect()
    }

    #[test]
    fn items_are_found_inside_bodies_that_syn_cannot_parse() {
        let text = "fn a() { super let x = builtin # offset_of(A, b); let f = || { struct B; fn c() {} }; }
            const _: () = { impl<const N: usize> T for W<{ N }> where W<{ N }>: Fn() -> u8 { fn d(&self) {} } };
            macro_rules! m { () => { fn hidden() {} } }";
        assert_eq!(paths(text), ["a", "a::B", "a::c", "_", "_::d"]);
    }

    #[test]
    fn expressions_are_not_items() {
        let text = "fn a() { unsafe { } const { 1 }; async move { }; let s = S { union: 1, r#type: 2 }; }";
        assert_eq!(paths(text), ["a"]);
    }

    #[test]
    fn imports_are_flattened() {
        assert_eq!(paths("use a::{self, b::{c as d, *}}; extern crate e as f;"), ["a", "d", "f"]);
    }

    #[test]
    fn a_foreign_function_has_its_link_name() {
        let items = read(r#"extern "C" { #[link_name = "unlink"] fn abs(); pub static mut environ: u8; }"#).unwrap();
        let symbol = |item: &Item| match item.kind {
            ItemKind::Foreign { symbol } => Some(&items.strings[symbol]),
            _ => None,
        };
        assert_eq!(items.all.iter().filter_map(symbol).collect::<Vec<_>>(), ["unlink", "environ"]);
    }
}
