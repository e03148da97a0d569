//! The effects that an agent's edits gained, put to it as a self-review.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use candor_core::compare::Comparison;
use candor_core::gate::{Gate, Outcome};
use candor_core::report::PackageReport;
use candor_core::{Analysis, Effect, EffectSet, FunctionRef, Mark, query, store};

use crate::failure::Failure;
use crate::files;
use crate::live::Held;
use crate::output::Page;
use crate::project::load_baseline;

/// Claude Code cuts a hook's text at 10,000 characters.
const GAINS_SHOWN: usize = 20;
const LONGEST_LINE: usize = 400;

pub struct Review<'a> {
    pub held: &'a Held,
    /// The prefix of a snapshot of the code as it was last reviewed.
    pub last_reviewed: PathBuf,
}

/// Something that a function does now, and did not.
struct Gain<'a> {
    function: FunctionRef<'a>,
    effect: Mark,
    /// What is new about an effect that the function already had.
    detail: Option<&'a str>,
    is_introduced: bool,
}

impl Review<'_> {
    /// Makes sure that a later review has something to compare with.
    pub fn begin(&self) -> Result<(), Failure> {
        if self.earlier_states().is_empty() { self.record() } else { Ok(()) }
    }

    /// The text for the agent, if there are gains that are not yet in `reviewed`. It adds them.
    pub fn run(&self, reviewed: &mut BTreeSet<String>) -> Result<Option<String>, Failure> {
        let earlier = self.earlier_states().into_iter().map(|locator| load_baseline(&locator, &[]));
        let earlier = earlier.collect::<Result<Vec<_>, _>>()?;
        // What the baseline has was accepted, as after a pull. What the last review had is not news.
        let mut sides = earlier.iter().map(|earlier| gains(&self.held.loaded.analysis, earlier));
        let mut new = sides.next().unwrap_or_default();
        for side in sides {
            let keys: BTreeSet<String> = side.iter().map(Gain::key).collect();
            new.retain(|gain| keys.contains(&gain.key()));
        }
        self.record()?;
        new.retain(|gain| reviewed.insert(gain.key()));
        new.sort_by_key(|gain| !gain.is_introduced);
        Ok((!new.is_empty()).then(|| self.text(&new)))
    }

    fn earlier_states(&self) -> Vec<PathBuf> {
        let exists = |locator: &Path| store::locate(locator).is_ok_and(|(_, reports)| !reports.is_empty());
        let baseline = self.held.project.baseline_locator(None, &self.held.loaded.root);
        [self.last_reviewed.clone(), baseline].into_iter().filter(|locator| exists(locator)).collect()
    }

    fn record(&self) -> Result<(), Failure> {
        let reports = self.held.loaded.analysis.reports().into_iter().map(PackageReport::into_baseline);
        files::write_reports(&self.last_reviewed, reports.collect(), true).map(drop)
    }

    fn text(&self, gains: &[Gain<'_>]) -> String {
        let mut page = Page::new(None);
        page.line("candor: the code has gained effects. Check that each is intended, and is in the right place.");
        for gain in gains.iter().take(GAINS_SHOWN) {
            page.line(format!("- {:.LONGEST_LINE$}", gain.describe(&self.held.loaded.analysis)));
        }
        if gains.len() > GAINS_SHOWN {
            page.line(format!("- and {} more; `cargo candor diff` lists them", gains.len() - GAINS_SHOWN));
        }
        if gains.iter().any(|gain| gain.effect == Mark::Unknown) {
            page.line("Unknown is a call that candor could not follow: read the source to see what it does.");
        }
        if self.breaks_policy() {
            page.line("The code breaks the project's policy; `cargo candor policy` shows where.");
        }
        page.line("Remove or move what is not needed. Tell the user of the rest, and finish: this is asked only once.");
        page.plain()
    }

    fn breaks_policy(&self) -> bool {
        let Held { project, loaded, .. } = self.held;
        let policy = project.any_policy(None).ok().flatten();
        let gate = project.policy_gate(policy.as_ref(), &loaded.analysis);
        let verdict = gate.and_then(|gate| Gate { skip_findings: true, ..gate }.judge(&loaded.analysis).ok());
        verdict.is_some_and(|verdict| verdict.outcome() == Outcome::Violated)
    }
}

/// New effects, hosts, commands and file writes. A function that only moved has none.
fn gains<'a>(current: &'a Analysis, earlier: &'a Analysis) -> Vec<Gain<'a>> {
    let mut gains = Vec::new();
    for change in Comparison::new(current, earlier).diff().changes {
        let function = change.function;
        let effects = change.gained.known - change.moved_from.map(|old| old.inferred().known).unwrap_or_default();
        let own = |effect: Mark, detail| Gain {
            function,
            effect,
            detail,
            is_introduced: function.direct().known.contains(effect),
        };
        gains.extend(effects.iter().map(|effect| own(effect, None)));
        gains.extend(change.now_writes.then(|| own(Effect::Fs.into(), Some("writes"))));
        let destinations = change.destinations.iter().filter(|new| [Effect::Net, Effect::Exec].contains(&new.effect));
        let destinations = destinations.filter(|new| !effects.contains(new.effect));
        gains.extend(
            destinations.map(|new| Gain { is_introduced: new.introduced, ..own(new.effect.into(), Some(new.value)) }),
        );
    }
    gains
}

impl Gain<'_> {
    fn key(&self) -> String {
        format!("{} {} {}", self.function.hash(), self.effect, self.detail.unwrap_or_default())
    }

    fn describe(&self, analysis: &Analysis) -> String {
        let Gain { function, effect, detail, .. } = self;
        let at = |place: Option<_>| place.map(|place| format!(" at {place}")).unwrap_or_default();
        let head = format!("`{function}` gained {effect}");
        // The nearest line with the effect need not be the one with the new detail.
        if let Some(detail) = detail {
            return format!("{head} ({detail}), defined{}", at(function.place()));
        }
        let explained = query::explain(analysis, &function.hash(), EffectSet::from(*effect), 1).ok();
        let Some(chain) = explained.as_ref().and_then(|answer| answer.effects.first()?.chains.first()) else {
            return head + &at(function.place());
        };
        let next = chain.hops.get(1).map(|hop| hop.name);
        let call = next.or(chain.operation.as_ref().and_then(|last| last.why.or(Some(last.api)))).unwrap_or_default();
        let destinations = chain.operation.iter().flat_map(|last| &last.destinations);
        let destinations: String = destinations.map(|value| format!(" ({value})")).collect();
        format!("{head}{}, through `{call}`{destinations}", at(chain.hops.first().and_then(|hop| hop.loc)))
    }
}
