//! Which functions are on both sides under one name. A name gains or loses its qualifier when a
//! namesake comes or goes, as `S::fmt` becomes `S::fmt@Debug`.

use rustc_hash::FxHashMap;

use super::Comparison;
use crate::{FunctionRef, names};

/// For each current function, the baseline's with its package and name.
pub(super) fn pair(comparison: &Comparison<'_>) -> Vec<Option<u32>> {
    let Comparison { current, baseline, .. } = comparison;
    let known: FxHashMap<_, u32> =
        baseline.functions().map(|old| ((comparison.package(old), old.name()), old.id)).collect();
    let by_name = |new| {
        let old = baseline.at(*known.get(&(comparison.package(new), new.name()))?);
        (!is_other_impl(comparison, old, new)).then_some(old.id)
    };
    let mut same: Vec<_> = current.functions().map(by_name).collect();
    let kept = crate::analysis::flags(baseline.graph.functions.len(), same.iter().flatten().copied());
    let mut unpaired: FxHashMap<_, Vec<FunctionRef<'_>>> = FxHashMap::default();
    for function in current.functions().filter(|function| same[function.id as usize].is_none()) {
        unpaired.entry((comparison.package(function), function.bare_name())).or_default().push(function);
    }
    for old in baseline.functions().filter(|old| !kept[old.id as usize]) {
        let Some(namesakes) = unpaired.get(&(comparison.package(old), old.bare_name())) else { continue };
        // A report may not say which of them a pure function was, and then each is held to it.
        let mut heirs = namesakes.clone();
        heirs.retain(|&new| may_continue(comparison, old, new) && !is_other_impl(comparison, old, new));
        if !old.signature().is_empty() && heirs.iter().any(|new| new.instance() == old.instance()) {
            heirs.retain(|new| new.instance() == old.instance());
        }
        for new in heirs {
            // Of two that it may continue, the one of its own instance is taken, and then the one that fails.
            let claim = |old: FunctionRef<'_>| (old.instance() == new.instance(), old.is_pure());
            let held = &mut same[new.id as usize];
            if held.is_none_or(|rival| claim(baseline.at(rival)) <= claim(old)) {
                *held = Some(old.id);
            }
        }
    }
    same
}

/// Whether the override for `Store<Disk>` went as one came for `Store<Memory>`, which had an impl already.
fn is_other_impl<'a>(comparison: &Comparison<'a>, old: FunctionRef<'a>, new: FunctionRef<'a>) -> bool {
    old.instance() != new.instance() && comparison.was.has_empty_impl(new)
}

fn may_continue<'a>(comparison: &Comparison<'a>, old: FunctionRef<'a>, new: FunctionRef<'a>) -> bool {
    // A report without conduct has one row for all namesakes.
    if !comparison.baseline.has_conduct() {
        return true;
    }
    if !old.is_pure() || !comparison.baseline.is_from_reports() || !old.signature().is_empty() {
        return (old.binary(), old.implements()) == (new.binary(), new.implements());
    }
    let binary = if new.binary().is_empty() { names::LIBRARY } else { new.binary() };
    let own_type = names::tail(new.bare_name(), 2).pop().unwrap_or_default();
    let is_true_of_new = |word: &str| {
        [binary, new.implements()].contains(&word)
            || (new.implements().is_empty() && word == own_type)
            || names::qualifiers(new.name()).any(|other| other == word)
    };
    names::qualifiers(old.name()).all(is_true_of_new)
}
