//! What dropping a value does, where there is no drop glue to read.

use super::bounds::{Need, expand, substituted};
use super::instance::captures;
use super::solver::Solver;
use crate::link::index::library::{self, Action};
use crate::link::reason::Reason;
use crate::link::types::{Bindings, Openness};
use crate::read::items::ItemKind;
use crate::term::{Kind, Term};

/// A type's own `drop`, then its fields'. `is_muted` says that only its arguments are of interest.
pub fn needs_of_drop<'t>(solver: &'t Solver<'t>, ty: Term<'t>, is_muted: bool) -> Vec<Need<'t>> {
    let found = match ty.base().kind {
        _ if ty.is_open() => (Openness::of(ty) != Some(Openness::Lost)).then(Vec::new),
        Kind::Tuple => Some(drops(ty.kids)),
        Kind::Slice => Some(drops(&ty.kids[..1])),
        Kind::Type if ty.is_standard() => Some(standard(solver, ty)),
        Kind::Type if is_muted => Some(drops(ty.arguments())),
        Kind::Type => adt(solver, ty),
        Kind::Anonymous | Kind::Closure | Kind::Future if is_muted => {
            solver.maker(ty).map(|function| drops(function.arguments()))
        }
        Kind::Anonymous | Kind::Closure | Kind::Future => captures(solver, ty).map(|types| drops(&types)),
        _ => Some(Vec::new()),
    };
    found.unwrap_or_else(|| vec![Need::Unknown(Reason::Ambiguous("a drop".into()))])
}

fn drops<'t>(types: &[Term<'t>]) -> Vec<Need<'t>> {
    types.iter().map(|ty| Need::Drop { ty, unwinding: false }).collect()
}

fn standard<'t>(solver: &'t Solver<'t>, ty: Term<'t>) -> Vec<Need<'t>> {
    let Some(&record) = library::records(solver.view.terms, &format!("type {}", ty.base())).first() else {
        return drops(ty.arguments());
    };
    let actions: Vec<Action<'t>> = record.actions(1);
    expand(solver, substituted(solver, actions, &Bindings::of(&record.parameters(0), ty.arguments())))
}

fn adt<'t>(solver: &'t Solver<'t>, ty: Term<'t>) -> Option<Vec<Need<'t>>> {
    let (view, mut needs) = (solver.view, Vec::new());
    let drop = view.terms.path("std::ops::Drop");
    if !solver.select(ty, drop).is_empty() {
        needs.push(Need::Call(view.terms.method(ty, drop, "drop")));
    }
    let definitions = view.names.definitions(ty);
    for &def in &definitions {
        let ItemKind::Adt { fields, is_union, .. } = &view.names.item(def).kind else { return None };
        let bindings = Bindings::of(&view.lower.parameters(def), ty.arguments());
        let types = fields
            .iter()
            .filter(|_| !is_union)
            .map(|field| solver.substituted(&bindings, view.lower.ty(def, &field.ty)));
        needs.extend(drops(&types.collect::<Vec<_>>()));
    }
    (!definitions.is_empty()).then_some(needs)
}
