//! Follows drops by type, where there is no drop glue to read.

use candor_core::EdgeKind;

use super::frame::{Frame, Use};
use super::program::Home;
use super::resolve::{Call, Reach};
use super::standard::MAX_DEPTH;
use super::traits;
use super::walk::{Code, Context, Linker};
use crate::term::{Bindings, Item, Kind, Term, holds};

/// Types that do not drop what their arguments name.
const BORROWERS: [&str; 14] = [
    "ManuallyDrop",
    "MaybeUninit",
    "PhantomData",
    "NonNull",
    "Weak",
    "Ref",
    "RefMut",
    "MutexGuard",
    "RwLockReadGuard",
    "RwLockWriteGuard",
    "Iter",
    "IterMut",
    "AtomicPtr",
    "Discriminant",
];

/// Functions that drop the values that they are given or hold.
const DROPPERS: [&str; 7] = ["drop", "drop_in_place", "clear", "truncate", "retain", "set", "assume_init_drop"];

/// Functions that take a value and neither drop it nor show it in their result.
#[rustfmt::skip]
const KEEPERS: [&str; 14] = [
    "forget", "leak", "transmute", "write", "new", "pin", "from", "into", "try_from", "try_into", "from_residual", "push",
    "push_back", "push_front",
];

impl<'p, 't> Linker<'p, 't> {
    /// Follows the drops inside a standard function.
    pub fn drop_within(&mut self, frame: &Frame<'p, 't>, call: &Call<'t>, item: &Item<'t>, used: Use<'t>) {
        if DROPPERS.contains(&item.name) {
            let own = item.owner.map(|owner| owner.own);
            let held = own.filter(|own| BORROWERS.contains(&own.last())).map_or(&[][..], |own| own.arguments());
            own.iter().chain(held).chain(item.arguments).for_each(|ty| self.drop_value(frame, ty, used));
        }
        let [result, given @ ..] = &call.signature[..] else { return };
        // A closure takes the values over, and its own body shows what becomes of them.
        let runs_closure = given.iter().any(|ty| ty.kind == Kind::Anonymous);
        if runs_closure || KEEPERS.contains(&item.name) || item.name.starts_with("into_raw") {
            return;
        }
        // What goes in by value and does not come out again is dropped, as the error in `.ok()` is.
        let mut consumed = Vec::new();
        for ty in given.iter().filter(|ty| ty.kind != Kind::Ref) {
            ty.walk(&mut |part| {
                let is_holder = matches!(part.kind, Kind::Tuple | Kind::Slice)
                    || (part.kind == Kind::Generic && traits::is_standard(part) && !is_buffer(part));
                consumed.extend(Some(part).filter(|_| !is_holder && !part.holds(holds::CLOSURE)));
                is_holder && !BORROWERS.contains(&part.last())
            });
        }
        consumed.retain(|ty| !result.any(|part| part == *ty));
        consumed.into_iter().for_each(|ty| self.drop_value(frame, ty, used));
    }

    /// Follows the drop of a value of this type.
    pub fn drop_value(&mut self, frame: &Frame<'p, 't>, ty: Term<'t>, used: Use<'t>) {
        match ty.base().kind {
            _ if ty.is_open() => {}
            Kind::Tuple | Kind::Slice => ty.kids.iter().for_each(|part| self.drop_value(frame, part, used)),
            Kind::Dyn => self.drop_dyn(frame, ty, used),
            Kind::Type if traits::is_standard(ty) => {
                if is_buffer(ty) {
                    self.use_as(frame, ty, self.program.terms.path("std::io::Write"), used);
                }
                ty.arguments()
                    .iter()
                    .filter(|_| !BORROWERS.contains(&ty.last()))
                    .for_each(|part| self.drop_value(frame, part, used));
            }
            Kind::Closure if ty.is_printed() => {
                self.written_closures(frame, ty, used).into_iter().for_each(|ty| self.drop_value(frame, ty, used))
            }
            Kind::Type | Kind::Anonymous if ty.depth < MAX_DEPTH => {
                self.link(frame, Code::Drop(ty, frame.unit), Context::default(), used)
            }
            _ => {}
        }
    }

    /// A type's own `drop`, then its fields'. MIR has no declarations, so the fields are those that
    /// the type is built with.
    pub fn expand_drop(&mut self, frame: &Frame<'p, 't>, ty: Term<'t>) {
        let (program, terms) = (self.program, &self.program.terms);
        let used = Use { kind: EdgeKind::Call, at: Default::default(), source: super::frame::Source::None };
        let method = terms.method(ty, terms.path("std::ops::Drop"), "drop");
        let modelled = frame.home != Home::Workspace && self.modelled(method).is_some();
        if ty.is_path() {
            self.call_if_implemented(frame, method, Reach::Everywhere, used);
        }
        // A closure can be dropped in another crate than the one that makes it.
        let makers = || (0..program.units.len()).filter(|unit| program.indexes[*unit].get().is_some()).collect();
        let mut units: Vec<_> = if ty.is_path() { program.units_named(ty, frame.unit) } else { makers() };
        units.retain(|unit| !modelled && program.index(*unit).is_some());
        let ty = program.by_original_names(ty, frame.unit);
        if ty.is_path() && traits::is_standard(ty) {
            return self.drop_value(frame, ty, used);
        }
        let fields: Vec<_> = units.iter().flat_map(|unit| program.fields(*unit, ty.last())).collect();
        for (unit, krate) in units.iter().filter_map(|unit| Some((*unit, program.mir(*unit)?))) {
            for (_, field) in krate.written_fields.iter().filter(|(name, _)| &krate.strings[*name] == ty.last()) {
                let field = terms.path(&format!("{}::{}", program.roots[unit].name, &krate.strings[*field]));
                self.link(frame, Code::Drop(field, unit), Context::default(), used);
            }
        }
        for (built, field) in &fields {
            let mut bindings = if ty.is_path() { Bindings::default() } else { Bindings::of_closure(ty) };
            let built = if built.last() == ty.last() { built } else { built.base().kids.first().unwrap_or(built) };
            if bindings.unify(built, ty) {
                self.drop_value(frame, bindings.apply(terms, field), used);
            }
        }
        if fields.is_empty() && ty.is_path() {
            ty.arguments().iter().for_each(|part| self.drop_value(frame, part, used));
        }
    }
}

/// Whether a standard type writes out what it holds when it is dropped.
fn is_buffer(ty: Term<'_>) -> bool {
    matches!(ty.last(), "BufWriter" | "LineWriter")
}
