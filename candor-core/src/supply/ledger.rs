//! `vet`: everything that one crate can do.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::changes::keep_new;
use super::reach::nodes_of;
use super::source::{Found, Region};
use super::{Concern, Dependency, Ruling, Source, Stage, Supply, When};
use crate::analysis::{Descent, Walker, flags};
use crate::gate::Outcome;
use crate::query::QueryError;
use crate::{Analysis, Chain, Effect, EffectSet, FunctionRef, Mark, Place, Scope};

/// What was learnt by building one crate.
#[derive(Debug)]
pub struct Survey {
    /// The crate's name.
    pub name: String,
    /// Its version.
    pub version: String,
    /// The features that were on.
    pub features: Vec<String>,
    /// Its library or programs; empty if it has none, or they did not build.
    pub program: Analysis,
    /// The functions that its users can call, by their [index](crate::FunctionId::index).
    pub public: Vec<usize>,
    /// The packages of the build, among which it is the one member.
    pub dependencies: Vec<Dependency>,
    /// Its build script and macros, and those of its dependencies.
    pub stages: Vec<Stage>,
    /// Its code that is not Rust.
    pub native: Vec<Native>,
    /// What was not analysed.
    pub gaps: Vec<Gap>,
    /// The text of the lines at [`places`](Self::places), by file and line.
    pub lines: BTreeMap<(String, u32), String>,
}

/// A sign of native code in a crate.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Native {
    /// The file.
    pub file: String,
    /// The line, or 0.
    pub line: u32,
    /// What it is, after `native:`.
    pub why: String,
}

/// Something that was not analysed.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Gap {
    /// What kind of thing.
    pub kind: GapKind,
    /// What it is, in words.
    pub what: String,
    /// The features, files or lines concerned.
    pub items: Vec<String>,
}

/// A kind of [`Gap`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum GapKind {
    /// The build failed or ran out of time, so the ledger is partial.
    Build,
    /// Features that were left off.
    Features,
    /// Code for other platforms or configurations.
    Platforms,
    /// C sources, prebuilt binaries and linked libraries.
    Native,
    /// Code that macros put into their users' crates.
    Macros,
    /// Calls that could not be followed.
    Unknown,
}

/// Which rows of a ledger are wanted.
#[derive(Clone, Copy, Debug, Default)]
pub struct Selection<'a> {
    /// Only what the functions in this scope reach, and what runs without being called.
    pub module: Option<&'a Scope>,
    /// Only what differs from this other version.
    pub from: Option<&'a Survey>,
}

/// The answer of [`Survey::ledger`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Ledger<'a> {
    /// The crate's name.
    #[serde(rename = "crate")]
    pub name: &'a str,
    /// Its version.
    pub version: &'a str,
    /// The features that were on.
    pub features: &'a [String],
    /// The version that it is compared with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<&'a str>,
    /// The scope that it is narrowed to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub module: Option<&'a str>,
    /// How many functions were analysed, those that run at build time included.
    pub analyzed: usize,
    /// Whether a build failed or ran out of time.
    pub partial: bool,
    /// Whether there is no gap in the coverage.
    pub complete: bool,
    /// The effects of the rows.
    pub effects: EffectSet,
    /// What the crate can do, the most serious first. In a comparison, what is new.
    pub rows: Vec<Row<'a>>,
    /// In a comparison, what only the other version does.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub removed: Vec<Row<'a>>,
    /// What was not analysed.
    pub coverage: Vec<Gap>,
    /// What a policy makes of the crate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Ruling<'a>>,
}

/// One line's one effect.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Row<'a> {
    /// Why it stands where it does.
    pub concern: Concern,
    /// What happens, and where.
    #[serde(flatten)]
    pub source: Source<'a>,
    /// The text of the line.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub code: &'a str,
    /// The public functions that reach it. In a comparison, those that did not before.
    pub reached_by: Vec<&'a str>,
    #[serde(skip)]
    pub(super) graph: Option<Traced<'a>>,
}

/// Where a row lies in a graph.
#[derive(Clone, Debug)]
pub(super) struct Traced<'a> {
    pub(super) analysis: &'a Analysis,
    pub(super) nodes: Vec<u32>,
    pub(super) callers: Vec<FunctionRef<'a>>,
}

impl Ledger<'_> {
    /// How the audit ended. A certain violation outranks a partial ledger.
    pub fn outcome(&self) -> Outcome {
        match self.verdict.as_ref().map_or(Outcome::Passed, Ruling::outcome) {
            Outcome::Passed if self.partial => Outcome::Undecided,
            outcome => outcome,
        }
    }
}

impl Survey {
    /// The lines that a ledger quotes.
    pub fn places(&self) -> BTreeSet<(String, u32)> {
        self.rows()
            .iter()
            .flat_map(|row| [row.source.loc, row.source.end()])
            .flatten()
            .map(|loc| (loc.file.into(), loc.line))
            .collect()
    }

    /// Whether a build failed or ran out of time.
    pub fn is_partial(&self) -> bool {
        self.gaps.iter().any(|gap| gap.kind == GapKind::Build)
    }

    /// Everything that the crate can do, or the part of that which is selected.
    pub fn ledger<'a>(&'a self, selection: Selection<'a>) -> Result<Ledger<'a>, QueryError> {
        if let Some(scope) = selection.module.filter(|_| !self.is_partial())
            && !self.program.functions().any(|function| scope.contains(function))
        {
            let suggestion = self.program.suggest_scope(scope);
            return Err(QueryError::NoSuchScope { scope: scope.as_str().into(), suggestion });
        }
        let selected = |survey: &'a Survey| {
            let mut rows = survey.rows();
            rows.retain(|row| selection.module.is_none_or(|scope| row.concerns(scope)));
            rows
        };
        let mut rows = selected(self);
        let mut coverage = self.gaps.clone();
        coverage.extend(unknown_calls(&rows));
        let removed = selection.from.map(|earlier| keep_new(&mut rows, selected(earlier))).unwrap_or_default();
        for earlier in selection.from.iter() {
            let failures = earlier.gaps.iter().filter(|gap| gap.kind == GapKind::Build);
            coverage.extend(
                failures.map(|gap| Gap { what: format!("in {}, {}", earlier.version, gap.what), ..gap.clone() }),
            );
        }
        coverage.sort_by_key(|gap| gap.kind);
        let analyses = self.stages.iter().filter(|stage| stage.package == self.name).map(|stage| &stage.analysis);
        Ok(Ledger {
            name: &self.name,
            version: &self.version,
            features: &self.features,
            from: selection.from.map(|earlier| earlier.version.as_str()),
            module: selection.module.map(Scope::as_str),
            analyzed: analyses.chain([&self.program]).map(|analysis| analysis.graph.functions.len()).sum(),
            partial: coverage.iter().any(|gap| gap.kind == GapKind::Build),
            complete: coverage.is_empty(),
            effects: rows.iter().map(|row| row.source.effect).collect(),
            rows,
            removed,
            coverage,
            verdict: None,
        })
    }

    pub(super) fn supply(&self) -> Supply<'_> {
        Supply::new(&self.program, &self.dependencies, &self.stages)
    }

    fn rows(&self) -> Vec<Row<'_>> {
        let supply = self.supply();
        let mut found = self.own_sources(&supply);
        found.extend(supply.before_main());
        let mut rows = self.describe(&self.program, &self.public, found);
        for stage in &self.stages {
            let found = stage.in_region(|region| region.all(stage.when, &stage.descent()));
            rows.extend(self.describe(&stage.analysis, &stage.entries, found));
        }
        rows.extend(self.native.iter().map(|native| {
            let loc = Place { file: &native.file, line: native.line, column: 0 };
            let source = Source::new(&self.name, When::Called, Mark::Unknown, Chain::default());
            let source = Source { loc: Some(loc), why: Some(&native.why), ..source };
            Row {
                concern: Concern::NativeCode,
                code: self.code(source.loc),
                source,
                reached_by: Vec::new(),
                graph: None,
            }
        }));
        rows.sort_by_key(|Row { concern, source, .. }| {
            (*concern, source.package != self.name, gravity(source), source.when, source.package, source.loc)
        });
        rows
    }

    /// The sources in the crate's own functions, whether or not anything reaches them.
    fn own_sources<'a>(&'a self, supply: &Supply<'a>) -> Vec<Found<'a>> {
        let program = &self.program;
        let inside = &|node: u32| supply.ours[node as usize];
        let region =
            Region { analysis: program, package: &self.name, inside, open: &|_| true, is_called_at: &|_| false };
        let public = Descent::new(program, nodes_of(program, &self.public).filter(|&node| inside(node)), |_, _| true);
        let anywhere = Descent::new(program, program.graph.node_ids().filter(|&node| inside(node)), |_, _| false);
        let key = |found: &Found<'a>| (found.source.effect, found.source.line(), found.source.function);
        let mut lines: BTreeMap<_, Found<'a>> = BTreeMap::new();
        // The first to find a line gives its time and its chain, and the last has every copy of it.
        for (when, descent) in [(When::BeforeMain, &supply.loaded), (When::Called, &public), (When::Called, &anywhere)]
        {
            for found in region.all(when, descent) {
                let known = lines.entry(key(&found)).or_insert_with(|| found.clone());
                (known.nodes, known.source.literals, known.private) =
                    (found.nodes, found.source.literals, found.private);
            }
        }
        lines.into_values().collect()
    }

    fn describe<'a>(&'a self, analysis: &'a Analysis, public: &[usize], found: Vec<Found<'a>>) -> Vec<Row<'a>> {
        let mut walker = Walker::new(analysis);
        let is_public = flags(analysis.graph.nodes.len(), nodes_of(analysis, public));
        let row = |Found { source, nodes, private, .. }: Found<'a>| {
            let above = walker.climb(nodes.iter().copied(), |_| true);
            let has_both = |&node: &u32| {
                [Effect::Env, Effect::Net].iter().all(|&it| analysis.solution.full[node as usize].has(it))
            };
            let concern = Concern::of(
                &source,
                private,
                [source.loc, source.end()].map(|loc| self.code(loc)),
                above.iter().any(has_both),
            );
            let callers = analysis.owners(above);
            let public = callers.iter().filter(|function| function.nodes().any(|node| is_public[node as usize]));
            Row {
                concern,
                code: self.code(source.loc),
                source,
                reached_by: public.map(|function| function.name()).collect(),
                graph: Some(Traced { analysis, nodes, callers }),
            }
        };
        found.into_iter().map(row).collect()
    }

    fn code(&self, loc: Option<Place<'_>>) -> &str {
        loc.and_then(|loc| self.lines.get(&(loc.file.to_owned(), loc.line))).map_or("", String::as_str)
    }
}

/// Orders the effects within one concern.
fn gravity(source: &Source<'_>) -> (usize, bool) {
    use Effect::*;
    let order = [Net, Llm, Exec, Fs, Db, Ipc, Clipboard, Env].map(Mark::from);
    let place = order.iter().position(|&mark| mark == source.effect).unwrap_or(order.len() + source.effect.index());
    (place, source.access == Some(crate::Access::Read))
}

fn unknown_calls(rows: &[Row<'_>]) -> Option<Gap> {
    let calls = rows.iter().filter(|row| row.source.effect == Mark::Unknown && row.graph.is_some());
    let items: Vec<String> = calls.filter_map(|row| Some(row.source.loc?.to_string())).collect();
    let what = "calls that could not be followed".into();
    (!items.is_empty()).then_some(Gap { kind: GapKind::Unknown, what, items })
}

impl Row<'_> {
    fn concerns(&self, scope: &Scope) -> bool {
        self.source.when != When::Called
            || self.graph.as_ref().is_none_or(|it| it.callers.iter().any(|&function| scope.contains(function)))
    }
}
