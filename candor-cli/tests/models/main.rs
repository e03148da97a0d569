//! Holds the built-in model rows to the real crates. The fixtures are in `model-checks/`.
//!
//! The ignored tests compile some 600 crates: see docs/models.md. What the wide rows hide is checked
//! by `cargo test --package candor-rustc models::audit -- --ignored`.

#[allow(dead_code, reason = "shared with the accuracy tests, which use all of it")]
#[path = "../accuracy/project.rs"]
mod project;
mod routes;
mod service;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use project::Project;

const GROUPS: [&str; 13] = [
    "std",
    "system",
    "plumbing",
    "previous",
    "network",
    "databases",
    "cloud",
    "windows",
    "axum",
    "axum-served",
    "utoipa",
    "actix",
    "tonic",
];

/// A row whose first line has this comment needs no fixture. The rest of the comment says why.
const EXEMPT: &str = "# unchecked:";

macro_rules! groups {
    ($($(#[$attribute:meta])? $name:ident)*) => {$(
        #[test]
        $(#[$attribute])?
        fn $name() {
            let source = std::fs::read_to_string(folder(stringify!($name)).join("src/lib.rs")).unwrap();
            fixture(stringify!($name)).expecting(&source).check(&flags(stringify!($name)));
        }
    )*};
}

groups! {
    std system
    #[ignore = "slow to compile"] plumbing
    #[ignore = "slow to compile"] previous
    #[ignore = "slow to compile"] network
    #[ignore = "slow to compile"] databases
    #[ignore = "slow to compile"] cloud
    #[ignore = "needs the x86_64-pc-windows-msvc target"] windows
}

/// A scan warns of each name in the user's rules that matched nothing, so the built-in rows are
/// passed as those.
#[test]
#[ignore = "scans every group"]
fn every_row_matches_a_real_function() {
    let (mut text, mut origins) = (String::new(), Vec::new());
    for file in std::fs::read_dir(repository().join("candor-rustc/src/models/rows")).unwrap().map(Result::unwrap) {
        for (line, number) in std::fs::read_to_string(file.path()).unwrap().lines().zip(1..) {
            text.extend([line, "\n"]);
            origins.push((format!("{}:{number}: {line}", file.file_name().display()), is_exempt(line)));
        }
    }
    let rules = Path::new(env!("CARGO_TARGET_TMPDIR")).join("built-in.rules");
    std::fs::write(&rules, text).unwrap();

    let empty = Project::new("pub fn nothing() {}");
    let all = unmatched(empty, &rules, &[]);
    assert!(all.len() > 1000, "the warnings were not understood");
    let missed =
        GROUPS.iter().fold(all.clone(), |missed, group| &missed & &unmatched(fixture(group), &rules, &flags(group)));
    let mut rows = BTreeMap::<usize, bool>::new();
    for name in &all {
        *rows.entry(name.0).or_default() |= !missed.contains(name);
    }
    println!("{} rows stand for {} names, of which {} matched", rows.len(), all.len(), all.len() - missed.len());
    let idle = rows.iter().filter(|(_, matched)| !**matched).map(|(line, _)| &origins[line - 1]);
    let idle: Vec<_> = idle.filter(|(_, exempt)| !exempt).map(|(origin, _)| origin.as_str()).collect();
    assert!(idle.is_empty(), "no fixture matches these rows:\n{}", idle.join("\n"));
}

/// A `read` row takes a model away, so a scan never counts it as matched.
fn is_exempt(line: &str) -> bool {
    line.contains(EXEMPT) || line.starts_with("read ")
}

/// The line and name of each rule that matches nothing in a project.
fn unmatched(project: Project, rules: &Path, flags: &[&str]) -> BTreeSet<(usize, String)> {
    let out = tempfile::tempdir().unwrap();
    let prefix = out.path().join("report");
    let output =
        project.with("CANDOR_RULES", rules).candor(&[&["scan", "--out", prefix.to_str().unwrap()], flags].concat());
    let messages = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{messages}");
    let parse = |message: &str| {
        let (line, rest) = message.split_once("built-in.rules:")?.1.split_once(": `")?;
        Some((line.parse().ok()?, rest.split_once("` matches nothing")?.0.to_owned()))
    };
    messages.lines().filter_map(parse).collect()
}

fn fixture(group: &str) -> Project {
    // The slow groups have a folder of their own, which can be deleted to save space.
    let target = if matches!(group, "network" | "databases" | "cloud") { "models-heavy" } else { "models" };
    Project::at(&folder(group)).with("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join(target))
}

fn flags(group: &str) -> Vec<&'static str> {
    if group == "windows" { vec!["--locked", "--target", "x86_64-pc-windows-msvc"] } else { vec!["--locked"] }
}

fn folder(group: &str) -> PathBuf {
    repository().join("model-checks").join(group)
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}
