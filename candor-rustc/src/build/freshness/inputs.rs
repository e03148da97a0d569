//! Lists the files and variables that a build depended on.

use std::path::{Path, PathBuf};

use cargo_metadata::{Artifact, BuildScript};

use super::stamp::Watch;
use crate::build::cargo::check::{Built, is_local};
use crate::build::cargo::project::{Project, entries_in};
use crate::build::toolchain::Toolchain;
use crate::build::wrapper::DepInfo;
use crate::options::Options;
use crate::paths::tool_home;

/// Files that cargo and rustup look for in the working directory and each one above it.
pub const SETTINGS: [&str; 5] =
    [".cargo/config.toml", ".cargo/config", "rust-toolchain.toml", "rust-toolchain", "Cargo.toml"];

/// Folders of a package in which a new file is a new target, or one more that is left out.
const TARGET_FOLDERS: [&str; 6] = ["", "src", "src/bin", "examples", "tests", "benches"];

#[derive(Default)]
pub struct Inputs {
    pub paths: Vec<(PathBuf, Watch)>,
    pub variables: Vec<String>,
}

impl Inputs {
    pub fn of(options: &Options, project: &Project, toolchain: &Toolchain, built: &Built) -> Self {
        let mut inputs = Self::default();
        let (cargo_home, rustup_home) = (tool_home("CARGO_HOME", ".cargo"), tool_home("RUSTUP_HOME", ".rustup"));
        inputs.add(Watch::Contents, options.dir.ancestors().flat_map(|folder| SETTINGS.map(|name| folder.join(name))));
        inputs.add(
            Watch::Contents,
            cargo_home
                .iter()
                .flat_map(|home| [home.join("config.toml"), home.join("config")])
                .chain(rustup_home.map(|home| home.join("settings.toml"))),
        );
        inputs.add(
            Watch::Contents,
            [project.root.join("Cargo.toml"), project.lockfile()].into_iter().chain(options.rules.clone()),
        );
        inputs.add_included_configs();
        inputs.add(Watch::Status, toolchain.files.iter().cloned());
        let members = project.metadata.packages.iter().map(|package| package.manifest_path.as_std_path());
        let local = || built.artifacts.iter().filter(|artifact| is_local(&artifact.package_id));
        let mut manifests: Vec<_> =
            members.chain(local().map(|artifact| artifact.manifest_path.as_std_path())).collect();
        manifests.sort();
        manifests.dedup();
        for (manifest, directory) in manifests.into_iter().filter_map(|manifest| Some((manifest, manifest.parent()?))) {
            // A path dependency can inherit from a workspace of its own.
            inputs.add(
                Watch::Contents,
                directory.ancestors().map(|folder| folder.join("Cargo.toml")).chain([manifest.to_owned()]),
            );
            inputs.add(Watch::Listing, TARGET_FOLDERS.map(|name| directory.join(name)));
            inputs.add(
                Watch::Listing,
                entries_in(&directory.join("src"), &project.target_dir)
                    .filter(|entry| entry.file_type().is_dir())
                    .map(walkdir::DirEntry::into_path),
            );
            // A glob in `members` takes in whatever appears beside a member.
            inputs.add(
                Watch::Listing,
                directory
                    .ancestors()
                    .skip(1)
                    .take_while(|folder| folder.starts_with(&project.root))
                    .map(Path::to_owned),
            );
        }
        local().for_each(|artifact| inputs.add_sources(artifact, project));
        built.scripts.iter().for_each(|script| inputs.add_script(script, built, project));
        // What a build script generates follows from that script's own inputs.
        let generated = project.build_dir(options);
        inputs.paths.retain(|(path, _)| !path.starts_with(&generated));
        inputs
    }

    /// Adds the files that cargo's configuration takes in with `include`, at any depth.
    fn add_included_configs(&mut self) {
        let configs = self
            .paths
            .iter()
            .map(|(path, _)| path)
            .filter(|path| path.file_stem().is_some_and(|stem| stem == "config"));
        let mut pending: Vec<_> = configs.cloned().collect();
        let mut seen = Vec::new();
        while let Some(config) = pending.pop() {
            let Some(config) = config.canonicalize().ok().filter(|config| !seen.contains(config)) else { continue };
            let table: Option<serde_json::Value> =
                std::fs::read_to_string(&config).ok().and_then(|text| toml::from_str(&text).ok());
            let entries = table.iter().filter_map(|table| table["include"].as_array()).flatten();
            for name in entries.filter_map(|entry| entry.as_str().or(entry["path"].as_str())) {
                let included = config.with_file_name(name);
                self.paths.push((included.clone(), Watch::Contents));
                pending.push(included);
            }
            seen.push(config);
        }
    }

    fn add(&mut self, watch: Watch, paths: impl IntoIterator<Item = PathBuf>) {
        self.paths.extend(paths.into_iter().map(|path| (path, watch)));
    }

    pub fn add_sources(&mut self, artifact: &Artifact, project: &Project) {
        for listing in listings(artifact).iter().filter_map(|file| DepInfo::read(file, &project.root).ok()) {
            self.add(Watch::Contents, listing.files);
            self.variables
                .extend(listing.variables.into_iter().filter(|name| !name.starts_with("CARGO_") && name != "OUT_DIR"));
        }
    }

    pub fn add_script(&mut self, script: &BuildScript, built: &Built, project: &Project) {
        let printed = printed_by(script).and_then(|file| std::fs::read_to_string(file).ok()).unwrap_or_default();
        let values = |key: &'static str| {
            printed
                .lines()
                .filter_map(move |line| line.strip_prefix("cargo:")?.trim_start_matches(':').strip_prefix(key))
        };
        self.variables.extend(values("rerun-if-env-changed=").map(String::from));
        let own = built.artifacts.iter().find(|artifact| artifact.package_id == script.package_id);
        let package = own.filter(|_| is_local(&script.package_id)).and_then(|artifact| artifact.manifest_path.parent());
        let Some(package) = package.map(|folder| folder.as_std_path()) else { return };
        let mut watched: Vec<_> = values("rerun-if-changed=").map(|path| package.join(path)).collect();
        // A script that names nothing is run again whenever anything in its package changes.
        if watched.is_empty() && values("rerun-if-env-changed=").next().is_none() {
            watched.push(package.to_owned());
        }
        for path in watched {
            let is_source = |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.path().ends_with("Cargo.lock");
            let entries = entries_in(&path, &project.target_dir).filter(is_source).map(|entry| {
                (if entry.file_type().is_dir() { Watch::Names } else { Watch::Contents }, entry.into_path())
            });
            self.paths.extend(entries.map(|(watch, path)| (path, watch)));
            self.paths.extend(Some((path.clone(), Watch::Contents)).filter(|_| !path.exists()));
        }
    }
}

/// The files in which the compiler listed what it read for an artifact.
pub fn listings(artifact: &Artifact) -> Vec<PathBuf> {
    let Some((folder, stem)) =
        artifact.filenames.first().and_then(|file| Some((file.parent()?.as_std_path(), file.file_stem()?)))
    else {
        return Vec::new();
    };
    // Cargo links some outputs into other folders, under names without their hash.
    let name = artifact.target.name.replace('-', "_");
    let exact = folder.join(format!("{}.d", stem.strip_prefix("lib").unwrap_or(stem)));
    let others = [folder.to_owned(), folder.join("deps")]
        .into_iter()
        .filter(|_| !exact.exists())
        .flat_map(std::fs::read_dir)
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let others = others.filter(|file| {
        file.extension().is_some_and(|ext| ext == "d")
            && file.file_name().is_some_and(|file| file.to_string_lossy().starts_with(&format!("{name}-")))
    });
    others.chain([exact.clone()]).collect()
}

/// The file in which cargo keeps what a build script printed.
pub fn printed_by(script: &BuildScript) -> Option<PathBuf> {
    ["output", "run/stdout"]
        .into_iter()
        .map(|name| script.out_dir.with_file_name(name).into())
        .find(|file: &PathBuf| file.exists())
}
