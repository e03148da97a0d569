//! The verbs that put candor at hand: in a project, an agent, a terminal or a shell.

use std::path::PathBuf;

use candor_core::schema;
use clap::builder::PossibleValuesParser;
use clap::{Args, Subcommand};
use clap_complete::Shell;

use super::{Cargo, Source};

#[derive(Debug, Subcommand)]
pub enum Integrate {
    /// Set a project up with a baseline and a starter policy
    #[command(after_help = "Example:\n  cargo candor init --claude --github")]
    Init(Init),
    /// Refresh what `init` installed to this version; the policy and baseline stay
    Update {
        /// The project's Cargo.toml
        #[arg(long, value_name = "PATH")]
        manifest_path: Option<PathBuf>,
    },
    /// Rescan on every save, and print what changed and whether the policy holds
    Watch {
        /// The policy [default: CANDOR_POLICY, the config's `policy`, else .candor/policy]
        #[arg(long, value_name = "FILE")]
        policy: Option<PathBuf>,
        /// Cut each list after this many items; 0 for no limit
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
        #[command(flatten)]
        cargo: Cargo,
    },
    /// Answer a coding agent over the Model Context Protocol, on standard input and output
    #[command(after_help = "Example:\n  claude mcp add candor -- cargo candor mcp")]
    Mcp(Source),
    /// The project's profile in one line, with a hash of its sources
    Receipt {
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        cargo: Cargo,
    },
    /// Claude Code's Stop hook, which `init --claude` installs
    Hook(Cargo),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(cargo candor completions bash)")]
    Completions { shell: Shell },
    /// Print the JSON Schema of a file or an answer, or with no name list the names
    Schema {
        #[arg(value_parser = PossibleValuesParser::new(schema::names()))]
        name: Option<String>,
    },
}

#[derive(Debug, Args)]
pub struct Init {
    /// Also add the Stop hook, the /candor command and the MCP server to Claude Code
    #[arg(long)]
    pub claude: bool,
    /// Also add a GitHub Actions workflow
    #[arg(long)]
    pub github: bool,
    #[command(flatten)]
    pub cargo: Cargo,
}
