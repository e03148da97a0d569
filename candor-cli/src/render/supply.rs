//! What dependencies do, as text.

use candor_core::EffectSet;
use candor_core::gate::Outcome;
use candor_core::supply::{Gain, Gap, GapKind, Ledger, Profile, Provenance, Row, Source, Summary, Table, When};

use super::*;
use crate::project::Loaded;
use crate::quote::Quoter;

fn set(effects: EffectSet) -> String {
    join(effects.iter().map(|mark| effect(mark.name())), " ")
}

/// An empty cell stays empty, so that a table can drop its column.
fn inked(ink: Ink, text: &str) -> String {
    if text.is_empty() { String::new() } else { ink.on(text) }
}

fn versioned(row: &Summary<'_>) -> String {
    format!("{} {}", row.name, row.versions.join(", "))
}

fn native(row: &Summary<'_>) -> String {
    let links = (!row.links.is_empty()).then(|| format!("links {}", some_of(row.links)));
    let calls = (!row.native_calls.is_empty()).then(|| format!("calls {}", some_of(&row.native_calls)));
    join(links.into_iter().chain(calls), "; ")
}

/// What a dependency does without being called.
fn unasked(row: &Summary<'_>) -> String {
    let times = [("script", row.build), ("macro", row.macros), ("before main", Some(row.before_main))];
    let times = times.into_iter().filter_map(|(when, effects)| Some((when, effects.filter(|it| !it.is_empty())?)));
    join(times.map(|(when, effects)| format!("{when}: {}", set(effects))), "; ")
}

impl Render for Table<'_> {
    fn render(&self, page: &mut Page) {
        let (mut active, quiet): (Vec<_>, Vec<_>) = self.dependencies.iter().partition(|row| row.is_active());
        if self.dependencies.is_empty() {
            return page.line("This build has no dependencies, and no build script.");
        }
        active.sort_by_key(|row| (row.provenance != Provenance::Member, !row.direct));
        let cells = |row: &Summary<'_>| {
            let role = match (row.provenance, row.direct) {
                (Provenance::Member, _) => "yours",
                (_, true) => "direct",
                (_, false) => "",
            };
            [versioned(row), inked(Ink::Faint, role), set(row.called), unasked(row), inked(Ink::Doubt, &native(row))]
        };
        let titles = ["Package", "", "Your code reaches", "At build time or before main", "Native code"];
        let mut rows: Vec<_> = active.into_iter().map(cells).collect();
        let is_used = |column: usize| rows.iter().any(|row| !row[column].is_empty());
        let titles = std::array::from_fn(|at| if is_used(at) { inked(Ink::Strong, titles[at]) } else { String::new() });
        if !rows.is_empty() {
            rows.insert(0, titles);
        }
        page.table(&rows, Clone::clone);
        page.gap();
        if !quiet.is_empty() {
            let direct: Vec<_> = quiet.iter().filter(|row| row.direct).map(|row| row.name).collect();
            let direct = if direct.is_empty() { String::new() } else { format!(" (direct: {})", direct.join(", ")) };
            page.line(format!("No effect is reached through {}{direct}.", count(quiet.len(), "package")));
        }
        page.line(
            Ink::Faint.on("`cargo candor deps NAME` gives the lines; `cargo candor vet NAME`, all that it can do."),
        );
    }
}

/// The API that a source ends in, with what is known of it.
pub(super) fn call(source: &Source<'_>) -> String {
    let Source { effect, api, access, why, .. } = *source;
    let opaque = source.chain.operation.as_ref().and_then(|it| it.opaque).filter(|_| source.literals.is_empty());
    match why {
        Some(why) if api.is_empty() => why.trim_start_matches("native:").into(),
        _ => operation(&Operation {
            effect,
            api,
            access,
            handed_over: false,
            on_drop: false,
            destinations: source.literals.clone(),
            opaque,
            why,
            inherited: false,
        }),
    }
}

/// One dependency's profile, with the means to quote its lines.
#[derive(serde::Serialize)]
#[serde(transparent)]
pub struct Quoted<'a> {
    pub profile: Profile<'a>,
    #[serde(skip)]
    pub loaded: &'a Loaded,
}

impl Render for Quoted<'_> {
    fn render(&self, page: &mut Page) {
        let (Profile { summary, sources }, mut quoter) = (&self.profile, Quoter::new(self.loaded));
        page.line(Ink::Strong.on(versioned(summary)));
        let native = native(summary);
        if !native.is_empty() {
            page.line(format!("Native code, which cannot be seen into: {}", Ink::Doubt.on(native)));
        }
        if sources.is_empty() {
            page.line("No effect is reached through it, and it performs none at build time.");
        }
        for group in sources.chunk_by(|a, b| (a.when, a.effect) == (b.when, b.effect)) {
            let title = format!("{} {}, from {}", group[0].effect, group[0].when, count(group.len(), "line"));
            page.heading(&title, group.len());
            let mut first = true;
            page.list(group, |page, source| {
                if !std::mem::take(&mut first) {
                    page.gap();
                }
                let hops = source.chain.hops.iter().map(|step| (hop(step), step.loc));
                let steps: Vec<_> = hops.chain([(call(source), None)]).enumerate().collect();
                // The limit is on chains, and one that is cut says nothing.
                let limit = std::mem::replace(&mut page.limit, usize::MAX);
                page.table(&steps, |(at, (name, loc))| {
                    [format!("{}{name}", if *at == 0 { "" } else { "-> " }), place(*loc)]
                });
                page.limit = limit;
                source
                    .loc
                    .and_then(|loc| quoter.quote(loc))
                    .iter()
                    .for_each(|code| page.line(format!("     | {code}")));
            });
        }
    }
}

/// A dependency's gains, for a diff.
pub(super) fn gains(page: &mut Page, gains: &[Gain<'_>]) {
    page.heading(&format!("Dependencies ({})", gains.len()), gains.len());
    page.table(gains, |gain| {
        [gain.label(), Ink::Effect.on(format!("+{}", gain.what())), place(gain.sources.first().and_then(|it| it.loc))]
    });
}

/// The crate, and how the ledger is narrowed.
pub(super) fn title(ledger: &Ledger<'_>) -> String {
    let from = ledger.from.map(|from| format!(", changes since {from}")).unwrap_or_default();
    let module = ledger.module.map(|module| format!(", module {module}")).unwrap_or_default();
    format!("{} {}{from}{module}", ledger.name, ledger.version)
}

/// The last word on a ledger, and a sentence. Neither says that all is well when something was not seen.
pub(super) fn conclusion(ledger: &Ledger<'_>) -> (&'static str, String) {
    let found = match (ledger.rows.len(), ledger.from) {
        (0, Some(_)) => "nothing new".into(),
        (0, None) => "no effect".into(),
        (rows, from) => format!("{} ({})", count(rows, if from.is_some() { "new row" } else { "row" }), ledger.effects),
    };
    let unseen = if ledger.complete { "" } else { "; some code was not analysed, and may do anything" };
    let theirs = ledger.rows.iter().filter(|row| row.source.package != ledger.name).count();
    let theirs = if theirs == 0 { String::new() } else { format!(", {theirs} of them in its dependencies,") };
    let sentence = format!("{found}{theirs} from {}{unseen}", count(ledger.analyzed, "function"));
    let violations = ledger.verdict.as_ref().map_or(0, |verdict| verdict.violations.len());
    match (ledger.outcome(), ledger.verdict.is_some(), ledger.complete) {
        (Outcome::Violated, ..) => ("Failed", format!("{} of the policy; {sentence}", count(violations, "violation"))),
        _ if ledger.partial => ("Partial", sentence),
        (Outcome::Undecided, ..) => ("Could not judge", sentence),
        (Outcome::Passed, true, true) => ("Passed", sentence),
        (Outcome::Passed, true, false) => ("Passed, but incomplete", sentence),
        (Outcome::Passed, false, true) => ("Complete", sentence),
        (Outcome::Passed, false, false) => ("Incomplete", sentence),
    }
}

/// The rows under their headings.
pub(super) fn sections<'l>(ledger: &'l Ledger<'l>) -> impl Iterator<Item = (String, &'l [Row<'l>])> {
    let current = ledger.rows.chunk_by(|a, b| a.concern == b.concern).map(|rows| (rows[0].concern.title(), rows));
    let all = current.chain([("No longer there", &ledger.removed[..])]).filter(|(_, rows)| !rows.is_empty());
    all.map(|(title, rows)| (format!("{title} ({})", rows.len()), rows))
}

/// When a row runs, and in whose code if that is not the crate's.
pub(super) fn timing(ledger: &Ledger<'_>, package: &str, when: When) -> String {
    if package == ledger.name { when.to_string() } else { format!("{when}, in dependency {package}") }
}

/// The calls that lead to a row, if a comparison lists it for being called from somewhere new.
pub(super) fn approach<'a>(ledger: &Ledger<'_>, row: &Row<'a>) -> Vec<(String, Option<Place<'a>>)> {
    let above = row.source.chain.hops.iter().take_while(|step| ledger.from.is_some() && step.loc != row.source.loc);
    above.map(|step| (hop(step), step.loc)).collect()
}

fn gap(page: &mut Page, gap: &Gap) {
    if gap.kind == GapKind::Build {
        page.line(format!("  {}", Ink::Bad.on(&gap.what)));
        return gap.items.iter().for_each(|line| page.line(format!("    | {line}")));
    }
    let shown = if gap.kind == GapKind::Features || page.limit == usize::MAX {
        gap.items.join(", ")
    } else {
        some_of(&gap.items)
    };
    page.line(format!("  {} ({}): {shown}", gap.what, gap.items.len()));
}

impl Render for Ledger<'_> {
    fn render(&self, page: &mut Page) {
        let features = if self.features.is_empty() { "none".into() } else { self.features.join(", ") };
        page.line(format!("{}  {}", Ink::Strong.on(title(self)), Ink::Faint.on(format!("features: {features}"))));
        for (title, rows) in sections(self) {
            page.heading(&title, rows.len());
            page.list(rows, |page, row| {
                let Source { package, when, loc, .. } = row.source;
                let (name, when) = (effect(row.source.effect.name()), timing(self, package, when));
                page.line(format!("  {name}  {}  {}  {when}", place(loc), call(&row.source)));
                if !row.code.is_empty() {
                    page.line(format!("      | {}", row.code));
                }
                if !row.reached_by.is_empty() && row.source.when != When::Build {
                    page.line(format!("      reached by {}", some_of(&row.reached_by)));
                }
                approach(self, row)
                    .iter()
                    .for_each(|(name, loc)| page.line(format!("      through {name}  {}", place(*loc))));
            });
        }
        page.heading(&Ink::Doubt.on("Not analysed"), self.coverage.len());
        self.coverage.iter().for_each(|item| gap(page, item));
        if let Some(verdict) = &self.verdict {
            page.heading("Policy", verdict.violations.len() + verdict.doubts.len());
            page.list(&verdict.violations, |page, it| {
                let when = timing(self, it.package, it.when);
                page.line(format!("  [{}] {}  {when}  {}", it.violation.rule, it.violation.detail, place(it.loc)));
            });
            verdict.doubts.iter().for_each(|doubt| page.line(format!("  {}: {doubt}", Ink::Bad.on("incomplete"))));
        }
        let (word, sentence) = conclusion(self);
        let ink = match self.outcome() {
            Outcome::Passed if self.complete => Ink::Strong,
            Outcome::Passed => Ink::Doubt,
            Outcome::Violated | Outcome::Undecided => Ink::Bad,
        };
        page.gap();
        page.line(format!("{}: {sentence}.", ink.on(word)));
    }
}
