//! Follows docs/services.md on the example that it is about.

use std::path::Path;

use crate::project::{Project, files_under, succeeds};
use crate::repository;

#[test]
fn the_guide_holds_for_its_example() {
    let guide = include_str!("../../../docs/services.md").replace('\r', "");
    let blocks = |language: &str| -> Vec<String> {
        guide.split("```").skip(1).step_by(2).filter_map(|it| it.strip_prefix(language)).map(String::from).collect()
    };
    let example = repository().join("examples/service");
    let project = Project::new("").with("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("models"));
    for file in
        files_under(&example.join("src")).into_iter().chain(["Cargo.toml", "Cargo.lock"].map(|it| example.join(it)))
    {
        project.write(file.strip_prefix(&example).unwrap().to_str().unwrap(), &std::fs::read_to_string(&file).unwrap());
    }
    let run = |verb: &str| succeeds(project.command(env!("CARGO_BIN_EXE_cargo-candor")).arg(verb));
    let gates = || ["guard", "policy"].map(|verb| project.candor(&[verb]).status.code().unwrap());
    let (shown, rules) = (blocks("console\n$ cargo candor "), blocks("text\n"));

    assert_eq!(format!("routes\n{}", run("routes")), shown[0]);
    run("init");
    let policy = project.read(".candor/policy");
    assert!(rules[0].lines().all(|rule| policy.lines().any(|line| line == rule)), "{policy}");
    project.append(".candor/policy", &rules[1]);
    assert_eq!(gates(), [0, 0]);

    let api = project.read("src/api.rs");
    let split = api.replace(".route(\"/live\", get(live))", ".merge(health())");
    project.write("src/api.rs", &(split + "fn health() -> Router<Shop> { Router::new().route(\"/live\", get(live)) }"));
    assert_eq!(gates(), [0, 0]);
    project.write("src/api.rs", &api);

    let change = blocks("rust\n").remove(0);
    project.write(
        "src/infra.rs",
        &project.read("src/infra.rs").replace("db.query_row", &format!("{change} db.query_row")),
    );
    assert!(format!("diff\n{}", run("diff")).starts_with(&shown[1]));
    assert_eq!(gates(), [1, 1]);
}
