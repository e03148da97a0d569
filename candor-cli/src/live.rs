//! An analysis that is kept while its code is being edited.

use std::path::{Path, PathBuf};

use candor_core::receipt::Receipt;
use candor_core::store::{self, Depth};
use walkdir::{DirEntry, WalkDir};
use xxhash_rust::xxh3::Xxh3;

use crate::failure::Failure;
use crate::project::{self, Loaded, Project};

/// How often a scan is tried when the sources change under it.
const MAX_SCANS: usize = 3;
const LONGEST_CAUSE: usize = 200;

/// An analysis, with the means to tell whether it still stands.
pub struct Held {
    pub project: Project,
    pub loaded: Loaded,
    /// The config's other builds, if they were asked for.
    others: Vec<Held>,
    settings: u64,
}

impl Held {
    /// Loads the build that questions are about, again if its sources change meanwhile.
    pub fn load(project: Project) -> Result<Held, Failure> {
        let mut held = Held::once(project, Depth::CallGraph)?;
        for _ in 1..MAX_SCANS {
            if held.loaded.sources.as_ref().is_some_and(|sources| !sources.freshness.is_unchanged()) {
                held.loaded = held.project.load(Depth::CallGraph)?;
            }
        }
        Ok(held)
    }

    /// Loads every build, for a command that passes one verdict and ends.
    pub fn for_gate(project: Project, depth: Depth) -> Result<Held, Failure> {
        let others = project.other_builds();
        let first = Held::once(project, depth)?;
        let others = others.into_iter().map(|project| Held::once(project, depth));
        Ok(Held { others: others.collect::<Result<_, _>>()?, ..first })
    }

    /// Loads the build that questions are about.
    pub fn once(project: Project, depth: Depth) -> Result<Held, Failure> {
        let settings = settings(&project);
        Ok(Held { loaded: project.load(depth)?, project, others: Vec::new(), settings })
    }

    /// Loads the builds that a gate must judge as well, unless that was done.
    pub fn load_other_builds(&mut self) -> Result<(), Failure> {
        if self.others.is_empty() {
            self.others = self.project.other_builds().into_iter().map(Held::load).collect::<Result<_, _>>()?;
        }
        Ok(())
    }

    /// This build, and the others that are loaded.
    pub fn builds(&self) -> impl Iterator<Item = &Held> {
        [self].into_iter().chain(&self.others)
    }

    /// Nothing vouches for reports or a graph file, so they are never taken to be current.
    pub fn is_current(&self) -> bool {
        let is_unchanged = |held: &Held| held.loaded.sources.as_ref().is_some_and(|it| it.freshness.is_unchanged());
        self.builds().all(is_unchanged) && self.settings == settings(&self.project)
    }

    /// Whether it can answer a new question. A build script that runs every time calls for a new scan.
    pub fn is_reusable(&self) -> bool {
        let targets = self.project.all_targets();
        let holds = |Held { loaded, .. }: &Held| {
            loaded.sources.as_ref().is_some_and(|it| it.freshness.holds()) && loaded.analysis.traces().has_all(&targets)
        };
        self.builds().all(holds) && self.settings == settings(&self.project)
    }

    pub fn receipt(&self) -> Receipt<'_> {
        let digest = self.loaded.sources.as_ref().map_or("", |sources| &sources.digest);
        Receipt::new(&self.loaded.analysis, digest, self.is_current())
    }
}

/// The line that stands for a receipt when there is no analysis.
pub fn failed_receipt(failure: &Failure) -> String {
    let reason = failure.refusal().reason;
    let cause = reason.lines().find(|line| line.starts_with("error")).or(reason.lines().next()).unwrap_or_default();
    let state = if matches!(failure, Failure::Compile(_)) { "does not compile" } else { "not analysed" };
    format!("candor · stale · {state} · {cause:.LONGEST_CAUSE$}")
}

/// The inputs of an analysis that the frontend does not know of.
fn settings(project: &Project) -> u64 {
    let found = [project::config_path(&project.dir), store::find_above(&project.dir, project::DEFAULT_RULES)];
    let chained = project.config.deps.iter().flat_map(|path| WalkDir::new(path).sort_by_file_name()).flatten();
    fingerprint(found.into_iter().flatten().chain(chained.map(DirEntry::into_path)))
}

/// A hash of the names and contents of files, some of which may be missing.
pub fn fingerprint(files: impl IntoIterator<Item = PathBuf>) -> u64 {
    let mut hasher = Xxh3::new();
    for file in files {
        std::hash::Hash::hash(&(&file, std::fs::read(&file).ok()), &mut hasher);
    }
    hasher.digest()
}

/// The Rust files and manifests below `root`. They stand in for the compiler's list of inputs,
/// which a failed build does not give.
pub fn rust_files(root: &Path) -> impl Iterator<Item = PathBuf> {
    let is_skipped = |entry: &DirEntry| {
        let is_cache = || entry.file_name() == "node_modules" || entry.path().join("CACHEDIR.TAG").exists();
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        entry.depth() > 0 && (is_hidden || entry.file_type().is_dir() && is_cache())
    };
    let entries = WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(move |entry| !is_skipped(entry));
    let is_rust = |path: &PathBuf| path.extension().is_some_and(|end| end == "rs") || path.ends_with("Cargo.toml");
    entries.flatten().map(DirEntry::into_path).filter(is_rust)
}

/// The root of the workspace around `dir`, whether or not its code compiles.
pub fn workspace_root(dir: &Path) -> Result<PathBuf, Failure> {
    let Some(nearest) = store::find_above(dir, "Cargo.toml") else {
        return Err(Failure::message(format!(
            "there is no Cargo.toml in {} or above it: run this inside a cargo project, or pass --manifest-path",
            crate::files::tidy(dir).display()
        )));
    };
    let mut cargo = std::process::Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    let found = cargo.args(["locate-project", "--workspace", "--message-format=plain"]).current_dir(dir).output();
    // Cargo cannot tell while a manifest is broken.
    let root = found.ok().filter(|found| found.status.success()).and_then(|found| String::from_utf8(found.stdout).ok());
    let manifest = root.map_or(nearest, |path| path.trim_end().into());
    Ok(manifest.parent().unwrap_or(dir).into())
}
