//! The gains that the guard fails.

use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Comparison, Origin};
use crate::solve::Facts;
use crate::surface::host::same;
use crate::{Access, Effect, EffectSet, FunctionRef, Mark, names};

/// Something that a function does now and did not before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Gain<'a> {
    Effect(Mark),
    /// It read files, and now may write them.
    Write,
    Host(&'a str),
    Command(&'a str),
}

impl Gain<'_> {
    pub(crate) fn mark(self) -> Mark {
        match self {
            Gain::Effect(mark) => mark,
            Gain::Write => Effect::Fs.into(),
            Gain::Host(_) => Effect::Net.into(),
            Gain::Command(_) => Effect::Exec.into(),
        }
    }
}

impl fmt::Display for Gain<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Gain::Effect(mark) => mark.fmt(f),
            Gain::Write => f.write_str("file writes"),
            Gain::Host(host) => write!(f, "the host `{host}`"),
            Gain::Command(command) => write!(f, "the command `{command}`"),
        }
    }
}

pub(super) fn now_writes(now: FunctionRef<'_>, was: FunctionRef<'_>) -> bool {
    was.facts().accesses() == [Access::Read] && now.facts().meets(Facts::possibly(Access::Write))
}

impl<'a> Comparison<'a> {
    /// Each function with gains, sorted. `Unknown` is among them.
    ///
    /// A function that the baseline knows, under any name, gains what it lacked there. A new one
    /// gains only the effects that its module lacked and that were not extracted into it.
    pub(crate) fn regressions(&self) -> Vec<(FunctionRef<'a>, Vec<Gain<'a>>)> {
        let module = |function: FunctionRef<'a>| {
            let package = if self.baseline.graph.packages.len() + self.current.graph.packages.len() == 2 {
                ""
            } else {
                function.package()
            };
            (package, names::module(function.name()))
        };
        let mut modules: FxHashMap<_, EffectSet> = FxHashMap::default();
        let mut known_destinations = FxHashSet::default();
        for function in self.baseline.functions().filter(|function| !function.is_pure()) {
            *modules.entry(module(function)).or_default() |= function.facts().effects();
            let surfaces = self.was.surfaces(function);
            known_destinations
                .extend(surfaces.hosts.into_iter().map(Gain::Host).chain(surfaces.cmds.into_iter().map(Gain::Command)));
        }
        let extracted = self.extracted();
        let gains = |function: FunctionRef<'a>| {
            let before = self.predecessor(function);
            let mut had = before.map_or(EffectSet::EMPTY, |before| before.facts().effects());
            if self.origin(function) == Origin::New {
                had |= modules.get(&module(function)).copied().unwrap_or_default();
                had |= extracted.get(&function.id).copied().unwrap_or_default();
            }
            let mut gains: Vec<_> = (function.facts().effects() - had).iter().map(Gain::Effect).collect();
            if let Some(before) = before {
                gains.extend(now_writes(function, before).then_some(Gain::Write));
                // A wrapper's row holds its callers' destinations, and each is judged at that caller.
                let is_new = |gain: &Gain<'a>| !(function.is_polymorphic() && known_destinations.contains(gain));
                let had_effect = |gain: &Gain<'a>| before.facts().has(gain.mark());
                gains.extend(self.new_destinations(function, before).filter(had_effect).filter(is_new));
            }
            (function, gains)
        };
        let impure = self.current.select(|function| !function.is_pure());
        impure.into_iter().map(gains).filter(|(_, gains)| !gains.is_empty()).collect()
    }

    /// Whether the baseline's form of `function` already did this.
    pub(crate) fn had(&self, function: FunctionRef<'a>, gain: Gain<'a>) -> bool {
        self.predecessor(function).is_some_and(|before| match gain {
            _ if !before.facts().has(gain.mark()) => false,
            Gain::Effect(_) => true,
            Gain::Write => before.facts().accesses() != [Access::Read],
            Gain::Host(host) => self.was.surfaces(before).hosts.iter().any(|old| same(old, host)),
            Gain::Command(command) => self.was.surfaces(before).cmds.contains(&command),
        })
    }

    fn new_destinations(&self, function: FunctionRef<'a>, before: FunctionRef<'a>) -> impl Iterator<Item = Gain<'a>> {
        let (now, was) = (self.now.surfaces(function), self.was.surfaces(before));
        let is_old =
            move |host: &str| was.hosts.binary_search(&host).is_ok() || was.hosts.iter().any(|old| same(old, host));
        let hosts = now.hosts.into_iter().filter(move |host| !is_old(host)).map(Gain::Host);
        hosts.chain(
            now.cmds.into_iter().filter(move |command| was.cmds.binary_search(command).is_err()).map(Gain::Command),
        )
    }

    /// For each new function, the effects that an existing caller gave up to it: the caller lost a
    /// line that performed the effect, or a call that led to it.
    fn extracted(&self) -> FxHashMap<u32, EffectSet> {
        let mut extracted: FxHashMap<u32, EffectSet> = FxHashMap::default();
        let is_new = |&id: &u32| self.predecessor(self.current.at(id)).is_none() && !self.current.at(id).is_pure();
        if !self.current.functions().any(|function| is_new(&function.id)) {
            return extracted;
        }
        let mut pending = Vec::new();
        for function in self.current.functions().filter(|function| !function.is_pure()) {
            let Some(before) = self.predecessor(function) else {
                continue;
            };
            let callees = self.now.callees(function);
            if !callees.iter().any(is_new) {
                continue;
            }
            let kept: FxHashSet<u32> =
                callees.iter().filter_map(|&id| self.predecessor(self.current.at(id))).map(|old| old.id).collect();
            let dropped = self.was.callees(before).into_iter().filter(|id| !kept.contains(id));
            let through_calls: EffectSet = dropped.map(|id| self.baseline.at(id).facts().effects()).collect();
            let fewer_lines = |&mark: &Mark| self.now.site_count(function, mark) < self.was.site_count(before, mark);
            let own: EffectSet = before.direct_set().iter().filter(fewer_lines).collect();
            pending.extend(callees.into_iter().filter(is_new).map(|id| (id, own, through_calls)));
        }
        // A call that was given up excuses inheriting the effect, but not performing it.
        let mut reached: FxHashSet<(u32, EffectSet, EffectSet)> = FxHashSet::default();
        while let Some((id, own, through_calls)) = pending.pop() {
            if reached.insert((id, own, through_calls)) {
                let function = self.current.at(id);
                *extracted.entry(id).or_default() |= own | (through_calls - function.direct_set());
                pending.extend(
                    self.now.callees(function).into_iter().filter(is_new).map(|callee| (callee, own, through_calls)),
                );
            }
        }
        extracted
    }
}
