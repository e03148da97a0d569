//! How an engine is run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde::Deserialize;

use super::{Error, at, read_toml};

/// One command of a case, in the contract's grammar: `[NAME=value...] VERB ARGS...`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Call {
    pub variables: Vec<(String, String)>,
    pub verb: String,
    /// For `scan`, the first is the program: a graph's file, or a directory of source.
    pub args: Vec<String>,
}

impl TryFrom<String> for Call {
    type Error = &'static str;

    fn try_from(line: String) -> Result<Call, Self::Error> {
        let mut words = line.split_whitespace().peekable();
        let variables = std::iter::from_fn(|| words.next_if(|word| word.contains('='))?.split_once('='));
        let variables = variables.map(|(name, value)| (name.into(), value.into())).collect();
        let verb = words.next().ok_or("a command needs a verb")?.into();
        Ok(Call { variables, verb, args: words.map(String::from).collect() })
    }
}

impl Call {
    /// The program that it scans, if it is a scan.
    pub fn input(&self) -> Option<&str> {
        self.args.first().filter(|_| self.verb == "scan").map(String::as_str)
    }
}

/// Something that the cases can be put to.
pub trait Engine: Sync {
    /// What it can do.
    fn commands(&self) -> &Commands;

    fn run(&self, call: &Call, dir: &Path) -> Result<Output, String>;
}

/// An engine's config. Each template is a list of commands, of which the last gives the answer.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Commands {
    /// Whether to run the cases of EXT requirements.
    #[serde(default)]
    pub extensions: bool,
    /// The language of the source that it scans.
    pub language: Option<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    #[serde(default)]
    source: Vec<String>,
    #[serde(default)]
    graph: Vec<String>,
    #[serde(default)]
    query: Vec<String>,
    #[serde(skip)]
    here: PathBuf,
}

impl Commands {
    pub fn load(path: &Path) -> Result<Commands, Error> {
        let commands = read_toml(path)?;
        let file = std::path::absolute(path).map_err(at(path))?;
        Ok(Commands { here: file.parent().unwrap_or(&file).into(), ..commands })
    }

    pub(super) fn can_run(&self, call: &Call) -> bool {
        !self.template(call).is_empty()
    }

    fn template(&self, call: &Call) -> &[String] {
        match call.input() {
            Some(input) if input.ends_with(".json") => &self.graph,
            Some(_) => &self.source,
            None => &self.query,
        }
    }

    fn execute(&self, line: &str, call: &Call, dir: &Path) -> Result<Output, String> {
        let args = match call.input() {
            Some(_) => call.args[1..].to_vec(),
            None => [std::slice::from_ref(&call.verb), &call.args].concat(),
        };
        let expand = |word: String| match word.as_str() {
            "{args}" => args.clone(),
            _ => vec![
                word.replace("{input}", call.input().unwrap_or_default())
                    .replace("{here}", &self.here.to_string_lossy()),
            ],
        };
        let words: Vec<String> = shlex::split(line).into_iter().flatten().flat_map(expand).collect();
        let (program, args) = words.split_first().ok_or_else(|| format!("`{line}` is not a command"))?;
        let mut command = Command::new(program);
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("CANDOR_")) {
            command.env_remove(name);
        }
        command.env_remove("CARGO_TARGET_DIR").envs(&self.env).envs(call.variables.iter().cloned());
        command.args(args).current_dir(dir).output().map_err(|error| format!("cannot run `{program}`: {error}"))
    }
}

impl Engine for Commands {
    fn commands(&self) -> &Commands {
        self
    }

    fn run(&self, call: &Call, dir: &Path) -> Result<Output, String> {
        let (last, before) = self.template(call).split_last().ok_or("the engine has no such command")?;
        for line in before {
            let output = self.execute(line, call, dir)?;
            if !output.status.success() {
                return Ok(output);
            }
        }
        self.execute(last, call, dir)
    }
}
