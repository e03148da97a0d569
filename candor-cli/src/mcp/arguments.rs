//! The arguments of tools. Models guess at them, so whatever has one clear meaning is accepted.

use std::path::PathBuf;

use candor_core::{EffectSet, Mark};
use rmcp::model::JsonObject;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::tools::Tool;
use crate::args::TableAccess;
use crate::failure::Failure;

/// Other words for each argument.
const SYNONYMS: [(&str, &[&str]); 10] = [
    ("function", &["fn", "func", "name", "functionname", "symbol", "target", "query"]),
    ("effect", &["effects", "kind", "name", "query"]),
    ("scope", &["module", "in", "function", "fn"]),
    ("against", &["rev", "revision", "ref", "since", "base"]),
    ("policy", &["file", "path"]),
    ("route", &["scope", "path", "endpoint"]),
    ("host", &["domain", "url"]),
    ("at", &["line", "loc", "location"]),
    ("offset", &["cursor", "skip", "start", "next", "nextoffset"]),
    ("limit", &["max", "count"]),
];

const EFFECT_SYNONYMS: [(&str, &[&str]); 9] = [
    ("Net", &["network", "http"]),
    ("Fs", &["file", "files", "filesystem", "disk"]),
    ("Db", &["database", "sql"]),
    ("Exec", &["process", "subprocess", "command"]),
    ("Env", &["environment"]),
    ("Clock", &["time"]),
    ("Rand", &["random", "randomness"]),
    ("Log", &["logging"]),
    ("Unknown", &["unresolved"]),
];

const PAGING: [&str; 2] = ["offset", "limit"];

/// The arguments of all tools. Each tool takes some of them.
#[derive(Default, Deserialize, JsonSchema)]
pub struct Arguments {
    /// A function's path with no crate name, such as `infra::fetch` or `Disk::put`. Part of a name also works.
    #[schemars(with = "String")]
    function: Option<String>,
    #[schemars(with = "Mark", description = "An effect, or Unknown.")]
    pub effect: Option<Mark>,
    /// Only this module, type or function, such as `infra::http`.
    #[schemars(with = "String")]
    pub scope: Option<String>,
    /// A method and the start of a path, such as `GET:/orders`, or just `/orders`.
    #[schemars(with = "String")]
    pub route: Option<String>,
    /// A table that the route reads or writes.
    #[schemars(with = "String")]
    pub table: Option<String>,
    /// How it uses that table, or with no `table` any.
    #[schemars(with = "TableAccess")]
    pub access: Option<TableAccess>,
    /// A host that the route calls, or a domain above it.
    #[schemars(with = "String")]
    pub host: Option<String>,
    /// A line that the route reaches, or whose function it does, such as `src/db.rs:42`.
    #[schemars(with = "String")]
    pub at: Option<String>,
    /// A git revision to compare with, such as `HEAD` or `main`, in place of the baseline.
    #[schemars(with = "String")]
    pub against: Option<String>,
    /// The path of another baseline than the project's own.
    #[schemars(with = "String")]
    pub baseline: Option<PathBuf>,
    /// The path of another policy than the project's own.
    #[schemars(with = "String")]
    pub policy: Option<PathBuf>,
    /// Where each list starts. For the next page, pass the answer's `page.nextOffset`.
    #[schemars(with = "usize")]
    pub offset: Option<usize>,
    /// How many items of each list to give; 0 for all. The default is what fits in about 2,000 tokens.
    #[schemars(with = "usize")]
    pub limit: Option<usize>,
}

impl Arguments {
    /// The error says what is wrong, and what the tool takes.
    pub fn read(tool: &Tool, given: JsonObject) -> Result<Arguments, String> {
        let with_usage = |problem| {
            let required = tool.required.iter().map(|name| format!("`{name}` (required)"));
            let optional = tool.optional.iter().chain(&PAGING).map(|name| format!("`{name}`"));
            format!("{problem}. {} takes {}.", tool.name, required.chain(optional).collect::<Vec<_>>().join(", "))
        };
        let mut known = JsonObject::new();
        for (word, value) in given.into_iter().filter(|(_, value)| !is_blank(value)) {
            let name = name_of(tool, &word).ok_or_else(|| with_usage(format!("There is no argument `{word}`")))?;
            let value = tidy(name, value).map_err(with_usage)?;
            if known.insert(name.into(), value.clone()).is_some_and(|other| other != value) {
                return Err(with_usage(format!("`{name}` is given twice")));
            }
        }
        match tool.required.iter().find(|name| !known.contains_key(**name)) {
            Some(name) => Err(with_usage(format!("`{name}` is missing"))),
            None => serde_json::from_value(known.into()).map_err(|error| with_usage(error.to_string())),
        }
    }

    pub fn schema(tool: &Tool) -> JsonObject {
        let settings = schemars::generate::SchemaSettings::draft2020_12().with(|with| with.inline_subschemas = true);
        let all = settings.into_generator().into_root_schema_for::<Arguments>().to_value();
        let mut properties: JsonObject =
            names(tool).map(|name| (name.into(), all["properties"][name].clone())).collect();
        // Validators warn of schemars' own formats.
        properties.values_mut().filter_map(Value::as_object_mut).for_each(|property| drop(property.remove("format")));
        let parts = [("type", json!("object")), ("properties", properties.into()), ("required", json!(tool.required))];
        parts.into_iter().map(|(key, value)| (key.into(), value)).collect()
    }

    pub fn function(&self) -> &str {
        self.function.as_deref().unwrap_or_default()
    }

    pub fn required_effect(&self) -> Result<Mark, Failure> {
        self.effect.ok_or_else(|| Failure::message("`effect` is missing"))
    }
}

fn names(tool: &Tool) -> impl Iterator<Item = &'static str> + Clone {
    tool.required.iter().chain(tool.optional).chain(&PAGING).copied()
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty())
}

fn name_of(tool: &Tool, word: &str) -> Option<&'static str> {
    let word = word.replace(['_', '-'], "").to_lowercase();
    let means = |name: &&str| SYNONYMS.iter().any(|(known, others)| known == name && others.contains(&&*word));
    names(tool).find(|name| *name == word).or_else(|| names(tool).find(means))
}

fn tidy(name: &str, value: Value) -> Result<Value, String> {
    match (name, value) {
        ("offset" | "limit", value) => {
            let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
            let number = number.filter(|number| *number >= 0.0 && number.fract() == 0.0);
            number.map(|number| (number as usize).into()).ok_or(format!("`{name}` must be a whole number, 0 or more"))
        }
        (_, Value::Array(mut one)) if one.len() == 1 => tidy(name, one.remove(0)),
        ("effect", Value::String(word)) => effect(word.trim()).map(Value::from),
        ("function" | "scope", Value::String(path)) => Ok(path.trim().trim_matches('`').trim_end_matches("()").into()),
        ("route", Value::String(route)) => Ok(route.trim().replacen(" /", ":/", 1).into()),
        ("access", Value::String(word)) => Ok(word.trim().to_lowercase().trim_end_matches('s').into()),
        (_, Value::String(text)) => Ok(text.trim().into()),
        _ => Err(format!("`{name}` must be a string")),
    }
}

fn effect(word: &str) -> Result<&'static str, String> {
    let names = || EffectSet::ALL.iter().map(Mark::name);
    let synonym = || EFFECT_SYNONYMS.iter().find(|(_, others)| others.contains(&&*word.to_lowercase()));
    let found = names().find(|name| name.eq_ignore_ascii_case(word)).or_else(|| synonym().map(|(name, _)| *name));
    found.ok_or_else(|| format!("`{word}` is not an effect: use one of {}", names().collect::<Vec<_>>().join(", ")))
}
