//! Strongly connected components, without recursion.

/// Numbers each node's component, so that an edge never leads to a higher number.
pub fn components<I: Iterator<Item = usize>>(count: usize, successors: impl Fn(usize) -> I) -> Vec<u32> {
    const NONE: u32 = u32::MAX;
    let (mut order, mut low, mut component) = (vec![NONE; count], vec![0; count], vec![NONE; count]);
    let (mut open, mut path) = (Vec::new(), Vec::new());
    let (mut visited, mut closed) = (0, 0);
    for root in 0..count {
        let mut enter = (order[root] == NONE).then_some(root);
        loop {
            if let Some(node) = enter.take() {
                (order[node], low[node]) = (visited, visited);
                visited += 1;
                open.push(node);
                path.push((node, successors(node)));
            }
            let Some((node, rest)) = path.last_mut() else { break };
            let node = *node;
            match rest.next() {
                Some(next) if order[next] == NONE => enter = Some(next),
                Some(next) if component[next] == NONE => low[node] = low[node].min(order[next]),
                Some(_) => {}
                None => {
                    path.pop();
                    if let Some((parent, _)) = path.last() {
                        low[*parent] = low[*parent].min(low[node]);
                    }
                    if low[node] == order[node] {
                        let first = open.iter().rposition(|member| *member == node).unwrap_or(0);
                        open.drain(first..).for_each(|member| component[member] = closed);
                        closed += 1;
                    }
                }
            }
        }
    }
    component
}
