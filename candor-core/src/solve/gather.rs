//! Transitive unions of sets too large for bits, such as literals, solved over strongly connected
//! components. Equal sets are stored once, so a million callers of one leaf cost one set.

use std::hash::{BuildHasher, Hash};

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::components;
use crate::graph::{Lists, widen};

const EMPTY: u32 = 0;
const UNSEEN: u32 = u32::MAX;

/// Part of a sparse bit set: a position, and the bits of the 64 items that start at 64 times it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C, packed(4))]
struct Word {
    position: u32,
    bits: u64,
}

/// A set for each node.
#[derive(Debug)]
pub(crate) struct Gathered<T> {
    set_of: Vec<u32>,
    sets: Lists<Word>,
    /// The item that each bit stands for.
    items: Vec<T>,
}

impl<T: Copy> Gathered<T> {
    /// The items of `node`, in no particular order; none for a node that no root reaches.
    pub(crate) fn of(&self, node: u32) -> impl Iterator<Item = T> {
        let set = Some(self.set_of[node as usize]).filter(|&set| set != UNSEEN);
        self.sets.of(set.unwrap_or(EMPTY)).iter().flat_map(move |&Word { position, bits }| {
            let without_lowest = |&bits: &u64| Some(bits & (bits - 1)).filter(|&rest| rest != 0);
            let item = move |bits: u64| self.items[position as usize * 64 + bits.trailing_zeros() as usize];
            std::iter::successors(Some(bits), without_lowest).map(item)
        })
    }
}

/// For each node reached from `roots`, the union of `items` over all that it reaches along the
/// edges whose target passes `follow`.
pub(crate) fn gather<T: Copy + Eq + Hash>(
    edges: &Lists<u32>,
    roots: impl IntoIterator<Item = u32>,
    follow: impl Fn(u32) -> bool,
    mut items: impl FnMut(u32, &mut Vec<T>),
) -> Gathered<T> {
    let mut pool = Pool::new();
    let mut set_of = vec![UNSEEN; edges.len()];
    let (mut numbers, mut known) = (FxHashMap::default(), Vec::new());
    let (mut own, mut bits, mut parts) = (Vec::new(), Vec::new(), Vec::new());
    let successors = |node| edges.of(node).iter().copied().filter(|&to| follow(to));
    components(edges.len(), roots, successors, |members| {
        for &node in members {
            items(node, &mut own);
            parts.extend(successors(node).map(|to| set_of[to as usize]).filter(|&set| set != UNSEEN && set != EMPTY));
        }
        bits.extend(own.drain(..).map(|item| {
            *numbers.entry(item).or_insert_with(|| {
                known.push(item);
                known.len() as u32 - 1
            })
        }));
        parts.sort_unstable();
        parts.dedup();
        let set = pool.union(&parts, &bits);
        members.iter().for_each(|&node| set_of[node as usize] = set);
        parts.clear();
        bits.clear();
    });
    Gathered { set_of, sets: pool.sets, items: known }
}

struct Pool {
    sets: Lists<Word>,
    /// Each set with its hash.
    by_content: HashTable<(u32, u32)>,
    /// A union in the making: its words by position, and the positions that are not zero.
    dense: Vec<u64>,
    used: Vec<u32>,
}

impl Pool {
    fn new() -> Pool {
        let mut sets = Lists::default();
        sets.push([]);
        Pool { sets, by_content: HashTable::new(), dense: Vec::new(), used: Vec::new() }
    }

    /// The set that holds all of the sets `parts`, and `bits`.
    fn union(&mut self, parts: &[u32], bits: &[u32]) -> u32 {
        let Pool { sets, by_content, dense, used } = self;
        if parts.len() < 2 && bits.is_empty() {
            return parts.first().copied().unwrap_or(EMPTY);
        }
        dense.resize(bits.iter().map(|&bit| bit as usize / 64 + 1).fold(dense.len(), usize::max), 0);
        let mut add = |Word { position, bits }| {
            let word = &mut dense[position as usize];
            if *word == 0 {
                used.push(position);
            }
            *word |= bits;
        };
        parts.iter().for_each(|&set| sets.of(set).iter().copied().for_each(&mut add));
        bits.iter().for_each(|bit| add(Word { position: bit / 64, bits: 1 << (bit % 64) }));
        used.sort_unstable();
        let take = |position: u32| Word { position, bits: std::mem::take(&mut dense[position as usize]) };
        let set = sets.push(used.drain(..).map(take));

        // A union often equals one of its parts, which are still in the processor's cache.
        let equal = parts.iter().copied().find(|&part| sets.of(part) == sets.of(set)).unwrap_or_else(|| {
            let hash = FxBuildHasher.hash_one(sets.of(set)) as u32;
            let same = |&(other, h): &(u32, u32)| h == hash && sets.of(other) == sets.of(set);
            by_content.entry(widen(hash), same, |&(_, h)| widen(h)).or_insert((set, hash)).get().0
        });
        if equal != set {
            sets.pop();
        }
        equal
    }
}
