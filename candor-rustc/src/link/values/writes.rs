//! What can happen to a local other than by assigning the whole of it.
//!
//! References are looked through, so a local stands for what it points to as well. A pointer that can
//! write is followed into every other local that gets it, and into the workspace's functions. Where
//! it is lost from sight, anything may have happened.

use std::cell::RefCell;
use std::ops::{BitOr, BitOrAssign};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::{Call, Transfer, is_address, is_options};
use super::mentions::Mentions;
use crate::link::generic::Solver;
use crate::link::ids::Owner;
use crate::link::index::{Body, View};
use crate::link::label::Rows;
use crate::link::traits;
use crate::read::mir::{Operand, Place, Rvalue, Statement, Step};
use crate::read::strings::Str;
use crate::term::{Kind, Term, holds};

/// How many calls deep a pointer is followed.
const MAX_CALLS: u32 = 6;

/// `OpenOptions` methods, by what they tell it to do. `custom_flags`, like any other, may ask for anything.
const OPTIONS: [(&[&str], Changes); 3] = [
    (&["read"], Changes::READS),
    (&["write", "append", "create", "create_new", "truncate"], Changes::WRITES),
    (&["mode", "open", "clone"], Changes::NONE),
];

/// A set of ways in which a value may change.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Changes(u8);

impl Changes {
    pub const NONE: Self = Self(0);
    /// An iterator is advanced.
    pub const ADVANCED: Self = Self(1);
    /// Its text, elements or fields are no longer what they were.
    pub const CONTENTS: Self = Self(2);
    /// A handle in it is swapped for another, or pointed elsewhere.
    pub const HANDLES: Self = Self(4);
    /// A `dyn` value or function pointer in it is swapped for another.
    pub const CODE: Self = Self(8);
    /// An `OpenOptions` in it is told to read, to write, or something else.
    pub const READS: Self = Self(16);
    pub const WRITES: Self = Self(32);
    pub const OPTIONS: Self = Self(64);
    const ANY: Self = Self(127);

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }
}

impl BitOr for Changes {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Changes {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// One way in which a local is changed.
#[derive(Clone)]
pub struct Write<'t> {
    /// The part of the local that it is done to.
    steps: &'t [Step],
    pub changes: Changes,
    /// The statements that may put their operands there.
    pub by: Vec<&'t Statement>,
}

pub struct Writes<'t> {
    solver: &'t Solver<'t>,
    pub view: &'t View<'t>,
    rows: &'t Rows<'t>,
    mentions: RefCell<FxHashMap<Body<'t>, Rc<Mentions<'t>>>>,
    writes: RefCell<FxHashMap<Local<'t>, Rc<[Write<'t>]>>>,
    calls: RefCell<FxHashMap<Signature<'t>, Call<'t>>>,
}

/// A body's local, and how many calls deep it is followed.
type Local<'t> = (Body<'t>, u32, u32);

/// A body's callee, with the types of its result and its first argument.
type Signature<'t> = (Body<'t>, Str, Str, Option<Term<'t>>);

impl Write<'_> {
    pub fn overlaps(&self, place: &Place) -> bool {
        self.steps.iter().zip(&place.steps).all(|(a, b)| a == b)
    }
}

pub fn is_whole(place: &Place) -> bool {
    place.steps.is_empty() && !place.indirect
}

impl<'t> Writes<'t> {
    pub fn new(solver: &'t Solver<'t>, rows: &'t Rows<'t>) -> Self {
        let (mentions, writes, calls) = Default::default();
        Self { solver, view: solver.view, rows, mentions, writes, calls }
    }

    pub fn call(&self, body: Body<'t>, statement: &Statement, callee: Str, operands: &[Operand]) -> Call<'t> {
        let first = operands.first().map(|operand| self.view.operand_type(body, operand));
        *self.calls.borrow_mut().entry((body, callee, statement.into.ty, first)).or_insert_with(|| {
            Call::new(
                self.solver,
                self.rows,
                self.view.path(body, callee),
                first,
                self.view.place_type(body, &statement.into),
            )
        })
    }

    pub fn mentions(&self, body: Body<'t>) -> Rc<Mentions<'t>> {
        self.mentions.borrow_mut().entry(body).or_insert_with(|| Rc::new(Mentions::new(body))).clone()
    }

    pub fn to(&self, body: Body<'t>, local: u32) -> Rc<[Write<'t>]> {
        self.within(body, local, MAX_CALLS)
    }

    fn within(&self, body: Body<'t>, local: u32, depth: u32) -> Rc<[Write<'t>]> {
        if let Some(known) = self.writes.borrow().get(&(body, local, depth)) {
            return known.clone();
        }
        let mentions = self.mentions(body);
        let mut found = Vec::new();
        for &statement in mentions.written(local).iter().filter(|it| !is_whole(&it.into)) {
            found.push(Write {
                steps: &statement.into.steps,
                changes: self.stored(body, statement),
                by: vec![statement],
            });
        }
        for &(place, statement) in mentions.read(local) {
            if self.lends(body, place, statement) {
                let mut write = Write { steps: &place.steps, changes: Changes::NONE, by: Vec::new() };
                self.follow(body, (place, statement), depth, &mut write);
                found.extend((write.changes != Changes::NONE).then_some(write));
            }
        }
        let found: Rc<[_]> = found.into();
        self.writes.borrow_mut().insert((body, local, depth), found.clone());
        found
    }

    /// Whether a statement that reads a place comes by a way to write to it.
    fn lends(&self, body: Body<'t>, place: &Place, statement: &Statement) -> bool {
        // A `Box` is written through a `*const` that is taken out of it.
        let is_pointer = |ty: &str| {
            ty.starts_with('*') || ty.starts_with("std::boxed::Box<") || ty.starts_with("alloc::boxed::Box<")
        };
        let makes_pointer = !matches!(statement.value, Rvalue::Call(..)) && is_pointer(body.text(statement.into.ty));
        matches!(statement.value, Rvalue::BorrowMut(_)) || makes_pointer || self.can_write(body, place)
    }

    fn can_write(&self, body: Body<'t>, place: &Place) -> bool {
        let text = body.text(place.ty);
        let may = text.contains("&mut ") || text.contains("*mut ") || text.contains("'_") || text.starts_with('{');
        // What is behind a shared reference, or is copied out from behind any, cannot be written through.
        may && match self.view.place_type(body, place) {
            ty if ty.kind == Kind::Ref => ty.name.contains("mut"),
            ty => {
                ty.any(|part| part.kind == Kind::Ref && part.name.contains("mut"))
                    || (place.peels == 0 && text.contains("Mut<"))
                // A struct with a lifetime may hold a `&mut`.
                || (text.contains("'_") && ty.any(|part| part.kind == Kind::Crate && !part.is_standard()))
            }
        }
    }

    /// Adds what happens through the pointer that a statement gets, wherever that goes in the body.
    fn follow(&self, body: Body<'t>, start: (&'t Place, &'t Statement), depth: u32, write: &mut Write<'t>) {
        let mentions = self.mentions(body);
        let (mut pending, mut holders) = (vec![start], FxHashSet::default());
        while let Some((place, statement)) = pending.pop() {
            let passes_on = match &statement.value {
                Rvalue::Call(callee, operands) => {
                    write.changes |= self.passed(body, statement, callee, operands, place, depth);
                    write.by.push(statement);
                    let result = body.text(statement.into.ty);
                    self.can_write(body, &statement.into) || (result.contains("'_") && !result.starts_with('&'))
                }
                Rvalue::Build(built, operands) if body.text(*built).starts_with('{') => {
                    write.changes |= self.captured(body, statement, operands, place, depth);
                    false
                }
                _ => true,
            };
            if passes_on && !is_whole(&statement.into) {
                write.changes = Changes::ANY;
            }
            // The result is followed by the caller.
            if !passes_on || !holders.insert(statement.into.local) {
                continue;
            }
            let holder = statement.into.local;
            if self.has_destructor(self.view.place_type(body, &statement.into))
                && body.text(statement.into.ty).contains("'_")
            {
                write.changes = Changes::ANY;
            }
            for &store in mentions.written(holder).iter().filter(|it| it.into.indirect) {
                write.changes |= self.stored(body, store);
                write.by.push(store);
            }
            let uses = mentions.read(holder).iter();
            pending.extend(uses.filter(|(place, statement)| self.lends(body, place, statement)));
        }
    }

    /// Whether a value, or one of its type's arguments, has a `drop` of the workspace's, which may write.
    fn has_destructor(&self, ty: Term<'t>) -> bool {
        let is_own = |part: Term<'t>| part.is_path() && self.view.names.crates.owner(part) == Owner::Workspace;
        let drop = self.view.terms.path("std::ops::Drop");
        ty.kind != Kind::Ref && ty.any(|part| is_own(part) && !self.solver.select(part, drop).is_empty())
    }

    /// What assigning to part of a value does, by the type of that part.
    fn stored(&self, body: Body<'t>, statement: &Statement) -> Changes {
        let ty = self.view.place_type(body, &statement.into);
        // A struct can hold anything, without its type saying so.
        let is_opaque = ty.any(|part| part.is_open() || (part.kind == Kind::Crate && !part.is_standard()));
        Changes::CONTENTS
            | Changes::HANDLES.when(is_opaque || self.rows.may_hold_handle(ty))
            | Changes::CODE.when(is_opaque || ty.holds(holds::INDIRECT))
            | Changes::OPTIONS.when(is_opaque || ty.any(is_options))
    }

    /// What a closure or async body does with a pointer that it captures.
    fn captured(
        &self,
        body: Body<'t>,
        statement: &Statement,
        operands: &[Operand],
        place: &Place,
        depth: u32,
    ) -> Changes {
        let closures = self.view.bodies.children(body).iter();
        let mut closures =
            closures.filter(|it| it.is_closure() && it.has_type(body.text(statement.into.ty))).peekable();
        if closures.peek().is_none() {
            return Changes::ANY;
        }
        let field = position(operands, place).map(|at| Step::Field(at as u32));
        // An async body reaches its captures through a copy of the pointer to itself, so there any may be meant.
        closures.fold(Changes::NONE, |changes, closure| {
            changes | self.in_callee(closure, 1, field.filter(|_| !closure.is_async()), depth)
        })
    }

    fn in_callee(&self, callee: Body<'t>, local: u32, field: Option<Step>, depth: u32) -> Changes {
        if depth == 0 || callee.mir.damaged {
            return Changes::ANY;
        }
        let writes = self.within(callee, local, depth - 1);
        let writes =
            writes.iter().filter(|write| field.zip(write.steps.first()).is_none_or(|(field, step)| field == *step));
        writes.fold(Changes::NONE, |changes, write| changes | write.changes)
    }

    fn passed(
        &self,
        body: Body<'t>,
        statement: &Statement,
        callee: &Operand,
        operands: &[Operand],
        place: &Place,
        depth: u32,
    ) -> Changes {
        let (Operand::Item(callee), Some(at)) = (callee, position(operands, place)) else { return Changes::ANY };
        let call = self.call(body, statement, *callee, operands);
        let pointee = self.view.place_type(body, place).peeled();
        let Some(function) = call.function else { return Changes::NONE };
        let result = self.view.place_type(body, &statement.into);
        match call.transfer {
            Transfer::Bodies(bodies) => {
                return bodies
                    .iter()
                    .fold(Changes::NONE, |all, callee| all | self.in_callee(callee, at as u32 + 1, None, depth));
            }
            // Behind `&mut dyn`, a value cannot be swapped for another.
            Transfer::Impls(_) if pointee.kind == Kind::Dyn && at == 0 => return Changes::CONTENTS,
            Transfer::Impls(_) => return Changes::ANY,
            Transfer::Same | Transfer::Converts if !is_options(pointee) => return Changes::NONE,
            Transfer::Next => return Changes::ADVANCED,
            // Running a closure or a future does what its body does, which was counted where it was made.
            Transfer::Awaits => return Changes::NONE,
            _ if function.of_trait().is_some_and(traits::is_call) => return Changes::ANY.when(at > 0),
            _ => {}
        }
        if function.own().is_some_and(is_options) {
            let known = OPTIONS.iter().find(|(names, _)| names.contains(&function.name));
            let is_off = matches!(operands, [_, Operand::False]);
            return known.map_or(Changes::OPTIONS, |(_, changes)| changes.when(!is_off));
        }
        // Other code can put a handle there only if it is given one, or a closure that may make one.
        let others = operands.iter().enumerate().filter(|(other, _)| *other != at);
        let others: Vec<_> = others.map(|(_, operand)| self.view.operand_type(body, operand)).collect();
        let shares_type = |other: &Term<'t>| {
            let is_thing =
                |part: Term<'t>| part.is_open() || part.kind == Kind::Dyn || self.rows.models.is_handle(part.name);
            other.holds(holds::CLOSURE) || other.any(|part| is_thing(part) && pointee.any(|own| own == part))
        };
        let is_stream = function.of_trait().is_some_and(|it| it.is_standard() && it.segments().first() == Some(&"io"));
        let is_exchange = call.modelled.is_none() && !is_stream && others.iter().any(shares_type);
        let is_url = |ty: Term<'t>| is_address(ty.peeled()) && !ty.peeled().is_standard();
        let is_redirected = (result.kind == Kind::Ref && result.name.contains("mut") && is_url(result))
            || others.iter().any(|ty| is_url(ty));
        let is_foreign = !function.of_trait().or(function.own()).unwrap_or(function.parent).peeled().is_standard();
        Changes::CONTENTS
            | Changes::HANDLES.when(is_exchange || is_redirected)
            | Changes::CODE.when(pointee.kind != Kind::Dyn && (is_exchange || is_foreign))
            | Changes::OPTIONS
    }
}

/// Which of these operands a place is.
fn position(operands: &[Operand], place: &Place) -> Option<usize> {
    operands.iter().position(|operand| matches!(operand, Operand::Place(other) if std::ptr::eq(other, place)))
}
