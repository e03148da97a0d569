//! `deps`: a line for each dependency, or all about one.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Provenance, Source, Supply, When};
use crate::{EffectSet, suggest};

/// A name that no package of the build has.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this build has no package `{name}`{}", suggestion.as_ref().map(|it| format!("; did you mean `{it}`?")).unwrap_or_default())]
pub struct NoSuchDependency {
    /// The name as given.
    pub name: String,
    /// One that looks like it.
    pub suggestion: Option<String>,
}

/// The answer of [`Supply::table`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Table<'a> {
    /// Each package of the build, by name. Of the project's own, only those that run at build time.
    pub dependencies: Vec<Summary<'a>>,
}

/// What one dependency does.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Summary<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its versions in this build.
    pub versions: &'a [String],
    /// Where it comes from.
    pub provenance: Provenance,
    /// Whether the project names it itself.
    pub direct: bool,
    /// The effects that the project's code reaches through it.
    pub called: EffectSet,
    /// The effects of its code that runs before `main`.
    pub before_main: EffectSet,
    /// The effects of its build script; absent if it has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub build: Option<EffectSet>,
    /// The effects of its procedural macros; absent if it has none.
    #[serde(rename = "macro", skip_serializing_if = "Option::is_none")]
    pub macros: Option<EffectSet>,
    /// The native libraries that it links, which cannot be seen into.
    pub links: &'a [String],
    /// The foreign functions without a model that are reached through it.
    pub native_calls: Vec<&'a str>,
}

/// The answer of [`Supply::profile`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Profile<'a> {
    /// Its line of the table.
    #[serde(flatten)]
    pub summary: Summary<'a>,
    /// Each source of each effect, by when it runs and then by effect.
    pub sources: Vec<Source<'a>>,
}

impl Summary<'_> {
    /// Whether it does anything, or may.
    pub fn is_active(&self) -> bool {
        let effects = self.called | self.before_main | self.build.unwrap_or_default() | self.macros.unwrap_or_default();
        !(effects.is_empty() && self.links.is_empty() && self.native_calls.is_empty())
    }
}

impl<'a> Supply<'a> {
    fn summaries(&self) -> impl Iterator<Item = Summary<'a>> {
        let rows = self.dependencies.iter().zip(self.abilities()).zip(self.native_calls());
        rows.map(|((dependency, does), native_calls)| {
            let effects = |when| does.get(&when).map(|all| all.iter().map(|ability| ability.effect).collect());
            Summary {
                name: &dependency.name,
                versions: &dependency.versions,
                provenance: dependency.provenance,
                direct: dependency.direct,
                called: effects(When::Called).unwrap_or_default(),
                before_main: effects(When::BeforeMain).unwrap_or_default(),
                build: effects(When::Build),
                macros: effects(When::Macro),
                links: &dependency.links,
                native_calls: native_calls.into_iter().collect(),
            }
        })
    }

    /// What each dependency does.
    pub fn table(&self) -> Table<'a> {
        let is_listed = |row: &Summary<'_>| {
            !row.versions.is_empty() && (row.provenance != Provenance::Member || row.build.or(row.macros).is_some())
        };
        Table { dependencies: self.summaries().filter(is_listed).collect() }
    }

    /// What one dependency does, and at which lines.
    ///
    /// # Panics
    ///
    /// If `at` is no place among the dependencies. [`Dependency::find`](super::Dependency::find) gives one.
    pub fn profile(&self, at: usize) -> Profile<'a> {
        let times = [When::Build, When::Macro, When::BeforeMain, When::Called];
        let sources = times.into_iter().flat_map(|when| self.sources(at, when, None)).map(|found| found.source);
        Profile { summary: self.summaries().collect::<Vec<_>>().swap_remove(at), sources: sources.collect() }
    }
}

impl super::Dependency {
    /// The place among `all` of the built package with this name, or whose crate has it.
    pub fn find(all: &[Self], name: &str) -> Result<usize, NoSuchDependency> {
        let built = || all.iter().enumerate().filter(|(_, it)| !it.versions.is_empty());
        let key = |name: &str| name.replace('-', "_").to_lowercase();
        let wanted = key(name.split('@').next().unwrap_or(name));
        let by_crate = || built().find(|(_, it)| it.crates.iter().any(|name| key(name) == wanted));
        built().find(|(_, it)| key(&it.name) == wanted).or_else(by_crate).map(|(at, _)| at).ok_or_else(|| {
            let names = built().map(|(_, it)| (it.name.clone(), it.name.as_str()));
            NoSuchDependency { name: name.into(), suggestion: suggest::closest(name, names, 1).pop() }
        })
    }
}
