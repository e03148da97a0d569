//! A verdict in words, for the terminal and for the other formats to share.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use candor_core::gate::{Code, Finding, Gate, Outcome, Verdict};
use candor_core::{LineError, SourceLine};

use super::*;
use crate::project::Loaded;

/// A verdict, with what it takes to show it.
pub struct Judged<'a> {
    pub gate: Gate<'a>,
    pub verdict: &'a Verdict<'a>,
    pub loaded: &'a Loaded,
}

/// A fault in the policy that is no violation.
pub(super) struct Remark {
    pub(super) error: LineError,
    pub(super) code: Option<Code>,
    /// Whether it keeps the gate from passing.
    pub(super) fails: bool,
}

/// The findings at one line.
pub(super) struct Cause<'a> {
    pub(super) first: &'a Finding<'a>,
    all: &'a [Finding<'a>],
}

impl Cause<'_> {
    /// Every message but the first finding's own, each after its code.
    pub(super) fn also(&self) -> impl Iterator<Item = String> {
        let messages = self
            .all
            .iter()
            .flat_map(|f| [&f.message].into_iter().chain(&f.also).map(|text| format!("[{}] {text}", f.code)));
        messages.skip(1)
    }

    /// The builds that have any of the findings.
    pub(super) fn builds(&self) -> Option<String> {
        builds_text(&Vec::from_iter(self.all.iter().flat_map(|finding| &finding.builds).copied()))
    }

    pub(super) fn rules(&self) -> BTreeSet<&SourceLine> {
        self.all.iter().flat_map(|finding| &finding.rules).map(|rule| &rule.0.line).collect()
    }
}

impl Judged<'_> {
    pub(super) fn policy_file(&self) -> &str {
        self.gate.policy.map_or("", |policy| &policy.source)
    }

    pub(super) fn source_line(&self, place: Place<'_>) -> Option<String> {
        Some(self.loaded.source(place.file)?.lines().nth(place.line.checked_sub(1)? as usize)?.into())
    }

    /// Where in the workspace a finding lies. A macro can put its line in a dependency, and a
    /// report may give none.
    pub(super) fn workspace_place<'f>(&self, finding: &Finding<'f>) -> Place<'f> {
        let places = [finding.loc, finding.function.place()];
        let existing = places.into_iter().flatten().find(|place| self.loaded.root.join(place.file).is_file());
        existing.or(finding.loc).unwrap_or(Place { file: "Cargo.toml", line: 0, column: 0 })
    }

    /// A workspace file as CI names it: from the root of the repository, where that is known.
    pub(super) fn ci_path(&self, file: impl AsRef<Path>) -> String {
        let checkout = std::env::var_os("GITHUB_WORKSPACE").and_then(|dir| PathBuf::from(dir).canonicalize().ok());
        let base = checkout.filter(|dir| self.loaded.root.starts_with(dir)).unwrap_or_else(|| self.loaded.root.clone());
        let path = self.loaded.root.join(file);
        pathdiff::diff_paths(&path, base).unwrap_or(path).display().to_string().replace('\\', "/")
    }

    pub(super) fn ci_policy_path(&self) -> String {
        self.ci_path(crate::files::resolve(Path::new(self.policy_file())))
    }

    pub(super) fn remarks(&self) -> Vec<Remark> {
        let fails = !self.loaded.analysis.is_from_reports() && !self.gate.allow_unmatched;
        let unmatched =
            self.verdict.zero_match.iter().map(|row| Remark { error: row.error.clone(), code: None, fails });
        let unused = self.verdict.unused_waivers.iter().map(|rule| {
            let (line, code) = (rule.0.line.clone(), Code::UnusedWaiver);
            let message = format!("[{code}] this waiver hides nothing");
            Remark {
                error: LineError { span: 0..line.text.len(), line, message, help: Some("remove it".into()) },
                code: Some(code),
                fails: false,
            }
        });
        unmatched.chain(unused).collect()
    }

    /// The findings by line: one line can break rules of several codes.
    pub(super) fn causes(&self) -> Vec<Cause<'_>> {
        let groups = self.verdict.findings.chunk_by(|a, b| (a.loc, a.function) == (b.loc, b.function));
        groups.filter_map(|all| Some(Cause { first: all.first()?, all })).collect()
    }

    /// Why the gate could not judge everything.
    pub(super) fn doubts(&self) -> Vec<String> {
        let unevaluated =
            self.verdict.unevaluated.iter().map(|row| format!("cannot evaluate `{}`: {}", row.rule, row.why));
        self.verdict.doubts.iter().cloned().chain(unevaluated).collect()
    }

    /// The outcome in a word, and in a sentence.
    pub(super) fn summary(&self) -> (&'static str, String) {
        let verdict = self.verdict;
        let builds = builds_text(&verdict.builds).map(|text| format!(" of {text}")).unwrap_or_default();
        let functions = count(verdict.analyzed.count, "function") + &builds;
        match verdict.outcome() {
            Outcome::Violated => (
                "Failed",
                format!(
                    "{}, behind {}",
                    count(self.causes().len(), "finding"),
                    count(verdict.violations.len(), "violation")
                ),
            ),
            Outcome::Undecided => {
                ("Could not judge", format!("no violation in {functions}, but the check was not complete"))
            }
            Outcome::Passed => {
                let rules = self.gate.policy.map(|policy| format!("{} kept", count(policy.rules.len(), "rule")));
                let gains = self.gate.baseline.map(|_| "no effect gained".into());
                let modes = [
                    (self.gate.annotations, "every annotation kept"),
                    (self.gate.strict.is_some(), "every effect declared"),
                    (self.gate.no_ambient.is_some(), "no ambient authority found"),
                ];
                let rules = rules.into_iter().chain(modes.iter().filter(|(on, _)| *on).map(|(_, kept)| (*kept).into()));
                let word = if verdict.unverified.is_empty() { "Passed" } else { "Passed, in part unverified" };
                (word, format!("{} in {functions}", join(rules.chain(gains), " and ")))
            }
        }
    }

    /// What the gate could not vouch for, although that fails nothing.
    pub(super) fn gaps(&self) -> Vec<String> {
        self.unverified().into_iter().chain(unseen::lines(&self.verdict.unseen)).collect()
    }

    fn unverified(&self) -> Option<String> {
        let rows = &self.verdict.unverified;
        let names = some_of(rows.iter().map(|row| format!("`{}`", row.function)));
        (!rows.is_empty()).then(|| {
            format!(
                "Unknown leaves {} unverified: {names}; see `cargo candor unverified`",
                count(rows.len(), "function")
            )
        })
    }
}

/// Names some builds, if there are any.
pub fn builds_text(names: &[&str]) -> Option<String> {
    let distinct = names.iter().enumerate().filter(|(at, name)| !names[..*at].contains(name));
    let names: Vec<_> = distinct.map(|(_, name)| format!("`{name}`")).collect();
    let noun = if names.len() == 1 { "build" } else { "builds" };
    (!names.is_empty()).then(|| format!("the {noun} {}", names.join(", ")))
}

/// The finding's chain, with `arrow` between its steps.
pub(super) fn chain_text(finding: &Finding<'_>, arrow: &str) -> Option<String> {
    let step =
        |(name, place): (String, Option<Place<'_>>)| place.map_or(name.clone(), |place| format!("{name} at {place}"));
    Some(join(steps(&finding.chain).into_iter().map(step), arrow)).filter(|text| !text.is_empty())
}

pub(super) fn inheritors_text(finding: &Finding<'_>) -> Option<String> {
    let others = finding.inheritors.as_ref().filter(|others| !others.is_empty())?;
    let verb = if others.len() == 1 { "inherits" } else { "inherit" };
    let (routes, functions): (Vec<_>, Vec<_>) = others.iter().copied().partition(|other| other.is_route());
    let kinds = [(routes.len(), "route"), (functions.len(), "other function")];
    let counts = kinds.into_iter().filter(|(number, _)| *number > 0).map(|(number, noun)| count(number, noun));
    let names = some_of([routes, functions].concat().iter().map(|other| format!("`{other}`")));
    Some(format!("{} {verb} it: {names}", join(counts, " and ")))
}

/// A finding as plain lines, for formats that show the source themselves.
pub(super) fn description(finding: &Finding<'_>, judged: &Judged<'_>) -> String {
    let rules = finding
        .rules
        .iter()
        .map(|rule| format!("Rule: {} ({}:{})", rule.0.line.text, judged.ci_policy_path(), rule.0.line.number));
    let chain = chain_text(finding, " -> ").map(|chain| format!("Chain: {chain}"));
    let lines = [finding.message.clone()]
        .into_iter()
        .chain(finding.also.clone())
        .chain(rules)
        .chain(chain)
        .chain(inheritors_text(finding))
        .chain(builds_text(&finding.builds).map(|text| format!("In {text}")));
    join(lines.chain([format!("Help: {}", finding.help)]), "\n")
}

/// What goes to standard error, whatever the format.
pub fn warnings(judged: &Judged<'_>) -> Page {
    let mut page = Page::new(None);
    for Remark { error, fails, .. } in judged.remarks() {
        let render = if fails { snippet::error } else { snippet::warning };
        page.styled(&render(judged.policy_file(), &error));
    }
    judged.doubts().iter().for_each(|doubt| page.line(format!("{}: {doubt}", Ink::Bad.on("incomplete"))));
    judged.verdict.notes.iter().for_each(|note| page.line(format!("{}: {note}", Ink::Strong.on("note"))));
    page
}

pub fn text(page: &mut Page, judged: &Judged<'_>) {
    page.list(&judged.causes(), |page, cause| page.styled(&snippet::finding(cause, judged)));
    let ink = match judged.verdict.outcome() {
        Outcome::Passed if judged.gaps().is_empty() => Ink::Good,
        Outcome::Violated => Ink::Bad,
        Outcome::Passed | Outcome::Undecided => Ink::Doubt,
    };
    let (word, sentence) = judged.summary();
    page.line(format!("{}: {sentence}.", ink.on(word)));
    judged.gaps().iter().for_each(|line| page.line(line));
}
