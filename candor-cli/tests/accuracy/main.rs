//! Is the answer right? Each test compiles real code and scans it with the real binary.

mod compilers;
mod corpus;
mod generated;
mod incremental;
mod layouts;
mod project;
mod staleness;
mod wrapper;

use project::Project;

macro_rules! fixtures {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            Project::new(include_str!(concat!("fixtures/", stringify!($name), ".rs"))).check(&[]);
        }
    )*};
}

fixtures!(dependencies dispatch language literals macros names uninstantiated);

#[test]
fn facades() {
    let project = Project::new(include_str!("fixtures/facades.rs"));
    project.check(&[]);
    let sites = String::from_utf8(project.candor(&["sites", "Clock"]).stdout).unwrap();
    let logged = sites.lines().find(|line| line.contains("logs")).unwrap();
    assert!(logged.trim_start().starts_with("src/lib.rs:"), "a macro's closure is placed at its use: {sites}");
}
