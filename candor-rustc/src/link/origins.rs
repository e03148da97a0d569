//! Which parameters a value may derive from.
//!
//! Where [`flow`](super::flow) must be sure of a value, this may guess generously: what a
//! dependency's function returns derives from all its arguments. The order of statements is ignored.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::frame::last_name;
use super::program::{Home, Program};
use super::resolve::{Call, Reach};
use super::routines::Routine;
use crate::models::{Action, Operation};
use crate::read::mir::{Operand, Place, Rvalue, Statement, Step};
use crate::term::{Item, Kind};

/// Fields are told apart to this depth.
const MAX_FIELDS: usize = 4;

/// Functions without arguments whose result is always the same.
const EMPTY: [&str; 3] = ["new", "default", "new_uninit"];

/// A local of a body, or a field within it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Part<'t> {
    pub routine: Routine<'t>,
    pub local: u32,
    pub fields: Vec<u32>,
}

#[derive(Clone, Default)]
pub struct Found<'t> {
    pub parameters: Vec<Part<'t>>,
    /// Whether it may also be something that the program reads or is told as it runs.
    pub at_run_time: bool,
}

/// For each local of a body, the statements that mention it.
type Mentions<'t> = Rc<FxHashMap<u32, Vec<&'t Statement>>>;

pub struct Origins<'p, 't> {
    program: &'p Program<'t>,
    mentions: FxHashMap<Routine<'t>, Mentions<'t>>,
    results: FxHashMap<Part<'t>, Found<'t>>,
}

impl<'t> Part<'t> {
    fn new(routine: Routine<'t>, place: &Place, within: &[u32]) -> Self {
        let steps = place.steps.iter().copied().chain(within.iter().copied().map(Step::Field));
        let fields = steps.map_while(|step| if let Step::Field(field) = step { Some(field) } else { None });
        Self { routine, local: place.local, fields: fields.take(MAX_FIELDS).collect() }
    }

    fn of(routine: Routine<'t>, operand: &Operand, within: &[u32]) -> Option<Self> {
        if let Operand::Place(place) = operand { Some(Self::new(routine, place, within)) } else { None }
    }

    /// Which fields of `place` this is, if the two overlap.
    fn within(&self, place: &Place) -> Option<&[u32]> {
        let other = Self::new(self.routine, place, &[]).fields;
        let overlaps = place.local == self.local && other.iter().zip(&self.fields).all(|(a, b)| a == b);
        overlaps.then(|| self.fields.get(other.len()..).unwrap_or_default())
    }
}

impl<'p, 't> Origins<'p, 't> {
    pub fn new(program: &'p Program<'t>) -> Self {
        Self { program, mentions: FxHashMap::default(), results: FxHashMap::default() }
    }

    /// Where these fields of an operand come from.
    pub fn of(&mut self, routine: Routine<'t>, operand: &Operand, fields: &[u32]) -> Found<'t> {
        Part::of(routine, operand, fields).map(|part| self.search(part)).unwrap_or_default()
    }

    /// The workspace's bodies that a call may run.
    pub fn callees(&self, routine: Routine<'t>, statement: &'t Statement) -> Vec<Routine<'t>> {
        let program = self.program;
        let Rvalue::Call(Operand::Item(callee), operands) = &statement.value else { return Vec::new() };
        let callee = program.item(routine, *callee);
        let Some(item) = Item::innermost(callee) else { return Vec::new() };
        let own = item.owner.map(|owner| owner.own.peeled());
        if own.is_some_and(|own| matches!(own.kind, Kind::Dyn | Kind::Param) || own.is_projection()) {
            let of_trait = item.of_trait().filter(|of_trait| program.home(of_trait) == Home::Workspace);
            return of_trait.map(|of_trait| program.impls_of(of_trait, item.name).to_vec()).unwrap_or_default();
        }
        let types = operands.iter().map(|operand| program.operand_type(routine, operand));
        let signature = [program.place_type(routine, &statement.into)].into_iter().chain(types).collect();
        let found = program.resolve(&Call { callee, signature, from: routine.unit }, Reach::Workspace);
        found.iter().map(|found| found.routine).filter(|routine| !routine.is_closure()).collect()
    }

    fn mentions(&mut self, routine: Routine<'t>) -> Mentions<'t> {
        let index = || {
            let mut all: FxHashMap<u32, Vec<_>> = FxHashMap::default();
            for statement in &routine.body.code().statements {
                let read =
                    statement.value.operands().filter_map(|operand| Some(Part::of(routine, operand, &[])?.local));
                let borrowed = if let Rvalue::BorrowMut(place) = &statement.value { Some(place.local) } else { None };
                read.chain(borrowed)
                    .chain([statement.into.local])
                    .for_each(|it| all.entry(it).or_default().push(statement));
            }
            Rc::new(all)
        };
        self.mentions.entry(routine).or_insert_with(index).clone()
    }

    fn search(&mut self, start: Part<'t>) -> Found<'t> {
        let (mut found, mut seen, mut pending) = (Found::default(), FxHashSet::default(), vec![start]);
        while let Some(part) = pending.pop() {
            let routine = part.routine;
            let ty =
                routine.body.code().locals.get(part.local as usize).map(|it| self.program.ty(routine, it.0).peeled());
            // A number or a flag cannot smuggle in a path or a command.
            let is_scalar = ty.is_some_and(|ty| ty.kind == Kind::Primitive && ty.name != "str");
            if is_scalar || !seen.insert(part.clone()) {
                continue;
            }
            if (1..routine.body.signature.len()).contains(&(part.local as usize)) {
                match routine.parent.filter(|_| routine.is_closure()) {
                    Some(parent) => pending.extend(self.given_to_closure(&part, parent)),
                    None => found.parameters.push(part.clone()),
                }
            }
            for &statement in self.mentions(routine).get(&part.local).into_iter().flatten() {
                if let Some(fields) = part.within(&statement.into) {
                    found.at_run_time |= self.assigned(routine, statement, fields, &mut pending);
                }
                pending.extend(self.stored(&part, statement));
            }
        }
        found
    }

    /// Adds what a statement's value is made from. Returns whether it is only known at run time.
    fn assigned(
        &mut self,
        routine: Routine<'t>,
        statement: &'t Statement,
        fields: &[u32],
        from: &mut Vec<Part<'t>>,
    ) -> bool {
        let program = self.program;
        let whole =
            |operands: &'t [Operand]| operands.iter().filter_map(move |operand| Part::of(routine, operand, &[]));
        match (&statement.value, fields) {
            (Rvalue::Use(operand) | Rvalue::Coerce(operand, _), _) => from.extend(Part::of(routine, operand, fields)),
            (Rvalue::BorrowMut(place), _) => from.push(Part::new(routine, place, fields)),
            (Rvalue::Build(_, operands), [field, rest @ ..]) if (*field as usize) < operands.len() => {
                from.extend(Part::of(routine, &operands[*field as usize], rest));
            }
            (Rvalue::Build(_, operands), _) => from.extend(whole(operands)),
            (Rvalue::Call(Operand::Item(callee), operands), _) => {
                let (callees, mut at_run_time) = (self.callees(routine, statement), false);
                for &callee in &callees {
                    let result = self.result(Part { routine: callee, local: 0, fields: fields.to_vec() });
                    let argument = |it: &Part<'t>| Part::of(routine, operands.get(it.local as usize - 1)?, &it.fields);
                    from.extend(result.parameters.iter().filter_map(argument));
                    at_run_time |= result.at_run_time;
                }
                if !callees.is_empty() {
                    return at_run_time;
                }
                let name = last_name(routine.text(*callee));
                let reads = |action: &Action| matches!(action, Action::Performs(Operation { builds: false, .. }));
                if program.modelled(program.item(routine, *callee)).is_some_and(|it| program.actions(it).any(reads)) {
                    return true;
                }
                let kept = if super::results::is_transparent(name) { fields } else { &[] };
                from.extend(operands.iter().filter_map(|operand| Part::of(routine, operand, kept)));
                return operands.is_empty() && !EMPTY.contains(&name);
            }
            (Rvalue::Call(_, operands), _) => {
                from.extend(whole(operands));
                return true;
            }
            _ => {}
        }
        false
    }

    fn result(&mut self, part: Part<'t>) -> Found<'t> {
        if let Some(known) = self.results.get(&part) {
            return known.clone();
        }
        // A recursive call adds nothing.
        self.results.insert(part.clone(), Found::default());
        let found = self.search(part.clone());
        self.results.insert(part, found.clone());
        found
    }

    /// What a statement may put into a part through a mutable borrow, as `push_str` does.
    fn stored(&self, part: &Part<'t>, statement: &'t Statement) -> Vec<Part<'t>> {
        let routine = part.routine;
        let is_borrow = |operand: &Operand| {
            let ty = self.program.operand_type(routine, operand);
            let is_part = matches!(operand, Operand::Place(place) if part.within(place).is_some());
            is_part && ty.kind == Kind::Ref && ty.name.contains("mut")
        };
        match &statement.value {
            Rvalue::BorrowMut(place) => {
                Vec::from_iter(part.within(place).map(|it| Part::new(routine, &statement.into, it)))
            }
            Rvalue::Call(_, operands)
                if operands.iter().any(is_borrow) && self.callees(routine, statement).is_empty() =>
            {
                operands.iter().filter_map(|operand| Part::of(routine, operand, &[])).collect()
            }
            _ => Vec::new(),
        }
    }

    /// What a closure captures; or, for its other parameters, what goes with it into a call such as `map`.
    fn given_to_closure(&mut self, part: &Part<'t>, parent: Routine<'t>) -> Vec<Part<'t>> {
        let program = self.program;
        let is_closure = |ty: crate::term::Term<'t>| program.is_type_of(part.routine, ty.peeled());
        let mut given = Vec::new();
        for statement in &parent.body.code().statements {
            match &statement.value {
                Rvalue::Build(..) if part.local == 1 && is_closure(program.place_type(parent, &statement.into)) => {
                    self.assigned(parent, statement, &part.fields, &mut given);
                }
                Rvalue::Call(_, operands) if part.local > 1 && !part.routine.is_async() => {
                    let (own, others): (Vec<_>, Vec<_>) =
                        operands.iter().partition(|it| is_closure(program.operand_type(parent, it)));
                    given.extend(
                        others.into_iter().filter(|_| !own.is_empty()).filter_map(|it| Part::of(parent, it, &[])),
                    );
                }
                _ => {}
            }
        }
        given
    }
}
