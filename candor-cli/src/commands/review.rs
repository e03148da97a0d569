//! The effects that an agent's edits gained, put to it as a self-review.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use candor_core::compare::{Comparison, RouteChange, Status};
use candor_core::gate::{Gate, Outcome};
use candor_core::report::{PackageReport, Work};
use candor_core::{Analysis, Effect, EffectSet, FunctionRef, Mark, query, store};

use crate::failure::Failure;
use crate::files;
use crate::judging::{judge, policy_gate};
use crate::live::Held;
use crate::output::Page;
use crate::project::{has_reports, load_baseline};
use crate::render::changes::route_sentence;
use crate::render::unseen;
use crate::render::verdict::builds_text;

/// Claude Code cuts a hook's text at 10,000 characters.
const GAINS_SHOWN: usize = 20;
const LONGEST_LINE: usize = 400;

pub struct Review<'a> {
    pub held: &'a Held,
    /// The prefix of a snapshot of the code as it was last reviewed.
    pub last_reviewed: PathBuf,
}

/// Something that the code does now, and did not.
struct Gain<'a> {
    /// The listed builds that have it.
    builds: Vec<&'a str>,
    of: Subject<'a>,
}

enum Subject<'a> {
    /// What became of a route, as a sentence. It can gain where no function does, as by a new layer.
    Route(String),
    Function(FunctionGain<'a>),
}

struct FunctionGain<'a> {
    analysis: &'a Analysis,
    function: FunctionRef<'a>,
    effect: Mark,
    /// What is new about an effect that the function already had.
    detail: Option<String>,
    is_introduced: bool,
}

impl Review<'_> {
    /// Makes sure that a later review has something to compare with.
    pub fn begin(&self) -> Result<(), Failure> {
        let mut lacking = self.held.builds().filter(|build| self.earlier_states(build).is_empty());
        lacking.try_for_each(|build| self.record(build))
    }

    /// The text for the agent, if there are gains that are not yet in `reviewed`. It adds them.
    pub fn run(&self, reviewed: &mut BTreeSet<String>) -> Result<Option<String>, Failure> {
        let load = |build| self.earlier_states(build).iter().map(|locator| load_baseline(locator, &[])).collect();
        let earlier = self.held.builds().map(load).collect::<Result<Vec<Vec<_>>, _>>()?;
        let mut new: Vec<Gain<'_>> = Vec::new();
        let mut places = BTreeMap::new();
        for (build, earlier) in self.held.builds().zip(&earlier) {
            for gain in gains_over_all(&build.loaded.analysis, earlier) {
                let at = *places.entry(gain.key()).or_insert_with(|| {
                    new.push(gain);
                    new.len() - 1
                });
                new[at].builds.extend(build.project.build.as_ref().map(|build| build.name.as_str()));
            }
        }
        self.held.builds().try_for_each(|build| self.record(build))?;
        new.retain(|gain| reviewed.insert(gain.key()));
        new.sort_by_key(|gain| gain.of_function().map(|it| !it.is_introduced));
        Ok((!new.is_empty()).then(|| self.text(&new)))
    }

    fn earlier_states(&self, build: &Held) -> Vec<PathBuf> {
        let baseline = build.project.baseline_locator(None, &build.loaded.root);
        [self.last_review_of(build), baseline].into_iter().filter(|locator| has_reports(locator)).collect()
    }

    fn last_review_of(&self, build: &Held) -> PathBuf {
        match build.project.build.as_ref().filter(|build| build.is_listed) {
            Some(build) => store::of_build(&self.last_reviewed, &build.name),
            None => self.last_reviewed.clone(),
        }
    }

    fn record(&self, build: &Held) -> Result<(), Failure> {
        let reports = build.loaded.analysis.reports().into_iter().map(PackageReport::into_baseline);
        files::write_reports(&self.last_review_of(build), reports.collect(), true).map(drop)
    }

    fn text(&self, gains: &[Gain<'_>]) -> String {
        let mut page = Page::new(None);
        page.line("candor: the code has gained effects. Check that each is intended, and is in the right place.");
        for gain in gains.iter().take(GAINS_SHOWN) {
            let builds = builds_text(&gain.builds).map(|text| format!(", in {text}")).unwrap_or_default();
            page.line(format!("- {:.LONGEST_LINE$}{builds}", gain.describe()));
        }
        if gains.len() > GAINS_SHOWN {
            page.line(format!("- and {} more; `cargo candor diff` lists them", gains.len() - GAINS_SHOWN));
        }
        if gains.iter().filter_map(Gain::of_function).any(|gain| gain.effect == Mark::Unknown) {
            page.line("Unknown is a call that candor could not follow: read the source to see what it does.");
        }
        self.add_verdict(&mut page);
        page.line("Remove or move what is not needed. Tell the user of the rest, and finish: this is asked only once.");
        page.plain()
    }

    fn add_verdict(&self, page: &mut Page) {
        let policy = self.held.project.any_policy(None).ok().flatten();
        let gate = policy_gate(self.held, policy.as_ref());
        let Some(Ok(verdict)) = gate.map(|gate| judge(self.held, Gate { skip_findings: true, ..gate })) else { return };
        if verdict.outcome() == Outcome::Violated {
            page.line("The code breaks the project's policy; `cargo candor policy` shows where.");
        }
        unseen::lines(&verdict.unseen).iter().for_each(|line| page.line(format!("{line:.LONGEST_LINE$}")));
    }
}

/// What the baseline has was accepted, as after a pull. What the last review had is not news.
fn gains_over_all<'a>(current: &'a Analysis, earlier: &'a [Analysis]) -> Vec<Gain<'a>> {
    let mut sides = earlier.iter().map(|earlier| gains(current, earlier));
    let mut new = sides.next().unwrap_or_default();
    for side in sides {
        let keys: BTreeSet<String> = side.iter().map(Gain::key).collect();
        new.retain(|gain| keys.contains(&gain.key()));
    }
    new
}

/// New effects, hosts, commands and writes. A function that only moved has none.
fn gains<'a>(current: &'a Analysis, earlier: &'a Analysis) -> Vec<Gain<'a>> {
    let (diff, mut gains) = (Comparison::new(current, earlier).diff(), Vec::new());
    for change in diff.changes {
        let function = change.function;
        let effects = change.gained.known - change.moved_from.map(|old| old.inferred().known).unwrap_or_default();
        let own = |effect: Mark, detail| FunctionGain {
            analysis: current,
            function,
            effect,
            detail,
            is_introduced: function.direct().known.contains(effect),
        };
        gains.extend(effects.iter().map(|effect| own(effect, None)));
        gains.extend(change.now_writes.then(|| own(Effect::Fs.into(), Some("writes".into()))));
        let writes_unnamed = change.now_writes_db && !change.destinations.iter().any(|new| new.written);
        gains.extend(writes_unnamed.then(|| own(Effect::Db.into(), Some("writes".into()))));
        let destinations =
            change.destinations.iter().filter(|new| new.written || [Effect::Net, Effect::Exec].contains(&new.effect));
        let destinations = destinations.filter(|new| !effects.contains(new.effect));
        gains.extend(destinations.map(|new| {
            let detail = if new.written { format!("writes {}", new.value) } else { new.value.into() };
            FunctionGain { is_introduced: new.introduced, ..own(new.effect.into(), Some(detail)) }
        }));
    }
    let routes = diff.routes.into_iter().filter_map(route_gain).map(Subject::Route);
    routes.chain(gains.into_iter().map(Subject::Function)).map(|of| Gain { builds: Vec::new(), of }).collect()
}

/// A new route has no gain of its own, and nor has one that reads another table.
fn route_gain(mut route: RouteChange<'_>) -> Option<String> {
    (route.gained.reads, route.gained.incomplete, route.lost, route.moved_from) = Default::default();
    let is_gain = route.status == Status::Changed && route.gained != Work::default();
    is_gain.then(|| route_sentence(&route, |text| format!("`{text}`")))
}

impl<'a> Gain<'a> {
    fn of_function(&self) -> Option<&FunctionGain<'a>> {
        if let Subject::Function(gain) = &self.of { Some(gain) } else { None }
    }

    fn key(&self) -> String {
        match &self.of {
            Subject::Route(sentence) => sentence.clone(),
            Subject::Function(gain) => gain.key(),
        }
    }

    fn describe(&self) -> String {
        match &self.of {
            Subject::Route(sentence) => sentence.clone(),
            Subject::Function(gain) => gain.describe(),
        }
    }
}

impl FunctionGain<'_> {
    fn key(&self) -> String {
        format!("{} {} {}", self.function.hash(), self.effect, self.detail.as_deref().unwrap_or_default())
    }

    fn describe(&self) -> String {
        let FunctionGain { analysis, function, effect, detail, .. } = self;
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
