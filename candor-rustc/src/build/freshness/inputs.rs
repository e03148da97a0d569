//! Lists the files and variables that a build depended on.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cargo_metadata::{Artifact, BuildScript};

use super::layout;
use super::script::{self, Printed};
use super::stamp::{Stamp, Watch};
use crate::build::cargo::check::{Built, checked, is_local};
use crate::build::cargo::config;
use crate::build::cargo::project::Project;
use crate::build::toolchain::Toolchain;
use crate::build::wrapper::DepInfo;
use crate::options::Options;
use crate::paths::{is_under, tool_home};

/// Files that cargo and rustup look for in the working directory and each one above it.
pub const SETTINGS: [&str; 5] =
    [".cargo/config.toml", ".cargo/config", "rust-toolchain.toml", "rust-toolchain", "Cargo.toml"];

pub struct Inputs<'a> {
    pub paths: Vec<(PathBuf, Watch)>,
    variables: Vec<String>,
    /// Whether cargo would run a build script again although nothing changed.
    always_runs: bool,
    options: &'a Options,
    project: &'a Project,
    cargo_home: PathBuf,
}

impl<'a> Inputs<'a> {
    pub fn new(options: &'a Options, project: &'a Project) -> Self {
        let cargo_home = config::cargo_home(options);
        Self { paths: Vec::new(), variables: Vec::new(), always_runs: false, options, project, cargo_home }
    }

    /// What decides which features cargo gives each package, besides the flags and the members' targets.
    pub fn of_resolution(options: &'a Options, project: &'a Project, built: &Built) -> Self {
        let mut inputs = Self::new(options, project);
        inputs.add_settings();
        inputs.add_packages(built);
        inputs.paths.retain(|(_, watch)| *watch == Watch::Contents);
        inputs
    }

    pub fn of(options: &'a Options, project: &'a Project, toolchain: &Toolchain, built: &Built) -> Self {
        let mut inputs = Self::new(options, project);
        inputs.add_settings();
        inputs.add(Watch::Status, toolchain.files.iter().cloned());
        inputs.add_packages(built);
        built.artifacts.iter().for_each(|artifact| inputs.add_sources(artifact));
        built.scripts.iter().for_each(|script| inputs.add_script(script, built));
        // What a build script generates follows from that script's own inputs.
        let generated = project.build_dir(options);
        inputs.paths.retain(|(path, _)| !path.starts_with(&generated));
        if options.launch.is_some() {
            // A copy shares its folder with the original, whose next build may clean these away.
            let programs = built.artifacts.iter().filter(|artifact| checked(artifact).is_none());
            inputs.add(Watch::Status, programs.flat_map(|artifact| &artifact.filenames).map(PathBuf::from));
        }
        inputs
    }

    /// Records the state of these inputs, for a scan that began at `started`.
    pub fn stamp(self, started: SystemTime) -> Stamp {
        Stamp::new(self.paths, self.variables, self.always_runs, started)
    }

    fn add(&mut self, watch: Watch, paths: impl IntoIterator<Item = PathBuf>) {
        self.paths.extend(paths.into_iter().map(|path| (path, watch)));
    }

    /// Cargo takes what it has downloaded never to change, so most dependencies cost nothing to watch.
    fn is_downloaded(&self, path: &Path) -> bool {
        is_under(path, &["registry", "git"].map(|name| self.cargo_home.join(name)))
    }

    fn add_settings(&mut self) {
        let (options, project) = (self.options, self.project);
        // Cargo searches upwards from where the folder really is.
        let dir = options.dir.canonicalize().unwrap_or_else(|_| options.dir.clone());
        let others = dir.ancestors().flat_map(|folder| SETTINGS.map(|name| folder.join(name)));
        let configs = config::files(options, &dir);
        for config in &configs {
            let base = config.ancestors().nth(2).unwrap_or(config);
            self.add(Watch::Contents, layout::overriding_manifests(config, base));
        }
        let manifest = project.root.join("Cargo.toml");
        self.add(Watch::Contents, layout::overriding_manifests(&manifest, &project.root));
        self.add(Watch::Contents, configs.into_iter().chain(others).chain([manifest, project.lockfile()]));
        self.add(Watch::Contents, tool_home("RUSTUP_HOME", ".rustup").map(|home| home.join("settings.toml")));
        self.add(Watch::Contents, options.rules.clone());
        let custom_target = options.target.iter().filter(|target| target.ends_with(".json"));
        self.add(Watch::Contents, custom_target.map(|file| options.dir.join(file)));
    }

    fn add_packages(&mut self, built: &Built) {
        let members = &self.project.metadata.packages;
        let mut local: Vec<_> = members.iter().filter_map(|package| package.manifest_path.parent()).collect();
        // One that is not built today still takes part in choosing versions.
        local.extend(members.iter().flat_map(|package| &package.dependencies).filter_map(|it| it.path.as_deref()));
        for artifact in &built.artifacts {
            let manifest = &artifact.manifest_path;
            if is_local(&artifact.package_id) {
                local.extend(manifest.parent());
            } else if !self.is_downloaded(manifest.as_std_path()) {
                self.add(Watch::Contents, [manifest.into()]);
            }
        }
        local.sort();
        local.dedup();
        for directory in local {
            self.paths.extend(layout::of_package(directory.as_std_path(), self.project));
        }
        self.paths.extend(layout::of_member_globs(self.project));
    }

    pub fn add_sources(&mut self, artifact: &Artifact) {
        // Touching a build script is the usual way to have it run again.
        let is_program = is_local(&artifact.package_id) && checked(artifact).is_none();
        let watch = if is_program { Watch::Time } else { Watch::Contents };
        for mut listing in listings(artifact).iter().filter_map(|file| DepInfo::read(file, &self.project.root).ok()) {
            listing.files.retain(|file| !self.is_downloaded(file));
            self.add(watch, listing.files);
            self.variables.extend(listing.variables);
        }
    }

    pub fn add_script(&mut self, script: &BuildScript, built: &Built) {
        let own = built.artifacts.iter().find(|artifact| artifact.package_id == script.package_id);
        let Some(package) = own.and_then(|artifact| artifact.manifest_path.parent()) else { return };
        let target_dir = self.options.target_dir.as_ref().unwrap_or(&self.project.target_dir);
        let printed = Printed::read(script, package.as_std_path());
        if printed.names_nothing() && is_local(&script.package_id) {
            self.paths.extend(script::package_files(package.as_std_path(), target_dir));
        }
        for named in &printed.paths {
            if self.is_downloaded(named) {
                continue;
            }
            let tree = printed.tree(named, target_dir);
            self.always_runs |= tree.is_outdated;
            self.add(Watch::Time, tree.paths);
        }
        self.variables.extend(printed.variables);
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
