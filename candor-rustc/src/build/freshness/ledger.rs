//! Catches the edits to build-time code that cargo misses.
//!
//! Cargo judges by file times, so a file that is put back with an old time looks unchanged. A checked
//! crate's facts are held to its sources' contents, but build scripts and procedural macros have no
//! facts. So what they were made from is noted here, and so is what cargo keeps of their output, which
//! it would use however damaged.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::inputs::{Inputs, listings, printed_by};
use super::stamp::Watch;
use crate::build::cargo::check::{self, Built, checked, is_local};
use crate::build::cargo::project::Project;
use crate::build::{files, store};
use crate::error::{At, Error};
use crate::options::Options;

/// Below this, a script's folder is mostly the build tree of a C library.
const GENERATED_DEPTH: usize = 2;

/// The hash of each input and output, by package id.
type Packages = BTreeMap<String, BTreeMap<PathBuf, Option<u64>>>;

pub struct Ledger {
    /// The profile and the target in hand.
    build: String,
    stored: Stored,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    /// Where the folder was. Stored commands name it in full, so a copy would still use the original.
    place: PathBuf,
    /// For each profile and target: when it was last noted, and what.
    builds: BTreeMap<String, (Option<SystemTime>, Packages)>,
}

const FILE: &str = "ledger";

impl Ledger {
    /// Opens the ledger, and has cargo forget each package with a change that it would miss.
    pub fn settle(options: &Options, directory: &Path) -> Result<Self, Error> {
        let (path, place) = (directory.join(FILE), directory.canonicalize().at(directory)?);
        let mut stored: Stored = files::load(&path).unwrap_or_default();
        // It is written before anything is built, so without it nothing here can be vouched for.
        if stored.place != place {
            store::clear(directory);
            stored = Stored { place, ..Stored::default() };
            files::store(&path, &stored)?;
        }
        let build = format!("{:?}", (options.profile_name(), &options.target));
        let (written, packages) = stored.builds.entry(build.clone()).or_default();
        let modified = |path: &Path| std::fs::metadata(path).and_then(|metadata| metadata.modified()).ok();
        packages.retain(|package, files| {
            let is_unseen = |file: &PathBuf| file.starts_with(directory) || modified(file) <= *written;
            let missed = files.iter().any(|(file, hash)| is_unseen(file) && files::hash_file(file) != *hash);
            !(missed && check::clean(options, directory, package))
        });
        Ok(Self { build, stored })
    }

    pub fn record(mut self, built: &Built, project: &Project, directory: &Path) -> Result<(), Error> {
        let (written, packages) = self.stored.builds.entry(self.build).or_default();
        *written = Some(SystemTime::now());
        let mut note = |package: &cargo_metadata::PackageId, inputs: Inputs, outputs: Vec<PathBuf>| {
            let files = inputs
                .paths
                .into_iter()
                .filter(|(file, watch)| *watch == Watch::Contents && !file.starts_with(directory));
            let hashes = files
                .map(|(file, _)| file)
                .chain(outputs)
                .map(|file| (files::hash_file(&file), file))
                .map(|(hash, file)| (file, hash));
            packages.entry(package.repr.clone()).or_default().extend(hashes);
        };
        for artifact in
            built.artifacts.iter().filter(|artifact| is_local(&artifact.package_id) && checked(artifact).is_none())
        {
            let mut inputs = Inputs::default();
            inputs.add_sources(artifact, project);
            note(&artifact.package_id, inputs, listings(artifact));
        }
        for script in &built.scripts {
            let mut inputs = Inputs::default();
            inputs.add_script(script, built, project);
            note(&script.package_id, inputs, outputs(script));
        }
        files::store(&directory.join(FILE), &self.stored)
    }
}

/// What a build script printed, and the Rust that it wrote.
fn outputs(script: &cargo_metadata::BuildScript) -> Vec<PathBuf> {
    let written = walkdir::WalkDir::new(&script.out_dir).max_depth(GENERATED_DEPTH).into_iter().flatten();
    let code = written.map(walkdir::DirEntry::into_path).filter(|file| file.extension().is_some_and(|it| it == "rs"));
    code.chain(printed_by(script)).collect()
}
