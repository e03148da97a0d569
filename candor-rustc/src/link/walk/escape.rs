//! Which closures never leave the function that makes them.

use crate::link::index::Body;
use crate::read::mir::{Operand, Rvalue, Statement, closure_spans};
use crate::read::strings::Str;

/// Whether a body is a closure that its maker does nothing with but call. Those calls then say
/// how often it runs.
pub fn is_only_called(closure: Body<'_>) -> bool {
    let own = closure.mir.signature.get(1).filter(|_| closure.is_closure()).map(|own| referent(closure.text(*own)));
    let own = own.filter(|own| own.starts_with("{closure@"));
    let (Some(span), Some(maker)) = (own.and_then(|own| closure_spans(own).next()), closure.parent) else {
        return false;
    };
    let (code, text) = (maker.mir.code(), |text: Str| maker.text(text));
    let mentions = |printed: Str| closure_spans(text(printed)).any(|other| other == span);
    let is_itself = |ty: &str| referent(ty).starts_with("{closure@") && closure_spans(ty).eq([span]);
    let holds = |operand: &Operand| match operand {
        Operand::Place(place) => code.locals.get(place.local as usize).is_none_or(|(ty, _)| mentions(*ty)),
        Operand::Item(printed) | Operand::Empty(printed) => mentions(*printed),
        _ => false,
    };
    let is_call = |path: Str| {
        let parts = text(path).strip_prefix('<').and_then(|path| path.split_once(" as "));
        parts.is_some_and(|(ty, of)| {
            is_itself(ty) && ["std::ops::Fn", "core::ops::Fn"].iter().any(|f| of.starts_with(f))
        })
    };
    let keeps = |statement: &Statement| match &statement.value {
        Rvalue::Call(Operand::Item(path), operands) if is_call(*path) => !operands.iter().skip(1).any(holds),
        Rvalue::Call(callee, _) if holds(callee) => false,
        Rvalue::Use(_) if statement.into.steps.is_empty() && !statement.into.indirect => true,
        value => !value.operands().any(holds),
    };
    // Local 0 is the result.
    let mut locals = code.locals.iter().enumerate().filter(|(_, (ty, _))| mentions(*ty));
    !maker.mir.damaged
        && locals.all(|(local, (ty, _))| local != 0 && is_itself(text(*ty)))
        && !maker.mir.coercions.iter().any(|(from, _)| mentions(*from))
        && code.statements.iter().all(keeps)
}

fn referent(ty: &str) -> &str {
    ty.strip_prefix("&mut ").or(ty.strip_prefix('&')).unwrap_or(ty)
}
