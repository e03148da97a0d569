//! The lines and calls that one function gave up and another took on.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Comparison;
use super::deeds::{Deeds, Target};
use super::side::{Side, call_count};
use crate::report::{Conduct, Lines};
use crate::{FunctionRef, Mark};

/// Something in a function's body.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Piece {
    Line(Mark, Option<Target>),
    /// A line of a baseline that records only how many there were.
    AnyLine(Mark),
    /// A call to this function of the baseline.
    Call(u32),
}

/// A piece that a function of the baseline no longer holds.
struct Offer<'a> {
    giver: FunctionRef<'a>,
    /// The function that the line called, if that is on record.
    api: Option<String>,
    deeds: Deeds,
    /// How many functions may still take it on, besides the giver's callers.
    spare: u32,
    /// Whether the giver has the line still, and only not this destination, as when a caller stops passing it.
    is_kept: bool,
}

/// A piece that a function holds and did not.
struct Claim<'a> {
    taker: FunctionRef<'a>,
    piece: Piece,
    api: String,
    deeds: Deeds,
}

/// How the giver and the taker of a piece stand to one another, closest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kinship {
    /// The taker led to the giver, as before inlining or hoisting.
    Caller,
    /// The giver calls the taker, as after extraction.
    Callee,
    /// What called the giver calls the taker, as after a split.
    Siblings,
    /// Nothing called the giver, which stays.
    Uncalled,
    /// Nothing called the giver, and its name is gone. That counts only if it was split.
    Scattered,
}

/// What a function has only because something moved, and the function that it moved out of.
pub(super) struct Move<'a> {
    pub(super) giver: FunctionRef<'a>,
    pub(super) deeds: Deeds,
}

/// A claim that an offer could answer.
struct Match<'a> {
    kinship: Kinship,
    taker: FunctionRef<'a>,
    piece: Piece,
    /// Which of the piece's offers it is.
    at: usize,
    deeds: Deeds,
}

type Offers<'a> = FxHashMap<Piece, Vec<Offer<'a>>>;

/// By current function: what moved into it, or into a function that it now calls on the old caller's behalf.
pub(super) fn find<'a>(comparison: &Comparison<'a>) -> FxHashMap<u32, Vec<Move<'a>>> {
    let mut offers = Offers::default();
    for (piece, offer) in comparison.was.impure().flat_map(|old| offers_of(comparison, old)) {
        offers.entry(piece).or_default().push(offer);
    }
    let mut moves: FxHashMap<u32, Vec<Move<'a>>> = FxHashMap::default();
    if offers.is_empty() {
        return moves;
    }
    let mut family = Family { comparison, above: Default::default(), far_above: Default::default() };
    let mut matches = matches(&mut family, &offers);
    let split = split_functions(comparison, &offers, &matches);
    matches.retain(|it| it.kinship != Kinship::Scattered || split.contains(&offers[&it.piece][it.at].giver.id));
    // A line that was extracted, and copied too, moved to the new function.
    matches.sort_by_key(|it| (it.kinship, comparison.predecessor(it.taker).is_some(), it.taker));
    for (taker, Move { giver, deeds }) in grant(offers, matches) {
        for heir in family.heirs(giver, taker) {
            moves.entry(heir.id).or_default().push(Move { giver, deeds: deeds.clone() });
        }
    }
    moves
}

fn matches<'a>(family: &mut Family<'_, 'a>, offers: &Offers<'a>) -> Vec<Match<'a>> {
    let (comparison, mut matches) = (family.comparison, Vec::new());
    for claim in comparison.now.impure().flat_map(|function| claims_of(comparison, function)) {
        let vague = if let Piece::Line(mark, _) = claim.piece { Some(Piece::AnyLine(mark)) } else { None };
        for piece in [claim.piece].into_iter().chain(vague) {
            for (at, offer) in offers.get(&piece).into_iter().flatten().enumerate() {
                if let Some(kinship) = family.kinship(offer, &claim) {
                    matches.push(Match {
                        kinship,
                        taker: claim.taker,
                        piece,
                        at,
                        deeds: claim.deeds.within(&offer.deeds),
                    });
                }
            }
        }
    }
    matches
}

/// The baseline's functions that several have taken on between them, with no piece left over.
fn split_functions<'a>(comparison: &Comparison<'a>, offers: &Offers<'a>, matches: &[Match<'a>]) -> FxHashSet<u32> {
    let mut takers: FxHashMap<u32, FxHashSet<u32>> = FxHashMap::default();
    for found in matches {
        takers.entry(offers[&found.piece][found.at].giver.id).or_default().insert(found.taker.id);
    }
    let matched: FxHashSet<_> = matches.iter().map(|found| (found.piece, found.at)).collect();
    for (&piece, all) in offers {
        for (_, left_over) in all.iter().enumerate().filter(|(at, _)| !matched.contains(&(piece, *at))) {
            takers.remove(&left_over.giver.id);
        }
    }
    // One part may be pure, and then it is known by what it calls.
    let new_and_pure = comparison.current.select(|it| it.is_pure() && comparison.predecessor(it).is_none());
    let callees = new_and_pure.into_iter().flat_map(|new| comparison.now.details.callees(new));
    let called: FxHashSet<u32> = callees.filter_map(|id| comparison.same[id as usize]).collect();
    let is_split = |(giver, takers): &(u32, FxHashSet<u32>)| {
        let giver = comparison.baseline.at(*giver);
        takers.len() > 1
            || comparison.successor(giver).is_some_and(|heir| !takers.contains(&heir.id))
            || comparison.was.details.callees(giver).iter().any(|callee| called.contains(callee))
    };
    takers.into_iter().filter(is_split).map(|(giver, _)| giver).collect()
}

/// Answers the matches in order, while their offers last. Gives each taker with what it took.
fn grant<'a>(mut offers: Offers<'a>, matches: Vec<Match<'a>>) -> Vec<(FunctionRef<'a>, Move<'a>)> {
    let (mut served, mut paid, mut granted) = (FxHashSet::default(), FxHashSet::default(), Vec::new());
    for Match { kinship, taker, piece, at, deeds } in matches {
        let Some(offer) = offers.get_mut(&piece).map(|offers| &mut offers[at]) else { continue };
        let is_served = served.contains(&(taker.id, piece, deeds.clone()));
        // Every caller may have a copy of what was inlined.
        let is_free = is_served || kinship == Kinship::Caller || paid.contains(&(taker.id, piece, at));
        if (is_served && kinship >= Kinship::Uncalled) || (!is_free && offer.spare == 0) {
            continue;
        }
        offer.spare -= u32::from(!is_free);
        served.insert((taker.id, piece, deeds.clone()));
        paid.insert((taker.id, piece, at));
        granted.push((taker, Move { giver: offer.giver, deeds }));
    }
    granted
}

/// The pieces of `lines` that `other`, the same function on the other side, has fewer of.
fn surplus(
    comparison: &Comparison<'_>,
    (side, lines): (&Side<'_>, &Lines),
    (other_side, other): (&Side<'_>, &Conduct),
) -> Vec<Option<Target>> {
    let mut targets = comparison.targets.of_lines(side, lines);
    if let Some(kept) = other.lines.iter().find(|other| comparison.targets.are_alike(lines, other)) {
        let kept_targets = comparison.targets.of_lines(other_side, kept);
        let missing = targets.iter().filter(|target| !kept_targets.contains(target)).count() as u32;
        // If the count fell by more than the missing destinations explain, any of them may have gone.
        if lines.count <= kept.count + missing {
            targets.retain(|target| !kept_targets.contains(target));
        } else if !targets.contains(&None) {
            targets.push(None);
        }
    }
    targets
}

fn offers_of<'a>(comparison: &Comparison<'a>, giver: FunctionRef<'a>) -> Vec<(Piece, Offer<'a>)> {
    let Comparison { now, was, targets, .. } = comparison;
    let heir = comparison.successor(giver);
    let (before, after) = (was.conduct(giver), heir.map(|heir| now.conduct(heir)).unwrap_or_default());
    let mut offers = Vec::new();
    for lines in &before.lines {
        let kept = after.lines.iter().find(|other| targets.are_alike(lines, other)).map_or(0, |other| other.count);
        let spare = lines.count.saturating_sub(kept).max(1);
        for target in surplus(comparison, (was, lines), (now, &after)) {
            let (api, deeds) = (Some(lines.api.clone()), targets.of_line(lines, target));
            let is_kept = kept >= lines.count;
            offers.push((Piece::Line(lines.effect, target), Offer { giver, api, deeds, spare, is_kept }));
        }
    }
    for mark in giver.direct_set().iter().filter(|_| !comparison.baseline.has_conduct()) {
        let left = heir.map_or(0, |heir| now.details.site_count(heir, mark));
        if let spare @ 1.. = was.details.site_count(giver, mark).saturating_sub(left) {
            let deeds = targets.all(was, giver).about(mark.into());
            offers.push((Piece::AnyLine(mark), Offer { giver, api: None, deeds, spare, is_kept: false }));
        }
    }
    let kept = calls_by_old_id(comparison, heir, &after);
    // What it only ran for its callers was never its own to give.
    for callee in was.chosen_callees(giver, &before) {
        // A baseline that counts no calls cannot show that none of several moved.
        let had = if comparison.baseline.has_conduct() { call_count(&before, callee) } else { u32::MAX };
        if let spare @ 1.. = had.saturating_sub(kept.get(&callee.id).copied().unwrap_or(0)) {
            let deeds = targets.all(was, callee).within(&targets.all(was, giver));
            offers.push((Piece::Call(callee.id), Offer { giver, api: None, deeds, spare, is_kept: false }));
        }
    }
    offers
}

/// How many places in a current function call each function that the baseline has.
fn calls_by_old_id<'a>(
    comparison: &Comparison<'a>,
    function: Option<FunctionRef<'a>>,
    conduct: &Conduct,
) -> FxHashMap<u32, u32> {
    let callees = function.into_iter().flat_map(|function| comparison.now.callees(function));
    callees.filter_map(|callee| Some((comparison.predecessor(callee)?.id, call_count(conduct, callee)))).collect()
}

fn claims_of<'a>(comparison: &Comparison<'a>, taker: FunctionRef<'a>) -> Vec<Claim<'a>> {
    let Comparison { now, was, targets, .. } = comparison;
    let old = comparison.predecessor(taker);
    let (before, after) = (old.map(|old| was.conduct(old)).unwrap_or_default(), now.conduct(taker));
    let mut claims = Vec::new();
    for lines in &after.lines {
        for target in surplus(comparison, (now, lines), (was, &before)) {
            let (piece, deeds) = (Piece::Line(lines.effect, target), targets.of_line(lines, target));
            claims.push(Claim { taker, piece, api: lines.api.clone(), deeds });
        }
    }
    let called: FxHashSet<u32> = old.into_iter().flat_map(|old| was.callees(old)).map(|callee| callee.id).collect();
    // An old function that starts to run another has changed, even if its caller ran that one before.
    for callee in now.callees(taker).into_iter().filter(|it| old.is_none() || after.handed.contains(it.name())) {
        if let Some(callee) = comparison.predecessor(callee).filter(|callee| !called.contains(&callee.id)) {
            claims.push(Claim {
                taker,
                piece: Piece::Call(callee.id),
                api: String::new(),
                deeds: targets.all(was, callee),
            });
        }
    }
    claims
}

/// Who reaches whom, in terms of the functions that are on both sides.
struct Family<'c, 'a> {
    comparison: &'c Comparison<'a>,
    /// By whether it is current, and its id.
    above: FxHashMap<(bool, u32), BTreeSet<u32>>,
    /// By function of the baseline: all that led to it.
    far_above: FxHashMap<u32, FxHashSet<u32>>,
}

impl<'a> Family<'_, 'a> {
    /// The current ids of the nearest callers that both sides have, of a current function or one of the baseline.
    fn callers(&mut self, is_current: bool, function: FunctionRef<'a>) -> BTreeSet<u32> {
        let comparison = self.comparison;
        let search = || match is_current {
            true => comparison.lasting_callers(function),
            false => climb(&comparison.was, function, |old| comparison.successor(old)).1,
        };
        self.above.entry((is_current, function.id)).or_insert_with(search).clone()
    }

    /// Whether a current function led to one of the baseline, by any number of calls.
    fn reached(&mut self, function: FunctionRef<'a>, old: FunctionRef<'a>) -> bool {
        let comparison = self.comparison;
        let search = || climb(&comparison.was, old, |_| None).0.into_iter().map(|caller| caller.id).collect();
        let all = self.far_above.entry(old.id).or_insert_with(search);
        comparison.predecessor(function).is_some_and(|before| all.contains(&before.id))
    }

    fn kinship(&mut self, offer: &Offer<'a>, claim: &Claim<'a>) -> Option<Kinship> {
        if offer.api.as_ref().is_some_and(|api| *api != claim.api) {
            return None;
        }
        let heir = self.comparison.successor(offer.giver);
        let (called_giver, call_taker) = (self.callers(false, offer.giver), self.callers(true, claim.taker));
        if heir == Some(claim.taker) {
            return Some(Kinship::Caller);
        }
        if called_giver.contains(&claim.taker.id) {
            return (!offer.is_kept).then_some(Kinship::Caller);
        }
        if heir.is_some_and(|heir| call_taker.contains(&heir.id)) {
            return Some(Kinship::Callee);
        }
        // A wrapper that stays was gone round, and gave nothing up.
        if offer.is_kept {
            return None;
        }
        // Every `Instant::now()` looks the same, so one that vanishes says little about one that appears.
        let is_distinctive = matches!((claim.piece, &offer.api), (Piece::Line(_, Some(_)), Some(_)));
        let is_new = self.comparison.predecessor(claim.taker).is_none();
        if !is_new && self.reached(claim.taker, offer.giver) {
            return Some(Kinship::Caller);
        }
        if !called_giver.is_disjoint(&call_taker) {
            return (is_distinctive || is_new).then_some(Kinship::Siblings);
        }
        // Whoever calls an old function from outside gets what it takes on.
        if !called_giver.is_empty() || !is_new {
            return None;
        }
        match heir {
            Some(_) if is_distinctive => Some(Kinship::Uncalled),
            Some(heir) if self.comparison.namesake(heir).is_some() => None,
            _ => Some(Kinship::Scattered),
        }
    }

    /// The taker, and the new functions through which it is reached by what reached the giver.
    fn heirs(&mut self, giver: FunctionRef<'a>, taker: FunctionRef<'a>) -> Vec<FunctionRef<'a>> {
        let comparison = self.comparison;
        let heir = comparison.successor(giver).map(|heir| heir.id);
        // After an extraction, the giver's callers have it as they did. Any other way to it is new.
        let is_extracted = heir.is_some_and(|heir| self.callers(true, taker).contains(&heir));
        let mut reached_giver = if is_extracted { BTreeSet::new() } else { self.callers(false, giver) };
        reached_giver.extend(heir);
        let (mut between, _) = climb(&comparison.now, taker, |new| comparison.predecessor(new).and(Some(new)));
        between.retain(|&new| reached_giver.is_empty() || !reached_giver.is_disjoint(&self.callers(true, new)));
        between.push(taker);
        between
    }
}

/// Goes up from `start` until each way meets a function that `lasting` finds in the current state.
/// Gives those on the way, and the ids of those that it met.
pub(super) fn climb<'a>(
    side: &Side<'a>,
    start: FunctionRef<'a>,
    lasting: impl Fn(FunctionRef<'a>) -> Option<FunctionRef<'a>>,
) -> (Vec<FunctionRef<'a>>, BTreeSet<u32>) {
    let (mut between, mut met) = (Vec::new(), BTreeSet::new());
    let (mut pending, mut seen) = (vec![start], FxHashSet::from_iter([start.id]));
    while let Some(function) = pending.pop() {
        for caller in side.callers(function).filter(|caller| seen.insert(caller.id)) {
            if let Some(current) = lasting(caller) {
                met.insert(current.id);
            } else {
                between.push(caller);
                pending.push(caller);
            }
        }
    }
    (between, met)
}
