//! The files and folders from which cargo learns what there is to build, and how.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::stamp::Watch;
use crate::build::cargo::config::read_toml;
use crate::build::cargo::project::{Project, entries_in};

/// Folders of a package in which a new file is a new target, or one more that is left out.
const TARGET_FOLDERS: [&str; 4] = ["src/bin", "examples", "tests", "benches"];

/// The manifests that `[patch]` and `paths` name in a manifest or a config. One that is unused today
/// is used once its version fits.
pub fn overriding_manifests(file: &Path, base: &Path) -> Vec<PathBuf> {
    let table = read_toml(file);
    let sources = table["patch"].as_object().into_iter().flat_map(|sources| sources.values());
    let patches = sources.filter_map(Value::as_object).flat_map(|patches| patches.values());
    let paths = patches.map(|patch| &patch["path"]).chain(table["paths"].as_array().into_iter().flatten());
    paths.filter_map(Value::as_str).map(|path| base.join(path).join("Cargo.toml")).collect()
}

/// Where a package's targets are found.
pub fn of_package(directory: &Path, project: &Project) -> Vec<(PathBuf, Watch)> {
    let mut folders = vec![directory.to_owned(), directory.join("src")];
    for folder in TARGET_FOLDERS.map(|name| directory.join(name)) {
        // `examples/a/main.rs` is a target too.
        let entries = folder.read_dir().into_iter().flatten().flatten();
        folders.extend(entries.map(|entry| entry.path()).filter(|path| path.is_dir()));
        folders.push(folder);
    }
    let source = directory.join("src");
    let modules = entries_in(&source, &project.target_dir).filter(|entry| entry.file_type().is_dir());
    folders.extend(modules.map(walkdir::DirEntry::into_path));
    // A path dependency can inherit from a workspace of its own.
    let manifests = directory.ancestors().map(|folder| (folder.join("Cargo.toml"), Watch::Contents));
    folders.into_iter().map(|folder| (folder, Watch::Listing)).chain(manifests).collect()
}

/// The folders in which a glob of `workspace.members` would find a new member.
pub fn of_member_globs(project: &Project) -> Vec<(PathBuf, Watch)> {
    let manifest = read_toml(&project.root.join("Cargo.toml"));
    let mut found = Vec::new();
    for member in manifest["workspace"]["members"].as_array().into_iter().flatten().filter_map(Value::as_str) {
        let mut pattern = PathBuf::from(glob::Pattern::escape(&project.root.to_string_lossy()));
        let mut parts = Path::new(member).iter().peekable();
        let mut is_glob = false;
        while let Some(part) = parts.next() {
            is_glob |= part.to_string_lossy().contains(['*', '?', '[']);
            if is_glob {
                let watch = if parts.peek().is_some() { Watch::Names } else { Watch::Listing };
                let folders = glob::glob(&pattern.to_string_lossy()).into_iter().flatten().flatten();
                found.extend(folders.filter(|it| !it.starts_with(&project.target_dir)).map(|it| (it, watch)));
                // The folder that the glob starts in may be still to come.
                found.push((pattern.clone(), watch));
            }
            pattern.push(part);
        }
    }
    found
}
