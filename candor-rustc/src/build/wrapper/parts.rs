//! Gets a crate's items and MIR from the compiler. A dependency's are only made when a link needs them.

use std::path::{Path, PathBuf};
use std::process::Output;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::flags::Purpose;
use super::rustc::{failed_again, run, text, with_bytes};
use crate::build::{files, store};
use crate::error::{At, Error, Unreadable};
use crate::read::items::{self, Items};
use crate::read::{mir, with_deep_stack};
use crate::unit::{Invocation, PARTS_FORMAT, Part};

/// A dependency's items, from the store or else from the compiler.
pub fn items_of(invocation: &Invocation, stable: bool) -> Result<Items, Error> {
    stored_or(invocation, Part::Items, || {
        let output = succeeded(invocation, run(invocation, Purpose::Items, stable, None)?)?;
        read_items(&output.stdout).map_err(|error| unreadable(invocation, error))
    })
}

/// A dependency's MIR, from the store or else from the compiler.
pub fn mir_of(invocation: &Invocation, items: &Items, stable: bool) -> Result<mir::Crate, Error> {
    stored_or(invocation, Part::Mir, || {
        let scratch = tempfile::tempdir_in(invocation.out_dir()).at(invocation.out_dir())?;
        succeeded(invocation, run(invocation, Purpose::Mir(scratch.path()), stable, None)?)?;
        read_mir(invocation, scratch.path(), items).map_err(|error| unreadable(invocation, error))
    })
}

/// A part that an earlier link needed.
pub fn stored<T: DeserializeOwned>(invocation: &Invocation, part: Part) -> Option<T> {
    files::load(&path(invocation, part))
}

/// Deletes a crate's stored parts, as it has been compiled again.
pub(super) fn forget(invocation: &Invocation) {
    for part in [Part::Items, Part::Mir] {
        let _ = std::fs::remove_file(path(invocation, part));
    }
}

pub(super) fn read_items(expanded: &[u8]) -> Result<Items, Unreadable> {
    with_deep_stack(|| items::read(text(expanded)?)).map_err(|error| Unreadable(error.to_string()))?
}

/// MIR that is cut short is refused here, so that it is never stored.
pub(super) fn read_mir(invocation: &Invocation, directory: &Path, items: &Items) -> Result<mir::Crate, Unreadable> {
    let mut krate = with_bytes(&directory.join(format!("{}.mir", invocation.stem())), |bytes| mir::read(text(bytes)?))?;
    mir::check_whole(&krate, items)?;
    let source = |file: &str| std::fs::read_to_string(invocation.directory.join(file)).unwrap_or_default();
    mir::place_functions(&mut krate, source);
    Ok(krate)
}

fn path(invocation: &Invocation, part: Part) -> PathBuf {
    let name = match part {
        Part::Items => "items",
        Part::Mir => "mir",
    };
    invocation.metadata().with_extension(format!("{name}-{PARTS_FORMAT}"))
}

fn stored_or<T: Serialize + DeserializeOwned>(
    invocation: &Invocation,
    part: Part,
    make: impl FnOnce() -> Result<T, Error>,
) -> Result<T, Error> {
    // Build scripts share their libraries, and are linked at the same time.
    let path = path(invocation, part);
    let _lock = store::lock_file(&invocation.metadata().with_extension("parts-lock"))?;
    match files::load(&path) {
        Some(found) => Ok(found),
        None => make().and_then(|made| files::store(&path, &made).map(|()| made)),
    }
}

fn succeeded(invocation: &Invocation, output: Output) -> Result<Output, Error> {
    if output.status.success() { Ok(output) } else { Err(failed_again(invocation.crate_name(), &output)) }
}

fn unreadable(invocation: &Invocation, error: Unreadable) -> Error {
    Error::Output { name: invocation.crate_name().to_owned(), why: error.0 }
}
