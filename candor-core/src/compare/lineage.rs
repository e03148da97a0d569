//! Which new function continues which removed one.
//!
//! There is no source to compare, so functions are paired by what a report knows of them: the end
//! of their name, their lines, and their neighbours.

use std::collections::VecDeque;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Comparison;
use super::side::Side;
use crate::{FunctionRef, names};

/// How many calls deep the lines of functions that were renamed together must agree.
const DEPTH: usize = 4;

/// How often the functions that are left over are tried again.
const ROUNDS: usize = 3;

/// How many removed functions with its key a new one is tried against, which keeps a pass linear.
pub(super) const CANDIDATES: usize = 256;

/// A function's traits, each as a hash.
struct Traits<'a> {
    id: u32,
    own_name: &'a str,
    name: u64,
    type_and_leaf: u64,
    instance: &'a str,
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
    signature: u64,
    /// Whether a destination tells more than its signature. One `Instant::now()` is like any other.
    is_telling: bool,
    /// Its callers that are on both sides.
    callers: Vec<u32>,
    /// Whether it has other callers.
    has_strangers: bool,
    /// Whether it calls a function that is not on both sides.
    calls_strangers: bool,
    /// Whether it is a trait's method, for a type that both sides have.
    is_method_of_lasting_type: bool,
    /// Whether on the other side its type leaves this method to the trait.
    is_default_on_other_side: bool,
    /// Whether it overrides a default that both sides have, so that the trait's method was not renamed.
    has_lasting_default: bool,
}

/// What a pair must have besides equal keys.
#[derive(Clone, Copy, PartialEq)]
enum Evidence {
    /// Nothing. Several that are alike pair in order.
    Key,
    /// No old caller's having left it behind. Several that are alike pair in order.
    CallersMayFollow,
    /// The same, where the old one had callers or the name is akin. Otherwise one that is removed
    /// would vouch for any new one that reads the same variable.
    Related,
    /// A name that is akin, and a line or a call in common unless all may have been extracted.
    AkinName,
    /// A caller in common. Several that are alike pair in order.
    SharedCaller,
    /// Being the only ones with the key, and a caller, a line or a call in common.
    Overlap,
    /// Being the only ones with the key, and a line or a call in common.
    SharedPart,
    /// Being the only ones with the key.
    Alone,
}

type Key = fn(&Traits<'_>) -> [u64; 2];

/// The ways to pair, strongest first.
const PASSES: [(Evidence, Key); 14] = [
    // Moved, and otherwise the same.
    (Evidence::Key, |t| [t.name, t.behaviour]),
    (Evidence::Key, |t| [t.type_and_leaf, t.behaviour]),
    (Evidence::CallersMayFollow, |t| [t.leaf, t.behaviour]),
    // Renamed, and otherwise the same.
    (Evidence::SharedCaller, |t| [t.behaviour, hash(&t.callers)]),
    (Evidence::AkinName, |t| [t.deeds, t.signature]),
    (Evidence::Key, |t| [t.behaviour, t.module]),
    (Evidence::Related, |t| [t.behaviour, if t.is_telling { 0 } else { t.signature }]),
    // Moved or renamed, and edited too.
    (Evidence::Overlap, |t| [t.type_and_leaf, 0]),
    (Evidence::Overlap, |t| [t.leaf, 0]),
    (Evidence::SharedCaller, |t| [hash((t.deeds, t.signature, t.is_telling)), hash(&t.callers)]),
    (Evidence::SharedPart, |t| [t.module, hash(&t.callers)]),
    (Evidence::SharedPart, |t| [t.module, t.callees]),
    (Evidence::SharedPart, |t| [t.module, 0]),
    // Renamed, and written anew to the same effect.
    (Evidence::Alone, |t| [t.module, t.deeds]),
];

/// Maps each moved or renamed function that has effects to the baseline's, if that had some.
pub(super) fn follow(comparison: &Comparison<'_>) -> FxHashMap<u32, u32> {
    let mut pairs = FxHashMap::default();
    let added = comparison.current.select(|function| !function.is_pure() && comparison.namesake(function).is_none());
    let mut removed = comparison.removed();
    removed.retain(|function| !function.is_pure());
    if added.is_empty() || removed.is_empty() {
        return pairs;
    }
    let (types, mut modules) = (Types::new(comparison), Modules::new(comparison));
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
        let added = traits(comparison, &comparison.now, &types, &added, old_id);
        let kept = |old: FunctionRef<'_>| Some(old.id).filter(|id| !gone.contains(id));
        let removed = traits(comparison, &comparison.was, &types, &removed, kept);
        modules.match_by_contents(&added, &removed);
        let found = pair(added, removed, &mut modules);
        if found.is_empty() {
            break;
        }
        pairs.extend(found);
    }
    pairs
}

/// What each side shows of the other's types.
struct Types<'a> {
    /// Those that have a function on both sides.
    lasting: FxHashSet<&'a str>,
    /// The trait and name of each method that is on both sides.
    lasting_methods: FxHashSet<u64>,
}

impl<'a> Types<'a> {
    fn new(comparison: &Comparison<'a>) -> Types<'a> {
        let on_both = comparison.current.functions().filter(|function| comparison.namesake(*function).is_some());
        let (lasting, lasting_methods) = on_both.map(|it| (it.holder(), hash(names::tail(it.bare_name(), 2)))).unzip();
        Types { lasting, lasting_methods }
    }
}

/// The modules of both sides, each as a hash.
struct Modules {
    now: FxHashSet<u64>,
    before: FxHashSet<u64>,
    /// Where the functions of a module that is gone went.
    renamed: FxHashMap<u64, u64>,
}

impl Modules {
    fn new(comparison: &Comparison<'_>) -> Modules {
        let [now, before] = [comparison.current, comparison.baseline].map(|it| it.functions().map(module_of).collect());
        Modules { now, before, renamed: FxHashMap::default() }
    }

    /// A module that is gone became a new one, if several functions behave as one in each does, and no others do.
    fn match_by_contents(&mut self, added: &[Traits<'_>], removed: &[Traits<'_>]) {
        let mut groups: FxHashMap<u64, [Vec<u64>; 2]> = FxHashMap::default();
        for (side, (list, others)) in [(added, &self.before), (removed, &self.now)].into_iter().enumerate() {
            for traits in list.iter().filter(|traits| !others.contains(&traits.module)) {
                groups.entry(traits.behaviour).or_default()[side].push(traits.module);
            }
        }
        let mut votes: FxHashMap<(u64, u64), usize> = FxHashMap::default();
        for [new, old] in groups.into_values() {
            let is_one = |modules: &[u64]| modules.first().is_some_and(|first| modules.iter().all(|it| it == first));
            if is_one(&new) && is_one(&old) {
                *votes.entry((old[0], new[0])).or_default() += new.len().min(old.len());
            }
        }
        for ((old, new), _) in votes.into_iter().filter(|(_, count)| *count > 1) {
            self.renamed.entry(old).or_insert(new);
        }
    }
}

/// Takes each pass once.
fn pair(mut added: Vec<Traits<'_>>, mut removed: Vec<Traits<'_>>, modules: &mut Modules) -> FxHashMap<u32, u32> {
    let mut pairs = FxHashMap::default();
    for (evidence, key) in PASSES {
        removed.iter_mut().for_each(|old| old.module = modules.renamed.get(&old.module).copied().unwrap_or(old.module));
        let mut groups: FxHashMap<[u64; 2], [VecDeque<&Traits<'_>>; 2]> = FxHashMap::default();
        for (side, list) in [&added, &removed].into_iter().enumerate() {
            list.iter().for_each(|traits| groups.entry(key(traits)).or_default()[side].push_back(traits));
        }
        for [group, mut candidates] in groups.into_values() {
            let is_alone = group.len() == 1 && candidates.len() == 1;
            for new in group {
                let at = candidates.iter().take(CANDIDATES).position(|old| evidence.holds(new, old, is_alone));
                let Some(old) = at.and_then(|at| candidates.remove(at)) else { continue };
                pairs.insert(new.id, old.id);
                if !modules.now.contains(&old.module) {
                    modules.renamed.insert(old.module, new.module);
                }
            }
        }
        let taken: FxHashSet<u32> = pairs.values().copied().collect();
        added.retain(|traits| !pairs.contains_key(&traits.id));
        removed.retain(|traits| !taken.contains(&traits.id));
    }
    pairs
}

impl Evidence {
    fn holds(self, new: &Traits<'_>, old: &Traits<'_>, is_alone: bool) -> bool {
        let shares_caller = || old.callers.iter().any(|caller| new.callers.binary_search(caller).is_ok());
        let shares_part = || old.parts.iter().any(|part| new.parts.binary_search(part).is_ok());
        let may_follow = || old.callers.is_empty() || new.has_strangers || shares_caller();
        let is_akin = || are_akin(new.own_name, old.own_name);
        // One type's impl does not become another's.
        let are_two_types = (new.is_method_of_lasting_type && old.is_method_of_lasting_type)
            || new.is_default_on_other_side
            || old.is_default_on_other_side;
        let is_other_instance =
            new.instance != old.instance && (new.is_default_on_other_side || old.is_default_on_other_side);
        if new.leaf == old.leaf && (is_other_instance || (are_two_types && new.type_and_leaf != old.type_and_leaf)) {
            return false;
        }
        if new.has_lasting_default && old.has_lasting_default && new.leaf != old.leaf {
            return false;
        }
        match self {
            Evidence::Key => true,
            Evidence::CallersMayFollow => may_follow(),
            Evidence::Related => {
                may_follow() && (!old.callers.is_empty() || (old.has_strangers && new.has_strangers) || is_akin())
            }
            Evidence::AkinName => may_follow() && is_akin() && (shares_part() || new.calls_strangers),
            Evidence::SharedCaller => shares_caller(),
            Evidence::Alone => is_alone && may_follow(),
            Evidence::Overlap => is_alone && (shares_caller() || (shares_part() && may_follow())),
            Evidence::SharedPart => is_alone && shares_part() && may_follow(),
        }
    }
}

/// Whether one name has all the words of the other. `load` may become `load_prices`, and not `read_prices`.
pub(super) fn are_akin(one: &str, other: &str) -> bool {
    let has_words_of =
        |long: &str, short: &str| short.split('_').all(|word| word.is_empty() || long.split('_').any(|it| it == word));
    has_words_of(one, other) || has_words_of(other, one)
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
    types: &Types<'a>,
    functions: &[FunctionRef<'a>],
    kept: impl Fn(FunctionRef<'a>) -> Option<u32>,
) -> Vec<Traits<'a>> {
    let other_side = if std::ptr::eq(side, &comparison.now) { &comparison.was } else { &comparison.now };
    let describe = |&function: &FunctionRef<'a>| {
        let conduct = side.conduct(function);
        let lines = conduct.lines.iter().filter(|_| comparison.baseline.has_conduct());
        let lines = lines.flat_map(|lines| {
            let targets = comparison.targets.of_lines(side, lines).into_iter();
            targets.map(|target| hash((lines.effect, &lines.api, comparison.targets.access(lines), target)))
        });
        let all_callees = side.callees(function);
        let callees = sorted(all_callees.iter().copied().filter_map(&kept));
        let of_trait = function.implements().split('<').next().unwrap_or_default();
        let parts = sorted(lines.chain(callees.iter().map(hash)));
        let (name, surfaces) = (function.bare_name(), side.details.surfaces(function));
        let deeds = (comparison.targets.all(side, function), surfaces.paths, surfaces.tables);
        let is_telling = conduct.lines.iter().any(|lines| !lines.to.is_empty()) || !comparison.baseline.has_conduct();
        Traits {
            id: function.id,
            own_name: function.leaf(),
            signature: hash(comparison.baseline.has_conduct().then_some(&conduct.signature)),
            is_telling,
            calls_strangers: callees.len() < all_callees.len(),
            is_default_on_other_side: other_side.has_empty_impl(function),
            has_lasting_default: !of_trait.is_empty()
                && types.lasting_methods.contains(&hash(names::tail(&format!("{of_trait}::{}", function.leaf()), 2))),
            name: hash(name),
            type_and_leaf: hash(names::tail(name, 2)),
            instance: function.instance(),
            leaf: hash(names::tail(name, 1)),
            module: module_of(function),
            callees: hash(&callees),
            deeds: hash(&deeds),
            is_method_of_lasting_type: !function.implements().is_empty() && types.lasting.contains(&function.holder()),
            behaviour: hash((function.inferred(), function.direct(), deeds, &parts)),
            parts,
            callers: sorted(side.callers(function).filter_map(&kept)),
            has_strangers: side.callers(function).any(|caller| kept(caller).is_none()),
        }
    };
    let mut all: Vec<Traits<'a>> = functions.iter().map(describe).collect();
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
