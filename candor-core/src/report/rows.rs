//! A report's entries packed into flat lists, so that its text can be dropped.
//!
//! Keys come in any order, so nothing here depends on the envelope.

use super::wire::ACCESS_KEYS;
use super::{Conduct, Entry, Report, ReportError, ReportText, Text, is_our_engine};
use crate::analysis::LiteralKind;
use crate::graph::{Interner, Lists, Spot, Sym};
use crate::solve::{Facts, Plane};
use crate::{Effect, EffectList, EffectSet, Mark, NetClass, Place, ReasonClass};

/// How many callees are looked up at once.
const BATCH: usize = 1024;

pub(super) struct Row {
    pub(super) name: Sym,
    /// The package in its `hash`, if that has one.
    pub(super) package: Option<Sym>,
    /// Its file starts at the package's directory.
    pub(super) spot: Spot,
    facts: Facts,
    pub(super) direct: EffectSet,
    pub(super) chained: EffectSet,
    pub(super) entry_point: bool,
    pub(super) polymorphic: bool,
}

/// One report. Every list is by row.
#[derive(Default)]
pub(super) struct Rows {
    pub(super) envelope: Report<'static>,
    /// How many entries there were, those that stand for no function included.
    pub(super) entries: u64,
    pub(super) rows: Vec<Row>,
    pub(super) calls: Lists<Sym>,
    pub(super) reasons: Lists<Sym>,
    pub(super) literals: Lists<(LiteralKind, Sym)>,
    /// The effects outside our vocabulary: inferred, then direct.
    pub(super) foreign: Vec<(u32, [EffectList; 2])>,
    pub(super) site_counts: Vec<(u32, Mark, u32)>,
    pub(super) conduct: Vec<(u32, Conduct)>,
}

impl Rows {
    /// Each report in `text`, with its strings in `names`.
    pub(super) fn read(text: ReportText<'_>, names: &mut Interner) -> Result<Vec<Rows>, ReportError> {
        if !text.is_array() {
            let mut packer = Packer::new(names);
            let envelope = text.stream(|entry| packer.add(entry))?;
            return Ok(vec![packer.finish(envelope)]);
        }
        let pack = |mut report: Report<'_>| {
            let mut packer = Packer::new(names);
            report.functions.drain(..).for_each(|entry| packer.add(entry));
            packer.finish(report)
        };
        Ok(text.parse()?.into_iter().map(pack).collect())
    }

    /// What each row states, read in the light of the envelope.
    pub(super) fn facts(&self) -> impl Iterator<Item = Facts> {
        let told = ACCESS_KEYS.map(|(effect, key)| (effect, self.envelope.resolves.iter().any(|it| it == key)));
        let untrusted = Facts::ANY_REASON.when(!is_our_engine(&self.envelope.candor.version));
        self.rows.iter().map(move |row| {
            let mut facts = row.facts - untrusted;
            for (effect, is_told) in told {
                // An engine that tells leaves the key out where the kind is not known, or a database is only opened.
                if is_told && facts.meets(Facts::access_missing(effect)) {
                    facts = (facts - Facts::access_missing(effect))
                        | Facts::access(effect, None).when(effect != Effect::Db);
                }
            }
            facts
        })
    }
}

struct Packer<'n, 't> {
    names: &'n mut Interner,
    packed: Rows,
    /// The callees that `packed.calls` has bounds for, and does not hold yet.
    callees: Vec<Text<'t>>,
}

impl<'n, 't> Packer<'n, 't> {
    fn new(names: &'n mut Interner) -> Packer<'n, 't> {
        Packer { names, packed: Rows::default(), callees: Vec::new() }
    }

    fn add(&mut self, mut entry: Entry<'t>) {
        let Packer { names, packed, callees } = self;
        packed.entries += 1;
        if entry.interface_union {
            return;
        }
        let (at, place) = (packed.rows.len() as u32, Place::parse(&entry.loc));
        let has_reasons = entry.inferred.known.has_unknown() && !entry.unknown_why.is_empty();
        packed.rows.push(Row {
            name: names.intern(&entry.name),
            package: entry.hash.split_once('#').map(|(package, _)| names.intern(package)),
            spot: Spot { file: names.intern(place.file), line: place.line, column: place.column },
            facts: stated_facts(&entry),
            direct: if has_reasons { entry.direct.known | EffectSet::UNKNOWN } else { entry.direct.known },
            chained: entry.chained.known & entry.inferred.known,
            entry_point: entry.entry_point,
            polymorphic: entry.polymorphic,
        });
        packed.reasons.push(entry.unknown_why.iter().map(|why| names.intern(why)));
        let destinations = [Effect::Net, Effect::Exec, Effect::Fs, Effect::Db]
            .map(|effect| (LiteralKind::Destination(effect), entry.destinations(effect)));
        let others = [(LiteralKind::Written, &entry.written[..]), (LiteralKind::Invisible, &entry.invisible[..])];
        let lists = destinations.into_iter().chain(others);
        let literals = lists.flat_map(|(kind, list)| list.iter().map(move |text| (kind, text)));
        packed.literals.push(literals.map(|(kind, text)| (kind, names.intern(text))));
        let counts = entry.direct_sites.iter().filter_map(|(name, &count)| Some((at, Mark::from_name(name)?, count)));
        packed.site_counts.extend(counts);
        if entry.conduct != Conduct::default() {
            packed.conduct.push((at, entry.conduct));
        }
        if !entry.inferred.foreign.is_empty() || !entry.direct.foreign.is_empty() {
            packed.foreign.push((at, [entry.inferred, entry.direct]));
        }
        callees.append(&mut entry.calls);
        packed.calls.bounds.push((packed.calls.items.len() + callees.len()) as u32);
        if callees.len() >= BATCH {
            self.look_up_callees();
        }
    }

    fn look_up_callees(&mut self) {
        self.packed.calls.items.extend(self.names.intern_all(&self.callees));
        self.callees.clear();
    }

    fn finish(mut self, envelope: Report<'_>) -> Rows {
        self.look_up_callees();
        Rows { envelope: Report { functions: Vec::new(), ..envelope }, ..self.packed }
    }
}

fn stated_facts(entry: &Entry<'_>) -> Facts {
    let mut effects = entry.inferred.known | entry.direct.known;
    if entry.unresolved {
        effects.insert(Mark::Unknown);
    }
    let mut facts = Facts::effect(effects)
        | Facts::on(Plane::Incomplete, entry.incomplete.known)
        | Facts::FOREIGN.when(!entry.inferred.foreign.is_empty() || !entry.direct.foreign.is_empty());
    for (effect, _) in ACCESS_KEYS.into_iter().filter(|&(effect, _)| effects.contains(effect)) {
        let kinds: Facts = entry.accesses(effect).map(|access| Facts::access(effect, access)).collect();
        facts |= kinds | Facts::access_missing(effect).when(kinds == Facts::NONE);
    }
    for &way in Effect::Net.accesses().iter().filter(|_| effects.contains(Effect::Net)) {
        let names = entry.net_class_of.get(&Text::from(way.name())).unwrap_or(&entry.net_class);
        let classes = names.iter().map(|name| match NetClass::from_name(name) {
            // A direction with no host at all is `unknown-host`, though the whole function need not be.
            Some(class) => Facts::net_class(class, Some(way)).when(entry.net_class.contains(name)),
            None => Facts::NET_CLASS_MISSING,
        });
        facts |= classes.collect::<Facts>() | Facts::NET_CLASS_MISSING.when(names.is_empty());
    }
    if effects.has_unknown() {
        facts |= entry.reason_class.iter().map(|name| Facts::reason(ReasonClass::of_name(name))).collect();
    }
    facts
}
