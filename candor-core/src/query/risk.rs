//! Destinations that a caller chooses.

use schemars::JsonSchema;
use serde::Serialize;

use super::QueryError;
use crate::gate::Code;
use crate::{Analysis, Caveats, Effect, Flow, FunctionRef, Place, Scope};

/// What each effect's destination is called, the most dangerous first.
const RANKS: [(Effect, &str); 5] = [
    (Effect::Exec, "a command line"),
    (Effect::Db, "SQL"),
    (Effect::Net, "a host"),
    (Effect::Llm, "a host"),
    (Effect::Fs, "a path"),
];

/// The answer of [`risk`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Risks<'a> {
    /// Commands first, then SQL, hosts and paths.
    pub risks: Vec<Risk<'a>>,
    /// Why the list may be short.
    #[serde(flatten)]
    pub caveats: &'a Caveats,
}

/// A call whose destination derives from a parameter.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Risk<'a> {
    /// Always `AS-EFF-007`.
    #[schemars(with = "String")]
    pub rule: Code,
    /// The function that makes the call.
    #[serde(rename = "fn")]
    pub function: FunctionRef<'a>,
    /// Where it makes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loc: Option<Place<'a>>,
    /// The finding in words.
    pub detail: String,
    /// How the value gets there.
    pub flow: &'a Flow,
}

/// The calls in `scope` whose path, command, host or SQL derives from a parameter.
pub fn risk<'a>(analysis: &'a Analysis, scope: &Scope) -> Result<Risks<'a>, QueryError> {
    if analysis.is_from_reports() {
        return Err(QueryError::NoFlows);
    }
    if !scope.is_everything() && !analysis.functions().any(|function| scope.contains(function)) {
        return Err(QueryError::NoSuchScope { scope: scope.to_string(), suggestion: analysis.suggest_scope(scope) });
    }
    let rank = |flow: &Flow| RANKS.iter().position(|(effect, _)| *effect == flow.effect).unwrap_or(RANKS.len());
    let mut risks = Vec::new();
    for (&node, said) in &analysis.graph.declared {
        let function = analysis.graph.owner(node).map(|id| analysis.at(id)).filter(|f| scope.contains(*f));
        risks.extend(said.flows.iter().filter_map(|flow| {
            let (function, last) = (function?, flow.steps.last()?);
            let what = RANKS.get(rank(flow)).map_or("an argument", |(_, what)| what);
            let detail = format!("`{function}` builds {what} from parameter `{}`", last.parameter);
            let loc = (!last.loc.is_empty()).then(|| Place::parse(&last.loc));
            Some(Risk { rule: Code::Risk, function, loc, detail, flow })
        }));
    }
    risks.sort_by_key(|risk| (rank(risk.flow), risk.loc, risk.function));
    risks.dedup_by_key(|risk| (rank(risk.flow), risk.loc, risk.function));
    Ok(Risks { risks, caveats: analysis.caveats() })
}
