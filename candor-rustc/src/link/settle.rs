//! Decides what had to wait for the whole graph: the Unknowns that depend on effects.

use candor_core::{Effect, EffectSet, components};
use rustc_hash::FxHashMap;

use super::walk::{Code, Condition, Context, Linker, Node};

/// A dependency that does any of these may do it for whoever sends it a message.
const IO: [Effect; 5] = [Effect::Net, Effect::Db, Effect::Fs, Effect::Exec, Effect::Ipc];

impl<'t> Linker<'_, 't> {
    pub fn settle(&mut self) {
        let program = self.program;
        // What a dependency can do includes what the workspace never asks of it.
        let mut senders: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
        for unit in self
            .doubts
            .iter()
            .filter_map(|doubt| if let Condition::DoesIo(unit) = doubt.when { Some(unit) } else { None })
            .collect::<Vec<_>>()
        {
            senders.entry(unit).or_insert_with(|| {
                let is_own = |path: crate::term::Term<'t>| !path.any(|part| program.is_foreign_to(part, Some(unit)));
                let defs: Vec<_> =
                    program.written_in(unit).filter(|def| program.path(def.sym()).is_some_and(is_own)).collect();
                defs.into_iter().map(|def| self.node(Code::Compiled(def), Context::default())).collect()
            });
        }
        self.drain();
        if self.doubts.is_empty() {
            return;
        }
        let own = |node: &Node<'t>| node.sites.iter().map(|(site, _)| site.what.mark()).collect::<EffectSet>().bits();
        let (reached, outside) = (self.spread(own, |_| true), self.spread(own, |node| node.function.is_none()));
        let does_io = |node: &usize| IO.iter().any(|effect| EffectSet::from_bits(outside[*node]).contains(*effect));
        let mut of_routine: FxHashMap<_, u16> = FxHashMap::default();
        for (node, effects) in self.nodes.iter().zip(&reached).filter(|(node, _)| node.function.is_some()) {
            let routine = match node.code {
                Code::Compiled(def) => program.routine(def),
                Code::Generic(routine) => Some(routine),
                _ => None,
            };
            *of_routine.entry(routine).or_default() |= effects & EffectSet::REAL.bits();
        }
        for doubt in std::mem::take(&mut self.doubts) {
            let holds = match doubt.when {
                Condition::Lacks(routines) => routines
                    .iter()
                    .filter_map(|routine| of_routine.get(&Some(*routine)))
                    .any(|effects| effects & !reached[doubt.node] != 0),
                Condition::Impure(nodes) => nodes.iter().any(|node| reached[*node] != 0),
                Condition::DoesIo(unit) => senders.get(&unit).is_some_and(|nodes| nodes.iter().any(does_io)),
            };
            self.nodes[doubt.node].sites.extend(holds.then_some(doubt.site));
        }
    }

    /// For each node, the union of `own` over all that it reaches through nodes that `enters` accepts.
    pub fn spread(&self, own: impl Fn(&Node<'t>) -> u16, enters: impl Fn(&Node<'t>) -> bool) -> Vec<u16> {
        let nodes = &self.nodes;
        let next = |node: u32| {
            nodes[node as usize].links.iter().filter(|link| enters(&nodes[link.to])).map(|link| link.to as u32)
        };
        let mut bits = vec![0; nodes.len()];
        components(nodes.len(), 0..nodes.len() as u32, next, |members| {
            let of = |node: &u32| next(*node).fold(own(&nodes[*node as usize]), |all, to| all | bits[to as usize]);
            let union = members.iter().map(of).fold(0, |all, more| all | more);
            members.iter().for_each(|node| bits[*node as usize] = union);
        });
        bits
    }
}
