//! Is the answer right? Each test compiles real code and scans it with the real binary.

mod compilers;
mod corpus;
mod generated;
mod incremental;
mod layouts;
mod linker;
mod project;
mod services;
mod shipped;
mod staleness;
mod wrapper;

use project::Project;

macro_rules! fixtures {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            let project = Project::new(include_str!(concat!("fixtures/", stringify!($name), ".rs")));
            project.check_without_ir(&project.check(&[]), &[]);
        }
    )*};
}

fixtures!(dependencies dispatch errors identity language literals macros names routers sql standard uninstantiated writes);

#[test]
fn facades() {
    let project = Project::new(include_str!("fixtures/facades.rs"));
    project.check(&[]);
    let sites = String::from_utf8(project.candor(&["sites", "Clock"]).stdout).unwrap();
    let logged = sites.lines().find(|line| line.contains("logs")).unwrap();
    assert!(logged.trim_start().starts_with("src/lib.rs:"), "a macro's closure is placed at its use: {sites}");
}
