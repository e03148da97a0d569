//! What `env!` reads, and credentials in the source, reach no output. Rules still judge them.

use std::process::Command;

use crate::harness::Scratch;

const SOURCE: &str = r#"#![allow(warnings)]
pub fn cache() { std::fs::read(concat!("/var/cache/", env!("TOKEN"), "x")); }
pub fn call() { std::net::TcpStream::connect(concat!(env!("STAGE"), ".example.com:443")); }
pub fn tool() { std::process::Command::new(env!("TOOL")).status(); }
pub fn written() { std::fs::read("/dev/null"); std::fs::read("/srv/qa/state"); }
pub fn login() { let url = "postgres://me:hunter2@db/x"; std::process::Command::new("psql postgres://me:hunter2@db").status(); }
"#;

const HERE: &str = "TOKEN=s3cr3t-t0k3n STAGE=qa TOOL=/home/me/bin/protoc";
const ELSEWHERE: &str = "TOKEN=other STAGE=dev TOOL=/usr/bin/protoc";
const SECRETS: [&str; 4] = ["s3cr3t-t0k3n", "qa.example", "/home/me", "hunter2"];

fn project() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("Cargo.toml", "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n");
    scratch.write("src/lib.rs", SOURCE);
    scratch
}

#[test]
fn no_output_has_a_value_or_a_password() {
    let scratch = project();
    scratch.write(".candor/policy", "allow Fs /tmp\nallow Net x.com\nallow Exec git\n");
    let verbs = ["snapshot", "scan", "graph", "sites Fs", "show tool", "explain login Exec", "html --out page.html"];
    let gates = ["text", "sarif", "github", "markdown"].map(|format| format!("policy --format {format}"));
    let mut all = String::new();
    for line in verbs.into_iter().chain(gates.iter().map(String::as_str)).chain(["policy --json"]) {
        let run = scratch.run(&format!("{HERE} {line}"));
        assert_ne!(run.code, 2, "{line}: {}", run.err);
        all.extend([run.out, run.err]);
    }
    all += &scratch.read("page.html");
    all.extend(
        scratch.path(".candor").read_dir().unwrap().map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()),
    );
    for secret in SECRETS {
        assert!(!all.contains(secret), "{secret} in {:?}", all.lines().find(|line| line.contains(secret)));
    }
    for shown in ["/var/cache/${TOKEN}x", "$STAGE.example.com:443", "$TOOL", "/srv/qa/state", "postgres://***@db"] {
        assert!(all.contains(shown), "no {shown}");
    }
}

#[test]
fn a_baseline_is_the_same_on_every_machine() {
    let scratch = project();
    let baseline = |variables| {
        scratch.run(&format!("{variables} snapshot")).exits(0);
        scratch.read(".candor/baseline.app.scan.json")
    };
    assert_eq!(baseline(ELSEWHERE), baseline(HERE));
    scratch.run(&format!("{ELSEWHERE} guard")).exits(0);
}

#[test]
fn rules_judge_the_value_and_a_stored_spelling_is_unknown() {
    let scratch = project();
    for (rule, code) in [
        ("never Net qa.example.com", 1),
        ("never Net dev.example.com", 0),
        ("allow Net qa.example.com", 0),
        ("allow Exec in tool $TOOL", 0),
        ("never Exec $TOOL", 1),
        ("never Exec $OTHER", 2),
        ("never Fs in tool $OUT_DIR(app)", 0),
        ("never Fs in tool $OUT_DIR(ap)", 2),
        ("never Fs ${HOME}/x", 2),
    ] {
        scratch.write("policy", rule);
        assert_eq!(scratch.run(&format!("{HERE} policy policy")).code, code, "{rule}");
    }
    scratch.run(&format!("{HERE} scan --out out/r")).exits(0);
    scratch.write("policy", "never Net dev.example.com");
    assert_ne!(scratch.run("policy policy --report out/r").code, 0);
}

#[test]
fn a_revision_is_compared_by_value() {
    let scratch = project();
    let script = |host: &str| {
        let made = r#"println!("cargo:rustc-env=MADE={}/tool", std::env::var("OUT_DIR").unwrap());"#;
        format!("fn main() {{ println!(\"cargo:rustc-env=STAGE={host}\"); {made} }}")
    };
    // One program lies in the repository, and one where each side's build script puts it.
    let variables = format!("TOKEN=t TOOL={}", scratch.path("tools/private").display());
    let generated =
        "pub fn made() { std::process::Command::new(env!(\"MADE\")).status(); env!(\"CARGO_MANIFEST_DIR\"); }";
    scratch.write("src/lib.rs", &format!("{SOURCE}{generated}"));
    scratch.write("build.rs", &script("one"));
    scratch.write(".gitignore", "target\n");
    for line in ["init -q", "add -A", "-c user.name=t -c user.email=t@example.invalid commit -qm x"] {
        assert!(Command::new("git").args(line.split(' ')).current_dir(scratch.path("")).status().unwrap().success());
    }
    scratch.run(&format!("{variables} guard --against HEAD")).exits(0);
    let sites = scratch.run(&format!("{variables} sites Exec --json")).exits(0).out;
    assert!(sites.contains("$TOOL") && sites.contains("$MADE") && !sites.contains("private"), "{sites}");
    scratch.write("build.rs", &script("second"));
    let run = scratch.run(&format!("{variables} guard --against HEAD")).exits(1);
    assert!(run.out.contains("$STAGE.example.com") && !run.out.contains("second"), "{}", run.out);
}
