//! What is known of a value.

use std::fmt;

use candor_core::{Access, Effect};

use crate::link::index::{Body, Coercion, Def};
use crate::read::mir::Step;
use crate::term::Terms;

/// A value with more alternatives than this is treated as unknown.
const MAX_ALTERNATIVES: usize = 64;

/// A value made from more fields of parameters than this counts as made from the whole of each further parameter.
/// An interpreter's result is made from thousands.
const MAX_TAINTED_FIELDS: usize = 16;

/// A parameter's fields are told apart to this depth.
const MAX_FIELDS: usize = 4;

/// Records nested deeper than this are being built by recursion.
const MAX_NESTING: u32 = 4;

/// Each thing that a value can be. None at all means that it is never there.
pub type Value<'t> = &'t [Atom<'t>];

pub const UNKNOWN: Value<'static> = &[Atom::Unknown(Origin::Unstated)];

/// Anything that a library's user may pass in.
pub const SUPPLIED: Value<'static> = &[Atom::Taint(Taint::Supplied), UNKNOWN[0]];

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
    /// An `OpenOptions`, and whether it has been told to read and to write.
    Options {
        reads: bool,
        writes: bool,
    },
    Erased(&'t Erased<'t>),
    /// A struct, tuple or closure, by field.
    Record(&'t [Value<'t>]),
    /// An array, or an iterator over one.
    List(&'t [Value<'t>]),
    /// An async body, with what it captured.
    Future(Body<'t>, &'t [Value<'t>]),
    /// The boxed future of a database call, which has been charged with all that it does.
    Query,
    /// The value of a local that is still being worked out.
    Cycle(u32),
    Unknown(Origin<'t>),
    /// Says nothing of what the value is, and stays with whatever is made from it.
    Taint(Taint<'t>),
}

/// A `dyn` value or function pointer, and the body that makes it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Erased<'t> {
    pub maker: Body<'t>,
    pub number: u32,
    pub reading: Reading<'t>,
}

/// How the maker of an erased value came to run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reading<'t> {
    /// As this compiled instance.
    Compiled(Def<'t>),
    /// Without IR, and with these types in the coercion.
    Instantiated(Coercion<'t>),
    Any,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Taint<'t> {
    /// A library's user passes it in.
    Supplied,
    /// The program reads it, or is told it, as it runs.
    RunTime,
    Parameter(Part<'t>),
}

/// A parameter of a body, or a field within it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Part<'t> {
    pub body: Body<'t>,
    pub local: u32,
    pub fields: &'t [u32],
}

/// Where a value that is not known comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin<'t> {
    Unstated,
    Parameter(&'t str),
    Captured,
    Constant(&'t str),
    ResultOf(&'t str),
    PartOf(&'t Origin<'t>),
    Error,
    Changed,
    Loop,
    /// An integer, as `format!` writes it.
    Number,
    TooMany,
    PartlyKnown,
    Computed,
    OtherHandle,
    NoArgument,
    Peer,
    OtherCode,
    InsideDependency,
    NoTable,
    OtherQuery,
    RawSql,
}

impl fmt::Display for Origin<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Parameter(name) => return write!(out, "parameter `{name}`"),
            Self::Constant(name) => return write!(out, "`{name}`"),
            Self::ResultOf(name) => return write!(out, "the result of `{name}`"),
            Self::PartOf(whole) => return write!(out, "part of {whole}"),
            Self::Unstated | Self::Computed => "a computed value",
            Self::Captured => "a captured value",
            Self::Error => "an error",
            Self::Changed => "a value that is changed in place",
            Self::Loop => "a value built in a loop",
            Self::Number => "a number",
            Self::TooMany => "too many alternatives",
            Self::PartlyKnown => "text that is only partly known",
            Self::OtherHandle => "a handle opened elsewhere",
            Self::Peer => "whoever connects",
            Self::NoArgument => "something that no argument names",
            Self::OtherCode => "an argument that other code supplies",
            Self::InsideDependency => "a value inside a dependency",
            Self::NoTable => "a type whose table is not known",
            Self::OtherQuery => "a query, or a part of one, that is built elsewhere",
            Self::RawSql => "a fragment of raw SQL",
        })
    }
}

impl<'t> Atom<'t> {
    pub fn parts(self) -> &'t [Value<'t>] {
        match self {
            Self::Record(parts) | Self::List(parts) | Self::Future(_, parts) => parts,
            _ => &[],
        }
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown(_))
    }

    pub fn is_handle(&self) -> bool {
        matches!(self, Self::Handle(..))
    }

    pub fn is_taint(&self) -> bool {
        matches!(self, Self::Taint(_))
    }
}

/// The value that is any of these atoms.
pub fn value<'t>(terms: &Terms<'t>, atoms: impl IntoIterator<Item = Atom<'t>>) -> Value<'t> {
    let (mut distinct, mut fields): (Vec<Atom<'t>>, usize) = (Vec::new(), 0);
    for mut atom in atoms {
        if let Atom::Taint(Taint::Parameter(part)) = atom
            && !part.fields.is_empty()
            && !distinct.contains(&atom)
        {
            fields += 1;
            if fields > MAX_TAINTED_FIELDS {
                atom = Atom::Taint(Taint::Parameter(Part { fields: &[], ..part }));
            }
        }
        let has_room = distinct.len() < MAX_ALTERNATIVES || atom.is_taint() || matches!(atom, Atom::Cycle(_));
        let atom = if has_room { atom } else { Atom::Unknown(Origin::TooMany) };
        if !distinct.iter().any(|known| *known == atom || (known.is_unknown() && atom.is_unknown())) {
            distinct.push(atom);
        }
    }
    if distinct == UNKNOWN { UNKNOWN } else { terms.list(&distinct) }
}

pub fn either<'t>(terms: &Terms<'t>, values: impl IntoIterator<Item = Value<'t>>) -> Value<'t> {
    value(terms, values.into_iter().flatten().copied())
}

/// The taints on a value and on its parts, at any depth.
pub fn taints(value: Value<'_>) -> Vec<Taint<'_>> {
    let mut found = Vec::new();
    for atom in value {
        match atom {
            Atom::Taint(taint) => found.push(*taint),
            _ => found.extend(atom.parts().iter().flat_map(|part| taints(part))),
        }
    }
    found
}

/// Whether any part of a value comes from a library's user.
pub fn is_supplied(value: Value<'_>) -> bool {
    taints(value).contains(&Taint::Supplied)
}

/// An unknown value that is made from these, and so has their taints.
pub fn derived<'t>(terms: &Terms<'t>, origin: Origin<'t>, from: &[Value<'t>]) -> Value<'t> {
    let taints = from.iter().flat_map(|value| taints(value)).map(Atom::Taint);
    value(terms, [Atom::Unknown(origin)].into_iter().chain(taints))
}

/// What a step into a value leads to.
pub fn part<'t>(terms: &Terms<'t>, whole: Value<'t>, step: Step) -> Value<'t> {
    if step == Step::Failure {
        return derived(terms, Origin::Error, &[whole]);
    }
    let mut parts = Vec::new();
    for atom in whole {
        match (*atom, step) {
            (Atom::Record(fields) | Atom::Future(_, fields), Step::Field(field)) => {
                parts.extend(fields.get(field as usize).copied().unwrap_or(UNKNOWN))
            }
            (Atom::List(elements), Step::Other) => parts.extend(elements.iter().copied().flatten()),
            (Atom::Taint(Taint::Parameter(part)), Step::Field(field)) if part.fields.len() < MAX_FIELDS => {
                let fields = terms.list(&[part.fields, &[field]].concat());
                parts.push(Atom::Taint(Taint::Parameter(Part { fields, ..part })))
            }
            (Atom::Unknown(Origin::Unstated | Origin::PartOf(_)) | Atom::Handle(..) | Atom::Taint(_), _) => {
                parts.push(*atom)
            }
            (Atom::Unknown(origin), _) => parts.push(Atom::Unknown(Origin::PartOf(terms.keep(origin)))),
            _ => parts.extend(derived(terms, Origin::Unstated, atom.parts())),
        }
    }
    value(terms, parts)
}

/// A value cut down to the atoms that `keep` accepts, or nothing if none is left.
/// Values that differ only in what a callee cannot use then share one node.
pub fn reduced<'t>(terms: &Terms<'t>, whole: Value<'t>, keep: &impl Fn(&Atom<'t>) -> bool) -> Option<Value<'t>> {
    reduced_within(terms, whole, keep, MAX_NESTING)
}

fn reduced_within<'t>(
    terms: &Terms<'t>,
    whole: Value<'t>,
    keep: &impl Fn(&Atom<'t>) -> bool,
    depth: u32,
) -> Option<Value<'t>> {
    let mut atoms = Vec::new();
    for atom in whole {
        let inner = atom.parts().iter().filter(|_| depth > 0);
        let parts: Vec<_> = inner.map(|part| reduced_within(terms, part, keep, depth - 1)).collect();
        let is_useful = parts.iter().any(Option::is_some);
        let parts = || terms.list(&parts.iter().map(|part| part.unwrap_or(UNKNOWN)).collect::<Vec<_>>());
        match *atom {
            Atom::Record(_) if is_useful => atoms.push(Atom::Record(parts())),
            Atom::List(_) if is_useful => atoms.push(Atom::List(parts())),
            Atom::Future(body, _) if is_useful => atoms.push(Atom::Future(body, parts())),
            atom if keep(&atom) => atoms.push(atom),
            _ => atoms
                .extend(derived(terms, Origin::Unstated, atom.parts()).iter().filter(|it| it.is_unknown() || keep(it))),
        }
    }
    Some(value(terms, atoms)).filter(|value| !value.iter().all(Atom::is_unknown))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_taint_survives_whatever_is_cut_away() {
        let bump = bumpalo::Bump::new();
        let terms = Terms::new(&bump);
        let supplied = terms.list(&[Atom::Taint(Taint::Supplied)]);
        let deep = (0..10).fold(supplied, |inner, _| terms.list(&[Atom::Record(terms.list(&[inner]))]));
        assert!(is_supplied(reduced(&terms, deep, &Atom::is_taint).unwrap()));
        let crowd = (0..100).map(|number| Atom::Text(terms.text(&number.to_string()), 0));
        let crowded = value(&terms, crowd.chain(supplied.iter().copied()));
        assert!(is_supplied(crowded) && crowded.contains(&Atom::Unknown(Origin::TooMany)));
    }
}
