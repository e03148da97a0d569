//! Capabilities, annotations, rules and risk, through the real compiler.

use std::path::Path;

use serde_json::{Value, json};

use crate::harness::{Run, Scratch};

fn library(source: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("Cargo.toml", "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n");
    scratch.write("src/lib.rs", source);
    scratch
}

fn example(name: &str) -> Scratch {
    let (scratch, dir) = (Scratch::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples").join(name));
    for file in ["Cargo.toml", "Cargo.lock", "src/main.rs", "src/conforming.rs", "src/violating.rs"] {
        scratch.write(file, &std::fs::read_to_string(dir.join(file)).unwrap());
    }
    scratch
}

/// Each violation as its code's number, its function and its effects.
fn violations(run: Run) -> Vec<String> {
    let row = |row: &Value| {
        let words = [&row["rule"], &row["fn"]].into_iter().chain(row["effects"].as_array().unwrap());
        words.map(|word| word.as_str().unwrap().trim_start_matches("AS-EFF-")).collect::<Vec<_>>().join(" ")
    };
    run.exits(1).json()["violations"].as_array().unwrap().iter().map(row).collect()
}

#[test]
fn the_token_example() {
    let app = example("tokens");
    app.run("strict conforming").exits(0);
    let expected = ["001 violating::motd Fs", "002 violating::shout Fs", "003 violating::process_group"];
    assert_eq!(violations(app.run("strict --json")), expected);
    assert!(app.run("strict").out.contains("src/violating.rs:5:5"));
    app.run("strict conformign").refuses("did you mean `conforming`");
    app.run("policy").exits(0);
    assert_eq!(violations(app.run("no-ambient conforming::user --json")), ["004 conforming::user Env"]);

    let report = app.run("CANDOR_STRICT=1 scan --json").exits(1).json();
    let entry = report["functions"].as_array().unwrap().iter().find(|row| row["fn"] == "violating::motd").unwrap();
    let balance = ["declared", "undeclared", "overdeclared"].map(|key| entry[key].clone());
    assert_eq!(balance, [json!(["Env"]), json!(["Fs"]), json!([])]);
    assert!(!app.run("scan --json").exits(0).out.contains("declared"));

    app.write("g.json", &app.run("graph").exits(0).out);
    assert_eq!(violations(app.run("strict --json --graph g.json")), expected);
    app.run("CANDOR_JSON=out/r scan").exits(0);
    app.run("CANDOR_STRICT=1 gate --report out/r").refuses("reports do not hold");
}

#[test]
fn the_cap_std_example() {
    let app = example("cap-std");
    assert_eq!(violations(app.run("strict --json")), ["001 violating::escape Fs"]);
    app.run("no-ambient conforming").exits(0);
    let expected = ["004 violating::escape Fs", "004 violating::load Fs"];
    assert_eq!(violations(app.run("no-ambient violating --json")), expected);
    app.write(".candor/config", "no-ambient violating");
    assert_eq!(violations(app.run("policy --json")), expected);
}

#[test]
fn capabilities_count_wherever_they_are_held() {
    let shop = library(
        r#"
        pub struct Fs;
        pub struct Context { pub inner: Inner }
        pub struct Inner { pub fs: Option<Box<Fs>> }
        pub fn context(fs: Fs) -> Context { Context { inner: Inner { fs: Some(Box::new(fs)) } } }
        fn read(_: &Fs) { std::fs::read("a").ok(); }
        pub fn nested(_: &Context) { read(&Fs) }
        pub fn idle(_: &Context) {}
        pub async fn later(fs: Option<&Fs>) { fs.map(|fs| read(fs)); }
        pub fn marker(_: std::marker::PhantomData<Fs>) { read(&Fs) }
        pub fn callback(_: fn(&Fs)) { read(&Fs) }
        "#,
    );
    assert_eq!(violations(shop.run("strict --json")), ["001 callback Fs", "001 marker Fs"]);
}

#[test]
fn the_innermost_annotation_wins() {
    let shop = library(
        "\u{feff}//! candor: may Env\r
        // candor: pure\r
        pub mod domain;
        pub fn read() { std::fs::read(\"// candor: nonsense\").ok(); }
        pub fn user() { std::env::var(\"USER\").ok(); }
        pub struct Disk;
        // candor: may Fs
        impl Disk {
            pub fn get() { read() }
            #[inline]
            /// candor: pure
            pub async fn peek() { read() }
            // candor: may Unknown
            pub fn listed(f: fn()) { f() }
            pub fn unlisted(f: fn()) { f() }
        }
        impl From<u8> for Disk {
            // candor: pure
            fn from(_: u8) -> Disk { Disk }
        }
        impl From<u16> for Disk { fn from(_: u16) -> Disk { user(); Disk } }
        /* // candor: nonsense */",
    );
    shop.write("src/domain.rs", "pub mod deep;\npub mod edge;");
    shop.write("src/domain/deep.rs", "pub fn price() { crate::user() }");
    shop.write("src/domain/edge.rs", "//! candor: may Fs\npub fn load() { crate::read() }");
    let expected = ["107 Disk::peek Fs", "107 Disk::unlisted Unknown", "107 domain::deep::price Env", "107 read Fs"];
    assert_eq!(violations(shop.run("policy --json")), expected);
    assert!(shop.run("policy").out.contains("against `pure` at src/lib.rs:2"));
}

#[test]
fn annotations_cover_what_macros_and_paths_move() {
    let shop = library(
        r#"
        macro_rules! reader { ($name:ident) => { pub fn $name() { std::fs::read("a").ok(); } } }
        pub struct Disk;
        pub struct Tape;
        // candor: pure
        impl Disk { reader!(get); }
        impl Tape { reader!(get); }
        #[path = "other.rs"]
        pub mod moved;
        // candor: pure
        pub trait Source { fn provided(&self) { std::env::args(); } }
        // candor: pure
        pub fn generic<T>(_: T) { std::env::args(); }
        // candor: pure
        #[cfg(test)]
        fn absent() {}
        "#,
    );
    let moved =
        "//! candor: pure\nimpl crate::Tape { pub fn spin() { std::env::args(); } }\npub mod inner { reader!(get); }";
    shop.write("src/other.rs", moved);
    let run = shop.run("policy --json");
    assert_eq!(run.err, "");
    let expected = [
        "107 Disk::get Fs",
        "107 Source::provided Env",
        "107 generic Env",
        "107 moved::Tape::spin Env",
        "107 moved::inner::get Fs",
    ];
    assert_eq!(violations(run), expected);
}

#[test]
fn a_slip_in_an_annotation_is_an_error() {
    let shop = library("pub fn f() {}");
    shop.run("policy").refuses("there is no policy");
    for (source, cause) in [
        ("// candor: puer\npub fn f() {}", "src/lib.rs:1: `candor: puer` is not an annotation"),
        ("\n// candor: may Nte\npub fn f() {}", "src/lib.rs:2: `Nte`"),
        ("// candor: trust Fs\npub fn f() {}", "needs a reason"),
        ("// candor: pure\npub struct S;\npub fn f() {}", "about nothing"),
        ("pub fn f() {} // candor: pure\npub fn g() {}", "about nothing"),
        ("pub fn f() {\n// candor: pure\nfn g() {}\n}", "the outer function"),
        ("// candor: pure\n// candor: may Fs\npub fn f() {}", "line 1 already"),
    ] {
        shop.write("src/lib.rs", source);
        shop.run("policy").refuses(cause);
    }
}

const FOREIGN: &str = r#"
    extern "C" {
        fn acme_save();
        // candor: trust pure because it only adds
        fn acme_add();
    }
    // candor: trust Fs because it writes the journal
    pub fn save() { unsafe { acme_save() } }
    pub fn raw() { unsafe { acme_add(); acme_save() } }
    // candor: may Fs
    pub fn caller() { save(); unsafe { acme_add() } }
    pub mod storage { pub fn put() {} }
    pub fn show<T: std::fmt::Display>(it: &T, f: &mut std::fmt::Formatter) { it.fmt(f).ok(); }
"#;

#[test]
fn trusts_and_rules_resolve_unknowns() {
    let shop = library(FOREIGN);
    let inferred = |line: &str| shop.run(&format!("{line} --json")).exits(0).json()[0]["inferred"].clone();
    assert_eq!([inferred("show caller"), inferred("show raw")], [json!(["Fs"]), json!(["Unknown"])]);
    shop.run("policy").exits(0);
    let audit = shop.run("audit").out;
    assert!(audit.contains("because it writes the journal") && audit.contains("because it only adds"), "{audit}");
    assert!(shop.run("blindspots").out.contains("EFFECT symbol acme_save"));
    assert_eq!([inferred("show show"), inferred("CANDOR_PARANOID=1 show show")], [json!([]), json!(["Unknown"])]);

    shop.write(".candor/rules", "pure symbol acme_save\nFs path shop::storage::\nNet crate reqwest");
    assert_eq!([inferred("show raw"), inferred("show put")], [json!([]), json!(["Fs"])]);
    assert!(shop.run("audit").err.contains(".candor/rules:3: `reqwest` matches nothing"));
    shop.run("CANDOR_CONFIG=.candor/rules audit").refuses("CANDOR_RULES");
}

#[test]
fn a_trust_does_not_reach_other_callers_of_a_dependency() {
    let node = |id: &str, declares: Value| json!({"name": id, "nodes": [{"id": id, "edges": [{"to": "x"}], "declares": declares}]});
    let functions =
        [node("trusted", json!({"trusts": [{"effects": ["Fs"], "because": "read"}]})), node("other", json!({}))];
    let sites = json!([{"effect": "Unknown", "why": "native:f"}, {"effect": "Clock"}]);
    let externals = json!([{"name": "dep::x", "package": "dep", "node": {"id": "x", "sites": sites}}]);
    let scratch = Scratch::new();
    let graph = json!({"candorGraph": 1, "packages": [{"name": "p", "functions": functions}], "externals": externals});
    scratch.write("g.json", &graph.to_string());
    let inferred = |name| scratch.run(&format!("show {name} --json --graph g.json")).json()[0]["inferred"].clone();
    assert_eq!([inferred("trusted"), inferred("other")], [json!(["Clock", "Fs"]), json!(["Clock", "Unknown"])]);
}

#[test]
fn risk_follows_parameters_and_not_constants() {
    let shop = library(
        r#"
        use std::{fs, process::Command};
        pub fn cached(key: &str) { fs::read(format!("/var/cache/{key}")).ok(); }
        pub fn contents(text: &str) { fs::write("/a", text).ok(); }
        pub fn numbered(n: u32) { fs::read(format!("/a/{n}")).ok(); }
        fn fixed(path: &str) { fs::read(path).ok(); }
        fn relay(path: &str) { fixed(path) }
        pub fn constants() { relay("/a"); fixed("/b") }
        struct Job { line: String, log: String }
        impl Job {
            fn new(line: &str) -> Job { Job { line: line.into(), log: "/log".into() } }
            fn run(&self) { Command::new("sh").arg("-c").arg(&self.line).status().ok(); }
            fn log(&self) { fs::read(&self.log).ok(); }
        }
        pub fn submit(request: &str) { let job = Job::new(request); job.run(); job.log() }
        pub fn pushed(name: &str) { let mut path = String::from("/a/"); path.push_str(name); fs::read(path).ok(); }
        pub async fn later(name: String) { async {}.await; fs::read(name).ok(); }
        pub fn each(names: &[String]) { names.iter().for_each(|name| drop(fs::read(name))); }
        fn told(path: &str) { fs::read(path).ok(); }
        pub fn configured() { told(&std::env::var("P").unwrap()) }
        "#,
    );
    let answer = shop.run("risk --json").exits(0).json();
    let flow = |risk: &Value| {
        let step = |step: &Value| format!("{}({})", step["fn"], step["parameter"]).replace('"', "");
        risk["flow"]["steps"].as_array().unwrap().iter().map(step).collect::<Vec<_>>().join(" ")
    };
    let flows: Vec<_> = answer["risks"].as_array().unwrap().iter().map(flow).collect();
    let expected =
        ["submit(request) Job::run(self)", "cached(key)", "pushed(name)", "later(name)", "each(names)", "told(path)"];
    assert_eq!(flows, expected);
    assert!(shop.run("CANDOR_TAINT=1 scan").exits(0).err.contains("[AS-EFF-007] `cached` builds a path"));
    shop.run("risk --report .").refuses("reports do not say");
}
