//! Keeps the last answer to each question, in candor's folder under cargo's target directory.

use std::fs::File;
use std::path::{Path, PathBuf};

use candor_core::CallGraph;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::cargo::build::selection;
use crate::cargo::inputs::SETTINGS;
use crate::cargo::stamp::Stamp;
use crate::error::{At, Error};
use crate::{Freshness, Inventory, Options, Scan, facts};

/// Names the format of everything stored. The build script derives it from this crate's source.
const FORMAT: &str = concat!(env!("CARGO_PKG_VERSION"), "-", env!("CANDOR_FACTS_FORMAT"));

/// Names all that decides an answer, the linker and its models included.
pub const ENGINE: &str = env!("CANDOR_ENGINE");

const LOCK: &str = "lock";
const TAG: &str = "CACHEDIR.TAG";

#[derive(Serialize, Deserialize)]
struct Stored {
    stamp: Stamp,
    root: PathBuf,
    target_dir: PathBuf,
    sources: Vec<PathBuf>,
    digest: String,
    inventory: Inventory,
    warnings: Vec<String>,
}

/// Where we build, so that neither cargo nor another release of candor rebuilds our crates.
pub fn build_dir(target_dir: &Path) -> PathBuf {
    target_dir.join("candor").join(FORMAT)
}

fn path(options: &Options, target_dir: &Path) -> PathBuf {
    let modes = (options.details, options.paranoid);
    // Cargo acts alike in every folder below the nearest settings, so those folders share an answer.
    let here = options.dir.canonicalize().unwrap_or_else(|_| options.dir.clone());
    let settled = here.ancestors().find(|folder| SETTINGS.iter().any(|name| folder.join(name).exists()));
    let question = format!(
        "{:?}",
        (ENGINE, settled.unwrap_or(&here), &options.manifest_path, &options.rules, modes, selection(options))
    );
    build_dir(target_dir).join(format!("answer-{:016x}", xxh3_64(question.as_bytes())))
}

/// The stored answer, if nothing that it came from has changed.
pub fn fresh(options: &Options, target_dir: &Path) -> Option<Scan> {
    facts::load_bytes(&path(options, target_dir), |bytes| {
        let (Stored { stamp, root, target_dir, sources, digest, inventory, warnings }, graph) =
            postcard::take_from_bytes(bytes).ok()?;
        let graph = CallGraph::from_bytes(Some(graph).filter(|_| stamp.is_fresh())?).ok()?;
        Some(Scan {
            graph,
            root,
            target_dir,
            sources,
            digest,
            inventory,
            rescanned: false,
            freshness: Freshness(Some(stamp)),
            warnings,
        })
    })
}

/// Where the target directory is likely to be, without asking cargo. A wrong guess finds nothing.
pub fn likely_target_dirs(options: &Options) -> Vec<PathBuf> {
    let start = options.manifest_path.as_deref().and_then(Path::parent).unwrap_or(&options.dir);
    let configured = || cargo_config2::Config::load_with_cwd(&options.dir).ok()?.build.target_dir;
    match options.target_dir.clone().or_else(configured) {
        Some(named) => vec![options.dir.join(named)],
        None => start.ancestors().map(|folder| folder.join("target")).collect(),
    }
}

pub fn save(options: &Options, target_dir: &Path, scan: &Scan) -> Result<(), Error> {
    let path = path(options, target_dir);
    let Some(stamp) = scan.freshness.0.clone() else {
        let _ = std::fs::remove_file(&path);
        return Ok(());
    };
    let stored = Stored {
        stamp,
        root: scan.root.clone(),
        target_dir: scan.target_dir.clone(),
        sources: scan.sources.clone(),
        digest: scan.digest.clone(),
        inventory: scan.inventory.clone(),
        warnings: scan.warnings.clone(),
    };
    let mut bytes = postcard::to_stdvec(&stored).map_err(std::io::Error::other).at(&path)?;
    bytes.extend(scan.graph.to_bytes());
    facts::store_bytes(&path, &bytes)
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
