//! Picks the impl that a call runs, and works out associated types.

use std::cell::{Cell, RefCell};
use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::link::ids::{DefKey, Owner, UnitId};
use crate::link::index::{Body, Crates, Match, Namespace, Predicate, Source, View};
use crate::link::label::label;
use crate::link::reason::{Reason, Resolution};
use crate::link::traits;
use crate::link::types::{Bindings, Fit, Openness, fixed, is_spelt, positional, same_item};
use crate::read::items::ItemKind;
use crate::term::{FnPath, Kind, Term, Terms, holds, nested_impl_traits};

/// Stands for every method of a trait, in a call on a `dyn` value.
pub const ANY_METHOD: &str = "*";

/// Rustc gives up at 128 levels by default, and a level here can be several questions.
const MAX_RECURSION: u32 = 384;

/// How many levels of bounds are checked to choose between impls. Past that, each stays a candidate.
const MAX_BOUND_DEPTH: u32 = 6;

/// Something that a call can run. Each path is in the form that a symbol would have.
#[derive(Clone, Debug, PartialEq)]
pub enum Callee<'t> {
    Item {
        def: DefKey,
        bindings: Bindings<'t>,
        path: Term<'t>,
    },
    Standard(Term<'t>),
    /// A function of a crate that is out of sight.
    Unseen(Term<'t>),
    /// A closure or async body, by its type.
    Closure(Term<'t>),
    /// A method of a `dyn` value or a function pointer.
    Dynamic(Term<'t>),
    /// A method of a type that is open.
    Open(Term<'t>),
    /// A tuple struct or a variant, used as a function.
    Constructor,
}

pub struct Solver<'t> {
    pub view: &'t View<'t>,
    terms: &'t Terms<'t>,
    normalised: Memo<Term<'t>, Term<'t>>,
    resolved: Memo<Term<'t>, Resolution<Callee<'t>>>,
    selected: Memo<(Term<'t>, Term<'t>), Vec<Match<'t>>>,
    held: Memo<(Term<'t>, Term<'t>, u32), Fit>,
    depth: Cell<u32>,
    /// Whether the question in hand has recursed too deep. It then goes no deeper anywhere, and
    /// what is worked out meanwhile is not kept.
    has_overflowed: Cell<bool>,
}

type Memo<K, V> = RefCell<FxHashMap<K, V>>;

/// The reason to give for a function whose body should be there, and is not.
pub fn missing<'t>(crates: &Crates<'t>, path: Term<'t>) -> Reason {
    let name = label(path);
    let (package, function) = name.split_once("::").unwrap_or(("", &name));
    let owner =
        FnPath::of(path).and_then(|function| function.own()).map(|own| own.peeled()).filter(|own| own.is_path());
    match crates.owner(owner.unwrap_or(path)) {
        Owner::Workspace => Reason::Unresolved(function.into()),
        Owner::Sysroot if package == "std" => Reason::Ambiguous(function.into()),
        _ => Reason::Dependency { package: package.into(), function: function.into() },
    }
}

impl<'t> Solver<'t> {
    pub fn new(view: &'t View<'t>) -> Self {
        let (normalised, resolved, selected, held, depth, has_overflowed) = Default::default();
        Self { view, terms: view.terms, normalised, resolved, selected, held, depth, has_overflowed }
    }

    /// What a call to a function runs, or what a constant's path names.
    pub fn resolve(&self, path: Term<'t>) -> Resolution<Callee<'t>> {
        self.remembered(&self.resolved, path, || self.resolve_afresh(path)).unwrap_or_else(|| lost("a call"))
    }

    fn resolve_afresh(&self, path: Term<'t>) -> Resolution<Callee<'t>> {
        let function = match (path.base().kind, FnPath::innermost(path)) {
            (Kind::Type, _) => return Resolution::Exact(Callee::Constructor),
            (Kind::Closure, _) => return Resolution::Exact(Callee::Closure(path)),
            (Kind::Value, Some(function)) => function,
            _ => return lost("a call"),
        };
        let candidates = match (function.own(), function.of_trait()) {
            (Some(own), Some(of_trait)) if of_trait.is_path() => self.method(path, &function, own, of_trait),
            (Some(_), Some(_)) => return lost(function.name),
            _ if path.is_standard() => vec![Callee::Standard(path)],
            _ if is_spelt(path) => vec![Callee::Unseen(path)],
            (Some(own), None) => {
                let impls = self.view.impls.written(own, None, function.name);
                self.narrowed(impls).iter().filter_map(|found| self.member(found, &function)).collect()
            }
            (None, _) => {
                let item = |def| Callee::Item {
                    def,
                    bindings: self.with_arguments(def, Bindings::default(), &function),
                    path,
                };
                self.view.names.definitions(path).into_iter().map(item).collect()
            }
        };
        Resolution::of(candidates, || missing(self.view.names.crates, path))
    }

    fn method(&self, path: Term<'t>, function: &FnPath<'t>, own: Term<'t>, of_trait: Term<'t>) -> Vec<Callee<'t>> {
        let runs = traits::is_call(of_trait) || (traits::is(of_trait, "Future") && function.name == "poll");
        match own.base().kind {
            _ if own.is_open() => return self.on_open_type(path, function, own, of_trait),
            Kind::Dyn if self.is_in_vtable(own, of_trait) => return vec![Callee::Dynamic(path)],
            Kind::FnPointer if runs => return vec![Callee::Dynamic(path)],
            Kind::Anonymous | Kind::Closure | Kind::Future if runs => return vec![Callee::Closure(own)],
            Kind::Function if runs => return self.resolve(own.kids[0]).into_result().unwrap_or_default(),
            // In a symbol, a constructor has the path of its type.
            Kind::Type if traits::is_call(of_trait) && !own.is_standard() => return vec![Callee::Constructor],
            _ => {}
        }
        let impls = self.select(own, of_trait);
        let mut callees = Vec::new();
        for found in &impls {
            // An impl without the method would not have compiled.
            let Some(callee) = self.in_impl(found, path, function) else { return Vec::new() };
            if !callees.contains(&callee) {
                callees.push(callee);
            }
        }
        let types = || [own].into_iter().chain(positional(of_trait));
        let is_certain = impls.iter().any(|found| self.surely_fits(found, own, of_trait)) || own.kind == Kind::Tuple;
        if impls.is_empty() && types().chain([of_trait]).any(|ty| is_spelt(ty.peeled())) {
            callees.push(if own.kind == Kind::Dyn { Callee::Dynamic(path) } else { Callee::Unseen(path) });
        } else if impls.is_empty() && self.is_stds_own(own, of_trait) {
            callees.push(self.standard(path, false));
        } else if !is_certain && types().any(|ty| Openness::of(ty.peeled()).is_some()) {
            // The caller may have an impl of its own, as in `impl Add<Theirs> for Ours`.
            callees.push(Callee::Open(path));
        }
        callees
    }

    /// A header such as `Extend<A::Item> for SmallVec<A>` only shows that it fits once `A` is known.
    fn surely_fits(&self, found: &Match<'t>, own: Term<'t>, of_trait: Term<'t>) -> bool {
        let Source::Item(def) = found.source else { return found.fit == Fit::Yes };
        let (pattern, pattern_trait) = self.view.impls.header(def);
        let is_same = |(pattern, actual): (Term<'t>, Term<'t>)| self.substituted(&found.bindings, pattern) == actual;
        found.fit == Fit::Yes || [(pattern, own)].into_iter().chain(pattern_trait.zip(Some(of_trait))).all(is_same)
    }

    /// A type that the caller chooses has the caller's impl, or else a blanket one.
    fn on_open_type(
        &self,
        path: Term<'t>,
        function: &FnPath<'t>,
        own: Term<'t>,
        of_trait: Term<'t>,
    ) -> Vec<Callee<'t>> {
        // Std's own can lead to other code only by the trait's arguments, as `Into<Config>` does.
        let leads_out = |ty: Term<'t>| ty.any(|part| part.kind == Kind::Crate && !part.is_standard());
        let may_matter = leads_out(of_trait) && !traits::is_call(of_trait);
        let mut blankets = if may_matter { self.view.impls.blanket(own, of_trait) } else { Vec::new() };
        blankets.retain(|found| self.applies(found, MAX_BOUND_DEPTH) != Fit::No);
        let is_for_all = |found: &Match<'t>| {
            found.fit == Fit::Yes
                && self.view.impls.predicates(found.source).iter().all(|(_, bound)| traits::is(bound, "Sized"))
        };
        let open = (!blankets.iter().any(is_for_all)).then_some(Some(Callee::Open(path)));
        let callees = blankets.iter().map(|found| self.in_impl(found, path, function)).chain(open);
        callees.collect::<Option<_>>().unwrap_or_default()
    }

    fn in_impl(&self, found: &Match<'t>, path: Term<'t>, function: &FnPath<'t>) -> Option<Callee<'t>> {
        match found.source {
            Source::Standard(record) => Some(self.standard(path, record.list(5).any(|it| it == function.name))),
            Source::Item(_) => self
                .member(found, function)
                .or_else(|| self.provided(path, function, function.own()?, function.of_trait()?)),
        }
    }

    /// Whether only std, or the compiler, can have such an impl. The table leaves out those without parameters.
    pub fn is_stds_own(&self, own: Term<'t>, of_trait: Term<'t>) -> bool {
        of_trait.is_standard() && self.view.impls.units(own, Some(of_trait)).is_empty()
    }

    fn is_in_vtable(&self, object: Term<'t>, of_trait: Term<'t>) -> bool {
        self.in_vtable(object).iter().any(|bound| same_item(bound, of_trait) != Fit::No)
    }

    /// The traits whose methods a `dyn` type has in its vtable.
    pub fn in_vtable(&self, object: Term<'t>) -> Vec<Term<'t>> {
        object.kids.iter().flat_map(|bound| self.view.lower.with_supertraits(object, bound)).collect()
    }

    /// A standard trait's method, as a symbol would have it: under the impl, unless it is a provided one.
    fn standard(&self, path: Term<'t>, is_overridden: bool) -> Callee<'t> {
        let (parent, name) = (path.base().kids[0], path.last());
        let is_required =
            self.view.lower.standard_trait(parent.kids[1]).is_some_and(|it| it.list(2).any(|it| it == name));
        if !is_overridden && !is_required {
            return Callee::Standard(path);
        }
        let block = self.terms.make(Kind::Impl, "", 0, &[&[self.terms.path("std")], parent.kids].concat());
        Callee::Standard(self.terms.generic(self.terms.make(Kind::Value, name, 0, &[block]), path.arguments()))
    }

    fn member(&self, found: &Match<'t>, function: &FnPath<'t>) -> Option<Callee<'t>> {
        let (names, Source::Item(block)) = (self.view.names, found.source) else { return None };
        let def = names.member(block, function.name, Namespace::Value)?;
        let header = [Some(names.path(names.module(block))), function.own(), function.of_trait()];
        let parent = self.terms.make(Kind::Impl, "", 0, &header.into_iter().flatten().collect::<Vec<_>>());
        let path = self.terms.generic(self.terms.make(Kind::Value, function.name, 0, &[parent]), function.arguments);
        Some(Callee::Item { def, bindings: self.with_arguments(def, self.completed(found), function), path })
    }

    fn provided(&self, path: Term<'t>, function: &FnPath<'t>, own: Term<'t>, of_trait: Term<'t>) -> Option<Callee<'t>> {
        if of_trait.is_standard() {
            return Some(Callee::Standard(path));
        }
        let Some(&declaring) = self.view.names.definitions(of_trait).first() else { return Some(Callee::Unseen(path)) };
        let def = self.view.names.member(declaring, function.name, Namespace::Value)?;
        let mut bindings = Bindings::of(&self.view.lower.parameters(declaring), &positional(of_trait));
        bindings.bind(self.view.lower.own(), own);
        Some(Callee::Item { def, bindings: self.with_arguments(def, bindings, function), path })
    }

    fn with_arguments(&self, def: DefKey, mut bindings: Bindings<'t>, function: &FnPath<'t>) -> Bindings<'t> {
        bindings.bind_all(&self.view.lower.parameters(def), function.arguments);
        bindings.sorted()
    }

    /// The impls of a trait that may be the one for a type.
    pub fn select(&self, own: Term<'t>, of_trait: Term<'t>) -> Vec<Match<'t>> {
        let selected = self.remembered(&self.selected, (own, of_trait), || self.narrowed(self.headers(own, of_trait)));
        selected.unwrap_or_else(|| self.headers(own, of_trait))
    }

    fn headers(&self, own: Term<'t>, of_trait: Term<'t>) -> Vec<Match<'t>> {
        let mut found = self.view.impls.written(own, Some(of_trait), "");
        found.extend(self.view.impls.standard(own, of_trait));
        found
    }

    /// Impls cannot overlap, so one that surely applies is the only one. The code compiles, so a lone
    /// candidate needs no check.
    fn narrowed(&self, mut candidates: Vec<Match<'t>>) -> Vec<Match<'t>> {
        if candidates.len() < 2 {
            return candidates;
        }
        // Std's `impl<T: Clone> ToOwned for T` is not meant where it has one for `[T]`.
        let is_blanket =
            |found: &Match<'t>| matches!(found.source, Source::Standard(record) if record.ty(1).kind == Kind::Param);
        if candidates
            .iter()
            .any(|found| matches!(found.source, Source::Standard(_)) && found.fit == Fit::Yes && !is_blanket(found))
        {
            candidates.retain(|found| !is_blanket(found));
        }
        let verdicts: Vec<_> = candidates.iter().map(|found| self.applies(found, MAX_BOUND_DEPTH)).collect();
        let best = verdicts.iter().copied().max().unwrap_or(Fit::No);
        let mut verdicts = verdicts.into_iter();
        candidates.retain(|_| verdicts.next() == Some(best));
        candidates
    }

    fn applies(&self, found: &Match<'t>, depth: u32) -> Fit {
        let predicates = self.view.impls.predicates(found.source);
        let mut bindings = found.bindings.clone();
        self.solve(&mut bindings, &predicates);
        let holds = |(ty, bound): &Predicate<'t>| {
            self.holds(self.substituted(&bindings, ty), self.substituted(&bindings, bound), depth)
        };
        predicates.iter().map(holds).fold(found.fit, Fit::min)
    }

    /// Whether a type implements a trait.
    fn holds(&self, own: Term<'t>, of_trait: Term<'t>, depth: u32) -> Fit {
        let is_unknown = depth == 0 || own.is_open() || !of_trait.is_path() || is_spelt(own) || is_spelt(of_trait);
        let is_code = matches!(
            own.base().kind,
            Kind::Anonymous | Kind::Closure | Kind::Future | Kind::Function | Kind::FnPointer
        );
        let is_built_in = is_code && (traits::is_call(of_trait) || traits::is(of_trait, "Future"));
        if is_unknown || is_built_in || traits::is_marker(of_trait) {
            return Fit::Maybe;
        }
        if own.kind == Kind::Dyn && self.is_in_vtable(own, of_trait) {
            return Fit::Yes;
        }
        // Each impl of these has an associated type, and so is in the table.
        let is_listed =
            traits::is_call(of_trait) || ["Iterator", "IntoIterator", "Future", "Deref"].contains(&of_trait.last());
        let unlisted = if !is_listed && self.is_stds_own(own, of_trait) { Fit::Maybe } else { Fit::No };
        let best =
            || self.headers(own, of_trait).iter().map(|found| self.applies(found, depth - 1)).fold(unlisted, Fit::max);
        self.remembered(&self.held, (own, of_trait, depth), best).unwrap_or(Fit::Maybe)
    }

    /// The values of all of an impl's parameters. Some are only in its bounds, as `B` is in `F: FnMut() -> B`.
    pub fn completed(&self, found: &Match<'t>) -> Bindings<'t> {
        let mut bindings = found.bindings.clone();
        if self.view.impls.parameters(found.source).iter().any(|parameter| bindings.get(parameter).is_none()) {
            self.solve(&mut bindings, &self.view.impls.predicates(found.source));
        }
        bindings
    }

    /// Binds the parameters that associated types in these bounds decide.
    pub fn solve(&self, bindings: &mut Bindings<'t>, predicates: &[Predicate<'t>]) {
        let is_unbound = |bindings: &Bindings<'t>, ty: Term<'t>| {
            ty.find(holds::PARAM, |part| part.kind == Kind::Param).iter().any(|it| bindings.get(it).is_none())
        };
        loop {
            let known = bindings.0.len();
            for &(ty, bound) in predicates {
                for fixed in bound.arguments().iter().filter(|it| it.kind == Kind::Binding) {
                    if is_unbound(bindings, fixed.kids[0]) && !is_unbound(bindings, ty) {
                        let projection = self.projection(ty, bound, fixed.name);
                        bindings.unify(fixed.kids[0], self.substituted(bindings, projection));
                    }
                }
            }
            if bindings.0.len() == known {
                return;
            }
        }
    }

    /// `<own as Trait>::name`, for whichever of a bound's traits has that member.
    fn projection(&self, own: Term<'t>, bound: Term<'t>, name: &'t str) -> Term<'t> {
        let lower = self.view.lower;
        let declaring =
            lower.with_supertraits(own, bound).into_iter().find(|it| lower.declares(it, name)).unwrap_or(bound);
        self.terms.make(Kind::Projection, name, 0, &[own, self.terms.generic(declaring.base(), &positional(declaring))])
    }

    pub fn substituted(&self, bindings: &Bindings<'t>, ty: Term<'t>) -> Term<'t> {
        self.normalise(bindings.apply(self.terms, ty))
    }

    /// A type with each associated type worked out. One that cannot be becomes open.
    pub fn normalise(&self, ty: Term<'t>) -> Term<'t> {
        if !ty.holds(holds::PROJECTION) {
            return ty;
        }
        let inner = self.terms.map(ty, |kid| self.normalise(kid));
        if inner.kind != Kind::Projection {
            return inner;
        }
        let open =
            || Openness::of(inner.kids[0].peeled()).or_else(|| Openness::within(inner)).unwrap_or(Openness::Lost);
        let projected = || self.project(inner).unwrap_or_else(|| open().term(self.terms));
        self.remembered(&self.normalised, inner, projected).unwrap_or_else(|| self.terms.hole())
    }

    fn project(&self, projection: Term<'t>) -> Option<Term<'t>> {
        let [own, of_trait, arguments @ ..] = projection.kids else { return None };
        let (name, runs) = (projection.name, traits::is_call(of_trait) || traits::is(of_trait, "Future"));
        match (own.base().kind, own.kids) {
            _ if own.is_open() || !of_trait.is_path() => return None,
            (Kind::Dyn, _) if self.is_in_vtable(own, of_trait) => {
                return self.in_vtable(own).into_iter().find_map(|bound| fixed(bound, name));
            }
            (Kind::Anonymous | Kind::Closure | Kind::Future | Kind::Function | Kind::FnPointer, _) if runs => {
                let result = self.result(own)?;
                let awaits = name == "Output" && of_trait.last().starts_with("Async");
                return if awaits { self.result(result) } else { Some(result) };
            }
            _ => {}
        }
        let value = |found: &Match<'t>| {
            let mut bindings = self.completed(found);
            let ty = match found.source {
                Source::Standard(record) => record.named(4).into_iter().find(|(it, _)| it.name == name)?.1?,
                Source::Item(block) => {
                    let def = self.view.names.member(block, name, Namespace::Type)?;
                    let ItemKind::Alias { ty: Some(ty) } = &self.view.names.item(def).kind else { return None };
                    bindings.bind_all(&self.view.lower.parameters(def), arguments);
                    self.view.lower.ty(def, ty)
                }
            };
            Some(self.substituted(&bindings, ty))
        };
        let impls = self.select(own, of_trait);
        if impls.is_empty() && self.is_stds_own(own, of_trait) {
            // The table leaves out the operators and conversions of numbers, which give plain data.
            return own.peeled().kind.eq(&Kind::Primitive).then(|| own.peeled());
        }
        let values: Vec<_> = impls.iter().map(value).collect::<Option<_>>()?;
        values.first().copied().filter(|first| values.iter().all(|value| value == first))
    }

    /// What calling a closure or function gives, or what a future resolves to.
    fn result(&self, ty: Term<'t>) -> Option<Term<'t>> {
        match (ty.kind, ty.kids) {
            (Kind::FnPointer | Kind::Function, [.., result]) if result.kind != Kind::Hole => Some(result),
            (Kind::Function | Kind::Future, [function, ..]) => match self.resolve(function) {
                Resolution::Exact(Callee::Item { def, bindings, .. }) => match &self.view.names.item(def).kind {
                    ItemKind::Function { output, .. } if ty.kind == Kind::Future => {
                        Some(self.substituted(&bindings, self.view.lower.ty(def, output)))
                    }
                    _ => self.result_of(self.view.bodies.of_item(def)?, &bindings),
                },
                Resolution::Exact(Callee::Constructor) => Some(function),
                _ => None,
            },
            _ => {
                let bodies = self.closure_bodies(ty).into_result().ok()?;
                let results: Vec<_> = bodies.iter().map(|(body, bindings)| self.result_of(body, bindings)).collect();
                results[0].filter(|_| results.iter().all(|result| *result == results[0]))
            }
        }
    }

    fn result_of(&self, body: Body<'t>, bindings: &Bindings<'t>) -> Option<Term<'t>> {
        let result = self.view.result(body);
        // An async body returns `Poll<T>`.
        let result = if body.is_async() { result.arguments().first()? } else { result };
        let mut names = self.unnamed_parameters(body, bindings);
        names.0.extend(&bindings.0);
        Some(self.substituted(&names, self.closed(result, body, bindings)))
    }

    /// The value of each `impl Trait` argument, under the name that MIR gives it, which is its text.
    /// Two arguments can have one name.
    pub fn unnamed_parameters(&self, body: Body<'t>, bindings: &Bindings<'t>) -> Bindings<'t> {
        let (view, mut found) = (self.view, Bindings::default());
        let Some(def) = view.item_of(body).filter(|_| bindings.0.iter().any(|(key, _)| key.name.starts_with("impl#")))
        else {
            return found;
        };
        let ItemKind::Function { inputs, .. } = &view.names.item(def).kind else { return found };
        let mut pairs = Vec::new();
        for (written, printed) in inputs.iter().zip(view.signature(body.named()).skip(1)) {
            let mut names = Bindings::default();
            names.unify(view.lower.ty(def, written), printed);
            pairs.extend(names.0.into_iter().filter(|(key, _)| key.name.starts_with("impl#")));
        }
        // One inside another's bound, as in `impl Iterator<Item = impl Debug>`, is in no argument's type.
        let predicates = view.lower.predicates(def);
        let mut next = 0;
        while let Some(&(key, name)) = pairs.get(next) {
            next += 1;
            let bounds = predicates.iter().filter(|(ty, _)| *ty == key).map(|(_, bound)| bound);
            let inner = bounds.flat_map(|bound| bound.find(holds::PARAM, |part| part.name.starts_with("impl#")));
            pairs.extend(inner.zip(nested_impl_traits(self.terms, name.name)));
        }
        found.0.extend(pairs.into_iter().filter_map(|(key, name)| Some((name, bindings.get(key)?))));
        found
    }

    /// A type from a body, with each of its closures saying where it is and what the body's parameters are.
    /// A closure of another function can only say which crate it is in.
    pub fn closed(&self, ty: Term<'t>, body: Body<'t>, bindings: &Bindings<'t>) -> Term<'t> {
        match ty.kind {
            _ if !ty.holds(holds::CLOSURE) => ty,
            Kind::Anonymous if ty.number != 0 => ty,
            Kind::Anonymous if self.is_own_closure(ty, body) => {
                let values: Vec<_> = bindings.0.iter().flat_map(|(key, value)| [*key, *value]).collect();
                self.terms.make(Kind::Anonymous, ty.name, place(body.unit, Some(body.named())), &values)
            }
            Kind::Anonymous => self.terms.make(Kind::Anonymous, ty.name, place(body.unit, None), &[]),
            _ => self.terms.map(ty, |kid| self.closed(kid, body, bindings)),
        }
    }

    pub fn is_own_closure(&self, ty: Term<'t>, body: Body<'t>) -> bool {
        self.view.bodies.closures_in(body.named(), ty.name).next().is_some()
    }

    /// The function that makes a closure or future, where its type names that.
    pub fn maker(&self, ty: Term<'t>) -> Option<Term<'t>> {
        let mut function = *ty.base().kids.first().filter(|_| ty.kind != Kind::Anonymous)?;
        while matches!(function.base().kind, Kind::Closure | Kind::Shim) {
            function = function.base().kids[0];
        }
        // A symbol's closure has been left as it was.
        let is_symbol = function.home().is_some_and(|root| self.view.names.crates.is_symbol_root(root));
        Some(if is_symbol { self.view.canonical.value(function, UnitId::default()) } else { function })
    }

    /// The bodies that calling a closure type, or polling an async one, runs.
    pub fn closure_bodies(&self, ty: Term<'t>) -> Resolution<(Body<'t>, Bindings<'t>)> {
        let (bodies, mut found) = (self.view.bodies, Vec::new());
        if let Some(unit) = (ty.number >> 32).checked_sub(1).filter(|_| ty.kind == Kind::Anonymous) {
            let unit = UnitId(unit as usize);
            let closures: Vec<_> = match (ty.number as u32).checked_sub(1) {
                Some(function) => bodies.closures_in(bodies.of_unit(unit).all[function as usize], ty.name).collect(),
                None => bodies.with_span(unit, ty.name).to_vec(),
            };
            found.extend(
                closures.into_iter().filter(|body| !body.is_copy()).map(|body| (body, Bindings::of_closure(ty))),
            );
        }
        let mut numbers: Vec<_> = std::iter::successors(Some(ty.base()), |it| it.kids.first().map(|it| it.base()))
            .map_while(|part| (part.kind == Kind::Closure).then_some(part.number))
            .collect();
        numbers.extend((ty.kind == Kind::Future).then_some(0));
        for callee in self.maker(ty).and_then(|maker| self.resolve(maker).into_result().ok()).unwrap_or_default() {
            let Callee::Item { def, bindings, .. } = callee else { continue };
            let child = |outer, number: &u64| {
                let name = format!("{{closure#{number}}}");
                bodies.children(outer).iter().copied().find(|child| child.name() == name)
            };
            let body = bodies.of_item(def).and_then(|function| numbers.iter().rev().try_fold(function, child));
            found.extend(body.map(|body| (body, bindings)));
        }
        Resolution::of(found, || Reason::Ambiguous("running a closure".into()))
    }

    /// Answers a question once. There is no answer if that recurses too deep.
    fn remembered<K: Hash + Eq, V: Clone>(
        &self,
        memo: &Memo<K, V>,
        question: K,
        work: impl FnOnce() -> V,
    ) -> Option<V> {
        if let Some(known) = memo.borrow().get(&question) {
            return Some(known.clone());
        }
        let depth = self.depth.get();
        self.has_overflowed.set(depth >= MAX_RECURSION || (depth > 0 && self.has_overflowed.get()));
        if self.has_overflowed.get() {
            return None;
        }
        self.depth.set(depth + 1);
        let found = work();
        self.depth.set(depth);
        if depth == 0 || !self.has_overflowed.get() {
            memo.borrow_mut().insert(question, found.clone());
        }
        Some(found)
    }
}

fn lost<T>(what: &str) -> Resolution<T> {
    Resolution::Unresolved(Reason::Ambiguous(what.into()))
}

/// A closure type's number: its crate, and the function that it is in if that is known.
fn place(unit: UnitId, function: Option<Body<'_>>) -> u64 {
    (unit.0 as u64 + 1) << 32 | function.map_or(0, |body| body.number as u64 + 1)
}
