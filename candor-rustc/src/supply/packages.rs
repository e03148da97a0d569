//! Lists packages, from cargo's messages and the lockfile.

use std::collections::BTreeMap;
use std::path::PathBuf;

use candor_core::supply::{Dependency, Provenance};
use cargo_metadata::{Artifact, PackageId, TargetKind};

use crate::build::cargo::check::{Built, checked, is_local};
use crate::build::cargo::lockfile::{Locked, Lockfile};
use crate::build::cargo::project::Project;
use crate::build::wrapper::host;

/// How much of a checksum or a commit's hash tells one from another.
const HASH_DIGITS: usize = 12;

/// An id ends in `#name@version`, or in `#version` if the address ends in the name.
fn name_and_version(id: &PackageId) -> (&str, &str) {
    let (address, end) = id.repr.rsplit_once('#').unwrap_or_default();
    let folder = || address.split('?').next().and_then(|path| path.rsplit('/').next()).unwrap_or_default();
    end.split_once('@').unwrap_or_else(|| (folder(), end))
}

pub fn list(built: &Built, project: &Project) -> Vec<Dependency> {
    let members = &project.metadata.packages;
    let mut all: BTreeMap<&str, Dependency> = BTreeMap::new();
    for artifact in &built.artifacts {
        let (name, version) = name_and_version(&artifact.package_id);
        let provenance = match is_local(&artifact.package_id) {
            true if members.iter().any(|member| member.id == artifact.package_id) => Provenance::Member,
            true => Provenance::Path,
            false => Provenance::Fetched,
        };
        let entry = all.entry(name).or_insert_with(|| Dependency { provenance, ..Dependency::default() });
        entry.provenance = entry.provenance.max(provenance);
        entry.versions.push(version.into());
        entry.crates.extend(checked(artifact).map(|_| artifact.target.name.replace('-', "_")));
    }
    for script in &built.scripts {
        // A library is given as `KIND:MODIFIERS=NAME:RENAME`.
        let names = script.linked_libs.iter().filter_map(|lib| lib.as_str().rsplit('=').next()?.split(':').next());
        all.entry(name_and_version(&script.package_id).0).or_default().links.extend(names.map(String::from));
    }
    // Cargo has just read or written it. Were it gone, every package would count as changed.
    let lockfile = Lockfile::read(&project.lockfile());
    for Locked { name, version, source, checksum } in &lockfile.packages {
        let Some(source) = source else { continue };
        // A repository's address can name this machine, or hold a password.
        let hash = checksum.as_deref().or(source.rsplit_once('#').map(|(_, commit)| commit)).unwrap_or_default();
        let text = format!("{version} {}", hash.get(..HASH_DIGITS).unwrap_or(hash));
        all.entry(name).or_default().locked.push(text.trim_end().into());
    }
    let finish = |(name, mut dependency): (&str, Dependency)| {
        for list in [&mut dependency.versions, &mut dependency.crates, &mut dependency.links, &mut dependency.locked] {
            list.sort();
            list.dedup();
        }
        let direct = members.iter().flat_map(|member| &member.dependencies).any(|named| named.name == name);
        Dependency { name: name.into(), direct, ..dependency }
    };
    all.into_iter().map(finish).collect()
}

pub fn folders(built: &Built) -> BTreeMap<String, PathBuf> {
    let folder = |artifact: &Artifact| {
        let (name, version) = name_and_version(&artifact.package_id);
        Some((format!("{name}-{version}"), artifact.manifest_path.parent()?.into()))
    };
    built.artifacts.iter().filter(|artifact| !is_local(&artifact.package_id)).filter_map(folder).collect()
}

/// Where the wrapper's notes on the build scripts and macros should be.
pub fn notes(built: &Built) -> Vec<PathBuf> {
    let is_program = |artifact: &&Artifact| {
        checked(artifact).is_none()
            && [TargetKind::CustomBuild, TargetKind::ProcMacro].into_iter().any(|kind| artifact.target.is_kind(kind))
    };
    let note = |artifact: &Artifact| {
        let output = artifact.filenames.first()?.as_std_path();
        // A build script has a folder to itself, and cargo lists a link to it that lacks its hash.
        let beside = || {
            let mut files = output.parent()?.read_dir().ok()?.flatten().map(|entry| entry.path());
            files.find(|file| file.extension().is_some_and(|extension| extension == host::EXTENSION))
        };
        artifact.target.is_custom_build().then(beside).flatten().or_else(|| Some(host::note_for(output)))
    };
    built.artifacts.iter().filter(is_program).filter_map(note).collect()
}
