//! `limit`, through the real compiler.

use crate::harness::Scratch;

/// Each function's name says how many writes it has, or that they have no bound.
const SOURCE: &str = r#"
fn put() { std::fs::write("/a", "").ok(); }
fn repeat(f: impl Fn()) { for _ in 0..9 { f() } }
fn spawn(task: impl std::future::Future) { std::mem::forget(task) }

pub fn once_called() { let f = || put(); f(); }
pub fn once_at_once() { (|| put())() }
pub fn once_consumed(text: String) { let f = move || { drop(text); put() }; f() }
pub fn once_as_a_task() { spawn(async { put() }) }
pub fn twice_mutating() { let mut n = 0; let mut f = |by: u8| { n += by; put() }; f(1); f(2); }
pub fn twice_nested() { let f = || { let g = || put(); g() }; f(); f(); }

pub fn unbounded_loop() { let f = || put(); for _ in 0..9 { f() } }
pub fn unbounded_tasks() { for _ in 0..9 { spawn(async { put() }) } }
pub fn unbounded_passed() { let f = || put(); f(); repeat(f) }
pub fn unbounded_lent() { let f = || put(); f(); repeat(&f) }
pub fn unbounded_captured() { let f = || put(); f(); repeat(|| f()) }
pub fn unbounded_spawned() { let f = || put(); f(); std::thread::spawn(f); }
pub fn unbounded_boxed(all: &mut Vec<Box<dyn Fn()>>) { let f = || put(); f(); all.push(Box::new(f)) }
pub fn unbounded_pointer(slot: &mut fn()) { let f = || put(); f(); *slot = f }
pub fn unbounded_returned() -> impl Fn() { let f = || put(); f(); f }
"#;

#[test]
fn a_closure_that_is_only_called_counts_as_often_as_it_is_called() {
    let project = Scratch::new();
    project.write("Cargo.toml", "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"");
    project.write("src/lib.rs", SOURCE);
    let functions = || SOURCE.split("pub fn ").skip(1).map(|rest| rest.split('(').next().unwrap());
    for (most, passing) in [(0, &[][..]), (1, &["once"]), (2, &["once", "twice"]), (1000, &["once", "twice"])] {
        project.write("p", &format!("limit Fs {most}"));
        let verdict = project.run("policy p --json").exits(1).json();
        for name in functions() {
            let fails = verdict["violations"].as_array().unwrap().iter().any(|row| row["fn"] == name);
            assert_eq!(fails, !passing.iter().any(|start| name.starts_with(start)), "{name}, with at most {most}");
        }
    }
}
