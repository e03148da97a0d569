//! Builds a project until every crate has current facts, from a compiler that we can read.

use crate::build::cargo::check::{Built, check};
use crate::build::cargo::project::Project;
use crate::build::freshness::ledger::Ledger;
use crate::build::toolchain::Toolchain;
use crate::build::units::{self, Loaded};
use crate::error::{At, Error};
use crate::options::Options;
use crate::progress::Progress;
use crate::selfcheck;

/// How often cargo is run again for crates whose facts are missing or out of date.
const MAX_BUILDS: usize = 3;

/// Runs cargo, with `flags` beside those that the options give, until every crate has current facts.
pub fn compile(
    options: &Options,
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
            let built = check(options, flags, toolchain, &directory, progress);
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
