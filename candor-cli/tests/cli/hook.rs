//! The Stop hook, fed the payloads that Claude Code sends.

use serde_json::{Value, json};

use crate::harness::Scratch;

const READ: &str = "std::fs::read(\"/etc/rates\").ok();";
const RUN: &str = "std::process::Command::new(\"git\").status().ok();";

/// The hook's reply, or null if it is silent. It starts outside the project, as it may.
fn stop(project: &Scratch, variables: &str, is_continuing: bool) -> Value {
    let payload = json!({
        "session_id": "7d1f3b52",
        "transcript_path": project.path("transcript.jsonl"),
        "cwd": project.path("src"),
        "permission_mode": "default",
        "hook_event_name": "Stop",
        "stop_hook_active": is_continuing,
        "last_assistant_message": "The rates now come from a file.",
        "background_tasks": [],
        "session_crons": [],
    });
    let run = Scratch::new().feed(&format!("{variables} hook"), &payload.to_string()).exits(0);
    assert_eq!(run.err, "");
    if run.out.is_empty() { Value::Null } else { run.json() }
}

/// The message of a reply that lets the agent stop.
#[track_caller]
fn message(reply: Value) -> String {
    assert_eq!(reply.as_object().unwrap().len(), 1, "{reply}");
    reply["systemMessage"].as_str().unwrap().into()
}

#[track_caller]
fn review(reply: Value) -> String {
    assert_eq!(reply["decision"], "block", "{reply}");
    reply["reason"].as_str().unwrap().into()
}

#[test]
fn it_speaks_only_when_rust_changed() {
    let shop = Scratch::shop_crate();
    shop.run("init --claude").exits(0);
    assert_eq!(stop(&shop, "", false), Value::Null);
    shop.write("README.md", "Not Rust.\n");
    assert_eq!(stop(&shop, "", false), Value::Null);

    shop.price_also(READ);
    assert_eq!(message(stop(&shop, "", false)), shop.run("receipt").out.trim_end());
    assert_eq!(stop(&shop, "", false), Value::Null);

    shop.price_also("nonsense();");
    let broken = message(stop(&shop, "CANDOR_REVIEW=1", false));
    assert!(
        broken.contains("does not compile") && broken.contains("nonsense") && !broken.contains("fresh"),
        "{broken}"
    );
    assert_eq!(stop(&shop, "CANDOR_REVIEW=1", false), Value::Null);

    // The gain outlives the broken state, and is new to the agent.
    shop.price_also(READ);
    assert!(review(stop(&shop, "CANDOR_REVIEW=1", false)).contains("breaks the project's policy"));

    // A gain that the user has accepted needs no review.
    shop.price_also(RUN);
    shop.run("snapshot").exits(0);
    assert!(message(stop(&shop, "CANDOR_REVIEW=1", false)).contains("Exec"));
}

#[test]
fn each_gain_is_reviewed_once() {
    let shop = Scratch::shop_crate();
    shop.write(".candor/config", "review\n");
    assert!(message(stop(&shop, "", false)).contains("fresh"));

    shop.price_also(READ);
    let first = review(stop(&shop, "", false));
    assert!(
        first.contains("`domain::price` gained Fs at src/main.rs:8:9, through `std::fs::read` (/etc/rates)"),
        "{first}"
    );
    assert!(first.contains("`main` gained Fs at src/main.rs:15:5, through `domain::price`"), "{first}");
    assert_eq!(stop(&shop, "", true), Value::Null);
    assert_eq!(stop(&shop, "", false), Value::Null);

    // What the agent adds in answer to a review waits for its next turn.
    shop.price_also(RUN);
    assert!(message(stop(&shop, "", true)).contains("Exec"));
    assert_eq!(stop(&shop, "CANDOR_REVIEW=0", false), Value::Null);
    assert!(review(stop(&shop, "", false)).contains("gained Exec"));

    // Neither putting an effect back nor moving a function is a gain.
    shop.price_also(&[READ, RUN].concat());
    assert!(message(stop(&shop, "", false)).contains("Fs"));
    shop.write("src/main.rs", &shop.read("src/main.rs").replace("domain", "pricing"));
    assert!(message(stop(&shop, "", false)).contains("fresh"));

    shop.write("src/main.rs", &shop.read("src/main.rs").replace("api.x.com", "evil.example"));
    assert!(review(stop(&shop, "", false)).contains("`infra::fetch` gained Net (evil.example:443)"));
}

#[test]
fn a_route_that_gains_where_no_function_does_is_reviewed() {
    let app = Scratch::new();
    let package = |name| format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n");
    app.write("Cargo.toml", &(package("app") + "[dependencies]\nweb = '0.1'\n"));
    app.write(".cargo/config.toml", "source.crates-io.replace-with = 'here'\nsource.here.directory = 'vendor'\n");
    app.write("vendor/web/Cargo.toml", &package("web"));
    app.write("vendor/web/.cargo-checksum.json", r#"{"files":{}}"#);
    app.write("vendor/web/src/lib.rs", "pub fn get(_: &str, handler: impl Fn()) { handler() }");
    app.write(".candor/rules", "route path web::get handler=1 at=0 method=name");
    app.write(".candor/config", "review\n");
    let serve = |first: &str, second: &str| {
        let main = format!(r#"fn main() {{ web::get("/a", {first}); web::get("/b", {second}); }}"#);
        app.write("src/main.rs", &format!("fn idle() {{}} fn rates() {{ {READ} }} {main}"));
    };
    serve("idle", "rates");
    message(stop(&app, "", false));
    serve("rates", "idle");
    let text = review(stop(&app, "", false));
    assert!(text.contains("- `GET {?}/a` now has Fs\n") && !text.contains("/b"), "{text}");
    assert_eq!(stop(&app, "", false), Value::Null);
}

#[test]
fn a_fault_never_blocks_the_agent() {
    let elsewhere = Scratch::new();
    elsewhere.write("src/notes.txt", "");
    assert_eq!(stop(&elsewhere, "CANDOR_REVIEW=1", false), Value::Null);
    assert!(elsewhere.feed("hook", "{\"cwd\": ").exits(1).err.contains("Stop payload"));
    elsewhere.run("hook --no-such-flag").exits(1);

    let shop = Scratch::shop_crate();
    shop.write(".candor/config", "reveiw\n");
    assert!(message(stop(&shop, "", false)).contains("`reveiw` is not a config key"));
}
