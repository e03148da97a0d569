//! The changes that the guard fails.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::deeds::{Deeds, GUARDED, Gain};
use super::moves::{self, Move};
use super::side::{Side, call_count};
use super::{Comparison, Origin};
use crate::graph::is_concealed;
use crate::report::{Conduct, Lines};
use crate::{Effect, EffectSet, FunctionRef, names};

/// How a function came to be at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fault {
    /// It lacked this.
    Gained,
    /// It is new, and its module lacked this.
    Brought,
    /// It is a new override, and the default lacked this.
    Overrode,
    /// It performs itself what was reached through another function.
    Bypassed,
    /// It calls by name what was reached through a trait.
    WentRound,
}

pub(crate) struct Regression<'a> {
    pub(crate) function: FunctionRef<'a>,
    pub(crate) fault: Fault,
    /// `Unknown` is among them.
    pub(crate) gains: Vec<Gain>,
}

/// A package, a binary and a path.
type Module<'a> = (&'a str, &'a str, Vec<&'a str>);

/// An impl block: its module's package and binary, its type's path and instance, and its trait.
type Block<'a> = [&'a str; 5];

#[derive(Default)]
struct ModuleDeeds {
    own: Deeds,
    direct: Deeds,
    /// What it reached by calling a trait's method.
    through_ports: Deeds,
}

/// Most changes gain nothing, so each table is made when it is first needed.
struct Judge<'c, 'a> {
    comparison: &'c Comparison<'a>,
    moves: OnceCell<FxHashMap<u32, Vec<Move<'a>>>>,
    modules: OnceCell<FxHashMap<Module<'a>, ModuleDeeds>>,
    blocks: OnceCell<FxHashMap<Block<'a>, Vec<FunctionRef<'a>>>>,
    by_hash: OnceCell<FxHashMap<String, FunctionRef<'a>>>,
    /// All that the baseline does.
    everything: OnceCell<Deeds>,
}

impl<'a> Comparison<'a> {
    /// Sorted by function.
    pub(crate) fn regressions(&self) -> Vec<Regression<'a>> {
        let (moves, modules, blocks, by_hash, everything) = Default::default();
        let judge = Judge { comparison: self, moves, modules, blocks, by_hash, everything };
        let mut found = Vec::new();
        for function in self.current.select(|function| !function.is_pure()) {
            for (fault, deeds) in judge.faults(function).into_iter().filter(|(_, deeds)| !deeds.is_empty()) {
                let mut gains = self.targets.gains(&self.now, function, &deeds);
                gains.retain(|gain| self.can_compare(gain));
                found.extend((!gains.is_empty()).then_some(Regression { function, fault, gains }));
            }
        }
        found
    }

    /// Whether the baseline's form of `function` already did this.
    pub(crate) fn had(&self, function: FunctionRef<'a>, gain: &Gain) -> bool {
        let covers = |before| self.targets.covers(&self.targets.all(&self.was, before), &self.now, gain);
        self.predecessor(function).is_some_and(covers)
    }

    /// Whether an old `function`, which leads to a gain in the service, does so only by a message.
    pub(crate) fn only_triggers(&self, function: FunctionRef<'a>, gain: &Gain) -> bool {
        self.predecessor(function).is_some()
            && !self.targets.covers(&self.targets.all(&self.now, function), &self.now, gain)
    }

    /// A baseline without conduct has a variable's value, and not its name.
    fn can_compare(&self, gain: &Gain) -> bool {
        self.baseline.has_conduct() || !matches!(gain, Gain::Host(text) | Gain::Command(text) if is_concealed(text))
    }
}

impl<'a> Judge<'_, 'a> {
    fn faults(&self, function: FunctionRef<'a>) -> Vec<(Fault, Deeds)> {
        let Comparison { now, was, targets, .. } = self.comparison;
        let conduct = now.conduct(function);
        let own = targets.own(now, function, &conduct);
        let direct = targets.direct(now, function, &conduct).within(&own);
        let Some(before) = self.comparison.predecessor(function) else {
            return self.faults_of_new(function, &own, &direct);
        };
        let (old_conduct, reached) = (was.conduct(before), targets.all(was, before));
        // What a helper was handed is no licence to do the same unasked.
        let had = if conduct.own.is_some() { targets.own(was, before, &old_conduct) } else { reached.clone() };
        let mut gained = own.without(&had);
        // What comes of using its inputs in a new way, as by calling another method of a port, is its own doing.
        if function.asks().split_whitespace().any(|name| !before.asks().split_whitespace().any(|old| old == name)) {
            gained.add(&targets.all(now, function).without(&reached));
        }
        let gained = self.unexcused(function, gained);
        let mut taken_over = direct.without(&targets.direct(was, before, &old_conduct)).within(&reached);
        let more = direct.about(effects_with_more_lines(&conduct, &old_conduct.lines));
        if !more.is_empty() && self.comparison.baseline.has_conduct() {
            taken_over.add(&more.within(&self.given_up_by(function, before)));
        }
        let mut bypassed = self.not_inlined(function, before, &old_conduct, taken_over.without(&gained));
        if !more.is_empty() && self.comparison.baseline.has_conduct() {
            bypassed.add(&self.replaced_calls(function, before, &more).without(&gained));
        }
        let mut went_round = self.round_ports(function, before, &old_conduct);
        // Its callers used to choose what does this, and now it does.
        let usurped = self.unexcused(function, own.within(&had).without(&targets.own(was, before, &old_conduct)));
        if !usurped.is_empty() {
            let lines = conduct.lines.iter().filter(|new| old_conduct.lines.iter().all(|old| old.api != new.api));
            let new_lines = Conduct { lines: lines.cloned().collect(), ..Conduct::default() };
            bypassed.add(&usurped.within(&targets.direct(now, function, &new_lines)));
            went_round.add(&usurped.within(&self.done_elsewhere(function)));
        }
        let went_round = went_round.without(&gained).without(&bypassed);
        vec![(Fault::Gained, gained), (Fault::Bypassed, bypassed), (Fault::WentRound, went_round)]
    }

    /// What the lines of other modules' old functions do for a function, other than for an impl whose trait was dissolved.
    fn done_elsewhere(&self, function: FunctionRef<'a>) -> Deeds {
        let (comparison, Comparison { now, targets, .. }) = (self.comparison, self.comparison);
        let keeps_trait =
            |it: &FunctionRef<'a>| comparison.predecessor(*it).is_none_or(|old| old.implements() == it.implements());
        let next = |caller| now.callees_but_held_ports(caller).into_iter().filter(keeps_trait).collect();
        let is_old = |it| comparison.predecessor(it).is_some();
        let reached = now.below(vec![function], next).into_iter();
        let others = reached.filter(|&it| self.home(it) != self.home(function) && is_old(it));
        others.map(|it| targets.direct(now, it, &now.conduct(it))).collect()
    }

    /// What a function had from a port, and now has from a function that it names.
    fn round_ports(&self, function: FunctionRef<'a>, before: FunctionRef<'a>, old: &Conduct) -> Deeds {
        let (comparison, Comparison { now, was, targets, .. }) = (self.comparison, self.comparison);
        if old.ports.is_empty() {
            return Deeds::default();
        }
        let called = was.callees(before);
        let is_adapter = |callee: FunctionRef<'a>| old.ports.contains(callee.name()) && called.contains(&callee);
        let is_added = |&callee: &FunctionRef<'a>| {
            comparison.predecessor(callee).is_none_or(|it| !called.contains(&it) || is_adapter(it))
        };
        let mut added = now.named_callees(function);
        added.retain(is_added);
        // A trait whose impl is in the caller's own module divides nothing.
        let is_own = |it| self.home(it) == self.home(function) && comparison.predecessor(it).is_some_and(is_adapter);
        let mut named = self.performed(now, added.clone(), |it| !is_own(it));
        // To name a decorator, as in `Retry(Pg).save()`, is to name what it wraps.
        let is_ports = |method: &&FunctionRef<'a>| {
            called.iter().any(|&it| is_adapter(it) && it.implements() == method.implements())
        };
        let decorators = added.iter().filter(is_ports).filter(|&&it| self.home(it) != self.home(function));
        decorators.for_each(|&decorator| named.add(&targets.all(now, decorator)));
        if named.is_empty() {
            return named;
        }
        let moved = added.iter().flat_map(|&callee| self.moves(callee)).filter(|moved| moved.giver == before);
        let performed_before = self.performed(was, vec![before], |_| true);
        let extracted = moved.map(|moved| moved.deeds.clone()).collect::<Deeds>().within(&performed_before);
        let reached = now.below(vec![function], |caller| now.callees(caller));
        let named_now = now.below(added.clone(), |caller| now.named_callees(caller));
        let named_before = was.below(vec![before], |caller| was.named_callees(caller));
        let mut from_ports = Deeds::default();
        for &adapter in called.iter().filter(|&&callee| is_adapter(callee)) {
            // A trait that is dissolved is no port to go round.
            let Some(heir) = comparison.successor(adapter).filter(|it| !it.implements().is_empty()) else { continue };
            let deeds = targets.all(was, adapter);
            let is_newly_named = named_now.contains(&heir) && !named_before.contains(&adapter);
            if reached.contains(&heir) && !is_newly_named {
                from_ports.add(&deeds.without(&performed_before));
            } else {
                from_ports.add(&deeds);
            }
        }
        named.without(&extracted).within(&from_ports)
    }

    /// What the lines of these functions do, and of all that they call by name, as far as that is `open`.
    fn performed(
        &self,
        side: &Side<'a>,
        mut starts: Vec<FunctionRef<'a>>,
        open: impl Fn(FunctionRef<'a>) -> bool,
    ) -> Deeds {
        let targets = &self.comparison.targets;
        starts.retain(|&function| open(function));
        let next = |caller| side.named_callees(caller).into_iter().filter(|&callee| open(callee)).collect();
        let direct = |function| {
            let conduct = side.conduct(function);
            targets.direct(side, function, &conduct).within(&targets.own(side, function, &conduct))
        };
        side.below(starts, next).into_iter().map(direct).collect()
    }

    fn faults_of_new(&self, function: FunctionRef<'a>, own: &Deeds, direct: &Deeds) -> Vec<(Fault, Deeds)> {
        // Without a call graph, the baseline may have known it as pure.
        if self.comparison.origin(function) == Origin::Unknown {
            return vec![(Fault::Gained, self.unexcused(function, own.clone()))];
        }
        if let Some(default) = self.default_of(function) {
            // That another impl gave a line up is nothing to those who call this one.
            let moved = self.moves(function).iter().filter(|moved| moved.giver.implements() != function.implements());
            let added = moved.fold(own.without(&default), |left, moved| left.without(&moved.deeds));
            return vec![(Fault::Overrode, added.without(&self.chosen_by_callers(function)))];
        }
        let module = self.module(function);
        let only_reached = self.unexcused(function, direct.within(&module.own).without(&module.direct));
        let mut bypassed = only_reached.within(&module.through_ports);
        if bypassed != only_reached {
            bypassed.add(&only_reached.within(&self.reached_by_callers(function)));
        }
        vec![(Fault::Brought, self.unexcused(function, own.without(&module.own))), (Fault::Bypassed, bypassed)]
    }

    fn moves(&self, function: FunctionRef<'a>) -> &[Move<'a>] {
        self.moves.get_or_init(|| moves::find(self.comparison)).get(&function.id).map_or(&[], Vec::as_slice)
    }

    /// The `deeds` that neither moved into the function, nor are a destination that its callers choose.
    fn unexcused(&self, function: FunctionRef<'a>, deeds: Deeds) -> Deeds {
        if deeds.is_empty() {
            return deeds;
        }
        let left = self.moves(function).iter().fold(deeds, |left, moved| left.without(&moved.deeds));
        left.without(&self.chosen_by_callers(function))
    }

    /// A wrapper's row holds its callers' destinations, and each is judged at that caller.
    fn chosen_by_callers(&self, function: FunctionRef<'a>) -> Deeds {
        let Comparison { now, was, targets, .. } = self.comparison;
        let mut chosen = Deeds::default();
        for effect in GUARDED.into_iter().filter(|_| function.is_polymorphic()) {
            let literals = now.details.varying(function, effect).into_iter();
            chosen.targets.extend(literals.flat_map(|it| targets.of(now, effect.into(), it)).map(|it| (effect, it)));
        }
        // Whether a statement writes is chosen along with its tables.
        if chosen.targets.iter().any(|(effect, _)| *effect == Effect::Db) {
            chosen.writes.insert(Effect::Db);
        }
        chosen.within(self.everything.get_or_init(|| was.impure().map(|old| targets.all(was, old)).collect()))
    }

    /// The `deeds` that did not come into `function` by the inlining of static calls.
    fn not_inlined(
        &self,
        function: FunctionRef<'a>,
        before: FunctionRef<'a>,
        old: &Conduct,
        mut deeds: Deeds,
    ) -> Deeds {
        let Comparison { was, targets, .. } = self.comparison;
        if deeds.is_empty() {
            return deeds;
        }
        // A closure or a lazy value's initialiser is never called by name, and may be inlined once it is gone.
        let is_behind = |conduct: &Conduct, callee: FunctionRef<'a>| {
            let is_gone = callee.implements().is_empty() && self.comparison.successor(callee).is_none();
            conduct.indirect.contains(callee.name()) && !is_gone
        };
        let (mut pending, mut seen) = (vec![before], FxHashSet::default());
        while let Some(caller) = pending.pop() {
            let conduct = was.conduct(caller);
            if caller != before {
                deeds = deeds.without(&targets.direct(was, caller, &conduct));
            }
            let named = was.callees(caller).into_iter().filter(|&callee| !is_behind(&conduct, callee));
            pending.extend(named.filter(|&callee| self.is_near(function, callee) && seen.insert(callee.id)));
        }
        let is_behind_trait = |giver: FunctionRef<'a>| {
            is_behind(old, giver) || seen.iter().any(|&id| is_behind(&was.conduct(was.analysis.at(id)), giver))
        };
        let moved = self.moves(function).iter().filter(|moved| !is_behind_trait(moved.giver));
        moved.fold(deeds, |left, moved| left.without(&moved.deeds)).without(&self.chosen_by_callers(function))
    }

    /// Whether a function of the baseline is gone, or is now in the module of `function`.
    fn is_near(&self, function: FunctionRef<'a>, old: FunctionRef<'a>) -> bool {
        self.comparison.successor(old).is_none_or(|heir| self.home(heir) == self.home(function))
    }

    /// The `deeds` of more new lines than inlining explains, which another module did until its call was dropped.
    fn replaced_calls(&self, function: FunctionRef<'a>, before: FunctionRef<'a>, deeds: &Deeds) -> Deeds {
        let (comparison, Comparison { now, was, targets, .. }) = (self.comparison, self.comparison);
        let (conduct, old_conduct) = (now.conduct(function), was.conduct(before));
        let (called, reached) = (now.callees(function), now.below(vec![function], |caller| now.callees(caller)));
        let (mut explained, mut inlined, mut dropped) = (old_conduct.lines.clone(), Vec::new(), Deeds::default());
        for callee in was.callees(before) {
            let heir = comparison.successor(callee);
            if !self.is_near(function, callee) {
                dropped.add(
                    &heir.filter(|it| !reached.contains(it)).map_or_else(Deeds::default, |_| targets.all(was, callee)),
                );
                continue;
            }
            let kept = heir.filter(|it| called.contains(it)).map_or(0, |heir| call_count(&conduct, heir));
            let copies = call_count(&old_conduct, callee).saturating_sub(kept);
            let near = |caller| was.callees(caller).into_iter().filter(|&it| self.is_near(function, it)).collect();
            for part in was.below(Vec::from_iter((copies > 0).then_some(callee)), near) {
                let copied = |lines: &Lines| Lines { count: lines.count.saturating_mul(copies), ..lines.clone() };
                explained.extend(was.conduct(part).lines.iter().map(copied));
                inlined.push(part);
            }
        }
        let unexplained = deeds.clone().about(effects_with_more_lines(&conduct, &explained)).within(&dropped);
        let moved = self.moves(function).iter().filter(|moved| !inlined.contains(&moved.giver));
        moved.fold(unexplained, |left, moved| left.without(&moved.deeds)).without(&self.chosen_by_callers(function))
    }

    /// What a function reached through calls that it no longer makes, to functions that are still there.
    fn given_up_by(&self, function: FunctionRef<'a>, before: FunctionRef<'a>) -> Deeds {
        let (comparison, Comparison { now, was, targets, .. }) = (self.comparison, self.comparison);
        let kept: FxHashSet<_> =
            now.callees(function).into_iter().filter_map(|it| Some(comparison.predecessor(it)?.id)).collect();
        let is_given_up = |old: &FunctionRef<'a>| !kept.contains(&old.id) && comparison.successor(*old).is_some();
        was.callees(before).into_iter().filter(is_given_up).map(|old| targets.all(was, old)).collect()
    }

    /// What the callers of a new function, in its module, reached before. It acts on their behalf.
    fn reached_by_callers(&self, function: FunctionRef<'a>) -> Deeds {
        let (comparison, Comparison { was, targets, .. }) = (self.comparison, self.comparison);
        let callers = comparison.lasting_callers(function).into_iter().map(|id| comparison.current.at(id));
        let near = callers.filter(|&caller| self.home(caller) == self.home(function));
        near.filter_map(|caller| Some(targets.all(was, comparison.predecessor(caller)?))).collect()
    }

    /// What a call to a new method did before, if a trait's default answered it.
    fn default_of(&self, function: FunctionRef<'a>) -> Option<Deeds> {
        let (comparison, Comparison { was, targets, .. }) = (self.comparison, self.comparison);
        let declaration = Some(function.overrides()).filter(|hash| !hash.is_empty())?;
        let block = |function: FunctionRef<'a>| {
            [function.package(), function.binary(), function.holder(), function.instance(), function.implements()]
        };
        let blocks = self.blocks.get_or_init(|| {
            let mut blocks: FxHashMap<_, Vec<_>> = FxHashMap::default();
            let methods = comparison.current.functions().filter(|function| !function.implements().is_empty());
            methods.for_each(|method| blocks.entry(block(method)).or_default().push(method));
            blocks
        });
        let methods = blocks.get(&block(function))?;
        let old_methods: Vec<_> = methods.iter().filter_map(|&method| comparison.predecessor(method)).collect();
        // A default can call the other methods.
        let of_methods: Deeds = old_methods.iter().map(|&old| targets.all(was, old)).collect();
        let by_hash = self.by_hash.get_or_init(|| {
            let methods = comparison.current.functions().filter(|function| !function.implements().is_empty());
            methods.map(|method| (method.hash(), method)).collect()
        });
        let Some(&default) = by_hash.get(declaration) else {
            // Another crate's trait: an impl that was whole without this method was using a default.
            return (!old_methods.is_empty() || was.has_empty_impl(function)).then_some(of_methods);
        };
        let is_new_impl = old_methods.is_empty() && methods.iter().any(|method| method.overrides().is_empty());
        let old = comparison.predecessor(default).filter(|_| !is_new_impl)?;
        let reached = targets.all(was, old);
        let mut deeds = if reached.effects.has_unknown() { of_methods } else { of_methods.within(&reached) };
        deeds.add(&targets.own(was, old, &was.conduct(old)));
        Some(deeds)
    }

    fn home(&self, function: FunctionRef<'a>) -> Module<'a> {
        let binary = if self.comparison.baseline.has_conduct() { function.binary() } else { "" };
        (self.comparison.package(function), binary, names::module(function.name()))
    }

    /// What was done by the functions that were in a function's module, and by those that are in it now.
    fn module(&self, function: FunctionRef<'a>) -> &ModuleDeeds {
        let (comparison, Comparison { was, targets, .. }) = (self.comparison, self.comparison);
        let modules = self.modules.get_or_init(|| {
            let mut modules: FxHashMap<_, ModuleDeeds> = FxHashMap::default();
            comparison.now.impure().for_each(|function| _ = modules.entry(self.home(function)).or_default());
            for old in was.impure() {
                let conduct = was.conduct(old);
                let (own, direct) = (targets.own(was, old, &conduct), targets.direct(was, old, &conduct));
                let is_port =
                    |it: &FunctionRef<'a>| conduct.indirect.contains(it.name()) && !it.implements().is_empty();
                let ports: Deeds =
                    was.callees(old).into_iter().filter(is_port).map(|it| targets.all(was, it)).collect();
                for home in [old].into_iter().chain(comparison.successor(old)).map(|function| self.home(function)) {
                    let module = modules.entry(home).or_default();
                    module.own.add(&own);
                    module.direct.add(&direct);
                    module.through_ports.add(&ports);
                }
            }
            modules
        });
        &modules[&self.home(function)]
    }
}

fn effects_with_more_lines(now: &Conduct, was: &[Lines]) -> EffectSet {
    let count = |all: &[Lines], mark| -> u64 {
        all.iter().filter(|lines| lines.effect == mark).map(|lines| u64::from(lines.count)).sum()
    };
    now.lines.iter().map(|lines| lines.effect).filter(|&mark| count(&now.lines, mark) > count(was, mark)).collect()
}
