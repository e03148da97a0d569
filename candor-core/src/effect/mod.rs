//! The effect vocabulary.

mod class;
mod list;
mod set;

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use class::{NetClass, ReasonClass};
pub use list::EffectList;
pub use set::EffectSet;

/// Something a function does to the world outside it. The order is that of the names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub enum Effect {
    /// The system clipboard.
    Clipboard,
    /// Reading wall or monotonic time.
    Clock,
    /// Opening a database, or running a query.
    Db,
    /// Environment variables, arguments and the working directory.
    Env,
    /// Creating or controlling a child process.
    Exec,
    /// Files, directories and their metadata.
    Fs,
    /// Unix sockets and other local channels between processes.
    Ipc,
    /// A request to a model provider. It always comes with `Net`.
    Llm,
    /// A logging or tracing framework.
    Log,
    /// TCP, UDP, DNS and what is built on them.
    Net,
    /// Randomness.
    Rand,
}

pub(crate) const NAMES: [&str; 12] =
    ["Clipboard", "Clock", "Db", "Env", "Exec", "Fs", "Ipc", "Llm", "Log", "Net", "Rand", "Unknown"];

impl Effect {
    /// Every effect, in order.
    pub const ALL: [Effect; 11] = {
        use Effect::*;
        [Clipboard, Clock, Db, Env, Exec, Fs, Ipc, Llm, Log, Net, Rand]
    };

    /// The name used in reports and policies.
    pub fn name(self) -> &'static str {
        NAMES[self as usize]
    }

    /// The effect whose destinations stand for this one's, if it has any: `Llm` shares the hosts
    /// of `Net`, and `Clock` has none.
    pub fn surface(self) -> Option<Effect> {
        match self {
            Effect::Net | Effect::Llm => Some(Effect::Net),
            Effect::Exec | Effect::Fs | Effect::Db => Some(self),
            _ => None,
        }
    }

    /// The kinds of access that can narrow it, as `write` does in `Db[write]`.
    pub fn accesses(self) -> &'static [Access] {
        match self {
            Effect::Fs | Effect::Db => &[Access::Read, Access::Write],
            Effect::Net => &[Access::In, Access::Out],
            _ => &[],
        }
    }
}

/// A member of an [`EffectSet`]: an effect, or the marker that the set may be short.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mark {
    /// A real effect.
    Effect(Effect),
    /// A call that was not resolved.
    Unknown,
}

impl Mark {
    /// The name used in reports and policies.
    pub fn name(self) -> &'static str {
        NAMES[self.index()]
    }

    pub(crate) const fn index(self) -> usize {
        match self {
            Mark::Effect(effect) => effect as usize,
            Mark::Unknown => Effect::ALL.len(),
        }
    }

    pub(crate) fn from_index(index: usize) -> Mark {
        Effect::ALL.get(index).map_or(Mark::Unknown, |&e| e.into())
    }

    pub(crate) fn from_name(name: &str) -> Option<Mark> {
        NAMES.iter().position(|&n| n == name).map(Mark::from_index)
    }
}

impl From<Effect> for Mark {
    fn from(effect: Effect) -> Mark {
        Mark::Effect(effect)
    }
}

/// A word that names no effect.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{word}` is not an effect{}", crate::suggest::hint(word, &NAMES))]
pub struct ParseEffectError {
    /// The word as given.
    pub word: String,
}

impl FromStr for Mark {
    type Err = ParseEffectError;

    fn from_str(word: &str) -> Result<Mark, ParseEffectError> {
        Mark::from_name(word).ok_or_else(|| ParseEffectError { word: word.into() })
    }
}

impl FromStr for Effect {
    type Err = ParseEffectError;

    fn from_str(word: &str) -> Result<Effect, ParseEffectError> {
        match word.parse()? {
            Mark::Effect(effect) => Ok(effect),
            Mark::Unknown => Err(ParseEffectError { word: word.into() }),
        }
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Serialize for Mark {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Mark {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Mark, D::Error> {
        let word = String::deserialize(deserializer)?;
        word.parse().map_err(serde::de::Error::custom)
    }
}

impl JsonSchema for Mark {
    fn schema_name() -> Cow<'static, str> {
        "Mark".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": "string", "enum": NAMES })
    }
}

/// Whether an operation on a file or a table observes or changes, or which way a connection goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    /// Reads content or metadata.
    Read,
    /// Creates, changes or removes.
    Write,
    /// Listens, or serves a peer that connected.
    In,
    /// Calls out.
    Out,
}

impl Access {
    pub(crate) const ALL: [Access; 4] = [Access::Read, Access::Write, Access::In, Access::Out];

    /// The name used in reports and policies.
    pub fn name(self) -> &'static str {
        ["read", "write", "in", "out"][self as usize]
    }

    /// The kind of access to `effect` that has this name.
    pub fn of(effect: Effect, name: &str) -> Option<Access> {
        effect.accesses().iter().copied().find(|access| access.name() == name)
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
