//! A function's path, taken apart.

use std::fmt;

use super::{Kind, Term};

/// Crates that ship prebuilt with the compiler and make up the standard library.
const STD_CRATES: [&str; 6] = ["std", "core", "alloc", "proc_macro", "test", "__rustc"];

pub fn is_std(name: &str) -> bool {
    STD_CRATES.contains(&name)
}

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
pub struct Item<'t> {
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

impl<'t> Item<'t> {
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
            // MIR prints values and types alike, so there only the last segment is known to be a value.
            let under_impl = matches!(parent.kind, Kind::Impl | Kind::As);
            if base.kind == Kind::Value || (base.kind == Kind::Type && (found.is_none() || under_impl)) {
                found = Some(Self {
                    name: base.name,
                    parent,
                    owner: owner(base, parent),
                    arguments: term.arguments(),
                    inner,
                });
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

fn owner<'t>(function: Term<'t>, parent: Term<'t>) -> Option<Owner<'t>> {
    match (parent.kind, parent.kids) {
        (Kind::Impl, [module, own, of @ ..]) => {
            Some(Owner { own, of_trait: of.first().copied(), module: Some(module) })
        }
        (Kind::As, [own, of]) => Some(Owner { own, of_trait: Some(of), module: None }),
        // A printed `Type::method` differs from `module::function` only by convention.
        _ if function.kind == Kind::Type && is_type_like(parent) => {
            Some(Owner { own: parent, of_trait: None, module: None })
        }
        _ => None,
    }
}

fn is_type_like(term: Term<'_>) -> bool {
    match term.kind {
        Kind::Type => term.name.trim_start_matches('_').starts_with(char::is_uppercase),
        Kind::Crate | Kind::Value | Kind::Closure | Kind::Shim => false,
        _ => true,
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

impl<'t> super::Node<'t> {
    /// The named segments between the crate and the end of a path.
    pub fn segments(&'t self) -> Vec<&'t str> {
        let mut segments = Vec::new();
        let mut term = self.base();
        while let (Kind::Type | Kind::Value | Kind::Closure | Kind::Shim | Kind::Impl, Some(parent)) =
            (term.kind, term.kids.first())
        {
            if term.is_path() {
                segments.push(term.name);
            }
            term = parent.base();
        }
        segments.reverse();
        segments
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.krate)?;
        self.modules.iter().chain(&self.owner).chain([&self.name]).try_for_each(|segment| write!(out, "::{segment}"))
    }
}
