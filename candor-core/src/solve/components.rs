//! Strongly connected components: Tarjan's algorithm on an explicit stack.

const UNSEEN: u32 = u32::MAX;
const DONE: u32 = UNSEEN - 1;

/// Visits each strongly connected component that `roots` reach in a graph of `count` nodes, after
/// all that it reaches itself. It takes linear time, and does not recurse.
pub fn components<I: Iterator<Item = u32>>(
    count: usize,
    roots: impl IntoIterator<Item = u32>,
    successors: impl Fn(u32) -> I,
    mut visit: impl FnMut(&[u32]),
) {
    // While a node is open: the lowest position on `open` that it is known to reach.
    let mut low = vec![UNSEEN; count];
    let mut open: Vec<u32> = Vec::new();
    let mut frames = Vec::new();
    for root in roots {
        let mut entering = Some(root).filter(|&root| low[root as usize] == UNSEEN);
        loop {
            if let Some(node) = entering.take() {
                low[node as usize] = open.len() as u32;
                frames.push((node as usize, open.len(), successors(node)));
                open.push(node);
            }
            let Some((node, position, rest)) = frames.last_mut() else {
                break;
            };
            let (node, position) = (*node, *position);
            match rest.next() {
                Some(to) if low[to as usize] == UNSEEN => entering = Some(to),
                Some(to) => low[node] = low[node].min(low[to as usize]),
                None => {
                    frames.pop();
                    if low[node] as usize == position {
                        visit(&open[position..]);
                        open.drain(position..).for_each(|member| low[member as usize] = DONE);
                    } else if let Some(&(parent, ..)) = frames.last() {
                        low[parent] = low[parent].min(low[node]);
                    }
                }
            }
        }
    }
}
