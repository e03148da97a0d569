//! The order in which basic blocks run, and which of them can run more than once in a call.

#[derive(Clone, Copy, Default)]
pub struct Block {
    pub in_loop: bool,
    /// Higher for a block that runs earlier. The blocks of a loop share one.
    pub height: usize,
}

pub fn blocks(successors: &[Vec<u32>]) -> Vec<Block> {
    let count = successors.len() as u32;
    let next = |block: u32| successors[block as usize].iter().copied().filter(move |next| *next < count);
    let (mut found, mut height) = (vec![Block::default(); successors.len()], 0);
    candor_core::components(successors.len(), 0..count, next, |blocks| {
        let in_loop = blocks.len() > 1 || next(blocks[0]).any(|next| next == blocks[0]);
        blocks.iter().for_each(|block| found[*block as usize] = Block { in_loop, height });
        height += 1;
    });
    found
}
