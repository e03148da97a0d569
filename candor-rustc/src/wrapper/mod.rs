//! Stands between cargo and rustc, and turns each crate's compiler output into stored facts.

mod depinfo;
mod flags;
pub mod host;

use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

pub use depinfo::DepInfo;
pub use flags::Purpose;

use crate::error::{At, Error, Unreadable};
use crate::facts::{self, Facts, Invocation};
use crate::read::{ir, mir};

/// Set for cargo by a scan: `stable` or `nightly`, as the compiler is.
pub const CHANNEL_VARIABLE: &str = "CANDOR_WRAPPER_CHANNEL";

/// The wrapper that the user had set, which we run in turn.
pub const INNER_VARIABLE: &str = "CANDOR_WRAPPER_INNER";

/// Variables that cargo sets for the compiler, by prefix. The rest may hold secrets, so are not stored.
const CARGO_VARIABLES: [&str; 8] = [
    "CARGO_PKG_",
    "CARGO_MANIFEST_",
    "CARGO_CRATE_NAME",
    "CARGO_BIN_NAME",
    "OUT_DIR",
    "LD_LIBRARY_PATH",
    "DYLD_FALLBACK_LIBRARY_PATH",
    "RUSTC_BOOTSTRAP",
];

/// Windows refuses command lines much longer than this.
const MAX_COMMAND_LINE: usize = 30_000;

static THIS_PROGRAM_WRAPS: AtomicBool = AtomicBool::new(false);

/// Acts as the compiler wrapper if cargo started this process as one.
///
/// A program that calls this first in `main`, and exits with the code if there is one, is its own
/// wrapper. For any other program, [`scan`](crate::scan) runs `cargo-candor` from the `PATH`.
pub fn run_if_wrapper() -> Option<ExitCode> {
    THIS_PROGRAM_WRAPS.store(true, Ordering::Relaxed);
    if let Some(code) = crate::vet::run_if_worker() {
        return Some(code);
    }
    let stable = std::env::var_os(CHANNEL_VARIABLE)? == "stable";
    let inner = std::env::var_os(INNER_VARIABLE).filter(|inner| !inner.is_empty());
    let line: Vec<OsString> = inner.into_iter().chain(std::env::args_os().skip(1)).collect();
    let mut unchanged = Command::new(line.first()?);
    unchanged.args(&line[1..]);
    let result = match invocation(&line) {
        Some(invocation) if invocation.is_host() => host::compile(invocation, &mut unchanged),
        Some(invocation) if invocation.is_check() => compile(invocation, stable).and_then(|output| {
            // Cargo starts dependants when it hears of the metadata, so that waits for the facts.
            std::io::stdout()
                .write_all(&output.stdout)
                .and(std::io::stderr().write_all(&output.stderr))
                .at("standard error")?;
            Ok(output.status)
        }),
        _ => unchanged.status().at(&line[0]),
    };
    Some(match result {
        Ok(status) => ExitCode::from(status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(101)),
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "error: candor: {error}");
            ExitCode::FAILURE
        }
    })
}

/// The program for cargo to run as the wrapper.
pub fn program() -> Result<PathBuf, Error> {
    if THIS_PROGRAM_WRAPS.load(Ordering::Relaxed) {
        return std::env::current_exe().at("this program");
    }
    crate::paths::on_path("cargo-candor").ok_or_else(|| {
        Error::Toolchain(
            "`cargo-candor` is not on the PATH. Install it, or call `candor_rustc::run_if_wrapper` first in `main`"
                .into(),
        )
    })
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

/// Checks a crate and stores its facts. The compiler's own failure is in the output, not an error.
pub fn compile(invocation: Invocation, stable: bool) -> Result<Output, Error> {
    let lock = crate::store::lock_file(&invocation.metadata().with_extension("busy"))?;
    let (output, is_readable) = compile_once(invocation.clone(), stable, &lock)?;
    if is_readable || !invocation.is_workspace() {
        return Ok(output);
    }
    // The compiler hands back unchanged IR from its cache without looking at it.
    let cache = invocation.directory.join(invocation.codegen("incremental").unwrap_or_default());
    let is_own = |name: &str| name.rsplit_once('-').is_some_and(|(name, _)| name == invocation.crate_name());
    for folder in cache.read_dir().into_iter().flatten().flatten() {
        let _ = folder.file_name().to_str().is_some_and(is_own).then(|| std::fs::remove_dir_all(folder.path()));
    }
    compile_once(invocation, stable, &lock).map(|(output, _)| output)
}

/// The compiler's output, and whether all that it wrote could be read.
fn compile_once(mut invocation: Invocation, stable: bool, lock: &File) -> Result<(Output, bool), Error> {
    let path = Facts::path(&invocation.metadata());
    // A compiler that outlives a killed scan keeps the lock, as its input, so that the next scan
    // does not read or delete files that it is still writing.
    let run = |invocation: &Invocation, dead_code| {
        run(invocation, Purpose::Check { dead_code }, stable, lock.try_clone().at(&path)?.into())
    };
    let earlier: Option<Facts> = facts::load(&path);
    // Left in place, the old facts could outlive a failed or interrupted run.
    let _ = std::fs::remove_file(&path);
    remove_text(&invocation);
    let (mut output, mut is_readable) = (run(&invocation, true)?, true);
    // Unused code is not always fit to compile, as when it holds a constant that panics. Nothing
    // tells that failure from an ordinary one.
    if !output.status.success() && invocation.is_workspace() {
        remove_text(&invocation);
        output = run(&invocation, false)?;
    }
    if output.status.success() {
        let read = invocation.listing()?;
        if !invocation.is_workspace() {
            invocation.keep_variables(&read);
        }
        let mut facts = Facts {
            invocation: invocation.clone(),
            listing: facts::hash_file(&invocation.listing_path()),
            variables_read: read.variables,
            ..Facts::default()
        };
        facts.unreadable = gather(&mut facts, earlier, &read.files).err().map(|error| error.0);
        is_readable = facts.unreadable.is_none();
        facts::store(&path, &facts)?;
    }
    remove_text(&invocation);
    Ok((output, is_readable))
}

/// Compiles a dependency again, for its MIR alone.
pub fn mir_of(invocation: &Invocation, stable: bool) -> Result<mir::Crate, Error> {
    let stored = invocation.metadata().with_extension("mir-facts");
    if let Some(krate) = facts::load::<mir::Crate>(&stored).filter(|krate| krate.format == mir::FORMAT) {
        return Ok(krate);
    }
    let scratch = tempfile::tempdir_in(invocation.out_dir()).at(invocation.out_dir())?;
    let fail = |why: String| Error::Output { name: invocation.crate_name().to_owned(), why };
    let output = run(invocation, Purpose::Mir(scratch.path()), stable, Stdio::null())?;
    if !output.status.success() {
        return Err(failed_again(invocation.crate_name(), &output));
    }
    let sources = invocation.listing()?.files;
    let krate = read_mir(invocation, scratch.path(), &sources).map_err(|error| fail(error.0))?;
    facts::store(&stored, &krate)?;
    Ok(krate)
}

pub fn failed_again(name: &str, output: &Output) -> Error {
    let messages = output.stderr.split(|byte| *byte == b'\n');
    let messages = messages.filter_map(|line| serde_json::from_slice::<serde_json::Value>(line).ok());
    let first = messages.filter(|it| it["level"] == "error").find_map(|it| it["message"].as_str().map(String::from));
    let why = first.unwrap_or_else(|| String::from_utf8_lossy(&output.stderr).chars().take(400).collect());
    Error::Output { name: name.into(), why: format!("it failed to compile a second time: {why}") }
}

fn run(invocation: &Invocation, purpose: Purpose<'_>, stable: bool, input: Stdio) -> Result<Output, Error> {
    let [program, leading @ ..] = &invocation.program[..] else {
        return Err(Error::Toolchain("cargo named no compiler".into()));
    };
    // A crate that the user lets use unstable features keeps that leave.
    let unlocked = invocation
        .variable("RUSTC_BOOTSTRAP")
        .is_some_and(|names| names.split(',').any(|name| name == "1" || name == invocation.crate_name()));
    let mut arguments = invocation.rewritten(purpose, stable && !unlocked);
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

fn gather(facts: &mut Facts, earlier: Option<Facts>, sources: &[PathBuf]) -> Result<(), Unreadable> {
    let invocation = &facts.invocation;
    let files: Vec<_> =
        text_files(invocation).into_iter().filter(|file| file.extension().is_some_and(|ext| ext == "ll")).collect();
    if files.is_empty() {
        return Err(Unreadable("the compiler wrote no IR".into()));
    }
    let known: FxHashMap<_, _> =
        earlier.into_iter().flat_map(|facts| facts.modules).map(|module| (module.digest, module)).collect();
    let known = std::sync::Mutex::new(known);
    let read_module = |file: &PathBuf| {
        with_bytes(file, |bytes| {
            let digest = if invocation.is_workspace() { xxh3_64(bytes) } else { 0 };
            let unchanged = known.lock().ok().filter(|_| digest != 0).and_then(|mut known| known.remove(&digest));
            unchanged.map_or_else(|| ir::read(text(bytes)?).map(|module| ir::Module { digest, ..module }), Ok)
        })
    };
    if invocation.is_workspace() {
        let (modules, mir) = rayon::join(
            || files.par_iter().map(read_module).collect::<Result<_, _>>(),
            || read_mir(invocation, &invocation.out_dir(), sources),
        );
        facts.sources = sources.iter().map(|file| (file.clone(), facts::hash_file(file).unwrap_or_default())).collect();
        (facts.modules, facts.mir) = (modules?, Some(mir?));
    } else {
        let _ = std::fs::remove_file(invocation.metadata().with_extension("mir-facts"));
        facts.modules = files.iter().map(read_module).collect::<Result<_, _>>()?;
    }
    Ok(())
}

fn read_mir(invocation: &Invocation, directory: &Path, sources: &[PathBuf]) -> Result<mir::Crate, Unreadable> {
    let mut krate = with_bytes(&directory.join(format!("{}.mir", invocation.stem())), |bytes| mir::read(text(bytes)?))?;
    mir::describe(&mut krate, &invocation.directory, sources);
    Ok(krate)
}

fn text(bytes: &[u8]) -> Result<&str, Unreadable> {
    simdutf8::compat::from_utf8(bytes).map_err(|error| Unreadable(error.to_string()))
}

fn with_bytes<T>(file: &Path, read: impl FnOnce(&[u8]) -> Result<T, Unreadable>) -> Result<T, Unreadable> {
    let named =
        |why: &dyn std::fmt::Display| Unreadable(format!("{}: {why}", file.file_name().unwrap_or_default().display()));
    let mapped = facts::map(file).map_err(|error| named(&error))?;
    read(&mapped).map_err(|error| named(&error))
}

/// The IR and MIR files of this crate that lie in the output directory, in a fixed order.
fn text_files(invocation: &Invocation) -> Vec<PathBuf> {
    let prefix = format!("{}.", invocation.stem());
    let entries = std::fs::read_dir(invocation.out_dir()).into_iter().flatten().flatten();
    let mine = entries.filter(|entry| {
        entry.file_name().to_str().is_some_and(|name| {
            name.starts_with(&prefix) && [".ll", ".mir", ".bc", ".o"].iter().any(|end| name.ends_with(end))
        })
    });
    let mut files: Vec<_> = mine.map(|entry| entry.path()).collect();
    files.sort();
    files
}

fn remove_text(invocation: &Invocation) {
    for file in text_files(invocation) {
        let _ = std::fs::remove_file(file);
    }
}
