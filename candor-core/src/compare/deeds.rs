//! What the guard compares: effects, file writes, hosts and commands.

use std::collections::BTreeSet;
use std::fmt;

use rustc_hash::FxHashMap;

use super::side::Side;
use crate::graph::is_concealed;
use crate::report::{Conduct, Lines};
use crate::solve::Facts;
use crate::surface::host;
use crate::{Access, Effect, EffectSet, FunctionRef, Mark};

/// Something that a function does now and did not before.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Gain {
    Effect(Mark),
    /// It read files, and now may write them.
    Write,
    Host(String),
    Command(String),
}

impl Gain {
    pub(crate) fn mark(&self) -> Mark {
        match self {
            Gain::Effect(mark) => *mark,
            Gain::Write => Effect::Fs.into(),
            Gain::Host(_) => Effect::Net.into(),
            Gain::Command(_) => Effect::Exec.into(),
        }
    }
}

impl fmt::Display for Gain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Gain::Effect(mark) => mark.fmt(f),
            Gain::Write => f.write_str("file writes"),
            Gain::Host(host) => write!(f, "the host `{host}`"),
            Gain::Command(command) => write!(f, "the command `{command}`"),
        }
    }
}

/// A destination. Spellings that mean the same, on either side, have one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Target(u32);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Deeds {
    pub(super) effects: EffectSet,
    pub(super) writes: bool,
    /// Hosts and commands.
    pub(super) targets: BTreeSet<(Effect, Target)>,
}

impl Deeds {
    pub(super) fn is_empty(&self) -> bool {
        self.effects.is_empty() && !self.writes && self.targets.is_empty()
    }

    pub(super) fn add(&mut self, other: &Deeds) {
        self.effects |= other.effects;
        self.writes |= other.writes;
        self.targets.extend(&other.targets);
    }

    pub(super) fn without(&self, other: &Deeds) -> Deeds {
        let targets = &self.targets - &other.targets;
        Deeds { effects: self.effects - other.effects, writes: self.writes && !other.writes, targets }
    }

    pub(super) fn within(&self, other: &Deeds) -> Deeds {
        self.without(&self.without(other))
    }

    /// Those that belong to one of `effects`.
    pub(super) fn about(mut self, effects: EffectSet) -> Deeds {
        self.targets.retain(|(effect, _)| effects.contains(*effect));
        Deeds { effects: self.effects & effects, writes: self.writes && effects.contains(Effect::Fs), ..self }
    }

    /// What one of some lines does, when it goes to `target`.
    pub(super) fn of_line(lines: &Lines, target: Option<Target>) -> Deeds {
        let guarded = [Effect::Net, Effect::Exec].into_iter().find(|&effect| lines.effect == effect.into());
        let writes = lines.effect == Effect::Fs.into() && lines.access != Some(Access::Read);
        Deeds { effects: lines.effect.into(), writes, targets: guarded.zip(target).into_iter().collect() }
    }
}

impl FromIterator<Deeds> for Deeds {
    fn from_iter<I: IntoIterator<Item = Deeds>>(all: I) -> Deeds {
        let mut sum = Deeds::default();
        all.into_iter().for_each(|deeds| sum.add(&deeds));
        sum
    }
}

/// Numbers destinations, and so reads the deeds of either side.
pub(super) struct Targets {
    /// Whether both sides know what `$NAME` stands for. A stored one has only the spelling.
    reveals: bool,
    numbers: std::cell::RefCell<FxHashMap<(Mark, String), Target>>,
}

impl Targets {
    pub(super) fn new(reveals: bool) -> Targets {
        Targets { reveals, numbers: Default::default() }
    }

    pub(super) fn of(&self, side: &Side<'_>, mark: Mark, literal: &str) -> Vec<Target> {
        let meanings = match mark {
            Mark::Effect(effect) if self.reveals => side.analysis.graph.concealed.reveal(effect, literal),
            _ => vec![literal],
        };
        let mut numbers = self.numbers.borrow_mut();
        let number = |text: &str| {
            let is_host = mark == Effect::Net.into() && !is_concealed(text);
            let next = Target(numbers.len() as u32);
            *numbers.entry((mark, if is_host { host::endpoint(text) } else { text.into() })).or_insert(next)
        };
        meanings.into_iter().map(number).collect()
    }

    /// Where some lines go. `None` stands for lines with no known destination.
    pub(super) fn of_lines(&self, side: &Side<'_>, lines: &Lines) -> Vec<Option<Target>> {
        let known = lines.to.iter().flat_map(|literal| self.of(side, lines.effect, literal));
        known.map(Some).chain(lines.to.is_empty().then_some(None)).collect()
    }

    fn guarded(&self, side: &Side<'_>, hosts: &[&str], cmds: &[&str]) -> BTreeSet<(Effect, Target)> {
        let mut targets = BTreeSet::new();
        for (effect, literals) in [(Effect::Net, hosts), (Effect::Exec, cmds)] {
            let numbered = literals.iter().flat_map(|literal| self.of(side, effect.into(), literal));
            targets.extend(numbered.map(|target| (effect, target)));
        }
        targets
    }

    /// All that a function does.
    pub(super) fn all<'a>(&self, side: &Side<'a>, function: FunctionRef<'a>) -> Deeds {
        let (facts, surfaces) = (function.facts(), side.details.surfaces(function));
        let writes = facts.has(Effect::Fs) && facts.accesses(Effect::Fs) != [Access::Read];
        Deeds { effects: facts.effects(), writes, targets: self.guarded(side, &surfaces.hosts, &surfaces.cmds) }
    }

    /// The same, less what its callers hand it.
    pub(super) fn own<'a>(&self, side: &Side<'a>, function: FunctionRef<'a>, conduct: &Conduct) -> Deeds {
        let Some(own) = &conduct.own else { return self.all(side, function) };
        let [hosts, cmds] = [&own.hosts, &own.cmds].map(|list| list.iter().map(String::as_str).collect::<Vec<_>>());
        Deeds { effects: own.effects, writes: own.writes, targets: self.guarded(side, &hosts, &cmds) }
    }

    /// What its own lines do. Where those are not on record, they may do all that it does with its direct effects.
    pub(super) fn direct<'a>(&self, side: &Side<'a>, function: FunctionRef<'a>, conduct: &Conduct) -> Deeds {
        if side.analysis.has_conduct() {
            let each = |lines| self.of_lines(side, lines).into_iter().map(move |target| Deeds::of_line(lines, target));
            return conduct.lines.iter().flat_map(each).collect();
        }
        self.all(side, function).about(function.direct_set())
    }

    /// A function's `deeds` in words. A new effect speaks for its hosts, commands and writes.
    pub(super) fn gains<'a>(&self, side: &Side<'a>, function: FunctionRef<'a>, deeds: &Deeds) -> Vec<Gain> {
        let mut gains: Vec<_> = deeds.effects.iter().map(Gain::Effect).collect();
        let details = deeds.without(&deeds.clone().about(deeds.effects));
        gains.extend(details.writes.then_some(Gain::Write));
        let surfaces = side.details.surfaces(function);
        let is_gained = |effect: Effect, literal: &str| {
            self.of(side, effect.into(), literal).into_iter().any(|it| details.targets.contains(&(effect, it)))
        };
        gains.extend(surfaces.hosts.iter().filter(|it| is_gained(Effect::Net, it)).map(|&it| Gain::Host(it.into())));
        gains.extend(surfaces.cmds.iter().filter(|it| is_gained(Effect::Exec, it)).map(|&it| Gain::Command(it.into())));
        gains
    }

    /// Whether `deeds` have a gain of the other `side`.
    pub(super) fn covers(&self, deeds: &Deeds, side: &Side<'_>, gain: &Gain) -> bool {
        let has = |effect: Effect, literal| {
            self.of(side, effect.into(), literal).into_iter().all(|target| deeds.targets.contains(&(effect, target)))
        };
        match gain {
            Gain::Effect(mark) => deeds.effects.contains(*mark),
            Gain::Write => deeds.writes,
            Gain::Host(host) => has(Effect::Net, host),
            Gain::Command(command) => has(Effect::Exec, command),
        }
    }
}

pub(super) fn now_writes(now: FunctionRef<'_>, was: FunctionRef<'_>) -> bool {
    was.facts().accesses(Effect::Fs) == [Access::Read] && now.facts().meets(Facts::possibly(Effect::Fs, Access::Write))
}
