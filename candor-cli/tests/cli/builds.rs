//! Several builds, and one verdict.

use std::process::Command;

use serde_json::json;

use crate::harness::Scratch;
use crate::mcp::Client;

const MANIFEST: &str =
    "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[features]\nadmin = []\nextra = []\n";
const BUILDS: &str = "build plain\nbuild full --features admin\n";
const RUN: &str = "std::process::Command::new(\"rm\").status().ok();";
const READ: &str = "std::fs::read(\"a\").ok();";

/// Code with `always` in every build, and `admin` only under that feature.
fn source(always: &str, admin: &str) -> String {
    format!(
        "pub fn serve() {{ {always} }}\n#[cfg(feature = \"admin\")]\npub mod admin {{ pub fn wipe() {{ {admin} }} }}\n"
    )
}

fn app(source: &str, policy: &str) -> Scratch {
    let app = Scratch::new();
    app.write("Cargo.toml", MANIFEST);
    app.write("src/lib.rs", source);
    app.write(".candor/config", BUILDS);
    app.write(".candor/policy", policy);
    app
}

#[test]
fn a_finding_names_the_builds_that_have_it() {
    let app = app(&source(READ, RUN), "deny Exec admin\ndeny Fs\n");
    let verdict = app.run("policy --json").exits(1).json();
    assert_eq!(verdict["builds"], json!(["plain", "full"]));
    let rows: Vec<_> = verdict["violations"].as_array().unwrap().iter().map(|it| [&it["fn"], &it["builds"]]).collect();
    assert_eq!(json!(rows), json!([["admin::wipe", ["full"]], ["serve", ["plain", "full"]]]));
    assert_eq!([&verdict["zeroMatch"], &verdict["unseen"]], [&json!(null); 2]);
    for format in ["text", "github", "markdown", "sarif"] {
        let out = app.run(&format!("policy --format {format}")).exits(1).out;
        assert!(out.contains("n the build `full`") && out.contains("n the builds `plain`, `full`"), "{out}");
    }
    assert!(app.run("html --out -").exits(0).out.contains("\"builds\":\"the build `full`\""));

    app.write(".candor/policy", "deny Exec admin\n");
    for line in ["gate", "scan --policy .candor/policy", "no-ambient admin", "fix-gate --strict"] {
        assert!(app.run(line).exits(1).out.contains("wipe"), "{line}");
    }
    let watch = app.start("watch");
    while !watch.line().unwrap().contains("in the build `full`") {}
    let mut client = Client::start(&app, "mcp");
    assert_eq!(client.ask("policy", json!({}))["findings"][0]["builds"], json!(["full"]));
    app.write("src/lib.rs", &source(READ, ""));
    assert_eq!(client.ask("policy", json!({}))["ok"], true);
    app.run("unverified --strict").exits(0);

    // A question is about the first build, or the one that flags choose.
    app.run("show admin::wipe").exits(2);
    app.run("show admin::wipe --features admin").exits(0);
    assert!(app.run("gate --report .candor/report").err.contains("reports or a graph are of one"));
}

#[test]
fn a_scope_and_a_waiver_need_match_in_only_one_build() {
    let app = app(&source("", READ), "deny Fs admin\nwaive Fs admin because it must\n");
    assert_eq!(app.run("policy").exits(0).err, "");
    app.write(".candor/policy", "deny Net amdin\n");
    app.run("policy").refuses("matches no function");
    app.write(".candor/policy", "allow Exec $TOOL\n");
    app.run("policy").refuses("which no `env!` reads");
}

#[test]
fn code_is_unseen_only_if_no_build_has_it() {
    let app = app(&source("", &format!("#[cfg(feature = \"extra\")] {RUN}")), "deny Exec\n");
    let verdict = app.run("policy --json").exits(0).json();
    let [code] = &verdict["unseen"].as_array().unwrap()[..] else { panic!("{verdict}") };
    assert_eq!([&code["item"], &code["needs"]], ["admin::wipe", "--features admin,extra"]);
    app.run("policy --features admin,extra").exits(1);

    // Each build has one side of each choice.
    let choices = "#[cfg_attr(feature = \"admin\", path = \"other.rs\")] pub mod sys;\n\
        pub fn f() { let on = cfg!(feature = \"admin\"); if on { sys::f() } }";
    app.write("src/lib.rs", choices);
    app.write("src/sys.rs", "pub fn f() {}");
    app.write("src/other.rs", "pub fn f() {}");
    assert_eq!(app.run("policy --json").exits(0).json()["unseen"], json!(null));
}

#[test]
fn flags_add_a_build_and_take_none_away() {
    let app = app(&source("", RUN), "deny Exec\n");
    let builds = |flags: &str| app.run(&format!("policy --json {flags}")).exits(1).json()["builds"].take();
    assert_eq!(builds("--features extra"), json!(["--features extra", "plain", "full"]));
    assert_eq!(builds("-F admin --profile release"), json!(["full", "plain"]));
    assert_eq!(builds("--offline -p app"), json!(["plain", "full"]));
    for verb in ["snapshot", "guard", "gains --strict", "init"] {
        app.run(&format!("{verb} --features extra")).refuses("add `build NAME --features extra` to the config");
    }
}

#[test]
fn each_build_has_its_own_baseline() {
    let app = app(&source("#[cfg(feature = \"admin\")] admin::wipe();", RUN), "");
    app.run("snapshot").exits(0);
    app.run("snapshot one.json").exits(0);
    app.run("guard").exits(0);
    app.run("guard one.json").exits(0);
    app.run("diff").exits(0);
    app.run("guard --gate-json .candor/baseline-full.app.scan.json").refuses("both an input and an output");

    // What the full build always did is new to the plain one, in whatever order they are listed.
    app.write("src/lib.rs", &source(&format!("#[cfg(not(feature = \"admin\"))] {RUN}"), RUN));
    for config in [BUILDS, "build full --features admin\nbuild plain\n"] {
        app.write(".candor/config", &format!("{config}baseline .candor/baseline\n"));
        assert_eq!(app.run("guard --json").exits(1).json()["violations"][0]["builds"], json!(["plain"]));
        app.run("scan").exits(1);
        app.run("gains --strict").exits(1);
    }
    app.write(".candor/config", "");
    app.run("snapshot").exits(0);
    app.write(".candor/config", "build new\n");
    app.run("guard").refuses("the build `new` has no baseline");
}

#[test]
fn a_revision_and_the_hook_cover_every_build() {
    let app = app(&source("", ""), "deny Net\n");
    app.write(".gitignore", "target\n");
    app.write(".candor/config", &format!("{BUILDS}review\n"));
    for line in ["init -q -b main", "add .", "-c user.name=t -c user.email=t@example.com commit -qm first"] {
        assert!(Command::new("git").args(line.split(' ')).current_dir(app.path("")).status().unwrap().success());
    }
    app.run("guard --against main").exits(0);
    app.run("hook").exits(0);
    app.write("src/lib.rs", &source("#[cfg(feature = \"extra\")] serve();", RUN));
    assert_eq!(app.run("guard --against main --json").exits(1).json()["violations"][0]["builds"], json!(["full"]));
    let reason = app.run("hook").exits(0).json()["reason"].to_string();
    assert!(reason.contains("in the build `full`") && reason.contains("`--features extra`"), "{reason}");
}

#[test]
fn an_unchanged_run_builds_nothing() {
    let app = app(&source("", ""), "deny Exec\n");
    app.write(".candor/config", &format!("{BUILDS}build debug --profile dev\n"));
    let searches = || app.run("CANDOR_TIMING=1 policy").exits(0).err.matches("find unseen code").count();
    assert_eq!([searches(), searches()], [3, 0]);
}

#[test]
fn a_bad_build_is_named() {
    let app = app(&source("", "nonsense();"), "deny Exec\n");
    app.run("policy").refuses("this is the build `full`");
    for (flags, cause) in [
        ("--featurs admin", "unexpected argument '--featurs'"),
        ("--features", "a value is required"),
        ("--features 'admin", "is not closed"),
        ("-p app", "only features, a target and a profile"),
        ("--help", "unexpected argument '--help'"),
    ] {
        app.write(".candor/config", &format!("build plain\nbuild bad {flags}\n"));
        app.run("policy").refuses(cause).refuses(".candor/config:2");
    }
}

#[test]
fn a_selection_leaves_out_the_features_of_other_packages() {
    let scratch = Scratch::new();
    scratch.write("Cargo.toml", "[workspace]\nresolver = \"2\"\nmembers = [\"cli\", \"server\"]\n");
    for (name, rest) in [("cli", "[features]\nextra = []\n"), ("server", "")] {
        scratch.write(
            &format!("{name}/Cargo.toml"),
            &format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\n{rest}"),
        );
        scratch.write(&format!("{name}/src/lib.rs"), "pub fn f() { #[cfg(feature = \"extra\")] std::env::args(); }");
    }
    scratch.write(".candor/policy", "deny Env");
    scratch.write(".candor/config", "build extra --features cli/extra");
    scratch.run("policy -p server").exits(0);
    scratch.run("policy -p cli").exits(1);
    scratch.write(".candor/config", "build extra --features cli/exrta");
    scratch.run("policy -p cli").exits(2);
}
