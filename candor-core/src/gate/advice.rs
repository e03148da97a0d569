//! Questions about a policy that pass no verdict: `whatif` and `unverified`.

use schemars::JsonSchema;
use serde::Serialize;

use super::waivers::View;
use super::{Gate, Outcome, RuleText, Unevaluated, Unverified};
use crate::policy::{Policy, Rule, RuleKind};
use crate::query::QueryError;
use crate::solve::Facts;
use crate::{Analysis, Caveats, Effect, EffectSet, FunctionRef, Mark, ReasonClass};

/// Advice under a policy.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Advice<'a, T> {
    /// The advice; absent when the policy has no rules.
    #[serde(flatten)]
    #[schemars(with = "T")]
    pub answer: Option<T>,
    /// Whether nothing was found. Absent when that cannot be told, so that advice is never more
    /// hopeful than the gate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ok: Option<bool>,
    /// Rules that could not be decided.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unevaluated: Vec<Unevaluated>,
    /// Rules with a scope that matches nothing, where that stops the gate.
    #[serde(rename = "zeroMatch", skip_serializing_if = "Vec::is_empty")]
    pub zero_match: Vec<RuleText<'a>>,
    /// Why the answer may be short.
    #[serde(flatten)]
    pub caveats: &'a Caveats,
    /// How a caller that treats findings as failures should end.
    #[serde(skip)]
    pub outcome: Outcome,
}

impl<'a, T> Advice<'a, T> {
    pub(super) fn new(analysis: &'a Analysis, answer: T, found: bool) -> Advice<'a, T> {
        let caveats = analysis.caveats();
        let outcome = if found { Outcome::Violated } else { Outcome::Passed };
        let ok = (!caveats.incomplete).then_some(!found);
        Advice { answer: Some(answer), ok, unevaluated: Vec::new(), zero_match: Vec::new(), caveats, outcome }
    }

    pub(super) fn without_rules(analysis: &'a Analysis, policy: &Policy) -> Advice<'a, T> {
        let unevaluated = vec![Unevaluated::whole(policy)];
        Advice {
            answer: None,
            ok: None,
            unevaluated,
            zero_match: Vec::new(),
            caveats: analysis.caveats(),
            outcome: Outcome::Undecided,
        }
    }

    /// Takes on whatever doubt `gate` has.
    pub(super) fn doubting(mut self, gate: Gate<'a>, analysis: &'a Analysis) -> Advice<'a, T> {
        let (outcome, doubtful) = match (Gate { skip_findings: true, ..gate }).judge(analysis) {
            Ok(verdict) => {
                let doubtful = verdict.incomplete || !verdict.unevaluated.is_empty();
                self.zero_match =
                    verdict.zero_match.iter().filter(|_| verdict.incomplete).map(|row| row.rule).collect();
                self.unevaluated.clone_from(&verdict.unevaluated);
                (verdict.outcome(), doubtful)
            }
            Err(refusal) => {
                self.unevaluated = refusal.unevaluated;
                (Outcome::Undecided, true)
            }
        };
        self.ok = self.ok.filter(|_| !doubtful);
        if outcome == Outcome::Undecided || doubtful && self.outcome == Outcome::Passed {
            self.outcome = Outcome::Undecided;
        }
        self
    }
}

/// The answer of [`whatif`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WhatIf<'a> {
    /// The functions that matched.
    pub of: Vec<FunctionRef<'a>>,
    /// The effect that they would gain.
    pub effect: Mark,
    /// Those functions, and all that would inherit it.
    pub affected: Vec<FunctionRef<'a>>,
    /// The first rule that each would break.
    pub violations: Vec<Breach<'a>>,
    /// The `allow`, `never` and `limit` rules that would apply. They depend on the code written.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub depends_on: Vec<RuleText<'a>>,
}

/// A rule that a function would break.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Breach<'a> {
    /// The function.
    #[serde(rename = "fn")]
    pub function: FunctionRef<'a>,
    /// The rule.
    pub rule: RuleText<'a>,
    /// The assumption under which a filtered rule fires.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conditional: Option<String>,
}

/// Which rules would break if the functions that `name` matches gained `effect`.
pub fn whatif<'a>(
    analysis: &'a Analysis,
    policy: Option<&'a Policy>,
    name: &str,
    effect: Mark,
) -> Result<Advice<'a, WhatIf<'a>>, QueryError> {
    if !analysis.has_callgraph() || analysis.skipped_calls() {
        return Err(QueryError::NoCallgraph);
    }
    let of = analysis.find(name)?;
    if let Some(policy) = policy.filter(|policy| !policy.has_rules()) {
        return Ok(Advice::without_rules(analysis, policy));
    }
    let rules = policy.iter().flat_map(|policy| &policy.rules);
    let mut marks = EffectSet::from(effect);
    if effect == Effect::Llm.into() {
        marks.insert(Effect::Net);
    }
    let (mut violations, mut depends_on) = (Vec::new(), Vec::new());
    for mark in marks.iter() {
        let waives = |kind: &RuleKind, f| matches!(kind, RuleKind::Waive { effects, scope, .. } if effects.contains(mark) && scope.contains(f));
        let sources: Vec<_> =
            of.iter().copied().filter(|&f| !rules.clone().any(|rule| waives(&rule.kind, f))).collect();
        let in_program = analysis.with_callers(&sources);
        for rule in rules.clone() {
            let Ok(ground) = analysis.ground(rule) else { continue };
            let outside_ports = sources.iter().copied().filter(|&f| !rule.via.iter().any(|port| port.contains(f)));
            let elsewhere =
                (!std::ptr::eq(ground, analysis)).then(|| ground.with_callers(&Vec::from_iter(outside_ports)));
            let reached = elsewhere.as_ref().unwrap_or(&in_program);
            let (terms, candidates) = match (&rule.kind, rule.kind.denial()) {
                (_, Some((terms, _))) => (terms, reached),
                (RuleKind::Confine { terms, .. }, _) => (terms.clone(), &sources),
                (
                    RuleKind::Allow { operations, .. }
                    | RuleKind::Never { operations, .. }
                    | RuleKind::Limit { operations, .. },
                    _,
                ) => {
                    let applies = mark == operations.effect.into() && reached.iter().any(|&f| rule.kind.governs(f));
                    depends_on.extend(applies.then_some(RuleText(rule)));
                    continue;
                }
                _ => continue,
            };
            let filter = terms.condition(mark);
            let conditional = (!filter.is_empty()).then(|| format!("if the new {mark} is {filter}"));
            let broken = candidates.iter().filter(|&&f| terms.effects.contains(mark) && rule.kind.governs(f));
            violations.extend(broken.map(|&function| Breach {
                function,
                rule: RuleText(rule),
                conditional: conditional.clone(),
            }));
        }
    }
    violations.sort_by_key(|breach| (breach.function, breach.conditional.is_some(), breach.rule.0.line.number));
    violations.dedup_by_key(|breach| breach.function);
    let found = !violations.is_empty();
    let answer = WhatIf { affected: analysis.with_callers(&of), of, effect, violations, depends_on };
    let mut advice = Advice::new(analysis, answer, found);
    let is_relevant = |rule: &&Rule| rule.kind.denial().is_some_and(|(terms, _)| terms.effects.intersects(marks));
    advice.unevaluated.extend(rules.filter(is_relevant).filter_map(|rule| analysis.without_ground(rule)));
    if !found && !advice.unevaluated.is_empty() {
        (advice.ok, advice.outcome) = (None, Outcome::Undecided);
    }
    Ok(Advice { ok: advice.ok.filter(|_| policy.is_some()), ..advice })
}

/// The answer of [`Gate::unverified`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct UnverifiedList<'a> {
    /// The functions, sorted.
    pub unverified: Vec<Unverified<'a>>,
}

impl<'a> Gate<'a> {
    /// The functions that pass the policy only as far as their calls could be resolved, and that
    /// reach a reason in one of `classes`. Those that a filter could not be decided for are always listed.
    pub fn unverified(self, analysis: &'a Analysis, classes: &[ReasonClass]) -> Advice<'a, UnverifiedList<'a>> {
        self.advise(analysis, |view, policy| {
            let mut trial = super::Trial::new(view, false);
            trial.apply(policy);
            // A function whose reasons are missing may be of any class.
            let wanted = classes.iter().map(|&class| Facts::reason(class)).collect::<Facts>() | Facts::REASONS_MISSING;
            let facts = |f: FunctionRef<'_>| if std::ptr::eq(f.analysis, analysis) { view.facts(f) } else { f.facts() };
            trial.unverified.retain(|row| row.why.is_some() || facts(row.function).meets(wanted));
            (!trial.unverified.is_empty(), UnverifiedList { unverified: trial.unverified })
        })
    }

    /// `ask` returns whether it found anything, and its answer.
    pub(super) fn advise<T>(
        self,
        analysis: &'a Analysis,
        ask: impl FnOnce(&View<'a>, &'a Policy) -> (bool, T),
    ) -> Advice<'a, T> {
        let Some(policy) = self.policy.filter(|policy| policy.has_rules()) else {
            return Advice::without_rules(analysis, self.policy.unwrap_or(&Policy::default()));
        };
        let (found, answer) = ask(&View::new(analysis, Some(policy)), policy);
        Advice::new(analysis, answer, found).doubting(self, analysis)
    }
}
