//! How much of each package was judged, and what was not.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::{Analysis, Details, uncovered_package};
use crate::json::is_default;
use crate::report::{OutOfScope, Partners, Uncovered};
use crate::surface::host;
use crate::{Effect, Unanalyzed, VERSION};

/// What one report's envelope says. For a solved graph there is one for each package, in order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Account {
    /// The report's file.
    pub(crate) source: String,
    pub(crate) version: String,
    /// How many functions were judged, if it says.
    pub(crate) count: Option<u64>,
    pub(crate) entries: u64,
    pub(crate) has_callgraph: bool,
    pub(crate) uncovered: Vec<Uncovered>,
    pub(crate) partners: Option<Partners>,
    pub(crate) out_of_scope: Vec<OutOfScope>,
    /// If the engine peeked at excluded files: the rules that it did so under.
    pub(crate) peeked_under: Option<Vec<String>>,
}

/// Why an answer may be short. Empty when the analysis is whole.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Caveats {
    /// Whether there is any caveat.
    #[serde(skip_serializing_if = "is_default")]
    pub incomplete: bool,
    /// Source that could not be analysed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unanalyzed: Vec<Unanalyzed>,
    /// Reports that judged no function.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub judged_nothing: Vec<String>,
    /// Reports that do not say how many functions they judged.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub no_manifest: Vec<String>,
    /// Why a later scan refused to replace these reports.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub refused: Vec<String>,
}

impl Analysis {
    /// Why answers from this analysis may be short.
    pub fn caveats(&self) -> &Caveats {
        self.caveats.get_or_init(|| {
            let accounts = self.stated.iter().flat_map(|stated| &stated.accounts);
            let counting = |count| accounts.clone().filter(|a| a.count == count).map(|a| a.source.clone()).collect();
            let unanalyzed: BTreeSet<_> = self.graph.packages.iter().flat_map(|p| &p.unanalyzed).collect();
            let caveats = Caveats {
                incomplete: false,
                unanalyzed: unanalyzed.into_iter().cloned().collect(),
                judged_nothing: counting(Some(0)),
                no_manifest: counting(None),
                refused: self.stated.iter().flat_map(|stated| stated.refusals.clone()).collect(),
            };
            Caveats { incomplete: !is_default(&caveats), ..caveats }
        })
    }

    /// How many functions were judged, pure ones included.
    pub fn analyzed_count(&self) -> u64 {
        match &self.stated {
            Some(stated) => stated.accounts.iter().fold(0, |sum, a| sum.saturating_add(a.count.unwrap_or(a.entries))),
            None => self.graph.functions.len() as u64,
        }
    }

    /// The builds of the engine that made it, separated by commas.
    pub fn engine_version(&self) -> String {
        let Some(stated) = &self.stated else {
            return VERSION.into();
        };
        let versions: BTreeSet<&str> = stated.accounts.iter().map(|a| a.version.as_str()).collect();
        Vec::from_iter(versions).join(", ")
    }

    /// The packages that are called but could not be seen into, most calls first.
    pub fn uncovered(&self) -> Vec<Uncovered> {
        let all = self.accounts().iter().flat_map(|account| &account.uncovered);
        rank(all.map(|row| (row.name.as_str(), row.calls)))
    }

    /// Whether calls to pure functions were left out though they are there to be read.
    pub(crate) fn skipped_calls(&self) -> bool {
        self.stated.as_ref().is_some_and(|stated| stated.names_only)
    }

    /// Whether pure functions are known by name.
    pub(crate) fn has_callgraph(&self) -> bool {
        self.stated.iter().flat_map(|stated| &stated.accounts).all(|account| account.has_callgraph)
    }

    /// Whether it is known how each function comes by its effects. Reports of 0.1.0 do not say.
    pub(crate) fn has_conduct(&self) -> bool {
        self.stated.as_ref().is_none_or(|stated| !stated.lacks_conduct)
    }

    /// Whether it is known which tables each function writes.
    pub(crate) fn has_written(&self) -> bool {
        self.stated.as_ref().is_none_or(|stated| !stated.lacks_written)
    }

    /// Whether its routes, if it has any, are on record.
    pub(crate) fn has_routes(&self) -> bool {
        self.stated.as_ref().is_none_or(|stated| !stated.lacks_routes)
    }

    pub(crate) fn accounts(&self) -> &[Account] {
        match &self.stated {
            Some(stated) => &stated.accounts,
            None => self.accounts.get_or_init(|| self.tally()),
        }
    }

    fn tally(&self) -> Vec<Account> {
        let details = Details::new(self);
        let mut tallies = vec![(0, Vec::new(), BTreeSet::new()); self.graph.packages.len()];
        for function in self.functions() {
            let (count, uncovered, hosts) = &mut tallies[function.record().package as usize];
            *count += 1;
            uncovered.extend(details.reasons(function).into_iter().filter_map(uncovered_package));
            if !self.partners.hosts.is_empty() && function.facts().has(Effect::Net) {
                let shown = details.surfaces(function).hosts.into_iter();
                hosts.extend(shown.flat_map(|host| self.graph.concealed.reveal(Effect::Net, host)));
            }
        }
        let account = |(count, uncovered, hosts): (u64, Vec<&str>, BTreeSet<&str>)| {
            let mut partners = self.partners.clone();
            let hosts: Vec<String> = hosts.into_iter().map(host::bare).collect();
            let reached: BTreeSet<&str> = hosts.iter().flat_map(|name| host::domains(name)).collect();
            partners.hosts.retain(|partner| reached.contains(&*host::bare(partner)));
            partners.hosts.sort();
            partners.hosts.dedup();
            Account {
                version: VERSION.into(),
                count: Some(count),
                has_callgraph: true,
                uncovered: rank(uncovered.into_iter().map(|name| (name, 1))),
                partners: Some(partners).filter(|partners| !partners.hosts.is_empty()),
                ..Account::default()
            }
        };
        tallies.into_iter().map(account).collect()
    }
}

fn rank<'a>(calls: impl Iterator<Item = (&'a str, u64)>) -> Vec<Uncovered> {
    let mut sums: BTreeMap<&str, u64> = BTreeMap::new();
    for (name, count) in calls {
        let sum = sums.entry(name).or_default();
        *sum = sum.saturating_add(count);
    }
    let mut rows: Vec<_> = sums.into_iter().map(|(name, calls)| Uncovered { name: name.into(), calls }).collect();
    rows.sort_by_key(|row| std::cmp::Reverse(row.calls));
    rows
}
