//! The shape of a report on the wire. Strings borrow from the text that they were read from.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::json::is_default;
use crate::{Access, Build, Effect, EffectList, Excluded, SPEC, Unanalyzed, Unseen, VERSION, surface};

/// A string that is borrowed unless its JSON had escapes.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'a> From<&'a str> for Text<'a> {
    fn from(text: &'a str) -> Text<'a> {
        Text(text.into())
    }
}

impl From<String> for Text<'_> {
    fn from(text: String) -> Self {
        Text(text.into())
    }
}

/// What one package's functions do.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", expecting = "a report")]
pub struct Report<'a> {
    /// The engine that wrote it.
    #[serde(default)]
    pub candor: Engine,
    /// The package that it covers.
    #[serde(default, skip_serializing_if = "is_default")]
    pub package: String,
    /// The packages that it covers, as some engines write them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub packages: Vec<String>,
    /// The package's directory, relative to the workspace root.
    #[serde(default, skip_serializing_if = "is_default")]
    pub package_dir: String,
    /// The name by which code imports the package, if that is not its own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub library: String,
    /// Which build was analysed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub build: Option<Build>,
    /// How many functions were judged.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Analyzed")]
    pub analyzed: Option<Analyzed>,
    /// Source that could not be analysed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unanalyzed: Vec<Unanalyzed>,
    /// Packages that are called but could not be seen into.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Coverage>,
    /// The optional analyses that ran, which makes the absence of their keys meaningful.
    #[serde(default)]
    pub resolves: Vec<String>,
    /// Source that was left out on purpose.
    #[serde(default)]
    pub excluded: Vec<Excluded>,
    /// For each function that is handed code, pure or not: the names of what it calls on that code, or with it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub asks: BTreeMap<String, String>,
    /// The impls that leave every method to the trait, each as `Trait for module::Type`.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub empty_impls: BTreeSet<String>,
    /// Code that this build leaves out, and another would have.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unseen: Vec<Unseen>,
    /// What a second look at excluded source found.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub out_of_scope: Vec<OutOfScope>,
    /// The rules that the second look was taken under.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scanned_under: Option<ScannedUnder>,
    /// The configured partners that matched a host.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub net_partners: Option<Partners>,
    /// In a baseline: the binary, trait and signature of each pure function, by which it is known under another name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub pure: BTreeMap<String, super::Conduct>,
    /// The routes that the package declares, sorted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub routes: Vec<super::RouteEntry>,
    /// An entry for each function that is not pure.
    #[serde(borrow)]
    pub functions: Vec<Entry<'a>>,
}

/// A key that may be missing, but not null.
fn present<'de, D: serde::Deserializer<'de>, T: Deserialize<'de>>(value: D) -> Result<Option<T>, D::Error> {
    T::deserialize(value).map(Some)
}

/// The engine that wrote a report.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Engine {
    /// Its build.
    pub version: String,
    /// The toolchain that it needs.
    pub toolchain: String,
    /// The version of the contract that it follows.
    pub spec: String,
}

impl Engine {
    /// This release.
    pub fn current() -> Engine {
        Engine { version: VERSION.into(), toolchain: "stable".into(), spec: SPEC.into() }
    }
}

/// Whether `version` names any release of this engine.
pub fn is_our_engine(version: &str) -> bool {
    version.starts_with("cargo-candor-")
}

/// The functions that were judged, pure ones included.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Analyzed {
    /// How many.
    pub count: u64,
    /// An opaque digest of their names.
    #[serde(default, skip_serializing_if = "is_default")]
    pub digest: String,
}

/// Packages that are called but could not be seen into.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Coverage {
    /// Most calls first.
    #[serde(default)]
    pub uncovered: Vec<Uncovered>,
}

/// A package that could not be seen into.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Uncovered {
    /// Its name.
    pub name: String,
    /// How many calls lead into it.
    #[serde(default)]
    pub calls: u64,
}

/// An effect that another engine found in source that it had excluded.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct OutOfScope {
    /// The function.
    #[serde(rename = "fn")]
    pub function: String,
    /// Its file.
    pub path: String,
    /// The forbidden effects that it has.
    pub effects: Vec<String>,
    /// The class of excluded source.
    pub class: String,
    /// Why that class is excluded.
    pub reason: String,
}

/// The rules under which an engine looked at excluded source.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ScannedUnder {
    /// The `deny` and `pure` rules, in canonical form.
    #[serde(default)]
    pub deny: Vec<String>,
}

/// Hosts that count as `known-partner`, subdomains included.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Partners {
    /// The config file that names them.
    pub config: String,
    /// The hosts.
    pub hosts: Vec<String>,
}

/// One function's row of a report.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", expecting = "a function's entry", bound(deserialize = "'de: 'a"))]
pub struct Entry<'a> {
    /// Its path within the package.
    #[serde(rename = "fn")]
    pub name: Text<'a>,
    /// `file:line:column`, relative to the package's directory.
    #[serde(default, skip_serializing_if = "is_default")]
    pub loc: Text<'a>,
    /// `package#fn`, the key that joins reports.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hash: Text<'a>,
    /// Everything it does, through any chain of calls.
    pub inferred: EffectList,
    /// What it does without passing through another function of the workspace.
    #[serde(default, skip_serializing_if = "EffectList::is_empty")]
    pub direct: EffectList,
    /// Whether `inferred` has `Unknown`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unresolved: bool,
    /// The `kind:detail` reasons of its direct `Unknown`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unknown_why: Vec<Text<'a>>,
    /// The classes of all the reasons that it reaches.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reason_class: Vec<Text<'a>>,
    /// Its callees that have entries.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<Text<'a>>,
    /// Whether the runtime calls it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub entry_point: bool,
    /// Whether a caller may have fewer effects than it, because they depend on what is passed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub polymorphic: bool,
    /// `read`, `write` or both; absent if any file operation is of an unknown kind.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fs: Vec<Text<'a>>,
    /// Whether it may `read` tables, `write` them, or both; absent if it at most connects or steps a transaction.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub db: Vec<Text<'a>>,
    /// Whether its connections may go `in`, `out` or both ways.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub net: Vec<Text<'a>>,
    /// The hosts that it is known to reach.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hosts: Vec<Text<'a>>,
    /// The programs that it is known to run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cmds: Vec<Text<'a>>,
    /// The paths that it is known to touch.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<Text<'a>>,
    /// The tables that it is known to touch.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tables: Vec<Text<'a>>,
    /// Those of them that it may write.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub written: Vec<Text<'a>>,
    /// The effects with a destination that is not known.
    #[serde(default, skip_serializing_if = "EffectList::is_empty")]
    pub incomplete: EffectList,
    /// The classes of its network destinations.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub net_class: Vec<Text<'a>>,
    /// For each direction whose destinations are not of just those classes, its own.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub net_class_of: BTreeMap<Text<'a>, Vec<Text<'a>>>,
    /// The packages that it reaches and that could not be seen into.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub invisible: Vec<Text<'a>>,
    /// The effects that its own calls take from a chained report.
    #[serde(default, skip_serializing_if = "EffectList::is_empty")]
    pub chained: EffectList,
    /// For each direct effect that more than one place in its body performs, how many do.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub direct_sites: BTreeMap<Text<'a>, u32>,
    /// How it comes by its effects.
    #[serde(default, skip_serializing_if = "is_default")]
    pub conduct: super::Conduct,
    /// In capability mode: the effects whose capabilities it has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub declared: Option<EffectList>,
    /// In capability mode: the effects that it performs without one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undeclared: Option<EffectList>,
    /// In capability mode: the capabilities that it takes and does not use.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overdeclared: Option<EffectList>,
    /// Whether the row stands for a trait method's implementations, and is no function.
    #[serde(default, skip_serializing_if = "is_default")]
    pub interface_union: bool,
}

/// The effects that have kinds of access, each with its key in an entry and its word in `resolves`.
pub(super) const ACCESS_KEYS: [(Effect, &str); 3] = [(Effect::Fs, "fs"), (Effect::Db, "db"), (Effect::Net, "net")];

impl<'a> Entry<'a> {
    /// The kinds of access of one effect, with `None` for a word that is not known.
    pub(super) fn accesses(&self, effect: Effect) -> impl Iterator<Item = Option<Access>> {
        let words = match effect {
            Effect::Fs => &self.fs[..],
            Effect::Db => &self.db,
            Effect::Net => &self.net,
            _ => &[],
        };
        words.iter().map(move |word| Access::of(effect, word))
    }

    /// The known destinations of one effect.
    pub(super) fn destinations(&self, effect: Effect) -> &[Text<'a>] {
        surface::pick(effect, [&self.hosts, &self.cmds, &self.paths, &self.tables])
    }
}

/// The file that a scan leaves when it refuses to replace the reports under a prefix.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RefusalMarker {
    /// The engine that refused.
    pub candor: Engine,
    /// Always true.
    pub refused: bool,
    /// The prefix of the reports.
    pub prefix: String,
    /// What was to be scanned.
    pub target: String,
    /// Why it was not.
    pub reason: String,
}

impl Report<'_> {
    /// A report that claims nothing, to stand where a refused scan's would have been.
    pub fn stub(package: &str, target: &str, reason: &str) -> Report<'static> {
        Report {
            candor: Engine::current(),
            package: package.into(),
            analyzed: Some(Analyzed::default()),
            unanalyzed: vec![Unanalyzed::new(target, reason)],
            ..Report::default()
        }
    }
}
