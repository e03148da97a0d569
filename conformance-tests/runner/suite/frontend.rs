//! Behaviours: a function in each language, and the effects that it must be found to have.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::case::{Document, exits, scratch};
use super::pattern::Pattern;
use super::{Call, Engine, Error, Label, Outcome, Schemas, read_toml};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Frontend {
    language: BTreeMap<String, Project>,
    pub behaviour: Vec<Behaviour>,
}

/// Where a language's sources go. They share one project, so that there is one scan.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Project {
    file: String,
    #[serde(default)]
    files: BTreeMap<String, String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Behaviour {
    /// Also the last segment of the function's name.
    name: String,
    checks: Vec<String>,
    effects: BTreeSet<String>,
    /// Whether `Unknown` may stand for some of `effects`, which is sound if not precise.
    #[serde(default)]
    or_unknown: bool,
    entry: Option<Pattern>,
    report: Option<Pattern>,
    source: BTreeMap<String, String>,
}

struct Scanned {
    report: Value,
    callgraph: Value,
}

impl Frontend {
    /// Sources call each other, so every project gets them all, whichever behaviours are then run.
    pub fn load(path: &Path) -> Result<Frontend, Error> {
        let mut frontend: Frontend = read_toml(path)?;
        for (language, Project { file, files }) in &mut frontend.language {
            let sources = frontend.behaviour.iter().filter_map(|behaviour| behaviour.source.get(language));
            files.entry(file.clone()).or_default().extend(sources.flat_map(|source| [source, "\n"]));
        }
        Ok(frontend)
    }

    pub fn run(&self, schemas: &Schemas, engine: &impl Engine) -> Vec<(Label<'_>, Outcome)> {
        let commands = engine.commands();
        let language = commands.language.as_deref().unwrap_or_default();
        let applies = |behaviour: &Behaviour| {
            behaviour.source.contains_key(language) && (commands.extensions || !behaviour.label().is_extension())
        };
        let scanned = std::cell::LazyCell::new(|| self.scan(language, schemas, engine));
        let outcome = |behaviour: &Behaviour| match applies(behaviour) {
            true => scanned.as_ref().map_err(String::clone).and_then(|scanned| behaviour.check(scanned)).into(),
            false => Outcome::Skipped,
        };
        self.behaviour.iter().map(|behaviour| (behaviour.label(), outcome(behaviour))).collect()
    }

    fn scan(&self, language: &str, schemas: &Schemas, engine: &impl Engine) -> Result<Scanned, String> {
        let project = self.language.get(language).ok_or_else(|| format!("there is no [language.{language}]"))?;
        let scratch = scratch(project.files.iter().map(|(name, text)| (name.as_str(), text.as_str())))?;

        let call = Call::try_from("scan . --out out".to_owned())?;
        let output = engine.run(&call, scratch.path())?;
        exits(&output, 0)?;
        let read = |document: Document| document.read(&call, &output, scratch.path(), schemas);
        Ok(Scanned { report: read(Document::Report)?, callgraph: read(Document::Callgraph)? })
    }
}

impl Behaviour {
    pub fn label(&self) -> Label<'_> {
        Label { name: &self.name, checks: &self.checks }
    }

    fn check(&self, Scanned { report, callgraph }: &Scanned) -> Result<(), String> {
        // A function that was never seen has no entry either, and must not pass for pure.
        let mut names = callgraph.as_object().into_iter().flat_map(|functions| functions.keys());
        let name = names.find(|name| name.rsplit([':', '.']).next() == Some(&self.name));
        let name = name.ok_or("the sidecar lacks the function")?;
        let entry = report["functions"].as_array().into_iter().flatten().find(|entry| entry["fn"] == **name);
        let entry = entry.unwrap_or(&Value::Null);

        let mut found: BTreeSet<String> = serde_json::from_value(entry["inferred"].clone()).unwrap_or_default();
        let hedged = self.or_unknown && found.remove("Unknown");
        if found != self.effects && !(hedged && found.is_subset(&self.effects)) {
            return Err(format!("it has {found:?}, not {:?}", self.effects));
        }
        self.entry.iter().try_for_each(|pattern| pattern.check(entry))?;
        self.report.iter().try_for_each(|pattern| pattern.check(report))
    }
}
