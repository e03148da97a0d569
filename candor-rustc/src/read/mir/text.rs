//! The tokens of MIR's text format.

use rustc_literal_escaper::{unescape_byte_str, unescape_char, unescape_str};

use super::Span;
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

/// The type of a constant that is printed as its value: `Unit`, `Pair(A, B)`, `Named {{ a: A }}`, or a
/// tuple or array of those. A variant stands for its enum.
pub fn constant_type(constant: &str) -> Option<String> {
    if constant.starts_with(['(', '[']) {
        // The parts are looked for at any depth, so the nesting need not be kept.
        let parts = list(constant.get(1..constant.len() - 1)?).map(|part| part.trim_start_matches(['(', '[']));
        let types: Vec<_> =
            parts.filter_map(|part| named_type(separated(part, ")").next()?.trim_end_matches(']'))).collect();
        return (!types.is_empty()).then(|| format!("({},)", types.join(", ")));
    }
    named_type(constant)
}

fn named_type(constant: &str) -> Option<String> {
    if let Some(ty) = constant.strip_prefix("ZeroSized: ") {
        return Some(ty.to_owned());
    }
    let path = [" {{", "("].iter().filter_map(|end| find(constant, end)).min().map_or(constant, |end| &constant[..end]);
    let name = segments(path).filter(|segment| !segment.starts_with('<')).last()?.trim_start_matches('_');
    let is_type = name.starts_with(char::is_uppercase)
        && (name.contains(char::is_lowercase) || name.len() == 1 || path != constant);
    is_type.then(|| path.to_owned())
}

/// Splits leading digits, as a number, from what follows.
pub fn number(text: &str) -> Option<(u32, &str)> {
    let (digits, rest) = text.split_at(text.bytes().position(|byte| !byte.is_ascii_digit()).unwrap_or(text.len()));
    Some((digits.parse().ok()?, rest))
}

/// Reads `file:line:column: line:column`.
pub fn span(text: &str, strings: &mut Strings) -> Option<Span> {
    let mut parts = text.rsplitn(5, ':');
    let mut next = || parts.next()?.trim_start().parse::<u32>().ok();
    let (end_column, end_line, column, line) = (next()?, next()?, next()?, next()?);
    Some(Span { file: strings.add(parts.next()?), start: (line, column), end: (end_line, end_column) })
}

/// A literal as `Display` would show it.
pub fn displayed(literal: &str) -> Option<String> {
    if let Some(quoted) = literal.strip_prefix('"') {
        let mut text = Some(String::new());
        unescape_str(quoted.strip_suffix('"')?, |_, char| {
            text = text.take().zip(char.ok()).map(|(mut text, char)| (text.push(char), text).1)
        });
        return text;
    }
    if let Some(quoted) = literal.strip_prefix('\'') {
        return unescape_char(quoted.strip_suffix('\'')?).ok().map(String::from);
    }
    let (digits, suffix) = literal.split_once('_')?;
    (digits.parse::<i128>().is_ok() && suffix.starts_with(['i', 'u'])).then(|| digits.to_owned())
}

pub fn byte_string(literal: &str) -> Option<Vec<u8>> {
    let mut bytes = Some(Vec::new());
    let quoted = literal.strip_prefix("b\"")?.strip_suffix('"')?;
    unescape_byte_str(quoted, |_, byte| {
        bytes = bytes.take().zip(byte.ok()).map(|(mut bytes, byte)| (bytes.push(byte), bytes).1)
    });
    bytes
}
