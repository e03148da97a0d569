//! Whole workflows, through the real compiler.

use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{SHOP_SOURCE, Scratch};

const READ: &str = "std::fs::read(\"/etc/rates\").ok();";

fn manifest(name: &str, rest: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n{rest}")
}

fn shop() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("Cargo.toml", &manifest("shop", ""));
    scratch.write("src/main.rs", SHOP_SOURCE);
    scratch
}

fn git(scratch: &Scratch, line: &str) -> String {
    let mut command = Command::new("git");
    command.args(["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]);
    let output = command.args(line.split(' ')).current_dir(scratch.path("")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn violators(verdict: &Value) -> Vec<&str> {
    verdict["violations"].as_array().unwrap().iter().map(|row| row["fn"].as_str().unwrap()).collect()
}

#[test]
fn answers_follow_the_source() {
    let shop = shop();
    let inferred = || shop.run("show price --json").exits(0).json()[0]["inferred"].clone();
    assert_eq!(inferred(), json!(["Net"]));
    shop.write(".candor/policy", "deny Net domain");
    assert!(shop.run("policy").exits(1).out.contains("3 |         std::net::TcpStream::connect("));

    shop.write("src/main.rs", &SHOP_SOURCE.replace("crate::infra::fetch();", READ));
    assert_eq!(inferred(), json!(["Fs"]));
    shop.run("policy").exits(0);

    shop.write("src/main.rs", &SHOP_SOURCE.replace("fetch();", "fetsh();"));
    assert_eq!(shop.run("policy --gate-json v.json").refuses("E0425").out, "");
    assert_eq!(shop.read_json("v.json")["refused"], true);
}

#[test]
fn the_guard_follows_a_move_and_catches_a_read() {
    let shop = shop();
    shop.run("snapshot").exits(0);
    let baseline = shop.read(".candor/baseline.shop.scan.json");
    shop.write("src/main.rs", &format!("\n\n{SHOP_SOURCE}"));
    shop.run("snapshot").exits(0);
    assert_eq!(shop.read(".candor/baseline.shop.scan.json"), baseline);

    shop.write("src/main.rs", &SHOP_SOURCE.replace("infra", "adapters"));
    shop.run("guard").exits(0);
    assert!(shop.run("diff").exits(0).out.contains("was infra::fetch"));

    shop.write("src/main.rs", &SHOP_SOURCE.replace("ok();", &format!("ok();\n{READ}")));
    let out = shop.run("guard --gate-json v.json").exits(1).out;
    assert!(out.matches("[AS-EFF-005]").count() == 1 && out.contains("--> src/main.rs:4:1"), "{out}");
    assert_eq!(violators(&shop.read_json("v.json")), ["domain::price", "infra::fetch", "main"]);
}

#[test]
fn a_revision_is_compared_without_touching_the_repository() {
    if Command::new("git").arg("--version").output().is_err() {
        return eprintln!("skipped: git is not installed");
    }
    let repository = Scratch::new();
    let with_read = SHOP_SOURCE.replace("f();", &format!("f(); {READ}"));
    repository.write(".gitignore", "target\nCargo.lock");
    repository.write("app/Cargo.toml", &manifest("shop", ""));
    repository.write("app/src/main.rs", SHOP_SOURCE);
    for line in ["init -q", "add .", "commit -qm clean", "tag clean"] {
        git(&repository, line);
    }
    repository.write("app/src/main.rs", &with_read);
    git(&repository, "commit -qam read");
    repository.write("staged", "");
    git(&repository, "add staged");
    let state = || (git(&repository, "status --porcelain"), git(&repository, "ls-files --stage"));
    let before = state();

    let run = |line: &str| repository.run(&format!("{line} --manifest-path app/Cargo.toml"));
    assert_eq!(violators(&run("guard --against clean --json").exits(1).json()), ["domain::hook"]);
    run("guard --against HEAD").exits(0);
    assert_eq!(run("diff --against clean --json").json()["changes"][0]["introduced"], json!(["Fs"]));
    // The old revision was built last, and the present must not be mistaken for it.
    repository.write("app/Cargo.toml", &manifest("shop", "# edited"));
    run("guard --against clean").exits(1);
    repository.write("app/Cargo.toml", &manifest("shop", ""));
    run("guard --against nonesuch").refuses("git does not know it");
    assert_eq!((state(), repository.read("app/src/main.rs")), (before, with_read));
}

#[test]
fn a_workspace_has_a_report_for_each_member_and_one_verdict() {
    let workspace = Scratch::new();
    workspace.write("Cargo.toml", "[workspace]\nmembers = [\"app\", \"my-lib\"]\nresolver = \"2\"");
    workspace.write("app/Cargo.toml", &manifest("app", "[dependencies]\nmy-lib = { path = \"../my-lib\" }"));
    workspace.write("app/src/main.rs", "fn main() { my_lib::load(); }");
    workspace.write("my-lib/Cargo.toml", &manifest("my-lib", ""));
    workspace.write("my-lib/src/lib.rs", &format!("pub fn load() {{ {READ} }}\npub fn add() {{}}"));
    workspace.write("p", "deny Fs app");

    assert_eq!(violators(&workspace.run("scan --policy p --gate-json -").exits(1).json()), ["main"]);
    let library = workspace.read_json(".candor/report.my_lib.scan.json");
    assert!(library["functions"][0]["loc"].as_str().unwrap().starts_with("src/lib.rs:1:"));
    assert_eq!(workspace.run("callers load --json --report .").json()["direct"], json!(["main"]));
    workspace.run("snapshot").exits(0);
    assert_eq!(workspace.run("diff -p my-lib --json").exits(0).json()["changes"], json!([]));
    workspace.write("all.json", &workspace.run("scan --json").exits(0).out);
    assert_eq!(workspace.run("where Fs --json --report all.json").json()["inherited"], json!(["main"]));
}
