//! Fits today's flags to a revision. What it lacks is new, so it is left out of its build.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::checkout::{Checkout, Today, Workspace};
use super::manifests::{self, MANIFEST};
use crate::args::Cargo;
use crate::features::{cargo, offered};
use crate::frontend::Launch;

/// The flags for the revision, or nothing if it has none of the packages. `built` names those of today's graph.
pub fn fit(flags: &Cargo, built: &[&str], launch: &Launch) -> Result<Option<Cargo>, String> {
    let mut flags = flags.clone();
    let is_narrowed = !flags.package.is_empty() || !flags.exclude.is_empty();
    if is_narrowed && !fit_packages(&mut flags, built, launch)? {
        return Ok(None);
    }
    offered(flags, launch).map(Some)
}

/// Says whether any package is left.
fn fit_packages(flags: &mut Cargo, built: &[&str], launch: &Launch) -> Result<bool, String> {
    let output = cargo(&["metadata", "--no-deps", "--format-version=1"], flags, launch)?;
    let complaint = |_| String::from_utf8_lossy(&output.stderr).into_owned();
    let metadata: Value = serde_json::from_slice(&output.stdout).map_err(complaint)?;
    let packages = metadata["packages"].as_array().into_iter().flatten();
    let members: BTreeMap<_, _> = packages.filter_map(|package| Some((package["name"].as_str()?, package))).collect();
    let named = |spec: &str| members.keys().copied().filter(|member| names(spec, member)).collect::<Vec<_>>();
    // The graph spells a package with `_` for `-`.
    let spelt = |name: &str| name.replace('-', "_");
    let new: Vec<_> = built.iter().filter(|name| members.keys().all(|member| spelt(member) != **name)).collect();

    let excluded: BTreeSet<_> = flags.exclude.iter().flat_map(|spec| named(spec)).collect();
    let (mut chosen, mut names_new) = (BTreeSet::new(), false);
    for spec in flags.package.iter().filter(|_| !flags.workspace) {
        let found = named(spec);
        if !found.is_empty() {
            names_new |= new.iter().any(|name| names(&spelt(spec), name));
            chosen.extend(found);
        } else if cargo(&["pkgid", spec], flags, launch)?.status.success() {
            chosen.insert(spec);
        } else {
            names_new = true;
        }
    }
    if names_new {
        // The members that a new package depends on are not new. Naming one that is built anyway would
        // turn on its default features.
        let reached = dependencies(&chosen, &members);
        chosen.extend(members.keys().filter(|it| built.contains(&spelt(it).as_str()) && !reached.contains(*it)));
    }
    let is_whole = flags.workspace || flags.package.is_empty();
    let is_any_left = if is_whole { excluded.len() < members.len() } else { !chosen.is_empty() };
    let owned = |names: BTreeSet<&str>| names.into_iter().map(String::from).collect();
    (flags.package, flags.exclude) = (owned(chosen), owned(excluded));
    Ok(is_any_left)
}

/// All that some members depend on, through other members too.
fn dependencies<'a>(roots: &BTreeSet<&'a str>, members: &BTreeMap<&str, &'a Value>) -> BTreeSet<&'a str> {
    let (mut pending, mut reached) = (Vec::from_iter(roots.iter().copied()), BTreeSet::new());
    while let Some(name) = pending.pop() {
        let all = members.get(name).and_then(|member| member["dependencies"].as_array()).into_iter().flatten();
        let normal = all.filter(|it| it["kind"].is_null()).filter_map(|it| it["name"].as_str());
        pending.extend(normal.filter(|name| reached.insert(*name)));
    }
    reached
}

/// The profile itself if the revision has it, and otherwise the nearest one that it inherits from today.
pub fn profile(name: &str, checkout: &Checkout, workspace: &Workspace, today: &Today<'_>) -> String {
    let configs = manifests::configs(today.dir, &checkout.contents.top, |path| path.into());
    let mut now: Vec<_> = manifests::with_included(&configs, manifests::read).into_iter().map(|(_, it)| it).collect();
    now.insert(0, manifests::read(&today.root.join(MANIFEST)));
    let old_root =
        workspace.root.ancestors().map(|folder| manifests::read(&checkout.mirror.of(&folder.join(MANIFEST))));
    let then: Vec<_> = old_root.chain(workspace.configs.iter().map(|(_, table)| table.clone())).collect();
    let parent = |tables: &[Value], name: &str| {
        tables.iter().rev().find_map(|table| table["profile"][name]["inherits"].as_str().map(String::from))
    };
    // Today's build worked, so the chain has an end.
    let mut name = name.to_owned();
    while let (None, Some(inherited)) = (parent(&then, &name), parent(&now, &name)) {
        name = inherited;
    }
    name
}

/// Whether a package spec or a glob names a member, of any version. A spec is `NAME@VERSION`, `URL#NAME@VERSION`
/// or `URL/NAME#VERSION`, each with or without its version.
fn names(spec: &str, member: &str) -> bool {
    let name = match spec.split_once('#') {
        Some((_, fragment)) if !fragment.starts_with(|c: char| c.is_ascii_digit()) => fragment,
        Some((url, _)) => url,
        None => spec,
    };
    let name = name.rsplit('/').next().and_then(|name| name.split(['@', ':']).next()).unwrap_or(name);
    glob::Pattern::new(name).is_ok_and(|pattern| pattern.matches(member))
}
