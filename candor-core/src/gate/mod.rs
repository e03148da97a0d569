//! Holding a program to a policy and a baseline, and advice on passing.

mod advice;
mod bound;
mod builds;
mod declared;
mod finding;
mod fix;
mod ground;
mod guard;
mod rules;
mod unseen;
mod updates;
mod verdict;
mod waivers;

use std::collections::BTreeSet;

pub use advice::*;
pub use bound::Queries;
pub(crate) use bound::count_queries;
pub use builds::BuildGate;
pub(crate) use declared::Balance;
pub use finding::Finding;
pub use fix::*;
pub use verdict::*;

use crate::policy::{Policy, RuleKind};
use crate::supply::Gain;
use crate::{Analysis, ReasonClass, SPEC, Scope};
use rules::Trial;
use waivers::View;

/// What a program is held to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gate<'a> {
    /// The rules.
    pub policy: Option<&'a Policy>,
    /// An earlier state of the program, which it may not gain effects over.
    pub baseline: Option<&'a Analysis>,
    /// The revision that the baseline was built from, if it was not stored. It only words the findings.
    pub revision: Option<&'a str>,
    /// What dependencies have started to do since the baseline.
    pub dependencies: &'a [Gain<'a>],
    /// Whether functions must keep the promises of their annotations.
    pub annotations: bool,
    /// The functions that must take a capability for each of their effects.
    pub strict: Option<&'a Scope>,
    /// The functions that may not reach for ambient authority.
    pub no_ambient: Option<&'a Scope>,
    /// Whether a scope that matches nothing is only a warning.
    pub allow_unmatched: bool,
    /// Whether a new `Unknown` counts as a gain.
    pub unknown_ratchet: bool,
    /// The effects that a function may gain with only a note.
    pub noted_gains: crate::EffectSet,
    /// Whether to leave [`Verdict::findings`] empty, which saves tracing their causes.
    pub skip_findings: bool,
}

impl<'a> Gate<'a> {
    /// A gate that applies `policy`.
    pub fn policy(policy: &'a Policy) -> Gate<'a> {
        Gate { policy: Some(policy), ..Gate::default() }
    }

    /// A gate that fails what has gained effects since `baseline`.
    pub fn guard(baseline: &'a Analysis) -> Gate<'a> {
        Gate { baseline: Some(baseline), ..Gate::default() }
    }

    fn baseline_name(&self) -> String {
        self.revision.map_or("the baseline".into(), |revision| format!("`{revision}`"))
    }

    fn how_to_accept(&self) -> &'static str {
        match self.revision {
            Some(_) => {
                "--against fails every gain; to accept gains in review, commit a `cargo candor snapshot` and guard against that"
            }
            None => "if this is intended, record a new baseline with `cargo candor snapshot`",
        }
    }

    /// Judges a program. A certain violation outranks any doubt; with none, a rule that cannot be
    /// decided is a refusal.
    pub fn judge(&self, analysis: &'a Analysis) -> Result<Verdict<'a>, Refusal> {
        self.judge_among(analysis, &[])?.unless_undecidable()
    }

    /// Judges one of a program's `builds`. The rules that cannot be decided are only listed.
    fn judge_among(&self, analysis: &'a Analysis, builds: &[&'a Analysis]) -> Result<Verdict<'a>, Refusal> {
        if let Some(reason) = analysis.caveats().refused.first() {
            return Err(Refusal::new(format!("the reports are out of date, as the last scan refused: {reason}")));
        }
        if let Some(policy) = self.policy.filter(|policy| !policy.has_rules()) {
            return Err(Refusal::over(vec![Unevaluated::whole(policy)]));
        }
        let view = View::new(analysis, self.policy);
        let mut trial = Trial::new(&view, !self.skip_findings);
        trial.other_builds = builds.iter().map(|build| &build.graph.concealed).collect();
        if let Some(baseline) = self.baseline {
            trial.guard(baseline, self)?;
        }
        trial.updates(self);
        self.policy.inspect(|policy| trial.apply(policy));
        trial.declarations(self);
        let mut verdict = Verdict::of(trial, analysis);
        if let Some(policy) = self.policy {
            verdict.review_policy(policy, &view, self);
        }
        verdict.unseen = self.unseen(analysis);
        verdict.conclude();
        Ok(verdict)
    }
}

impl<'a> Verdict<'a> {
    fn unless_undecidable(self) -> Result<Verdict<'a>, Refusal> {
        if self.violations.is_empty() && !self.unevaluated.is_empty() {
            return Err(Refusal::over(self.unevaluated));
        }
        Ok(self)
    }

    fn of(trial: Trial<'a, '_>, analysis: &'a Analysis) -> Verdict<'a> {
        let Trial { mut violations, unevaluated, unverified, findings, mut notes, .. } = trial;
        violations.sort_by(|a, b| (a.rule, &a.detail, &a.hash).cmp(&(b.rule, &b.detail, &b.hash)));
        let (accounts, caveats) = (analysis.accounts(), analysis.caveats());
        let out_of_scope: BTreeSet<_> = accounts.iter().flat_map(|account| &account.out_of_scope).collect();
        let partners: BTreeSet<_> = accounts.iter().filter_map(|account| account.partners.as_ref()).collect();
        let packages: BTreeSet<_> = analysis.uncovered().into_iter().map(|package| package.name).collect();

        let mut doubts: Vec<_> =
            caveats.unanalyzed.iter().map(|u| format!("{} was not analysed: {}", u.path, u.reason)).collect();
        doubts.extend(out_of_scope.iter().map(|hit| {
            format!("`{}` in {}, which was not judged, has {}", hit.function, hit.path, hit.effects.join(" "))
        }));
        notes.extend(caveats.judged_nothing.iter().map(|report| format!("{report} judged no function")));
        Verdict {
            spec: SPEC,
            ok: false,
            analyzed: crate::report::Analyzed { count: analysis.analyzed_count(), digest: String::new() },
            violations,
            incomplete: false,
            unanalyzed: &caveats.unanalyzed,
            out_of_scope: out_of_scope.into_iter().collect(),
            unevaluated,
            zero_match: Vec::new(),
            unverified,
            unused_waivers: Vec::new(),
            coverage: (!packages.is_empty()).then_some(UncoveredPackages { uncovered: packages.len(), packages }),
            policy_vocabulary: None,
            net_partners: partners.into_iter().collect(),
            findings: findings.map(finding::Findings::finish).unwrap_or_default(),
            builds: Vec::new(),
            unseen: Vec::new(),
            doubts,
            notes,
            needs_matches: false,
        }
    }

    /// Adds what there is to say about the policy itself, as opposed to the program.
    fn review_policy(&mut self, policy: &'a Policy, view: &View<'a>, gate: &Gate<'a>) {
        let analysis = view.analysis;
        self.policy_vocabulary = (!policy.aliases.is_empty())
            .then_some(Vocabulary { config: &policy.aliases_source, aliases: &policy.aliases });
        self.unused_waivers = view.unused_waivers(policy, gate).into_iter().map(RuleText).collect();
        self.doubts.extend(unpeeked_rules(analysis, policy));
        for rule in &policy.rules {
            self.zero_match.extend(Unmatched::find(analysis, rule));
            if let RuleKind::Deny { terms, .. } = &rule.kind
                && !terms.reasons.is_empty()
                && !terms.reasons.contains(&ReasonClass::Unresolved)
            {
                self.notes.push(format!("`{}` lets through an Unknown of class `unresolved`", rule.line.text));
            }
        }
        // A report does not list pure functions, so there a scope may well match one.
        self.needs_matches = !gate.allow_unmatched && !analysis.is_from_reports();
    }
}

/// The rules that another engine's look at excluded source did not cover.
fn unpeeked_rules(analysis: &Analysis, policy: &Policy) -> BTreeSet<String> {
    let canonical = |kind: &RuleKind| match kind {
        RuleKind::Deny { terms, scope } => Some(format!("deny {terms} {scope}")),
        RuleKind::Pure { scope } => Some(format!("pure {scope}")),
        _ => None,
    };
    let rules: Vec<String> = policy.rules.iter().filter_map(|rule| canonical(&rule.kind)).collect();
    let peeks = analysis.accounts().iter().filter_map(|account| account.peeked_under.as_ref());
    let missing = peeks
        .flat_map(|under| rules.iter().map(|rule| rule.trim_end()).filter(|rule| !under.iter().any(|u| u == rule)));
    missing.map(|rule| format!("excluded source was not checked against `{rule}`")).collect()
}
