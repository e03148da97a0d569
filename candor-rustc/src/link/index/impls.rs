//! Finds the impl blocks whose headers fit a type.

use std::cell::{OnceCell, RefCell};

use rustc_hash::FxHashMap;

use super::library::{self, Record};
use super::lower::{Lower, Predicate};
use super::names::Names;
use super::scopes::{Extern, Target};
use crate::link::ids::{DefKey, UnitId};
use crate::link::traits;
use crate::link::types::{Bindings, Fit, positional, same_item};
use crate::read::items::{ItemKind, Path, Type};
use crate::term::{Kind, Term};

#[derive(Clone, Copy)]
pub enum Source<'t> {
    Item(DefKey),
    Standard(Record<'t>),
}

/// An impl whose header fits, with the values that this gives its parameters.
#[derive(Clone)]
pub struct Match<'t> {
    pub source: Source<'t>,
    pub bindings: Bindings<'t>,
    pub fit: Fit,
}

/// One crate's impls. Most are for a type of its own, and that is told without reading other crates.
#[derive(Default)]
struct Table {
    by_type: FxHashMap<u64, Vec<DefKey>>,
    /// The impls of the crate's own traits for other types, by trait.
    by_trait: FxHashMap<u64, Vec<DefKey>>,
    others: Vec<DefKey>,
}

pub struct Impls<'t> {
    names: &'t Names<'t>,
    lower: &'t Lower<'t>,
    tables: Vec<OnceCell<Table>>,
    /// The workspace's impls, by their trait's name.
    by_trait: OnceCell<FxHashMap<&'t str, Vec<(Term<'t>, DefKey)>>>,
    headers: RefCell<FxHashMap<DefKey, (Term<'t>, Option<Term<'t>>)>>,
}

impl<'t> Impls<'t> {
    pub fn new(names: &'t Names<'t>, lower: &'t Lower<'t>) -> Self {
        let tables = names.crates.ids().map(|_| OnceCell::new()).collect();
        Self { names, lower, tables, by_trait: OnceCell::new(), headers: RefCell::default() }
    }

    /// An impl's type and trait.
    pub fn header(&self, def: DefKey) -> (Term<'t>, Option<Term<'t>>) {
        if let Some(known) = self.headers.borrow().get(&def) {
            return *known;
        }
        let ItemKind::Impl { own, of_trait, .. } = &self.names.item(def).kind else {
            return (self.names.terms.hole(), None);
        };
        let own = self.lower.ty(def, own);
        let header = (own, of_trait.as_ref().map(|path| self.lower.bound(def, path, Some(own))));
        self.headers.borrow_mut().insert(def, header);
        header
    }

    pub fn parameters(&self, source: Source<'t>) -> Vec<Term<'t>> {
        match source {
            Source::Item(def) => self.lower.parameters(def),
            Source::Standard(record) => record.parameters(0),
        }
    }

    pub fn predicates(&self, source: Source<'t>) -> Vec<Predicate<'t>> {
        match source {
            Source::Item(def) => self.lower.predicates(def),
            Source::Standard(record) => record.predicates(3),
        }
    }

    /// The impls outside std of a trait for a type, or with no trait its inherent ones that have `member`.
    pub fn written(&self, own: Term<'t>, of_trait: Option<Term<'t>>, member: &'t str) -> Vec<Match<'t>> {
        let names = self.names;
        // An impl has only its trait's members. That rules most out before their headers lead to other crates.
        let may_be = |def: &DefKey| match (&names.item(*def).kind, of_trait) {
            (ItemKind::Impl { of_trait: None, .. }, None) => !names.around(*def).declared(def.item, member).is_empty(),
            (ItemKind::Impl { of_trait: Some(_), .. }, Some(of_trait)) => {
                let is_known = self.lower.standard_trait(of_trait).is_some() || !names.definitions(of_trait).is_empty();
                names
                    .children(*def)
                    .next()
                    .is_none_or(|first| !is_known || self.may_declare(of_trait, names.name(first)))
            }
            _ => false,
        };
        let mut found = Vec::new();
        for unit in self.units(own, of_trait) {
            for def in self.candidates(unit, own, of_trait).into_iter().filter(may_be) {
                let (pattern, pattern_trait) = self.header(def);
                found.extend(fitting(Source::Item(def), (pattern, own), pattern_trait.zip(of_trait)));
            }
        }
        found
    }

    /// The impls of a trait that are for a bare parameter.
    pub fn blanket(&self, own: Term<'t>, of_trait: Term<'t>) -> Vec<Match<'t>> {
        // The orphan rule keeps those in the trait's own crate.
        let mut found =
            if of_trait.is_standard() { self.standard(own, of_trait) } else { self.written(own, Some(of_trait), "") };
        found.retain(|found| match found.source {
            Source::Item(def) => self.header(def).0.kind == Kind::Param,
            Source::Standard(record) => record.ty(1).kind == Kind::Param,
        });
        found
    }

    /// Every impl of a trait in the workspace.
    pub fn of_trait(&self, of_trait: Term<'t>) -> Vec<DefKey> {
        let by_trait = self.by_trait.get_or_init(|| {
            let (crates, mut by_trait) = (self.names.crates, FxHashMap::<_, Vec<_>>::default());
            for (unit, scopes) in crates.workspace().filter_map(|unit| Some((unit, self.names.scopes(unit)?))) {
                for def in scopes.items.ids().map(|item| DefKey { unit, item }) {
                    let ItemKind::Impl { of_trait: Some(path), .. } = &scopes.items[def.item].kind else { continue };
                    // Only the workspace's own traits are asked for with everything in sight.
                    let is_costly = |target: &Target<'t>| match target {
                        Target::Outside { krate: Extern::Unit(other), .. } => {
                            !crates.is_workspace(*other) && self.names.sees(*other)
                        }
                        _ => false,
                    };
                    let is_skipped = scopes.written(def.item, path, path.segments.len()).first().is_some_and(is_costly);
                    if let Some(base) = (!is_skipped).then(|| self.lower.base(def, path)).flatten() {
                        by_trait.entry(base.name).or_default().push((base, def));
                    }
                }
            }
            by_trait
        });
        let named = by_trait.get(of_trait.last()).into_iter().flatten();
        named.filter(|(base, _)| same_item(base, of_trait) != Fit::No).map(|(_, def)| *def).collect()
    }

    /// Std has unstable members that the table leaves out, and its own derives implement some.
    fn may_declare(&self, of_trait: Term<'t>, name: &'t str) -> bool {
        self.lower.declares(of_trait, name) || (of_trait.is_standard() && name.starts_with("assert_"))
    }

    /// Std's impls of one of its traits for a type. The table has those with parameters or associated types.
    pub fn standard(&self, own: Term<'t>, of_trait: Term<'t>) -> Vec<Match<'t>> {
        if !of_trait.is_standard() {
            return Vec::new();
        }
        let terms = self.names.terms;
        let is_listed = !matches!(own.base().kind, Kind::Closure | Kind::Anonymous | Kind::Future | Kind::Function);
        let heads = is_listed.then(|| library::head(own)).into_iter().chain(["_".into()]);
        let mut found = Vec::new();
        for record in heads.flat_map(|head| library::records(terms, &format!("impl {} {head}", of_trait.base()))) {
            let (source, pattern) = (Source::Standard(record), record.ty(1));
            match (pattern.kind, pattern.kids) {
                // One record stands for tuples of every length, and so for each element in turn.
                (Kind::Tuple, [element]) => found.extend(own.kids.iter().map(|actual| {
                    let mut bindings = Bindings(vec![(*element, *actual)]);
                    let lone = |ty: Term<'t>| if ty == own { terms.make(Kind::Tuple, "", 0, &[actual]) } else { ty };
                    bindings.unify(record.ty(2), terms.map(of_trait, lone));
                    Match { source, bindings, fit: Fit::Maybe }
                })),
                _ => found.extend(fitting(source, (pattern, own), Some((record.ty(2), of_trait)))),
            }
        }
        found
    }

    /// The crates that the orphan rule lets hold such an impl.
    pub fn units(&self, own: Term<'t>, of_trait: Option<Term<'t>>) -> Vec<UnitId> {
        let types = [own].into_iter().chain(of_trait.into_iter().flat_map(positional));
        let mut units = Vec::new();
        for path in types.map(fundamental).chain(of_trait).filter(|path| path.is_path()) {
            if let Some(unit) = self.names.crates.unit_of(path).filter(|unit| !units.contains(unit)) {
                units.push(unit);
            }
        }
        units
    }

    fn candidates(&self, unit: UnitId, own: Term<'t>, of_trait: Option<Term<'t>>) -> Vec<DefKey> {
        let Some(scopes) = self.names.scopes(unit) else { return Vec::new() };
        let table = self.tables[unit.0].get_or_init(|| self.table(unit));
        let listed = |lists: &FxHashMap<u64, Vec<DefKey>>, path: Term<'t>| {
            let def = self.names.definitions(path).first().copied().filter(|def| def.unit == unit);
            def.and_then(|def| lists.get(&scopes.key(def.item))).cloned().unwrap_or_default()
        };
        let mut found = listed(&table.by_type, own.peeled());
        // With `&T`, the impl may be for a reference to any of the crate's types.
        if own.peeled().is_open() {
            found.extend(table.by_type.values().flatten());
            found.sort_unstable();
        }
        found.extend(of_trait.into_iter().flat_map(|of_trait| listed(&table.by_trait, of_trait)));
        found.extend(&table.others);
        found
    }

    fn table(&self, unit: UnitId) -> Table {
        let mut table = Table::default();
        let Some(scopes) = self.names.scopes(unit) else { return table };
        for item in scopes.items.ids() {
            let ItemKind::Impl { own, of_trait, .. } = &scopes.items[item].kind else { continue };
            let local = |path: &Path| {
                let is_parameter = |(name, _): &(_, _)| path.segments.first().is_some_and(|first| first.name == *name);
                match scopes.written(item, path, path.segments.len()).first() {
                    _ if scopes.items[item].generics.parameters.iter().any(is_parameter) => None,
                    Some(Target::Local(id)) => Some(*id),
                    _ => None,
                }
            };
            let mut own = own;
            while let Type::Ref(_, pointee) = own {
                own = pointee;
            }
            let adt = if let Type::Path(path) = own { local(path) } else { None };
            let adt = adt.filter(|id| matches!(scopes.items[*id].kind, ItemKind::Adt { .. }));
            let list = match (adt, of_trait.as_ref().and_then(local)) {
                (Some(adt), _) => table.by_type.entry(scopes.key(adt)).or_default(),
                (None, Some(of_trait)) => table.by_trait.entry(scopes.key(of_trait)).or_default(),
                (None, None) => &mut table.others,
            };
            list.push(DefKey { unit, item });
        }
        table
    }
}

/// Each pair is a pattern from the impl's header, and what it must fit.
fn fitting<'t>(
    source: Source<'t>,
    own: (Term<'t>, Term<'t>),
    of_trait: Option<(Term<'t>, Term<'t>)>,
) -> Option<Match<'t>> {
    let (mut bindings, mut fit) = (Bindings::default(), Fit::Yes);
    for (pattern, actual) in [own].into_iter().chain(of_trait) {
        fit = fit.min(bindings.unify(pattern, actual));
        if fit == Fit::No {
            return None;
        }
    }
    Some(Match { source, bindings, fit })
}

/// The type that decides which crate a type counts as local to. `&T`, `Box<T>` and `Pin<T>` count as `T`.
fn fundamental(ty: Term<'_>) -> Term<'_> {
    let ty = ty.peeled();
    match ty.arguments().first() {
        Some(inner) if traits::is(ty, "Box") || traits::is(ty, "Pin") => fundamental(inner),
        _ => ty.principal().unwrap_or(ty),
    }
}
