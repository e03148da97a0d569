//! Which new function continues a removed one that was pure.
//!
//! A pure function has no lines to be known by, so only its name and its neighbours' names can say.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Comparison;
use super::lineage::hash;
use crate::{FunctionRef, names};

const WAYS: usize = 4;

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
        is_method.then(|| hash((leaf, function.package(), module))),
    ]
}

/// Pairs functions that now have effects with pure ones of the baseline, among those that are in no pair yet.
pub(super) fn follow<'a>(comparison: &Comparison<'a>) -> Vec<(u32, u32)> {
    let added = comparison.current.select(|function| comparison.namesake(function).is_none());
    let mut taken: [FxHashSet<u32>; 2] =
        [comparison.moved_from.keys().copied().collect(), comparison.moved_from.values().copied().collect()];
    let is_open = |function: &FunctionRef<'a>, taken: &FxHashSet<u32>| !taken.contains(&function.id);
    if !added.iter().any(|function| !function.is_pure() && is_open(function, &taken[0])) {
        return Vec::new();
    }
    let sides = [added, comparison.removed()].map(|functions| {
        let mut members: FxHashMap<_, Members> = FxHashMap::default();
        for function in &functions {
            let Members { count, names } = members.entry(function.holder()).or_default();
            (*count, *names) = (*count + 1, names.wrapping_add(hash(function.leaf())));
        }
        functions.into_iter().map(|function| (function, keys(function, &members))).collect::<Vec<_>>()
    });
    let mut pairs = Vec::new();
    for way in 0..WAYS {
        let mut groups: FxHashMap<_, [Vec<FunctionRef<'a>>; 2]> = FxHashMap::default();
        for (side, functions) in sides.iter().enumerate() {
            for (function, keys) in functions.iter().filter(|(function, _)| is_open(function, &taken[side])) {
                keys[way].iter().for_each(|key| groups.entry(key).or_default()[side].push(*function));
            }
        }
        for [new, old] in groups.into_values() {
            if let ([new], [old]) = (&new[..], &old[..])
                && old.is_pure()
            {
                taken[0].insert(new.id);
                taken[1].insert(old.id);
                pairs.extend((!new.is_pure()).then_some((new.id, old.id)));
            }
        }
    }
    // Under another name, it is known by its place and by still calling all that it called.
    let mut groups: FxHashMap<_, [Vec<FunctionRef<'a>>; 2]> = FxHashMap::default();
    for (side, functions) in sides.iter().enumerate() {
        let open = functions.iter().map(|(function, _)| *function).filter(|it| is_open(it, &taken[side]));
        open.for_each(|it| groups.entry((comparison.package(it), it.holder())).or_default()[side].push(it));
    }
    for [new, old] in groups.into_values() {
        if let ([new], [old]) = (&new[..], &old[..])
            && old.is_pure()
            && !new.is_pure()
        {
            let callees = comparison.now.details.callees(*new).into_iter().map(|id| comparison.current.at(id));
            let kept: FxHashSet<_> = callees.filter_map(|callee| Some(comparison.predecessor(callee)?.id)).collect();
            let called = comparison.was.details.callees(*old);
            pairs.extend((!called.is_empty() && called.iter().all(|id| kept.contains(id))).then_some((new.id, old.id)));
        }
    }
    pairs
}
