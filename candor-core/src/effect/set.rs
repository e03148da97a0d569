//! Sets of effects, as bits.

use std::borrow::Cow;
use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Effect, Mark, NAMES};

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
        (0..NAMES.len()).filter(move |i| self.0 >> i & 1 == 1).map(Mark::from_index)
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
        Ok(Vec::<Mark>::deserialize(deserializer)?.into_iter().collect())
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
