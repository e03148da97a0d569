//! Matching what people type against the names of functions.

mod lookup;
mod route;
mod scope;

use std::borrow::Cow;

use icu_normalizer::ComposingNormalizerBorrowed;

pub(crate) use lookup::Outside;
pub use scope::Scope;

const SEPARATORS: [char; 3] = [':', '.', '$'];

/// The prefix of a lazy static's initialiser, which is no module.
const LAZY: &str = "<lazy>::";

/// Starts each word that tells a function from its namesakes, as in `S::fmt@Debug`.
const QUALIFIER: char = '@';

/// The qualifier of a library's function that has a namesake in a binary.
pub const LIBRARY: &str = "lib";

/// `text` as one word that does not end a segment of a name.
pub fn qualifier(text: &str) -> String {
    text.replace(", ", ",").replace("..", "_").replace(|c: char| SEPARATORS.contains(&c) || " @#".contains(c), "_")
}

/// A function's name with the [qualifiers](qualifier) that tell it from its namesakes.
pub fn qualified_name<'a>(name: &str, qualifiers: impl IntoIterator<Item = &'a str>) -> String {
    qualifiers.into_iter().fold(name.into(), |name, word| format!("{name}{QUALIFIER}{word}"))
}

pub(crate) fn bare(name: &str) -> &str {
    let is_whole = |before: &&str| !before.is_empty() && !before.ends_with(SEPARATORS);
    name.split_once(QUALIFIER).map(|(before, _)| before).filter(is_whole).unwrap_or(name)
}

pub(crate) fn qualifiers(name: &str) -> impl Iterator<Item = &str> {
    name[bare(name).len()..].split(QUALIFIER).skip(1)
}

fn segments(name: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    name.split(SEPARATORS).filter(|segment| !segment.is_empty())
}

/// The text in Unicode's composed form (NFC), which is the one that compilers give to names.
pub(crate) fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { ComposingNormalizerBorrowed::new_nfc().normalize(text) }
}

/// Whether the `#` at this byte is that of a raw identifier, such as `r#async`.
pub(crate) fn is_raw_mark(text: &str, at: usize) -> bool {
    let starts_segment =
        |before: &str| before.chars().next_back().is_none_or(|c| c.is_whitespace() || ":.#".contains(c));
    text[..at].strip_suffix('r').is_some_and(starts_segment)
        && text[at + 1..].starts_with(|c: char| c.is_alphabetic() || c == '_')
}

/// A name in the form in which names are compared: composed, and with `async` for `r#async`.
fn normal(name: &str) -> Cow<'_, str> {
    if !name.contains('#') {
        return composed(name);
    }
    let (mut plain, mut from) = (String::new(), 0);
    for (at, _) in name.match_indices('#').filter(|&(at, _)| is_raw_mark(name, at)) {
        plain += &name[from..at - 1];
        from = at + 1;
    }
    plain += &name[from..];
    composed(&plain).into_owned().into()
}

/// The path of a function's type or module, and its own name.
pub(crate) fn split(name: &str) -> (&str, &str) {
    name.rsplit_once("::").unwrap_or(("", name))
}

/// The last `count` segments of a name.
pub(crate) fn tail(name: &str, count: usize) -> Vec<&str> {
    segments(name).rev().take(count).collect()
}

/// The module that holds a function: its path up to the first type or the function's own name.
pub(crate) fn module(name: &str) -> Vec<&str> {
    let mut path = segments(name.strip_prefix(LAZY).unwrap_or(name));
    path.next_back();
    path.take_while(|segment| segment.starts_with(|c: char| c.is_lowercase() || c == '_')).collect()
}

/// The part of a name that `map` groups by.
pub(crate) fn top_module(name: &str) -> Option<&str> {
    let name = name.strip_prefix(LAZY).unwrap_or(name);
    name.split_once("::").or_else(|| name.rsplit_once('.')).map(|(module, _)| module)
}

/// Cargo treats `-` and `_` in a package's name alike.
fn same_package(a: &str, b: &str) -> bool {
    let plain = |byte| if byte == b'-' { b'_' } else { byte };
    a.bytes().map(plain).eq(b.bytes().map(plain))
}
