//! Markdown, for a pull request comment or a job summary.
//!
//! Names and literals appear only in code spans, where they cannot become markup or mentions.

use candor_core::compare::Diff;
use candor_core::supply::{GapKind, Ledger};

use super::changes::{NO_CHANGE, route_sentence, sections};
use super::verdict::{Cause, Judged, inheritors_text};
use super::*;

/// A code span whose fence is longer than any run of backticks in it.
fn code(text: impl Display) -> String {
    let text = text.to_string();
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
    let padding = if text.contains('`') { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// One of our sentences: what it quotes in backticks stays code, and the rest is escaped.
fn sentence(text: &str) -> String {
    let escape = |c: char| match c {
        '@' => "@&#8203;".into(),
        _ if "\\*_[]<>#|~&$".contains(c) => format!("\\{c}"),
        _ => c.to_string(),
    };
    let part = |(at, part): (usize, &str)| {
        if at % 2 == 1 && !part.is_empty() { code(part) } else { part.chars().map(escape).collect() }
    };
    // Two backticks in a row would make the spans on either side of them touch.
    text.replace("``", "` `").split('`').enumerate().map(part).collect()
}

fn items<T>(page: &mut Page, all: &[T], mut each: impl FnMut(&mut Page, &T)) {
    all.iter().take(page.limit).for_each(|item| each(page, item));
    if all.len() > page.limit {
        page.gap();
        page.line(format!("And {} more.", all.len() - page.limit));
    }
}

/// A list under a heading, or nothing if it is empty.
fn section<T>(page: &mut Page, title: &str, all: &[T], each: impl FnMut(&mut Page, &T)) {
    if !all.is_empty() {
        page.gap();
        page.line(format!("#### {title}"));
        page.gap();
        items(page, all, each);
    }
}

fn at(place: Option<Place<'_>>) -> String {
    place.map(|place| format!(" at {}", code(place))).unwrap_or_default()
}

fn finding(page: &mut Page, cause: &Cause<'_>, judged: &Judged<'_>) {
    let finding = cause.first;
    page.gap();
    page.line(format!("#### {}: {}", finding.code, sentence(&finding.message)));
    page.gap();
    finding.loc.iter().for_each(|loc| page.line(format!("- At {}", code(loc))));
    cause.also().for_each(|message| page.line(format!("- Also {}", sentence(&message))));
    for line in cause.rules() {
        page.line(format!(
            "- Rule: {} ({})",
            code(&line.text),
            code(format!("{}:{}", judged.ci_policy_path(), line.number))
        ));
    }
    if !finding.chain.hops.is_empty() {
        page.line(format!("- Chain: {}", join(steps(&finding.chain).into_iter().map(|(step, _)| code(step)), " → ")));
    }
    inheritors_text(finding).iter().for_each(|text| page.line(format!("- {}", sentence(text))));
    cause.builds().iter().for_each(|text| page.line(format!("- In {}", sentence(text))));
    page.line(format!("- Help: {}", sentence(&finding.help)));
}

pub fn verdict(page: &mut Page, judged: &Judged<'_>) {
    let (word, summary) = judged.summary();
    page.line(format!("### candor: {}", word.to_lowercase()));
    page.gap();
    page.line(format!("{}{}.", summary[..1].to_uppercase(), &summary[1..]));
    items(page, &judged.causes(), |page, item| finding(page, item, judged));
    let remarks = judged.remarks().into_iter().map(|remark| format!("Policy {}", remark.error));
    let asides: Vec<_> =
        remarks.chain(judged.doubts()).chain(judged.gaps()).chain(judged.verdict.notes.clone()).collect();
    section(page, "Also", &asides, |page, aside| page.line(format!("- {}", sentence(aside))));
}

pub fn diff(page: &mut Page, diff: &Diff<'_>) {
    page.line("### candor: changes in effects");
    section(page, &format!("Routes ({})", diff.routes.len()), &diff.routes, |page, route| {
        page.line(format!("- {}", route_sentence(route, |text| code(text))));
    });
    if diff.changes.is_empty() {
        page.gap();
        page.line(NO_CHANGE);
    }
    section(page, &format!("Dependencies ({})", diff.dependencies.len()), &diff.dependencies, |page, gain| {
        let place = at(gain.sources.first().and_then(|source| source.loc));
        page.line(format!("- {}{place}: {}", code(gain.label()), code(format!("+{}", gain.what()))));
    });
    for (title, list) in sections(diff) {
        section(page, &format!("{title} ({})", list.len()), &list, |page, item| {
            page.line(format!("- {}{}: {}", code(item.change.function), at(item.change.loc), code(&item.what)));
        });
    }
    if diff.sides.caveats.incomplete {
        page.gap();
        page.line("**The analysis is incomplete, so changes may be missing.**");
    }
}

pub fn ledger(page: &mut Page, ledger: &Ledger<'_>) {
    let (word, summary) = supply::conclusion(ledger);
    page.line(format!("### candor: {}", code(supply::title(ledger))));
    page.gap();
    page.line(format!("**{word}**: {summary}."));
    if !ledger.features.is_empty() {
        page.gap();
        page.line(format!("Features: {}", join(ledger.features.iter().map(code), ", ")));
    }
    if let Some(verdict) = &ledger.verdict {
        section(page, "Policy", &verdict.violations, |page, it| {
            let when = sentence(&supply::timing(ledger, it.package, it.when));
            page.line(format!("- {}: {}{}, {when}", it.violation.rule, sentence(&it.violation.detail), at(it.loc)));
        });
        section(page, "Not judged", &verdict.doubts, |page, doubt| page.line(format!("- {}", sentence(doubt))));
    }
    for (title, rows) in supply::sections(ledger) {
        section(page, &title, rows, |page, row| {
            let (source, call) = (&row.source, code(supply::call(&row.source)));
            let when = sentence(&supply::timing(ledger, source.package, source.when));
            page.line(format!("- **{}**{}, {when}: {call}", source.effect, at(source.loc)));
            if !row.code.is_empty() {
                page.line(format!("  - {}", code(row.code)));
            }
            if !row.reached_by.is_empty() {
                page.line(format!("  - Reached by {}", some_of(row.reached_by.iter().map(code))));
            }
            for (name, loc) in supply::approach(ledger, row) {
                page.line(format!("  - Through {}{}", code(name), at(loc)));
            }
        });
    }
    section(page, "Not analysed", &ledger.coverage, |page, gap| match gap.kind {
        GapKind::Build => {
            page.line(format!("- {}", sentence(&gap.what)));
            gap.items.iter().for_each(|line| page.line(format!("  - {}", code(line.trim()))));
        }
        _ => page.line(format!("- {} ({}): {}", gap.what, gap.items.len(), some_of(gap.items.iter().map(code)))),
    });
}
