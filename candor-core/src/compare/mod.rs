//! What changed between two states of a program.

mod deeds;
mod diff;
mod lineage;
mod moves;
mod namesakes;
mod regression;
mod renamed;
mod routes;
mod side;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;

pub(crate) use deeds::Gain;
pub use diff::*;
pub(crate) use regression::{Fault, Regression};
pub use routes::RouteChange;
pub(crate) use routes::RouteRegression;

use crate::report::is_our_engine;
use crate::{Analysis, Build, Effect, FunctionRef};
use deeds::Targets;
use side::Side;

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
    now: Side<'a>,
    was: Side<'a>,
    targets: Targets,
    /// By current function: the baseline's with the same package and name.
    same: Vec<Option<u32>>,
    /// By current function: the baseline's that it was moved or renamed from.
    moved_from: FxHashMap<u32, u32>,
    /// By function of the baseline: the one that continues it.
    successors: Vec<Option<u32>>,
}

impl<'a> Comparison<'a> {
    /// Pairs functions by package and name, and then follows moves and renames.
    pub fn new(current: &'a Analysis, baseline: &'a Analysis) -> Comparison<'a> {
        let mut comparison = Comparison {
            current,
            baseline,
            now: Side::new(current),
            was: Side::new(baseline),
            targets: Targets::new(
                [current, baseline].iter().all(|side| !side.is_from_reports() && side.graph.concealed.is_whole()),
                current.has_written() && baseline.has_written(),
            ),
            same: Vec::new(),
            moved_from: FxHashMap::default(),
            successors: vec![None; baseline.graph.functions.len()],
        };
        comparison.same = namesakes::pair(&comparison);
        comparison.moved_from = lineage::follow(&comparison);
        comparison.moved_from = renamed::follow(&comparison);
        for function in current.functions() {
            // Of the namesakes that continue one row, a pure one says least.
            if let Some(old) = comparison.predecessor(function)
                && (comparison.successors[old.id as usize].is_none() || !function.is_pure())
            {
                comparison.successors[old.id as usize] = Some(function.id);
            }
        }
        comparison
    }

    /// How the two differ other than in their code: in engine or in build.
    pub fn notes(&self) -> Vec<String> {
        let (now, was) = (self.current.engine_version(), self.baseline.engine_version());
        let mut notes =
            Vec::from_iter((now != was).then(|| format!("the baseline was made by `{was}`, and this by `{now}`")));
        notes.extend(self.is_older().then(|| {
            "the baseline is older than this release. It has no namesakes, `env!` spellings or lines, \
            so those are not compared; `cargo candor snapshot` records them"
                .into()
        }));
        let writes_tables = |it: FunctionRef<'_>| it.facts().written().contains(Effect::Db);
        let unrecorded = [
            ("written tables", !self.targets.tells_tables && self.current.functions().any(writes_tables)),
            ("routes", self.lacks_routes()),
        ];
        for (what, _) in unrecorded.into_iter().filter(|(_, is_needed)| *is_needed) {
            let side = if self.current.has_written() && self.current.has_routes() {
                "the baseline does"
            } else {
                "the reports do"
            };
            notes.push(format!(
                "{side} not record {what}, so those are not compared; `cargo candor snapshot` records them"
            ));
        }
        let has_signatures = |side: &Analysis| side.functions().any(|it| it.is_pure() && !it.signature().is_empty());
        if self.baseline.has_conduct()
            && has_signatures(self.current)
            && !has_signatures(self.baseline)
            && self.removed().iter().any(|old| old.is_pure())
        {
            let note = "the baseline has no signatures of pure functions, so one that was renamed may count as new; \
                `cargo candor snapshot` records them";
            notes.push(note.into());
        }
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

    /// Whether the baseline is one of ours, in the format of 0.1.0.
    pub(crate) fn is_older(&self) -> bool {
        !self.baseline.has_conduct() && self.current.has_conduct() && is_our_engine(&self.baseline.engine_version())
    }

    /// A function's package, as it is compared. A bare array of entries names none, and a project's
    /// only package may be renamed.
    fn package(&self, function: FunctionRef<'a>) -> &'a str {
        let is_alone = [self.current, self.baseline].iter().all(|side| side.graph.packages.len() == 1);
        if is_alone { "" } else { function.package() }
    }

    /// The function that continues one of the baseline's.
    fn successor(&self, old: FunctionRef<'a>) -> Option<FunctionRef<'a>> {
        self.successors[old.id as usize].map(|id| self.current.at(id))
    }

    /// The ids of a current function's nearest callers that the baseline has too.
    fn lasting_callers(&self, function: FunctionRef<'a>) -> BTreeSet<u32> {
        moves::climb(&self.now, function, |caller| self.predecessor(caller).and(Some(caller))).1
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
