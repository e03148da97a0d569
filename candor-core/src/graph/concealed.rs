//! The real values behind destinations that must not be shown.
//!
//! A graph's literals are fit to print: a variable of the build is `$NAME` in them, and a password
//! is `***`. Only what judges a destination looks here, and no report or graph file holds any of it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::Effect;
use crate::surface::{MASK, variables};

#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Concealed {
    /// Each variable that the build read, with its value in each part of the build where it was set.
    pub(crate) variables: BTreeMap<String, BTreeSet<String>>,
    /// The packages of the build, whose folders a rule can name.
    pub(crate) packages: BTreeSet<String>,
    /// By effect and literal.
    real: BTreeMap<Effect, BTreeMap<String, BTreeSet<String>>>,
    has_lost: bool,
}

/// What a literal stands for.
pub(crate) enum Meaning<'a> {
    Itself,
    AnyOf(&'a BTreeSet<String>),
    /// It was read from a file, which has only its spelling.
    Lost,
}

/// Whether a literal has a variable or a mask in it.
pub(crate) fn is_concealed(literal: &str) -> bool {
    literal.contains(MASK) || variables(literal).next().is_some()
}

impl Concealed {
    pub(super) fn add(&mut self, effect: Effect, shown: &str, real: Option<String>) {
        for (_, name) in variables(shown) {
            self.variables.entry(name.into()).or_default();
        }
        self.has_lost |= real.is_none();
        if let Some(real) = real {
            let literals = self.real.entry(effect.surface().unwrap_or(effect)).or_default();
            literals.entry(shown.into()).or_default().insert(real);
        }
    }

    /// Whether no literal has lost its real value.
    pub(crate) fn is_whole(&self) -> bool {
        !self.has_lost
    }

    pub(crate) fn meaning(&self, effect: Effect, literal: &str) -> Meaning<'_> {
        if !is_concealed(literal) {
            return Meaning::Itself;
        }
        let literals = self.real.get(&effect.surface().unwrap_or(effect));
        literals.and_then(|literals| literals.get(literal)).map_or(Meaning::Lost, Meaning::AnyOf)
    }

    /// The real values of a literal, or the literal itself where there are no others.
    pub(crate) fn reveal<'a>(&'a self, effect: Effect, literal: &'a str) -> Vec<&'a str> {
        match self.meaning(effect, literal) {
            Meaning::AnyOf(real) => real.iter().map(String::as_str).collect(),
            Meaning::Itself | Meaning::Lost => vec![literal],
        }
    }
}

impl std::fmt::Debug for Concealed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_set().entries(self.variables.keys()).finish()
    }
}
