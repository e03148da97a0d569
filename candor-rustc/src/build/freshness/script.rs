//! Cargo's rules for running a build script again.
//!
//! They are those of its `fingerprint` module and of `PathSource::list_files`. Where following one
//! exactly would be costly, more is watched than cargo watches, and never less.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use cargo_metadata::BuildScript;
use rustc_hash::FxHashSet;
use walkdir::{DirEntry, WalkDir};

use super::stamp::{OWN_FOLDER, Watch, modified};
use crate::build::cargo::config::read_toml;

/// What a build script asked cargo to watch.
pub struct Printed {
    pub paths: Vec<PathBuf>,
    pub variables: Vec<String>,
    /// Cargo sets the time of the script's output back to when it started.
    started: Option<SystemTime>,
}

pub struct Tree {
    pub paths: Vec<PathBuf>,
    /// Whether it is missing, or newer than the script's last run. Cargo then runs the script every time.
    pub is_outdated: bool,
}

/// The file in which cargo keeps what a build script printed.
pub fn printed_by(script: &BuildScript) -> Option<PathBuf> {
    ["output", "run/stdout"]
        .into_iter()
        .map(|name| script.out_dir.with_file_name(name).into())
        .find(|file: &PathBuf| file.exists())
}

impl Printed {
    pub fn read(script: &BuildScript, package: &Path) -> Self {
        let file = printed_by(script);
        let bytes = file.as_ref().and_then(|file| std::fs::read(file).ok()).unwrap_or_default();
        // A script may pass on a C compiler's output, in any encoding.
        let text = String::from_utf8_lossy(&bytes);
        let instructions = || text.lines().filter_map(|line| line.trim().strip_prefix("cargo:"));
        let values = |key| instructions().filter_map(move |line| line.trim_start_matches(':').strip_prefix(key));
        Self {
            paths: values("rerun-if-changed=").map(|path| package.join(path)).collect(),
            variables: values("rerun-if-env-changed=").map(String::from).collect(),
            started: file.as_deref().and_then(modified),
        }
    }

    pub fn names_nothing(&self) -> bool {
        self.paths.is_empty() && self.variables.is_empty()
    }

    /// Lists a path that the script named, and all below it: hidden files, other packages, and where links lead.
    pub fn tree(&self, named: &Path, target_dir: &Path) -> Tree {
        let mut tree = Tree { paths: vec![named.to_owned()], is_outdated: !named.exists() };
        let target_dir = target_dir.canonicalize().ok();
        let mut entries = WalkDir::new(named).follow_links(true).into_iter();
        while let Some(entry) = entries.next() {
            // Cargo too passes over what it cannot read.
            let Ok(entry) = entry else { continue };
            let path = entry.path();
            if entry.depth() > 0 && is_own_output(path) {
                continue;
            }
            if path.is_dir() && path.canonicalize().ok() == target_dir {
                // Every build changes it.
                tree.is_outdated = true;
                entries.skip_current_dir();
                continue;
            }
            tree.is_outdated |= modified(path) > self.started;
            tree.paths.extend(dangling_links(path));
            tree.paths.push(entry.into_path());
        }
        tree
    }
}

/// The links in a folder that lead nowhere. Cargo passes over them until their target appears.
fn dangling_links(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let links = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
    links.map(|entry| entry.path()).filter(|link| !link.exists())
}

/// What a script that names nothing is run again for: the files that `cargo package` would take.
pub fn package_files(package: &Path, target_dir: &Path) -> Vec<(PathBuf, Watch)> {
    let manifest = read_toml(&package.join("Cargo.toml"));
    let has_include = !manifest["package"]["include"].is_null();
    let exclude = &manifest["package"]["exclude"];
    // `exclude = ["!.env"]` takes a hidden file back in, and an inherited list may do the same.
    let may_take_hidden = has_include || exclude.is_object() || exclude.to_string().contains("\"!");
    let is_in_git = package.ancestors().any(|folder| folder.join(".git").exists());
    let git = if is_in_git && !has_include { Ignored::ask(package) } else { None };
    let is_ignored = |path: &Path| git.as_ref().is_some_and(|git| git.paths.contains(path));

    let mut found = Vec::new();
    let mut other_manifests = Vec::new();
    let is_listed = |entry: &DirEntry| {
        let (path, name) = (entry.path(), entry.file_name());
        let is_hidden = name.as_encoded_bytes().starts_with(b".") && !is_in_git && !may_take_hidden;
        let is_cargos = path == target_dir || (entry.depth() == 1 && (name == "target" || name == "Cargo.lock"));
        if is_hidden || is_cargos || name == ".git" || is_ignored(path) {
            return false;
        }
        let manifest = path.join("Cargo.toml");
        let is_package = entry.file_type().is_dir() && manifest.exists() && !is_ignored(&manifest);
        if is_package {
            other_manifests.push(manifest);
        }
        !is_package
    };
    let entries = WalkDir::new(package).follow_links(true).min_depth(1).into_iter().filter_entry(is_listed);
    let paths = entries.flatten().map(DirEntry::into_path).filter(|path| !is_own_output(path));
    for path in paths.chain([package.to_owned()]) {
        if path.is_dir() {
            found.extend(dangling_links(&path).map(|link| (link, Watch::Time)));
            found.push((path, Watch::Names));
        } else {
            found.push((path, Watch::Time));
        }
    }
    // These decide which files are listed.
    let above = package.ancestors().flat_map(|folder| [".gitignore", ".git/HEAD"].map(|name| folder.join(name)));
    let rules = git.into_iter().flat_map(|git| git.rules).chain(above).chain(other_manifests);
    found.extend(rules.map(|file| (file, Watch::Rules)));
    found
}

/// Candor writes its reports after a scan, and they must not call for another.
fn is_own_output(path: &Path) -> bool {
    let mut parts = path.iter().skip_while(|part| *part != OWN_FOLDER);
    let is_output = |name: &[u8]| name.starts_with(b"report") || name == b"state";
    parts.next().is_some() && parts.next().is_none_or(|name| is_output(name.as_encoded_bytes()))
}

/// What git ignores in a package.
struct Ignored {
    paths: FxHashSet<PathBuf>,
    /// The files outside the working tree that have a say in it.
    rules: Vec<PathBuf>,
}

impl Ignored {
    /// Cargo heeds git only if the package's manifest is tracked.
    fn ask(package: &Path) -> Option<Self> {
        git(package, "ls-files --error-unmatch Cargo.toml")?;
        let places =
            git(package, "rev-parse --show-prefix --git-path index --git-path info/exclude --git-path config")?;
        let (prefix, own_rules) = places.split_once('\n')?;
        let status = git(package, "status --porcelain -z --no-renames --ignored=matching -uall --ignore-submodules .")?;
        let paths = status.split('\0').filter_map(|entry| entry.strip_prefix("!! ")?.strip_prefix(prefix));

        let home = std::env::home_dir().unwrap_or_default();
        let settings = std::env::var_os("XDG_CONFIG_HOME").map_or_else(|| home.join(".config"), PathBuf::from);
        let named = git(package, "config --path core.excludesFile").unwrap_or_default();
        let mut rules = vec![home.join(".gitconfig"), settings.join("git/config"), settings.join("git/ignore")];
        rules.extend(own_rules.lines().chain(named.lines()).map(|file| package.join(file)));
        Some(Self { paths: paths.map(|path| package.join(path)).collect(), rules })
    }
}

fn git(folder: &Path, line: &str) -> Option<String> {
    let mut command = Command::new("git");
    // In a hook these are set, and cargo does not heed them.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    command.args(["--no-optional-locks", "-c", "core.fsmonitor=false"]).args(line.split(' '));
    let output = command.current_dir(folder).stdin(Stdio::null()).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}
