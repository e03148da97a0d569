//! The tools: each is one of core's questions, and gives its answer's JSON.

use std::sync::Arc;

use candor_core::compare::{Comparison, Diff};
use candor_core::gate::{self, Advice, Finding, Verdict, WhatIf};
use candor_core::query::{self, CallerLists};
use candor_core::{Caveats, EffectSet, Scope};
use rmcp::model::{JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde::Serialize;
use serde_json::{Value, json};

use super::arguments::Arguments;
use super::paging::{Paged, page};
use super::session::Session;
use crate::commands::compare;
use crate::failure::Failure;
use crate::judging::{judge, policy_gate};
use crate::live::Held;
use crate::project::{self, Loaded};

pub struct Tool {
    pub name: &'static str,
    description: &'static str,
    pub required: &'static [&'static str],
    pub optional: &'static [&'static str],
    output: fn() -> JsonObject,
    pub ask: fn(&mut Session, &Arguments) -> Result<Value, Failure>,
}

pub static TOOLS: [Tool; 11] = [
    Tool {
        name: "candor_effects",
        description: "What a function really does, through all its calls: `inferred` has every effect (empty means \
            pure), `direct` its own, with its signature and known hosts, commands, paths and tables. Answers for every function that \
            matches, so `module::` lists a module.",
        required: &["function"],
        optional: &[],
        output: output::<Effects<'_>>,
        ask: effects,
    },
    Tool {
        name: "candor_where",
        description: "The functions that have an effect: `directly`, or `inherited` from what they call.",
        required: &["effect"],
        optional: &[],
        output: output::<query::Where<'_>>,
        ask: where_is,
    },
    Tool {
        name: "candor_callers",
        description: "Who calls a function, directly (with the source of each call) and transitively. It may also be a trait's \
            method, or a function, type or whole crate of a dependency or std, such as `reqwest` or `std::fs::read`.",
        required: &["function"],
        optional: &[],
        output: output::<query::Callers<'_>>,
        ask: callers,
    },
    Tool {
        name: "candor_diff",
        description: "The effects and destinations that each route and function gained or lost, since the project's baseline \
            or a git revision, and what dependencies have started to do. Use it to review an edit.",
        required: &[],
        optional: &["against", "baseline"],
        output: output::<Noted<Diff<'_>>>,
        ask: diff,
    },
    Tool {
        name: "candor_explain",
        description: "Why a function has its effects: a call chain for each, with a line at every hop, down to the \
            API that does it. With `effect`, a chain to every line that gives it that one.",
        required: &["function"],
        optional: &["effect"],
        output: output::<query::Explanation<'_>>,
        ask: explain,
    },
    Tool {
        name: "candor_sites",
        description: "Every line that performs an effect, with its source and the API that it calls. For Unknown, the calls that \
            could not be followed, and why.",
        required: &["effect"],
        optional: &["scope"],
        output: output::<query::Sites<'_>>,
        ask: sites,
    },
    Tool {
        name: "candor_impact",
        description: "What a change to a function can reach: its callers that have effects, and the entry points.",
        required: &["function"],
        optional: &[],
        output: output::<query::Impact<'_>>,
        ask: impact,
    },
    Tool {
        name: "candor_whatif",
        description: "Before an edit: if a function gained an effect, who would inherit it, and which rules of the \
            project's policy would break.",
        required: &["function", "effect"],
        optional: &["policy"],
        output: output::<Noted<Advice<'_, WhatIf<'_>>>>,
        ask: whatif,
    },
    Tool {
        name: "candor_policy",
        description: "Checks the code against the project's policy and annotations, as CI does. Each finding is an \
            offending line, with the rule, the call chain and what to do. `unseen` is code in a rule's scope that was not \
            compiled, and so not judged.",
        required: &[],
        optional: &["policy"],
        output: output::<Noted<Judgement<'_>>>,
        ask: policy,
    },
    Tool {
        name: "candor_routes",
        description: "A web service's endpoints, each with its handler, the tables that it reads and writes, and the hosts that \
            it calls, through middleware and triggered work. The arguments narrow the list. A route whose tables or hosts \
            are `incomplete` may match, and is kept.",
        required: &[],
        optional: &["route", "table", "access", "host", "at"],
        output: output::<query::Routes<'_>>,
        ask: routes,
    },
    Tool {
        name: "candor_audit",
        description: "An overview to start from: how many functions have each effect, the effects of each module, \
            the functions with the broadest reach, and what was not analysed.",
        required: &[],
        optional: &[],
        output: output::<Overview<'_>>,
        ask: audit,
    },
];

impl Tool {
    pub fn listing(&self) -> rmcp::model::Tool {
        rmcp::model::Tool::new(self.name, self.description, Arguments::schema(self))
            .with_raw_output_schema(Arc::new((self.output)()))
            .with_annotations(ToolAnnotations::new().read_only(true).open_world(false))
    }
}

fn output<T: JsonSchema>() -> JsonObject {
    let plain = RecursiveTransform(|schema: &mut schemars::Schema| {
        // Validators warn of schemars' own formats.
        schema.remove("format");
        if let Some(Value::Object(fields)) = schema.get_mut("properties")
            && fields.contains_key("loc")
        {
            let code = json!({"type": "string", "description": "The source at `loc`, for an item of a paged list."});
            fields.insert("code".into(), code);
        }
    });
    let generator = SchemaSettings::draft2020_12().for_serialize().with_transform(plain).into_generator();
    let mut schema = generator.into_root_schema_for::<Paged<T>>();
    schema.remove("title");
    std::mem::take(schema.ensure_object())
}

/// A tool's answer must be an object, where that of `show` may be an array.
#[derive(Serialize, JsonSchema)]
struct Effects<'a> {
    /// A row for each function that matches.
    functions: &'a [query::Row<'a>],
    #[serde(flatten)]
    caveats: &'a Caveats,
}

#[derive(Serialize, JsonSchema)]
struct Judgement<'a> {
    #[serde(flatten)]
    verdict: &'a Verdict<'a>,
    /// The violations, grouped by the line that causes them.
    findings: &'a [Finding<'a>],
}

#[derive(Serialize, JsonSchema)]
struct Noted<T> {
    #[serde(flatten)]
    answer: T,
    /// What to bear in mind about the answer.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Overview<'a> {
    #[serde(flatten)]
    audit: query::Audit<'a>,
    /// The top-level modules that are not pure.
    modules: Vec<Module<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Module<'a> {
    name: &'a str,
    #[serde(flatten)]
    profile: &'a query::Module,
}

fn effects(session: &mut Session, arguments: &Arguments) -> Result<Value, Failure> {
    let loaded @ Loaded { analysis, .. } = &session.current()?.loaded;
    let show = query::show(analysis, arguments.function())?;
    Ok(page(loaded, Effects { functions: show.rows(), caveats: analysis.caveats() }, &["/functions"], [], arguments))
}

fn where_is(session: &mut Session, arguments: &Arguments) -> Result<Value, Failure> {
    let loaded = &session.current()?.loaded;
    let answer = query::where_is(&loaded.analysis, arguments.required_effect()?.name())?;
    let named = answer.directly.iter().chain(&answer.inherited).copied();
    Ok(page(loaded, &answer, &["/directly", "/inherited", "/handedOver"], named, arguments))
}

fn callers(session: &mut Session, arguments: &Arguments) -> Result<Value, Failure> {
    let wanted = |held: &Held| Ok(Vec::from_iter(held.loaded.analysis.path_to_trace(arguments.function())));
    let loaded = &session.tracing(wanted)?.loaded;
    let answer = query::callers(&loaded.analysis, arguments.function())?;
    match &answer.result {
        CallerLists::Found { transitive, .. } => {
            Ok(page(loaded, &answer, &["/direct", "/transitive", "/calls"], transitive.iter().copied(), arguments))
        }
        CallerLists::Unanswerable { unanswerable } => Err(Failure::message(unanswerable)),
    }
}

fn diff(session: &mut Session, arguments: &Arguments) -> Result<Value, Failure> {
    if arguments.against.is_some() && arguments.baseline.is_some() {
        return Err(Failure::message("pass `against` or `baseline`, and not both"));
    }
    let (prefix, against) = (arguments.baseline.as_deref(), arguments.against.as_deref());
    let (held, answer) = session.compared(prefix, against, |Held { project, loaded, .. }| {
        let (earlier, updates) = compare::earlier(project, loaded, prefix, against, true)?;
        let comparison = Comparison::new(&loaded.analysis, &earlier);
        let mut answer = Diff { dependencies: updates.gains(loaded), ..comparison.diff() };
        // One new line can change hundreds of callers, and it belongs on the first page.
        answer.changes.sort_by_key(|change| {
            change.introduced.is_empty() && !change.destinations.iter().any(|destination| destination.introduced)
        });
        Ok(json!(Noted { answer, notes: comparison.notes() }))
    })?;
    Ok(page(&held.loaded, answer, &["/routes", "/changes", "/dependencies"], [], arguments))
}

fn explain(session: &mut Session, arguments: &Arguments) -> Result<Value, Failure> {
    let (effects, chains, lists) = match arguments.effect {
        Some(effect) => (effect.into(), usize::MAX, ["/effects/0/chains", "/triggered/0/chains"]),
        None => (EffectSet::ALL, 1, ["/effects", "/triggered"]),
    };
    let loaded = &session.current()?.loaded;
    let answer = query::explain(&loaded.analysis, arguments.function(), effects, chains)?;
    Ok(page(loaded, answer, &lists, [], arguments))
}

fn sites(session: &mut Session, arguments: &Arguments) -> Result<Value, Failure> {
    let scope = Scope::new(arguments.scope.as_deref().unwrap_or_default());
    let loaded = &session.current()?.loaded;
    let answer = query::sites(&loaded.analysis, arguments.required_effect()?, &scope)?;
    Ok(page(loaded, answer, &["/sites"], [], arguments))
}

fn impact(session: &mut Session, arguments: &Arguments) -> Result<Value, Failure> {
    let loaded = &session.current()?.loaded;
    let answer = query::impact(&loaded.analysis, arguments.function())?;
    let named = answer.affected.iter().copied().chain(answer.entry_points.iter().map(|entry| entry.function));
    Ok(page(loaded, &answer, &["/affected", "/entryPoints"], named, arguments))
}

fn whatif(session: &mut Session, arguments: &Arguments) -> Result<Value, Failure> {
    let Held { project, loaded, .. } = session.current()?;
    let policy = project.any_policy(arguments.policy.as_deref())?;
    let advice = gate::whatif(&loaded.analysis, policy.as_ref(), arguments.function(), arguments.required_effect()?)?;
    let named = advice.answer.iter().flat_map(|answer| &answer.affected).copied();
    let notes = Vec::from_iter(policy.is_none().then(|| "there is no policy, so no rule was checked".into()));
    Ok(page(loaded, Noted { answer: &advice, notes }, &["/violations", "/affected"], named, arguments))
}

fn policy(session: &mut Session, arguments: &Arguments) -> Result<Value, Failure> {
    let mut policy = None;
    let held = session.for_gate(|held| {
        policy = held.project.any_policy(arguments.policy.as_deref())?;
        Ok(policy.iter().flat_map(|policy| policy.targets()).collect())
    })?;
    let gate = policy_gate(held, policy.as_ref()).ok_or_else(project::no_policy)?;
    let verdict = &judge(held, gate)?;
    let unmatched = verdict.zero_match.iter().map(|row| row.error.to_string());
    let notes = unmatched.chain(verdict.doubts.iter().chain(&verdict.notes).cloned()).collect();
    let named = verdict.violations.iter().map(|row| row.function);
    let named = named.chain(verdict.unverified.iter().map(|row| row.function));
    let answer = Noted { answer: Judgement { verdict, findings: &verdict.findings }, notes };
    Ok(page(&held.loaded, answer, &["/findings", "/violations", "/unverified", "/unseen"], named, arguments))
}

fn routes(session: &mut Session, arguments: &Arguments) -> Result<Value, Failure> {
    let filter = query::RouteFilter {
        scope: Scope::new(arguments.route.as_deref().unwrap_or_default()),
        table: arguments.table.as_deref(),
        access: arguments.access.map(Into::into),
        host: arguments.host.as_deref(),
        at: arguments.at.as_deref(),
    };
    let loaded = &session.current()?.loaded;
    Ok(page(loaded, query::routes_where(&loaded.analysis, &filter)?, &["/routes"], [], arguments))
}

fn audit(session: &mut Session, arguments: &Arguments) -> Result<Value, Failure> {
    let loaded @ Loaded { analysis, .. } = &session.current()?.loaded;
    let map = query::map(analysis);
    let modules = map.modules().iter().map(|(name, profile)| Module { name, profile }).collect();
    Ok(page(
        loaded,
        Overview { audit: query::audit(analysis, false), modules },
        &["/modules", "/reasons"],
        [],
        arguments,
    ))
}
