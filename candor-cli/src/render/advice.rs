//! Text for advice under a policy.

use candor_core::gate::{Advice, Fix, NoCrossing, Outcome, Plan, Remedies, RuleText, UnverifiedList, WhatIf};

use super::queries::functions;
use super::*;

fn rule(RuleText(rule): RuleText<'_>) -> String {
    format!("`{}` (line {})", rule.line.text, rule.line.number)
}

impl<T: Render> Render for Advice<'_, T> {
    fn render(&self, page: &mut Page) {
        self.answer.iter().for_each(|answer| answer.render(page));
        let mut doubts: Vec<_> = self.unevaluated.iter().map(|row| format!("`{}`: {}", row.rule, row.why)).collect();
        doubts.extend(self.zero_match.iter().map(|&unmatched| format!("{}: a scope matches nothing", rule(unmatched))));
        if doubts.is_empty() && self.outcome == Outcome::Undecided && !self.caveats.incomplete {
            doubts.push("the gate cannot judge these reports; `cargo candor gate` says why".into());
        }
        page.heading(&Ink::Doubt.on("Not evaluated:"), doubts.len());
        page.table(&doubts, |doubt| [doubt.clone()]);
    }
}

impl Render for WhatIf<'_> {
    fn render(&self, page: &mut Page) {
        let (effect, affected) = (effect(self.effect.name()), count(self.affected.len(), "function"));
        let result = match self.violations.len() {
            0 => "none would break a rule".into(),
            broken => Ink::Bad.on(format!("{broken} would break a rule")),
        };
        page.line(format!("If {} gained {effect}, {affected} would have it, and {result}.", some_of(&self.of)));
        page.heading("Violations", self.violations.len());
        page.table(&self.violations, |breach| {
            [breach.function.to_string(), rule(breach.rule), breach.conditional.clone().unwrap_or_default()]
        });
        page.heading("Rules that would depend on the code written", self.depends_on.len());
        page.table(&self.depends_on, |&row| [rule(row)]);
        functions(page, "Affected", &self.affected);
    }
}

impl Render for Plan<'_> {
    fn render(&self, page: &mut Page) {
        page.gap();
        page.line(format!(
            "{} has {}, against {}",
            Ink::Strong.on(self.function),
            effect(self.effect.name()),
            rule(self.rule)
        ));
        page.line(format!("  It arises in {}.", some_of(&self.site)));
        if self.layer.is_empty() {
            return page.line(format!(
                "  The rule denies it everywhere: remove the call, or take it off line {} of the policy and `confine` it.",
                self.rule.0.line.number
            ));
        } else if self.perform_in.is_empty() {
            page.line("  No caller may have it either: take its result as a parameter, or perform it in a new function outside the scope.");
        } else {
            page.line(format!(
                "  Perform it in {}, and pass the result to {}.",
                some_of(&self.perform_in),
                some_of(&self.pass_through)
            ));
        }
        page.line(format!("  If it belongs there after all, edit line {} of the policy.", self.rule.0.line.number));
    }
}

impl Render for Fix<'_> {
    fn render(&self, page: &mut Page) {
        match self {
            Fix::Crossing { plan, .. } => plan.render(page),
            Fix::Nothing { function, effect, reason, .. } => page.line(match reason {
                NoCrossing::NotForbidden => {
                    format!("No `deny` or `pure` rule forbids {function} its {effect}.")
                }
                NoCrossing::DoesNotPerform => format!("{function} does not have {effect}."),
            }),
        }
    }
}

impl Render for Remedies<'_> {
    fn render(&self, page: &mut Page) {
        if self.remedies.is_empty() {
            page.line("No function breaks a `deny` or `pure` rule.");
        }
        page.list(&self.remedies, |page, plan| plan.render(page));
        if self.omitted > 0 {
            page.gap();
            page.line(format!(
                "{} left without a plan; ask about one with `cargo candor fix`.",
                count(self.omitted, "more violation")
            ));
        }
    }
}

impl Render for UnverifiedList<'_> {
    fn render(&self, page: &mut Page) {
        if self.unverified.is_empty() {
            page.line("No function passes a rule with a call unresolved.");
        }
        let mut by_rule: BTreeMap<_, Vec<_>> = BTreeMap::new();
        self.unverified
            .iter()
            .for_each(|row| by_rule.entry((row.rule.0.line.number, row.why, &row.upgrade)).or_default().push(row));
        for rows in by_rule.values() {
            let doubt = match rows[0].why {
                Some(_) => format!("Lacking the evidence that {} needs", rule(rows[0].rule)),
                None => format!("Passing {} with a call unresolved", rule(rows[0].rule)),
            };
            let title = format!("{doubt}; `{}` would fail them", rows[0].upgrade);
            page.heading(&title, rows.len());
            page.table(rows, |row| {
                let why = if row.unknown_why.is_empty() && row.why.is_none() {
                    "through other functions".into()
                } else {
                    Ink::Doubt.on(some_of(&row.unknown_why))
                };
                [row.function.to_string(), place(row.function.place()), why]
            });
        }
    }
}
