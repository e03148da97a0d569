//! Reading any engine's reports into an [`Analysis`].

use rustc_hash::FxHashMap;

use super::rows::Rows;
use super::sidecar::{Scanner, pieces};
use super::write::from_root;
use super::{CONDUCT, Conduct, ROUTES, Report, ReportError, ReportText, WRITTEN, is_our_engine};
use crate::analysis::{Account, LiteralKind, Stated};
use crate::graph::{FunctionRecord, Lists, SiteRecord, Spot, Sym};
use crate::json::Fault;
use crate::solve::{Facts, Plane, Solution, spread};
use crate::{
    Analysis, EffectList, EffectSet, FunctionId, GraphBuilder, GraphError, Mark, NodeId, Package, ReasonClass,
};

impl Analysis {
    /// Reads reports as one program. Their word is taken for each function's effects: nothing is
    /// solved again. Without sidecars, pure functions are not known by name.
    pub fn from_reports<'t>(texts: impl IntoIterator<Item = ReportText<'t>>) -> Result<Analysis, ReportError> {
        let mut reader = Reader::default();
        for text in texts {
            let mut file = reader.open(text.source, text.report)?;
            text.callgraph.into_iter().flat_map(pieces).try_for_each(|piece| file.add_sidecar(piece))?;
            file.close();
        }
        reader.finish()
    }
}

/// A function and its one node share an id.
#[derive(Default)]
pub(crate) struct Reader {
    builder: GraphBuilder,
    stated: Stated,
    packages: FxHashMap<String, u32>,
    /// By package: whether our engine wrote it, so that a plain callee may lie in another package.
    ours: Vec<bool>,
    /// By name: the package and id of the first function that has it.
    first_named: Vec<(u32, u32)>,
    /// The later ones, by package and name.
    namesakes: FxHashMap<(u32, Sym), u32>,
    full: Vec<Facts>,
    own: Vec<Facts>,
    literals: Vec<(u32, (LiteralKind, Sym))>,
    /// Each caller's id, with its callee's name.
    calls: Vec<(u32, u32)>,
    /// Every effect outside our vocabulary.
    foreign: EffectList,
}

const UNNAMED: (u32, u32) = (u32::MAX, u32::MAX);

/// A report file whose entries are waiting for its sidecar. That goes first because its keys are
/// sorted, and sorted ids make answers cheap to sort.
pub(crate) struct OpenFile<'r> {
    reader: &'r mut Reader,
    source: &'r str,
    reports: Vec<Rows>,
    /// By report.
    packages: Vec<u32>,
    sidecar: Option<Scanner>,
    /// The function of the sidecar's latest key.
    caller: u32,
}

impl OpenFile<'_> {
    /// Takes the next piece of the sidecar, and an empty one at its end.
    pub(crate) fn add_sidecar(&mut self, piece: &[u8]) -> Result<(), ReportError> {
        let OpenFile { reader, source, reports, packages, sidecar, caller } = self;
        // A sidecar names no package, so it can speak for one report only.
        let ([report], &[package]) = (&reports[..], &packages[..]) else {
            return Ok(());
        };
        let with_calls = !reader.stated.names_only || report.calls.items.is_empty();
        let fed = sidecar.get_or_insert_with(|| Scanner::new(with_calls)).feed(piece, |names| {
            for (name, &is_key) in reader.builder.names.intern_all(&names.texts).into_iter().zip(&names.is_key) {
                if is_key {
                    *caller = reader.function(package, name);
                } else {
                    reader.calls.push((*caller, name.0));
                }
            }
        });
        fed.map_err(|fault| fault.in_sidecar_of(source))
    }

    pub(crate) fn close(self) {
        for (mut report, package) in self.reports.into_iter().zip(self.packages) {
            let ids = self.reader.add_rows(package, &report);
            report.conduct.drain(..).for_each(|(at, conduct)| self.reader.add_conduct(ids[at as usize], conduct));
            let (source, entries, has_callgraph) = (self.source.into(), report.entries, self.sidecar.is_some());
            let account = Account { source, entries, has_callgraph, ..Account::default() };
            self.reader.add_envelope(package, report.envelope, account);
        }
    }
}

impl Reader {
    /// `names_only` leaves out the sidecars' calls, which are most of the work of reading.
    pub(crate) fn new(names_only: bool) -> Reader {
        Reader { stated: Stated { names_only, ..Stated::default() }, ..Reader::default() }
    }

    /// Starts on a file. Its text is not needed afterwards.
    pub(crate) fn open<'r>(&'r mut self, source: &'r str, report: &str) -> Result<OpenFile<'r>, ReportError> {
        let reports = Rows::read(ReportText { source, report, callgraph: None }, &mut self.builder.names)?;
        for list in reports.iter().flat_map(|report| &report.foreign).flat_map(|(_, lists)| lists) {
            self.foreign.merge(list);
            let too_many = |problem| Fault { place: "functions".into(), problem }.in_report(source);
            self.foreign.check_length().map_err(too_many)?;
        }
        let packages = reports.iter().map(|report| self.package_of(report)).collect();
        Ok(OpenFile { reader: self, source, reports, packages, sidecar: None, caller: 0 })
    }

    fn package_of(&mut self, report: &Rows) -> u32 {
        let named = [&report.envelope.package].into_iter().chain(&report.envelope.packages).map(String::as_str);
        let hashed = report.rows.iter().filter_map(|row| Some(self.builder.names.get(row.package?)));
        let name = named.chain(hashed).find(|name| !name.is_empty()).unwrap_or_default();
        self.package(name.into(), &report.envelope)
    }

    fn package(&mut self, name: String, envelope: &Report<'_>) -> u32 {
        *self.packages.entry(name).or_insert_with_key(|name| {
            self.ours.push(is_our_engine(&envelope.candor.version));
            self.builder
                .graph
                .packages
                .push(Package { library: envelope.library.clone(), ..Package::new(name, &envelope.package_dir) });
            self.ours.len() as u32 - 1
        })
    }

    fn add_envelope(&mut self, package: u32, mut report: Report<'_>, account: Account) {
        let lacks = |analysis: &str| !report.resolves.iter().any(|it| it == analysis);
        self.stated.lacks_conduct |= lacks(CONDUCT);
        self.stated.lacks_written |= lacks(WRITTEN);
        self.stated.lacks_routes |= lacks(ROUTES);
        self.stated.routes.extend(report.routes.drain(..).map(|route| (package, route)));
        self.stated.asks.entry(package).or_default().append(&mut report.asks);
        for (name, conduct) in std::mem::take(&mut report.pure) {
            if let Some(id) = self.builder.names.find(&name).and_then(|name| self.find(package, name)) {
                self.add_conduct(id, conduct);
            }
        }
        let peeked = report.excluded.iter().any(|class| class.peeked);
        let record = &mut self.builder.graph.packages[package as usize];
        record.empty_impls.append(&mut report.empty_impls);
        record.excluded.append(&mut report.excluded);
        record.unanalyzed.append(&mut report.unanalyzed);
        self.builder.graph.unseen.append(&mut report.unseen);
        self.builder.graph.build = self.builder.graph.build.take().or(report.build);
        self.stated.accounts.push(Account {
            version: report.candor.version,
            count: report.analyzed.map(|analyzed| analyzed.count),
            uncovered: report.coverage.unwrap_or_default().uncovered,
            partners: report.net_partners,
            out_of_scope: report.out_of_scope,
            peeked_under: peeked.then(|| report.scanned_under.unwrap_or_default().deny),
            ..account
        });
    }

    fn add_conduct(&mut self, id: u32, conduct: Conduct) {
        let record = &mut self.builder.graph.functions[id as usize];
        [record.binary, record.implements, record.signature] =
            [&conduct.binary, &conduct.implements, &conduct.signature].map(|it| self.builder.names.intern(it));
        self.stated.conduct.insert(id, conduct);
    }

    /// Gives each row's function. Rows that share a name are unioned.
    fn add_rows(&mut self, package: u32, report: &Rows) -> Vec<u32> {
        let Report { packages, package_dir, .. } = &report.envelope;
        let mut ids = Vec::with_capacity(report.rows.len());
        for ((at, row), facts) in (0..).zip(&report.rows).zip(report.facts()) {
            let other = row.package.filter(|_| packages.len() > 1).map(|name| self.builder.names.get(name).into());
            let package = other.map_or(package, |name| self.package(name, &report.envelope));
            let id = self.function(package, row.name);
            ids.push(id);
            let mut spot = row.spot;
            if !package_dir.is_empty() && spot.file != Sym::default() {
                spot.file = self.builder.names.intern(&from_root(package_dir, self.builder.names.get(spot.file)));
            }
            let record = &mut self.builder.graph.functions[id as usize];
            if record.spot == Spot::default() {
                record.spot = spot;
            }
            record.entry_point |= u16::from(row.entry_point);
            record.polymorphic |= u16::from(row.polymorphic);
            self.full[id as usize] |= facts;
            self.calls.extend(report.calls.of(at).iter().map(|callee| (id, callee.0)));
            self.literals.extend(report.literals.of(at).iter().map(|&literal| (id, literal)));
            for mark in row.direct.iter() {
                match report.reasons.of(at) {
                    reasons @ [_, ..] if mark == Mark::Unknown => {
                        reasons.iter().for_each(|&why| self.add_site(id, mark, 0, why))
                    }
                    _ => self.add_site(id, mark, 0, Sym::default()),
                }
            }
            row.chained.iter().for_each(|mark| self.add_site(id, mark, SiteRecord::INHERITED, Sym::default()));
        }
        for (at, [inferred, direct]) in &report.foreign {
            let lists = self.stated.foreign.entry(ids[*at as usize]).or_default();
            lists[0].merge(inferred);
            lists.iter_mut().for_each(|list| list.merge(direct));
        }
        let counts = report.site_counts.iter().map(|&(at, mark, count)| ((ids[at as usize], mark), count));
        self.stated.site_counts.extend(counts);
        ids
    }

    fn first_named(&self, name: Sym) -> Option<(u32, u32)> {
        self.first_named.get(name.0 as usize).copied().filter(|&first| first != UNNAMED)
    }

    fn find(&self, package: u32, name: Sym) -> Option<u32> {
        let (home, id) = self.first_named(name)?;
        if home == package { Some(id) } else { self.namesakes.get(&(package, name)).copied() }
    }

    fn function(&mut self, package: u32, name: Sym) -> u32 {
        self.find(package, name).unwrap_or_else(|| {
            let id = self.full.len() as u32;
            let record = FunctionRecord { name, package, ..FunctionRecord::default() };
            self.builder.graph.functions.push(record);
            self.builder.add_node(FunctionId(id));
            if self.first_named(name).is_some() {
                self.namesakes.insert((package, name), id);
            } else {
                self.first_named.resize(self.first_named.len().max(name.0 as usize + 1), UNNAMED);
                self.first_named[name.0 as usize] = (package, id);
            }
            self.full.push(Facts::NONE);
            self.own.push(Facts::NONE);
            id
        })
    }

    fn add_site(&mut self, id: u32, mark: Mark, flags: u16, why: Sym) {
        let seen = flags != SiteRecord::INHERITED;
        let own = &mut self.own[id as usize];
        *own |= Facts::effect(mark) | Facts::on(Plane::Seen, mark).when(seen);
        if seen && mark == Mark::Unknown {
            *own |= Facts::reason(ReasonClass::of(self.builder.names.get(why)));
        }
        let mut record = SiteRecord::new(mark, None, flags);
        record.why = why;
        self.builder.push_record(NodeId(id), record);
    }

    /// Names are local to a package. Only our own reports name a callee in another one.
    fn resolve(&self, caller: u32, callee: Sym) -> Option<u32> {
        let package = self.builder.graph.functions[caller as usize].package;
        if let Some(local) = self.find(package, callee) {
            return Some(local);
        }
        if let Some((_, elsewhere)) = self.first_named(callee) {
            return self.ours[package as usize].then_some(elsewhere);
        }
        let (package, name) = self.builder.names.get(callee).split_once('#')?;
        self.find(*self.packages.get(package)?, self.builder.names.find(name)?)
    }

    fn callees(&mut self) -> Result<Lists<u32>, GraphError> {
        let mut calls = std::mem::take(&mut self.calls);
        u32::try_from(calls.len().max(self.literals.len())).map_err(|_| GraphError::TooLarge)?;
        calls.retain_mut(|(caller, callee)| {
            *callee = self.resolve(*caller, Sym(*callee)).unwrap_or(*caller);
            callee != caller
        });
        Ok(Lists::group(self.full.len(), calls.iter().copied()))
    }

    pub(crate) fn finish(mut self) -> Result<Analysis, ReportError> {
        let callees = self.callees()?;
        // An effect that no listed callee explains came from outside these reports.
        let mut reasons = Vec::with_capacity(self.full.len());
        for id in 0..self.full.len() as u32 {
            let mut unexplained = self.full[id as usize].effects() - self.own[id as usize].effects();
            if !unexplained.is_empty() {
                let below: EffectSet = callees.of(id).iter().map(|&to| self.full[to as usize].effects()).collect();
                unexplained = unexplained - below;
                unexplained.iter().for_each(|mark| self.add_site(id, mark, SiteRecord::INHERITED, Sym::default()));
            }
            let known = (self.own[id as usize] | self.full[id as usize]) & Facts::ANY_REASON;
            reasons.push(known | Facts::REASONS_MISSING.when(unexplained.has_unknown() && known == Facts::NONE));
        }
        let Reader { builder, mut stated, mut full, mut own, literals, .. } = self;
        let graph = builder.finish()?.with_plain_calls(callees);
        let callers = graph.callees.reversed();
        let needs_reasons =
            |id: u32| full[id as usize].has(Mark::Unknown) && !full[id as usize].meets(Facts::ANY_REASON);
        spread(&mut reasons, &callers, |_| true, |caller, facts| facts.when(needs_reasons(caller)));
        for (facts, reasons) in full.iter_mut().zip(reasons).filter(|(facts, _)| facts.has(Mark::Unknown)) {
            *facts |= reasons | Facts::REASONS_MISSING.when(reasons == Facts::NONE);
        }
        for (own, &full) in own.iter_mut().zip(&full).filter(|(own, _)| **own != Facts::NONE) {
            *own |= full & Facts::about(own.effects());
        }
        stated.literals = Lists::group(graph.functions.len(), literals.iter().copied());
        Ok(Analysis::assemble(graph, callers, Solution { own, full }, Some(stated)))
    }
}
