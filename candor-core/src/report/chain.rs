//! Chaining: resolving calls into a dependency from that dependency's own report.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::sidecar::{Scanner, pieces};
use super::{Entry, ReportError, ReportText};
use crate::analysis::uncovered_package;
use crate::graph::{Interner, Lists, SiteRecord};
use crate::{Access, CallGraph, Effect, GraphError, Mark, VERSION};

/// Reports of dependencies. Their order, and repeats among them, change nothing.
#[derive(Debug, Default)]
pub struct Dependencies<'a> {
    /// The entries of trusted reports, by hash.
    entries: FxHashMap<String, Vec<Entry<'a>>>,
    /// The hashes in reports of another engine build, whose word is not taken.
    stale: FxHashSet<String>,
    /// The hashes that a trusted sidecar lists.
    judged: FxHashSet<String>,
    /// The packages whose trusted report has no sidecar, so that any silence means purity.
    whole: FxHashSet<String>,
}

/// A site that stands in for a call into a dependency.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Substitute<'d> {
    mark: Mark,
    access: Option<Access>,
    literals: Vec<&'d str>,
    why: String,
    flags: u16,
}

impl<'a> Dependencies<'a> {
    /// Reads the reports.
    pub fn read(texts: impl IntoIterator<Item = ReportText<'a>>) -> Result<Dependencies<'a>, ReportError> {
        let mut all = Dependencies::default();
        for text in texts {
            let reports = text.parse()?;
            let callgraph = text.callgraph.filter(|_| reports.len() == 1);
            for report in reports {
                let package = &report.package;
                let trusted = report.candor.version == VERSION;
                let vouches = trusted && report.unanalyzed.is_empty() && report.analyzed.is_some_and(|a| a.count > 0);
                let mut scanner = Scanner::new(false);
                for piece in callgraph.into_iter().flat_map(pieces) {
                    let fed = scanner.feed(piece, |names| {
                        let judged = names.texts.iter().filter(|_| vouches);
                        all.judged.extend(judged.map(|name| format!("{package}#{}", &**name)));
                    });
                    fed.map_err(|fault| fault.in_sidecar_of(text.source))?;
                }
                all.whole.extend((vouches && text.callgraph.is_none()).then(|| package.clone()));
                for entry in report.functions {
                    let hash = if entry.hash.is_empty() {
                        format!("{package}#{}", &*entry.name)
                    } else {
                        entry.hash.to_string()
                    };
                    if trusted {
                        all.entries.entry(hash).or_default().push(entry);
                    } else {
                        all.stale.insert(hash);
                    }
                }
            }
        }
        Ok(all)
    }

    /// Replaces each `dep:<package>#<path>` Unknown that the reports can answer.
    pub fn apply(&self, mut graph: CallGraph) -> Result<CallGraph, GraphError> {
        let mut names = Interner::resume(std::mem::take(&mut graph.strings));
        let mut answers = FxHashMap::default();
        let mut sites = Lists::default();
        for node in graph.node_ids() {
            let mut list = Vec::new();
            for site in graph.sites.of(node) {
                let answer = (site.mark() == Mark::Unknown)
                    .then(|| answers.entry(site.why).or_insert_with(|| self.answer(names.get(site.why))));
                let Some(Some(substitutes)) = answer else {
                    list.push(*site);
                    continue;
                };
                for substitute in substitutes.iter() {
                    let mut record = SiteRecord::new(substitute.mark, substitute.access, substitute.flags);
                    (record.api, record.spot, record.why) = (site.api, site.spot, names.intern(&substitute.why));
                    if !substitute.literals.is_empty() {
                        record.literals =
                            graph.literals.push(substitute.literals.iter().map(|text| names.intern(text)));
                    }
                    list.push(record);
                }
            }
            sites.push(list);
        }
        Ok(CallGraph { strings: names.finish()?, sites, ..graph })
    }

    /// What a call with this reason does, if any report has a say.
    fn answer(&self, reason: &str) -> Option<BTreeSet<Substitute<'_>>> {
        let (package, path) = reason.strip_prefix("dep:")?.split_once('#')?;
        let package = package.replace('-', "_");
        let path = path.strip_prefix(&package).and_then(|rest| rest.strip_prefix("::")).unwrap_or(path);
        let hash = format!("{package}#{path}");
        let unknown =
            |why: String, flags| Substitute { mark: Mark::Unknown, access: None, literals: Vec::new(), why, flags };

        let mut found = BTreeSet::new();
        if self.stale.contains(&hash) {
            found.insert(unknown(format!("dep-stale:{package}"), 0));
        }
        let entries = self.entries.get(&hash);
        for entry in entries.into_iter().flatten() {
            found.extend(entry.inferred.known.effects().flat_map(|effect| substitutes(entry, effect)));
            if entry.inferred.known.has_unknown() || !entry.invisible.is_empty() || !entry.inferred.foreign.is_empty() {
                let mut reasons = self.reasons(&package, entry);
                reasons.extend(reasons.is_empty().then(|| reason.to_owned()));
                found.extend(reasons.into_iter().map(|why| unknown(why, SiteRecord::INHERITED)));
            }
        }
        let judged = entries.is_some() || self.judged.contains(&hash) || self.whole.contains(&package);
        (judged || !found.is_empty()).then_some(found)
    }

    /// The reasons of everything that `entry` reaches.
    fn reasons(&self, package: &str, entry: &Entry<'_>) -> BTreeSet<String> {
        let mut reasons = BTreeSet::new();
        let mut seen = FxHashSet::default();
        let mut pending = vec![entry];
        while let Some(entry) = pending.pop() {
            reasons.extend(entry.unknown_why.iter().map(|why| why.to_string()));
            let hashes = entry.calls.iter().map(|callee| format!("{package}#{}", &**callee));
            pending.extend(
                hashes.filter(|hash| seen.insert(hash.clone())).filter_map(|hash| self.entries.get(&hash)).flatten(),
            );
        }
        // What lies in yet another package has left only its classes and its name in this report.
        for class in entry.reason_class.iter().map(|name| crate::ReasonClass::of_name(name)) {
            if !reasons.iter().any(|why| crate::ReasonClass::of(why) == class) {
                reasons.insert(format!("{}:below {}", class.kind(), &*entry.hash));
            }
        }
        for name in &entry.invisible {
            if !reasons.iter().any(|why| uncovered_package(why) == Some(name)) {
                reasons.insert(format!("dep:{}", &**name));
            }
        }
        reasons
    }
}

fn substitutes<'d>(entry: &'d Entry<'_>, effect: Effect) -> Vec<Substitute<'d>> {
    let opaque = effect.surface().is_some_and(|surface| entry.incomplete.known.contains(surface));
    let mut accesses: Vec<_> = entry.accesses(effect).collect();
    accesses.extend(accesses.is_empty().then_some(None));
    let substitute = |access| Substitute {
        mark: effect.into(),
        access,
        literals: entry.destinations(effect).iter().map(|text| &**text).collect(),
        why: if opaque { format!("a value inside `{}`", &*entry.name) } else { String::new() },
        // A report does not say how often a function performs an effect.
        flags: SiteRecord::INHERITED | SiteRecord::REPEATS,
    };
    accesses.into_iter().map(substitute).collect()
}
