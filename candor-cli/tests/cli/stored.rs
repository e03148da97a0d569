//! What users store, as each release wrote it.
//!
//! Each folder in `stored/` is a project's files from one release, with the verdict that they gave.
//! A release that changes a format adds a folder. No folder is ever edited.

mod leaks;
#[cfg(target_os = "linux")]
mod limits;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use candor_core::supply::Record;
use serde_json::Value;

use crate::harness::Scratch;

fn manifest(name: &str, rest: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n{rest}")
}

/// For each release, a project with its files in `.candor/`.
fn releases() -> Vec<Scratch> {
    let list = |dir: &Path| fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    let lay_out = |release: &Path| {
        let project = Scratch::new();
        project.write("Cargo.toml", &manifest("shop", ""));
        for file in list(release) {
            let name = file.file_name().unwrap().to_str().unwrap();
            let dir = if name.ends_with(".rs") { "src" } else { ".candor" };
            project.write(&format!("{dir}/{name}"), &fs::read_to_string(&file).unwrap());
        }
        project
    };
    let folders = list(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/stored")).filter(|path| path.is_dir());
    let projects: Vec<_> = folders.map(|release| lay_out(&release)).collect();
    assert!(!projects.is_empty());
    projects
}

/// What a verdict says, without its wording.
fn judgement(verdict: &Value) -> BTreeSet<String> {
    let rows = |key| verdict[key].as_array().into_iter().flatten();
    let violations = rows("violations").map(|row| format!("{} {} {}", row["rule"], row["fn"], row["effects"]));
    let others = ["ok", "incomplete", "zeroMatch", "unusedWaivers"].map(|key| format!("{key} {}", verdict[key]));
    violations.chain(others).collect()
}

/// Asserts that `now` has all that `stored` has. It may have further keys.
#[track_caller]
fn holds(now: &Value, stored: &Value) {
    match (now, stored) {
        (Value::Object(_), Value::Object(keys)) => keys.iter().for_each(|(key, value)| holds(&now[key], value)),
        (Value::Array(now), Value::Array(stored)) if now.len() == stored.len() => {
            now.iter().zip(stored).for_each(|(now, stored)| holds(now, stored))
        }
        _ => assert_eq!(now, stored),
    }
}

/// A graph with each node's position as its id.
fn renumbered(mut graph: Value) -> Value {
    fn visit(value: &mut Value, key: &str, each: &mut dyn FnMut(&str, &mut Value)) {
        match value {
            Value::Object(keys) => keys.iter_mut().for_each(|(key, value)| visit(value, key, each)),
            Value::Array(items) => items.iter_mut().for_each(|item| visit(item, key, each)),
            _ => each(key, value),
        }
    }
    let mut ids = Vec::new();
    visit(&mut graph, "", &mut |key, value| ids.extend((key == "id").then(|| value.clone())));
    visit(&mut graph, "", &mut |key, value| {
        if key == "id" || key == "to" {
            *value = ids.iter().position(|id| id == value).unwrap().into();
        }
    });
    graph
}

#[test]
fn every_releases_files_give_the_verdict_that_they_gave() {
    for project in releases() {
        let stored = judgement(&project.read_json(".candor/verdict.json"));
        for line in ["scan --gate-json - --graph .candor/graph.json", "scan --gate-json -"] {
            assert_eq!(judgement(&project.run(line).exits(1).json()), stored, "{line}");
        }
    }
}

#[test]
fn a_report_opens_whatever_the_case_of_its_extension() {
    let shop = Scratch::shop();
    shop.write("R.JSON", &shop.run("scan --graph g.json --json").exits(0).out);
    assert_eq!(shop.run("show main --json --report R.JSON").exits(0).json()[0]["inferred"][0], "Net");
}

#[test]
fn every_releases_graph_and_baseline_open_whole() {
    for project in releases() {
        let graph = project.run("graph --graph .candor/graph.json").exits(0).json();
        holds(&renumbered(graph), &renumbered(project.read_json(".candor/graph.json")));

        let stored = project.read_json(".candor/baseline.dependencies.json");
        holds(&serde_json::json!(Record::parse(&stored.to_string()).unwrap()), &stored);

        let ask =
            |question: String| project.run(&format!("{question} --report .candor/baseline --json")).exits(0).json();
        for entry in project.read_json(".candor/baseline.shop.scan.json")["functions"].as_array().unwrap() {
            let row = &ask(format!("show {}", entry["fn"].as_str().unwrap()))[0];
            let keys = "inferred direct unknownWhy fs hosts cmds paths tables incomplete netClass".split(' ');
            keys.filter(|key| !entry[key].is_null()).for_each(|key| assert_eq!(row[key], entry[key], "{key}"));
        }
        let callgraph = project.read_json(".candor/baseline.shop.scan.callgraph.json");
        let callgraph = callgraph.as_object().unwrap();
        for name in callgraph.keys() {
            let callers =
                callgraph.iter().filter(|(_, callees)| callees.as_array().unwrap().contains(&name[..].into()));
            let mut callers: Vec<&str> = callers.map(|(caller, _)| &caller[..]).collect();
            callers.sort_unstable();
            assert_eq!(ask(format!("callers {name}"))["direct"], Value::from(callers));
        }
    }
}
