//! Findings: violations grouped by the line that causes them.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Code, RuleText};
use crate::analysis::{Descent, Trail, Walker, flags};
use crate::policy::Rule;
use crate::{Analysis, Chain, FunctionRef, Place};

/// Counting who inherits each cause is quadratic at worst, so it stops after this many nodes.
const TRACING_BUDGET: usize = 5_000_000;

/// One line of source that breaks the gate, however many functions it does so for.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding<'a> {
    /// The kind of breach.
    #[schemars(with = "String")]
    pub code: Code,
    /// What is wrong.
    pub message: String,
    /// What else is wrong with the same line, such as further effects of one call.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<String>,
    /// The function that holds the line.
    #[serde(rename = "fn")]
    pub function: FunctionRef<'a>,
    /// The line; for reports, where the function is defined.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loc: Option<Place<'a>>,
    /// The rules that it breaks; none for a gain over the baseline.
    pub rules: Vec<RuleText<'a>>,
    /// The calls from the nearest function that a rule protects, through the line, to the API.
    pub chain: Chain<'a>,
    /// The other functions that fail because of it; absent in a program with too many to trace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inheritors: Option<Vec<FunctionRef<'a>>>,
    /// The builds that have it, when several were judged.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub builds: Vec<&'a str>,
    /// What to do about it.
    pub help: String,
}

/// One rule's breach, to be traced to its causes.
pub(super) struct Case<'a, 'c> {
    pub(super) code: Code,
    pub(super) rule: Option<&'a Rule>,
    /// The functions that break the rule.
    pub(super) offenders: &'c [FunctionRef<'a>],
    /// Words the message, given the offender at the head of a chain.
    pub(super) message: &'c dyn Fn(FunctionRef<'a>, &Chain<'a>) -> String,
    pub(super) help: &'c str,
}

pub(super) struct Findings<'a> {
    pub(super) analysis: &'a Analysis,
    by_cause: BTreeMap<(Option<Place<'a>>, FunctionRef<'a>, Code), Finding<'a>>,
    budget: usize,
}

impl<'a> Findings<'a> {
    pub(super) fn new(analysis: &'a Analysis) -> Findings<'a> {
        Findings { analysis, by_cause: BTreeMap::new(), budget: TRACING_BUDGET }
    }

    /// Adds a finding for each cause that an offender reaches through nodes that pass `admit`.
    /// Returns the offenders that reach none.
    pub(super) fn trace(
        &mut self,
        case: &Case<'a, '_>,
        trail: &Trail<'a>,
        admit: impl Fn(u32) -> bool,
    ) -> Vec<FunctionRef<'a>> {
        let (analysis, graph) = (self.analysis, &self.analysis.graph);
        let mut walker = Walker::new(analysis);
        let tainted = flags(graph.nodes.len(), walker.climb(trail.cause_nodes(), &admit));
        let offends = flags(graph.functions.len(), case.offenders.iter().map(|function| function.id));
        let starts = case.offenders.iter().flat_map(|function| function.nodes()).filter(|&node| tainted[node as usize]);
        let descent = Descent::new(analysis, starts, |_, to| tainted[to as usize] && admit(to));
        let mut instances: FxHashMap<_, Vec<u32>> = FxHashMap::default();
        for &cause in &trail.causes {
            instances.entry((graph.owner(cause.node), analysis.spot(cause))).or_default().push(cause.node);
        }
        for cause in trail.below(&descent) {
            let route = descent.route(cause.node);
            let owners =
                [route.first().map_or(cause.node, |&(node, _)| node), cause.node].map(|node| graph.owner(node));
            let [Some(head), Some(holder)] = owners else {
                continue;
            };
            let spot = analysis.spot(cause);
            let inheritors = (self.budget > 0).then(|| {
                let seeds = instances[&(Some(holder), spot)].iter().copied();
                let nodes = walker.climb(seeds, |node| descent.cost(node).is_some() && admit(node));
                self.budget = self.budget.saturating_sub(nodes.len());
                let ids = nodes.into_iter().filter_map(|node| graph.owner(node));
                analysis.sorted(ids.filter(|&id| offends[id as usize] && id != head))
            });
            let chain = trail.chain(&route, cause);
            self.add(case, analysis.at(head), (analysis.at(holder), graph.place(spot)), chain, inheritors);
        }
        case.offenders.iter().copied().filter(|function| !function.nodes().any(|node| tainted[node as usize])).collect()
    }

    /// Adds a finding at each offender's definition, for when no line can be blamed.
    pub(super) fn blame_functions(&mut self, case: &Case<'a, '_>) {
        for &function in case.offenders {
            self.add(case, function, (function, function.place()), Chain::default(), Some(Vec::new()));
        }
    }

    pub(super) fn add(
        &mut self,
        case: &Case<'a, '_>,
        head: FunctionRef<'a>,
        (function, loc): (FunctionRef<'a>, Option<Place<'a>>),
        chain: Chain<'a>,
        inheritors: Option<Vec<FunctionRef<'a>>>,
    ) {
        let message = (case.message)(head, &chain);
        let same_head = |finding: &Finding<'_>| finding.chain.hops.first().is_none_or(|hop| hop.name == head.name());
        // `send().await` is one gain, though two calls.
        let line = loc.map(|loc| if case.code == Code::Gain { Place { column: 0, ..loc } } else { loc });
        let finding = self.by_cause.entry((line, function, case.code)).or_insert_with(|| Finding {
            code: case.code,
            message: message.clone(),
            also: Vec::new(),
            function,
            loc,
            rules: Vec::new(),
            chain,
            inheritors: Some(Vec::new()),
            builds: Vec::new(),
            help: case.help.into(),
        });
        // A route can gain more by a line than any function does, through the work that it triggers.
        let is_news = |told: &String| if same_head(finding) { *told != message } else { deed(told) != deed(&message) };
        let may_add = same_head(finding) || (head.is_route() && case.code == Code::Gain);
        if may_add && finding.also.iter().chain([&finding.message]).all(is_news) {
            finding.also.push(message);
        }
        let is_new = |rule: &&Rule| !finding.rules.iter().any(|known| known.0.line == rule.line);
        finding.rules.extend(case.rule.filter(is_new).map(RuleText));
        let first = finding.chain.hops.first().map_or((head.name(), head.package()), |hop| (hop.name, hop.package));
        finding.inheritors = finding.inheritors.take().zip(inheritors).map(|(mut all, more)| {
            all.extend(more.into_iter().chain([head]).filter(|other| (other.name(), other.package()) != first));
            all.sort();
            all.dedup();
            all
        });
    }

    pub(super) fn finish(self) -> Vec<Finding<'a>> {
        self.by_cause.into_values().collect()
    }
}

/// A message without the name that it starts with.
fn deed(message: &str) -> &str {
    message.split_once("` ").map_or(message, |(_, deed)| deed)
}
