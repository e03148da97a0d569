//! Text for the answers about one function or one effect.

use candor_core::query::{CallerLists, Callers, Explanation, Impact, Path, Row, Show, Sites, Where};
use candor_core::{Effect, FunctionRef};

use super::*;

/// A titled list of functions, each with where it is defined.
pub(super) fn functions(page: &mut Page, title: &str, list: &[FunctionRef<'_>]) {
    page.heading(&format!("{title} ({})", list.len()), list.len());
    page.table(list, |function| [function.to_string(), place(function.place())]);
}

fn headline(page: &mut Page, function: FunctionRef<'_>, inferred: &EffectList) {
    page.line(format!("{}  {}  {}", Ink::Strong.on(function), effects(inferred), place(function.place())));
}

fn row(page: &mut Page, row: &Row<'_>) {
    headline(page, row.function, &row.inferred);
    let limit = page.limit;
    let destinations = |effect: Effect| {
        let all = row.surfaces.of(effect);
        let mut parts: Vec<String> = all.iter().take(limit).map(|value| value.to_string()).collect();
        parts.extend((all.len() > limit).then(|| format!("{} more", all.len() - limit)));
        let others = if all.is_empty() { "not known" } else { "and others that are not known" };
        parts.extend(row.incomplete.contains(effect).then(|| Ink::Doubt.on(others)));
        parts.join(", ")
    };
    let mut details = vec![
        ("direct", if row.direct.is_empty() { String::new() } else { effects(&row.direct) }),
        ("hands over", join(row.handed_over.iter().map(|mark| effect(mark.name())), " ")),
        ("network", join(&row.net, " or ")),
        ("hosts", destinations(Effect::Net)),
        ("commands", destinations(Effect::Exec)),
        ("files", join(&row.fs, " and ")),
        ("paths", destinations(Effect::Fs)),
        ("database", join(&row.db, " and ")),
        ("tables", destinations(Effect::Db)),
        ("unknown", some_of(&row.unknown_why)),
        ("not seen into", join(&row.surfaces.invisible, ", ")),
    ];
    details.retain(|(_, value)| !value.is_empty());
    labelled(page, &details);
}

impl Render for Show<'_> {
    fn render(&self, page: &mut Page) {
        page.list(self.rows(), row);
    }
}

impl<'a> Render for Where<'a> {
    fn render(&self, page: &mut Page) {
        if self.directly.is_empty() && self.inherited.is_empty() {
            page.line(format!("No function has {}.", self.effect));
        }
        let running = |list: &[FunctionRef<'a>]| -> Vec<_> {
            list.iter().copied().filter(|function| self.handed_over.binary_search(function).is_err()).collect()
        };
        functions(page, &format!("{} directly", self.effect), &running(&self.directly));
        functions(page, &format!("{} through other functions", self.effect), &running(&self.inherited));
        functions(page, &format!("{} only in code that they hand over", self.effect), &self.handed_over);
    }
}

impl Render for Sites<'_> {
    fn render(&self, page: &mut Page) {
        if self.sites.is_empty() {
            page.line(format!("No line performs {}.", self.effect));
        }
        page.heading(&format!("{} ({})", self.effect, count(self.sites.len(), "site")), self.sites.len());
        page.table(&self.sites, |site| {
            let through = site.through.map(|name| format!("{name} -> ")).unwrap_or_default();
            let others = match site.others.len() {
                0 => String::new(),
                others => Ink::Faint.on(format!(", and {}", count(others, "other API"))),
            };
            [
                site.loc.map(|loc| loc.to_string()).unwrap_or_default(),
                Ink::Strong.on(site.function),
                through + &operation(&site.operation) + &others,
            ]
        });
    }
}

impl Render for Callers<'_> {
    fn render(&self, page: &mut Page) {
        let CallerLists::Found { direct, transitive, calls } = &self.result else {
            return;
        };
        if transitive.is_empty() {
            page.line(format!("Nothing calls {}.", some_of(&self.of)));
        }
        page.heading(
            &format!("Calls to {} (from {})", some_of(&self.of), count(direct.len(), "function")),
            calls.len(),
        );
        page.table(calls, |call| [call.function.to_string(), place(call.loc)]);
        let further: Vec<_> =
            transitive.iter().copied().filter(|caller| direct.binary_search(caller).is_err()).collect();
        functions(page, "Through other functions", &further);
    }
}

impl Render for Explanation<'_> {
    fn render(&self, page: &mut Page) {
        headline(page, self.function, &self.inferred);
        if self.effects.is_empty() && self.triggered.is_empty() && !self.inferred.is_empty() {
            page.line("It does not have that effect.");
        }
        // The limit has already chosen the chains, and each is shown whole.
        page.limit = usize::MAX;
        let own = self.effects.iter().map(|it| (it, if it.handed_over { ", only handed over" } else { "" }));
        for (because, how) in own.chain(self.triggered.iter().map(|it| (it, ", triggered"))) {
            page.heading(&format!("{}{how}, from {}", effect(because.effect.name()), count(because.lines, "line")), 1);
            for (at, chain) in because.chains.iter().enumerate() {
                if at > 0 {
                    page.gap();
                }
                let steps: Vec<_> = steps(chain).into_iter().enumerate().collect();
                page.table(&steps, |(at, (step, loc))| {
                    [format!("{}{step}", if *at == 0 { "" } else { "-> " }), place(*loc)]
                });
            }
            page.more(because.lines - because.chains.len());
        }
    }
}

impl Render for Path<'_> {
    fn render(&self, page: &mut Page) {
        let (function, name) = (self.function, self.effect.name());
        if self.path.is_empty() && function.inferred().has(name) {
            page.line(format!("{function} has {name} from outside the analysed code."));
        } else if self.path.is_empty() {
            page.line(format!("{function} does not have {name}."));
        }
        page.table(&self.path, |step| {
            let arrow = if step.function == function { "" } else { "-> " };
            [
                format!("{arrow}{}", step.function),
                place(step.loc),
                if step.source { effect(name) } else { String::new() },
            ]
        });
    }
}

impl Render for Impact<'_> {
    fn render(&self, page: &mut Page) {
        let (callers, entries) =
            (count(self.affected_count, "effectful caller"), count(self.entry_points.len(), "entry point"));
        page.line(format!("A change to {} reaches {callers} and {entries}.", Ink::Strong.on(self.function)));
        page.heading("Entry points", self.entry_points.len());
        page.table(&self.entry_points, |entry| [entry.function.to_string(), effects(&entry.inferred)]);
        functions(page, "Callers", &self.affected);
    }
}
