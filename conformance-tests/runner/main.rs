//! Runs the conformance suite against one engine, and prints the results by requirement.

mod suite;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use suite::{Commands, Suite};

/// Runs the conformance suite against an engine
#[derive(Parser)]
struct Args {
    /// The engine's config, such as conformance-tests/engines/candor.toml
    engine: PathBuf,
    /// Only the cases with this in their name or in a requirement's, such as POL-6
    filter: Option<String>,
}

fn run(args: Args) -> Result<bool, suite::Error> {
    let (engine, mut suite) = (Commands::load(&args.engine)?, Suite::load()?);
    if let Some(filter) = &args.filter {
        suite.retain(|label| label.name.contains(filter) || label.checks.iter().any(|id| id.contains(filter)));
    }
    let results = suite.run(&engine);
    print!("{results}");
    Ok(results.is_pass())
}

fn main() -> ExitCode {
    match run(Args::parse()) {
        Ok(passed) => ExitCode::from(u8::from(!passed)),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}
