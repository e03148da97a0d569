//! The verbs that ask about a policy and pass no verdict.

use candor_core::Analysis;
use candor_core::gate::{self, Advice, Gate, Outcome};
use candor_core::policy::Policy;
use candor_core::store::Depth;
use serde::Serialize;

use super::{answer, note_build};
use crate::args::{Advise, PolicyQuery, Style};
use crate::failure::Failure;
use crate::judging::judge;
use crate::live::Held;
use crate::output::{self, Page};
use crate::project::{self, Project};
use crate::render::{Render, snippet};

pub fn run(verb: Advise) -> Result<Outcome, Failure> {
    let only_if = |strict: bool, outcome| if strict { outcome } else { Outcome::Passed };
    match verb {
        Advise::Whatif { function, effect, query: PolicyQuery { policy, query } } => {
            let project = Project::of_source(query.source)?;
            let policy = project.any_policy(policy.as_deref())?;
            let analysis = project.load(Depth::CallGraph)?.analysis;
            let advice = gate::whatif(&analysis, policy.as_ref(), &function, effect)?;
            answer(query.style, &analysis, &advice)?;
            if policy.is_none() {
                output::note("there is no policy, so no rule was checked");
            }
            Ok(only_if(advice.outcome == Outcome::Violated, advice.outcome))
        }
        Advise::Fix { function, effect, query: PolicyQuery { policy, query } } => {
            let project = Project::of_source(query.source)?;
            let policy = project.policy(policy.as_deref())?;
            let analysis = project.judged_by(Some(&policy)).load(Depth::Names)?.analysis;
            answer(query.style, &analysis, &gate::fix(&analysis, &policy, &function, effect)?).map(|()| Outcome::Passed)
        }
        Advise::FixGate { strict, query } => {
            let (held, policy, style) = load(query)?;
            advise(&held, &policy, style, |gate, analysis| gate.remedies(analysis)).map(|it| only_if(strict, it))
        }
        Advise::Unverified { classes, strict, query } => {
            let (held, policy, style) = load(query)?;
            let outcome = advise(&held, &policy, style, |gate, analysis| gate.unverified(analysis, &classes.class))?;
            Ok(only_if(strict, outcome))
        }
        Advise::Parsepolicy { file, .. } => {
            let draft = project::draft_policy(&file)?;
            // The listing is the reading that all engines share. A gate here refuses more.
            let mut page = Page::new(None);
            let overlooked = draft.problems.iter().filter(|problem| problem.kind.is_none());
            overlooked.for_each(|problem| page.styled(&snippet::warning(&draft.policy.source, &problem.error)));
            page.print_aside();
            output::json(&draft.listing()).map(|()| Outcome::Passed)
        }
    }
}

fn load(PolicyQuery { policy, query }: PolicyQuery) -> Result<(Held, Policy, Style), Failure> {
    let project = Project::of_source(query.source)?;
    let policy = project.policy(policy.as_deref())?;
    Ok((Held::for_gate(project.judged_by(Some(&policy)), Depth::Entries)?, policy, query.style))
}

/// Asks of every build, and answers for the first that has something to list, or else a doubt.
fn advise<'a, T>(
    held: &'a Held,
    policy: &'a Policy,
    style: Style,
    question: impl Fn(Gate<'a>, &'a Analysis) -> Advice<'a, T>,
) -> Result<Outcome, Failure>
where
    Advice<'a, T>: Serialize + Render,
{
    let mut gate = Gate { policy: Some(policy), ..held.project.gate() };
    // A scope need match in only one build.
    gate.allow_unmatched |= held.project.build.is_some()
        && judge(held, Gate { skip_findings: true, ..gate }).is_ok_and(|verdict| verdict.zero_match.is_empty());
    let rank = |outcome| [Outcome::Passed, Outcome::Undecided, Outcome::Violated].iter().position(|it| *it == outcome);
    let (mut chosen, mut advice) = (held, question(gate, &held.loaded.analysis));
    for build in held.builds().skip(1) {
        let other = question(gate, &build.loaded.analysis);
        if rank(other.outcome) > rank(advice.outcome) {
            (chosen, advice) = (build, other);
        }
    }
    note_build(&chosen.project);
    answer(style, &chosen.loaded.analysis, &advice).map(|()| advice.outcome)
}
