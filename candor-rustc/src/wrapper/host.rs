//! Notes how each crate that runs at build time was compiled, so that it can be analysed on demand.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use crate::error::{At, Error};
use crate::facts::{self, Invocation};

pub const EXTENSION: &str = "host";

impl Invocation {
    /// Whether this is cargo building a build script, a procedural macro or a dependency of one.
    pub fn is_host(&self) -> bool {
        self.is_from_cargo() && self.values("--emit").any(|kinds| kinds.split(',').any(|kind| kind == "link"))
    }

    /// Whether what it builds is run, and not only linked into something else.
    pub fn is_program(&self) -> bool {
        self.values("--crate-type").any(|kind| matches!(kind, "bin" | "proc-macro"))
    }
}

/// The note on the crate that has this file as its output.
pub fn note_for(output: &Path) -> PathBuf {
    let stem = output.file_stem().unwrap_or_default().to_string_lossy();
    let has_prefix = output.extension().is_none_or(|extension| extension != "dll");
    let stem = stem.strip_prefix("lib").filter(|_| has_prefix).unwrap_or(&stem);
    output.with_file_name(format!("{stem}.{EXTENSION}"))
}

/// Runs the compiler just as cargo asked.
pub fn compile(mut invocation: Invocation, command: &mut Command) -> Result<ExitStatus, Error> {
    let note = invocation.out_dir().join(format!("{}.{EXTENSION}", invocation.stem()));
    let _ = std::fs::remove_file(&note);
    let status = command.status().at(command.get_program())?;
    if status.success() {
        invocation.keep_variables(&invocation.listing()?);
        facts::store(&note, &invocation)?;
        if invocation.is_program() {
            crate::vet::before_it_runs(&note)?;
        }
    }
    Ok(status)
}
