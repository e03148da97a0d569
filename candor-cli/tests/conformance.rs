//! The conformance suite, on this engine and on broken ones.

#[path = "../../conformance-tests/runner/suite/mod.rs"]
mod suite;

use std::collections::HashSet;
use std::path::Path;
use std::process::Output;
use std::{env, fs};

use serde_json::Value;
use suite::{Call, Commands, Engine, Outcome, Suite};

fn ours() -> Commands {
    let config = concat!(env!("CARGO_MANIFEST_DIR"), "/../conformance-tests/engines/candor.toml");
    let built = Path::new(env!("CARGO_BIN_EXE_cargo-candor")).parent().unwrap();
    let path = env::join_paths([built.into()].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap())));
    let mut engine = Commands::load(config.as_ref()).unwrap();
    engine.env.insert("PATH".into(), path.unwrap().into_string().unwrap());
    engine
}

#[test]
fn this_engine_passes_and_meets_every_requirement() {
    let suite = Suite::load().unwrap();
    let results = suite.run(&ours());
    assert!(results.is_pass(), "{results}");
    for (skipped, _) in results.outcomes.iter().filter(|(_, outcome)| *outcome == Outcome::Skipped) {
        for id in skipped.checks {
            assert!(results.count(|label| label.checks.contains(id))[0] > 0, "every case of {id} was skipped");
        }
    }
}

#[test]
fn a_behaviour_can_be_run_alone() {
    let mut suite = Suite::load().unwrap();
    suite.retain(|label| label.name == "inherits");
    assert_eq!(suite.run(&ours()).count(|_| true), [1, 0, 0]);
}

/// This engine, but with a fault in how it reads a graph or a policy.
struct Broken {
    commands: Commands,
    misread_graph: fn(&mut [&mut Value]),
    misread_rule: fn(&str) -> String,
}

impl Broken {
    fn not_yet() -> Broken {
        let mut commands = ours();
        commands.language = None;
        Broken { commands, misread_graph: |_| {}, misread_rule: str::to_owned }
    }

    /// Asserts that the cases of `requirement` pass without the fault, and that one fails with it.
    fn is_caught_by(&self, requirement: &str) {
        let mut suite = Suite::load().unwrap();
        suite.retain(|label| label.checks.iter().any(|id| id == requirement));
        assert!(suite.run(&Broken::not_yet()).is_pass());
        assert!(suite.run(self).count(|_| true)[1] > 0, "{requirement} lets the fault through");
    }
}

impl Engine for Broken {
    fn commands(&self) -> &Commands {
        &self.commands
    }

    fn run(&self, call: &Call, dir: &Path) -> Result<Output, String> {
        if let Some(path) = call.input().map(|input| dir.join(input)) {
            let mut graph: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
            let functions = items(&mut graph["packages"]).flat_map(|package| items(&mut package["functions"]));
            (self.misread_graph)(&mut functions.flat_map(|function| items(&mut function["nodes"])).collect::<Vec<_>>());
            fs::write(path, graph.to_string()).unwrap();
        }
        if let Ok(policy) = fs::read_to_string(dir.join("policy")) {
            fs::write(dir.join("policy"), policy.lines().map(self.misread_rule).collect::<Vec<_>>().join("\n"))
                .unwrap();
        }
        self.commands.run(call, dir)
    }
}

fn items(array: &mut Value) -> impl Iterator<Item = &mut Value> {
    array.as_array_mut().into_iter().flatten()
}

fn retain(node: &mut Value, key: &str, keep: impl FnMut(&Value) -> bool) {
    if let Some(Value::Array(list)) = node.get_mut(key) {
        list.retain(keep);
    }
}

#[test]
fn dropping_unknown_is_caught() {
    let misread_graph = |nodes: &mut [&mut Value]| {
        nodes.iter_mut().for_each(|node| retain(node, "sites", |site| site["effect"] != "Unknown"));
    };
    Broken { misread_graph, ..Broken::not_yet() }.is_caught_by("SEM-3");
}

#[test]
fn skipping_cycles_is_caught() {
    // The graphs list callers first, so only an edge that closes a cycle leads to a node already seen.
    let misread_graph = |nodes: &mut [&mut Value]| {
        let mut seen = HashSet::new();
        for node in nodes {
            seen.insert(node["id"].clone());
            retain(node, "edges", |edge| !seen.contains(&edge["to"]));
        }
    };
    Broken { misread_graph, ..Broken::not_yet() }.is_caught_by("SEM-2");
}

#[test]
fn ignoring_a_scope_is_caught() {
    let misread_rule = |rule: &str| {
        let mut words: Vec<&str> = rule.split(' ').collect();
        words.pop_if(|word| rule.starts_with("deny") && word.starts_with(char::is_lowercase));
        words.join(" ")
    };
    Broken { misread_rule, ..Broken::not_yet() }.is_caught_by("POL-2");
}
