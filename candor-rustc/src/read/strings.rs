//! Many strings in one allocation, so that stored facts load quickly.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// A string in some [`Strings`]. The default is the empty one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Str(u32);

#[derive(Default, Serialize, Deserialize)]
pub struct Strings {
    text: String,
    ends: Vec<u32>,
    #[serde(skip)]
    known: FxHashMap<u64, Str>,
}

impl Strings {
    pub fn add(&mut self, text: &str) -> Str {
        if text.is_empty() {
            return Str(0);
        }
        *self.known.entry(xxh3_64(text.as_bytes())).or_insert_with(|| {
            self.text.push_str(text);
            self.ends.push(self.text.len() as u32);
            Str(self.ends.len() as u32)
        })
    }
}

impl std::ops::Index<Str> for Strings {
    type Output = str;

    fn index(&self, Str(number): Str) -> &str {
        let end = |number: u32| number.checked_sub(1).map_or(0, |at| self.ends[at as usize] as usize);
        &self.text[end(number.saturating_sub(1))..end(number)]
    }
}

/// The lines of a large text, found by byte search.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let last = (!text.ends_with('\n')).then_some(text.len());
    memchr::memchr_iter(b'\n', text.as_bytes()).chain(last).map(move |end| {
        let line = &text[start..end];
        start = end + 1;
        line.strip_suffix('\r').unwrap_or(line)
    })
}
