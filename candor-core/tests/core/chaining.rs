use candor_core::report::{Dependencies, ReportJson, ReportText};
use candor_core::{Analysis, VERSION, query};
use serde_json::{Value, json};

use crate::fixture::*;

const LIBRARY: &str = "
    lib#get does Net api.x.com
    lib#get does Fs read ?
    lib#hook -> lib#inner
    lib#inner does Unknown callback:hook
    lib#add
";

/// The row of a function that calls `lib::<callee>`.
fn caller_of<'a>(callee: &str, reports: impl IntoIterator<Item = ReportText<'a>>) -> Value {
    let graph =
        Dependencies::read(reports).unwrap().apply(graph(&format!("main does Unknown dep:lib#{callee}"))).unwrap();
    value(query::show(&Analysis::solve(graph), "main").unwrap())[0].clone()
}

#[test]
fn a_call_inherits_the_entry_but_not_directly() {
    let library = files(&solve(LIBRARY)).remove(0);
    let row = caller_of("lib::get", [library.text(), library.text()]);
    assert_eq!(
        (&row["inferred"], &row["direct"], &row["invisible"]),
        (&json!(["Fs", "Net"]), &json!([]), &Value::Null)
    );
    assert_eq!(
        (&row["hosts"], &row["fs"], &row["incomplete"]),
        (&json!(["api.x.com"]), &json!(["read"]), &json!(["Fs"]))
    );

    let graph = Dependencies::read([library.text()]).unwrap().apply(graph("main does Unknown dep:lib#hook")).unwrap();
    let entry = value(&Analysis::solve(graph).reports()[0].report.functions[0]);
    assert_eq!((&entry["reasonClass"], &entry["unknownWhy"]), (&json!(["indirect"]), &Value::Null));
}

#[test]
fn silence_is_purity_only_for_a_function_that_was_judged() {
    let library = files(&solve(LIBRARY)).remove(0);
    let inferred = |callee, text| caller_of(callee, [text])["inferred"].clone();
    assert_eq!(inferred("add", library.text()), json!([]));
    assert_eq!(inferred("missing", library.text()), json!(["Unknown"]));
    assert_eq!(inferred("missing", ReportText { callgraph: None, ..library.text() }), json!([]));
    let partial = ReportJson {
        report: library.report.replacen('{', r#"{"unanalyzed":[{"path":"a","reason":"b"}],"#, 1),
        ..library.clone()
    };
    assert_eq!(
        [inferred("add", partial.text()), inferred("get", partial.text())],
        [json!(["Unknown"]), json!(["Fs", "Net"])]
    );
}

#[test]
fn another_builds_report_is_not_trusted() {
    let library = files(&solve(LIBRARY)).remove(0);
    let stale = ReportJson { report: library.report.replace(VERSION, "scan-0.1.0"), ..library.clone() };
    let row = caller_of("get", [stale.text()]);
    assert_eq!(
        (&row["inferred"], &row["unknownWhy"], &row["invisible"]),
        (&json!(["Unknown"]), &json!(["dep-stale:lib"]), &json!(["lib"]))
    );
    assert_eq!(caller_of("add", [stale.text()])["inferred"], json!(["Unknown"]));
    assert_eq!(caller_of("get", [stale.text(), library.text()]), caller_of("get", [library.text(), stale.text()]));
}
