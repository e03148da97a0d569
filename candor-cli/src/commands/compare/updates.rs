//! A baseline's record of the dependencies: writing it, and setting today's beside it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use candor_core::store;
use candor_core::supply::{Dependency, Gain, Record, Stage, Supply};

use crate::failure::Failure;
use crate::files::Batch;
use crate::project::Loaded;
use crate::{frontend, output};

/// What dependencies did, and those of today's build scripts and macros that may differ.
#[derive(Default)]
pub struct Updates(Option<(Record, Vec<Stage>)>);

fn path(baseline: &Path) -> Result<PathBuf, Failure> {
    Ok(match store::names_one_file(baseline) {
        true => baseline.with_extension("dependencies.json"),
        false => store::under(&store::locate(baseline)?.0, "dependencies.json"),
    })
}

/// The record of a scanned program, with the build scripts and macros that are made from a `wanted` package.
fn record(loaded: &Loaded, wanted: impl Fn(&str) -> bool) -> Result<Option<Record>, Failure> {
    let Some(inventory) = loaded.inventory() else { return Ok(None) };
    let stages = frontend::stages(inventory, |_, part| wanted(part))?;
    Ok(Some(Supply::new(&loaded.analysis, &inventory.dependencies, &stages).record()))
}

/// Adds the record to a baseline's files.
pub fn add_record(batch: &mut Batch, loaded: &Loaded, baseline: &Path) -> Result<(), Failure> {
    record(loaded, |_| true)?.map_or(Ok(()), |record| batch.json(&path(baseline)?, &record))
}

fn dependencies(loaded: &Loaded) -> &[Dependency] {
    loaded.inventory().map_or(&[], |inventory| &inventory.dependencies)
}

impl Updates {
    /// Since a baseline that was stored.
    pub fn since_baseline(current: &Loaded, baseline: &Path) -> Result<Updates, Failure> {
        let path = path(baseline)?;
        if current.inventory().is_none() {
            return Ok(Updates::default());
        }
        if path.symlink_metadata().is_err() {
            if dependencies(current).iter().any(|it| !it.locked.is_empty()) {
                output::note(
                    "the baseline does not record dependencies; `cargo candor snapshot` records one that does",
                );
            }
            return Ok(Updates::default());
        }
        let record = Record::parse(&store::read(&path)?)
            .map_err(|error| Failure::message(format!("{}: {error}", path.display())))?;
        let stages = stages(current, &names(dependencies(current), |it| record.has_changed(it)))?;
        Ok(Updates(Some((record, stages))))
    }

    /// Since a revision that was just scanned.
    pub fn since_scan(current: &Loaded, earlier: &Loaded) -> Result<Updates, Failure> {
        let now: BTreeMap<_, _> = dependencies(current).iter().map(|it| (&it.name, &it.locked[..])).collect();
        let then: BTreeMap<_, _> = dependencies(earlier).iter().map(|it| (&it.name, &it.locked[..])).collect();
        let changed =
            |all, other: &BTreeMap<&String, &[String]>| names(all, |it| it.differs_from(other.get(&it.name).copied()));
        let mut differing = changed(dependencies(earlier), &now);
        // A script that has a new dependency today needs its old self to be compared with.
        let stages = stages(current, &changed(dependencies(current), &then))?;
        differing.extend(stages.iter().map(|stage| stage.package.as_str()));
        let record = record(earlier, |part| differing.contains(part))?;
        Ok(Updates(record.map(|record| (record, stages))))
    }

    pub fn gains<'a>(&'a self, current: &'a Loaded) -> Vec<Gain<'a>> {
        let gains = |(record, stages): &'a (Record, Vec<Stage>)| {
            Supply::new(&current.analysis, dependencies(current), stages).gains(record)
        };
        self.0.as_ref().map(gains).unwrap_or_default()
    }
}

fn names(all: &[Dependency], chosen: impl Fn(&Dependency) -> bool) -> BTreeSet<&str> {
    all.iter().filter(|it| chosen(it)).map(|it| it.name.as_str()).collect()
}

fn stages(loaded: &Loaded, changed: &BTreeSet<&str>) -> Result<Vec<Stage>, Failure> {
    loaded.inventory().map_or(Ok(Vec::new()), |inventory| frontend::stages(inventory, |_, part| changed.contains(part)))
}
