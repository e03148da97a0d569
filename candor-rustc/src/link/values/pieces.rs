//! The SQL that a builder is given piece by piece.
//!
//! ```text
//! let mut query = QueryBuilder::new("SELECT * FROM orders");
//! if by_email { query.push(" WHERE email = ").push_bind(email); }
//! ```
//!
//! A `String` that is added to is such a builder too. The pieces are listed in the order of the source, and
//! `candor-core` takes any of them to be optional.

use candor_core::Site;

use super::calls::{Call, Transfer, wraps_sql};
use super::locals::Locals;
use super::value::{Atom, Origin, UNKNOWN, Value, value};
use super::writes::is_whole;
use crate::link::index::Body;
use crate::link::label::Modelled;
use crate::link::traits;
use crate::models::Destination;
use crate::read::mir::{Operand, Rvalue, Statement};
use crate::term::{Kind, Term};

/// How many functions and closures deep a builder is followed.
const MAX_DEPTH: u32 = 6;

/// Separators that bring no table, and so can be left out.
const SEPARATORS: [&str; 4] = ["", ",", "and", "or"];

/// The methods of `String` that add their argument to its end.
const APPENDING: [&str; 4] = ["push_str", "push", "add_assign", "write_fmt"];

/// The types that a `String` is followed through.
const TEXTS: [&str; 3] = ["String", "str", "AssertSqlSafe"];

struct Pieces<'t> {
    /// The builder's type.
    builder: Term<'t>,
    starts: Vec<&'t str>,
    pieces: Vec<&'t str>,
    unknown: Option<Origin<'t>>,
    seen: Vec<(Body<'t>, u32)>,
}

/// The text of a library's builder.
pub fn assembled<'t>(locals: &impl Locals<'t>, builder: &'t Operand) -> Value<'t> {
    text_of(locals, builder, locals.type_of(builder).peeled())
}

/// The text of a `String` that has been added to, or of a borrow of one, if all of it is known.
pub fn appended<'t>(locals: &impl Locals<'t>, text: &'t Operand) -> Option<Value<'t>> {
    let found = text_of(locals, text, locals.writes().view.terms.path("std::string::String"));
    Some(found).filter(|found| !found.is_empty() && !found.iter().any(Atom::is_unknown))
}

fn text_of<'t>(locals: &impl Locals<'t>, operand: &'t Operand, builder: Term<'t>) -> Value<'t> {
    let (starts, pieces, seen) = Default::default();
    let mut found = Pieces { builder, starts, pieces, unknown: None, seen };
    found.source(locals, operand, MAX_DEPTH);
    let terms = locals.writes().view.terms;
    // A builder may get nothing but bound values, as the rows of an `INSERT` are.
    let pieces = if found.pieces.is_empty() && !found.is_string() { &[""][..] } else { &found.pieces };
    let rest: String = pieces.iter().map(|piece| format!("{}{piece}", Site::PIECE)).collect();
    let texts = found.starts.iter().map(|start| Atom::Text(terms.text(&format!("{start}{rest}")), 0));
    value(terms, texts.chain(found.unknown.map(Atom::Unknown)))
}

impl<'t> Pieces<'t> {
    fn source(&mut self, locals: &impl Locals<'t>, operand: &'t Operand, depth: u32) {
        let whole = if self.is_string() { locals.value(operand) } else { UNKNOWN };
        match operand {
            _ if !whole.iter().any(|atom| matches!(atom, Atom::Unknown(_))) => self.starts_with(whole),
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
        let ty = locals.local_type(local);
        // What is written through a `Box` or a guard is not followed.
        if self.is_string() && !TEXTS.contains(&ty.peeled().last()) {
            return self.doubt(Origin::Changed);
        }
        let is_borrow = ty.kind == Kind::Ref;
        for statement in assigned {
            match (&statement.value, locals.call_in(statement)) {
                _ if !is_whole(&statement.into) => self.doubt(Origin::Changed),
                (Rvalue::Use(operand), _) => self.source(locals, operand, depth),
                (Rvalue::BorrowMut(place), _) if place.steps.is_empty() => self.local(locals, place.local, depth),
                (Rvalue::Build(built, text), _) if text.len() == 1 && wraps_sql(body.text(*built)) => {
                    self.source(locals, &text[0], depth)
                }
                (_, Some((Call { transfer: Transfer::Same | Transfer::Converts, .. }, [first, ..])))
                    if self.is_string() =>
                {
                    self.source(locals, first, depth)
                }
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
                    self.starts_with(locals.value(operand));
                }
            }
            (Transfer::Constant, _) if self.is_method(call) => self.starts.push(""),
            _ if self.is_string_method(call, &["new", "with_capacity"]) => self.starts.push(""),
            (Transfer::Bodies([callee]), _) if depth > 0 => {
                self.seen.retain(|(body, _)| body != callee);
                self.local(&locals.enter(callee, operands), 0, depth - 1)
            }
            _ => self.doubt(Origin::OtherHandle),
        }
    }

    fn starts_with(&mut self, text: Value<'t>) {
        let texts = self.texts(text);
        self.starts.extend(texts);
    }

    fn statements(&mut self, locals: &impl Locals<'t>, mut statements: Vec<&'t Statement>, depth: u32) {
        // The calls of a chain all start where it does.
        statements.sort_by_key(|statement| statement.span.end);
        statements.dedup_by(|a, b| std::ptr::eq(*a, *b));
        for statement in statements {
            let Some((call, operands)) = locals.call_in(statement) else {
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
                _ if self.is_method(call) || self.is_string_method(call, &["reserve"]) => {}
                _ if self.is_string_method(call, &APPENDING) => self.piece(locals, operands.get(1), depth),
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

    fn is_string(&self) -> bool {
        traits::is(self.builder, "String")
    }

    /// Whether a call is to one of a library's methods, whose rows say if it adds anything.
    fn is_method(&self, call: Call<'t>) -> bool {
        !self.is_string() && self.method(call).is_some()
    }

    fn is_string_method(&self, call: Call<'t>, names: &[&str]) -> bool {
        self.is_string() && self.method(call).is_some_and(|name| names.contains(&name))
    }

    fn method(&self, call: Call<'t>) -> Option<&'t str> {
        let function = call.function.filter(|_| !matches!(call.transfer, Transfer::Bodies(_) | Transfer::Impls(_)))?;
        is_part(self.builder, function.own()?).then_some(function.name)
    }

    fn doubt(&mut self, origin: Origin<'t>) {
        self.unknown.get_or_insert(origin);
    }
}

/// Whether a type is the builder, or a list that is being added to it.
fn is_part<'t>(builder: Term<'t>, ty: Term<'t>) -> bool {
    let ty = ty.peeled();
    if traits::is(builder, "String") {
        return traits::is(ty, "String");
    }
    ty.base() == builder.base() || ty.is_path() && ty.last() == "Separated"
}

fn destination<'t>(call: Call<'t>) -> Option<&'t Destination> {
    call.modelled.into_iter().flat_map(Modelled::operations).map(|operation| &operation.destination).next()
}
