//! Asks the compiler whether std has a function, where the linker's table does not say.

use std::process::{Command, Stdio};

use crate::error::{At, Error};
use crate::unit::Invocation;

/// The errors that a function which exists can cause: its types cannot be inferred, several impls
/// have it, or it is unstable.
const HARMLESS: [&str; 6] = ["E0034", "E0282", "E0283", "E0284", "E0658", "E0790"];

/// The traits outside the prelude whose methods people name after a type, as in `File::write_all`.
const IMPORTS: &str = "use std::{io::prelude::*, net::ToSocketAddrs, str::FromStr};";

/// Whether `path` is a function, to the compiler and the target of `invocation`.
pub fn is_function(invocation: &Invocation, path: &str) -> Result<bool, Error> {
    let [program, leading @ ..] = &invocation.program[..] else {
        return Err(Error::Toolchain("cargo named no compiler".into()));
    };
    if !path.chars().all(|c| c.is_ascii_alphanumeric() || "_:".contains(c)) {
        return Ok(false);
    }
    let scratch = tempfile::tempdir_in(invocation.out_dir()).at(invocation.out_dir())?;
    let file = scratch.path().join("probe.rs");
    // A target may have no std.
    let is_freestanding = path.starts_with("core::") || path.starts_with("alloc::");
    let head = if is_freestanding { "#![no_std] extern crate alloc;" } else { IMPORTS };
    std::fs::write(&file, format!("{head}\npub fn probe() {{ let _ = {path}; }}\n")).at(&file)?;
    let mut command = Command::new(program);
    command.args(leading).arg(&file).arg("--out-dir").arg(scratch.path());
    command.args(["--crate-type=lib", "--edition=2021", "--emit=metadata", "--error-format=json", "--cap-lints=allow"]);
    command.args(invocation.values("--target").map(|target| format!("--target={target}")));
    command.current_dir(&invocation.directory).envs(invocation.variables.iter().cloned());
    let output = command.stdin(Stdio::null()).output().at(program)?;
    let lines = output.stderr.split(|byte| *byte == b'\n');
    let messages = lines.filter_map(|line| serde_json::from_slice::<serde_json::Value>(line).ok());
    let codes: Vec<String> = messages.filter_map(|it| it["code"]["code"].as_str().map(String::from)).collect();
    Ok(output.status.success() || (!codes.is_empty() && codes.iter().all(|code| HARMLESS.contains(&code.as_str()))))
}
