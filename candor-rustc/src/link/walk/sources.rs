//! Keeps the `source` that thiserror or snafu derives for one error apart from every other error's code.
//!
//! ```text
//! Error::Io(inner) => Some(inner.as_dyn_error()),
//! Error::Transparent(inner) => inner.as_dyn_error().source(),
//! ```

use candor_core::EdgeKind;

use super::expansion::CallSite;
use super::frame::Frame;
use crate::link::ids::Owner;
use crate::link::index::Index;
use crate::link::values::Locals;
use crate::read::mir::{Operand, Rvalue, last_name};
use crate::term::{FnPath, Kind, Term};

/// The hidden methods that turn any error into a `&dyn Error`, and call nothing.
const LENDERS: [&str; 2] = ["as_dyn_error", "as_error_source"];

pub fn is_lender<'t>(index: Index<'t>, path: Term<'t>) -> bool {
    let of_trait = || FnPath::innermost(path)?.of_trait();
    LENDERS.contains(&path.last()) && of_trait().is_some_and(|it| index.crates.owner(it) != Owner::Workspace)
}

/// Whether a `dyn` receiver is lent from a concrete error, whose vtable the body has then been charged with.
pub fn is_concrete<'t>(frame: &Frame<'_, 't>, receiver: &'t Operand) -> bool {
    let Some(flow) = &frame.flow else { return false };
    let lends_concrete = |value: &Rvalue| {
        let Rvalue::Call(Operand::Item(callee), _) = value else { return false };
        let callee = frame.index.workspace.path(flow.body, *callee);
        let own = FnPath::innermost(callee).and_then(|function| function.own());
        is_lender(frame.index, callee) && own.is_some_and(|own| own.base().kind == Kind::Type)
    };
    flow.assignments(receiver).is_some_and(|all| all.iter().all(|statement| lends_concrete(&statement.value)))
}

/// Whether a call is from a derived `source` to that of any error. It gives the result back, and shows nothing of it.
pub fn only_finds_source(frame: &Frame<'_, '_>, site: CallSite<'_>) -> bool {
    let is_derived = || {
        let body = frame.body().filter(|body| body.name() == "source");
        body.is_some_and(|body| {
            body.mir.calls.iter().any(|(callee, _)| LENDERS.contains(&last_name(body.text(*callee))))
        })
    };
    site.kind == EdgeKind::Dispatch && (frame.context.only_finds_source || is_derived())
}
