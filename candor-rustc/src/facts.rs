//! What the wrapper stores for each crate that it compiles.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{At, Error};
use crate::read::{ir, mir};

/// One compilation of one crate.
#[derive(Default, Serialize, Deserialize)]
pub struct Facts {
    pub invocation: Invocation,
    pub modules: Vec<ir::Module>,
    /// Kept for workspace crates. A dependency's is made when it is first needed.
    pub mir: Option<mir::Crate>,
    /// For a workspace crate, each file that the compiler read, with a hash of its contents.
    pub sources: Vec<(PathBuf, u64)>,
    /// The variables that its source reads with `env!` or `option_env!`.
    pub variables_read: Vec<String>,
    /// Why the compiler's output could not be read, if it could not.
    pub unreadable: Option<String>,
    /// A hash of the compiler's list of what it read. Cargo does not mind if that is damaged.
    pub listing: Option<u64>,
}

/// Enough to run the compiler again as cargo did.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Invocation {
    /// The compiler, after any wrappers of the user's.
    pub program: Vec<String>,
    pub arguments: Vec<String>,
    pub directory: PathBuf,
    pub variables: Vec<(String, String)>,
}

impl Facts {
    /// Where the facts of the crate with this `.rmeta` file lie.
    pub fn path(metadata: &Path) -> PathBuf {
        metadata.with_extension("facts")
    }
}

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
