//! The verbs about dependencies.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::{Cargo, DiffFormat, Style};

#[derive(Debug, Subcommand)]
pub enum Supply {
    /// What the code reaches through each dependency, and what runs at build time
    Deps {
        /// List each line of this dependency that performs an effect
        name: Option<String>,
        #[command(flatten)]
        style: Style,
        #[command(flatten)]
        cargo: Cargo,
    },
    /// Everything that a crate can do, found by building it in a sandbox
    Vet(Vet),
}

#[derive(Debug, Args)]
pub struct Vet {
    /// NAME or NAME@VERSION in the registry, or a package's folder
    #[arg(value_name = "CRATE")]
    pub subject: String,
    /// Only what changed since this version, or since the package in this folder
    #[arg(long, value_name = "VERSION")]
    pub from: Option<String>,
    /// Only what this module reaches, and what runs without being called
    #[arg(long, value_name = "SCOPE")]
    pub module: Option<String>,
    /// Hold the crate to this policy
    #[arg(long, value_name = "FILE")]
    pub policy: Option<PathBuf>,
    /// Features to turn on, separated by commas or spaces
    #[arg(short = 'F', long)]
    pub features: Vec<String>,
    /// Turn on every feature
    #[arg(long)]
    pub all_features: bool,
    /// Leave the default features off
    #[arg(long)]
    pub no_default_features: bool,
    /// Use only the crates that cargo has already
    #[arg(long)]
    pub offline: bool,
    /// Stop each build after this long, and give a partial ledger
    #[arg(long, visible_alias = "timeout", value_name = "SECONDS", default_value_t = 600)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    pub deadline: u64,
    /// Stop a build that uses more memory than this
    #[arg(long, value_name = "MIB", default_value_t = 8192, conflicts_with = "no_sandbox")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    pub max_memory: u64,
    /// Stop a build whose files take more room than this
    #[arg(long, value_name = "MIB", default_value_t = 8192, conflicts_with = "no_sandbox")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    pub max_disk: u64,
    /// Let build scripts and macros do all that you can
    #[arg(long)]
    pub no_sandbox: bool,
    /// How to print the ledger
    #[arg(long, value_enum, conflicts_with = "json")]
    pub format: Option<DiffFormat>,
    #[command(flatten)]
    pub style: Style,
}
