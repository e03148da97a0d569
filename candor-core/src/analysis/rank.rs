//! Which chain to an effect tells a reader most: a query before a connect, then what is only handed over, then a drop.

use std::collections::VecDeque;
use std::ops::BitOr;

use super::trail::Lead;
use super::{Analysis, Cause, Step, Trail};
use crate::graph::{Lists, SiteRecord};
use crate::solve::Facts;
use crate::{EdgeKind, Effect, Mark, names};

/// How the names of the network calls start that only prepare for a send.
const PREPARATIONS: [&str; 3] = ["connect", "lookup_host", "to_socket_addrs"];

/// What a chain passes on its way, as bits. The lowest is the best to show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank(pub(crate) u8);

impl Rank {
    /// It ends in a connect, or a step of a transaction.
    pub(crate) const PREPARES: Rank = Rank(1);
    pub(crate) const HANDS_OVER: Rank = Rank(2);
    pub(crate) const DROPS: Rank = Rank(4);
    const UNWINDS: Rank = Rank(8);
    pub(crate) const TRIGGERS: Rank = Rank(16);
    const COUNT: usize = 32;

    pub(crate) fn has(self, other: Rank) -> bool {
        self.0 & other.0 != 0
    }

    fn when(self, condition: bool) -> Rank {
        if condition { self } else { Rank::default() }
    }
}

impl BitOr for Rank {
    type Output = Rank;

    fn bitor(self, other: Rank) -> Rank {
        Rank(self.0 | other.0)
    }
}

impl Analysis {
    pub(crate) fn edge_rank(&self, from: u32, edge: u32) -> Rank {
        match self.graph.edges[edge as usize].kind() {
            EdgeKind::Call | EdgeKind::Dispatch => Rank::default(),
            EdgeKind::HandOver => Rank::HANDS_OVER.when(self.hands_over(from, edge)),
            EdgeKind::Drop => Rank::DROPS,
            EdgeKind::Unwind => Rank::DROPS | Rank::UNWINDS,
            EdgeKind::Message => Rank::TRIGGERS,
        }
    }

    fn site_rank(&self, node: u32, site: &SiteRecord) -> Rank {
        let prepares = match site.mark() {
            Mark::Effect(Effect::Db) => !self.site_facts(node, site).meets(Facts::query()),
            Mark::Effect(Effect::Net) => {
                PREPARATIONS.iter().any(|start| names::split(self.graph.text(site.api)).1.starts_with(start))
            }
            _ => false,
        };
        Rank::PREPARES.when(prepares)
            | Rank::HANDS_OVER.when(site.is(SiteRecord::HANDED_OVER))
            | Rank::DROPS.when(site.is(SiteRecord::ON_DROP))
    }
}

/// A trail to every site of an effect, on which each line leads to its best operation rather than its nearest.
pub(crate) struct RankedTrail<'a> {
    analysis: &'a Analysis,
    pub(crate) trail: Trail<'a>,
    /// By external node: the rank of the way on from it.
    ranks: Vec<Option<Rank>>,
}

impl<'a> RankedTrail<'a> {
    /// Linear time.
    pub(crate) fn new(analysis: &'a Analysis, mark: Mark) -> RankedTrail<'a> {
        let (graph, mut trail) = (&analysis.graph, Trail::to_sites(analysis, mark));
        let on_trail = |&node: &u32| trail.leads[node as usize] != Lead::Nowhere;
        let nodes: Vec<u32> = graph.node_ids().filter(on_trail).collect();
        let edges = nodes.iter().flat_map(|&from| graph.edges_of(from).map(move |(edge, to)| (to, (from, edge))));
        let incoming = Lists::group(graph.nodes.len(), Vec::from_iter(edges).iter().copied());
        let mut queues = vec![VecDeque::new(); Rank::COUNT];
        for &node in &nodes {
            for (at, site) in graph.sites_of(node).filter(|(_, site)| site.mark() == mark) {
                queues[usize::from(analysis.site_rank(node, site).0)].push_back((node, Lead::Site(at)));
            }
        }
        let mut ranks = vec![None; graph.nodes.len()];
        for rank in (0..Rank::COUNT as u8).map(Rank) {
            while let Some((node, lead)) = queues[usize::from(rank.0)].pop_front() {
                if ranks[node as usize].is_some() {
                    continue;
                }
                (ranks[node as usize], trail.leads[node as usize]) = (Some(rank), lead);
                for &(from, edge) in incoming.of(node) {
                    queues[usize::from((rank | analysis.edge_rank(from, edge)).0)].push_back((from, Lead::Edge(edge)));
                }
            }
        }
        RankedTrail { analysis, trail, ranks }
    }

    /// The rank of the chain that starts at the cause.
    pub(crate) fn rank(&self, Cause { node, step }: Cause) -> Rank {
        let graph = &self.analysis.graph;
        match step {
            Step::Site(site) => self.analysis.site_rank(node, &graph.sites.items[site as usize]),
            Step::Edge(edge) => {
                let onward = self.ranks[graph.callees.items[edge as usize] as usize];
                self.analysis.edge_rank(node, edge) | onward.unwrap_or_default()
            }
            Step::Traced { .. } => Rank::default(),
        }
    }
}
