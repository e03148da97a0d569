//! Works out, on demand, what the locals of one MIR body can hold.
//!
//! The order of statements is ignored: a local is whatever any assignment gives it. A local that
//! could be changed through a mutable borrow is unknown.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::program::Program;
use super::resolve::Reach;
use super::routines::Routine;
use super::values::{Atom, OPAQUE, Value, is_supplied};
use crate::read::mir::{self, BodyKind, Operand, Place, Rvalue, Statement, Step};
use crate::term::{Item, Kind, is_std};

/// How many locals one question may visit, across all the bodies that it leads into.
const BUDGET: u32 = 20_000;

/// How many locals may be in the making at once, which bounds the recursion.
const MAX_DEPTH: u32 = 400;

/// How many calls deep a result is followed.
const MAX_CALLS: u32 = 6;

pub struct Flow<'p, 't> {
    pub program: &'p Program<'t>,
    pub routine: Routine<'t>,
    /// Values of the parameters, as far as the caller knows them.
    parameters: Vec<Value<'t>>,
    calls: u32,
    depth: Cell<u32>,
    spent: Cell<u32>,
    /// Whether a library's user passes in any of them.
    pub supplied: bool,
    uses: OnceCell<Rc<Uses<'t>>>,
    /// Finished values, and `None` for those in the making.
    known: RefCell<FxHashMap<u32, Option<Value<'t>>>>,
}

/// What one flow works out and others need again. A small function is followed from many callers.
#[derive(Default)]
pub struct Memory<'t> {
    uses: RefCell<FxHashMap<Routine<'t>, Rc<Uses<'t>>>>,
    results: RefCell<FxHashMap<Question<'t>, Value<'t>>>,
    /// The workspace's bodies that each call can run.
    pub callees: RefCell<FxHashMap<*const Statement, &'t [Routine<'t>]>>,
}

/// A body, its arguments, and how many calls deep it is.
type Question<'t> = (Routine<'t>, Vec<Value<'t>>, u32);

#[derive(Default)]
struct Uses<'t> {
    written: FxHashMap<u32, Vec<&'t Statement>>,
    borrowed: FxHashMap<u32, Vec<(&'t Place, &'t Statement)>>,
    read: FxHashMap<u32, Vec<&'t Statement>>,
}

/// What may happen to a value through a mutable borrow, from least to most.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Risk {
    None,
    /// An iterator is advanced.
    Advanced,
    /// Its contents may change, but it stays the same object.
    Changed,
    /// It goes to code that may do anything but swap it for another handle unseen.
    Shared,
    Replaced,
}

impl<'p, 't> Flow<'p, 't> {
    pub fn new(program: &'p Program<'t>, routine: Routine<'t>, parameters: &[Value<'t>]) -> Self {
        Self {
            program,
            routine,
            parameters: parameters.to_vec(),
            supplied: parameters.iter().any(|value| is_supplied(value)),
            calls: 0,
            depth: Cell::new(0),
            spent: Cell::new(0),
            uses: OnceCell::new(),
            known: RefCell::default(),
        }
    }

    pub fn has_parameters(&self) -> bool {
        !self.parameters.is_empty()
    }

    /// The `dyn` values that came in through parameters of a generic type, if all are known.
    pub fn passed_indirect(&self) -> Value<'t> {
        let generic = self
            .program
            .signature(self.routine)
            .enumerate()
            .skip(1)
            .filter(|(_, ty)| ty.holds(crate::term::holds::PARAM));
        self.program
            .terms
            .either(generic.map(|(local, _)| self.place(&Place { local: local as u32, ..Place::default() })))
    }

    pub fn statements(&self) -> &'t [Statement] {
        &self.routine.body.code().statements
    }

    /// What another body returns, given these arguments.
    pub fn result_of(&self, routine: Routine<'t>, arguments: &[Value<'t>]) -> Value<'t> {
        if self.calls >= MAX_CALLS || routine.body.damaged {
            return self.program.terms.derived("", arguments);
        }
        let (results, question) = (&self.program.flows.results, (routine, arguments.to_vec(), self.calls));
        if let Some(known) = results.borrow().get(&question) {
            return known;
        }
        let callee = Flow {
            calls: self.calls + 1,
            depth: self.depth.clone(),
            spent: self.spent.clone(),
            ..Flow::new(self.program, routine, arguments)
        };
        let result = callee.place(&Place::default());
        self.spent.set(callee.spent.get());
        // An answer that a limit cut short may be had in full another time.
        if self.spent.get() <= BUDGET && self.depth.get() < MAX_DEPTH / 2 {
            results.borrow_mut().insert(question, result);
        }
        result
    }

    fn uses(&self) -> &Uses<'t> {
        let find = || {
            let mut uses = Uses::default();
            for statement in self.statements() {
                match &statement.value {
                    Rvalue::Drop | Rvalue::Assembly(_) => continue,
                    Rvalue::BorrowMut(place) => {
                        uses.borrowed.entry(place.local).or_default().push((place, statement));
                        uses.read.entry(place.local).or_default().push(statement);
                    }
                    value => {
                        let locals = value.operands().filter_map(|operand| {
                            if let Operand::Place(place) = operand { Some(place.local) } else { None }
                        });
                        locals.for_each(|local| uses.read.entry(local).or_default().push(statement));
                    }
                }
                uses.written.entry(statement.into.local).or_default().push(statement);
            }
            Rc::new(uses)
        };
        self.uses.get_or_init(|| self.program.flows.uses.borrow_mut().entry(self.routine).or_insert_with(find).clone())
    }

    pub fn operand(&self, operand: &'t Operand) -> Value<'t> {
        let terms = &self.program.terms;
        match operand {
            Operand::Place(place) => self.place(place),
            Operand::Text(text) => terms.value([Atom::Text(self.routine.text(*text), 0)]),
            Operand::Bytes(bytes) => terms.value([Atom::Template(bytes)]),
            Operand::Named(path) => match self.program.constants(self.routine, *path, Reach::Workspace)[..] {
                [only] if only.body.kind != (BodyKind::Static { mutable: true }) => self.result_of(only, &[]),
                _ => terms.derived(terms.text(&format!("`{}`", self.routine.text(*path))), &[]),
            },
            _ => OPAQUE,
        }
    }

    pub fn place(&self, place: &Place) -> Value<'t> {
        let terms = &self.program.terms;
        let step = |value: Value<'t>, step: &Step| {
            if *step == Step::Failure {
                return terms.derived("an error", &[value]);
            }
            terms.either(value.iter().flat_map(|atom| match (*atom, *step) {
                (Atom::Record(parts) | Atom::Future(_, parts), Step::Field(field)) => {
                    vec![parts.get(field as usize).copied().unwrap_or(OPAQUE)]
                }
                (Atom::List(parts), Step::Other) => parts.to_vec(),
                (Atom::Handle(..) | Atom::Supplied, _) => vec![std::slice::from_ref(atom)],
                (Atom::Opaque(origin), _) if !origin.is_empty() && !origin.starts_with("part of ") => {
                    vec![terms.derived(terms.text(&format!("part of {origin}")), &[])]
                }
                (Atom::Opaque(_), _) => vec![std::slice::from_ref(atom)],
                _ => vec![OPAQUE],
            }))
        };
        let value = place.steps.iter().fold(self.local(place.local), step);
        let risk = self.risk(place);
        let survives = |atom: &Atom<'t>| match atom {
            Atom::Opaque(_) | Atom::Cycle(_) => true,
            Atom::Handle(..) => risk < Risk::Replaced,
            Atom::Made(..) | Atom::Future(..) | Atom::Supplied => risk < Risk::Shared,
            Atom::List(_) => risk < Risk::Changed,
            _ => risk == Risk::None,
        };
        let kept = value.iter().all(survives) && (!value.is_empty() || risk == Risk::None);
        if kept { value } else { terms.derived("a value that is changed in place", &[value]) }
    }

    /// The worst that can happen to a place other than by assigning its whole local.
    fn risk(&self, place: &Place) -> Risk {
        let uses = self.uses();
        let overlaps = |other: &Place| other.steps.iter().zip(&place.steps).all(|(a, b)| a == b);
        let mut written = uses.written.get(&place.local).into_iter().flatten();
        if written.any(|statement| !is_whole(&statement.into) && overlaps(&statement.into)) {
            return Risk::Replaced;
        }
        let borrows = uses.borrowed.get(&place.local).into_iter().flatten().filter(|(other, _)| overlaps(other));
        borrows.map(|(_, statement)| self.risk_through(statement.into.local, 8)).max().unwrap_or(Risk::None)
    }

    fn risk_through(&self, borrow: u32, depth: u32) -> Risk {
        let uses = self.uses();
        if depth == 0 || uses.written.get(&borrow).into_iter().flatten().any(|statement| !is_whole(&statement.into)) {
            return Risk::Replaced;
        }
        let of_use = |statement: &&Statement| match &statement.value {
            Rvalue::Use(_) | Rvalue::BorrowMut(_) if is_whole(&statement.into) && statement.into.local != 0 => {
                self.risk_through(statement.into.local, depth - 1)
            }
            // Behind `&mut dyn`, a value cannot be swapped for another.
            Rvalue::Coerce(..) => Risk::Changed,
            Rvalue::Call(Operand::Item(callee), _) => {
                let path = self.routine.text(*callee);
                let standard = path.starts_with("std::") || path.starts_with("core::");
                match () {
                    () if standard
                        && ["::mem::", "::ptr::", "::option::"]
                            .iter()
                            .any(|module| path[..path.find('<').unwrap_or(path.len())].contains(module)) =>
                    {
                        Risk::Replaced
                    }
                    () if path.ends_with("Iterator>::next") => Risk::Advanced,
                    () if standard || path.contains(" as std::") => Risk::Changed,
                    () => Risk::Shared,
                }
            }
            _ => Risk::Shared,
        };
        uses.read.get(&borrow).into_iter().flatten().map(of_use).max().unwrap_or(Risk::Changed)
    }

    fn local(&self, local: u32) -> Value<'t> {
        let terms = &self.program.terms;
        if let Some(known) = self.known.borrow().get(&local) {
            return known.unwrap_or_else(|| terms.value([Atom::Cycle(local)]));
        }
        if self.depth.get() == 0 {
            self.spent.set(0);
        }
        self.spent.set(self.spent.get() + 1);
        if self.spent.get() > BUDGET || self.depth.get() > MAX_DEPTH || self.routine.body.damaged {
            return terms.derived("", &self.parameters);
        }
        self.known.borrow_mut().insert(local, None);
        self.depth.set(self.depth.get() + 1);
        let assigned =
            self.uses().written.get(&local).into_iter().flatten().filter(|statement| is_whole(&statement.into));
        let mut values: Vec<_> = assigned.map(|statement| self.rvalue(statement)).collect();
        self.depth.set(self.depth.get() - 1);
        if (1..self.routine.body.signature.len()).contains(&(local as usize)) || values.is_empty() {
            values.push(self.parameter(local));
        }
        let value = terms.value(values.into_iter().flatten().copied().filter(|atom| *atom != Atom::Cycle(local)));
        if value.iter().any(|atom| matches!(atom, Atom::Cycle(_))) {
            self.known.borrow_mut().remove(&local);
        } else {
            self.known.borrow_mut().insert(local, Some(value));
        }
        value
    }

    fn parameter(&self, local: u32) -> Value<'t> {
        let terms = &self.program.terms;
        let name = self.routine.body.code().locals.get(local as usize).map_or("", |(_, name)| self.routine.text(*name));
        let origin = match name {
            "" if self.routine.is_closure() && local == 1 => "a captured value",
            "" => "",
            name => terms.text(&format!("parameter `{name}`")),
        };
        let given = self.parameters.get((local as usize).wrapping_sub(1)).copied().unwrap_or(OPAQUE);
        terms.value(given.iter().map(|atom| if *atom == Atom::Opaque("") { Atom::Opaque(origin) } else { *atom }))
    }

    /// An operand's value, where a cycle can no longer be carried along unchanged.
    pub fn settled(&self, operand: &'t Operand) -> Value<'t> {
        let settle = |atom: &Atom<'t>| {
            if matches!(atom, Atom::Cycle(_)) { Atom::Opaque("a value built in a loop") } else { *atom }
        };
        self.program.terms.value(self.operand(operand).iter().map(settle))
    }

    /// An unknown value made from these operands. Only a supplied one shows through, so they seldom
    /// need working out.
    pub fn unknown(&self, origin: &'t str, operands: &'t [Operand]) -> Value<'t> {
        let from: Vec<_> = operands.iter().filter(|_| self.supplied).map(|operand| self.settled(operand)).collect();
        self.program.terms.derived(origin, &from)
    }

    fn rvalue(&self, statement: &'t Statement) -> Value<'t> {
        let (program, terms) = (self.program, &self.program.terms);
        match &statement.value {
            Rvalue::Use(operand) => self.operand(operand),
            Rvalue::BorrowMut(place) => self.place(place),
            Rvalue::Coerce(operand, number) => match program.coercion(self.routine, *number) {
                Some((from, _)) if from.kind != Kind::Dyn => terms.value([Atom::Made(self.routine, *number)]),
                _ => self.operand(operand),
            },
            Rvalue::Build(built, operands) => {
                let built = self.routine.text(*built);
                if built.ends_with(">::None") {
                    return &[];
                }
                // A `Result` stands for its success, so an error must not pass for that.
                if built.ends_with(">::Err") && mir::segments(built).next().is_some_and(is_std) {
                    let error = self.unknown("", operands);
                    return if is_supplied(error) { error } else { &[] };
                }
                let parts = terms.list(&operands.iter().map(|operand| self.settled(operand)).collect::<Vec<_>>());
                let ty = program.place_type(self.routine, &statement.into);
                let body = || {
                    program
                        .children(self.routine)
                        .iter()
                        .copied()
                        .find(|child| child.is_async() && program.is_type_of(child, ty))
                };
                terms.value([match built.starts_with("{coroutine").then(body).flatten() {
                    Some(body) => Atom::Future(body, parts),
                    None if ty.kind == Kind::Slice => Atom::List(parts),
                    None => Atom::Record(parts),
                }])
            }
            Rvalue::Call(Operand::Item(callee), arguments) => {
                self.call(statement, program.item(self.routine, *callee), arguments)
            }
            Rvalue::Call(_, arguments) => self.unknown("", arguments),
            _ => OPAQUE,
        }
    }

    /// What a closure written in this body captures.
    pub fn captures(&self, closure: Routine<'t>) -> Value<'t> {
        let builds = |statement: &&Statement| {
            matches!(&statement.value, Rvalue::Build(built, _) if self.routine.text(*built).starts_with('{'))
                && self.program.is_type_of(closure, self.program.place_type(self.routine, &statement.into))
        };
        let values: Vec<_> = self.statements().iter().filter(builds).map(|statement| self.rvalue(statement)).collect();
        if values.is_empty() { OPAQUE } else { self.program.terms.either(values) }
    }
}

fn is_whole(place: &Place) -> bool {
    place.steps.is_empty() && !place.indirect
}

impl<'t> Program<'t> {
    /// Whether `ty`, as printed in its parent, is the type of this closure or async body.
    pub fn is_type_of(&self, closure: Routine<'t>, ty: crate::term::Term<'t>) -> bool {
        let own = self.signature(closure).nth(1).map(|own| own.arguments().first().copied().unwrap_or(own).peeled());
        own.is_some_and(|own| own.kind == ty.kind && own.name == ty.name)
    }

    /// The constants or statics that a printed path can name, in crates whose MIR is at hand.
    pub fn constants(&self, from: Routine<'t>, path: crate::read::strings::Str, reach: Reach) -> Vec<Routine<'t>> {
        self.constants_as(from, path, self.item(from, path), reach)
    }

    /// The same, where `term` is that path with the values of its type parameters.
    pub fn constants_as(
        &self,
        from: Routine<'t>,
        path: crate::read::strings::Str,
        term: crate::term::Term<'t>,
        reach: Reach,
    ) -> Vec<Routine<'t>> {
        let Some(last) = mir::segments(from.text(path)).filter(|segment| !segment.starts_with('<')).last() else {
            return Vec::new();
        };
        if last.starts_with("promoted[") || last.starts_with('{') {
            let holder = if from.name().starts_with("promoted[") { from.parent.unwrap_or(from) } else { from };
            return self.children(holder).iter().copied().filter(|child| child.name() == last).collect();
        }
        let Some(item) = Item::innermost(term) else { return Vec::new() };
        let own = item.owner.map(|owner| owner.own.peeled());
        let units = [own, item.of_trait(), Some(item.parent)]
            .into_iter()
            .flatten()
            .flat_map(|path| self.units_named(path, from.unit));
        let indexes = units
            .chain([from.unit])
            .filter(|unit| reach == Reach::Everywhere || *unit == from.unit || self.units[*unit].package.is_some())
            .filter_map(|unit| self.index(unit));
        let mut found: Vec<Routine<'t>> = Vec::new();
        let mut provided = Vec::new();
        for routine in indexes.flat_map(|index| index.named(last)).filter(|routine| !routine.is_function()) {
            let in_trait =
                |of_trait: crate::term::Term<'t>| routine.segments.iter().rev().nth(1) == Some(&of_trait.last());
            provided.extend(item.of_trait().is_some_and(in_trait).then_some(*routine));
            let header = &routine.body.header;
            let is_blanket = |name| header.outer_generics.iter().any(|it| routine.text(*it) == name);
            let same_trait = header.of_trait == mir::Written::Hidden
                || routine.written(header.of_trait) == item.of_trait().map(|of_trait| of_trait.last());
            let fits = match own {
                Some(own) => {
                    (own.is_path() || own.kind == Kind::Primitive)
                        && routine.in_impl()
                        && same_trait
                        && routine
                            .written(routine.body.header.own_type)
                            .is_none_or(|name| name == own.last() || is_blanket(name))
                }
                None => {
                    !routine.in_impl()
                        && (routine.parent.is_some()
                            || self.units_named(item.parent, from.unit).contains(&routine.unit))
                }
            };
            found.extend(Some(*routine).filter(|routine| fits && !found.contains(routine)));
        }
        // A trait's own value stands in where no impl has one. Only code is wanted of it, as we may
        // just have missed that impl.
        if found.is_empty() && reach == Reach::Everywhere {
            return provided;
        }
        // A constant inside a function is only in scope there, and a crate prints its own true paths.
        let modules = item.parent.segments();
        let inside =
            |routine: &Routine<'t>| routine.parent.is_some_and(|parent| from.ancestors().any(|outer| outer == parent));
        let exact = |routine: &Routine<'t>| routine.modules().eq(modules.iter().copied());
        if found.iter().any(exact) {
            found.retain(exact);
        } else if own.is_none() {
            found.retain(|routine| routine.parent.is_none() || inside(routine));
        }
        found
    }
}
