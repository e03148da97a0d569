//! How cargo is started on a revision, so that it gets that revision's config and not today's.
//!
//! Cargo reads every config file above its working directory, and the revision lies inside today's
//! repository. So cargo starts above the repository, and is given the revision's files by `--config`.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::Value;
use walkdir::WalkDir;
use xxhash_rust::xxh3::Xxh3;

use super::checkout::{Checkout, Today, Workspace};
use super::git::{HOOK_VARIABLES, git, run};
use super::manifests::{self, MANIFEST, base_of, entries};
use super::mirror::normal;
use crate::frontend::Launch;

/// Cargo names a package's output by its path within the workspace, and so would take today's build of a
/// member for the revision's, or the reverse. The profile is part of that name too, and this setting of it
/// changes nothing that a program or its build script can see.
const APART: &str = "codegen-units";
const LOCAL_UNITS: u64 = 251;

/// The keys by which a config names a folder of crates.
const VENDOR_KEYS: [&str; 2] = ["directory", "local-registry"];

pub fn launch(checkout: &Checkout, workspace: &Workspace, today: &Today<'_>) -> Result<Launch, String> {
    let (mirror, top) = (&checkout.mirror, &checkout.contents.top);
    let mut launch =
        Launch { dir: top.parent().unwrap_or(top).into(), mirror: Some(mirror.base.clone()), ..Launch::default() };
    // Cargo reads the config in these folders whatever it is told.
    let inescapable = [today.cargo_home.clone(), launch.dir.join(".cargo")];
    for file in inescapable.iter().flat_map(|folder| ["config", "config.toml"].map(|name| folder.join(name))) {
        require_unchanged(checkout, &file)?;
    }
    let own = workspace.config_files.iter().filter(|file| !inescapable.iter().any(|folder| file.starts_with(folder)));
    launch.config_files = own.map(|file| mirror.of(file)).collect();
    for (_, table) in &workspace.configs {
        add_variables(table, &mut Vec::new(), &mut launch.settings);
    }
    launch.variables.extend(HOOK_VARIABLES.map(|name| (name.into(), None)));
    for (name, folder) in [("CARGO_HOME", today.cargo_home.as_path()), ("CARGO_TARGET_DIR", today.target_dir)] {
        if env::var_os(name).is_some_and(|path| Path::new(&path).is_relative()) {
            launch.variables.push((name.into(), Some(folder.into())));
        }
    }
    launch.variables.extend(toolchain(today.dir).map(|name| ("RUSTUP_TOOLCHAIN".into(), Some(name.into()))));
    Ok(launch)
}

/// Settings that have the revision share with today's build all that is the same, and nothing else.
pub fn sharing(checkout: &Checkout, workspace: &Workspace, profile: &str) -> Vec<String> {
    let apart = |spec: &str, units| format!("profile.{}.package.{}.{APART}={units}", quoted(profile), quoted(spec));
    // Cargo refuses two overrides for one package, so one that the manifest has is extended.
    let manifest = manifests::read(&checkout.mirror.of(&workspace.root.join(MANIFEST)));
    let specs = entries(&manifest["profile"]).flat_map(|(_, profile)| entries(&profile["package"]));
    let specs: Vec<_> = specs.map(|(spec, _)| spec).collect();
    let mut settings = Vec::new();
    for name in &workspace.packages {
        let spec = specs.iter().find(|spec| spec.split(['@', ':']).next() == Some(name));
        settings.push(apart(spec.map_or(name, |spec| spec), LOCAL_UNITS));
    }

    let mut vendored = BTreeMap::new();
    for (config, table) in &workspace.configs {
        for (source, table) in entries(&table["source"]) {
            let folders = VENDOR_KEYS.iter().filter_map(|key| Some((key, table[key].as_str()?)));
            vendored.extend(folders.map(|(key, path)| ((source, key), normal(&base_of(config).join(path)))));
        }
    }
    let mut differing = None;
    for ((source, key), folder) in vendored {
        let old = checkout.mirror.of(&folder);
        let mut tracked = checkout.contents.under(&folder).peekable();
        // The crates' path is part of cargo's fingerprint, so only today's folder gives today's builds.
        let place = if tracked.peek().is_none() && folder.exists() || has_same_crates(&old, &folder) {
            folder.clone()
        } else {
            let hasher = differing.get_or_insert_with(Xxh3::new);
            tracked.for_each(|entry| (&entry.path, &entry.id).hash(hasher));
            old
        };
        settings.push(format!("source.{}.{key}={}", quoted(source), quoted(&place.to_string_lossy())));
    }
    // Cargo takes a vendored crate never to change, so each state of the folder gets builds of its own.
    settings.extend(differing.map(|hasher| apart("*", LOCAL_UNITS + 1 + hasher.digest() % (1 << 30))));
    settings
}

fn quoted(text: &str) -> String {
    // A basic string, which serves as a key too. JSON's escapes are among TOML's.
    Value::from(text).to_string()
}

/// Whether each crate in the revision's folder is in today's, byte for byte.
fn has_same_crates(old: &Path, today: &Path) -> bool {
    let files = |root: PathBuf| {
        let entries = WalkDir::new(&root).follow_links(true).sort_by_file_name().into_iter().flatten();
        let files = entries.filter(|entry| entry.file_type().is_file());
        files.map(move |it| (it.path().strip_prefix(&root).map(Path::to_owned).ok(), fs::read(it.path()).ok()))
    };
    let Ok(crates) = old.read_dir() else { return false };
    crates.flatten().all(|entry| files(entry.path()).eq(files(today.join(entry.file_name()))))
}

/// Refuses a config of the repository that cargo cannot be kept from reading, unless it was the same then.
fn require_unchanged(checkout: &Checkout, file: &Path) -> Result<(), String> {
    let top = &checkout.contents.top;
    let is_tracked_today = || run(git(top).arg("ls-files").arg(file)).is_ok_and(|it| !it.is_empty());
    let is_tracked = file.starts_with(top) && (checkout.contents.under(file).next().is_some() || is_tracked_today());
    if is_tracked && fs::read(file).ok() != fs::read(checkout.mirror.of(file)).ok() {
        let file = file.display();
        return Err(format!(
            "{file} has changed since, and cargo always reads today's: put CARGO_HOME in another folder"
        ));
    }
    Ok(())
}

/// A variable such as `CARGO_BUILD_TARGET` outranks a config that cargo finds, and not one that it is given.
/// So each variable that overrides a key of `table` is repeated as a setting.
fn add_variables<'a>(table: &'a Value, key: &mut Vec<&'a str>, settings: &mut Vec<String>) {
    for (name, value) in entries(table) {
        key.push(name);
        let variable = format!("CARGO_{}", key.join("_").to_uppercase().replace('-', "_"));
        // Lists are joined, not overridden. A secret must not show on a command line.
        let is_single = !value.is_array() && !value.is_object() && !["token", "secret-key"].contains(&name.as_str());
        if let Some(text) = env::var(variable).ok().filter(|_| is_single) {
            let is_bare = !value.is_string() && (text.parse::<i64>().is_ok() || text.parse::<bool>().is_ok());
            let path: Vec<_> = key.iter().map(|part| quoted(part)).collect();
            settings.push(format!("{}={}", path.join("."), if is_bare { text } else { quoted(&text) }));
        }
        add_variables(value, key, settings);
        key.pop();
    }
}

/// The toolchain that rustup chooses in `dir`, unless that choice holds everywhere already.
fn toolchain(dir: &Path) -> Option<String> {
    if env::var_os("RUSTUP_TOOLCHAIN").is_some() {
        return None;
    }
    let output = Command::new("rustup").args(["show", "active-toolchain"]).current_dir(dir).output().ok()?;
    let text = String::from_utf8(output.stdout).ok().filter(|_| output.status.success())?;
    let line = text.lines().next()?;
    Some(line.split_once(" (").map_or(line, |(name, _)| name).into()).filter(|_| !line.ends_with("(default)"))
}
