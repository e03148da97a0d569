//! The classes that narrow `Unknown` and `Net`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Why a call could not be resolved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ReasonClass {
    /// A trait or interface call whose body is not known.
    Dispatch,
    /// A call through a function value.
    Indirect,
    /// Foreign code.
    Native,
    /// A target picked by name at run time.
    Reflect,
    /// The analysis itself was not set up fully.
    Setup,
    /// Anything else, such as a dependency that could not be read.
    Unresolved,
}

const REASON_PREFIXES: [(ReasonClass, &[&str]); 5] = [
    (ReasonClass::Dispatch, &["dispatch", "ambiguous", "indy"]),
    (ReasonClass::Indirect, &["callback", "closure", "task-handoff"]),
    (ReasonClass::Native, &["native"]),
    (ReasonClass::Reflect, &["reflect", "dynamicMemberLookup"]),
    (ReasonClass::Setup, &["missing-config", "no-tsconfig", "no-node_modules"]),
];

impl ReasonClass {
    /// Every class, in order.
    pub const ALL: [ReasonClass; 6] = {
        use ReasonClass::*;
        [Dispatch, Indirect, Native, Reflect, Setup, Unresolved]
    };
    /// The words that [`expand`](Self::expand) knows; the classes come first, in order.
    pub const WORDS: [&str; 8] = ["dispatch", "indirect", "native", "reflect", "setup", "unresolved", "dynamic", "*"];

    /// The class of a `kind:detail` reason.
    pub fn of(reason: &str) -> ReasonClass {
        let row = REASON_PREFIXES.iter().find(|(_, kinds)| kinds.iter().any(|kind| reason.starts_with(kind)));
        row.map_or(ReasonClass::Unresolved, |&(class, _)| class)
    }

    /// The class with this name. One that a later release added counts as `unresolved`.
    pub(crate) fn of_name(name: &str) -> ReasonClass {
        Self::ALL.into_iter().find(|class| class.name() == name).unwrap_or(ReasonClass::Unresolved)
    }

    /// A `kind` of reason that has this class.
    pub(crate) fn kind(self) -> &'static str {
        REASON_PREFIXES.iter().find(|(class, _)| *class == self).map_or(self.name(), |(_, kinds)| kinds[0])
    }

    /// The classes that a word stands for: one class, `dynamic` (all but `setup`), or `*`.
    pub fn expand(word: &str) -> Option<Vec<ReasonClass>> {
        let meant = |class: &ReasonClass| match word {
            "*" => true,
            "dynamic" => *class != ReasonClass::Setup,
            _ => class.name() == word,
        };
        Some(Self::ALL.into_iter().filter(meant).collect::<Vec<_>>()).filter(|c| !c.is_empty())
    }

    /// The name used in reports and policies.
    pub fn name(self) -> &'static str {
        Self::WORDS[self as usize]
    }
}

/// What is known of a network destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum NetClass {
    /// A configured partner, or a model provider.
    KnownPartner,
    /// An analytics or error-reporting service.
    KnownTelemetry,
    /// Any other host, or one that is not known.
    UnknownHost,
}

impl NetClass {
    /// Every class, in order.
    pub const ALL: [NetClass; 3] = [NetClass::KnownPartner, NetClass::KnownTelemetry, NetClass::UnknownHost];

    /// The name used in reports and policies.
    pub fn name(self) -> &'static str {
        ["known-partner", "known-telemetry", "unknown-host"][self as usize]
    }

    pub(crate) fn from_name(name: &str) -> Option<NetClass> {
        Self::ALL.into_iter().find(|class| class.name() == name)
    }
}
