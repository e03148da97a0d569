//! The tables that the workspace declares to its ORMs, and the methods that it adds to their queries.

use rustc_hash::FxHashMap;

use super::flow::Dataflow;
use super::orms::Orm;
use super::value::{Atom, Value};
use crate::link::ids::Owner;
use crate::link::index::{Body, View};
use crate::read::items::ItemKind;
use crate::read::mir::{Operand, Place};
use crate::term::{Kind, Term};

/// The constant that holds a Diesel table's schema and name, after any `sql_name`.
const DIESEL_NAME: &str = "STATIC_COMPONENT";
/// The methods of a SeaORM entity.
const TABLE_NAME: &str = "table_name";
const SCHEMA_NAME: &str = "schema_name";

/// A type's crate and path, which a symbol and MIR spell alike.
pub type Key<'t> = Vec<&'t str>;

#[derive(Default)]
pub struct Schema<'t> {
    /// `None` if the name is not a constant.
    pub tables: FxHashMap<Key<'t>, Option<&'t str>>,
    /// Each with the workspace's types in the header of its impl.
    pub hooks: Vec<(Vec<Key<'t>>, Body<'t>)>,
}

pub fn key<'t>(ty: Term<'t>) -> Key<'t> {
    // Only a symbol names the function that a type is declared in.
    let path = std::iter::successors(Some(ty.base()), |part| part.kids.first().map(|parent| parent.base()));
    let named = path.filter(|part| matches!(part.kind, Kind::Type | Kind::Crate));
    let mut key: Vec<_> = named.map(|part| part.name).collect();
    key.reverse();
    key
}

impl<'t> Schema<'t> {
    pub fn new(view: &'t View<'t>, dataflow: &'t Dataflow<'t>) -> Self {
        let (mut schema, mut prefixes) = (Schema::default(), Vec::new());
        let is_wanted = |name| matches!(name, DIESEL_NAME | TABLE_NAME | SCHEMA_NAME) || Orm::is_hook(name);
        for body in view.bodies.in_workspace().filter(|body| is_wanted(body.name())) {
            let Some(block) = view.item_of(body).map(|def| view.names.parent(def)) else { continue };
            if !matches!(view.names.item(block).kind, ItemKind::Impl { .. }) {
                continue;
            }
            let (own, Some(of_trait)) = view.impls.header(block) else { continue };
            let result = || dataflow.flow(body, &[]).value_of(&Place::default());
            match body.name() {
                _ if Orm::of(of_trait).is_none() && !of_trait.is_standard() => {}
                DIESEL_NAME => schema.declare(own, literals(view, body)),
                TABLE_NAME => schema.declare(own, text(result())),
                SCHEMA_NAME => prefixes.push((key(own), result())),
                _ => {
                    let mut types = Vec::new();
                    for term in [own, of_trait] {
                        term.walk(&mut |part| {
                            let is_own = part.kind == Kind::Type && view.names.crates.owner(part) == Owner::Workspace;
                            types.extend(is_own.then(|| key(part)));
                            part.kind != Kind::Type
                        });
                    }
                    schema.hooks.extend((!types.is_empty()).then_some((types, body)));
                }
            }
        }
        // `None` has no atoms, and `Some("app")` is a record.
        for (own, prefix) in prefixes.into_iter().filter(|(_, prefix)| !prefix.is_empty()) {
            let prefix = if let [Atom::Record([inner])] = prefix { text(inner) } else { text(prefix) };
            let Some(table) = schema.tables.get_mut(&own) else { continue };
            *table = prefix.zip(*table).map(|(prefix, table)| view.terms.text(&format!("{prefix}.{table}")));
        }
        schema
    }

    fn declare(&mut self, ty: Term<'t>, table: Option<&'t str>) {
        // Types that are declared in two functions can have one key.
        let known = self.tables.entry(key(ty)).or_insert(table);
        *known = known.filter(|_| *known == table);
    }
}

fn text<'t>(value: Value<'t>) -> Option<&'t str> {
    if let [Atom::Text(text, _)] = value { Some(text) } else { None }
}

/// The name in `&Identifier("users")`, or in `&InfixNode::new(Identifier("app"), Identifier("users"), ".")`.
fn literals<'t>(view: &View<'t>, constant: Body<'t>) -> Option<&'t str> {
    let mut parts = Vec::new();
    for body in view.bodies.children(constant).iter().chain([&constant]) {
        for operand in body.statements().iter().flat_map(|statement| statement.value.operands()) {
            if let Operand::Text(text) = operand {
                parts.push(body.text(*text));
            }
        }
    }
    parts.retain(|part| *part != ".");
    matches!(parts.len(), 1 | 2).then(|| view.terms.text(&parts.join(".")))
}
