//! Reads where an operation goes, and whether it reads or writes there, from the values that it is given.

use candor_core::{Access, Effect};

use super::text::authority;
use super::value::{Atom, Origin, UNKNOWN, Value};
use crate::term::Terms;

/// Where an operation goes, as far as that is known.
#[derive(Clone, Default, PartialEq)]
pub struct Destinations<'t> {
    pub known: Vec<&'t str>,
    /// Where a destination that is not known comes from.
    pub unknown: Option<Origin<'t>>,
}

impl<'t> Destinations<'t> {
    pub fn unknown(origin: Origin<'t>) -> Self {
        Self { known: Vec::new(), unknown: Some(origin) }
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
        self.unknown = self.unknown.or(other.unknown);
    }

    fn add_text(&mut self, text: &'t str) {
        if !self.known.contains(&text) {
            self.known.push(text);
        }
    }

    fn add(&mut self, value: Value<'t>, otherwise: Origin<'t>, text: impl Fn(&Atom<'t>) -> Option<&'t str>) {
        for atom in if value.is_empty() { UNKNOWN } else { value } {
            match (text(atom), atom) {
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

fn opened<'t>(atom: &Atom<'t>, effect: Effect) -> Option<&'t str> {
    match *atom {
        Atom::Handle(opened, text, _) if opened.surface() == effect.surface() => Some(text),
        _ => None,
    }
}
