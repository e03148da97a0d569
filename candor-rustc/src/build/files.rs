//! Stored files, each under a checksum, so that a damaged one is made again and never believed.

use std::io::Write;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{At, Error};

/// Writes a value atomically, under a checksum.
pub fn store(path: &Path, value: &impl Serialize) -> Result<(), Error> {
    let bytes = postcard::to_stdvec(value).map_err(std::io::Error::other).at(path)?;
    store_bytes(path, &bytes)
}

pub fn store_bytes(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new("."))).at(path)?;
    file.write_all(&xxh3_64(bytes).to_le_bytes()).and_then(|()| file.write_all(bytes)).at(path)?;
    file.persist(path).map_err(|error| error.error).at(path).map(drop)
}

/// Reads a stored value. One that is missing or damaged is to be made again, so there is no error.
pub fn load<T: DeserializeOwned>(path: &Path) -> Option<T> {
    load_bytes(path, |bytes| postcard::from_bytes(bytes).ok())
}

pub fn load_bytes<T>(path: &Path, decode: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
    let mapped = map(path).ok()?;
    let (checksum, bytes) = mapped.split_first_chunk()?;
    (u64::from_le_bytes(*checksum) == xxh3_64(bytes)).then(|| decode(bytes))?
}

/// Maps a file of ours or of the compiler's.
pub fn map(path: &Path) -> std::io::Result<memmap2::Mmap> {
    // SAFETY: these files are replaced whole, never changed in place, and a lock keeps other scans out.
    unsafe { memmap2::Mmap::map(&std::fs::File::open(path)?) }
}

pub fn hash_file(path: &Path) -> Option<u64> {
    std::fs::read(path).ok().map(|bytes| xxh3_64(&bytes))
}
