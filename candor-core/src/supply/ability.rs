//! One thing that a dependency does, as a baseline notes it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::COMPILER_COMMANDS;
use crate::graph::SiteRecord;
use crate::{Access, CallGraph, Effect, Mark, ParseEffectError};

/// An effect, or a graver form of one. It is written `Fs`, `Fs[write]`, `Net example.com` or `Exec sh`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(into = "String", try_from = "String")]
#[schemars(with = "String")]
pub struct Ability {
    /// The effect.
    pub effect: Mark,
    detail: Detail,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Detail {
    Any,
    Write,
    To(String),
}

const WRITES: &str = "Fs[write]";

impl Ability {
    pub(super) const WRITE: Ability = Ability { effect: Mark::Effect(Effect::Fs), detail: Detail::Write };

    pub(super) fn any(effect: Mark) -> Ability {
        Ability { effect, detail: Detail::Any }
    }

    /// Whether it is to run cargo's compiler, or a wrapper of that.
    pub(super) fn is_compiler(&self) -> bool {
        self.effect == Effect::Exec.into()
            && matches!(&self.detail, Detail::To(it) if COMPILER_COMMANDS.contains(&it.as_str()))
    }

    /// All that a site shows.
    pub(super) fn all_at<'a>(graph: &'a CallGraph, site: &'a SiteRecord) -> impl Iterator<Item = Ability> {
        let effect = site.mark();
        let has_targets = [Effect::Net, Effect::Exec].map(Mark::from).contains(&effect);
        let targets = graph.literals_of(site).filter(move |_| has_targets);
        let targets = targets.map(move |target| Ability { effect, detail: Detail::To(target.into()) });
        targets.chain([Ability::any(effect)]).chain(Some(Ability::WRITE).filter(|write| write.is_at(graph, site)))
    }

    pub(super) fn is_at(&self, graph: &CallGraph, site: &SiteRecord) -> bool {
        site.mark() == self.effect
            && match &self.detail {
                Detail::Any => true,
                Detail::Write => site.access() != Some(Access::Read),
                Detail::To(target) => graph.literals_of(site).any(|literal| literal == target),
            }
    }
}

impl fmt::Display for Ability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.detail {
            Detail::Any => write!(f, "{}", self.effect),
            Detail::Write => f.write_str(WRITES),
            Detail::To(target) => write!(f, "{} {target}", self.effect),
        }
    }
}

impl From<Ability> for String {
    fn from(ability: Ability) -> String {
        ability.to_string()
    }
}

impl TryFrom<String> for Ability {
    type Error = ParseEffectError;

    fn try_from(text: String) -> Result<Ability, ParseEffectError> {
        match text.split_once(' ') {
            Some((effect, target)) => Ok(Ability { effect: effect.parse()?, detail: Detail::To(target.into()) }),
            None if text == WRITES => Ok(Ability::WRITE),
            None => text.parse().map(Ability::any),
        }
    }
}
