//! Expands nodes until nothing new comes of it.
//!
//! It works in waves: all nodes that are waiting are expanded, and only then are their results taken
//! in. So what happens to a node never depends on its place within its wave.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::expand::expand;
use super::expansion::Expansion;
use crate::link::dispatch::Erasures;
use crate::link::graph::{Code, Condition, Context, Edge, Graph, InstanceKey, Node};
use crate::link::ids::NodeId;
use crate::link::session::Session;
use crate::link::values::SUPPLIED;

/// How many nodes with known values there may be for each of the workspace's bodies, and for any program.
/// Each literal that a function passes on makes a node of every function after it, which is quadratic.
const CONTEXTS_PER_BODY: usize = 16;
const MIN_CONTEXTS: usize = 10_000;

/// Once those are spent, code that has this many nodes gets no more for new values.
const FEW_CONTEXTS: usize = 8;

/// A generic that has this many nodes for different types is making them up as it goes.
const MAX_INSTANCES: usize = 20_000;

pub struct Worklist<'t> {
    session: Session<'t>,
    pub graph: Graph<'t>,
    pub used_rows: Vec<bool>,
    /// Each node with its key's hash. A key is large, so only the node holds it.
    known: HashTable<(u64, NodeId)>,
    /// How many nodes each piece of code has, whatever its types.
    counts: FxHashMap<Code<'t>, usize>,
    contexts_left: usize,
    waiting: Vec<NodeId>,
    erasures: Erasures<'t>,
    /// The nodes that have looked erasures up under each name.
    readers: FxHashMap<&'t str, FxHashSet<NodeId>>,
}

impl<'t> Worklist<'t> {
    pub fn new(session: Session<'t>) -> Self {
        Self {
            session,
            graph: Graph::default(),
            used_rows: vec![false; session.rows.models.rows.len()],
            known: HashTable::new(),
            counts: FxHashMap::default(),
            contexts_left: MIN_CONTEXTS + CONTEXTS_PER_BODY * session.index.bodies.in_workspace().count(),
            waiting: Vec::new(),
            erasures: Erasures::default(),
            readers: FxHashMap::default(),
        }
    }

    pub fn has_node(&self, code: Code<'t>) -> bool {
        self.counts.contains_key(&code)
    }

    fn find(&self, key: &InstanceKey<'t>) -> Option<NodeId> {
        let hash = FxBuildHasher.hash_one(key);
        self.known.find(hash, |(other, node)| *other == hash && self.graph[*node].key == *key).map(|(_, node)| *node)
    }

    pub fn add(&mut self, key: InstanceKey<'t>) -> NodeId {
        if let Some(known) = self.find(&key) {
            return known;
        }
        let (node, function) = (NodeId(self.graph.nodes.len()), self.session.function_of(key.code));
        let hash = FxBuildHasher.hash_one(key);
        self.known.insert_unique(hash, (hash, node), |(hash, _)| *hash);
        self.graph.nodes.push(Node {
            key,
            function,
            glue_of: None,
            edges: Vec::new(),
            sites: Vec::new(),
            conditional: Vec::new(),
        });
        if !matches!(key.code, Code::Leaf(_)) {
            *self.counts.entry(family(key.code)).or_default() += 1;
            self.contexts_left = self.contexts_left.saturating_sub(usize::from(has_values(&key)));
            self.waiting.push(node);
        }
        node
    }

    /// Expands every node that is waiting, and those that they lead to.
    pub fn drain(&mut self) {
        let mut grown = FxHashSet::default();
        while !self.waiting.is_empty() {
            let wave = std::mem::take(&mut self.waiting);
            let expansions: Vec<_> =
                wave.iter().map(|node| expand(self.session, &self.erasures, self.graph[*node].key)).collect();
            let limits = self.limits(&expansions);
            for (node, expansion) in wave.into_iter().zip(expansions) {
                grown.extend(expansion.erasures.iter().filter_map(|erasure| self.erasures.add(*erasure)));
                self.take(node, expansion, &limits);
            }
            if self.waiting.is_empty() {
                self.waiting.extend(grown.drain().flat_map(|name| self.readers.remove(name)).flatten());
                self.waiting.sort_unstable();
                self.waiting.dedup();
            }
        }
    }

    fn take(&mut self, node: NodeId, expansion: Expansion<'t>, limits: &Limits<'t>) {
        let mut number = |key: InstanceKey<'t>| match self.find(&key) {
            Some(known) => known,
            None => self.add(limits.apply(self.session, key)),
        };
        let edge =
            |Edge { to, kind, via, binding, at, repeats }| Edge { to: number(to), kind, via, binding, at, repeats };
        // Collecting would reuse the list of keys, which is several times as large.
        let edges = expansion.edges.iter().copied().map(edge).collect();
        let condition = |(site, condition)| match condition {
            Condition::Impure(key) => (site, Condition::Impure(number(key))),
            Condition::DoesIo(unit) => (site, Condition::DoesIo(unit)),
        };
        let conditional = expansion.conditional.into_iter().map(condition).collect();
        expansion.roots.into_iter().for_each(|key| _ = number(key));
        let Node { key, function, .. } = self.graph[node];
        self.graph.nodes[node.0] = Node { key, function, glue_of: None, edges, sites: expansion.sites, conditional };
        expansion.rows.iter().for_each(|row| self.used_rows[row.0] = true);
        for name in expansion.reads {
            self.readers.entry(name).or_default().insert(node);
        }
    }

    /// Which code is to get no new nodes from this wave.
    fn limits(&self, expansions: &[Expansion<'t>]) -> Limits<'t> {
        let asked = expansions.iter().flat_map(|expansion| &expansion.edges).map(|edge| &edge.to);
        let is_limited = |key: &&InstanceKey<'t>| has_values(key) || has_types(key);
        let new: FxHashSet<_> = asked.filter(is_limited).filter(|key| self.find(key).is_none()).collect();
        let mut counts: FxHashMap<_, usize> = FxHashMap::default();
        for key in &new {
            let family = family(key.code);
            *counts.entry(family).or_insert_with(|| self.counts.get(&family).copied().unwrap_or(0)) += 1;
        }
        let over = |limit: usize| counts.iter().filter(|(_, count)| **count > limit).map(|(code, _)| *code).collect();
        let is_spent = new.iter().filter(|key| has_values(key)).count() > self.contexts_left;
        Limits { no_values: over(if is_spent { FEW_CONTEXTS } else { usize::MAX }), no_types: over(MAX_INSTANCES) }
    }
}

struct Limits<'t> {
    no_values: FxHashSet<Code<'t>>,
    no_types: FxHashSet<Code<'t>>,
}

impl<'t> Limits<'t> {
    /// The key to use in place of a new one. It knows less, and so never has fewer effects.
    fn apply(&self, session: Session<'t>, key: InstanceKey<'t>) -> InstanceKey<'t> {
        let (family, context) = (family(key.code), key.context);
        if has_types(&key) && self.no_types.contains(&family) {
            return InstanceKey::bare(Code::Unbounded);
        }
        if !self.no_values.contains(&family) {
            return key;
        }
        let context = match context.is_supplied() {
            true => {
                let arguments = session.index.terms.list(&vec![SUPPLIED; context.arguments.len()]);
                Context { arguments, supply: SUPPLIED, ..context.without_values() }
            }
            false => context.without_values(),
        };
        InstanceKey { context, ..key }
    }
}

fn has_values(key: &InstanceKey<'_>) -> bool {
    let Context { supply, handles, arguments, .. } = key.context;
    !(supply.is_empty() && handles.is_empty() && arguments.is_empty())
}

fn has_types(key: &InstanceKey<'_>) -> bool {
    !key.context.bindings.is_empty() || matches!(key.code, Code::Drop(_))
}

/// Code without the types that it is for.
fn family(code: Code<'_>) -> Code<'_> {
    match code {
        Code::Drop(ty) if ty.is_path() => Code::Drop(ty.base()),
        _ => code,
    }
}
