//! Which new function continues which removed one.
//!
//! There is no source to compare, so functions are paired by what a report knows of them: the end
//! of their name, what they do, and their neighbours. Callers and callees count by their last name
//! segment, so that a whole module can move at once.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Comparison;
use crate::analysis::Details;
use crate::{Analysis, FunctionRef, names};

/// A function's traits, each as a hash. A trait that would tell nothing is absent.
struct Traits {
    id: u32,
    name: u64,
    type_and_leaf: u64,
    leaf: u64,
    module: u64,
    /// Its effects and destinations.
    behaviour: u64,
    has_destinations: bool,
    callers: Option<u64>,
    callees: u64,
}

type Key = fn(&Traits) -> Option<[u64; 3]>;

/// The ways to pair, strongest first. Each says whether it may pair several alike in order, or
/// needs exactly one on each side.
const PASSES: [(bool, Key); 9] = [
    // Moved, and otherwise the same.
    (true, |t| Some([t.name, t.behaviour, 0])),
    (true, |t| Some([t.type_and_leaf, t.behaviour, 0])),
    (true, |t| Some([t.leaf, t.behaviour, 0])),
    // Renamed, and otherwise the same.
    (true, |t| Some([t.behaviour, t.callers.unwrap_or(0), t.callees])),
    (false, |t| Some([t.behaviour, t.callers?, 0])),
    (false, |t| t.has_destinations.then_some([t.behaviour, 0, 0])),
    // Moved or renamed, and edited too.
    (false, |t| Some([t.type_and_leaf, 0, 0])),
    (false, |t| Some([t.leaf, t.callers.unwrap_or(0), 0])),
    (false, |t| Some([t.module, t.callers?, 0])),
];

/// Maps each moved or renamed function to the baseline's. Pure functions need no pairing.
pub(super) fn follow(comparison: &Comparison<'_>) -> FxHashMap<u32, u32> {
    let mut pairs = FxHashMap::default();
    let added = comparison.current.select(|function| !function.is_pure() && comparison.namesake(function).is_none());
    let mut removed = comparison.removed();
    removed.retain(|function| !function.is_pure());
    if added.is_empty() || removed.is_empty() {
        return pairs;
    }
    let mut added = traits(comparison.current, &comparison.now, &added);
    let mut removed = traits(comparison.baseline, &comparison.was, &removed);
    for (in_order, key) in PASSES {
        let mut groups: FxHashMap<[u64; 3], [Vec<u32>; 2]> = FxHashMap::default();
        for (side, list) in [&added, &removed].into_iter().enumerate() {
            list.iter()
                .filter_map(|t| Some((key(t)?, t.id)))
                .for_each(|(key, id)| groups.entry(key).or_default()[side].push(id));
        }
        let paired = groups.into_values().filter(|[new, old]| in_order || new.len() == 1 && old.len() == 1);
        pairs.extend(paired.flat_map(|[new, old]| new.into_iter().zip(old)));
        let taken = crate::analysis::flags(comparison.baseline.graph.functions.len(), pairs.values().copied());
        added.retain(|t| !pairs.contains_key(&t.id));
        removed.retain(|t| !taken[t.id as usize]);
    }
    pairs
}

fn hash(value: impl std::hash::Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

fn traits<'a>(analysis: &'a Analysis, details: &Details<'a>, functions: &[FunctionRef<'a>]) -> Vec<Traits> {
    let leaf = |function: FunctionRef<'_>| hash(names::tail(function.name(), 1));
    // A sum of hashes stands for a set, whatever its order.
    let mut callers: FxHashMap<u32, u64> = FxHashMap::default();
    for caller in analysis.functions().filter(|function| !function.is_pure()) {
        for callee in details.callees(caller) {
            let sum = callers.entry(callee).or_default();
            *sum = sum.wrapping_add(leaf(caller));
        }
    }
    let describe = |&function: &FunctionRef<'a>| {
        let surfaces = details.surfaces(function);
        let callees =
            details.callees(function).into_iter().map(|id| analysis.at(id)).filter(|callee| !callee.is_pure());
        Traits {
            id: function.id,
            name: hash(function.name()),
            type_and_leaf: hash(names::tail(function.name(), 2)),
            leaf: leaf(function),
            module: hash((function.package(), names::module(function.name()))),
            has_destinations: surfaces != Default::default(),
            behaviour: hash((function.inferred(), function.direct(), function.facts().accesses(), surfaces)),
            callers: callers.get(&function.id).copied(),
            callees: callees.map(leaf).fold(0, u64::wrapping_add),
        }
    };
    functions.iter().map(describe).collect()
}
