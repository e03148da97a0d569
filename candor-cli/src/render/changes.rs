//! Text for what changed between two states.

use std::collections::BTreeSet;

use candor_core::compare::{Change, Diff, Gains, RouteChange, Status};
use candor_core::report::Work;
use candor_core::{Effect, EffectSet};

use super::*;

/// One function's part in a section of a diff.
pub(super) struct Item<'a> {
    pub(super) change: &'a Change<'a>,
    pub(super) what: String,
}

/// A diff as people read it: a move is one change, and a source stands apart from its inheritors.
pub(super) fn sections<'a>(diff: &'a Diff<'a>) -> [(&'static str, Vec<Item<'a>>); 4] {
    let mut sections = ["Introduced", "Inherited", "Lost", "Moved or renamed"].map(|title| (title, Vec::new()));
    for change in diff.changes.iter().filter(|change| change.moved_to.is_none()) {
        let before = change.moved_from.map(|old| old.inferred()).unwrap_or_default();
        let lost =
            if change.moved_from.is_some() { before.without(&change.function.inferred()) } else { change.lost.clone() };
        let writes_itself = change.function.direct().has("Fs");
        let gained = |effects: &EffectList, introduced: bool| {
            let destinations: Vec<_> = change.destinations.iter().filter(|new| new.introduced == introduced).collect();
            let has_no_destination = |name: &&str| destinations.iter().all(|new| new.effect.name() != *name);
            let mut parts: Vec<_> = effects
                .without(&before)
                .names()
                .into_iter()
                .filter(has_no_destination)
                .map(|name| format!("+{name}"))
                .collect();
            parts.extend((change.now_writes && writes_itself == introduced).then(|| "+file writes".into()));
            let writes_unnamed = change.now_writes_db && !change.destinations.iter().any(|new| new.written);
            if writes_unnamed && change.function.direct().has("Db") == introduced {
                parts.push("+Db[write] (not known)".into());
            }
            for group in destinations.chunk_by(|a, b| (a.effect, a.written) == (b.effect, b.written)) {
                let access = if group[0].written { "[write]" } else { "" };
                parts.push(format!("+{}{access} ({})", group[0].effect, some_of(group.iter().map(|new| new.value))));
            }
            parts.join(", ")
        };
        let parts = [
            gained(&change.introduced, true),
            gained(&change.inherited, false),
            join(lost.names().iter().map(|name| format!("-{name}")), ", "),
            change.moved_from.map(|old| format!("was {old}")).unwrap_or_default(),
        ];
        let status = match change.status {
            Status::New if change.moved_from.is_none() => " (new function)",
            Status::Removed => " (removed)",
            _ => "",
        };
        for ((_, items), what) in sections.iter_mut().zip(parts).filter(|(_, what)| !what.is_empty()) {
            items.push(Item { change, what: what + status });
        }
    }
    sections
}

/// What became of a route, as in "`GET /orders` now writes `orders`". All of the user's text goes through `quote`.
pub fn route_sentence(route: &RouteChange<'_>, quote: fn(&str) -> String) -> String {
    let name = quote(&format!("{} {}", route.method, route.path));
    let [gained, lost] = [&route.gained, &route.lost].map(|work| doings(work, quote));
    match route.status {
        Status::New if gained.is_empty() => format!("{name} is new, and has no effect"),
        Status::New => format!("{name} is new, and {gained}"),
        Status::Removed => format!("{name} is removed"),
        Status::Changed => {
            let moved = route.moved_from.map(|path| format!("was at {}", quote(path)));
            let parts = [("now", gained), ("no longer", lost)].into_iter().filter(|(_, what)| !what.is_empty());
            format!("{name} {}", join(parts.map(|(when, what)| format!("{when} {what}")).chain(moved), "; "))
        }
    }
}

/// Writes come first. An effect is named only if nothing more is said of it.
fn doings(work: &Work<&str>, quote: fn(&str) -> String) -> String {
    let listed = |verb: &str, names: &BTreeSet<&str>| {
        (!names.is_empty()).then(|| format!("{verb} {}", join(names.iter().map(|name| quote(name)), ", ")))
    };
    let unknown = |effect, text: &str| work.incomplete.contains(effect).then(|| text.to_owned());
    let writes_unnamed = work.may_write.contains(Effect::Db) && work.writes.is_empty();
    let details = [
        (Effect::Db, listed("writes", &work.writes)),
        (Effect::Db, writes_unnamed.then(|| "may write tables that are not known".into())),
        (Effect::Db, listed("reads", &work.reads)),
        (Effect::Db, unknown(Effect::Db, "uses tables that are not known").filter(|_| !writes_unnamed)),
        (Effect::Net, listed("calls", &work.hosts)),
        (Effect::Net, unknown(Effect::Net, "calls a host that is not known")),
        (Effect::Exec, listed("runs", &work.cmds)),
        (Effect::Exec, unknown(Effect::Exec, "runs a command that is not known")),
        (Effect::Fs, work.may_write.contains(Effect::Fs).then(|| "may write files".into())),
        (Effect::Fs, unknown(Effect::Fs, "uses a path that is not known")),
    ];
    let told: EffectSet = details.iter().filter(|it| it.1.is_some()).map(|it| EffectSet::from(it.0)).collect();
    let rest = work.effects - told;
    let rest = (!rest.is_empty()).then(|| format!("has {}", join(rest.iter(), ", ")));
    join(details.into_iter().filter_map(|it| it.1).chain(rest), " and ")
}

pub(super) const NO_CHANGE: &str = "No function's effects or destinations changed.";

impl Render for Diff<'_> {
    fn render(&self, page: &mut Page) {
        page.heading(&format!("Routes ({})", self.routes.len()), self.routes.len());
        page.table(&self.routes, |route| [route_sentence(route, |text| format!("`{text}`")), place(route.loc)]);
        if self.changes.is_empty() {
            page.gap();
            page.line(NO_CHANGE);
        }
        supply::gains(page, &self.dependencies);
        for (title, items) in sections(self) {
            page.heading(&format!("{title} ({})", items.len()), items.len());
            page.table(&items, |item| {
                [item.change.function.to_string(), Ink::Effect.on(&item.what), place(item.change.loc)]
            });
        }
    }
}

impl Render for Gains<'_> {
    fn render(&self, page: &mut Page) {
        page.line(if self.gained.is_empty() {
            "No function gained an effect.".into()
        } else {
            format!("Gained: {}", effects(&self.gained))
        });
        page.table(&self.by_function, |gain| {
            [gain.function.to_string(), effect(&gain.effect), place(gain.function.place())]
        });
        if let Some(delta) = self.coverage_delta.as_ref().filter(|delta| !delta.now_uncovered.is_empty()) {
            page.line(format!("No longer seen into: {}", join(&delta.now_uncovered, ", ")));
        }
    }
}
