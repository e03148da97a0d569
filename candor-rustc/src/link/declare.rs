//! Puts what the source declares on the graph's nodes.

use candor_core::{Declarations, GraphBuilder, NodeId};
use rustc_hash::FxHashMap;

use super::Input;
use super::annotated::Annotated;
use super::functions::outermost;
use super::routines::Routine;
use super::walk::{Code, Linker, Node};

impl<'t> Linker<'_, 't> {
    /// The body that a node of a reported function comes from.
    pub fn body_of(&self, node: &Node<'t>) -> Option<Routine<'t>> {
        match node.function.map(|_| node.code)? {
            Code::Compiled(def) => self.program.routine(def),
            Code::Generic(routine) => Some(routine),
            _ => None,
        }
    }

    pub fn declare(
        &self,
        graph: &mut GraphBuilder,
        ids: &[Option<NodeId>],
        annotated: &Annotated<'t>,
        input: &Input<'_>,
    ) {
        if annotated.bodies.is_empty()
            && annotated.foreign.is_empty()
            && !input.details.capabilities
            && !input.details.flows
        {
            return;
        }
        let mut flows = if input.details.flows { self.flows(input) } else { FxHashMap::default() };
        let mut capabilities = FxHashMap::default();
        for (node, id) in self.nodes.iter().zip(ids) {
            let (Some(routine), Some(id)) = (self.body_of(node), id) else { continue };
            let outer = outermost(routine);
            let mut said: Declarations = annotated.bodies.get(outer).cloned().unwrap_or_default();
            let package = self.program.units[routine.unit].package;
            for (site, _) in &node.sites {
                let trust = annotated.foreign.get(&(package, site.api.clone()));
                said.trusts.extend(trust.filter(|trust| !said.trusts.contains(trust)).cloned());
            }
            if input.details.capabilities {
                (said.takes, said.holds) =
                    *capabilities.entry(outer).or_insert_with(|| self.program.capabilities(outer));
            }
            said.flows = flows.remove(outer).unwrap_or_default();
            graph.declare(*id, said);
        }
    }
}
