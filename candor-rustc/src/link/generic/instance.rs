//! Reads a body's types with values for its parameters.

use super::solver::{Callee, Solver};
use crate::link::ids::{DefKey, UnitId};
use crate::link::index::{Body, Coercion, View};
use crate::link::reason::Resolution;
use crate::link::types::{Bindings, Openness};
use crate::read::items::ItemKind;
use crate::read::mir::{Operand, Place, Rvalue};
use crate::read::strings::Str;
use crate::term::{FnPath, Kind, Term, holds};

/// How many functions deep a closure or opaque type is followed to the one that makes it.
const MAX_RETURNS: u32 = 8;

/// A body under one reading of its types.
#[derive(Clone)]
pub struct Instance<'t> {
    solver: &'t Solver<'t>,
    pub body: Body<'t>,
    /// The values of the item's parameters.
    pub bindings: Bindings<'t>,
    /// Those, and the values of types that only MIR has a name for.
    printed: Bindings<'t>,
}

/// The values of a body's parameters when nothing is known of its caller.
pub fn left_open<'t>(view: &View<'t>, body: Body<'t>) -> Bindings<'t> {
    // A derived `serialize` hands fields to its caller's serializer as a derived `hash` does to a
    // hasher, so its own type parameters are inert, as is the `R` of a derived `FromRow<R>`. Those of the type are not.
    let of_type = derived_impl(view, body).map(|def| view.impls.header(def).0);
    let value = |parameter: Term<'t>| match &of_type {
        Some(of_type) if !of_type.any(|part| part == parameter || part.kind == Kind::Hole) => {
            (parameter, Openness::Inert.term(view.terms))
        }
        _ => (parameter, Openness::Callers.term(view.terms)),
    };
    Bindings(view.parameters(body).into_iter().map(value).collect()).sorted()
}

/// The impl that a body is written in, if a derive wrote that.
pub fn derived_impl<'t>(view: &View<'t>, body: Body<'t>) -> Option<DefKey> {
    let outermost = body.ancestors().filter(|outer| outer.is_function()).last().and_then(|outer| view.item_of(outer));
    let block = outermost.map(|def| view.names.parent(def));
    block.filter(|def| matches!(view.names.item(*def).kind, ItemKind::Impl { derived: true, .. }))
}

/// The values of the parameters of the function that a symbol names, or that it is a closure of.
pub fn bindings_in<'t>(solver: &Solver<'t>, symbol: Term<'t>, unit: UnitId) -> Option<Bindings<'t>> {
    let is_closure = symbol.base().kind == Kind::Closure;
    match solver.resolve(if is_closure { solver.maker(symbol)? } else { solver.view.canonical.value(symbol, unit) }) {
        Resolution::Exact(Callee::Item { bindings, .. }) => Some(bindings),
        _ => None,
    }
}

/// The types of the values that a closure or future holds.
pub fn captures<'t>(solver: &'t Solver<'t>, ty: Term<'t>) -> Option<Vec<Term<'t>>> {
    let mut types = Vec::new();
    for (body, bindings) in solver.closure_bodies(ty).into_result().ok()? {
        types.extend(Instance::readings(solver, body.parent?, &bindings).iter().flat_map(|it| it.captured_types(body)));
        if body.is_async() {
            types.extend(Instance::readings(solver, body, &bindings).iter().flat_map(Instance::dropped_types));
        }
    }
    Some(types)
}

impl<'t> Instance<'t> {
    /// MIR can print several types alike: two `impl Fn()` arguments, or the futures of two async trait
    /// methods. Then there is a reading for each. Usually there is one.
    pub fn readings(solver: &'t Solver<'t>, body: Body<'t>, bindings: &Bindings<'t>) -> Vec<Self> {
        Self::readings_within(solver, body, bindings, MAX_RETURNS)
    }

    fn readings_within(solver: &'t Solver<'t>, body: Body<'t>, bindings: &Bindings<'t>, depth: u32) -> Vec<Self> {
        let mut first = Self { solver, body, bindings: bindings.clone(), printed: bindings.clone() };
        let mut others = Vec::new();
        for (name, value) in solver.unnamed_parameters(body, bindings).0 {
            first.learn(name, value, &mut others);
        }
        // A closure has the types that its function came by.
        let mut outer: Vec<_> = body.ancestors().take_while(|it| *it != body.named()).chain([body.named()]).collect();
        outer.reverse();
        for body in outer.into_iter().filter(|_| depth > 0) {
            first.learn_from_calls(body, depth - 1, &mut others);
        }
        let with = |other| Self { printed: Bindings([&[other], &first.printed.0[..]].concat()), ..first.clone() };
        let others: Vec<_> = others.into_iter().map(with).collect();
        [vec![first], others].concat()
    }

    fn learn(&mut self, name: Term<'t>, value: Term<'t>, others: &mut Vec<(Term<'t>, Term<'t>)>) {
        match self.printed.get(name) {
            None => self.printed.0.push((name, value)),
            Some(known) if known != value && !others.contains(&(name, value)) => others.push((name, value)),
            Some(_) => {}
        }
    }

    /// What an opaque type or another function's closure is, shows in the result of the call that gives it.
    fn learn_from_calls(&mut self, body: Body<'t>, depth: u32, others: &mut Vec<(Term<'t>, Term<'t>)>) {
        let (solver, view) = (self.solver, self.solver.view);
        let may_hide = |text: &str| text.contains("impl ") || text.contains('@');
        for (callee, result) in body.mir.calls.iter().filter(|(_, result)| may_hide(body.text(*result))) {
            let (given, result) = (view.path(body, *callee), view.ty(body, *result));
            let is_hidden = |part: Term<'t>| match part.kind {
                Kind::Param => part.name.starts_with("impl "),
                kind => kind == Kind::Anonymous && !solver.is_own_closure(part, body),
            };
            let mut hidden = result.find(holds::PARAM | holds::CLOSURE, is_hidden);
            hidden.retain(|part| !given.any(|other| other == *part));
            if hidden.is_empty() {
                continue;
            }
            for callee in solver.resolve(self.of(given)).into_result().unwrap_or_default() {
                let mut pairs = Vec::new();
                match callee {
                    Callee::Item { def, bindings, .. } => {
                        let Some(callee) = view.bodies.of_item(def) else { continue };
                        let readings = Self::readings_within(solver, callee, &bindings, depth);
                        readings.iter().for_each(|it| pair_up(result, it.ty(callee.mir.signature[0]), &mut pairs));
                    }
                    Callee::Closure(closure) => {
                        for (callee, bindings) in solver.closure_bodies(closure).into_result().unwrap_or_default() {
                            let readings = Self::readings_within(solver, callee, &bindings, depth.min(1));
                            readings.iter().for_each(|it| pair_up(result, it.ty(callee.mir.signature[0]), &mut pairs));
                        }
                    }
                    Callee::Open(path) => {
                        let own = FnPath::innermost(path).and_then(|function| Openness::of(function.own()?));
                        pairs.extend(hidden.iter().map(|part| (*part, own.unwrap_or(Openness::Lost).term(view.terms))));
                    }
                    _ => {}
                }
                for (part, value) in pairs.into_iter().filter(|(part, _)| hidden.contains(part)) {
                    self.learn(solver.closed(part, body, &self.bindings), value, others);
                }
            }
        }
    }

    /// A type or path of this body, with its parameters replaced.
    pub fn of(&self, term: Term<'t>) -> Term<'t> {
        self.solver.substituted(&self.printed, self.solver.closed(term, self.body, &self.bindings))
    }

    pub fn ty(&self, text: Str) -> Term<'t> {
        self.of(self.solver.view.ty(self.body, text))
    }

    pub fn path(&self, text: Str) -> Term<'t> {
        self.of(self.solver.view.path(self.body, text))
    }

    pub fn place_type(&self, place: &Place) -> Term<'t> {
        self.of(self.solver.view.place_type(self.body, place))
    }

    pub fn coercion(&self, number: u32) -> Option<Coercion<'t>> {
        let found = self.solver.view.coercion(self.body, number)?;
        Some(Coercion { concrete: self.of(found.concrete), erased: self.of(found.erased), ..found })
    }

    /// The types of what a closure of this body captures.
    fn captured_types(&self, closure: Body<'t>) -> Vec<Term<'t>> {
        let (view, body) = (self.solver.view, self.body);
        let mut types = Vec::new();
        for operand in body.builds(closure).flat_map(|statement| statement.value.operands()) {
            types.push(match operand {
                Operand::Named(constant) => view.constant_type(body, body.text(*constant)),
                Operand::Place(_) | Operand::Empty(_) => view.operand_type(body, operand),
                _ => continue,
            });
        }
        // A closure that no statement builds has only captures without size.
        if body.builds(closure).next().is_none() {
            types.extend(
                closure.mir.empty_captures.iter().map(|constant| view.constant_type(body, body.text(*constant))),
            );
        }
        types.into_iter().map(|ty| self.of(ty)).collect()
    }

    /// The types that this body drops. An async body keeps values of those across its awaits.
    fn dropped_types(&self) -> Vec<Term<'t>> {
        let drops = self.body.statements().iter().filter(|statement| matches!(statement.value, Rvalue::Drop));
        drops.map(|statement| self.place_type(&statement.into)).collect()
    }
}

/// Pairs each part of `printed` with what is in its place in `actual`.
fn pair_up<'t>(printed: Term<'t>, actual: Term<'t>, pairs: &mut Vec<(Term<'t>, Term<'t>)>) {
    if matches!(printed.kind, Kind::Param | Kind::Anonymous) {
        pairs.push((printed, actual));
    } else if printed.kind == actual.kind && printed.holds(holds::PARAM | holds::CLOSURE) {
        printed.kids.iter().zip(actual.kids).for_each(|(printed, actual)| pair_up(printed, actual, pairs));
    }
}
