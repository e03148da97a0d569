//! What the server keeps between calls, for as long as it still stands.

use std::path::Path;

use candor_core::query::QueryError;
use candor_core::{Analysis, store};

use crate::args::Source;
use crate::commands::compare;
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
    /// The last baseline read, with a hash of its files.
    baseline: Option<(u64, Analysis)>,
}

impl Session {
    pub fn new(source: Source, listener: Listener) -> Session {
        Session { source, listener, held: None, baseline: None }
    }

    /// The code as it is now.
    pub fn current(&mut self) -> Result<&Held, Failure> {
        self.refresh().map(|held| &*self.held.insert(held))
    }

    /// The code as it is now, and an earlier state of it.
    pub fn with_earlier(
        &mut self,
        prefix: Option<&Path>,
        against: Option<&str>,
    ) -> Result<(&Held, &Analysis), Failure> {
        let held = self.refresh()?;
        let held @ Held { project, loaded, .. } = &*self.held.insert(held);
        let locator = project.baseline_locator(prefix, &loaded.root);
        let reports = if against.is_some() { Vec::new() } else { store::locate(&locator)?.1 };
        if against.is_none() && reports.is_empty() {
            return Err(Failure::message(format!(
                "there is no baseline at {}. Pass a git revision, as in {{\"against\": \"HEAD\"}}, or record one with `cargo candor snapshot`",
                locator.display()
            )));
        }
        let key = live::fingerprint(reports.into_iter().flat_map(|report| [store::sidecar(&report), report]));
        let kept =
            self.baseline.take().filter(|(known, _)| *known == key && against.is_none() && !project.is_narrowed());
        let earlier = kept.map_or_else(|| compare::baseline(project, loaded, prefix, against), |(_, kept)| Ok(kept))?;
        Ok((held, &self.baseline.insert((key, earlier)).1))
    }

    fn refresh(&mut self) -> Result<Held, Failure> {
        if let Some(held) = self.held.take().filter(Held::is_current) {
            return Ok(held);
        }
        let mut project = Project::of_source(self.source.clone())?;
        project.listener = Some(self.listener.clone());
        Held::load(project)
    }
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
             A dependency's function is known only to candor_callers, and only if the project calls it."
        }
        Failure::Query(QueryError::NoSuchScope { .. }) => {
            "\nA scope is a module path. Leave it out for the whole project."
        }
        _ => "",
    };
    [advice, &text, hint].concat()
}
