//! Finds and reads cargo's config files.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::options::Options;
use crate::paths::tool_home;

pub fn cargo_home(options: &Options) -> PathBuf {
    options.dir.join(tool_home("CARGO_HOME", ".cargo").unwrap_or_default())
}

/// The files that cargo would read if it were started in `dir`, whether or not they exist.
pub fn files(options: &Options, dir: &Path) -> Vec<PathBuf> {
    // Cargo searches upwards from where the folder really is.
    let dir = dir.canonicalize().unwrap_or_else(|_| dir.to_owned());
    let folders = dir.ancestors().map(|folder| folder.join(".cargo")).chain([cargo_home(options)]);
    let found = folders.flat_map(|folder| ["config.toml", "config"].map(|name| folder.join(name)));
    let given = options.launch.iter().flat_map(|launch| launch.config_files.iter().cloned());
    with_included(found.chain(given).collect())
}

/// All the config that our cargo commands get, in no order.
pub fn tables(options: &Options) -> Vec<Value> {
    let dir = options.launch.as_ref().map_or(&options.dir, |launch| &launch.dir);
    let settings = options.launch.iter().flat_map(|launch| &launch.settings);
    let settings = settings.filter_map(|setting| toml::from_str(setting).ok());
    files(options, dir).iter().map(|file| read_toml(file)).chain(settings).collect()
}

/// A file that is missing or malformed has no keys. Cargo has said what is wrong with it.
pub fn read_toml(file: &Path) -> Value {
    std::fs::read_to_string(file).ok().and_then(|text| toml::from_str(&text).ok()).unwrap_or_default()
}

/// Cargo's config files, with those that they take in by `include`, at any depth.
fn with_included(mut pending: Vec<PathBuf>) -> Vec<PathBuf> {
    let (mut found, mut seen) = (Vec::new(), Vec::new());
    while let Some(config) = pending.pop() {
        if let Some(real) = config.canonicalize().ok().filter(|real| !seen.contains(real)) {
            seen.push(real);
            let table = read_toml(&config);
            let entries = table["include"].as_array().into_iter().flatten().chain([&table["include"]]);
            let names = entries.filter_map(|entry| entry.as_str().or(entry["path"].as_str()));
            pending.extend(names.map(|name| config.with_file_name(name)));
        }
        found.push(config);
    }
    found
}
