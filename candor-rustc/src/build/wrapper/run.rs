//! What this program does when cargo starts it in place of the compiler.

use std::ffi::OsString;
use std::io::Write;
use std::process::{Command, ExitCode, ExitStatus};

use super::bootstrap;
use super::compile::compile;
use super::host::{self, Inspect};
use super::launch::Settings;
use crate::error::{At, Error};
use crate::unit::Invocation;

/// Variables that cargo sets for the compiler, by prefix. The rest may hold secrets, so are not stored.
const CARGO_VARIABLES: [&str; 9] = [
    "CARGO_PKG_",
    "CARGO_MANIFEST_",
    "CARGO_CRATE_NAME",
    "CARGO_BIN_NAME",
    "OUT_DIR",
    "LD_LIBRARY_PATH",
    "DYLD_FALLBACK_LIBRARY_PATH",
    bootstrap::VARIABLE,
    bootstrap::FOLDER_VARIABLE,
];

/// Acts as the wrapper, if this process was started as one.
pub fn run(inspect: Inspect) -> Option<ExitCode> {
    let settings = Settings::inherited()?;
    let line: Vec<OsString> = settings.inner.clone().into_iter().chain(std::env::args_os().skip(1)).collect();
    if line.is_empty() {
        return None;
    }
    Some(match wrap(&line, &settings, inspect) {
        Ok(status) => ExitCode::from(status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(101)),
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "error: candor: {error}");
            ExitCode::FAILURE
        }
    })
}

fn wrap(line: &[OsString], settings: &Settings, inspect: Inspect) -> Result<ExitStatus, Error> {
    let mut unchanged = Command::new(&line[0]);
    unchanged.args(&line[1..]);
    let Some(invocation) = invocation(line).filter(|it| it.is_host() || it.is_check()) else {
        return unchanged.status().at(&line[0]);
    };
    // Version queries are let through first: cargo caches their failures too.
    settings.require_same_build()?;
    if invocation.is_host() {
        return host::compile(invocation, &mut unchanged, inspect);
    }
    let output = compile(invocation, settings.stable)?;
    // Cargo starts dependants when it hears of the metadata, so that waits for the facts.
    std::io::stdout().write_all(&output.stdout).at("standard output")?;
    std::io::stderr().write_all(&output.stderr).at("standard error")?;
    Ok(output.status)
}

fn invocation(line: &[OsString]) -> Option<Invocation> {
    let line: Vec<&str> = line.iter().map(|word| word.to_str()).collect::<Option<_>>()?;
    let mut words = Vec::new();
    for word in line {
        match word.strip_prefix('@') {
            Some(file) => words.extend(std::fs::read_to_string(file).ok()?.lines().map(String::from)),
            None => words.push(word.to_owned()),
        }
    }
    let arguments = words.split_off(words.iter().position(|word| word.starts_with('-'))?);
    let variables =
        std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    let variables =
        variables.filter(|(name, _)| CARGO_VARIABLES.iter().any(|prefix| name.starts_with(prefix))).collect();
    Some(Invocation { program: words, arguments, directory: std::env::current_dir().ok()?, variables })
}
