//! Reads where an operation goes, and whether it reads or writes there, from the values that it is given.

use candor_core::{Access, Effect};

use super::calls::is_address;
use super::locals::Locals;
use super::pieces::{appended, assembled};
use super::text::authority;
use super::value::{Atom, Origin, UNKNOWN, Value};
use crate::models::{Destination, Operation};
use crate::read::mir::Operand;
use crate::term::{Term, Terms};

/// Where an operation goes, as far as that is known.
#[derive(Clone, Default, PartialEq)]
pub struct Destinations<'t> {
    pub known: Vec<&'t str>,
    /// Tables that are known without SQL.
    pub tables: Vec<(&'t str, Access)>,
    /// Where a destination that is not known comes from.
    pub unknown: Option<Origin<'t>>,
}

impl<'t> Destinations<'t> {
    pub fn unknown(origin: Origin<'t>) -> Self {
        Self { unknown: Some(origin), ..Self::default() }
    }

    /// Where an operation with these arguments goes.
    pub fn of(locals: &impl Locals<'t>, operation: &Operation, operands: &'t [Operand]) -> Self {
        let (mut found, terms) = (Self::default(), locals.writes().view.terms);
        let argument = |number: usize| operands.get(number).map_or(UNKNOWN, |operand| locals.value(operand));
        match &operation.destination {
            Destination::Arguments(numbers) => {
                for &number in numbers {
                    // Text that came out of a handle is what was read there, and not where that is.
                    let is_contents =
                        argument(number).iter().any(Atom::is_handle) && !is_request(locals.type_of(&operands[number]));
                    let named = match argument(number) {
                        _ if is_contents => UNKNOWN,
                        text if operation.effect == Effect::Db && text.iter().any(Atom::is_unknown) => {
                            operands.get(number).and_then(|sql| appended(locals, sql)).unwrap_or(text)
                        }
                        text => text,
                    };
                    found.add_named(terms, operation.effect, named);
                }
            }
            Destination::Handle => found.add_handle(operation.effect, argument(0)),
            Destination::Pieces => {
                let text = operands.first().map_or(UNKNOWN, |builder| assembled(locals, builder));
                found.add_named(terms, operation.effect, text)
            }
            Destination::Nowhere => {}
            _ if operation.listens() => found = Self::unknown(Origin::Peer),
            _ => found = Self::unknown(Origin::NoArgument),
        }
        found
    }

    /// Adds what an argument that names the destination says of it.
    pub fn add_named(&mut self, terms: &Terms<'t>, effect: Effect, value: Value<'t>) {
        let is_net = effect.surface() == Effect::Net.surface();
        self.add(value, Origin::Computed, |atom| match *atom {
            Atom::Text(text, _) => Some(text),
            Atom::Prefix(text) if is_net => authority(text),
            // An address can be a host and a port.
            Atom::Record([[Atom::Text(host, _)], port]) if is_net => Some(match port {
                [Atom::Text(port, _)] if host.contains(':') => terms.text(&format!("[{host}]:{port}")),
                [Atom::Text(port, _)] => terms.text(&format!("{host}:{port}")),
                _ => host,
            }),
            _ => opened(atom, effect),
        })
    }

    /// Adds what the handle that an operation is done on was opened with.
    pub fn add_handle(&mut self, effect: Effect, value: Value<'t>) {
        self.add(value, Origin::OtherHandle, |atom| opened(atom, effect))
    }

    pub fn merge(&mut self, other: Self) {
        other.known.into_iter().for_each(|text| self.add_text(text));
        other.tables.into_iter().for_each(|(table, access)| self.add_table(table, access));
        self.unknown = self.unknown.or(other.unknown);
    }

    pub fn add_table(&mut self, table: &'t str, access: Access) {
        if !self.tables.contains(&(table, access)) {
            self.tables.push((table, access));
        }
    }

    fn add_text(&mut self, text: &'t str) {
        if !self.known.contains(&text) {
            self.known.push(text);
        }
    }

    fn add(&mut self, value: Value<'t>, otherwise: Origin<'t>, text: impl Fn(&Atom<'t>) -> Option<&'t str>) {
        for atom in if value.is_empty() { UNKNOWN } else { value } {
            match (text(atom), atom) {
                (_, Atom::Handle(_, _, Some(Access::In))) => self.unknown = Some(Origin::Peer),
                (Some(text), _) => self.add_text(text),
                (None, Atom::Unknown(origin)) if *origin != Origin::Unstated => self.unknown = Some(*origin),
                (None, Atom::Prefix(_)) => self.unknown = Some(Origin::PartlyKnown),
                (None, _) => self.unknown = self.unknown.or(Some(otherwise)),
            }
        }
    }
}

/// What some `OpenOptions` ask for, or with `as_opened` what a handle was opened for. `None` is either.
pub fn accesses_of(value: Value<'_>, as_opened: bool) -> Vec<Option<Access>> {
    let mut accesses = Vec::new();
    for atom in value {
        match *atom {
            Atom::Options { reads, writes } if reads || writes => {
                accesses.extend(reads.then_some(Access::Read).into_iter().chain(writes.then_some(Access::Write)))
            }
            Atom::Handle(_, _, Some(access)) if as_opened => accesses.push(access),
            _ => return vec![None],
        }
    }
    accesses.sort();
    accesses.dedup();
    if accesses.is_empty() { vec![None] } else { accesses.into_iter().map(Some).collect() }
}

/// Whether a type is a library's own, such as a request or a prepared statement.
fn is_request(ty: Term<'_>) -> bool {
    let ty = ty.peeled();
    ty.is_path() && !ty.is_standard() && !is_address(ty) && !ty.last().contains("Path")
}

fn opened<'t>(atom: &Atom<'t>, effect: Effect) -> Option<&'t str> {
    match *atom {
        Atom::Handle(opened, text, _) if opened.surface() == effect.surface() => Some(text),
        _ => None,
    }
}
