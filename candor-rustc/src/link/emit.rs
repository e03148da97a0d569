//! Writes the walked nodes out as a [`CallGraph`], without the parts that lead nowhere.

use std::path::{Component, Path, PathBuf};

use candor_core::supply::BEFORE_MAIN;
use candor_core::{CallGraph, Declarations, Edge, FileId, Function, FunctionId, GraphBuilder, Location, NodeId, Site};
use rustc_hash::{FxHashMap, FxHashSet};

use super::annotated::Annotated;
use super::capabilities::is_mediated;
use super::program::Program;
use super::rows::short_type;
use super::walk::{Code, Linker, Spot};
use super::{Input, Unit};
use crate::error::Error;
use crate::paths::relative;

struct Files<'a, 't> {
    input: &'a Input<'a>,
    known: FxHashMap<(usize, &'t str), FileId>,
    /// Each unit's number, a variable that names one of its folders, and that folder.
    folders: Vec<(usize, &'static str, &'a str)>,
    /// By unit and variable: whether the unit's source reads it with `env!`.
    reads: FxHashMap<(usize, &'static str), bool>,
}

impl<'t> Linker<'_, 't> {
    /// The graph, and its public functions.
    pub fn emit(&self, input: &Input<'_>, annotated: &Annotated<'t>) -> Result<(CallGraph, Vec<FunctionId>), Error> {
        let mut graph = GraphBuilder::new();
        graph.set_build(input.build.clone());
        let mut files = Files::new(input);
        let packages: Vec<_> = input.packages.iter().map(|package| graph.add_package(package.clone())).collect();
        let polymorphic = self.polymorphic();
        let mut functions = Vec::new();
        for (function, polymorphic) in self.functions.all.iter().zip(polymorphic) {
            let listed =
                Function::new(&function.name, packages[function.package]).at(files.location(&mut graph, function.at));
            functions.push(graph.add_function(Function { entry_point: function.entry_point, polymorphic, ..listed }));
        }
        let matters = self.spread(|node| u16::from(node.function.is_some() || !node.sites.is_empty()), |_| true);
        let mut ids: Vec<Option<NodeId>> =
            self.nodes.iter().map(|node| Some(graph.add_node(functions[node.function?]))).collect();
        // No function leads to what the loader calls.
        for (node, def) in self.nodes.iter().enumerate().filter_map(|(at, node)| Some((at, node.code.before_main()?))) {
            ids[node] =
                (matters[node] != 0).then(|| graph.add_external(BEFORE_MAIN, self.program.roots[def.unit].name));
        }
        let mut pending: Vec<_> = (0..ids.len()).filter(|node| ids[*node].is_some()).rev().collect();
        let mut leaves: FxHashMap<String, NodeId> = FxHashMap::default();
        let mut leaf_of: FxHashMap<usize, Option<NodeId>> = FxHashMap::default();
        while let Some(from) = pending.pop() {
            let (node, Some(id)) = (&self.nodes[from], ids[from]) else { continue };
            for (site, at) in &node.sites {
                let location = files.location(&mut graph, *at);
                let destinations = site.destinations.iter().map(|text| files.portable(text)).collect();
                graph.add_site(id, Site { location, destinations, mediated: is_mediated(&site.api), ..site.clone() });
            }
            let mut linked = FxHashSet::default();
            for link in &node.links {
                let external = |graph: &mut GraphBuilder, label: &str| {
                    let id = graph.add_external(
                        label,
                        label.split("::").next().filter(|name| !name.contains('(')).unwrap_or("std"),
                    );
                    if is_mediated(label) {
                        graph.declare(id, Declarations { mediated: true, ..Declarations::default() });
                    }
                    id
                };
                let label = || label(self.program, self.nodes[link.to].code);
                let to = if matters[link.to] != 0 {
                    *ids[link.to].get_or_insert_with(|| (pending.push(link.to), external(&mut graph, &label())).1)
                } else if node.function.is_some() {
                    // A pure callee is kept only by name. Nobody asks who drops an integer.
                    let leaf = || {
                        Some(label())
                            .filter(|label| !label.starts_with("drop("))
                            .map(|label| *leaves.entry(label).or_insert_with_key(|label| external(&mut graph, label)))
                    };
                    let Some(leaf) = *leaf_of.entry(link.to).or_insert_with(leaf) else { continue };
                    leaf
                } else {
                    continue;
                };
                // Each of a workspace function's calls to something with effects counts.
                if linked.insert(to) || (node.function.is_some() && matters[link.to] != 0) {
                    let location = files.location(&mut graph, link.at);
                    graph.add_edge(id, to, Edge { kind: link.kind, location, repeats: link.repeats });
                }
            }
        }
        self.declare(&mut graph, &ids, annotated, input);
        Ok((graph.finish()?, self.public().into_iter().map(|function| functions[function]).collect()))
    }

    /// Whether each function's row can say more than one of its callers inherits.
    fn polymorphic(&self) -> Vec<bool> {
        let mut entered: Vec<FxHashSet<usize>> = vec![FxHashSet::default(); self.functions.all.len()];
        let mut reached_from_own = vec![false; self.nodes.len()];
        for node in &self.nodes {
            for link in node
                .links
                .iter()
                .filter(|link| node.function.is_some() && self.nodes[link.to].function == node.function)
            {
                reached_from_own[link.to] = true;
            }
        }
        for (number, node) in self.nodes.iter().enumerate() {
            let is_closure = match node.code {
                Code::Compiled(def) => def.definition.parent.is_some(),
                Code::Generic(routine) => routine.is_closure(),
                _ => false,
            };
            if let Some(function) = node.function.filter(|_| !(is_closure && reached_from_own[number])) {
                entered[function].insert(number);
            }
        }
        entered.iter().map(|nodes| nodes.len() > 1).collect()
    }
}

pub fn label<'t>(program: &Program<'t>, code: Code<'t>) -> String {
    match code {
        Code::Compiled(def) | Code::Muted(def) => {
            program.path(def.sym()).map_or_else(|| def.sym().text().to_owned(), |path| program.label(path))
        }
        Code::Generic(routine) => {
            program.label(program.row_path(routine.named())) + if routine.is_closure() { "::{closure}" } else { "" }
        }
        Code::Drop(ty, _) => format!("drop({})", short_type(ty)),
        Code::Leaf(name) => name.to_owned(),
    }
}

impl<'a, 't> Files<'a, 't> {
    fn new(input: &'a Input<'a>) -> Self {
        let of_unit = |(number, unit): (usize, &'a Unit)| {
            ["CARGO_MANIFEST_DIR", "OUT_DIR"]
                .map(|variable| Some((number, variable, unit.facts.invocation.variable(variable)?)))
        };
        let folders = input.units.iter().enumerate().flat_map(of_unit).flatten().collect();
        Self { input, folders, known: FxHashMap::default(), reads: FxHashMap::default() }
    }

    /// A destination, with a folder that `env!` put there spelt as `$VARIABLE(package)`.
    fn portable(&mut self, text: &str) -> String {
        let has_separator = text.contains(['/', '\\']);
        let may_hold = |folder: &str| has_separator && folder.len() <= text.len();
        let mut found = Vec::new();
        for &(number, variable, folder) in self.folders.iter().filter(|(.., folder)| may_hold(folder)) {
            let Some((before, after)) = text.split_once(folder) else { continue };
            let invocation = &self.input.units[number].facts.invocation;
            let is_whole =
                !before.ends_with(char::is_alphanumeric) && (after.is_empty() || after.starts_with(['/', '\\']));
            // A path that is written out stays as it is, even if the checkout happens to lie there.
            let reads = || invocation.listing().map_or(true, |read| read.variables.iter().any(|name| name == variable));
            if is_whole && *self.reads.entry((number, variable)).or_insert_with(reads) {
                found.push((after.len(), format!("{before}${variable}({}){after}", invocation.package())));
            }
        }
        found.into_iter().min().map_or_else(|| text.to_owned(), |(_, spelt)| spelt)
    }

    fn location(&mut self, graph: &mut GraphBuilder, at: Spot<'t>) -> Option<Location> {
        let at = Some(at).filter(|at| at.line > 0 && !at.file.is_empty())?;
        let unit = if Path::new(at.file).is_absolute() { 0 } else { at.unit };
        let name = || shown(&self.input.units[unit].facts.invocation.directory.join(at.file), self.input);
        Some(Location::new(
            *self.known.entry((unit, at.file)).or_insert_with(|| graph.file(&name())),
            at.line,
            at.column,
        ))
    }
}

/// A source file's name without anything particular to this machine.
pub fn shown(file: &Path, input: &Input<'_>) -> String {
    let within = |variable: &str| {
        let under = |unit: &'_ Unit| {
            Some((
                file.strip_prefix(unit.facts.invocation.variable(variable)?).ok()?.to_owned(),
                unit.is_local,
                package_name(unit),
            ))
        };
        input.units.iter().filter_map(under).min_by_key(|(rest, ..)| rest.components().count())
    };
    let from_library =
        || file.components().skip_while(|part| *part != Component::Normal("library".as_ref())).collect::<PathBuf>();
    let path = match (within("OUT_DIR"), within("CARGO_MANIFEST_DIR")) {
        (Some((rest, _, package)), _) => Path::new(&format!("<generated by {package}>")).join(rest),
        (None, Some((rest, false, package))) => Path::new(&package).join(rest),
        (None, Some(_)) => return relative(file, input.root),
        (None, None) if file.starts_with(input.root) => return relative(file, input.root),
        (None, None) if from_library().components().count() > 0 => from_library(),
        (None, None) => file.components().skip(file.components().count().saturating_sub(3)).collect(),
    };
    relative(&path, Path::new(""))
}

fn package_name(unit: &Unit) -> String {
    let variable = |name| unit.facts.invocation.variable(name).unwrap_or_default();
    format!("{}-{}", variable("CARGO_PKG_NAME"), variable("CARGO_PKG_VERSION"))
}
