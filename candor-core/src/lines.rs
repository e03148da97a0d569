//! The line format that policies and configs share.

use std::ops::Range;

use crate::json::without_bom;
use crate::names::is_raw_mark;

/// The limit on a policy or a config, in bytes.
pub(crate) const LONGEST_TEXT: usize = 4 << 20;

/// Each fault keeps a copy of its line, so reading stops after this many.
pub(crate) const MOST_FAULTS: usize = 100;

/// A line of a file, kept so that messages can quote it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct SourceLine {
    /// Its number, from 1.
    pub number: u32,
    /// Its text, without its comment and the space around it.
    pub text: String,
}

/// A fault in a line of a policy or a config.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {}: {message}{}", line.number, help.as_ref().map(|help| format!("; {help}")).unwrap_or_default())]
pub struct LineError {
    /// The line.
    pub line: SourceLine,
    /// The bytes of the line's text that are at fault.
    pub span: Range<usize>,
    /// What is wrong.
    pub message: String,
    /// What to write instead.
    pub help: Option<String>,
}

/// A run of characters between ASCII spaces.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Word<'a> {
    pub(crate) text: &'a str,
    pub(crate) at: usize,
}

impl Word<'_> {
    pub(crate) fn span(self) -> Range<usize> {
        self.at..self.at + self.text.len()
    }
}

fn is_space(c: char) -> bool {
    c.is_ascii_whitespace() || c == '\x0b'
}

/// The lines that hold more than a comment. A line ends at LF, CRLF or CR.
pub(crate) fn lines(text: &str) -> Result<impl Iterator<Item = SourceLine>, LineError> {
    Ok(lines_and_cuts(text)?.map(|(line, _)| line))
}

/// The same, each with whether its comment starts inside a word.
pub(crate) fn lines_and_cuts(text: &str) -> Result<impl Iterator<Item = (SourceLine, bool)>, LineError> {
    if text.len() > LONGEST_TEXT {
        let message = format!("the text is longer than the limit of {} MiB", LONGEST_TEXT >> 20);
        return Err(SourceLine { number: 1, text: String::new() }.error(0..0, message, None));
    }
    let all = without_bom(text).split('\n').flat_map(|line| line.strip_suffix('\r').unwrap_or(line).split('\r'));
    Ok((1..).zip(all).filter_map(|(number, line)| {
        let kept = without_comment(line);
        let (text, is_cut) = (kept.trim_matches(is_space), kept.len() < line.len() && !kept.ends_with(is_space));
        (!text.is_empty()).then(|| (SourceLine { number, text: text.into() }, is_cut))
    }))
}

/// A `#` starts a comment, unless it is that of a raw identifier such as `r#async`.
fn without_comment(line: &str) -> &str {
    let start = line.match_indices('#').map(|(at, _)| at).find(|&at| !is_raw_mark(line, at));
    &line[..start.unwrap_or(line.len())]
}

impl SourceLine {
    pub(crate) fn words(&self) -> Vec<Word<'_>> {
        let place = |next: &mut usize, text| {
            let word = Word { text, at: *next };
            *next = word.span().end + 1;
            Some(word)
        };
        self.text.split(is_space).scan(0, place).filter(|word| !word.text.is_empty()).collect()
    }

    /// A scope or a value with an invisible character in it looks right and matches nothing.
    pub(crate) fn invisible(&self, words: &[Word<'_>]) -> Option<LineError> {
        let is_invisible = |c: char| {
            c.is_control() || c.is_whitespace() || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
        };
        let (word, c) = words.iter().find_map(|word| Some((word, word.text.chars().find(|&c| is_invisible(c))?)))?;
        let message = format!("this word holds the invisible character U+{:04X}", c as u32);
        Some(self.error(word.span(), message, "type it again".to_owned()))
    }

    pub(crate) fn too_many_faults(&self) -> LineError {
        self.error(0..0, format!("reading stops here, after {MOST_FAULTS} faults"), None)
    }

    /// A fault in the bytes `span` of this line.
    pub fn error(&self, span: Range<usize>, message: impl Into<String>, help: impl Into<Option<String>>) -> LineError {
        LineError { line: self.clone(), span, message: message.into(), help: help.into() }
    }
}
