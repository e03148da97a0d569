//! Holds the rows for web frameworks to the real ones.
//!
//! A comment `//> GET /path Fs Net` is a route with exactly those effects, and a fixture has no others.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::project::{strings, succeeds};
use crate::{fixture, folder};

#[track_caller]
fn check(group: &str, source: &str) {
    let source = std::fs::read_to_string(folder(source).join("src/main.rs")).unwrap();
    let project = fixture(group).expecting(&source);
    let written = source.lines().filter(|line| !line.starts_with("// ")).filter_map(|line| line.split_once("//> "));
    let expected: BTreeSet<String> = written
        .map(|(_, route)| {
            let mut words: Vec<_> = route.split_whitespace().collect();
            words[2..].sort_unstable();
            words.join(" ")
        })
        .collect();
    let answer = succeeds(project.command(env!("CARGO_BIN_EXE_cargo-candor")).args(["routes", "--json", "--locked"]));
    let answer: Value = serde_json::from_str(&answer).unwrap();
    let row = |route: &Value| {
        let name = [&route["method"], &route["path"]].map(|it| it.as_str().unwrap());
        name.into_iter().chain(strings(&route["effects"])).collect::<Vec<_>>().join(" ")
    };
    let found: BTreeSet<String> = answer["routes"].as_array().unwrap().iter().map(row).collect();
    let (missing, extra) = (&expected - &found, &found - &expected);
    assert!(missing.is_empty() && extra.is_empty(), "missing: {missing:#?}\nextra: {extra:#?}");
    project.check(&["--locked"]);
}

#[test]
fn axum() {
    check("axum", "axum");
}

#[test]
#[ignore = "slow to compile"]
fn axum_previous() {
    check("axum-previous", "axum");
}

#[test]
#[ignore = "slow to compile"]
fn axum_served() {
    check("axum-served", "axum-served");
}

#[test]
#[ignore = "slow to compile"]
fn utoipa() {
    check("utoipa", "utoipa");
}

#[test]
#[ignore = "slow to compile"]
fn actix() {
    check("actix", "actix");
}

#[test]
#[ignore = "slow to compile"]
fn tonic() {
    check("tonic", "tonic");
}
