//! What a gate answers.

use std::collections::BTreeSet;
use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::Finding;
use crate::analysis::Ports;
use crate::config::Aliases;
use crate::json::is_default;
use crate::policy::{Policy, Rule, RuleKind};
use crate::report::{Analyzed, OutOfScope, Partners};
use crate::{Analysis, EffectList, FunctionRef, LineError, NetClass, ReasonClass, SPEC, Scope, Unanalyzed, Unseen};

/// The kind of a violation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "`Code::summary` describes each")]
pub enum Code {
    Undeclared,
    Overdeclared,
    Uncertified,
    Ambient,
    Gain,
    Deny,
    Risk,
    Allow,
    Forbid,
    Only,
    Confine,
    UnusedWaiver,
    DenyAccess,
    AllowAccess,
    Never,
    Limit,
    Promise,
    Update,
}

const CODES: [(Code, &str, &str); 18] = [
    (Code::Undeclared, "AS-EFF-001", "A function performs an effect that it takes no capability for"),
    (Code::Overdeclared, "AS-EFF-002", "A function takes a capability that it does not use"),
    (Code::Uncertified, "AS-EFF-003", "A function has Unknown, so its capabilities cannot be certified"),
    (Code::Ambient, "AS-EFF-004", "A function reaches for ambient authority"),
    (Code::Gain, "AS-EFF-005", "A function gained an effect or a destination since the baseline"),
    (Code::Deny, "AS-EFF-006", "A function has an effect that `deny` or `pure` forbids"),
    (Code::Risk, "AS-EFF-007", "A path, command, host or SQL string derives from a parameter"),
    (Code::Allow, "AS-EFF-008", "A destination is not known to be on the `allow` list"),
    (Code::Forbid, "AS-EFF-009", "A call crosses a boundary that `forbid` draws"),
    (Code::Only, "AS-EFF-011", "A call goes to a scope that `only` does not list"),
    (Code::Confine, "AS-EFF-101", "An effect is performed outside the scopes that `confine` lists"),
    (Code::UnusedWaiver, "AS-EFF-102", "A waiver hides nothing"),
    (Code::DenyAccess, "AS-EFF-103", "A function reads, writes, serves or calls out where `deny` forbids it"),
    (Code::AllowAccess, "AS-EFF-104", "A read, write or connection is not known to go where `allow` lists"),
    (Code::Never, "AS-EFF-105", "A destination is not known to be off the `never` list"),
    (Code::Limit, "AS-EFF-106", "A call may perform more operations than `limit` allows"),
    (Code::Promise, "AS-EFF-107", "A function has an effect that its annotation does not allow"),
    (Code::Update, "AS-EFF-108", "A dependency started to use the network, programs or files"),
];

impl Code {
    /// Every code, in order.
    pub fn all() -> impl Iterator<Item = Code> {
        CODES.into_iter().map(|(code, ..)| code)
    }

    /// Its identifier, such as `AS-EFF-006`.
    pub fn id(self) -> &'static str {
        CODES[self as usize].1
    }

    /// What it means, in one sentence.
    pub fn summary(self) -> &'static str {
        CODES[self as usize].2
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.id())
    }
}

impl Serialize for Code {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.id())
    }
}

/// How a gate ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Nothing is wrong.
    Passed,
    /// A rule is broken.
    Violated,
    /// It could not be told.
    Undecided,
}

/// A gate's judgement of a program.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Verdict<'a> {
    /// The version of the contract.
    pub spec: &'static str,
    /// Whether the program passed.
    pub ok: bool,
    /// How many functions were judged.
    pub analyzed: Analyzed,
    /// A row for each rule and each function that breaks it.
    pub violations: Vec<Violation<'a>>,
    /// Whether something that should have been judged was not.
    #[serde(skip_serializing_if = "is_default")]
    pub incomplete: bool,
    /// Source that could not be analysed.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub unanalyzed: &'a [Unanalyzed],
    /// What another engine found in source that it had excluded.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub out_of_scope: Vec<&'a OutOfScope>,
    /// Rules that could not be decided.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unevaluated: Vec<Unevaluated>,
    /// Rules with a scope that matches nothing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub zero_match: Vec<Unmatched<'a>>,
    /// Functions that pass a rule only as far as their calls could be resolved.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unverified: Vec<Unverified<'a>>,
    /// Waivers that hide nothing. They fail no gate.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unused_waivers: Vec<RuleText<'a>>,
    /// Packages that are called but could not be seen into.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<UncoveredPackages>,
    /// The config's aliases that the policy uses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy_vocabulary: Option<Vocabulary<'a>>,
    /// The configured partners that matched a host.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub net_partners: Vec<&'a Partners>,
    /// The builds that were judged, if the config lists any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub builds: Vec<&'a str>,
    /// Code that the gate is about, and that was not compiled. It fails no gate.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unseen: Vec<&'a Unseen>,
    /// The violations grouped by the line that causes them, sorted by place.
    #[serde(skip)]
    pub findings: Vec<Finding<'a>>,
    /// Why the verdict is `incomplete`, in words.
    #[serde(skip)]
    pub doubts: Vec<String>,
    /// What is worth knowing and fails nothing, in words.
    #[serde(skip)]
    pub notes: Vec<String>,
    /// Whether a scope that matches nothing keeps the gate from passing.
    #[serde(skip)]
    pub(super) needs_matches: bool,
}

const UNMATCHED: &str = "a rule's scope matches nothing, so the rule checks nothing";

impl Verdict<'_> {
    /// Sets `ok` and `incomplete` from all that was found.
    pub(super) fn conclude(&mut self) {
        self.doubts.retain(|doubt| doubt != UNMATCHED);
        self.doubts.extend((self.needs_matches && !self.zero_match.is_empty()).then(|| UNMATCHED.into()));
        self.incomplete = !self.doubts.is_empty();
        self.ok = self.violations.is_empty() && !self.incomplete;
    }

    /// How the gate ended.
    pub fn outcome(&self) -> Outcome {
        match (self.violations.is_empty(), self.ok) {
            (false, _) => Outcome::Violated,
            (true, true) => Outcome::Passed,
            (true, false) => Outcome::Undecided,
        }
    }

    /// Drops from `zero_match` the rules whose scopes match in `fuller`, which is the same program
    /// read with its pure functions.
    pub fn recheck_scopes(&mut self, fuller: &Analysis) {
        self.zero_match = self.zero_match.iter().filter_map(|old| Unmatched::find(fuller, old.rule.0)).collect();
    }
}

/// A plain summary, such as a failing test prints: a line for each finding and each doubt.
impl fmt::Display for Verdict<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for finding in &self.findings {
            let place = finding.loc.map(|loc| format!("{loc}: ")).unwrap_or_default();
            let builds =
                if finding.builds.is_empty() { String::new() } else { format!(" ({})", finding.builds.join(", ")) };
            writeln!(f, "[{}] {place}{}{builds}", finding.code, finding.message)?;
        }
        for violation in self.violations.iter().filter(|_| self.findings.is_empty()) {
            writeln!(f, "[{}] {}", violation.rule, violation.detail)?;
        }
        self.zero_match.iter().try_for_each(|rule| writeln!(f, "{}", rule.error))?;
        self.doubts.iter().try_for_each(|doubt| writeln!(f, "{doubt}"))?;
        self.unseen.iter().try_for_each(|code| writeln!(f, "{}: not compiled without {}", code.loc, code.needs))?;
        match (self.outcome(), self.unverified.len()) {
            (Outcome::Passed, 0) => f.write_str("passed"),
            (Outcome::Passed, unverified) => write!(f, "passed, with {unverified} unverified"),
            (Outcome::Violated, _) => f.write_str("failed"),
            (Outcome::Undecided, _) => f.write_str("could not be judged"),
        }
    }
}

/// One function's breach of one rule.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Violation<'a> {
    /// The kind of breach.
    #[schemars(with = "String", extend("pattern" = "^AS-EFF-[0-9]{3}$"))]
    pub rule: Code,
    /// The function.
    #[serde(rename = "fn")]
    pub function: FunctionRef<'a>,
    /// `package#fn`.
    pub hash: String,
    /// The effects at fault; none for a rule about calls.
    pub effects: EffectList,
    /// What is wrong, in words.
    pub detail: String,
    /// If `Unknown` is denied: all the function's reason classes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reason_class: Vec<ReasonClass>,
    /// If `Net` is denied: all the function's destination classes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub net_class: Vec<NetClass>,
    /// For a gain: whether the baseline knew the function.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<crate::compare::Origin>,
    /// The builds that have it, when several were judged.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub builds: Vec<&'a str>,
}

impl<'a> Violation<'a> {
    pub(super) fn new(rule: Code, function: FunctionRef<'a>, effects: EffectList, detail: String) -> Violation<'a> {
        Violation {
            rule,
            function,
            hash: function.hash(),
            effects,
            detail,
            reason_class: Vec::new(),
            net_class: Vec::new(),
            origin: None,
            builds: Vec::new(),
        }
    }
}

/// A rule, which serialises as it was written.
#[derive(Clone, Copy, Debug, JsonSchema)]
#[schemars(transparent)]
pub struct RuleText<'a>(#[schemars(with = "String")] pub &'a Rule);

impl Serialize for RuleText<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0.line.text)
    }
}

/// A rule with a scope that matches nothing. It serialises as the rule.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct Unmatched<'a> {
    /// The rule.
    pub rule: RuleText<'a>,
    /// The scope's place in it, with the likely word.
    #[serde(skip)]
    pub error: LineError,
    /// The same for each of its further scopes that match nothing.
    #[serde(skip)]
    others: Vec<LineError>,
}

impl<'a> Unmatched<'a> {
    pub(super) fn find(analysis: &Analysis, rule: &'a Rule) -> Option<Unmatched<'a>> {
        let may_be_external =
            |scope: &Scope| matches!(&rule.kind, RuleKind::Forbid { to, .. } if std::ptr::eq(to, scope));
        let matches = |scope: &Scope| {
            scope.is_everything()
                || analysis.functions().any(|function| scope.contains(function))
                || scope.is_of_routes() && analysis.routes().any(|route| scope.contains(route))
                || may_be_external(scope) && !analysis.called(scope).is_empty()
        };
        // Such a rule is not evaluated, which says more.
        analysis.ground(rule).ok()?;
        let no_ports = rule.via.iter().filter(|&scope| Ports::new(analysis, std::slice::from_ref(scope)).is_empty());
        let unmatched = rule.kind.scopes().into_iter().filter(|scope| !matches(scope)).chain(no_ports);
        let mut errors = unmatched.map(|scope| Unmatched::error(analysis, rule, scope));
        Some(Unmatched { rule: RuleText(rule), error: errors.next()?, others: errors.collect() })
    }

    fn error(analysis: &Analysis, rule: &Rule, scope: &Scope) -> LineError {
        let word = rule.line.words().into_iter().rfind(|word| word.text == scope.as_str());
        let span = word.map_or(0..0, |word| word.span());
        if scope.is_of_routes() {
            return rule.line.error(span, format!("`{scope}` matches no route"), analysis.route_advice(scope.as_str()));
        }
        let is_port = rule.via.iter().any(|port| std::ptr::eq(port, scope));
        let effect = || crate::suggest::likely(scope.as_str(), &crate::effect::NAMES).map(String::from);
        let left_out = analysis.graph.unseen.iter().find(|code| code.has_function(|it, name| scope.holds(it, name)));
        let help = match (left_out, analysis.suggest_scope(scope).or_else(effect)) {
            (Some(code), _) => format!("it matches code at {}, which is compiled only with {}", code.loc, code.needs),
            (_, likely) if is_port && likely.as_ref().is_none_or(|it| it == scope.as_str()) => {
                "after `except via`, name a trait, a module or a function by whole segments".into()
            }
            (_, Some(likely)) => format!("did you mean `{likely}`?"),
            _ if analysis.is_from_reports() => "a report does not list pure functions, so it may match those".into(),
            _ => "set `allow-unmatched` in the config if that is expected".into(),
        };
        rule.line.error(span, format!("`{scope}` matches no function"), help)
    }

    /// Keeps the scopes that match nothing in another build either, and says whether there are any.
    pub(super) fn also_in(&mut self, other_build: &[Unmatched<'_>]) -> bool {
        let theirs: Vec<_> = other_build.iter().flat_map(|row| row.others.iter().chain([&row.error])).collect();
        let mut errors = [self.error.clone()].into_iter().chain(std::mem::take(&mut self.others));
        let is_shared = |error: &LineError| theirs.iter().any(|it| (&it.line, &it.span) == (&error.line, &error.span));
        let Some(first) = errors.find(is_shared) else { return false };
        (self.error, self.others) = (first, errors.filter(is_shared).collect());
        true
    }
}

/// A rule that could not be decided.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Unevaluated {
    /// The rule as written.
    pub rule: String,
    /// Why not.
    pub why: String,
}

impl Unevaluated {
    pub(super) fn new(rule: &Rule, why: impl Into<String>) -> Unevaluated {
        Unevaluated { rule: rule.line.text.clone(), why: why.into() }
    }

    pub(super) fn unread(rule: &Rule, variable: &str) -> Unevaluated {
        let line = rule.line.number;
        Unevaluated::new(
            rule,
            format!(
                "line {line} has `${variable}`, which no `env!` reads; a policy is not expanded as a shell would, so write the value in full"
            ),
        )
    }

    pub(super) fn whole(policy: &Policy) -> Unevaluated {
        Unevaluated {
            rule: format!("(the whole of {})", policy.source),
            why: "the policy has no rules, and checking nothing is no pass".into(),
        }
    }
}

/// A function that passes a rule only as far as its calls could be resolved.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Unverified<'a> {
    /// The function.
    #[serde(rename = "fn")]
    pub function: FunctionRef<'a>,
    /// The first such rule.
    pub rule: RuleText<'a>,
    /// The reasons of its direct `Unknown`.
    #[schemars(skip_serializing_if = "extension")]
    pub unknown_why: Vec<&'a str>,
    /// A rule that would fail it.
    #[schemars(skip_serializing_if = "extension")]
    pub upgrade: String,
    /// Set when the doubt is instead that the reports lack the evidence for the rule's filter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<&'static str>,
}

/// Packages that are called but could not be seen into.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct UncoveredPackages {
    /// How many.
    pub uncovered: usize,
    /// Their names.
    pub packages: BTreeSet<String>,
}

/// The aliases that a policy takes from a config.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Vocabulary<'a> {
    /// The config.
    pub config: &'a str,
    /// The aliases.
    pub aliases: &'a Aliases,
}

/// What a gate answers when it cannot judge at all.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema, thiserror::Error)]
#[error("{reason}")]
pub struct Refusal {
    spec: &'static str,
    #[schemars(extend("const" = false))]
    ok: bool,
    #[schemars(extend("const" = true))]
    refused: bool,
    /// Why not.
    pub reason: String,
    /// The rules that could not be decided, if that is why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unevaluated: Vec<Unevaluated>,
}

impl Refusal {
    /// A refusal for this reason.
    pub fn new(reason: impl Into<String>) -> Refusal {
        Refusal { spec: SPEC, ok: false, refused: true, reason: reason.into(), unevaluated: Vec::new() }
    }

    pub(super) fn over(unevaluated: Vec<Unevaluated>) -> Refusal {
        let lines: Vec<_> =
            unevaluated.iter().map(|Unevaluated { rule, why }| format!("cannot evaluate `{rule}`: {why}")).collect();
        Refusal { unevaluated, ..Refusal::new(lines.join("\n")) }
    }
}
