//! Transitive unions of sets too large for bits, such as literals, solved over strongly connected
//! components. Equal sets are stored once, so a million callers of one leaf cost one set.

use std::hash::{BuildHasher, Hash};

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::components;
use crate::graph::Lists;

const EMPTY: u32 = 0;
const UNSEEN: u32 = u32::MAX;

/// Part of a sparse bit set: a position, and the bits of the 64 items that start at 64 times it.
type Word = (u32, u64);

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
        self.sets.of(set.unwrap_or(EMPTY)).iter().flat_map(move |&(position, bits)| {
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
    let (mut own, mut parts) = (Vec::new(), Vec::new());
    let successors = |node| edges.of(node).iter().copied().filter(|&to| follow(to));
    components(edges.len(), roots, successors, |members| {
        for &node in members {
            items(node, &mut own);
            let below = successors(node).map(|to| set_of[to as usize]);
            parts.extend(below.filter(|&set| set != UNSEEN && set != EMPTY));
        }
        if !own.is_empty() {
            let mut number = |item| {
                *numbers.entry(item).or_insert_with(|| {
                    known.push(item);
                    known.len() as u32 - 1
                })
            };
            parts.push(pool.intern(own.drain(..).map(&mut number).map(|bit| (bit / 64, 1 << (bit % 64))).collect()));
        }
        let set = pool.union_all(&mut parts);
        members.iter().for_each(|&node| set_of[node as usize] = set);
    });
    Gathered { set_of, sets: pool.sets, items: known }
}

struct Pool {
    sets: Lists<Word>,
    by_content: HashTable<(u32, u64)>,
    unions: FxHashMap<(u32, u32), u32>,
}

impl Pool {
    fn new() -> Pool {
        let mut sets = Lists::default();
        sets.push([]);
        Pool { sets, by_content: HashTable::new(), unions: FxHashMap::default() }
    }

    /// The set that holds all of `words`.
    fn intern(&mut self, mut words: Vec<Word>) -> u32 {
        // The stable sort finds the two runs of a union, and merges them in linear time.
        words.sort_by_key(|&(position, _)| position);
        words.dedup_by(|next, kept| {
            let same = next.0 == kept.0;
            kept.1 |= if same { next.1 } else { 0 };
            same
        });
        let items = &words[..];
        let hash = FxBuildHasher.hash_one(items);
        let same = |&(set, h): &(u32, u64)| h == hash && self.sets.of(set) == items;
        if let Some(&(set, _)) = self.by_content.find(hash, same) {
            return set;
        }
        let set = self.sets.push(items.iter().copied());
        self.by_content.insert_unique(hash, (set, hash), |&(_, h)| h);
        set
    }

    /// Empties `parts`. Merging them in rounds keeps a node with many callees from being quadratic.
    fn union_all(&mut self, parts: &mut Vec<u32>) -> u32 {
        parts.sort_unstable();
        parts.dedup();
        while parts.len() > 1 {
            for at in 0..parts.len().div_ceil(2) {
                let left = parts[2 * at];
                parts[at] = parts.get(2 * at + 1).map_or(left, |&right| self.union(left, right));
            }
            parts.truncate(parts.len().div_ceil(2));
        }
        parts.pop().unwrap_or(EMPTY)
    }

    fn union(&mut self, a: u32, b: u32) -> u32 {
        if let Some(&set) = self.unions.get(&(a, b)) {
            return set;
        }
        let set = self.intern([self.sets.of(a), self.sets.of(b)].concat());
        self.unions.insert((a, b), set);
        set
    }
}
