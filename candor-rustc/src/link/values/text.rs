//! Puts known texts together, as `+`, `Path::join` and `format!` do.

use super::value::{Atom, Origin, UNKNOWN, Value, value};
use crate::term::Terms;

/// Text joined more often than this is being built by recursion.
const MAX_JOINS: u8 = 12;

const MAX_TEXT: usize = 1 << 16;
const MAX_PREFIX: usize = 1 << 10;

/// Each text in `left` followed by each in `right`, as `join` puts them together.
pub fn joined<'t>(terms: &Terms<'t>, left: Value<'t>, right: Value<'t>, join: fn(&str, &str) -> String) -> Value<'t> {
    let pair = |left: Atom<'t>, right: Atom<'t>| match (left, right) {
        (Atom::Text(a, m), Atom::Text(b, n)) if m.max(n) < MAX_JOINS && a.len() + b.len() < MAX_TEXT => {
            Atom::Text(terms.text(&join(a, b)), m.max(n) + 1)
        }
        (Atom::Text(a, m), Atom::Prefix(b)) if m < MAX_JOINS && a.len() + b.len() < MAX_PREFIX => {
            Atom::Prefix(terms.text(&join(a, b)))
        }
        (Atom::Text(a, m), Atom::Unknown(Origin::Number)) if awaits_sql_value(a) => {
            Atom::Text(terms.text(&join(a, "1")), m)
        }
        (Atom::Text(a, _) | Atom::Prefix(a), _) => Atom::Prefix(a),
        (Atom::Unknown(_), _) => left,
        _ => Atom::Unknown(Origin::Unstated),
    };
    value(terms, left.iter().flat_map(|left| right.iter().map(|right| pair(*left, *right))))
}

/// Whether a text is SQL in which a value comes next, as after `SELECT .. LIMIT `. There any number has the same tables,
/// which is not so after `FROM events_`.
fn awaits_sql_value(text: &str) -> bool {
    let is_any = |word: Option<&str>, words: &[&str]| {
        word.is_some_and(|word| words.iter().any(|it| it.eq_ignore_ascii_case(word)))
    };
    let mut words = text.split_whitespace();
    let first = words.clone().next();
    let is_clause =
        text.starts_with(' ') && is_any(first, &["AND", "OR", "WHERE", "HAVING", "ORDER", "LIMIT", "OFFSET"]);
    let is_assignment = text.ends_with(" = $");
    let is_statement = is_clause || is_assignment || is_any(first, &["SELECT", "INSERT", "UPDATE", "DELETE", "WITH"]);
    let is_quoted = text.matches(['"', '`']).count() % 2 == 1;
    let is_paging = text.ends_with(' ') && is_any(words.next_back(), &["LIMIT", "OFFSET"]);
    let is_after_word = text.trim_end_matches('$').ends_with(|it: char| it.is_alphanumeric() || "_.[".contains(it));
    !is_quoted && (is_paging || (is_statement && !is_after_word))
}

pub fn concatenate(left: &str, right: &str) -> String {
    [left, right].concat()
}

/// `Path::join`, for the separator that the literals themselves use.
pub fn join_paths(base: &str, next: &str) -> String {
    if next.starts_with('/') || base.is_empty() {
        next.to_owned()
    } else {
        format!("{}/{next}", base.strip_suffix('/').unwrap_or(base))
    }
}

/// `Url::join`. The base's host stays only if what is joined to it is seen not to name one.
pub fn join_urls<'t>(terms: &Terms<'t>, base: Value<'t>, next: Value<'t>) -> Value<'t> {
    let is_relative = |text: &str| {
        let start = text.split(['/', '?', '#']).next().unwrap_or_default();
        !start.contains(':') && !text.starts_with("//") && !text.contains(['\\', ' ', '\t', '\n', '\r'])
    };
    let pair = |base: Atom<'t>, next: Atom<'t>| {
        let keeps_host = match next {
            Atom::Text(text, _) => is_relative(text),
            Atom::Prefix(text) => is_relative(text) && text.len() > 1 && text.contains(['/', '?']),
            _ => false,
        };
        let root = match (base, next) {
            (_, Atom::Text(text, _) | Atom::Prefix(text)) if !keeps_host && authority(text).is_some() => return next,
            (Atom::Text(text, _), _) if keeps_host => authority(terms.text(&format!("{text}/"))),
            (Atom::Prefix(text), _) if keeps_host => authority(text),
            _ => None,
        };
        root.map_or(Atom::Unknown(Origin::PartlyKnown), |root| Atom::Prefix(terms.text(&format!("{root}/"))))
    };
    value(terms, base.iter().flat_map(|base| next.iter().map(|next| pair(*base, *next))))
}

/// Only the whole texts of a value, and the starts of URLs that fix their host.
pub fn whole<'t>(terms: &Terms<'t>, text: Value<'t>) -> Value<'t> {
    let keep = |atom: &Atom<'t>| match atom {
        Atom::Text(..) | Atom::Unknown(_) | Atom::Taint(_) => *atom,
        Atom::Prefix(text) if authority(text).is_some() => *atom,
        _ => Atom::Unknown(Origin::PartlyKnown),
    };
    value(terms, text.iter().map(keep))
}

/// The start of a URL up to its path, if nothing that follows can change the host.
pub fn authority(prefix: &str) -> Option<&str> {
    let host = prefix.find("://")? + 3;
    Some(&prefix[..host + prefix[host..].find(['/', '?', '#']).filter(|length| *length > 0)?])
}

/// The text that `format_args!` stands for, given the arguments of `Arguments::new`.
pub fn formatted<'t>(terms: &Terms<'t>, arguments: &[Value<'t>]) -> Value<'t> {
    let holes = match arguments.get(1) {
        Some([Atom::List(holes)]) => *holes,
        _ => &[],
    };
    let hole = |at: usize| holes.get(at).copied().unwrap_or(UNKNOWN);
    let text = |text: &str| value(terms, [Atom::Text(terms.text(text), 0)]);
    let pieces = match arguments[0] {
        [Atom::Template(bytes)] => unpack(bytes, text, hole).unwrap_or_else(|| vec![UNKNOWN]),
        // Before 1.93, the pieces were a list with a hole after each.
        [Atom::List(pieces)] => {
            let with_hole = |(at, piece): (usize, &Value<'t>)| [*piece].into_iter().chain(holes.get(at).copied());
            pieces.iter().enumerate().flat_map(with_hole).collect()
        }
        plain => vec![plain],
    };
    let joins = |atom: &Atom<'t>| if let Atom::Text(_, joins) = atom { *joins } else { 0 };
    let most = pieces.iter().flat_map(|piece| piece.iter().map(joins)).max().unwrap_or(0);
    // One format string counts as one join, however many pieces it has.
    let restart = |atom: &Atom<'t>| if let Atom::Text(text, _) = atom { Atom::Text(text, most) } else { *atom };
    let append = |so_far: Value<'t>, piece| joined(terms, value(terms, so_far.iter().map(restart)), piece, concatenate);
    pieces.into_iter().reduce(append).unwrap_or_else(|| text(""))
}

/// Reads the template of `fmt::Arguments`, whose layout is documented beside that type in core.
fn unpack<'t>(
    mut bytes: &[u8],
    text: impl Fn(&str) -> Value<'t>,
    hole: impl Fn(usize) -> Value<'t>,
) -> Option<Vec<Value<'t>>> {
    let (mut pieces, mut next) = (Vec::new(), 0);
    loop {
        let (length, rest) = match *bytes {
            [0] => return Some(pieces),
            [length @ 1..=0x7f, ref rest @ ..] => (usize::from(length), rest),
            [0x80, low, high, ref rest @ ..] => (usize::from(u16::from_le_bytes([low, high])), rest),
            [0xc0, ref rest @ ..] => (0, rest),
            [0xc8, low, high, ref rest @ ..] => {
                next = usize::from(u16::from_le_bytes([low, high]));
                (0, rest)
            }
            // Width and precision change the text, so from here on it is not known.
            _ => return Some([pieces, vec![UNKNOWN]].concat()),
        };
        let (piece, rest) = rest.split_at_checked(length)?;
        pieces.push(if length == 0 { hole(next) } else { text(str::from_utf8(piece).ok()?) });
        next += usize::from(length == 0);
        bytes = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_names_a_host_only_once_the_path_has_begun() {
        assert_eq!(authority("https://a.example/v1/"), Some("https://a.example"));
        assert_eq!(authority("https://a.example"), None);
    }

    #[test]
    fn an_absolute_path_replaces_the_one_that_it_is_joined_to() {
        assert_eq!([join_paths("/a/", "b"), join_paths("/a", "/etc")], ["/a/b", "/etc"]);
    }
}
