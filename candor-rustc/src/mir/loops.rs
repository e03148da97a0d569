//! Finds the basic blocks that can run more than once in a call.

use crate::components::components;

pub fn blocks_in_loops(successors: &[Vec<u32>]) -> Vec<bool> {
    let next =
        |block: usize| successors[block].iter().map(|next| *next as usize).filter(|next| *next < successors.len());
    let component = components(successors.len(), next);
    (0..successors.len()).map(|block| next(block).any(|next| component[next] == component[block])).collect()
}
