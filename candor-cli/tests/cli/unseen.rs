//! A verdict names the code that the build left out.

use std::collections::BTreeSet;

use crate::harness::Scratch;

const MANIFEST: &str = r#"
[package]
name = "app"
version = "0.1.0"
edition = "2021"

[features]
default = ["std"]
std = []
a = []
b = []
"#;

const ADMIN: &str = "[[bin]]\nname = \"admin-tool\"\npath = \"src/admin.rs\"\nrequired-features = [\"a\"]\n";

fn app(source: &str, policy: &str) -> Scratch {
    let app = Scratch::new();
    app.write("Cargo.toml", MANIFEST);
    app.write("src/lib.rs", source);
    app.write(".candor/policy", policy);
    app
}

/// Each function that has unseen code, with the flags that it needs.
fn unseen(app: &Scratch, line: &str) -> BTreeSet<String> {
    let verdict = app.run(&format!("{line} --json")).exits(0).json();
    let mut all = BTreeSet::new();
    for code in verdict["unseen"].as_array().into_iter().flatten() {
        let functions = code["functions"].as_array().unwrap().iter().map(|name| name.as_str().unwrap());
        all.extend(functions.map(|name| format!("{name} {}", code["needs"].as_str().unwrap())));
    }
    all
}

fn set(rows: &[&str]) -> BTreeSet<String> {
    rows.iter().map(|row| (*row).into()).collect()
}

/// Holds a library to the `//=` comments in it. What has none must not be named.
#[track_caller]
fn check(source: &str, files: &[(&str, &str)]) {
    let app = app(source, "deny Exec\n");
    files.iter().for_each(|(name, text)| app.write(name, text));
    let texts = files.iter().map(|(_, text)| *text).chain([source]);
    let expected = texts.flat_map(str::lines).flat_map(|line| line.split("//= ").skip(1));
    assert_eq!(unseen(&app, "policy"), expected.map(|row| row.trim().into()).collect());
}

#[test]
fn items_are_named_with_their_flags() {
    check(
        r##"
pub fn seen() {}
#[cfg(feature = "std")] pub fn on() {}
#[cfg(feature = "a")] pub fn off() {} //= off --features a
#[cfg(all(feature = "a", feature = "b",))] pub(crate) const unsafe fn both() {} //= both --features a,b
#[cfg(any(target_os = "haiku", feature = "b"))] pub async fn either() {} //= either --features b
#[cfg(not(feature = "std"))] extern "C" fn bare() {} //= bare --no-default-features
#[cfg(target_os = "haiku")] fn r#loop() {} //= loop --target <haiku>
#[cfg(debug_assertions)] fn debug() {} //= debug --profile dev
#[cfg(not(debug_assertions))] fn release() {}
#[cfg(loom)] fn custom() {} //= custom RUSTFLAGS=--cfg loom
#[cfg_attr(feature = "std", cfg(feature = "a"))] fn indirect() {} //= indirect --features a
pub struct S<T>(T);
impl<T: Fn(u8, u8) -> u8> S<T> where T: Copy, u8: Copy {
    pub fn seen(&self) {}
    #[cfg(feature = "a")] pub fn method<A, B>(&self, _: A, _: B) {} //= S::method --features a
}
#[cfg(feature = "b")]
impl<'a, T> std::ops::Neg for &'a S<T> { type Output = (); fn neg(self) {} } //= S::neg --features b
pub trait T {
    #[cfg(feature = "a")] fn provided() {} //= T::provided --features a
    #[cfg(feature = "a")] fn required();
}
#[cfg(feature = "a")]
static LAZY: std::sync::LazyLock<u8> = std::sync::LazyLock::new(|| 1); //= LAZY --features a

#[cfg(feature = "a")] use std::{fs, io};
#[cfg(feature = "a")] pub struct Plain { x: u8, y: u8 }
#[cfg(feature = "a")] pub const BITS: u8 = 1 | 2;
#[cfg(feature = "a")] extern "C" { fn foreign(); }
#[cfg(feature = "a")] extern crate alloc;
#[cfg(feature = "a")] compile_error!("no");
#[cfg(feature = "a")] mod types { pub enum E { A } }
pub struct Fields { #[cfg(feature = "a")] pub x: u8 }
#[cfg(test)] mod tests { #[cfg(feature = "a")] fn helper() {} }
#[cfg(feature = "a")] #[test] fn test() {}
#[cfg(any(doc, doctest, miri))] fn tools() {}
#[cfg(all(test, feature = "a"))] fn never() {}
#[cfg(any())] fn parked() {}
#[cfg(all(target_os = "haiku", target_os = "redox"))] fn nowhere() {}
// #[cfg(feature = "a")] fn comment() {}
pub fn text() -> &'static str { r#"#[cfg(feature = "a")] fn quoted() {}"# }
"##,
        &[],
    );
}

#[test]
fn parts_of_functions_are_named() {
    check(
        r#"
fn g() -> bool { true }
pub struct P { pub x: u8, #[cfg(feature = "a")] pub y: bool }
pub fn statement() { #[cfg(feature = "a")] let _ = g(); } //= statement --features a
pub fn block() { #[cfg(feature = "a")] { g(); #[cfg(feature = "b")] g(); } } //= block --features a //= block --features a,b
pub fn after() { #[cfg(feature = "std")] { g(); } #[cfg(not(feature = "std"))] { g(); } } //= after --no-default-features
pub fn arm(x: u8) { match x { #[cfg(feature = "a")] 1 => { g(); } _ => {} } } //= arm --features a
pub fn field() -> P { P { x: 1, #[cfg(feature = "a")] y: g() } } //= field --features a
pub fn closure() -> impl Fn() { || { #[cfg(feature = "a")] g(); } } //= closure --features a
pub fn nested() { #[cfg(feature = "a")] fn inner() {} } //= nested --features a
pub fn argument() -> Vec<bool> { vec![g(), #[cfg(feature = "b")] g()] } //= argument --features b
pub fn branch() { if cfg!(feature = "a") && g() { g(); } } //= branch --features a
pub fn otherwise() { if !cfg!(feature = "b") { g(); } else if g() { g(); } } //= otherwise --features b
pub fn lazy() -> bool { cfg!(feature = "a") && g() } //= lazy --features a
pub fn early() { if cfg!(feature = "std") { return; } g(); } //= early --no-default-features
pub fn assertion() { debug_assert!(g()); } //= assertion --profile dev
pub fn variable() { let on = cfg!(feature = "a"); if on { g(); } } //= variable --features a
pub fn matched() { match cfg!(feature = "a") { true => drop(g()), false => {} } } //= matched --features a
pub fn guarded(x: u8) { match x { 1 if cfg!(feature = "a") => drop(g()), _ => {} } } //= guarded --features a
const IS_A: bool = cfg!(feature = "a");
pub fn constant() { if IS_A { g(); } } //= constant --features a

pub fn taken() { if cfg!(feature = "std") { g(); } }
pub fn may_be_taken() { if cfg!(feature = "a") || g() { g(); } }
pub fn passed_on() -> Option<bool> { Some(cfg!(feature = "a")) }
pub fn literal() -> char { if cfg!(feature = "a") { ';' } else { ':' } }
pub fn import() { #[cfg(feature = "a")] use std::fs; g(); }
pub fn parameter(#[cfg(feature = "a")] x: u8) { g(); }
pub fn comparison(x: u8) { debug_assert!(x > 0); }
"#,
        &[],
    );
}

#[test]
fn modules_are_followed_into_their_files() {
    check(
        r#"
pub fn seen() {}
#[cfg(feature = "a")] mod off;
mod plain;
mod inner;
#[cfg_attr(feature = "std", path = "sys/with.rs")]
#[cfg_attr(not(feature = "std"), path = "sys/without.rs")]
mod sys;
pub mod outer { #[cfg(feature = "b")] pub mod deep; }
#[cfg(feature = "a")] include!("pasted.rs");
#[cfg(feature = "a")] mod missing;
#[cfg(feature = "b")] #[path = "lib.rs"] mod itself;
"#,
        &[
            ("src/off/mod.rs", "fn f() {} //= off::f --features a\npub mod child;"),
            ("src/off/child.rs", "fn f() {} //= off::child::f --features a"),
            ("src/plain.rs", "mod leaf;"),
            ("src/plain/leaf.rs", "#[cfg(feature = \"a\")] fn f() {} //= plain::leaf::f --features a"),
            ("src/inner.rs", "//! Docs.\n#![cfg(feature = \"b\")]\nfn f() {} //= inner::f --features b"),
            ("src/sys/with.rs", "fn f() {}"),
            ("src/sys/without.rs", "fn f() {} //= sys::f --no-default-features"),
            ("src/outer/deep.rs", "fn f() {} //= outer::deep::f --features b"),
            ("src/pasted.rs", "fn pasted() {} //= pasted --features a"),
            ("src/stray.rs", "#[cfg(feature = \"a\")] fn f() {}"),
        ],
    );
}

#[test]
fn a_macros_code_counts_for_those_who_use_it() {
    check(
        r#"
fn g() {}
macro_rules! trace { () => { #[cfg(feature = "a")] crate::g(); } } //= trace! --features a
macro_rules! outer { () => { trace!(); } } //= outer! --features a
#[cfg(feature = "b")] macro_rules! twin { () => { crate::g() } } //= twin! --features b
#[cfg(not(feature = "b"))] macro_rules! twin { () => {} }
macro_rules! with_b { ($($item:item)*) => { $(#[cfg(feature = "b")] $item)* } }
macro_rules! make { ($name:ident) => { fn $name() {} } }
macro_rules! cfg_if { ($($all:tt)*) => {} }
mod user;
with_b! { fn wrapped() {} mod gated; } //= wrapped --features b
with_b! { #[cfg(feature = "a")] fn doubly() {} } //= doubly --features a,b
#[cfg(feature = "a")] make!(made); //= make! --features a
make!(seen);
cfg_if! {
    if #[cfg(feature = "a")] { fn first() {} } //= first --features a
    else if #[cfg(feature = "std")] { fn second() {} }
    else { fn third() {} } //= third --no-default-features
}
"#,
        &[
            ("src/gated.rs", "fn f() {} //= gated::f --features b"),
            (
                "src/user.rs",
                "fn f() { outer!(); } //= user::f --features a\nfn h() { twin!(); } //= user::h --features b\nfn none() {}",
            ),
        ],
    );
}

#[test]
fn a_binary_with_required_features_is_named_in_every_format() {
    let app = app("pub fn f() {}", "deny Exec\n");
    app.write("Cargo.toml", &[MANIFEST, ADMIN].concat());
    app.write("src/admin.rs", "fn main() { std::process::Command::new(\"rm\").status().ok(); }");
    app.run("snapshot").exits(0);
    app.run("scan").exits(0);
    assert!(!app.read(".candor/baseline.app.scan.json").contains("unseen"));
    let formats = ["text", "github", "markdown", "sarif"].map(|format| format!("policy --format {format}"));
    for line in formats.iter().map(String::as_str).chain(["guard", "html --out -", "gate --report .candor/report"]) {
        let out = app.run(line).exits(0).out;
        assert!(out.contains("the binary `admin-tool` at `src/admin.rs:1:1`; `--features a`"), "{line}: {out}");
    }
    assert!(!app.run("policy --features a").exits(1).out.contains("Not compiled"));

    // The compiler never read this file, and the stored answer must still follow it.
    app.write("src/admin.rs", "fn main() {}\nfn wipe() {}");
    assert_eq!(unseen(&app, "policy"), set(&["main --features a", "wipe --features a"]));
    app.write(".candor/policy", "deny Exec admin-tool\n");
    app.run("policy").refuses("compiled only with --features a");
}

#[test]
fn a_member_that_is_left_out_altogether_is_named_if_it_was_selected() {
    let app = app("pub fn f() {}", "deny Exec\n");
    app.write("Cargo.toml", &[MANIFEST, "[workspace]\nmembers = [\"tool\"]\n"].concat());
    app.write("tool/Cargo.toml", &[&MANIFEST.replace("\"app\"", "\"tool\""), ADMIN].concat());
    app.write("tool/src/admin.rs", "fn main() {}");
    assert_eq!(unseen(&app, "policy"), set(&["main --features tool/a"]));
    assert_eq!(unseen(&app, "policy --features tool/a"), set(&[]));
    assert_eq!(unseen(&app, "policy -p app"), set(&[]));
}

#[test]
fn only_what_a_rule_holds_or_reaches_is_named() {
    let source = r#"
pub mod domain { pub fn price() { crate::infra::rate() } #[cfg(feature = "a")] pub fn tax() {} }
pub mod infra {
    pub fn rate() { #[cfg(feature = "b")] std::fs::read("rate").ok(); }
    pub fn other() { #[cfg(feature = "b")] std::fs::read("other").ok(); }
}
#[cfg(any(test, feature = "a"))] pub mod mock { pub fn f() {} }
"#;
    let app = app(source, "deny Fs domain\n");
    assert_eq!(unseen(&app, "policy"), set(&["domain::tax --features a", "infra::rate --features b"]));
    app.write(".candor/policy", "confine Fs to infra\n");
    assert_eq!(unseen(&app, "policy"), set(&["domain::tax --features a", "mock::f --features a"]));
    assert_eq!(unseen(&app, "policy --all-targets"), set(&["domain::tax --features a"]));
    assert_eq!(app.run("policy --all-features").exits(0).out.lines().count(), 1);
}

#[test]
fn a_pass_names_the_twins_overrides_and_drops_that_its_scope_would_run() {
    let app = Scratch::shop_crate();
    app.write("Cargo.toml", &(app.read("Cargo.toml") + "[features]\nx = []\n"));
    app.write(
        "src/main.rs",
        r#"#[cfg(feature = "x")] mod real { pub fn go() {} }
        #[cfg(not(feature = "x"))] mod fake { pub fn go() {} }
        #[cfg(feature = "x")] mod far { pub fn away() {} }
        #[cfg(feature = "x")] use real as backend;
        #[cfg(not(feature = "x"))] use fake as backend;
        trait Hook { fn fire(&self) {} }
        struct S;
        impl Hook for S { #[cfg(feature = "x")] fn fire(&self) {} }
        #[cfg(feature = "x")] impl Drop for S { fn drop(&mut self) {} }
        mod domain { use crate::Hook; pub fn f() { crate::backend::go(); crate::S.fire() } }
        fn main() {}"#,
    );
    app.write("rules", "deny Fs domain");
    let verdict = app.run("policy rules --json").exits(0).json();
    let items: Vec<_> = verdict["unseen"].as_array().unwrap().iter().map(|it| it["item"].as_str().unwrap()).collect();
    assert_eq!(items, ["real", "S::fire", "S::drop"]);
}
