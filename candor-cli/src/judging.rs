//! One verdict on all of a project's builds.

use candor_core::gate::{BuildGate, Gate, Refusal, Verdict};
use candor_core::policy::Policy;

use crate::live::Held;

/// The gate for the policy, the annotations and the modes, if there is any of them.
pub fn policy_gate<'a>(held: &'a Held, policy: Option<&'a Policy>) -> Option<Gate<'a>> {
    let (project, annotations) = (&held.project, is_annotated(held));
    let gate = project.with_modes(Gate { policy, annotations, ..project.gate() });
    (policy.is_some() || annotations || project.has_modes()).then_some(gate)
}

pub fn is_annotated(held: &Held) -> bool {
    held.builds().any(|build| build.loaded.analysis.graph().is_annotated())
}

/// Holds every build to the same gate.
pub fn judge<'a>(held: &'a Held, gate: Gate<'a>) -> Result<Verdict<'a>, Refusal> {
    judge_each(held, |_| gate)
}

/// Holds each build to its own gate, which `gate` gives from its place in [`Held::builds`].
pub fn judge_each<'a>(held: &'a Held, gate: impl Fn(usize) -> Gate<'a>) -> Result<Verdict<'a>, Refusal> {
    if held.project.build.is_none() || held.project.reports.is_some() {
        let mut verdict = gate(0).judge(&held.loaded.analysis)?;
        if held.project.config.builds.len() > 1 {
            verdict.notes.push("the config lists several builds, and reports or a graph are of one; to judge them all, gate the code itself".into());
        }
        return Ok(verdict);
    }
    let gates = held.builds().enumerate().map(|(at, Held { project, loaded, .. })| BuildGate {
        name: project.build.as_ref().map_or("", |build| &build.name),
        gate: gate(at),
        analysis: &loaded.analysis,
    });
    Verdict::of_builds(&Vec::from_iter(gates))
}
