//! Input that is very large, or that would cost more than its size.

use std::path::Path;

use candor_core::config::Config;
use candor_core::policy::Policy;
use candor_core::report::ReportText;
use candor_core::*;
use serde_json::json;

use crate::fixture::*;

fn with_sidecar(callgraph: &str) -> Result<Analysis, report::ReportError> {
    Analysis::from_reports([ReportText { source: "r.json", report: r#"{"functions":[]}"#, callgraph: Some(callgraph) }])
}

#[test]
fn a_sidecar_reads_alike_wherever_a_piece_ends() {
    let tail = r#""é字\u00e9\"": ["b", "\ud83d\ude00"], "b": [], "😀": []}"#;
    for before_end in 0..tail.len() + 2 {
        let analysis = with_sidecar(&format!("{{{}{tail}", " ".repeat((64 << 10) - before_end))).unwrap();
        assert_eq!(value(query::callers(&analysis, "😀").unwrap())["direct"], json!(["é字é\""]), "{before_end}");
    }
}

#[test]
fn a_corrupt_sidecar_names_the_line_and_the_key() {
    let long = format!("{{\"f\": [\"{}\"]}}", "g".repeat(2 << 20));
    for (text, expected) in [
        ("{\"e\": [],\n\"f\": [\"g\", 3]}", "line 2, in the key `f`: expected a callee's name"),
        ("{\"f\": null}", "in the key `f`: expected an array"),
        ("{\"f\": [\"g\0\"]}", "in the key `f`: a name is no valid JSON string"),
        ("{\"f\": [\"g", "in the key `f`: the file ends"),
        ("{\"f\": [],}", "after the key `f`"),
        ("{}{}", "expected the end of the file"),
        ("", "the file ends"),
        (&long, "limit of 1 MiB"),
    ] {
        let message = with_sidecar(text).unwrap_err().to_string();
        assert!(message.starts_with("r.callgraph.json") && message.contains(expected), "{message}");
    }
}

#[test]
fn deep_nesting_needs_no_stack() {
    let deep = "[".repeat(200_000) + &"]".repeat(200_000);
    let report = |report: &str| Analysis::from_reports([ReportText { source: "r", report, callgraph: None }]);
    assert_eq!(report(&format!(r#"{{"later": {deep}, "functions": []}}"#)).unwrap().analyzed_count(), 0);
    assert!(report(&deep).is_err() && report(&format!(r#"{{"functions": {deep}}}"#)).is_err());
    assert!(with_sidecar(&format!(r#"{{"f": {deep}}}"#)).is_err());
    assert!(CallGraph::from_json(&format!(r#"{{"candorGraph": 1, "packages": {deep}}}"#)).is_err());
}

#[test]
fn settings_past_their_limits_are_refused() {
    let long = "pure a\n".repeat(700_000);
    assert!(Policy::parse(&long).unwrap_err().to_string().contains("limit of 4 MiB"));
    assert!(Config::parse(&long, Path::new("")).unwrap_err().to_string().contains("limit of 4 MiB"));
    let errors = |text: &str| Policy::parse(text).unwrap_err().errors;
    assert_eq!(errors(&format!("deny Unknown[{}]", "x,".repeat(50_000))).len(), 100);
    assert!(errors(&"x\n".repeat(50_000))[100].message.contains("stops here"));
    assert!(Config::parse(&"unknown-alias x\n".repeat(200), Path::new("")).is_err());
}

#[test]
fn a_violation_does_not_repeat_a_long_list_of_values() {
    let hosts: String = (0..5000).map(|n| format!(" h{n}.example")).collect();
    let (analysis, policy) = (solve(SHOP), Policy::parse(&format!("\nallow Net{hosts}")).unwrap());
    let detail = &gate::Gate::policy(&policy).judge(&analysis).unwrap().violations[0].detail;
    assert!(detail.len() < 400 && detail.contains("(line 2)"), "{detail}");
}

#[test]
fn other_engines_effects_are_limited_in_number() {
    let names = |count: usize| (0..count).map(|n| format!("E{n}"));
    let spread = |count| json!(names(count).map(|name| json!({"fn": name, "inferred": [name]})).collect::<Vec<_>>());
    assert_eq!(query::audit(&read(&spread(256)).unwrap(), false).effects.len(), 256);
    for report in [spread(257), json!([{"fn": "f", "inferred": names(257).collect::<Vec<_>>()}])] {
        assert!(read(&report).unwrap_err().to_string().contains("limit of 256"));
    }
}

#[test]
fn a_run_of_keywords_in_sql_is_incomplete() {
    let analysis = solve(&format!("f does Db drop+{}t", "table+".repeat(100_000)));
    let shown = serde_json::to_value(candor_core::query::show(&analysis, "f").unwrap()).unwrap();
    assert_eq!(shown[0]["incomplete"], json!(["Db"]));
}

#[test]
fn blindspots_past_the_limit_keep_their_counts_and_say_that_they_lost_their_lists() {
    const DEPTH: usize = 2100;
    let chain: String =
        (0..DEPTH).map(|n| format!("f{n:04} -> f{:04}\nf{n:04} does Unknown native:n\n", n + 1)).collect();
    let analysis = solve(&chain);
    let sources = query::blindspots(&analysis, &ReasonClass::ALL, true).sources;
    assert!(sources.iter().map(|source| source.reaches).eq((0..DEPTH).rev()));
    assert!(sources.iter().all(|s| s.affected.len() == if s.affected_omitted { 0 } else { s.reaches }));
    assert!(!sources[0].affected_omitted && value(&sources[DEPTH - 2])["affectedOmitted"] == true);
}
