//! Which new function continues which removed one.
//!
//! There is no source to compare, so functions are paired by what a report knows of them: the end
//! of their name, their lines, and their neighbours.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Comparison;
use super::side::Side;
use crate::{FunctionRef, names};

/// How many calls deep the lines of functions that were renamed together must agree.
const DEPTH: usize = 4;

/// How often the functions that are left over are tried again.
const ROUNDS: usize = 3;

/// A function's traits, each as a hash.
struct Traits {
    id: u32,
    name: u64,
    type_and_leaf: u64,
    leaf: u64,
    /// For a removed function, where others of its module have been found to go.
    module: u64,
    /// Its lines and its calls, each call to a function of both sides by that function.
    parts: Vec<u64>,
    /// Its callees that are on both sides.
    callees: u64,
    /// All that it does.
    deeds: u64,
    /// The same, and how.
    behaviour: u64,
    /// Zero where a destination tells more. One `Instant::now()` is like any other.
    signature: u64,
    /// Its callers that are on both sides.
    callers: Vec<u32>,
    /// Whether it has other callers.
    has_strangers: bool,
    /// Whether it is a trait's method, for a type that both sides have.
    is_method_of_lasting_type: bool,
}

/// What a pair must have besides equal keys.
#[derive(Clone, Copy, PartialEq)]
enum Evidence {
    /// Nothing. Several that are alike pair in order.
    Key,
    /// No old caller's having left it behind. Several that are alike pair in order.
    CallersMayFollow,
    /// A caller in common. Several that are alike pair in order.
    SharedCaller,
    /// Being the only ones with the key, and a caller, a line or a call in common.
    Overlap,
    /// Being the only ones with the key, and a line or a call in common.
    SharedPart,
    /// Being the only ones with the key.
    Alone,
}

type Key = fn(&Traits) -> [u64; 2];

/// The ways to pair, strongest first.
const PASSES: [(Evidence, Key); 12] = [
    // Moved, and otherwise the same.
    (Evidence::Key, |t| [t.name, t.behaviour]),
    (Evidence::Key, |t| [t.type_and_leaf, t.behaviour]),
    (Evidence::CallersMayFollow, |t| [t.leaf, t.behaviour]),
    // Renamed, and otherwise the same.
    (Evidence::SharedCaller, |t| [t.behaviour, hash(&t.callers)]),
    (Evidence::Key, |t| [t.behaviour, t.module]),
    (Evidence::CallersMayFollow, |t| [t.behaviour, t.signature]),
    // Moved or renamed, and edited too.
    (Evidence::Overlap, |t| [t.type_and_leaf, 0]),
    (Evidence::Overlap, |t| [t.leaf, 0]),
    (Evidence::SharedPart, |t| [t.module, hash(&t.callers)]),
    (Evidence::SharedPart, |t| [t.module, t.callees]),
    (Evidence::SharedPart, |t| [t.module, 0]),
    // Renamed, and written anew to the same effect.
    (Evidence::Alone, |t| [t.module, t.deeds]),
];

/// Maps each moved or renamed function that has effects to the baseline's, if that had some.
pub(super) fn follow(comparison: &Comparison<'_>) -> FxHashMap<u32, u32> {
    let (mut pairs, mut modules) = (FxHashMap::default(), FxHashMap::default());
    let added = comparison.current.select(|function| !function.is_pure() && comparison.namesake(function).is_none());
    let mut removed = comparison.removed();
    removed.retain(|function| !function.is_pure());
    // Each pair that is found is a neighbour by which others can be known.
    for _ in 0..ROUNDS {
        let taken: FxHashSet<u32> = pairs.values().copied().collect();
        let added: Vec<_> = added.iter().copied().filter(|function| !pairs.contains_key(&function.id)).collect();
        let removed: Vec<_> = removed.iter().copied().filter(|function| !taken.contains(&function.id)).collect();
        if added.is_empty() || removed.is_empty() {
            break;
        }
        let gone: FxHashSet<u32> = removed.iter().map(|function| function.id).collect();
        let old_id = |new: FunctionRef<'_>| comparison.same[new.id as usize].or(pairs.get(&new.id).copied());
        let added = traits(comparison, &comparison.now, &added, old_id);
        let removed = traits(comparison, &comparison.was, &removed, |old| Some(old.id).filter(|id| !gone.contains(id)));
        let found = pair(comparison, added, removed, &mut modules);
        if found.is_empty() {
            break;
        }
        pairs.extend(found);
    }
    pairs
}

/// Takes each pass once. `renamed` has, and is told, where the functions of a module that is gone went.
fn pair(
    comparison: &Comparison<'_>,
    mut added: Vec<Traits>,
    mut removed: Vec<Traits>,
    renamed: &mut FxHashMap<u64, u64>,
) -> FxHashMap<u32, u32> {
    let modules: FxHashSet<u64> = comparison.current.functions().map(module_of).collect();
    let mut pairs = FxHashMap::default();
    for (evidence, key) in PASSES {
        removed.iter_mut().for_each(|old| old.module = renamed.get(&old.module).copied().unwrap_or(old.module));
        let mut groups: FxHashMap<[u64; 2], [Vec<&Traits>; 2]> = FxHashMap::default();
        for (side, list) in [&added, &removed].into_iter().enumerate() {
            list.iter().for_each(|traits| groups.entry(key(traits)).or_default()[side].push(traits));
        }
        for [new, old] in groups.into_values() {
            let is_alone = new.len() == 1 && old.len() == 1;
            for (new, old) in new.into_iter().zip(old).filter(|(new, old)| evidence.holds(new, old, is_alone)) {
                pairs.insert(new.id, old.id);
                renamed.extend((!modules.contains(&old.module)).then_some((old.module, new.module)));
            }
        }
        let taken: FxHashSet<u32> = pairs.values().copied().collect();
        added.retain(|traits| !pairs.contains_key(&traits.id));
        removed.retain(|traits| !taken.contains(&traits.id));
    }
    pairs
}

impl Evidence {
    fn holds(self, new: &Traits, old: &Traits, is_alone: bool) -> bool {
        let shares_caller = || old.callers.iter().any(|caller| new.callers.binary_search(caller).is_ok());
        let shares_part = || old.parts.iter().any(|part| new.parts.binary_search(part).is_ok());
        let may_follow = || old.callers.is_empty() || new.has_strangers || shares_caller();
        // One type's impl does not become another's.
        if new.is_method_of_lasting_type
            && old.is_method_of_lasting_type
            && new.type_and_leaf != old.type_and_leaf
            && new.leaf == old.leaf
        {
            return false;
        }
        match self {
            Evidence::Key => true,
            Evidence::CallersMayFollow => may_follow(),
            Evidence::SharedCaller => shares_caller(),
            Evidence::Alone => is_alone && may_follow(),
            Evidence::Overlap => is_alone && (shares_caller() || (shares_part() && may_follow())),
            Evidence::SharedPart => is_alone && shares_part() && may_follow(),
        }
    }
}

pub(super) fn hash(value: impl std::hash::Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

fn module_of(function: FunctionRef<'_>) -> u64 {
    hash((function.package(), names::module(function.bare_name())))
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.collect();
    items.sort_unstable();
    items
}

/// `kept` gives the baseline's id of a function that is on both sides.
fn traits<'a>(
    comparison: &Comparison<'a>,
    side: &Side<'a>,
    functions: &[FunctionRef<'a>],
    kept: impl Fn(FunctionRef<'a>) -> Option<u32>,
) -> Vec<Traits> {
    let on_both = comparison.current.functions().filter(|function| comparison.namesake(*function).is_some());
    let lasting: FxHashSet<_> = on_both.map(FunctionRef::holder).collect();
    let describe = |&function: &FunctionRef<'a>| {
        let conduct = side.conduct(function);
        let lines = conduct.lines.iter().filter(|_| comparison.baseline.has_conduct());
        let lines = lines.flat_map(|lines| {
            let targets = comparison.targets.of_lines(side, lines).into_iter();
            targets.map(|target| hash((lines.effect, &lines.api, lines.access, target)))
        });
        let callees = sorted(side.callees(function).into_iter().filter_map(&kept));
        let parts = sorted(lines.chain(callees.iter().map(hash)));
        let (name, surfaces) = (function.bare_name(), side.details.surfaces(function));
        let deeds = (comparison.targets.all(side, function), surfaces.paths, surfaces.tables);
        let is_telling = conduct.lines.iter().any(|lines| !lines.to.is_empty()) || !comparison.baseline.has_conduct();
        Traits {
            id: function.id,
            signature: if is_telling { 0 } else { hash(&conduct.signature) },
            name: hash(name),
            type_and_leaf: hash(names::tail(name, 2)),
            leaf: hash(names::tail(name, 1)),
            module: module_of(function),
            callees: hash(&callees),
            deeds: hash(&deeds),
            is_method_of_lasting_type: !function.implements().is_empty() && lasting.contains(&function.holder()),
            behaviour: hash((function.inferred(), function.direct(), deeds, &parts)),
            parts,
            callers: sorted(side.callers(function).filter_map(&kept)),
            has_strangers: side.callers(function).any(|caller| kept(caller).is_none()),
        }
    };
    let mut all: Vec<Traits> = functions.iter().map(describe).collect();
    let callees: Vec<_> = functions.iter().map(|&function| side.callees(function)).collect();
    for _ in 0..DEPTH {
        let known: FxHashMap<u32, u64> = all.iter().map(|traits| (traits.id, traits.behaviour)).collect();
        for (traits, callees) in all.iter_mut().zip(&callees) {
            let below = sorted(callees.iter().filter_map(|callee| known.get(&callee.id)));
            traits.behaviour = hash((traits.behaviour, below));
        }
    }
    all
}
