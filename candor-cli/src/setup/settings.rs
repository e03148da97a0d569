//! candor's entries in Claude Code's settings. The rest of each file is kept as it was typed.
//!
//! The entries only start the binary, so one that exists is current, and may hold the user's own changes.

use std::path::Path;

use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use jsonc_parser::{ParseOptions, json};
use serde_json::Value;

use super::written::Record;
use super::{Step, read};
use crate::failure::Failure;
use crate::files::tidy;

struct Entry {
    file: &'static str,
    remark: &'static str,
    /// What the file must be like to take it.
    shape: &'static str,
    is_in: fn(&Value) -> bool,
}

const HOOK: Entry = Entry {
    file: ".claude/settings.json",
    remark: "the Stop hook; CANDOR_REVIEW=1 adds a self-review",
    shape: "an object, with at most one object `hooks`, with at most one list `Stop`",
    is_in: |settings| {
        let groups = settings["hooks"]["Stop"].as_array().into_iter().flatten();
        let mut hooks = groups.filter_map(|group| group["hooks"].as_array()).flatten();
        hooks.any(|hook| {
            let words = [&hook["command"]].into_iter().chain(hook["args"].as_array().into_iter().flatten());
            let line = words.filter_map(Value::as_str).collect::<Vec<_>>().join(" ");
            line.replace(['"', '\''], "").replace(".exe", "").contains("candor hook")
        })
    },
};

const SERVER: Entry = Entry {
    file: ".mcp.json",
    remark: "the MCP server",
    shape: "an object, with at most one object `mcpServers`",
    is_in: |settings| settings["mcpServers"].get("candor").is_some(),
};

pub fn hook(root: &Path, record: &Record) -> Result<Step, Failure> {
    let command = record.command("hook");
    HOOK.add(root, |settings| {
        let stop = settings.object_value_or_create("hooks")?.array_value_or_create("Stop")?;
        stop.append(json!({ "hooks": [{ "type": "command", "command": command }] }));
        Some(())
    })
}

pub fn server(root: &Path, record: &Record) -> Result<Step, Failure> {
    let words = ["candor", "mcp"].into_iter().chain(record.selection());
    let arguments = CstInputValue::Array(words.map(CstInputValue::from).collect());
    SERVER.add(root, |settings| {
        let server = json!({ "type": "stdio", "command": "cargo", "args": arguments });
        settings.object_value_or_create("mcpServers")?.append("candor", server);
        Some(())
    })
}

/// The entries that the project has.
pub fn installed(root: &Path) -> Result<Vec<Step>, Failure> {
    let mut steps = Vec::new();
    for entry in [HOOK, SERVER] {
        let path = root.join(entry.file);
        // A file that never names candor is none of our business, whatever state it is in.
        let text = read(&path)?.filter(|text| text.contains("candor"));
        if (entry.is_in)(&parse(&path, &text.unwrap_or_default())?) {
            steps.push(Step::keep(path, entry.remark));
        }
    }
    Ok(steps)
}

impl Entry {
    fn add(&self, root: &Path, insert: impl FnOnce(CstObject) -> Option<()>) -> Result<Step, Failure> {
        let path = root.join(self.file);
        let old = read(&path)?;
        let text = old.as_deref().unwrap_or_default();
        if (self.is_in)(&parse(&path, text)?) {
            return Ok(Step::keep(path, self.remark));
        }
        let (mark, json) = text.split_at(text.len() - text.trim_start_matches('\u{feff}').len());
        let edit = || {
            let json = if json.trim().is_empty() { "{}\n" } else { json };
            let tree = CstRootNode::parse(json, &ParseOptions::default()).ok()?;
            insert(tree.object_value()?)?;
            // With a repeated key, readers take the last, and the entry may have gone into the first.
            Some(format!("{mark}{tree}")).filter(|new| parse(&path, new).is_ok_and(|new| (self.is_in)(&new)))
        };
        let new = edit().ok_or_else(|| refusal(&path, &format!("it must be {}", self.shape)))?;
        Ok(Step::write(path, old.as_deref(), new, self.remark))
    }
}

/// Claude Code reads strict JSON, so a file with a comment or a trailing comma is refused too.
fn parse(path: &Path, text: &str) -> Result<Value, Failure> {
    let text = text.trim_start_matches('\u{feff}');
    if text.trim().is_empty() {
        return Ok(Value::Null);
    }
    serde_json::from_str(text).map_err(|error| refusal(path, &format!("it is not valid JSON: {error}")))
}

fn refusal(path: &Path, problem: &str) -> Failure {
    Failure::message(format!(
        "cannot use {}: {problem}. Nothing was changed; fix it and run this again",
        tidy(path).display()
    ))
}
