//! JSON Schemas of every file and answer, generated from the types that read and write them.
//!
//! They hold any engine to the shared contract, so a key that others may leave out is optional. On
//! a field, `#[schemars(skip_serializing_if = "extension")]` says so.
//!
//! ```
//! let report = candor_core::schema::get("report").unwrap();
//! assert_eq!(report["required"][0], "functions");
//! ```

use std::collections::BTreeMap;

use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform};
use schemars::{JsonSchema, Schema};
use serde_json::Value;

use crate::gate::{self, Advice};
use crate::{GraphDocument, compare, policy, query, report, supply};

/// Every function of a package, pure ones too, with its callees.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "it is only described")]
struct Sidecar(BTreeMap<String, Vec<String>>);

/// A gate's verdict, or its refusal to give one.
#[derive(JsonSchema)]
#[schemars(untagged)]
#[expect(dead_code, reason = "it is only described")]
enum Judgement<'a> {
    #[schemars(extend("not" = {"required": ["refused"]}))]
    Verdict(Box<gate::Verdict<'a>>),
    #[schemars(extend("not" = {"required": ["violations"]}))]
    Refusal(gate::Refusal),
}

/// Advice under a policy.
#[derive(JsonSchema)]
#[schemars(untagged)]
#[expect(dead_code, reason = "it is only described")]
enum Advised<'a, T> {
    Answer(Advice<'a, T>),
    NoRules(NoRules),
}

/// What stands for advice when the policy has no rules.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
#[expect(dead_code, reason = "it is only described")]
struct NoRules {
    unevaluated: Vec<gate::Unevaluated>,
    #[schemars(flatten)]
    caveats: crate::Caveats,
}

type Generate = fn() -> Schema;

const SCHEMAS: &[(&str, Generate)] = &[
    ("report", read::<report::Report<'_>>),
    ("callgraph", read::<Sidecar>),
    ("refused", written::<report::RefusalMarker>),
    ("graph", read::<GraphDocument>),
    ("dependencies", read::<supply::Record>),
    ("verdict", written::<Judgement<'_>>),
    ("audit", written::<query::Audit<'_>>),
    ("show", written::<query::Show<'_>>),
    ("where", written::<query::Where<'_>>),
    ("sites", written::<query::Sites<'_>>),
    ("explain", written::<query::Explanation<'_>>),
    ("path", written::<query::Path<'_>>),
    ("callers", written::<query::Callers<'_>>),
    ("impact", written::<query::Impact<'_>>),
    ("map", written::<query::Map<'_>>),
    ("reachable", written::<query::Reachable<'_>>),
    ("blindspots", written::<query::Blindspots<'_>>),
    ("blindspots-stats", written::<query::BlindspotStats<'_>>),
    ("routes", written::<query::Routes<'_>>),
    ("risk", written::<query::Risks<'_>>),
    ("diff", written::<compare::Diff<'_>>),
    ("gains", written::<compare::Gains<'_>>),
    ("deps", written::<supply::Table<'_>>),
    ("deps-name", written::<supply::Profile<'_>>),
    ("vet", written::<supply::Ledger<'_>>),
    ("receipt", written::<crate::receipt::Receipt<'_>>),
    ("whatif", written::<Advised<'_, gate::WhatIf<'_>>>),
    ("fix", written::<Advised<'_, gate::Fix<'_>>>),
    ("fix-gate", written::<Advised<'_, gate::Remedies<'_>>>),
    ("unverified", written::<Advised<'_, gate::UnverifiedList<'_>>>),
    ("parsepolicy", written::<policy::Listing<'_>>),
];

/// The name of every schema: the files first, and then the answers under the names of their verbs.
pub fn names() -> impl Iterator<Item = &'static str> {
    SCHEMAS.iter().map(|(name, _)| *name)
}

/// The schema with this name, in draft 2020-12.
pub fn get(name: &str) -> Option<Value> {
    let (_, generate) = SCHEMAS.iter().find(|(known, _)| *known == name)?;
    let mut schema = generate();
    RecursiveTransform(unlink).transform(&mut schema);
    schema.insert("title".into(), format!("candor {name}").into());
    Some(schema.to_value())
}

/// Descriptions are doc comments, whose links lead nowhere outside rustdoc.
fn unlink(schema: &mut Schema) {
    if let Some(Value::String(text)) = schema.get_mut("description") {
        *text = text.replace("[`", "`").replace("`]", "`");
    }
}

/// Describes all that a reader accepts.
fn read<T: JsonSchema>() -> Schema {
    SchemaSettings::draft2020_12().for_deserialize().into_generator().into_root_schema_for::<T>()
}

/// Describes what a writer must give.
fn written<T: JsonSchema>() -> Schema {
    SchemaSettings::draft2020_12().for_serialize().into_generator().into_root_schema_for::<T>()
}
