//! The verbs about dependencies.

use clap::Subcommand;

#[derive(Debug, Subcommand)]
pub enum Supply {}
