//! Places what another crate's macro does at the workspace's line that uses it.
//!
//! The compiler does that itself, except inside a closure that the macro writes, as tracing's do.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::walk::{Linker, Spot};

impl<'t> Linker<'_, 't> {
    pub fn place_macros(&mut self) {
        let program = self.program;
        let sources: FxHashSet<&Path> = program
            .workspace()
            .flat_map(|unit| &program.units[unit].facts.sources)
            .map(|(file, _)| file.as_path())
            .collect();
        let mut known: FxHashMap<*const str, bool> = FxHashMap::default();
        let mut is_own = |at: Spot<'t>| {
            let file = Path::new(at.file);
            at.line > 0 && *known.entry(at.file).or_insert_with(|| file.is_relative() || sources.contains(file))
        };
        // Where its own function calls each closure. A closure's node comes after its maker's.
        let mut called_at: FxHashMap<usize, Spot<'t>> = FxHashMap::default();
        let functions: Vec<_> = self.nodes.iter().map(|node| node.function).collect();
        for (number, node) in self.nodes.iter_mut().enumerate().filter(|(_, node)| node.function.is_some()) {
            if let Some(outer) = called_at.get(&number) {
                let spots =
                    node.sites.iter_mut().map(|(_, at)| at).chain(node.links.iter_mut().map(|link| &mut link.at));
                spots.filter(|at| !is_own(**at)).for_each(|at| *at = *outer);
            }
            for link in node.links.iter().filter(|link| functions[link.to] == node.function && is_own(link.at)) {
                called_at.entry(link.to).or_insert(link.at);
            }
        }
    }
}
