//! Projects as people really lay them out and build them.

use std::collections::BTreeSet;
use std::path::Path;

use crate::project::{Project, files_under, rust_minor, succeeds};

/// One function, whose effect rests on a `cfg`.
pub const SWITCHED: &str = "pub fn switched() { #[cfg(any(loud, feature = \"loud\"))] std::env::args(); }";

fn members() -> Project {
    let project = Project::new(include_str!("layouts/members.rs"));
    project.vendor("kit", "1.0.0", "pub fn go<T>() { let _ = std::net::TcpStream::connect(\"kit:1\"); }");
    project.vendor("kit", "2.0.0", "pub fn go<T>() {}");
    project
}

#[test]
fn uncalled_bodies_are_read_under_any_profile() {
    let project = Project::new(include_str!("layouts/uncalled.rs"));
    let profiles = [
        ("fat", "lto = true\ncodegen-units = 1\npanic = 'abort'\nstrip = true"),
        ("thin", "lto = 'thin'\nopt-level = 'z'\ndebug = true\nincremental = false"),
        ("off", "lto = 'off'\nopt-level = 1\ncodegen-units = 7\nsplit-debuginfo = 'packed'"),
    ];
    for (name, settings) in profiles {
        project.append("Cargo.toml", &format!("[profile.{name}]\ninherits = 'release'\n{settings}\n"));
        project.check(&["--profile", name]);
    }
}

#[test]
fn a_profile_decides_what_debug_assertions_select() {
    let project = Project::new("pub fn traced() { if cfg!(debug_assertions) { std::env::args(); } } //= pure");
    project.check(&[]);
    assert_eq!(project.scan(&["--profile=dev"]).effects("traced"), ["Env"]);
}

#[test]
fn unused_code_may_hold_a_panicking_constant() {
    Project::new(include_str!("layouts/panicking.rs")).check(&[]);
}

#[test]
fn every_kind_of_member_is_read() {
    let project = members();
    project.check(&["--workspace"]);
    let packages = |arguments| project.scan(arguments).0.into_keys().map(|key| key.0).collect::<BTreeSet<_>>();
    assert_eq!(packages(&["-p", "c"]), ["c".to_owned()].into());
    assert_eq!(project.scan(&["-p", "twin"]).effects("in_library"), ["Fs"]);
    assert!(!packages(&["--workspace", "--exclude", "c"]).contains("c"));
    project.check(&[]);
}

#[test]
fn features_are_chosen_as_in_cargo() {
    let project = Project::new(SWITCHED);
    project.append("Cargo.toml", "[features]\ndefault = ['loud']\nloud = []\n");
    let choices: [(&[&str], &[&str]); 4] = [
        (&[], &["Env"]),
        (&["--no-default-features"], &[]),
        (&["--no-default-features", "--features", "loud"], &["Env"]),
        (&["--no-default-features", "--all-features"], &["Env"]),
    ];
    for (arguments, effects) in choices {
        assert_eq!(project.scan(arguments).effects("switched"), effects, "{arguments:?}");
    }
}

#[test]
fn all_targets_takes_in_tests_examples_and_benches() {
    if rust_minor() < 91 {
        return eprintln!("skipped: an old rustc gives no IR for a test unless its dependencies are fully built");
    }
    let project = Project::new(
        "pub fn shipped() {} //= pure
         #[test] fn unit() { shipped(); std::env::args(); } //= Env
//- tests/outer.rs
         #[test] fn outer() { demo::shipped(); std::time::Instant::now(); } //= Clock
//- examples/shown.rs
         fn main() { example() }
         fn example() { let _ = std::fs::read(\"/a\"); } //= Fs
//- benches/timed.rs
         fn bench() { std::time::Instant::now(); } //= Clock",
    );
    project.check(&["--all-targets"]);
    assert_eq!(project.scan(&[]).0.len(), 1);
}

#[test]
fn a_named_target_and_target_directory_are_used() {
    let project = members();
    let elsewhere = project.root.join("else where");
    let version = succeeds(project.command("rustc").arg("-vV"));
    let host = version.lines().find_map(|line| line.strip_prefix("host: ")).unwrap();
    let project = project.with("CARGO_TARGET_DIR", &elsewhere);
    project.check(&["--target", host]);
    assert!(elsewhere.join("candor").is_dir() && !project.root.join("target").exists());
}

#[test]
fn rustflags_may_come_from_a_file() {
    let project = Project::new(SWITCHED);
    project.write("flags", "--cfg\nloud\n-Copt-level=3\n");
    let flags = format!("@{}", project.root.join("flags").display());
    assert_eq!(project.with("CARGO_ENCODED_RUSTFLAGS", flags).scan(&[]).effects("switched"), ["Env"]);
}

#[test]
fn build_scripts_see_what_they_see_under_plain_cargo() {
    let project = Project::new(include_str!("layouts/probes.rs"));
    project.write("Cargo.lock", include_str!("layouts/probes.lock"));
    project.check(&["--locked"]);
    succeeds(project.command("cargo").args(["check", "--release", "--locked", "--target-dir=plain"]));
    let ours = chosen_cfgs(&project.root.join("target"));
    assert!(ours.iter().any(|cfg| cfg.ends_with("=wrap_proc_macro")), "{ours:?}");
    assert_eq!(ours, chosen_cfgs(&project.root.join("plain")));
}

/// Every `cfg` that the build scripts under a target directory have set.
fn chosen_cfgs(path: &Path) -> Vec<String> {
    let outputs = files_under(path).into_iter().filter(|file| file.ends_with("output") || file.ends_with("run/stdout"));
    let printed: String = outputs.map(|file| std::fs::read_to_string(file).unwrap()).collect();
    let mut cfgs: Vec<_> = printed.lines().filter(|line| line.contains(":rustc-cfg=")).map(String::from).collect();
    cfgs.sort();
    cfgs
}
