//! One verdict on several builds of a program.

use std::collections::BTreeSet;

use super::{Finding, Verdict};
use crate::Unseen;

impl<'a> Verdict<'a> {
    /// Joins the verdicts of one gate on each named build. What breaks a rule in any build breaks it.
    /// A scope need match, a waiver hide something, and a piece of code be compiled, in only one.
    pub fn of_builds(verdicts: Vec<(&'a str, Verdict<'a>)>) -> Option<Verdict<'a>> {
        let mut named = verdicts.into_iter().map(|(name, mut verdict)| {
            verdict.findings.iter_mut().for_each(|finding| finding.builds.push(name));
            verdict.violations.iter_mut().for_each(|violation| violation.builds.push(name));
            verdict.builds.push(name);
            verdict
        });
        let mut all = named.next()?;
        named.for_each(|verdict| all.absorb(verdict));
        all.violations.sort_by(|a, b| (a.rule, &a.detail, &a.hash).cmp(&(b.rule, &b.detail, &b.hash)));
        all.violations.dedup_by(|next, kept| {
            let is_same = (next.rule, &next.detail, &next.hash) == (kept.rule, &kept.detail, &kept.hash);
            kept.builds.extend(next.builds.iter().filter(|_| is_same));
            is_same
        });
        all.findings.sort_by_key(|finding| (finding.loc, finding.function, finding.code));
        all.findings.dedup_by(|next, kept| kept.absorb(next));
        all.unverified.sort_by_key(|row| row.function);
        all.unverified.dedup_by_key(|row| row.function);
        all.conclude();
        Some(all)
    }

    fn absorb(&mut self, other: Verdict<'a>) {
        self.analyzed.count = self.analyzed.count.max(other.analyzed.count);
        self.builds.extend(other.builds);
        self.violations.extend(other.violations);
        self.findings.extend(other.findings);
        self.unverified.extend(other.unverified);
        self.zero_match.retain_mut(|row| row.also_in(&other.zero_match));
        self.unused_waivers.retain(|rule| other.unused_waivers.iter().any(|it| it.0.line == rule.0.line));
        let is_left_out = |code: &Unseen, of: &[&Unseen]| of.iter().any(|other| other.holds(code));
        let mut unseen: Vec<_> = self.unseen.iter().copied().filter(|code| is_left_out(code, &other.unseen)).collect();
        add_new(&mut unseen, other.unseen.iter().copied().filter(|code| is_left_out(code, &self.unseen)));
        self.unseen = unseen;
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
