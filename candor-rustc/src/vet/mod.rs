//! Surveys one crate, which need not be trusted.
//!
//! This process [`fetch`]es, which runs none of the crate's code. A [`worker`] process then enters
//! the [`sandbox`] and builds. All that comes back from it is data.

mod coverage;
mod fetch;
mod folder;
mod limits;
mod options;
mod process;
mod sandbox;
mod worker;

use std::collections::BTreeMap;
use std::path::PathBuf;

use candor_core::supply::{Gap, GapKind, Survey};
use candor_core::{Analysis, GraphBuilder, mask_secrets};

pub use options::{Subject, VetOptions};
pub use worker::{before_it_runs, run_if_worker};

use crate::error::Error;
use crate::paths::is_under;
use crate::progress::Progress;
use crate::supply::stages;
use fetch::{Fetched, Scratch};
use folder::Folder;
use process::Ending;
use worker::{Findings, Job};

/// How much of a line of source, and how many lines of a failed build's output, a ledger quotes.
const QUOTED_CHARACTERS: usize = 200;
const QUOTED_LINES: usize = 30;

/// Fetches and builds a crate in a scratch folder, and says all that it can do.
///
/// Its library and tests are never run. A build that fails or hits a limit gives a partial survey.
///
/// # Errors
///
/// If the crate cannot be fetched, or a sandbox is asked for and this system has none.
pub fn vet(subject: &Subject, options: &VetOptions, progress: &mut dyn FnMut(Progress<'_>)) -> Result<Survey, Error> {
    if options.sandbox {
        sandbox::check().map_err(Error::NoSandbox)?;
    }
    let folder = Folder::new()?;
    let scratch = Scratch(folder.path().into());
    let fetched = fetch::fetch(subject, options, &scratch)?;
    let job = Job::new(&fetched, &scratch, options)?;
    let ending = process::run(&job, options.deadline, progress)?;
    let findings = match ending {
        Ending::Exited => job.findings()?.map_err(|why| limits::explain(job.limits, why)),
        Ending::Stopped(why) => Err(why),
        Ending::TimedOut => Err(format!("the build did not end within {} s", options.deadline.as_secs_f32())),
    };
    let Fetched { package, features, .. } = &fetched;
    let (native, mut gaps) = coverage::of_package(package, features);
    let mut survey = Survey {
        name: package.name.to_string(),
        version: package.version.to_string(),
        features: features.clone(),
        program: Analysis::solve(GraphBuilder::new().finish()?),
        public: Vec::new(),
        dependencies: Vec::new(),
        stages: stages::stored(&job.replay())?,
        native,
        gaps: Vec::new(),
        lines: BTreeMap::new(),
    };
    match findings {
        Ok(Findings { packed, dependencies, native, gaps: more }) => {
            (survey.program, survey.public) = packed.open()?;
            survey.dependencies = dependencies;
            survey.native.extend(native);
            gaps.extend(more);
        }
        Err(why) => gaps.push(failure(&why, &scratch)),
    }
    survey.gaps = gaps;
    survey.lines = quote(&survey, &fetched, &scratch);
    Ok(survey)
}

fn failure(why: &str, scratch: &Scratch) -> Gap {
    let why = why.replace(&*scratch.0.to_string_lossy(), "<scratch>");
    let (what, output) = why.split_once('\n').unwrap_or((&why, ""));
    let lines: Vec<String> = output.lines().filter(|line| !line.trim().is_empty()).map(shorten).collect();
    let items = lines[lines.len().saturating_sub(QUOTED_LINES)..].to_vec();
    Gap { kind: GapKind::Build, what: format!("{what}, so only the code that had been compiled was read"), items }
}

fn shorten(line: &str) -> String {
    mask_secrets(line).chars().take(QUOTED_CHARACTERS).collect()
}

/// The names come from the sandbox, so no file is read that it could not have read itself.
fn quote(survey: &Survey, fetched: &Fetched, scratch: &Scratch) -> BTreeMap<(String, u32), String> {
    let allowed: Vec<PathBuf> = fetched.sources.iter().cloned().chain([scratch.vendor()]).collect();
    let read = |file: &str| {
        let mut paths = [fetched.folder(), &scratch.vendor()].map(|base| base.join(file).canonicalize()).into_iter();
        let path = paths.find_map(Result::ok).filter(|path| path.is_file() && is_under(path, &allowed))?;
        std::fs::read_to_string(path).ok().map(|text| text.lines().map(|line| shorten(line.trim())).collect())
    };
    let mut files: BTreeMap<String, Option<Vec<String>>> = BTreeMap::new();
    let line = |(file, number): (String, u32)| {
        let lines = files.entry(file.clone()).or_insert_with(|| read(&file)).as_ref()?;
        Some(((file, number), lines.get(number.checked_sub(1)? as usize)?.clone()))
    };
    survey.places().into_iter().filter_map(line).collect()
}
