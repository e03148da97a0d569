//! Joins annotations to the bodies that they cover.

use std::path::{Path, PathBuf};

use candor_core::{Declarations, Promise, Trust};
use rustc_hash::FxHashMap;

use super::files::shown;
use crate::link::functions::place_of;
use crate::link::ids::UnitId;
use crate::link::index::{Body, Index};
use crate::link::input::AnnotatedFile;
use crate::read::annotations::{Claim, Item, Kind, Position};

#[derive(Default)]
pub struct Annotated<'t> {
    /// What covers each outermost body.
    pub bodies: FxHashMap<Body<'t>, Declarations>,
    /// The trusts of foreign functions, by the crate that declares them and their symbol.
    pub foreign: FxHashMap<(Option<usize>, &'t str), Trust>,
    pub warnings: Vec<String>,
}

/// Orders annotations from the outermost to the innermost.
type Depth = (bool, usize, bool, Position);

/// One annotation, with where it is written and the bodies that it covers.
struct Placed<'t> {
    depth: Depth,
    loc: String,
    claim: &'t Claim,
    item: &'t Item,
    covered: Vec<Body<'t>>,
}

/// A crate's outermost bodies, by the file that each is written in.
type ByFile<'t> = FxHashMap<PathBuf, Vec<(Position, Body<'t>)>>;

impl<'t> Annotated<'t> {
    pub fn new(index: Index<'t>) -> Self {
        let (mut all, mut claims, mut by_unit) = (Self::default(), Vec::new(), FxHashMap::default());
        let mut used: FxHashMap<String, bool> = FxHashMap::default();
        for file in index.setting.annotations {
            let unit = UnitId(file.unit);
            for placed in place(index, file, by_unit.entry(unit).or_insert_with(|| by_file(index, unit))) {
                if let (Kind::Foreign(symbol), Claim::Trust(effects, because)) =
                    (&placed.item.kind, placed.claim.clone())
                {
                    let trust = Trust { loc: placed.loc, effects, because, api: Some(symbol.clone()) };
                    all.foreign.insert((index.crates.unit(unit).package, symbol), trust);
                } else {
                    *used.entry(placed.loc.clone()).or_default() |=
                        placed.item.conditional || !placed.covered.is_empty();
                    claims.push(placed);
                }
            }
        }
        claims.sort_by_key(|placed| placed.depth);
        for Placed { loc, claim, covered, .. } in claims {
            for body in covered {
                let (said, loc) = (all.bodies.entry(body).or_default(), loc.clone());
                match claim.clone() {
                    Claim::May(may) => said.bound = Some(Promise { may, loc }),
                    Claim::Trust(effects, because) => said.trusts = vec![Trust { loc, effects, because, api: None }],
                }
            }
        }
        let idle = used.into_iter().filter(|(_, used)| !used);
        all.warnings.extend(idle.map(|(loc, _)| format!("{loc}: this annotation covers no function of this build")));
        all.warnings.sort();
        all
    }
}

fn place<'t>(index: Index<'t>, file: &'t AnnotatedFile, bodies: &ByFile<'t>) -> Vec<Placed<'t>> {
    let (items, name) = (&file.items, shown(&file.path, index.crates.units(), index.setting.root));
    let here = bodies.get(&file.path).map_or(&[][..], Vec::as_slice);
    let base = module_of(&file.path, &index.crates.unit(UnitId(file.unit)).facts.sources[0].0, items, here);
    let mut placed = Vec::new();
    for item in items.iter().filter(|item| !item.claims.is_empty()) {
        let inside = here.iter().filter(|(at, _)| item.extent.contains(at) && within(items, &Kind::Code, at));
        let mut covered: Vec<_> = inside.map(|(_, body)| *body).collect();
        let is_module = matches!(item.kind, Kind::Module(_) | Kind::File);
        let module: Vec<&str> = base.iter().map(String::as_str).chain(around(items, item.extent.start)).collect();
        if is_module {
            let lies_within = |body: &Body<'t>| body.modules().take(module.len()).eq(module.iter().copied());
            covered.extend(bodies.values().flatten().map(|(_, body)| *body).filter(lies_within));
        }
        // A file's own annotation is further in than one on its `mod` line.
        let depth = (!is_module, module.len(), item.kind == Kind::File, item.extent.start);
        for (line, claim) in &item.claims {
            placed.push(Placed { depth, loc: format!("{name}:{line}"), claim, item, covered: covered.clone() });
        }
    }
    placed
}

fn by_file(index: Index<'_>, unit: UnitId) -> ByFile<'_> {
    let mut files = ByFile::default();
    for &body in index.bodies.of_unit(unit).all.iter().filter(|body| body.outermost() == **body) {
        // A method from a macro is written elsewhere, and still belongs to its `impl` block.
        for at in [place_of(index, body)].into_iter().chain(body.impl_location()) {
            let file = index.crates.invocation(unit).directory.join(at.file);
            files.entry(file).or_default().push(((at.line, at.column), body));
        }
    }
    files
}

fn within(items: &[Item], kind: &Kind, at: &Position) -> bool {
    items.iter().any(|item| item.kind == *kind && item.extent.contains(at))
}

/// The inline modules that hold a position, outermost first.
fn around(items: &[Item], at: Position) -> impl Iterator<Item = &str> {
    let holding = items.iter().filter(move |item| item.extent.contains(&at));
    holding.filter_map(|item| if let Kind::Module(name) = &item.kind { Some(name.as_str()) } else { None })
}

/// The module that a file is. Its functions know, even under `#[path]`; with none, its name tells.
fn module_of(file: &Path, root: &Path, items: &[Item], here: &[(Position, Body<'_>)]) -> Vec<String> {
    // A macro's functions are placed at its definition, and lie in whichever module calls it.
    if let Some((at, body)) =
        here.iter().find(|(at, _)| within(items, &Kind::Code, at) && !within(items, &Kind::Trait, at))
    {
        let mut path: Vec<String> = body.modules().map(String::from).collect();
        path.truncate(path.len().saturating_sub(around(items, *at).count()));
        return path;
    }
    let below = root.parent().and_then(|dir| file.strip_prefix(dir).ok()).unwrap_or(file).with_extension("");
    let names = below.iter().map(|name| name.to_string_lossy().into_owned());
    names.filter(|name| name != "mod" && file != root).collect()
}
