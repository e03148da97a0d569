//! Expands a function from its IR, where the compiler has already resolved every static call.

use candor_core::{EdgeKind, Effect};

use super::flow::Flow;
use super::frame::{DROP, Frame, Source, Use, is_supplied};
use super::program::{Def, Home, Sym};
use super::resolve::Call;
use super::routines::Routine;
use super::traits;
use super::values::{Atom, OPAQUE, Value};
use super::walk::{Code, Context, Linker, Spot};
use crate::models::Action;
use crate::read::ir::{Position, Target};
use crate::term::{Item, Kind, Symbol, Term, holds};

/// Tables of tables nest no deeper than constants do, unless they form a cycle.
type SeenTables = rustc_hash::FxHashSet<u32>;

impl<'t> Def<'t> {
    pub fn spot(self, at: Position) -> Spot<'t> {
        let at = if at.line == 0 { self.definition.at } else { at };
        Spot { unit: self.unit, file: self.file(at), line: at.line, column: at.column }
    }

    /// A use with no call behind it, placed at the start of the function.
    pub fn handed_over(self) -> Use<'t> {
        Use { kind: EdgeKind::HandOver, at: self.spot(self.definition.at), source: Source::None }
    }
}

impl<'p, 't> Linker<'p, 't> {
    pub fn expand_compiled(&mut self, frame: &mut Frame<'p, 't>, def: Def<'t>) {
        if def.definition.damaged || frame.routine().is_some_and(|routine| routine.body.damaged) {
            self.unreadable(frame, def.handed_over());
        }
        if let Some(ty) = frame.path.and_then(traits::dropped).filter(|ty| owned_dyn(ty).is_some()) {
            return self.drop_dyn(frame, owned_dyn(ty).unwrap_or(ty), def.handed_over().as_kind(EdgeKind::Call));
        }
        self.own_rows(frame, def.handed_over());
        let started = self.hand_over_closures(frame, def);
        let mut seen = SeenTables::default();
        for reference in def.references() {
            let at = def.spot(reference.at);
            let mut used = Use { kind: EdgeKind::Call, at, source: Source::None };
            match reference.target {
                Target::Call(symbol) => {
                    let sym = def.named(symbol);
                    if frame.flow.is_none() && !self.unmuted && self.program.is_quiet(sym) {
                        continue;
                    }
                    let path = self.program.path(sym);
                    // Awaiting a future that is made right here adds nothing to making it.
                    if path.is_some_and(|path| path.kind == Kind::Closure && started.contains(&path.kids[0].id)) {
                        continue;
                    }
                    let drops = path.and_then(traits::dropped).is_some();
                    used.source = Source::Named(if drops {
                        DROP
                    } else {
                        path.map_or(sym.text().split('.').next().unwrap_or_default(), |path| path.last())
                    });
                    self.call_symbol(
                        frame,
                        sym,
                        used.as_kind(if drops && reference.cold { EdgeKind::Unwind } else { EdgeKind::Call }),
                    );
                }
                Target::Address(_) | Target::Table(_) => {
                    self.hand_over(frame, def, reference.target, used.as_kind(EdgeKind::HandOver), &mut seen)
                }
                Target::Virtual { of_trait, slot, arity } => {
                    match self.program.terms.mangled_type(&def.module.strings[of_trait]) {
                        Some(of_trait) => self.virtual_call(frame, of_trait, slot, arity, used),
                        None => self.unreadable(frame, used),
                    }
                }
                Target::Pointer { arity } => self.pointer_call(frame, arity, used),
            }
        }
        if let Some(routine) = frame.routine() {
            self.add_what_ir_lacks(frame, def, routine);
        }
    }

    /// Charges the closures that this instance makes, and notes what they and the futures that it
    /// starts capture. Returns the ids of the functions that it calls for their futures.
    fn hand_over_closures(&mut self, frame: &mut Frame<'p, 't>, def: Def<'t>) -> Vec<u64> {
        let program = self.program;
        let children = |id: u64| program.children.get(&id).map_or(&[][..], Vec::as_slice);
        if let Some(flow) = &frame.flow {
            let captured = self.captured(flow, children(frame.maker(def)));
            frame.made.extend(captured);
        }
        let mut started = Vec::new();
        for reference in def.references().iter().filter(|_| frame.flow.is_some()) {
            let Target::Call(symbol) = reference.target else { continue };
            let sym = def.named(symbol);
            let Some(path) = program.path(sym).filter(|_| !children(sym.id).is_empty()) else { continue };
            let callee = program
                .definition(sym.id)
                .filter(|_| program.home(path) == Home::Workspace)
                .and_then(|callee| program.routine(callee));
            match callee {
                Some(callee) if program.signature(callee).next().is_some_and(|result| result.holds(holds::CLOSURE)) => {
                    let used =
                        Use { kind: EdgeKind::Call, at: def.spot(reference.at), source: Source::Named(path.last()) };
                    let flow = Flow::new(program, callee, self.bound_arguments(frame, callee, used));
                    let captured = self.captured(&flow, children(sym.id));
                    frame.made.extend(captured);
                    started.extend(
                        program
                            .children(callee)
                            .iter()
                            .all(|child| child.is_async() || !child.is_function())
                            .then_some(sym.id),
                    );
                }
                Some(_) => {}
                None => {
                    started.push(sym.id);
                    frame.made.extend(
                        self.modelled(path)
                            .into_iter()
                            .flat_map(|_| children(sym.id))
                            .map(|child| (child.sym().id, OPAQUE)),
                    );
                }
            }
        }
        let is_called_here = |child: &&Def<'t>| {
            let is_call = |target| matches!(target, Target::Call(symbol) if def.named(symbol).id == child.sym().id);
            frame.flow.is_some()
                && def.references().iter().any(|reference| is_call(reference.target))
                && program.routine(**child).is_some_and(|child| child.is_only_called())
        };
        let is_dropped =
            |child: &&Def<'t>| frame.flow.is_some() && program.routine(**child).is_some_and(|child| child.is_dropped());
        for child in children(frame.maker(def)).iter().filter(|child| !is_dropped(child) && !is_called_here(child)) {
            self.call_symbol(frame, child.sym(), child.handed_over().as_kind(frame.edge_to_closures(program)));
        }
        started
    }

    fn captured(&self, flow: &Flow<'p, 't>, closures: &[Def<'t>]) -> Vec<(u64, Value<'t>)> {
        let program = self.program;
        let of = |closure: &Def<'t>| {
            let routine =
                program.routine(*closure).filter(|routine| program.uses_values(routine) || flow.has_parameters())?;
            Some((closure.sym().id, self.worth_passing(routine, flow.captures(routine))?))
        };
        closures.iter().filter_map(of).collect()
    }

    /// The part of a value that a body can make use of.
    pub fn worth_passing(&self, routine: Routine<'t>, value: Value<'t>) -> Option<Value<'t>> {
        let any = self.program.uses_values(routine);
        self.program.terms.essence(value, &|atom| match atom {
            Atom::Text(..) | Atom::Prefix(_) => any,
            atom => matches!(atom, Atom::Handle(..) | Atom::Made(..) | Atom::Supplied),
        })
    }

    /// What a call tells a body about its parameters.
    pub fn bound_arguments(&self, frame: &Frame<'p, 't>, callee: Routine<'t>, used: Use<'t>) -> &'t [Value<'t>] {
        let program = self.program;
        let generic = || program.signature(callee).skip(1).any(|ty| program.may_hold_handle(ty));
        if callee.body.signature.len() < 2
            || callee.is_closure()
            || !(program.uses_values(callee) || generic() || is_supplied(&frame.context))
        {
            return &[];
        }
        let arguments = frame.arguments(used, |_| true).unwrap_or_default();
        let kept: Vec<_> = arguments.iter().map(|(_, value)| self.worth_passing(callee, value)).collect();
        if kept.iter().all(Option::is_none) {
            &[]
        } else {
            program.terms.list(&kept.iter().map(|value| value.unwrap_or(OPAQUE)).collect::<Vec<_>>())
        }
    }

    fn hand_over(&mut self, frame: &Frame<'p, 't>, def: Def<'t>, target: Target, used: Use<'t>, seen: &mut SeenTables) {
        let mut pending = vec![target];
        while let Some(target) = pending.pop() {
            match target {
                Target::Address(symbol) => self.call_symbol(frame, def.named(symbol), used),
                Target::Table(table) if seen.insert(table) => {
                    let table = &def.module.tables[table as usize];
                    let slots =
                        table.slots.iter().rev().filter(|(slot, target)| {
                            !self.program.is_dispatched_in_workspace(def, table, *slot, *target)
                        });
                    pending.extend(slots.map(|(_, target)| *target));
                }
                _ => {}
            }
        }
    }

    /// Links to whatever a symbol names.
    pub fn call_symbol(&mut self, frame: &Frame<'p, 't>, sym: Sym<'t>, used: Use<'t>) {
        let program = self.program;
        let quiet = !self.unmuted && program.is_quiet(sym);
        if quiet && self.nodes[frame.node].function.is_none() {
            return;
        }
        let path = match program.symbol(sym) {
            Symbol::Rust { path, .. } => path,
            Symbol::Plain => return self.call_unmangled(frame, sym, used),
            Symbol::Unreadable => return self.unreadable(frame, used),
        };
        if quiet {
            // A user's row is never quiet, so there is none to mark as used.
            return self.leaf(frame, path, used);
        }
        // A project can have its own copy of a crate that std uses, such as hashbrown.
        let home = if sym.is_legacy() { Home::Sysroot } else { program.home(path) };
        let def = program.definition(sym.id);
        if let Some(modelled) = self.modelled(path).filter(|_| home != Home::Workspace) {
            // A modelled function's future or closure does what the function is said to do.
            let paid = path.base().kind == Kind::Closure && frame.made.iter().any(|(id, _)| *id == path.base().id);
            let inner = Item::of(path).is_some_and(|item| item.inner);
            // A blanket impl's symbol has the receiver in place of the parameter, and no arguments.
            let is_trait_method = Item::of(path).is_some_and(|item| item.of_trait().is_some());
            let performed = !paid && self.apply_rows(frame, modelled, if inner { used.within() } else { used });
            if performed || !self.unmuted {
                return match def {
                    Some(def) if path.holds(holds::ARGUMENTS) || (is_trait_method && !performed) => {
                        let mut context = frame.external(program, path, used);
                        context.for_database |= program.actions(modelled).any(
                            |action| matches!(action, Action::Performs(operation) if operation.effect == Effect::Db),
                        );
                        self.link(frame, Code::Muted(def), context, used)
                    }
                    None if path.holds(holds::ARGUMENTS) => {
                        self.call_standard(frame, &Call::untyped(path, frame.unit), used)
                    }
                    _ if performed => {}
                    _ => self.leaf(frame, path, used),
                };
            }
        }
        match (def, home) {
            (Some(def), _) => self.call_def(frame, def, used),
            (None, Home::Sysroot) => self.call_standard(frame, &Call::untyped(path, frame.unit), used),
            (None, _) => self.no_body(frame, path, used),
        }
    }

    pub fn call_def(&mut self, frame: &Frame<'p, 't>, def: Def<'t>, used: Use<'t>) {
        let program = self.program;
        let path = program.path(def.sym());
        let routine = self.functions.of_def(program, def).and_then(|_| program.routine(def));
        let context = match (routine, path) {
            (Some(routine), _) => {
                let captures: Vec<_> =
                    frame.made.iter().filter(|(id, _)| *id == def.sym().id).map(|(_, captures)| *captures).collect();
                let arguments = if captures.is_empty() {
                    self.bound_arguments(frame, routine, used)
                } else {
                    program.terms.list(&[program.terms.either(captures)])
                };
                let made =
                    path.filter(|path| path.kind != Kind::Closure).map_or(&[][..], |path| frame.made_in(program, path));
                Context { arguments, made, ..Context::default() }
            }
            (None, Some(path)) => {
                self.check_supplied(frame, path, used);
                frame.external(program, path, used)
            }
            (None, None) => Context::default(),
        };
        self.link(frame, Code::Compiled(def), context, used);
    }

    /// A dependency only calls the `dyn` values that it makes itself, on the ground that their maker
    /// pays for the rest. Nobody has paid for one that a library's user passes in.
    pub fn check_supplied(&mut self, frame: &Frame<'p, 't>, callee: Term<'t>, used: Use<'t>) {
        if frame.flow.is_some()
            && self.program.home(callee) != Home::Sysroot
            && !callee.holds(holds::INDIRECT)
            && traits::dropped(callee).is_none()
        {
            let passes = |ty: Term<'t>| {
                ty.indirect_types()
                    .iter()
                    .any(|ty| ty.principal().is_none_or(|of_trait| !self.program.assumes_pure(of_trait)))
            };
            let given = frame
                .arguments(used, |_| is_supplied(&frame.context))
                .filter(|_| is_supplied(&frame.context))
                .unwrap_or_default();
            if given.iter().any(|(ty, value)| passes(ty) && value.contains(&Atom::Supplied)) {
                let label = self.program.label(callee);
                self.unknown(frame, format!("callback:the caller's value is passed to {label}"), &label, used);
            }
        }
    }

    fn call_unmangled(&mut self, frame: &Frame<'p, 't>, sym: Sym<'t>, used: Use<'t>) {
        let defs = self.program.unmangled(sym.id, sym.unit);
        let users_row = self
            .program
            .modelled_symbol(sym.text())
            .is_some_and(|modelled| modelled.rows.iter().any(|row| self.program.models.rows[*row].users));
        if defs.is_empty() || users_row {
            return self.call_native(frame, sym.text(), used);
        }
        defs.into_iter().for_each(|def| self.call_def(frame, def, used));
    }

    /// Adds what a body makes without leaving a trace in IR: closures and futures that nothing runs,
    /// and functions used as values.
    fn add_what_ir_lacks(&mut self, frame: &Frame<'p, 't>, def: Def<'t>, routine: Routine<'t>) {
        let program = self.program;
        let compiled = program.children.get(&frame.maker(def)).map_or(&[][..], Vec::as_slice);
        for child in program
            .children(routine)
            .iter()
            .filter(|child| child.is_closure() && !child.is_copy() && !child.is_dropped())
        {
            if !compiled.iter().any(|def| program.routine(*def) == Some(child)) {
                self.hand_over_body(frame, child);
            }
        }
        let used = def.handed_over();
        let paths = || {
            def.targets().into_iter().filter_map(|target| {
                if let Target::Call(symbol) | Target::Address(symbol) = target {
                    program.path(def.named(symbol))
                } else {
                    None
                }
            })
        };
        for item in routine
            .body
            .items
            .iter()
            .map(|item| program.item(routine, *item))
            .filter(|item| !item.last().starts_with(char::is_uppercase))
        {
            // The compiler has resolved the item if it was ever called, or had its address taken.
            let mut instances = Vec::new();
            paths().for_each(|path| {
                path.walk(&mut |part| {
                    let found = part.base().kind == Kind::Value && part.last() == item.last();
                    let defs = if found { program.definitions_of(part) } else { Vec::new() };
                    instances.extend(defs.into_iter().map(|instance| (instance, part == path)));
                    true
                });
            });
            if instances.is_empty()
                && !paths().any(|path| path.any(|part| part.base().kind == Kind::Value && part.last() == item.last()))
                || instances.is_empty() && !item.holds(holds::PARAM)
            {
                self.call_path(frame, &Call::untyped(item, frame.unit), used);
            }
            instances
                .into_iter()
                .filter(|(_, direct)| !direct)
                .for_each(|(instance, _)| self.call_symbol(frame, instance.sym(), used));
        }
        for (callee, result) in &routine.body.calls {
            // A dependency's future or closure has no IR until something runs it.
            if routine.text(*result).contains('{') && !routine.text(*callee).contains('{') {
                let (callee, result) = (program.item(routine, *callee), program.ty(routine, *result));
                let named = || paths().filter(|path| path.last() == callee.last());
                if result.holds(holds::CLOSURE) && named().any(|path| program.lacks_closures(path)) {
                    self.call_bodies(frame, &Call::untyped(callee, frame.unit), used);
                }
            }
        }
    }
}

/// The `dyn` type that dropping a value of this type drops directly.
fn owned_dyn<'t>(ty: Term<'t>) -> Option<Term<'t>> {
    let inner = if ty.last() == "Box" && traits::is_standard(ty) { *ty.arguments().first()? } else { ty };
    (inner.kind == Kind::Dyn).then_some(inner)
}
