//! Findings and changes for the page, in the words that the terminal uses.

use candor_core::Analysis;
use candor_core::compare::Comparison;
use candor_core::gate::{Outcome, Refusal};
use candor_core::supply::Gain;
use serde_json::{Value, json};

use crate::render::verdict::Cause;
use crate::render::{self, Judged, doubts};

pub fn findings(judged: &Judged<'_>) -> Value {
    let verdict = judged.verdict;
    let (word, summary) = judged.summary();
    let tone = match verdict.outcome() {
        Outcome::Passed if judged.gaps().is_empty() => "good",
        Outcome::Violated => "bad",
        Outcome::Passed | Outcome::Undecided => "doubt",
    };
    let remarks = judged.remarks().into_iter().map(|remark| format!("in the policy, {}", remark.error));
    let notes = judged.doubts().into_iter().chain(remarks).chain(judged.gaps()).chain(verdict.notes.clone());
    let causes: Vec<_> = judged.causes().iter().map(cause).collect();
    json!({ "tone": tone, "word": word, "summary": summary, "notes": Vec::from_iter(notes), "causes": causes })
}

fn cause(cause: &Cause<'_>) -> Value {
    let finding = cause.first;
    json!({
        "code": finding.code,
        "message": finding.message,
        "also": Vec::from_iter(cause.also()),
        "fn": finding.function,
        "package": finding.function.package(),
        "loc": finding.loc,
        "rules": Vec::from_iter(cause.rules().iter().map(|line| (line.number, &line.text))),
        "chain": finding.chain,
        "inheritors": Vec::from_iter(finding.inheritors.iter().flatten().map(|function| function.hash())),
        "builds": cause.builds(),
        "help": finding.help,
    })
}

/// The findings of a gate that gave no verdict.
pub fn refusal(refusal: &Refusal) -> Value {
    let summary = "the rules could not be applied";
    json!({ "tone": "doubt", "word": "Could not judge", "summary": summary, "notes": [refusal.reason], "causes": [] })
}

pub fn changes(current: &Analysis, baseline: &Analysis, updates: &[Gain<'_>]) -> Value {
    let comparison = Comparison::new(current, baseline);
    let diff = comparison.diff();
    let sections = render::changes::sections(&diff).map(|(title, items)| {
        let rows = items.iter().map(|item| {
            let function = item.change.function;
            json!({ "fn": function, "package": function.package(), "loc": item.change.loc, "what": item.what })
        });
        json!({ "title": title, "rows": Vec::from_iter(rows) })
    });
    let mut notes = comparison.notes();
    notes.extend(doubts(baseline.caveats()).iter().map(|doubt| format!("in the baseline, {doubt}")));
    let update = |gain: &Gain<'_>| {
        let loc = gain.sources.first().and_then(|source| source.loc);
        json!({ "label": gain.label(), "what": format!("+{}", gain.what()), "loc": loc, "fails": gain.fails })
    };
    let route = |route| {
        let what = render::changes::route_sentence(route, |text| format!("`{text}`"));
        json!({ "what": what, "loc": route.loc })
    };
    let routes = Vec::from_iter(diff.routes.iter().map(route));
    json!({ "notes": notes, "routes": routes, "sections": sections, "dependencies": Vec::from_iter(updates.iter().map(update)) })
}
