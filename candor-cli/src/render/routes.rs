//! Text for `routes`.

use std::collections::BTreeSet;

use candor_core::Effect;
use candor_core::query::{RouteRow, Routes};
use candor_core::report::Work;

use super::*;

impl Render for Routes<'_> {
    fn render(&self, page: &mut Page) {
        if self.routes.is_empty() && self.total > 0 {
            page.line(format!("No route matches, out of {}.", self.total));
        } else if self.routes.is_empty() {
            page.line(
                "No route was found. candor knows axum, actix-web and tonic, and `.candor/rules` can add a framework.",
            );
        }
        page.list(&self.routes, route);
    }
}

fn route(page: &mut Page, row: &RouteRow<'_>) {
    let name = Ink::Strong.on(format!("{} {}", row.method, row.path));
    page.line(format!("{name}  {}  {}  {}", effects(&row.work.effects.into()), row.handler, place(row.loc)));
    let mut details = destinations(&row.work);
    match row.queries.most {
        Some(0) => {}
        Some(most) => details.push(("queries", format!("at most {most}"))),
        None if row.queries.loops.is_empty() => details.push(("queries", Ink::Doubt.on("no bound"))),
        None => details.push(("queries", format!("{} at {}", Ink::Doubt.on("repeated"), some_of(&row.queries.loops)))),
    }
    if let Some(triggered) = &row.triggered {
        let parts = destinations(&triggered.work).into_iter().map(|(label, value)| format!("; {label} {value}"));
        let (done, workers) = (effects(&triggered.work.effects.into()), some_of(&triggered.workers));
        details.push(("triggers", format!("{done} in {workers}{}", parts.collect::<String>())));
    }
    details.extend(row.path_unknown.then(|| ("path", Ink::Doubt.on("the part shown as {?} could not be worked out"))));
    labelled(page, &details);
}

fn destinations(work: &Work<&str>) -> Vec<(&'static str, String)> {
    let list = |known: &BTreeSet<&str>, effect: Effect| {
        let others = if known.is_empty() { "not known" } else { "and others that are not known" };
        let doubt = work.incomplete.contains(effect).then(|| Ink::Doubt.on(others));
        join(known.iter().map(ToString::to_string).chain(doubt), ", ")
    };
    let mut details = vec![
        ("reads", list(&work.reads, Effect::Db)),
        ("writes", list(&work.writes, Effect::Db)),
        ("hosts", list(&work.hosts, Effect::Net)),
        ("commands", list(&work.cmds, Effect::Exec)),
    ];
    details.retain(|(_, value)| !value.is_empty());
    details
}
