//! `cargo candor`: arguments in, answers out. How an answer is computed is `candor-core`'s business.

mod args;
mod builds;
mod commands;
mod failure;
mod features;
mod files;
mod frontend;
mod judging;
mod live;
mod mcp;
mod output;
mod project;
mod quote;
mod render;
mod revision;
mod setup;
mod sinks;

use std::process::ExitCode;

use candor_core::gate::Outcome;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::fmt::time::Uptime;

use crate::failure::Failure;
use crate::sinks::Sinks;

fn main() -> ExitCode {
    if let Some(code) = frontend::run_if_wrapper() {
        return code;
    }
    if std::env::var_os("CANDOR_TIMING").is_some() {
        tracing_subscriber::fmt()
            .with_span_events(FmtSpan::CLOSE)
            .with_timer(Uptime::default())
            .with_writer(std::io::stderr)
            .init();
    }
    let words = args::words();
    let mut sinks = Sinks::new(&words);
    let outcome = run(&words, &mut sinks).unwrap_or_else(|failure| {
        failure.print();
        sinks.refuse(&failure.refusal());
        Outcome::Undecided
    });
    ExitCode::from(match outcome {
        Outcome::Passed => 0,
        Outcome::Violated => 1,
        // Claude Code takes a hook's exit 2 as an order to go on working.
        Outcome::Undecided if words[0] == "hook" => 1,
        Outcome::Undecided => 2,
    })
}

fn run(words: &[std::ffi::OsString], sinks: &mut Sinks) -> Result<Outcome, Failure> {
    if words.iter().take_while(|word| *word != "--").any(|word| word == "--agents") {
        return commands::print_guide().map(|()| Outcome::Passed);
    }
    match args::parse(words) {
        Err(help) if !help.use_stderr() => {
            // A closed pipe is the reader's choice.
            help.print().ok();
            Ok(Outcome::Passed)
        }
        parsed => {
            sinks.arm()?;
            commands::run(parsed?, sinks)
        }
    }
}
