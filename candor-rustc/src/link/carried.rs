//! Finds the caller's code beneath a modelled generic that has no IR to search.

use super::frame::{Frame, Use};
use super::program::Home;
use super::resolve::Call;
use super::routines::Routine;
use super::traits;
use super::walk::{Code, Linker};
use crate::term::{Item, Kind, Term};

impl<'p, 't> Linker<'p, 't> {
    /// A muted wrapper, such as an async `BufReader` or a pool, still drives the value inside it.
    pub fn follow_carried(&mut self, frame: &Frame<'p, 't>, call: &Call<'t>, used: Use<'t>) {
        let (program, terms) = (self.program, &self.program.terms);
        let Some(item) = Item::innermost(call.callee).filter(|_| !traits::is_standard(call.callee)) else { return };
        let own = item.owner.map(|owner| owner.own.peeled());
        // Locks and channels only hold values, and constructors and accessors only move them.
        let only_holds = own
            .is_some_and(|own| own.segments().iter().any(|module| matches!(*module, "sync" | "channel")))
            || ["new", "with_", "from", "get_", "into_"].iter().any(|start| item.name.starts_with(start))
            || item.of_trait().is_some_and(traits::is_inert);
        let mut inside = Vec::new();
        for ty in own.filter(|_| !only_holds).iter().chain(item.arguments) {
            ty.walk(&mut |part| {
                let is_type =
                    part.is_open() || (part.base().kind == Kind::Type && part.last().starts_with(char::is_uppercase));
                inside.extend(Some((part, Some(*ty) == own)).filter(|(part, _)| {
                    is_type && !inside.iter().any(|(known, _): &(Term<'t>, bool)| known.base() == part.base())
                }));
                !part.is_open()
            });
        }
        for (ty, in_receiver) in inside {
            if program.home(ty) == Home::Workspace && !ty.is_open() {
                for method in self.foreign_impls(ty) {
                    match program.instances(method) {
                        [] => self.link(frame, Code::Generic(method), program.left_open(method), used.within()),
                        _ => self.call_instances(frame, method, used.within()),
                    }
                }
            } else if in_receiver
                && Some(ty) != own
                && (ty.is_open() || program.models.is_handle(ty.last()) || program.is_io_type(ty))
            {
                match item.of_trait().map(|of_trait| terms.method(ty, of_trait, item.name)) {
                    Some(method) if ty.is_open() => self.call_parameter(frame, method, used),
                    Some(method)
                        if self
                            .modelled(method)
                            .is_some_and(|modelled| self.apply_rows(frame, modelled, used.within())) => {}
                    _ => {
                        let label = program.label(call.callee);
                        self.unknown(
                            frame,
                            format!("ambiguous:{label} may use the {} inside it", ty.last()),
                            &label,
                            used,
                        );
                    }
                }
            }
        }
    }

    /// A workspace type's methods in impls of traits that are neither std's nor the workspace's.
    fn foreign_impls(&self, ty: Term<'t>) -> Vec<Routine<'t>> {
        let program = self.program;
        let routines = program.unit_of(ty.home().unwrap_or(ty)).map_or(&[][..], |unit| program.routines(unit));
        let is_foreign = |routine: &Routine<'t>| {
            let compiled =
                program.instances(routine).first().and_then(|def| Item::of(program.path(def.sym())?)?.of_trait());
            match (compiled, routine.written(routine.body.header.of_trait)) {
                (Some(of_trait), _) => matches!(program.home(of_trait), Home::Crate(_)),
                (None, Some(name)) => {
                    traits::by_name(&program.terms, name).is_none()
                        && traits::required(name).is_empty()
                        && !routine.krate.declared.iter().any(|own| routine.text(*own) == name)
                }
                (None, None) => false,
            }
        };
        routines
            .iter()
            .copied()
            .filter(|routine| routine.is_function() && routine.written(routine.body.header.own_type) == Some(ty.last()))
            .filter(is_foreign)
            .collect()
    }
}

impl<'t> super::program::Program<'t> {
    /// Whether rows give reading from this type an effect, as they do for a socket without a named host.
    fn is_io_type(&self, ty: Term<'t>) -> bool {
        let performs = |name: &&str| {
            self.modelled(self.terms.make(Kind::Type, name, 0, &[ty])).is_some_and(|modelled| {
                self.actions(modelled).any(|action| matches!(action, crate::models::Action::Performs(_)))
            })
        };
        ["read", "poll_read", "write", "poll_write"].iter().any(performs)
    }
}
