//! A program's profile in one line, tied to the sources that it came from.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use crate::query::{self, EffectCount};
use crate::{Analysis, Caveats};

/// The order is fixed, so that two receipts can be compared by eye.
const ORDER: [&str; 11] = ["Db", "Net", "Llm", "Fs", "Exec", "Ipc", "Env", "Clock", "Rand", "Clipboard", "Log"];
const DIGEST_SHOWN: usize = 8;
const PACKAGES_SHOWN: usize = 3;

/// What was analysed and what was found. It displays as one line.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Receipt<'a> {
    /// How many functions were judged.
    pub analyzed: u64,
    /// Each effect that occurs.
    pub effects: Vec<EffectCount>,
    /// How many functions have `Unknown`.
    pub unresolved: usize,
    /// Whether the sources were still the analysed ones when this was written.
    pub fresh: bool,
    /// A hash of the analysed sources' names and contents.
    pub digest: &'a str,
    /// Packages that are called but could not be seen into.
    pub uncovered: Vec<String>,
    /// Why the counts may be short.
    #[serde(flatten)]
    pub caveats: &'a Caveats,
}

impl<'a> Receipt<'a> {
    /// The receipt for an analysis. Only its frontend knows `digest` and `fresh`.
    pub fn new(analysis: &'a Analysis, digest: &'a str, fresh: bool) -> Receipt<'a> {
        let query::Audit { analyzed, mut effects, unknown, uncovered, caveats, .. } = query::audit(analysis, false);
        effects.sort_by_key(|count| ORDER.iter().position(|&name| name == count.effect).unwrap_or(ORDER.len()));
        let uncovered = uncovered.into_iter().map(|package| package.name).collect();
        Receipt { analyzed, effects, unresolved: unknown, fresh, digest, uncovered, caveats }
    }
}

impl fmt::Display for Receipt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let effects: Vec<_> = self.effects.iter().map(|row| format!("{} {}", row.functions, row.effect)).collect();
        let effects = if effects.is_empty() { "no effects".into() } else { effects.join(", ") };
        let state = if self.fresh { "fresh" } else { "stale" };
        let Receipt { analyzed, unresolved, digest, .. } = self;
        write!(f, "candor · {analyzed} fns · {effects} · {unresolved} unresolved · {state} @{digest:.DIGEST_SHOWN$}")?;
        let (named, others) = self.uncovered.split_at(self.uncovered.len().min(PACKAGES_SHOWN));
        let mut gaps = named.to_vec();
        gaps.extend((!others.is_empty()).then(|| format!("{} more", others.len())));
        gaps.extend(self.caveats.incomplete.then(|| "some of its own source".into()));
        if gaps.is_empty() {
            f.write_str(" · coverage ✓")
        } else {
            write!(f, " · coverage lacks {}", gaps.join(", "))
        }
    }
}
