//! The pieces of Rust's grammar that an outline needs, read from tokens.

use cargo_metadata::cargo_platform::CfgExpr;
use proc_macro2::{Delimiter, Spacing, TokenTree};

use super::condition::not;

/// What may come before an item's keyword.
const QUALIFIERS: [&str; 6] = ["pub", "default", "async", "unsafe", "safe", "extern"];
/// What starts an element that only a `;` ends.
const UP_TO_SEMICOLON: [&str; 5] = ["let", "const", "static", "use", "type"];
/// What starts an element that a `,` does not end.
const WITH_COMMAS: [&str; 7] = ["fn", "impl", "trait", "struct", "enum", "union", "if"];

pub fn is(token: Option<&TokenTree>, word: &str) -> bool {
    match token {
        Some(TokenTree::Ident(ident)) => ident == word,
        Some(TokenTree::Punct(punct)) => word.chars().eq([punct.as_char()]),
        _ => false,
    }
}

fn is_any(token: Option<&TokenTree>, words: &[&str]) -> bool {
    words.iter().any(|word| is(token, word))
}

/// Whether the tokens start with an operator of two signs, such as `&&`.
pub fn starts_with_pair(tokens: &[TokenTree], [a, b]: [char; 2]) -> bool {
    matches!(tokens, [TokenTree::Punct(first), TokenTree::Punct(second), ..]
        if first.spacing() == Spacing::Joint && (first.as_char(), second.as_char()) == (a, b))
}

pub fn is_block(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
}

/// What is between a group's delimiters.
pub fn inside(token: &TokenTree) -> Vec<TokenTree> {
    match token {
        TokenTree::Group(group) => group.stream().into_iter().collect(),
        _ => Vec::new(),
    }
}

pub fn name(token: Option<&TokenTree>) -> Option<String> {
    match token {
        Some(TokenTree::Ident(ident)) => Some(ident.to_string().trim_start_matches("r#").into()),
        _ => None,
    }
}

pub fn string(token: &TokenTree) -> Option<String> {
    let TokenTree::Literal(literal) = token else { return None };
    match syn::Lit::new(literal.clone()) {
        syn::Lit::Str(text) => Some(text.value()),
        _ => None,
    }
}

/// The condition that the tokens spell, unless a macro's argument is part of it.
pub fn condition(tokens: &[TokenTree]) -> Option<CfgExpr> {
    let text: Vec<_> = tokens.iter().map(ToString::to_string).collect();
    text.join(" ").trim_end_matches([',', ' ']).parse().ok()
}

/// The attributes of one element, as far as they decide whether it is compiled, and from which file.
#[derive(Default)]
pub struct Attributes {
    pub conditions: Vec<CfgExpr>,
    /// Each `path`, with the condition under which it applies.
    pub paths: Vec<(CfgExpr, String)>,
}

impl Attributes {
    /// Takes in what is between an attribute's brackets, which applies `when` all these hold.
    pub fn add(&mut self, tokens: &[TokenTree], when: &[CfgExpr]) {
        let applies = || CfgExpr::All(when.to_vec());
        let mut require = |needed: Option<CfgExpr>| {
            self.conditions.extend(needed.map(|needed| CfgExpr::Any(vec![not(applies()), needed])));
        };
        match tokens {
            [key, list] if is(Some(key), "cfg") => require(condition(&inside(list))),
            [key, list] if is(Some(key), "cfg_attr") => {
                let list = inside(list);
                let mut parts = list.split(|token| is(Some(token), ","));
                if let Some(further) = parts.next().and_then(condition) {
                    let when = [when, &[further]].concat();
                    parts.for_each(|part| self.add(part, &when));
                }
            }
            [key, _, file] if is(Some(key), "path") => self.paths.extend(string(file).map(|file| (applies(), file))),
            // As in `#[test]` and `#[tokio::test]`.
            [.., last] if is_any(Some(last), &["test", "bench"]) => require("test".parse().ok()),
            _ => {}
        }
    }
}

/// The tokens from an item's keyword on.
pub fn without_qualifiers(mut tokens: &[TokenTree]) -> &[TokenTree] {
    loop {
        let (first, second) = (tokens.first(), tokens.get(1));
        let skipped = match second {
            Some(TokenTree::Group(group)) if is(first, "pub") && group.delimiter() == Delimiter::Parenthesis => 2,
            Some(TokenTree::Literal(_)) if is(first, "extern") && name(tokens.get(2)).is_some() => 2,
            // A macro's `$vis`.
            Some(TokenTree::Ident(_)) if is(first, "$") && name(tokens.get(2)).is_some() => 2,
            Some(TokenTree::Ident(word)) if is_any(first, &QUALIFIERS) && word != "crate" => 1,
            _ if is(first, "const") && (is(second, "fn") || is_any(second, &QUALIFIERS)) => 1,
            _ => return tokens,
        };
        tokens = &tokens[skipped..];
    }
}

/// How many of the tokens make up the first item, statement, match arm, field or argument.
pub fn element_length(tokens: &[TokenTree]) -> usize {
    let keyword = without_qualifiers(tokens).first();
    let needs_semicolon = is_any(keyword, &UP_TO_SEMICOLON);
    let ends_at_comma = !needs_semicolon && !is_any(keyword, &WITH_COMMAS);
    let is_last = |at: usize| {
        let goes_on = || is_any(tokens.get(at + 1), &["else", "if", ".", "?", "=", ">", "|"]);
        let is_arm_guard = || !is(tokens.get(at + 1), "if") || ends_at_comma && is_pattern(&tokens[..at]);
        is(tokens.get(at), ";")
            || ends_at_comma && is(tokens.get(at), ",")
            || !needs_semicolon && is_block(&tokens[at]) && !(goes_on() && is_arm_guard())
    };
    (0..tokens.len()).find(|&at| is_last(at)).map_or(tokens.len(), |at| at + 1)
}

/// Whether a block after these tokens holds a struct's fields, as in `Shape::Square { side } if side > 0`.
fn is_pattern(before: &[TokenTree]) -> bool {
    let is_type = |name: String| name.starts_with(char::is_uppercase);
    name(before.last()).is_some_and(is_type) && !is_any(before.first(), &["for", "while", "match"])
}

/// The name of the type that an `impl` is for, given the tokens between `impl` and the block.
pub fn implemented_type(header: &[TokenTree]) -> String {
    let (mut depth, mut found) = (0_usize, None);
    for (at, token) in header.iter().enumerate() {
        let follows = |sign| at > 0 && is(header.get(at - 1), sign);
        let token = Some(token);
        if is(token, "<") {
            depth += 1;
        } else if is(token, ">") && !follows("-") {
            depth = depth.saturating_sub(1);
        } else if depth == 0 && is_any(token, &["where", "+"]) {
            break;
        } else if depth == 0 && is(token, "for") {
            found = None;
        } else if depth == 0 && !follows("'") {
            found = name(token).or(found);
        }
    }
    found.unwrap_or_else(|| "impl".into())
}

/// Whether a constant's or a static's value holds a closure or a function.
pub fn has_body(tokens: &[TokenTree]) -> bool {
    tokens.iter().enumerate().any(|(at, token)| {
        let starts_value = at == 0 || is_any(tokens.get(at - 1), &["=", ",", ":", "&", "move"]);
        (is(Some(token), "|") && starts_value)
            || (is(Some(token), "fn") && name(tokens.get(at + 1)).is_some())
            || has_body(&inside(token))
    })
}

/// The builds in which the test of an `if` may have the value `wanted`. Only `cfg!(..)`, and the
/// `#[cfg(..)]` of `cfg_if!`, rule any out.
pub fn may_be(test: &[TokenTree], wanted: bool) -> CfgExpr {
    for (operator, decides) in [(['|', '|'], true), (['&', '&'], false)] {
        if let Some(at) = (0..test.len()).find(|&at| starts_with_pair(&test[at..], operator)) {
            let sides = vec![may_be(&test[..at], wanted), may_be(&test[at + 2..], wanted)];
            return if wanted == decides { CfgExpr::Any(sides) } else { CfgExpr::All(sides) };
        }
    }
    let known = match test {
        [bang, rest @ ..] if is(Some(bang), "!") => return may_be(rest, !wanted),
        [group @ TokenTree::Group(_)] => return may_be(&inside(group), wanted),
        [.., key, bang, list] if is(Some(key), "cfg") && is(Some(bang), "!") && is_path(&test[..test.len() - 2]) => {
            condition(&inside(list))
        }
        // `cfg_if!` takes a list of conditions for all of them.
        [hash, attribute] if is(Some(hash), "#") => {
            inside(attribute).get(1).and_then(|list| format!("all{list}").parse().ok())
        }
        _ => None,
    };
    match known {
        Some(known) if wanted => known,
        Some(known) => not(known),
        None => CfgExpr::True,
    }
}

fn is_path(tokens: &[TokenTree]) -> bool {
    tokens.iter().all(|token| is_any(Some(token), &["std", "core", "cfg", ":"]))
}
