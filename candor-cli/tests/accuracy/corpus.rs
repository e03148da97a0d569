//! Every case of `corpus/` must be exact. Its README explains the labels.

use std::collections::BTreeSet;
use std::path::Path;

use crate::project::Project;

fn check(name: &str, count: usize) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../corpus").join(name);
    let project = Project::at(&root).with("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("corpus"));
    let answers = project.scan(&["--locked"]);
    let (mut cases, mut wrong) = (0, Vec::new());
    for file in std::fs::read_dir(root.join("src")).unwrap() {
        let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
        for case in text.split("// expect: ").skip(1) {
            let (label, rest) = case.split_once("\npub mod ").unwrap();
            let module = rest.split(' ').next().unwrap();
            let names = |list: &'_ str| {
                list.split_whitespace().filter(|name| *name != "pure").map(String::from).collect::<BTreeSet<_>>()
            };
            let expected = names(label.split(';').next().unwrap());
            let allowed = label.split("; ").find_map(|part| part.strip_prefix("allow:")).map(names).unwrap_or_default();
            let got = names(&answers.effects(&format!("{module}::case")).join(" "));
            if !got.is_superset(&expected) || !got.is_subset(&(&expected | &allowed)) {
                wrong.push(format!("{module}: expected {label}, got {got:?}"));
            }
            cases += 1;
        }
    }
    assert_eq!(cases, count);
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
    project.check_without_ir(&answers, &["--locked"]);
}

#[test]
fn language_cases_are_exact() {
    // One case upcasts a trait object, which earlier compilers reject.
    if crate::project::rust_minor() >= 86 {
        check("lang", 96);
    }
}

#[test]
fn ecosystem_cases_are_exact() {
    check("eco", 40);
}

#[test]
fn edge_cases_are_exact() {
    check("edges", 31);
    check("edges-eco", 9);
}
