//! Runs the compiler on one crate, and turns its output into stored facts.

use std::fs::File;
use std::path::PathBuf;
use std::process::Output;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::flags::Purpose;
use super::rustc::{failed_again, run, text, with_bytes};
use super::{embedded, parts};
use crate::build::{files, store};
use crate::error::{Error, Unreadable};
use crate::read::ir;
use crate::read::items::Items;
use crate::unit::{Facts, Invocation, PARTS_FORMAT, Parts};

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
    let run = |invocation: &Invocation, purpose| run(invocation, purpose, stable, Some(lock));
    let earlier: Option<Facts> = files::load(&path);
    // Left in place, the old facts could outlive a failed or interrupted run.
    let _ = std::fs::remove_file(&path);
    remove_text(&invocation);
    let expand = || {
        let source = printed(&invocation, run(&invocation, Purpose::Items))?;
        Ok(Expanded { items: parts::read_items(&source)?, source })
    };
    let (output, items) = std::thread::scope(|scope| {
        let items = invocation.is_workspace().then(|| scope.spawn(expand));
        let output = run(&invocation, Purpose::Check { dead_code: true });
        (output, items.map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))))
    });
    let (mut output, mut is_readable) = (output?, true);
    // Unused code is not always fit to compile, as when it holds a constant that panics. Nothing
    // tells that failure from an ordinary one.
    if !output.status.success() && invocation.is_workspace() {
        remove_text(&invocation);
        output = run(&invocation, Purpose::Check { dead_code: false })?;
    }
    if output.status.success() {
        let read = invocation.listing()?;
        invocation.keep_variables(&read);
        let mut facts = Facts {
            invocation: invocation.clone(),
            listing: files::hash_file(&invocation.listing_path()),
            variables_read: read.variables,
            ..Facts::default()
        };
        let tree = || printed(&invocation, run(&invocation, Purpose::SyntaxTree));
        facts.unreadable = gather(&mut facts, earlier, items, &read.files, tree).err().map(|error| error.0);
        is_readable = facts.unreadable.is_none();
        files::store(&path, &facts)?;
    }
    remove_text(&invocation);
    Ok((output, is_readable))
}

fn printed(invocation: &Invocation, output: Result<Output, Error>) -> Result<Vec<u8>, Unreadable> {
    match output.map_err(|error| Unreadable(error.to_string()))? {
        output if output.status.success() => Ok(output.stdout),
        output => Err(Unreadable(failed_again(invocation.crate_name(), &output).to_string())),
    }
}

struct Expanded {
    source: Vec<u8>,
    items: Items,
}

/// `items` are given for a workspace crate.
fn gather(
    facts: &mut Facts,
    earlier: Option<Facts>,
    items: Option<Result<Expanded, Unreadable>>,
    sources: &[PathBuf],
    syntax_tree: impl FnOnce() -> Result<Vec<u8>, Unreadable>,
) -> Result<(), Unreadable> {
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
    if let Some(Expanded { source, items }) = items.transpose()? {
        let (modules, mir) = rayon::join(
            || files.par_iter().map(read_module).collect::<Result<_, _>>(),
            || parts::read_mir(invocation, &invocation.out_dir(), &items),
        );
        facts.sources = sources.iter().map(|file| (file.clone(), files::hash_file(file).unwrap_or_default())).collect();
        let parts = Parts { format: PARTS_FORMAT.into(), items, mir: mir? };
        facts.data_files = embedded::data_files(invocation, sources, &parts.mir, &source, syntax_tree)?;
        (facts.modules, facts.parts) = (modules?, Some(parts));
    } else {
        parts::forget(invocation);
        facts.modules = files.iter().map(read_module).collect::<Result<_, _>>()?;
    }
    Ok(())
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
