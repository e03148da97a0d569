//! What functions do: `show` and `where`.

use schemars::JsonSchema;
use serde::Serialize;

use super::QueryError;
use crate::analysis::{Details, Running};
use crate::json::is_default;
use crate::solve::Plane;
use crate::{Access, Analysis, Caveats, Effect, EffectList, EffectSet, FunctionRef, Mark, NetClass, Place, Surfaces};

/// All that is known of one function.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Row<'a> {
    /// The function.
    #[serde(rename = "fn")]
    pub function: FunctionRef<'a>,
    /// Its package.
    #[schemars(skip_serializing_if = "extension")]
    pub package: &'a str,
    /// Where it is defined.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loc: Option<Place<'a>>,
    /// Everything it does.
    pub inferred: EffectList,
    /// What it does without passing through another function of the workspace.
    pub direct: EffectList,
    /// The effects of `inferred` that it never runs: it only hands over code that has them.
    #[serde(skip_serializing_if = "is_default")]
    pub handed_over: EffectSet,
    /// Whether `inferred` has `Unknown`.
    pub unresolved: bool,
    /// The reasons of its direct `Unknown`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unknown_why: Vec<&'a str>,
    /// Its kinds of file access, if all are known.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fs: Vec<Access>,
    /// Whether it may read tables, write them, or both.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub db: Vec<Access>,
    /// Whether it may serve, call out, or both.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub net: Vec<Access>,
    /// Its known destinations.
    #[serde(flatten)]
    pub surfaces: Surfaces<'a>,
    /// The effects with a destination that is not known.
    #[serde(skip_serializing_if = "is_default")]
    pub incomplete: EffectSet,
    /// The classes of its network destinations.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub net_class: Vec<NetClass>,
}

/// The answer of [`show`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Show<'a> {
    /// The rows, from a whole analysis.
    Whole(Vec<Row<'a>>),
    /// The rows, from a partial one.
    Partial {
        /// The rows.
        functions: Vec<Row<'a>>,
        /// What is missing.
        #[serde(flatten)]
        caveats: &'a Caveats,
    },
}

impl<'a> Show<'a> {
    /// A row for each function that matched.
    pub fn rows(&self) -> &[Row<'a>] {
        let (Show::Whole(rows) | Show::Partial { functions: rows, .. }) = self;
        rows
    }
}

/// The rows of the functions that `name` matches.
pub fn show<'a>(analysis: &'a Analysis, name: &str) -> Result<Show<'a>, QueryError> {
    let found = analysis.find(name)?;
    let (details, running) = (Details::of(analysis, &found), Running::new(analysis));
    let row = |&function: &FunctionRef<'a>| Row {
        function,
        package: function.package(),
        loc: function.place(),
        inferred: function.inferred(),
        direct: function.direct(),
        handed_over: running.handed_over(function),
        unresolved: function.facts().has(Mark::Unknown),
        unknown_why: details.reasons(function),
        fs: function.facts().accesses(Effect::Fs),
        db: function.facts().accesses(Effect::Db),
        net: function.facts().accesses(Effect::Net),
        surfaces: details.surfaces(function),
        incomplete: function.facts().plane(Plane::Incomplete),
        net_class: function.facts().net_classes(),
    };
    let (functions, caveats) = (found.iter().map(row).collect(), analysis.caveats());
    Ok(if caveats.incomplete { Show::Partial { functions, caveats } } else { Show::Whole(functions) })
}

/// The answer of [`where_is`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Where<'a> {
    /// The effect asked about.
    pub effect: String,
    /// The functions that perform it themselves.
    pub directly: Vec<FunctionRef<'a>>,
    /// The functions that have it only through others.
    pub inherited: Vec<FunctionRef<'a>>,
    /// Those of either list that never run it: they only hand over code that has it.
    #[serde(rename = "handedOver", skip_serializing_if = "Vec::is_empty")]
    pub handed_over: Vec<FunctionRef<'a>>,
    /// Why the lists may be short.
    #[serde(flatten)]
    pub caveats: &'a Caveats,
}

/// The functions that have `effect`: one of ours, `Unknown`, or a name that the reports use.
pub fn where_is<'a>(analysis: &'a Analysis, effect: &str) -> Result<Where<'a>, QueryError> {
    let having = match effect.parse::<Mark>() {
        Ok(mark) => analysis.select(|function| function.facts().has(mark)),
        Err(error) => Some(analysis.select(|f| f.inferred().has(effect))).filter(|all| !all.is_empty()).ok_or(error)?,
    };
    let (running, mark) = (Running::new(analysis), Mark::from_name(effect));
    let only_hands_over =
        |&function: &FunctionRef<'a>| mark.is_some_and(|it| running.handed_over(function).contains(it));
    let handed_over = having.iter().copied().filter(only_hands_over).collect();
    let (directly, inherited) = having.into_iter().partition(|function| function.direct().has(effect));
    Ok(Where { effect: effect.into(), directly, inherited, handed_over, caveats: analysis.caveats() })
}
