//! Locations as people read them.

use std::borrow::Cow;
use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

/// A place in a source file, written `file:line:column`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place<'a> {
    /// The file, relative to the workspace root.
    pub file: &'a str,
    /// The line, from 1; 0 when it is not known.
    pub line: u32,
    /// The column, from 1; 0 when it is not known.
    pub column: u32,
}

impl<'a> Place<'a> {
    /// Reads `file`, `file:line` or `file:line:column`.
    pub fn parse(text: &'a str) -> Place<'a> {
        let number = |text: &'a str| {
            let (rest, digits) = text.rsplit_once(':')?;
            Some((rest, digits.parse::<u32>().ok()?))
        };
        match number(text).map(|(rest, last)| (rest, last, number(rest))) {
            Some((_, column, Some((file, line)))) => Place { file, line, column },
            Some((file, line, None)) => Place { file, line, column: 0 },
            None => Place { file: text, line: 0, column: 0 },
        }
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Place { file, line, column } = self;
        match (line, column) {
            (0, _) => f.write_str(file),
            (_, 0) => write!(f, "{file}:{line}"),
            _ => write!(f, "{file}:{line}:{column}"),
        }
    }
}

impl Serialize for Place<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl JsonSchema for Place<'_> {
    fn schema_name() -> Cow<'static, str> {
        "Place".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        String::json_schema(generator)
    }
}
