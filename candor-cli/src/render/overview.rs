//! Text for the answers about a program as a whole.

use candor_core::query::{Audit, BlindspotStats, Blindspots, Listed, Map, Reachable};

use super::*;

const BAR_WIDTH: usize = 24;
const REASONS_SHOWN: usize = 5;

fn listed(row: &Listed<'_>) -> [String; 3] {
    [row.function.to_string(), effects(&row.inferred), place(row.loc)]
}

impl Render for Audit<'_> {
    fn render(&self, page: &mut Page) {
        page.line(format!(
            "{}: {}, {} pure, {} with effects, {} with Unknown",
            Ink::Strong.on(some_of(&self.packages)),
            count(self.analyzed, "function"),
            self.pure,
            self.effectful,
            self.unknown
        ));
        page.heading("Effects", self.effects.len());
        let most = self.effects.first().map_or(1, |row| row.functions.max(1));
        let digits = most.to_string().len();
        page.table(&self.effects, |row| {
            let bar = "█".repeat((row.functions * BAR_WIDTH).div_ceil(most));
            [
                effect(&row.effect),
                format!("{:>digits$}", row.functions),
                Ink::Effect.on(bar),
                format!("{} direct", row.direct),
            ]
        });
        let (title, rows) =
            self.functions.as_ref().map_or(("Broadest reach", &self.broadest), |all| ("Functions", all));
        page.heading(title, rows.len());
        page.table(rows, listed);

        page.heading("Unknown: calls that could not be resolved", self.reasons.len());
        page.table(&self.reasons[..self.reasons.len().min(REASONS_SHOWN)], |row| {
            let others = if row.sources > 1 { format!(" and {} more", row.sources - 1) } else { String::new() };
            [Ink::Doubt.on(row.why), format!("in {}{others}", row.example)]
        });
        if self.reasons.len() > REASONS_SHOWN {
            let more = count(self.reasons.len() - REASONS_SHOWN, "more reason");
            page.line(Ink::Faint.on(format!("  ... and {more}; see `cargo candor blindspots`")));
        }

        page.heading("Trusted: annotations that replace an Unknown", self.trusts.len());
        page.table(&Vec::from_iter(&self.trusts), |trust| {
            [Ink::Faint.on(&trust.loc), effects(&trust.effects.into()), format!("because {}", trust.because)]
        });

        let mut footer = Vec::from_iter(self.build.map(|build| {
            let features = if build.features.is_empty() {
                "no features".into()
            } else {
                format!("features {}", some_of(&build.features))
            };
            format!("Build: {}, {} profile, {features}, {}", build.target, build.profile, build.rustc)
        }));
        footer.extend(excluded(&self.excluded));
        footer.extend(
            (!self.uncovered.is_empty())
                .then(|| format!("Not seen into: {}", some_of(self.uncovered.iter().map(|p| &p.name)))),
        );
        if !footer.is_empty() {
            page.gap();
        }
        footer.iter().for_each(|line| page.line(Ink::Faint.on(line)));
    }
}

impl Render for Map<'_> {
    fn render(&self, page: &mut Page) {
        let modules: Vec<_> = self.modules().iter().collect();
        if modules.is_empty() {
            page.line("Every function is pure.");
        }
        page.heading("Modules, with their functions that are not pure", modules.len());
        page.table(&modules, |(name, module)| {
            let list = if module.effects.is_empty() { Ink::Doubt.on("Unknown only") } else { effects(&module.effects) };
            [name.to_string(), module.functions.to_string(), list]
        });
    }
}

impl Render for Reachable<'_> {
    fn render(&self, page: &mut Page) {
        match (self.entry_points, self.effects.len()) {
            (0, _) => page.line("No entry point is known, as in a library, so this says nothing of what the code can do; see `cargo candor map`."),
            (entries, 0) => page.line(format!("No effect is reachable from {}.", count(entries, "entry point"))),
            (entries, _) => page.line(Ink::Strong.on(format!("Reachable from {}", count(entries, "entry point")))),
        }
        page.table(&Vec::from_iter(&self.effects), |(name, via)| [effect(name), some_of(&via.via)]);
    }
}

fn unknown_summary(page: &mut Page, sources: usize, total: usize) {
    page.line(match total {
        0 => "Every call was resolved.".into(),
        _ => format!("Unknown arises in {}, and {total} in all have it.", count(sources, "function")),
    });
}

/// What would resolve an Unknown. A row can name a callee, and only an annotation a callback.
fn remedy(why: &str) -> String {
    match why.split_once(':').filter(|(_, name)| !name.contains([' ', '(', '{'])) {
        Some(("native", symbol)) if !symbol.contains("::") => format!("row: EFFECT symbol {symbol}"),
        Some(("native" | "dep", path)) if path.contains(['#', ':']) => {
            format!("row: EFFECT path {}", path.replace('#', "::"))
        }
        Some(("dep" | "dep-stale", package)) => format!("row: EFFECT crate {package}"),
        _ => "annotation: // candor: trust EFFECT because ...".into(),
    }
}

impl Render for Blindspots<'_> {
    fn render(&self, page: &mut Page) {
        unknown_summary(page, self.sources.len(), self.total_unknown);
        page.list(&self.sources, |page, source| {
            page.gap();
            let reach = count(source.reaches, "other function");
            page.line(format!("{}  reaches {reach}  {}", Ink::Strong.on(source.function), place(source.loc)));
            page.table(&source.why, |why| [Ink::Doubt.on(why), Ink::Faint.on(remedy(why))]);
        });
        if !self.sources.is_empty() {
            page.gap();
            page.line("Rows go in .candor/rules, and annotations above the function. EFFECT is what the call does, or `pure`.");
        }
    }
}

impl Render for BlindspotStats<'_> {
    fn render(&self, page: &mut Page) {
        unknown_summary(page, self.sources, self.total_unknown);
        page.table(&Vec::from_iter(&self.by_class), |(class, sources)| [class.name().into(), sources.to_string()]);
    }
}
