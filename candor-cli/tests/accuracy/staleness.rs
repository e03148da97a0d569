//! An answer is reused only while everything that it came from is as it was.

use std::path::{Path, PathBuf};

use crate::layouts::SWITCHED;
use crate::project::{Project, rust_minor, strings};

/// Two calls of one length, so that an edit from one to the other keeps a file's size.
const LOUD: &str = "std::env::args()";
const QUIET: &str = "String::new(   )";

fn scanned() -> Project {
    let project = Project::new(include_str!("layouts/inputs.rs")).with("DATA_PATH", "/one");
    project.scan(&[]);
    project
}

fn edit(project: &Project, file: &str, from: &str, to: &str) {
    let text = project.read(file);
    assert!(text.contains(from), "{file} has no {from}");
    project.write(file, &text.replace(from, to));
}

/// Edits a file and puts its time back, as a copy or an unpacked archive can.
fn edit_unseen(project: &Project, file: &str, from: &str, to: &str) {
    assert_eq!(from.len(), to.len());
    let path = project.root.join(file);
    let modified = path.metadata().unwrap().modified().unwrap();
    edit(project, file, from, to);
    std::fs::File::options().write(true).open(path).unwrap().set_modified(modified).unwrap();
}

#[test]
fn edits_are_seen_whatever_the_files_time() {
    let project = scanned();
    let files = [
        ("src/lib.rs", "edited"),
        ("macros/src/lib.rs", "expanded"),
        ("script.txt", "scripted"),
        ("build.rs", "by_script"),
    ];
    for (file, function) in files {
        edit_unseen(&project, file, LOUD, QUIET);
        assert!(project.scan(&[]).effects(function).is_empty(), "{file}");
        edit(&project, file, QUIET, LOUD);
        assert_eq!(project.scan(&[]).effects(function), ["Env"], "{file}");
    }
}

#[test]
fn what_the_code_reads_at_build_time_is_watched() {
    let project = scanned();
    edit_unseen(&project, "path.txt", "/one", "/two");
    assert_eq!(strings(&project.scan(&[]).entry("included")["paths"]), ["/two\n"].into());
    let project = project.with("DATA_PATH", "/two");
    assert_eq!(strings(&project.scan(&[]).entry("configured")["paths"]), ["/two"].into());
    let project = project.with("SCRIPT_BODY", "std::time::Instant::now()");
    assert_eq!(project.scan(&[]).effects("scripted"), ["Clock"]);
}

#[test]
fn new_targets_and_members_are_found() {
    let project = scanned();
    let body = |name| format!("fn main() {{}} fn {name}() {{ {LOUD}; }}");
    for (file, name) in [("src/main.rs", "one"), ("src/bin/a.rs", "two"), ("src/bin/b/main.rs", "three")] {
        project.write(file, &body(name));
        assert_eq!(project.scan(&[]).effects(name), ["Env"]);
    }
    project.write("members/second/Cargo.toml", "package = { name = 'second', edition = '2021' }");
    project.write("members/second/src/lib.rs", &body("four"));
    assert_eq!(project.scan(&[]).effects("four"), ["Env"]);
    std::fs::remove_file(project.root.join("src/bin/a.rs")).unwrap();
    assert!(project.scan(&[]).0.keys().all(|(_, name)| !name.ends_with("two")));
}

#[test]
fn manifests_flags_and_cargos_config_are_watched() {
    let project = Project::new(SWITCHED);
    let is_loud = |project: &Project| project.scan(&[]).effects("switched") == ["Env"];
    assert!(!is_loud(&project));
    project.append("Cargo.toml", "[features]\ndefault = ['loud']\nloud = []\n");
    assert!(is_loud(&project));
    edit(&project, "Cargo.toml", "['loud']", "[]");
    assert!(!is_loud(&project));
    project.write(".cargo/config.toml", "build.rustflags = ['--cfg', 'loud']");
    assert!(is_loud(&project));
    if rust_minor() >= 94 {
        project.write(".cargo/config.toml", "include = ['../more.toml']");
        project.write("more.toml", "build.rustflags = ['--cfg', 'soft']");
        assert!(!is_loud(&project));
        edit_unseen(&project, "more.toml", "soft", "loud");
        assert!(is_loud(&project));
    }
    let project = project.with("RUSTFLAGS", "--cfg soft");
    assert!(!is_loud(&project));
    assert!(is_loud(&project.with("RUSTFLAGS", "--cfg loud")));
}

#[test]
fn rules_are_watched() {
    let project = Project::new("pub fn ruled() -> String { \"a\".to_lowercase() }");
    assert!(project.scan(&[]).effects("ruled").is_empty());
    project.write(".candor/config", "rules rules");
    project.write("rules", "Net path demo::ruled");
    assert_eq!(project.scan(&[]).effects("ruled"), ["Net"]);
    edit_unseen(&project, "rules", "Net", "Log");
    assert_eq!(project.scan(&[]).effects("ruled"), ["Log"]);
}

#[test]
fn stored_files_may_be_deleted_or_cut_short() {
    let project =
        Project::new("pub fn compiled() { kit::go::<u8>() } //= Env\npub fn generic<T>() { kit::go::<T>() } //= Env");
    project.append("Cargo.toml", "[dependencies]\nkit = '1'\n");
    project.vendor("kit", "1.0.0", "pub fn go<T>() { inner() } fn inner() { std::env::args(); }");
    project.check(&[]);
    let cut = |file: &Path| {
        let bytes = std::fs::read(file).unwrap();
        std::fs::write(file, &bytes[..bytes.len() / 2]).unwrap();
    };
    for spoil in [cut, |file: &Path| std::fs::remove_file(file).unwrap()] {
        let mut stored = crate::project::files_under(&project.root.join("target"));
        let name = |file: &PathBuf| file.file_name().unwrap().to_str().unwrap().to_owned();
        stored.retain(|file| [".facts", ".items-", ".mir-", "answer-"].iter().any(|part| name(file).contains(part)));
        assert_eq!(stored.len(), 5, "{stored:?}");
        stored.iter().for_each(|file| spoil(file));
        project.check(&[]);
    }
}

#[test]
fn an_unchanged_project_does_not_start_cargo() {
    let project = scanned().with("CARGO", "no-such-cargo");
    assert_eq!(project.scan(&[]).effects("edited"), ["Env"]);
    project.write("src/lib.rs", &project.read("src/lib.rs"));
    assert_eq!(project.scan(&[]).effects("edited"), ["Env"]);
    edit(&project, "src/lib.rs", LOUD, QUIET);
    assert_eq!(project.candor(&["scan", "--json"]).status.code(), Some(2));
}
