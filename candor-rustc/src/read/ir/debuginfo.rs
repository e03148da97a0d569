//! Looks things up in a module's numbered metadata, reading a line only when it is asked for.

use rustc_hash::FxHashMap;

use super::data::Position;
use super::text::{after, number, number_after, unescape};
use crate::read::strings::{Str, Strings};

/// Real chains of inlined locations are a few long; a damaged file could hold a cycle.
const MAX_INLINING: usize = 256;

#[derive(Default)]
pub struct Metadata<'a> {
    lines: Vec<&'a str>,
    files: FxHashMap<u32, Str>,
}

impl<'a> Metadata<'a> {
    /// Takes a line that starts with `!`. LLVM numbers them in order, from 0.
    pub fn push(&mut self, line: &'a str) {
        if number(&line[1..]) == Some(self.lines.len() as u32) {
            self.lines.push(line);
        }
    }

    fn line(&self, node: u32) -> Option<&'a str> {
        self.lines.get(node as usize).copied()
    }

    pub fn has(&self, node: u32) -> bool {
        self.line(node).is_some()
    }

    /// The trait that a `!type` node names.
    pub fn type_name(&self, node: u32) -> Option<&'a str> {
        after(self.line(node)?, "!\"")?.split('"').next()
    }

    /// Where a location or subprogram lies, in the function that it was inlined into.
    pub fn position(&mut self, node: u32, strings: &mut Strings) -> Option<Position> {
        let mut text = self.line(node)?;
        if !text.split_once('(')?.0.ends_with("DILocation") {
            return Some(Position { file: self.file(node, strings)?, line: number_after(text, " line: ")?, column: 1 });
        }
        for _ in 0..MAX_INLINING {
            let Some(outer) = number_after(text, "inlinedAt: !") else { break };
            text = self.line(outer)?;
        }
        Some(Position {
            file: self.file(number_after(text, "scope: !")?, strings)?,
            line: number_after(text, "(line: ")?,
            column: number_after(text, "column: ").unwrap_or(1),
        })
    }

    fn file(&mut self, scope: u32, strings: &mut Strings) -> Option<Str> {
        if let Some(file) = self.files.get(&scope) {
            return Some(*file);
        }
        let node = number_after(self.line(scope)?, " file: !")?;
        let text = self.line(node)?;
        let file = *self.files.entry(node).or_insert_with(|| {
            let field = |name| unescape(after(text, name).and_then(|rest| rest.split('"').next()).unwrap_or_default());
            strings.add(&std::path::Path::new(&field("directory: \"")).join(field("filename: \"")).to_string_lossy())
        });
        self.files.insert(scope, file);
        Some(file)
    }
}
