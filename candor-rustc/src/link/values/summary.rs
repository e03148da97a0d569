//! Follows taints through a call by a summary of the callee, which is the same for every caller.
//!
//! Evaluating a callee again for each set of taints that it is given takes exponential time.

use super::value::{Atom, Part, Taint, UNKNOWN, Value, part, taints, value};
use crate::link::index::Body;
use crate::read::mir::Step;
use crate::term::Terms;

/// A parameter that stands for itself.
pub fn own_parameter<'t>(terms: &Terms<'t>, body: Body<'t>, local: u32) -> Value<'t> {
    value(terms, [UNKNOWN[0], Atom::Taint(Taint::Parameter(Part { body, local, fields: &[] }))])
}

/// What `callee` returns when its parameters stand for themselves, with the taints of `arguments` in their place.
pub fn applied<'t>(terms: &Terms<'t>, callee: Body<'t>, summary: Value<'t>, arguments: &[Value<'t>]) -> Value<'t> {
    let within = |parts: &[Value<'t>]| {
        terms.list(&parts.iter().map(|part| applied(terms, callee, part, arguments)).collect::<Vec<_>>())
    };
    let mut atoms = Vec::new();
    for atom in summary {
        match *atom {
            Atom::Taint(Taint::Parameter(Part { body, local, fields })) if body == callee => {
                let argument = arguments.get(local as usize - 1).copied().unwrap_or(UNKNOWN);
                let given = fields.iter().fold(argument, |whole, field| part(terms, whole, Step::Field(*field)));
                atoms.extend(taints(given).into_iter().map(Atom::Taint));
            }
            Atom::Record(parts) => atoms.push(Atom::Record(within(parts))),
            Atom::List(parts) => atoms.push(Atom::List(within(parts))),
            Atom::Future(body, parts) => atoms.push(Atom::Future(body, within(parts))),
            _ => atoms.push(*atom),
        }
    }
    value(terms, atoms)
}
