//! From the text of a report file to its envelopes and entries.

use std::fmt;

use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqDeserializer, StrDeserializer};
use serde::de::{DeserializeSeed, MapAccess, SeqAccess, Visitor};

use super::{Entry, Report, Text};
use crate::GraphError;
use crate::json::{self, Fault};

/// The text of one report file and, if it is wanted and exists, of its sidecar.
#[derive(Clone, Copy, Debug)]
pub struct ReportText<'a> {
    /// What to call it in messages.
    pub source: &'a str,
    /// A report, an array of reports, or a bare array of entries.
    pub report: &'a str,
    /// The call-graph sidecar.
    pub callgraph: Option<&'a str>,
}

/// Why reports could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReportError {
    /// A file is not JSON, or a key in it has the wrong shape.
    #[error("{file} is corrupt at {place}: {problem}")]
    Corrupt {
        /// The file.
        file: String,
        /// The path to the fault, such as `functions[3].inferred`.
        place: String,
        /// What is wrong there.
        problem: String,
    },
    /// The reports are past the limits of a graph.
    #[error(transparent)]
    Graph(#[from] GraphError),
}

impl Fault {
    pub(super) fn in_report(self, source: &str) -> ReportError {
        ReportError::Corrupt { file: source.into(), place: self.place, problem: self.problem }
    }

    pub(super) fn in_sidecar_of(self, source: &str) -> ReportError {
        self.in_report(&format!("{}.callgraph.json", source.trim_end_matches(".json")))
    }
}

impl<'a> ReportText<'a> {
    /// The reports in the text: one, unless it is the array that a workspace's scan prints.
    pub fn parse(&self) -> Result<Vec<Report<'a>>, ReportError> {
        let text = self.report;
        let parsed = if self.is_array() {
            let bare = |functions| vec![Report { functions, ..Report::default() }];
            json::parse(text).map(bare).or_else(|as_entries| {
                // Whichever reading gets inside the first item is the one that was meant.
                let is_of_reports = as_entries.place == "[0]";
                json::parse(text)
                    .map_err(|fault| if is_of_reports && fault.place != "[0]" { fault } else { as_entries })
            })
        } else {
            json::parse(text).map(|report| vec![report])
        };
        parsed.map_err(|fault| fault.in_report(self.source))
    }

    pub(super) fn is_array(&self) -> bool {
        json::without_bom(self.report).trim_start().starts_with('[')
    }

    /// Reads a single report, and hands its entries to `take` instead of keeping them.
    pub(super) fn stream(&self, mut take: impl FnMut(Entry<'a>)) -> Result<Report<'a>, ReportError> {
        json::parse_with(self.report, &mut Envelope(&mut take)).map_err(|fault| fault.in_report(self.source))
    }
}

/// Reads a report with its `functions` diverted.
struct Envelope<'t, 'de>(&'t mut dyn FnMut(Entry<'de>));

impl<'de> json::Reading<'de> for Envelope<'_, 'de> {
    type Value = Report<'de>;

    fn read<D: serde::Deserializer<'de>>(&mut self, input: D) -> Result<Report<'de>, D::Error> {
        input.deserialize_map(Envelope(self.0))
    }
}

impl<'de> Visitor<'de> for Envelope<'_, 'de> {
    type Value = Report<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a report")
    }

    fn visit_map<A: MapAccess<'de>>(self, keys: A) -> Result<Report<'de>, A::Error> {
        Report::deserialize(MapAccessDeserializer::new(Diverted { keys, take: self.0, at_functions: false }))
    }
}

struct Diverted<'t, 'de, A> {
    keys: A,
    take: &'t mut dyn FnMut(Entry<'de>),
    at_functions: bool,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Diverted<'_, 'de, A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, A::Error> {
        let key = self.keys.next_key::<Text<'de>>()?;
        self.at_functions = key.as_deref() == Some("functions");
        key.map(|key| seed.deserialize(StrDeserializer::new(&key))).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        if !self.at_functions {
            return self.keys.next_value_seed(seed);
        }
        self.keys.next_value_seed(Entries(self.take))?;
        seed.deserialize(SeqDeserializer::new(std::iter::empty::<()>()))
    }
}

struct Entries<'t, 'de>(&'t mut dyn FnMut(Entry<'de>));

impl<'de> DeserializeSeed<'de> for Entries<'_, 'de> {
    type Value = ();

    fn deserialize<D: serde::Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Entries<'_, 'de> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array of entries")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while let Some(entry) = entries.next_element()? {
            self.0(entry);
        }
        Ok(())
    }
}
