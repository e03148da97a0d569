//! A parsed policy as JSON, for checking that engines read it alike.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Draft, Operations, ProblemKind, RuleKind, Terms};
use crate::{Access, Effect, EffectSet, NetClass, ReasonClass, Scope};

/// The rules of a [`Draft`] by kind, and its errors. `pure` is a `deny` with no effects.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Listing<'a> {
    deny: Vec<DenyRow<'a>>,
    allow: Vec<ValuesRow<'a>>,
    forbid: Vec<ArrowRow<'a, &'a Scope>>,
    only: Vec<ArrowRow<'a, &'a [Scope]>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    confine: Vec<ConfineRow<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    never: Vec<ValuesRow<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    limit: Vec<LimitRow<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    waive: Vec<WaiveRow<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    errors: Vec<ErrorRow<'a>>,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct TermsRow<'a> {
    effects: EffectSet,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    unknown_classes: &'a [ReasonClass],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    net_classes: &'a [NetClass],
    #[serde(flatten)]
    accesses: AccessRow,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct AccessRow {
    /// The filter of `Fs`.
    #[serde(skip_serializing_if = "Option::is_none")]
    access: Option<Access>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    db_access: Vec<Access>,
    #[serde(skip_serializing_if = "Option::is_none")]
    net_direction: Option<Access>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct OperationsRow<'a> {
    effect: Effect,
    #[serde(flatten)]
    accesses: AccessRow,
    scope: &'a Scope,
}

#[derive(Debug, Serialize, JsonSchema)]
struct DenyRow<'a> {
    #[serde(flatten)]
    terms: TermsRow<'a>,
    scope: &'a Scope,
    #[serde(rename = "exceptVia", skip_serializing_if = "<[_]>::is_empty")]
    via: &'a [Scope],
}

#[derive(Debug, Serialize, JsonSchema)]
struct ConfineRow<'a> {
    #[serde(flatten)]
    terms: TermsRow<'a>,
    to: &'a [Scope],
}

#[derive(Debug, Serialize, JsonSchema)]
struct ValuesRow<'a> {
    #[serde(flatten)]
    operations: OperationsRow<'a>,
    values: &'a [String],
}

#[derive(Debug, Serialize, JsonSchema)]
struct LimitRow<'a> {
    #[serde(flatten)]
    operations: OperationsRow<'a>,
    most: u64,
}

#[derive(Debug, Serialize, JsonSchema)]
struct ArrowRow<'a, T> {
    from: &'a Scope,
    to: T,
    #[serde(rename = "exceptVia", skip_serializing_if = "<[_]>::is_empty")]
    via: &'a [Scope],
}

#[derive(Debug, Serialize, JsonSchema)]
struct WaiveRow<'a> {
    effects: EffectSet,
    scope: &'a Scope,
    reason: &'a str,
}

#[derive(Debug, Serialize, JsonSchema)]
struct ErrorRow<'a> {
    kind: ProblemKind,
    token: &'a str,
    accepted: &'a [&'static str],
    rule: &'a str,
    message: String,
}

impl From<&Terms> for AccessRow {
    fn from(terms: &Terms) -> Self {
        let [mut files, db_access, mut net] = [Effect::Fs, Effect::Db, Effect::Net].map(|it| terms.accesses_of(it));
        AccessRow { access: files.pop(), db_access, net_direction: net.pop() }
    }
}

impl<'a> From<&'a Terms> for TermsRow<'a> {
    fn from(terms: &'a Terms) -> Self {
        TermsRow {
            effects: terms.effects,
            unknown_classes: &terms.reasons,
            net_classes: &terms.net_classes,
            accesses: terms.into(),
        }
    }
}

impl<'a> From<&'a Operations> for OperationsRow<'a> {
    fn from(operations: &'a Operations) -> Self {
        OperationsRow { effect: operations.effect, accesses: (&operations.term()).into(), scope: &operations.scope }
    }
}

impl Draft {
    /// The rules, and the errors that every engine reports, ready to serialise.
    pub fn listing(&self) -> Listing<'_> {
        use RuleKind::*;
        let mut all = Listing::default();
        for rule in &self.policy.rules {
            let via = &rule.via;
            match &rule.kind {
                Deny { terms, scope } => all.deny.push(DenyRow { terms: terms.into(), scope, via }),
                Pure { scope } => all.deny.push(DenyRow { terms: TermsRow::default(), scope, via }),
                Allow { operations, values } => all.allow.push(ValuesRow { operations: operations.into(), values }),
                Never { operations, values } => all.never.push(ValuesRow { operations: operations.into(), values }),
                Limit { operations, most } => all.limit.push(LimitRow { operations: operations.into(), most: *most }),
                Forbid { from, to } => all.forbid.push(ArrowRow { from, to, via }),
                Only { from, to } => all.only.push(ArrowRow { from, to, via }),
                Confine { terms, scopes } => all.confine.push(ConfineRow { terms: terms.into(), to: scopes }),
                Waive { effects, scope, reason } => all.waive.push(WaiveRow { effects: *effects, scope, reason }),
            }
        }
        for problem in &self.problems {
            let error = &problem.error;
            all.errors.extend(problem.kind.map(|kind| ErrorRow {
                kind,
                token: error.line.text.get(error.span.clone()).unwrap_or_default(),
                accepted: &problem.accepted,
                rule: &error.line.text,
                message: error.to_string(),
            }));
        }
        all
    }
}
