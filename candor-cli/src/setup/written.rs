//! The files that candor writes whole, and the record by which it tells them from a user's edits.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Step, read};
use crate::failure::Failure;
use crate::files::{self, tidy};

const RECORD: &str = ".candor/installed.json";
const STAMP: &str = concat!("Written by candor ", env!("CARGO_PKG_VERSION"), ".");

pub struct Template {
    file: &'static str,
    text: &'static str,
    remark: &'static str,
    /// Whether it belongs at the top of the repository, which may lie above the workspace.
    is_for_repository: bool,
}

pub const COMMAND: Template = Template {
    file: ".claude/commands/candor.md",
    text: include_str!("templates/command.md"),
    remark: "the /candor command",
    is_for_repository: false,
};

pub const WORKFLOW: Template = Template {
    file: ".github/workflows/candor.yml",
    text: include_str!("templates/workflow.yml"),
    remark: "set the repository variable CANDOR_GIT to candor's git address",
    is_for_repository: true,
};

/// What `init` installed. It is committed, so that `update` works in any clone.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    #[serde(skip)]
    root: PathBuf,
    /// The flags that choose the build, which every installed command repeats.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    build: Vec<String>,
    /// A hash of each file as it was written.
    files: BTreeMap<String, String>,
    /// What a later release has added.
    #[serde(flatten)]
    others: BTreeMap<String, serde_json::Value>,
}

impl Record {
    pub fn load(root: &Path) -> Result<Record, Failure> {
        let path = root.join(RECORD);
        let record = read(&path)?.map(|text| serde_json::from_str(text.trim_start_matches('\u{feff}'))).transpose();
        let record: Option<Record> = record.map_err(|error| {
            Failure::message(format!(
                "cannot read {}: {error}. Restore it from git, or delete it",
                tidy(&path).display()
            ))
        })?;
        Ok(Record { root: root.into(), ..record.unwrap_or_default() })
    }

    pub fn save(&self) -> Result<(), Failure> {
        let (path, new) = (self.root.join(RECORD), serde_json::json!(self));
        let is_same = serde_json::json!(Record::load(&self.root)?) == new;
        if is_same { Ok(()) } else { files::write_json(&path, &new) }
    }

    /// With no flags, the build stays the one that was chosen before.
    pub fn select(&mut self, flags: Vec<String>) {
        if !flags.is_empty() {
            self.build = flags;
        }
    }

    pub fn selection(&self) -> impl Iterator<Item = &str> {
        self.build.iter().map(String::as_str)
    }

    /// A verb's command line, for a shell.
    pub fn command(&self, verb: &str) -> String {
        format!("cargo candor {verb}{}", self.flags())
    }

    fn flags(&self) -> String {
        self.selection().filter_map(|word| shlex::try_quote(word).ok()).map(|word| format!(" {word}")).collect()
    }

    /// Writes the file if there is none.
    pub fn install(&mut self, template: &Template) -> Result<Vec<Step>, Failure> {
        let (path, new) = self.render(template);
        let old = read(&path)?;
        if old.as_deref().is_some_and(|old| hash(old) != hash(&new)) {
            let is_ours = self.files.contains_key(template.file);
            let remark = if is_ours { "see `cargo candor update`" } else { "yours; move it away to get candor's" };
            return Ok(vec![Step::keep(path, remark)]);
        }
        self.files.insert(template.file.into(), hash(&new));
        Ok(vec![Step::write(path, old.as_deref(), old.clone().unwrap_or(new), template.remark)])
    }

    /// Rewrites the file if it is ours and out of date. An edited one is first copied aside.
    pub fn refresh(&mut self, template: &Template) -> Result<Vec<Step>, Failure> {
        let (path, new) = self.render(template);
        let Some(old) = read(&path)? else {
            let gone = Step { verb: "Missing", ..Step::keep(path, "`init` with its flag puts it back") };
            return Ok(Vec::from_iter(self.files.contains_key(template.file).then_some(gone)));
        };
        let Some(written) = self.files.get_mut(template.file) else {
            return Ok(vec![Step::keep(path, "not written by `init`")]);
        };
        let written = std::mem::replace(written, hash(&new));
        if hash(&old) == hash(&new) {
            return Ok(vec![Step::keep(path, template.remark)]);
        }
        if written == hash(&new) && old.contains(STAMP) {
            return Ok(vec![Step::keep(path, "this version, with your edits")]);
        }
        let names = (0..).map(|n| if n == 0 { "bak".into() } else { format!("{n}.bak") });
        let free = names.map(|name| candor_core::store::under(&path, &name)).find(|copy| !copy.exists());
        let copy =
            free.filter(|_| hash(&old) != written).map(|copy| Step::write(copy, None, old.clone(), "your edited copy"));
        Ok(copy.into_iter().chain([Step::write(path, Some(&old), new, template.remark)]).collect())
    }

    fn render(&self, template: &Template) -> (PathBuf, String) {
        let repository = self.root.ancestors().find(|dir| dir.join(".git").exists());
        let top = repository.filter(|_| template.is_for_repository).unwrap_or(&self.root);
        let inside = self.root.strip_prefix(top).ok().filter(|inside| !inside.as_os_str().is_empty());
        // A JSON string is a YAML one too.
        let directory = serde_json::json!(inside.map_or(".".into(), |dir| dir.to_string_lossy().replace('\\', "/")));
        let text = template.text.replace("@STAMP@", STAMP).replace("@DIRECTORY@", &directory.to_string());
        (top.join(template.file), text.replace("@FLAGS@", &self.flags()))
    }
}

/// Git may change line endings, and that is no edit.
fn hash(text: &str) -> String {
    format!("{:016x}", xxh3_64(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").as_bytes()))
}
