//! A policy's verdict on a surveyed crate.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Survey, When};
use crate::gate::{Gate, Outcome, Refusal, Violation};
use crate::policy::Policy;
use crate::{FunctionRef, Place, Scope};

/// What a policy makes of a crate, with its build script and macros and those of its dependencies.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Ruling<'a> {
    /// Whether it passed, as far as it was analysed.
    pub ok: bool,
    /// A row for each rule and each function that breaks it.
    pub violations: Vec<Breach<'a>>,
    /// Why it could not be judged in full.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub doubts: Vec<String>,
}

/// A violation in one part of a crate's build.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Breach<'a> {
    /// The package whose code it is.
    pub package: &'a str,
    /// When that runs.
    pub when: When,
    /// Where the function is defined.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loc: Option<Place<'a>>,
    /// The violation.
    #[serde(flatten)]
    pub violation: Violation<'a>,
}

impl Ruling<'_> {
    /// How the gate ended.
    pub fn outcome(&self) -> Outcome {
        match (self.violations.is_empty(), self.ok) {
            (false, _) => Outcome::Violated,
            (true, true) => Outcome::Passed,
            (true, false) => Outcome::Undecided,
        }
    }
}

impl Survey {
    /// Holds the crate to a policy: its functions in `module`, and all that runs at build time.
    pub fn judge<'a>(&'a self, policy: &'a Policy, module: Option<&Scope>) -> Result<Ruling<'a>, Refusal> {
        let gate = Gate { allow_unmatched: true, skip_findings: true, ..Gate::policy(policy) };
        let supply = self.supply();
        let (mut violations, mut doubts) = (Vec::new(), Vec::new());
        let mut unmatched: Vec<_> = policy.rules.iter().collect();
        let mut judge = |analysis, package: &'a str, when, counts: &dyn Fn(FunctionRef<'_>) -> bool| {
            let verdict = gate.judge(analysis)?;
            unmatched.retain(|rule| verdict.zero_match.iter().any(|it| std::ptr::eq(it.rule.0, *rule)));
            doubts.extend(verdict.doubts);
            let counted = verdict.violations.into_iter().filter(|violation| counts(violation.function));
            violations.extend(counted.map(|it| Breach { package, when, loc: it.function.place(), violation: it }));
            Ok::<(), Refusal>(())
        };
        for stage in &self.stages {
            let descent = stage.descent();
            let runs = |function: FunctionRef<'_>| function.nodes().any(|node| descent.cost(node).is_some());
            judge(&stage.analysis, &stage.package, stage.when, &runs)?;
        }
        judge(&self.program, &self.name, When::Called, &|function| {
            function.nodes().any(|node| {
                supply.ours[node as usize]
                    && (supply.loaded.cost(node).is_some() || module.is_none_or(|scope| scope.contains(function)))
            })
        })?;
        doubts.extend(unmatched.iter().map(|rule| format!("`{}` matches no function", rule.line.text)));
        // Rules are about functions, and a dependency's constructor belongs to none of the crate's.
        doubts.extend(supply.before_main().iter().map(|found| {
            format!("{} has {} before main, which no rule can judge", found.source.package, found.source.effect)
        }));
        doubts.extend(self.is_partial().then(|| "the ledger is partial".into()));
        doubts.dedup();
        Ok(Ruling { ok: violations.is_empty() && doubts.is_empty(), violations, doubts })
    }
}
