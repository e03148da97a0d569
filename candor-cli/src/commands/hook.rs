//! Claude Code's Stop hook: a receipt for the user when Rust changed, and a review for the agent.

use std::collections::BTreeSet;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use candor_core::store;
use serde::{Deserialize, Serialize};

use super::review::Review;
use crate::args::Cargo;
use crate::failure::Failure;
use crate::live::{self, Held};
use crate::project::Project;
use crate::{files, output};

/// What the hook remembers between runs. It is no part of the repository.
const STATE: &str = ".candor/state";

/// The part of Claude Code's input that matters here.
#[derive(Default, Deserialize)]
struct Payload {
    cwd: Option<PathBuf>,
    /// Whether the agent is only still working because a Stop hook told it to.
    stop_hook_active: Option<bool>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Reply {
    /// For the user.
    #[serde(skip_serializing_if = "Option::is_none")]
    system_message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    decision: Option<&'static str>,
    /// For the agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Memory {
    /// The state of the code that the user last heard of.
    shown: String,
    /// The gains that the agent has been given.
    reviewed: BTreeSet<String>,
}

pub fn run(cargo: Cargo) -> Result<(), Failure> {
    let payload = read_payload()?;
    let named = cargo.manifest_path.as_deref().and_then(|manifest| Some(files::resolve(manifest).parent()?.into()));
    let Some(dir) = named.or_else(|| project_dir(&payload)) else {
        return Ok(());
    };
    let root = live::workspace_root(&dir)?;
    let (state, _lock) = open_state(&root)?;
    let before = recall(&state);
    let (mut memory, mut reply) = (before.clone(), Reply::default());

    let held = Project::of_cargo(cargo, Some(&root)).and_then(Held::load).and_then(|mut held| {
        // The receipt is of one build, and a review of all.
        if held.project.config.review {
            held.load_other_builds()?;
        }
        Ok(held)
    });
    let mut message = held.as_ref().map_or_else(live::failed_receipt, |held| held.receipt().to_string());
    memory.shown = code_state(&root, held.as_ref().ok());
    if let Ok(held) = &held {
        let review = Review { held, last_reviewed: state.join("reviewed") };
        // Blocking a stop that a hook already put off is how loops begin. The gains keep until the next turn.
        let is_due = held.project.config.review && payload.stop_hook_active != Some(true);
        match if is_due { review.run(&mut memory.reviewed) } else { review.begin().map(|()| None) } {
            Ok(reason) => (reply.decision, reply.reason) = (reason.is_some().then_some("block"), reason),
            Err(failure) => message += &format!("\ncandor could not review the change: {}", failure.refusal().reason),
        }
    }
    if memory == before {
        return Ok(());
    }
    // A review that cannot be remembered would be given again, so this comes first.
    files::write_json(&state.join("hook.json"), &memory)?;
    reply.system_message = Some(message);
    output::text(serde_json::json!(reply).to_string() + "\n")
}

/// Takes today's code as known, so that the hook is silent until it changes.
pub fn start_from(held: &Held) -> Result<(), Failure> {
    let (state, _lock) = open_state(&held.loaded.root)?;
    let memory = recall(&state);
    if !memory.shown.is_empty() {
        return Ok(());
    }
    files::write_json(&state.join("hook.json"), &Memory { shown: code_state(&held.loaded.root, Some(held)), ..memory })
}

fn read_payload() -> Result<Payload, Failure> {
    let bad = |error: &dyn std::fmt::Display| {
        Failure::message(format!("the hook expects Claude Code's Stop payload, as JSON on standard input: {error}"))
    };
    let text = if io::stdin().is_terminal() { Ok(String::new()) } else { io::read_to_string(io::stdin()) };
    match text.map_err(|error| bad(&error))?.trim_start_matches('\u{feff}').trim() {
        "" => Ok(Payload::default()),
        text => serde_json::from_str(text).map_err(|error| bad(&error)),
    }
}

/// The payload's directory follows the agent into a worktree, and also into other people's code.
/// So it comes first only where candor has been set up.
fn project_dir(payload: &Payload) -> Option<PathBuf> {
    let (agents, sessions) = (payload.cwd.as_deref(), env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from));
    let here = env::current_dir().ok().filter(|_| agents.is_none() && sessions.is_none());
    let nearest = |start: Option<&Path>, marks: &[&str]| {
        let start = start?.canonicalize().ok()?;
        start.ancestors().find(|dir| marks.iter().all(|mark| dir.join(mark).exists())).map(Path::to_path_buf)
    };
    let is_inside = |dir: &PathBuf| sessions.as_deref().is_none_or(|session| dir.starts_with(files::resolve(session)));
    nearest(agents, &["Cargo.toml", ".candor"])
        .or_else(|| nearest(sessions.as_deref().or(here.as_deref()), &["Cargo.toml"]))
        .or_else(|| nearest(agents, &["Cargo.toml"]).filter(is_inside))
}

/// The state's folder, with a lock that keeps other sessions' hooks out.
fn open_state(root: &Path) -> Result<(PathBuf, fs::File), Failure> {
    let state = root.join(STATE);
    if !state.join(".gitignore").exists() {
        files::write(&state.join(".gitignore"), "*\n")?;
    }
    let path = state.join("lock");
    let lock = fs::File::create(&path).and_then(|file| file.lock().map(|()| file));
    Ok((state, lock.map_err(|error| Failure::Write { path, error })?))
}

fn recall(state: &Path) -> Memory {
    store::read(&state.join("hook.json")).ok().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}

/// Text that changes when the Rust does, whether or not it compiles.
fn code_state(root: &Path, held: Option<&Held>) -> String {
    let files = live::fingerprint(live::rust_files(root).chain([root.join("Cargo.lock")]));
    format!("{files:016x} {}", held.map(|held| held.receipt().to_string()).unwrap_or_default())
}
