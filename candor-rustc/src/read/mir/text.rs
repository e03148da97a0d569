//! The tokens of MIR's text format.

use rustc_literal_escaper::{unescape_byte_str, unescape_char, unescape_str};

use super::data::Span;
use crate::read::strings::Strings;

/// The bytes of `text` that lie outside every bracket and quotation, with their offsets.
/// An opening bracket counts as outside itself, and so does a closing one that matches none.
pub fn outside(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let (bytes, mut next, mut depth) = (text.as_bytes(), 0, 0u32);
    std::iter::from_fn(move || {
        loop {
            let (at, byte) = (next, *bytes.get(next)?);
            next += 1;
            let level = depth;
            match byte {
                b'"' => {
                    while *bytes.get(next)? != b'"' {
                        next += if bytes[next] == b'\\' { 2 } else { 1 };
                    }
                    next += 1;
                }
                b'\'' if bytes.get(next) == Some(&b'\\') => next += 3 + memchr::memchr(b'\'', bytes.get(next + 2..)?)?,
                b'\'' => {
                    let width = text.get(next..)?.chars().next()?.len_utf8();
                    next += if bytes.get(next + width) == Some(&b'\'') { width + 1 } else { 0 };
                }
                // A closure's name holds a file's, which can hold anything.
                b'@' if depth > 0 => {
                    let name = &bytes[next..next + memchr::memchr(b'}', &bytes[next..])?];
                    // Another crate's closure goes by its path instead, whose brackets do pair up.
                    let is_path = memchr::memmem::find(name, b"::").is_some() || name.starts_with(b"<{");
                    next += if is_path { 0 } else { name.len() };
                }
                b'-' if bytes.get(next) == Some(&b'>') => next += 1,
                b'(' | b'[' | b'{' | b'<' => depth += 1,
                b')' | b']' | b'}' | b'>' => depth = depth.saturating_sub(1),
                _ => {}
            }
            if level == 0 {
                return Some((at, byte));
            }
        }
    })
}

/// Where `needle` first starts outside every bracket.
pub fn find(text: &str, needle: &str) -> Option<usize> {
    let first = needle.as_bytes()[0];
    outside(text)
        .find(|&(at, byte)| byte == first && text.as_bytes()[at..].starts_with(needle.as_bytes()))
        .map(|(at, _)| at)
}

pub fn split<'a>(text: &'a str, needle: &str) -> Option<(&'a str, &'a str)> {
    find(text, needle).map(|at| (&text[..at], &text[at + needle.len()..]))
}

/// As `str::split_once`, which takes longer to set up than to search a short line.
#[inline]
pub fn around<'a>(text: &'a str, needle: &str) -> Option<(&'a str, &'a str)> {
    let at = text.as_bytes().windows(needle.len()).position(|window| window == needle.as_bytes())?;
    Some((&text[..at], &text[at + needle.len()..]))
}

pub fn separated<'a>(text: &'a str, separator: &'static str) -> impl Iterator<Item = &'a str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let (part, tail) = split(text, separator).map_or((text, None), |(part, tail)| (part, Some(tail)));
        rest = tail;
        Some(part.trim())
    })
    .filter(|part| !part.is_empty())
}

pub fn list(text: &str) -> impl Iterator<Item = &str> {
    separated(text, ",")
}

/// The segments of a printed path. Generic arguments and impl blocks are segments too.
pub fn segments(path: &str) -> impl Iterator<Item = &str> {
    separated(path, "::").map(|segment| segment.strip_prefix("r#").unwrap_or(segment))
}

/// The span in each `{closure@SPAN}` or `{async block@SPAN}` of a printed type.
pub fn closure_spans(printed: &str) -> impl Iterator<Item = &str> {
    let rests = memchr::memchr_iter(b'@', printed.as_bytes()).map(|at| &printed[at + 1..]);
    rests.filter_map(|rest| rest.split_once('}')?.0.split(" (#").next())
}

/// Whether a type has a function pointer that code in another language can make.
pub fn has_foreign_abi(ty: &str) -> bool {
    ty.contains("extern \"")
}

/// Whether a type may hold a `dyn` value or a function pointer.
pub fn is_indirect(ty: &str) -> bool {
    ty.contains("dyn ") || ty.contains("fn(")
}

/// The path in a constant that is printed as its value: `Unit`, `Pair(A, B)` or `Named {{ a: A }}`.
pub fn constant_path(constant: &str) -> &str {
    [" {{", "("].iter().filter_map(|end| find(constant, end)).min().map_or(constant, |end| &constant[..end])
}

/// The elements of a constant that is printed as a tuple or an array, at any depth.
pub fn elements(constant: &str) -> Option<impl Iterator<Item = &str>> {
    let inside = constant.strip_prefix(['(', '['])?.strip_suffix([')', ']'])?;
    // Only what they hold matters, so the nesting need not be kept.
    let mut pending = vec![inside];
    let mut found = Vec::new();
    while let Some(text) = pending.pop() {
        for part in list(text) {
            match part.strip_prefix(['(', '[']).and_then(|part| part.strip_suffix([')', ']'])) {
                Some(inside) => pending.push(inside),
                None => found.push(part),
            }
        }
    }
    Some(found.into_iter())
}

/// The path in the type of a function item, which is printed as `fn(u8) -> u8 {path}`.
pub fn function_item(ty: &str) -> Option<&str> {
    let signature = ty.strip_suffix('}').filter(|ty| find(ty, "fn(").is_some())?;
    let braces = outside(signature).filter(|(_, byte)| *byte == b'{').last()?.0;
    let is_result = signature[..braces].trim_end().ends_with("->");
    (!is_result).then(|| &signature[braces + 1..])
}

/// The function's own name in a printed path.
pub fn last_name(path: &str) -> &str {
    // Only generic arguments at the end call for reading the whole path.
    let name = &path[path.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len()..];
    if !name.is_empty() && path[..path.len() - name.len()].ends_with("::") {
        return name;
    }
    segments(path).filter(|segment| !segment.starts_with('<')).last().unwrap_or_default()
}

/// Splits leading digits, as a number, from what follows.
pub fn number(text: &str) -> Option<(u32, &str)> {
    let (digits, rest) = text.split_at(text.bytes().position(|byte| !byte.is_ascii_digit()).unwrap_or(text.len()));
    Some((digits.parse().ok()?, rest))
}

/// Reads `file:line:column: line:column`.
pub fn span(text: &str, strings: &mut Strings) -> Option<Span> {
    let (file, [start, end]) = span_parts(text)?;
    Some(Span { file: strings.add(file), start, end })
}

/// The file of a span, with the line and column of its start and its end.
pub fn span_parts(text: &str) -> Option<(&str, [(u32, u32); 2])> {
    let mut parts = text.rsplitn(5, ':');
    let mut next = || parts.next()?.trim_start().parse::<u32>().ok();
    let (end_column, end_line, column, line) = (next()?, next()?, next()?, next()?);
    Some((parts.next()?, [(line, column), (end_line, end_column)]))
}

/// A literal as `Display` would show it.
pub fn displayed(literal: &str) -> Option<String> {
    if let Some(quoted) = literal.strip_prefix('"') {
        let mut letters = Vec::new();
        unescape_str(quoted.strip_suffix('"')?, |_, letter| letters.push(letter.ok()));
        return letters.into_iter().collect();
    }
    if let Some(quoted) = literal.strip_prefix('\'') {
        return unescape_char(quoted.strip_suffix('\'')?).ok().map(String::from);
    }
    let (digits, suffix) = literal.split_once('_')?;
    (digits.parse::<i128>().is_ok() && suffix.starts_with(['i', 'u'])).then(|| digits.to_owned())
}

pub fn byte_string(literal: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    unescape_byte_str(literal.strip_prefix("b\"")?.strip_suffix('"')?, |_, byte| bytes.push(byte.ok()));
    bytes.into_iter().collect()
}
