//! Runs the compiler, and opens what it writes.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use super::flags::{Purpose, rewritten};
use crate::build::files;
use crate::error::{At, Error, Unreadable};
use crate::unit::Invocation;

/// Windows refuses command lines much longer than this.
const MAX_COMMAND_LINE: usize = 30_000;

pub fn failed_again(name: &str, output: &Output) -> Error {
    let messages = output.stderr.split(|byte| *byte == b'\n');
    let messages = messages.filter_map(|line| serde_json::from_slice::<serde_json::Value>(line).ok());
    let first = messages.filter(|it| it["level"] == "error").find_map(|it| it["message"].as_str().map(String::from));
    let why = first.unwrap_or_else(|| String::from_utf8_lossy(&output.stderr).chars().take(400).collect());
    Error::Output { name: name.into(), why: format!("it failed to compile a second time: {why}") }
}

pub fn run(invocation: &Invocation, purpose: Purpose<'_>, stable: bool, input: Stdio) -> Result<Output, Error> {
    let [program, leading @ ..] = &invocation.program[..] else {
        return Err(Error::Toolchain("cargo named no compiler".into()));
    };
    // A crate that the user lets use unstable features keeps that leave.
    let unlocked = invocation
        .variable("RUSTC_BOOTSTRAP")
        .is_some_and(|names| names.split(',').any(|name| name == "1" || name == invocation.crate_name()));
    let mut arguments = rewritten(invocation, purpose, stable && !unlocked);
    let mut file = None;
    if arguments.iter().map(String::len).sum::<usize>() > MAX_COMMAND_LINE {
        let file = file.insert(tempfile::NamedTempFile::new_in(invocation.out_dir()).at(invocation.out_dir())?);
        file.write_all(arguments.join("\n").as_bytes()).at(file.path())?;
        arguments = vec![format!("@{}", file.path().display())];
    }
    let mut command = Command::new(program);
    command.args(leading).args(arguments).current_dir(&invocation.directory).stdin(input);
    command.envs(invocation.variables.iter().cloned()).env("RUSTC_BOOTSTRAP", "1").output().at(program)
}

pub fn text(bytes: &[u8]) -> Result<&str, Unreadable> {
    simdutf8::compat::from_utf8(bytes).map_err(|error| Unreadable(error.to_string()))
}

pub fn with_bytes<T>(file: &Path, read: impl FnOnce(&[u8]) -> Result<T, Unreadable>) -> Result<T, Unreadable> {
    let named =
        |why: &dyn std::fmt::Display| Unreadable(format!("{}: {why}", file.file_name().unwrap_or_default().display()));
    let mapped = files::map(file).map_err(|error| named(&error))?;
    read(&mapped).map_err(|error| named(&error))
}
