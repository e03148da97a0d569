//! The verbs that ask what the code does.

use candor_core::Mark;
use clap::Subcommand;

use super::{Classes, Program, Query};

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
        #[arg(value_name = "FN")]
        function: String,
        #[command(flatten)]
        query: Query,
    },
    /// The functions that have an effect, or Unknown
    Where {
        effect: String,
        #[command(flatten)]
        query: Query,
    },
    /// Every line that performs an effect, with the API called
    Sites {
        effect: Mark,
        scope: Option<String>,
        #[command(flatten)]
        query: Query,
    },
    /// Who calls a function, which may be a dependency's or std's
    Callers {
        #[arg(value_name = "FN")]
        function: String,
        #[command(flatten)]
        query: Query,
    },
    /// Why a function has its effects, as call chains with lines
    Explain {
        #[arg(value_name = "FN")]
        function: String,
        effect: Option<Mark>,
        #[command(flatten)]
        query: Query,
    },
    /// A shortest chain from a function to a source of an effect
    Path {
        #[arg(value_name = "FN")]
        function: String,
        effect: Mark,
        #[command(flatten)]
        query: Query,
    },
    /// The callers and entry points that a change to a function reaches
    Impact {
        #[arg(value_name = "FN")]
        function: String,
        #[command(flatten)]
        query: Query,
    },
    /// The effects of each top-level module
    Map(Query),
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
        scope: Option<String>,
        #[command(flatten)]
        query: Query,
    },
    /// Print the call graph as JSON, in the form that --graph reads
    Graph {
        /// Accepted for uniformity: the output is always JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        program: Program,
    },
}
