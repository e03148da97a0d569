//! The published schemas, against the binary's types and its output.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::harness::Scratch;

fn file(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "../schema", &format!("{name}.schema.json")].iter().collect()
}

fn published(name: &str) -> Value {
    serde_json::from_str(&fs::read_to_string(file(name)).unwrap()).unwrap()
}

#[test]
fn the_files_are_what_the_binary_prints() {
    let scratch = Scratch::new();
    let names = scratch.run("schema").exits(0).out;
    for name in names.lines() {
        let printed = scratch.run(&format!("schema {name}")).exits(0);
        if std::env::var_os("UPDATE_SCHEMAS").is_some() {
            fs::write(file(name), &printed.out).unwrap();
        }
        assert!(published(name) == printed.json(), "`{name}` has drifted: run this test with UPDATE_SCHEMAS=1");
    }
    let files = fs::read_dir(file("").parent().unwrap()).unwrap().map(|entry| entry.unwrap().path());
    assert_eq!(files.filter(|path| path.extension().unwrap() == "json").count(), names.lines().count());
    scratch.run("schema reprot").refuses("report");
}

#[test]
fn answers_are_valid_and_stop_being_so_when_any_key_is_spoilt() {
    let scratch = Scratch::shop();
    scratch.write(".candor/policy", "deny Net domain");
    scratch.run("snapshot --graph g.json").exits(0);
    let questions = "audit, show price, where Net, sites Net, explain main, path main Net, callers fetch, \
        impact fetch, map, reachable, blindspots, blindspots --stats, diff, gains, whatif add Net, fix price Net, \
        fix add Net, fix-gate, unverified, risk, graph, policy";
    for question in questions.split(", ") {
        let name = match question {
            "blindspots --stats" => "blindspots-stats",
            "policy" => "verdict",
            _ => question.split(' ').next().unwrap(),
        };
        let validator = jsonschema::validator_for(&published(name)).unwrap();
        let answer = scratch.run(&format!("{question} --graph g.json --json")).json();
        assert!(validator.is_valid(&answer), "{question}: {answer}");
        for key in answer.as_object().into_iter().flat_map(|object| object.keys()) {
            let mut spoilt = answer.clone();
            spoilt[key] = json!(-1.5);
            assert!(!validator.is_valid(&spoilt), "{question}: {key}");
        }
    }
}

#[test]
fn wrong_shapes_are_rejected() {
    let entry = |entry: Value| json!({"functions": [entry]});
    let node = |node: Value| json!({"candorGraph": 1, "packages": [{"name": "p", "functions": [{"name": "f", "nodes": [node]}]}]});
    let refusal = json!({"spec": "0.31", "ok": false, "refused": true, "reason": "why"});
    let rows = [
        ("report", true, entry(json!({"fn": "f", "inferred": ["Gpu"], "later": 1}))),
        ("report", false, json!({"package": "p"})),
        ("report", false, entry(json!({"fn": "f"}))),
        ("report", false, entry(json!({"fn": "f", "inferred": "Net"}))),
        ("report", false, json!({"functions": [], "analyzed": {"count": -1}})),
        ("report", false, json!({"functions": [], "analyzed": null})),
        ("callgraph", true, json!({"f": ["g"], "g": []})),
        ("callgraph", false, json!({"f": "g"})),
        ("graph", true, node(json!({"id": "f", "sites": [{"effect": "Net"}]}))),
        ("graph", false, node(json!({"id": "f", "sites": [{"effect": "Nett"}]}))),
        ("graph", false, node(json!({"id": "f", "site": []}))),
        ("graph", false, json!({"candorGraph": 2, "packages": []})),
        ("verdict", true, refusal),
        ("verdict", false, json!({"spec": "0.31", "ok": true, "refused": true, "reason": "why"})),
        ("verdict", false, json!({"spec": "0.31", "ok": false, "refused": true, "reason": "why", "violations": []})),
        ("fix-gate", true, json!({"unevaluated": [{"rule": "all", "why": "no rules"}]})),
        ("fix-gate", false, json!({"ok": true})),
    ];
    for (name, valid, document) in rows {
        assert_eq!(jsonschema::is_valid(&published(name), &document), valid, "{name}: {document}");
    }
}
