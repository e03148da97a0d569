//! Expands a function from its MIR, for a generic that nothing in this build instantiates.

use candor_core::EdgeKind;

use super::candidates::{Vtable, vtables_in};
use super::dispatch::Indirect;
use super::frame::{Frame, Source, Use};
use super::program::{Home, Program, Sym};
use super::resolve::{Call, Reach};
use super::routines::Routine;
use super::traits;
use super::walk::{Code, Context, Linker, Spot};
use crate::read::ir::{Position, Target};
use crate::read::mir::{Operand, Rvalue, Span, Statement};
use crate::read::strings::Str;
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
                let is_it = |path: Term<'t>| {
                    path.last() == callee.last() || path.kind == Kind::Closure && callee.last() == "poll"
                };
                !callee.holds(holds::PARAM | holds::INDIRECT) && def.calls().filter_map(|sym| self.path(sym)).any(is_it)
            }
            Rvalue::Coerce(_, number) => self.coercion(routine, *number).is_some_and(|(from, to)| {
                let is_it = |vtable: Vtable<'t>| {
                    to.principal().is_some_and(|of_trait| vtable.is_labelled(self, of_trait))
                        && vtable.concrete(self).is_some_and(|concrete| alike(concrete, from))
                };
                !from.holds(holds::PARAM | holds::CLOSURE) && vtables_in(*def).any(is_it)
            }),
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
    pub fn hides_closure(&self, result: Term<'t>, mut instances: impl Iterator<Item = Sym<'t>>) -> bool {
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
                        .or_else(|| dependencies.find(|other| self.declared.has(*other, &["trait"], text)).map(within));
                    all.extend(found.filter(|found| !all.contains(found)));
                }
            }
        }
        all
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
                Rvalue::Assembly(symbol) => self.call_native(frame, routine.text(*symbol), used),
                Rvalue::Coerce(_, number) => {
                    if let Some((from, to)) = program.coercion(routine, *number) {
                        let used = used.within().as_kind(EdgeKind::HandOver);
                        // Nothing is dropped through a reference.
                        let is_owned = !routine.text(routine.body.coercions[*number as usize].1).starts_with('&');
                        let is_foreign = to.principal().is_some_and(|it| program.home(it) != Home::Workspace);
                        if is_owned && is_foreign && from.kind != Kind::Dyn {
                            self.drop_value(frame, apply(from), used);
                        }
                        self.hand_over_vtable(frame, apply(from), to, used);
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
        if Item::innermost(term).and_then(|item| item.owner).is_some_and(|owner| owner.own.is_open()) {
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
        let used = closure.handed_over().as_kind(frame.edge_to_closures(program));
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
}
