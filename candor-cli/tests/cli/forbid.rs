//! `forbid` and `callers` on paths that lead out of the workspace, through the real compiler.

use std::process::Command;

use serde_json::json;

use crate::harness::Scratch;
use crate::rules::judge;

const CORE: &str = r#"
pub fn query() { std::fs::read("db").ok(); }
pub fn twice(n: u32) -> u32 { n * 2 }
pub fn hidden() {}
pub fn r#try() {}
pub mod tools { pub fn pick() {} pub fn spare() {} }
pub struct Id(pub u32);
impl Id { pub fn new() -> Id { Id(1) } pub fn unused(&self) {} }
impl std::str::FromStr for Id { type Err = (); fn from_str(_: &str) -> Result<Id, ()> { Ok(Id(0)) } }
impl From<u32> for Id { fn from(n: u32) -> Id { Id(n) } }
impl FromIterator<u32> for Id { fn from_iter<I: IntoIterator<Item = u32>>(_: I) -> Id { Id(0) } }
impl std::fmt::Display for Id { fn fmt(&self, _: &mut std::fmt::Formatter) -> std::fmt::Result { Ok(()) } }
pub trait Store { fn put(&self) {} }
impl Store for Id {}
"#;

const KIT: &str = r#"
pub use kit_core::{Id, Store, query, r#try, twice as double, tools::*};
pub use shared::Url;
pub use std::time::Duration;
pub type Key = kit_core::Id;
pub fn setup() { std::net::Ipv4Addr::new(1, 2, 3, 4); }
pub fn nap() { std::thread::yield_now() }
pub const LIMIT: u32 = 1;
extern "C" { pub fn abs(n: i32) -> i32; }
"#;

const APP: &str = r#"
pub mod plain { pub fn f() { kit::query() } }
pub mod renamed { pub fn f() -> u32 { kit::double(1) } }
pub mod globbed { pub fn f() { kit::pick() } }
pub mod method { pub fn f() { kit::Id::new(); } }
pub mod provided { use kit::Store; pub fn f(id: &kit::Id) { id.put() } }
pub mod parsed { pub fn f(s: &str) -> bool { s.parse::<kit::Id>().is_ok() } }
pub mod generic { pub fn f<T>(s: &str, _: T) -> bool { s.parse::<kit::Id>().is_ok() } }
pub mod converted { pub fn f() -> kit::Id { 1.into() } }
pub mod shown { pub fn f(id: &kit::Id) -> String { id.to_string() } }
pub mod collected { pub fn f() -> kit::Id { (0..2).collect() } }
pub mod mapped { pub fn f() -> u32 { (0..2).map(kit::double).sum() } }
pub mod native { pub fn f() -> i32 { unsafe { kit::abs(1) } } }
pub mod napping { pub fn f() { kit::nap(); kit::setup() } }
pub mod relayed { pub fn f() { other::relay() } }
pub mod borrowed { use kit::Url; pub fn f() { Url::parse() } }
pub mod starred { use kit::*; pub fn f() -> Duration { Duration::from_secs(1) } }
pub mod braced { pub fn f() { use kit::{Duration as D}; D::from_secs(1); } }
pub mod direct { pub fn f(_: &kit::Id) { shared::Url::parse(); std::time::Duration::from_secs(1); } }
pub mod holding { pub fn f(id: kit::Id) -> Option<kit::Id> { Some(id) } }
pub mod standard {
    pub fn f(s: &str) -> bool { s.parse::<std::net::IpAddr>().is_ok() }
    pub fn g(a: &mut u8, b: &mut u8) { core::mem::swap(a, b); std::collections::HashMap::<u8, u8>::new(); }
}
pub mod waiting { pub async fn f() { async {}.await; kit::r#try(); } }
pub mod later { pub async fn f() { async {}.await; let f = || kit::Url::parse(); f() } }
macro_rules! parse { () => { kit::Url::parse() } }
pub mod expanded { pub fn f() { parse!() } }
pub mod db { pub(crate) use shared::Url; }
pub mod inner { use crate::db::Url; pub fn f() { Url::parse() } }
"#;

/// A library over a facade `kit`, whose crates are git dependencies or else lie in the workspace.
fn project(is_git: bool) -> Scratch {
    let scratch = Scratch::new();
    let package = |folder: &str, name: &str, dependencies: &str, source: &str| {
        let head = format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n");
        scratch.write(&format!("{folder}/Cargo.toml"), &format!("{head}[dependencies]\n{dependencies}"));
        scratch.write(&format!("{folder}/src/lib.rs"), source);
    };
    package("libs/core", "kit-core", "", CORE);
    package("libs/shared", "shared", "", "pub struct Url; impl Url { pub fn parse() {} }");
    package("libs/kit", "kit", "kit-core.path = '../core'\nshared.path = '../shared'", KIT);
    package("libs/relay", "relay", "kit.path = '../kit'", "pub fn relay() { kit::double(1); }");
    let place = |name: &str| match is_git {
        true => format!("git = 'file://{}'", scratch.path("libs").display()),
        false => format!("path = 'libs/{name}'"),
    };
    let [kit, shared, relay] = ["kit", "shared", "relay"].map(place);
    package(".", "app", &format!("kit.{kit}\nshared.{shared}\nother = {{ package = 'relay', {relay} }}"), APP);
    if is_git {
        scratch.write("libs/Cargo.toml", "[workspace]\nmembers = ['core', 'kit', 'relay', 'shared']\nresolver = '2'");
        for line in
            ["init -q", "add .", "-c user.name=t -c user.email=t@example.com -c commit.gpgsign=false commit -qm x"]
        {
            assert!(
                Command::new("git").args(line.split(' ')).current_dir(scratch.path("libs")).status().unwrap().success()
            );
        }
    }
    scratch
}

/// The modules of the library whose functions reach `path`.
#[track_caller]
fn callers(app: &Scratch, path: &str) -> String {
    app.write("rules", &format!("forbid app -> {path}"));
    let verdict = app.run("CARGO_HOME=home policy rules --json").json();
    assert_eq!(verdict["zeroMatch"], json!(null), "{path}");
    let names = verdict["violations"].as_array().unwrap().iter().map(|row| row["fn"].as_str().unwrap());
    let modules: std::collections::BTreeSet<_> = names.filter_map(|name| name.split("::").next()).collect();
    Vec::from_iter(modules).join(" ")
}

fn follows_reexports(app: &Scratch) {
    let of_id = "collected converted generic method parsed provided shown";
    let all = "borrowed braced collected converted expanded generic globbed later mapped method napping native parsed plain provided \
               relayed renamed shown starred waiting";
    for (path, expected) in [
        ("kit", all),
        ("kit::query", "plain"),
        ("kit::double", "mapped relayed renamed"),
        ("kit::pick", "globbed"),
        ("kit::spare", ""),
        ("kit::Id", of_id),
        ("kit::Key::new", "method"),
        ("kit::Id::from_str", "generic parsed"),
        ("kit::Id::unused", ""),
        ("kit::Store::put", "provided"),
        ("kit::Url", "borrowed direct expanded inner later"),
        ("kit::abs", "native"),
        ("kit::r#try", "waiting"),
        ("kit::Duration::as_nanos", ""),
        ("other", "relayed"),
        ("db", "inner"),
        ("std::thread::yield_now", "napping"),
    ] {
        assert_eq!(callers(app, path), expected, "{path}");
    }
    for path in ["kit::qeury", "kit::hidden", "kit::Id::nwe", "kit::LIMIT", "kti"] {
        app.write("rules", &format!("forbid app -> {path}"));
        app.run("CARGO_HOME=home policy rules").refuses("matches no function");
    }
    let found = app.run("CARGO_HOME=home callers kit::Id::from_str --json").exits(0).json();
    assert_eq!(found["direct"], json!(["generic::f", "parsed::f"]));
    assert!(app.run("CARGO_HOME=home callers kit::spare").exits(0).out.contains("Nothing calls kit::spare"));
}

#[test]
fn a_ban_follows_the_reexports_of_a_dependency() {
    let app = project(true);
    follows_reexports(&app);
    app.write("rules", "forbid parsed -> kit");
    let out = app.run("CARGO_HOME=home policy rules").exits(1).out;
    assert_eq!(callers(&app, "std::net"), "standard");
    assert_eq!(callers(&app, "std::net::Ipv4Addr::new"), "napping");
    assert!(out.contains("reaches `kit_core::Id::from_str`") && out.contains("s.parse::<kit::Id>()"), "{out}");
}

#[test]
fn a_ban_follows_the_reexports_of_a_workspace_crate() {
    follows_reexports(&project(false));
}

#[test]
fn a_ban_changes_no_other_answer_and_is_traced_once() {
    let app = project(false);
    let plain = app.run("graph").exits(0).out;
    app.write(".candor/policy", "forbid direct -> kit\nforbid direct -> std::process");
    assert_eq!(app.run("graph").exits(0).out, plain);
    app.run("policy").exits(0);
    app.run("callers kit::query").exits(0);
    for verb in ["policy", "callers kit::query", "callers plain::f", "audit"] {
        let timing = app.run(&format!("CANDOR_TIMING=1 {verb}")).exits(0).err;
        assert!(!timing.contains("index"), "{verb} links again: {timing}");
    }
    assert!(app.run("CANDOR_TIMING=1 callers kit::pick").exits(0).err.contains("index"));
}

#[test]
fn a_ban_on_std_may_be_unused_but_not_misspelt() {
    judge(
        &project(false),
        &[
            (1, "forbid standard -> std::net"),
            (1, "forbid standard -> std::net::IpAddr::from_str"),
            (1, "forbid standard -> core::mem::swap"),
            (1, "forbid standard -> std::mem::swap"),
            (1, "forbid standard -> str::parse"),
            (1, "forbid standard -> std::collections::hash_map"),
            (0, "forbid parsed -> std::net"),
            (0, "forbid standard -> std::thread::sleep"),
            (0, "forbid standard -> std::process"),
            (0, "forbid standard -> f64::sin"),
            (0, "forbid standard -> std::time::Instant::now"),
            (0, "forbid standard -> std::sync::Mutex::lock"),
            (0, "forbid standard -> std::fs::File::write_all"),
            (0, "forbid standard -> alloc::rc::Rc::new"),
            (2, "forbid standard -> std::thraed::sleep"),
            (2, "forbid standard -> std::time::Instant::nwo"),
            (2, "forbid standard -> std::println"),
            (2, "forbid standard -> std::mem::transmute"),
        ],
    );
}

#[test]
fn a_ban_on_a_trait_covers_the_workspaces_impls() {
    let app = Scratch::shop_crate();
    app.write(
        "src/main.rs",
        "mod ports { pub trait Repo { fn save(&self); fn load(&self); } }
        struct Pg;
        impl ports::Repo for Pg { fn save(&self) {} fn load(&self) {} }
        impl Iterator for Pg { type Item = u8; fn next(&mut self) -> Option<u8> { None } }
        mod plain { use crate::ports::Repo; pub fn f() { crate::Pg.save() } }
        mod erased { pub fn f(repo: &dyn crate::ports::Repo) { repo.save() } }
        mod open { pub fn f(repo: &impl crate::ports::Repo) { repo.load() } }
        mod db { pub fn open() {} }
        mod infra_api { pub use crate::db::open; }
        mod infra { pub fn other() {} }
        mod through { pub fn f() { crate::infra_api::open() } }
        mod stepping { pub fn f() { crate::Pg.next(); } }
        fn main() { plain::f(); erased::f(&Pg); stepping::f() }",
    );
    judge(
        &app,
        &[
            (1, "forbid plain -> ports::Repo"),
            (1, "forbid plain -> ports::Repo::save"),
            (0, "forbid plain -> ports::Repo::load"),
            (1, "forbid plain -> Repo"),
            (1, "forbid erased -> ports"),
            (1, "forbid crate::open -> ports::Repo::load"),
            (1, "forbid through -> infra"),
            (0, "forbid through -> infra::"),
            (0, "forbid stepping -> ports"),
            (1, "forbid stepping -> std::iter::Iterator"),
            (0, "forbid plain -> std::iter::Iterator"),
        ],
    );
}
