//! Reading a call-graph sidecar a piece at a time. It can be many times the size of its report,
//! and serde_json is several times slower over a reader than over a string.

use super::Text;
use crate::json::{Fault, without_bom};

/// Small enough to stay in the processor's cache.
pub(crate) const PIECE: usize = 64 << 10;
const LONGEST_NAME: usize = 1 << 20;

/// The names in one piece of a sidecar, in order.
#[derive(Default)]
pub(super) struct Names<'t> {
    pub(super) texts: Vec<Text<'t>>,
    /// For each name: whether it starts a row. If not, it is a callee of the last that did.
    pub(super) is_key: Vec<bool>,
}

/// What comes next in `{"key": ["callee", ...], ...}`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Next {
    Object,
    FirstKey,
    Key,
    Colon,
    Array,
    FirstCallee,
    Callee,
    AfterCallee,
    AfterRow,
    Nothing,
}

impl Next {
    /// What follows the token that starts with `byte`, if that may stand here.
    fn after(self, byte: u8) -> Option<Next> {
        use Next::*;
        Some(match (self, byte) {
            (FirstCallee | Callee, b'"') => AfterCallee,
            (AfterCallee, b',') => Callee,
            (FirstCallee | AfterCallee, b']') => AfterRow,
            (AfterRow, b',') => Key,
            (FirstKey | Key, b'"') => Colon,
            (Colon, b':') => Array,
            (Array, b'[') => FirstCallee,
            (Object, b'{') => FirstKey,
            (FirstKey | AfterRow, b'}') => Nothing,
            _ => return None,
        })
    }

    fn expected(self) -> &'static str {
        match self {
            Next::Object => "an object that maps each function to an array of its callees",
            Next::FirstKey | Next::Key => "a function's name",
            Next::Colon => "`:`",
            Next::Array => "an array of callees",
            Next::FirstCallee | Next::Callee => "a callee's name",
            Next::AfterCallee => "`,` or `]`",
            Next::AfterRow => "`,` or `}`",
            Next::Nothing => "the end of the file",
        }
    }
}

/// `text` as [`Scanner::feed`] takes it.
pub(super) fn pieces(text: &str) -> impl Iterator<Item = &[u8]> {
    text.as_bytes().chunks(PIECE).chain([&[][..]])
}

pub(super) struct Scanner {
    next: Next,
    line: u64,
    /// The latest key.
    row: String,
    with_callees: bool,
    /// The name or the character that the last piece ended in.
    unread: Vec<u8>,
    is_at_start: bool,
}

impl Scanner {
    /// Without `with_callees`, those are only checked.
    pub(super) fn new(with_callees: bool) -> Scanner {
        Scanner { next: Next::Object, line: 1, row: String::new(), with_callees, unread: Vec::new(), is_at_start: true }
    }

    /// Hands the names that the next piece completes to `take`. An empty piece ends the sidecar.
    pub(super) fn feed(&mut self, piece: &[u8], take: impl FnOnce(&Names<'_>)) -> Result<(), Fault> {
        let (mut bytes, is_last) = (std::mem::take(&mut self.unread), piece.is_empty());
        bytes.extend_from_slice(piece);
        let (text, is_text) = match str::from_utf8(&bytes) {
            Ok(text) => (text, true),
            Err(error) => {
                let valid = str::from_utf8(&bytes[..error.valid_up_to()]).unwrap_or_default();
                (valid, error.error_len().is_none() && !is_last)
            }
        };
        let mut names = Names::default();
        let is_at_start = std::mem::take(&mut self.is_at_start);
        let rest = self.scan(if is_at_start { without_bom(text) } else { text }, &mut names)?;
        take(&names);
        if !is_text {
            return Err(self.fault("it is not UTF-8 text"));
        } else if rest.len() > LONGEST_NAME {
            return Err(self.fault("a name is longer than the limit of 1 MiB"));
        } else if is_last && self.next != Next::Nothing {
            return Err(self.fault(format!("the file ends, and {} was expected", self.next.expected())));
        }
        let used = text.len() - rest.len();
        bytes.drain(..used);
        self.unread = bytes;
        Ok(())
    }

    /// Returns the string that `text` ends in the middle of, if any.
    fn scan<'t>(&mut self, text: &'t str, names: &mut Names<'t>) -> Result<&'t str, Fault> {
        let mut at = 0;
        while let Some(&byte) = text.as_bytes().get(at) {
            if matches!(byte, b' ' | b'\n' | b'\r' | b'\t') {
                self.line += u64::from(byte == b'\n');
                at += 1;
                continue;
            }
            let Some(next) = self.next.after(byte) else {
                return Err(self.fault(format!("expected {}", self.next.expected())));
            };
            if byte == b'"' {
                let mut strings = serde_json::Deserializer::from_str(&text[at..]).into_iter::<Text<'t>>();
                let name = match strings.next() {
                    Some(Ok(name)) => name,
                    Some(Err(error)) if !error.is_eof() => return Err(self.fault("a name is no valid JSON string")),
                    _ => break,
                };
                at += strings.byte_offset();
                let is_key = next == Next::Colon;
                if is_key {
                    self.row.clear();
                    self.row.push_str(&name);
                }
                if is_key || self.with_callees {
                    names.texts.push(name);
                    names.is_key.push(is_key);
                }
            } else {
                at += 1;
            }
            self.next = next;
        }
        Ok(&text[at..])
    }

    fn fault(&self, problem: impl Into<String>) -> Fault {
        let place = match self.next {
            Next::Object | Next::FirstKey | Next::Nothing => format!("line {}", self.line),
            Next::Key | Next::AfterRow => format!("line {}, after the key `{:.200}`", self.line, self.row),
            _ => format!("line {}, in the key `{:.200}`", self.line, self.row),
        };
        Fault { place, problem: problem.into() }
    }
}
