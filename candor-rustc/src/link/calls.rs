//! Links a call that MIR prints to a row, a body or an `Unknown`.

use super::dispatch::Indirect;
use super::frame::{Frame, Use};
use super::program::{Home, Program};
use super::resolve::{Call, Reach, Resolved};
use super::routines::Routine;
use super::rows::short_type;
use super::traits;
use super::walk::{Code, Context, Linker};
use crate::read::mir::Written;
use crate::term::{Bindings, Item, Kind, Term, holds};

impl<'t> Program<'t> {
    /// Whether a call needs an impl of one of std's traits that we cannot find. It must exist, as the
    /// code compiles.
    fn lacks_impl(&self, item: &Item<'t>, from: usize) -> bool {
        let Some((own, of_trait)) = item.owner.and_then(|owner| Some((owner.own, owner.of_trait?))) else {
            return false;
        };
        let drives =
            matches!(of_trait.last(), "Iterator" | "Future" | "Read" | "Write" | "Seek") && !traits::is_inert(of_trait);
        let is_missing = |(declaring, name): &(&str, &str)| {
            let call = Call::untyped(self.terms.method(own, self.terms.path(declaring), name), from);
            self.modelled(call.callee).is_none()
                && self.compiled(&call).is_empty()
                && self.resolve(&call, Reach::Everywhere).is_empty()
        };
        let is_nominal = own.is_path() && !own.is_projection() && !traits::is_standard(own);
        drives
            && is_nominal
            && traits::is_standard(of_trait)
            && traits::required(of_trait.last()).first().is_some_and(is_missing)
    }

    /// The bodies that calling a closure type, or polling an async one, runs.
    pub fn bodies_of(&self, ty: Term<'t>, near: Routine<'t>) -> Vec<Routine<'t>> {
        match ty.kind {
            Kind::Anonymous => self.closures_named(ty, near),
            Kind::Future => {
                let functions = self.resolve(&Call::untyped(ty.kids[0], near.unit), Reach::Workspace);
                functions
                    .iter()
                    .flat_map(|found| self.children(found.routine))
                    .copied()
                    .filter(|child| child.is_async())
                    .collect()
            }
            _ => Vec::new(),
        }
    }
}

impl<'p, 't> Linker<'p, 't> {
    /// Links to whatever a printed path names.
    pub fn call_path(&mut self, frame: &Frame<'p, 't>, call: &Call<'t>, used: Use<'t>) {
        let program = self.program;
        let Some(item) = Item::innermost(call.callee) else { return self.unreadable(frame, used) };
        if let Some((own, of_trait)) = item.owner.and_then(|owner| Some((owner.own, owner.of_trait?))) {
            let receiver = own.peeled();
            let runs = traits::is_call(of_trait) || (traits::is_standard(of_trait) && item.name == "poll");
            if receiver.is_open() && (own == receiver || traits::is_standard(of_trait)) {
                return self.call_parameter(frame, call.callee, used);
            }
            if receiver.kind == Kind::Dyn
                && program.resolve(call, Reach::Workspace).iter().all(|found| !found.routine.in_impl())
                || (receiver.kind == Kind::FnPointer && runs)
            {
                let value = frame
                    .arguments(used, |_| true)
                    .and_then(|arguments| Some(arguments.first()?.1))
                    .unwrap_or_default();
                return self.dispatch(
                    frame,
                    Indirect { method: Some(call.callee), ..Indirect::new(receiver, value) },
                    used,
                );
            }
            if runs
                && (!receiver.is_path()
                    || (traits::is_call(of_trait) && !receiver.last().starts_with(char::is_uppercase)))
            {
                return self.run_value(frame, receiver, used.within());
            }
        }
        if !self.call_known(frame, call, Reach::Everywhere, used) {
            match program.as_defined(call) {
                Some(call) => {
                    self.once(call.callee.id, |linker| linker.call_path(frame, &call, used)).unwrap_or_default()
                }
                None => self.call_bodiless(frame, call, &item, used),
            }
        }
    }

    /// Links to a row or a body, if the call has one.
    fn call_known(&mut self, frame: &Frame<'p, 't>, call: &Call<'t>, reach: Reach, used: Use<'t>) -> bool {
        let program = self.program;
        let own = program.resolve(call, Reach::Workspace);
        if own.iter().all(|found| !found.routine.in_impl() && program.home(call.callee) != Home::Workspace)
            && self.call_modelled(frame, call, call.callee, used)
        {
            return true;
        }
        let mut compiled = program.compiled(call);
        if call
            .signature
            .first()
            .is_some_and(|result| program.hides_closure(result, compiled.iter().map(|def| def.sym())))
        {
            compiled.clear();
        }
        compiled.iter().for_each(|def| self.call_symbol(frame, def.sym(), used));
        !compiled.is_empty()
            || self.call_resolved(
                frame,
                call,
                if reach == Reach::Workspace { own } else { program.resolve(call, reach) },
                used,
            )
    }

    /// Calls a trait's method if the type implements it.
    pub fn call_if_implemented(&mut self, frame: &Frame<'p, 't>, method: Term<'t>, reach: Reach, used: Use<'t>) {
        self.call_if_found(frame, &Call::untyped(method, frame.unit), reach, used);
    }

    pub fn call_if_found(&mut self, frame: &Frame<'p, 't>, call: &Call<'t>, reach: Reach, used: Use<'t>) {
        self.once(call.callee.id, |linker| linker.call_known(frame, call, reach, used));
    }

    /// Reads a dependency's function from MIR, although it may have IR.
    pub fn call_bodies(&mut self, frame: &Frame<'p, 't>, call: &Call<'t>, used: Use<'t>) {
        if !self.call_resolved(frame, call, self.program.resolve(call, Reach::Everywhere), used) {
            self.no_body(frame, call.callee, used);
        }
    }

    fn call_modelled(&mut self, frame: &Frame<'p, 't>, call: &Call<'t>, name: Term<'t>, used: Use<'t>) -> bool {
        let Some(modelled) = self.modelled(name) else { return false };
        let performed = self.apply_rows(frame, modelled, used);
        self.use_arguments(frame, call, performed, used);
        if !performed {
            self.follow_carried(frame, call, used);
            self.leaf(frame, name, used);
        }
        true
    }

    fn call_resolved(
        &mut self,
        frame: &Frame<'p, 't>,
        call: &Call<'t>,
        bodies: Vec<Resolved<'t>>,
        used: Use<'t>,
    ) -> bool {
        let program = self.program;
        let (any, item) = (!bodies.is_empty(), Item::innermost(call.callee));
        for Resolved { routine, bindings } in bodies {
            let foreign = program.home_of_unit(routine.unit) != Home::Workspace;
            // The path was a re-export, and rows go by where the function is defined.
            if foreign && self.call_modelled(frame, call, program.row_path(routine), used) {
                continue;
            }
            let concrete = !call.callee.holds(holds::PARAM | holds::CLOSURE) && !foreign;
            let instances = program
                .instances(routine)
                .iter()
                .filter(|def| concrete && item.is_some_and(|item| program.is_instance(**def, &item)));
            let instances: Vec<_> = instances.copied().collect();
            instances.iter().for_each(|def| self.call_def(frame, *def, used));
            if instances.is_empty() {
                // What std passes to a method that it calls is followed where std is called.
                let mut bindings = bindings;
                for name in routine.body.header.generics.iter().filter(|_| {
                    call.signature.is_empty()
                        && item.is_some_and(|item| item.of_trait().is_some_and(traits::is_standard))
                }) {
                    bindings.bind(
                        program.terms.leaf(Kind::Param, routine.text(*name)),
                        program.terms.inert(routine.text(*name)),
                    );
                }
                let bindings = program.terms.list(&bindings.normalised(&program.terms).0);
                let arguments = self.bound_arguments(frame, routine, used);
                self.link(frame, Code::Generic(routine), Context { arguments, bindings, ..Context::default() }, used);
            }
        }
        any
    }

    fn call_bodiless(&mut self, frame: &Frame<'p, 't>, call: &Call<'t>, item: &Item<'t>, used: Use<'t>) {
        let program = self.program;
        let defined = program.unmangled(xxhash_rust::xxh3::xxh3_64(item.name.as_bytes()), frame.unit);
        if program.lacks_impl(item, call.from) {
            self.no_body(frame, call.callee, used);
        } else if traits::is_standard(call.callee) {
            self.call_standard(frame, call, used);
        } else if item.name.starts_with(char::is_uppercase)
            && (item.owner.is_some() || program.modelled_symbol(item.name).is_none())
            && !is_native(call)
        {
            // A tuple struct or variant, used as a function.
        } else if item.owner.is_some() || !item.arguments.is_empty() {
            self.no_body(frame, call.callee, used);
        } else if let Some(def) = defined.first() {
            self.call_symbol(frame, def.sym().seen_from(frame.unit), used);
        } else {
            self.call_native(frame, item.name, used);
        }
    }

    /// A call whose target depends on a type that the function's caller chooses.
    pub fn call_parameter(&mut self, frame: &Frame<'p, 't>, method: Term<'t>, used: Use<'t>) {
        let Some((item, own, of_trait)) =
            Item::innermost(method).and_then(|item| Some((item, item.owner?.own, item.of_trait()?)))
        else {
            return;
        };
        if own.peeled().is_inert() {
            self.derive_for_fields(frame, item.arguments, used);
        } else if !self.program.assumes_pure(of_trait) {
            let reason = if !own.peeled().is_callers() {
                format!("ambiguous:{}.{} on a type that was not worked out", of_trait.last(), item.name)
            } else if traits::is_call(of_trait) {
                format!("callback:{}", short_type(own.peeled()))
            } else {
                format!("dispatch:{}.{}", of_trait.last(), item.name)
            };
            self.unknown(frame, reason, &self.program.label(method), used);
        }
    }

    /// A serializer that a derived method passes a field to calls the same method on that field.
    fn derive_for_fields(&mut self, frame: &Frame<'p, 't>, fields: &[Term<'t>], used: Use<'t>) {
        let program = self.program;
        let Some(derived) =
            frame.routine().and_then(|routine| routine.ancestors().filter(|outer| outer.is_function()).last())
        else {
            return;
        };
        let named =
            program.workspace().filter_map(|unit| program.index(unit)).flat_map(|index| index.named(derived.name()));
        for method in named.filter(|method| {
            derived.body.header.derived && method.in_impl() && method.body.header.of_trait != Written::Absent
        }) {
            let own = method.written(method.body.header.own_type);
            if fields.iter().any(|ty| ty.any(|part| part.is_path() && own == Some(part.last()))) {
                let mut context = program.left_open(method);
                let inert: Vec<_> =
                    context.bindings.iter().map(|(key, _)| (*key, program.terms.inert(key.name))).collect();
                context.bindings = program.terms.list(&inert);
                self.link(frame, Code::Generic(method), context, used.within());
            }
        }
    }

    /// The types that another crate's closure has there. If it cannot be found, that is Unknown.
    pub fn written_closures(&mut self, frame: &Frame<'p, 't>, closure: Term<'t>, used: Use<'t>) -> Vec<Term<'t>> {
        self.program
            .as_written(closure, frame.unit)
            .unwrap_or_else(|| (self.no_body(frame, closure, used), Vec::new()).1)
    }

    /// Calls a closure or function item, or polls an async body, given its type.
    pub fn run_value(&mut self, frame: &Frame<'p, 't>, ty: Term<'t>, used: Use<'t>) {
        let program = self.program;
        if ty.is_path() {
            return self.call_path(frame, &Call::untyped(ty, frame.unit), used);
        }
        let Some(near) = frame.routine() else { return };
        if ty.kind == Kind::Closure && ty.is_printed() {
            return self.written_closures(frame, ty, used).into_iter().for_each(|ty| self.run_value(frame, ty, used));
        }
        let bindings = program.terms.list(
            &Bindings::of_closure(if ty.kind == Kind::Anonymous { ty } else { program.terms.hole() })
                .normalised(&program.terms)
                .0,
        );
        // A body made here has been charged already, with what it captures. So has one that a function
        // called here returns, which is the usual way to come by a future.
        let made_here = ty.kind == Kind::Future
            && near.body.calls.iter().any(|(_, result)| near.text(*result).starts_with("{async fn body"));
        for body in program.bodies_of(ty, near).into_iter().filter(|body| body.parent != Some(near) && !made_here) {
            self.link(frame, Code::Generic(body), Context { bindings, ..Context::default() }, used);
        }
    }
}

/// A constructor gives back its own type; a C function with a capitalised name does not.
fn is_native(call: &Call<'_>) -> bool {
    let is_variant = Item::innermost(call.callee).is_some_and(|item| item.owner.is_some());
    call.signature.first().is_some_and(|result| !is_variant && result.last() != call.callee.last())
}
