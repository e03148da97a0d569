//! What a run found, and its table.

use std::fmt;

use super::Label;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    Failed(String),
    /// The engine lacks the command, the language or the extensions that the case needs.
    Skipped,
}

impl From<Result<(), String>> for Outcome {
    fn from(result: Result<(), String>) -> Outcome {
        result.map_or_else(Outcome::Failed, |()| Outcome::Passed)
    }
}

pub struct Results<'a> {
    pub(super) requirements: &'a [String],
    pub outcomes: Vec<(Label<'a>, Outcome)>,
}

impl Results<'_> {
    /// Whether something ran, and nothing failed.
    pub fn is_pass(&self) -> bool {
        let [passed, failed, _] = self.count(|_| true);
        passed > 0 && failed == 0
    }

    /// How many of the chosen cases passed, failed and were skipped.
    pub fn count(&self, chosen: impl Fn(Label<'_>) -> bool) -> [usize; 3] {
        let mut counts = [0; 3];
        for (_, outcome) in self.outcomes.iter().filter(|(label, _)| chosen(*label)) {
            counts[match outcome {
                Outcome::Passed => 0,
                Outcome::Failed(_) => 1,
                Outcome::Skipped => 2,
            }] += 1;
        }
        counts
    }
}

impl fmt::Display for Results<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.requirements.iter().map(|id| (id.as_str(), self.count(|label| label.checks.contains(id))));
        writeln!(f, "requirement  passed  failed  skipped")?;
        for (id, [passed, failed, skipped]) in
            rows.filter(|row| row.1 != [0; 3]).chain([("all cases", self.count(|_| true))])
        {
            writeln!(f, "{id:<11}  {passed:>6}  {failed:>6}  {skipped:>7}")?;
        }
        for (Label { name, checks }, outcome) in &self.outcomes {
            if let Outcome::Failed(why) = outcome {
                writeln!(f, "\nFAILED {name} ({})\n  {why}", checks.join(" "))?;
            }
        }
        Ok(())
    }
}
