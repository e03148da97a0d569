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
    /// The classes in the filter of `Net`.
    pub net_classes: Vec<NetClass>,
    /// The kinds of access in the filters of `Fs`, `Db` and `Net`, sorted.
    pub accesses: Vec<(Effect, Access)>,
    /// Whether effects that only another engine knows are meant too.
    pub(crate) foreign: bool,
}

impl Terms {
    /// What `pure` denies.
    pub(crate) fn impure() -> Terms {
        Terms { effects: EffectSet::REAL, foreign: true, ..Terms::default() }
    }

    /// `effect`, narrowed to `accesses`.
    pub(crate) fn narrowed(effect: Effect, accesses: &[Access]) -> Terms {
        let mut accesses: Vec<_> = accesses.iter().map(|&access| (effect, access)).collect();
        accesses.sort_unstable();
        accesses.dedup();
        // Only a database has operations that are of neither kind.
        if accesses.len() > 1 && effect != Effect::Db {
            accesses.clear();
        }
        Terms { effects: effect.into(), accesses, ..Terms::default() }
    }

    /// The kinds of access that narrow `mark`.
    pub(crate) fn accesses_of(&self, mark: impl Into<Mark>) -> Vec<Access> {
        let mark = mark.into();
        self.accesses.iter().filter(|&&(effect, _)| mark == effect.into()).map(|&(_, access)| access).collect()
    }

    fn direction(&self) -> Option<Access> {
        self.accesses_of(Effect::Net).pop()
    }

    /// Whether one filter can say what this and `term` say together, as none can for `Net[in] Net[unknown-host]`.
    pub(super) fn can_add(&self, term: &Terms) -> bool {
        let is_bare = |terms: &Terms| terms.filter(Effect::Net.into()).is_empty();
        is_bare(self) || is_bare(term) || self.direction() == term.direction() || self.net_classes == term.net_classes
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
        for effect in term.effects.effects() {
            let mut kinds = self.accesses_of(effect);
            widen(first, &mut kinds, term.accesses_of(effect));
            self.accesses.retain(|&(other, _)| other != effect);
            self.accesses.extend(Terms::narrowed(effect, &kinds).accesses);
            self.accesses.sort_unstable();
        }
        if term.effects.has_unknown() {
            widen(first, &mut self.reasons, term.reasons);
        } else if term.effects.contains(Effect::Net) {
            widen(first, &mut self.net_classes, term.net_classes);
        }
        self.effects |= term.effects;
    }

    /// The same terms, without the filters on `marks`.
    pub(crate) fn unfiltered(&self, marks: EffectSet) -> Terms {
        let mut terms = self.clone();
        terms.reasons.retain(|_| !marks.has_unknown());
        terms.net_classes.retain(|_| !marks.contains(Effect::Net));
        terms.accesses.retain(|&(effect, _)| !marks.contains(effect));
        terms
    }

    /// The words of the filter on `mark`: its kinds of access, and its classes. An operation must fit both lists.
    fn filter_parts(&self, mark: Mark) -> [Vec<&'static str>; 2] {
        let classes = match mark {
            Mark::Unknown => self.reasons.iter().map(|class| class.name()).collect(),
            Mark::Effect(Effect::Net) => self.net_classes.iter().map(|class| class.name()).collect(),
            Mark::Effect(_) => Vec::new(),
        };
        [self.accesses_of(mark).into_iter().map(Access::name).collect(), classes]
    }

    fn filter(&self, mark: Mark) -> Vec<&'static str> {
        self.filter_parts(mark).concat()
    }

    /// The filter on `mark` in words, as in `out, and known-telemetry or unknown-host`.
    pub(crate) fn condition(&self, mark: Mark) -> String {
        let parts = self.filter_parts(mark).into_iter().filter(|words| !words.is_empty());
        parts.map(|words| words.join(" or ")).collect::<Vec<_>>().join(", and ")
    }

    /// The facts of a site of which any one makes the term of `mark` fire.
    pub(crate) fn trigger(&self, mark: Mark) -> Facts {
        let classes: Facts = match mark {
            Mark::Unknown => self.reasons.iter().map(|&class| Facts::reason(class)).collect(),
            Mark::Effect(Effect::Net) => {
                self.net_classes.iter().map(|&class| Facts::net_class(class, self.direction())).collect()
            }
            Mark::Effect(_) => Facts::NONE,
        };
        if classes == Facts::NONE { self.trigger_of_any_class(mark) } else { classes }
    }

    /// The same, by the kinds of access alone.
    pub(crate) fn trigger_of_any_class(&self, mark: Mark) -> Facts {
        let narrowing = self.accesses.iter().filter(|&&(effect, _)| mark == effect.into());
        let kinds: Facts = narrowing.map(|&(effect, access)| Facts::possibly(effect, access)).collect();
        if kinds == Facts::NONE { Facts::effect(mark) } else { kinds }
    }

    /// The effects whose terms fire on a function's `facts`.
    pub(crate) fn fired(&self, facts: Facts) -> EffectSet {
        let fires = |&mark: &Mark| match self.direction() {
            Some(direction) if mark == Effect::Net.into() => facts.toward(direction).meets(self.trigger(mark)),
            _ => facts.meets(self.trigger(mark)),
        };
        (self.effects & facts.effects()).iter().filter(fires).collect()
    }

    /// The filtered effects that have not fired, where a report lacks the evidence to say so.
    pub(crate) fn undecided(&self, facts: Facts) -> EffectSet {
        let needed = self.accesses.iter().map(|&(effect, _)| Facts::access_missing(effect)).collect::<Facts>()
            | Facts::REASONS_MISSING
            | Facts::NET_CLASS_MISSING.when(!self.net_classes.is_empty());
        ((self.effects & facts.effects()) - self.fired(facts))
            .iter()
            .filter(|&mark| (facts & needed).meets(Facts::about(mark)))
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
