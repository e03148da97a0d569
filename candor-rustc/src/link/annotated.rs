//! Joins annotations to the bodies that they cover.

use std::path::{Path, PathBuf};

use candor_core::{Declarations, Promise, Trust};
use rustc_hash::FxHashMap;

use super::Input;
use super::emit::shown;
use super::functions::outermost;
use super::program::Program;
use super::routines::Routine;
use crate::error::{At, Error};
use crate::read::annotations::{self, Claim, Item, Kind, Position};

#[derive(Default)]
pub struct Annotated<'t> {
    /// What covers each outermost body.
    pub bodies: FxHashMap<Routine<'t>, Declarations>,
    /// The trusts of foreign functions, by the crate that declares them and their symbol.
    pub foreign: FxHashMap<(Option<usize>, String), Trust>,
    pub warnings: Vec<String>,
}

/// Orders annotations from the outermost to the innermost.
type Depth = (bool, usize, bool, Position);

impl<'t> Annotated<'t> {
    pub fn read(program: &Program<'t>, input: &Input<'_>) -> Result<Self, Error> {
        let mut all = Self::default();
        let mut claims: Vec<(Depth, String, Claim, Vec<Routine<'t>>)> = Vec::new();
        let mut used: FxHashMap<String, bool> = FxHashMap::default();
        for unit in program.workspace() {
            let facts = &program.units[unit].facts;
            let mut placed = None;
            for (file, _) in facts.sources.iter().filter(|(file, _)| file.extension().is_some_and(|ext| ext == "rs")) {
                let bytes = std::fs::read(file).at(file)?;
                if !annotations::may_be_in(&bytes) {
                    continue;
                }
                let name = shown(file, input);
                let items = annotations::read(&String::from_utf8_lossy(&bytes))
                    .map_err(|(line, why)| Error::Annotation { file: name.clone(), line: line as usize, why })?;
                let placed = placed.get_or_insert_with(|| by_file(program, unit));
                let here = placed.get(&resolved(file)).map_or(&[][..], Vec::as_slice);
                let base = module_of(file, &facts.sources[0].0, &items, here);
                for item in items.iter().filter(|item| !item.claims.is_empty()) {
                    let inside =
                        here.iter().filter(|(at, _)| item.extent.contains(at) && within(&items, &Kind::Code, at));
                    let mut covered: Vec<_> = inside.map(|(_, routine)| *routine).collect();
                    let is_module = matches!(item.kind, Kind::Module(_) | Kind::File);
                    let module: Vec<&str> =
                        base.iter().map(String::as_str).chain(around(&items, item.extent.start)).collect();
                    if is_module {
                        let lies_within =
                            |routine: &Routine<'t>| modules(routine).take(module.len()).eq(module.iter().copied());
                        covered.extend(placed.values().flatten().map(|(_, routine)| *routine).filter(lies_within));
                    }
                    // A file's own annotation is further in than one on its `mod` line.
                    let depth = (!is_module, module.len(), item.kind == Kind::File, item.extent.start);
                    for (line, claim) in &item.claims {
                        let loc = format!("{name}:{line}");
                        if let (Kind::Foreign(symbol), Claim::Trust(effects, because)) = (&item.kind, claim.clone()) {
                            let trust = Trust { loc, effects, because, api: Some(symbol.clone()) };
                            all.foreign.insert((program.units[unit].package, symbol.clone()), trust);
                        } else {
                            *used.entry(loc.clone()).or_default() |= item.conditional || !covered.is_empty();
                            claims.push((depth, loc, claim.clone(), covered.clone()));
                        }
                    }
                }
            }
        }
        claims.sort_by_key(|(depth, ..)| *depth);
        for (_, loc, claim, covered) in claims {
            for routine in covered {
                let (said, loc) = (all.bodies.entry(routine).or_default(), loc.clone());
                match claim.clone() {
                    Claim::May(may) => said.bound = Some(Promise { may, loc }),
                    Claim::Trust(effects, because) => said.trusts = vec![Trust { loc, effects, because, api: None }],
                }
            }
        }
        let idle = used.into_iter().filter(|(_, used)| !used);
        all.warnings.extend(idle.map(|(loc, _)| format!("{loc}: this annotation covers no function of this build")));
        all.warnings.sort();
        Ok(all)
    }
}

fn resolved(file: &Path) -> PathBuf {
    file.canonicalize().unwrap_or_else(|_| file.into())
}

fn modules<'t>(routine: Routine<'t>) -> impl Iterator<Item = &'t str> {
    routine.modules().map(|name| name.trim_start_matches("r#"))
}

/// A crate's outermost bodies, by the file that each is written in.
fn by_file<'t>(program: &Program<'t>, unit: usize) -> FxHashMap<PathBuf, Vec<(Position, Routine<'t>)>> {
    let mut named: FxHashMap<&str, Vec<_>> = FxHashMap::default();
    for &routine in program.routines(unit).iter().filter(|routine| outermost(routine) == **routine) {
        // A method from a macro is written elsewhere, and still belongs to its `impl` block.
        let block = routine.body.header.block.map(|block| routine.spot(block));
        for at in [program.place_of(routine)].into_iter().chain(block) {
            named.entry(at.file).or_default().push(((at.line, at.column), routine));
        }
    }
    let mut files: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (file, routines) in named {
        files.entry(resolved(&program.units[unit].facts.invocation.directory.join(file))).or_default().extend(routines);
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
fn module_of(file: &Path, root: &Path, items: &[Item], here: &[(Position, Routine<'_>)]) -> Vec<String> {
    // A macro's functions are placed at its definition, and lie in whichever module calls it.
    if let Some((at, routine)) =
        here.iter().find(|(at, _)| within(items, &Kind::Code, at) && !within(items, &Kind::Trait, at))
    {
        let mut path: Vec<String> = modules(routine).map(String::from).collect();
        path.truncate(path.len().saturating_sub(around(items, *at).count()));
        return path;
    }
    let below = root.parent().and_then(|dir| file.strip_prefix(dir).ok()).unwrap_or(file).with_extension("");
    let names = below.iter().map(|name| name.to_string_lossy().into_owned());
    names.filter(|name| name != "mod" && file != root).collect()
}
