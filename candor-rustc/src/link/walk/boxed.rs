//! Tells the boxed futures that a body or its callees make, as in `repo.save().await`, from any other of their type.
//!
//! Their makers have been charged with them, so polling or dropping them adds nothing. Values are read with
//! nothing known of the parameters, or a caller's future would pass for the body's own.

use candor_core::Effect;

use super::frame::Frame;
use super::futures::is_joined;
use crate::link::ids::Owner;
use crate::link::index::{Body, Def};
use crate::link::traits;
use crate::link::types::{alike, future_behind, is_boxed_future, is_dyn_future};
use crate::link::values::{Atom, Flow, Value, either, places_read};
use crate::read::mir::{Operand, Place, Rvalue, Statement};
use crate::term::{FnPath, Kind, Term, holds};

/// Whether these polls or drops are of the body's own boxed futures.
pub fn is_own<'t>(frame: &Frame<'_, 't>, statements: &[&'t Statement]) -> bool {
    let Some(body) = frame.own_flow().map(|flow| flow.body) else { return false };
    let flow = frame.session.dataflow.flow(body, &[]);
    let subject = |statement: &&'t Statement| places_read(statement).next().unwrap_or(&statement.into);
    let mut places: Vec<_> = statements.iter().map(subject).collect();
    places.retain(|place| flow.place_type(place).holds(holds::INDIRECT | holds::PARAM));
    !places.is_empty() && places.iter().all(|place| is_made(&flow, place))
}

/// The id of `Future`, if every `dyn Future` in an instance is its own. So it is in `timeout(limit, repo.save()).await`,
/// although the value is not followed through `timeout`.
pub fn own_trait<'t>(frame: &Frame<'_, 't>, def: Def<'t>) -> Option<u64> {
    let is_plain = |body: &Body<'t>| body.mir.has_indirect && frame.path.is_some_and(|path| !has_future(path));
    let body = frame.body().filter(is_plain)?;
    future_trait(frame, def).filter(|_| has_only_own(frame, body))
}

/// The same for an async block, as its maker runs it. So it is in `let user = find(); async move { user.await }`.
pub fn captured_trait<'t>(frame: &Frame<'_, 't>, def: Def<'t>, block: Body<'t>) -> Option<u64> {
    let maker =
        frame.body().filter(|_| block.is_async() && block.mir.has_indirect && !frame.path.is_none_or(has_future))?;
    let outer = frame.session.dataflow.flow(maker, &[]);
    let mut captured =
        maker.builds(block).flat_map(places_read).filter(|it| has_future(outer.place_type(it))).peekable();
    (captured.peek().is_some() && captured.all(|place| is_made(&outer, place))).then_some(())?;
    let inner = with_captures(frame, block);
    future_trait(frame, def).filter(|_| takes_in_none(frame, &inner, |place| is_made(&inner, place)))
}

/// The flow of an async body, with what its maker always gives it.
fn with_captures<'t>(frame: &Frame<'_, 't>, block: Body<'t>) -> Flow<'t> {
    let dataflow = frame.session.dataflow;
    dataflow.flow(block, block.parent.map(|maker| dataflow.flow(maker, &[]).captures(block)).as_slice())
}

fn future_trait<'t>(frame: &Frame<'_, 't>, def: Def<'t>) -> Option<u64> {
    let called = def.calls().filter_map(|sym| frame.index.definitions.path(sym));
    called.flat_map(|path| path.indirect_types()).find(|ty| is_dyn_future(ty)).and_then(trait_id)
}

/// What stands among the started futures for all the values of a `dyn` type.
pub fn trait_id(ty: Term<'_>) -> Option<u64> {
    Some(ty.principal()?.base().id)
}

/// In the drop glue of the workspace's future, the boxed futures that a value of this type can hold, if all are known.
pub fn held<'t>(frame: &Frame<'_, 't>, ty: Term<'t>) -> Option<Value<'t>> {
    // A type parameter may stand for the same type.
    let (index, glue) = (frame.index, frame.path.filter(|path| has_future(ty) && !has_future(path))?);
    let body =
        index.instances.body(index.definitions.with_id(traits::dropped(glue)?.id)?).filter(|it| it.is_async())?;
    let (flow, ty) = (with_captures(frame, body), index.workspace.canonical.ty(ty, frame.unit));
    let is_inside = |erased: Term<'t>| ty.indirect_types().into_iter().any(|it| alike(it, erased));
    let is_such = |place: &&Place| future_behind(flow.place_type(place)).is_some_and(is_inside);
    let places = body.statements().iter().flat_map(|statement| places_read(statement).chain([&statement.into]));
    let mut values: Vec<_> = places.filter(is_such).map(|place| flow.value_of(place)).collect();
    if has_only_own(frame, body) {
        values.retain(|value| is_erased(value));
    } else if !is_boxed_future(ty) {
        return None;
    }
    Some(either(index.terms, values)).filter(|value| is_erased(value))
}

fn has_only_own<'t>(frame: &Frame<'_, 't>, body: Body<'t>) -> bool {
    let mut joined = frame.index.bodies.closures(body).filter(|closure| is_joined(closure));
    let flow = |body| frame.session.dataflow.flow(body, &[]);
    takes_in_none(frame, &flow(body), |_| false)
        && joined.all(|closure| takes_in_none(frame, &flow(closure), |place| place.local == 1))
}

/// Whether no `dyn Future` comes into a body but those that are made in sight, which it only passes to other crates.
fn takes_in_none<'t>(frame: &Frame<'_, 't>, flow: &Flow<'t>, is_trusted: impl Fn(&Place) -> bool) -> bool {
    let (index, body) = (frame.index, flow.body);
    let has = |place: &&Place| has_future(flow.place_type(place));
    let is_local = |place: &Place| {
        let whole = body.mir.code().locals.get(place.local as usize).map(|(ty, _)| index.workspace.ty(body, *ty));
        let is_parameter = (1..body.mir.signature.len()).contains(&(place.local as usize));
        (!is_parameter && whole.is_some_and(has_future)) || is_trusted(place)
    };
    // A closure, or the workspace's own function, may bring in a future from elsewhere.
    let only_wraps = |callee: Term<'t>| {
        let own = FnPath::innermost(callee).and_then(|function| function.own());
        !callee.holds(holds::CLOSURE | holds::PARAM)
            && !callee.any(|part| part.kind == Kind::Function)
            && own.into_iter().chain([callee]).all(|it| index.crates.owner(it.peeled()) != Owner::Workspace)
    };
    let is_sound = |statement: &'t Statement| {
        let takes = places_read(statement).any(|place| has(&place));
        match &statement.value {
            Rvalue::Drop => true,
            _ if !takes => !has(&&statement.into) || is_made(flow, &statement.into),
            Rvalue::Call(Operand::Item(callee), _) => only_wraps(index.workspace.path(body, *callee)),
            Rvalue::Call(..) => false,
            Rvalue::Build(built, _) if body.text(*built).starts_with('{') => {
                index.bodies.closures(body).any(|it| is_joined(it) && it.has_type(body.text(statement.into.ty)))
            }
            _ => true,
        }
    };
    let mut places = body.statements().iter().flat_map(|statement| places_read(statement).chain([&statement.into]));
    !body.mir.damaged && places.all(|place| !has(&place) || is_local(place)) && body.statements().iter().all(is_sound)
}

fn is_made(flow: &Flow<'_>, place: &Place) -> bool {
    // The call that gave a query's future, as `Executor::execute` does, has been charged with it too.
    let is_query = |value: Value<'_>| {
        let mut atoms = value.iter().filter(|it| !it.is_taint()).peekable();
        atoms.peek().is_some() && atoms.all(|it| matches!(it, Atom::Handle(Effect::Db, ..) | Atom::Query))
    };
    is_boxed_future(flow.place_type(place)) && [is_erased, is_query].iter().any(|is| is(flow.value_of(place)))
}

fn is_erased(value: Value<'_>) -> bool {
    !value.is_empty() && value.iter().all(|atom| matches!(atom, Atom::Erased(_)))
}

fn has_future(ty: Term<'_>) -> bool {
    ty.holds(holds::INDIRECT) && ty.any(is_dyn_future)
}
