//! Effect lists as reports hold them.

use std::borrow::Cow;
use std::fmt;

use schemars::JsonSchema;
use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Serialize};

use super::{EffectSet, Mark};
use crate::report::Text;

/// An [`EffectSet`], plus any effects of another engine that this one does not know.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct EffectList {
    /// The effects of our vocabulary.
    pub known: EffectSet,
    /// Other names, sorted.
    pub foreign: Vec<String>,
}

/// Answers have a row or a column for each effect, so their number may not grow with a report.
const MOST_FOREIGN: usize = 256;

impl EffectList {
    /// Whether the list holds nothing, not even `Unknown`.
    pub fn is_empty(&self) -> bool {
        self.known.is_empty() && self.foreign.is_empty()
    }

    /// All the names, sorted.
    pub fn names(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self.known.iter().map(Mark::name).collect();
        names.extend(self.foreign.iter().map(String::as_str));
        names.sort_unstable();
        names
    }

    /// Whether the list holds this name.
    pub fn has(&self, name: &str) -> bool {
        match Mark::from_name(name) {
            Some(mark) => self.known.contains(mark),
            None => self.foreign.iter().any(|other| other == name),
        }
    }

    /// What this list has and `other` lacks.
    pub fn without(&self, other: &EffectList) -> EffectList {
        let foreign = self.foreign.iter().filter(|name| !other.foreign.contains(name));
        EffectList { known: self.known - other.known, foreign: foreign.cloned().collect() }
    }

    /// Adds all that `other` has.
    pub fn merge(&mut self, other: &EffectList) {
        self.known |= other.known;
        other.foreign.iter().for_each(|name| self.insert(name));
    }

    pub(crate) fn check_length(&self) -> Result<(), String> {
        if self.foreign.len() > MOST_FOREIGN {
            return Err(format!("more than the limit of {MOST_FOREIGN} effects are not of this release's vocabulary"));
        }
        Ok(())
    }

    fn insert(&mut self, name: &str) {
        if let Some(mark) = Mark::from_name(name) {
            self.known.insert(mark);
        } else if let Err(at) = self.foreign.binary_search_by(|other| other.as_str().cmp(name)) {
            self.foreign.insert(at, name.to_owned());
        }
    }
}

impl From<EffectSet> for EffectList {
    fn from(known: EffectSet) -> EffectList {
        EffectList { known, foreign: Vec::new() }
    }
}

/// The names, separated by spaces.
impl fmt::Display for EffectList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.names().join(" "))
    }
}

impl Serialize for EffectList {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.foreign.is_empty() { self.known.serialize(serializer) } else { self.names().serialize(serializer) }
    }
}

impl<'de> Deserialize<'de> for EffectList {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Names;
        impl<'de> Visitor<'de> for Names {
            type Value = EffectList;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an array of effect names")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut names: A) -> Result<EffectList, A::Error> {
                let mut list = EffectList::default();
                while let Some(name) = names.next_element::<Text<'de>>()? {
                    list.insert(&name);
                    list.check_length().map_err(serde::de::Error::custom)?;
                }
                Ok(list)
            }
        }
        deserializer.deserialize_seq(Names)
    }
}

impl JsonSchema for EffectList {
    fn schema_name() -> Cow<'static, str> {
        "EffectList".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        Vec::<String>::json_schema(generator)
    }
}
