//! Words for what a function does with the code that it is handed.
//!
//! The guard judges a function by all that it reaches once it has a new word. So `audit.send()` beside
//! `mail.send()` needs a word of its own. Inputs go by position, which a new name leaves as it is.

use rustc_hash::FxHashMap;

use crate::link::index::{Body, View};
use crate::link::traits;
use crate::read::mir::{Operand, Place, Rvalue, Step};
use crate::term::{FnPath, Term};

/// How many assignments a value is followed back through. It also ends a loop's circle.
const HOPS: usize = 16;

/// The word for a method of an input's type: `send`, or `send:2` if that is the second type parameter.
pub fn of_type<'t>(view: &View<'t>, body: Body<'t>, path: Term<'t>) -> String {
    let own = FnPath::innermost(path).and_then(|function| function.own());
    match own.and_then(|own| view.parameters(body).iter().position(|it| own.any(|part| part == *it))) {
        Some(at) if at > 0 => format!("{}:{}", path.last(), at + 1),
        _ => path.last().into(),
    }
}

/// A word for each input that a call takes or runs: `send@1.2`, for the third field of the first parameter.
pub fn of_values<'t>(view: &View<'t>, body: Body<'t>, is_input: impl Fn(Term<'t>) -> bool) -> Vec<String> {
    let sources = sources(body);
    // Each closure numbers its captures from the start.
    let closure = if body.is_closure() { body.name() } else { "" }.trim_matches(|c: char| !c.is_ascii_digit());
    let closure = if closure.is_empty() { String::new() } else { format!("{closure}/") };
    let mut words = Vec::new();
    for statement in body.statements() {
        let Rvalue::Call(callee, arguments) = &statement.value else { continue };
        let path = if let Operand::Item(path) = callee { Some(view.path(body, *path)) } else { None };
        if path.and_then(FnPath::innermost).and_then(|it| it.of_trait()).is_some_and(traits::is_inert) {
            continue;
        }
        let inputs = [callee].into_iter().chain(arguments).filter_map(place);
        let origins =
            inputs.filter(|it| is_input(view.place_type(body, it))).filter_map(|it| origin(body, &sources, it));
        words.extend(origins.map(|origin| format!("{}@{closure}{origin}", path.map_or("call", |it| it.last()))));
    }
    words
}

fn place(operand: &Operand) -> Option<&Place> {
    if let Operand::Place(place) = operand { Some(place) } else { None }
}

/// Where each local first gets its value. A call's result is taken to come from its receiver, as with `lock()`.
fn sources(body: Body<'_>) -> FxHashMap<u32, &Place> {
    let mut sources = FxHashMap::default();
    for statement in body.statements().iter().filter(|statement| statement.into.steps.is_empty()) {
        let source = match &statement.value {
            Rvalue::Use(operand) | Rvalue::Coerce(operand, _) => place(operand),
            Rvalue::BorrowMut(source) => Some(source),
            Rvalue::Call(_, arguments) => arguments.first().and_then(place),
            _ => None,
        };
        if let Some(source) = source {
            sources.entry(statement.into.local).or_insert(source);
        }
    }
    sources
}

/// The parameter that a place comes from, and the fields that lead there.
fn origin<'t>(body: Body<'t>, sources: &FxHashMap<u32, &'t Place>, start: &'t Place) -> Option<String> {
    let is_parameter = |place: &Place| (1..body.mir.signature.len() as u32).contains(&place.local);
    let back = |place: &&'t Place| sources.get(&place.local).copied().filter(|_| !is_parameter(place));
    let chain: Vec<_> = std::iter::successors(Some(start), back).take(HOPS).collect();
    let parameter = chain.last().filter(|place| is_parameter(place))?.local;
    let steps = chain.iter().rev().flat_map(|place| &place.steps);
    let fields = steps.filter_map(|step| if let Step::Field(number) = step { Some(*number) } else { None });
    Some([parameter].into_iter().chain(fields).map(|number| number.to_string()).collect::<Vec<_>>().join("."))
}
