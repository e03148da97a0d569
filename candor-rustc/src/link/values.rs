//! What is known of a value: the literals, handles and concrete types that it can be.

use candor_core::{Access, Effect};

use super::routines::Routine;
use crate::term::Terms;

/// A value with more alternatives than this is treated as unknown.
const MAX_ALTERNATIVES: usize = 64;

/// Text joined more often than this is being built by recursion.
const MAX_JOINS: u8 = 12;

/// Records nested deeper than this are being built by recursion.
const MAX_NESTING: u32 = 4;

/// Each thing that a value can be. None at all means that it is never there.
pub type Value<'t> = &'t [Atom<'t>];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Atom<'t> {
    /// Known text, and how many joins made it.
    Text(&'t str, u8),
    /// Text that starts like this and goes on unknown.
    Prefix(&'t str),
    /// The packed pieces of a format string.
    Template(&'t [u8]),
    /// An open file, connection or builder, and the literal that it was opened with.
    Handle(Effect, &'t str, Option<Access>),
    /// The `dyn` value or function pointer made by this coercion of this body.
    Made(Routine<'t>, u32),
    /// A `dyn` value that a library's user passes in.
    Supplied,
    /// A struct, tuple or closure, by field.
    Record(&'t [Value<'t>]),
    /// An array, or an iterator over one.
    List(&'t [Value<'t>]),
    /// An async body, with what it captured.
    Future(Routine<'t>, &'t [Value<'t>]),
    /// The value of a local that is still being worked out.
    Cycle(u32),
    /// Not known. The text says where it comes from, if that is worth saying.
    Opaque(&'t str),
}

pub const OPAQUE: Value<'static> = &[Atom::Opaque("")];

impl<'t> Atom<'t> {
    pub fn parts(self) -> &'t [Value<'t>] {
        match self {
            Self::Record(parts) | Self::List(parts) | Self::Future(_, parts) => parts,
            _ => &[],
        }
    }

    pub fn is_opaque(&self) -> bool {
        matches!(self, Self::Opaque(_))
    }

    pub fn is_handle(&self) -> bool {
        matches!(self, Self::Handle(..))
    }
}

/// Whether any part of a value, at any depth, comes from a library's user.
pub fn is_supplied(value: Value<'_>) -> bool {
    value.iter().any(|atom| matches!(atom, Atom::Supplied) || atom.parts().iter().any(|part| is_supplied(part)))
}

impl<'t> Terms<'t> {
    /// The value that is any of these atoms.
    pub fn value(&self, atoms: impl IntoIterator<Item = Atom<'t>>) -> Value<'t> {
        let mut atoms = atoms.into_iter();
        let Some(first) = atoms.next() else { return &[] };
        let Some(second) = atoms.next() else { return self.list(&[first]) };
        let mut distinct = vec![first];
        for atom in [second].into_iter().chain(atoms) {
            let atom = if distinct.len() < MAX_ALTERNATIVES || atom == Atom::Supplied {
                atom
            } else {
                Atom::Opaque("too many alternatives")
            };
            if !distinct.iter().any(|known| *known == atom || (known.is_opaque() && atom.is_opaque())) {
                distinct.push(atom);
            }
        }
        self.list(&distinct)
    }

    pub fn either(&self, values: impl IntoIterator<Item = Value<'t>>) -> Value<'t> {
        self.value(values.into_iter().flatten().copied())
    }

    /// An unknown value made from these. It keeps the first origin, and stays the user's if any is.
    pub fn derived(&self, origin: &'t str, from: &[Value<'t>]) -> Value<'t> {
        let supplied = from.iter().any(|value| is_supplied(value));
        self.value([Atom::Opaque(origin)].into_iter().chain(supplied.then_some(Atom::Supplied)))
    }

    /// Each text in `left` followed by each in `right`, as `join` puts them together.
    pub fn joined(&self, left: Value<'t>, right: Value<'t>, join: impl Fn(&str, &str) -> String) -> Value<'t> {
        let pair = |left: Atom<'t>, right: Atom<'t>| match (left, right) {
            (Atom::Text(a, m), Atom::Text(b, n)) if m.max(n) < MAX_JOINS && a.len() + b.len() < 1 << 16 => {
                Atom::Text(self.text(&join(a, b)), m.max(n) + 1)
            }
            (Atom::Text(a, m), Atom::Prefix(b)) if m < MAX_JOINS && a.len() + b.len() < 1 << 10 => {
                Atom::Prefix(self.text(&join(a, b)))
            }
            (Atom::Text(a, _) | Atom::Prefix(a), _) => Atom::Prefix(a),
            (Atom::Opaque(_), _) => left,
            _ => Atom::Opaque(""),
        };
        self.value(left.iter().flat_map(|left| right.iter().map(|right| pair(*left, *right))))
    }

    /// A value cut down to the atoms that `keep` accepts, or nothing if none is left.
    /// Values that differ only in what a callee cannot use then share one node.
    pub fn essence(&self, value: Value<'t>, keep: &impl Fn(&Atom<'t>) -> bool) -> Option<Value<'t>> {
        self.essence_within(value, keep, MAX_NESTING)
    }

    fn essence_within(&self, value: Value<'t>, keep: &impl Fn(&Atom<'t>) -> bool, depth: u32) -> Option<Value<'t>> {
        let cut = |atom: &Atom<'t>| {
            let parts: Vec<_> = atom
                .parts()
                .iter()
                .filter(|_| depth > 0)
                .map(|part| self.essence_within(part, keep, depth - 1))
                .collect();
            let useful = parts.iter().any(Option::is_some);
            let parts = || self.list(&parts.iter().map(|part| part.unwrap_or(OPAQUE)).collect::<Vec<_>>());
            match *atom {
                Atom::Record(_) if useful => Atom::Record(parts()),
                Atom::List(_) if useful => Atom::List(parts()),
                Atom::Future(routine, _) if useful => Atom::Future(routine, parts()),
                atom if keep(&atom) => atom,
                _ => Atom::Opaque(""),
            }
        };
        Some(self.value(value.iter().map(cut))).filter(|value| !value.iter().all(Atom::is_opaque))
    }
}
