//! Reads what the wide rows silence, and fails on any I/O there that has no stated reason.
//!
//! Each crate with a silencing row for a whole module or crate is scanned as a path dependency, which
//! no built-in row applies to. I/O is put down to the last silenced function on the way to it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_metadata::MetadataCommand;
use serde_json::Value;

use super::{Action, Models, pattern};
use crate::term::Name;

/// The folders of `model-checks/` whose crates, versions and features are read.
const GROUPS: [&str; 2] = ["system", "plumbing"];

const IO: [&str; 5] = ["Net", "Db", "Fs", "Exec", "Ipc"];

#[test]
#[ignore = "compiles every silenced crate again"]
fn wide_rows_hide_only_what_is_listed() {
    let models = Models::new(None).unwrap();
    let mut unread = widely_silenced(&models);
    let mut hidden = BTreeSet::new();
    for group in GROUPS {
        hidden.extend(hidden_io(&models, &graph(&project(group, &mut unread))));
    }
    assert!(unread.is_empty(), "none of {GROUPS:?} builds these crates: {unread:?}");

    let text = std::fs::read_to_string(repository().join("model-checks/silenced.txt")).unwrap();
    let listed: Vec<_> = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(entry).collect();
    let excuses = |(effect, glob): &(&str, &str), (function, found): &(String, String)| {
        effect == found && pattern::glob(glob, function)
    };
    let unlisted: Vec<_> = hidden.iter().filter(|found| !listed.iter().any(|entry| excuses(entry, found))).collect();
    let unlisted: Vec<_> = unlisted.iter().map(|(function, effect)| format!("{effect} {function}")).collect();
    assert!(unlisted.is_empty(), "rows hide this I/O, and silenced.txt gives no reason:\n{}", unlisted.join("\n"));
    let idle: Vec<_> = listed.iter().filter(|entry| !hidden.iter().any(|found| excuses(entry, found))).collect();
    assert!(idle.is_empty(), "silenced.txt lists what no row hides: {idle:?}");
}

/// The effect and the functions on a line of the list.
fn entry(line: &str) -> (&str, &str) {
    match line.split_whitespace().collect::<Vec<_>>()[..] {
        [effect, functions, _reason, ..] => (effect, functions),
        _ => panic!("`{line}` should give an effect, functions and a reason"),
    }
}

/// The crates, apart from std, in which a row silences more than one type.
fn widely_silenced(models: &Models) -> BTreeSet<&str> {
    let is_module = |name: &String| !name.contains(char::is_uppercase);
    let patterns = models.broad.values().flatten().filter(|(_, row)| silences(models, *row));
    patterns
        .filter(|(pattern, _)| pattern.covers && pattern.segments.last().is_none_or(is_module))
        .map(|(pattern, _)| pattern.krate.as_str())
        .filter(|krate| *krate != "std")
        .collect()
}

/// Writes a project that depends on the source of each unread crate that a group builds.
fn project(group: &str, unread: &mut BTreeSet<&str>) -> PathBuf {
    let fixture = repository().join("model-checks").join(group);
    let metadata = MetadataCommand::new().current_dir(&fixture).other_options(["--locked".into()]).exec().unwrap();
    let mut nodes: Vec<_> = metadata.resolve.iter().flat_map(|resolve| &resolve.nodes).collect();
    nodes.sort_by_key(|node| std::cmp::Reverse(&metadata[&node.id].version));
    let mut manifest = format!("[package]\nname = 'silenced-{group}'\nedition = '2024'\n[workspace]\n[dependencies]\n");
    for node in nodes {
        let package = &metadata[&node.id];
        if unread.remove(package.name.replace('-', "_").as_str()) {
            let features: Vec<_> = node.features.iter().map(|feature| feature.as_str()).collect();
            let (name, path) = (&package.name, package.manifest_path.parent().unwrap());
            manifest += &format!("{name} = {{ path = '{path}', default-features = false, features = {features:?} }}\n");
        }
    }
    let root = scratch().join(format!("silenced-{group}"));
    std::fs::create_dir_all(root.join("src")).unwrap();
    std::fs::write(root.join("src/lib.rs"), "").unwrap();
    std::fs::write(root.join("Cargo.toml"), manifest).unwrap();
    std::fs::copy(fixture.join("Cargo.lock"), root.join("Cargo.lock")).unwrap();
    root
}

fn graph(project: &Path) -> Value {
    let cargo = |arguments: &[&str]| {
        let output = Command::new(env!("CARGO")).current_dir(repository()).args(arguments).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    };
    let manifest = project.join("Cargo.toml");
    let run = ["run", "--bin", "cargo-candor", "--", "graph", "--manifest-path", manifest.to_str().unwrap()];
    serde_json::from_slice(&cargo(&run)).unwrap()
}

/// Each function that a row silences without naming it, with the I/O that it reaches.
fn hidden_io(models: &Models, graph: &Value) -> BTreeSet<(String, String)> {
    // By id: the node, and the silenced function that it is part of.
    let mut nodes = BTreeMap::new();
    let mut starts = Vec::new();
    for package in list(&graph["packages"]) {
        for function in list(&package["functions"]) {
            let path = format!("{}::{}", text(&package["name"]).replace('-', "_"), text(&function["name"]));
            let by_name = silenced_by_name(models, &path);
            for node in list(&function["nodes"]) {
                nodes.insert(text(&node["id"]), (node, by_name.map(|_| path.clone())));
                starts.extend((by_name == Some(false)).then(|| (path.clone(), node)));
            }
        }
    }
    nodes.extend(list(&graph["externals"]).map(|external| (text(&external["node"]["id"]), (&external["node"], None))));
    assert!(!starts.is_empty(), "no row matched a function");

    let mut hidden = BTreeSet::new();
    for (function, start) in starts {
        let (mut pending, mut seen) = (vec![start], BTreeSet::new());
        while let Some(node) = pending.pop() {
            let effects = list(&node["sites"]).map(|site| text(&site["effect"])).filter(|effect| IO.contains(effect));
            hidden.extend(effects.map(|effect| (function.clone(), effect.to_owned())));
            let next = list(&node["edges"]).map(|edge| text(&edge["to"])).filter(|id| seen.insert(*id));
            pending.extend(next.map(|id| &nodes[id]).filter(|(_, silenced)| silenced.is_none()).map(|(node, _)| node));
        }
    }
    hidden
}

/// Whether the row that silences a function names it, or `None` if none does.
fn silenced_by_name(models: &Models, path: &str) -> Option<bool> {
    let mut modules: Vec<_> = path.split("::").collect();
    let (krate, name) = (modules.remove(0), modules.pop()?);
    let owner = modules.pop_if(|last| last.starts_with(char::is_uppercase));
    let found = models.for_function(&[Name { krate, modules, owner, name }], |_, _, _| true)?;
    found.rows.iter().all(|row| silences(models, *row)).then_some(found.by_name)
}

fn silences(models: &Models, row: usize) -> bool {
    matches!(models.rows[row].action, Action::Mute | Action::Lazy | Action::Send)
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn scratch() -> PathBuf {
    repository().join("target/tmp")
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}
