//! Moves each function's span from its result type, where MIR has it, to the start of its header.
//!
//! This decides only which line a report shows. Where the header is not found, the span stays.

use rustc_hash::FxHashMap;

use super::data::{BodyKind, Crate};
use super::text;

/// Words that can stand before `fn`. A quotation mark ends the name of an ABI.
const QUALIFIERS: [&str; 7] = ["pub", "const", "async", "unsafe", "extern", "default", "\""];

/// How many other `fn`s may lie between a function's own and its result type, as in `f: fn(fn())`.
const MAX_OTHERS: usize = 32;

struct File {
    text: String,
    line_starts: Vec<usize>,
}

/// `read` gives the text of a file that the MIR names.
pub fn place_functions(krate: &mut Crate, read: impl Fn(&str) -> String) {
    let mut files = FxHashMap::default();
    for body in krate.bodies.iter_mut().filter(|body| body.kind == BodyKind::Function) {
        let name = text::last_name(&krate.strings[body.path]);
        if name.starts_with('{') {
            continue;
        }
        let file = files.entry(body.span.file).or_insert_with(|| File::new(&read(&krate.strings[body.span.file])));
        if let Some(keyword) = file.keyword(name, file.offset(body.span.start)) {
            body.span.start = file.position(file.header_start(keyword));
            body.span.end = body.span.end.max(body.span.start);
        }
    }
}

impl File {
    fn new(text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').to_owned();
        let line_starts = [0].into_iter().chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1)).collect();
        Self { text, line_starts }
    }

    fn offset(&self, (line, column): (u32, u32)) -> usize {
        let Some(&start) = self.line_starts.get((line as usize).wrapping_sub(1)) else { return 0 };
        let mut letters = self.text[start..].char_indices();
        letters.nth(column.saturating_sub(1) as usize).map_or(self.text.len(), |(at, _)| start + at)
    }

    fn position(&self, offset: usize) -> (u32, u32) {
        let line = self.line_starts.partition_point(|start| *start <= offset);
        (line as u32, self.text[self.line_starts[line - 1]..offset].chars().count() as u32 + 1)
    }

    /// Where the `fn` is that declares `name` just before `result`.
    fn keyword(&self, name: &str, result: usize) -> Option<usize> {
        // `None` if this `fn` declares nothing. A macro's `$name` may be any name.
        let declares = |at: usize| {
            let rest = self.text[at + 2..].strip_prefix(char::is_whitespace)?.trim_start().trim_start_matches("r#");
            let is_named = rest.strip_prefix(name).is_some_and(|after| !after.starts_with(is_word));
            (!self.text[..at].ends_with(is_word)).then_some(is_named || rest.starts_with(['$', '[']))
        };
        // `#[async_trait]` and `#[instrument]` write a result type of their own, which is placed at the attribute.
        if self.text[result..].starts_with("#[") {
            let item = self.item_at(result);
            return item.match_indices("fn").map(|(at, _)| result + at).find(|at| declares(*at) == Some(true));
        }
        // What a derive writes is placed at the derive's name, and has no `fn` here.
        let earlier = self.text[..result].rsplit([']', ';', '{']).next().unwrap_or_default();
        if earlier.contains("#[") {
            return None;
        }
        let before = self.text[..result].rmatch_indices("fn").take(MAX_OTHERS).map(|(at, _)| at);
        let nearest = before.filter_map(|at| Some((at, declares(at)?))).next().filter(|(_, is_it)| *is_it);
        // Generated code may put its result type's span on the name, the keyword or the `pub`.
        let line = self.text[result..].lines().next().unwrap_or_default();
        let mut ahead = line.match_indices("fn").take(MAX_OTHERS).map(|(at, _)| result + at);
        nearest.map(|(at, _)| at).or_else(|| ahead.find(|at| declares(*at) == Some(true)))
    }

    /// The text of an item from one of its attributes on, as far as its brackets tell.
    fn item_at(&self, attribute: usize) -> &str {
        let (rest, mut depth) = (&self.text[attribute..], 0);
        let end = rest.bytes().position(|letter| {
            depth += i32::from(b"([{".contains(&letter)) - i32::from(b")]}".contains(&letter));
            depth <= 0 && letter == b'}'
        });
        &rest[..end.unwrap_or(rest.len())]
    }

    fn header_start(&self, keyword: usize) -> usize {
        let mut start = keyword;
        loop {
            let before = self.text[..start].trim_end_matches([' ', '\t']);
            let last =
                |opener: &str| before[..before.len() - 1].rfind(opener).filter(|at| !before[*at..].contains('\n'));
            let earlier = match QUALIFIERS.iter().find_map(|word| before.strip_suffix(word)) {
                Some(_) if before.ends_with('"') => last("\""),
                Some(rest) if !rest.ends_with(is_word) => Some(rest.len()),
                None if before.ends_with(')') => last("pub(").filter(|at| !before[*at..].contains(['{', ';'])),
                _ => None,
            };
            match earlier {
                Some(earlier) => start = earlier,
                None => return start,
            }
        }
    }
}

fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}
