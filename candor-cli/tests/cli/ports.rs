//! Ports and hand-overs, through the real compiler.

use std::collections::BTreeSet;

use crate::harness::Scratch;

const APP: &str = r#"
pub mod ports {
    pub type Boxed<'a> = std::pin::Pin<Box<dyn std::future::Future<Output = ()> + 'a>>;
    pub trait Repo {
        fn insert(&self);
        fn publish<E>(&self, event: E) where Self: Sized;
        fn twice(&self) { self.insert(); self.insert() }
        fn boxed(&self) -> Boxed<'_>;
        fn native(&self) -> impl std::future::Future<Output = ()> where Self: Sized;
    }
}
pub mod infra {
    pub struct Disk;
    impl Disk { pub fn purge(&self) { std::fs::remove_file("x").ok(); } }
    async fn write() { std::fs::write("x", "").ok(); std::future::ready(()).await }
    impl crate::ports::Repo for Disk {
        fn insert(&self) { std::fs::write("x", "").ok(); }
        fn publish<E>(&self, _: E) { self.purge() }
        fn boxed(&self) -> crate::ports::Boxed<'_> { Box::pin(write()) }
        async fn native(&self) { write().await }
    }
    pub struct Retry<R>(pub R);
    impl<R: crate::ports::Repo> crate::ports::Repo for Retry<R> {
        fn insert(&self) { self.0.insert() }
        fn publish<E>(&self, _: E) {}
        fn boxed(&self) -> crate::ports::Boxed<'_> { self.0.boxed() }
        async fn native(&self) {}
    }
}
pub mod domain {
    use crate::{infra::Disk, ports::Repo};
    pub fn by_dyn(repo: &dyn Repo) { repo.insert() }
    pub async fn by_boxed(repo: &dyn Repo) { repo.boxed().await }
    pub fn by_generic<R: Repo>(repo: &R) { repo.insert(); std::collections::BTreeSet::new().insert(1); }
    pub async fn by_native(repo: &impl Repo) { repo.native().await }
    struct Placed;
    pub fn by_method(repo: &impl Repo) { repo.publish(Placed) }
    pub struct Service<R>(pub R);
    impl<R: Repo> Service<R> { pub async fn by_field(&self) { self.0.insert(); self.0.boxed().await } }

    pub fn inherent(repo: &dyn Repo) { repo.insert(); Disk.purge() }
    pub fn concrete() { <Disk as Repo>::insert(&Disk) }
    pub fn both<R: Repo>(repo: &R) { repo.insert(); Disk.insert() }
    pub async fn awaited() { Disk.boxed().await }
    pub fn by_default(repo: &impl Repo, other: &dyn Repo) { repo.twice(); other.twice() }
    pub fn by_path<R: Repo>(all: &[R]) { all.iter().for_each(R::insert) }
    pub fn decorated() { crate::infra::Retry(Disk).insert() }
    pub fn defaulted() { Disk.twice() }
    pub fn mapped() { [Disk].iter().for_each(Repo::insert) }
}
pub fn run(future: impl std::future::Future) {
    let _ = std::pin::pin!(future).poll(&mut std::task::Context::from_waker(std::task::Waker::noop()));
}
pub fn wire() {
    use {domain::*, infra::Disk};
    (by_dyn(&Disk), by_generic(&Disk), by_method(&Disk), inherent(&Disk), both(&Disk), by_default(&Disk, &Disk));
    by_path(&[Disk]);
    (run(by_boxed(&Disk)), run(by_native(&Disk)), run(Service(Disk).by_field()), run(awaited()));
}
"#;

#[test]
fn only_a_call_on_the_adapters_own_type_goes_round_a_port() {
    let app = Scratch::new();
    app.write("Cargo.toml", "[package]\nname = \"my-app\"\nedition = \"2021\"\n[workspace]\n");
    app.write("src/lib.rs", APP);
    let round = ["awaited", "both", "concrete", "decorated", "defaulted", "inherent", "mapped"]
        .map(|name| format!("domain::{name}"));
    for rule in ["deny Fs domain", "pure domain", "forbid domain -> infra", "forbid domain -> std::fs"] {
        app.write(".candor/policy", &format!("{rule} except via ports::Repo"));
        let verdict = app.run("policy --json").exits(1).json();
        let failed = verdict["violations"].as_array().unwrap().iter().map(|row| row["fn"].as_str().unwrap().to_owned());
        assert_eq!(failed.collect::<BTreeSet<_>>(), BTreeSet::from(round.clone()), "{rule}");
    }
    app.write(".candor/policy", "deny Net domain except via ports::Rep");
    app.run("policy").exits(2);
}

#[test]
fn dropping_what_a_port_gave_is_the_adapters_act() {
    let app = Scratch::new();
    app.write("Cargo.toml", "[package]\nname = \"app\"\nedition = \"2021\"\n[workspace]\n");
    let code = r#"
        mod ports { pub trait Work { fn add(&mut self); } pub trait Store { fn begin(&self) -> Box<dyn Work>; } }
        mod infra {
            use {crate::ports::*, std::{fs::File, io::BufWriter}};
            pub struct Disk;
            pub struct Journal(BufWriter<File>);
            impl Work for Journal { fn add(&mut self) {} }
            impl Store for Disk { fn begin(&self) -> Box<dyn Work> { Box::new(Journal(BufWriter::new(File::create("j").unwrap()))) } }
        }
        mod domain { pub fn place(store: &dyn crate::ports::Store) { store.begin().add() } }
        mod rogue { pub fn lose(journal: crate::infra::Journal) {} }
        fn main() { domain::place(&infra::Disk) }"#;
    app.write("src/main.rs", code);
    for (rule, code) in [
        ("pure domain except via ports", 0),
        ("confine Fs to infra rogue", 0),
        ("pure rogue except via ports", 1),
        ("pure domain", 1),
    ] {
        app.write("policy", rule);
        app.run("policy policy").exits(code);
    }
    assert_eq!(app.run("sites Fs begin").exits(0).out.matches("on drop").count(), 1);
}

#[test]
fn a_function_that_passes_a_pointer_on_does_not_run_it() {
    let app = Scratch::new();
    app.write("Cargo.toml", "[package]\nname = \"app\"\nedition = \"2021\"\n[workspace]\n");
    let code = r#"
        fn shell() { std::process::Command::new("sh").status().ok(); }
        fn table() -> fn() { shell }
        fn parse() -> bool { Some(table()).is_some() }
        fn each() { (0..2).for_each(|_| shell()) }
        fn named() { None.unwrap_or_else(shell) }
        fn main() { parse(); each(); named(); table()() }"#;
    app.write("src/main.rs", code);
    assert_eq!(app.run("where Exec --json").exits(0).json()["handedOver"], serde_json::json!(["parse", "table"]));
    assert!(app.run("explain parse").exits(0).out.contains("Exec, only handed over, from 2 lines"));
}
