//! The places where the workspace fills a struct's private function pointer or text, as in a hand-made vtable or a client's base URL.

use rustc_hash::{FxHashMap, FxHashSet};

use super::writes::is_whole;
use crate::link::generic::derived_impl;
use crate::link::index::{Body, View};
use crate::link::types::alike;
use crate::read::items::ItemKind;
use crate::read::mir::{Operand, Place, Rvalue, Step, is_indirect};
use crate::term::{Kind, Term};

pub struct Fields<'t> {
    /// Each expression that builds a struct or enum of the workspace, by its type.
    builds: FxHashMap<Term<'t>, Vec<(Body<'t>, &'t [Operand])>>,
    /// The types of pointers that are written to in place, wherever that is.
    overwritten: FxHashSet<Term<'t>>,
    /// The fields of text that are written to in place, each with its struct if that is plain to see.
    edited: FxHashSet<(Option<Term<'t>>, u32)>,
    /// The constructors that are used as functions, whose arguments cannot be seen.
    called: FxHashSet<Term<'t>>,
}

impl<'t> Fields<'t> {
    pub fn new(view: &View<'t>) -> Self {
        let (builds, overwritten, edited, called) = Default::default();
        let mut fields = Self { builds, overwritten, edited, called };
        for body in view.bodies.in_workspace() {
            let used = body.mir.items.iter().chain(body.mir.calls.iter().map(|(callee, _)| callee));
            fields.called.extend(used.map(|path| view.path(body, *path).base()).filter(|path| path.kind == Kind::Type));
            for statement in body.statements() {
                let borrowed = if let Rvalue::BorrowMut(place) = &statement.value { Some(place) } else { None };
                let written = borrowed.into_iter().chain(Some(&statement.into).filter(|place| !is_whole(place)));
                for place in written.clone().filter(|place| !body.text(place.ty).contains("fn(")) {
                    if let Some(&Step::Field(number)) = place.steps.last() {
                        fields
                            .edited
                            .extend(may_be_text(body.text(place.ty)).then(|| (holder_of(view, body, place), number)));
                    }
                }
                let written = written.filter(|place| is_indirect(body.text(place.ty)));
                fields
                    .overwritten
                    .extend(written.map(|place| view.place_type(body, place)).filter(|ty| ty.kind == Kind::FnPointer));
                // A derived `clone` only copies what some other expression gave.
                let copies = || body.name() == "clone" && derived_impl(view, body).is_some();
                if let Rvalue::Build(_, operands) = &statement.value
                    && !copies()
                {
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

    /// Every operand that a sealed field of type `ty` is ever given, if all can be seen.
    pub fn given(&self, holder: Term<'t>, number: u32, ty: Term<'t>) -> Option<Vec<(Body<'t>, &'t Operand)>> {
        let is_edited = [None, Some(holder)].into_iter().any(|holder| self.edited.contains(&(holder, number)));
        let is_changed =
            if ty.kind == Kind::FnPointer { self.overwritten.iter().any(|other| alike(other, ty)) } else { is_edited };
        if is_changed || self.called.contains(holder) {
            return None;
        }
        self.builds.get(holder)?.iter().map(|(body, operands)| Some((*body, operands.get(number as usize)?))).collect()
    }
}

pub fn is_text(printed: &str) -> bool {
    matches!(printed, "std::string::String" | "&str" | "&'static str")
}

/// In generic code, a field of text may go by the name of a type parameter.
fn may_be_text(printed: &str) -> bool {
    is_text(printed) || (!printed.contains("::") && printed.starts_with(char::is_uppercase))
}

/// The struct that a place is a field of, unless that lies inside something else.
pub fn holder_of<'t>(view: &View<'t>, body: Body<'t>, place: &Place) -> Option<Term<'t>> {
    let (holder, _) = body.mir.code().locals.get(place.local as usize).filter(|_| place.steps.len() == 1)?;
    Some(view.ty(body, *holder).peeled().base())
}

/// Whether only the workspace can fill a field.
pub fn is_sealed<'t>(view: &View<'t>, holder: Term<'t>, number: u32) -> bool {
    let [def] = view.names.definitions(holder)[..] else { return false };
    let ItemKind::Adt { fields, is_union: false, .. } = &view.names.item(def).kind else { return false };
    let is_struct = view.names.children(def).next().is_none();
    is_struct && view.names.crates.is_workspace(def.unit) && fields.get(number as usize).is_some_and(|it| !it.is_public)
}
