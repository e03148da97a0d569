//! Questions about an [`Analysis`](crate::Analysis). Each is a function that returns a
//! serialisable value, whose JSON is the answer's wire form.

mod blindspots;
mod callers;
mod chains;
mod explain;
mod line;
mod overview;
mod risk;
mod routes;
mod rows;

pub use blindspots::*;
pub use callers::*;
pub use chains::*;
pub use explain::*;
pub use overview::*;
pub use risk::*;
pub use routes::*;
pub use rows::*;

use crate::ParseEffectError;

const CANDIDATES_SHOWN: usize = 10;

/// Why a question has no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum QueryError {
    /// No function has this name.
    #[error("no function matches `{name}`{}{}",
        if *pure_unlisted { " (without its callgraph, a report lists no pure function)" } else { "" },
        listing("; did you mean", suggestions))]
    NoSuchFunction {
        /// The name as given.
        name: String,
        /// Names that look like it.
        suggestions: Vec<String>,
        /// Whether it may be a pure function that the reports leave out.
        pure_unlisted: bool,
    },
    /// The question is about one function, and the name matches several.
    #[error("`{name}` matches {} functions{}", candidates.len(), listing("; name one of", candidates))]
    Ambiguous {
        /// The name as given.
        name: String,
        /// What it matches.
        candidates: Vec<String>,
    },
    /// A scope holds no function.
    #[error("no function lies in `{scope}`{}", listing("; did you mean", suggestion.as_slice()))]
    NoSuchScope {
        /// The scope as given.
        scope: String,
        /// A scope that looks like it.
        suggestion: Option<String>,
    },
    /// A word names no effect.
    #[error(transparent)]
    Effect(#[from] ParseEffectError),
    /// The question is about calls that only a sidecar lists.
    #[error("this needs the call graph, and a report has no `.callgraph.json` beside it")]
    NoCallgraph,
    /// The question is about values, which only a program shows.
    #[error("reports do not say where values come from; ask this of the code instead")]
    NoFlows,
    /// The question is about routes, which only a program shows.
    #[error("reports do not hold routes; ask this of the code instead")]
    NoRoutes,
    /// No route has this method and path.
    #[error("there is no route `{name}`; {advice}")]
    UnknownRoute {
        /// The route as given.
        name: String,
        /// What to try instead.
        advice: String,
    },
    /// A place names no line of the code.
    #[error("cannot find `{place}`: {why}")]
    NoSuchLine {
        /// The place as given.
        place: String,
        /// What is wrong with it.
        why: String,
    },
    /// A scope holds no route.
    #[error("no route lies in `{scope}`; write a scope of routes as `/orders` or `GET:/orders`")]
    NoSuchRoute {
        /// The scope as given.
        scope: String,
    },
}

fn listing(lead: &str, names: &[String]) -> String {
    if names.is_empty() {
        return String::new();
    }
    let mut text = format!("{lead}:");
    text.extend(names.iter().take(CANDIDATES_SHOWN).map(|name| format!("\n  {name}")));
    if names.len() > CANDIDATES_SHOWN {
        text += &format!("\n  and {} more", names.len() - CANDIDATES_SHOWN);
    }
    text
}
