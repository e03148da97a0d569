//! The packages of a cargo workspace, and what of each a build leaves out.

use std::path::{Path, PathBuf};
use std::process::Command;

use candor_core::{Excluded, Package};
use cargo_metadata::{Metadata, MetadataCommand, Target, TargetKind};
use rustc_hash::FxHashSet;

use crate::build::store;
use crate::error::{At, Error};
use crate::options::Options;
use crate::paths::relative;
use crate::unit::Unit;

pub struct Project {
    pub root: PathBuf,
    /// Cargo's own target directory.
    pub target_dir: PathBuf,
    pub metadata: Metadata,
}

/// Cargo, started where the user would start it, so that it finds the same toolchain and config.
pub fn cargo(options: &Options, verb: &str) -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.arg(verb).current_dir(&options.dir).stdin(std::process::Stdio::null());
    command.args(options.manifest_path.iter().flat_map(|path| ["--manifest-path".as_ref(), path.as_os_str()]));
    command.args(options.locked.then_some("--locked")).args(options.offline.then_some("--offline"));
    if let Some(launch) = &options.launch {
        launch.apply(&mut command);
        // A file on the command line outranks the variable by which a build keeps apart from plain cargo.
        let build_dir = options.target_dir.as_deref().map(store::build_dir);
        if let Some(folder) = build_dir.filter(|_| !launch.config_files.is_empty()) {
            let folder = toml::Value::from(folder.to_string_lossy().as_ref());
            command.arg("--config").arg(format!("build.build-dir={folder}"));
        }
    }
    command
}

impl Project {
    pub fn read(options: &Options) -> Result<Self, Error> {
        let output = cargo(options, "metadata").args(["--no-deps", "--format-version=1"]).output().at("cargo")?;
        let failed = |output: String| Error::Build {
            output,
            advice: "candor needs a cargo project: run it inside one, or pass --manifest-path".into(),
        };
        if !output.status.success() {
            return Err(failed(String::from_utf8_lossy(&output.stderr).trim_end().to_owned()));
        }
        let metadata = MetadataCommand::parse(String::from_utf8_lossy(&output.stdout))
            .map_err(|error| failed(error.to_string()))?;
        Ok(Self {
            root: metadata.workspace_root.clone().into(),
            target_dir: metadata.target_directory.clone().into(),
            metadata,
        })
    }

    /// Where candor builds this project.
    pub fn build_dir(&self, options: &Options) -> PathBuf {
        store::build_dir(options.target_dir.as_ref().unwrap_or(&self.target_dir))
    }

    pub fn lockfile(&self) -> PathBuf {
        self.root.join("Cargo.lock")
    }

    /// Whether a member has a dependency of this name that is not among these crates, as an optional one may not be.
    pub fn lacks_dependency(&self, name: &str, units: &[Unit]) -> bool {
        let mut all = self.metadata.packages.iter().flat_map(|package| &package.dependencies);
        all.any(|dependency| {
            dependency.rename.as_ref().unwrap_or(&dependency.name).replace('-', "_") == name.replace('-', "_")
                && !units.iter().any(|unit| unit.facts.invocation.package() == dependency.name)
        })
    }

    /// Describes a package, given the source files that the build read.
    pub fn package(&self, name: &str, directory: &Path, read: &FxHashSet<PathBuf>) -> Package {
        let member = self
            .metadata
            .packages
            .iter()
            .find(|package| package.manifest_path.parent().is_some_and(|parent| parent == directory));
        let targets = member
            .into_iter()
            .flat_map(|package| &package.targets)
            .filter(|target| !read.contains(target.src_path.as_std_path()));
        let (scripts, others): (Vec<_>, Vec<_>) = targets.partition(|target| target.is_kind(TargetKind::CustomBuild));
        let is_root = |file: &Path| scripts.iter().chain(&others).any(|target| target.src_path == file);
        let mut counts = [scripts.len(), others.len(), 0];
        for file in files_in(directory, &self.target_dir)
            .filter(|file| file.extension().is_some_and(|ext| ext == "rs") && !read.contains(file) && !is_root(file))
        {
            counts[if file.starts_with(directory.join("src")) { 2 } else { 1 }] += 1;
        }
        let classes = [
            ("build-script", "runs at build time, and is not part of the program"),
            ("non-library-target", "tests, examples, benches or other targets that were not selected"),
            ("not-compiled", "switched off by cfg, or not part of any module"),
        ];
        let excluded = classes
            .iter()
            .zip(counts)
            .filter(|(_, count)| *count > 0)
            .map(|((class, reason), count)| Excluded::new(*class, count as u64, *reason));
        let is_library = |target: &&Target| {
            !target.is_bin()
                && !target.is_custom_build()
                && !target.is_example()
                && !target.is_test()
                && !target.is_bench()
        };
        let library =
            member.and_then(|package| package.targets.iter().find(is_library)).map(|target| target.name.clone());
        let library = library.filter(|library| *library != name.replace('-', "_")).unwrap_or_default();
        Package { library, excluded: excluded.collect(), ..Package::new(name, relative(directory, &self.root)) }
    }
}

/// A package's files and folders, without hidden ones, build output and other packages.
pub fn entries_in<'a>(directory: &'a Path, target_dir: &'a Path) -> impl Iterator<Item = walkdir::DirEntry> + 'a {
    let is_own = move |entry: &walkdir::DirEntry| {
        let other = |marker| entry.file_type().is_dir() && entry.path().join(marker).exists();
        entry.depth() == 0
            || !(entry.file_name().as_encoded_bytes().starts_with(b".")
                || entry.path() == target_dir
                || other("Cargo.toml")
                || other("CACHEDIR.TAG")
                || entry.file_name() == "node_modules")
    };
    walkdir::WalkDir::new(directory).sort_by_file_name().into_iter().filter_entry(is_own).flatten()
}

pub fn files_in<'a>(directory: &'a Path, target_dir: &'a Path) -> impl Iterator<Item = PathBuf> + 'a {
    entries_in(directory, target_dir).filter(|entry| !entry.file_type().is_dir()).map(walkdir::DirEntry::into_path)
}
