//! MIR bodies, indexed by name and joined to the IR instances made from them.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::program::{Def, Program};
use crate::read::mir::{self, Body, BodyKind, Operand, Place, Written};
use crate::read::strings::Str;
use crate::term::{Item, Kind, Scope, Term, alike, is_std};

/// Stands for any impl block in the key that joins a symbol to a body.
const IMPL: &str = "<impl>";

/// A function, closure, constant or static in MIR.
pub struct Source<'t> {
    pub unit: usize,
    pub number: usize,
    pub krate: &'t mir::Crate,
    pub body: &'t Body,
    /// The path's segments, with each impl block as [`IMPL`].
    pub segments: &'t [&'t str],
    /// The body that this one is written inside.
    pub parent: Option<Routine<'t>>,
    /// Type parameters in scope that share a name with one of the crate's types.
    shadowing: &'t [&'t str],
}

pub type Routine<'t> = &'t Source<'t>;

pub struct Index<'t> {
    pub routines: Vec<Routine<'t>>,
    scope: Scope<'t>,
    by_name: FxHashMap<&'t str, Vec<Routine<'t>>>,
    /// Methods, by the name of the type in their impl block's header.
    by_type: FxHashMap<&'t str, Vec<Routine<'t>>>,
    by_key: FxHashMap<&'t [&'t str], Vec<Routine<'t>>>,
    /// Closures and async blocks, by the span that names their type.
    by_span: FxHashMap<&'t str, Vec<Routine<'t>>>,
    children: FxHashMap<usize, Vec<Routine<'t>>>,
    /// The types of each struct's or enum's fields, by its name.
    fields: FxHashMap<&'t str, Vec<(Str, Str)>>,
    /// Each `pub use` and `extern crate` as its path and the name that it gives, under both names.
    pub imports: FxHashMap<&'t str, Vec<(&'t str, &'t str)>>,
    types: RefCell<FxHashMap<Str, Term<'t>>>,
    paths: RefCell<FxHashMap<Str, Term<'t>>>,
}

impl<'t> Source<'t> {
    pub fn text(&self, text: Str) -> &'t str {
        &self.krate.strings[text]
    }

    pub fn name(&self) -> &'t str {
        self.segments.last().copied().unwrap_or_default()
    }

    pub fn is_function(&self) -> bool {
        self.body.kind == BodyKind::Function
    }

    pub fn is_closure(&self) -> bool {
        self.is_function() && self.name().starts_with('{')
    }

    /// Whether this is the body of an `async fn` or `async` block.
    pub fn is_async(&self) -> bool {
        self.is_closure() && self.body.signature.get(1).is_some_and(|own| self.text(*own).contains("Pin<&mut {"))
    }

    /// Whether this is the second body that the compiler writes for an async closure.
    pub fn is_copy(&self) -> bool {
        self.name().starts_with("{synthetic")
    }

    /// Whether this is a closure in a branch that this build drops, as one in `debug_assert!` is.
    pub fn is_dropped(&self) -> bool {
        let own =
            self.body.signature.get(1).filter(|_| self.is_closure()).and_then(|own| closure_span(self.text(*own)));
        own.zip(self.parent).is_some_and(|(own, parent)| {
            parent.is_dropped()
                || (parent.is_function()
                    && !parent.body.damaged
                    && !parent.body.closures.iter().any(|span| self.text(*span) == own))
        })
    }

    pub fn in_impl(&self) -> bool {
        self.segments.iter().rev().nth(1) == Some(&IMPL)
    }

    /// The segments before its name and its impl block.
    pub fn modules(&self) -> impl Iterator<Item = &'t str> {
        let outer = &self.segments[..self.segments.len().saturating_sub(1)];
        outer.iter().copied().filter(|segment| ![IMPL, "_"].contains(segment) && !segment.starts_with('{'))
    }

    pub fn written(&self, written: Written) -> Option<&'t str> {
        if let Written::Name(name) = written { Some(self.text(name)) } else { None }
    }

    pub fn ancestors(&'t self) -> impl Iterator<Item = Routine<'t>> {
        std::iter::successors(Some(self), |routine| routine.parent)
    }

    /// The named function or constant that this closure is in, or else itself.
    pub fn named(&'t self) -> Routine<'t> {
        self.ancestors()
            .find(|routine| !routine.name().starts_with('{') && !routine.name().starts_with("promoted["))
            .unwrap_or(self)
    }
}

impl PartialEq for Source<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.unit, self.number) == (other.unit, other.number)
    }
}

impl Eq for Source<'_> {}

impl std::hash::Hash for Source<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.unit, self.number).hash(state);
    }
}

impl<'t> Index<'t> {
    pub fn methods_of(&self, ty: &str) -> &[Routine<'t>] {
        self.by_type.get(ty).map_or(&[], Vec::as_slice)
    }

    pub fn named(&self, name: &str) -> &[Routine<'t>] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }
}

impl<'t> Program<'t> {
    pub fn index(&self, unit: usize) -> Option<&Index<'t>> {
        self.indexes[unit].get_or_init(|| Some(self.new_index(unit, self.mir(unit)?))).as_ref()
    }

    pub fn routines(&self, unit: usize) -> &[Routine<'t>] {
        self.index(unit).map_or(&[], |index| &index.routines)
    }

    pub fn workspace_routines(&self) -> impl Iterator<Item = Routine<'t>> + '_ {
        self.workspace().flat_map(|unit| self.routines(unit)).copied()
    }

    fn scope(&self, unit: usize, krate: &'t mir::Crate) -> Scope<'t> {
        let texts = |names: &[Str]| names.iter().map(|name| &krate.strings[*name]).collect::<FxHashSet<_>>();
        let others = self.closures[unit].iter().filter(|other| **other != unit).map(|other| self.roots[*other].name);
        let mut crates: FxHashMap<_, _> = others.map(|name| (name, name)).collect();
        let units = self.units;
        // Cargo can give a dependency another name, and so can `extern crate`.
        crates.extend(units[unit].dependencies.iter().map(|(name, other)| (name.as_str(), self.roots[*other].name)));
        let externs = krate.externs.iter().map(|(name, of)| (&krate.strings[*name], &krate.strings[*of]));
        for (name, of) in externs.clone() {
            crates.extend(crates.get(of).copied().or(is_std(of).then_some(of)).map(|of| (name, of)));
        }
        Scope {
            local: Some(self.roots[unit]),
            nested: FxHashSet::default(),
            declared: texts(&krate.declared),
            types: texts(&krate.types),
            crates,
            externs: externs.map(|(name, _)| name).collect(),
            others: Some(self.declared.clone()),
        }
    }

    fn new_index(&self, unit: usize, krate: &'t mir::Crate) -> Index<'t> {
        let mut index = Index {
            routines: Vec::new(),
            scope: self.scope(unit, krate),
            by_name: FxHashMap::default(),
            by_type: FxHashMap::default(),
            by_key: FxHashMap::default(),
            by_span: FxHashMap::default(),
            children: FxHashMap::default(),
            fields: FxHashMap::default(),
            imports: FxHashMap::default(),
            types: RefCell::default(),
            paths: RefCell::default(),
        };
        for (source, name) in krate.reexports.iter().copied().chain(krate.externs.iter().map(|(name, of)| (*of, *name)))
        {
            let (source, name) = (&krate.strings[source], &krate.strings[name]);
            for key in [name, source.rsplit("::").next().unwrap_or(source)] {
                index.imports.entry(key).or_default().push((source, name));
            }
        }
        for (built, field) in &krate.fields {
            let printed = &krate.strings[*built];
            let names: Vec<_> = if printed.starts_with('{') {
                closure_span(printed).into_iter().collect()
            } else {
                mir::segments(printed).filter(|name| !name.starts_with('<')).collect()
            };
            // The last name is the struct's, or a variant's after its enum's.
            names.iter().rev().take(2).for_each(|name| index.fields.entry(name).or_default().push((*built, *field)));
            index.scope.types.extend(names.first().filter(|name| name.starts_with(char::is_uppercase)));
        }
        // A type that a macro declares at the crate's root would pass for a type parameter.
        let compiled = self.units[unit].package.iter().flat_map(|_| self.written_in(unit));
        let owners = compiled.filter_map(|def| Some(Item::of(self.path(def.sym())?)?.owner?.own.peeled().base()));
        index
            .scope
            .types
            .extend(owners.filter(|own| own.kids == [self.roots[unit]] && own.is_path()).map(|own| own.name));
        // Macros can give several bodies one path. Each is printed just before what it holds.
        let mut latest: FxHashMap<&str, Routine<'t>> = FxHashMap::default();
        for (number, body) in krate.bodies.iter().enumerate() {
            let path = &krate.strings[body.path];
            let segments: Vec<_> =
                mir::segments(path).map(|segment| if segment.starts_with("<impl") { IMPL } else { segment }).collect();
            let parent = path.rmatch_indices("::").find_map(|(end, _)| latest.get(&path[..end])).copied();
            let generics =
                body.header.generics.iter().chain(&body.header.outer_generics).map(|name| &krate.strings[*name]);
            let inherited = parent
                .filter(|_| segments.last().is_some_and(|name| name.starts_with(['{', 'p'])))
                .map_or(&[][..], |parent| parent.shadowing);
            let shadowing: Vec<_> =
                generics.filter(|name| index.scope.types.contains(name)).chain(inherited.iter().copied()).collect();
            let routine = &*self.bump.alloc(Source {
                unit,
                number,
                krate,
                body,
                segments: self.terms.list(&segments),
                parent,
                shadowing: self.terms.list(&shadowing),
            });
            latest.insert(path, routine);
            index.routines.push(routine);
            if let Some(own) = routine.written(body.header.own_type) {
                index.by_type.entry(own).or_default().push(routine);
            }
            index.scope.nested.extend([""].iter().chain(&segments).copied().zip(segments.iter().copied()));
            index.by_key.entry(routine.segments).or_default().push(routine);
            index.children.entry(parent.map_or(usize::MAX, |parent| parent.number)).or_default().push(routine);
            match body.signature.get(1).filter(|_| routine.is_closure()) {
                Some(own) => {
                    index.by_span.entry(closure_span(routine.text(*own)).unwrap_or_default()).or_default().push(routine)
                }
                None => index.by_name.entry(routine.name()).or_default().push(routine),
            }
        }
        index
    }

    pub fn children(&self, routine: Routine<'t>) -> &[Routine<'t>] {
        self.index(routine.unit).and_then(|index| index.children.get(&routine.number)).map_or(&[], Vec::as_slice)
    }

    /// The bodies of a closure type as MIR prints it. Closures that one macro makes share a name.
    pub fn closures_named(&self, ty: Term<'t>, near: Routine<'t>) -> Vec<Routine<'t>> {
        let loaded = self.indexes.iter().filter_map(|index| index.get()?.as_ref());
        let all: Vec<_> = loaded.filter_map(|index| index.by_span.get(ty.name)).flatten().copied().collect();
        let own: Vec<_> = all.iter().copied().filter(|routine| routine.named() == near.named()).collect();
        if own.is_empty() { all } else { own }
    }

    /// The fields that a unit's code gives a struct, enum or closure: each as built, with its type.
    pub fn fields(&self, unit: usize, name: &str) -> Vec<(Term<'t>, Term<'t>)> {
        let (Some(index), Some(krate)) = (self.index(unit), self.mir(unit)) else { return Vec::new() };
        let read = |text: Str| self.terms.printed(&krate.strings[text], &index.scope, &[]);
        index.fields.get(name).into_iter().flatten().map(|(built, field)| (read(*built), read(*field))).collect()
    }

    pub fn ty(&self, routine: Routine<'t>, text: Str) -> Term<'t> {
        self.read(routine, text, |index| &index.types, crate::term::Terms::printed)
    }

    pub fn item(&self, routine: Routine<'t>, text: Str) -> Term<'t> {
        self.read(routine, text, |index| &index.paths, crate::term::Terms::printed_path)
    }

    fn read(
        &self,
        routine: Routine<'t>,
        text: Str,
        cache: for<'i> fn(&'i Index<'t>) -> &'i RefCell<FxHashMap<Str, Term<'t>>>,
        parse: fn(&crate::term::Terms<'t>, &str, &Scope<'t>, &[&str]) -> Term<'t>,
    ) -> Term<'t> {
        let Some(index) = self.index(routine.unit) else { return self.terms.hole() };
        let parse = || parse(&self.terms, routine.text(text), &index.scope, routine.shadowing);
        if routine.shadowing.is_empty() { cache(index).borrow_mut().entry(text).or_insert_with(parse) } else { parse() }
    }

    /// The types of a body's result and parameters.
    pub fn signature(&self, routine: Routine<'t>) -> impl Iterator<Item = Term<'t>> + '_ {
        routine.body.signature.iter().map(move |ty| self.ty(routine, *ty))
    }

    pub fn place_type(&self, routine: Routine<'t>, place: &Place) -> Term<'t> {
        let peel = |ty: Term<'t>, _| match ty.kind {
            Kind::Ref | Kind::Slice => ty.kids[0],
            _ => ty.arguments().first().copied().unwrap_or_else(|| self.terms.hole()),
        };
        (0..place.peels).fold(self.ty(routine, place.ty), peel)
    }

    pub fn operand_type(&self, routine: Routine<'t>, operand: &Operand) -> Term<'t> {
        match operand {
            Operand::Place(place) => self.place_type(routine, place),
            Operand::Empty(ty) => self.ty(routine, *ty),
            Operand::Item(path) => self.item(routine, *path),
            _ => self.terms.hole(),
        }
    }

    /// The body that an IR definition was made from.
    pub fn routine(&self, def: Def<'t>) -> Option<Routine<'t>> {
        if let Some(known) = self.joined.borrow().get(&def) {
            return *known;
        }
        let routine = self.join(def);
        self.joined.borrow_mut().insert(def, routine);
        routine
    }

    fn join(&self, def: Def<'t>) -> Option<Routine<'t>> {
        let index = self.index(self.unit_of_def(def)?)?;
        let line = def.definition.at.line;
        let in_file =
            |routine: &Routine<'t>| def.file(def.definition.at).ends_with(routine.text(routine.body.span.file));
        let Some(path) = self.path(def.sym()) else {
            // `export_name` leaves only the line to go by.
            let named =
                index.named(def.sym().text()).iter().min_by_key(|routine| routine.body.span.start.0.abs_diff(line));
            return named
                .or_else(|| index.routines.iter().find(|routine| in_file(routine) && routine.body.span.start.0 == line))
                .copied();
        };
        let candidates = match index.by_key.get(self.key(path)?.as_slice())?.as_slice() {
            [only] => return Some(only),
            several => several,
        };
        // A closure is told from its namesakes by the function that it is in.
        if let Some(parent) = def.definition.parent.and_then(|parent| self.routine(self.definition(parent)?))
            && let Some(own) = candidates.iter().find(|routine| routine.parent == Some(parent))
        {
            return Some(own);
        }
        let owner = Item::of(path).and_then(|item| item.owner);
        let distance = |routine: &&Routine<'t>| {
            let function = routine.named();
            let differs = |written, actual: Option<Term<'t>>| {
                function.written(written).is_some_and(|name| Some(name) != actual.map(|term| term.peeled().last()))
            };
            let mentions = owner.is_some_and(|owner| {
                self.signature(function).any(|ty| ty.any(|part| part.kind != Kind::Param && alike(part, owner.own)))
            });
            let lines = if in_file(routine) { routine.body.span.start.0.abs_diff(line) } else { u32::MAX };
            (
                lines,
                differs(function.body.header.of_trait, owner.and_then(|owner| owner.of_trait)),
                differs(function.body.header.own_type, owner.map(|owner| owner.own)),
                !mentions,
            )
        };
        let distances: Vec<_> = candidates.iter().map(|routine| distance(&routine)).collect();
        let least = distances.iter().min()?;
        let nearest: Vec<_> =
            candidates.iter().zip(&distances).filter(|(_, it)| *it == least).map(|(it, _)| *it).collect();
        // One macro can write the same names on the same line many times, each inside a `const _`.
        let tied = nearest.len() > 1;
        nearest.into_iter().min_by_key(|routine| if tied { self.calls_lacking(def, routine) } else { 0 })
    }

    /// How many of a body's calls a definition does not make.
    fn calls_lacking(&self, def: Def<'t>, routine: Routine<'t>) -> usize {
        let made: Vec<_> = def.calls().filter_map(|sym| self.path(sym)).collect();
        let written = routine.body.calls.iter().filter_map(|(callee, _)| Item::innermost(self.item(routine, *callee)));
        written.filter(|item| !made.iter().any(|path| path.last() == item.name && self.is_path_of(path, item))).count()
    }

    /// A symbol's path as MIR would print it. A shim has no body, and so no key.
    fn key(&self, path: Term<'t>) -> Option<Vec<&'t str>> {
        let (mut key, mut term) = (Vec::new(), path.base());
        while term.kind != Kind::Crate {
            match term.kind {
                Kind::Type | Kind::Value if term.name.is_empty() => {}
                Kind::Type | Kind::Value => key.push(term.name),
                Kind::Closure => key.push(self.terms.text(&format!("{{closure#{}}}", term.number))),
                Kind::Shim if term.name == "constant" => {
                    key.push(self.terms.text(&format!("{{constant#{}}}", term.number)))
                }
                Kind::Impl => key.push(IMPL),
                Kind::As => {}
                _ => return None,
            }
            term = term.kids[usize::from(term.kind == Kind::As)].base();
        }
        key.reverse();
        Some(key)
    }
}

/// The span in `{closure@SPAN}` or `{async block@SPAN}`, under any references.
fn closure_span(printed: &str) -> Option<&str> {
    mir::closure_spans(printed).next().filter(|_| !printed.contains("{async fn body of "))
}
