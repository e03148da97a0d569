//! One arena for all of a graph's strings.

use std::hash::BuildHasher;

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

    pub(crate) fn len(&self) -> usize {
        self.bounds.len().saturating_sub(1)
    }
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

    pub(crate) fn intern(&mut self, text: &str) -> Sym {
        if text.is_empty() {
            return Sym::default();
        }
        // The table takes its bucket from the low bits and its tag from the high ones.
        let widen = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let hash = FxBuildHasher.hash_one(text) as u32;
        let same = |&(sym, h): &(Sym, u32)| h == hash && self.strings.get(sym) == text;
        if let Some(&(sym, _)) = self.table.find(widen(hash), same) {
            return sym;
        }
        let sym = self.append(text);
        self.table.insert_unique(widen(hash), (sym, hash), |&(_, h)| widen(h));
        sym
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
