//! The verbs that put candor at hand.

use candor_core::{EffectSet, Mark, schema};
use clap::Arg;
use clap::builder::PossibleValuesParser;
use clap_complete::Shell;

use super::{hook, watch};
use crate::args::{self, Cargo, Integrate};
use crate::failure::Failure;
use crate::live::{self, Held};
use crate::output::{self, Page};
use crate::project::Project;
use crate::{mcp, setup};

pub fn run(verb: Integrate) -> Result<(), Failure> {
    match verb {
        Integrate::Init(args) => setup::init(args),
        Integrate::Update { manifest_path } => setup::update(Cargo { manifest_path, ..Cargo::default() }),
        Integrate::Watch { policy, limit, cargo } => watch::run(&cargo, policy.as_deref(), limit),
        Integrate::Mcp(source) => mcp::serve(source),
        Integrate::Receipt { json, cargo } => receipt(json, cargo),
        Integrate::Hook(cargo) => hook::run(cargo),
        Integrate::Completions { shell } => output::text(completions(shell)),
        Integrate::Schema { name } => match name.as_deref().and_then(schema::get) {
            Some(schema) => output::json(&schema),
            None => output::text(schema::names().map(|name| format!("{name}\n")).collect::<String>()),
        },
    }
}

pub fn print_guide() -> Result<(), Failure> {
    let (name, version, spec) = (env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"), candor_core::SPEC);
    let guide = include_str!("../../AGENTS.md");
    output::text(format!(
        "<!-- {name} {version} · spec {spec} · this guide describes the installed binary -->\n{guide}"
    ))
}

fn completions(shell: Shell) -> String {
    let offer_effects = |arg: Arg| match arg.get_id().as_str() {
        "effect" => arg.value_parser(PossibleValuesParser::new(EffectSet::ALL.iter().map(Mark::name))),
        _ => arg,
    };
    // clap_complete's bash script completes nothing after the verb if the command's name has a hyphen.
    let name = if shell == Shell::Bash { "cargo_candor" } else { "cargo-candor" };
    let mut command = args::definition().name(name).mut_subcommands(|verb| verb.mut_args(offer_effects));
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, name, &mut script);
    String::from_utf8_lossy(&script).replace(" cargo_candor\n", " cargo-candor\n")
}

fn receipt(json: bool, cargo: Cargo) -> Result<(), Failure> {
    let held = Project::of_cargo(cargo, None).and_then(Held::load);
    if json {
        return output::json(&held?.receipt());
    }
    // A status line that shows this output must not be left with its last good one.
    let mut page = Page::new(None);
    page.line(held.as_ref().map_or_else(live::failed_receipt, |held| held.receipt().to_string()));
    page.print().and(held.map(drop))
}
