//! The places where the workspace fills a struct's private function pointer, as in a hand-made vtable.

use rustc_hash::{FxHashMap, FxHashSet};

use super::writes::is_whole;
use crate::link::index::{Body, View};
use crate::link::types::alike;
use crate::read::items::ItemKind;
use crate::read::mir::{Operand, Rvalue, is_indirect};
use crate::term::{Kind, Term};

pub struct Fields<'t> {
    /// Each expression that builds a struct or enum of the workspace, by its type.
    builds: FxHashMap<Term<'t>, Vec<(Body<'t>, &'t [Operand])>>,
    /// The types of pointers that are written to in place, wherever that is.
    overwritten: FxHashSet<Term<'t>>,
    /// The constructors that are used as functions, whose arguments cannot be seen.
    called: FxHashSet<Term<'t>>,
}

impl<'t> Fields<'t> {
    pub fn new(view: &View<'t>) -> Self {
        let mut fields =
            Self { builds: FxHashMap::default(), overwritten: FxHashSet::default(), called: FxHashSet::default() };
        for body in view.bodies.in_workspace() {
            let used = body.mir.items.iter().chain(body.mir.calls.iter().map(|(callee, _)| callee));
            fields.called.extend(used.map(|path| view.path(body, *path).base()).filter(|path| path.kind == Kind::Type));
            for statement in body.statements() {
                let borrowed = if let Rvalue::BorrowMut(place) = &statement.value { Some(place) } else { None };
                let written = borrowed.into_iter().chain(Some(&statement.into).filter(|place| !is_whole(place)));
                let written = written.filter(|place| is_indirect(body.text(place.ty)));
                fields
                    .overwritten
                    .extend(written.map(|place| view.place_type(body, place)).filter(|ty| ty.kind == Kind::FnPointer));
                if let Rvalue::Build(_, operands) = &statement.value {
                    fields
                        .builds
                        .entry(view.place_type(body, &statement.into).base())
                        .or_default()
                        .push((body, operands));
                }
            }
        }
        fields
    }

    /// Every operand that a field of type `ty` is ever given, if all can be seen.
    pub fn given(
        &self,
        view: &View<'t>,
        holder: Term<'t>,
        number: u32,
        ty: Term<'t>,
    ) -> Option<Vec<(Body<'t>, &'t Operand)>> {
        let [def] = view.names.definitions(holder)[..] else { return None };
        let ItemKind::Adt { fields, is_union: false, .. } = &view.names.item(def).kind else { return None };
        let is_struct = view.names.children(def).next().is_none();
        let is_sealed =
            is_struct && view.names.crates.is_workspace(def.unit) && !fields.get(number as usize)?.is_public;
        if !is_sealed || self.called.contains(holder) || self.overwritten.iter().any(|other| alike(other, ty)) {
            return None;
        }
        self.builds.get(holder)?.iter().map(|(body, operands)| Some((*body, operands.get(number as usize)?))).collect()
    }
}
