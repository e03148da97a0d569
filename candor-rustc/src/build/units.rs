//! Loads the facts of each crate that cargo listed.

use std::path::{Path, PathBuf};

use candor_core::Package;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cargo::check::{Built, checked, is_local};
use super::cargo::project::Project;
use super::{files, release};
use crate::error::Error;
use crate::unit::{Facts, Unit};

pub struct Loaded {
    pub units: Vec<Unit>,
    pub packages: Vec<Package>,
}

/// The facts of every checked crate, or else the `.rmeta` files of those that must be built again.
///
/// Cargo judges by file times, so it can miss an edit. Facts are held to the files' contents.
pub fn load(built: &Built, project: &Project) -> Result<Result<Loaded, Vec<PathBuf>>, Error> {
    let artifacts: Vec<_> =
        built.artifacts.iter().filter_map(|artifact| Some((artifact, checked(artifact)?))).collect();
    let current = |(artifact, metadata): &(&cargo_metadata::Artifact, PathBuf)| {
        let facts: Facts = files::load(&Facts::path(metadata)).filter(Facts::has_current_format)?;
        let moved = is_local(&artifact.package_id)
            && facts.invocation.variable("CARGO_MANIFEST_DIR").map(Path::new)
                != artifact.manifest_path.parent().map(|folder| folder.as_std_path());
        let is_whole = files::hash_file(&facts.invocation.listing_path()) == facts.listing;
        (!moved
            && is_whole
            && facts.sources.iter().all(|(file, hash)| files::hash_file(file).unwrap_or_default() == *hash))
        .then_some(facts)
    };
    let loaded: Vec<_> = artifacts.par_iter().map(current).collect();
    let stale: Vec<_> = artifacts
        .iter()
        .zip(&loaded)
        .filter(|(_, facts)| facts.is_none())
        .map(|((_, metadata), _)| metadata.clone())
        .collect();
    if !stale.is_empty() {
        return Ok(Err(stale));
    }
    // A file's name has the crate's hash. Its folder can be spelt in more than one way.
    let numbers: FxHashMap<_, _> =
        artifacts.iter().enumerate().map(|(number, (_, metadata))| (metadata.file_name(), number)).collect();
    let read: FxHashSet<_> =
        loaded.iter().flatten().flat_map(|facts| &facts.sources).map(|(file, _)| file.clone()).collect();
    let (mut units, mut packages, mut folders) = (Vec::new(), Vec::new(), Vec::new());
    for ((artifact, metadata), mut facts) in artifacts.iter().zip(loaded.into_iter().flatten()) {
        let local = is_local(&artifact.package_id);
        let fault = facts.unreadable.take().or_else(|| (local != facts.parts.is_some()).then(|| "cargo and the wrapper disagree on whether it is a path package; is `-C incremental` in your rustflags?".into()));
        if let Some(why) = fault {
            // The cause may pass, as a full disk does, so the next scan compiles the crate again.
            let _ = std::fs::remove_file(metadata);
            return Err(Error::Output { name: artifact.target.name.clone(), why });
        }
        let package = artifact.manifest_path.parent().filter(|_| local).map(|folder| {
            folders.iter().position(|known| *known == folder).unwrap_or_else(|| {
                folders.push(folder);
                packages.push(project.package(facts.invocation.package(), folder.as_std_path(), &read));
                packages.len() - 1
            })
        });
        let externs = facts.invocation.externs();
        let dependencies =
            externs.filter_map(|(name, file)| Some((name.to_owned(), *numbers.get(&file.file_name())?))).collect();
        let source = artifact.package_id.repr.split('#').next().unwrap_or_default();
        let is_release = release::is_release(source, &facts.invocation);
        units.push(Unit { is_release, ..Unit::new(facts, package, dependencies) });
    }
    Ok(Ok(Loaded { units, packages }))
}
