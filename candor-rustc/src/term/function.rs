//! A function's path, taken apart.

use std::fmt;

use super::node::{Kind, Term, is_std};

/// What a function is a member of.
#[derive(Clone, Copy)]
pub struct Owner<'t> {
    pub own: Term<'t>,
    pub of_trait: Option<Term<'t>>,
    /// The module of the impl block, when the path names one.
    pub module: Option<Term<'t>>,
}

/// The outermost named function of a path.
#[derive(Clone, Copy)]
pub struct FnPath<'t> {
    pub name: &'t str,
    /// The path that the name is under.
    pub parent: Term<'t>,
    pub owner: Option<Owner<'t>>,
    /// The function's own generic arguments.
    pub arguments: &'t [Term<'t>],
    /// Whether the path goes on into a closure or nested item.
    pub inner: bool,
}

/// One way to spell a function: `krate::modules::owner::name`.
#[derive(Clone)]
pub struct Name<'t> {
    pub krate: &'t str,
    pub modules: Vec<&'t str>,
    pub owner: Option<&'t str>,
    pub name: &'t str,
}

impl<'t> FnPath<'t> {
    pub fn of(path: Term<'t>) -> Option<Self> {
        Self::find(path, true)
    }

    /// The function that the path itself names, even if that is nested in another.
    pub fn innermost(path: Term<'t>) -> Option<Self> {
        Self::find(path, false)
    }

    fn find(path: Term<'t>, outermost: bool) -> Option<Self> {
        let mut found = None;
        let (mut term, mut inner) = (path, false);
        loop {
            let base = term.base();
            let Some(&parent) =
                base.kids.first().filter(|_| base.is_path() || matches!(base.kind, Kind::Closure | Kind::Shim))
            else {
                return found;
            };
            if base.kind == Kind::Value {
                found =
                    Some(Self { name: base.name, parent, owner: owner(parent), arguments: term.arguments(), inner });
            }
            if found.is_some() && !outermost {
                return found;
            }
            inner |= base.kind != Kind::Shim;
            term = parent;
        }
    }

    pub fn of_trait(&self) -> Option<Term<'t>> {
        self.owner?.of_trait
    }

    /// The type that it is a method of.
    pub fn own(&self) -> Option<Term<'t>> {
        Some(self.owner?.own)
    }

    /// Each spelling of this function: under its type, its trait, and its impl block's module.
    pub fn names(&self) -> Vec<Name<'t>> {
        let Some(owner) = self.owner else { return Name::new(self.parent, None, self.name).into_iter().collect() };
        let under = |path: Term<'t>| Name::new(path.base().kids.first()?, Some(path.last()), self.name);
        let own = owner.own.peeled();
        let written_in = owner.module.or(owner.of_trait).and_then(|path| path.home());
        // An extension trait's method is not the type's: a row for the type says nothing of it.
        let is_types_own = written_in
            .zip(own.home())
            .is_none_or(|(a, b)| a.name == b.name || is_std(a.name) || owner.module.is_none());
        let by_type = Some(own).filter(|own| own.is_path() && is_types_own).and_then(under);
        let by_module = owner
            .module
            .and_then(|module| Name::new(module, Some(own.last()).filter(|name| !name.is_empty()), self.name));
        by_type.into_iter().chain(owner.of_trait.and_then(under)).chain(by_module).collect()
    }
}

fn owner(parent: Term<'_>) -> Option<Owner<'_>> {
    match (parent.kind, parent.kids) {
        (Kind::Impl, [module, own, of @ ..]) => {
            Some(Owner { own, of_trait: of.first().copied(), module: Some(module) })
        }
        (Kind::As, [own, of]) => Some(Owner { own, of_trait: Some(of), module: None }),
        _ => None,
    }
}

impl<'t> Name<'t> {
    fn new(module: Term<'t>, owner: Option<&'t str>, name: &'t str) -> Option<Self> {
        let mut modules = module.segments();
        let krate = module.home()?.name;
        modules.retain(|segment| !segment.is_empty() && *segment != "_");
        Some(Self { krate: if is_std(krate) { "std" } else { krate }, modules, owner, name })
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.krate)?;
        self.modules.iter().chain(&self.owner).chain([&self.name]).try_for_each(|segment| write!(out, "::{segment}"))
    }
}
