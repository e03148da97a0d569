//! The verbs about dependencies.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use candor_core::Scope;
use candor_core::gate::Outcome;
use candor_core::store::Depth;
use candor_core::supply::{self, Dependency, Selection};

use super::answer;
use crate::args::{Cargo, DiffFormat, Style, Supply, Vet};
use crate::failure::Failure;
use crate::frontend::{self, Subject, VetOptions};
use crate::output::{self, Page};
use crate::project::{self, Project};
use crate::render::{self, Render};

pub fn run(verb: Supply) -> Result<Outcome, Failure> {
    match verb {
        Supply::Deps { name, style, cargo } => deps(name.as_deref(), style, cargo).map(|()| Outcome::Passed),
        Supply::Vet(args) => vet(args),
    }
}

fn deps(name: Option<&str>, style: Style, cargo: Cargo) -> Result<(), Failure> {
    let loaded = Project::of_cargo(cargo, None)?.load(Depth::Names)?;
    let inventory = loaded.inventory().ok_or_else(|| Failure::message("`deps` needs a Rust project"))?;
    let (analysis, all) = (&loaded.analysis, &inventory.dependencies);
    let named =
        name.map(|name| Dependency::find(all, name)).transpose().map_err(|it| Failure::message(it.to_string()))?;
    let wanted: BTreeSet<&str> = named.map_or(&all[..], |at| &all[at..=at]).iter().map(|it| it.name.as_str()).collect();
    let stages = frontend::stages(inventory, |package, _| wanted.contains(package))?;
    let supply = supply::Supply::new(analysis, all, &stages);
    match named {
        Some(at) => answer(style, analysis, &render::supply::Quoted { profile: supply.profile(at), loaded: &loaded }),
        // A table that is cut could hide the one row that matters.
        None => answer(Style { limit: style.limit.or(Some(0)), ..style }, analysis, &supply.table()),
    }
}

fn is_folder(word: &str) -> bool {
    word.starts_with('.') || word.contains(['/', '\\']) || Path::new(word).join("Cargo.toml").is_file()
}

fn subject(word: &str) -> Subject {
    match word.split_once('@') {
        _ if is_folder(word) || word == "Cargo.toml" => Subject::Folder(word.into()),
        Some((name, version)) => release(name, version),
        None => Subject::Registry { name: word.into(), version: None },
    }
}

fn release(name: &str, version: &str) -> Subject {
    let version = Some(version.trim_start_matches(['v', '='])).filter(|version| *version != "latest");
    Subject::Registry { name: name.into(), version: version.map(String::from) }
}

fn vet(args: Vet) -> Result<Outcome, Failure> {
    let policy = args.policy.as_deref().map(project::load_policy).transpose()?;
    let options = VetOptions {
        features: args.features,
        all_features: args.all_features,
        no_default_features: args.no_default_features,
        offline: args.offline,
        skip_missing_features: false,
        sandbox: !args.no_sandbox,
        deadline: Duration::from_secs(args.deadline),
        max_memory: args.max_memory,
        max_disk: args.max_disk,
    };
    let survey = frontend::vet(&subject(&args.subject), &options)?;
    let earlier = args.from.as_deref().map(|word| match is_folder(word) || word.contains('@') {
        true => subject(word),
        false => release(&survey.name, word),
    });
    // A feature that is asked for may be new in this version.
    let lenient = VetOptions { skip_missing_features: true, ..options.clone() };
    let earlier = earlier.map(|subject| frontend::vet(&subject, &lenient)).transpose()?;
    let module = args.module.as_deref().map(Scope::new);
    let mut ledger = survey.ledger(Selection { module: module.as_ref(), from: earlier.as_ref() })?;
    ledger.verdict = policy.as_ref().map(|policy| survey.judge(policy, module.as_ref())).transpose()?;
    let mut page = Page::new(args.style.limit);
    match args.format {
        _ if args.style.json => output::json(&ledger)?,
        Some(DiffFormat::Markdown) => render::markdown::ledger(&mut page, &ledger),
        _ => ledger.render(&mut page),
    }
    page.print()?;
    Ok(ledger.outcome())
}
