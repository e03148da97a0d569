//! What differs between the ledgers of two versions.

use std::collections::BTreeMap;

use super::ledger::Traced;
use super::{Row, Source};
use crate::analysis::{Descent, Step};

impl<'a> Row<'a> {
    /// What stays the same when lines move.
    fn identity(&self) -> impl Ord + use<'a> {
        let Source { package, when, effect, api, access, ref literals, why, .. } = self.source;
        // A reason can name a closure by its line, so only the code tells two of them apart.
        let why = why.filter(|_| self.graph.is_none());
        (package, when, effect, api, access.map(|it| it as u8), literals.clone(), why, self.code)
    }

    /// Makes the chain start at one of `reached_by`, so that it passes the call that is new.
    fn retrace(&mut self) {
        let Some(Traced { analysis, nodes, callers }) = &self.graph else { return };
        let starts = callers.iter().filter(|it| self.reached_by.contains(&it.name())).flat_map(|it| it.nodes());
        let descent = Descent::new(analysis, starts, |_, _| true);
        let Some(&end) =
            nodes.iter().filter(|&&node| descent.cost(node).is_some()).min_by_key(|&&node| descent.cost(node))
        else {
            return;
        };
        let steps: Vec<_> = descent.route(end).into_iter().map(|(node, edge)| (node, Some(Step::Edge(edge)))).collect();
        let mut hops = analysis.chain(&steps).hops;
        hops.pop_if(|last| last.name == self.source.function);
        let line = self.source.chain.hops.iter().rposition(|hop| hop.loc == self.source.loc).unwrap_or_default();
        self.source.chain.hops.splice(..line, hops);
    }
}

/// Keeps the rows that are new, or that more public functions reach. Returns those that are gone.
pub(super) fn keep_new<'a>(rows: &mut Vec<Row<'a>>, earlier: Vec<Row<'a>>) -> Vec<Row<'a>> {
    let mut pool: BTreeMap<_, Vec<(usize, Row<'a>)>> = BTreeMap::new();
    for (order, row) in earlier.into_iter().enumerate() {
        pool.entry(row.identity()).or_default().push((order, row));
    }
    let mut before: Vec<Option<Row<'a>>> = vec![None; rows.len()];
    // A line may have moved to another function, but one that stayed has the first claim.
    for may_move in [false, true] {
        for (row, before) in rows.iter().zip(&mut before).filter(|(_, before)| before.is_none()) {
            let Some(same) = pool.get_mut(&row.identity()) else { continue };
            let at = same.iter().position(|(_, old)| may_move || old.source.function == row.source.function);
            *before = at.map(|at| same.remove(at).1);
        }
    }
    let mut before = before.into_iter();
    rows.retain_mut(|row| {
        let Some(old) = before.next().flatten() else { return true };
        row.reached_by.retain(|name| old.reached_by.binary_search(name).is_err());
        !row.reached_by.is_empty() && (row.retrace(), true).1
    });
    let mut gone: Vec<_> = pool.into_values().flatten().collect();
    gone.sort_by_key(|(order, _)| *order);
    gone.into_iter().map(|(_, row)| row).collect()
}
