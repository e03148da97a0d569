//! Chooses where the walk starts, so that every workspace function ends up with a node.
//!
//! A function that only the workspace can call is judged by the calls that it really gets. Only one
//! that others can call, or that nobody does, is also judged with nothing known of its arguments.

use candor_core::supply::BEFORE_MAIN;
use rustc_hash::FxHashSet;

use super::frame::last_name;
use super::program::{Def, Program};
use super::routines::Routine;
use super::values::{Atom, OPAQUE};
use super::walk::{Code, Context, Linker};
use crate::error::Error;
use crate::term::{Kind, holds};

impl<'t> Code<'t> {
    /// The list of functions for the loader to call, if that is what this is.
    pub fn before_main(self) -> Option<Def<'t>> {
        match self {
            Code::Compiled(def) if def.definition.is_static && def.sym().text() == BEFORE_MAIN => Some(def),
            _ => None,
        }
    }
}

impl<'t> Program<'t> {
    /// Fails the scan if a compiled function is not even named in its crate's MIR. Then that was cut
    /// short between two bodies, and generic ones may be gone without a trace.
    fn check_mir_has(&self, def: Def<'t>) {
        let Some(path) = self.path(def.sym()).filter(|path| path.base().kind == Kind::Value) else { return };
        let unit = self.unit_of_def(def).filter(|unit| path.home() == Some(self.roots[*unit]));
        let Some((unit, (index, krate))) = unit.and_then(|unit| Some((unit, self.index(unit).zip(self.mir(unit))?)))
        else {
            return;
        };
        let name = path.last();
        if !name.is_empty()
            && index.named(name).is_empty()
            && !krate.constructors.iter().any(|it| &krate.strings[*it] == name)
        {
            let why = format!("its MIR is cut short, and lacks `{name}`");
            self.failure.replace(Some(Error::Output { name: self.roots[unit].name.into(), why }));
        }
    }
}

impl<'t> Linker<'_, 't> {
    pub fn walk_workspace(&mut self) {
        let program = self.program;
        let mut left: Vec<_> = program
            .workspace_routines()
            .filter(|routine| {
                self.functions.of_routine(routine).is_some() && routine.is_function() && !routine.is_copy()
            })
            .collect();
        for routine in left.iter().filter(|routine| program.is_exported(routine) || program.is_entry_point(routine)) {
            self.start_at(routine, program.is_exported(routine));
        }
        let for_loader = xxhash_rust::xxh3::xxh3_64(BEFORE_MAIN.as_bytes());
        for def in program.workspace().flat_map(|unit| program.unmangled(for_loader, unit)) {
            self.node(Code::Compiled(def), Context::default());
        }
        self.drain();
        loop {
            left.retain(|routine| !self.is_accounted_for(routine));
            // Callers go first, so that what they call is not taken for uncalled.
            let unreached: FxHashSet<_> = left.iter().copied().collect();
            let called: FxHashSet<_> = left
                .iter()
                .flat_map(|routine| {
                    routine
                        .body
                        .calls
                        .iter()
                        .map(|(callee, _)| last_name(routine.text(*callee)))
                        .filter(|name| *name != routine.name())
                })
                .collect();
            let outermost: Vec<_> = left
                .iter()
                .copied()
                .filter(|routine| {
                    !routine.is_closure() || !routine.ancestors().skip(1).any(|outer| unreached.contains(outer))
                })
                .collect();
            let uncalled: Vec<_> =
                outermost.iter().copied().filter(|routine| !called.contains(routine.name())).collect();
            if left.is_empty() {
                break;
            }
            for routine in if uncalled.is_empty() { outermost } else { uncalled } {
                self.start_at(routine, false);
            }
            self.drain();
        }
        // Whatever has IR is reported, even if only muted code calls it or it matched no body.
        for def in program.workspace().flat_map(|unit| program.written_in(unit)).filter(|def| !def.definition.is_static)
        {
            if program.routine(def).is_none() {
                program.check_mir_has(def);
            }
            let dropped = program.routine(def).is_some_and(|routine| routine.is_dropped());
            if self.functions.of_def(program, def).is_some() && !dropped && !self.has_node(Code::Compiled(def)) {
                self.node(Code::Compiled(def), Context::default());
            }
        }
        self.drain();
    }

    /// The functions that code outside the workspace can call, in order.
    pub fn public(&self) -> Vec<usize> {
        let program = self.program;
        // A macro crate can export nothing but its macros.
        let is_macro = |routine: Routine<'t>| {
            routine.body.header.public
                && routine.segments.len() == 1
                && program.units[routine.unit].facts.invocation.is_macro()
        };
        let routines = program
            .workspace_routines()
            .filter(|routine| program.is_exported(routine) || program.is_entry_point(routine) || is_macro(routine));
        let mut functions: Vec<_> = routines.filter_map(|routine| self.functions.of_routine(routine)).collect();
        functions.sort_unstable();
        functions.dedup();
        functions
    }

    fn is_accounted_for(&self, routine: Routine<'t>) -> bool {
        let instances = self.program.instances(routine);
        // A generic inside a function can only be used by that function. If that was compiled
        // without it, as a derive's unused visitor methods are, it can never run.
        let holder = routine.ancestors().skip(1).filter(|outer| outer.is_function()).last();
        let dead = instances.is_empty()
            && !routine.is_closure()
            && holder.is_some_and(|holder| {
                !self.program.instances(holder).is_empty() && !self.has_node(Code::Generic(holder))
            });
        let in_dead = routine.is_closure()
            && routine.parent.is_some_and(|parent| {
                parent.is_function() && self.program.instances(parent).is_empty() && self.is_accounted_for(parent)
            });
        dead || routine.is_dropped()
            || in_dead
            || self.has_node(Code::Generic(routine))
            || instances.iter().any(|def| self.has_node(Code::Compiled(*def)))
    }

    fn start_at(&mut self, routine: Routine<'t>, exported: bool) {
        let program = self.program;
        let is_callable =
            |ty: &crate::term::Term<'t>| ty.principal().is_none_or(|of_trait| !program.assumes_pure(of_trait));
        let supplied: Vec<_> = program
            .signature(routine)
            .skip(1)
            .map(|ty| exported && ty.indirect_types().iter().any(is_callable))
            .collect();
        let arguments: Vec<_> = supplied
            .iter()
            .map(|supplied| if *supplied { &[Atom::Supplied, Atom::Opaque("")] } else { OPAQUE })
            .collect();
        let context = Context {
            arguments: if supplied.contains(&true) { program.terms.list(&arguments) } else { &[] },
            ..Context::default()
        };
        let instances = program.instances(routine);
        let header = &routine.body.header;
        let is_generic = !header.generics.is_empty()
            || !header.outer_generics.is_empty()
            || program.signature(routine).any(|ty| ty.holds(holds::PARAM))
            || instances.iter().filter_map(|def| program.path(def.sym())).any(|path| {
                path.kind == Kind::Generic || path.kids.first().is_some_and(|parent| parent.kind == Kind::As)
            });
        if instances.is_empty() || (exported && is_generic) {
            self.node(
                Code::Generic(routine),
                Context {
                    arguments: context.arguments,
                    beside_instances: !instances.is_empty(),
                    ..program.left_open(routine)
                },
            );
        }
        for def in instances.iter().filter(|_| !(exported && is_generic)) {
            self.node(Code::Compiled(*def), context);
        }
    }
}
