//! The result of a scan, which is kept until something that it came from changes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use candor_core::{CallGraph, Traces};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::build::cargo::check::selection;
use crate::build::files;
use crate::build::freshness::inputs::SETTINGS;
use crate::build::freshness::stamp::Stamp;
use crate::build::store::{self, ENGINE};
use crate::error::{At, Error};
use crate::options::Options;
use crate::supply::Inventory;

/// The result of a scan.
#[derive(Debug)]
pub struct Scan {
    /// Every function of the workspace, and what it reaches.
    pub graph: CallGraph,
    /// The calls to the targets that were asked for, and perhaps to others, for `Analysis::with_traces`.
    pub traces: Traces,
    /// The workspace's root directory, where the graph's relative paths start.
    pub root: PathBuf,
    /// Cargo's target directory.
    pub target_dir: PathBuf,
    /// The files that the compiler read for the workspace's crates.
    pub sources: Vec<PathBuf>,
    /// A hash of their names and contents, in hexadecimal.
    pub digest: String,
    /// The packages that it is built from.
    pub inventory: Inventory,
    /// Whether anything had changed since the last scan.
    pub rescanned: bool,
    /// Tells a program that keeps the answer when it needs another.
    pub freshness: Freshness,
    /// What the user should hear of, although there is an answer.
    pub warnings: Vec<String>,
}

/// All that a scan was computed from.
#[derive(Clone, Debug, Default)]
pub struct Freshness(pub(crate) Stamp);

impl Freshness {
    /// Whether a new scan would give the same answer. This looks at file times, and starts nothing.
    pub fn holds(&self) -> bool {
        self.0.is_fresh()
    }

    /// Whether the inputs that are known are as the scan found them. This differs from [`holds`](Self::holds)
    /// only if cargo runs one of the build scripts every time, since that may read anything.
    pub fn is_unchanged(&self) -> bool {
        self.0.is_unchanged()
    }

    /// The sources of the project's build scripts and macros, and the paths that any build script watches.
    pub fn build_time_inputs(&self) -> impl Iterator<Item = &Path> {
        self.0.build_time_inputs()
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    stamp: Stamp,
    root: PathBuf,
    target_dir: PathBuf,
    sources: Vec<PathBuf>,
    digest: String,
    inventory: Inventory,
    warnings: Vec<String>,
    traces: Traces,
}

fn path(options: &Options, target_dir: &Path) -> PathBuf {
    let modes = (options.details, options.paranoid, &options.libraries, &options.launch);
    // Cargo acts alike in every folder below the nearest settings, so those folders share an answer.
    let here = options.dir.canonicalize().unwrap_or_else(|_| options.dir.clone());
    let settled = here.ancestors().find(|folder| SETTINGS.iter().any(|name| folder.join(name).exists()));
    let question = format!(
        "{:?}",
        (ENGINE, settled.unwrap_or(&here), &options.manifest_path, &options.rules, modes, selection(options))
    );
    store::build_dir(target_dir).join(format!("answer-{:016x}", xxh3_64(question.as_bytes())))
}

/// The stored answer, if nothing that it came from has changed.
pub fn fresh(options: &Options, target_dir: &Path) -> Option<Scan> {
    files::load_bytes(&path(options, target_dir), |bytes| {
        let (Stored { stamp, root, target_dir, sources, digest, inventory, warnings, traces }, graph) =
            postcard::take_from_bytes(bytes).ok()?;
        let graph =
            CallGraph::from_bytes(Some(graph).filter(|_| traces.has_all(&options.targets) && stamp.is_fresh())?)
                .ok()?;
        Some(Scan {
            graph,
            traces,
            root,
            target_dir,
            sources,
            digest,
            inventory,
            rescanned: false,
            freshness: Freshness(stamp),
            warnings,
        })
    })
}

/// The targets to trace: those that are asked for, and those of an answer that still stands, so
/// that two questions do not take turns to replace it.
pub fn targets(options: &Options, target_dir: &Path) -> Vec<String> {
    let stored = fresh(&Options { targets: Vec::new(), ..options.clone() }, target_dir);
    let earlier = stored.into_iter().flat_map(|scan| scan.traces.paths).map(|trace| trace.path);
    BTreeSet::from_iter(earlier.chain(options.targets.iter().cloned())).into_iter().collect()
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
    let stored = Stored {
        stamp: scan.freshness.0.clone(),
        root: scan.root.clone(),
        target_dir: scan.target_dir.clone(),
        sources: scan.sources.clone(),
        digest: scan.digest.clone(),
        inventory: scan.inventory.clone(),
        warnings: scan.warnings.clone(),
        traces: scan.traces.clone(),
    };
    let mut bytes = postcard::to_stdvec(&stored).map_err(std::io::Error::other).at(&path)?;
    bytes.extend(scan.graph.to_bytes());
    files::store_bytes(&path, &bytes)
}
