//! The policy language: what each part of a program may do.

mod clauses;
mod listed;
mod listing;
mod parse;
mod spelling;
mod terms;
mod values;

pub(crate) use listed::Listed;
pub use listing::Listing;
pub use parse::{Draft, Problem, ProblemKind};
pub use terms::Terms;

use crate::config::Aliases;
use crate::{Access, Effect, EffectSet, LineError, Scope, SourceLine};

/// A list of rules, each of which holds on its own.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Policy {
    /// What to call it in messages, usually its file.
    pub source: String,
    /// The rules, in the order written.
    pub rules: Vec<Rule>,
    /// The config's aliases that the rules use.
    pub aliases: Aliases,
    /// The config that defines those aliases.
    pub aliases_source: String,
}

/// One line of a policy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule {
    /// The line.
    pub line: SourceLine,
    /// What it says.
    pub kind: RuleKind,
    /// The scopes after `except via`: the rule ignores the chains that pass through them.
    pub via: Vec<Scope>,
}

/// What a rule says.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's comment names its fields")]
pub enum RuleKind {
    /// No function in `scope` has any of `terms`.
    Deny { terms: Terms, scope: Scope },
    /// No function in `scope` has a real effect.
    Pure { scope: Scope },
    /// Every destination of `operations` is among `values`.
    Allow { operations: Operations, values: Vec<String> },
    /// No destination of `operations` is among `values`.
    Never { operations: Operations, values: Vec<String> },
    /// One call performs at most `most` of `operations`.
    Limit { operations: Operations, most: u64 },
    /// Nothing in `from` calls anything in `to`, through any chain.
    Forbid { from: Scope, to: Scope },
    /// Functions in `from` call only what is in `to`, or under the same segment of `from` as themselves.
    Only { from: Scope, to: Vec<Scope> },
    /// Only functions in `scopes` perform `terms` directly.
    Confine { terms: Terms, scopes: Vec<Scope> },
    /// The other rules ignore `effects` where they arise in `scope`, for this `reason`.
    Waive { effects: EffectSet, scope: Scope, reason: String },
}

/// The operations that an `allow`, `never` or `limit` rule is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operations {
    /// Their effect.
    pub effect: Effect,
    /// The kinds of access that it is narrowed to; none for all.
    pub accesses: Vec<Access>,
    /// The functions that reach them.
    pub scope: Scope,
}

/// The lines of a policy that are not exactly a rule.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", errors.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))]
pub struct PolicyError {
    /// One error for each fault, in order.
    pub errors: Vec<LineError>,
}

impl Policy {
    /// Reads a policy. Any line or word that would be ignored is an error, since a typo must not
    /// shrink a gate.
    pub fn parse(text: &str) -> Result<Policy, PolicyError> {
        Draft::parse(text, &Aliases::new()).into_policy()
    }

    /// The paths that its `forbid` rules ban, for a frontend to [trace](crate::Traces).
    pub fn targets(&self) -> Vec<String> {
        let target = |rule: &Rule| if let RuleKind::Forbid { to, .. } = &rule.kind { Some(to.path()) } else { None };
        self.rules.iter().filter_map(target).collect()
    }

    /// Whether any rule can fail. Waivers alone check nothing.
    pub fn has_rules(&self) -> bool {
        self.rules.iter().any(|rule| !matches!(rule.kind, RuleKind::Waive { .. }))
    }
}

impl Rule {
    /// Whether it is about routes, and not functions.
    pub(crate) fn is_of_routes(&self) -> bool {
        self.kind.scopes().first().is_some_and(|scope| scope.is_of_routes())
    }

    /// ` except via` and its scopes, if it has any.
    pub(crate) fn exception(&self) -> String {
        let scopes: Vec<&str> = self.via.iter().map(Scope::as_str).collect();
        if scopes.is_empty() { String::new() } else { format!(" except via {}", scopes.join(" ")) }
    }
}

impl Operations {
    /// The same as a term.
    pub(crate) fn term(&self) -> Terms {
        Terms::narrowed(self.effect, &self.accesses)
    }
}

impl RuleKind {
    /// The terms and scope of a `deny` or `pure` rule.
    pub(crate) fn denial(&self) -> Option<(Terms, &Scope)> {
        match self {
            RuleKind::Deny { terms, scope } => Some((terms.clone(), scope)),
            RuleKind::Pure { scope } => Some((Terms::impure(), scope)),
            _ => None,
        }
    }

    /// Every scope that the rule names and that must match something.
    pub(crate) fn scopes(&self) -> Vec<&Scope> {
        use RuleKind::*;
        match self {
            Deny { scope, .. } | Pure { scope } | Only { from: scope, .. } => vec![scope],
            Allow { operations, .. } | Never { operations, .. } | Limit { operations, .. } => {
                vec![&operations.scope]
            }
            Forbid { from, to } => vec![from, to],
            Confine { scopes, .. } => scopes.iter().collect(),
            Waive { .. } => Vec::new(),
        }
    }

    /// Whether the rule makes a claim about `function`.
    pub(crate) fn governs(&self, function: crate::FunctionRef<'_>) -> bool {
        self.governs_where(|scope| scope.contains(function))
    }

    /// The same, for a function that is in the scopes which pass `contains`.
    pub(crate) fn governs_where(&self, contains: impl Fn(&Scope) -> bool) -> bool {
        match self {
            RuleKind::Confine { scopes, .. } => !scopes.iter().any(contains),
            _ => self.scopes().first().is_some_and(|scope| contains(scope)),
        }
    }
}
