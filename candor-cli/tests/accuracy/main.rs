//! Is the answer right? Each test compiles real code and scans it with the real binary.

mod compilers;
mod corpus;
mod generated;
mod incremental;
mod layouts;
mod project;
mod staleness;

use project::Project;

macro_rules! fixtures {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            Project::new(include_str!(concat!("fixtures/", stringify!($name), ".rs"))).check(&[]);
        }
    )*};
}

fixtures!(dependencies dispatch language literals names uninstantiated);
