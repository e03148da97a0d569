//! Runs the compiler on one crate, and turns its output into stored facts.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::flags::{Purpose, rewritten};
use crate::build::{files, store};
use crate::error::{At, Error, Unreadable};
use crate::read::{ir, mir};
use crate::unit::{Facts, Invocation};

/// Windows refuses command lines much longer than this.
const MAX_COMMAND_LINE: usize = 30_000;

/// Checks a crate and stores its facts. The compiler's own failure is in the output, not an error.
pub fn compile(invocation: Invocation, stable: bool) -> Result<Output, Error> {
    let lock = store::lock_file(&invocation.metadata().with_extension("busy"))?;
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
    let earlier: Option<Facts> = files::load(&path);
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
            listing: files::hash_file(&invocation.listing_path()),
            variables_read: read.variables,
            ..Facts::default()
        };
        facts.unreadable = gather(&mut facts, earlier, &read.files).err().map(|error| error.0);
        is_readable = facts.unreadable.is_none();
        files::store(&path, &facts)?;
    }
    remove_text(&invocation);
    Ok((output, is_readable))
}

/// Compiles a dependency again, for its MIR alone.
pub fn mir_of(invocation: &Invocation, stable: bool) -> Result<mir::Crate, Error> {
    let stored = invocation.metadata().with_extension("mir-facts");
    if let Some(krate) = files::load::<mir::Crate>(&stored).filter(|krate| krate.format == mir::FORMAT) {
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
    files::store(&stored, &krate)?;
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
        facts.sources = sources.iter().map(|file| (file.clone(), files::hash_file(file).unwrap_or_default())).collect();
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
    let mapped = files::map(file).map_err(|error| named(&error))?;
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
