//! `init` and `update`.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde_json::json;

use crate::harness::Scratch;

const SETTINGS: &str = ".claude/settings.json";
const COMMAND: &str = ".claude/commands/candor.md";
const WORKFLOW: &str = ".github/workflows/candor.yml";
const RECORD: &str = ".candor/installed.json";

/// Every file outside the build directory.
fn files(project: &Scratch) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries =
        walkdir::WalkDir::new(project.path("")).into_iter().filter_entry(|entry| entry.file_name() != "target");
    entries.flatten().filter_map(|entry| Some((entry.path().into(), fs::read(entry.path()).ok()?))).collect()
}

#[test]
fn init_gives_gates_that_pass_and_then_catch() {
    let shop = Scratch::shop_crate();
    assert!(shop.run("init").exits(0).out.contains("Passed"));
    assert!(!shop.path(".claude").exists() && !shop.path(".github").exists());
    assert!(shop.read(".candor/.gitignore").contains("report.*"));
    shop.run("policy").exits(0);
    shop.run("guard").exits(0);

    shop.price_also("std::fs::read(\"/etc/rates\").ok();");
    let before = files(&shop);
    assert!(shop.run("init").exits(0).out.contains("does not pass the policy"));
    shop.run("update").exits(0);
    assert_eq!(files(&shop), before);
    shop.run("policy").exits(1);
    shop.run("guard").exits(1);
}

#[test]
fn init_and_update_keep_what_is_the_users() {
    let shop = Scratch::shop_crate();
    let theirs = "\u{feff}{\r\n\t\"zeta\": 1.50,\r\n\t\"hooks\": {\r\n\t\t\"Stop\": [\r\n\t\t\t{ \"hooks\": [{ \"command\": \"say d\\u00f6ne\" }] }";
    let end = "\r\n\t\t]\r\n\t},\r\n\t\"alpha\": null\r\n}\r\n";
    shop.write(SETTINGS, &[theirs, end].concat());
    shop.write(".mcp.json", "{\"mcpServers\": {\"other\": {\"command\": \"x\"}}}");
    shop.write(".candor/.gitignore", "mine");
    shop.write(".candor/policy", "deny Db # mine\n");
    shop.run("init --claude --github --all-features").exits(0);

    let settings = shop.read(SETTINGS);
    assert!(settings.starts_with(theirs) && settings.ends_with(end), "{settings}");
    assert!(settings.contains("\"cargo candor hook --all-features\""));
    let server = json!({"type": "stdio", "command": "cargo", "args": ["candor", "mcp", "--all-features"]});
    assert_eq!(shop.read_json(".mcp.json"), json!({"mcpServers": {"other": {"command": "x"}, "candor": server}}));
    assert!(shop.read(".candor/.gitignore").starts_with("mine\nreport.*\n"));
    assert_eq!(shop.read(".candor/policy"), "deny Db # mine\n");
    let (command, workflow) = (shop.read(COMMAND), shop.read(WORKFLOW));
    assert!(workflow.contains("cargo candor guard --all-features") && command.contains("cargo candor receipt"));

    // An edit of this version's file stands, as there is nothing newer to give.
    shop.write(WORKFLOW, &format!("{workflow}# Mine.\n"));
    shop.write(COMMAND, &command.replace('\n', "\r\n"));
    let before = files(&shop);
    for line in ["init --claude --github", "update"] {
        shop.run(line).exits(0);
        assert_eq!(files(&shop), before, "{line}");
    }

    // Another version wrote both, and the user then edited one.
    let mut record = shop.read_json(RECORD);
    let old = format!("{:016x}", xxhash_rust::xxh3::xxh3_64(b"old\n"));
    record["files"] = json!({COMMAND: old, WORKFLOW: old});
    shop.write(RECORD, &record.to_string());
    shop.write(COMMAND, "old\n");
    shop.write(WORKFLOW, "old\n# Mine.\n");
    shop.run("update").exits(0);
    assert_eq!((shop.read(COMMAND), shop.read(WORKFLOW)), (command, workflow));
    assert_eq!(shop.read(&format!("{WORKFLOW}.bak")), "old\n# Mine.\n");
    assert!(!shop.path(&format!("{COMMAND}.bak")).exists());

    // A file that `init` never wrote is not candor's to refresh.
    fs::remove_file(shop.path(RECORD)).unwrap();
    shop.write(WORKFLOW, "name: mine\n");
    shop.run("init --github").exits(0);
    shop.run("update").exits(0);
    assert_eq!(shop.read(WORKFLOW), "name: mine\n");
}

#[test]
fn a_refusal_changes_nothing() {
    for (file, text, cause) in [
        (SETTINGS, "{\n  \"model\": \"x\",\n}", "line 3"),
        (SETTINGS, "// Mine.\n{}", "not valid JSON"),
        (SETTINGS, "{\"hooks\": []}", "`hooks`"),
        (SETTINGS, "{\"hooks\": {}, \"hooks\": {}}", "at most one"),
        (".mcp.json", "[]", "an object"),
        (RECORD, "<<<<<<< HEAD", "delete it"),
    ] {
        let shop = Scratch::shop_crate();
        shop.write(file, text);
        let before = files(&shop);
        shop.run("init --claude --github").refuses(file).refuses(cause);
        assert_eq!(files(&shop), before);
    }
    let shop = Scratch::shop_crate();
    shop.run("update").refuses("cargo candor init");
    shop.price_also("nonsense();");
    shop.run("init --claude").refuses("nonsense");
    assert!(!shop.path(".candor").exists() && !shop.path(".claude").exists());
    Scratch::new().run("init").refuses("no Cargo.toml");
}

#[test]
fn init_sets_up_the_whole_workspace_from_a_member() {
    let repository = Scratch::new();
    repository.write(".git/HEAD", "");
    repository.write("rust/Cargo.toml", "[workspace]\nmembers = [\"calc\", \"io-kit\"]\nresolver = \"2\"\n");
    for (name, code) in
        [("calc", "pub fn add() {}"), ("io-kit", "pub mod disk { pub fn get() { std::fs::read(\"a\").ok(); } }")]
    {
        repository
            .write(&format!("rust/{name}/Cargo.toml"), &format!("[package]\nname = \"{name}\"\nedition = \"2021\"\n"));
        repository.write(&format!("rust/{name}/src/lib.rs"), code);
    }
    assert!(repository.run("init --github --manifest-path rust/calc/Cargo.toml").exits(0).out.contains("Passed"));
    let policy = repository.read("rust/.candor/policy");
    assert!(policy.contains("\npure calc::\n") && policy.contains("\nconfine Fs to io_kit::disk::\n"), "{policy}");
    assert!(repository.read(WORKFLOW).contains("working-directory: \"rust\""));
}
