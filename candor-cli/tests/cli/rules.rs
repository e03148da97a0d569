//! What a rule's scopes and values match, through the real compiler.

use crate::harness::Scratch;

fn library(source: &str) -> Scratch {
    let scratch = Scratch::shop_crate();
    std::fs::remove_file(scratch.path("src/main.rs")).unwrap();
    scratch.write("src/lib.rs", source);
    scratch
}

/// Asserts the exit code of each policy.
#[track_caller]
pub fn judge(scratch: &Scratch, policies: &[(i32, &str)]) {
    let mut wrong = String::new();
    for &(code, policy) in policies {
        scratch.write("rules", policy);
        let run = scratch.run("policy rules");
        if run.code != code {
            wrong += &format!("`{policy}` exits {}, not {code}:\n{}{}\n", run.code, run.out, run.err);
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn a_scope_that_permits_matches_whole_segments() {
    let app = library(
        r#"
        pub mod log { pub fn line() { std::fs::write("app.log", "x").ok(); } }
        pub mod login { pub fn check() { std::fs::read("users").ok(); } }
        pub mod domain { pub fn run() { crate::log::line(); crate::login::check() } }
        pub mod store { pub fn put() { std::env::var("A").ok(); } }
        pub mod ui { pub fn store_click() { std::env::var("B").ok(); } }
        pub mod cache { pub fn fill() { std::time::Instant::now(); } }
        pub mod page { pub fn cache() { std::time::Instant::now(); } }
        pub mod api { pub fn get() { api_helper(); crate::api_keys::all() } fn api_helper() {} }
        pub mod api_keys { pub fn all() { one() } fn one() {} }
        "#,
    );
    judge(
        &app,
        &[
            (1, "deny Fs domain\nwaive Fs log because it logs"),
            (0, "deny Fs domain\nwaive Fs log because it logs\nwaive Fs login because it must"),
            (1, "deny Fs domain\nwaive Fs std::f because it is a prefix"),
            (0, "deny Fs domain\nwaive Fs std::fs because it is whole"),
            (1, "confine Env to store"),
            (0, "confine Env to store store_click"),
            (1, "confine Clock to cache::"),
            (0, "confine Clock to cache:: crate::page::cache::"),
            (1, "only api -> log"),
            (0, "only api -> api_keys"),
            (0, "only shop -> log"),
        ],
    );
    app.run("init").exits(0);
    app.run("policy").exits(0);
}

#[test]
fn names_may_be_raw_or_decomposed() {
    let app = library(
        r#"
        pub mod r#async { pub fn r#try() { std::fs::read("a").ok(); } }
        pub mod routes { pub fn go() { crate::r#async::r#try() } }
        pub mod r#type { pub struct r#dyn; impl r#dyn { pub fn r#fn() {} } }
        pub mod données { pub fn f() { std::env::var("A").ok(); } }
        "#,
    );
    judge(
        &app,
        &[
            (1, "deny Fs r#async"),
            (1, "deny Fs crate::r#async::r#try # why"),
            (0, "deny Fs r#type::r#dyn::r#fn#why"),
            (0, "confine Fs to r#async"),
            (0, "deny Fs routes\nwaive Fs r#async because it may"),
            (1, "forbid routes -> r#async"),
            (0, "only routes -> r#async"),
            (1, "deny Env donne\u{301}es"),
        ],
    );
    for query in ["show r#async::r#try", "callers r#try", "explain r#try Fs", "sites Fs r#async", "show donne\u{301}es"]
    {
        app.run(query).exits(0);
    }
    app.run("init").exits(0);
    app.run("policy").exits(0);
    app.write(".candor/rules", "Db path std::r#fs::{r#read} # raw, though they need not be");
    judge(&app, &[(1, "deny Db r#async")]);
    app.write(".candor/config", "no-ambient r#type");
    app.run("no-ambient").exits(0);
    app.write(".candor/config", "no-ambient r#async");
    app.run("no-ambient").exits(1);
}

#[test]
fn a_destination_matches_in_any_spelling() {
    let source = r#"
        use std::net::TcpStream;
        pub fn short() { TcpStream::connect("127.1:80").ok(); }
        pub fn mapped() { TcpStream::connect("[::ffff:10.1.2.3]:80").ok(); }
        pub fn named() { TcpStream::connect("localhost:80").ok(); }
        pub fn accent() { TcpStream::connect("Bücher.example.:80").ok(); }
        pub fn file() { std::fs::read("/srv/données/key").ok(); }
    "#;
    let app = library(source);
    app.write(".candor/config", "net-partner xn--bcher-kva.example");
    judge(
        &app,
        &[
            (1, "never Net in short 127.0.0.1"),
            (0, "never Net in short 127.1.0.0"),
            (1, "never Net in mapped 10.0.0.0/8"),
            (0, "never Net in mapped 10.0.0.0/16"),
            (0, "allow Net in mapped 10.0.0.0/8"),
            (1, "never Net in named 127.0.0.0/8"),
            (1, "allow Net in named 127.0.0.0/8"),
            (0, "allow Net in accent https://xn--bcher-kva.example"),
            (1, "never Fs /srv/donne\u{301}es"),
            (0, "never Fs /srv/donnees"),
            (2, "never Fs “/srv”"),
        ],
    );
    app.write(".candor/policy", "deny Net[unknown-host] accent");
    app.run("policy").exits(0);
    app.run("snapshot").exits(0);
    app.write("src/lib.rs", &source.replace("127.1:", "127.0.0.1:"));
    app.run("guard").exits(0);
    app.write("src/lib.rs", &source.replace("127.1:", "127.0.0.2:"));
    app.run("guard").exits(1);
}

#[test]
fn only_keeps_namesake_modules_apart() {
    let app = library(
        "pub mod api { pub fn a() { crate::db::api::q() } } pub mod db { pub mod api { pub fn q() {} } } pub fn log() {}",
    );
    judge(&app, &[(1, "only api -> log"), (0, "only api -> db")]);
}

#[test]
fn a_librarys_own_name_is_a_scope() {
    let app = library(
        "pub mod api { pub fn a() { crate::pg::q() } } pub mod pg { pub fn q() { std::env::args(); } } pub mod mem { pub fn q() {} }",
    );
    app.write("Cargo.toml", &(app.read("Cargo.toml") + "[lib]\nname = \"storage\"\n"));
    judge(&app, &[(1, "forbid api -> storage::pg"), (0, "forbid api -> storage::mem"), (1, "deny Env storage")]);
}

#[test]
fn a_ban_on_a_dependency_that_is_off_passes() {
    let app = library("pub mod api { pub fn a() {} }");
    app.write("http/Cargo.toml", "[package]\nname = \"http-kit\"\nversion = \"0.1.0\"\n");
    app.write("http/src/lib.rs", "");
    app.write(
        "Cargo.toml",
        &(app.read("Cargo.toml") + "[dependencies]\nhttp-kit = { path = \"http\", optional = true }\n"),
    );
    judge(&app, &[(0, "forbid api -> http_kit"), (2, "forbid api -> htp_kit")]);
}
