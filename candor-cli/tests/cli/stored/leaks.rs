//! What is stored says nothing of the machine that made it, and holds no password.

use std::collections::BTreeMap;
use std::fs;

use serde_json::json;

use super::manifest;
use crate::harness::Scratch;

const MAIN: &str = r#"
include!(concat!(env!("OUT_DIR"), "/made.rs"));
#[path = "../../shared.rs"]
mod shared;

fn beside_the_manifest() {
    std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/data/rates.csv")).ok();
}
fn joined() {
    std::fs::read(std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("data")).ok();
}
fn built_tool() {
    std::process::Command::new(concat!(env!("OUT_DIR"), "/tool")).status().ok();
}

unsafe extern "C" {
    safe fn get(url: &str);
    safe fn open_database(url: &str);
}

fn host() {
    get("https://ann:hunter2@api.x.com/v1?key=hunter2");
    std::net::TcpStream::connect("ann:hunter2@db.x.com:5432").ok();
}
fn path() {
    std::fs::read("ftp://ann:hunter2@files.x.com/a").ok();
}
fn command() {
    std::process::Command::new("psql postgres://ann:hunter2@db.x.com/app").status().ok();
    std::process::Command::new("curl").arg("https://ann:hunter2@x.com").status().ok();
}
fn database() {
    open_database("postgres://ann:hunter2@db.x.com/app?password=hunter2");
}
fn partly_known(name: &str) {
    get(&format!("https://ann:hunter2@{name}/v1"));
    std::fs::read(format!("ftp://ann:hunter2@{name}/a")).ok();
}

fn main() {
    let all: [fn(); 10] =
        [generated, shared::load, outside::load, beside_the_manifest, joined, built_tool, host, path, command, database];
    all.iter().for_each(|function| function());
    partly_known(&std::env::args().collect::<String>());
}
"#;

const OUTSIDE: &str = r#"
pub fn load() {
    std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/own.txt")).ok();
}
"#;

const BUILD: &str = r#"
fn main() {
    let code = "fn generated() { std::fs::read(\"made.txt\").ok(); }";
    std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.rs", code).unwrap();
}
"#;

/// Everything that candor stores of the project, checked out in a folder of its own.
fn stored(checkout: &Scratch) -> BTreeMap<String, String> {
    checkout.write("app/Cargo.toml", &manifest("app", "[dependencies]\noutside = { path = \"../outside\" }"));
    checkout.write("app/src/main.rs", MAIN);
    checkout.write("app/build.rs", BUILD);
    checkout.write("app/.candor/rules", "Db symbol open_database arg=0\nNet symbol get arg=0");
    checkout.write("app/.candor/config", "net-partner api.x.com");
    checkout.write("shared.rs", "pub fn load() { std::fs::read(\"shared.txt\").ok(); }");
    checkout.write("outside/Cargo.toml", &manifest("outside", ""));
    checkout.write("outside/src/lib.rs", OUTSIDE);
    let run = |verb: &str| checkout.run(&format!("{verb} --manifest-path app/Cargo.toml")).exits(0).out;
    run("scan");
    run("snapshot");
    let files = fs::read_dir(checkout.path("app/.candor")).unwrap().map(|entry| entry.unwrap().path());
    let files = files.filter(|file| file.extension().is_some_and(|extension| extension == "json"));
    let texts = files.map(|file| (file.file_name().unwrap().display().to_string(), fs::read_to_string(file).unwrap()));
    texts.chain([("the graph".into(), run("graph"))]).collect()
}

#[test]
fn two_checkouts_store_the_same_bytes_with_no_machine_path_and_no_password() {
    let checkouts = [Scratch::new(), Scratch::new()];
    let [first, second] = checkouts.each_ref().map(stored);
    let report = &checkouts[0].read_json("app/.candor/report.app.scan.json")["functions"];
    let entry = |name: &str| report.as_array().unwrap().iter().find(|entry| entry["fn"] == name).expect(name);
    assert_eq!(entry("host")["hosts"], json!(["api.x.com", "db.x.com:5432"]));
    assert_eq!(entry("path")["paths"], json!(["ftp://***@files.x.com/a"]));
    assert_eq!(entry("database")["inferred"], json!(["Db"]));
    assert_eq!(entry("beside_the_manifest")["paths"], json!(["$CARGO_MANIFEST_DIR(app)/data/rates.csv"]));
    assert_eq!(entry("built_tool")["cmds"], json!(["$OUT_DIR(app)/tool"]));
    for name in ["generated", "shared::load"] {
        assert_eq!(entry(name)["inferred"], json!(["Fs"]));
    }

    let folder = checkouts[0].path("").file_name().unwrap().display().to_string();
    assert!(first.contains_key("baseline.app.scan.json"));
    for (name, text) in &first {
        for secret in ["hunter2", &folder, ".rustup", ".cargo", "/rustc/"] {
            assert_eq!(text.lines().find(|line| line.contains(secret)), None, "in {name}");
        }
        assert_eq!(text, &second[name], "{name}");
    }
}
