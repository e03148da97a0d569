//! What a `deny` or `confine` rule names: effects, each perhaps narrowed by a filter.

use std::fmt;

use crate::solve::Facts;
use crate::{Access, Effect, EffectSet, Mark, NetClass, ReasonClass};

/// A list of terms, such as `Db Net[unknown-host] Fs[write]`. An empty filter narrows nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Terms {
    /// The effects named, filtered or not.
    pub effects: EffectSet,
    /// The filter of `Unknown`.
    pub reasons: Vec<ReasonClass>,
    /// The filter of `Net`.
    pub net_classes: Vec<NetClass>,
    /// The filter of `Fs`.
    pub access: Option<Access>,
    /// Whether effects that only another engine knows are meant too.
    pub(crate) foreign: bool,
}

impl Terms {
    /// What `pure` denies.
    pub(crate) fn impure() -> Terms {
        Terms { effects: EffectSet::REAL, foreign: true, ..Terms::default() }
    }

    /// Adds one term. Terms of one effect add up, so a bare one wins over a filter.
    pub(super) fn add(&mut self, term: Terms) {
        fn widen<T: Ord>(first: bool, filter: &mut Vec<T>, more: Vec<T>) {
            if !first && (filter.is_empty() || more.is_empty()) {
                return filter.clear();
            }
            filter.extend(more);
            filter.sort_unstable();
            filter.dedup();
        }
        let first = !self.effects.intersects(term.effects);
        if term.effects.has_unknown() {
            widen(first, &mut self.reasons, term.reasons);
        } else if term.effects.contains(Effect::Net) {
            widen(first, &mut self.net_classes, term.net_classes);
        } else if term.effects.contains(Effect::Fs) {
            self.access = term.access.filter(|_| first || self.access == term.access);
        }
        self.effects |= term.effects;
    }

    /// The same terms, without the filters on `marks`.
    pub(crate) fn unfiltered(&self, marks: EffectSet) -> Terms {
        let mut terms = self.clone();
        terms.reasons.retain(|_| !marks.has_unknown());
        terms.net_classes.retain(|_| !marks.contains(Effect::Net));
        terms.access = self.access.filter(|_| !marks.contains(Effect::Fs));
        terms
    }

    /// The words of the filter on `mark`.
    pub(crate) fn filter(&self, mark: Mark) -> Vec<&'static str> {
        match mark {
            Mark::Unknown => self.reasons.iter().map(|class| class.name()).collect(),
            Mark::Effect(Effect::Net) => self.net_classes.iter().map(|class| class.name()).collect(),
            Mark::Effect(Effect::Fs) => self.access.iter().map(|access| access.name()).collect(),
            Mark::Effect(_) => Vec::new(),
        }
    }

    /// The facts of which any one makes the term of `mark` fire.
    pub(crate) fn trigger(&self, mark: Mark) -> Facts {
        let narrowed: Facts = match mark {
            Mark::Unknown => self.reasons.iter().map(|&class| Facts::reason(class)).collect(),
            Mark::Effect(Effect::Net) => self.net_classes.iter().map(|&class| Facts::net_class(class)).collect(),
            Mark::Effect(Effect::Fs) => self.access.iter().map(|&access| Facts::possibly(access)).collect(),
            Mark::Effect(_) => Facts::NONE,
        };
        if narrowed == Facts::NONE { Facts::effect(mark) } else { narrowed }
    }

    /// The effects whose terms fire on `facts`.
    pub(crate) fn fired(&self, facts: Facts) -> EffectSet {
        (self.effects & facts.effects()).iter().filter(|&mark| facts.meets(self.trigger(mark))).collect()
    }

    /// The filtered effects that have not fired, where a report lacks the evidence to say so.
    pub(crate) fn undecided(&self, facts: Facts) -> EffectSet {
        let missing = facts & (Facts::REASONS_MISSING | Facts::NET_CLASS_MISSING | Facts::ACCESS_MISSING);
        ((self.effects & facts.effects()) - self.fired(facts))
            .iter()
            .filter(|&mark| missing.meets(Facts::about(mark)))
            .collect()
    }
}

/// The terms in canonical form: sorted, with single spaces.
impl fmt::Display for Terms {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let term = |mark: Mark| match self.filter(mark).join(",") {
            filter if filter.is_empty() => mark.to_string(),
            filter => format!("{mark}[{filter}]"),
        };
        f.write_str(&self.effects.iter().map(term).collect::<Vec<_>>().join(" "))
    }
}
