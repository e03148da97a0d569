//! SARIF 2.1.0, for code-scanning tools.

mod rules;

use candor_core::gate::Finding;
use candor_core::{Hop, Place};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::verdict::{Judged, description};

const NOT_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// In a message, brackets start a link and braces a placeholder.
fn message(text: &str) -> Value {
    json!({ "text": text.replace("](", "\\](").replace('{', "{{").replace('}', "}}") })
}

fn physical(path: &str, line: u32, column: u32) -> Value {
    let uri = utf8_percent_encode(path, NOT_IN_PATH).to_string();
    let mut location = json!({ "artifactLocation": { "uri": uri, "uriBaseId": "%SRCROOT%" } });
    match (line, column) {
        (0, _) => {}
        (_, 0) => location["region"] = json!({ "startLine": line }),
        _ => location["region"] = json!({ "startLine": line, "startColumn": column }),
    }
    location
}

fn in_workspace(judged: &Judged<'_>, place: Place<'_>) -> Value {
    physical(&judged.ci_path(place.file), place.line, place.column)
}

/// A viewer cannot open a dependency's file, so each workspace step names what follows it there.
fn code_flow(judged: &Judged<'_>, finding: &Finding<'_>, at: Place<'_>) -> Value {
    let steps = super::steps(&finding.chain);
    let is_ours = |hop: Option<&Hop<'_>>| hop.is_some_and(|hop| !hop.external && hop.loc.is_some());
    let mut flow: Vec<(Place<'_>, String)> = Vec::new();
    for (index, (text, place)) in steps.into_iter().enumerate() {
        match (place.filter(|_| is_ours(finding.chain.hops.get(index))), flow.last_mut()) {
            (None, Some((_, last))) => *last += &format!(" -> {text}"),
            (place, _) => flow.push((place.unwrap_or(at), text)),
        }
    }
    if flow.is_empty() {
        flow.push((at, finding.function.to_string()));
    }
    let step = |(place, text): &(Place<'_>, String)| json!({ "location": { "physicalLocation": in_workspace(judged, *place), "message": message(text) } });
    json!({ "threadFlows": [{ "locations": flow.iter().map(step).collect::<Vec<_>>() }] })
}

fn result(judged: &Judged<'_>, finding: &Finding<'_>) -> Value {
    let place = judged.workspace_place(finding);
    json!({
        "ruleId": finding.code,
        "level": "error",
        "message": message(&description(finding, judged)),
        "locations": [{
            "physicalLocation": in_workspace(judged, place),
            "logicalLocations": [{ "fullyQualifiedName": finding.function.hash(), "kind": "function" }],
        }],
        "codeFlows": [code_flow(judged, finding, place)],
    })
}

pub fn log(judged: &Judged<'_>) -> Value {
    let notification = |level: &str, text: &str| json!({ "level": level, "message": message(text) });
    let mut results: Vec<Value> = judged.verdict.findings.iter().map(|finding| result(judged, finding)).collect();
    let mut notifications: Vec<Value> = judged.doubts().iter().map(|doubt| notification("error", doubt)).collect();
    let complete = notifications.is_empty();
    notifications.extend(judged.gaps().iter().map(|line| notification("warning", line)));
    notifications.extend(judged.verdict.notes.iter().map(|note| notification("note", note)));
    let policy = judged.ci_policy_path();
    for remark in judged.remarks() {
        let mut entry = notification(if remark.fails { "error" } else { "warning" }, &remark.error.to_string());
        // A policy that is shared between projects lies outside this one.
        match remark.code.filter(|_| !policy.starts_with("../")) {
            Some(code) => {
                entry["ruleId"] = json!(code);
                entry["locations"] = json!([{ "physicalLocation": physical(&policy, remark.error.line.number, 0) }]);
                results.push(entry);
            }
            None => notifications.push(entry),
        }
    }
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "cargo-candor", "version": env!("CARGO_PKG_VERSION"), "rules": rules::all() } },
            "columnKind": "unicodeCodePoints",
            "invocations": [{ "executionSuccessful": complete, "toolExecutionNotifications": notifications }],
            "results": results,
        }],
    })
}
