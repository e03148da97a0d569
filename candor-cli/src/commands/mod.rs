//! What each verb loads, asks and prints.

mod advise;
mod compare;
mod enforce;
mod look;
mod supply;

use candor_core::gate::Outcome;
use candor_core::{Analysis, schema};
use serde::Serialize;

use crate::args::{Style, Verb};
use crate::failure::Failure;
use crate::output::{self, Page};
use crate::render::{self, Render};
use crate::sinks::Sinks;

pub fn run(verb: Verb, sinks: &mut Sinks) -> Result<Outcome, Failure> {
    match verb {
        Verb::Look(verb) => look::run(verb).map(|()| Outcome::Passed),
        Verb::Compare(verb) => compare::run(verb),
        Verb::Enforce(verb) => enforce::run(verb, sinks),
        Verb::Advise(verb) => advise::run(verb),
        Verb::Supply(verb) => supply::run(verb),
        Verb::Schema { name } => print_schema(name.as_deref()).map(|()| Outcome::Passed),
    }
}

fn print_schema(name: Option<&str>) -> Result<(), Failure> {
    if let Some(schema) = name.and_then(schema::get) {
        return output::json(&schema);
    }
    let mut page = Page::new(None);
    schema::names().for_each(|name| page.line(name));
    page.print()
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
