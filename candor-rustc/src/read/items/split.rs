//! Finds where an item starts and ends among tokens.
//!
//! Bodies are most of a crate, and hold syntax that only the compiler reads, such as `super let`.
//! So they are never parsed, and `syn` gets one header at a time.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

use super::data::Visibility;

/// Words that can stand between an item's visibility and its keyword.
const QUALIFIERS: [&str; 7] = ["default", "const", "async", "unsafe", "safe", "auto", "extern"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    Fn,
    Struct,
    Enum,
    Union,
    Trait,
    Impl,
    Mod,
    Type,
    Use,
    /// `const` or `static`.
    Constant,
    ExternCrate,
    ExternBlock,
    Macro,
}

/// The keywords that an item's name follows.
const NAMING: [(&str, Keyword); 8] = [
    ("fn", Keyword::Fn),
    ("struct", Keyword::Struct),
    ("enum", Keyword::Enum),
    ("union", Keyword::Union),
    ("trait", Keyword::Trait),
    ("mod", Keyword::Mod),
    ("type", Keyword::Type),
    ("macro", Keyword::Macro),
];

pub struct Split<'a> {
    /// The tokens inside the brackets of each attribute.
    pub attributes: Vec<&'a Group>,
    pub visibility: Visibility,
    pub keyword: Keyword,
    /// From the keyword up to the braces, the `=` of a constant, or the `;`.
    pub header: &'a [TokenTree],
    /// The braces, or a constant's value.
    pub body: &'a [TokenTree],
    /// What follows the item.
    pub rest: &'a [TokenTree],
}

impl Split<'_> {
    /// The tokens between its braces.
    pub fn contents(&self) -> TokenStream {
        match self.body {
            [TokenTree::Group(braces)] => braces.stream(),
            _ => TokenStream::new(),
        }
    }
}

/// The item that these tokens start with, if they start with one.
pub fn item(mut tokens: &[TokenTree]) -> Option<Split<'_>> {
    let mut attributes = Vec::new();
    while let [hash, TokenTree::Group(attribute), rest @ ..] | [hash, _, TokenTree::Group(attribute), rest @ ..] =
        tokens
        && is_sign(hash, '#')
    {
        attributes.push(attribute);
        tokens = rest;
    }
    let (visibility, mut tokens) = match tokens {
        [word, TokenTree::Group(scope), rest @ ..] if is_word(word, "pub") => {
            let is_private = scope.stream().into_iter().next().is_some_and(|scope| is_word(&scope, "self"));
            (if is_private { Visibility::Private } else { Visibility::Restricted }, rest)
        }
        [word, rest @ ..] if is_word(word, "pub") => (Visibility::Public, rest),
        _ => (Visibility::Private, tokens),
    };
    let keyword = loop {
        if let Some(keyword) = keyword(tokens) {
            break keyword;
        }
        tokens = match tokens {
            [word, TokenTree::Literal(_), rest @ ..] if is_word(word, "extern") => rest,
            [word, rest @ ..] if QUALIFIERS.iter().any(|known| is_word(word, known)) => rest,
            _ => return None,
        };
    };
    let (header, rest) = tokens.split_at(header_length(tokens, keyword));
    let (body, rest) = if rest.first().is_some_and(is_braces) {
        rest.split_at(1)
    } else {
        let end = rest.iter().position(|token| is_sign(token, ';')).unwrap_or(rest.len());
        (&rest[..end], rest.get(end + 1..).unwrap_or_default())
    };
    Some(Split { attributes, visibility, keyword, header, body, rest })
}

fn keyword(tokens: &[TokenTree]) -> Option<Keyword> {
    let [TokenTree::Ident(word), after @ ..] = tokens else { return None };
    match after {
        [name, ..] if word == "extern" && is_word(name, "crate") => Some(Keyword::ExternCrate),
        [TokenTree::Literal(_), braces, ..] | [braces, ..] if word == "extern" && is_braces(braces) => {
            Some(Keyword::ExternBlock)
        }
        [TokenTree::Ident(_), colon, ..] | [TokenTree::Ident(_), TokenTree::Ident(_), colon, ..]
            if (word == "const" || word == "static") && is_sign(colon, ':') =>
        {
            Some(Keyword::Constant)
        }
        [bang, TokenTree::Ident(_), ..] if word == "macro_rules" && is_sign(bang, '!') => Some(Keyword::Macro),
        _ if word == "impl" => Some(Keyword::Impl),
        _ if word == "use" => Some(Keyword::Use),
        [TokenTree::Ident(_), ..] => NAMING.iter().find(|(known, _)| word == known).map(|(_, keyword)| *keyword),
        _ => None,
    }
}

fn header_length(tokens: &[TokenTree], keyword: Keyword) -> usize {
    let (mut angles, mut after_minus) = (0u32, false);
    let ends = |token: &TokenTree| {
        if is_sign(token, '<') {
            angles += 1;
        } else if is_sign(token, '>') && !after_minus {
            angles = angles.saturating_sub(1);
        }
        after_minus = is_sign(token, '-');
        let opens_body = match keyword {
            Keyword::Use | Keyword::Type => false,
            Keyword::Constant => is_sign(token, '='),
            _ => is_braces(token),
        };
        is_sign(token, ';') || (angles == 0 && opens_body)
    };
    tokens.iter().position(ends).unwrap_or(tokens.len())
}

/// Whether a statement can start right after this token.
pub fn ends_statement(token: &TokenTree) -> bool {
    is_sign(token, ';') || is_braces(token)
}

pub fn is_braces(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
}

pub fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

pub fn is_sign(token: &TokenTree, sign: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == sign)
}
