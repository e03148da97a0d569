//! Links code that is not the user's, such as a build script, and keeps the graph.

use std::path::{Path, PathBuf};

use candor_core::supply::{Stage, When};
use candor_core::{Analysis, CallGraph, Package};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::build::replay::{Program, Replay};
use crate::build::{files, store};
use crate::error::Error;
use crate::link::{Linked, Setting};
use crate::linkage::link_build;
use crate::models::Models;
use crate::unit::Unit;

const STAGE_EXTENSION: &str = "stage";

/// A graph with its public functions, as it is stored.
#[derive(Serialize, Deserialize)]
pub struct Packed {
    public: Vec<usize>,
    #[serde(with = "serde_bytes")]
    graph: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
struct StoredStage {
    key: u64,
    package: String,
    when: When,
    packed: Packed,
}

pub fn analyse(replay: &Replay, program: &Program) -> Result<Stage, Error> {
    let path = replay.folder().join(format!("{}.{STAGE_EXTENSION}", program.invocation().stem()));
    let key = xxh3_64(format!("{:?}", (store::ENGINE, &replay.root, program.key())).as_bytes());
    if let Some(stored) = files::load::<StoredStage>(&path).filter(|stored| stored.key == key) {
        return stored.open();
    }
    let package = program.package().to_owned();
    let packed = pack(replay, &mut replay.units(program)?, &[Package::new(&package, "")])?;
    let is_macro = program.invocation().is_macro();
    let stored = StoredStage { key, package, when: if is_macro { When::Macro } else { When::Build }, packed };
    files::store(&path, &stored)?;
    stored.open()
}

/// Every stage that has been analysed here.
pub fn stored(replay: &Replay) -> Result<Vec<Stage>, Error> {
    let mut files: Vec<_> = replay.folder().read_dir().into_iter().flatten().flatten().map(|it| it.path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == STAGE_EXTENSION));
    files.sort();
    let open = |file: &PathBuf| files::load::<StoredStage>(file).ok_or_else(|| damaged(file))?.open();
    let mut stages: Vec<Stage> = files.iter().map(open).collect::<Result<_, _>>()?;
    stages.sort_by(|a, b| (&a.package, a.when).cmp(&(&b.package, b.when)));
    Ok(stages)
}

/// Links code that is not the user's, so that neither its annotations nor the user's rules apply.
pub fn pack(replay: &Replay, units: &mut [Unit], packages: &[Package]) -> Result<Packed, Error> {
    let models = Models::new(None)?;
    let Linked { graph, public, .. } =
        link_build(units, &Setting::plain(packages, &replay.root, &models), replay.stable)?;
    Ok(Packed { public: public.into_iter().map(|function| function.index()).collect(), graph: graph.to_bytes() })
}

pub fn damaged(file: &Path) -> Error {
    Error::Output {
        name: file.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        why: "it is damaged".into(),
    }
}

impl Packed {
    pub fn open(self) -> Result<(Analysis, Vec<usize>), Error> {
        Ok((Analysis::solve(CallGraph::from_bytes(&self.graph)?), self.public))
    }
}

impl StoredStage {
    fn open(self) -> Result<Stage, Error> {
        let (analysis, entries) = self.packed.open()?;
        Ok(Stage { package: self.package, when: self.when, analysis, entries })
    }
}
