//! The verbs that ask about a policy and pass no verdict.

use candor_core::Analysis;
use candor_core::gate::{self, Gate, Outcome};
use candor_core::policy::Policy;
use candor_core::store::Depth;

use super::answer;
use crate::args::{Advise, PolicyQuery, Style};
use crate::failure::Failure;
use crate::output::{self, Page};
use crate::project::{self, Project};
use crate::render::snippet;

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
        Advise::Fix { function, effect, query } => ask(query, Depth::Names, |style, analysis, _, policy| {
            answer(style, analysis, &gate::fix(analysis, policy, &function, effect)?).map(|()| Outcome::Passed)
        }),
        Advise::FixGate { strict, query } => ask(query, Depth::Entries, |style, analysis, gate, _| {
            let advice = gate.remedies(analysis);
            answer(style, analysis, &advice).map(|()| only_if(strict, advice.outcome))
        }),
        Advise::Unverified { classes, strict, query } => ask(query, Depth::Entries, |style, analysis, gate, _| {
            let advice = gate.unverified(analysis, &classes.class);
            answer(style, analysis, &advice).map(|()| only_if(strict, advice.outcome))
        }),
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

fn ask(
    PolicyQuery { policy, query }: PolicyQuery,
    depth: Depth,
    question: impl for<'a> FnOnce(Style, &'a Analysis, Gate<'a>, &'a Policy) -> Result<Outcome, Failure>,
) -> Result<Outcome, Failure> {
    let project = Project::of_source(query.source)?;
    let policy = project.policy(policy.as_deref())?;
    let project = project.judged_by(Some(&policy));
    let analysis = project.load(depth)?.analysis;
    question(query.style, &analysis, Gate { policy: Some(&policy), ..project.gate() }, &policy)
}
