//! Builds a project until every crate has current facts, from a compiler that we can read.

use std::fmt::Debug;
use std::slice;
use std::time::SystemTime;

use xxhash_rust::xxh3::xxh3_64;

use crate::build::cargo::check::{Built, check, selection};
use crate::build::cargo::plan::Plan;
use crate::build::cargo::project::Project;
use crate::build::files;
use crate::build::freshness::inputs::Inputs;
use crate::build::freshness::ledger::Ledger;
use crate::build::freshness::stamp::Stamp;
use crate::build::toolchain::Toolchain;
use crate::build::units::{self, Loaded};
use crate::error::{At, Error};
use crate::options::Options;
use crate::progress::Progress;
use crate::selfcheck;

/// How often cargo is run again for crates whose facts are missing or out of date.
const MAX_BUILDS: usize = 3;

/// Compiles each program and library with the features that it gets when it is built alone.
pub fn compile_shipped(
    options: &Options,
    project: &Project,
    toolchain: &Toolchain,
    progress: &mut dyn FnMut(Progress<'_>),
) -> Result<(Built, Loaded), Error> {
    let path = project.build_dir(options).join(format!("plan-{:016x}", hash(&(&options.dir, selection(options)))));
    // Cargo finds targets by their files, so the manifests alone do not say which members are programs.
    let targets: Vec<_> = project.metadata.packages.iter().map(|package| (&package.id, &package.targets)).collect();
    let key = hash(&(targets, &options.launch, &toolchain.description));
    let stored = files::load::<(u64, Stamp, Plan)>(&path).filter(|(old, stamp, _)| *old == key && stamp.is_fresh());
    if let Some((.., plan)) = stored {
        return compile(options, &plan.builds(options), &[], project, toolchain, progress);
    }
    let started = SystemTime::now();
    let plan = match Plan::new(options, project, toolchain) {
        Ok(plan) => plan,
        // Whatever keeps cargo from resolving, a build says it better.
        Err(error) => {
            return compile(options, slice::from_ref(options), &[], project, toolchain, progress).and(Err(error));
        }
    };
    let (built, loaded) = compile(options, &plan.builds(options), &[], project, toolchain, progress)?;
    files::store(&path, &(key, Inputs::of_resolution(options, project, &built).stamp(started), plan))?;
    Ok((built, loaded))
}

fn hash(value: &impl Debug) -> u64 {
    xxh3_64(format!("{value:?}").as_bytes())
}

/// Runs cargo for each of `builds`, with `flags` beside those that it gives, until every crate has current facts.
pub fn compile(
    options: &Options,
    builds: &[Options],
    flags: &[&str],
    project: &Project,
    toolchain: &Toolchain,
    progress: &mut dyn FnMut(Progress<'_>),
) -> Result<(Built, Loaded), Error> {
    let directory = project.build_dir(options);
    let ledger = Ledger::settle(options, &directory)?;
    let mut stale = Vec::new();
    for _ in 0..MAX_BUILDS {
        let built = std::thread::scope(|scope| {
            let checking = scope.spawn(|| selfcheck::run(toolchain, &directory));
            let built = builds.iter().try_fold(Built::default(), |mut all, build| {
                all.add(check(build, flags, project, toolchain, &directory, progress)?);
                Ok(all)
            });
            checking.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(built)
        })?;
        stale = match units::load(&built, project)? {
            Ok(loaded) => return ledger.record(&built, project, &directory).map(|()| (built, loaded)),
            Err(stale) => stale,
        };
        // Cargo builds a crate again when its output is gone.
        stale.iter().try_for_each(|metadata| std::fs::remove_file(metadata).at(metadata))?;
    }
    let name = stale.first().and_then(|file| file.file_stem()).unwrap_or_default().to_string_lossy().into_owned();
    Err(Error::Output { name, why: "its facts are missing, or its source keeps changing during the scan".into() })
}
