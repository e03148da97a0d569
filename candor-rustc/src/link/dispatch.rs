//! Resolves calls through `dyn` values and function pointers.

use candor_core::{EdgeKind, Site};

use super::candidates::{How, Origin, Vtable};
use super::frame::{Frame, POINTER, Source, Use};
use super::program::{Home, Sym};
use super::resolve::Call;
use super::routines::Routine;
use super::rows::short_type;
use super::traits;
use super::values::{Atom, Value};
use super::walk::{Code, Condition, Context, Linker};
use crate::read::mir::{Operand, Rvalue};
use crate::term::{Bindings, Item, Kind, Term, alike, holds, same_item};

/// With more candidates than this, their union says little, so the call is also Unknown.
const MAX_CANDIDATES: usize = 12;

/// A call whose target is chosen at run time.
#[derive(Clone, Copy)]
pub struct Indirect<'t> {
    /// The `dyn` or function pointer type, as fully as it is known.
    pub ty: Term<'t>,
    /// The method, as `<dyn T as Trait>::name`, where MIR shows it.
    pub method: Option<Term<'t>>,
    /// Its place in the vtable, where IR shows it. 0 is drop.
    pub slot: Option<u16>,
    /// How many values it passes, or 0 if that is not known.
    pub arity: u16,
    /// The receiver. Empty if nothing is known of it.
    pub value: Value<'t>,
}

#[derive(Clone, Copy)]
enum Candidate<'t> {
    Symbol(Sym<'t>),
    Body(Routine<'t>),
    /// A function to resolve from MIR, as this body names it.
    Path(Term<'t>, Routine<'t>),
    /// The drop of a type that has no vtable in IR.
    Drop(Term<'t>),
}

#[derive(Default)]
struct Found<'t> {
    candidates: Vec<Candidate<'t>>,
    /// Whether a value was seen, even one with nothing in the slot.
    any: bool,
    /// Whether code that we cannot see can supply the value.
    open: bool,
}

impl<'t> Indirect<'t> {
    pub fn new(ty: Term<'t>, value: Value<'t>) -> Self {
        Self { ty, method: None, slot: None, arity: 0, value }
    }

    fn drops(&self) -> bool {
        self.slot == Some(0)
    }
}

impl<'p, 't> Linker<'p, 't> {
    pub fn virtual_call(&mut self, frame: &Frame<'p, 't>, of_trait: Term<'t>, slot: u16, arity: u16, used: Use<'t>) {
        // Reading the size or alignment from a vtable calls nothing.
        if matches!(slot, 1 | 2) {
            return;
        }
        let program = self.program;
        let is_ours = |ty: Term<'t>| ty.principal().is_some_and(|principal| same_item(principal, of_trait));
        let base = Indirect {
            slot: Some(slot),
            arity,
            ..Indirect::new(program.terms.make(Kind::Dyn, "", 0, &[of_trait]), frame.context.supply)
        };
        let mut seen = false;
        if let Some(flow) = &frame.flow {
            let callee = |statement: &'t crate::read::mir::Statement| match &statement.value {
                Rvalue::Call(Operand::Item(path), operands) if flow.routine.text(*path).contains("dyn ") => {
                    let method = program.item(flow.routine, *path);
                    Some((
                        method,
                        Item::of(method)?.owner.map(|owner| owner.own).filter(|own| is_ours(own))?,
                        operands.first()?,
                    ))
                }
                _ => None,
            };
            let calls: Vec<_> = flow.statements().iter().filter(|statement| callee(statement).is_some()).collect();
            for statement in frame.nearest(used.at, &calls) {
                let Some((method, ty, receiver)) = callee(statement) else { continue };
                let indirect = Indirect { ty, method: Some(method), value: flow.settled(receiver), ..base };
                self.dispatch(frame, indirect, Use { source: Source::Statement(statement), ..used });
                seen = true;
            }
        }
        // Otherwise the `dyn` came in as a type argument, and the symbol has it in full.
        let types: Vec<_> = frame
            .path
            .map(|path| path.indirect_types())
            .unwrap_or_default()
            .into_iter()
            .filter(|ty| is_ours(ty))
            .collect();
        let value = frame.flow.as_ref().map_or(base.value, |flow| flow.passed_indirect());
        types.iter().for_each(|ty| self.dispatch(frame, Indirect { ty, value, ..base }, used));
        if !seen && types.is_empty() {
            self.dispatch(frame, Indirect { value: &[], ..base }, used);
        }
    }

    pub fn pointer_call(&mut self, frame: &Frame<'p, 't>, arity: u16, used: Use<'t>) {
        let program = self.program;
        let statements = frame.statements(Use { source: Source::Named(POINTER), ..used });
        if let Some(flow) = frame.flow.as_ref().filter(|_| !statements.is_empty()) {
            for statement in statements {
                let Rvalue::Call(pointer, _) = &statement.value else { continue };
                let indirect = Indirect {
                    arity,
                    ..Indirect::new(program.operand_type(flow.routine, pointer), flow.settled(pointer))
                };
                self.dispatch(frame, indirect, Use { source: Source::Statement(statement), ..used });
            }
            return;
        }
        // Generic code calls a pointer through a shim whose receiver is the pointer's type.
        let receiver = frame
            .path
            .and_then(Item::of)
            .filter(|item| item.of_trait().is_some_and(traits::is_call))
            .and_then(|item| item.owner);
        match receiver.map(|owner| owner.own).filter(|own| own.kind == Kind::FnPointer) {
            Some(ty) => self.dispatch(frame, Indirect { arity, ..Indirect::new(ty, frame.context.supply) }, used),
            // Dropping a struct that ends in a `dyn`, such as the inside of an `Arc`.
            None if frame.home == Home::Sysroot => {}
            None => self.dispatch(frame, Indirect { arity, ..Indirect::new(program.terms.hole(), &[]) }, used),
        }
    }

    pub fn drop_dyn(&mut self, frame: &Frame<'p, 't>, ty: Term<'t>, used: Use<'t>) {
        let value = if frame.flow.is_some() { frame.supply(self.program, used) } else { frame.context.supply };
        self.dispatch(frame, Indirect { slot: Some(0), ..Indirect::new(ty, value) }, used.within());
    }

    pub fn dispatch(&mut self, frame: &Frame<'p, 't>, indirect: Indirect<'t>, used: Use<'t>) {
        let program = self.program;
        let of_trait = indirect.ty.principal();
        let inert = indirect.drops()
            || indirect
                .method
                .and_then(Item::of)
                .and_then(|item| item.of_trait())
                .or(of_trait)
                .is_some_and(|of_trait| program.assumes_pure(of_trait));
        let own_trait = of_trait.filter(|of_trait| !traits::is_standard(of_trait));
        let mut found = Found::default();
        let owner = if own_trait.is_some_and(|of_trait| program.home(of_trait) == Home::Workspace) {
            Home::Workspace
        } else {
            frame.owner_of(indirect.ty)
        };
        match (owner, own_trait) {
            (Home::Workspace, _) => self.in_workspace(&indirect, &mut found),
            (_, Some(of_trait)) => {
                // A trait that wraps the workspace's closures, as a thread pool's jobs do, is `Fn` by another name.
                let is_callback = |vtable: &Vtable<'t>| {
                    vtable
                        .concrete(program)
                        .is_some_and(|ty| ty.kind == Kind::Closure && program.home(ty) == Home::Workspace)
                };
                let vtables: Vec<_> =
                    self.candidates.vtables(of_trait).iter().copied().filter(|vtable| !is_callback(vtable)).collect();
                self.take_slots(&indirect, &vtables, &mut found);
            }
            // Whoever else made the value was charged for it then.
            (Home::Crate(unit), None) if !inert => self.in_dependency(unit, &indirect, &mut found),
            _ => return,
        }
        // A dependency's body without IR can be given values whose vtables have none either.
        let unseen = owner != Home::Workspace && frame.path.is_none() && own_trait.is_some() && !found.any;
        if unseen {
            self.in_workspace(&indirect, &mut found);
            for maker in program.routines(frame.unit) {
                let made = (0..maker.body.coercions.len()).filter_map(|number| program.coercion(maker, number as u32));
                for (concrete, _) in made.filter(|(from, to)| from.kind != Kind::Dyn && alike(to, indirect.ty)) {
                    self.take_concrete(maker, concrete, &indirect, &mut found);
                }
            }
        }
        let used = used.as_kind(EdgeKind::Dispatch);
        let first = self.nodes[frame.node].links.len();
        let mut taken = Vec::new();
        for candidate in &found.candidates {
            let key = match *candidate {
                Candidate::Symbol(sym) => sym.id,
                Candidate::Body(routine) => std::ptr::from_ref(routine) as u64,
                Candidate::Path(path, _) | Candidate::Drop(path) => path.id,
            };
            if taken.contains(&key) {
                continue;
            }
            taken.push(key);
            // A method takes the call's arguments as they are; a closure or pointer does not.
            let used = if own_trait.is_some() { used } else { used.within() };
            match *candidate {
                Candidate::Symbol(sym) => {
                    self.once(sym.id, |linker| linker.call_symbol(frame, sym, used)).unwrap_or_default()
                }
                Candidate::Body(routine) => self.call_instances(frame, routine, used),
                Candidate::Path(path, from) => {
                    let path = Bindings(program.left_open(from).bindings.to_vec()).apply(&program.terms, path);
                    self.once(path.id, |linker| linker.call_path(frame, &Call::untyped(path, from.unit), used));
                }
                Candidate::Drop(ty) => {
                    self.once(ty.id, |linker| linker.drop_value(frame, ty, used.within())).unwrap_or_default()
                }
            }
        }
        if (owner != Home::Workspace && !unseen) || indirect.drops() {
            return;
        }
        let targets = self.nodes[frame.node].links[first..].iter().map(|link| link.to).collect();
        let (reason, api) = self.describe(&indirect);
        if own_trait.is_some() {
            self.link(frame, Code::Leaf(program.terms.text(&api)), Context::default(), used);
        }
        let inert = inert || self.method_of(&indirect).is_some_and(|(of_trait, _)| program.assumes_pure(of_trait));
        if !inert && (found.open || !found.any) {
            self.unknown(frame, reason, &api, used);
        } else if !inert && taken.len() > MAX_CANDIDATES {
            self.doubt(frame, Site::unknown(reason, api), used, Condition::Impure(targets));
        }
    }

    /// The reason to give if a call stays unresolved, and the name of what it calls.
    fn describe(&self, indirect: &Indirect<'t>) -> (String, String) {
        let Some(of_trait) = indirect.ty.principal().filter(|of_trait| !traits::is_call(of_trait)) else {
            let ty = if indirect.ty.kind == Kind::Hole { "a function pointer".into() } else { short_type(indirect.ty) };
            return (format!("callback:{ty}"), ty);
        };
        let (of_trait, name) =
            self.method_of(indirect).unwrap_or((of_trait, if of_trait.last() == "Future" { "poll" } else { "method" }));
        let api = self.program.label(self.program.terms.method(indirect.ty, of_trait, name));
        (format!("dispatch:{}.{name}", of_trait.last()), api)
    }

    /// The trait that declares the method called, and its name.
    fn method_of(&self, indirect: &Indirect<'t>) -> Option<(Term<'t>, &'t str)> {
        let program = self.program;
        let by_slot = || {
            let (of_trait, slot) = (indirect.ty.principal()?, indirect.slot?);
            let vtables = self.candidates.vtables(of_trait);
            vtables
                .iter()
                .filter(|vtable| vtable.is_labelled(program, of_trait))
                .find_map(|vtable| Item::of(program.path(vtable.slot(slot)?)?).filter(|item| !item.inner))
        };
        let item = indirect.method.and_then(Item::of).or_else(by_slot)?;
        Some((item.of_trait()?, item.name))
    }

    fn take_slots(&self, indirect: &Indirect<'t>, vtables: &[Vtable<'t>], found: &mut Found<'t>) {
        let program = self.program;
        let Some(of_trait) = indirect.ty.principal() else {
            return found.candidates.extend(vtables.iter().filter_map(|vtable| vtable.slot(0)).map(Candidate::Symbol));
        };
        let method = std::cell::LazyCell::new(|| self.method_of(indirect));
        for vtable in vtables {
            // Vtables are labelled without their trait's arguments, but the methods have them.
            let other_arguments = vtable
                .methods(program)
                .filter_map(|(_, item)| item.of_trait())
                .any(|other| same_item(other, of_trait) && !alike(other, of_trait));
            if other_arguments {
                continue;
            }
            found.any = true;
            match indirect
                .slot
                .filter(|slot| *slot == 0 || traits::is_call(of_trait) || vtable.is_labelled(program, of_trait))
            {
                Some(slot) => found.candidates.extend(vtable.slot(slot).map(Candidate::Symbol)),
                None => {
                    let fits = |item: &Item<'t>| match *method {
                        Some((declaring, name)) => {
                            item.name == name && item.of_trait().is_some_and(|other| same_item(other, declaring))
                        }
                        None => item.of_trait().is_some_and(|other| same_item(other, of_trait)),
                    };
                    found.candidates.extend(
                        vtable.methods(program).filter(|(_, item)| fits(item)).map(|(sym, _)| Candidate::Symbol(sym)),
                    );
                }
            }
        }
    }

    fn in_dependency(&self, unit: usize, indirect: &Indirect<'t>, found: &mut Found<'t>) {
        let (program, made) = (self.program, self.candidates.in_crate(unit));
        let first = found.candidates.len();
        match indirect.ty.principal() {
            Some(of_trait) => {
                let all = self.candidates.vtables(of_trait);
                let vtables: Vec<_> =
                    made.vtables.iter().copied().filter(|vtable| all.iter().any(|other| other.is(*vtable))).collect();
                self.take_slots(indirect, &vtables, found);
            }
            None => found.candidates.extend(made.pointers.iter().copied().map(Candidate::Symbol)),
        }
        let takes_as_many = |candidate: &Candidate<'t>| match candidate {
            Candidate::Symbol(sym) => {
                indirect.arity == 0
                    || program.definition(sym.id).is_none_or(|def| def.definition.arity == indirect.arity)
            }
            _ => true,
        };
        let fitting: Vec<_> = found.candidates.drain(first..).filter(takes_as_many).collect();
        found.any |= !fitting.is_empty();
        found.candidates.extend(fitting);
    }

    fn in_workspace(&self, indirect: &Indirect<'t>, found: &mut Found<'t>) {
        let program = self.program;
        let plain = |atom: &Atom<'t>| {
            if let Atom::Made(routine, number) = atom {
                program.coercion(routine, *number).map(|(from, ty)| Origin { ty, routine, how: How::Made(from) })
            } else {
                None
            }
        };
        let mut origins: Vec<_> = indirect.value.iter().map(plain).collect::<Option<_>>().unwrap_or_default();
        origins.retain(|origin| alike(origin.ty, indirect.ty));
        let sharp = !origins.is_empty();
        // Every error and panic payload passes through these types, so their drop stays with their maker.
        let universal = indirect.drops() && indirect.ty.principal().is_none_or(traits::is_inert);
        if !sharp && !universal && indirect.ty.kind != Kind::Hole {
            origins = self.candidates.origins(indirect.ty).to_vec();
        }
        found.open = indirect.value.contains(&Atom::Supplied);
        origins.iter().for_each(|origin| self.take_origin(origin, indirect, found));
        let Some(of_trait) = indirect.ty.principal().filter(|of_trait| !sharp && !traits::is_standard(of_trait)) else {
            return;
        };
        // Vtables do not show associated types, so with those only the origins are a guide.
        if !of_trait.arguments().iter().any(|argument| argument.kind == Kind::Binding) {
            self.take_slots(indirect, &self.candidates.vtables(of_trait), found);
        }
        if let Some((declaring, name)) =
            self.method_of(indirect).filter(|_| (found.open || !found.any) && !indirect.drops())
        {
            // Whoever supplies the value can pick any of the workspace's impls.
            let impls = program
                .impls_of(declaring, name)
                .into_iter()
                .filter(|routine| !program.instances(routine).is_empty() && !traits::is_standard(declaring));
            found.candidates.extend(impls.map(Candidate::Body));
        }
    }

    fn take_origin(&self, origin: &Origin<'t>, indirect: &Indirect<'t>, found: &mut Found<'t>) {
        let program = self.program;
        let instances = program.instances(origin.routine);
        match origin.how {
            How::Supplied => found.open = true,
            How::Passed(unit) => self.in_dependency(unit, indirect, found),
            // The function that returned the value was charged with all that the value can do.
            How::Returned(_)
                if indirect.drops() || indirect.ty.principal().is_some_and(|it| program.assumes_pure(it)) => {}
            How::Returned(callee) => {
                let compiled: Vec<_> = instances
                    .iter()
                    .flat_map(|def| def.calls())
                    .filter(|sym| program.path(*sym).is_some_and(|path| path.last() == callee.last()))
                    .map(Candidate::Symbol)
                    .collect();
                found.candidates.extend(if compiled.is_empty() {
                    vec![Candidate::Path(callee, origin.routine)]
                } else {
                    compiled
                });
                found.any = true;
            }
            How::Made(concrete) => self.take_concrete(origin.routine, concrete, indirect, found),
        }
    }

    fn take_concrete(&self, maker: Routine<'t>, concrete: Term<'t>, indirect: &Indirect<'t>, found: &mut Found<'t>) {
        let program = self.program;
        let of_trait = indirect.ty.principal();
        let instances = program.instances(maker);
        let runs = !indirect.drops()
            && of_trait.is_none_or(|of_trait| traits::is_call(of_trait) || of_trait.last() == "Future");
        found.any = true;
        // The instances that we have do not cover the types that a library's user may choose.
        let unbounded = concrete.holds(holds::PARAM) && (instances.is_empty() || program.is_exported(maker.named()));
        found.open |= concrete.kind == Kind::Hole || (unbounded && concrete.peeled().is_open());
        let bodies = if runs { program.bodies_of(concrete.peeled(), maker) } else { Vec::new() };
        if !bodies.is_empty() {
            return found.candidates.extend(bodies.into_iter().map(Candidate::Body));
        }
        let Some(of_trait) = of_trait else {
            return found
                .candidates
                .extend(Some(Candidate::Path(concrete, maker)).filter(|_| runs && concrete.is_path()));
        };
        let mut vtables: Vec<_> = match concrete.principal() {
            Some(subtrait) => self.candidates.vtables(subtrait).to_vec(),
            None if instances.is_empty() => self
                .candidates
                .vtables(of_trait)
                .iter()
                .copied()
                .filter(|_| !concrete.holds(holds::PARAM | holds::CLOSURE))
                .collect(),
            None => instances.iter().flat_map(|def| self.candidates.made_by(*def, of_trait)).collect(),
        };
        vtables.retain(|vtable| {
            concrete.kind == Kind::Dyn || vtable.concrete(program).is_none_or(|other| alike(concrete, other))
        });
        self.take_slots(indirect, &vtables, found);
        if !(vtables.is_empty() || unbounded) || concrete.peeled().is_open() {
            return;
        }
        if indirect.drops() {
            found.candidates.push(Candidate::Drop(concrete));
        } else {
            match self
                .method_of(indirect)
                .or(traits::is_call(of_trait).then_some((of_trait, "call")))
                .or(runs.then_some((of_trait, "poll")))
            {
                Some((declaring, name)) => {
                    found.candidates.push(Candidate::Path(program.terms.method(concrete, declaring, name), maker))
                }
                // A slot that holds no method has a size, an alignment or a supertrait's vtable.
                None => found.open |= indirect.slot.is_none() || vtables.is_empty(),
            }
        }
    }

    /// Links to each compiled instance of a body, or to the body itself if it has none.
    pub fn call_instances(&mut self, frame: &Frame<'p, 't>, routine: Routine<'t>, used: Use<'t>) {
        match self.program.instances(routine) {
            [] => self.link(frame, Code::Generic(routine), self.program.left_open(routine), used),
            instances => instances.iter().for_each(|def| self.call_def(frame, *def, used)),
        }
    }
}
