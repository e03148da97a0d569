//! One arena for all of a graph's strings.

use std::hash::BuildHasher;
use std::ops::Deref;

use bytemuck::{Pod, Zeroable};
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::GraphError;

/// A string in a [`Strings`]. The default is the empty string, which also stands for "none".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Sym(pub(crate) u32);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Strings {
    pub(super) text: String,
    /// String `i` is `text[bounds[i]..bounds[i + 1]]`.
    pub(super) bounds: Vec<u32>,
}

impl Default for Strings {
    fn default() -> Strings {
        Strings { text: String::new(), bounds: vec![0, 0] }
    }
}

impl Strings {
    pub(crate) fn get(&self, sym: Sym) -> &str {
        let at = sym.0 as usize;
        &self.text[self.bounds[at] as usize..self.bounds[at + 1] as usize]
    }

    /// In the order of their symbols, which is that of memory.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &str> {
        self.bounds.windows(2).map(|span| &self.text[span[0] as usize..span[1] as usize])
    }

    pub(crate) fn len(&self) -> usize {
        self.bounds.len().saturating_sub(1)
    }
}

fn hash(text: &str) -> u32 {
    FxBuildHasher.hash_one(text) as u32
}

/// A [`HashTable`] takes its bucket from the low bits and its tag from the high ones.
pub(crate) fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// Fills a [`Strings`], giving equal strings the same [`Sym`].
#[derive(Debug, Default)]
pub(crate) struct Interner {
    strings: Strings,
    /// Each entry keeps its hash, so that growing the table never touches the text.
    table: HashTable<(Sym, u32)>,
    overflowed: bool,
}

impl Interner {
    /// Goes on adding to `strings`, without looking for equals among those already there.
    pub(crate) fn resume(strings: Strings) -> Interner {
        Interner { strings, ..Interner::default() }
    }

    pub(crate) fn finish(self) -> Result<Strings, GraphError> {
        if self.overflowed { Err(GraphError::TooLarge) } else { Ok(self.strings) }
    }

    pub(crate) fn get(&self, sym: Sym) -> &str {
        self.strings.get(sym)
    }

    /// The symbol of `text`, if it has been interned.
    pub(crate) fn find(&self, text: &str) -> Option<Sym> {
        self.find_hashed(text, hash(text))
    }

    pub(crate) fn intern(&mut self, text: &str) -> Sym {
        self.intern_hashed(text, hash(text))
    }

    /// Interns each of `texts`. In a large table every step of a lookup waits for memory, and the
    /// processor overlaps those waits only if one step is taken for all the texts before the next.
    pub(crate) fn intern_all(&mut self, texts: &[impl Deref<Target = str>]) -> Vec<Sym> {
        let hashes: Vec<u32> = texts.iter().map(|text| hash(text)).collect();
        let guess = |&hash: &u32| self.table.find(widen(hash), |entry| entry.1 == hash).map_or(Sym(0), |entry| entry.0);
        let mut syms: Vec<Sym> = hashes.iter().map(guess).collect();
        let Strings { text: arena, bounds } = &self.strings;
        let span = |sym: &Sym| bounds[sym.0 as usize] as usize..bounds[sym.0 as usize + 1] as usize;
        let guesses: Vec<&[u8]> = syms.iter().map(|sym| &arena.as_bytes()[span(sym)]).collect();
        let ends = |bytes: &[u8]| [bytes.first().copied(), bytes.last().copied()];
        let alike: Vec<bool> =
            guesses.iter().zip(texts).map(|(guess, text)| ends(guess) == ends(text.as_bytes())).collect();
        let wrong: Vec<usize> =
            (0..texts.len()).filter(|&at| !alike[at] || guesses[at] != texts[at].as_bytes()).collect();
        for at in wrong {
            syms[at] = self.intern_hashed(&texts[at], hashes[at]);
        }
        syms
    }

    fn find_hashed(&self, text: &str, hash: u32) -> Option<Sym> {
        if text.is_empty() {
            return Some(Sym::default());
        }
        self.table.find(widen(hash), |&(sym, h)| h == hash && self.strings.get(sym) == text).map(|entry| entry.0)
    }

    fn intern_hashed(&mut self, text: &str, hash: u32) -> Sym {
        self.find_hashed(text, hash).unwrap_or_else(|| {
            let sym = self.append(text);
            self.table.insert_unique(widen(hash), (sym, hash), |&(_, h)| widen(h));
            sym
        })
    }

    /// Stores a string without looking for an equal one. Its `Sym` then says nothing of equality.
    pub(crate) fn append(&mut self, text: &str) -> Sym {
        let Ok(end) = u32::try_from(self.strings.text.len() + text.len()) else {
            self.overflowed = true;
            return Sym::default();
        };
        self.strings.text.push_str(text);
        self.strings.bounds.push(end);
        Sym(self.strings.len() as u32 - 1)
    }
}
