//! Scans that are killed, crowded, starved or robbed. The next answer is right, or exit 2 with a cause.
//!
//! `CANDOR_TEST_FAULTS=100` sets how many random faults of each kind are tried. The ignored tests
//! mount file systems, so they need `unshare` and user namespaces.
#![cfg(target_os = "linux")]

#[allow(dead_code, reason = "shared with the accuracy tests, which use all of it")]
#[path = "../accuracy/project.rs"]
mod project;

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use project::Project;
use serde_json::Value;

const CANDOR: &str = env!("CARGO_BIN_EXE_cargo-candor");

const PROGRAM: &str = r#"mod work;
include!(concat!(env!("OUT_DIR"), "/made.rs"));
#[cfg(from_script)]
pub fn configured() -> bool { store::load() }
pub fn generic<T: Clone>(value: T) -> T { store::keep(value) }
//- build.rs
fn main() {
    let code = "pub fn made() { std::env::args(); }\npub fn made_too() { std::time::Instant::now(); }";
    std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.rs", code).unwrap();
    println!("cargo:rerun-if-changed=build.rs\ncargo:rustc-cfg=from_script");
}
//- .candor/policy
deny Net"#;

const STORE: &str =
    "pub fn load() -> bool { std::fs::read(\"a\").is_ok() }\npub fn keep<T>(value: T) -> T { load(); value }";

fn rounds(usual: usize) -> usize {
    std::env::var("CANDOR_TEST_FAULTS").map_or(usual, |count| count.parse().unwrap())
}

fn project() -> Project {
    let project = Project::new(PROGRAM);
    project.append("Cargo.toml", "[dependencies]\nstore = '1'\n");
    project.vendor("store", "1.0.0", STORE);
    edit(&project, 0);
    project
}

/// In odd rounds `step` uses the network, which breaks the policy.
fn edit(project: &Project, round: usize) {
    let body = if round % 2 == 1 { "let _ = std::net::TcpStream::connect(\"a:1\");" } else { "" };
    project.write("src/work.rs", &format!("pub fn step() -> usize {{ {body} {round} }}"));
}

fn errors(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

/// Holds an answer to the program of this round.
#[track_caller]
fn assert_right(output: &Output, round: usize) {
    assert!(output.status.success(), "round {round}: {}", errors(output));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let row = |entry: &Value| format!("{} {}", entry["fn"], entry["inferred"]).replace('"', "");
    let found: Vec<_> = report["functions"].as_array().unwrap().iter().map(row).collect();
    let expected = ["configured [Fs]", "generic [Fs]", "made [Env]", "made_too [Clock]", "work::step [Net]"];
    assert_eq!(found, expected[..4 + round % 2], "round {round}");
}

fn scan(project: &Project) -> Output {
    project.candor(&["scan", "--json"])
}

fn start(project: &Project, arguments: &[&str]) -> Child {
    let mut command = project.command(CANDOR);
    command.args(arguments).process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn signal(name: &str, target: &str) {
    Command::new("sh").args(["-c", &format!("kill -{name} {target}")]).output().unwrap();
}

/// How long a command takes, which tells when a fault can hit it.
fn duration(run: impl FnOnce() -> Output) -> Duration {
    let started = Instant::now();
    assert!(run().status.success());
    started.elapsed()
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut all: Vec<_> = entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect();
    all.sort();
    all
}

fn baseline(project: &Project) -> Vec<String> {
    let is_baseline = |file: &PathBuf| file.file_name().unwrap().to_str().unwrap().starts_with("baseline");
    files(&project.root.join(".candor"))
        .iter()
        .filter(|it| is_baseline(it))
        .map(|it| std::fs::read_to_string(it).unwrap())
        .collect()
}

#[test]
fn a_killed_scan_leaves_nothing_wrong() {
    let (project, mut random) = (project(), fastrand::Rng::with_seed(1));
    let cold = duration(|| project.candor(&["snapshot"]));
    edit(&project, 2);
    let warm = duration(|| project.candor(&["policy", "--gate-json", "verdict.json"]));
    for round in 0..rounds(8) {
        let is_cold = round % 8 == 3;
        if is_cold {
            std::fs::remove_dir_all(project.root.join("target")).unwrap();
        }
        edit(&project, round);
        let snapshot = round % 4 == 2;
        let mut child =
            start(&project, if snapshot { &["snapshot"] } else { &["policy", "--gate-json", "verdict.json"] });
        // It cannot have left a refusal before it has started.
        let has_passed = || project.read("verdict.json").contains("\"ok\": true");
        while round % 2 == 1 && has_passed() {
            assert!(child.try_wait().unwrap().is_none() || !has_passed());
        }
        std::thread::sleep((if is_cold { cold } else { warm }).mul_f64(random.f64()));
        // Killed alone, it leaves cargo and the compiler at work beside the next scan.
        signal("KILL", &format!("{}{}", if random.bool() { "-" } else { "" }, child.id()));
        child.wait().unwrap();
        assert_right(&scan(&project), round);
        assert!(round % 2 == 0 || !has_passed());
        assert_eq!(project.candor(&["guard"]).status.code(), Some(round as i32 % 2));
    }
}

#[test]
fn four_at_once_agree() {
    let project = project();
    for round in 0..rounds(2).min(10) {
        edit(&project, round);
        let children = [(); 4].map(|()| start(&project, &["scan", "--json", "--out", "out/report"]));
        children.into_iter().for_each(|child| assert_right(&child.wait_with_output().unwrap(), round));
        assert_eq!(project.candor(&["gate", "--report", "out/report"]).status.code(), Some(round as i32 % 2));
    }
}

#[test]
fn a_damaged_cache_gives_no_wrong_answer() {
    let (project, mut random) = (project(), fastrand::Rng::with_seed(2));
    let cache = project.root.join("target/candor");
    // Cargo and the compiler use most of these without checking them.
    let kinds = ["facts", "/output", ".d", "made.rs", ".ll", "answer-", ".rmeta", "ledger made.rs", ""];
    assert_right(&scan(&project), 0);
    for round in 1..=rounds(kinds.len()) {
        let kind = kinds[(round - 1) % kinds.len()];
        let mut victims = files(&cache);
        let name = |file: &PathBuf| file.strip_prefix(&cache).unwrap().display().to_string();
        victims.retain(|file| kind.split(' ').any(|part| name(file).contains(part)));
        random.shuffle(&mut victims);
        victims.truncate(if kind.is_empty() { 3 } else { usize::MAX });
        assert!(!victims.is_empty(), "{kind}");
        for victim in &victims {
            let text = std::fs::read(victim).unwrap();
            // The end of a line is the cut that is hardest to notice.
            let first_line = text.iter().position(|byte| *byte == b'\n').map_or(0, |end| end + 1);
            match if round <= kinds.len() { 0 } else { random.u8(..3) } {
                0 => std::fs::write(victim, &text[..first_line]),
                1 => std::fs::write(victim, &text[..random.usize(..=text.len())]),
                _ => std::fs::remove_file(victim),
            }
            .unwrap();
        }
        // The first scan may not rebuild what is damaged, and must still notice the edit after it.
        project.append("Cargo.toml", "\n");
        for step in [round - 1, round] {
            if step == round {
                edit(&project, round);
            }
            let mut output = scan(&project);
            if output.status.code() == Some(2) {
                assert!(errors(&output).contains("cache may be damaged"), "{victims:?}\n{}", errors(&output));
                std::fs::remove_dir_all(&cache).unwrap();
                output = scan(&project);
            }
            assert_right(&output, step);
        }
    }
}

#[test]
fn a_dependency_that_cannot_be_fetched_is_not_blamed_on_the_cache() {
    let project = Project::new("pub fn a() {}");
    project.append("Cargo.toml", "[dependencies]\nkit = { git = 'file:///no/such/repository' }\n");
    let output = scan(&project);
    assert_eq!(output.status.code(), Some(2));
    assert!(errors(&output).contains("could not get a dependency"), "{}", errors(&output));
}

#[test]
fn a_project_can_move_with_its_cache() {
    // With the dependency outside the project, cargo takes it to be built already.
    let (old, registry) = (project(), project());
    let vendor = registry.root.join("vendor");
    old.write(".cargo/config.toml", &old.read(".cargo/config.toml").replace("'vendor'", &format!("{vendor:?}")));
    let program = old.read("src/lib.rs");
    old.write("src/lib.rs", "");
    assert!(scan(&old).status.success());
    let new = Project::at(&registry.root.join("moved"));
    std::fs::rename(&old.root, &new.root).unwrap();
    new.write("src/lib.rs", &program);
    assert_right(&scan(&new), 0);
}

#[test]
fn an_edit_during_a_scan_is_not_lost() {
    let (project, mut random) = (project(), fastrand::Rng::with_seed(3));
    assert_right(&scan(&project), 0);
    edit(&project, 2);
    let warm = duration(|| scan(&project));
    for round in (0..rounds(4)).map(|round| 2 * round + 4) {
        edit(&project, round);
        let child = start(&project, &["scan", "--json"]);
        std::thread::sleep(warm.mul_f64(random.f64()));
        edit(&project, round + 1);
        child.wait_with_output().unwrap();
        assert_right(&scan(&project), round + 1);
    }
}

#[test]
fn an_interrupt_leaves_no_child() {
    let project = Project::new(
        "//- src/lib.rs\n//- build.rs\nfn main() { std::fs::write(\"started\", \"\").unwrap(); loop { std::thread::park() } }",
    );
    for (name, whole_group) in [("INT", "-"), ("INT", ""), ("TERM", "")] {
        // A shell starts a background job with Ctrl-C ignored, and this test may be one.
        let mut command = project.command("env");
        let mut child =
            command.args(["--default-signal", CANDOR]).process_group(0).stderr(Stdio::null()).spawn().unwrap();
        while std::fs::remove_file(project.root.join("started")).is_err() {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(10));
        }
        signal(name, &format!("{whole_group}{}", child.id()));
        assert!(!child.wait().unwrap().success());
        let is_working_here =
            |process: std::fs::DirEntry| process.path().join("cwd").read_link().is_ok_and(|it| it == project.root);
        let is_left = || std::fs::read_dir("/proc").unwrap().flatten().any(is_working_here);
        assert!(
            (0..500).any(|_| (std::thread::sleep(Duration::from_millis(10)), !is_left()).1),
            "{name} {whole_group}"
        );
    }
}

/// Runs a script with mounts of its own, and gives what it printed. `$0` is candor.
fn with_mounts(project: &Project, script: &str) -> String {
    let output =
        project.command("unshare").args(["--map-root-user", "--mount", "sh", "-ec", script, CANDOR]).output().unwrap();
    assert!(output.status.success(), "{}", errors(&output));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

#[test]
#[ignore = "mounts file systems"]
fn a_full_disk_is_named_and_forgotten() {
    let project = project();
    assert_right(&scan(&project), 0);
    let needed: u64 = files(&project.root.join("target")).iter().map(|file| file.metadata().unwrap().len()).sum();
    let (count, mut refusals) = (rounds(3).min(30) as u64, 0);
    for size in (0..count).map(|step| 8192 + needed * step / count) {
        let script = format!(
            "mount -t tmpfs -o size={size} none target; $0 scan --json >first 2>errors || echo $?; mount -o remount,size=200m target; $0 scan --json >second"
        );
        let code = with_mounts(&project, &script);
        let second = Output { stdout: project.read("second").into(), stderr: Vec::new(), status: Default::default() };
        assert_right(&second, 0);
        refusals += usize::from(code == "2\n");
        let is_named = code == "2\n" && ["space", "full"].iter().any(|word| project.read("errors").contains(word));
        assert!(
            is_named || project.read("first") == project.read("second"),
            "{size}: {code} {}",
            project.read("errors")
        );
    }
    assert!(refusals > 0);
}

#[test]
#[ignore = "mounts file systems"]
fn a_baseline_survives_a_full_or_read_only_folder() {
    let project = project();
    assert!(project.candor(&["snapshot"]).status.success());
    let before = baseline(&project);
    edit(&project, 1);
    // There is room for some of the new files, and not for all.
    let full = "cp -r .candor copy; mount -t tmpfs -o size=24k none .candor; cp copy/* .candor; $0 snapshot 2>&1 || echo $?; diff -r copy .candor";
    let printed = with_mounts(&project, full);
    assert!(printed.contains("No space left") && printed.ends_with("2\n"), "{printed}");
    let verbs = "for verb in snapshot scan guard policy; do $0 $verb >/dev/null 2>>errors || echo $verb $?; done";
    let printed =
        with_mounts(&project, &format!("mount --bind .candor .candor; mount -o remount,bind,ro .candor; {verbs}"));
    assert_eq!(printed, "snapshot 2\nscan 2\nguard 1\npolicy 1\n");
    assert!(project.read("errors").contains("Read-only file system"));
    assert_eq!(baseline(&project), before);
}
