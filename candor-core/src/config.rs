//! `.candor/config`, and the variables that override it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::lines::{MOST_FAULTS, SourceLine, Word, lines};
use crate::{Effect, EffectSet, LineError, Mark, ReasonClass, Scope, VERSION, suggest};

/// Names for sets of reason classes, which a policy may use in `Unknown[...]`.
pub type Aliases = BTreeMap<String, Vec<ReasonClass>>;

/// A project's settings.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Config {
    /// The policy file.
    pub policy: Option<PathBuf>,
    /// The baseline: a report file or a prefix.
    pub baseline: Option<PathBuf>,
    /// Reports to chain, or directories of them.
    pub deps: Vec<PathBuf>,
    /// The user's own effect rules.
    pub rules: Option<PathBuf>,
    /// Whether a new `Unknown` fails the guard.
    pub unknown_ratchet: bool,
    /// The effects that a function may gain with only a note from the guard.
    pub noted_gains: EffectSet,
    /// Whether a scope that matches nothing is only a warning.
    pub allow_unmatched: bool,
    /// The functions that must take a capability for each of their effects.
    pub strict: Option<Scope>,
    /// The functions that may not reach for ambient authority.
    pub no_ambient: Option<Scope>,
    /// Whether a scan lists the destinations that derive from parameters.
    pub taint: bool,
    /// Whether no trait is taken to be pure when its impl cannot be seen.
    pub paranoid: bool,
    /// Whether the graph keeps every instance. `graph --instances` sets it, and no key does.
    pub instances: bool,
    /// Whether the Stop hook hands gained effects back to the agent.
    pub review: bool,
    /// Names for sets of reason classes.
    pub aliases: Aliases,
    /// Hosts that count as `known-partner`.
    pub net_partners: Vec<String>,
    /// Whether each of these packages has users outside the workspace.
    pub libraries: BTreeMap<String, bool>,
    /// The release that scans must run with.
    pub engine: Option<String>,
    /// The builds that gates judge.
    pub builds: Vec<NamedBuild>,
    /// Lines that have no effect, and why.
    pub warnings: Vec<LineError>,
}

/// One way to build the program.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NamedBuild {
    /// What findings and the baseline's files call it.
    pub name: String,
    /// The flags that choose it, which the frontend reads.
    pub flags: String,
    /// The line that lists it.
    pub line: SourceLine,
}

/// A variable with a value that makes no sense.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{variable}: {problem}")]
pub struct VariableError {
    /// The variable's name.
    pub variable: String,
    /// What is wrong with its value.
    pub problem: String,
}

type Setter = fn(&mut Config, &str, &Path) -> Result<(), String>;

/// The keys that a variable can override: `CANDOR_` and the key in capitals, with `_` for `-`.
const SETTINGS: [(&str, Setter); 12] = [
    ("policy", |config, value, base| path(value, base).map(|path| config.policy = Some(path))),
    ("baseline", |config, value, base| path(value, base).map(|path| config.baseline = Some(path))),
    ("rules", |config, value, base| path(value, base).map(|path| config.rules = Some(path))),
    ("deps", |config, value, base| {
        config.deps.extend(path_list(value).map(|path| base.join(path)));
        Ok(())
    }),
    ("unknown-ratchet", |config, value, _| switch(value).map(|on| config.unknown_ratchet = on)),
    ("note-gains", |config, value, _| effects(value).map(|effects| config.noted_gains = effects)),
    ("allow-unmatched", |config, value, _| switch(value).map(|on| config.allow_unmatched = on)),
    ("strict", |config, value, _| mode(value).map(|scope| config.strict = scope)),
    ("no-ambient", |config, value, _| mode(value).map(|scope| config.no_ambient = scope)),
    ("taint", |config, value, _| switch(value).map(|on| config.taint = on)),
    ("paranoid", |config, value, _| switch(value).map(|on| config.paranoid = on)),
    ("review", |config, value, _| switch(value).map(|on| config.review = on)),
];
const PATH_KEYS: [&str; 4] = ["policy", "baseline", "rules", "deps"];
const FILE_ONLY: [&str; 5] = ["build", "library", "unknown-alias", "net-partner", "engine"];
const OTHER_ENGINES: [&str; 5] = ["java", "ts", "swift", "agents", "rust"];

fn path(value: &str, base: &Path) -> Result<PathBuf, String> {
    if value.is_empty() { Err("it needs a path, and is empty".into()) } else { Ok(base.join(value)) }
}

fn path_list(value: &str) -> impl Iterator<Item = &str> {
    // On Windows a colon follows a drive letter.
    let separator = |c: char| c.is_whitespace() || c == ',' || c == if cfg!(windows) { ';' } else { ':' };
    value.split(separator).filter(|path| !path.is_empty())
}

fn switch(value: &str) -> Result<bool, String> {
    match value.to_ascii_lowercase().as_str() {
        "" | "true" | "1" | "yes" => Ok(true),
        "false" | "0" | "no" => Ok(false),
        _ => Err(format!("`{value}` is neither `true` nor `false`")),
    }
}

/// A list of effects, which `false` leaves empty.
fn effects(value: &str) -> Result<EffectSet, String> {
    match switch(value) {
        Ok(true) => return Err("it takes effects, such as `Log`".into()),
        Ok(false) => return Ok(EffectSet::default()),
        Err(_) => {}
    }
    let words = value.split(|c: char| c.is_whitespace() || c == ',').filter(|word| !word.is_empty());
    words.map(|word| word.parse::<Effect>().map(Mark::from).map_err(|error| error.to_string())).collect()
}

/// A mode is a switch, or the scope that it is on for.
fn mode(value: &str) -> Result<Option<Scope>, String> {
    match switch(value) {
        Ok(on) => Ok(on.then(|| Scope::new(""))),
        Err(_) if value.contains(char::is_whitespace) => Err("it takes `true`, `false` or one scope".into()),
        Err(_) => Ok(Some(Scope::new(value))),
    }
}

impl Config {
    /// Reads a config whose relative paths start at `base`.
    pub fn parse(text: &str, base: &Path) -> Result<Config, LineError> {
        let mut config = Config::default();
        let mut seen: BTreeMap<&str, (u32, String)> = BTreeMap::new();
        for line in lines(text)? {
            let words = line.words();
            let Some((key, rest)) = words.split_first() else {
                continue;
            };
            let start = rest.first().map_or(line.text.len(), |word| word.at);
            let value = &line.text[start..];
            let span = if value.is_empty() { key.span() } else { start..line.text.len() };
            let bad = |problem: String| line.error(span.clone(), format!("`{}`: {problem}", key.text), None);
            // A wrong path fails when it is opened, and a right one may hold any character.
            let names_paths = PATH_KEYS.iter().any(|name| name.eq_ignore_ascii_case(key.text));
            if let Some(invisible) = line.invisible(&words).filter(|_| !names_paths) {
                return Err(invisible);
            } else if config.warnings.len() == MOST_FAULTS {
                return Err(line.too_many_faults());
            } else if value.starts_with('=') {
                return Err(bad("a line is `key value`, with no `=`".into()));
            }
            match key.text.to_ascii_lowercase().as_str() {
                "unknown-alias" => config.add_alias(value).unwrap_or_else(|problem| config.warnings.push(bad(problem))),
                "net-partner" => config.net_partners.push(partner(rest).map_err(bad)?),
                "library" => config.add_library(rest).map_err(bad)?,
                "build" => config.add_build(rest, &line).map_err(bad)?,
                "engine" => config.pin_engine(rest).map_err(bad)?,
                name => {
                    let Some(&(name, set)) = SETTINGS.iter().find(|(known, _)| *known == name) else {
                        return Err(unknown_key(&line, *key));
                    };
                    match seen.insert(name, (line.number, value.into())) {
                        Some((number, other)) if name != "deps" && other != value => {
                            return Err(bad(format!("line {number} gives it another value")));
                        }
                        _ => set(&mut config, value, base).map_err(bad)?,
                    }
                }
            }
        }
        Ok(config)
    }

    /// Lets environment variables override the file. Their paths stay as they are.
    pub fn apply_variables(&mut self, variables: &BTreeMap<String, String>) -> Result<(), VariableError> {
        for (key, set) in SETTINGS {
            let variable = format!("CANDOR_{}", key.to_uppercase().replace('-', "_"));
            let Some(value) = variables.get(&variable) else {
                continue;
            };
            let names_paths = PATH_KEYS.contains(&key);
            // A bare key is on, but an empty variable is how scripts say off.
            let value = if value.is_empty() && !names_paths { "false" } else { value };
            if key == "deps" {
                self.deps.clear();
            }
            set(self, value, Path::new("")).map_err(|problem| VariableError { variable, problem })?;
        }
        Ok(())
    }

    /// The pinned release, if this is another one.
    pub fn unmet_engine_pin(&self) -> Option<&str> {
        self.engine.as_deref().filter(|pin| VERSION.strip_prefix("cargo-candor-") != Some(pin))
    }

    fn add_build(&mut self, words: &[Word<'_>], line: &SourceLine) -> Result<(), String> {
        // The name goes into the names of files.
        let is_name = |word: &&Word<'_>| {
            !word.text.starts_with('-') && word.text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        };
        let name =
            words.first().filter(is_name).ok_or("write a name and then its flags, as in `full --all-features`")?;
        if let Some(other) = self.builds.iter().find(|build| build.name.eq_ignore_ascii_case(name.text)) {
            return Err(format!("line {} has a build of this name", other.line.number));
        }
        let flags = line.text[name.span().end..].trim().into();
        self.builds.push(NamedBuild { name: name.text.into(), flags, line: line.clone() });
        Ok(())
    }

    fn add_library(&mut self, words: &[Word<'_>]) -> Result<(), String> {
        let (name, is_open) = match words {
            [name, state] if ["open", "closed"].contains(&state.text) => (name.text, state.text == "open"),
            _ => return Err("write a package and then `open` or `closed`".into()),
        };
        match self.libraries.insert(name.replace('-', "_"), is_open) {
            Some(earlier) if earlier != is_open => Err(format!("`{name}` cannot be both open and closed")),
            _ => Ok(()),
        }
    }

    fn add_alias(&mut self, value: &str) -> Result<(), String> {
        let (name, list) = value.split_once('=').ok_or("write `name = class,class`")?;
        let name = name.trim();
        if name.is_empty() || ReasonClass::expand(name).is_some() {
            return Err(format!("`{name}` cannot be the name of an alias"));
        }
        let mut classes = Vec::new();
        for word in list.split(',').map(str::trim) {
            let unknown = || format!("`{word}` is not a reason class{}", suggest::hint(word, &ReasonClass::WORDS));
            classes.extend(ReasonClass::expand(word).ok_or_else(unknown)?);
        }
        classes.sort_unstable();
        classes.dedup();
        self.aliases.insert(name.into(), classes);
        Ok(())
    }

    fn pin_engine(&mut self, words: &[Word<'_>]) -> Result<(), String> {
        let (qualified, pin) = match words {
            [engine, ..] if OTHER_ENGINES.contains(&engine.text) => return Ok(()),
            [engine, pin] if engine.text == "cargo-candor" => (true, pin.text),
            [pin] => (false, pin.text),
            _ => (false, ""),
        };
        let pin = pin.strip_prefix('v').unwrap_or(pin);
        if pin.split('.').count() != 3 || pin.split('.').any(|part| part.parse::<u32>().is_err()) {
            return Err("write `X.Y.Z` or `cargo-candor X.Y.Z`".into());
        }
        if qualified || self.engine.is_none() {
            self.engine = Some(pin.into());
        }
        Ok(())
    }
}

fn partner(words: &[Word<'_>]) -> Result<String, String> {
    match words {
        [host] => crate::surface::host::extract(host.text).map(String::from),
        _ => None,
    }
    .ok_or_else(|| "it takes one host, such as `api.example.com`".into())
}

fn unknown_key(line: &SourceLine, key: Word<'_>) -> LineError {
    let keys: Vec<&str> = SETTINGS.iter().map(|(key, _)| *key).chain(FILE_ONLY).collect();
    let is_rule = key.text.parse::<Effect>().is_ok()
        || line.words().get(1).is_some_and(|kind| ["crate", "path", "symbol"].contains(&kind.text));
    let help = if is_rule {
        "this looks like a rules file: name it in CANDOR_RULES".into()
    } else {
        suggest::advice(key.text, &keys)
    };
    line.error(key.span(), format!("`{}` is not a config key", key.text), help)
}
