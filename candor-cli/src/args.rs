//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use candor_core::{Mark, ReasonClass, schema};
use clap::builder::PossibleValuesParser;
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};

const AFTER_HELP: &str = "\
Options of most verbs (see `cargo candor VERB --help`):
  --json              print JSON
  --limit <N>         cut each list after N items
  --report <LOCATOR>  read existing reports, and build nothing
  --policy <FILE>     the policy, for the verbs that use one
  and cargo's own: -p, --features, --target, --manifest-path, ...

Examples:
  cargo candor                       the project's profile
  cargo candor explain main Net      why `main` touches the network
  cargo candor sites Exec            every line that runs a program
  cargo candor policy                check .candor/policy
  cargo candor guard --against main  fail on effects gained since `main`

Exit codes: 0 passed, 1 a violation, 2 could not judge.";

/// What every function really does: network, files, database, subprocess, environment, clock
#[derive(Debug, Parser)]
#[command(
    name = "cargo-candor",
    bin_name = "cargo candor",
    version = format!("{} (spec {})", env!("CARGO_PKG_VERSION"), candor_core::SPEC),
    propagate_version = true,
    after_help = AFTER_HELP,
)]
struct Cli {
    #[command(subcommand)]
    verb: Verb,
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
    /// Print the JSON Schema of a file or an answer, or with no name list the names
    Schema {
        #[arg(value_parser = PossibleValuesParser::new(schema::names()))]
        name: Option<String>,
    },
}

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
pub struct PolicyQuery {
    /// The policy [default: CANDOR_POLICY, the config's `policy`, else .candor/policy]
    #[arg(long, value_name = "FILE")]
    pub policy: Option<PathBuf>,
    #[command(flatten)]
    pub query: Query,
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

#[derive(Debug, Args)]
pub struct Source {
    /// Read these reports, from any engine, and build nothing: a file, a prefix or a project
    #[arg(long, value_name = "LOCATOR", conflicts_with_all = ["graph", "Cargo"])]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    pub program: Program,
}

#[derive(Debug, Args)]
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
    Cli::try_parse_from([&program].into_iter().chain(words)).map(|cli| cli.verb)
}

#[test]
fn the_definition_is_consistent() {
    Cli::command().debug_assert();
}
