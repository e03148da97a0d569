//! The suite as a whole: its requirements, its cases, and a run of them.

mod case;
mod engine;
mod frontend;
mod pattern;
mod results;
mod schemas;

use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use case::Case;
pub use engine::{Call, Commands, Engine};
use frontend::Frontend;
pub use results::{Outcome, Results};
use schemas::Schemas;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const PAGES: [&str; 8] =
    ["vocabulary", "report", "semantics", "policy", "diagnostics", "command-line", "queries", "differences"];

/// A file of the suite, or an engine's config, is missing or wrong.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct Error {
    path: PathBuf,
    problem: String,
}

fn at<E: ToString>(path: &Path) -> impl FnOnce(E) -> Error {
    move |problem| Error { path: path.into(), problem: problem.to_string() }
}

fn read(path: &Path) -> Result<String, Error> {
    fs::read_to_string(path).map_err(at(path))
}

fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    toml::from_str(&read(path)?).map_err(at(path))
}

fn list(dir: &Path) -> Result<Vec<PathBuf>, Error> {
    let entries = fs::read_dir(dir).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.map_err(at(dir))?;
    paths.sort();
    Ok(paths)
}

/// What a case is called, and the requirements that it checks.
#[derive(Clone, Copy, Debug)]
pub struct Label<'a> {
    pub name: &'a str,
    pub checks: &'a [String],
}

impl Label<'_> {
    fn is_extension(self) -> bool {
        self.checks.iter().any(|id| id.starts_with("EXT-"))
    }
}

pub struct Suite {
    /// Their ids, in the order of the specification.
    requirements: Vec<String>,
    cases: Vec<Case>,
    frontend: Frontend,
    inputs: Vec<PathBuf>,
    schemas: Schemas,
}

impl Suite {
    /// Loads the suite, which must cover each requirement and name no other.
    pub fn load() -> Result<Suite, Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct File {
            case: Vec<Case>,
        }

        let (root, mut requirements, mut cases) = (Path::new(ROOT), Vec::new(), Vec::new());
        for page in PAGES {
            let text = read(&root.join(format!("spec/{page}.md")))?;
            requirements
                .extend(text.lines().filter_map(|line| Some(line.strip_prefix("**")?.split_once("**")?.0.into())));
        }
        let dir = root.join("conformance-tests");
        for path in list(&dir.join("cases"))? {
            cases.extend(read_toml::<File>(&path)?.case);
        }
        let suite = Suite {
            requirements,
            cases,
            frontend: Frontend::load(&dir.join("behaviours.toml"))?,
            inputs: list(&dir.join("inputs"))?,
            schemas: Schemas::load(&root.join("schema"))?,
        };
        suite.check_coverage().map_err(at(&dir))?;
        Ok(suite)
    }

    fn check_coverage(&self) -> Result<(), String> {
        let labels = || self.cases.iter().map(Case::label).chain(self.frontend.behaviour.iter().map(|b| b.label()));
        if let Some(id) = self.requirements.iter().find(|id| !labels().any(|label| label.checks.contains(id))) {
            return Err(format!("no case checks {id}"));
        }
        let is_known = |id| self.requirements.contains(id);
        match labels().find(|label| label.checks.is_empty() || !label.checks.iter().all(is_known)) {
            Some(label) => Err(format!("`{}` must name requirements of the specification", label.name)),
            None => Ok(()),
        }
    }

    pub fn retain(&mut self, keep: impl Fn(Label<'_>) -> bool) {
        self.cases.retain(|case| keep(case.label()));
        self.frontend.behaviour.retain(|behaviour| keep(behaviour.label()));
    }

    pub fn run(&self, engine: &impl Engine) -> Results<'_> {
        let (mut outcomes, behaviours) = rayon::join(
            || self.cases.par_iter().map(|case| (case.label(), case.run(self, engine))).collect::<Vec<_>>(),
            || self.frontend.run(&self.schemas, engine),
        );
        outcomes.extend(behaviours);
        Results { requirements: &self.requirements, outcomes }
    }
}
