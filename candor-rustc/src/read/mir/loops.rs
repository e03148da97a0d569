//! Finds the basic blocks that can run more than once in a call.

pub fn blocks_in_loops(successors: &[Vec<u32>]) -> Vec<bool> {
    let count = successors.len() as u32;
    let next = |block: u32| successors[block as usize].iter().copied().filter(move |next| *next < count);
    let mut in_loop = vec![false; successors.len()];
    candor_core::components(successors.len(), 0..count, next, |blocks| {
        let is_loop = blocks.len() > 1 || next(blocks[0]).any(|next| next == blocks[0]);
        blocks.iter().for_each(|block| in_loop[*block as usize] = is_loop);
    });
    in_loop
}
