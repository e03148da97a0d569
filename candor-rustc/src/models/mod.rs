//! Rows that say what a function does, so that its body need not be read.
//!
//! docs/models.md describes the format. The built-in rows are in `rows/`.

#[cfg(test)]
mod audit;
mod parse;
mod pattern;
mod routing;
mod row;
mod table;
#[cfg(test)]
mod tests;

pub use pattern::glob;
pub use routing::{Addition, HTTP_METHODS, Method, Placing, Role, Wrapping};
pub use row::{Action, Destination, Operation, Row};
pub use table::Models;

use crate::error::Error;

macro_rules! built_in {
    ($($name:literal)*) => { &[$((concat!($name, ".rules"), include_str!(concat!("rows/", $name, ".rules")))),*] };
}

const BUILT_IN: &[(&str, &str)] = built_in!("std" "c" "processor" "windows" "libraries" "system" "runtimes" "plumbing" "network" "frameworks" "cloud" "databases" "ambient" "releases");

impl Models {
    /// The built-in rows, and the user's if given as a file's name and text.
    pub fn new(users: Option<(&str, &str)>) -> Result<Self, Error> {
        let mut models = Self::default();
        for (file, text) in BUILT_IN {
            parse::rows(&mut models, file, text, false)?;
        }
        if let Some((file, text)) = users {
            parse::rows(&mut models, file, text, true)?;
        }
        Ok(models)
    }
}
