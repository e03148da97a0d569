//! Runs the compiler, and opens what it writes.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use super::bootstrap;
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

/// The compiler is given `lock` as its input, and so holds it for as long as it lives.
pub fn run(invocation: &Invocation, purpose: Purpose<'_>, stable: bool, lock: Option<&File>) -> Result<Output, Error> {
    // A crate that the user lets use unstable features keeps that leave.
    let has_leave = invocation
        .variable(bootstrap::VARIABLE)
        .is_some_and(|names| names.split(',').any(|name| name == "1" || name == invocation.crate_name()));
    let arguments = rewritten(invocation, purpose, stable && !has_leave);
    bootstrap::unlocked(invocation, stable, |more, variables| {
        start(invocation, [&arguments, more].concat(), variables, lock)
    })
}

fn start(
    invocation: &Invocation,
    mut arguments: Vec<String>,
    variables: &[(&str, &str)],
    lock: Option<&File>,
) -> Result<Output, Error> {
    let [program, leading @ ..] = &invocation.program[..] else {
        return Err(Error::Toolchain("cargo named no compiler".into()));
    };
    let mut file = None;
    if arguments.iter().map(String::len).sum::<usize>() > MAX_COMMAND_LINE {
        let file = file.insert(tempfile::NamedTempFile::new_in(invocation.out_dir()).at(invocation.out_dir())?);
        file.write_all(arguments.join("\n").as_bytes()).at(file.path())?;
        arguments = vec![format!("@{}", file.path().display())];
    }
    let input = lock.map(File::try_clone).transpose().at(invocation.out_dir())?.map_or_else(Stdio::null, Stdio::from);
    let mut command = Command::new(program);
    command.args(leading).args(arguments).current_dir(&invocation.directory).stdin(input);
    command.env_remove(bootstrap::VARIABLE).envs(invocation.variables.iter().cloned());
    command.envs(variables.iter().copied()).output().at(program)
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
