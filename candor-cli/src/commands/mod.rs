//! What each verb loads, asks and prints.

mod advise;
pub mod compare;
mod enforce;
pub mod hook;
mod integrate;
mod look;
mod review;
mod supply;
mod watch;

use candor_core::Analysis;
use candor_core::gate::Outcome;
use serde::Serialize;

pub use self::integrate::print_guide;
use crate::args::{Style, Verb};
use crate::failure::Failure;
use crate::output::{self, Page};
use crate::project::Project;
use crate::render::{self, Render};
use crate::sinks::Sinks;

pub fn run(verb: Verb, sinks: &mut Sinks) -> Result<Outcome, Failure> {
    match verb {
        Verb::Look(verb) => look::run(verb).map(|()| Outcome::Passed),
        Verb::Compare(verb) => compare::run(verb),
        Verb::Enforce(verb) => enforce::run(verb, sinks),
        Verb::Advise(verb) => advise::run(verb),
        Verb::Supply(verb) => supply::run(verb),
        Verb::Integrate(verb) => integrate::run(verb).map(|()| Outcome::Passed),
    }
}

/// Says which of several builds an answer is about.
fn note_build(project: &Project) {
    if let Some(build) = project.build.as_ref().filter(|_| project.reports.is_none()) {
        output::note(format!("this is about the build `{}`", build.name));
    }
}

/// Prints an answer as JSON or as text, which carry the same caveats.
fn answer(style: Style, analysis: &Analysis, value: &(impl Serialize + Render)) -> Result<(), Failure> {
    if style.json {
        return output::json(value);
    }
    let mut page = Page::new(style.limit);
    value.render(&mut page);
    render::caveats(&mut page, "This answer", analysis.caveats());
    page.print()
}
