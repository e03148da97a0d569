//! What the guard compares: effects, writes, hosts, commands and written tables.

use std::collections::BTreeSet;
use std::fmt;

use rustc_hash::FxHashMap;

use super::side::Side;
use crate::graph::is_concealed;
use crate::report::{Conduct, Lines, Work};
use crate::solve::Facts;
use crate::surface::host;
use crate::{Access, Effect, EffectSet, FunctionRef, Mark};

/// The effects whose destinations are compared. Of tables, only those that are written count.
pub(super) const GUARDED: [Effect; 3] = [Effect::Net, Effect::Exec, Effect::Db];

/// Something that a function does now and did not before.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Gain {
    Effect(Mark),
    /// It at most read files or tables, and now may write them.
    Write(Mark),
    Host(String),
    Command(String),
    /// A table that it writes.
    Table(String),
}

impl Gain {
    /// What was added to a function or a route, in words. A new effect speaks for its details, and a table for writing.
    pub(super) fn all_in(added: &Work<&str>) -> Vec<Gain> {
        let writes = added.may_write.iter().filter(|&mark| mark != Effect::Db.into() || added.writes.is_empty());
        let details = writes
            .map(Gain::Write)
            .chain(added.hosts.iter().map(|&it| Gain::Host(it.into())))
            .chain(added.cmds.iter().map(|&it| Gain::Command(it.into())))
            .chain(added.writes.iter().map(|&it| Gain::Table(it.into())));
        added.effects.iter().map(Gain::Effect).chain(details.filter(|it| !added.effects.contains(it.mark()))).collect()
    }

    pub(crate) fn mark(&self) -> Mark {
        match self {
            Gain::Effect(mark) | Gain::Write(mark) => *mark,
            Gain::Table(_) => Effect::Db.into(),
            Gain::Host(_) => Effect::Net.into(),
            Gain::Command(_) => Effect::Exec.into(),
        }
    }
}

impl fmt::Display for Gain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Gain::Effect(mark) => mark.fmt(f),
            Gain::Write(Mark::Effect(Effect::Db)) => f.write_str("writes to tables that are not known"),
            Gain::Write(_) => f.write_str("file writes"),
            Gain::Table(table) => write!(f, "writes to the table `{table}`"),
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
    /// Of `Db` and `Fs`, those with which it may write.
    pub(super) writes: EffectSet,
    /// Hosts, commands and written tables.
    pub(super) targets: BTreeSet<(Effect, Target)>,
}

impl Deeds {
    pub(super) fn is_empty(&self) -> bool {
        self.effects.is_empty() && self.writes.is_empty() && self.targets.is_empty()
    }

    pub(super) fn add(&mut self, other: &Deeds) {
        self.effects |= other.effects;
        self.writes |= other.writes;
        self.targets.extend(&other.targets);
    }

    pub(super) fn without(&self, other: &Deeds) -> Deeds {
        let targets = &self.targets - &other.targets;
        Deeds { effects: self.effects - other.effects, writes: self.writes - other.writes, targets }
    }

    pub(super) fn within(&self, other: &Deeds) -> Deeds {
        self.without(&self.without(other))
    }

    /// Those that belong to one of `effects`.
    pub(super) fn about(mut self, effects: EffectSet) -> Deeds {
        self.targets.retain(|(effect, _)| effects.contains(*effect));
        Deeds { effects: self.effects & effects, writes: self.writes & effects, ..self }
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
    /// Whether both sides know which tables are written.
    pub(super) tells_tables: bool,
    numbers: std::cell::RefCell<FxHashMap<(Mark, String), Target>>,
}

impl Targets {
    pub(super) fn new(reveals: bool, tells_tables: bool) -> Targets {
        Targets { reveals, tells_tables, numbers: Default::default() }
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

    /// The kind of access of some lines, if both sides record it.
    pub(super) fn access(&self, lines: &Lines) -> Option<Access> {
        lines.access.filter(|_| self.tells_tables || lines.effect == Effect::Fs.into())
    }

    /// Whether they are the same operation, wherever they go.
    pub(super) fn are_alike(&self, a: &Lines, b: &Lines) -> bool {
        (a.effect, &a.api, self.access(a)) == (b.effect, &b.api, self.access(b))
    }

    /// What one of some lines does, when it goes to `target`.
    pub(super) fn of_line(&self, lines: &Lines, target: Option<Target>) -> Deeds {
        let writes = match self.access(lines) {
            None => lines.effect == Effect::Fs.into(),
            Some(access) => access == Access::Write,
        };
        let guarded = GUARDED.into_iter().find(|&it| lines.effect == it.into() && (writes || it != Effect::Db));
        let effects = EffectSet::from(lines.effect);
        let writes = if writes { effects } else { EffectSet::default() };
        Deeds { effects, writes, targets: guarded.zip(target).into_iter().collect() }
    }

    /// `lists` are by [`GUARDED`] effect.
    fn deeds(&self, side: &Side<'_>, effects: EffectSet, writes: EffectSet, lists: [&[&str]; 3]) -> Deeds {
        let untold = if self.tells_tables { EffectSet::default() } else { Effect::Db.into() };
        let mut targets = BTreeSet::new();
        for (effect, literals) in GUARDED.into_iter().zip(lists).filter(|(effect, _)| !untold.contains(*effect)) {
            let numbered = literals.iter().flat_map(|literal| self.of(side, effect.into(), literal));
            targets.extend(numbered.map(|target| (effect, target)));
        }
        Deeds { effects, writes: writes - untold, targets }
    }

    /// All that a function does.
    pub(super) fn all<'a>(&self, side: &Side<'a>, function: FunctionRef<'a>) -> Deeds {
        let (facts, surfaces) = (function.facts(), side.details.surfaces(function));
        self.deeds(side, facts.effects(), facts.written(), GUARDED.map(|effect| surfaces.guarded(effect)))
    }

    /// The same, less what its callers hand it.
    pub(super) fn own<'a>(&self, side: &Side<'a>, function: FunctionRef<'a>, conduct: &Conduct) -> Deeds {
        let Some(own) = &conduct.own else { return self.all(side, function) };
        let lists = [&own.hosts, &own.cmds, &own.written].map(|list| Vec::from_iter(list.iter().map(String::as_str)));
        let writes = [(Effect::Fs, own.writes), (Effect::Db, own.writes_db)].into_iter().filter(|it| it.1);
        self.deeds(side, own.effects, writes.map(|it| Mark::from(it.0)).collect(), lists.each_ref().map(Vec::as_slice))
    }

    /// What its own lines do. Where those are not on record, they may do all that it does with its direct effects.
    pub(super) fn direct<'a>(&self, side: &Side<'a>, function: FunctionRef<'a>, conduct: &Conduct) -> Deeds {
        if side.analysis.has_conduct() {
            let each = |lines| self.of_lines(side, lines).into_iter().map(move |target| self.of_line(lines, target));
            return conduct.lines.iter().flat_map(each).collect();
        }
        self.all(side, function).about(function.direct_set())
    }

    /// A function's `deeds` in words.
    pub(super) fn gains<'a>(&self, side: &Side<'a>, function: FunctionRef<'a>, deeds: &Deeds) -> Vec<Gain> {
        let surfaces = side.details.surfaces(function);
        let [hosts, cmds, writes] = GUARDED.map(|effect| {
            let is_gained = |literal: &&str| {
                self.of(side, effect.into(), literal).into_iter().any(|it| deeds.targets.contains(&(effect, it)))
            };
            surfaces.guarded(effect).iter().copied().filter(is_gained).collect()
        });
        Gain::all_in(&Work { effects: deeds.effects, may_write: deeds.writes, hosts, cmds, writes, ..Work::default() })
    }

    /// Tells the destinations of `effect` on one `side` that are not among some on the other.
    pub(super) fn unlike<'s, 'l>(
        &'s self,
        (side, effect): (&'s Side<'_>, Effect),
        (other, literals): (&Side<'_>, impl IntoIterator<Item = &'l str>),
    ) -> impl Fn(&str) -> bool {
        let known: BTreeSet<_> = literals.into_iter().flat_map(|it| self.of(other, effect.into(), it)).collect();
        move |literal| self.of(side, effect.into(), literal).iter().any(|it| !known.contains(it))
    }

    /// Whether `deeds` have a gain of the other `side`.
    pub(super) fn covers(&self, deeds: &Deeds, side: &Side<'_>, gain: &Gain) -> bool {
        let has = |effect: Effect, literal| {
            self.of(side, effect.into(), literal).into_iter().all(|target| deeds.targets.contains(&(effect, target)))
        };
        match gain {
            Gain::Effect(mark) => deeds.effects.contains(*mark),
            Gain::Write(mark) => deeds.writes.contains(*mark),
            Gain::Table(table) => has(Effect::Db, table),
            Gain::Host(host) => has(Effect::Net, host),
            Gain::Command(command) => has(Effect::Exec, command),
        }
    }
}

/// Whether it had `effect` without writing, and now may write.
pub(super) fn now_writes(effect: Effect, now: FunctionRef<'_>, was: FunctionRef<'_>) -> bool {
    let may_write = now.facts().meets(Facts::possibly(effect, Access::Write));
    was.facts().has(effect) && !was.facts().written().contains(effect) && may_write
}
