//! Catches the edits to build-time code that cargo misses.
//!
//! Cargo judges by file times, so a file that is put back with an old time looks unchanged. A checked
//! crate's facts are held to its sources' contents, but build scripts and procedural macros have no
//! facts. So what they were made from is noted here, and so is what cargo keeps of their output, which
//! it would use however damaged. Cargo never looks at a vendored crate's files again, so those are noted too.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cargo_metadata::PackageId;
use serde::{Deserialize, Serialize};

use super::inputs::{Inputs, listings};
use super::script::printed_by;
use super::stamp::{Watch, modified, status};
use crate::build::cargo::check::{self, Built, checked, is_local};
use crate::build::cargo::project::Project;
use crate::build::{files, store};
use crate::error::{At, Error};
use crate::options::Options;

/// Below this, a script's folder is mostly the build tree of a C library.
const GENERATED_DEPTH: usize = 2;

/// Each input and output, by package id.
type Packages = BTreeMap<String, BTreeMap<PathBuf, Noted>>;

#[derive(Serialize, Deserialize)]
struct Noted {
    hash: Option<u64>,
    /// While this stays the same, an input need not be read again.
    status: Option<u64>,
}

pub struct Ledger<'a> {
    options: &'a Options,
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

impl<'a> Ledger<'a> {
    /// Opens the ledger, and has cargo forget each package with a change that it would miss.
    pub fn settle(options: &'a Options, directory: &Path) -> Result<Self, Error> {
        let (path, place) = (directory.join(FILE), directory.canonicalize().at(directory)?);
        let mut stored: Stored = files::load(&path).unwrap_or_default();
        // It is written before anything is built, so without it nothing here can be vouched for.
        if stored.place != place {
            store::clear(directory);
            stored = Stored { place, ..Stored::default() };
            files::store(&path, &stored)?;
        }
        let build = format!("{:?}", (options.profile_name(), &options.target, options.launch.is_some()));
        let (written, packages) = stored.builds.entry(build.clone()).or_default();
        packages.retain(|package, files| {
            let is_local = is_local(&PackageId { repr: package.clone() });
            let is_unseen = |file: &Path| !is_local || file.starts_with(directory) || modified(file) <= *written;
            let missed = files.iter().any(|(file, noted)| {
                noted.status != Some(status(file)) && is_unseen(file) && files::hash_file(file) != noted.hash
            });
            if missed && options.launch.is_some() {
                // Cleaning goes by name, so it would take today's build of the package too. Cargo runs a
                // script again when its output is gone.
                for output in files.keys().filter(|file| file.starts_with(directory)) {
                    let _ = std::fs::remove_file(output);
                }
                return false;
            }
            !(missed && check::clean(options, directory, package))
        });
        Ok(Self { options, build, stored })
    }

    pub fn record(mut self, built: &Built, project: &Project, directory: &Path) -> Result<(), Error> {
        let options = self.options;
        let (written, packages) = self.stored.builds.entry(self.build).or_default();
        *written = Some(SystemTime::now());
        let mut note = |package: &PackageId, inputs: Inputs<'_>, outputs: Vec<PathBuf>| {
            let known = packages.entry(package.repr.clone()).or_default();
            for (file, watch) in inputs.paths {
                let status = Some(status(&file));
                let is_input = matches!(watch, Watch::Contents | Watch::Time) && !file.starts_with(directory);
                // Reading a pipe would never end.
                let is_file = file.is_file() || !file.exists();
                if is_input && is_file && known.get(&file).is_none_or(|noted| noted.status != status) {
                    let hash = files::hash_file(&file);
                    known.insert(file, Noted { hash, status });
                }
            }
            for file in outputs {
                let hash = files::hash_file(&file);
                known.insert(file, Noted { hash, status: None });
            }
        };
        // A copy's files are newer than its last build whenever they differ, so only outputs are noted for it.
        let is_original = options.launch.is_none();
        for artifact in built.artifacts.iter().filter(|_| is_original) {
            let mut inputs = Inputs::new(options, project);
            let is_local = is_local(&artifact.package_id);
            if is_local && checked(artifact).is_some() {
                continue;
            }
            inputs.add_sources(artifact);
            note(&artifact.package_id, inputs, if is_local { listings(artifact) } else { Vec::new() });
        }
        for script in &built.scripts {
            let mut inputs = Inputs::new(options, project);
            if is_original {
                inputs.add_script(script, built);
            }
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
