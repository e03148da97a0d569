//! Where a denied effect should move: `fix` and `fix-gate`.

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::Serialize;

use super::waivers::View;
use super::{Advice, Gate, RuleText};
use crate::analysis::Walker;
use crate::json::is_default;
use crate::policy::{Policy, Rule};
use crate::query::QueryError;
use crate::{Analysis, EffectSet, FunctionRef, Mark};

/// Each plan can name most of the program, so planning stops after this many nodes.
const PLANNING_BUDGET: usize = 3_000_000;

/// How to take an effect out of a layer that may not have it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Plan<'a> {
    /// The function that may not have the effect.
    #[serde(rename = "fn")]
    pub function: FunctionRef<'a>,
    /// The effect.
    pub effect: Mark,
    /// The scope of the rule that it breaks.
    pub layer: &'a str,
    /// That rule.
    #[schemars(skip_serializing_if = "extension")]
    pub rule: RuleText<'a>,
    /// The functions below it that perform the effect themselves.
    pub site: Vec<FunctionRef<'a>>,
    /// The denied functions met when climbing from the sites.
    pub denied_span: Vec<FunctionRef<'a>>,
    /// The first allowed functions met when climbing from the sites.
    pub hoist_to: Vec<FunctionRef<'a>>,
    /// The allowed functions above those.
    pub hoist_higher: Vec<FunctionRef<'a>>,
    /// Whether `hoistTo` is not empty and no denied function calls into it.
    pub clean_hoist: bool,
    /// The denied functions met when climbing from the function itself: those that would take the
    /// result as a parameter.
    #[schemars(skip_serializing_if = "extension")]
    pub pass_through: Vec<FunctionRef<'a>>,
    /// The first allowed functions met when climbing from the function itself. Unlike `hoistTo`,
    /// this never holds a helper that lies between the layer and the site.
    #[schemars(skip_serializing_if = "extension")]
    pub perform_in: Vec<FunctionRef<'a>>,
    /// Other engines' suggestion for relaxing the policy. To do that, edit `rule` instead.
    pub policy_alternative: String,
}

/// The answer of [`fix`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Fix<'a> {
    /// The function breaks a rule.
    Crossing {
        /// Always true.
        crossing: bool,
        /// What to do.
        #[serde(flatten)]
        plan: Box<Plan<'a>>,
    },
    /// There is nothing to fix.
    Nothing {
        /// Always false.
        crossing: bool,
        /// The function.
        #[serde(rename = "fn")]
        function: FunctionRef<'a>,
        /// The effect.
        effect: Mark,
        /// Why not.
        reason: NoCrossing,
    },
}

/// Why there is nothing to fix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum NoCrossing {
    /// No `deny` or `pure` rule forbids the function this effect.
    NotForbidden,
    /// The function does not have it.
    DoesNotPerform,
}

/// Where `effect` should move, so that the function that `name` matches no longer breaks a rule.
pub fn fix<'a>(
    analysis: &'a Analysis,
    policy: &'a Policy,
    name: &str,
    effect: Mark,
) -> Result<Advice<'a, Fix<'a>>, QueryError> {
    let function = analysis.find_namesakes(name, effect.into())?[0];
    let advice = Gate { allow_unmatched: true, ..Gate::policy(policy) }.advise(analysis, |view, policy| {
        let reason = if function.facts().has(effect) { NoCrossing::NotForbidden } else { NoCrossing::DoesNotPerform };
        let mut found = None;
        view.each_ground(policy, |view, rules| {
            let (mut planner, function) = (Planner::new(view, rules, effect), view.analysis.at(function.id));
            if let Some(rule) = planner.denied[function.id as usize].filter(|_| found.is_none()) {
                let sites = planner.sites(function);
                found = Some(Fix::Crossing { crossing: true, plan: Box::new(planner.plan(function, rule, &sites)) });
            }
        });
        let answer = found.unwrap_or(Fix::Nothing { crossing: false, function, effect, reason });
        (false, answer)
    });
    Ok(Advice { ok: None, ..advice })
}

/// The answer of [`Gate::remedies`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Remedies<'a> {
    /// A plan for each distinct effect, layer and set of sites.
    pub remedies: Vec<Plan<'a>>,
    /// How many violations were left without a plan, in a program with too many.
    #[serde(skip_serializing_if = "is_default")]
    pub omitted: usize,
}

impl<'a> Gate<'a> {
    /// A plan for everything that breaks a `deny` or `pure` rule.
    pub fn remedies(self, analysis: &'a Analysis) -> Advice<'a, Remedies<'a>> {
        self.advise(analysis, |view, policy| {
            let mut all = Remedies { remedies: Vec::new(), omitted: 0 };
            view.each_ground(policy, |view, rules| {
                let denied: EffectSet =
                    rules.iter().filter_map(|rule| rule.kind.denial()).map(|(terms, _)| terms.effects).collect();
                let present: EffectSet = view.rows.full.iter().map(|facts| facts.effects()).collect();
                let marks = denied & present;
                for mark in marks.iter() {
                    Planner::new(view, rules, mark).plan_all(PLANNING_BUDGET / marks.len(), &mut all);
                }
            });
            (!all.remedies.is_empty(), all)
        })
    }
}

struct Planner<'a, 'v> {
    view: &'v View<'a>,
    effect: Mark,
    /// By function: the first rule that it breaks with this effect.
    denied: Vec<Option<&'a Rule>>,
    walker: Walker<'a>,
    visited: usize,
}

/// The nodes that a climb went through, and those that it stopped at.
struct Ascent {
    through: Vec<u32>,
    stops: Vec<u32>,
}

impl<'a, 'v> Planner<'a, 'v> {
    fn new(view: &'v View<'a>, rules: &[&'a Rule], effect: Mark) -> Planner<'a, 'v> {
        let rules: Vec<_> = rules.iter().filter_map(|&rule| Some((rule, rule.kind.denial()?))).collect();
        let broken = |function| {
            let facts = Some(view.facts(function)).filter(|facts| facts.has(effect))?;
            rules
                .iter()
                .find(|(_, (terms, scope))| terms.fired(facts).contains(effect) && scope.contains(function))
                .map(|&(rule, _)| rule)
        };
        Planner {
            view,
            effect,
            denied: view.analysis.functions().map(broken).collect(),
            walker: Walker::new(view.analysis),
            visited: 0,
        }
    }

    fn plan_all(&mut self, budget: usize, all: &mut Remedies<'a>) {
        let mut planned = FxHashSet::default();
        for function in self.view.analysis.select(|function| self.denied[function.id as usize].is_some()) {
            let Some(rule) = self.denied[function.id as usize] else {
                continue;
            };
            if self.visited > budget {
                all.omitted += 1;
                continue;
            }
            let sites = self.sites(function);
            let owners: Vec<u32> =
                self.view.analysis.owners(sites.iter().copied()).iter().map(|site| site.id).collect();
            if planned.insert((layer(rule), owners)) {
                all.remedies.push(self.plan(function, rule, &sites));
            }
        }
    }

    /// The workspace nodes below `function` where the effect arises.
    fn sites(&mut self, function: FunctionRef<'a>) -> Vec<u32> {
        let (solution, effect) = (&self.view.solution, self.effect);
        let mut below = self.walker.descend(function.nodes(), |node| solution.full[node as usize].has(effect));
        self.visited += below.len();
        below.retain(|&node| !self.view.analysis.graph.is_external(node) && solution.own[node as usize].has(effect));
        below
    }

    fn plan(&mut self, function: FunctionRef<'a>, rule: &'a Rule, sites: &[u32]) -> Plan<'a> {
        let analysis = self.view.analysis;
        let hoist = self.ascend(sites, true);
        let higher = self.ascend(&hoist.stops, false);
        let own_nodes: Vec<u32> =
            function.nodes().filter(|&node| self.view.solution.full[node as usize].has(self.effect)).collect();
        let lift = self.ascend(&own_nodes, true);
        let denied_among = |nodes: Vec<u32>| {
            let mut functions = analysis.owners(nodes);
            functions.retain(|function| self.denied[function.id as usize].is_some());
            functions
        };
        let hoist_to = analysis.owners(hoist.stops);
        let mut hoist_higher = analysis.owners(higher.through);
        hoist_higher.retain(|function| hoist_to.binary_search(function).is_err());
        Plan {
            function,
            effect: self.effect,
            layer: layer(rule),
            rule: RuleText(rule),
            site: analysis.owners(sites.iter().copied()),
            denied_span: denied_among(hoist.through),
            clean_hoist: !hoist_to.is_empty() && higher.stops.is_empty(),
            hoist_to,
            hoist_higher,
            pass_through: denied_among(lift.through),
            perform_in: analysis.owners(lift.stops),
            policy_alternative: format!("allow {} {}", self.effect, layer(rule)).trim_end().into(),
        }
    }

    /// Climbs from `seeds` through the functions that are denied, or with `denied` false through
    /// those that are not, and stops at the first of the other kind.
    fn ascend(&mut self, seeds: &[u32], denied: bool) -> Ascent {
        let analysis = self.view.analysis;
        let own: FxHashSet<u32> = seeds.iter().filter_map(|&node| analysis.graph.owner(node)).collect();
        let has_effect = |node: u32| self.view.solution.full[node as usize].has(self.effect);
        let passes = |node: u32| {
            analysis
                .graph
                .owner(node)
                .is_none_or(|id| self.denied[id as usize].is_some() == denied || own.contains(&id))
        };
        let through = self.walker.climb(seeds.iter().copied(), |node| has_effect(node) && passes(node));
        let callers = through.iter().flat_map(|&node| analysis.callers.of(node)).copied();
        let stops = callers.filter(|&node| has_effect(node) && !passes(node)).collect();
        self.visited += through.len();
        Ascent { through, stops }
    }
}

fn layer(rule: &Rule) -> &str {
    rule.kind.scopes().first().map_or("", |scope| scope.as_str())
}
