//! Proves, once for each compiler, that we read its output rightly.
//!
//! IR and MIR are unstable formats. If one drifted, a call could go unseen and read as purity, so a
//! small crate with known answers goes through the whole frontend first.

use std::path::Path;

use candor_core::{Analysis, Package};

use crate::build::toolchain::Toolchain;
use crate::build::{files, store, wrapper};
use crate::error::{At, Error};
use crate::link::Setting;
use crate::linkage::link_build;
use crate::models::Models;
use crate::unit::{Facts, Invocation, Unit};

/// Each function is named after its effects, as in `fs_..`, `unknown_..` or `pure_..`.
const SOURCE: &str = include_str!("selfcheck/known.rs");

pub fn run(toolchain: &Toolchain, directory: &Path) -> Result<(), Error> {
    let key = xxhash_rust::xxh3::xxh3_64([store::ENGINE, &toolchain.description].concat().as_bytes());
    let passed = directory.join(format!("checked-{key:016x}"));
    if passed.exists() {
        return Ok(());
    }
    let scratch = tempfile::tempdir_in(directory).at(directory)?;
    let refuse = |why: String| {
        Error::Toolchain(format!(
            "candor cannot read the output of rustc {} reliably, so it gives no answer: {why}\nUse another toolchain or a newer candor, and please report this.",
            toolchain.release()
        ))
    };
    let unit = compile(toolchain, scratch.path())?.map_err(refuse)?;
    let (packages, models) = ([Package::new("known", "")], Models::new(None)?);
    let linked = link_build(&mut [unit], &Setting::plain(&packages, scratch.path(), &models), toolchain.is_stable())?;
    let wrong = mistakes(&Analysis::solve(linked.graph));
    if !wrong.is_empty() {
        return Err(refuse(format!("its built-in test got {} wrong", wrong.join(", "))));
    }
    std::fs::write(&passed, &toolchain.description).at(&passed)
}

fn compile(toolchain: &Toolchain, directory: &Path) -> Result<Result<Unit, String>, Error> {
    std::fs::write(directory.join("known.rs"), SOURCE).at(directory)?;
    let arguments = "known.rs --crate-name known --crate-type lib --edition=2021 -Copt-level=3 -Cincremental=incremental --cap-lints=allow --out-dir .";
    // Rustup picks a toolchain by the working directory, so the compiler is named in full.
    let rustc = if toolchain.rustc == Path::new("rustc") { &toolchain.program("rustc") } else { &toolchain.rustc };
    let invocation = Invocation {
        program: vec![rustc.to_string_lossy().into_owned()],
        arguments: arguments.split(' ').map(String::from).collect(),
        directory: directory.to_owned(),
        variables: Vec::new(),
    };
    let path = Facts::path(&invocation.metadata());
    let output = wrapper::compile(invocation, toolchain.is_stable())?;
    Ok(match files::load::<Facts>(&path) {
        Some(Facts { unreadable: Some(why), .. }) => Err(why),
        Some(facts) => Ok(Unit::new(facts, Some(0), Vec::new())),
        None => Err(String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or("it wrote nothing").to_owned()),
    })
}

fn mistakes(analysis: &Analysis) -> Vec<String> {
    let names = SOURCE.lines().filter_map(|line| {
        line.strip_prefix("pub fn ").or_else(|| line.strip_prefix("pub async fn "))?.split(['(', '<']).next()
    });
    let is_right = |name: &&str| {
        let expected = name.split('_').next().unwrap_or_default().replace("pure", "");
        analysis.function(name).is_some_and(|function| function.inferred().to_string().to_lowercase() == expected)
    };
    names.filter(|name| !is_right(name)).map(|name| format!("`{name}`")).collect()
}
