//! Text for the destinations that derive from parameters.

use candor_core::query::Risks;

use super::*;

impl Render for Risks<'_> {
    fn render(&self, page: &mut Page) {
        page.line(match self.risks.len() {
            0 => "No path, command, host or SQL string was traced to a parameter.".into(),
            calls => format!(
                "A parameter reaches the destination of {}. This is advice, and fails nothing.",
                count(calls, "call")
            ),
        });
        page.list(&self.risks, |page, risk| {
            page.gap();
            page.line(format!("[{}] {}", risk.rule, Ink::Strong.on(&risk.detail)));
            let mut rows = Vec::new();
            for step in &risk.flow.steps {
                let (arrow, field) =
                    (if rows.is_empty() { "" } else { "-> " }, if step.field { "a field of " } else { "" });
                rows.push([
                    format!("{arrow}{field}`{}` in {}", step.parameter, step.function),
                    Ink::Faint.on(&step.loc),
                ]);
            }
            page.table(&rows, Clone::clone);
            page.line(format!("  -> {} ({})", risk.flow.api, effect(risk.flow.effect.name())));
        });
    }
}
