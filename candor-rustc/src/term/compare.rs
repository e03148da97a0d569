//! Compares types that may have been spelt differently, and substitutes for parameters.
//!
//! MIR prints a foreign type by a path that re-exports it and leaves out default arguments, while
//! a symbol has the definition in full. So a comparison answers "could these be the same?".

use super::{Kind, Term, Terms, holds, is_std};

/// Substituted types deeper than this become holes, so that polymorphic recursion ends.
const MAX_SUBSTITUTED_DEPTH: u16 = 16;

/// Two shared trees can have far more paths than nodes. Past this depth they count as alike.
const MAX_COMPARED_DEPTH: u32 = 12;

/// The number of a [`Kind::Param`] that stands for a type which the outermost caller chooses.
const CALLERS: u64 = 1;

/// The number of one whose calls are charged elsewhere.
const INERT: u64 = 2;

/// Values for type parameters.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Bindings<'t>(pub Vec<(Term<'t>, Term<'t>)>);

/// Whether two types could be one.
pub fn alike<'t>(left: Term<'t>, right: Term<'t>) -> bool {
    Bindings::default().unify(left, right)
}

/// Whether two paths could name one type, trait or function.
pub fn same_item<'t>(left: Term<'t>, right: Term<'t>) -> bool {
    let (left, right) = (left.base(), right.base());
    if left == right || left.name != right.name || !left.is_path() || !right.is_path() {
        return left == right;
    }
    // A type declared inside a method is spelt through that method's impl, in several ways.
    let in_method = |path: Term<'t>| path.kids[0].any(|part| matches!(part.kind, Kind::As | Kind::Impl));
    let (Some(a), Some(b), false) = (left.home(), right.home(), in_method(left) || in_method(right)) else {
        return true;
    };
    // A crate with its number spells definition paths. Any other path may be a re-export.
    match (a.number != 0, b.number != 0) {
        (true, true) => a == b && left.segments() == right.segments(),
        _ if is_std(a.name) && is_std(b.name) => {
            left.segments().first() == right.segments().first() || !is_ambiguous_in_std(left.name)
        }
        (true, false) => !is_std(b.name),
        (false, true) => !is_std(a.name),
        (false, false) => is_std(a.name) == is_std(b.name),
    }
}

/// Names that several std modules define.
fn is_ambiguous_in_std(name: &str) -> bool {
    matches!(name, "Write" | "Error" | "Iter" | "IterMut" | "IntoIter" | "Lines" | "Split" | "Bytes" | "Take" | "Chain")
}

impl<'t> Bindings<'t> {
    pub fn get(&self, parameter: Term<'t>) -> Option<Term<'t>> {
        self.0.iter().find(|(key, _)| *key == parameter).map(|(_, value)| *value)
    }

    pub fn bind(&mut self, parameter: Term<'t>, value: Term<'t>) {
        if value.kind != Kind::Hole && self.get(parameter).is_none() {
            self.0.push((parameter, value));
        }
    }

    /// Whether `actual` could be an instance of `pattern`, binding the pattern's parameters.
    pub fn unify(&mut self, pattern: Term<'t>, actual: Term<'t>) -> bool {
        self.unify_within(pattern, actual, MAX_COMPARED_DEPTH)
    }

    fn unify_within(&mut self, pattern: Term<'t>, actual: Term<'t>, depth: u32) -> bool {
        if pattern.kind == Kind::Param || pattern.is_projection() {
            self.bind(pattern, actual);
            return true;
        }
        if depth == 0 || pattern.is_open() || actual.is_open() || (pattern == actual && !pattern.holds(holds::PARAM)) {
            return true;
        }
        let mut pairwise = |left: &[Term<'t>], right: &[Term<'t>]| {
            left.iter().zip(right).all(|(a, b)| self.unify_within(a, b, depth - 1))
        };
        if pattern.is_path() && actual.is_path() {
            return same_item(pattern, actual) && pairwise(pattern.arguments(), actual.arguments());
        }
        match (pattern.base().kind, actual.base().kind) {
            (Kind::Anonymous, Kind::Anonymous) => pattern.name == actual.name,
            (Kind::Closure, Kind::Closure) if pattern.is_printed() || actual.is_printed() => {
                pattern.base().number == actual.base().number
                    && pattern.base().kids[0].last() == actual.base().kids[0].last()
            }
            (Kind::Closure, Kind::Closure) => pattern == actual,
            (Kind::Anonymous | Kind::Future | Kind::Closure, Kind::Anonymous | Kind::Future | Kind::Closure) => true,
            // Auto traits come and go by coercion, so only the principal trait counts.
            (Kind::Dyn, Kind::Dyn) => pairwise(&pattern.kids[..pattern.kids.len().min(1)], actual.kids),
            (Kind::Binding, Kind::Binding) => pattern.name != actual.name || pairwise(pattern.kids, actual.kids),
            (left, right) => {
                left == right
                    && pattern.name == actual.name
                    && pattern.kids.len() == actual.kids.len()
                    && pairwise(pattern.kids, actual.kids)
            }
        }
    }

    /// `term` with these values in place. A closure type takes them along, to be read with later.
    pub fn apply(&self, terms: &Terms<'t>, term: Term<'t>) -> Term<'t> {
        if self.0.is_empty() || !term.holds(holds::PARAM | holds::CLOSURE) {
            return term;
        }
        if let Some(value) = self.get(term) {
            return value;
        }
        let kids: Vec<_> = match term.kind {
            // One that already has its values came from another body.
            Kind::Anonymous if !term.kids.is_empty() => return term,
            Kind::Anonymous => self.0.iter().flat_map(|(key, value)| [*key, *value]).collect(),
            _ => term.kids.iter().map(|kid| self.apply(terms, kid)).collect(),
        };
        let applied = terms.make(term.kind, term.name, term.number, &kids);
        // A standard collection's or adapter's iterator runs the same code as the value itself.
        let source =
            Some(applied).filter(|ty| ty.is_projection() && ty.name == "IntoIter").map(|ty| ty.kids[0].kids[0]);
        source
            .filter(|ty| {
                ty.peeled().kind == Kind::Slice
                    || (!ty.is_projection() && ty.peeled().home().is_some_and(|root| is_std(root.name)))
            })
            .unwrap_or(applied)
    }

    /// Binds each of these parameters to whatever type the caller chooses.
    pub fn left_open(terms: &Terms<'t>, parameters: impl Iterator<Item = Term<'t>>) -> Self {
        let mut bindings = Self::default();
        parameters
            .for_each(|parameter| bindings.bind(parameter, terms.make(Kind::Param, parameter.name, CALLERS, &[])));
        bindings.normalised(terms)
    }

    /// The values that [`Self::apply`] left with a closure type.
    pub fn of_closure(closure: Term<'t>) -> Self {
        Self(closure.kids.chunks_exact(2).map(|pair| (pair[0], pair[1])).collect())
    }

    /// These bindings in one order, without those that have grown without end.
    pub fn normalised(mut self, terms: &Terms<'t>) -> Self {
        self.0.retain(|(_, value)| value.depth <= MAX_SUBSTITUTED_DEPTH);
        // A caller's parameters lose their names, so that callers that differ only in those share a node.
        for (key, value) in &mut self.0 {
            *value = match value.chosen_by() {
                Some(number) if key.kind == Kind::Param => terms.make(Kind::Param, key.name, number, &[]),
                _ => terms.unnamed(value),
            };
        }
        self.0.sort_by_key(|(key, _)| key.id);
        self
    }
}

impl<'t> Terms<'t> {
    /// A type parameter whose calls are charged elsewhere.
    pub fn inert(&self, name: &str) -> Term<'t> {
        self.make(Kind::Param, name, INERT, &[])
    }

    fn unnamed(&self, term: Term<'t>) -> Term<'t> {
        match term.chosen_by() {
            Some(number) => self.make(Kind::Param, "T", number, &[]),
            None if term.kind == Kind::Anonymous || !term.holds(holds::PARAM) => term,
            None => self.make(
                term.kind,
                term.name,
                term.number,
                &term.kids.iter().map(|kid| self.unnamed(kid)).collect::<Vec<_>>(),
            ),
        }
    }
}

impl<'t> super::Node<'t> {
    /// Whether this is a type that the outermost caller chooses, as opposed to one that we lost track of.
    pub fn is_callers(&'t self) -> bool {
        self.chosen_by() == Some(CALLERS)
    }

    /// Whether this is another crate's path as MIR prints it, and not as a symbol has it.
    pub fn is_printed(&'t self) -> bool {
        self.any(|part| part.kind == Kind::Crate && part.number == 0)
    }

    pub fn is_inert(&'t self) -> bool {
        self.chosen_by() == Some(INERT)
    }

    /// The number of the marked parameter that this type is, or is an associated type of.
    fn chosen_by(&'t self) -> Option<u64> {
        let marked = self.find(holds::PARAM, |part| part.kind == Kind::Param && part.number != 0);
        let receiver = if self.is_projection() { self.base().kids[0].kids[0].chosen_by() } else { None };
        receiver
            .or(marked.iter().map(|part| part.number).min())
            .filter(|_| self.kind == Kind::Param || self.is_projection())
    }

    /// Whether this is a type that the function's caller chooses, or that we could not work out.
    pub fn is_open(&'t self) -> bool {
        matches!(self.kind, Kind::Param | Kind::Hole) || self.is_projection()
    }

    /// Whether this is an associated type, `<T as Trait>::Name`.
    pub fn is_projection(&'t self) -> bool {
        let base = self.base();
        base.kind == Kind::Type && base.kids[0].kind == Kind::As && base.name.starts_with(char::is_uppercase)
    }
}
