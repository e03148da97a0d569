//! Notes how each crate that runs at build time was compiled, so that it can be analysed on demand.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use crate::build::files;
use crate::error::{At, Error};
use crate::unit::Invocation;

pub const EXTENSION: &str = "host";

/// The note on the crate that has this file as its output.
pub fn note_for(output: &Path) -> PathBuf {
    let stem = output.file_stem().unwrap_or_default().to_string_lossy();
    let has_prefix = output.extension().is_none_or(|extension| extension != "dll");
    let stem = stem.strip_prefix("lib").filter(|_| has_prefix).unwrap_or(&stem);
    output.with_file_name(format!("{stem}.{EXTENSION}"))
}

/// Is given the note on each build script and macro, once it is built and before cargo runs it.
pub type Inspect = fn(&Path) -> Result<(), Error>;

/// Runs the compiler just as cargo asked.
pub fn compile(mut invocation: Invocation, command: &mut Command, inspect: Inspect) -> Result<ExitStatus, Error> {
    let note = invocation.out_dir().join(format!("{}.{EXTENSION}", invocation.stem()));
    let _ = std::fs::remove_file(&note);
    let status = command.status().at(command.get_program())?;
    if status.success() {
        invocation.keep_variables(&invocation.listing()?);
        files::store(&note, &invocation)?;
        if invocation.is_program() {
            inspect(&note)?;
        }
    }
    Ok(status)
}
