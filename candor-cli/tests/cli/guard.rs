//! Changes that the guard must fail, and changes that it must pass, through the real compiler.

use rayon::prelude::*;

use crate::harness::Scratch;

const MANIFEST: &str = "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";

/// Each case is a `## passes: why` or `## fails NAME: why` line, then source. A line that starts
/// with `-` is only in the baseline, and one with `+` only in the change.
const CASES: &str = include_str!("guard.cases");

/// As 0.1.0 wrote it.
const OLDER_REPORT: &str = r#"{"candor":{"version":"cargo-candor-0.1.0","toolchain":"stable","spec":"0.31"},"package":"app",
"analyzed":{"count":2},"resolves":["fs","incomplete"],"excluded":[],"functions":[
{"fn":"S::from","hash":"app#S::from","inferred":["Env"],"direct":["Env"],"polymorphic":true},
{"fn":"tool","hash":"app#tool","inferred":["Exec"],"direct":["Exec"],"cmds":["/home/me/bin/protoc"]}]}"#;

fn source(lines: &str, without: char) -> String {
    let kept = lines.lines().filter(|line| !line.starts_with(without));
    let code = kept.map(|line| line.trim_start_matches(['+', '-'])).collect::<Vec<_>>().join("\n");
    let code = code.replace("DIAL", "std::net::TcpStream::connect(\"api.example.com:443\")");
    format!("#![allow(warnings)]\n{code}\n")
}

fn fault(case: &str) -> Option<String> {
    let ((title, lines), scratch) = (case.split_once('\n').unwrap(), Scratch::new());
    scratch.write("Cargo.toml", MANIFEST);
    scratch.write("src/lib.rs", &source(lines, '+'));
    scratch.run("snapshot").exits(0);
    scratch.write("src/lib.rs", &source(lines, '-'));
    let run = scratch.run("guard");
    let is_right = match title.split_once(": ").unwrap().0.strip_prefix("fails ") {
        Some(name) => run.code == 1 && run.out.contains(&format!("`{name}`")),
        None => run.code == 0,
    };
    (!is_right).then(|| format!("{title}\n{}{}", run.out, run.err))
}

#[test]
fn each_change_gets_its_verdict() {
    let cases: Vec<_> = CASES.split("## ").skip(1).collect();
    let faults: Vec<_> = cases.into_par_iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn each_binary_has_its_own_main_and_is_a_scope() {
    let scratch = Scratch::new();
    let dial = source("fn main() { app::go(); DIAL; }", '-');
    scratch.write("Cargo.toml", MANIFEST);
    scratch.write("src/lib.rs", "pub fn go() {}");
    scratch.write("src/bin/server.rs", &dial);
    scratch.write("src/bin/off-line.rs", "fn main() {}");
    let shown = scratch.run("show main").exits(0).out;
    assert!(shown.contains("main@server") && shown.contains("main@off-line"), "{shown}");
    for (rule, code) in [("deny Net off-line", 0), ("deny Net server", 1), ("deny Net main", 1)] {
        scratch.write("policy", rule);
        scratch.run("policy policy").exits(code);
    }
    scratch.run("snapshot").exits(0);
    scratch.run("guard --all-targets").exits(0);
    scratch.write("src/bin/off-line.rs", &dial);
    assert!(scratch.run("guard").exits(1).out.contains("`main@off-line` gained Net"));
}

#[test]
fn an_older_baseline_leaves_out_what_it_lacks_and_fails_a_real_gain() {
    let scratch = Scratch::new();
    let code = |more: &str| {
        let namesakes = "pub struct S; impl From<u8> for S { fn from(_: u8) -> S { std::env::args(); S } }
            impl From<i8> for S { fn from(_: i8) -> S { S } }";
        source(
            &format!("{namesakes}\npub fn tool() {{ std::process::Command::new(env!(\"TOOL\")).status(); {more} }}"),
            '-',
        )
    };
    scratch.write("Cargo.toml", MANIFEST);
    scratch.write(".candor/baseline.app.scan.json", OLDER_REPORT);
    scratch.write(".candor/baseline.app.scan.callgraph.json", r#"{"S::from": [], "tool": []}"#);
    scratch.write("src/lib.rs", &code(""));
    let run = scratch.run("TOOL=/usr/bin/protoc guard").exits(0);
    assert!((run.out + &run.err).contains("no namesakes, `env!` spellings or lines"));
    scratch.write("src/lib.rs", &code("DIAL;"));
    let out = scratch.run("TOOL=/usr/bin/protoc guard").exits(1).out;
    assert!(out.contains("`tool` gained Net") && out.contains("the baseline is older"), "{out}");
}

#[test]
fn a_listed_effect_is_gained_with_only_a_note() {
    let scratch = Scratch::new();
    let write = |body: &str| scratch.write("src/lib.rs", &source(&format!("pub fn run() {{ {body} }}"), '-'));
    scratch.write("Cargo.toml", MANIFEST);
    write("");
    scratch.run("snapshot").exits(0);
    write("std::time::Instant::now();");
    scratch.run("guard").exits(1);
    scratch.write(".candor/config", "note-gains Log, Clock");
    let run = scratch.run("guard").exits(0);
    assert!((run.out + &run.err).contains("`run` gained Clock, which `note-gains` lets pass"));
    scratch.run("CANDOR_NOTE_GAINS= guard").exits(1);
    write("std::time::Instant::now(); DIAL;");
    assert!(scratch.run("guard").exits(1).out.contains("`run` gained Net"));
    for bad in ["note-gains", "note-gains Lgo", "note-gains Unknown"] {
        scratch.write(".candor/config", bad);
        assert!(scratch.run("guard").exits(2).err.contains("`note-gains`"));
    }
}

#[test]
fn a_call_that_still_goes_through_its_port_is_not_blamed() {
    let change = "
pub trait Door { fn open(&self); }
mod infra { pub struct Tcp; impl crate::Door for Tcp { fn open(&self) { DIAL; } } }
fn collect(door: &dyn Door) {
    door.open();
+   infra::Tcp.open();
}
pub fn run() { collect(&infra::Tcp) }";
    let scratch = Scratch::new();
    scratch.write("Cargo.toml", MANIFEST);
    scratch.write("src/lib.rs", &source(change, '+'));
    scratch.run("snapshot").exits(0);
    scratch.write("src/lib.rs", &source(change, '-'));
    let found = scratch.run("guard").exits(1).out;
    assert!(found.contains("infra::Tcp.open()") && !found.contains("door.open()"), "{found}");
}
