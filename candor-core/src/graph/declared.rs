//! What a program's source says of its code, beside what that code does.

use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CallGraph, EdgeRecord, GraphBuilder, Lists, NO_FUNCTION, NodeId, SiteRecord};
use crate::json::is_default;
use crate::{Effect, EffectSet, Mark};

/// What the source says of one node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Declarations {
    /// The effects whose capabilities it takes for its own use.
    #[serde(skip_serializing_if = "is_default")]
    pub takes: EffectSet,
    /// The effects whose capabilities it has in a shared context, and so need not use.
    #[serde(skip_serializing_if = "is_default")]
    pub holds: EffectSet,
    /// The most that it promises to do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bound: Option<Promise>,
    /// What stands in for its direct `Unknown`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub trusts: Vec<Trust>,
    /// Whether it is an operation of a capability, so that nothing below it is ambient.
    #[serde(skip_serializing_if = "is_default")]
    pub mediated: bool,
    /// Its destinations that derive from a parameter.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flows: Vec<Flow>,
}

/// A bound on transitive effects.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Promise {
    /// What is allowed. `Unknown` is allowed only if it is listed.
    pub may: EffectSet,
    /// Where the promise is written.
    #[serde(default)]
    pub loc: String,
}

/// Someone's word for what an unresolved call does.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Trust {
    /// Where it is written.
    #[serde(default)]
    pub loc: String,
    /// What the call does.
    pub effects: EffectSet,
    /// Why that can be believed.
    pub because: String,
    /// The one API that it speaks for; with none, every unresolved call of the node.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub api: Option<String>,
}

/// The way from a parameter to a path, command, host or SQL string.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Flow {
    /// The effect of the call that takes the value.
    pub effect: Effect,
    /// The function called.
    pub api: String,
    /// The functions that the value passes through, outermost first. The last makes the call.
    pub steps: Vec<FlowStep>,
}

/// One function of a [`Flow`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FlowStep {
    /// Its name.
    #[serde(rename = "fn")]
    pub function: String,
    /// The parameter that brings the value.
    pub parameter: String,
    /// Whether the value is a field of that parameter.
    #[serde(default, skip_serializing_if = "is_default")]
    pub field: bool,
    /// Where it passes the value on.
    #[serde(default)]
    pub loc: String,
}

impl CallGraph {
    /// Whether any function has a [`Promise`] or a [`Trust`].
    pub fn is_annotated(&self) -> bool {
        self.declared.values().any(|declared| declared.bound.is_some() || !declared.trusts.is_empty())
    }
}

impl GraphBuilder {
    /// Records what the source says of `node`, in place of anything said before.
    pub fn declare(&mut self, node: NodeId, declarations: Declarations) {
        if !is_default(&declarations) {
            self.graph.declared.insert(node.0, declarations);
        }
    }

    /// Replaces the direct `Unknown` of each trusted node. Other callers share its external
    /// nodes, so it gets copies of those, without their `Unknown`.
    pub(super) fn apply_trusts(&mut self) {
        let trusted: FxHashMap<u32, Vec<Trust>> = (self.graph.declared.iter())
            .filter(|(_, declared)| !declared.trusts.is_empty())
            .map(|(&node, declared)| (node, declared.trusts.clone()))
            .collect();
        if trusted.is_empty() {
            return;
        }
        let trust_for = |node: u32, api: Option<&str>| {
            let trusts = trusted.get(&node)?;
            let named = trusts.iter().find(|trust| trust.api.as_deref() == api);
            named.or_else(|| trusts.iter().find(|trust| trust.api.is_none()))
        };
        let mut vouched = Vec::new();
        self.sites.retain(|(node, site)| {
            let trust = trust_for(*node, Some(self.names.get(site.api))).filter(|_| site.mark() == Mark::Unknown);
            vouched.extend(trust.map(|trust| (*node, trust, site.api, site.spot)));
            trust.is_none()
        });
        let doubtful = self.doubtful_externals();
        let (edges, sites) = self.by_node();
        let (mut copies, mut pending) = (FxHashMap::default(), Vec::new());
        let mut copy_of = |builder: &mut GraphBuilder, pending: &mut Vec<(u32, u32)>, node: u32| {
            *copies.entry(node).or_insert_with(|| {
                let copy = builder.graph.nodes.len() as u32;
                builder.graph.nodes.push(builder.graph.nodes[node as usize]);
                builder.declare(NodeId(copy), builder.graph.declared.get(&node).cloned().unwrap_or_default());
                pending.push((node, copy));
                copy
            })
        };
        for at in 0..self.edges.len() {
            let (from, to, edge) = self.edges[at];
            if let Some(trust) = trust_for(from, None).filter(|_| doubtful.contains(&to)) {
                vouched.push((from, trust, self.graph.nodes[to as usize].name, edge.spot));
                self.edges[at].1 = copy_of(self, &mut pending, to);
            }
        }
        while let Some((node, copy)) = pending.pop() {
            let known = sites.of(node).iter().filter(|site| site.mark() != Mark::Unknown);
            self.sites.extend(known.map(|site| (copy, *site)));
            for &(to, edge) in edges.of(node) {
                let to = if doubtful.contains(&to) { copy_of(self, &mut pending, to) } else { to };
                self.edges.push((copy, to, edge));
            }
        }
        for (node, trust, api, spot) in vouched {
            for effect in trust.effects.with_implied().effects() {
                // Nobody has said where it goes, or how often.
                let mut record = SiteRecord::new(effect.into(), None, SiteRecord::REPEATS);
                (record.api, record.spot) = (api, spot);
                let origin = if effect.surface().is_some() { "a trusted call" } else { "" };
                self.push_site(NodeId(node), record, &[""; 0], origin);
            }
        }
    }

    fn by_node(&self) -> (Lists<(u32, EdgeRecord)>, Lists<SiteRecord>) {
        let nodes = self.graph.nodes.len();
        let edges = Lists::group(nodes, self.edges.iter().map(|&(from, to, edge)| (from, (to, edge))));
        (edges, Lists::group(nodes, self.sites.iter().copied()))
    }

    /// The external nodes that reach an `Unknown` through external nodes only.
    fn doubtful_externals(&self) -> FxHashSet<u32> {
        let nodes = &self.graph.nodes;
        let edges = self.edges.iter().filter(|edge| (edge.1 as usize) < nodes.len());
        let callers = Lists::group(nodes.len(), edges.map(|&(from, to, _)| (to, from)));
        let unknown = self.sites.iter().filter(|(_, site)| site.mark() == Mark::Unknown);
        let (mut pending, mut found): (Vec<u32>, _) = (unknown.map(|(node, _)| *node).collect(), FxHashSet::default());
        while let Some(node) = pending.pop() {
            if nodes[node as usize].function == NO_FUNCTION && found.insert(node) {
                pending.extend(callers.of(node));
            }
        }
        found
    }
}

impl EffectSet {
    /// With `Net` if it has `Llm`, which never comes without.
    pub(crate) fn with_implied(self) -> EffectSet {
        if self.contains(Effect::Llm) { self | Effect::Net.into() } else { self }
    }
}
