//! `$NAME` and `${NAME}`, which stand for what a variable held when the program was built.

use std::ops::Range;

fn is_name_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Each variable in `text`, with the bytes that spell it. `$OUT_DIR(shop)` is a folder, and none.
pub(crate) fn variables(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    text.match_indices('$').filter_map(move |(at, _)| {
        let rest = &text[at + 1..];
        if let Some((name, _)) = rest.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
            return Some((at..at + name.len() + "${}".len(), name));
        }
        let (name, after) = rest.split_at(rest.find(|c| !is_name_part(c)).unwrap_or(rest.len()));
        let is_variable = name.starts_with(|c: char| !c.is_ascii_digit()) && !after.starts_with('(');
        is_variable.then_some((at..at + 1 + name.len(), name))
    })
}

/// The `OUT_DIR(shop)` and the `shop` of a text that starts with `$OUT_DIR(shop)`.
pub(crate) fn folder(text: &str) -> Option<(&str, &str)> {
    let spelling = &text.strip_prefix('$')?[..text.find(')')?];
    let (name, package) = spelling.strip_suffix(')')?.split_once('(')?;
    name.chars().all(is_name_part).then_some((spelling, package))
}

/// `text` with each variable replaced, once for each choice among the values of its variables.
pub(crate) fn expand<'v>(text: &str, values: impl Fn(&str) -> Vec<&'v str>) -> Vec<String> {
    let (mut heads, mut done) = (vec![String::new()], 0);
    for (span, name) in variables(text) {
        let Some(between) = text.get(done..span.start) else { continue };
        let longer =
            |head: &String| values(name).into_iter().map(|it| [head, between, it].concat()).collect::<Vec<_>>();
        (heads, done) = (heads.iter().flat_map(longer).collect(), span.end);
    }
    heads.into_iter().map(|head| head + &text[done..]).collect()
}

/// How the variable `name` is written before the text that `follows` it.
pub fn spell_variable(name: &str, follows: &str) -> String {
    let is_plain = name.chars().all(is_name_part) && name.starts_with(|c: char| !c.is_ascii_digit());
    let runs_on = follows.starts_with(|c| is_name_part(c) || c == '(');
    if is_plain && !runs_on { format!("${name}") } else { format!("${{{name}}}") }
}

#[test]
fn what_is_spelt_expands_again() {
    for (name, follows) in [("A", "/x"), ("A", "x"), ("A", "(1)"), ("a.b", ""), ("A", "")] {
        let spelt = format!("$OUT_DIR(p)/$1/{}{follows}", spell_variable(name, follows));
        let expanded = expand(&spelt, |asked| if asked == name { vec!["1", "2"] } else { Vec::new() });
        assert_eq!(expanded, ["1", "2"].map(|value| format!("$OUT_DIR(p)/$1/{value}{follows}")));
    }
}
