//! SQL that a builder puts together from pieces, any of which may be left out or repeated.
//!
//! There are too many combinations to parse, and most cannot happen. So each piece is put after the last text that it
//! can follow, and after each text that stops where a table's name goes. The parser then gets a made-up ending.

use super::Tables;
use super::parse::{self, TOO_LARGE, UNPARSED};
use crate::Site;

const MOST_PIECES: usize = 100;

/// A name for made-up tables and columns. Nothing reads or writes MySQL's table of that name.
const FILLER: &str = "dual";
/// What may come next in an unfinished statement, such as a bound value or the rows of an `INSERT`.
const GAPS: [&str; 6] = ["", " VALUES (0) ", " dual ", " dual = 0 ", " (0) ", " SELECT 0 "];
/// What may be missing once its parentheses are closed.
const ENDINGS: [&str; 4] = ["", " VALUES (0)", " SET dual = 0", " SELECT 0"];

const BEFORE_TABLE: [&str; 7] = ["from", "join", "into", "update", "table", "truncate", "using"];
const AFTER_TABLES: [&str; 7] = ["where", "set", "values", "select", "by", "returning", "limit"];

/// The start of a statement.
struct Stem {
    text: String,
    /// What let it parse.
    gap: &'static str,
    tables: Tables,
}

pub(super) fn tables(sql: &str) -> Tables {
    let pieces: Vec<_> = sql.split(Site::PIECE).collect();
    if pieces.len() > MOST_PIECES {
        return Tables { opaque: Some(TOO_LARGE), ..Tables::default() };
    }
    let Some(first) = Stem::new(pieces[0].into()) else {
        return Tables { opaque: Some(UNPARSED), ..Tables::default() };
    };
    let (mut all, mut stems) = (Tables::default(), vec![first]);
    for piece in &pieces[1..] {
        let next = |at: usize| stems.get(at + 1).and_then(|next| next.text.strip_prefix(&stems[at].text));
        let naming = (0..stems.len()).filter(|&at| stems[at].awaits_table(piece, next(at).unwrap_or(piece)));
        naming.filter_map(|at| stems[at].then(piece)).for_each(|stem| all.add(stem.tables));
        match stems.iter().rev().find_map(|stem| stem.then(piece)) {
            Some(stem) => stems.push(stem),
            None if is_inert(piece) => {}
            // One of the values in a row that the builder has opened, such as `now()`.
            None => all.add(parse::tables(&format!("SELECT {piece}"))),
        }
    }
    stems.into_iter().for_each(|stem| all.add(stem.tables));
    all.writes.remove(FILLER);
    all
}

impl Stem {
    /// `text`, if some statement starts so.
    fn new(text: String) -> Option<Stem> {
        let closing = ")".repeat(text.matches('(').count().saturating_sub(text.matches(')').count()));
        let attempts = ENDINGS.into_iter().flat_map(|ending| GAPS.map(|gap| (gap, ending)));
        let mut parsed = attempts.map(|(gap, ending)| (gap, parse::tables(&[&text, gap, &closing, ending].concat())));
        let first = parsed.find(|(_, tables)| tables.opaque != Some(UNPARSED))?;
        // The ending itself may be what is not understood, as in `DELETE FROM VALUES (0)`.
        let is_ours = first.1.opaque.is_some() && !first.0.is_empty();
        let better = if is_ours { parsed.find(|(_, tables)| tables.opaque.is_none()) } else { None };
        let (gap, tables) = better.unwrap_or(first);
        Some(Stem { text, gap, tables })
    }

    fn then(&self, piece: &str) -> Option<Stem> {
        let after = |gap: &str| Stem::new([&self.text, gap, piece].concat());
        after("").or_else(|| Some(self.gap).filter(|gap| !gap.is_empty()).and_then(after))
    }

    /// Whether `piece` would start a table's name here, or go on with one, as `_old` does after `FROM logs`.
    /// A name that the `next` piece ends, as ` WHERE` does, goes on only with a `_`.
    fn awaits_table(&self, piece: &str, next: &str) -> bool {
        let words = words(&self.text);
        let clause = words.iter().rfind(|word| is_among(word, &BEFORE_TABLE) || is_among(word, &AFTER_TABLES));
        let is_open = words.last() == clause || self.text.trim_end().ends_with([',', '.', '(']);
        let is_joined = self.text.ends_with(is_letter)
            && (piece.starts_with('_') || piece.starts_with(is_letter) && next.starts_with(is_letter));
        clause.is_some_and(|clause| is_among(clause, &BEFORE_TABLE)) && (is_open || is_joined)
    }
}

/// Whether a piece that fits nowhere could bring no table or function with it, as with a second ` AND x = `.
fn is_inert(piece: &str) -> bool {
    !piece.contains([';', '(']) && !words(piece).iter().any(|word| is_among(word, &BEFORE_TABLE))
}

fn words(text: &str) -> Vec<&str> {
    text.split(|c| !is_letter(c)).filter(|word| !word.is_empty()).collect()
}

fn is_among(word: &str, keywords: &[&str]) -> bool {
    keywords.iter().any(|keyword| keyword.eq_ignore_ascii_case(word))
}

fn is_letter(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
