//! What the wrapper stores for each crate that it compiles.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Invocation;
use crate::read::items::Items;
use crate::read::{ir, mir};

/// Names the format of items and MIR. A change to it compiles only the workspace again.
pub const PARTS_FORMAT: &str = env!("CANDOR_MIR_FORMAT");

/// One compilation of one crate.
#[derive(Default, Serialize, Deserialize)]
pub struct Facts {
    pub invocation: Invocation,
    pub modules: Vec<ir::Module>,
    /// Kept for workspace crates. A dependency's are made when they are first needed.
    pub parts: Option<Parts>,
    /// For a workspace crate, each file that the compiler read, with a hash of its contents.
    pub sources: Vec<(PathBuf, u64)>,
    /// The variables that its source reads with `env!` or `option_env!`.
    pub variables_read: Vec<String>,
    /// Why the compiler's output could not be read, if it could not.
    pub unreadable: Option<String>,
    /// A hash of the compiler's list of what it read. Cargo does not mind if that is damaged.
    pub listing: Option<u64>,
    /// Those of `sources` that are only included as data.
    pub data_files: BTreeSet<PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub struct Parts {
    pub format: String,
    pub items: Items,
    pub mir: mir::Crate,
}

impl Facts {
    /// The root file, the modules' files and those that `include!` takes, whatever their extension.
    pub fn code_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.sources.iter().map(|(file, _)| file).filter(|file| !self.data_files.contains(*file))
    }

    pub fn has_current_format(&self) -> bool {
        self.parts.as_ref().is_none_or(|parts| parts.format == PARTS_FORMAT)
    }

    /// Where the facts of the crate with this `.rmeta` file lie.
    pub fn path(metadata: &Path) -> PathBuf {
        metadata.with_extension("facts")
    }
}
