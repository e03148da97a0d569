//! Compares types, and substitutes for their parameters.
//!
//! The types here are canonical: see `index::View`. A path that could not be followed into a
//! dependency is only *spelt*, and may be another name for any item of std or a dependency.

use super::traits;
use crate::term::{Kind, Term, Terms, holds};

/// Two shared trees can have far more paths than nodes. Past this depth they may be equal.
const MAX_COMPARED_DEPTH: u32 = 24;

/// The bit in a canonical crate root's number that says that the crate is the workspace's.
pub const IN_WORKSPACE: u64 = 1;

/// What an open type stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Openness {
    /// We lost track of it.
    Lost,
    /// The outermost caller chooses it.
    Callers,
    /// What it does is charged elsewhere.
    Inert,
}

/// Whether a type is an instance of a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    Maybe,
    Yes,
}

/// Values for type parameters, and for other types that stand for something else in a body.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bindings<'t>(pub Vec<(Term<'t>, Term<'t>)>);

impl Openness {
    /// The type that stands for any of this kind. All are one, so that they share nodes.
    pub fn term<'t>(self, terms: &Terms<'t>) -> Term<'t> {
        match self {
            Self::Lost => terms.hole(),
            _ => terms.make(Kind::Param, "T", self as u64, &[]),
        }
    }

    /// What a type stands for, if it is open. An associated type is as open as its owner.
    pub fn of(ty: Term<'_>) -> Option<Self> {
        match ty.kind {
            Kind::Param => {
                Some([Self::Callers, Self::Inert].into_iter().find(|it| *it as u64 == ty.number).unwrap_or(Self::Lost))
            }
            Kind::Hole => Some(Self::Lost),
            Kind::Projection => Self::of(ty.kids[0].peeled()).or_else(|| Self::within(ty)).or(Some(Self::Lost)),
            _ => None,
        }
    }

    /// The least known of the parameters anywhere in a type.
    pub fn within(ty: Term<'_>) -> Option<Self> {
        ty.find(holds::PARAM, |part| part.kind == Kind::Param).into_iter().filter_map(Self::of).min()
    }
}

pub fn is_spelt(path: Term<'_>) -> bool {
    !path.is_standard() && path.home().is_some_and(|root| root.number == 0)
}

/// Whether two paths name one type, trait or function.
pub fn same_item<'t>(left: Term<'t>, right: Term<'t>) -> Fit {
    let is_foreign = |path: Term<'t>| path.home().is_some_and(|root| root.number & IN_WORKSPACE == 0);
    let may_be = |spelt, other| is_spelt(spelt) && is_foreign(other);
    if left.base() == right.base() {
        Fit::Yes
    } else if left.last() == right.last() && (may_be(left, right) || may_be(right, left)) {
        Fit::Maybe
    } else {
        Fit::No
    }
}

/// Whether two types could be one.
pub fn alike<'t>(left: Term<'t>, right: Term<'t>) -> bool {
    compare(left, right, None, MAX_COMPARED_DEPTH) != Fit::No
}

/// With `bindings`, the plain parameters of `pattern` are its variables.
fn compare<'t>(pattern: Term<'t>, actual: Term<'t>, mut bindings: Option<&mut Bindings<'t>>, depth: u32) -> Fit {
    if let Some(bindings) = bindings.as_deref_mut().filter(|_| is_variable(pattern)) {
        return match bindings.get(pattern) {
            Some(bound) => compare(bound, actual, None, depth),
            None => {
                bindings.bind(pattern, actual);
                Fit::Yes
            }
        };
    }
    let is_definite =
        |ty: Term<'t>| ty.find(holds::PARAM, |part| part.kind == Kind::Hole || is_variable(part)).is_empty();
    if pattern == actual && is_definite(pattern) {
        return Fit::Yes;
    }
    if depth == 0 || pattern.is_open() || actual.is_open() {
        // If the caller's type is `Vec<U>`, the caller also chooses `U`.
        if let Some(bindings) = bindings.filter(|_| Openness::of(actual) > Some(Openness::Lost)) {
            let variables = pattern.find(holds::PARAM, is_variable);
            // But `&U` is not `U`.
            if !pattern.is_open() && variables.iter().any(|variable| bindings.get(variable) == Some(actual)) {
                return Fit::No;
            }
            variables.into_iter().for_each(|variable| bindings.bind(variable, actual));
        }
        return Fit::Maybe;
    }
    let mut pairwise = |left: &[Term<'t>], right: &[Term<'t>]| {
        let mut worst = Fit::Yes;
        for (left, right) in left.iter().zip(right) {
            worst = worst.min(compare(left, right, bindings.as_deref_mut(), depth - 1));
            if worst == Fit::No {
                break;
            }
        }
        worst
    };
    let sure = |same: bool| if same { Fit::Yes } else { Fit::No };
    match (pattern.base().kind, actual.base().kind) {
        (Kind::Type, Kind::Type) => match same_item(pattern, actual) {
            Fit::No => Fit::No,
            same => same.min(pairwise(&positional(pattern), &positional(actual))).min(bound(pattern, actual, pairwise)),
        },
        (Kind::Function | Kind::Value, Kind::Function | Kind::Value) => {
            let name = |ty: Term<'t>| if ty.kind == Kind::Function { ty.kids[0].last() } else { ty.last() };
            sure(name(pattern) == name(actual)).min(Fit::Maybe)
        }
        (Kind::Anonymous, Kind::Anonymous) => sure(pattern.name == actual.name).min(Fit::Maybe),
        // One closure has a form in symbols, one in its own crate's MIR, and one in other crates'.
        (Kind::Anonymous | Kind::Future | Kind::Closure, Kind::Anonymous | Kind::Future | Kind::Closure) => Fit::Maybe,
        // Auto traits come and go by coercion, so only the principal trait counts.
        (Kind::Dyn, Kind::Dyn) => match (pattern.kids, actual.kids) {
            ([left, ..], [right, ..]) if traits::is_auto(left) && traits::is_auto(right) => Fit::Maybe,
            ([left, ..], [right, ..]) if pattern.kids.len() == actual.kids.len() => pairwise(&[left], &[right]),
            ([left, ..], [right, ..]) => pairwise(&[left], &[right]).min(Fit::Maybe),
            _ => Fit::Maybe,
        },
        (left, right) if left == right && pattern.name == actual.name && pattern.kids.len() == actual.kids.len() => {
            pairwise(pattern.kids, actual.kids)
        }
        _ => Fit::No,
    }
}

/// A path's arguments, without the associated types that it fixes.
pub fn positional(path: Term<'_>) -> Vec<Term<'_>> {
    path.arguments().iter().copied().filter(|argument| argument.kind != Kind::Binding).collect()
}

/// The value that a trait's path gives an associated type, as in `Iterator<Item = u8>`.
pub fn fixed<'t>(of_trait: Term<'t>, name: &str) -> Option<Term<'t>> {
    let binding = of_trait.arguments().iter().find(|argument| argument.kind == Kind::Binding && argument.name == name);
    binding.map(|binding| binding.kids[0])
}

/// Compares the associated types that two paths both fix.
fn bound<'t>(left: Term<'t>, right: Term<'t>, mut pairwise: impl FnMut(&[Term<'t>], &[Term<'t>]) -> Fit) -> Fit {
    let bindings = left.arguments().iter().filter(|argument| argument.kind == Kind::Binding);
    let pairs = bindings.filter_map(|binding| Some((binding.kids[0], fixed(right, binding.name)?)));
    pairs.map(|(left, right)| pairwise(&[left], &[right])).min().unwrap_or(Fit::Yes)
}

fn is_variable(term: Term<'_>) -> bool {
    term.kind == Kind::Param && term.number == 0
}

impl<'t> Bindings<'t> {
    /// Each parameter with the argument in its place.
    pub fn of(parameters: &[Term<'t>], arguments: &[Term<'t>]) -> Self {
        let mut bindings = Self::default();
        bindings.bind_all(parameters, arguments);
        bindings
    }

    /// The values that a closure's type carries, for reading its body.
    pub fn of_closure(closure: Term<'t>) -> Self {
        Self(closure.kids.chunks_exact(2).map(|pair| (pair[0], pair[1])).collect())
    }

    pub fn get(&self, parameter: Term<'t>) -> Option<Term<'t>> {
        self.0.iter().find(|(key, _)| *key == parameter).map(|(_, value)| *value)
    }

    /// Gives a parameter a value, unless it has one.
    pub fn bind(&mut self, parameter: Term<'t>, value: Term<'t>) {
        if value.kind != Kind::Hole && self.get(parameter).is_none() {
            self.0.push((parameter, value));
        }
    }

    pub fn bind_all(&mut self, parameters: &[Term<'t>], arguments: &[Term<'t>]) {
        parameters.iter().zip(arguments).for_each(|(parameter, argument)| self.bind(parameter, argument));
    }

    /// Whether `actual` is an instance of `pattern`, binding the pattern's parameters.
    pub fn unify(&mut self, pattern: Term<'t>, actual: Term<'t>) -> Fit {
        compare(pattern, actual, Some(self), MAX_COMPARED_DEPTH)
    }

    pub fn apply(&self, terms: &Terms<'t>, term: Term<'t>) -> Term<'t> {
        if self.0.is_empty() || !term.holds(holds::PARAM | holds::CLOSURE) {
            return term;
        }
        match self.get(term) {
            Some(value) => value,
            // The values under a closure are those of the body that made it.
            None if term.kind == Kind::Anonymous => term,
            None => terms.map(term, |kid| self.apply(terms, kid)),
        }
    }

    /// These bindings in one order, so that equal ones make equal keys.
    pub fn sorted(mut self) -> Self {
        self.0.sort_by_key(|(key, _)| (key.name, key.id));
        self
    }
}

pub fn is_boxed_future(ty: Term<'_>) -> bool {
    future_behind(ty).is_some()
}

/// The `dyn Future` behind std's pointers.
pub fn future_behind(ty: Term<'_>) -> Option<Term<'_>> {
    let ty = ty.peeled();
    match ty.arguments().first() {
        Some(inner) if traits::is(ty, "Pin") || traits::is(ty, "Box") => future_behind(inner),
        _ => Some(ty).filter(|ty| is_dyn_future(ty)),
    }
}

/// MIR may name the trait through a dependency that passes it on, as `futures::Future`.
pub fn is_dyn_future(ty: Term<'_>) -> bool {
    ty.kind == Kind::Dyn && ty.principal().is_some_and(|it| it.last() == "Future" && (it.is_standard() || is_spelt(it)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::term::printed_type;

    fn fit(pattern: &str, actual: &str) -> Fit {
        let bump = bumpalo::Bump::new();
        let terms = Terms::new(&bump);
        let callers = Bindings(vec![(terms.leaf(Kind::Param, "Caller"), Openness::Callers.term(&terms))]);
        let read = |text| callers.apply(&terms, printed_type(&terms, text, &|_| true));
        Bindings::default().unify(read(pattern), read(actual))
    }

    #[test]
    fn a_parameter_has_one_value() {
        assert_eq!(fit("(T, T)", "(u8, u8)"), Fit::Yes);
        assert_eq!(fit("(T, T)", "(u8, char)"), Fit::No);
    }

    #[test]
    fn an_open_type_may_be_anything() {
        assert_eq!(fit("std::vec::Vec<u8>", "std::vec::Vec<Caller>"), Fit::Maybe);
        assert_eq!(fit("std::vec::Vec<T>", "std::vec::Vec<Caller>"), Fit::Yes);
    }

    #[test]
    fn namesakes_differ_unless_one_is_only_spelt() {
        assert_eq!(fit("dyn std::io::Write", "dyn std::fmt::Write"), Fit::No);
        assert_eq!(fit("dyn std::io::Write", "dyn facade::Write"), Fit::Maybe);
        assert_eq!(fit("dyn std::ops::Fn(u8)", "dyn std::ops::Fn(u8) -> u8"), Fit::No);
    }
}
