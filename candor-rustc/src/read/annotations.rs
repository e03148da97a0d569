//! Reads a source file's `candor:` comments, and finds the item that each is about.

use std::ops::Range;

use candor_core::{EffectSet, Mark};
use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};

const MARKER: &str = "candor:";
const FORMS: &str = "write `pure`, `may EFFECT...` or `trust EFFECT... because REASON`";

/// The parser recurses, on the linker's stack.
const MAX_DEPTH: usize = 5000;

/// A line and a column, each from 1.
pub type Position = (u32, u32);

/// A line, and what is wrong there.
pub type Fault = (u32, String);

#[derive(Clone, Debug, PartialEq)]
pub enum Claim {
    May(EffectSet),
    Trust(EffectSet, String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// A function with a body, or an `impl` block.
    Code,
    Trait,
    /// An inline module, or one whose items are in another file.
    Module(String),
    File,
    /// A function in an `extern` block, by its symbol.
    Foreign(String),
}

pub struct Item {
    pub kind: Kind,
    pub extent: Range<Position>,
    /// The bytes from its first attribute to its name.
    head: Range<usize>,
    /// Whether it is in a function's body, and so is reported as part of that function.
    nested: bool,
    /// Whether a build may leave it out.
    pub conditional: bool,
    /// Each with its line.
    pub claims: Vec<(u32, Claim)>,
}

/// A quick test that most files fail.
pub fn may_be_in(text: &[u8]) -> bool {
    let ends_marker =
        |colon: usize| text[..=colon].last_chunk::<7>().is_some_and(|it| it.eq_ignore_ascii_case(MARKER.as_bytes()));
    memchr::memchr_iter(b':', text).any(ends_marker)
}

/// A file's text without a byte-order mark or a shebang, which are not tokens.
pub fn without_preamble(text: &str) -> &str {
    let text = text.trim_start_matches('\u{feff}');
    let has_shebang = text.strip_prefix("#!").is_some_and(|rest| !rest.trim_start().starts_with('['));
    if has_shebang { &text[text.find('\n').unwrap_or(text.len())..] } else { text }
}

/// The file itself and its items, outer before inner; nothing if it has no annotation.
pub fn read(text: &str) -> Result<Vec<Item>, Fault> {
    let text = without_preamble(text);
    let unreadable =
        |span: Span, why: String| (position(span.start()).0, format!("cannot look for annotations: {why}"));
    let tokens: TokenStream = text.parse().map_err(|e: proc_macro2::LexError| unreadable(e.span(), e.to_string()))?;
    let found = comments(text, tokens.clone());
    if found.is_empty() {
        return Ok(Vec::new());
    }
    if let Some(span) = too_deep(tokens.clone()) {
        return Err(unreadable(span, format!("the code nests more than {MAX_DEPTH} tokens deep")));
    }
    let file: syn::File = syn::parse2(tokens).map_err(|error| unreadable(error.span(), error.to_string()))?;
    let conditional = is_conditional(&file.attrs);
    let extent = (0, 0)..(u32::MAX, 0);
    let whole = Item { kind: Kind::File, extent, head: 0..0, nested: false, conditional, claims: Vec::new() };
    let mut finder = Finder { items: vec![whole], nested: false, conditional };
    finder.visit_file(&file);
    let mut items = finder.items;
    let (mut line, mut counted) = (1, 0);
    for comment in found {
        line += text[counted..comment.at].matches('\n').count() as u32;
        counted = comment.at;
        let before = text[..comment.at].rsplit('\n').next().unwrap_or_default();
        let here = (line, before.chars().count() as u32 + 1);
        let item = match comment.inner {
            true => items.iter_mut().rfind(|item| item.extent.contains(&here)),
            false if !before.trim().is_empty() => None,
            false => items.iter_mut().find(|item| item.head.start <= comment.next && comment.at < item.head.end),
        };
        claim(comment.words).and_then(|claim| attach(item, line, claim)).map_err(|why| (line, why))?;
    }
    Ok(items)
}

/// The first token that may lie deeper in the syntax tree than [`MAX_DEPTH`]. Each token since the
/// start of its statement or list element counts as a level, as in `!!!x` or `a.b().c()`.
pub fn too_deep(tokens: TokenStream) -> Option<Span> {
    let mut pending = vec![(tokens, 0_usize)];
    while let Some((tokens, outer)) = pending.pop() {
        // `floor` is where a comma leads back to, which `Map<K, Map<K, ..>>` raises.
        let (mut depth, mut floor, mut after_block, mut after_name) = (outer, outer, false, false);
        for token in tokens {
            let sign = if let TokenTree::Punct(punct) = &token { punct.as_char() } else { ' ' };
            let starts_item = sign == '#' || matches!(&token, TokenTree::Ident(word) if word != "else" && word != "as");
            (depth, floor) = match sign {
                _ if sign == ';' || (after_block && starts_item) => (outer, outer),
                ',' => (floor, floor),
                '<' if after_name => (depth + 1, floor + 1),
                '>' => (depth + 1, outer.max(floor.saturating_sub(1))),
                // A doc comment is an attribute for each line.
                '#' if depth <= floor + 2 => (floor, floor),
                _ => (depth + 1, floor),
            };
            if depth > MAX_DEPTH {
                return Some(token.span());
            }
            after_name = sign == ':' || matches!(&token, TokenTree::Ident(_));
            after_block = matches!(&token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace);
            if let TokenTree::Group(group) = token {
                pending.push((group.stream(), depth));
            }
        }
    }
    None
}

fn attach(item: Option<&mut Item>, line: u32, claim: Claim) -> Result<(), String> {
    let item = item.ok_or(
        "this annotation is about nothing: put it on a line of its own above a function with a body, an `impl` block \
         or a module, outside any macro, or write `//! candor:` for the whole file",
    )?;
    let same = item.claims.iter().find(|(_, other)| std::mem::discriminant(other) == std::mem::discriminant(&claim));
    match (same, &item.kind, &claim) {
        _ if item.nested => Err("an item inside a function counts as part of it: annotate the outer function".into()),
        (Some((other, _)), ..) => Err(format!("line {other} already annotates this item")),
        (_, Kind::Foreign(_), Claim::May(_)) => Err("a foreign function has no body to check: use `trust`".into()),
        _ => {
            item.claims.push((line, claim));
            Ok(())
        }
    }
}

fn claim(text: &str) -> Result<Claim, String> {
    let mut words = text.split_whitespace();
    let verb = words.next().unwrap_or_default();
    let listed = words.by_ref().take_while(|word| *word != "because");
    let names: Vec<_> = listed.flat_map(|word| word.split(',')).filter(|name| !name.is_empty()).collect();
    let because = words.collect::<Vec<_>>().join(" ");
    let effects = || names.iter().map(|name| name.parse::<Mark>().map_err(|e| e.to_string())).collect::<Result<_, _>>();
    match (verb, &names[..]) {
        ("pure", []) => Ok(Claim::May(EffectSet::EMPTY)),
        ("may", [_, ..]) => effects().map(Claim::May),
        ("trust", [_, ..]) if because.is_empty() => Err("a trust needs a reason: add `because ...`".into()),
        ("trust", ["pure"]) => Ok(Claim::Trust(EffectSet::EMPTY, because)),
        ("trust", [_, ..]) if !names.contains(&"Unknown") => effects().map(|effects| Claim::Trust(effects, because)),
        _ => Err(format!("`{MARKER} {}` is not an annotation: {FORMS}", text.trim())),
    }
}

/// A comment that starts with the marker.
struct Comment<'s> {
    at: usize,
    /// Where the next token starts.
    next: usize,
    inner: bool,
    words: &'s str,
}

/// The parser drops comments, so they are sought between its tokens, where no string can mimic one.
fn comments(text: &str, tokens: TokenStream) -> Vec<Comment<'_>> {
    let (mut code, mut pending) = (Vec::new(), vec![tokens]);
    while let Some(tokens) = pending.pop() {
        let is_doc =
            |token: &TokenTree| matches!(text.as_bytes()[token.span().byte_range().start..], [b'/', b'/' | b'*', ..]);
        for token in tokens.into_iter().filter(|token| !is_doc(token)) {
            match token {
                TokenTree::Group(group) => {
                    code.extend([group.span_open().byte_range(), group.span_close().byte_range()]);
                    pending.push(group.stream());
                }
                leaf => code.push(leaf.span().byte_range()),
            }
        }
    }
    code.push(text.len()..text.len());
    code.sort_by_key(|token| token.start);
    let (mut found, mut at) = (Vec::new(), 0);
    for token in code {
        while let Some(skip) = text.get(at..token.start).and_then(|gap| gap.find('/')) {
            at += skip;
            let (body, length) = comment(&text[at..token.start]);
            let start = body.strip_prefix(['/', '!', '*']).unwrap_or(body).trim_start();
            let marked = start.split_at_checked(MARKER.len()).filter(|(word, _)| word.eq_ignore_ascii_case(MARKER));
            // `candor::name` is a path.
            if let Some((_, words)) = marked.filter(|(_, words)| !words.starts_with(':')) {
                found.push(Comment { at, next: token.start, inner: body.starts_with('!'), words });
            }
            at += length;
        }
        at = token.end;
    }
    found
}

/// What is inside the comment that `gap` starts with, and that comment's length.
fn comment(gap: &str) -> (&str, usize) {
    if !gap.starts_with("/*") {
        let length = gap.find('\n').unwrap_or(gap.len());
        return (gap.get(2..length).unwrap_or_default(), length);
    }
    let (mut depth, mut at) = (1, 2);
    while depth > 0 && at < gap.len() {
        (depth, at) = match gap.as_bytes()[at..] {
            [b'/', b'*', ..] => (depth + 1, at + 2),
            [b'*', b'/', ..] => (depth - 1, at + 2),
            _ => (depth, at + 1),
        };
    }
    (gap.get(2..at - 2).unwrap_or_default(), at)
}

pub fn position(at: proc_macro2::LineColumn) -> Position {
    (at.line as u32, at.column as u32 + 1)
}

fn is_conditional(attributes: &[syn::Attribute]) -> bool {
    let mut names = attributes.iter().filter_map(|attribute| attribute.path().segments.last());
    names.any(|name| name.ident == "cfg" || name.ident == "test")
}

struct Finder {
    items: Vec<Item>,
    nested: bool,
    conditional: bool,
}

impl Finder {
    fn item(&mut self, kind: Kind, [whole, name]: [Span; 2], attrs: &[syn::Attribute], inside: impl FnOnce(&mut Self)) {
        let outer = self.conditional;
        self.conditional |= is_conditional(attrs);
        self.items.push(Item {
            kind,
            extent: position(whole.start())..position(whole.end()),
            head: whole.byte_range().start..name.byte_range().start,
            nested: self.nested,
            conditional: self.conditional,
            claims: Vec::new(),
        });
        inside(self);
        self.conditional = outer;
    }
}

impl Visit<'_> for Finder {
    fn visit_block(&mut self, block: &syn::Block) {
        let outer = std::mem::replace(&mut self.nested, true);
        visit::visit_block(self, block);
        self.nested = outer;
    }

    fn visit_item_fn(&mut self, it: &syn::ItemFn) {
        self.item(Kind::Code, [it.span(), it.sig.ident.span()], &it.attrs, |this| this.visit_block(&it.block));
    }

    fn visit_impl_item_fn(&mut self, it: &syn::ImplItemFn) {
        self.item(Kind::Code, [it.span(), it.sig.ident.span()], &it.attrs, |this| this.visit_block(&it.block));
    }

    fn visit_trait_item_fn(&mut self, it: &syn::TraitItemFn) {
        if let Some(block) = &it.default {
            self.item(Kind::Code, [it.span(), it.sig.ident.span()], &it.attrs, |this| this.visit_block(block));
        }
    }

    fn visit_item_impl(&mut self, it: &syn::ItemImpl) {
        self.item(Kind::Code, [it.span(), it.impl_token.span], &it.attrs, |this| visit::visit_item_impl(this, it));
    }

    fn visit_item_trait(&mut self, it: &syn::ItemTrait) {
        self.item(Kind::Trait, [it.span(), it.ident.span()], &it.attrs, |this| visit::visit_item_trait(this, it));
    }

    fn visit_item_mod(&mut self, it: &syn::ItemMod) {
        let kind = Kind::Module(it.ident.to_string().trim_start_matches("r#").into());
        self.item(kind, [it.span(), it.ident.span()], &it.attrs, |this| visit::visit_item_mod(this, it));
    }

    fn visit_foreign_item_fn(&mut self, it: &syn::ForeignItemFn) {
        let renamed =
            it.attrs.iter().filter(|attribute| attribute.path().is_ident("link_name")).find_map(|attribute| {
                let syn::Expr::Lit(value) = &attribute.meta.require_name_value().ok()?.value else { return None };
                if let syn::Lit::Str(name) = &value.lit { Some(name.value()) } else { None }
            });
        let kind = Kind::Foreign(renamed.unwrap_or_else(|| it.sig.ident.to_string()));
        self.item(kind, [it.span(), it.sig.ident.span()], &it.attrs, |_| {});
    }
}
