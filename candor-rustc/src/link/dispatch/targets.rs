//! The candidates of one indirect call.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::origins::{Erasure, Erasures, How, Origin, origins};
use crate::link::generic::{ANY_METHOD, Callee, Need, Solver, left_open, needs_of_vtable};
use crate::link::ids::{Owner, UnitId};
use crate::link::index::{Body, Coercion, Def, Index, Sym, Vtable, principal_name};
use crate::link::label::{Rows, role_of};
use crate::link::traits;
use crate::link::types::{Fit, Openness, alike, is_spelt, positional, same_item};
use crate::link::values::{Atom, Erased, Reading, Taint, Value, impls_of, is_supplied};
use crate::read::mir::last_name;
use crate::read::strings::Str;
use crate::term::{FnPath, Kind, Term, holds};

/// A call whose target is chosen at run time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Indirect<'t> {
    /// The `dyn` or function pointer type, as fully as it is known.
    pub ty: Term<'t>,
    /// The trait that declares the method, and its name, where MIR shows them.
    pub method: Option<(Term<'t>, &'t str)>,
    /// Its place in the vtable, where IR shows it. 0 is drop.
    pub slot: Option<u16>,
    /// How many values it passes, or 0 if that is not known.
    pub arity: u16,
    /// The receiver. Empty if nothing is known of it.
    pub value: Value<'t>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Candidate<'t> {
    Symbol(Sym<'t>),
    /// Any instance of a body of the workspace.
    Body(Body<'t>),
    /// Something that has no vtable in IR.
    Need(Need<'t>),
}

#[derive(Default)]
pub struct Targets<'t> {
    pub known: Vec<Candidate<'t>>,
    /// Whether there may be others: no value was seen at all, or code that we cannot see can supply one.
    pub open: bool,
    /// Whether the receiver's value decided them, so that another call of the method may have others.
    pub is_sharp: bool,
    /// How many of `known` are only further methods of the same values.
    surplus: usize,
    /// The names under which erasures were looked up.
    pub reads: Vec<&'t str>,
}

/// A call without its receiver, whose code it is in, and how many erasures had been found.
type Question<'t> = (Indirect<'t>, Owner, usize);

pub struct Dispatcher<'t> {
    index: Index<'t>,
    rows: &'t Rows<'t>,
    workspace: &'t Solver<'t>,
    everything: &'t Solver<'t>,
    origins: OnceCell<FxHashMap<&'t str, Vec<Origin<'t>>>>,
    answers: RefCell<FxHashMap<Question<'t>, Rc<Targets<'t>>>>,
}

impl<'t> Targets<'t> {
    /// About how many different values the call can be on.
    pub fn value_count(&self) -> usize {
        self.known.len().saturating_sub(self.surplus)
    }

    fn add_value(&mut self, methods: Vec<Candidate<'t>>) {
        self.surplus += methods.len().saturating_sub(1);
        self.known.extend(methods);
    }
}

impl<'t> Indirect<'t> {
    pub fn new(ty: Term<'t>, value: Value<'t>) -> Self {
        Self { ty, method: None, slot: None, arity: 0, value }
    }

    pub fn drop(ty: Term<'t>, value: Value<'t>) -> Self {
        Self { slot: Some(0), ..Self::new(ty, value) }
    }

    pub fn drops(&self) -> bool {
        self.slot == Some(0)
    }

    /// Whether it calls a closure or function, or polls a future.
    fn runs(&self) -> bool {
        let of_trait = self.method.map(|(of_trait, _)| of_trait).or(self.ty.principal());
        !self.drops() && of_trait.is_none_or(|of_trait| traits::is_call(of_trait) || traits::is(of_trait, "Future"))
    }
}

impl<'t> Dispatcher<'t> {
    pub fn new(index: Index<'t>, rows: &'t Rows<'t>, workspace: &'t Solver<'t>, everything: &'t Solver<'t>) -> Self {
        Self { index, rows, workspace, everything, origins: OnceCell::new(), answers: RefCell::default() }
    }

    /// What a call can run in the code of `owner`.
    pub fn targets(&self, indirect: Indirect<'t>, owner: Owner, erasures: &Erasures<'t>) -> Rc<Targets<'t>> {
        let (is_supplied, name) = (is_supplied(indirect.value), principal_name(indirect.ty));
        let search = || Search {
            dispatcher: self,
            index: self.index,
            erasures,
            call: self.named(indirect),
            found: Targets::default(),
            is_seen: false,
        };
        if let Some(values) = self.made_in_sight(&indirect) {
            let mut search = search();
            values.into_iter().for_each(|erased| search.erased(erased));
            search.found.is_sharp = true;
            return search.finish(is_supplied);
        }
        let value = if is_supplied { &[Atom::Taint(Taint::Supplied)][..] } else { &[] };
        let question = (Indirect { value, ..indirect }, owner, erasures.named(name).len());
        if let Some(known) = self.answers.borrow().get(&question) {
            return known.clone();
        }
        let mut search = search();
        search.anywhere(owner, is_supplied);
        let found = search.finish(is_supplied);
        self.answers.borrow_mut().insert(question, found.clone());
        found
    }

    /// The call with its method, which a slot's number tells in any vtable of the trait.
    pub fn named(&self, indirect: Indirect<'t>) -> Indirect<'t> {
        let vtables = self.index.vtables;
        let by_slot = || {
            let (of_trait, slot) = (indirect.ty.principal()?, indirect.slot.filter(|_| !indirect.drops())?);
            let mut labelled =
                vtables.of_trait(of_trait).iter().filter(|vtable| vtables.is_labelled(**vtable, of_trait));
            labelled.find_map(|vtable| vtables.method(vtable.slot(slot)?))
        };
        Indirect { method: indirect.method.or_else(by_slot), ..indirect }
    }

    /// The receiver's values, if each is one that was made within sight of the call.
    pub fn made_in_sight(&self, indirect: &Indirect<'t>) -> Option<Vec<&'t Erased<'t>>> {
        let of_type = |atom: &Atom<'t>| match *atom {
            Atom::Erased(erased) => {
                self.coercion(erased).filter(|it| self.index.alike(it.erased, indirect.ty)).map(|_| erased)
            }
            _ => None,
        };
        let values: Vec<_> =
            indirect.value.iter().filter(|atom| !atom.is_taint()).map(of_type).collect::<Option<_>>()?;
        (!values.is_empty()).then_some(values)
    }

    fn coercion(&self, erased: &Erased<'t>) -> Option<Coercion<'t>> {
        match erased.reading {
            Reading::Instantiated(coercion) => Some(coercion),
            _ if self.index.crates.is_workspace(erased.maker.unit) => {
                self.index.workspace.coercion(erased.maker, erased.number)
            }
            _ => None,
        }
    }

    fn origins(&self, ty: Term<'t>) -> impl Iterator<Item = &Origin<'t>> {
        let named = self.origins.get_or_init(|| origins(self.index, self.rows)).get(principal_name(ty));
        named.into_iter().flatten().filter(move |origin| self.index.alike(origin.ty, ty))
    }

    /// Whether every call to a method of this trait on a `dyn` value of this type finds it by dispatch.
    pub fn finds_callers(&self, concrete: Term<'t>, of_trait: Term<'t>) -> bool {
        let (crates, terms) = (self.index.crates, self.index.terms);
        // A modelled crate's calls are not read.
        let is_modelled = || self.rows.of(terms.make(Kind::Value, "", 0, &[of_trait.base()])).is_some();
        // The workspace takes a value that a dependency returns to do what that call was charged with.
        let is_returned = || {
            let named = self.origins.get_or_init(|| origins(self.index, self.rows)).get(of_trait.last());
            named.into_iter().flatten().any(|origin| matches!(origin.how, How::Returned(_)))
        };
        matches!(crates.owner(of_trait), Owner::Dependency(_))
            && !traits::is_common(of_trait)
            && !is_callback(self.index, concrete)
            && !is_modelled()
            && !is_returned()
    }

    /// Whether a library's user can put a value of this type where the library's code will find it.
    pub fn is_open(&self, ty: Term<'t>) -> bool {
        self.index.exports.open_namesakes(ty).iter().any(|open| self.index.alike(open, ty))
            || self.origins(ty).any(|origin| matches!(origin.how, How::Supplied))
    }
}

struct Search<'a, 't> {
    dispatcher: &'a Dispatcher<'t>,
    index: Index<'t>,
    erasures: &'a Erasures<'t>,
    call: Indirect<'t>,
    found: Targets<'t>,
    /// Whether a value was seen, even one with nothing to run.
    is_seen: bool,
}

impl<'t> Search<'_, 't> {
    fn finish(mut self, is_supplied: bool) -> Rc<Targets<'t>> {
        let mut seen = FxHashSet::default();
        self.found.known.retain(|candidate| seen.insert(candidate.clone()));
        self.found.open |= is_supplied || !self.is_seen;
        Rc::new(self.found)
    }

    fn anywhere(&mut self, owner: Owner, is_supplied: bool) {
        let (index, vtables) = (self.index, self.index.vtables);
        match (owner, self.call.ty.principal().filter(|of_trait| !traits::is_common(of_trait))) {
            (Owner::Workspace, _) => self.in_workspace(is_supplied),
            (_, Some(of_trait)) => {
                let is_callback = |ty| is_callback(index, ty);
                let all =
                    vtables.of_trait(of_trait).iter().filter(|it| !vtables.concrete(**it).is_some_and(is_callback));
                all.for_each(|vtable| self.vtable(*vtable));
                self.found_by_walk(|erasure| {
                    !erasure.coercion.concrete.holds(holds::PARAM | holds::CLOSURE)
                        || erasure.coercion.concrete.is_path()
                });
            }
            // Whoever else made the value was charged for it then.
            (Owner::Dependency(unit), None) => self.in_dependency(unit),
            _ => {}
        }
    }

    fn in_workspace(&mut self, is_supplied: bool) {
        let (dispatcher, ty) = (self.dispatcher, self.call.ty);
        if ty.kind == Kind::Hole {
            return;
        }
        if ty.principal().is_some_and(|of_trait| traits::is(of_trait, "Wake")) {
            return self.wakers();
        }
        // Every panic's payload is a `dyn Any + Send`, which a value that is not `Send` cannot become.
        let has_bounds =
            |origin: &&Origin<'t>| !self.call.drops() || ty.kids.iter().skip(1).all(|it| origin.ty.kids.contains(it));
        for origin in dispatcher.origins(ty).filter(has_bounds).collect::<Vec<_>>() {
            match origin.how {
                How::Made(number) => self.compiled(origin.body, number, self.index.instances.of(origin.body)),
                How::Returned(callee) => self.returned(origin.body, callee),
                How::Passed(unit) => self.in_dependency(unit),
                How::Supplied => {}
            }
        }
        let crates = self.index.crates;
        self.found_by_walk(|erasure| {
            crates.is_workspace(erasure.maker.unit) || !ty.kids.iter().all(|it| it.is_standard())
        });
        self.found.open |= dispatcher.is_open(ty);
        let Some(of_trait) = ty.principal() else { return };
        let vtables = self.index.vtables;
        // Vtables do not show associated types, so with those only the origins are a guide.
        if !of_trait.is_standard() && positional(of_trait).len() == of_trait.arguments().len() {
            vtables.of_trait(of_trait).iter().for_each(|vtable| self.vtable(*vtable));
        } else if traits::is(of_trait, "Error") {
            // `?` boxes an error inside std, where the workspace has no coercion to show for it.
            let is_own =
                |it: &&Vtable<'t>| vtables.concrete(**it).is_some_and(|ty| crates.owner(ty) == Owner::Workspace);
            vtables.of_trait(of_trait).iter().filter(is_own).for_each(|vtable| self.vtable(*vtable));
        }
        // Whoever supplies the value can pick any of the workspace's impls.
        if let Some((declaring, name)) = self.call.method.filter(|(declaring, _)| !declaring.is_standard())
            && (is_supplied || self.found.open || !self.is_seen)
        {
            let (index, view) = (self.index, self.index.workspace);
            let header = |body| view.impls.header(view.names.parent(view.item_of(body)?)).1;
            let is_meant =
                |body: &Body<'t>| header(body).is_none_or(|other| index.alike(other.base(), declaring.base()));
            let impls = impls_of(dispatcher.workspace, declaring, name).into_iter().filter(is_meant);
            self.found.known.extend(
                impls
                    .filter(|body| {
                        self.index.workspace.parameters(body).is_empty() || !self.index.instances.of(body).is_empty()
                    })
                    .map(Candidate::Body),
            );
        }
    }

    /// A waker runs an impl of `Wake` or of futures' `ArcWake`, or a function from a `RawWakerVTable`.
    fn wakers(&mut self) {
        let terms = self.index.terms;
        for (of_trait, name) in
            ["std::task::Wake", "futures_task::ArcWake"].into_iter().flat_map(|it| [(it, "wake"), (it, "wake_by_ref")])
        {
            self.found.known.extend(
                impls_of(self.dispatcher.workspace, terms.path(of_trait), name).into_iter().map(Candidate::Body),
            );
        }
        let unit = terms.leaf(Kind::Tuple, "");
        let pointer = terms.make(Kind::FnPointer, "", 0, &[terms.make(Kind::Ref, "*const ", 0, &[unit]), unit]);
        self.call = Indirect::new(pointer, &[]);
        self.in_workspace(false);
    }

    fn in_dependency(&mut self, unit: UnitId) {
        let (index, first) = (self.index, self.found.known.len());
        let made = index.vtables.in_crate(unit);
        // axum 0.7 boxes its server's future as it does an extractor's, and no request runs the server.
        let is_server = |vtable: Vtable<'t>| {
            let future = index.vtables.concrete(vtable).filter(|ty| ty.kind == Kind::Closure);
            future.and_then(|ty| role_of(index, ty.kids[0])).is_some_and(|role| role.serves)
        };
        match self.call.ty.principal() {
            Some(of_trait) => made
                .vtables
                .iter()
                .filter(|it| index.vtables.implements(**it, of_trait) && !is_server(**it))
                .for_each(|it| self.vtable(*it)),
            None => self.found.known.extend(made.pointers.iter().copied().map(Candidate::Symbol)),
        }
        let arity = self.call.arity;
        let takes_as_many = |candidate: &Candidate<'t>| match candidate {
            Candidate::Symbol(sym) => {
                arity == 0 || index.definitions.with_id(sym.id).is_none_or(|def| def.definition.arity == arity)
            }
            _ => true,
        };
        let fitting: Vec<_> = self.found.known.drain(first..).filter(takes_as_many).collect();
        self.is_seen |= !fitting.is_empty();
        self.found.known.extend(fitting);
        let is_own = |ty: Term<'t>| {
            !ty.holds(holds::PARAM | holds::CLOSURE) && !ty.any(|part| index.crates.is_foreign_to(part, Some(unit)))
        };
        self.found_by_walk(|erasure| erasure.maker.unit == unit && is_own(erasure.coercion.concrete));
    }

    /// The function that returned the value was charged with all that the value can do.
    fn returned(&mut self, body: Body<'t>, callee: Str) {
        let index = self.index;
        if self.call.drops() || self.call.ty.principal().is_some_and(|of_trait| index.assumes_pure(of_trait)) {
            return;
        }
        let name = last_name(body.text(callee));
        let calls = index.instances.of(body).iter().flat_map(|def| def.calls());
        let compiled: Vec<_> =
            calls.filter(|sym| index.definitions.path(*sym).is_some_and(|path| path.last() == name)).collect();
        if compiled.is_empty() {
            self.found
                .known
                .push(Candidate::Need(Need::Call(self.left_open(body, index.everything.path(body, callee)))));
        }
        self.found.known.extend(compiled.into_iter().map(Candidate::Symbol));
        self.is_seen = true;
    }

    fn left_open(&self, body: Body<'t>, term: Term<'t>) -> Term<'t> {
        let bindings = left_open(self.index.everything, body);
        let solver = self.dispatcher.everything;
        solver.substituted(&bindings, solver.closed(term, body, &bindings))
    }

    fn erased(&mut self, erased: &Erased<'t>) {
        match erased.reading {
            Reading::Instantiated(coercion) => self.instantiated(coercion),
            Reading::Compiled(def) => self.compiled(erased.maker, erased.number, &[def]),
            Reading::Any => {
                self.compiled(erased.maker, erased.number, self.index.instances.of(erased.maker));
                let printed = self.dispatcher.coercion(erased).map(|coercion| coercion.concrete);
                self.found_by_walk(|it| {
                    it.maker == erased.maker && printed.is_none_or(|ty| alike(ty, it.coercion.concrete))
                });
            }
        }
    }

    fn found_by_walk(&mut self, is_wanted: impl Fn(&Erasure<'t>) -> bool) {
        let (name, ty) = (principal_name(self.call.ty), self.call.ty);
        self.found.reads.push(name);
        let index = self.index;
        let erasures =
            self.erasures.named(name).iter().filter(|it| is_wanted(it) && index.alike(it.coercion.erased, ty));
        erasures.for_each(|erasure| self.instantiated(erasure.coercion));
    }

    /// A coercion, as these instances of its body or the users of its constant make it. The walk finds the rest.
    fn compiled(&mut self, maker: Body<'t>, number: u32, instances: &[Def<'t>]) {
        let index = self.index;
        let Some(Coercion { concrete, .. }) = index.workspace.coercion(maker, number) else { return };
        if maker.is_function() && instances.is_empty() {
            return;
        }
        let closures: Vec<_> = match concrete.peeled() {
            ty if ty.kind == Kind::Anonymous && self.call.runs() => index.bodies.closures_named(maker, ty.name),
            _ => Vec::new(),
        };
        if !closures.is_empty() {
            self.is_seen = true;
            return self.found.known.extend(closures.into_iter().map(Candidate::Body));
        }
        if !maker.is_function() && concrete.kind == Kind::Function && concrete.holds(holds::PARAM) {
            return self.in_generic_constant(concrete.kids[0]);
        }
        let is_found = match self.call.ty.principal() {
            _ if concrete.kind == Kind::Dyn => false,
            Some(of_trait) => {
                let mut vtables: Vec<_> = instances.iter().flat_map(|def| Vtable::made_by(*def)).collect();
                if instances.is_empty() && !concrete.holds(holds::CLOSURE) {
                    vtables.extend(index.vtables.of_trait(of_trait));
                }
                let is_for_it = |vtable: &Vtable<'t>| {
                    let own = index.vtables.concrete(*vtable).map(|ty| index.workspace.canonical.ty(ty, vtable.unit));
                    index.vtables.implements(*vtable, of_trait) && own.is_none_or(|own| alike(concrete, own))
                };
                vtables.retain(is_for_it);
                vtables.iter().for_each(|vtable| self.vtable(*vtable));
                !vtables.is_empty()
            }
            None => {
                let name =
                    concrete.kids.first().filter(|_| concrete.kind == Kind::Function).map(|function| function.last());
                let is_it =
                    |sym: &Sym<'t>| name.is_some() && index.definitions.path(*sym).map(|path| path.last()) == name;
                let addresses: Vec<_> = instances.iter().flat_map(|def| def.addresses()).filter(is_it).collect();
                self.found.known.extend(addresses.iter().copied().map(Candidate::Symbol));
                self.is_seen |= !addresses.is_empty();
                !addresses.is_empty()
            }
        };
        if let Some(coercion) = index.everything.coercion(maker, number).filter(|_| !is_found) {
            let (concrete, erased) = (self.left_open(maker, coercion.concrete), self.left_open(maker, coercion.erased));
            self.instantiated(Coercion { concrete, erased, ..coercion });
        }
    }

    /// A pointer in a constant that has type parameters. The compiler has made an instance of the
    /// function for each use of the constant, and the walk finds the uses that have no IR.
    fn in_generic_constant(&mut self, function: Term<'t>) {
        let (index, solver) = (self.index, self.dispatcher.workspace);
        let bodies_of = |callee| match (callee, method_of(function)) {
            (Callee::Item { def, .. }, _) => Some(Vec::from_iter(index.bodies.of_item(def))),
            (Callee::Open(_), Some((of_trait, name))) if index.crates.owner(of_trait) == Owner::Workspace => {
                Some(impls_of(solver, of_trait, name))
            }
            _ => None,
        };
        let callees = solver.resolve(function).into_result().ok();
        match callees.and_then(|callees| callees.into_iter().map(bodies_of).collect::<Option<Vec<_>>>()) {
            Some(bodies) => {
                let compiled: Vec<_> =
                    bodies.concat().into_iter().filter(|body| !index.instances.of(body).is_empty()).collect();
                self.is_seen |= !compiled.is_empty();
                self.found.known.extend(compiled.into_iter().map(Candidate::Body));
            }
            None => self.found.open = true,
        }
    }

    /// A value whose methods have to be resolved from its type.
    fn instantiated(&mut self, Coercion { concrete, erased, is_borrowed }: Coercion<'t>) {
        let (solver, terms) = (self.dispatcher.everything, self.index.terms);
        if concrete.principal().zip(erased.principal()).is_some_and(|(from, to)| from.base() == to.base()) {
            return;
        }
        self.is_seen = true;
        if let Some(openness) = Openness::of(concrete.peeled()) {
            self.found.open |= openness != Openness::Inert;
            return;
        }
        let needs = match (erased.principal(), self.call.method) {
            _ if self.call.drops() && is_borrowed => Vec::new(),
            _ if self.call.drops() => vec![Need::Drop { ty: concrete, unwinding: false }],
            (None, _) => vec![Need::Call(terms.method(concrete, terms.path("std::ops::FnOnce"), "call_once"))],
            (Some(_), method) => {
                let is_meant = |bound: &Term<'t>| method.is_none_or(|(declaring, _)| declaring.last() == bound.last());
                let needs_of = |bound: Term<'t>| match method {
                    Some((_, name)) if name != ANY_METHOD => {
                        vec![Need::Call(terms.method(concrete, terms.generic(bound.base(), &positional(bound)), name))]
                    }
                    _ => needs_of_vtable(solver, concrete, bound),
                };
                let bounds: Vec<_> = solver.in_vtable(erased).into_iter().filter(is_meant).collect();
                self.found.open |= bounds.is_empty();
                bounds.into_iter().flat_map(needs_of).collect()
            }
        };
        self.found.add_value(needs.into_iter().map(Candidate::Need).collect());
    }

    /// Takes the function that the call means out of a vtable.
    fn vtable(&mut self, vtable: Vtable<'t>) {
        let (vtables, call) = (self.index.vtables, self.call);
        let Some(of_trait) = call.ty.principal() else { return };
        if is_spelt(of_trait) && !vtables.traits(vtable).any(|other| self.index.alike(other.base(), of_trait.base())) {
            return;
        }
        // Vtables are labelled without their trait's arguments, but the methods have them.
        let has_others =
            |(other, _): (Term<'t>, _)| same_item(other, of_trait) != Fit::No && !self.index.alike(other, of_trait);
        if !positional(of_trait).is_empty() && vtable.methods().filter_map(|sym| vtables.method(sym)).any(has_others) {
            return;
        }
        self.is_seen = true;
        if let Some(slot) =
            call.slot.filter(|_| call.drops() || traits::is_call(of_trait) || vtables.is_labelled(vtable, of_trait))
        {
            return self.found.known.extend(vtable.slot(slot).map(Candidate::Symbol));
        }
        let is_meant = |sym: &Sym<'t>| match (vtables.method(*sym), call.method) {
            // A closure or an async body is in its vtable under its own name.
            (None, _) => call.runs() || call.method.is_none(),
            (Some((other, _)), _) if traits::is_call(other) => call.runs() || call.method.is_none(),
            (Some((other, name)), Some((declaring, wanted))) => {
                (name == wanted || wanted == ANY_METHOD) && same_item(other, declaring) != Fit::No
            }
            (Some(_), None) => true,
        };
        let meant: Vec<_> = vtable.methods().filter(is_meant).map(Candidate::Symbol).collect();
        // The compiler leaves out of a vtable only what cannot be called through one.
        self.found.open |= meant.is_empty() && call.method.is_some_and(|(_, name)| name != ANY_METHOD);
        self.found.add_value(meant);
    }
}

/// A trait that wraps the workspace's closures, as a thread pool's jobs do, is `Fn` by another name.
fn is_callback<'t>(index: Index<'t>, concrete: Term<'t>) -> bool {
    concrete.kind == Kind::Closure && index.crates.owner(concrete) == Owner::Workspace
}

/// The trait and name of the method in a path such as `<dyn Trait as Trait>::name`.
pub fn method_of(path: Term<'_>) -> Option<(Term<'_>, &str)> {
    let function = FnPath::innermost(path)?;
    Some((function.of_trait()?, function.name))
}
