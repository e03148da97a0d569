//! The command line.

mod compare;
mod enforce;
mod help;
mod integrate;
mod look;
mod supply;

use std::ffi::OsString;
use std::path::PathBuf;

use candor_core::ReasonClass;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};

pub use compare::*;
pub use enforce::*;
pub use integrate::*;
pub use look::*;
pub use supply::*;

/// What every function really does: network, files, database, subprocess, environment, clock
#[derive(Debug, Parser)]
#[command(
    name = "cargo-candor",
    bin_name = "cargo candor",
    version = format!("{} (spec {})", env!("CARGO_PKG_VERSION"), candor_core::SPEC),
    propagate_version = true,
)]
struct Cli {
    #[command(subcommand)]
    verb: Verb,
    /// Print the guide for coding agents
    #[arg(long)]
    agents: bool,
}

#[derive(Debug, Subcommand)]
pub enum Verb {
    #[command(flatten)]
    Look(Look),
    #[command(flatten)]
    Compare(Compare),
    #[command(flatten)]
    Enforce(Enforce),
    #[command(flatten)]
    Advise(Advise),
    #[command(flatten)]
    Supply(Supply),
    #[command(flatten)]
    Integrate(Integrate),
}

#[derive(Debug, Args)]
pub struct Classes {
    /// Only these reason classes, separated by commas; also `dynamic` and `*`
    #[arg(long, value_name = "CLASSES", default_value = "*", value_parser = parse_classes)]
    pub class: ::std::vec::Vec<ReasonClass>,
}

fn parse_classes(list: &str) -> Result<Vec<ReasonClass>, String> {
    let unknown = |word| format!("`{word}` is none of {}", ReasonClass::WORDS.join(", "));
    let classes = list.split(',').map(|word| ReasonClass::expand(word).ok_or_else(|| unknown(word)));
    Ok(classes.collect::<Result<Vec<_>, _>>()?.concat())
}

#[derive(Debug, Args)]
pub struct Query {
    #[command(flatten)]
    pub style: Style,
    #[command(flatten)]
    pub source: Source,
}

#[derive(Clone, Copy, Debug, Args)]
pub struct Style {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// Cut each list of a text answer after this many items; 0 for no limit
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Args)]
pub struct Source {
    /// Read these reports, from any engine, and build nothing: a file, a prefix or a project
    #[arg(long, value_name = "LOCATOR", conflicts_with_all = ["graph", "Cargo"])]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    pub program: Program,
}

#[derive(Clone, Debug, Args)]
pub struct Program {
    /// Analyse this call graph, from any frontend, instead of Rust code
    #[arg(long, value_name = "FILE", conflicts_with = "Cargo")]
    pub graph: Option<PathBuf>,
    #[command(flatten)]
    pub cargo: Cargo,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Args)]
#[command(next_help_heading = "What to build (as for cargo)")]
pub struct Cargo {
    /// Only this package [default: every member of the workspace]
    #[arg(short, long, value_name = "SPEC")]
    pub package: Vec<String>,
    /// Every member of the workspace
    #[arg(long)]
    pub workspace: bool,
    /// Leave out this package
    #[arg(long, value_name = "SPEC")]
    pub exclude: Vec<String>,
    /// Features to turn on, separated by commas or spaces
    #[arg(short = 'F', long)]
    pub features: Vec<String>,
    /// Turn on every feature
    #[arg(long)]
    pub all_features: bool,
    /// Leave the default features off
    #[arg(long)]
    pub no_default_features: bool,
    /// Analyse the build for this platform
    #[arg(long, value_name = "TRIPLE")]
    pub target: Option<String>,
    /// Tests, examples and benchmarks too
    #[arg(long, alias = "include-tests")]
    pub all_targets: bool,
    /// Use this profile's `cfg`s [default: release]
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
    /// The project's Cargo.toml
    #[arg(long, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
    /// Fail if Cargo.lock would change
    #[arg(long)]
    pub locked: bool,
    /// Keep cargo off the network
    #[arg(long)]
    pub offline: bool,
}

impl Cargo {
    /// The flags that choose the same build again, from the workspace's root.
    pub fn selection(&self) -> Vec<String> {
        let valued = [
            ("--package", &self.package[..]),
            ("--exclude", &self.exclude),
            ("--features", &self.features),
            ("--target", self.target.as_slice()),
            ("--profile", self.profile.as_slice()),
        ];
        let switches = [
            ("--workspace", self.workspace),
            ("--all-features", self.all_features),
            ("--no-default-features", self.no_default_features),
            ("--all-targets", self.all_targets),
        ];
        let valued = valued.into_iter().flat_map(|(flag, values)| values.iter().flat_map(move |value| [flag, value]));
        valued.chain(switches.into_iter().filter_map(|(flag, on)| on.then_some(flag))).map(String::from).collect()
    }
}

/// The arguments with the verb first. Cargo passes its subcommand's name, which is dropped.
pub fn words() -> Vec<OsString> {
    let mut words: Vec<OsString> = std::env::args_os().skip(1).collect();
    if words.first().is_some_and(|word| word == "candor") {
        words.remove(0);
    }
    let is_option = |word: &OsString| {
        word.to_str().is_some_and(|w| w.starts_with('-') && !["-h", "--help", "-V", "--version"].contains(&w))
    };
    if words.first().is_none_or(is_option) {
        words.insert(0, "audit".into());
        // Options may come before the verb, as they may for cargo.
        if parse(&words).is_err()
            && let Some(at) = words.iter().skip(1).position(|word| Cli::command().find_subcommand(word).is_some())
        {
            words[0] = words.remove(at + 1);
        }
    }
    let names_prefix = words.iter().any(|word| word.to_string_lossy().split('=').next() == Some("--out"));
    let prefix = std::env::var_os("CANDOR_JSON").filter(|prefix| !prefix.is_empty());
    if let Some(prefix) = prefix.filter(|_| words[0] == "scan" && !names_prefix) {
        words.splice(1..1, ["--out".into(), prefix]);
    }
    words
}

pub fn parse(words: &[OsString]) -> Result<Verb, clap::Error> {
    let program = OsString::from("cargo-candor");
    // Grouping builds every verb a second time, which only the overview needs.
    let wants_overview = words.first().is_some_and(|word| ["-h", "--help", "help"].iter().any(|help| word == help));
    let command = if wants_overview { help::grouped(definition()) } else { definition() };
    let mut matches = command.try_get_matches_from([&program].into_iter().chain(words))?;
    Cli::from_arg_matches_mut(&mut matches).map(|cli| cli.verb)
}

pub fn definition() -> clap::Command {
    Cli::command()
}

#[test]
fn the_definition_is_consistent() {
    Cli::command().debug_assert();
}
