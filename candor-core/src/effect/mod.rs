//! The effect vocabulary.

use std::borrow::Cow;
use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Something a function does to the world outside it. The order is that of the names.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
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

const NAMES: [&str; 12] = [
    "Clipboard",
    "Clock",
    "Db",
    "Env",
    "Exec",
    "Fs",
    "Ipc",
    "Llm",
    "Log",
    "Net",
    "Rand",
    "Unknown",
];

impl Effect {
    /// Every effect, in order.
    pub const ALL: [Effect; 11] = {
        use Effect::*;
        [
            Clipboard, Clock, Db, Env, Exec, Fs, Ipc, Llm, Log, Net, Rand,
        ]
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
#[error("`{word}` is not an effect; the effects are {}", NAMES[..Effect::ALL.len()].join(", "))]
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

/// A set of effects that can also hold the `Unknown` marker.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EffectSet(u16);

impl EffectSet {
    /// No effect, and no doubt.
    pub const EMPTY: EffectSet = EffectSet(0);
    /// The `Unknown` marker alone.
    pub const UNKNOWN: EffectSet = EffectSet(1 << Mark::Unknown.index());
    /// Every real effect.
    pub const REAL: EffectSet = EffectSet(Self::UNKNOWN.0 - 1);
    /// Every real effect, and `Unknown`.
    pub const ALL: EffectSet = EffectSet(Self::REAL.0 | Self::UNKNOWN.0);

    /// Adds an effect or the marker.
    pub fn insert(&mut self, mark: impl Into<Mark>) {
        *self |= mark.into().into();
    }

    /// Whether the set holds this effect or the marker.
    pub fn contains(self, mark: impl Into<Mark>) -> bool {
        self.intersects(mark.into().into())
    }

    /// Whether the two sets share a member.
    pub fn intersects(self, other: EffectSet) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether the set holds the `Unknown` marker.
    pub fn has_unknown(self) -> bool {
        self.contains(Mark::Unknown)
    }

    /// Whether the set holds nothing, not even `Unknown`.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The number of members, `Unknown` included.
    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// The members in order, with `Unknown` last.
    pub fn iter(self) -> impl Iterator<Item = Mark> {
        (0..NAMES.len())
            .filter(move |i| self.0 >> i & 1 == 1)
            .map(Mark::from_index)
    }

    /// The real effects in order.
    pub fn effects(self) -> impl Iterator<Item = Effect> {
        Effect::ALL.into_iter().filter(move |&e| self.contains(e))
    }

    /// The set as bits, for storage.
    pub const fn bits(self) -> u16 {
        self.0
    }

    /// The inverse of [`bits`](Self::bits). Bits that stand for nothing are dropped.
    pub const fn from_bits(bits: u16) -> EffectSet {
        EffectSet(bits & Self::ALL.0)
    }
}

impl From<Mark> for EffectSet {
    fn from(mark: Mark) -> EffectSet {
        EffectSet(1 << mark.index())
    }
}

impl From<Effect> for EffectSet {
    fn from(effect: Effect) -> EffectSet {
        Mark::Effect(effect).into()
    }
}

impl<T: Into<EffectSet>> FromIterator<T> for EffectSet {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> EffectSet {
        items.into_iter().fold(Self::EMPTY, |set, x| set | x.into())
    }
}

impl BitOr for EffectSet {
    type Output = EffectSet;

    fn bitor(self, other: EffectSet) -> EffectSet {
        EffectSet(self.0 | other.0)
    }
}

impl BitOrAssign for EffectSet {
    fn bitor_assign(&mut self, other: EffectSet) {
        self.0 |= other.0;
    }
}

impl BitAnd for EffectSet {
    type Output = EffectSet;

    fn bitand(self, other: EffectSet) -> EffectSet {
        EffectSet(self.0 & other.0)
    }
}

impl Sub for EffectSet {
    type Output = EffectSet;

    fn sub(self, other: EffectSet) -> EffectSet {
        EffectSet(self.0 & !other.0)
    }
}

/// The names, separated by spaces.
impl fmt::Display for EffectSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.iter().map(Mark::name).collect::<Vec<_>>().join(" "))
    }
}

impl fmt::Debug for EffectSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{{{self}}}")
    }
}

impl Serialize for EffectSet {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl<'de> Deserialize<'de> for EffectSet {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Vec::<Mark>::deserialize(deserializer)?
            .into_iter()
            .collect())
    }
}

impl JsonSchema for EffectSet {
    fn schema_name() -> Cow<'static, str> {
        "EffectSet".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        Vec::<Mark>::json_schema(generator)
    }
}

/// Whether a file operation observes or changes.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    /// Reads content or metadata.
    Read,
    /// Creates, changes or removes.
    Write,
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Access::Read => "read",
            Access::Write => "write",
        })
    }
}
