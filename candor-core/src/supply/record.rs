//! What a baseline keeps of the dependencies, and what they have gained since.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::reach::Abilities;
use super::source::Found;
use super::{Ability, Dependency, Provenance, Source, Stage, Supply, When};
use crate::{Effect, FunctionRef, Mark, json};

const FORMAT: u32 = 1;

/// The effects that a dependency may not start to perform.
const GUARDED: [Effect; 3] = [Effect::Net, Effect::Exec, Effect::Fs];

/// What each package of a lockfile does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    /// The version of this format.
    format: u32,
    /// By name.
    dependencies: BTreeMap<String, Entry>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "RecordedDependency")]
struct Entry {
    /// Each of its versions, with the start of its checksum or commit. A local package has none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    locked: Vec<String>,
    /// What it does, by when.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    does: Abilities,
    /// If it has Net, Exec or Fs: which of them each function has that other code calls.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    functions: BTreeMap<String, BTreeSet<Ability>>,
}

/// Why a record could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct RecordError(String);

/// An effect that a dependency has started to perform.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Gain<'a> {
    /// The dependency.
    pub name: &'a str,
    /// Its versions in the baseline; none if it is new or local.
    pub from: Vec<String>,
    /// Its versions now; none if it is local.
    pub to: Vec<String>,
    /// When it performs the effect.
    pub when: When,
    /// The effect.
    pub effect: Mark,
    /// What of it is new: the effect itself, writing, or a host or a command.
    pub gained: BTreeSet<Ability>,
    /// If the dependency had the effect already, the functions of it that did not.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub functions: BTreeSet<&'a str>,
    /// Whether the guard fails on it.
    pub fails: bool,
    /// The lines that perform it, nearest first.
    pub sources: Vec<Source<'a>>,
    /// The function that the first chain starts at, or failing that one that stands for the program.
    #[serde(skip)]
    pub(crate) head: Option<FunctionRef<'a>>,
}

impl Record {
    /// Reads a record from its JSON.
    pub fn parse(text: &str) -> Result<Record, RecordError> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let fault = |fault: json::Fault| RecordError(format!("{}: {}", fault.place, fault.problem));
        match json::parse::<Versioned>(text).map_err(fault)?.format {
            FORMAT => json::parse(text).map_err(fault),
            other => Err(RecordError(format!("it has format {other}, which needs a later release of candor"))),
        }
    }

    /// Whether a package may differ from the one that was recorded.
    pub fn has_changed(&self, dependency: &Dependency) -> bool {
        dependency.differs_from(self.dependencies.get(&dependency.name).map(|entry| &entry.locked[..]))
    }
}

impl Dependency {
    /// Whether it may differ from the package of its name in another lockfile, which gives these versions.
    pub fn differs_from(&self, locked: Option<&[String]>) -> bool {
        self.provenance != Provenance::Fetched || locked != Some(&self.locked)
    }
}

impl Gain<'_> {
    /// The dependency with its versions, as in `log 0.4.1 -> 0.4.2`.
    pub fn label(&self) -> String {
        let (name, from, to) = (self.name, self.from.join(", "), self.to.join(", "));
        match (from.as_str(), to.as_str()) {
            (_, "") => name.into(),
            ("", _) => format!("{name} {to} (new)"),
            _ if from == to => format!("{name} {to}"),
            _ => format!("{name} {from} -> {to}"),
        }
    }

    /// What is new, and when it runs.
    pub fn what(&self) -> String {
        let any = Ability::any(self.effect);
        let details = self.gained.iter().filter(|ability| **ability != any || self.gained.len() == 1);
        let details: Vec<String> = details.map(Ability::to_string).collect();
        let within: Vec<String> = self.functions.iter().map(|name| format!("`{name}`")).collect();
        let within = if within.is_empty() { String::new() } else { format!(", in {}", within.join(", ")) };
        format!("{} {}{within}", details.join(", "), self.when)
    }
}

fn is_guarded(ability: &Ability) -> bool {
    GUARDED.map(Mark::from).contains(&ability.effect)
}

fn versions(locked: &[String]) -> Vec<String> {
    locked.iter().filter_map(|text| text.split(' ').next()).map(String::from).collect()
}

impl<'a> Supply<'a> {
    /// What to keep in a baseline.
    pub fn record(&self) -> Record {
        self.record_of(&self.entrances())
    }

    fn record_of(&self, entrances: &[BTreeMap<&str, Vec<u32>>]) -> Record {
        let entry = |((dependency, mut does), entrances): ((&Dependency, Abilities), &BTreeMap<&str, Vec<u32>>)| {
            // To ask the compiler for its version is no licence to run a program that is not known.
            let mut scripts = self.stages.iter().filter(|it| it.package == dependency.name && it.when == When::Build);
            if let Some(at_build) = does.get_mut(&When::Build)
                && at_build.iter().any(Ability::is_compiler)
                && !scripts.any(Stage::runs_other_programs)
            {
                at_build.remove(&Ability::any(Effect::Exec.into()));
            }
            does.retain(|_, abilities| !abilities.is_empty());
            // The project's own reports cover the functions of a local package.
            let is_fetched = dependency.provenance == Provenance::Fetched;
            does.retain(|when, _| is_fetched || *when != When::Called);
            let has_guarded = does.get(&When::Called).is_some_and(|all| all.iter().any(is_guarded));
            let functions = entrances.iter().filter(|_| has_guarded).map(|(&name, nodes)| {
                (name.to_owned(), self.abilities_below(nodes).into_iter().filter(is_guarded).collect())
            });
            (dependency.name.clone(), Entry { locked: dependency.locked.clone(), does, functions: functions.collect() })
        };
        let all = self.dependencies.iter().zip(self.abilities()).zip(entrances).map(entry);
        Record { format: FORMAT, dependencies: all.filter(|(_, entry)| *entry != Entry::default()).collect() }
    }

    /// What dependencies do that they did not. At run time only those that changed count, since the
    /// project may well call more of an old one.
    pub fn gains(&self, baseline: &Record) -> Vec<Gain<'a>> {
        let entrances = self.entrances();
        let (current, nothing) = (self.record_of(&entrances), Entry::default());
        let mut gains = Vec::new();
        for (at, dependency) in self.dependencies.iter().enumerate() {
            let Some(now) = current.dependencies.get(&dependency.name) else { continue };
            let was = baseline.dependencies.get(&dependency.name).unwrap_or(&nothing);
            let mut found: BTreeMap<(When, Mark), Gain<'a>> = BTreeMap::new();
            let mut add = |when, ability: &Ability, function: Option<&'a str>, sources: Vec<Found<'a>>| {
                let gain = found.entry((when, ability.effect)).or_insert_with(|| Gain {
                    name: &dependency.name,
                    from: versions(&was.locked),
                    to: versions(&now.locked),
                    when,
                    effect: ability.effect,
                    gained: BTreeSet::new(),
                    functions: BTreeSet::new(),
                    fails: false,
                    sources: Vec::new(),
                    head: sources.first().and_then(|first| first.head).or_else(|| self.stand_in()),
                });
                gain.fails |= is_guarded(ability) && !(when == When::Build && ability.is_compiler());
                gain.gained.insert(ability.clone());
                gain.functions.extend(function);
                let known: BTreeSet<_> = gain.sources.iter().map(Source::line).collect();
                gain.sources.extend(sources.into_iter().map(|it| it.source).filter(|it| !known.contains(&it.line())));
            };
            let had = |when, ability: &Ability| was.does.get(&when).is_some_and(|all| all.contains(ability));
            let counts = |when| matches!(when, When::Build | When::Macro) || baseline.has_changed(dependency);
            for (&when, abilities) in now.does.iter().filter(|(when, _)| counts(**when)) {
                for ability in abilities.iter().filter(|ability| !had(when, ability)) {
                    add(when, ability, None, self.sources(at, when, Some(ability)));
                }
            }
            for (&name, nodes) in entrances[at].iter().filter(|_| counts(When::Called)) {
                let Some((now, before)) = now.functions.get(name).zip(was.functions.get(name)) else { continue };
                for ability in now.difference(before).filter(|ability| had(When::Called, ability)) {
                    add(When::Called, ability, Some(name), self.sources_below(at, nodes, ability));
                }
            }
            gains.extend(found.into_values());
        }
        gains
    }

    fn stand_in(&self) -> Option<FunctionRef<'a>> {
        self.program.functions().min_by_key(|function| (!function.is_entry_point(), *function))
    }
}
