//! A file's outline: its modules, functions and macros, and the conditions on them and inside them.
//!
//! It is read from tokens and not from syntax, since much conditional code lies inside macros.

use cargo_metadata::cargo_platform::CfgExpr;
use memchr::memmem;
use proc_macro2::{TokenStream, TokenTree};

use super::condition::{not, simplified};
use super::tokens::{self, Attributes, inside, is, is_block, may_be, name, starts_with_pair};
use crate::read::annotations::{Position, position, too_deep, without_preamble};

/// Items that have no code of their own.
const DECLARATIONS: [&str; 6] = ["use", "struct", "enum", "union", "type", "extern"];
/// What a macro writes with these is its user's code.
pub const QUOTING_MACROS: [&str; 3] = ["quote", "quote_spanned", "parse_quote"];
/// These expand to `if cfg!(debug_assertions) { .. }`.
const DEBUG_ASSERTIONS: &str = "debug_assert";

#[derive(Clone)]
pub struct Node {
    pub kind: Kind,
    pub at: Position,
    pub children: Vec<Node>,
}

#[derive(Clone, PartialEq)]
pub enum Kind {
    /// What only the builds that meet a condition have.
    When(CfgExpr),
    /// A module, with its `#[path]`. One that is not inline has its items in a file.
    Module {
        name: String,
        path: Option<String>,
        is_inline: bool,
    },
    /// An `impl` or a trait, by the name that its methods go under.
    Owner(String),
    /// A function, or a static or a constant that holds one.
    Function(String),
    /// A `macro_rules!`.
    Macro(String),
    /// A constant that `cfg!` sets. Its children stand for the branches that test it.
    Switch(String),
    /// An `if` that tests a constant.
    Test(String),
    /// A use of a macro. Its children are its arguments.
    Call(String),
    /// A macro's argument that is a whole element, as in `#[cfg(unix)] $item`.
    Argument,
    Include(String),
    /// Any other code.
    Code,
}

impl Node {
    pub fn any(&self, test: &impl Fn(&Kind) -> bool) -> bool {
        test(&self.kind) || self.children.iter().any(|child| child.any(test))
    }
}

/// Whether some build may leave out part of this file, other than its tests.
pub fn may_have_conditions(text: &str) -> bool {
    let is_condition = |at: usize| {
        let rest = &text[at + "cfg".len()..];
        let goes_on =
            rest.trim_start().starts_with(['(', '!']) || rest.starts_with("_attr") || rest.starts_with("_select");
        goes_on && !rest.starts_with("(test)]")
    };
    memmem::find_iter(text.as_bytes(), "cfg").any(is_condition) || text.contains(DEBUG_ASSERTIONS)
}

/// Whether this file may bring in others.
pub fn may_name_files(text: &str) -> bool {
    let is_declaration = |at: usize| {
        let rest = &text[at + "mod".len()..];
        let after_name = rest.trim_start().trim_start_matches(|c: char| c.is_alphanumeric() || "_#".contains(c));
        rest.starts_with(char::is_whitespace) && after_name.trim_start().starts_with(';')
    };
    memmem::find_iter(text.as_bytes(), "mod").any(is_declaration) || text.contains("include!")
}

/// The outline of a file. Text that is not Rust has none, and no build could compile it.
pub fn read(text: &str) -> Vec<Node> {
    let tokens = without_preamble(text).parse::<TokenStream>().unwrap_or_default();
    if too_deep(tokens.clone()).is_some() {
        return vec![Node { kind: Kind::Code, at: (1, 1), children: Vec::new() }];
    }
    elements(&Vec::from_iter(tokens))
}

fn node(kind: Kind, at: &TokenTree, children: Vec<Node>) -> Node {
    Node { kind, at: position(at.span().start()), children }
}

/// Puts nodes under conditions, unless those are met whatever the build.
fn when(conditions: Vec<CfgExpr>, at: &TokenTree, children: Vec<Node>) -> Vec<Node> {
    match simplified(CfgExpr::All(conditions)) {
        CfgExpr::True => children,
        _ if children.is_empty() => children,
        condition => vec![node(Kind::When(condition), at, children)],
    }
}

fn is_constant(condition: &CfgExpr) -> bool {
    matches!(simplified(condition.clone()), CfgExpr::True | CfgExpr::False)
}

/// Reads a run of items, statements, match arms, fields or arguments.
fn elements(mut rest: &[TokenTree]) -> Vec<Node> {
    let mut nodes = Vec::new();
    while let Some(first) = rest.first() {
        let mut attributes = Attributes::default();
        if let [hash, bang, attribute, after @ ..] = rest
            && is(Some(hash), "#")
            && is(Some(bang), "!")
        {
            attributes.add(&inside(attribute), &[]);
            rest = after;
            if !attributes.conditions.is_empty() {
                nodes.extend(when(attributes.conditions, first, elements(rest)));
                break;
            }
            continue;
        }
        while let [hash, attribute @ TokenTree::Group(_), after @ ..] = rest
            && is(Some(hash), "#")
        {
            attributes.add(&inside(attribute), &[]);
            rest = after;
        }
        let (own, after) = rest.split_at(tokens::element_length(rest));
        let Some(start) = own.first() else { break };
        nodes.extend(when(attributes.conditions, start, element(own, attributes.paths)));
        rest = after;
        if let Some(goes_on) = early_return(own).filter(|condition| !is_constant(condition)) {
            nodes.extend(when(vec![goes_on], rest.first().unwrap_or(start), elements(rest)));
            break;
        }
    }
    nodes
}

/// For `if cfg!(..) { return }`, the builds that reach what follows.
fn early_return(element: &[TokenTree]) -> Option<CfgExpr> {
    let [keyword, test @ .., block] = element else { return None };
    if !is(Some(keyword), "if") || test.iter().any(is_block) {
        return None;
    }
    let statements = inside(block);
    let is_exit = |word: &str| statements.split(|it| is(Some(it), ";")).any(|statement| is(statement.first(), word));
    ["return", "continue", "break", "panic"].into_iter().any(is_exit).then(|| may_be(test, false))
}

fn element(whole: &[TokenTree], paths: Vec<(CfgExpr, String)>) -> Vec<Node> {
    let item = tokens::without_qualifiers(whole);
    let (Some(start), Some(last)) = (item.first(), item.last()) else { return Vec::new() };
    // In a macro, a name may be an argument.
    let own_name = name(item.get(if is(item.get(1), "$") || is(item.get(1), "mut") { 2 } else { 1 }));
    let with_block = |kind| Vec::from_iter(is_block(last).then(|| node(kind, start, elements(&inside(last)))));
    match (name(Some(start)).as_deref(), own_name) {
        (Some("fn"), Some(own_name)) => with_block(Kind::Function(own_name)),
        (Some("trait"), Some(own_name)) => with_block(Kind::Owner(own_name)),
        (Some("impl"), _) => with_block(Kind::Owner(tokens::implemented_type(&item[1..]))),
        (Some("mod"), Some(own_name)) => module(own_name, start, last, paths),
        (Some("const" | "static"), Some(own_name)) if tokens::has_body(item) => {
            vec![node(Kind::Function(own_name), start, code(&item[1..]))]
        }
        (Some("const"), Some(own_name)) => switch(own_name, start, item),
        (Some("static"), Some(_)) => Vec::new(),
        (Some("macro_rules"), _) if item.len() > 3 => {
            let rules = inside(&item[3]);
            let bodies = rules.windows(3).filter(|rule| starts_with_pair(rule, ['=', '>']));
            let children = bodies.flat_map(|rule| elements(&inside(&rule[2]))).collect();
            vec![node(Kind::Macro(name(item.get(2)).unwrap_or_default()), start, children)]
        }
        (Some(keyword), own_name) if DECLARATIONS.contains(&keyword) && (own_name.is_some() || keyword != "union") => {
            Vec::new()
        }
        _ if is(Some(start), "$") && matches!(item, [_, TokenTree::Ident(_)]) => {
            vec![node(Kind::Argument, start, Vec::new())]
        }
        _ => code(whole),
    }
}

fn switch(name: String, start: &TokenTree, item: &[TokenTree]) -> Vec<Node> {
    let [_, _, _, kind, _, value @ .., _] = item else { return Vec::new() };
    let children = either_way(value, start);
    if !is(Some(kind), "bool") || children.is_empty() {
        return Vec::new();
    }
    vec![node(Kind::Switch(name), start, children)]
}

/// A module, once for each file that it may be read from. The first `path` that applies is taken.
fn module(name: String, start: &TokenTree, last: &TokenTree, paths: Vec<(CfgExpr, String)>) -> Vec<Node> {
    let (mut nodes, mut passed) = (Vec::new(), Vec::new());
    let choices = paths.into_iter().map(|(applies, path)| (applies, Some(path))).chain([(CfgExpr::True, None)]);
    for (applies, path) in choices {
        let kind = Kind::Module { name: name.clone(), path, is_inline: is_block(last) };
        let conditions = passed.iter().cloned().chain([applies.clone()]).collect();
        nodes.extend(when(conditions, start, vec![node(kind, start, elements(&inside(last)))]));
        passed.push(not(applies));
    }
    nodes
}

/// Reads an element that is no item.
fn code(whole: &[TokenTree]) -> Vec<Node> {
    let (mut rest, mut nodes, mut has_code) = (whole, Vec::new(), false);
    while let Some(token) = rest.first() {
        let mut length = 1;
        match rest {
            _ if is(Some(token), "if") => length = branches(rest, &mut nodes),
            // Only a macro's own name tells what it does.
            [TokenTree::Ident(_), ..] if starts_with_pair(&rest[1..], [':', ':']) && is_macro_path(rest) => {}
            [TokenTree::Ident(_), bang, list @ TokenTree::Group(_), after @ ..] if is(Some(bang), "!") => {
                length = 3;
                let lazy =
                    [(['&', '&'], true), (['|', '|'], false)].into_iter().find(|it| starts_with_pair(after, it.0));
                if let Some((_, goes_on)) = lazy.filter(|_| is(Some(token), "cfg") && !after.iter().any(is_block)) {
                    nodes.extend(when(vec![may_be(&rest[..3], goes_on)], token, code(after)));
                    break;
                }
                if is(Some(token), "cfg") && decides_branch(whole) {
                    nodes.extend(either_way(&rest[..3], token));
                }
                nodes.extend(call(token, &inside(list)));
            }
            [TokenTree::Group(_), ..] => nodes.extend(elements(&inside(token))),
            [TokenTree::Ident(word), ..] if !has_code && word != "true" && word != "false" => {
                has_code = true;
                nodes.push(node(Kind::Code, token, Vec::new()));
            }
            _ => {}
        }
        rest = &rest[length..];
    }
    nodes
}

/// Whether a value in this element may choose a branch, in a way that only the compiler follows.
fn decides_branch(element: &[TokenTree]) -> bool {
    ["let", "match", "while"].iter().any(|word| is(element.first(), word))
        || (0..element.len()).any(|at| starts_with_pair(&element[at..], ['=', '>']))
}

/// Code for each value of a test, which stands for the branches that depend on it.
fn either_way(test: &[TokenTree], at: &TokenTree) -> Vec<Node> {
    let conditions = [true, false].map(|wanted| may_be(test, wanted)).into_iter().filter(|it| !is_constant(it));
    conditions.flat_map(|condition| when(vec![condition], at, vec![node(Kind::Code, at, Vec::new())])).collect()
}

fn is_macro_path(tokens: &[TokenTree]) -> bool {
    is(tokens.iter().find(|token| !matches!(token, TokenTree::Ident(_)) && !is(Some(token), ":")), "!")
}

/// Reads an `if` with all its `else`s, and returns how many tokens they take.
fn branches(tokens: &[TokenTree], nodes: &mut Vec<Node>) -> usize {
    let (mut at, mut passed) = (0, Vec::new());
    loop {
        let start = if is(tokens.get(at), "if") { at + 1 } else { at };
        // A match arm's guard has no block.
        let ends = |&end: &usize| {
            (is_block(&tokens[end]) && !is(tokens.get(end + 1), "=")) || starts_with_pair(&tokens[end..], ['=', '>'])
        };
        let Some(end) = (start..tokens.len()).find(ends).filter(|&end| is_block(&tokens[end])) else { return start };
        let test = &tokens[start..end];
        let names = test.iter().filter_map(|token| name(Some(token)));
        let constants = names.filter(|name| !name.contains(char::is_lowercase));
        nodes.extend(constants.map(|name| node(Kind::Test(name), &tokens[at], Vec::new())));
        if !is(test.first(), "#") && !test.is_empty() {
            nodes.extend(when(passed.clone(), &tokens[at], code(test)));
        }
        let conditions = passed.iter().cloned().chain([may_be(test, true)]).collect();
        nodes.extend(when(conditions, &tokens[at], elements(&inside(&tokens[end]))));
        passed.extend(Some(may_be(test, false)).filter(|condition| !is_constant(condition)));
        if !is(tokens.get(end + 1), "else") {
            return end + 1;
        }
        at = end + 2;
    }
}

fn call(start: &TokenTree, arguments: &[TokenTree]) -> Vec<Node> {
    let called = name(Some(start)).unwrap_or_default();
    let included = arguments.first().and_then(tokens::string).filter(|_| called == "include");
    match (called.as_str(), included) {
        (_, Some(file)) => vec![node(Kind::Include(file), start, Vec::new())],
        ("cfg" | "compile_error", _) => Vec::new(),
        ("cfg_if", _) => elements(arguments),
        ("cfg_select", _) => selection(arguments),
        _ if QUOTING_MACROS.contains(&called.as_str()) => vec![node(Kind::Code, start, Vec::new())],
        _ if called.starts_with(DEBUG_ASSERTIONS) => {
            let is_call = |pair: &[TokenTree]| matches!(pair, [TokenTree::Ident(_), TokenTree::Group(_)]);
            let calls = arguments.windows(2).any(is_call).then(|| node(Kind::Code, start, Vec::new()));
            when(Vec::from_iter("debug_assertions".parse().ok()), start, Vec::from_iter(calls))
        }
        _ => vec![node(Kind::Call(called), start, elements(arguments))],
    }
}

/// Reads the arms of `cfg_select! { unix => { .. } _ => { .. } }`.
fn selection(mut rest: &[TokenTree]) -> Vec<Node> {
    let (mut nodes, mut passed) = (Vec::new(), Vec::new());
    while let Some(arrow) = (0..rest.len()).find(|&at| starts_with_pair(&rest[at..], ['=', '>'])) {
        let test = &rest[usize::from(is(rest.first(), ","))..arrow];
        let applies = tokens::condition(test).filter(|_| !is(test.first(), "_")).unwrap_or(CfgExpr::True);
        let (arm, after) = rest[arrow + 2..].split_at(tokens::element_length(&rest[arrow + 2..]));
        let conditions = passed.iter().cloned().chain([applies.clone()]).collect();
        nodes.extend(when(conditions, &rest[arrow], code(arm)));
        passed.push(not(applies));
        rest = after;
    }
    nodes
}
