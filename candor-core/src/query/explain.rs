//! Why a function or a route has an effect: `explain`.

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::QueryError;
use crate::analysis::{Cause, Descent, Rank, RankedTrail, Running};
use crate::json::is_default;
use crate::{Analysis, Caveats, Chain, EdgeKind, EffectList, EffectSet, FunctionRef, Mark, Place};

/// The answer of [`explain`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Explanation<'a> {
    /// The function, or the route.
    #[serde(rename = "fn")]
    pub function: FunctionRef<'a>,
    /// Where it is defined.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loc: Option<Place<'a>>,
    /// Everything it does.
    pub inferred: EffectList,
    /// Why it has each effect that was asked about.
    pub effects: Vec<Because<'a>>,
    /// What workers do for the messages that it sends. That is no part of `inferred`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub triggered: Vec<Because<'a>>,
    /// Why the answer may be short.
    #[serde(flatten)]
    pub caveats: &'a Caveats,
}

/// Why a function has one effect.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Because<'a> {
    /// The effect.
    pub effect: Mark,
    /// Whether the function only hands over code that has it, and runs none.
    #[serde(rename = "handedOver", skip_serializing_if = "is_default")]
    pub handed_over: bool,
    /// How many lines of the workspace give the function this effect.
    pub lines: usize,
    /// A chain to each of the first of those lines, and on to the call that does it. Chains that run come first, a
    /// query before a connect, and drops come last.
    pub chains: Vec<Chain<'a>>,
}

/// Why the function that `name` matches, or a route such as `GET /orders`, has each of `effects`, with up to `chains`
/// chains for each.
pub fn explain<'a>(
    analysis: &'a Analysis,
    name: &str,
    effects: EffectSet,
    chains: usize,
) -> Result<Explanation<'a>, QueryError> {
    let namesakes = match analysis.find_routes(name) {
        Some(Ok(routes)) => routes,
        // In other languages a function's name can start with a `/`.
        Some(Err(error)) => analysis.find_namesakes(name, effects).map_err(|_| error)?,
        None => analysis.find_namesakes(name, effects)?,
    };
    let (function, mut inferred) = (namesakes[0], EffectList::default());
    namesakes.iter().for_each(|namesake| inferred.merge(&namesake.inferred()));
    let nodes: Vec<u32> = namesakes.iter().flat_map(|function| function.nodes()).collect();
    if function.route().is_some() {
        let is_own = |&effect: &Mark| Search::new(function.analysis, &nodes, effect).own(0).lines > 0;
        inferred.known = inferred.known.iter().filter(is_own).collect();
    }
    let running = Running::new(function.analysis);
    let runs: EffectSet = namesakes.iter().map(|&namesake| running.of(namesake)).collect();
    let own = |effect| Because {
        handed_over: !runs.contains(effect),
        ..Search::new(function.analysis, &nodes, effect).own(chains)
    };
    let mut triggered = Vec::new();
    if !analysis.graph.messages.is_empty() {
        let service = analysis.service();
        let reached: EffectSet = namesakes.iter().map(|namesake| service.at(namesake.id).facts().effects()).collect();
        triggered
            .extend((reached & effects).iter().map(|effect| Search::new(service, &nodes, effect).triggered(chains)));
        triggered.retain(|because| because.lines > 0);
    }
    Ok(Explanation {
        function,
        loc: function.place(),
        effects: (inferred.known & effects).iter().map(own).collect(),
        triggered,
        inferred,
        caveats: analysis.caveats(),
    })
}

/// The chains from some nodes to one effect.
struct Search<'a> {
    analysis: &'a Analysis,
    effect: Mark,
    ranked: RankedTrail<'a>,
    descent: Descent,
}

/// A line that was reached, with what it is sorted by.
struct Found {
    cause: Cause,
    rank: Rank,
    length: u64,
    /// Whether it was reached from a worker.
    in_worker: bool,
}

impl<'a> Search<'a> {
    fn new(analysis: &'a Analysis, nodes: &[u32], effect: Mark) -> Search<'a> {
        let descent = descend(analysis, nodes.iter().copied(), effect);
        Search { analysis, effect, ranked: RankedTrail::new(analysis, effect), descent }
    }

    fn below(&self, descent: &Descent, in_worker: bool) -> impl Iterator<Item = Found> {
        self.ranked.trail.causes.iter().filter_map(move |&cause| {
            let (rank, length) = descent.rank(cause.node)?;
            Some(Found { cause, rank: rank | self.ranked.rank(cause), length, in_worker })
        })
    }

    /// The chains that pass no message.
    fn own(&self, chains: usize) -> Because<'a> {
        let found = self.below(&self.descent, false).filter(|found| !found.rank.has(Rank::TRIGGERS));
        self.because(found.collect(), chains, |found| self.descent.route(found.cause.node))
    }

    /// The chains that pass one. A worker may reach the same line as the sender itself, so it has a search of its own.
    fn triggered(&self, chains: usize) -> Because<'a> {
        let graph = &self.analysis.graph;
        let mut senders: Vec<_> =
            graph.messages.iter().filter_map(|it| Some((self.descent.rank(it.from)?, it.from))).collect();
        senders.retain(|((rank, _), _)| !rank.has(Rank::TRIGGERS));
        senders.sort_unstable();
        senders.dedup();
        let mut messages = FxHashMap::default();
        for (_, from) in senders {
            let sent = graph.edges_of(from).filter(|&(edge, _)| graph.edges[edge as usize].kind() == EdgeKind::Message);
            for (edge, worker) in sent {
                messages.entry(worker).or_insert((from, edge));
            }
        }
        let workers = descend(self.analysis, messages.keys().copied(), self.effect);
        // A worker can lie outside the workspace, and then the line is that of the message.
        let sends = self.below(&self.descent, false).filter(|found| self.ranked.rank(found.cause).has(Rank::TRIGGERS));
        self.because(self.below(&workers, true).chain(sends).collect(), chains, |found| {
            if !found.in_worker {
                return self.descent.route(found.cause.node);
            }
            let onward = workers.route(found.cause.node);
            let message = messages[&onward.first().map_or(found.cause.node, |&(worker, _)| worker)];
            [self.descent.route(message.0), vec![message], onward].concat()
        })
    }

    fn because(&self, mut found: Vec<Found>, chains: usize, route: impl Fn(&Found) -> Vec<(u32, u32)>) -> Because<'a> {
        let line = |found: &Found| (self.analysis.graph.owner(found.cause.node), self.analysis.spot(found.cause));
        found.sort_by_key(|found| (line(found), found.rank, found.length));
        found.dedup_by_key(|found| line(found));
        found.sort_by_key(|found| (found.rank, found.length));
        let chains = found.iter().take(chains).map(|found| self.ranked.trail.chain(&route(found), found.cause));
        Because { effect: self.effect, handed_over: false, lines: found.len(), chains: chains.collect() }
    }
}

fn descend(analysis: &Analysis, starts: impl Iterator<Item = u32>, effect: Mark) -> Descent {
    let has_effect = |node: u32| analysis.solution.full[node as usize].has(effect);
    Descent::ranked(analysis, starts.filter(|&node| has_effect(node)), |_, to| has_effect(to))
}
