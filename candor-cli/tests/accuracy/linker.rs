//! What the linker must do that a fixture's labels cannot say.

use serde_json::Value;

use crate::project::{Project, succeeds};

#[test]
fn a_crate_that_only_has_a_modelled_name_is_read() {
    let project = Project::new("pub fn ships() { log::ship() } //= Net\npub fn rests() { log::rest() } //= pure");
    project.append("Cargo.toml", "[dependencies]\nlog = '0.4'\n");
    project.vendor(
        "log",
        "0.4.20",
        "pub fn ship() { std::net::TcpStream::connect(\"a.example:1\"); } pub fn rest() {}",
    );
    project.check(&[]);
}

#[test]
fn a_guard_is_dropped_once_however_its_scope_ends() {
    let project = Project::new(
        "struct Lock; impl Drop for Lock { fn drop(&mut self) { let _ = std::fs::remove_file(\"lock\"); } }
         fn work() { std::env::args().next().unwrap(); }
         pub fn once() { let _lock = Some(Lock); work(); work() }
         pub fn twice() { let _locks = (Lock, Lock); work() }
         pub fn many() { let _locks = vec![Lock, Lock]; }",
    );
    for (function, limit, code) in [("once", 1, 0), ("twice", 1, 1), ("twice", 2, 0), ("many", 2, 1)] {
        project.write("policy", &format!("limit Fs in {function} {limit}"));
        assert_eq!(project.candor(&["policy", "policy"]).status.code(), Some(code), "{function} {limit}");
    }
}

#[test]
fn the_whole_graph_has_pure_instances_with_their_versions_and_kinds_of_edge() {
    let project = Project::new("pub fn adds() { kit::sum(vec![1]); }");
    project.append("Cargo.toml", "[dependencies]\nkit = '1'\n");
    project.vendor(
        "kit",
        "1.2.3",
        "pub fn sum(all: Vec<u8>) -> u8 { first(&all) } fn first(all: &[u8]) -> u8 { all[0] }",
    );
    let graph = |flags: &[&str]| succeeds(project.command(env!("CARGO_BIN_EXE_cargo-candor")).arg("graph").args(flags));
    let package_of_first = |text: &str| {
        let graph: Value = serde_json::from_str(text).unwrap();
        let found = graph["externals"].as_array().unwrap().iter().find(|node| node["name"] == "kit::first");
        found.map(|node| node["package"].clone())
    };
    let (pruned, whole) = (graph(&[]), graph(&["--instances"]));
    assert_eq!((package_of_first(&pruned), package_of_first(&whole)), (None, Some("kit@1.2.3".into())));
    assert!(whole.contains("\"drop\"") && !pruned.contains("\"drop\""));
    project.write("graph.json", &whole);
    assert!(project.candor(&["show", "adds", "--graph", "graph.json"]).status.success());
}

#[test]
fn a_dependencys_call_through_a_trait_with_no_vtable_runs_one_method() {
    let project = Project::new(
        r#"#[derive(Clone)] struct Logged<S>(S);
           impl<S> kit::Service for Logged<S> { fn call(&self) { std::fs::read("a").ok(); } }
           pub struct Route(kit::Boxed);
           pub fn new<S: Clone + 'static>(inner: S) -> Route { Route(kit::Boxed::new(Logged(inner))) }
           pub fn copies(route: &Route) -> Route { Route(route.0.copy()) }
           pub fn calls(route: &Route) { route.0.call() }"#,
    );
    project.append("Cargo.toml", "[dependencies]\nkit = '1'\n");
    project.vendor(
        "kit",
        "1.0.0",
        "pub trait Service { fn call(&self); }
         trait Copies: Service { fn copy(&self) -> Box<dyn Copies>; }
         impl<S: Service + Clone + 'static> Copies for S { fn copy(&self) -> Box<dyn Copies> { Box::new(self.clone()) } }
         pub struct Boxed(Box<dyn Copies>);
         impl Boxed {
             pub fn new<S: Service + Clone + 'static>(inner: S) -> Boxed { Boxed(Box::new(inner)) }
             pub fn copy(&self) -> Boxed { Boxed(self.0.copy()) }
             pub fn call(&self) { self.0.call() }
         }",
    );
    let answers = project.scan(&[]);
    assert_eq!(["copies", "calls"].map(|name| answers.effects(name).contains(&"Fs")), [false, true]);
}

#[test]
fn each_pass_is_timed_on_request() {
    let log = Project::new("pub fn a() {}").with("CANDOR_TIMING", "1").candor(&["audit"]).stderr;
    let log = String::from_utf8(log).unwrap();
    assert!(["index:", "walk:", "project:"].iter().all(|pass| log.contains(pass)), "{log}");
}
