//! What changed between two states of a program.

mod diff;
mod lineage;
mod regression;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;

pub use diff::*;
pub(crate) use regression::Gain;

use crate::analysis::Details;
use crate::{Analysis, Build, FunctionRef};

/// Whether a baseline knew a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// It did.
    Existing,
    /// It did not.
    New,
    /// It has no call graph, so it may have known the function as pure.
    Unknown,
}

/// Two states of a program, with their functions paired up.
pub struct Comparison<'a> {
    pub(crate) current: &'a Analysis,
    pub(crate) baseline: &'a Analysis,
    pub(crate) now: Details<'a>,
    pub(crate) was: Details<'a>,
    /// By current function: the baseline's with the same package and name.
    same: Vec<Option<u32>>,
    /// By current function: the baseline's that it was moved or renamed from.
    moved_from: FxHashMap<u32, u32>,
}

impl<'a> Comparison<'a> {
    /// Pairs functions by package and name, and then follows moves and renames.
    pub fn new(current: &'a Analysis, baseline: &'a Analysis) -> Comparison<'a> {
        // A bare array of entries names no package, and a project's only package may be renamed.
        let one_package = [current, baseline].iter().all(|side| side.graph.packages.len() == 1);
        let key = |function: FunctionRef<'a>| (if one_package { "" } else { function.package() }, function.name());
        let known: FxHashMap<_, u32> = baseline.functions().map(|function| (key(function), function.id)).collect();
        let mut comparison = Comparison {
            current,
            baseline,
            now: Details::new(current),
            was: Details::new(baseline),
            same: current.functions().map(|function| known.get(&key(function)).copied()).collect(),
            moved_from: FxHashMap::default(),
        };
        comparison.moved_from = lineage::follow(&comparison);
        comparison
    }

    /// How the two differ other than in their code: in engine or in build.
    pub fn notes(&self) -> Vec<String> {
        let (now, was) = (self.current.engine_version(), self.baseline.engine_version());
        let mut notes =
            Vec::from_iter((now != was).then(|| format!("the baseline was made by `{was}`, and this by `{now}`")));
        if let (Some(now), Some(was)) = (self.current.graph.build(), self.baseline.graph.build()) {
            let facets = |build: &Build| {
                [
                    ("target", build.target.clone()),
                    ("profile", build.profile.clone()),
                    ("features", build.features.join(",")),
                    ("compiler", build.rustc.clone()),
                ]
            };
            let differing = facets(was).into_iter().zip(facets(now)).filter(|(was, now)| was != now);
            notes.extend(differing.map(|((facet, was), (_, now))| {
                format!("the baseline is of another build: its {facet} `{was}`, against `{now}`")
            }));
        }
        notes
    }

    /// The baseline's function of the same name.
    fn namesake(&self, function: FunctionRef<'a>) -> Option<FunctionRef<'a>> {
        self.same[function.id as usize].map(|id| self.baseline.at(id))
    }

    /// The baseline's function that this one continues, under any name.
    pub(crate) fn predecessor(&self, function: FunctionRef<'a>) -> Option<FunctionRef<'a>> {
        self.namesake(function).or_else(|| self.moved_from.get(&function.id).map(|&id| self.baseline.at(id)))
    }

    /// The baseline's functions that are gone by name.
    fn removed(&self) -> Vec<FunctionRef<'a>> {
        let kept = crate::analysis::flags(self.baseline.graph.functions.len(), self.same.iter().flatten().copied());
        self.baseline.select(|function| !kept[function.id as usize])
    }

    pub(crate) fn origin(&self, function: FunctionRef<'a>) -> Origin {
        match self.namesake(function) {
            Some(_) => Origin::Existing,
            None if self.baseline.has_callgraph() => Origin::New,
            None => Origin::Unknown,
        }
    }
}
