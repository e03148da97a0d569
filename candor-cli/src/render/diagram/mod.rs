//! Answers as boxes and arrows, whatever the language that draws them.

mod syntax;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use candor_core::Mark;
use candor_core::atlas::Block;
use candor_core::query::Explanation;

use super::*;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Shape {
    Workspace,
    Dependency,
    Effect,
    Unknown,
    Note,
}

#[derive(Default)]
pub struct Diagram {
    /// Each box, with its lines of text.
    boxes: Vec<(Shape, Vec<String>)>,
    /// The arrows between boxes, each with its lines of text.
    arrows: BTreeMap<(usize, usize), BTreeSet<String>>,
}

impl Diagram {
    /// The chains of an explanation, joined where they pass through one function of the workspace.
    pub fn of_chains(why: &Explanation<'_>) -> Diagram {
        let mut diagram = Diagram::default();
        let effects = if why.inferred.is_empty() { "pure".into() } else { why.inferred.to_string() };
        let root = diagram.add(Shape::Workspace, vec![why.function.name().into(), effects]);
        let mut functions = HashMap::from([((why.function.package(), why.function.name(), None), root)]);
        let mut operations = HashMap::new();
        for chain in why.effects.iter().chain(&why.triggered).flat_map(|because| &because.chains) {
            let mut path: Vec<usize> = Vec::new();
            for hop in &chain.hops {
                // Callers share a dependency's function in name only: what it calls back is their own.
                let key = (hop.package, hop.name, path.last().copied().filter(|_| hop.external));
                let shape = if hop.external { Shape::Dependency } else { Shape::Workspace };
                path.push(*functions.entry(key).or_insert_with(|| diagram.add(shape, vec![hop.name.into()])));
            }
            if let Some(last) = &chain.operation {
                let shape = if last.effect == Mark::Unknown { Shape::Unknown } else { Shape::Effect };
                let mut lines = vec![last.effect.name().to_owned(), operation(last)];
                // Reports name no API, and the effect stands in for it.
                lines.drain(..usize::from(last.api.is_empty()));
                path.push(*operations.entry(lines.clone()).or_insert_with(|| diagram.add(shape, lines)));
            }
            for (hop, pair) in chain.hops.iter().zip(path.windows(2)) {
                let place = hop.loc.map(|loc| Place { column: 0, ..loc }.to_string()).unwrap_or_default();
                let label = Some(format!("{place}{}", manner(hop)).trim().to_owned()).filter(|text| !text.is_empty());
                diagram.arrows.entry((pair[0], pair[1])).or_default().extend(label);
            }
        }
        let cut = why.effects.iter().chain(&why.triggered).filter(|because| because.lines > because.chains.len());
        let cut =
            cut.map(|because| format!("{}: {} of {} lines shown", because.effect, because.chains.len(), because.lines));
        diagram.note(cut.collect());
        diagram
    }

    /// The modules that are not pure, with an arrow wherever one takes effects from another.
    pub fn of_modules(modules: &BTreeMap<String, Block>) -> Diagram {
        let mut diagram = Diagram::default();
        let index: HashMap<&String, usize> = modules.keys().zip(0..).collect();
        for (name, module) in modules {
            let lists = [("does", &module.direct), ("reaches", &module.inferred.without(&module.direct))];
            let lines = lists.iter().filter(|(_, list)| !list.is_empty()).map(|(verb, list)| format!("{verb} {list}"));
            let shape = match module.direct.known {
                _ if module.direct.is_empty() => Shape::Workspace,
                known if known == Mark::Unknown.into() => Shape::Unknown,
                _ => Shape::Effect,
            };
            let from = diagram.add(shape, [name.to_owned()].into_iter().chain(lines).collect());
            diagram
                .arrows
                .extend(module.calls.iter().filter_map(|to| Some(((from, *index.get(to)?), BTreeSet::new()))));
        }
        diagram.note(Vec::from_iter(modules.is_empty().then(|| "Every function is pure.".into())));
        diagram
    }

    /// A diagram travels without the terminal's warnings, so it carries its own.
    pub fn with_caveats(mut self, caveats: &Caveats) -> Diagram {
        self.note(Vec::from_iter(caveats.incomplete.then(|| "This answer is incomplete.".into())));
        self
    }

    fn add(&mut self, shape: Shape, lines: Vec<String>) -> usize {
        self.boxes.push((shape, lines));
        self.boxes.len() - 1
    }

    fn note(&mut self, lines: Vec<String>) {
        self.boxes.extend((!lines.is_empty()).then_some((Shape::Note, lines)));
    }
}
