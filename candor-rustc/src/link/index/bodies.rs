//! MIR bodies, each joined to its item and to the body that it is written in.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::crates::Crates;
use crate::link::ids::{DefKey, Location, UnitId};
use crate::read::items::{ItemId, ItemKind, Items, Type};
use crate::read::mir::{self, BodyKind, Rvalue, Span, Statement};
use crate::read::strings::Str;

/// Stands for any impl block among a body's segments.
pub const IMPL: &str = "<impl>";

/// A function, closure, constant or static.
pub struct BodyData<'t> {
    pub unit: UnitId,
    pub number: usize,
    pub krate: &'t mir::Crate,
    pub mir: &'t mir::Body,
    /// The path's segments, with each impl block as [`IMPL`].
    pub segments: &'t [&'t str],
    /// The body that this one is written inside.
    pub parent: Option<Body<'t>>,
    /// Closures and the compiler's own constants have none.
    pub def: Option<DefKey>,
}

pub type Body<'t> = &'t BodyData<'t>;

/// One crate's bodies.
#[derive(Default)]
pub struct CrateBodies<'t> {
    pub all: Vec<Body<'t>>,
    by_item: FxHashMap<ItemId, Body<'t>>,
    by_segments: FxHashMap<&'t [&'t str], Vec<Body<'t>>>,
    /// Closures and async blocks, by the span that names their type.
    by_span: FxHashMap<&'t str, Vec<Body<'t>>>,
    by_function: FxHashMap<(usize, &'t str), Vec<Body<'t>>>,
    children: FxHashMap<usize, Vec<Body<'t>>>,
}

pub struct Bodies<'t> {
    crates: &'t Crates<'t>,
    by_unit: Vec<OnceCell<CrateBodies<'t>>>,
}

impl<'t> BodyData<'t> {
    pub fn text(&self, text: Str) -> &'t str {
        &self.krate.strings[text]
    }

    pub fn statements(&self) -> &'t [Statement] {
        &self.mir.code().statements
    }

    /// The name that source gives a local, if any.
    pub fn local_name(&self, local: u32) -> &'t str {
        self.mir.code().locals.get(local as usize).map_or("", |(_, name)| self.text(*name))
    }

    pub fn name(&self) -> &'t str {
        self.segments.last().copied().unwrap_or_default()
    }

    pub fn is_function(&self) -> bool {
        self.mir.kind == BodyKind::Function
    }

    pub fn is_closure(&self) -> bool {
        self.is_function() && self.name().starts_with('{')
    }

    /// Whether this is the body of an `async fn` or `async` block.
    pub fn is_async(&self) -> bool {
        self.own_type().is_some_and(|own| own.contains("Pin<&mut {"))
    }

    /// Whether this is the second body that the compiler writes for an async closure.
    pub fn is_copy(&self) -> bool {
        self.name().starts_with("{synthetic")
    }

    /// The span that names a closure's or async block's type.
    pub fn span_name(&self) -> Option<&'t str> {
        self.own_type().filter(|own| !own.contains("{async fn body of ")).and_then(|own| mir::closure_spans(own).next())
    }

    fn own_type(&self) -> Option<&'t str> {
        self.mir.signature.get(1).filter(|_| self.is_closure()).map(|own| self.text(*own))
    }

    /// Whether this is a closure in a branch that this build leaves out, as one in `debug_assert!` is.
    pub fn is_left_out(&self) -> bool {
        let (Some(own), Some(parent)) = (self.span_name(), self.parent) else { return false };
        let is_unused = !parent.mir.damaged && !parent.mir.closures.iter().any(|span| self.text(*span) == own);
        (parent.is_function() && is_unused) || parent.is_left_out()
    }

    /// The statements of this body that build one of its closures or async bodies.
    pub fn builds(&'t self, closure: Body<'t>) -> impl Iterator<Item = &'t Statement> {
        self.statements().iter().filter(move |statement| {
            let is_closure = matches!(&statement.value, Rvalue::Build(built, _) if self.text(*built).starts_with('{'));
            is_closure && closure.has_type(self.text(statement.into.ty))
        })
    }

    /// Whether a type, as its parent prints it, is that of this closure or async body.
    pub fn has_type(&self, printed: &str) -> bool {
        match self.span_name() {
            Some(own) => !printed.starts_with("{async fn") && mir::closure_spans(printed).next() == Some(own),
            None => printed.starts_with("{async fn body of "),
        }
    }

    pub fn in_impl(&self) -> bool {
        self.segments.iter().rev().nth(1) == Some(&IMPL)
    }

    /// The segments before its name and its impl block.
    pub fn modules(&self) -> impl Iterator<Item = &'t str> + use<'t> {
        let outer = &self.segments[..self.segments.len().saturating_sub(1)];
        outer.iter().copied().filter(|segment| ![IMPL, "_"].contains(segment) && !segment.starts_with('{'))
    }

    pub fn ancestors(&'t self) -> impl Iterator<Item = Body<'t>> {
        std::iter::successors(Some(self), |body| body.parent)
    }

    /// The named function or constant that this closure is in, or else itself.
    pub fn named(&'t self) -> Body<'t> {
        self.ancestors().find(|body| !is_anonymous(body.name())).unwrap_or(self)
    }

    /// The body that a closure or nested function is reported as. `const _` only wraps what it holds.
    pub fn outermost(&'t self) -> Body<'t> {
        self.ancestors().filter(|outer| outer.name() != "_").last().unwrap_or(self)
    }

    pub fn location(&self, span: Span) -> Location<'t> {
        Location { unit: self.unit, file: self.text(span.file), line: span.start.0, column: span.start.1 }
    }

    pub fn is_around(&self, statement: &Statement, at: Location<'t>) -> bool {
        statement.span.contains(at.line, at.column) && at.file.ends_with(self.text(statement.span.file))
    }

    /// Those of some statements that IR's position can mean.
    pub fn nearest(&self, at: Location<'t>, among: &[&'t Statement]) -> Vec<&'t Statement> {
        let around = |it: &&&Statement| self.is_around(it, at);
        // Calls in a chain all start where the chain does, so the innermost is the one.
        let innermost =
            among.iter().filter(around).map(|it| it.span).min_by_key(|span| (span.end, std::cmp::Reverse(span.start)));
        among.iter().copied().filter(|statement| innermost.is_none_or(|span| statement.span == span)).collect()
    }

    /// Where the impl block around it starts.
    pub fn impl_location(&self) -> Option<Location<'t>> {
        let block = mir::segments(self.text(self.mir.path)).nth(self.segments.len().checked_sub(2)?)?;
        let (file, [(line, column), _]) = mir::span_parts(block.strip_prefix("<impl at ")?.strip_suffix('>')?)?;
        Some(Location { unit: self.unit, file, line, column })
    }
}

impl PartialEq for BodyData<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.unit, self.number) == (other.unit, other.number)
    }
}

impl Eq for BodyData<'_> {}

impl std::hash::Hash for BodyData<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.unit, self.number).hash(state);
    }
}

impl<'t> Bodies<'t> {
    pub fn new(crates: &'t Crates<'t>) -> Self {
        Self { crates, by_unit: crates.ids().map(|_| OnceCell::new()).collect() }
    }

    pub fn of_unit(&self, unit: UnitId) -> &CrateBodies<'t> {
        self.by_unit[unit.0].get_or_init(|| match (self.crates.mir(unit), self.crates.items(unit)) {
            (Some(krate), Some(items)) => self.index(unit, krate, items),
            _ => CrateBodies::default(),
        })
    }

    pub fn in_workspace(&self) -> impl Iterator<Item = Body<'t>> {
        self.crates.workspace().flat_map(|unit| &self.of_unit(unit).all).copied()
    }

    pub fn of_item(&self, def: DefKey) -> Option<Body<'t>> {
        self.of_unit(def.unit).by_item.get(&def.item).copied()
    }

    pub fn with_segments(&self, unit: UnitId, segments: &[&'t str]) -> &[Body<'t>] {
        self.of_unit(unit).by_segments.get(segments).map_or(&[], Vec::as_slice)
    }

    /// Closures that one macro makes share a span.
    pub fn with_span(&self, unit: UnitId, span: &str) -> &[Body<'t>] {
        self.of_unit(unit).by_span.get(span).map_or(&[], Vec::as_slice)
    }

    /// The closures with this span that are written in a function, at any depth.
    pub fn closures_in(&self, function: Body<'t>, span: &'t str) -> impl Iterator<Item = Body<'t>> {
        self.of_unit(function.unit).by_function.get(&(function.number, span)).into_iter().flatten().copied()
    }

    /// The closures that a span can mean in a body: its function's own, or else any of its crate's.
    pub fn closures_named(&self, body: Body<'t>, span: &'t str) -> Vec<Body<'t>> {
        let own: Vec<_> = self.closures_in(body.named(), span).collect();
        let all = if own.is_empty() { self.with_span(body.unit, span).to_vec() } else { own };
        all.into_iter().filter(|closure| !closure.is_copy()).collect()
    }

    pub fn children(&self, body: Body<'t>) -> &[Body<'t>] {
        self.of_unit(body.unit).children.get(&body.number).map_or(&[], Vec::as_slice)
    }

    /// A constant that the compiler made out of part of a body, such as `promoted[0]`.
    pub fn inner_constant(&self, body: Body<'t>, name: &str) -> Option<Body<'t>> {
        let holder = body.parent.filter(|_| body.name().starts_with("promoted[")).unwrap_or(body);
        self.children(holder).iter().copied().find(|child| child.name() == name)
    }

    /// The closures and async bodies that a body makes in this build.
    pub fn closures(&self, body: Body<'t>) -> impl Iterator<Item = Body<'t>> {
        self.children(body)
            .iter()
            .copied()
            .filter(|child| child.is_closure() && !child.is_copy() && !child.is_left_out())
    }

    fn index(&self, unit: UnitId, krate: &'t mir::Crate, items: &'t Items) -> CrateBodies<'t> {
        let (terms, mut index, mut waiting) = (self.crates.terms, CrateBodies::default(), items_with_bodies(items));
        // Macros can give several bodies one path. Each is printed just before what it holds.
        let mut latest: FxHashMap<&str, Body<'t>> = FxHashMap::default();
        for (number, mir) in krate.bodies.iter().enumerate() {
            let path = &krate.strings[mir.path];
            let segments: Vec<_> =
                mir::segments(path).map(|it| if it.starts_with("<impl") { IMPL } else { it }).collect();
            let parent = path.rmatch_indices("::").find_map(|(end, _)| latest.get(&path[..end])).copied();
            let names: Vec<_> = segments.iter().copied().filter(|segment| !is_anonymous(segment)).collect();
            let namesakes = waiting.get_mut(&names).filter(|_| segments.last() == names.last());
            let item = namesakes.and_then(|namesakes| {
                let at = namesakes.iter().position(|id| is_body_of(krate, mir, items, *id));
                namesakes.remove(at.unwrap_or(0))
            });
            let def = item.map(|item| DefKey { unit, item });
            let body = terms.keep(BodyData { unit, number, krate, mir, segments: terms.list(&segments), parent, def });
            latest.insert(path, body);
            index.all.push(body);
            index.by_item.extend(item.map(|item| (item, body)));
            index.by_segments.entry(body.segments).or_default().push(body);
            if let Some(parent) = parent {
                index.children.entry(parent.number).or_default().push(body);
            }
            if let Some(span) = body.span_name() {
                index.by_span.entry(span).or_default().push(body);
                index.by_function.entry((body.named().number, span)).or_default().push(body);
            }
        }
        index
    }
}

fn is_anonymous(segment: &str) -> bool {
    segment.starts_with('{') || segment.starts_with("promoted[")
}

/// By the segments that MIR gives each, in source order, which is the order that MIR prints them in.
fn items_with_bodies(items: &Items) -> FxHashMap<Vec<&str>, std::collections::VecDeque<ItemId>> {
    let mut all: FxHashMap<_, std::collections::VecDeque<_>> = FxHashMap::default();
    for id in items.ids() {
        let (ItemKind::Function { has_body: true, .. } | ItemKind::Constant { has_body: true, .. }) = items[id].kind
        else {
            continue;
        };
        let name = |id| if matches!(items[id].kind, ItemKind::Impl { .. }) { IMPL } else { items.name(id) };
        let mut names: Vec<_> = items.ancestors(id).map(name).filter(|name| !name.is_empty()).collect();
        names.reverse();
        all.entry(names).or_default().push_back(id);
    }
    all
}

/// Whether a method's receiver in MIR names the type of its impl. A macro that iterates over a hash
/// map writes its impls in another order each time that it runs.
fn is_body_of(krate: &mir::Crate, body: &mir::Body, items: &Items, id: ItemId) -> bool {
    let (ItemKind::Function { is_method: true, .. }, ItemKind::Impl { own: Type::Path(own), derived: true, .. }) =
        (&items[id].kind, &items[items[id].parent].kind)
    else {
        return true;
    };
    let (name, receiver) = (own.segments.last(), body.signature.get(1));
    name.zip(receiver).is_none_or(|(name, receiver)| krate.strings[*receiver].contains(&items.strings[name.name]))
}
