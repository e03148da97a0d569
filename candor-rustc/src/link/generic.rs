//! Expands a function from its MIR, for a generic that nothing in this build instantiates.

use candor_core::EdgeKind;

use super::dispatch::Indirect;
use super::frame::{Frame, Source, Use};
use super::program::{Home, Program, Sym};
use super::resolve::{Call, Reach, Resolved};
use super::routines::Routine;
use super::rows::short_type;
use super::traits;
use super::walk::{Code, Context, Linker, Spot};
use crate::ir::{Position, Target};
use crate::mir::{Operand, Rvalue, Span, Statement, Written};
use crate::strings::Str;
use crate::term::{Bindings, Item, Kind, Term, alike, holds};

impl<'t> super::routines::Source<'t> {
    pub fn spot(&self, span: Span) -> Spot<'t> {
        Spot { unit: self.unit, file: self.text(span.file), line: span.start.0, column: span.start.1 }
    }

    pub fn handed_over(&self) -> Use<'t> {
        Use { kind: EdgeKind::HandOver, at: self.spot(self.body.span), source: Source::None }
    }
}

impl<'t> Program<'t> {
    /// The context for a body read with none of its type parameters known.
    pub fn left_open(&self, routine: Routine<'t>) -> Context<'t> {
        let named = routine.named();
        let declared =
            named.body.header.generics.iter().chain(&named.body.header.outer_generics).map(|name| named.text(*name));
        // Where a macro hides the header, the types in the body still show the parameters.
        let bodies = routine.ancestors().take_while(|outer| *outer != named).chain([named]);
        let types = bodies.flat_map(|body| {
            let locals = body.body.code().locals.iter().map(move |(ty, _)| self.ty(body, *ty));
            locals.chain(body.body.calls.iter().map(move |(callee, _)| self.item(body, *callee)))
        });
        let used = types.flat_map(|ty| ty.find(holds::PARAM, |part| part.kind == Kind::Param));
        let parameters = declared.chain(["Self"]).map(|name| self.terms.leaf(Kind::Param, name)).chain(used);
        let mut bindings = Bindings::left_open(&self.terms, parameters);
        // A derived `serialize` hands fields to its caller's serializer as a derived `hash` does to a
        // hasher, so its own type parameters are inert. Those of the type are not.
        if let Some(outermost) =
            routine.ancestors().filter(|outer| outer.is_function()).last().filter(|outer| outer.body.header.derived)
        {
            let of_type = |name: &str| {
                outermost.body.header.outer_generics.iter().any(|generic| outermost.text(*generic) == name)
            };
            bindings
                .0
                .iter_mut()
                .filter(|(key, _)| !of_type(key.name))
                .for_each(|(key, value)| *value = self.terms.inert(key.name));
        }
        Context { bindings: self.terms.list(&bindings.0), ..Context::default() }
    }

    /// Whether a body's instances have all that a statement does, whatever its type parameters are.
    fn is_in_instances(&self, routine: Routine<'t>, statement: &Statement) -> bool {
        let Some(def) = self.instances(routine).first() else { return false };
        match &statement.value {
            Rvalue::Drop => true,
            // An instance lacks a call that a constant of its types rules out.
            Rvalue::Call(Operand::Item(callee), _) => {
                let callee = self.item(routine, *callee);
                let is_it = |symbol: u32| {
                    self.path(def.named(symbol)).is_some_and(|path| {
                        path.last() == callee.last() || path.kind == Kind::Closure && callee.last() == "poll"
                    })
                };
                let mut calls = def.references().iter().map(|reference| reference.target);
                !callee.holds(holds::PARAM | holds::INDIRECT)
                    && calls.any(|target| matches!(target, Target::Call(symbol) if is_it(symbol)))
            }
            _ => false,
        }
    }

    /// What a call or drop that involves no type parameter is in an instance of the same body, if
    /// there is one. The compiler's answer is exact, and needs no dependency's MIR.
    fn as_compiled(&self, routine: Routine<'t>, statement: &Statement) -> Vec<Sym<'t>> {
        let Some(def) = self.instances(routine).first() else { return Vec::new() };
        let (term, drops) = match &statement.value {
            Rvalue::Call(Operand::Item(callee), _) => (self.item(routine, *callee), false),
            Rvalue::Drop => (self.place_type(routine, &statement.into), true),
            _ => return Vec::new(),
        };
        let Some(item) = Some(term).filter(|term| !term.holds(holds::PARAM | holds::CLOSURE)).map(Item::innermost)
        else {
            return Vec::new();
        };
        let is_it = |sym: &Sym<'t>| match (self.path(*sym), item) {
            (Some(path), _) if drops => traits::dropped(path).is_some_and(|ty| alike(ty, term)),
            (Some(path), Some(item)) => path.last() == item.name && self.is_path_of(path, &item),
            _ => false,
        };
        let is_here =
            |at: Position| statement.span.file != routine.body.span.file || statement.span.contains(at.line, at.column);
        let calls = def.references().iter().filter(|reference| is_here(reference.at));
        let mut found: Vec<_> = calls
            .filter_map(
                |reference| if let Target::Call(symbol) = reference.target { Some(def.named(symbol)) } else { None },
            )
            .filter(is_it)
            .collect();
        found.dedup_by_key(|sym| sym.id);
        if !drops && self.hides_closure(self.place_type(routine, &statement.into), found.iter().copied()) {
            found.clear();
        }
        found
    }

    /// Whether a dependency's function gives back a closure or future that has no IR, as nothing runs it.
    fn hides_closure(&self, result: Term<'t>, mut instances: impl Iterator<Item = Sym<'t>>) -> bool {
        result.holds(holds::CLOSURE)
            && instances.any(|sym| self.path(sym).is_some_and(|path| self.lacks_closures(path)))
    }

    pub fn lacks_closures(&self, function: Term<'t>) -> bool {
        matches!(self.home(function), Home::Crate(_))
            && !self.children.contains_key(&function.id)
            && self.modelled(function).is_none()
    }

    /// A trait and those that it builds on, as far as their names can be placed.
    fn with_supertraits(&self, of_trait: Term<'t>, from: usize) -> Vec<Term<'t>> {
        let (mut all, mut next) = (vec![of_trait], 0);
        while let Some(&of_trait) = all.get(next) {
            next += 1;
            for unit in self.units_named(of_trait, from) {
                let Some(krate) = self.mir(unit) else { continue };
                for (_, name) in krate.supertraits.iter().filter(|(own, _)| &krate.strings[*own] == of_trait.last()) {
                    let text = &krate.strings[*name];
                    let within = |unit: usize| self.terms.path(&format!("{}::{text}", self.roots[unit].name));
                    let mut dependencies = self.units[unit].dependencies.iter().map(|(_, other)| *other);
                    let found = (krate.declared.contains(name).then(|| within(unit)))
                        .or_else(|| traits::standard(&self.terms, text))
                        .or_else(|| {
                            dependencies.find(|other| self.units[*other].declares(&["trait"], text)).map(within)
                        });
                    all.extend(found.filter(|found| !all.contains(found)));
                }
            }
        }
        all
    }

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
    pub fn expand_generic(&mut self, frame: &Frame<'p, 't>, routine: Routine<'t>) {
        let (program, terms) = (self.program, &self.program.terms);
        let Some(flow) = &frame.flow else { return };
        let apply = |ty| frame.bindings.apply(terms, ty);
        if routine.body.damaged {
            self.unreadable(frame, routine.handed_over());
        }
        self.own_rows(frame, routine.handed_over());
        for child in program
            .children(routine)
            .iter()
            .filter(|child| child.is_closure() && !child.is_copy() && !child.is_dropped())
        {
            self.hand_over_body(frame, child);
        }
        for item in &routine.body.items {
            self.call_path(
                frame,
                &Call::untyped(apply(program.item(routine, *item)), routine.unit),
                routine.handed_over(),
            );
        }
        // A statement from a macro is placed where the code before it was.
        let mut at = routine.spot(routine.body.span);
        for statement in flow.statements() {
            if statement.span.file == routine.body.span.file {
                at = routine.spot(statement.span);
            }
            let used = Use {
                kind: if statement.unwinding { EdgeKind::Unwind } else { EdgeKind::Call },
                at,
                source: Source::Statement(statement),
            };
            if frame.context.beside_instances && program.is_in_instances(routine, statement) {
                continue;
            }
            let compiled = program.as_compiled(routine, statement);
            compiled.iter().for_each(|sym| self.call_symbol(frame, *sym, used));
            match &statement.value {
                _ if !compiled.is_empty() => {}
                Rvalue::Call(Operand::Item(callee), operands) => {
                    let types = operands.iter().map(|operand| program.operand_type(routine, operand));
                    let signature =
                        [program.place_type(routine, &statement.into)].into_iter().chain(types).map(apply).collect();
                    self.call_path(
                        frame,
                        &Call { callee: apply(program.item(routine, *callee)), signature, from: routine.unit },
                        used,
                    );
                }
                Rvalue::Call(Operand::Named(path), _) if self.call_constant(frame, routine, *path, used) => {}
                Rvalue::Call(pointer, _) => self.dispatch(
                    frame,
                    Indirect::new(apply(program.operand_type(routine, pointer)), flow.settled(pointer)),
                    used,
                ),
                Rvalue::Drop => self.drop_value(frame, apply(program.place_type(routine, &statement.into)), used),
                Rvalue::Assembly => self.unknown(frame, "native:assembly".into(), "asm!", used),
                Rvalue::Coerce(_, number) => {
                    if let Some((from, to)) = program.coercion(routine, *number) {
                        self.hand_over_vtable(frame, apply(from), to, used.within().as_kind(EdgeKind::HandOver));
                    }
                }
                _ => {}
            }
            self.hand_over_constants(frame, routine, statement, used.within().as_kind(EdgeKind::HandOver));
        }
    }

    /// A constant or static is charged with the code that it holds.
    fn hand_over_constants(
        &mut self,
        frame: &Frame<'p, 't>,
        routine: Routine<'t>,
        statement: &Statement,
        used: Use<'t>,
    ) {
        let program = self.program;
        if matches!(statement.value, Rvalue::Use(_))
            && program.place_type(routine, &statement.into).peeled().kind == Kind::Primitive
        {
            return;
        }
        for operand in statement.value.operands() {
            if let Operand::Named(path) = operand {
                self.use_constant(frame, routine, *path, used);
            }
        }
    }

    /// Links to the bodies that a constant's path can name. Returns whether there are any.
    fn use_constant(&mut self, frame: &Frame<'p, 't>, routine: Routine<'t>, path: Str, used: Use<'t>) -> bool {
        let program = self.program;
        let term = frame.bindings.apply(&program.terms, program.item(routine, path));
        let read = program.modelled(term).is_none();
        let constants = if read { program.constants_as(routine, path, term, Reach::Everywhere) } else { Vec::new() };
        for constant in &constants {
            let bindings = if constant.parent.is_some() { frame.context.bindings } else { &[] };
            self.link(frame, Code::Generic(constant), Context { bindings, ..Context::default() }, used);
        }
        !constants.is_empty()
    }

    /// Calls the function pointer that a constant is. Returns whether that settles the call.
    fn call_constant(&mut self, frame: &Frame<'p, 't>, routine: Routine<'t>, path: Str, used: Use<'t>) -> bool {
        let term = frame.bindings.apply(&self.program.terms, self.program.item(routine, path));
        if Item::innermost(term).and_then(|item| item.owner).is_some_and(|owner| is_open(owner.own)) {
            self.call_parameter(frame, term, used);
        } else if !self.use_constant(frame, routine, path, used.within()) {
            self.no_body(frame, term, used);
            return false;
        }
        true
    }

    /// Charges a closure or async body that has no IR to the function that makes it.
    pub fn hand_over_body(&mut self, frame: &Frame<'p, 't>, closure: Routine<'t>) {
        let program = self.program;
        let is_body = frame
            .routine()
            .is_some_and(|routine| program.signature(routine).next().is_some_and(|result| result.kind == Kind::Future));
        let used = closure.handed_over().as_kind(if is_body { EdgeKind::Call } else { EdgeKind::HandOver });
        if frame.routine().is_some_and(|routine| !routine.is_function()) && !program.instances(closure).is_empty() {
            return self.call_instances(frame, closure, used);
        }
        let captures = frame.flow.as_ref().and_then(|flow| self.worth_passing(closure, flow.captures(closure)));
        let bindings = if frame.path.is_some() { program.left_open(closure).bindings } else { frame.context.bindings };
        let arguments = captures.map_or(&[][..], |captures| program.terms.list(&[captures]));
        let beside_instances = frame.context.beside_instances;
        self.link(
            frame,
            Code::Generic(closure),
            Context { arguments, bindings, beside_instances, ..Context::default() },
            used,
        );
    }

    fn hand_over_vtable(&mut self, frame: &Frame<'p, 't>, concrete: Term<'t>, ty: Term<'t>, used: Use<'t>) {
        let program = self.program;
        let Some(principal) = ty.principal().filter(|_| concrete.kind != Kind::Dyn) else { return };
        let mut foreign = program.with_supertraits(principal, frame.unit);
        foreign.retain(|of_trait| program.home(of_trait) != Home::Workspace);
        if foreign.first() == Some(&principal) {
            self.drop_value(frame, concrete, used);
        }
        foreign.into_iter().for_each(|of_trait| self.hand_over_methods(frame, concrete, of_trait, used));
    }

    fn hand_over_methods(&mut self, frame: &Frame<'p, 't>, concrete: Term<'t>, of_trait: Term<'t>, used: Use<'t>) {
        let program = self.program;
        if traits::is_standard(of_trait) || concrete.peeled().kind == Kind::Param {
            return self.use_as(frame, concrete, of_trait, used);
        }
        let units =
            program.units_named(of_trait, frame.unit).into_iter().chain([frame.unit]).chain(program.workspace());
        let is_method = |routine: &&Routine<'t>| {
            let provided = routine.segments.iter().rev().nth(1) == Some(&of_trait.last());
            let in_vtable = routine.body.is_method && routine.body.header.generics.is_empty();
            routine.is_function()
                && in_vtable
                && (provided || routine.written(routine.body.header.of_trait) == Some(of_trait.last()))
        };
        let mut names: Vec<_> =
            units.flat_map(|unit| program.routines(unit)).filter(is_method).map(|routine| routine.name()).collect();
        names.sort_unstable();
        names.dedup();
        for name in names {
            self.call_if_implemented(frame, program.terms.method(concrete, of_trait, name), Reach::Everywhere, used);
        }
    }

    /// Links to whatever a printed path names.
    pub fn call_path(&mut self, frame: &Frame<'p, 't>, call: &Call<'t>, used: Use<'t>) {
        let program = self.program;
        let Some(item) = Item::innermost(call.callee) else { return self.unreadable(frame, used) };
        if let Some((own, of_trait)) = item.owner.and_then(|owner| Some((owner.own, owner.of_trait?))) {
            let receiver = own.peeled();
            let runs = traits::is_call(of_trait) || (traits::is_standard(of_trait) && item.name == "poll");
            if is_open(receiver) && (own == receiver || traits::is_standard(of_trait)) {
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

/// Whether a type is one that the function's caller chooses, or that we could not work out.
pub fn is_open(ty: Term<'_>) -> bool {
    matches!(ty.kind, Kind::Param | Kind::Hole) || ty.is_projection()
}

/// A constructor gives back its own type; a C function with a capitalised name does not.
fn is_native(call: &Call<'_>) -> bool {
    let is_variant = Item::innermost(call.callee).is_some_and(|item| item.owner.is_some());
    call.signature.first().is_some_and(|result| !is_variant && result.last() != call.callee.last())
}
