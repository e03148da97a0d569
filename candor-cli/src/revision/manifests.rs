//! Reads cargo's manifests and config files for the paths and names in them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::borrowed::Borrowing;
use super::mirror::{Mirror, normal};

pub const MANIFEST: &str = "Cargo.toml";

const DEPENDENCY_TABLES: [&str; 6] =
    ["dependencies", "dev-dependencies", "dev_dependencies", "build-dependencies", "build_dependencies", "replace"];

/// A file that is missing or malformed has no keys. Cargo says what is wrong with it, if that matters.
pub fn read(file: &Path) -> Value {
    fs::read_to_string(file).ok().and_then(|text| toml::from_str(&text).ok()).unwrap_or_default()
}

/// The keys and values of a table.
pub fn entries(table: &Value) -> impl Iterator<Item = (&String, &Value)> {
    table.as_object().into_iter().flatten()
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// The config files that cargo would find from `dir` up to `top`, the weakest first. `locate` gives the place
/// to look for each path.
pub fn configs(dir: &Path, top: &Path, locate: impl Fn(&Path) -> PathBuf) -> Vec<PathBuf> {
    let in_folder = |folder: &Path| {
        [".cargo/config", ".cargo/config.toml"]
            .map(|name| folder.join(name))
            .into_iter()
            .find(|it| locate(it).is_file())
    };
    let mut found: Vec<_> = dir.ancestors().filter(|folder| folder.starts_with(top)).filter_map(in_folder).collect();
    found.reverse();
    found
}

/// Each config after those that it includes, and with its contents.
pub fn with_included(configs: &[PathBuf], mut read: impl FnMut(&Path) -> Value) -> Vec<(PathBuf, Value)> {
    let (mut pending, mut found) = (configs.to_vec(), Vec::<(PathBuf, Value)>::new());
    while let Some(config) = pending.pop() {
        if found.iter().all(|(known, _)| *known != config) {
            let table = read(&config);
            let included = table["include"].as_array().into_iter().flatten();
            let names = included.filter_map(|entry| entry.as_str().or(entry["path"].as_str()));
            pending.extend(names.map(|name| normal(&config.with_file_name(name))));
            found.push((config, table));
        }
    }
    found.reverse();
    found
}

/// The folder at which a config's relative paths start.
pub fn base_of(config: &Path) -> &Path {
    config.ancestors().nth(2).unwrap_or(config)
}

/// The packages that a manifest or a config names by their folder.
fn named_folders(table: &Value) -> Vec<&str> {
    let owners = [table, &table["workspace"]].into_iter().chain(entries(&table["target"]).map(|(_, it)| it));
    let lists = owners.flat_map(|owner| DEPENDENCY_TABLES.map(|name| &owner[name]));
    let lists = lists.chain(entries(&table["patch"]).map(|(_, patches)| patches));
    let paths = lists.flat_map(entries).filter_map(|(_, dependency)| dependency["path"].as_str());
    paths.chain(texts(&table["paths"])).chain(table["package"]["workspace"].as_str()).collect()
}

/// Reads one of the revision's files. Where it names the repository by its full path, it is changed to name the mirror.
pub fn read_old(real: &Path, mirror: &Mirror) -> Value {
    let (file, top) = (mirror.of(real), &mirror.top);
    if let Ok(text) = fs::read_to_string(&file) {
        let (today, old) = (top.display().to_string(), mirror.of(top).display().to_string());
        let is_todays = |path: &&str| Path::new(path).starts_with(top) && !Path::new(path).starts_with(&mirror.base);
        let table = read(&file);
        let mut changed = text.clone();
        for path in named_folders(&table).into_iter().filter(is_todays) {
            for quote in ['"', '\''] {
                let moved = path.replacen(&today, &old, 1);
                changed = changed.replace(&format!("{quote}{path}{quote}"), &format!("{quote}{moved}{quote}"));
            }
        }
        // If this fails, the check for today's files among the revision's sources refuses the result.
        if changed != text && mirror.make_room(&crate::files::resolve(&file)).is_ok() {
            let _ = crate::files::write(&file, &changed);
        }
    }
    read(&file)
}

/// Follows the revision's path dependencies from its root, and copies those that lie outside the repository.
/// Returns the names of all the packages on the way.
pub fn local_packages(
    root: &Path,
    configs: &[(PathBuf, Value)],
    mirror: &Mirror,
    borrowing: &mut Borrowing<'_>,
) -> BTreeSet<String> {
    let from = |base: &Path, path: &str| {
        let old_top = mirror.of(&mirror.top);
        match Path::new(path).strip_prefix(old_top) {
            Ok(inside) => Some(mirror.top.join(inside)),
            // Cargo reads any other full path where it is, as it does for today's build.
            Err(_) => Some(normal(&base.join(path))).filter(|_| Path::new(path).is_relative()),
        }
    };
    let mut pending = vec![root.to_owned()];
    for (config, table) in configs {
        pending.extend(named_folders(table).into_iter().filter_map(|path| from(base_of(config), path)));
    }
    let (mut seen, mut names) = (BTreeSet::new(), BTreeSet::new());
    while let Some(folder) = pending.pop() {
        if !seen.insert(folder.clone()) {
            continue;
        }
        let is_inside = folder.starts_with(&mirror.top);
        if !is_inside && folder.join(MANIFEST).exists() {
            borrowing.take(&folder);
        }
        let table = read_old(&folder.join(MANIFEST), mirror);
        names.extend(table["package"]["name"].as_str().map(String::from));
        pending.extend(named_folders(&table).into_iter().filter_map(|path| from(&folder, path)));
        for pattern in texts(&table["workspace"]["members"]) {
            pending.extend(members(&folder, pattern, mirror));
        }
        if !table["workspace"].is_null() {
            continue;
        }
        // It may inherit dependencies from a workspace above it.
        for above in folder.ancestors().skip(1) {
            let manifest = above.join(MANIFEST);
            if !is_inside && !above.starts_with(&mirror.top) && !read(&manifest)["workspace"].is_null() {
                borrowing.take(&manifest);
            }
            let workspace = &read_old(&manifest, mirror)["workspace"];
            if workspace.is_null() {
                continue;
            }
            if folder == root {
                pending.push(above.to_owned());
            }
            let inherited = entries(&workspace["dependencies"]).filter_map(|(_, it)| it["path"].as_str());
            pending.extend(inherited.filter_map(|path| from(above, path)));
            break;
        }
    }
    names
}

/// The folders that an entry of `workspace.members` stands for.
fn members(root: &Path, pattern: &str, mirror: &Mirror) -> Vec<PathBuf> {
    let matching = |base: &Path, rest: &Path| {
        let pattern = Path::new(&glob::Pattern::escape(&base.to_string_lossy())).join(rest);
        glob::glob(&pattern.to_string_lossy()).into_iter().flatten().flatten().map(|path| normal(&path))
    };
    let old_top = mirror.of(&mirror.top);
    match normal(&root.join(pattern)).strip_prefix(&mirror.top) {
        Ok(inside) => {
            let found = matching(&old_top, inside);
            found.filter_map(|path| Some(mirror.top.join(path.strip_prefix(&old_top).ok()?))).collect()
        }
        Err(_) => matching(root, pattern.as_ref()).collect(),
    }
}
