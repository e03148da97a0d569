//! A list for each of a run of ids, in two flat arrays.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Lists<T> {
    /// List `i` is `items[bounds[i]..bounds[i + 1]]`.
    pub(crate) bounds: Vec<u32>,
    pub(crate) items: Vec<T>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Lists { bounds: vec![0], items: Vec::new() }
    }
}

impl<T: Copy> Lists<T> {
    /// Groups items by their key, which is below `keys`, keeping their order. Linear time.
    pub(crate) fn group(keys: usize, pairs: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let mut bounds = vec![0u32; keys + 2];
        pairs.clone().for_each(|(key, _)| bounds[key as usize + 2] += 1);
        for at in 2..bounds.len() {
            bounds[at] += bounds[at - 1];
        }
        let total = bounds[keys + 1] as usize;
        let mut items = pairs.clone().next().map_or(Vec::new(), |(_, x)| vec![x; total]);
        pairs.for_each(|(key, item)| {
            let next = &mut bounds[key as usize + 1];
            items[*next as usize] = item;
            *next += 1;
        });
        bounds.pop();
        Lists { bounds, items }
    }
}

impl Lists<u32> {
    /// Read as a graph over its own keys, the same graph with every edge turned round.
    pub(crate) fn reversed(&self) -> Lists<u32> {
        let keys = 0..self.len() as u32;
        Lists::group(self.len(), keys.flat_map(|from| self.of(from).iter().map(move |&to| (to, from))))
    }
}

impl<T> Lists<T> {
    pub(crate) fn len(&self) -> usize {
        self.bounds.len().saturating_sub(1)
    }

    pub(crate) fn range(&self, key: u32) -> Range<usize> {
        self.bounds[key as usize] as usize..self.bounds[key as usize + 1] as usize
    }

    pub(crate) fn of(&self, key: u32) -> &[T] {
        &self.items[self.range(key)]
    }

    /// Appends a list and returns its key.
    pub(crate) fn push(&mut self, list: impl IntoIterator<Item = T>) -> u32 {
        self.items.extend(list);
        self.bounds.push(self.items.len() as u32);
        self.len() as u32 - 1
    }

    /// Removes the list that was pushed last.
    pub(crate) fn pop(&mut self) {
        self.bounds.pop();
        self.items.truncate(self.bounds[self.len()] as usize);
    }

    pub(super) fn is_well_formed(&self) -> bool {
        self.bounds.first() == Some(&0)
            && self.bounds.is_sorted()
            && self.bounds.last().map(|&end| end as usize) == Some(self.items.len())
    }
}
