//! A case: some files, some commands, and what the last command must give.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Output;

use serde::Deserialize;
use serde_json::Value;
use tempfile::TempDir;

use super::pattern::Pattern;
use super::{Call, Engine, Label, Outcome, Schemas, Suite, list};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    name: String,
    checks: Vec<String>,
    /// Set if the case scans source.
    language: Option<String>,
    policy: Option<String>,
    #[serde(default)]
    files: BTreeMap<String, String>,
    #[serde(default)]
    before: Vec<Call>,
    run: Call,
    #[serde(default)]
    exit: i32,
    says: Option<String>,
    /// A file of `files` that must be left as it was.
    keeps: Option<String>,
    #[serde(default)]
    expect: BTreeMap<Document, Pattern>,
}

/// A JSON document that a command gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Document {
    Stdout,
    /// The one report under the prefix `out`.
    Report,
    Callgraph,
    /// `verdict.json`.
    Verdict,
    /// `.candor/report.refused.json`.
    Refused,
}

impl Case {
    pub fn label(&self) -> Label<'_> {
        Label { name: &self.name, checks: &self.checks }
    }

    pub fn run(&self, suite: &Suite, engine: &impl Engine) -> Outcome {
        let commands = engine.commands();
        let applies = (commands.extensions || !self.label().is_extension())
            && (self.language.is_none() || self.language == commands.language)
            && self.before.iter().chain([&self.run]).all(|call| commands.can_run(call));
        if applies { self.attempt(suite, engine).into() } else { Outcome::Skipped }
    }

    fn attempt(&self, suite: &Suite, engine: &impl Engine) -> Result<(), String> {
        let policy = self.policy.iter().map(|text| ("policy", text.as_str()));
        let scratch = scratch(self.files.iter().map(|(name, text)| (name.as_str(), text.as_str())).chain(policy))?;
        let dir = scratch.path();
        for input in &suite.inputs {
            fs::copy(input, dir.join(input.file_name().unwrap_or_default())).map_err(|error| error.to_string())?;
        }
        for call in &self.before {
            exits(&engine.run(call, dir)?, 0)?;
        }
        let output = engine.run(&self.run, dir)?;
        exits(&output, self.exit)?;
        let said = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes)).concat();
        if let Some(words) = self.says.as_ref().filter(|words| !said.contains(*words)) {
            return Err(format!("the output lacks `{words}`"));
        }
        if let Some(name) = &self.keeps
            && fs::read_to_string(dir.join(name)).ok().as_ref() != self.files.get(name)
        {
            return Err(format!("`{name}` was changed"));
        }
        self.expect.iter().try_for_each(|(document, pattern)| {
            pattern.check(&document.read(&self.run, &output, dir, &suite.schemas)?)
        })
    }
}

impl Document {
    /// Reads it, and holds it to its schema.
    pub fn read(self, call: &Call, output: &Output, dir: &Path, schemas: &Schemas) -> Result<Value, String> {
        let file = |path: &Path| {
            fs::read(dir.join(path))
                .map_err(|error| format!("{}: {error}", path.strip_prefix(dir).unwrap_or(path).display()))
        };
        let (schema, bytes) = match self {
            Document::Stdout => (schema_of(call), output.stdout.clone()),
            Document::Report => ("report", file(&report_path(dir)?)?),
            Document::Callgraph => ("callgraph", file(&report_path(dir)?.with_extension("callgraph.json"))?),
            Document::Verdict => ("verdict", file("verdict.json".as_ref())?),
            Document::Refused => ("refused", file(".candor/report.refused.json".as_ref())?),
        };
        let value = serde_json::from_slice(&bytes).map_err(|error| format!("{self:?} is not JSON: {error}"))?;
        schemas.validate(schema, &value).map(|()| value)
    }
}

/// The schema of what a command prints.
fn schema_of(call: &Call) -> &str {
    let has = |word| call.args.iter().any(|arg| arg == word);
    match call.verb.as_str() {
        "scan" if has("--json") => "report",
        "scan" | "gate" => "verdict",
        "blindspots" if has("--stats") => "blindspots-stats",
        verb => verb,
    }
}

fn report_path(dir: &Path) -> Result<std::path::PathBuf, String> {
    let mut paths = list(dir).map_err(|error| error.to_string())?;
    paths.retain(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        matches!(name.split('.').collect::<Vec<_>>()[..], ["out", _, _, "json"])
    });
    let [path] = paths.try_into().map_err(|_| "there is not exactly one out.PACKAGE.ENGINE.json")?;
    Ok(path)
}

/// A new directory that holds these files.
pub fn scratch<'a>(files: impl Iterator<Item = (&'a str, &'a str)>) -> Result<TempDir, String> {
    let fill = || -> std::io::Result<TempDir> {
        let dir = tempfile::Builder::new().prefix("case").tempdir()?;
        for (name, text) in files {
            let path = dir.path().join(name);
            fs::create_dir_all(path.parent().unwrap_or(dir.path()))?;
            fs::write(path, text)?;
        }
        Ok(dir)
    };
    fill().map_err(|error| format!("cannot make a directory for the case: {error}"))
}

pub fn exits(output: &Output, expected: i32) -> Result<(), String> {
    if output.status.code() == Some(expected) {
        return Ok(());
    }
    let said = String::from_utf8_lossy(&output.stderr);
    Err(format!("{}, not {expected}. {}", output.status, said.lines().next().unwrap_or_default()))
}
