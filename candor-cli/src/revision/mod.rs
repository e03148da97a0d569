//! Analyses a git revision as it was, without touching the working tree or the repository.

mod borrowed;
mod checkout;
mod contents;
mod git;
mod launch;
mod manifests;
mod mirror;
mod selection;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use candor_core::GraphBuilder;

pub use checkout::Checkout;
use checkout::{Today, Workspace};
use contents::Contents;
use mirror::normal;

use crate::args::Cargo;
use crate::failure::Failure;
use crate::files::tidy;
use crate::frontend::{self, Built, Sources};
use crate::output;
use crate::project::{Loaded, Project};

const NAMES_IN_MESSAGE: usize = 3;

impl Project {
    /// The project as it was at a git revision, built with today's toolchain and flags.
    pub fn load_revision(&self, current: &Loaded, name: &str) -> Result<(Loaded, Checkout), Failure> {
        let (Some(target_dir), Some(sources)) = (&current.target_dir, &current.sources) else {
            return Err(Failure::message("--against needs a Rust project to build, and reports were named instead"));
        };
        let unreadable = |problem: String| Failure::message(format!("cannot read revision `{name}`: {problem}"));
        let today =
            &Today { dir: &self.dir, root: &current.root, target_dir, cargo_home: cargo_home(&self.dir), sources };
        let contents = Contents::read(&current.root, name).map_err(unreadable)?;
        for missing in &contents.missing {
            // The revision might build without it, and be another program.
            if today.inputs().any(|input| normal(input).starts_with(&missing.path) && input.is_file()) {
                return Err(unreadable(missing.cause.clone()));
            }
        }
        let mut checkout = Checkout::open(contents, target_dir).map_err(|failure| unreadable(failure.to_string()))?;
        let built = loop {
            let Some(workspace) = checkout.complete(today)? else { break None };
            match self.build(&checkout, &workspace, today, current) {
                Ok(built) => break built,
                Err(Failure::Compile(_)) if checkout.allow_more() => {}
                Err(Failure::Message(problem)) => return Err(unreadable(problem)),
                Err(failure) => {
                    // What is missing may be fetched before the next run.
                    checkout.discard()?;
                    return Err(explain(&failure, name, &checkout, &workspace));
                }
            }
        };
        let built = match built {
            Some(built) => built,
            None => {
                output::note(format!("revision `{name}` has none of these packages, so all of their code is new"));
                let graph = GraphBuilder::new().finish().map_err(|error| unreadable(error.to_string()))?;
                Built {
                    graph,
                    traces: Default::default(),
                    root: current.root.clone(),
                    target_dir: None,
                    sources: Some(Sources::default()),
                }
            }
        };
        if let Some(sources) = &built.sources {
            require_old_files(sources, &checkout, today).map_err(unreadable)?;
            note_borrowed_source(sources, name, &checkout);
        }
        Ok((self.solve(built)?, checkout))
    }

    /// Scans the revision, if it has any of the packages that the flags choose.
    fn build(
        &self,
        checkout: &Checkout,
        workspace: &Workspace,
        today: &Today<'_>,
        current: &Loaded,
    ) -> Result<Option<Built>, Failure> {
        let mut launch = launch::launch(checkout, workspace, today).map_err(Failure::Message)?;
        let profile =
            selection::profile(self.cargo.profile.as_deref().unwrap_or("release"), checkout, workspace, today);
        launch.settings.extend(launch::sharing(checkout, workspace, &profile));
        let flags = Cargo {
            manifest_path: Some(checkout.mirror.of(&workspace.root.join(manifests::MANIFEST))),
            // The lockfile may be today's, which the old manifests are free to change.
            locked: false,
            profile: Some(profile),
            target: self.cargo.target.as_deref().map(|target| old_target(target, checkout, today)),
            ..self.cargo.clone()
        };
        let built: Vec<_> = current.analysis.graph().packages().iter().map(|package| package.name.as_str()).collect();
        let Some(flags) = selection::fit(&flags, &built, &launch).map_err(Failure::Compile)? else { return Ok(None) };
        frontend::scan(
            &self.dir,
            &flags,
            &self.config,
            Vec::new(),
            Some((today.target_dir, &launch)),
            self.listener.as_ref(),
        )
        .map(Some)
    }
}

fn cargo_home(dir: &Path) -> PathBuf {
    let named = env::var_os("CARGO_HOME").filter(|home| !home.is_empty());
    normal(&dir.join(named.map_or_else(|| env::home_dir().unwrap_or_default().join(".cargo"), PathBuf::from)))
}

/// A custom target is a file, which cargo would look for where it is started.
fn old_target(target: &str, checkout: &Checkout, today: &Today<'_>) -> String {
    if !target.ends_with(".json") {
        return target.into();
    }
    let file = today.dir.join(target);
    let old = checkout.mirror.of(&file);
    if old.exists() { old } else { file }.display().to_string()
}

/// Refuses a build that reached one of today's files by its full path, if that file has changed.
fn require_old_files(old: &Sources, checkout: &Checkout, today: &Today<'_>) -> Result<(), String> {
    let mirror = &checkout.mirror;
    let inputs = old.files.iter().map(PathBuf::as_path).chain(old.freshness.build_time_inputs());
    for file in inputs.filter(|file| !file.starts_with(today.target_dir)).map(|file| mirror.follow(file)) {
        let is_tracked = || checkout.contents.entries.iter().any(|entry| entry.path == file);
        let has_changed = || file.is_file() && fs::read(&file).ok() != fs::read(mirror.of(&file)).ok();
        if file.starts_with(&mirror.top) && has_changed() && is_tracked() {
            let file = tidy(&file);
            return Err(format!(
                "its build reaches today's {} by a full path; make that path relative",
                file.display()
            ));
        }
    }
    Ok(())
}

/// Says which Rust is the same on both sides only because git does not have it.
fn note_borrowed_source(old: &Sources, name: &str, checkout: &Checkout) {
    let compiled: BTreeSet<_> = old.files.iter().map(|file| normal(file)).collect();
    let is_source = |file: &&Path| file.extension().is_some_and(|end| end == "rs");
    let borrowed = checkout.borrowed().filter(is_source).filter(|file| compiled.contains(&checkout.mirror.of(file)));
    let names: Vec<_> = borrowed.map(|file| tidy(file).display().to_string()).collect();
    if !names.is_empty() {
        let names = some_of(&names, ", ");
        output::note(format!(
            "revision `{name}` is built with today's copy of what this repository does not track: {names}"
        ));
    }
}

/// Cargo's errors, with the revision's files named as git names them, and with what may have caused them.
fn explain(failure: &Failure, name: &str, checkout: &Checkout, workspace: &Workspace) -> Failure {
    let mirror = &checkout.mirror;
    let old_top = format!("{}{}", mirror.of(&mirror.top).display(), std::path::MAIN_SEPARATOR);
    let errors = failure.to_string().replace(&old_top, &format!("{name}:"));
    let errors = errors.replace(&mirror.base.display().to_string(), "");
    let mut text = format!("{}\nerror: revision `{name}` could not be analysed", errors.trim_end());
    for missing in &checkout.contents.missing {
        text += &format!("\nnote: {}", missing.cause);
    }
    if !workspace.left_out.is_empty() {
        text += &format!("\nnote: {}", some_of(&workspace.left_out, "\nnote: "));
    }
    Failure::Build(text)
}

fn some_of(items: &[String], separator: &str) -> String {
    let shown = items[..items.len().min(NAMES_IN_MESSAGE)].join(separator);
    match items.len().saturating_sub(NAMES_IN_MESSAGE) {
        0 => shown,
        more => format!("{shown}, and {more} more"),
    }
}
