//! The verbs that ask what the code does.

use std::path::PathBuf;

use candor_core::{Access, Mark};
use clap::{Args, Subcommand, ValueEnum};

use super::{Classes, Program, Query, Source};

const FUNCTION_HELP: &str = "A function's path with no crate name, such as infra::fetch, or part of one";
const EFFECT_HELP: &str = "Net, Db, Fs, Exec, Env, Clock, Ipc, Llm, Log, Rand, Clipboard or Unknown";

#[derive(Debug, Subcommand)]
pub enum Look {
    /// The project's profile on one screen (the default)
    Audit {
        /// List every function, with its location
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        query: Query,
    },
    /// What a function does
    Show {
        #[arg(value_name = "FN", help = FUNCTION_HELP)]
        function: String,
        #[command(flatten)]
        query: Query,
    },
    /// The functions that have an effect, or Unknown
    Where {
        #[arg(help = EFFECT_HELP)]
        effect: String,
        #[command(flatten)]
        query: Query,
    },
    /// Every line that performs an effect, with the API called
    Sites {
        #[arg(help = EFFECT_HELP)]
        effect: Mark,
        /// Only this module, type or package
        scope: Option<String>,
        #[command(flatten)]
        query: Query,
    },
    /// Who calls a function, which may be a dependency's or std's
    Callers {
        #[arg(value_name = "FN", help = FUNCTION_HELP)]
        function: String,
        #[command(flatten)]
        query: Query,
    },
    /// Why a function or a route has its effects, as call chains with lines
    Explain {
        #[arg(value_name = "FN", help = FUNCTION_HELP)]
        function: String,
        /// Only this effect, with more chains
        effect: Option<Mark>,
        #[command(flatten)]
        drawing: Drawing,
        #[command(flatten)]
        query: Query,
    },
    /// A shortest chain from a function to a source of an effect
    Path {
        #[arg(value_name = "FN", help = FUNCTION_HELP)]
        function: String,
        #[arg(help = EFFECT_HELP)]
        effect: Mark,
        #[command(flatten)]
        query: Query,
    },
    /// The callers and entry points that a change to a function reaches
    Impact {
        #[arg(value_name = "FN", help = FUNCTION_HELP)]
        function: String,
        #[command(flatten)]
        query: Query,
    },
    /// The effects of each top-level module
    Map {
        #[command(flatten)]
        drawing: Drawing,
        #[command(flatten)]
        query: Query,
    },
    /// What each endpoint of a web service reads, writes and calls
    Routes {
        /// Only these routes, as in /orders or GET:/orders
        scope: Option<String>,
        /// Only those that may read or write this table
        #[arg(long)]
        table: Option<String>,
        /// Only those that may use that table, or any, in this way
        #[arg(long, value_enum)]
        access: Option<TableAccess>,
        /// Only those that may call this host, or one under it
        #[arg(long)]
        host: Option<String>,
        /// Only those that reach this line, or else the function that holds it
        #[arg(long, value_name = "FILE:LINE")]
        at: Option<String>,
        #[command(flatten)]
        query: Query,
    },
    /// The effects that the entry points reach
    Reachable(Query),
    /// Where Unknown arises, widest reach first
    Blindspots {
        #[command(flatten)]
        classes: Classes,
        /// Count the sources by class instead
        #[arg(long)]
        stats: bool,
        #[command(flatten)]
        query: Query,
    },
    /// The paths, commands, hosts and SQL that derive from a parameter
    Risk {
        /// Only this module, type or package
        scope: Option<String>,
        #[command(flatten)]
        query: Query,
    },
    /// Write one page to browse: a heat map, search, call chains, findings and changes
    Html(Html),
    /// Print the call graph as JSON, in the form that --graph reads
    Graph {
        /// Keep every instance that the workspace reaches, pure ones too, each with its package and version
        #[arg(long, conflicts_with = "graph")]
        instances: bool,
        /// Accepted for uniformity: the output is always JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        program: Program,
    },
}

#[derive(Clone, Copy, Debug, ValueEnum, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TableAccess {
    Read,
    Write,
}

impl From<TableAccess> for Access {
    fn from(access: TableAccess) -> Access {
        match access {
            TableAccess::Read => Access::Read,
            TableAccess::Write => Access::Write,
        }
    }
}

#[derive(Clone, Copy, Debug, Args)]
pub struct Drawing {
    /// Print text, or a diagram for Mermaid or Graphviz
    #[arg(long, value_enum, default_value_t, conflicts_with = "json")]
    pub format: DrawingFormat,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum DrawingFormat {
    #[default]
    Text,
    Mermaid,
    Dot,
}

#[derive(Debug, Args)]
pub struct Html {
    /// Where to write the page; `-` for standard output [default: .candor/report.html]
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Show this policy's findings [default: the project's, if it has one]
    #[arg(long, value_name = "FILE")]
    pub policy: Option<PathBuf>,
    /// Show the changes since this baseline [default: the project's, if it has one]
    #[arg(long, value_name = "PREFIX")]
    pub baseline: Option<PathBuf>,
    /// Show the changes since this git revision instead
    #[arg(long, value_name = "REV", conflicts_with_all = ["baseline", "report", "graph"])]
    pub against: Option<String>,
    /// Quote no line of source
    #[arg(long)]
    pub no_source: bool,
    /// Print the file written as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub source: Source,
}
