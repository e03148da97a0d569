//! A program as the rules see it: without what the waivers hide.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::rules::Trial;
use super::{Code, Unevaluated};
use crate::analysis::{Quarry, Trail, Walker};
use crate::graph::{SiteRecord, Sym};
use crate::names::Outside;
use crate::policy::{Policy, Rule, RuleKind};
use crate::solve::{Facts, Solution};
use crate::{Analysis, EffectSet, FunctionRef, Mark};

pub(super) struct View<'a> {
    pub(super) analysis: &'a Analysis,
    /// The policy whose waivers apply.
    pub(super) policy: Option<&'a Policy>,
    pub(super) solution: Cow<'a, Solution>,
    pub(super) rows: Cow<'a, Solution>,
    /// The waivers whose reach could not be worked out.
    pub(super) unevaluated: Vec<Unevaluated>,
    waivers: Vec<Waiver<'a>>,
    hidden_at: FxHashMap<u32, EffectSet>,
    hidden_apis: FxHashMap<Sym, EffectSet>,
}

struct Waiver<'a> {
    rule: &'a Rule,
    effects: EffectSet,
    /// Its `nodes` hold those of the workspace too.
    covers: Outside,
}

impl<'a> View<'a> {
    pub(super) fn new(analysis: &'a Analysis, policy: Option<&'a Policy>) -> View<'a> {
        let mut view = View {
            analysis,
            policy,
            solution: Cow::Borrowed(&analysis.solution),
            rows: Cow::Borrowed(&analysis.rows),
            unevaluated: Vec::new(),
            waivers: Vec::new(),
            hidden_at: FxHashMap::default(),
            hidden_apis: FxHashMap::default(),
        };
        let (mut waived, mut hidden_everywhere) = (EffectSet::EMPTY, EffectSet::EMPTY);
        for rule in policy.iter().flat_map(|policy| &policy.rules) {
            let RuleKind::Waive { effects, ref scope, .. } = rule.kind else {
                continue;
            };
            let mut covers = analysis.outside(scope);
            covers.nodes.extend(analysis.functions().filter(|&f| scope.contains(f)).flat_map(FunctionRef::nodes));
            waived |= effects;
            if covers.is_empty() && analysis.is_from_reports() {
                // It may name a dependency, so no violation of its effects is certain.
                let why = "reports do not say where in a dependency an effect arises; gate a scan instead";
                view.unevaluated.push(Unevaluated::new(rule, why));
                hidden_everywhere |= effects;
                continue;
            }
            covers.nodes.iter().for_each(|&node| *view.hidden_at.entry(node).or_default() |= effects);
            covers.apis.iter().for_each(|&api| *view.hidden_apis.entry(api).or_default() |= effects);
            view.waivers.push(Waiver { rule, effects, covers });
        }
        if !waived.is_empty() {
            let solution = view.solve(waived, hidden_everywhere);
            view.rows = Cow::Owned(solution.by_function(&analysis.nodes));
            view.solution = Cow::Owned(solution);
        }
        view
    }

    pub(super) fn facts(&self, function: FunctionRef<'_>) -> Facts {
        self.rows.full[function.id as usize]
    }

    /// Whether `mark` counts where it arises at `node`.
    pub(super) fn counts_at(&self, node: u32, mark: Mark) -> bool {
        !self.hidden_at.get(&node).is_some_and(|hidden| hidden.contains(mark))
    }

    /// The facts of a site, unless a waiver names its API.
    pub(super) fn site_facts(&self, node: u32, site: &SiteRecord) -> Facts {
        let hidden = self.hidden_apis.get(&site.api).is_some_and(|hidden| hidden.contains(site.mark()));
        self.analysis.site_facts(node, site).when(!hidden)
    }

    /// The lines that lead to a site of `mark` that counts and that passes `test`.
    pub(super) fn trail(&self, mark: Mark, test: impl Fn(&SiteRecord, Facts) -> bool) -> Trail<'a> {
        let site = &|node, site: &SiteRecord| {
            site.mark() == mark
                && Some(self.site_facts(node, site)).is_some_and(|facts| facts != Facts::NONE && test(site, facts))
        };
        Trail::new(self.analysis, Quarry { site, open: &|node| self.counts_at(node, mark), ..Quarry::NOTHING })
    }

    /// The waivers that no rule would miss: what they hide reaches no function that would then
    /// break a rule, or pass it unverified.
    pub(super) fn unused_waivers(&self, policy: &'a Policy, gate: &super::Gate<'a>) -> Vec<&'a Rule> {
        if self.waivers.is_empty() {
            return Vec::new();
        }
        let analysis = self.analysis;
        let bare = View::new(analysis, None);
        let mut trial = Trial::new(&bare, false);
        trial.apply(policy);
        trial.declarations(gate);
        // What a waiver hides can reach a route through a message.
        let analysis = if policy.rules.iter().any(Rule::is_of_routes) { analysis.service() } else { analysis };
        let mut complaints = vec![EffectSet::EMPTY; analysis.graph.functions.len()];
        for violation in trial.violations.iter().filter(|violation| violation.rule != Code::Gain) {
            complaints[violation.function.id as usize] |= violation.effects.known;
        }
        trial.unverified.iter().for_each(|row| complaints[row.function.id as usize].insert(Mark::Unknown));

        let mut walker = Walker::new(analysis);
        let mut matters = |covers: &Outside, mark: Mark| {
            let arises = |node: &u32| covers.nodes.contains(node) && analysis.solution.own[*node as usize].has(mark);
            let site = &|_, site: &SiteRecord| site.mark() == mark && covers.apis.contains(&site.api);
            let trail = Trail::new(analysis, Quarry { site, ..Quarry::NOTHING });
            let seeds = trail.cause_nodes().chain(covers.nodes.iter().copied().filter(arises));
            let reached = walker.climb(seeds, |_| true).into_iter().filter_map(|node| analysis.graph.owner(node));
            reached.into_iter().any(|id| complaints[id as usize].contains(mark))
        };
        let unused =
            self.waivers.iter().filter(|waiver| !waiver.effects.iter().any(|mark| matters(&waiver.covers, mark)));
        unused.map(|waiver| waiver.rule).collect()
    }

    fn solve(&self, waived: EffectSet, hidden_everywhere: EffectSet) -> Solution {
        let analysis = self.analysis;
        let hidden = |node| match self.hidden_at.get(&node).copied().unwrap_or_default() | hidden_everywhere {
            EffectSet::EMPTY => Facts::NONE,
            marks => Facts::about(marks),
        };
        let mut solution =
            Solution::new(&analysis.graph, &analysis.callers, |node, site| self.site_facts(node, site), hidden);
        // A report's word stands for all that is not waived, and a waiver can only take away.
        let waived = Facts::about(waived);
        for (new, old) in [(&mut solution.own, &analysis.solution.own), (&mut solution.full, &analysis.solution.full)] {
            new.iter_mut().zip(old).for_each(|(new, &old)| *new = (old - waived) | (old & *new));
        }
        solution
    }
}
