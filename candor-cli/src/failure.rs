//! Every way in which a command can fail to answer. All of them exit 2.

use std::io;
use std::path::PathBuf;

use candor_core::LineError;
use candor_core::config::VariableError;
use candor_core::gate::Refusal;
use candor_core::query::QueryError;
use candor_core::store::LoadError;

use crate::output::{self, Page};
use crate::render::snippet;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Usage(#[from] clap::Error),
    #[error("{0}")]
    Message(String),
    /// Faults in a policy or a config.
    #[error("{}", errors.iter().map(|error| format!("{file}, {error}")).collect::<Vec<_>>().join("\n"))]
    Lines { file: String, errors: Vec<LineError> },
    #[error("cannot write {}: {error}", path.display())]
    Write { path: PathBuf, error: io::Error },
    #[error(transparent)]
    Query(#[from] QueryError),
    #[error(transparent)]
    Variable(#[from] VariableError),
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The frontend's message, which may hold the compiler's.
    #[error("{0}")]
    Build(String),
    /// Cargo's and the compiler's errors.
    #[error("{0}")]
    Compile(String),
}

/// A file that is no policy at all has a fault on every line.
const FAULTS_SHOWN: usize = 10;

impl From<LoadError> for Failure {
    fn from(error: LoadError) -> Failure {
        match error {
            LoadError::Config { path, error } => {
                Failure::Lines { file: path.display().to_string(), errors: vec![error] }
            }
            other => Failure::Message(other.to_string()),
        }
    }
}

impl Failure {
    pub fn message(text: impl Into<String>) -> Failure {
        Failure::Message(text.into())
    }

    pub fn print(&self) {
        match self {
            Failure::Usage(error) => drop(error.print()),
            Failure::Build(text) | Failure::Compile(text) => anstream::eprintln!("{}", text.trim_end()),
            Failure::Lines { file, errors } => {
                let mut page = Page::new(Some(FAULTS_SHOWN));
                errors.iter().take(FAULTS_SHOWN).for_each(|error| page.styled(&snippet::error(file, error)));
                if errors.len() > FAULTS_SHOWN {
                    page.line(format!("and {} more", errors.len() - FAULTS_SHOWN));
                }
                page.print_aside();
            }
            other => output::error(other),
        }
    }

    pub fn refusal(&self) -> Refusal {
        match self {
            Failure::Refused(refusal) => refusal.clone(),
            other => Refusal::new(anstream::adapter::strip_str(&other.to_string()).to_string().trim()),
        }
    }
}
