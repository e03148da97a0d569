//! Holds this crate's modules to the layers that docs/architecture.md describes.

use std::collections::BTreeSet;
use std::path::Path;

use super::source::Source;

#[test]
fn no_files_use_each_other_in_a_circle() {
    let source = Source::of_this_crate();
    assert_eq!(on_circles(&source.uses()), [], "each of these uses lies on a circle");
}

#[test]
fn a_type_of_the_linker_has_its_methods_in_one_file() {
    let source = Source::of_this_crate();
    let mut spread = source.inherent_impls();
    spread.retain(|name, files| is_in(name, &["link"]) && files.len() > 1);
    assert!(spread.is_empty(), "{spread:#?}");
}

#[test]
fn the_linker_and_the_readers_know_nothing_of_builds() {
    let (below, above) = (["link", "models", "read", "term", "unit"], ["build", "scan", "supply", "vet"]);
    forbid(|user, used| is_in(user, &below) && is_in(used, &above));
}

#[test]
fn the_stores_key_covers_all_that_shapes_what_is_stored() {
    let storing: Vec<_> = env!("CANDOR_STORING").split(' ').collect();
    let workspace: Vec<_> = env!("CANDOR_WORKSPACE_READERS").split(' ').collect();
    forbid(|user, used| is_in(user, &storing) && !is_in(used, &storing));
    // The workspace's readers have a key of their own, which a dependency's facts do not carry.
    forbid(|user, used| is_in(user, &["read", "term"]) && !is_in(user, &workspace) && is_in(used, &workspace));
}

#[test]
fn a_circle_is_seen_however_it_is_written() {
    let circles = |child: &str| {
        let source = Source::new(&|file| match file {
            "lib" => "mod a; mod b; pub use a::A; pub use b::run;".into(),
            "a" => "mod child; pub struct A; fn f() { child::g() }".into(),
            "b" => "mod run; pub use run::run;".into(),
            "b/run" => "pub fn run(_: crate::A) {}".into(),
            _ => format!("pub fn g() {{}} {child}"),
        });
        on_circles(&source.uses()).len()
    };
    assert_eq!(circles("use crate::b; pub(super) fn h(a: std::fs::File) {}"), 0);
    assert_eq!(circles("use super::A;"), 2);
    assert_eq!(circles("use super::*;"), 2);
    assert_eq!(circles("mod inner { fn h(_: super::super::A) {} }"), 2);
    assert_eq!(circles("fn h() { assert!(crate::A::ok()) }"), 2);
    assert_eq!(circles("use crate::b; fn h() { b::run() }"), 3);
}

#[test]
fn methods_are_counted_by_type_and_not_by_name() {
    let source = Source::new(&|file| match file {
        "lib" => "mod a; mod b; mod c;".into(),
        "b" => "use crate::a::T; impl T {}".into(),
        _ => "pub struct T; impl T {} impl Clone for crate::a::T {}".into(),
    });
    let expected = [("a/T".to_owned(), ["a", "b"].into()), ("c/T".to_owned(), ["c"].into())];
    assert_eq!(source.inherent_impls(), expected.into());
}

fn is_in(file: &str, folders: &[&str]) -> bool {
    folders.iter().any(|folder| Path::new(file).starts_with(folder))
}

#[track_caller]
fn forbid(is_forbidden: impl Fn(&str, &str) -> bool) {
    let source = Source::of_this_crate();
    let found: Vec<_> = source.uses().into_iter().filter(|(user, used)| is_forbidden(user, used)).collect();
    assert_eq!(found, [], "the first of each pair must not use the second");
}

fn on_circles<'a>(uses: &BTreeSet<(&'a str, &'a str)>) -> Vec<(&'a str, &'a str)> {
    let leads_back = |&(user, used): &(&str, &str)| {
        let (mut pending, mut seen) = (vec![used], BTreeSet::new());
        while let Some(file) = pending.pop() {
            if seen.insert(file) {
                pending.extend(uses.iter().filter(|(from, _)| *from == file).map(|(_, to)| *to));
            }
        }
        seen.contains(user)
    };
    uses.iter().copied().filter(leads_back).collect()
}
