//! A future runs at most once, as does the closure of `Option::map`, so each is charged where it is made. Polling or dropping it there adds nothing.

use candor_core::EdgeKind;

use super::expansion::{Arguments, CallSite};
use super::frame::Frame;
use crate::link::index::{Body, Def, Sym};
use crate::link::traits;
use crate::read::mir::{Operand, Rvalue, Statement, closure_spans, last_name};
use crate::read::strings::Str;
use crate::term::Term;

/// The functions that run a future to its end. `.await` calls the first.
const RUNNERS: [&str; 4] = ["into_future", "block_on", "spawn", "spawn_local"];

/// How the paths start, or end, of functions that run the `FnOnce` that they are given.
const COMBINATORS: [&str; 3] = ["std::option::Option::<", "std::result::Result::<", "core::bool::"];
const CALLERS: [&str; 5] = ["spawn_blocking", "block_in_place", "block", "transaction", "interact"];

/// How a body comes to be charged with a closure or async body that is written in it.
pub fn site_of<'t>(closure: Body<'t>, site: CallSite<'t>) -> CallSite<'t> {
    let Some(maker) = closure.parent else { return site };
    if maker.text(maker.mir.signature[0]).starts_with("{async fn body") {
        return site.as_kind(EdgeKind::Call);
    }
    if let Some(call) = call_that_runs(maker, closure) {
        return site.as_kind(EdgeKind::Call).with(Arguments::Of(call));
    }
    if !closure.is_async() || !is_run_by(maker, closure) {
        return site;
    }
    match maker.builds(closure).max_by_key(|built| built.in_loop) {
        Some(built) => site.as_kind(EdgeKind::Call).with(Arguments::Of(built)),
        None => site,
    }
}

/// The one call that a closure is given to, if that runs it at most once. Such a closure takes itself by value.
fn call_that_runs<'t>(maker: Body<'t>, closure: Body<'t>) -> Option<&'t Statement> {
    let own = closure.text(*closure.mir.signature.get(1)?);
    let span = closure.span_name().filter(|_| own.starts_with("{closure@"))?;
    let mentions = |printed: Str| closure_spans(maker.text(printed)).any(|other| other == span);
    let is_given = |operand: &Operand| match operand {
        Operand::Place(place) => maker.text(place.ty) == own,
        Operand::Empty(ty) => maker.text(*ty) == own,
        _ => false,
    };
    let runs_once = |callee: &str| {
        COMBINATORS.iter().any(|start| callee.starts_with(start)) || CALLERS.contains(&last_name(callee))
    };
    maker.mir.calls.iter().find(|(callee, _)| mentions(*callee) && runs_once(maker.text(*callee)))?;
    let mut takers =
        maker.statements().iter().filter(|it| !matches!(it.value, Rvalue::Use(_)) && it.value.operands().any(is_given));
    let call = takers.next().filter(|_| takers.next().is_none())?;
    matches!(call.value, Rvalue::Call(Operand::Item(callee), _) if runs_once(maker.text(callee))).then_some(call)
}

/// Whether an async block is awaited or spawned on the spot, or is its maker's result as the body of an `async fn` is.
fn is_run_by(maker: Body<'_>, block: Body<'_>) -> bool {
    let mentions = |printed: Str| closure_spans(maker.text(printed)).any(|span| Some(span) == block.span_name());
    let result = maker.mir.signature[0];
    let is_boxed = |ty: Str| ty == result && maker.text(ty).contains("Future<");
    let runs = |(callee, ty): &(Str, Str)| RUNNERS.contains(&last_name(maker.text(*callee))) || is_boxed(*ty);
    mentions(result)
        || maker.mir.coercions.iter().any(|(from, to)| mentions(*from) && is_boxed(*to))
        || maker.mir.calls.iter().any(|call| mentions(call.0) && runs(call))
}

/// Whether a symbol only polls or drops a future that has been charged in full.
pub fn is_started<'t>(frame: &Frame<'_, 't>, sym: Sym<'t>, path: Term<'t>) -> bool {
    let Some(future) = traits::dropped(path) else { return frame.started.contains(&sym.id) };
    let definitions = frame.index.definitions;
    // With `panic = "abort"`, a body has no code to drop what it holds across an `await` and then gives away.
    let body_drops_as_much = |(glue, body): (Def<'t>, Def<'t>)| {
        !glue.definition.damaged
            && glue.calls().all(|called| frame.session.skips(called) || body.calls().any(|own| own.id == called.id))
    };
    frame.started.contains(&future.id)
        && definitions.with_id(sym.id).zip(definitions.with_id(future.id)).is_some_and(body_drops_as_much)
}

/// Whether a closure is one that `join!` or `select!` polls its maker's futures in, and that goes nowhere else.
pub fn is_joined(closure: Body<'_>) -> bool {
    let Some(maker) = closure.parent.filter(|maker| maker.is_async()) else { return false };
    let is_given_to = |name: &str| {
        let mut callees = maker.mir.calls.iter().map(|(callee, _)| maker.text(*callee));
        callees
            .any(|callee| last_name(callee) == name && closure_spans(callee).any(|it| Some(it) == closure.span_name()))
    };
    is_given_to("poll_fn") && is_given_to("into_future")
}
