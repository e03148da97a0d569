//! How many functions lie above each of many sets of nodes.
//!
//! No way is known to count that exactly in linear time. Here cycles are merged, a chain of single
//! callers is summed, and what is left is counted for 512 sets in one pass over the nodes above them.

use rustc_hash::FxHashMap;

use super::Analysis;
use crate::graph::Lists;
use crate::solve::components;

const WORDS: usize = 8;
const LANES: usize = WORDS * 64;

/// A bit for each set of a pass.
type Mask = [u64; WORDS];

/// The components above the sets. Callers have lower numbers.
struct Ancestry {
    component: Vec<u32>,
    callers: Lists<u32>,
    /// How many functions lie in this component and in no other.
    weights: Vec<u32>,
    /// The functions that lie in this component and may lie in others.
    shared: Lists<u32>,
}

impl Analysis {
    /// For each list of `sets`, how many functions own one of its nodes, or a node that reaches one
    /// through nodes that all pass `admit`. The nodes of the sets must pass it too.
    pub(crate) fn count_above(&self, sets: &Lists<u32>, admit: impl Fn(u32) -> bool) -> Vec<u32> {
        let ancestry = Ancestry::new(self, sets, admit);
        // Each component has so many functions more than one further up, which has to be counted.
        let mut anchors: Vec<(u32, u32)> = Vec::with_capacity(ancestry.weights.len());
        for (id, &weight) in (0..).zip(&ancestry.weights) {
            anchors.push(match (ancestry.callers.of(id), ancestry.shared.of(id)) {
                (&[caller], []) => (anchors[caller as usize].0, anchors[caller as usize].1 + weight),
                _ => (id, 0),
            });
        }
        let start = |set| {
            let mut components: Vec<u32> = sets.of(set).iter().map(|&node| ancestry.component[node as usize]).collect();
            components.dedup();
            match components[..] {
                [only] => (vec![anchors[only as usize].0], anchors[only as usize].1),
                _ => (components, 0),
            }
        };
        let starts: Vec<(Vec<u32>, u32)> = (0..sets.len() as u32).map(start).collect();
        // Neighbours in this order share most of what lies above them.
        let mut distinct: Vec<&[u32]> = starts.iter().map(|(components, _)| &components[..]).collect();
        distinct.sort_unstable();
        distinct.dedup();
        let mut masks = vec![[0; WORDS]; ancestry.weights.len()];
        let counts: Vec<u32> = distinct.chunks(LANES).flat_map(|pass| ancestry.count(pass, &mut masks)).collect();
        let count = |components: &[u32]| counts[distinct.partition_point(|&other| other < components)];
        starts.iter().map(|(components, more)| count(components) + more).collect()
    }
}

impl Ancestry {
    fn new(analysis: &Analysis, sets: &Lists<u32>, admit: impl Fn(u32) -> bool) -> Ancestry {
        let graph = &analysis.graph;
        let (mut callers, mut shared, mut weights) = (Lists::default(), Lists::default(), Vec::new());
        let mut component = vec![u32::MAX; graph.nodes.len()];
        let above = |node| analysis.callers.of(node).iter().copied().filter(|&caller| admit(caller));
        let mut found = Vec::new();
        components(graph.nodes.len(), sets.items.iter().copied(), above, |members| {
            let id = weights.len() as u32;
            members.iter().for_each(|&node| component[node as usize] = id);
            found.extend(members.iter().flat_map(|&node| above(node)).map(|caller| component[caller as usize]));
            found.sort_unstable();
            found.dedup();
            callers.push(found.drain(..).filter(|&caller| caller != id));
            let owners = members.iter().filter_map(|&node| graph.owner(node));
            let has_one_node = |&function: &u32| analysis.nodes.of(function).len() == 1;
            weights.push(owners.clone().filter(has_one_node).count() as u32);
            shared.push(owners.filter(|function| !has_one_node(function)));
        });
        Ancestry { component, callers, weights, shared }
    }

    /// The functions in or above each of up to [`LANES`] lists of components. Leaves `masks` empty.
    fn count(&self, starts: &[&[u32]], masks: &mut [Mask]) -> impl Iterator<Item = u32> + use<> {
        let mut waiting = vec![0u64; masks.len().div_ceil(64)];
        for (lane, &id) in starts.iter().enumerate().flat_map(|(lane, ids)| ids.iter().map(move |id| (lane, id))) {
            masks[id as usize][lane / 64] |= 1 << (lane % 64);
            waiting[id as usize / 64] |= 1 << (id % 64);
        }
        let mut tally = Tally([[0; WORDS]; 32]);
        let mut of_shared: FxHashMap<u32, Mask> = FxHashMap::default();
        for word in (0..waiting.len()).rev() {
            while let Some(bit) = waiting[word].checked_ilog2() {
                waiting[word] ^= 1 << bit;
                let id = word as u32 * 64 + bit;
                let mask = std::mem::take(&mut masks[id as usize]);
                for &caller in self.callers.of(id) {
                    merge(&mut masks[caller as usize], &mask);
                    waiting[caller as usize / 64] |= 1 << (caller % 64);
                }
                tally.add(&mask, self.weights[id as usize]);
                self.shared.of(id).iter().for_each(|&function| merge(of_shared.entry(function).or_default(), &mask));
            }
        }
        of_shared.values().for_each(|mask| tally.add(mask, 1));
        (0..starts.len()).map(move |lane| tally.get(lane))
    }
}

fn merge(into: &mut Mask, from: &Mask) {
    into.iter_mut().zip(from).for_each(|(into, from)| *into |= from);
}

/// A counter for each lane, stored by binary digit so that one addition serves them all.
struct Tally([Mask; 32]);

impl Tally {
    fn add(&mut self, lanes: &Mask, mut amount: u32) {
        while amount != 0 {
            let mut carry = *lanes;
            for digit in &mut self.0[amount.trailing_zeros() as usize..] {
                for (digit, carry) in digit.iter_mut().zip(&mut carry) {
                    (*digit, *carry) = (*digit ^ *carry, *digit & *carry);
                }
                if carry.iter().fold(0, |any, word| any | word) == 0 {
                    break;
                }
            }
            amount &= amount - 1;
        }
    }

    fn get(&self, lane: usize) -> u32 {
        self.0.iter().rev().fold(0, |count, digit| count << 1 | (digit[lane / 64] >> (lane % 64) & 1) as u32)
    }
}
