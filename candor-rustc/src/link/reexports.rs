//! Sees through a dependency's `pub use`.
//!
//! MIR names another crate's item by the shortest path that reaches it. That can be under another
//! name, or in a crate that only passes on an item of std's.

use super::program::Program;
use super::resolve::Call;
use super::routines::Routine;
use crate::term::{Kind, Term, is_std};

/// Trees share subtrees, so rebuilding a deeper one could take exponential time.
const MAX_DEPTH: u16 = 24;

impl<'t> Program<'t> {
    /// A call with its re-exports undone, if it has any.
    pub fn as_defined(&self, call: &Call<'t>) -> Option<Call<'t>> {
        let original = |term| self.by_original_names(term, call.from);
        let callee = Some(original(call.callee)).filter(|callee| *callee != call.callee)?;
        Some(Call { callee, signature: call.signature.iter().copied().map(original).collect(), from: call.from })
    }

    /// A term with its re-exports undone, as far as the MIR at hand shows them.
    pub fn by_original_names(&self, term: Term<'t>, from: usize) -> Term<'t> {
        if term.depth > MAX_DEPTH || !term.any(|part| self.original(part, from).is_some()) {
            return term;
        }
        self.original(term, from).unwrap_or_else(|| {
            let kids: Vec<_> = term.kids.iter().map(|kid| self.by_original_names(kid, from)).collect();
            self.terms.make(term.kind, term.name, term.number, &kids)
        })
    }

    fn original(&self, path: Term<'t>, from: usize) -> Option<Term<'t>> {
        let parent = *path.kids.first().filter(|_| path.kind == Kind::Type)?;
        let in_module = parent.kind == Kind::Crate || parent.kind == Kind::Type && !is_type_name(parent.name);
        path.home().filter(|root| in_module && root.number == 0 && !is_std(root.name))?;
        let index = self.units_named(path, from).iter().find_map(|unit| self.indexes[*unit].get()?.as_ref())?;
        let imports = index.imports.get(path.name).filter(|_| index.named(path.name).is_empty())?;
        let mut meant = imports.iter().filter_map(|&(source, name)| {
            let last = source.rsplit("::").next()?;
            if source.split("::").next().is_some_and(is_std) {
                // A function keeps its own name in print, whatever the `use` calls it.
                (name == path.name || (last == path.name && !name.is_empty() && !is_type_name(last)))
                    .then(|| self.terms.path(source))
            } else {
                (name == path.name && is_type_name(name)).then(|| self.terms.make(Kind::Type, last, 0, &[parent]))
            }
        });
        // Where modules give one name to different things, the path does not say which.
        let first = meant.next().filter(|first| *first != path)?;
        meant.all(|other| other.segments() == first.segments()).then_some(first)
    }
}

fn is_type_name(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

/// Whether a function lies beneath a module, and a `pub use` takes it out of its own.
pub fn is_reexported_by(routine: Routine<'_>, module: &[&str]) -> bool {
    let own: Vec<_> = routine.modules().collect();
    let takes_it = |path: &str| {
        let mut segments = path.rsplit("::");
        segments.next().is_some_and(|name| name == routine.name() || name == "*")
            && segments.next() == own.last().copied()
    };
    own.starts_with(module) && routine.krate.reexports.iter().any(|(path, _)| takes_it(routine.text(*path)))
}
