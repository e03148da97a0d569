//! What the readers of destinations ask of a body's dataflow, which in turn asks them about handles.

use rustc_hash::FxHashSet;

use super::calls::Call;
use super::value::Value;
use super::writes::{Writes, is_whole};
use crate::link::index::Body;
use crate::read::mir::{Operand, Place, Rvalue, Statement};
use crate::term::{Kind, Term};

pub trait Locals<'t>: Sized {
    fn body(&self) -> Body<'t>;

    fn writes(&self) -> &'t Writes<'t>;

    fn value(&self, operand: &'t Operand) -> Value<'t>;

    /// The locals of a function that is called with these operands, or of a closure that is written here.
    fn enter(&self, callee: Body<'t>, operands: &'t [Operand]) -> Self;

    fn type_of(&self, operand: &Operand) -> Term<'t> {
        self.writes().view.operand_type(self.body(), operand)
    }

    fn local_type(&self, local: u32) -> Term<'t> {
        let (body, view) = (self.body(), self.writes().view);
        body.mir.code().locals.get(local as usize).map_or(view.terms.hole(), |(ty, _)| view.ty(body, *ty))
    }

    fn is_parameter(&self, local: u32) -> bool {
        (1..self.body().mir.signature.len()).contains(&(local as usize))
    }

    /// The statements that assign to a local, or to a part of it.
    fn assigned(&self, local: u32) -> Vec<&'t Statement> {
        self.writes().mentions(self.body()).written(local).to_vec()
    }

    /// The statements that give an operand its value, if nothing else can.
    fn assignments(&self, operand: &Operand) -> Option<Vec<&'t Statement>> {
        let Operand::Place(place) = operand else { return None };
        let is_local = is_whole(place) && place.local as usize >= self.body().mir.signature.len();
        let is_unchanged = is_local && self.writes().to(self.body(), place.local).is_empty();
        Some(self.assigned(place.local)).filter(|found| is_unchanged && !found.is_empty())
    }

    /// The call that a statement makes, with its arguments.
    fn call_in(&self, statement: &'t Statement) -> Option<(Call<'t>, &'t [Operand])> {
        let Rvalue::Call(Operand::Item(callee), operands) = &statement.value else { return None };
        Some((self.writes().call(self.body(), statement, *callee, operands), operands))
    }

    /// The closures of this body that an operand can be.
    fn closures(&self, operand: &Operand) -> Vec<Body<'t>> {
        let body = self.body();
        let (Operand::Place(Place { ty, .. }) | Operand::Empty(ty)) = operand else { return Vec::new() };
        let printed = body.text(*ty).trim_start_matches('&').trim_start_matches("mut ");
        let closures = self.writes().view.bodies.closures(body);
        closures.filter(|closure| printed.starts_with('{') && closure.has_type(printed)).collect()
    }

    /// The statements that get a mutable borrow of a local: calls, closures that capture it, and stores through it.
    /// A call passes the borrow on if its result is a `&mut`, or a type that `lends`. `None` if the borrow is stored away.
    fn borrowers(&self, local: u32, lends: impl Fn(Term<'t>) -> bool) -> Option<Vec<&'t Statement>> {
        let (body, mentions) = (self.body(), self.writes().mentions(self.body()));
        let is_borrow =
            |ty: Term<'t>| ty.kind == Kind::Ref && ty.name.contains("mut") || ty.kind != Kind::Ref && lends(ty);
        let (mut pending, mut seen, mut found) = (vec![local], FxHashSet::default(), Vec::new());
        while let Some(holder) = pending.pop() {
            if !seen.insert(holder) {
                continue;
            }
            found.extend(self.assigned(holder).into_iter().filter(|store| store.into.indirect));
            for &(place, statement) in mentions.read(holder) {
                let is_lent = is_borrow(self.writes().view.place_type(body, place));
                let passes_on = match &statement.value {
                    Rvalue::BorrowMut(_) => true,
                    _ if !is_lent => false,
                    Rvalue::Use(_) => true,
                    Rvalue::Call(..) => {
                        found.push(statement);
                        is_borrow(self.writes().view.place_type(body, &statement.into))
                    }
                    Rvalue::Build(built, _) if body.text(*built).starts_with('{') => {
                        found.push(statement);
                        false
                    }
                    _ => return None,
                };
                if passes_on {
                    is_whole(&statement.into).then(|| pending.push(statement.into.local))?;
                }
            }
        }
        Some(found)
    }
}
