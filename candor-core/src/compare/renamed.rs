//! Which new function continues a removed one that was pure.
//!
//! A pure function has no lines to be known by, so only its name, its signature and its neighbours can say.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Comparison;
use super::lineage::{CANDIDATES, are_akin, hash};
use crate::{FunctionRef, names};

const WAYS: usize = 4;

/// How many of name, place, signature and callers two unrelated functions may well share.
const MARKS_OF_A_STRANGER: usize = 2;

/// The indices of the two sides.
const NEW: usize = 0;
const OLD: usize = 1;

/// The functions of one module or type that came, or that went.
#[derive(Clone, Copy, Default)]
struct Members {
    count: usize,
    /// The sum of their hashes.
    names: u64,
}

/// The ways to know a function, strongest first. Each gives `None` where it says too little.
fn keys(function: FunctionRef<'_>, members: &FxHashMap<&str, Members>) -> [Option<u64>; WAYS] {
    let (leaf, name) = (function.leaf(), function.bare_name());
    let (module, siblings) = (names::module(name), members[function.holder()]);
    let is_method = module.len() + 1 < names::tail(name, usize::MAX).len();
    [
        is_method.then(|| hash(names::tail(name, 2))),
        // Its module or type was renamed, and has the same functions.
        (siblings.count > 1).then(|| hash((leaf, siblings.names))),
        (!is_method).then(|| hash(leaf)),
        // Every type has a `new`, so a method's name counts only within its module.
        Some(hash((leaf, function.package(), module))),
    ]
}

/// Adds to the comparison's pairs the functions that now have effects and were pure, and returns them all.
pub(super) fn follow<'a>(comparison: &Comparison<'a>) -> FxHashMap<u32, u32> {
    let added = comparison.current.select(|function| comparison.namesake(function).is_none());
    if added.iter().all(|function| function.is_pure()) {
        return FxHashMap::default();
    }
    let mut pairing = Pairing {
        comparison,
        sides: [added, comparison.removed()],
        pairs: comparison.moved_from.clone(),
        taken: comparison.moved_from.values().copied().collect(),
    };
    pairing.by_name();
    pairing.by_neighbours();
    pairing.prefer_rivals();
    let is_gain = |(new, _): &(u32, u32)| !comparison.current.at(*new).is_pure();
    pairing.pairs.into_iter().filter(is_gain).collect()
}

/// New functions, then removed ones.
type Sides<'a> = [Vec<FunctionRef<'a>>; 2];

/// A package, and the path of a module or type.
type Place<'a> = (&'a str, &'a str);

struct Pairing<'c, 'a> {
    comparison: &'c Comparison<'a>,
    sides: Sides<'a>,
    /// By new function: the removed one that it continues. Those that stay pure are among them.
    pairs: FxHashMap<u32, u32>,
    taken: FxHashSet<u32>,
}

impl<'a> Pairing<'_, 'a> {
    fn join(&mut self, new: FunctionRef<'a>, old: FunctionRef<'a>) {
        self.pairs.insert(new.id, old.id);
        self.taken.insert(old.id);
    }

    /// The functions that are in no pair, grouped by a key that is told which side each is on.
    fn groups<K: Hash + Eq>(&self, key: impl Fn(usize, FunctionRef<'a>) -> Option<K>) -> Vec<Sides<'a>> {
        let mut groups: FxHashMap<K, Sides<'a>> = FxHashMap::default();
        for (side, functions) in self.sides.iter().enumerate() {
            for &function in functions {
                let is_paired =
                    if side == NEW { self.pairs.contains_key(&function.id) } else { self.taken.contains(&function.id) };
                if !is_paired && let Some(key) = key(side, function) {
                    groups.entry(key).or_default()[side].push(function);
                }
            }
        }
        groups.into_values().collect()
    }

    fn by_name(&mut self) {
        let members = self.sides.each_ref().map(|functions| {
            let mut members: FxHashMap<_, Members> = FxHashMap::default();
            for function in functions {
                let Members { count, names } = members.entry(function.holder()).or_default();
                (*count, *names) = (*count + 1, names.wrapping_add(hash(function.leaf())));
            }
            members
        });
        for way in 0..WAYS {
            for [new, old] in self.groups(|side, function| keys(function, &members[side])[way]) {
                if let (&[new], &[old]) = (&new[..], &old[..])
                    && old.is_pure()
                {
                    self.join(new, old);
                }
            }
        }
    }

    /// Under another name, a function is known by any two of its place, its callers and its signature,
    /// or by its place and by still calling all that it called.
    fn by_neighbours(&mut self) {
        let (places, callers) = (self.renamed_places(), [self.callers(NEW), self.callers(OLD)]);
        let comparison = self.comparison;
        // A namesake that none of the old callers calls does not keep another function from being the heir.
        for (new, old) in &self.pairs {
            let is_deserted = |before: &BTreeSet<u32>| callers[NEW].get(new).is_none_or(|now| now.is_disjoint(before));
            if comparison.current.at(*new).is_pure() && callers[OLD].get(old).is_some_and(is_deserted) {
                self.taken.remove(old);
            }
        }
        let place = |side, function: FunctionRef<'a>| {
            let own = (comparison.package(function), function.holder());
            places.get(&own).filter(|_| side == OLD).copied().unwrap_or(own)
        };
        let called_by = |side: usize, function: FunctionRef<'a>| callers[side].get(&function.id);
        let signature = |function: FunctionRef<'a>| Some(function.signature()).filter(|it| !it.is_empty());
        self.join_alike(|side, it| Some((place(side, it), called_by(side, it)?, signature(it)?)));
        self.join_alike(|side, it| Some((place(side, it), called_by(side, it)?)));
        self.join_alike(|side, it| Some((called_by(side, it)?, signature(it)?)));
        self.join_alike(|side, it| Some((place(side, it), signature(it)?)));
        for [new, old] in self.groups(|side, it| Some(place(side, it))) {
            if let (&[new], &[old]) = (&new[..], &old[..])
                && old.is_pure()
            {
                let callees = comparison.now.details.callees(new).into_iter();
                let kept: FxHashSet<u32> = callees.filter_map(|id| self.old_id(comparison.current.at(id))).collect();
                let called = comparison.was.details.callees(old);
                if !called.is_empty() && called.iter().all(|id| kept.contains(id)) {
                    self.join(new, old);
                }
            }
        }
    }

    /// Pairs pure functions that are gone with new ones of the same key. One that is still pure is the likelier heir.
    /// If none is left, nothing says which of the others it became, so each is held to it.
    fn join_alike<K: Hash + Eq>(&mut self, key: impl Fn(usize, FunctionRef<'a>) -> Option<K>) {
        for [new, old] in self.groups(key) {
            let mut old = old.into_iter().filter(|old| old.is_pure());
            let (pure, impure): (Vec<_>, Vec<_>) = new.into_iter().partition(|new| new.is_pure());
            for (new, old) in pure.into_iter().zip(&mut old) {
                self.join(new, old);
            }
            if let Some(old) = old.next() {
                impure.into_iter().for_each(|new| self.join(new, old));
            }
        }
    }

    /// A function that was renamed as it gained an effect may now behave like another that was deleted. So a pair
    /// that was made by behaviour gives way to a removed function that has more of the new one's marks.
    /// One that behaves like none continues a function of a like name, if that has enough of them.
    fn prefer_rivals(&mut self) {
        let (comparison, callers) = (self.comparison, [self.callers(NEW), self.callers(OLD)]);
        let place = |function: FunctionRef<'a>| (comparison.package(function), function.holder());
        let likeness = |new: FunctionRef<'a>, old: FunctionRef<'a>| {
            let both = callers[NEW].get(&new.id).zip(callers[OLD].get(&old.id));
            let marks = [
                new.leaf() == old.leaf(),
                are_akin(new.leaf(), old.leaf()),
                place(new) == place(old),
                !new.signature().is_empty() && new.signature() == old.signature(),
                both.is_some_and(|(now, before)| !now.is_disjoint(before)),
            ];
            marks.into_iter().filter(|has| *has).count()
        };
        // A rival has two marks, so it has the place, the signature or a word of the name.
        let keys = |function: FunctionRef<'a>| {
            function.leaf().split('_').map(hash).chain([hash(place(function)), hash(function.signature())])
        };
        let mut rivals: FxHashMap<u64, Vec<FunctionRef<'a>>> = FxHashMap::default();
        for &old in self.sides[OLD].iter().filter(|old| !self.taken.contains(&old.id)) {
            keys(old).for_each(|key| rivals.entry(key).or_default().push(old));
        }
        for new in self.sides[NEW].clone() {
            let by_behaviour = comparison.moved_from.get(&new.id).map(|&old| comparison.baseline.at(old));
            if by_behaviour.is_none() && (new.is_pure() || self.pairs.contains_key(&new.id)) {
                continue;
            }
            let near = keys(new).filter_map(|key| rivals.get(&key)).flat_map(|all| all.iter().take(CANDIDATES));
            let free = near.filter(|it| !self.taken.contains(&it.id));
            // Every type has a `new`, and the earlier passes have weighed equal names.
            let is_renamed = |rival: FunctionRef<'a>| new.leaf() != rival.leaf() && are_akin(new.leaf(), rival.leaf());
            let fit = free.filter(|&&rival| {
                (by_behaviour.is_some() || is_renamed(rival)) && !comparison.now.has_empty_impl(rival)
            });
            let best = fit.max_by_key(|&&rival| likeness(new, rival));
            let to_beat = by_behaviour.map_or(MARKS_OF_A_STRANGER, |old| likeness(new, old).max(1));
            if let Some(&rival) = best.filter(|&&rival| likeness(new, rival) > to_beat) {
                self.join(new, rival);
            }
        }
    }

    fn old_id(&self, function: FunctionRef<'a>) -> Option<u32> {
        self.comparison.same[function.id as usize].or(self.pairs.get(&function.id).copied())
    }

    /// For each module or type that is gone, where most of its functions went.
    fn renamed_places(&self) -> FxHashMap<Place<'a>, Place<'a>> {
        let Comparison { current, baseline, .. } = self.comparison;
        let place = |function: FunctionRef<'a>| (self.comparison.package(function), function.holder());
        let lasting: FxHashSet<_> = current.functions().map(place).collect();
        let mut votes: BTreeMap<_, usize> = BTreeMap::new();
        for (&new, &old) in self.pairs.iter().filter(|(_, old)| !lasting.contains(&place(baseline.at(**old)))) {
            *votes.entry((place(baseline.at(old)), place(current.at(new)))).or_default() += 1;
        }
        let mut votes = Vec::from_iter(votes);
        votes.sort_by_key(|(_, count)| *count);
        votes.into_iter().map(|(places, _)| places).collect()
    }

    /// By function of one side: the baseline's ids of those of its callers that both sides have.
    fn callers(&self, side: usize) -> FxHashMap<u32, BTreeSet<u32>> {
        let Comparison { current, baseline, now, was, .. } = self.comparison;
        let wanted: FxHashSet<u32> = self.sides[side].iter().map(|function| function.id).collect();
        let mut callers: FxHashMap<u32, BTreeSet<u32>> = FxHashMap::default();
        for (caller, old) in current.functions().filter_map(|caller| Some((caller, self.old_id(caller)?))) {
            let callees = if side == NEW { now.details.callees(caller) } else { was.details.callees(baseline.at(old)) };
            for callee in callees.into_iter().filter(|callee| wanted.contains(callee)) {
                callers.entry(callee).or_default().insert(old);
            }
        }
        callers
    }
}
