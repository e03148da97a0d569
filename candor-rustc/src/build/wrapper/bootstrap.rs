//! Keeps the `RUSTC_BOOTSTRAP=1` that our flags need from the code that is compiled.
//!
//! The compiler reads the variable as it starts, and macros and `option_env!` only later. So each crate
//! gets an attribute that calls a macro of ours, which is expanded first and puts the variable back.

use std::env::consts::{DLL_EXTENSION, DLL_PREFIX};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use crate::build::{files, store};
use crate::error::{At, Error};
use crate::unit::Invocation;

pub const VARIABLE: &str = "RUSTC_BOOTSTRAP";

/// The folder of the macro, which is built once for each compiler.
pub const FOLDER_VARIABLE: &str = "CANDOR_WRAPPER_RESTORER";

/// The words by which a refusal is known among cargo's output.
pub const EXPOSED: &str = "may read RUSTC_BOOTSTRAP, which candor could not hide from it";

/// Hands the user's own value to the macro.
const ORIGINAL_VARIABLE: &str = "CANDOR_WRAPPER_BOOTSTRAP";

const CRATE: &str = "candor_restorer";

const SOURCE: &str = r#"
extern crate proc_macro;
#[proc_macro]
pub fn restore(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
    match std::env::var_os("CANDOR_WRAPPER_BOOTSTRAP") {
        Some(value) => std::env::set_var("RUSTC_BOOTSTRAP", value),
        None => std::env::remove_var("RUSTC_BOOTSTRAP"),
    }
    proc_macro::TokenTree::from(proc_macro::Literal::string("")).into()
}
"#;

/// Has `run` start the compiler, given the arguments to add and the variables to set.
pub fn unlocked(
    invocation: &Invocation,
    stable: bool,
    run: impl Fn(&[String], &[(&str, &str)]) -> Result<Output, Error>,
) -> Result<Output, Error> {
    let original = invocation.variable(VARIABLE);
    let mut variables = vec![(VARIABLE, "1")];
    let Some(folder) = invocation.variable(FOLDER_VARIABLE).map(Path::new) else {
        return run(&[], &variables);
    };
    // The compiler loads the macros that a crate's dependencies used.
    let search = format!("-Ldependency={}", folder.display());
    // `-1` makes a nightly compiler act as a stable one.
    if original == Some("1") || (!stable && original != Some("-1")) {
        return run(&[search], &[]);
    }
    variables.extend(original.map(|value| (ORIGINAL_VARIABLE, value)));
    if let Some(library) = restorer(invocation, folder)? {
        let is_2015 = invocation.values("--edition").last().is_none_or(|edition| edition == "2015");
        let call = format!("-Zcrate-attr=doc={}{CRATE}::restore!()", if is_2015 { "" } else { "::" });
        let output = run(&[search.clone(), format!("--extern={CRATE}={}", library.display()), call], &variables)?;
        // In edition 2015, `#![no_implicit_prelude]` leaves no way to name the macro.
        if output.status.success() || !holds(&output.stderr, CRATE) {
            return Ok(output);
        }
    }
    let output = run(&[search], &variables)?;
    if output.status.success() && may_read(invocation) {
        return Err(Error::Toolchain(format!("`{}` {EXPOSED}", invocation.crate_name())));
    }
    Ok(output)
}

/// The macro's library, unless it cannot be built. A check of plain crates needs no linker, so there may be none.
fn restorer(invocation: &Invocation, folder: &Path) -> Result<Option<PathBuf>, Error> {
    let library = folder.join(format!("{DLL_PREFIX}{CRATE}.{DLL_EXTENSION}"));
    let checksum = folder.join("checksum");
    std::fs::create_dir_all(folder).at(folder)?;
    let _lock = store::lock_file(&folder.join("lock"))?;
    if files::hash_file(&library).is_some_and(|hash| files::load(&checksum) == Some(hash)) {
        return Ok(Some(library));
    }
    let Some(rustc) = invocation.program.last() else { return Ok(None) };
    std::fs::write(folder.join("lib.rs"), SOURCE).at(folder)?;
    let mut command = Command::new(rustc);
    command.args(["lib.rs", "--crate-name", CRATE, "--crate-type=proc-macro", "--edition=2021", "-Cstrip=debuginfo"]);
    // A crate's linker is the host's only if it is built for the host.
    let linker = invocation.codegen("linker").filter(|_| !invocation.has("--target"));
    command.args(linker.map(|linker| format!("-Clinker={linker}")));
    // Its hash must come out the same whichever crate has it built, since compiled crates refer to it by that.
    let output = command.current_dir(folder).env_remove(VARIABLE).stdin(Stdio::null()).output().at(rustc)?;
    match files::hash_file(&library) {
        Some(hash) if output.status.success() => files::store(&checksum, &hash).map(|()| Some(library)),
        _ => Ok(None),
    }
}

/// Whether a crate's source reads the variable, or any macro that it could have loaded has its name.
fn may_read(invocation: &Invocation) -> bool {
    let listed = std::fs::read(invocation.listing_path()).unwrap_or_default();
    if holds(&listed, &format!("env-dep:{VARIABLE}=")) {
        return true;
    }
    if invocation.externs().next().is_none() {
        return false;
    }
    let folders = invocation.values("-L").filter_map(|value| value.strip_prefix("dependency="));
    let entries = folders.flat_map(|folder| invocation.directory.join(folder).read_dir()).flatten().flatten();
    let mut macros = entries.map(|entry| entry.path()).filter(|it| it.extension() == Some(DLL_EXTENSION.as_ref()));
    macros.any(|file| std::fs::read(file).is_ok_and(|bytes| holds(&bytes, VARIABLE)))
}

fn holds(bytes: &[u8], text: &str) -> bool {
    memchr::memmem::find(bytes, text.as_bytes()).is_some()
}
