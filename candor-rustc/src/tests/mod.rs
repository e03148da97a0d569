//! Tests of the readers, on what the real compiler writes, and of the layout of this crate.
//! Answers are tested in candor-cli.

mod fuzz;
mod limits;
mod source;
mod structure;
mod symbols;

use std::sync::LazyLock;

use crate::build::wrapper::flags::{Purpose, rewritten};
use crate::unit::Invocation;

/// A crate's source, with the IR and MIR made from it.
struct Sample {
    source: &'static str,
    ir: String,
    mir: String,
}

static SAMPLE: LazyLock<Sample> = LazyLock::new(|| {
    let source = concat!(include_str!("../selfcheck/known.rs"), include_str!("sample.rs"));
    let scratch = tempfile::tempdir().unwrap();
    std::fs::write(scratch.path().join("known.rs"), source).unwrap();
    let mut rustc = std::process::Command::new("rustc");
    rustc.args(rewritten(&invocation(scratch.path()), Purpose::Check { dead_code: true }, true));
    assert!(
        rustc
            .arg("-Ccodegen-units=1")
            .current_dir(scratch.path())
            .env("RUSTC_BOOTSTRAP", "1")
            .status()
            .unwrap()
            .success()
    );
    let read = |name| std::fs::read_to_string(scratch.path().join(name)).unwrap();
    Sample { source, ir: read("known.ll"), mir: read("known.mir") }
});

fn invocation(directory: &std::path::Path) -> Invocation {
    let arguments =
        "known.rs --crate-name known --crate-type lib --edition=2021 -Copt-level=3 -Cincremental=i --out-dir .";
    Invocation {
        arguments: arguments.split(' ').map(String::from).collect(),
        directory: directory.into(),
        ..Default::default()
    }
}
