//! The tables that SQL reads and writes.

#[cfg(feature = "sql")]
mod harmless;
#[cfg(feature = "sql")]
mod parse;
#[cfg(feature = "sql")]
mod pieces;
#[cfg(all(test, feature = "sql"))]
mod tests;
#[cfg(feature = "sql")]
mod visit;

use std::collections::BTreeSet;

/// What some statements do to tables. Names are in lower case, with `.` after a schema.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tables {
    pub(crate) reads: BTreeSet<String>,
    pub(crate) writes: BTreeSet<String>,
    /// Why there may be more. It never quotes the SQL, which may hold a secret.
    pub(crate) opaque: Option<&'static str>,
}

#[cfg(feature = "sql")]
impl Tables {
    fn add(&mut self, other: Tables) {
        self.reads.extend(other.reads);
        self.writes.extend(other.writes);
        self.opaque = self.opaque.or(other.opaque);
    }
}

#[cfg(feature = "sql")]
pub(crate) fn tables(sql: &str) -> Tables {
    if sql.contains(crate::Site::PIECE) { pieces::tables(sql) } else { parse::tables(sql) }
}

#[cfg(not(feature = "sql"))]
pub(crate) fn tables(_sql: &str) -> Tables {
    Tables { opaque: Some("SQL, which this build cannot parse"), ..Tables::default() }
}
