//! An answer is reused only while everything that it came from is as it was.

use std::path::{Path, PathBuf};

use crate::layouts::SWITCHED;
use crate::project::{Project, rust_minor, strings, succeeds};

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
    assert_eq!(strings(&project.scan(&[]).entry("configured")["paths"]), ["$DATA_PATH"].into());
    // An empty value has no place to be spelt in.
    let project = project.with("DATA_PATH", "");
    assert_eq!(strings(&project.scan(&[]).entry("configured")["incomplete"]), ["Fs"].into());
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

/// A project whose build script prints `instructions`.
/// The script turns an effect on if `target/on` exists, which nothing watches.
fn scripted(instructions: &[&str]) -> Project {
    let project = Project::new("pub fn switched() { #[cfg(on)] std::env::args(); }");
    let printed: String = instructions.iter().map(|line| format!("println!(\"cargo:{line}\");")).collect();
    let switch = r#"if std::fs::exists("target/on").unwrap() { println!("cargo:rustc-cfg=on") }"#;
    project.write("build.rs", &format!("fn main() {{ {printed} {switch} }}"));
    project
}

fn git(project: &Project, line: &str) {
    succeeds(project.command("git").args(line.split(' ')));
}

/// Whether candor has an answer without starting cargo.
fn is_stored(project: &Project) -> bool {
    let mut candor = project.command(env!("CARGO_BIN_EXE_cargo-candor"));
    candor.env("CARGO", "no-such-cargo").args(["scan", "--json"]).output().unwrap().status.success()
}

/// Whether plain cargo has work to do.
fn cargo_builds(project: &Project) -> bool {
    let output = project.command("cargo").args(["check", "--color=never"]).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{said}");
    said.contains("Compiling") || said.contains("Checking")
}

/// Writes each file in turn. Cargo must agree on which of them `matter`, and candor must follow it.
#[track_caller]
fn follows_cargo(project: &Project, matter: &[&str], others: &[&str]) {
    cargo_builds(project);
    let mut is_on = !project.scan(&[]).effects("switched").is_empty();
    for file in others {
        project.write(file, "changed");
        assert!(!cargo_builds(project) && is_stored(project), "{file}");
    }
    for file in matter {
        assert!(is_stored(project), "before {file}");
        is_on = !is_on;
        project.write("target/on", "");
        if !is_on {
            std::fs::remove_file(project.root.join("target/on")).unwrap();
        }
        // A file that exists is only touched.
        project.write(file, &std::fs::read_to_string(project.root.join(file)).unwrap_or_default());
        assert!(cargo_builds(project), "{file}");
        assert_eq!(project.scan(&[]).effects("switched") == ["Env"], is_on, "{file}");
    }
}

#[test]
#[cfg(unix)]
fn all_below_a_watched_folder_is_watched() {
    let project = scripted(&["rerun-if-changed=conf"]);
    let old = ["conf/.flags", "conf/kit/Cargo.toml", "conf/kit/a", "conf/node_modules/a", "shared/a", "other"];
    old.iter().for_each(|file| project.write(file, ""));
    std::os::unix::fs::symlink("../shared", project.root.join("conf/linked")).unwrap();
    std::os::unix::fs::symlink("../later", project.root.join("conf/dangling")).unwrap();
    let matter =
        ["conf/.flags", "conf/.new", "conf/kit/a", "conf/node_modules/a", "shared/a", "shared/b", "later", "build.rs"];
    follows_cargo(&project, &matter, &["other", "new"]);
}

#[test]
#[cfg(unix)]
fn a_script_that_names_nothing_watches_what_cargo_would_package() {
    let project = scripted(&[]);
    let old =
        [".env", "node_modules/a", "kit/Cargo.toml", "kit/a", "kit/shared/a", "logs/a", "logs/kept", "only/a.tmp"];
    old.iter().for_each(|file| project.write(file, ""));
    std::os::unix::fs::symlink("kit/shared", project.root.join("linked")).unwrap();
    follows_cargo(&project, &["node_modules/a", "kit/shared/a"], &[".env", "kit/a"]);

    project.write(".gitignore", "target\nlogs\n*.tmp\n");
    ["init -q", "add .", "add -f logs/kept"].iter().for_each(|line| git(&project, line));
    let matter = [".env", ".new", "logs/kept", "only/new", "kit/shared/a"];
    follows_cargo(&project, &matter, &["logs/a", "only/a.tmp", "kit/a"]);
    git(&project, "add -f logs/a");
    follows_cargo(&project, &["logs/a"], &[]);

    edit(&project, "Cargo.toml", "[package]", "[package]\ninclude = ['src', 'build.rs', '*.tmp']");
    follows_cargo(&project, &["only/a.tmp"], &[]);
}

#[test]
fn a_script_that_always_runs_is_always_run() {
    for watched in ["missing", "."] {
        let project = scripted(&[&format!("rerun-if-changed={watched}")]);
        assert!(project.scan(&[]).effects("switched").is_empty());
        project.write("target/on", "");
        assert_eq!(project.scan(&[]).effects("switched"), ["Env"]);
        let receipt = String::from_utf8(project.candor(&["receipt"]).stdout).unwrap();
        assert!(receipt.contains("fresh"), "{watched}: {receipt}");
    }
}

#[test]
fn what_a_dependency_reads_is_watched() {
    let project = Project::new("pub fn asked() { kit::asked() } pub fn scripted() { kit::scripted() }");
    project.append("Cargo.toml", "[dependencies]\nkit = '1'\n");
    let asked = format!("pub fn asked() {{ if const {{ option_env!(\"CARGO_PKG_TRACE\").is_some() }} {{ {LOUD}; }} }}");
    project.vendor("kit", "1.0.0", &format!("{asked} pub fn scripted() {{ #[cfg(on)] {LOUD}; }}"));
    let script = r#"fn main() {
        println!("cargo:rerun-if-changed=../../flags");
        println!("cargo:rustc-cfg={}", std::fs::read_to_string("../../flags").unwrap());
    }"#;
    project.write("vendor/kit-1.0.0/build.rs", script);
    project.write("flags", "off");
    assert!(project.scan(&[]).effects("asked").is_empty());
    assert!(is_stored(&project));
    let project = project.with("CARGO_PKG_TRACE", "1");
    assert_eq!(project.scan(&[]).effects("asked"), ["Env"]);
    project.write("flags", "on");
    assert_eq!(project.scan(&[]).effects("scripted"), ["Env"]);
    // Cargo would miss this, and a clean build would not.
    edit(&project, "vendor/kit-1.0.0/src/lib.rs", LOUD, QUIET);
    assert!(project.scan(&[]).effects("scripted").is_empty());
}

#[test]
fn another_cargo_home_has_another_config() {
    let project = Project::new(SWITCHED);
    project.write("loud/config.toml", "build.rustflags = ['--cfg', 'loud']");
    let (quiet, loud) = (project.root.join("quiet"), project.root.join("loud"));
    let project = project.with("CARGO_HOME", quiet);
    assert!(project.scan(&[]).effects("switched").is_empty());
    assert_eq!(project.with("CARGO_HOME", loud).scan(&[]).effects("switched"), ["Env"]);
}

#[test]
fn packages_that_start_to_take_part_are_found() {
    let project = Project::new("pub fn patched() { kit::go() }");
    let manifest = |name: &str, version: &str| format!("package = {{ name = '{name}', version = '{version}' }}");
    let rest =
        "members = ['groups/*/*']\nexclude = ['fork']\n[dependencies]\nkit = '1'\n[patch.crates-io]\nkit.path = 'fork'";
    project.append("Cargo.toml", rest);
    project.vendor("kit", "1.0.0", "pub fn go() {}");
    for (folder, name) in [("groups/a/first", "first"), ("fork", "kit")] {
        project.write(&format!("{folder}/Cargo.toml"), &manifest(name, "2.0.0"));
        project.write(&format!("{folder}/src/lib.rs"), &format!("pub fn go() {{ {LOUD}; }}"));
    }
    std::fs::create_dir(project.root.join("groups/b")).unwrap();
    assert!(project.scan(&[]).effects("patched").is_empty());
    project.write("groups/b/second/Cargo.toml", &manifest("second", "1.0.0"));
    project.write("groups/b/second/src/lib.rs", &format!("pub fn added() {{ {LOUD}; }}"));
    assert_eq!(project.scan(&[]).effects("added"), ["Env"]);
    project.write("fork/Cargo.toml", &manifest("kit", "1.0.0"));
    assert_eq!(project.scan(&[]).effects("patched"), ["Env"]);
}
