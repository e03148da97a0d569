//! Why a scan can fail.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// A reason that there is no answer. Its text is complete, and says what to do where we know.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Cargo could not read or build the project. The text is cargo's and the compiler's own.
    #[error("{output}\n{advice}")]
    Build {
        /// What cargo and the compiler printed.
        output: String,
        /// How to tell whose fault it is.
        advice: String,
    },
    /// The compiler is not one that we can read.
    #[error("{0}")]
    Toolchain(String),
    /// The compiler's output for a crate is missing or could not be read.
    #[error("cannot read the compiler's output for `{name}`: {why}")]
    Output {
        /// The crate.
        name: String,
        /// What was wrong with it.
        why: String,
    },
    /// A line of a rules file is wrong.
    #[error("{file}:{line}: {why}")]
    Rules {
        /// The rules file.
        file: String,
        /// The line, counted from 1.
        line: usize,
        /// What is wrong with it.
        why: String,
    },
    /// An annotation is misspelt, or is about nothing.
    #[error("{file}:{line}: {why}")]
    Annotation {
        /// The source file.
        file: String,
        /// The line, counted from 1.
        line: usize,
        /// What is wrong with it.
        why: String,
    },
    /// A library that is said to be open or closed is no package of the workspace.
    #[error("the config has `library {0}`, but the workspace has no package of that name")]
    NoSuchLibrary(String),
    /// A crate cannot be vetted as it was named.
    #[error("{0}")]
    Subject(String),
    /// A crate cannot be vetted safely here.
    #[error("there is no sandbox to build in: {0}")]
    NoSandbox(String),
    /// A file could not be read or written, or a program could not be started.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file or program.
        path: PathBuf,
        /// The system's reason.
        source: std::io::Error,
    },
    /// The linked graph was not well formed, which is a fault in candor.
    #[error(transparent)]
    Graph(#[from] candor_core::GraphError),
}

/// Names the file in an I/O error.
pub trait At<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T, Error>;
}

impl<T> At<T> for std::io::Result<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T, Error> {
        self.map_err(|source| Error::Io { path: path.as_ref().to_owned(), source })
    }
}

/// A line of compiler output that stops us from reading the file.
#[derive(Debug, thiserror::Error, Serialize, Deserialize)]
#[error("{0}")]
pub struct Unreadable(pub String);

impl Unreadable {
    pub fn new(line: usize, why: &str, text: &str) -> Self {
        let quoted: String = text.chars().take(80).collect();
        Self(format!("line {line}: {why}{}{quoted}", if quoted.is_empty() { "" } else { ": " }))
    }
}
