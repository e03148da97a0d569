//! The SQL that a builder is given piece by piece.
//!
//! ```text
//! let mut query = QueryBuilder::new("SELECT * FROM orders");
//! if by_email { query.push(" WHERE email = ").push_bind(email); }
//! ```
//!
//! The pieces are listed in the order of the source, and `candor-core` takes any of them to be optional.

use candor_core::Site;

use super::calls::{Call, Transfer};
use super::locals::Locals;
use super::value::{Atom, Origin, UNKNOWN, Value, value};
use super::writes::is_whole;
use crate::link::index::Body;
use crate::link::label::Modelled;
use crate::models::Destination;
use crate::read::mir::{Operand, Rvalue, Statement};
use crate::term::{Kind, Term};

/// How many functions and closures deep a builder is followed.
const MAX_DEPTH: u32 = 6;

/// Separators that bring no table, and so can be left out.
const SEPARATORS: [&str; 4] = ["", ",", "and", "or"];

struct Pieces<'t> {
    /// The builder's type.
    builder: Term<'t>,
    starts: Vec<&'t str>,
    pieces: Vec<&'t str>,
    unknown: Option<Origin<'t>>,
    seen: Vec<(Body<'t>, u32)>,
}

/// The text of a builder.
pub fn assembled<'t>(locals: &impl Locals<'t>, builder: &'t Operand) -> Value<'t> {
    let (starts, pieces, seen) = Default::default();
    let mut found = Pieces { builder: locals.type_of(builder).peeled(), starts, pieces, unknown: None, seen };
    found.source(locals, builder, MAX_DEPTH);
    let terms = locals.writes().view.terms;
    let rest: String = found.pieces.iter().map(|piece| format!("{}{piece}", Site::PIECE)).collect();
    let texts = found.starts.iter().map(|start| Atom::Text(terms.text(&format!("{start}{rest}")), 0));
    value(terms, texts.chain(found.unknown.map(Atom::Unknown)))
}

impl<'t> Pieces<'t> {
    fn source(&mut self, locals: &impl Locals<'t>, operand: &'t Operand, depth: u32) {
        match operand {
            Operand::Place(place) if place.steps.is_empty() => self.local(locals, place.local, depth),
            _ => self.doubt(Origin::OtherHandle),
        }
    }

    /// Follows a builder, or a borrow of one, back to where it is made. Then adds what is pushed to it here.
    fn local(&mut self, locals: &impl Locals<'t>, local: u32, depth: u32) {
        let body = locals.body();
        if self.seen.contains(&(body, local)) {
            return;
        }
        self.seen.push((body, local));
        let assigned = locals.assigned(local);
        if assigned.is_empty() || locals.is_parameter(local) || body.mir.damaged {
            self.doubt(Origin::OtherHandle);
        }
        let is_borrow = locals.local_type(local).kind == Kind::Ref;
        for statement in assigned {
            match (&statement.value, call(locals, statement)) {
                _ if !is_whole(&statement.into) => self.doubt(Origin::Changed),
                (Rvalue::Use(operand), _) => self.source(locals, operand, depth),
                (Rvalue::BorrowMut(place), _) if place.steps.is_empty() => self.local(locals, place.local, depth),
                (_, Some((call, [first, ..]))) if is_borrow && self.is_method(call) => {
                    self.source(locals, first, depth)
                }
                (_, Some((call, operands))) if !is_borrow => self.start(locals, call, operands, depth),
                _ => self.doubt(Origin::OtherHandle),
            }
        }
        if !is_borrow {
            // A list of values, such as sqlx's `Separated`, writes to the builder that it borrows.
            let builder = self.builder;
            match locals.borrowers(local, |ty| ty.base() != builder.base() && is_part(builder, ty)) {
                Some(statements) => self.statements(locals, statements, depth),
                None => self.doubt(Origin::Changed),
            }
        }
    }

    fn start(&mut self, locals: &impl Locals<'t>, call: Call<'t>, operands: &'t [Operand], depth: u32) {
        match (call.transfer, destination(call)) {
            (_, Some(Destination::Arguments(numbers))) if self.is_method(call) => {
                for operand in numbers.iter().filter_map(|at| operands.get(*at)) {
                    let texts = self.texts(locals.value(operand));
                    self.starts.extend(texts);
                }
            }
            (Transfer::Constant, _) if self.is_method(call) => self.starts.push(""),
            (Transfer::Bodies([callee]), _) if depth > 0 => {
                self.seen.retain(|(body, _)| body != callee);
                self.local(&locals.enter(callee, operands), 0, depth - 1)
            }
            _ => self.doubt(Origin::OtherHandle),
        }
    }

    fn statements(&mut self, locals: &impl Locals<'t>, mut statements: Vec<&'t Statement>, depth: u32) {
        // The calls of a chain all start where it does.
        statements.sort_by_key(|statement| statement.span.end);
        statements.dedup_by(|a, b| std::ptr::eq(*a, *b));
        for statement in statements {
            let Some((call, operands)) = call(locals, statement) else {
                let closures = locals.closures(&Operand::Place(statement.into.clone()));
                self.bodies(locals, &closures, &[], depth);
                continue;
            };
            match (destination(call), call.transfer) {
                (Some(Destination::Piece(at)), _) => self.piece(locals, operands.get(*at), depth),
                (Some(Destination::Separator(at)), _) => {
                    let texts = self.texts(operands.get(*at).map_or(UNKNOWN, |operand| locals.value(operand)));
                    if !texts.iter().all(|text| SEPARATORS.contains(&text.trim().to_lowercase().as_str())) {
                        self.doubt(Origin::Changed);
                    }
                }
                (_, Transfer::Bodies(callees)) => self.bodies(locals, callees, operands, depth),
                _ if self.is_method(call) => {}
                _ => self.doubt(Origin::Changed),
            }
        }
    }

    /// Adds all that these bodies push to any builder, since they were lent ours.
    fn bodies(&mut self, locals: &impl Locals<'t>, callees: &[Body<'t>], operands: &'t [Operand], depth: u32) {
        if callees.is_empty() || depth == 0 || callees.iter().any(|callee| callee.mir.damaged) {
            return self.doubt(Origin::Changed);
        }
        for callee in callees {
            let inner = locals.enter(callee, operands);
            let is_lent = |operand: &Operand| inner.type_of(operand).any(|ty| is_part(self.builder, ty));
            let uses = |statement: &&'t Statement| match &statement.value {
                Rvalue::Call(..) | Rvalue::Build(..) => statement.value.operands().any(is_lent),
                _ => statement.into.indirect && statement.value.operands().any(is_lent),
            };
            let statements = callee.statements().iter().filter(uses).collect();
            // Behind a type parameter, it could be written to by any name.
            if !callee.is_closure()
                && !(1..callee.mir.signature.len()).any(|at| is_part(self.builder, inner.local_type(at as u32)))
            {
                self.doubt(Origin::Changed);
            }
            self.statements(&inner, statements, depth - 1);
        }
    }

    /// Text, a number, or a closure that pushes more.
    fn piece(&mut self, locals: &impl Locals<'t>, operand: Option<&'t Operand>, depth: u32) {
        let Some(operand) = operand else { return self.doubt(Origin::Changed) };
        let (ty, closures) = (locals.type_of(operand).peeled(), locals.closures(operand));
        if !closures.is_empty() {
            self.bodies(locals, &closures, &[], depth);
        } else if ty.kind == Kind::Primitive && !matches!(ty.name, "str" | "char") {
            self.pieces.push("0");
        } else {
            let texts = self.texts(locals.value(operand));
            self.pieces.extend(texts);
        }
    }

    fn texts(&mut self, found: Value<'t>) -> Vec<&'t str> {
        let mut texts = Vec::new();
        for atom in found {
            match *atom {
                Atom::Text(text, _) => texts.push(text),
                Atom::Unknown(origin) => self.doubt(origin),
                Atom::Taint(_) => {}
                _ => self.doubt(Origin::PartlyKnown),
            }
        }
        texts
    }

    fn is_method(&self, call: Call<'t>) -> bool {
        let function = call.function.filter(|_| !matches!(call.transfer, Transfer::Bodies(_) | Transfer::Impls(_)));
        function.and_then(|function| function.own()).is_some_and(|own| is_part(self.builder, own))
    }

    fn doubt(&mut self, origin: Origin<'t>) {
        self.unknown.get_or_insert(origin);
    }
}

/// Whether a type is the builder, or a list that is being added to it.
fn is_part<'t>(builder: Term<'t>, ty: Term<'t>) -> bool {
    let ty = ty.peeled();
    ty.base() == builder.base() || ty.is_path() && ty.last() == "Separated"
}

fn call<'t>(locals: &impl Locals<'t>, statement: &'t Statement) -> Option<(Call<'t>, &'t [Operand])> {
    let Rvalue::Call(Operand::Item(callee), operands) = &statement.value else { return None };
    Some((locals.writes().call(locals.body(), statement, *callee, operands), operands))
}

fn destination<'t>(call: Call<'t>) -> Option<&'t Destination> {
    call.modelled.into_iter().flat_map(Modelled::operations).map(|operation| &operation.destination).next()
}
