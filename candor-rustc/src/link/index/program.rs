//! The whole index, put together.

use super::bodies::{Bodies, Body};
use super::crates::Crates;
use super::definitions::Definitions;
use super::exports::Exports;
use super::instances::Instances;
use super::view::View;
use super::vtables::Vtables;
use crate::link::input::Setting;
use crate::link::traits;
use crate::link::types::{Fit, alike, is_spelt, same_item};
use crate::term::{Kind, Term, Terms};

/// Everything about the program that does not depend on the walk. Each answer is a function of the
/// units alone, although many are only worked out when they are first asked for.
#[derive(Clone, Copy)]
pub struct Index<'t> {
    pub setting: &'t Setting<'t>,
    pub terms: &'t Terms<'t>,
    pub crates: &'t Crates<'t>,
    pub definitions: &'t Definitions<'t>,
    pub bodies: &'t Bodies<'t>,
    /// For code that has IR, where the compiler has done the resolving.
    pub workspace: &'t View<'t>,
    /// For code without, which may need a dependency's items.
    pub everything: &'t View<'t>,
    pub instances: &'t Instances<'t>,
    pub vtables: &'t Vtables<'t>,
    pub exports: &'t Exports<'t>,
}

impl<'t> Index<'t> {
    /// Whether a trait's methods are taken to be pure when we cannot see which impl runs.
    pub fn assumes_pure(&self, of_trait: Term<'t>) -> bool {
        traits::is_marker(of_trait) || (!self.setting.paranoid && traits::is_inert(of_trait))
    }

    /// Whether two types can be one. Where a path into a dependency is only spelt, and has a namesake
    /// in the other type that is spelt quite otherwise, the dependency's items are read to tell.
    pub fn alike(&self, left: Term<'t>, right: Term<'t>) -> bool {
        if left == right || !alike(left, right) {
            return left == right;
        }
        let [lefts, rights] = [left, right].map(named_types);
        let is_rival =
            |a: Term<'t>, b: Term<'t>| same_item(a, b) == Fit::Maybe && !abbreviates(a, b) && !abbreviates(b, a);
        let pairs = lefts.iter().flat_map(|a| rights.iter().map(move |b| (*a, *b)));
        let rivals: Vec<_> = pairs.filter(|(a, b)| is_rival(a, b)).flat_map(|(a, b)| [a, b]).collect();
        rivals.is_empty() || alike(self.placed(left, &rivals), self.placed(right, &rivals))
    }

    /// A type with each of these paths in its canonical form, if it can be found.
    fn placed(&self, ty: Term<'t>, paths: &[Term<'t>]) -> Term<'t> {
        if !paths.contains(&ty) || !is_spelt(ty) {
            return if ty.kind == Kind::Anonymous { ty } else { self.terms.map(ty, |kid| self.placed(kid, paths)) };
        }
        let from = self.crates.workspace().next().unwrap_or_default();
        let unit = ty.home().and_then(|root| self.crates.only_named(root.name));
        let rooted = unit.map(|unit| self.everything.names.spelt(self.crates.root(unit), &ty.segments()));
        rooted.map(|path| self.everything.canonical.ty(path, from).base()).filter(|path| path.is_path()).unwrap_or(ty)
    }

    /// Whether code that we cannot see, in Rust or C, can call a body with types and values of its own.
    pub fn is_exported(&self, body: Body<'t>) -> bool {
        self.exports.has(body) || self.instances.of(body).iter().any(|def| def.is_unmangled())
    }
}

fn named_types(ty: Term<'_>) -> Vec<Term<'_>> {
    let mut found = Vec::new();
    ty.walk(&mut |part| {
        found.extend(Some(part).filter(|part| part.kind == Kind::Type));
        part.kind != Kind::Type
    });
    found
}

/// Whether a path looks like a re-export of another, as `url::Host` does of `url::host::Host`.
fn abbreviates<'t>(short: Term<'t>, long: Term<'t>) -> bool {
    let mut rest = long.segments().into_iter();
    short.home().map(|root| root.name) == long.home().map(|root| root.name)
        && short.segments().iter().all(|segment| rest.any(|other| other == *segment))
}
