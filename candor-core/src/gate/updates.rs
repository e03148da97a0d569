//! The guard over dependencies: failing what one has started to do.

use super::finding::Case;
use super::rules::Trial;
use super::{Code, Gate, Violation};
use crate::EffectSet;

/// One effect of a large dependency can have hundreds of sources.
const LINES_BLAMED: usize = 3;

impl<'a> Trial<'a, '_> {
    pub(super) fn updates(&mut self, gate: &Gate<'a>) {
        for gain in gate.dependencies {
            let detail = format!("{} started to perform {}", gain.label(), gain.what());
            let Some(head) = gain.head.filter(|_| gain.fails) else {
                self.notes.push(detail);
                continue;
            };
            if let Some(findings) = &mut self.findings {
                let help = format!("`cargo candor deps {}` lists every line; {}", gain.name, gate.how_to_accept());
                let case = Case {
                    code: Code::Update,
                    rule: None,
                    offenders: &[],
                    message: &|_, _| detail.clone(),
                    help: &help,
                };
                for source in gain.sources.iter().take(LINES_BLAMED) {
                    findings.add(&case, head, (head, source.loc), source.chain.clone(), None);
                }
                if gain.sources.is_empty() {
                    findings.blame_functions(&Case { offenders: &[head], ..case });
                }
            }
            let place = gain.sources.first().and_then(|source| source.loc);
            let detail = place.map_or(detail.clone(), |place| format!("{detail}, at {place}"));
            self.violations.push(Violation::new(Code::Update, head, EffectSet::from(gain.effect).into(), detail));
        }
    }
}
