//! One verdict on several builds of a program.

use std::collections::BTreeSet;

use super::{Finding, Gate, Refusal, Verdict};
use crate::{Analysis, Unseen};

/// One build of a program, and what it is held to.
#[derive(Clone, Copy, Debug)]
pub struct BuildGate<'a> {
    /// What findings call the build.
    pub name: &'a str,
    /// The gate, with this build's own baseline.
    pub gate: Gate<'a>,
    /// The build.
    pub analysis: &'a Analysis,
}

impl<'a> Verdict<'a> {
    /// Judges each build, and joins the verdicts. What breaks a rule in any build breaks it. A scope need
    /// match, a waiver hide something, a variable be read, and a piece of code be compiled, in only one.
    pub fn of_builds(builds: &[BuildGate<'a>]) -> Result<Verdict<'a>, Refusal> {
        let analyses: Vec<_> = builds.iter().map(|build| build.analysis).collect();
        let mut verdicts = Vec::new();
        for &BuildGate { name, gate, analysis } in builds {
            let mut verdict = gate.judge_among(analysis, &analyses)?;
            verdict.findings.iter_mut().for_each(|finding| finding.builds.push(name));
            verdict.violations.iter_mut().for_each(|violation| violation.builds.push(name));
            verdict.builds.push(name);
            verdicts.push(verdict);
        }
        let mut verdicts = verdicts.into_iter();
        let mut all = verdicts.next().ok_or_else(|| Refusal::new("there is no build to judge"))?;
        verdicts.for_each(|verdict| all.absorb(verdict));
        for analysis in &analyses {
            let left_out: BTreeSet<_> = analysis.graph.unseen.iter().map(Unseen::identity).collect();
            let has_package = |name: &str| analysis.graph.packages.iter().any(|package| package.name == name);
            all.unseen.retain(|code| left_out.contains(&code.identity()) || !has_package(&code.package));
        }
        // The sort is stable, so what the code needs is said from the first build that lists it.
        all.unseen.sort_by_cached_key(|code| code.identity());
        all.unseen.dedup_by_key(|code| code.identity());
        all.violations.sort_by(|a, b| (a.rule, &a.detail, &a.hash).cmp(&(b.rule, &b.detail, &b.hash)));
        all.violations.dedup_by(|next, kept| {
            let is_same = (next.rule, &next.detail, &next.hash) == (kept.rule, &kept.detail, &kept.hash);
            if is_same {
                add_new(&mut kept.builds, next.builds.iter().copied());
            }
            is_same
        });
        all.findings.sort_by_key(|finding| (finding.loc, finding.function, finding.code));
        all.findings.dedup_by(|next, kept| kept.absorb(next));
        all.unverified.sort_by_key(|row| row.function);
        all.unverified.dedup_by_key(|row| row.function);
        all.conclude();
        all.unless_undecidable()
    }

    fn absorb(&mut self, other: Verdict<'a>) {
        self.analyzed.count = self.analyzed.count.max(other.analyzed.count);
        self.builds.extend(other.builds);
        self.violations.extend(other.violations);
        self.findings.extend(other.findings);
        self.unverified.extend(other.unverified);
        self.zero_match.retain_mut(|row| row.also_in(&other.zero_match));
        self.unused_waivers.retain(|rule| other.unused_waivers.iter().any(|it| it.0.line == rule.0.line));
        self.unseen.extend(other.unseen);
        add_new(&mut self.unevaluated, other.unevaluated);
        add_new(&mut self.net_partners, other.net_partners);
        add_new(&mut self.doubts, other.doubts);
        add_new(&mut self.notes, other.notes);
        if let Some(more) = other.coverage {
            let packages: BTreeSet<_> =
                self.coverage.take().into_iter().flat_map(|it| it.packages).chain(more.packages).collect();
            self.coverage = Some(super::UncoveredPackages { uncovered: packages.len(), packages });
        }
    }
}

impl<'a> Finding<'a> {
    /// Takes in another build's finding, if that is about the same line.
    fn absorb(&mut self, other: &Finding<'a>) -> bool {
        let is_same = (self.loc, self.function, self.code) == (other.loc, other.function, other.code);
        if is_same {
            let messages = [&other.message].into_iter().chain(&other.also);
            add_new(&mut self.also, messages.filter(|message| **message != self.message).cloned());
            let rules = other.rules.iter().filter(|rule| !self.rules.iter().any(|known| known.0.line == rule.0.line));
            self.rules.extend(rules.copied().collect::<Vec<_>>());
            self.builds.extend(&other.builds);
            self.inheritors = self.inheritors.take().zip(other.inheritors.as_ref()).map(|(mut all, more)| {
                all.extend(more);
                all.sort();
                all.dedup();
                all
            });
        }
        is_same
    }
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
    for item in more {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}
