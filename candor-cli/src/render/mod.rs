//! Turning core's answers into text and other formats.

mod advice;
pub mod changes;
pub mod diagram;
pub mod github;
pub mod html;
pub mod markdown;
mod overview;
mod queries;
mod risk;
mod routes;
pub mod sarif;
pub mod snippet;
pub mod supply;
pub mod unseen;
pub mod verdict;

use std::collections::BTreeMap;
use std::fmt::Display;

use candor_core::{Caveats, Chain, EdgeKind, EffectList, Hop, Operation, Place};

pub use verdict::Judged;

use crate::output::{Ink, Page};

/// How many names a sentence lists before it counts the rest.
const NAMES_IN_SENTENCE: usize = 3;

/// An answer's form for a terminal.
pub trait Render {
    fn render(&self, page: &mut Page);
}

/// A number with its noun.
pub fn count(number: impl TryInto<u64> + Display + Copy, noun: &str) -> String {
    format!("{number} {noun}{}", if number.try_into().is_ok_and(|n| n == 1) { "" } else { "s" })
}

fn join(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

/// The first few of some names, and how many more there are.
fn some_of<T: Display>(items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>) -> String {
    let items = items.into_iter();
    let rest = items.len().saturating_sub(NAMES_IN_SENTENCE);
    let shown = join(items.take(NAMES_IN_SENTENCE), ", ");
    if rest == 0 { shown } else { format!("{shown} and {rest} more") }
}

fn effect(name: &str) -> String {
    if name == "Unknown" { Ink::Doubt.on(name) } else { Ink::Effect.on(name) }
}

fn effects(list: &EffectList) -> String {
    if list.is_empty() { Ink::Good.on("pure") } else { join(list.names().into_iter().map(effect), " ") }
}

fn place(place: Option<Place<'_>>) -> String {
    place.map(|place| Ink::Faint.on(place)).unwrap_or_default()
}

/// The details under a headline.
fn labelled(page: &mut Page, details: &[(&str, String)]) {
    details.iter().for_each(|(label, value)| page.line(format!("  {} {value}", Ink::Faint.on(format!("{label:<9}")))));
}

/// The API that an operation calls, with what is known of it.
fn operation(operation: &Operation<'_>) -> String {
    let mut details = Vec::from_iter(operation.access.map(|access| access.to_string()));
    details.extend((!operation.destinations.is_empty()).then(|| some_of(&operation.destinations)));
    details.extend(operation.opaque.map(|origin| format!("destination from {origin}")));
    details.extend(operation.why.map(String::from));
    details.extend(operation.inherited.then(|| "according to a report".into()));
    details.extend(operation.handed_over.then(|| "only handed over".into()));
    details.extend(operation.on_drop.then(|| "on drop".into()));
    let api = if operation.api.is_empty() { operation.effect.name() } else { operation.api };
    if details.is_empty() { api.into() } else { format!("{api} ({})", details.join(": ")) }
}

/// How a hop reaches the next, if that is not by a plain call.
fn manner(hop: &Hop<'_>) -> &'static str {
    match hop.kind {
        EdgeKind::Call => "",
        EdgeKind::Drop => " (drops)",
        EdgeKind::HandOver => " (hands over)",
        EdgeKind::Dispatch => " (indirect call)",
        EdgeKind::Message => " (triggers)",
        EdgeKind::Unwind => " (while unwinding)",
    }
}

fn hop(hop: &Hop<'_>) -> String {
    format!("{}{}", hop.name, manner(hop))
}

/// A chain as its steps, each with its place.
fn steps<'a>(chain: &Chain<'a>) -> Vec<(String, Option<Place<'a>>)> {
    let hops = chain.hops.iter().map(|step| (hop(step), step.loc));
    hops.chain(chain.operation.iter().map(|last| (operation(last), None))).collect()
}

/// The source that was left out on purpose, if there is any.
pub fn excluded(classes: &BTreeMap<&str, u64>) -> Option<String> {
    let classes: Vec<_> = classes.iter().map(|(class, &files)| format!("{class} ({})", count(files, "file"))).collect();
    (!classes.is_empty()).then(|| format!("Not analysed: {}", classes.join(", ")))
}

/// Each caveat as a sentence.
fn doubts(caveats: &Caveats) -> Vec<String> {
    let mut causes: Vec<_> =
        caveats.unanalyzed.iter().map(|file| format!("{} was not analysed: {}", file.path, file.reason)).collect();
    causes.extend(caveats.judged_nothing.iter().map(|report| format!("{report} judged no function")));
    causes.extend(caveats.no_manifest.iter().map(|report| format!("{report} does not say how much it judged")));
    causes.extend(caveats.refused.iter().map(|reason| format!("a later scan refused: {reason}")));
    causes
}

/// Says why `subject` may be short, if it may.
pub fn caveats(page: &mut Page, subject: &str, caveats: &Caveats) {
    let causes = doubts(caveats);
    page.heading(&Ink::Doubt.on(format!("{subject} is incomplete:")), causes.len());
    page.table(&causes, |cause| [cause.clone()]);
}
