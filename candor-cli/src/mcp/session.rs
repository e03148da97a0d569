//! What the server keeps between calls, for as long as it still stands.

use std::path::Path;

use candor_core::query::QueryError;
use candor_core::store;
use serde_json::Value;

use crate::args::Source;
use crate::failure::Failure;
use crate::frontend::Listener;
use crate::live::{self, Held};
use crate::project::Project;

/// A broken crate can have thousands of errors, and the first few are the ones to mend.
const LONGEST_ERROR: usize = 5000;

pub struct Session {
    source: Source,
    listener: Listener,
    held: Option<Held>,
    /// The last comparison of `held`, with a hash of the baseline's files.
    comparison: Option<(Option<u64>, Value)>,
}

impl Session {
    pub fn new(source: Source, listener: Listener) -> Session {
        Session { source, listener, held: None, comparison: None }
    }

    /// The code as it is now.
    pub fn current(&mut self) -> Result<&Held, Failure> {
        self.refresh().map(|held| &*self.held.insert(held))
    }

    /// The code as it is now, with the paths traced that `wanted` finds the need for.
    pub fn tracing(&mut self, wanted: impl FnOnce(&Held) -> Result<Vec<String>, Failure>) -> Result<&Held, Failure> {
        self.traced(wanted).map(|held| &*held)
    }

    fn traced(&mut self, wanted: impl FnOnce(&Held) -> Result<Vec<String>, Failure>) -> Result<&mut Held, Failure> {
        let mut held = self.refresh()?;
        let targets = match wanted(&held) {
            Ok(targets) => targets,
            Err(failure) => {
                self.held = Some(held);
                return Err(failure);
            }
        };
        let lacks_trace = held.builds().any(|build| !build.loaded.analysis.traces().has_all(&targets));
        // The builds that are loaded later need them too.
        held.project.targets = targets;
        if held.loaded.sources.is_some() && lacks_trace {
            self.comparison = None;
            held = Held::load(held.project)?;
        }
        Ok(self.held.insert(held))
    }

    /// The same, with every build that a gate must judge.
    pub fn for_gate(&mut self, wanted: impl FnOnce(&Held) -> Result<Vec<String>, Failure>) -> Result<&Held, Failure> {
        let held = self.traced(wanted)?;
        held.load_other_builds().map(|()| &*held)
    }

    /// The code as it is now, and what `compare` makes of it beside a baseline or a revision.
    pub fn compared(
        &mut self,
        prefix: Option<&Path>,
        against: Option<&str>,
        compare: impl FnOnce(&Held) -> Result<Value, Failure>,
    ) -> Result<(&Held, &Value), Failure> {
        let held = self.refresh()?;
        let held = &*self.held.insert(held);
        // A revision's name may come to mean another commit, so its comparison is never reused.
        let key = against.is_none().then(|| baseline_hash(held, prefix)).transpose()?;
        let kept = self.comparison.take().filter(|(known, _)| key.is_some() && *known == key);
        let answer = kept.map_or_else(|| compare(held), |(_, kept)| Ok(kept))?;
        Ok((held, &self.comparison.insert((key, answer)).1))
    }

    fn refresh(&mut self) -> Result<Held, Failure> {
        if let Some(held) = self.held.take().filter(Held::is_reusable) {
            return Ok(held);
        }
        self.comparison = None;
        let mut project = Project::of_source(self.source.clone())?;
        project.listener = Some(self.listener.clone());
        Held::load(project)
    }
}

fn baseline_hash(Held { project, loaded, .. }: &Held, prefix: Option<&Path>) -> Result<u64, Failure> {
    let locator = project.compared_locator(prefix, &loaded.root);
    let (prefix, reports) = store::locate(&locator)?;
    if reports.is_empty() {
        return Err(Failure::message(format!(
            "there is no baseline at {}. Pass a git revision, as in {{\"against\": \"HEAD\"}}, \
             or record one with `cargo candor snapshot`",
            locator.display()
        )));
    }
    let dependencies = [store::under(&prefix, "dependencies.json"), locator.with_extension("dependencies.json")];
    Ok(live::fingerprint(reports.into_iter().flat_map(|report| [store::sidecar(&report), report]).chain(dependencies)))
}

/// A failure in words for an agent, with what to do next.
pub fn explain(failure: &Failure) -> String {
    let mut text = failure.refusal().reason;
    if let Some((end, _)) = text.char_indices().nth(LONGEST_ERROR) {
        text.replace_range(text[..end].rfind('\n').unwrap_or(end).., "\n(cut short)");
    }
    let advice = match failure {
        Failure::Compile(_) => {
            "Cargo could not compile the project, so there is no answer. Fix this and call again.\n\n"
        }
        Failure::Lines { .. } => "Fix this file and call again.\n",
        _ => "",
    };
    let hint = match failure {
        Failure::Query(QueryError::NoSuchFunction { .. }) => {
            "\nName a function as `module::function` or `Type::method`; any part of a name also works. \
             Tests, and code that `cfg` removes, are not analysed. \
             A dependency's function is known only to candor_callers."
        }
        Failure::Query(QueryError::NoSuchScope { .. }) => {
            "\nA scope is a module path. Leave it out for the whole project."
        }
        _ => "",
    };
    [advice, &text, hint].concat()
}
