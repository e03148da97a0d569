//! The standard library's names, traits and impls, and what its generics do with their arguments.
//!
//! Std ships no readable MIR. `scripts/std-table` measures these facts into `std.tsv`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::read::strings::lines;
use crate::term::{Kind, Term, Terms, is_type_name, printed_path, printed_type};

const TABLE: &str = include_str!("std.tsv");

/// The rest of each line, by its first column.
static BY_KEY: LazyLock<FxHashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let mut by_key: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (key, columns) in lines(TABLE).filter_map(|line| line.split_once('\t')) {
        by_key.entry(key).or_default().push(columns);
    }
    by_key
});

/// Something that a function without a body may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action<'t> {
    /// Calls these methods of a trait on a type. With none named, any, its supertraits' too.
    Use {
        ty: Term<'t>,
        of_trait: Term<'t>,
        methods: &'t [&'t str],
    },
    Drop {
        ty: Term<'t>,
        unwinding: bool,
    },
}

/// The columns of one line, after its key.
#[derive(Clone, Copy)]
pub struct Record<'t> {
    terms: &'t Terms<'t>,
    columns: &'static str,
}

/// The lines with this key, such as `fn std::mem::drop`.
pub fn records<'t>(terms: &'t Terms<'t>, key: &str) -> Vec<Record<'t>> {
    BY_KEY.get(key).into_iter().flatten().map(|columns| Record { terms, columns }).collect()
}

/// The item that a standard module has under a name, by its public path.
pub fn child<'t>(terms: &'t Terms<'t>, module: Term<'t>, name: &str) -> Option<Term<'t>> {
    Some(records(terms, &format!("name {module}::{name}")).first()?.ty(0))
}

/// Every item that lies under a standard module, at any depth, by its public path.
pub fn contents<'t>(terms: &'t Terms<'t>, module: Term<'t>) -> impl Iterator<Item = Term<'t>> {
    let prefix = format!("name {module}::");
    let start = memchr::memmem::find(TABLE.as_bytes(), prefix.as_bytes()).unwrap_or(TABLE.len());
    let columns = TABLE[start..].lines().map_while(move |line| Some(line.strip_prefix(&prefix)?.split_once('\t')?.1));
    columns.map(|columns| Record { terms, columns }.ty(0))
}

/// The root of a standard crate's paths. `core` and `alloc` are part of `std`.
pub fn root<'t>(terms: &Terms<'t>, name: &str) -> Term<'t> {
    terms.leaf(Kind::Crate, if matches!(name, "core" | "alloc") { "std" } else { name })
}

/// What the table files a type's impls and methods under.
pub fn head(ty: Term<'_>) -> String {
    match ty.base().kind {
        Kind::Ref => ty.name.trim_end().into(),
        Kind::Slice => "[]".into(),
        Kind::Tuple => "()".into(),
        Kind::FnPointer => "fn".into(),
        Kind::Dyn => "dyn".into(),
        _ => ty.base().to_string(),
    }
}

impl<'t> Record<'t> {
    pub fn list(self, column: usize) -> impl Iterator<Item = &'static str> {
        self.columns.split('\t').nth(column).unwrap_or_default().split(" | ").filter(|part| !part.is_empty())
    }

    pub fn ty(self, column: usize) -> Term<'t> {
        self.read(self.list(column).next().unwrap_or_default())
    }

    /// Each entry of a list of `Name` or `Name = Type`.
    pub fn named(self, column: usize) -> Vec<(Term<'t>, Option<Term<'t>>)> {
        let entry = |text: &str| {
            let (name, value) = text.split_once(" = ").map_or((text, None), |(name, value)| (name, Some(value)));
            (self.terms.leaf(Kind::Param, name), value.map(|value| self.read(value)))
        };
        self.list(column).map(entry).collect()
    }

    pub fn parameters(self, column: usize) -> Vec<Term<'t>> {
        self.named(column).into_iter().map(|(parameter, _)| parameter).collect()
    }

    /// Each `Type: Trait`.
    pub fn predicates(self, column: usize) -> Vec<(Term<'t>, Term<'t>)> {
        self.list(column).map(|text| self.predicate(text)).collect()
    }

    pub fn actions(self, column: usize) -> Vec<Action<'t>> {
        let action = |text: &'static str| match text.split_once(' ').unwrap_or_default() {
            ("use", rest) => {
                let listed = rest.strip_suffix(']').and_then(|rest| rest.rsplit_once(" ["));
                let (predicate, methods) = listed.unwrap_or((rest, ""));
                let (ty, of_trait) = self.predicate(predicate);
                Action::Use { ty, of_trait, methods: self.terms.list(&methods.split_whitespace().collect::<Vec<_>>()) }
            }
            (verb, ty) => Action::Drop { ty: self.read(ty), unwinding: verb == "unwind" },
        };
        self.list(column).map(action).collect()
    }

    fn predicate(self, text: &str) -> (Term<'t>, Term<'t>) {
        let (ty, of_trait) = text.split_once(": ").unwrap_or_default();
        (self.read(ty), printed_path(self.terms, of_trait, &|_| true))
    }

    fn read(self, text: &str) -> Term<'t> {
        printed_type(self.terms, text, &is_type_name)
    }
}

impl<'t> Action<'t> {
    /// The same action on other types.
    pub fn map(self, replace: impl Fn(Term<'t>) -> Term<'t>) -> Self {
        match self {
            Self::Use { ty, of_trait, methods } => Self::Use { ty: replace(ty), of_trait: replace(of_trait), methods },
            Self::Drop { ty, unwinding } => Self::Drop { ty: replace(ty), unwinding },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_action_is_readable() {
        let bump = bumpalo::Bump::new();
        let terms = Terms::new(&bump);
        for line in
            TABLE.lines().filter(|line| ["fn ", "impl ", "type ", "method "].iter().any(|it| line.starts_with(it)))
        {
            let record = Record { terms: &terms, columns: line.rsplit('\t').next().unwrap() };
            for action in record.actions(0) {
                action.map(|ty| {
                    assert_ne!(ty.kind, Kind::Hole, "{line}");
                    ty
                });
            }
        }
    }
}
