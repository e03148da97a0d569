//! The verbs that judge the code, or advise on a policy.

use std::path::PathBuf;

use candor_core::Mark;
use clap::{Args, Subcommand, ValueEnum};

use super::{Classes, Program, Query, Source, Style};

#[derive(Debug, Subcommand)]
pub enum Enforce {
    /// Write the reports, and apply the configured policy and baseline
    Scan(Scan),
    /// Check the code against a policy, and against its own annotations
    Policy {
        /// The policy [default: CANDOR_POLICY, the config's `policy`, else .candor/policy]
        #[arg(conflicts_with = "policy")]
        file: Option<PathBuf>,
        #[command(flatten)]
        gate: PolicyGate,
    },
    /// Check existing reports against a policy
    Gate(PolicyGate),
    /// Fail functions whose effects differ from the capabilities that they take
    Strict(Mode),
    /// Fail each line that reaches for ambient authority
    NoAmbient(Mode),
    /// Fail if the code has gained effects since a baseline or a git revision
    Guard {
        /// The baseline [default: CANDOR_BASELINE, the config's `baseline`, else .candor/baseline]
        #[arg(conflicts_with = "against")]
        prefix: Option<PathBuf>,
        /// Compare with this git revision instead
        #[arg(long, value_name = "REV", conflicts_with_all = ["report", "graph"])]
        against: Option<String>,
        #[command(flatten)]
        verdict: VerdictOutput,
        #[command(flatten)]
        source: Source,
    },
}

#[derive(Debug, Subcommand)]
pub enum Advise {
    /// Which rules would break if a function gained an effect
    Whatif {
        #[arg(value_name = "FN")]
        function: String,
        effect: Mark,
        #[command(flatten)]
        query: PolicyQuery,
    },
    /// Where a denied effect should move
    Fix {
        #[arg(value_name = "FN")]
        function: String,
        effect: Mark,
        #[command(flatten)]
        query: PolicyQuery,
    },
    /// A plan for every violation of a `deny` or `pure` rule
    FixGate {
        /// Exit 1 if there is any, and 2 where the gate could not judge
        #[arg(long)]
        strict: bool,
        #[command(flatten)]
        query: PolicyQuery,
    },
    /// The functions that pass a rule only as far as their calls could be resolved
    Unverified {
        #[command(flatten)]
        classes: Classes,
        /// Exit 1 if there is any, and 2 where the gate could not judge
        #[arg(long)]
        strict: bool,
        #[command(flatten)]
        query: PolicyQuery,
    },
    /// Print a policy as JSON, with its errors
    Parsepolicy {
        file: PathBuf,
        /// Accepted for uniformity: the output is always JSON
        #[arg(long)]
        json: bool,
    },
}

#[derive(Debug, Args)]
pub struct Scan {
    /// The project
    pub dir: Option<PathBuf>,
    /// Write the reports under this prefix [default: .candor/report]
    #[arg(long, value_name = "PREFIX")]
    pub out: Vec<PathBuf>,
    /// Apply this policy [default: CANDOR_POLICY, else the config's `policy`]
    #[arg(long, value_name = "FILE")]
    pub policy: Option<PathBuf>,
    #[command(flatten)]
    pub verdict: VerdictOutput,
    #[command(flatten)]
    pub program: Program,
}

#[derive(Debug, Args)]
pub struct Mode {
    /// The functions to check [default: those that the config names, else all]
    pub scope: Option<String>,
    #[command(flatten)]
    pub verdict: VerdictOutput,
    #[command(flatten)]
    pub program: Program,
}

#[derive(Debug, Args)]
pub struct PolicyGate {
    /// The policy [default: CANDOR_POLICY, the config's `policy`, else .candor/policy]
    #[arg(long, value_name = "FILE")]
    pub policy: Option<PathBuf>,
    #[command(flatten)]
    pub verdict: VerdictOutput,
    #[command(flatten)]
    pub source: Source,
}

#[derive(Debug, Args)]
pub struct VerdictOutput {
    /// Also write the verdict as JSON to this file, or `-` for standard output
    #[arg(long, value_name = "FILE")]
    pub gate_json: Vec<PathBuf>,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t, conflicts_with = "json")]
    pub format: Format,
    #[command(flatten)]
    pub style: Style,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// Source snippets, for a terminal
    #[default]
    Text,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations for GitHub Actions
    Github,
    /// For a pull request comment or a job summary
    Markdown,
}

#[derive(Debug, Args)]
pub struct PolicyQuery {
    /// The policy [default: CANDOR_POLICY, the config's `policy`, else .candor/policy]
    #[arg(long, value_name = "FILE")]
    pub policy: Option<PathBuf>,
    #[command(flatten)]
    pub query: Query,
}
