//! Text for what changed between two states.

use candor_core::compare::{Change, Diff, Gains, Status};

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
            for group in destinations.chunk_by(|a, b| a.effect == b.effect) {
                parts.push(format!("+{} ({})", group[0].effect, some_of(group.iter().map(|new| new.value))));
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

pub(super) const NO_CHANGE: &str = "No function's effects or destinations changed.";

impl Render for Diff<'_> {
    fn render(&self, page: &mut Page) {
        if self.changes.is_empty() {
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
