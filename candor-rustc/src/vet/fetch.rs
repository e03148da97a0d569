//! Gets a crate and its dependencies, and makes a project that depends on it. Nothing is compiled.
//!
//! As a dependency, the crate has no say in the build: cargo ignores its config, toolchain file,
//! patches, profiles and dev-dependencies.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use cargo_metadata::{DependencyKind, Metadata, MetadataCommand, Package};
use serde_json::{Value, json};

use super::options::{Subject, VetOptions};
use crate::build::toolchain::Toolchain;
use crate::error::{At, Error};
use crate::options::Options;
use crate::paths;

const STUB: &str = "candor-vet-root";

/// The folder that a survey happens in.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Scratch(pub PathBuf);

pub struct Fetched {
    pub package: Package,
    pub features: Vec<String>,
    /// The folders of the crate and its path dependencies, or of the workspaces that they lie in.
    pub sources: Vec<PathBuf>,
    pub toolchain: Toolchain,
}

impl Scratch {
    pub fn manifest(&self) -> PathBuf {
        self.0.join("root/Cargo.toml")
    }

    pub fn vendor(&self) -> PathBuf {
        self.0.join("vendor")
    }

    /// The one part that the build can write.
    pub fn work(&self) -> PathBuf {
        self.0.join("work")
    }

    pub fn cargo_home(&self) -> PathBuf {
        self.work().join("cargo")
    }

    /// A working directory above which there can be no settings of the crate's or the user's.
    pub fn neutral(&self) -> &Path {
        self.0.ancestors().last().unwrap_or(&self.0)
    }
}

impl Fetched {
    pub fn folder(&self) -> &Path {
        folder(&self.package)
    }
}

pub fn folder(package: &Package) -> &Path {
    package.manifest_path.parent().unwrap_or(&package.manifest_path).as_std_path()
}

struct Cargo<'a> {
    toolchain: &'a Toolchain,
    scratch: &'a Scratch,
    /// Where cargo looks for its config, which says where crates come from.
    directory: &'a Path,
    offline: bool,
}

pub fn fetch(subject: &Subject, options: &VetOptions, scratch: &Scratch) -> Result<Fetched, Error> {
    let toolchain = Toolchain::find(&Options { dir: scratch.neutral().into(), ..Options::default() })?;
    let cargo = Cargo { toolchain: &toolchain, scratch, directory: scratch.neutral(), offline: options.offline };
    let (cargo, package) = match subject {
        Subject::Registry { name, version } => {
            let cargo = Cargo { directory: Path::new("."), ..cargo };
            let requirement = version.as_ref().map_or("*".into(), |version| format!("={version}"));
            let package = cargo.find(name, json!({ "version": requirement }), || cargo.unpack(name))?;
            (cargo, package)
        }
        Subject::Folder(path) => {
            let path = path.canonicalize().at(path)?;
            let path = if path.ends_with("Cargo.toml") { path.parent().unwrap_or(&path) } else { &path };
            let name = package_name(&path.join("Cargo.toml"))?;
            let package = cargo.find(&name, json!({ "path": path }), || Ok(path.into()))?;
            (cargo, package)
        }
    };
    let features = features(&package, options)?;
    // From a path, it is compiled as a workspace crate, whose every function is read.
    let metadata = cargo.depend_on(&package.name, json!({ "path": folder(&package), "features": features }))?;
    let config = cargo.vendor(&scratch.vendor())?;
    write(&scratch.cargo_home().join("config.toml"), if config.trim_start().starts_with('[') { &config } else { "" })?;

    let local = metadata.packages.iter().filter(|package| package.source.is_none() && package.name != STUB);
    let named = package.dependencies.iter().filter(|it| it.kind != DependencyKind::Development);
    let named = named.filter_map(|dependency| Some(dependency.path.as_ref()?.as_std_path()));
    let folders = local.chain([&package]).map(folder).chain(named.filter(|it| it.join("Cargo.toml").exists()));
    let sources = folders.flat_map(|folder| [Some(folder.to_owned()), workspace_of(folder)]).flatten();
    let sources = sources.filter_map(|folder| folder.canonicalize().ok()).collect();
    Ok(Fetched { package, features, sources, toolchain })
}

/// The features that are asked for, and those that they turn on.
fn features(package: &Package, options: &VetOptions) -> Result<Vec<String>, Error> {
    let known = &package.features;
    let named = options.features.iter().flat_map(|list| list.split([',', ' '])).filter(|name| !name.is_empty());
    let mut pending: Vec<&str> = named.collect();
    if let Some(name) = pending.iter().find(|name| !known.contains_key(**name) && !options.skip_missing_features) {
        let all = known.keys().cloned().collect::<Vec<_>>().join(", ");
        return Err(Error::Subject(format!("{} has no feature `{name}`; it has [{all}]", package.name)));
    }
    pending.extend(known.keys().map(String::as_str).filter(|_| options.all_features));
    pending.extend(Some("default").filter(|_| !options.no_default_features));
    let mut on = BTreeSet::new();
    while let Some(name) = pending.pop() {
        if let Some(implied) = known.get(name).filter(|_| on.insert(name.to_owned())) {
            pending.extend(implied.iter().filter_map(|entry| entry.split('/').next()));
        }
    }
    Ok(on.into_iter().collect())
}

impl Cargo<'_> {
    fn run(&self, verb: &str, manifest: &Path, arguments: &[&str]) -> Result<String, Error> {
        let mut command = Command::new(self.toolchain.program("cargo"));
        command.arg(verb).arg("--manifest-path").arg(manifest).args(arguments);
        command.args(self.offline.then_some("--offline")).current_dir(self.directory).stdin(Stdio::null());
        // Cargo asks the compiler for its version, and a config could name any program as that.
        command
            .env("RUSTC", self.toolchain.program("rustc"))
            .env("RUSTC_WRAPPER", "")
            .env("RUSTC_WORKSPACE_WRAPPER", "");
        let output = command.env("CARGO_TERM_QUIET", "false").env("CARGO_TERM_COLOR", "never").output().at("cargo")?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
        }
        let text = String::from_utf8_lossy(&output.stderr);
        let lines = text
            .lines()
            .skip_while(|line| !line.starts_with("error"))
            .filter(|line| !line.contains(STUB) || line.starts_with("error"));
        Err(Error::Build {
            output: lines.collect::<Vec<_>>().join("\n"),
            advice: "The crate could not be fetched.".into(),
        })
    }

    fn metadata(&self, manifest: &Path, arguments: &[&str]) -> Result<Metadata, Error> {
        let text = self.run("metadata", manifest, &[&["--format-version=1"], arguments].concat())?;
        MetadataCommand::parse(text).map_err(std::io::Error::other).at("cargo metadata")
    }

    /// Copies every package of the lockfile into a folder, and gives the config that points there.
    fn vendor(&self, into: &Path) -> Result<String, Error> {
        let arguments = ["--respect-source-config", "--versioned-dirs", &into.to_string_lossy()];
        self.run("vendor", &self.scratch.manifest(), &arguments)
    }

    /// Writes a project whose one dependency is `name`, and resolves it.
    fn depend_on(&self, name: &str, mut origin: Value) -> Result<Metadata, Error> {
        origin["default-features"] = false.into();
        let manifest = json!({
            "package": { "name": STUB, "version": "0.0.0", "edition": "2024" },
            "lib": { "path": "lib.rs" },
            "workspace": {},
            "dependencies": { name: origin },
        });
        let path = self.scratch.manifest();
        write(&path, &toml::to_string(&manifest).map_err(std::io::Error::other).at(&path)?)?;
        write(&path.with_file_name("lib.rs"), "")?;
        self.metadata(&path, &[])
    }

    /// The package that cargo takes for a dependency. It does not describe one that has only
    /// programs, so that one is read from the folder which `locate` gives.
    fn find(&self, name: &str, origin: Value, locate: impl Fn() -> Result<PathBuf, Error>) -> Result<Package, Error> {
        let Metadata { packages, resolve, .. } = self.depend_on(name, origin)?;
        let root = resolve.and_then(|it| it.nodes.into_iter().find(|node| Some(&node.id) == it.root.as_ref()));
        let found = match root.and_then(|root| root.dependencies.into_iter().next()) {
            Some(id) => packages.into_iter().find(|package| package.id == id),
            None => {
                let members = self.metadata(&locate()?.join("Cargo.toml"), &["--no-deps"])?.packages;
                members.into_iter().find(|package| package.name == name)
            }
        };
        found.ok_or_else(|| Error::Subject(format!("cargo does not describe `{name}`")))
    }

    fn unpack(&self, name: &str) -> Result<PathBuf, Error> {
        // Cargo's search for an enclosing workspace stops at a folder of this name.
        let into = self.scratch.0.join("target/package");
        self.vendor(&into)?;
        let mut folders = into.read_dir().at(&into)?.flatten().map(|entry| entry.path());
        let found = folders.find(|folder| package_name(&folder.join("Cargo.toml")).is_ok_and(|own| own == name));
        found.ok_or_else(|| Error::Subject(format!("cargo did not fetch `{name}`")))
    }
}

fn write(path: &Path, text: &str) -> Result<(), Error> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(path, text)).at(path)
}

fn read_manifest(path: &Path) -> Result<Value, Error> {
    let text = std::fs::read_to_string(path).at(path)?;
    toml::from_str(&text).map_err(std::io::Error::other).at(path)
}

fn package_name(manifest: &Path) -> Result<String, Error> {
    let name = read_manifest(manifest)?["package"]["name"].as_str().map(String::from);
    let shown = || paths::relative(manifest, &std::env::current_dir().unwrap_or_default());
    name.ok_or_else(|| Error::Subject(format!("{} has no package: name the folder of one of its members", shown())))
}

/// The root of the workspace that a package inherits from, whose files it may well include.
fn workspace_of(folder: &Path) -> Option<PathBuf> {
    let manifest = std::fs::read_to_string(folder.join("Cargo.toml")).ok()?;
    let is_root =
        |folder: &&Path| read_manifest(&folder.join("Cargo.toml")).is_ok_and(|it| it["workspace"].is_object());
    folder.ancestors().filter(|_| manifest.contains("workspace")).find(is_root).map(Path::to_owned)
}
