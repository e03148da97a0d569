//! Tests of the readers, on what the real compiler writes, and of the layout of this crate.
//! Answers are tested in candor-cli.

mod fuzz;
mod limits;
mod source;
mod structure;
mod symbols;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use candor_core::{Analysis, EffectSet, Package};

use crate::build::wrapper::flags::{Purpose, rewritten};
use crate::error::Unreadable;
use crate::link::Setting;
use crate::linkage::{annotated_files, link_build};
use crate::models::Models;
use crate::options::Details;
use crate::read::{ir, items, mir, with_deep_stack};
use crate::unit::{Facts, Invocation, Parts, Unit};

/// A crate's source, with its expansion and the IR and MIR made from it.
#[derive(Clone)]
pub struct Sample {
    source: String,
    expanded: String,
    ir: String,
    mir: String,
}

static SAMPLE: LazyLock<Sample> =
    LazyLock::new(|| Sample::of(concat!(include_str!("../selfcheck/known.rs"), include_str!("sample.rs"))));

impl Sample {
    pub fn of(source: &str) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        std::fs::write(scratch.path().join("known.rs"), source).unwrap();
        let compile = |purpose| {
            let mut rustc = std::process::Command::new("rustc");
            rustc.args(rewritten(&invocation(scratch.path()), purpose, true)).arg("-Ccodegen-units=1");
            let output = rustc.current_dir(scratch.path()).env("RUSTC_BOOTSTRAP", "1").output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            String::from_utf8(output.stdout).unwrap()
        };
        compile(Purpose::Check { dead_code: true });
        let expanded = compile(Purpose::Items);
        let read = |name| std::fs::read_to_string(scratch.path().join(name)).unwrap();
        Sample { source: source.into(), expanded, ir: read("known.ll"), mir: read("known.mir") }
    }

    /// Each function's effects, from these texts.
    fn link(&self, models: &Models) -> Result<BTreeMap<String, EffectSet>, String> {
        self.with_units(models, |units, setting| {
            let analysis = Analysis::solve(link_build(units, setting, true).map_err(|error| error.to_string())?.graph);
            Ok(analysis.functions().map(|function| (function.name().to_owned(), function.inferred().known)).collect())
        })
    }

    /// Reads these texts into what the linker takes.
    pub fn with_units<T>(
        &self,
        models: &Models,
        work: impl FnOnce(&mut [Unit], &Setting<'_>) -> Result<T, String>,
    ) -> Result<T, String> {
        let scratch = tempfile::tempdir().unwrap();
        std::fs::write(scratch.path().join("known.rs"), &self.source).unwrap();
        let read = || {
            let (items, mut mir) = (items::read(&self.expanded)?, mir::read(&self.mir)?);
            mir::check_whole(&mir, &items)?;
            mir::place_functions(&mut mir, |_| self.source.clone());
            Ok::<_, Unreadable>((ir::read(&self.ir)?, Parts { format: String::new(), items, mir }))
        };
        let (module, parts) = with_deep_stack(read).unwrap().map_err(|error| error.0)?;
        let facts = Facts {
            invocation: invocation(scratch.path()),
            modules: vec![module],
            parts: Some(parts),
            sources: vec![(scratch.path().join("known.rs"), 0)],
            ..Facts::default()
        };
        let (mut units, packages) = ([Unit::new(facts, Some(0), Vec::new())], [Package::new("known", "")]);
        let setting = Setting {
            annotations: &annotated_files(&units, scratch.path()).map_err(|error| error.to_string())?,
            details: Details { capabilities: true, flows: true, instances: false },
            ..Setting::plain(&packages, scratch.path(), models)
        };
        work(&mut units, &setting)
    }
}

fn invocation(directory: &std::path::Path) -> Invocation {
    let arguments =
        "known.rs --crate-name known --crate-type lib --edition=2021 -Copt-level=3 -Cincremental=i --out-dir .";
    Invocation {
        arguments: arguments.split(' ').map(String::from).collect(),
        directory: directory.into(),
        ..Default::default()
    }
}
