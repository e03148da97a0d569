//! Writing reports.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::*;
use crate::analysis::{Conducts, Details, Endpoint};
use crate::gate::Balance;
use crate::solve::{Facts, Plane};
use crate::{Access, Analysis, Effect, FunctionRef, Mark, Place};

/// One package's report, with its sidecar.
#[derive(Clone, Debug)]
pub struct PackageReport<'a> {
    /// The package's part of the file names: `<prefix>.<stem>.scan.json`.
    pub stem: String,
    /// The report.
    pub report: Report<'a>,
    /// Every function, pure ones too, with the workspace functions that it calls.
    pub callgraph: BTreeMap<&'a str, Vec<Text<'a>>>,
    /// Only a baseline lists these.
    pure: Vec<FunctionRef<'a>>,
}

impl PackageReport<'_> {
    /// The same report as a baseline: without what changes when code merely moves, and with its pure functions.
    pub fn into_baseline(mut self) -> Self {
        self.report.functions.iter_mut().for_each(|entry| entry.loc = Text::default());
        self.report.excluded.clear();
        self.report.unseen.clear();
        let pure = self.pure.iter().map(|&function| (function.name().into(), Conduct::declared(function)));
        self.report.pure = pure.filter(|(_, conduct)| *conduct != Conduct::default()).collect();
        self
    }

    /// The report and its sidecar as JSON, with a function on each line.
    pub fn into_json(mut self) -> ReportJson {
        let entries = std::mem::take(&mut self.report.functions);
        let pure = std::mem::take(&mut self.report.pure);
        let routes = std::mem::take(&mut self.report.routes);
        let mut envelope = compact(&self.report);
        // `functions` is the last key, so its empty array ends the text.
        envelope.truncate(envelope.len() - r#""functions":[]}"#.len());
        if !pure.is_empty() {
            let rows = pure.iter().map(|(name, conduct)| format!("{}:{}", compact(name), compact(conduct)));
            envelope = lines(envelope + r#""pure":{"#, rows, "},");
        }
        if !routes.is_empty() {
            envelope = lines(envelope + r#""routes":["#, routes.iter().map(compact), "],");
        }
        envelope += r#""functions":["#;
        let rows = self.callgraph.iter().map(|(name, callees)| format!("{}:{}", compact(name), compact(callees)));
        ReportJson {
            report: lines(envelope, entries.iter().map(compact), "]}"),
            callgraph: lines("{".into(), rows, "}"),
            stem: self.stem,
        }
    }
}

/// The files of a [`PackageReport`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReportJson {
    /// The package's part of the file names.
    pub stem: String,
    /// The text of `<prefix>.<stem>.scan.json`.
    pub report: String,
    /// The text of `<prefix>.<stem>.scan.callgraph.json`.
    pub callgraph: String,
}

impl ReportJson {
    /// The files as [`Analysis::from_reports`] reads them.
    pub fn text(&self) -> ReportText<'_> {
        ReportText { source: &self.stem, report: &self.report, callgraph: Some(&self.callgraph) }
    }
}

fn compact(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("reports hold only strings, numbers and string-keyed maps")
}

fn lines(mut text: String, rows: impl Iterator<Item = String>, close: &str) -> String {
    for (at, row) in rows.enumerate() {
        text.push_str(if at == 0 { "\n" } else { ",\n" });
        text.push_str(&row);
    }
    text + "\n" + close + "\n"
}

impl Analysis {
    /// A report for each package of a solved graph, sorted by package. An analysis that was read
    /// from reports gives none: it may not sign another run's claims.
    pub fn reports(&self) -> Vec<PackageReport<'_>> {
        self.reports_with(None)
    }

    /// The same, saying how each function in `strict` compares with its capabilities.
    pub fn reports_with(&self, strict: Option<&crate::Scope>) -> Vec<PackageReport<'_>> {
        if self.is_from_reports() {
            return Vec::new();
        }
        let mut reports = self.envelopes();
        let (details, conducts) = (Details::new(self), Conducts::new(self));
        for code in &self.graph.unseen {
            // A package that was left out altogether has no report of its own.
            let at = reports.iter().position(|it| it.report.package == code.package).unwrap_or(0);
            if let Some(package) = reports.get_mut(at) {
                package.report.unseen.push(code.clone());
            }
        }
        let spelling = Spelling::new(self);
        for function in self.select(|_| true) {
            let PackageReport { report, callgraph, pure, .. } = &mut reports[function.record().package as usize];
            let callees: Vec<_> = details.callees(function).into_iter().map(|id| self.at(id)).collect();
            callgraph.insert(function.name(), spelling.calls(function, callees.iter()));
            report
                .asks
                .extend(Some((function.name().into(), function.asks().to_owned())).filter(|it| !it.1.is_empty()));
            if function.is_pure() {
                pure.push(function);
            } else {
                let calls = spelling.calls(function, callees.iter().filter(|callee| !callee.is_pure()));
                let conduct = conducts.of(function, &details).into_owned();
                let mut entry = Entry { calls, conduct, ..entry(function, &report.package_dir, &details) };
                if strict.is_some_and(|scope| scope.contains(function)) {
                    let balance = Balance::of(function, |node| self.solution.full[node as usize].effects());
                    [entry.declared, entry.undeclared, entry.overdeclared] =
                        [balance.declared, balance.undeclared, balance.overdeclared].map(|set| Some(set.into()));
                }
                report.functions.push(entry);
            }
        }
        for Endpoint { method, path, handler, package, work, .. } in self.endpoints() {
            let [method, path, handler] = [method, path, handler].map(String::from);
            let entry = RouteEntry { path, method, handler, work: work.map(|it| it.to_string()) };
            reports[package as usize].report.routes.push(entry);
        }
        for PackageReport { report, callgraph, .. } in &mut reports {
            report.routes.sort();
            report.analyzed =
                Some(Analyzed { count: callgraph.len() as u64, digest: digest(callgraph.keys().copied()) });
        }
        reports.sort_by(|a, b| a.stem.cmp(&b.stem));
        reports
    }

    fn envelopes(&self) -> Vec<PackageReport<'_>> {
        let mut stems = BTreeSet::new();
        let envelope = |(package, account): (&crate::Package, &crate::analysis::Account)| {
            let mut stem = package.name.replace(|c: char| !c.is_alphanumeric(), "_");
            // Compared in lower case, as some file systems do.
            while stem.is_empty() || !stems.insert(stem.to_lowercase()) {
                stem.push('_');
            }
            let analyses =
                wire::ACCESS_KEYS.map(|(_, key)| key).into_iter().chain(["incomplete", CONDUCT, WRITTEN, ROUTES]);
            let report = Report {
                candor: Engine::current(),
                package: package.name.clone(),
                package_dir: package.dir.clone(),
                library: package.library.clone(),
                build: self.graph.build.clone(),
                unanalyzed: package.unanalyzed.clone(),
                coverage: Some(Coverage { uncovered: account.uncovered.clone() }).filter(|c| !c.uncovered.is_empty()),
                resolves: analyses.map(String::from).collect(),
                excluded: package.excluded.clone(),
                empty_impls: package.empty_impls.clone(),
                net_partners: account.partners.clone(),
                ..Report::default()
            };
            PackageReport { stem, report, callgraph: BTreeMap::new(), pure: Vec::new() }
        };
        self.graph.packages.iter().zip(self.accounts()).map(envelope).collect()
    }
}

fn entry<'a>(function: FunctionRef<'a>, dir: &str, details: &Details<'a>) -> Entry<'a> {
    let texts = |list: Vec<&'a str>| list.into_iter().map(Text::from).collect();
    let (facts, surfaces) = (function.facts(), details.surfaces(function));
    let own = function.analysis.rows.own[function.id as usize];
    let counts = function.direct_set().effects().map(|e| (e.name().into(), details.site_count(function, e.into())));
    let loc = |place: Place<'_>| Place { file: &relative_to(dir, place.file), ..place }.to_string();
    let accesses = |effect| facts.accesses(effect).into_iter().map(Access::name).map(Text::from).collect();
    let classes = |facts: Facts| facts.net_classes().into_iter().map(|class| class.name().into()).collect::<Vec<_>>();
    let net_class = classes(facts);
    let directed = facts.accesses(Effect::Net).into_iter().map(|way| (way.name().into(), classes(facts.toward(way))));
    let net_class_of = directed.filter(|(_, own)| *own != net_class).collect();
    Entry {
        name: function.name().into(),
        loc: function.place().map(loc).unwrap_or_default().into(),
        hash: function.hash().into(),
        inferred: function.inferred(),
        direct: function.direct(),
        unresolved: facts.has(Mark::Unknown),
        unknown_why: texts(details.reasons(function)),
        reason_class: facts.reasons().into_iter().map(|class| class.name().into()).collect(),
        entry_point: function.is_entry_point(),
        polymorphic: function.is_polymorphic(),
        fs: accesses(Effect::Fs),
        db: accesses(Effect::Db),
        net: accesses(Effect::Net),
        hosts: texts(surfaces.hosts),
        cmds: texts(surfaces.cmds),
        paths: texts(surfaces.paths),
        tables: texts(surfaces.tables),
        written: texts(surfaces.written),
        incomplete: facts.plane(Plane::Incomplete).into(),
        net_class,
        net_class_of,
        invisible: texts(surfaces.invisible),
        chained: (own.effects() - function.direct_set()).into(),
        direct_sites: counts.filter(|&(_, count)| count > 1).collect(),
        ..Entry::default()
    }
}

/// How a callee is written: by name, or as `package#name` when it lies in another package and its
/// name alone would be ambiguous.
struct Spelling<'a> {
    packages_with: FxHashMap<&'a str, u32>,
}

impl<'a> Spelling<'a> {
    fn new(analysis: &'a Analysis) -> Spelling<'a> {
        let mut packages_with = FxHashMap::default();
        if analysis.graph.packages.len() > 1 {
            analysis.functions().for_each(|function| *packages_with.entry(function.name()).or_default() += 1);
        }
        Spelling { packages_with }
    }

    fn calls<'c>(&self, caller: FunctionRef<'a>, callees: impl Iterator<Item = &'c FunctionRef<'a>>) -> Vec<Text<'a>>
    where
        'a: 'c,
    {
        let plain = |callee: FunctionRef<'_>| {
            callee.record().package == caller.record().package || self.packages_with.get(callee.name()) == Some(&1)
        };
        let mut calls: Vec<Text<'a>> =
            callees.map(|&callee| if plain(callee) { callee.name().into() } else { callee.hash().into() }).collect();
        calls.sort_unstable();
        calls
    }
}

/// FNV-1a, which unlike a hash table's hasher is the same in every release.
fn digest<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let bytes = names.flat_map(|name| name.bytes().chain(*b"\n"));
    let hash =
        bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    format!("{hash:016x}")
}

/// `file` as seen from `dir`; both start at the workspace root.
fn relative_to(dir: &str, file: &str) -> String {
    let (mut dir, mut rest) = (dir.split('/').filter(|part| !part.is_empty()).peekable(), file);
    while let Some(tail) = dir.peek().and_then(|part| rest.strip_prefix(part)?.strip_prefix('/')) {
        rest = tail;
        dir.next();
    }
    "../".repeat(dir.count()) + rest
}

/// The inverse of [`relative_to`].
pub(super) fn from_root(mut dir: &str, mut file: &str) -> String {
    while let Some(rest) = file.strip_prefix("../").filter(|_| !dir.is_empty() && !dir.ends_with("..")) {
        (dir, file) = (dir.rsplit_once('/').map_or("", |(parent, _)| parent), rest);
    }
    if dir.is_empty() { file.into() } else { format!("{dir}/{file}") }
}
