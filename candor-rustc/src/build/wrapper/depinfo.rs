//! Reads the `.d` file in which rustc lists what a compilation read.

use std::path::{Path, PathBuf};

use crate::error::{At, Error};
use crate::unit::Invocation;

#[derive(Default)]
pub struct DepInfo {
    pub files: Vec<PathBuf>,
    /// Variables read by `env!` and `option_env!`.
    pub variables: Vec<String>,
}

impl Invocation {
    /// Adds the variables that the source reads, to compile it again with, and to keep out of the output.
    pub fn keep_variables(&mut self, read: &DepInfo) {
        let missing = read.variables.iter().filter(|name| self.variable(name).is_none());
        let values: Vec<_> = missing.filter_map(|name| Some((name.clone(), std::env::var(name).ok()?))).collect();
        self.variables.extend(values);
    }

    pub fn listing(&self) -> Result<DepInfo, Error> {
        let path = self.listing_path();
        DepInfo::read(&path, &self.directory).at(&path)
    }
}

impl DepInfo {
    /// Relative paths in the file start at `directory`.
    pub fn read(path: &Path, directory: &Path) -> std::io::Result<Self> {
        let mut info = Self::default();
        for line in std::fs::read_to_string(path)?.lines() {
            if let Some(variable) = line.strip_prefix("# env-dep:") {
                info.variables.extend(variable.split('=').next().map(String::from));
            } else if let Some(file) = line.strip_suffix(':').filter(|_| !line.starts_with('#')) {
                // Each input is also a rule of its own, which saves splitting a list.
                info.files.push(directory.join(file.replace("\\ ", " ")));
            }
        }
        Ok(info)
    }
}
