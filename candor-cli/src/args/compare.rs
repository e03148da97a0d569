//! The verbs that record a state of the code, or compare two.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};

use super::{Program, Query};

#[derive(Debug, Subcommand)]
pub enum Compare {
    /// Record a baseline to commit
    Snapshot {
        /// Where to write it [default: the config's `baseline`, else .candor/baseline]
        prefix: Option<PathBuf>,
        /// Print the files written as JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        program: Program,
    },
    /// What changed since a baseline or a git revision
    Diff {
        #[command(flatten)]
        sides: Sides,
        /// How to print the changes
        #[arg(long, value_enum, conflicts_with = "json")]
        format: Option<DiffFormat>,
    },
    /// The effects that any function gained
    Gains {
        #[command(flatten)]
        sides: Sides,
        /// Exit 1 if there is any
        #[arg(long)]
        strict: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum DiffFormat {
    Text,
    Markdown,
}

#[derive(Debug, Args)]
pub struct Sides {
    /// A baseline, or the current reports and then a baseline [default: .candor/baseline]
    #[arg(value_name = "REPORTS", num_args = 0..=2, conflicts_with = "against")]
    pub locators: Vec<PathBuf>,
    /// Compare with this git revision instead
    #[arg(long, value_name = "REV", conflicts_with_all = ["report", "graph"])]
    pub against: Option<String>,
    #[command(flatten)]
    pub query: Query,
}
