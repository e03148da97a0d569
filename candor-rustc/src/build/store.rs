//! Candor's folder under cargo's target directory.

use std::fs::File;
use std::path::{Path, PathBuf};

use crate::error::{At, Error};

/// Names the format of everything stored. The build script derives it from the code that stores it.
const FORMAT: &str = concat!(env!("CARGO_PKG_VERSION"), "-", env!("CANDOR_FACTS_FORMAT"));

/// Names all that decides an answer, the linker and its models included.
pub const ENGINE: &str = env!("CANDOR_ENGINE");

const LOCK: &str = "lock";
const TAG: &str = "CACHEDIR.TAG";

/// Where we build, so that neither cargo nor another release of candor rebuilds our crates.
pub fn build_dir(target_dir: &Path) -> PathBuf {
    target_dir.join("candor").join(FORMAT)
}

/// Waits for other scans that use this folder, and keeps them out until the file is dropped.
pub fn lock(directory: &Path) -> Result<File, Error> {
    std::fs::create_dir_all(directory).at(directory)?;
    let lock = lock_file(&directory.join(LOCK))?;
    // Cargo cleans only a folder that is marked as a cache, and marks only those that it makes.
    let tag = directory.join(TAG);
    std::fs::write(&tag, "Signature: 8a477f597d28d172789f06886806bc55\n").at(&tag).map(|()| lock)
}

pub fn lock_file(path: &Path) -> Result<File, Error> {
    let file = File::create(path).at(path)?;
    file.lock().at(path).map(|()| file)
}

/// Deletes all that was built and stored, for the holder of the lock.
pub fn clear(directory: &Path) {
    for entry in directory
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| ![LOCK, TAG].iter().any(|name| entry.file_name() == *name))
    {
        let _ = std::fs::remove_dir_all(entry.path()).or_else(|_| std::fs::remove_file(entry.path()));
    }
}
