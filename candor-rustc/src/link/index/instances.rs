//! Joins definitions in IR to the bodies and items that they were made from.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::bodies::{Body, IMPL};
use super::definitions::{Def, Definitions};
use super::impls::Source;
use super::scopes::Namespace;
use super::view::View;
use crate::link::ids::UnitId;
use crate::read::ir::name_hash;
use crate::term::{FnPath, Kind, Term};

pub struct Instances<'t> {
    definitions: &'t Definitions<'t>,
    /// Each of the workspace's definitions, with its body and whether that is certainly the one.
    bodies: FxHashMap<Def<'t>, (Body<'t>, bool)>,
    of_body: FxHashMap<Body<'t>, Vec<Def<'t>>>,
    /// For each dependency, its functions without generic arguments by a hash of their name.
    plain: Vec<OnceCell<FxHashMap<u32, Vec<Def<'t>>>>>,
}

impl<'t> Instances<'t> {
    pub fn new(view: &View<'t>, definitions: &'t Definitions<'t>) -> Self {
        let crates = view.names.crates;
        let plain = crates.ids().map(|_| OnceCell::new()).collect();
        let mut all = Self { definitions, bodies: FxHashMap::default(), of_body: FxHashMap::default(), plain };
        let mut tied: FxHashMap<Vec<Body<'t>>, Vec<(Vec<u64>, Def<'t>)>> = FxHashMap::default();
        for unit in crates.workspace() {
            for &def in definitions.written_in(unit).iter().filter(|def| !def.definition.is_static) {
                let path = definitions.path(def.sym());
                let candidates = match path {
                    Some(path) => bodies_at(view, unit, path),
                    None => exported_as(view, unit, def),
                };
                match &nearest(candidates, def)[..] {
                    [] => {}
                    [only] => all.join(def, only, true),
                    several => tied.entry(several.to_vec()).or_default().push((numbers(path), def)),
                }
            }
        }
        // One macro can write the same names on the same line many times, each inside a `const _`.
        // The compiler numbers those in the order that it prints them.
        for (bodies, defs) in tied {
            let mut order: Vec<_> = defs.iter().map(|(numbers, _)| numbers).collect();
            order.sort();
            order.dedup();
            for (numbers, def) in &defs {
                match order.binary_search(&numbers).ok().filter(|_| order.len() == bodies.len()) {
                    Some(at) => all.join(*def, bodies[at], true),
                    None => all.join(*def, bodies[0], false),
                }
            }
        }
        // Codegen units are named by hashes that differ from one checkout to another.
        for defs in all.of_body.values_mut().filter(|defs| defs.len() > 1) {
            defs.sort_by_cached_key(|def| definitions.path(def.sym()).map(|path| path.sort_key()));
        }
        all
    }

    fn join(&mut self, def: Def<'t>, body: Body<'t>, is_certain: bool) {
        self.bodies.insert(def, (body, is_certain));
        if is_certain {
            self.of_body.entry(body).or_default().push(def);
        }
    }

    /// The workspace's body that a definition was made from.
    pub fn body(&self, def: Def<'t>) -> Option<Body<'t>> {
        self.bodies.get(&def).filter(|(_, is_certain)| *is_certain).map(|(body, _)| *body)
    }

    /// The same, or else a body with the same name on the same line.
    pub fn namesake(&self, def: Def<'t>) -> Option<Body<'t>> {
        self.bodies.get(&def).map(|(body, _)| *body)
    }

    /// The compiled copies of a workspace body.
    pub fn of(&self, body: Body<'t>) -> &[Def<'t>] {
        self.of_body.get(body).map_or(&[], Vec::as_slice)
    }

    /// A dependency's compiled functions with this name, and no generic arguments.
    pub fn plain(&self, unit: UnitId, name: &str) -> &[Def<'t>] {
        let by_name = self.plain[unit.0].get_or_init(|| {
            let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for def in self.definitions.written_in(unit).iter().filter(|def| !def.definition.is_static) {
                if let Some(hash) = def.definition.plain_name {
                    by_name.entry(hash).or_default().push(*def);
                }
            }
            by_name
        });
        by_name.get(&name_hash(name)).map_or(&[], Vec::as_slice)
    }
}

/// The bodies that a symbol's path can be. A shim has none.
fn bodies_at<'t>(view: &View<'t>, unit: UnitId, path: Term<'t>) -> Vec<Body<'t>> {
    let Some(segments) = segments(view, path) else { return Vec::new() };
    let namesakes = view.bodies.with_segments(unit, &segments);
    if namesakes.len() < 2 {
        return namesakes.to_vec();
    }
    let parent = path.base().kids[0];
    let narrowed: Vec<_> = match (parent.base().kind, FnPath::innermost(path).and_then(|function| function.owner)) {
        (Kind::Impl, Some(owner)) => {
            let canonical = |ty| view.canonical.ty(ty, unit);
            let impls = view.impls.written(canonical(owner.own), owner.of_trait.map(canonical), path.last());
            let members = impls.iter().filter_map(|found| match found.source {
                Source::Item(def) if def.unit == unit => view.names.member(def, path.last(), Namespace::Value),
                _ => None,
            });
            members.filter_map(|def| view.bodies.of_item(def)).filter(|body| body.segments == segments).collect()
        }
        (Kind::Value | Kind::Closure | Kind::Shim, _) => {
            let children = bodies_at(view, unit, parent).into_iter().flat_map(|outer| view.bodies.children(outer));
            children.copied().filter(|body| body.segments == segments).collect()
        }
        _ => Vec::new(),
    };
    if narrowed.is_empty() { namesakes.to_vec() } else { narrowed }
}

/// The functions that can have an unmangled name. `export_name` leaves only the line to go by.
fn exported_as<'t>(view: &View<'t>, unit: UnitId, def: Def<'t>) -> Vec<Body<'t>> {
    let functions =
        || view.bodies.of_unit(unit).all.iter().copied().filter(|body| body.is_function() && !body.is_closure());
    let named: Vec<_> = functions().filter(|body| body.name() == def.sym().text()).collect();
    if named.is_empty() { functions().filter(|body| distance(body, def) == 0).collect() } else { named }
}

/// Those that start nearest to where the definition does.
fn nearest<'t>(mut bodies: Vec<Body<'t>>, def: Def<'t>) -> Vec<Body<'t>> {
    let least = bodies.iter().map(|body| distance(body, def)).min();
    bodies.retain(|body| Some(distance(body, def)) == least);
    bodies
}

fn distance(body: Body<'_>, def: Def<'_>) -> u32 {
    let (written, compiled) = (body.location(body.mir.span), def.start());
    if compiled.file.ends_with(written.file) { written.line.abs_diff(compiled.line) } else { u32::MAX }
}

/// The parts of a symbol's path, from its crate's root on.
fn parts(path: Term<'_>) -> Vec<Term<'_>> {
    let outer = |term: &Term<'_>| term.kids.len() > usize::from(term.kind == Kind::As);
    let mut parts = vec![path.base()];
    while let Some(&last) = parts.last().filter(|last| outer(last)) {
        parts.push(last.kids[usize::from(last.kind == Kind::As)].base());
    }
    parts.reverse();
    parts
}

/// What tells a symbol's path from others with the same names.
fn numbers(path: Option<Term<'_>>) -> Vec<u64> {
    path.into_iter().flat_map(parts).map(|part| part.number).collect()
}

/// A symbol's path as MIR would print it.
fn segments<'t>(view: &View<'t>, path: Term<'t>) -> Option<Vec<&'t str>> {
    let mut segments = Vec::new();
    for part in parts(path) {
        match part.kind {
            Kind::Crate | Kind::As => {}
            Kind::Type | Kind::Value if part.name.is_empty() => {}
            Kind::Type | Kind::Value => segments.push(part.name),
            Kind::Closure => segments.push(view.terms.text(&format!("{{closure#{}}}", part.number))),
            Kind::Shim if part.name == "constant" => {
                segments.push(view.terms.text(&format!("{{constant#{}}}", part.number)))
            }
            Kind::Impl => segments.push(IMPL),
            _ => return None,
        }
    }
    Some(segments)
}
