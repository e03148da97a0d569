//! Reading any engine's reports into an [`Analysis`].

use std::fmt;

use rustc_hash::FxHashMap;
use serde::de::{DeserializeSeed, MapAccess, Visitor};

use super::write::from_root;
use super::*;
use crate::analysis::{Account, LiteralKind, Stated};
use crate::graph::{FunctionRecord, Lists, SiteRecord, Spot, Sym};
use crate::solve::{Facts, Plane, Solution, spread};
use crate::{
    Access, Analysis, Edge, Effect, EffectSet, FunctionId, GraphBuilder, GraphError, Mark, NetClass, NodeId, Package,
    Place, ReasonClass, json,
};

/// The text of one report file and, if it is wanted and exists, of its sidecar.
#[derive(Clone, Copy, Debug)]
pub struct ReportText<'a> {
    /// What to call it in messages.
    pub source: &'a str,
    /// A report, an array of reports, or a bare array of entries.
    pub report: &'a str,
    /// The call-graph sidecar.
    pub callgraph: Option<&'a str>,
}

/// Why reports could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReportError {
    /// A file is not JSON, or a key in it has the wrong shape.
    #[error("{file} is corrupt at {place}: {problem}")]
    Corrupt {
        /// The file.
        file: String,
        /// The path to the fault, such as `functions[3].inferred`.
        place: String,
        /// What is wrong there.
        problem: String,
    },
    /// The reports are past the limits of a graph.
    #[error(transparent)]
    Graph(#[from] GraphError),
}

impl<'a> ReportText<'a> {
    /// The reports in the text: one, unless it is the array that a workspace's scan prints.
    pub fn parse(&self) -> Result<Vec<Report<'a>>, ReportError> {
        let text = self.report;
        let parsed = if json::without_bom(text).trim_start().starts_with('[') {
            let bare = |functions| vec![Report { functions, ..Report::default() }];
            json::parse(text).map(bare).or_else(|fault| json::parse(text).map_err(|_| fault))
        } else {
            json::parse(text).map(|report| vec![report])
        };
        parsed.map_err(|json::Fault { place, problem }| ReportError::Corrupt {
            file: self.source.into(),
            place,
            problem,
        })
    }

    /// Hands each row of the sidecar to `row`, and says whether there is a sidecar.
    pub(super) fn read_callgraph(&self, row: impl FnMut(Text<'a>, Vec<Text<'a>>)) -> Result<bool, ReportError> {
        let Some(text) = self.callgraph else {
            return Ok(false);
        };
        let mut input = serde_json::Deserializer::from_str(json::without_bom(text));
        let read = Rows(row).deserialize(&mut input).and_then(|()| input.end());
        read.map(|()| true).map_err(|error| ReportError::Corrupt {
            file: format!("{}.callgraph.json", self.source.trim_end_matches(".json")),
            place: format!("line {}", error.line()),
            problem: error.to_string(),
        })
    }
}

/// Streams a sidecar, which can be many times the size of its report.
struct Rows<F>(F);

impl<'de, F: FnMut(Text<'de>, Vec<Text<'de>>)> DeserializeSeed<'de> for Rows<F> {
    type Value = ();

    fn deserialize<D: serde::Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_map(self)
    }
}

impl<'de, F: FnMut(Text<'de>, Vec<Text<'de>>)> Visitor<'de> for Rows<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object that maps each function to an array of its callees")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut rows: A) -> Result<(), A::Error> {
        while let Some((name, callees)) = rows.next_entry()? {
            self.0(name, callees);
        }
        Ok(())
    }
}

impl Analysis {
    /// Reads reports as one program. Their word is taken for each function's effects: nothing is
    /// solved again. Without sidecars, pure functions are not known by name.
    pub fn from_reports<'t>(texts: impl IntoIterator<Item = ReportText<'t>>) -> Result<Analysis, ReportError> {
        Analysis::read(texts, false)
    }

    /// `names_only` leaves out the sidecars' calls, which are most of the work of reading.
    pub(crate) fn read<'t>(
        texts: impl IntoIterator<Item = ReportText<'t>>,
        names_only: bool,
    ) -> Result<Analysis, ReportError> {
        let mut reader = Reader::default();
        reader.stated.names_only = names_only;
        for text in texts {
            for report in text.parse()? {
                reader.add_report(text, report)?;
            }
        }
        Ok(reader.finish()?)
    }
}

const NONE: u32 = u32::MAX;

/// A function and its one node share an id.
#[derive(Default)]
struct Reader {
    builder: GraphBuilder,
    stated: Stated,
    packages: FxHashMap<String, u32>,
    /// By name: the latest function that has it.
    latest_named: Vec<u32>,
    /// By function: the one before it with the same name.
    namesakes: Vec<u32>,
    full: Vec<Facts>,
    own: Vec<Facts>,
    literals: Vec<(u32, (LiteralKind, Sym))>,
    calls: Vec<(u32, Sym)>,
    /// By package: whether our engine wrote it, so that a plain callee may lie in another package.
    ours: Vec<bool>,
}

impl Reader {
    fn add_report(&mut self, text: ReportText<'_>, mut report: Report<'_>) -> Result<(), ReportError> {
        let entries = std::mem::take(&mut report.functions);
        let named = [&report.package].into_iter().chain(&report.packages).map(String::as_str);
        let hashed = entries.iter().filter_map(|entry| Some(entry.hash.split_once('#')?.0));
        let name = named.chain(hashed).find(|name| !name.is_empty()).unwrap_or_default();
        let package = self.package(name, &report);
        let needs_calls = !self.stated.names_only || entries.iter().all(|entry| entry.calls.is_empty());
        // The sidecar goes first because its keys are sorted, and sorted ids make answers cheap to sort.
        let has_callgraph = text.read_callgraph(|name, callees| {
            let function = self.function(package, &name);
            if needs_calls {
                self.add_calls(function, &callees);
            }
        })?;
        for entry in entries.iter().filter(|entry| !entry.interface_union) {
            let other = entry.hash.split_once('#').map(|(package, _)| package).filter(|_| report.packages.len() > 1);
            let package = other.map_or(package, |name| self.package(name, &report));
            self.add_entry(package, entry, &report);
        }
        let peeked = report.excluded.iter().any(|class| class.peeked);
        let record = &mut self.builder.graph.packages[package as usize];
        record.excluded.append(&mut report.excluded);
        record.unanalyzed.append(&mut report.unanalyzed);
        self.builder.graph.build = self.builder.graph.build.take().or(report.build);
        self.stated.accounts.push(Account {
            source: text.source.into(),
            version: report.candor.version,
            count: report.analyzed.map(|analyzed| analyzed.count),
            entries: entries.len() as u64,
            has_callgraph,
            uncovered: report.coverage.unwrap_or_default().uncovered,
            partners: report.net_partners,
            out_of_scope: report.out_of_scope,
            peeked_under: peeked.then(|| report.scanned_under.unwrap_or_default().deny),
        });
        Ok(())
    }

    fn package(&mut self, name: &str, report: &Report<'_>) -> u32 {
        *self.packages.entry(name.into()).or_insert_with(|| {
            self.ours.push(is_our_engine(&report.candor.version));
            self.builder.graph.packages.push(Package::new(name, &report.package_dir));
            self.ours.len() as u32 - 1
        })
    }

    fn named(&self, name: Sym) -> impl Iterator<Item = u32> {
        let known = |id: &u32| *id != NONE;
        let latest = self.latest_named.get(name.0 as usize).copied().filter(known);
        std::iter::successors(latest, move |&id| Some(self.namesakes[id as usize]).filter(known))
    }

    fn find(&self, package: u32, name: Sym) -> Option<u32> {
        self.named(name).find(|&id| self.builder.graph.functions[id as usize].package == package)
    }

    fn function(&mut self, package: u32, name: &str) -> u32 {
        let name = self.builder.names.intern(name);
        self.find(package, name).unwrap_or_else(|| {
            let id = self.full.len() as u32;
            self.builder.graph.functions.push(FunctionRecord {
                name,
                package,
                spot: Spot::default(),
                entry_point: 0,
                polymorphic: 0,
            });
            self.builder.add_node(FunctionId(id));
            self.latest_named.resize(self.latest_named.len().max(name.0 as usize + 1), NONE);
            self.namesakes.push(std::mem::replace(&mut self.latest_named[name.0 as usize], id));
            self.full.push(Facts::NONE);
            self.own.push(Facts::NONE);
            id
        })
    }

    fn add_calls(&mut self, function: u32, callees: &[Text<'_>]) {
        self.calls.extend(callees.iter().map(|callee| (function, self.builder.names.intern(callee))));
    }

    /// Entries that share a name are unioned.
    fn add_entry(&mut self, package: u32, entry: &Entry<'_>, report: &Report<'_>) {
        let id = self.function(package, &entry.name);
        let place = Place::parse(&entry.loc);
        let file = match report.package_dir.as_str() {
            dir if dir.is_empty() || place.file.is_empty() => self.builder.names.intern(place.file),
            dir => self.builder.names.intern(&from_root(dir, place.file)),
        };
        let record = &mut self.builder.graph.functions[id as usize];
        if record.spot == Spot::default() {
            record.spot = Spot { file, line: place.line, column: place.column };
        }
        record.entry_point |= u16::from(entry.entry_point);
        record.polymorphic |= u16::from(entry.polymorphic);
        self.add_calls(id, &entry.calls);
        self.full[id as usize] |= stated_facts(entry, report);

        let lists = [
            (LiteralKind::Destination(Effect::Net), &entry.hosts),
            (LiteralKind::Destination(Effect::Exec), &entry.cmds),
            (LiteralKind::Destination(Effect::Fs), &entry.paths),
            (LiteralKind::Destination(Effect::Db), &entry.tables),
            (LiteralKind::Invisible, &entry.invisible),
        ];
        for (kind, list) in lists {
            self.literals.extend(list.iter().map(|text| (id, (kind, self.builder.names.intern(text)))));
        }
        if !entry.inferred.foreign.is_empty() || !entry.direct.foreign.is_empty() {
            let [inferred, direct] = self.stated.foreign.entry(id).or_default();
            inferred.merge(&entry.inferred);
            inferred.merge(&entry.direct);
            direct.merge(&entry.direct);
        }
        let counts = entry.direct_sites.iter().filter_map(|(name, &count)| Some(((id, Mark::from_name(name)?), count)));
        self.stated.site_counts.extend(counts);

        let mut direct = entry.direct.known;
        if entry.inferred.known.has_unknown() && !entry.unknown_why.is_empty() {
            direct.insert(Mark::Unknown);
        }
        for mark in direct.iter() {
            match &entry.unknown_why[..] {
                reasons @ [_, ..] if mark == Mark::Unknown => {
                    reasons.iter().for_each(|why| self.add_site(id, mark, 0, why))
                }
                _ => self.add_site(id, mark, 0, ""),
            }
        }
        for mark in (entry.chained.known & entry.inferred.known).iter() {
            self.add_site(id, mark, SiteRecord::INHERITED, "");
        }
    }

    fn add_site(&mut self, id: u32, mark: Mark, flags: u16, why: &str) {
        let seen = flags != SiteRecord::INHERITED;
        let reason = Facts::reason(ReasonClass::of(why)).when(seen && mark == Mark::Unknown);
        self.own[id as usize] |= Facts::effect(mark) | Facts::on(Plane::Seen, mark).when(seen) | reason;
        self.builder.push_site(NodeId(id), SiteRecord::new(mark, None, flags), &[] as &[&str], why);
    }

    /// Names are local to a package. Only our own reports name a callee in another one.
    fn resolve(&mut self, caller: u32, callee: Sym) -> Option<u32> {
        let package = self.builder.graph.functions[caller as usize].package;
        if let Some(local) = self.find(package, callee) {
            return Some(local);
        }
        if let Some(elsewhere) = self.named(callee).next() {
            return self.ours[package as usize].then_some(elsewhere);
        }
        let (package, name) = self.builder.names.get(callee).split_once('#')?;
        let (&package, name) = (self.packages.get(package)?, name.to_owned());
        let name = self.builder.names.intern(&name);
        self.find(package, name)
    }

    fn finish(mut self) -> Result<Analysis, GraphError> {
        let mut from_callees = vec![EffectSet::EMPTY; self.full.len()];
        for (caller, callee) in std::mem::take(&mut self.calls) {
            if let Some(callee) = self.resolve(caller, callee).filter(|&callee| callee != caller) {
                from_callees[caller as usize] |= self.full[callee as usize].effects();
                self.builder.add_edge(NodeId(caller), NodeId(callee), Edge::call());
            }
        }
        // An effect that no listed callee explains came from outside these reports.
        let mut reasons = Vec::with_capacity(self.full.len());
        for (id, from_callees) in (0..).zip(from_callees) {
            let unexplained = self.full[id as usize].effects() - self.own[id as usize].effects() - from_callees;
            unexplained.iter().for_each(|mark| self.add_site(id, mark, SiteRecord::INHERITED, ""));
            let known = (self.own[id as usize] | self.full[id as usize]) & Facts::ANY_REASON;
            reasons.push(known | Facts::REASONS_MISSING.when(unexplained.has_unknown() && known == Facts::NONE));
        }
        let Reader { builder, mut stated, mut full, own, literals, .. } = self;
        let graph = builder.finish()?;
        let callers = graph.callees.reversed();
        let needs_reasons =
            |id: u32| full[id as usize].has(Mark::Unknown) && !full[id as usize].meets(Facts::ANY_REASON);
        spread(&mut reasons, &callers, |_| true, |caller, facts| facts.when(needs_reasons(caller)));
        for (facts, reasons) in full.iter_mut().zip(reasons).filter(|(facts, _)| facts.has(Mark::Unknown)) {
            *facts |= reasons | Facts::REASONS_MISSING.when(reasons == Facts::NONE);
        }
        let own = own.iter().zip(&full).map(|(&own, &full)| {
            let details = full & Facts::about(own.effects());
            own | details
        });
        let solution = Solution { own: own.collect(), full };
        stated.literals = Lists::group(graph.functions.len(), literals.iter().copied());
        Ok(Analysis::assemble(graph, callers, solution, Some(stated)))
    }
}

fn stated_facts(entry: &Entry<'_>, report: &Report<'_>) -> Facts {
    let mut effects = entry.inferred.known | entry.direct.known;
    if entry.unresolved {
        effects.insert(Mark::Unknown);
    }
    let mut facts = Facts::effect(effects)
        | Facts::on(Plane::Incomplete, entry.incomplete.known)
        | Facts::FOREIGN.when(!entry.inferred.foreign.is_empty() || !entry.direct.foreign.is_empty());
    if effects.contains(Effect::Fs) {
        facts |= entry.fs.iter().map(|kind| Facts::access(Access::from_name(kind))).collect();
        if entry.fs.is_empty() {
            let resolved = report.resolves.iter().any(|analysis| analysis == "fs");
            facts |= if resolved { Facts::access(None) } else { Facts::ACCESS_MISSING };
        }
    }
    if effects.contains(Effect::Net) {
        let class = |name: &Text<'_>| NetClass::from_name(name).map_or(Facts::NET_CLASS_MISSING, Facts::net_class);
        facts |= entry.net_class.iter().map(class).collect::<Facts>()
            | Facts::NET_CLASS_MISSING.when(entry.net_class.is_empty());
    }
    if effects.has_unknown() && is_our_engine(&report.candor.version) {
        facts |= entry.reason_class.iter().map(|name| Facts::reason(ReasonClass::of_name(name))).collect();
    }
    facts
}
