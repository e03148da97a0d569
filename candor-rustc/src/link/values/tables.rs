//! The tables of an ORM's statement.
//!
//! Its type names most of them: `InsertStatement<users::table, ..>`, `Select<user::Entity>`. A boxed query, a join or
//! a condition can bring in more, so those are followed back through the calls that built them, whose types count too.

use candor_core::{Access, Effect};
use rustc_hash::FxHashSet;

use super::calls::{Call, Transfer};
use super::destinations::Destinations;
use super::flow::{Dataflow, Flow};
use super::locals::Locals;
use super::orms::{Orm, is_among};
use super::schema::{Key, Schema, key};
use super::value::Origin;
use crate::link::ids::Owner;
use crate::link::index::{Body, View};
use crate::read::mir::{Operand, Place, Rvalue, Statement};
use crate::term::{FnPath, Kind, Term, holds};

/// How many locals and functions deep a query is followed, which bounds the recursion.
const MAX_DEPTH: u32 = 400;

/// The modules of std whose types can be changed through a shared reference.
const SHARED: [&str; 2] = ["sync", "cell"];

/// One call of a function whose row is `typed`.
pub struct Query<'a, 't> {
    pub function: FnPath<'t>,
    /// Whether the row says that it writes the table of its receiver.
    pub writes: bool,
    /// The calling body, with the arguments that hold the statement.
    pub arguments: Option<(&'a Flow<'t>, Vec<&'t Operand>)>,
    /// Fills in the type parameters of that body.
    pub instantiate: &'a dyn Fn(Term<'t>) -> Term<'t>,
}

/// Where in a type a table is named.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Target,
    Source,
    /// Anywhere else, as in `ValuesClause<.., users::table>`. It is read, unless it is the target.
    Other,
}

struct Search<'a, 't> {
    orm: &'static Orm,
    schema: &'a Schema<'t>,
    view: &'t View<'t>,
    dataflow: &'t Dataflow<'t>,
    query: &'a Query<'a, 't>,
    named: Vec<(&'t str, Role)>,
    found: Destinations<'t>,
    /// Whether it holds SQL that could do anything.
    is_raw: bool,
    seen: FxHashSet<(Body<'t>, u32)>,
    depth: u32,
}

/// The statement's tables, and `Read` if any that are not known can only be read.
pub fn tables<'t>(
    schema: &Schema<'t>,
    view: &'t View<'t>,
    dataflow: &'t Dataflow<'t>,
    query: &Query<'_, 't>,
) -> (Destinations<'t>, Option<Access>) {
    let own = query.function.own().map(|own| own.peeled());
    let Some((own, orm)) = own.zip(query.function.of_trait().or(own).and_then(Orm::of)) else {
        return (Destinations::unknown(Origin::NoTable), None);
    };
    let (named, found, seen) = Default::default();
    let mut search = Search { orm, schema, view, dataflow, query, named, found, is_raw: false, seen, depth: 0 };
    search.function(&query.function, if query.writes { Role::Target } else { Role::Other });
    if own.holds(holds::PARAM | holds::PROJECTION) {
        search.doubt(Origin::NoTable);
    }
    match &query.arguments {
        Some((flow, operands)) => operands.iter().for_each(|operand| search.operand(flow, operand)),
        None if search.may_hide(own) => search.doubt(Origin::OtherQuery),
        None => {}
    }
    let Search { named, mut found, is_raw, .. } = search;
    for &(table, role) in &named {
        match role {
            Role::Target => found.add_table(table, Access::Write),
            Role::Other if named.contains(&(table, Role::Target)) => {}
            Role::Source | Role::Other => found.add_table(table, Access::Read),
        }
    }
    let is_reader = orm.names(orm.readers, own);
    // `diesel::select(now)` has no table, which its type proves.
    if found.tables.is_empty() && found.known.is_empty() && (!is_reader || orm.is_opaque(own)) {
        found.unknown.get_or_insert(Origin::NoTable);
    }
    let only_reads = is_reader && !is_raw && found.unknown.is_some();
    (found, only_reads.then_some(Access::Read))
}

impl<'t> Search<'_, 't> {
    /// Takes the tables in a call's types, and follows the workspace's hooks for those types.
    fn function(&mut self, function: &FnPath<'t>, role: Role) {
        let own = function.own().map(|own| own.peeled());
        let is_reader = own.is_some_and(|own| self.orm.names(self.orm.readers, own));
        let mut keys = Vec::new();
        if let Some(own) = own {
            self.mention(own, role, true, &mut keys);
        }
        for argument in function.of_trait().map_or(&[][..], |it| it.arguments()).iter().chain(function.arguments) {
            self.mention(argument, if is_reader { Role::Source } else { Role::Other }, false, &mut keys);
        }
        self.hooks(&keys);
    }

    /// Adds the tables in a type, and to `keys` each type of the workspace in it.
    fn mention(&mut self, ty: Term<'t>, role: Role, with_rows: bool, keys: &mut Vec<Key<'t>>) {
        let (orm, before) = (self.orm, self.named.len());
        ty.walk(&mut |part| {
            let is_writer = orm.names(orm.writers, part);
            match (part.kind, part.arguments()) {
                (Kind::Generic, [target, rest @ ..]) if is_writer => {
                    self.mention(target, Role::Target, true, keys);
                    rest.iter().for_each(|other| self.mention(other, Role::Other, with_rows, keys));
                }
                (Kind::Generic, sources) if orm.names(orm.readers, part) => {
                    sources.iter().for_each(|source| self.mention(source, Role::Source, with_rows, keys));
                }
                (Kind::Generic, [source]) if orm.names(orm.aliases, part) => {
                    let before = self.named.len();
                    self.hooks(&[key(source)]);
                    if self.named.len() == before {
                        self.doubt(Origin::NoTable);
                    }
                }
                (Kind::Type, _) => self.named_type(part, role, with_rows, keys),
                // A closure's path holds the types of the function that it is written in.
                (Kind::Closure | Kind::Future | Kind::Function, _) => {}
                _ => return true,
            }
            false
        });
        if role == Role::Target && self.named.len() == before && !ty.holds(holds::PARAM) {
            self.doubt(Origin::NoTable);
        }
    }

    fn named_type(&mut self, ty: Term<'t>, role: Role, with_rows: bool, keys: &mut Vec<Key<'t>>) {
        let (orm, mut key) = (self.orm, key(ty));
        if orm.names(orm.raw, ty) {
            return self.raw();
        }
        if orm.defines(ty) || ty.is_standard() {
            return;
        }
        let is_member = is_among(orm.columns, ty.name) || with_rows && is_among(orm.rows, ty.name);
        if is_member {
            key.pop();
            key.push(orm.tables[0]);
        }
        match self.schema.tables.get(&key) {
            Some(Some(table)) => self.named.push((table, role)),
            Some(None) => self.doubt(Origin::NoTable),
            // It is declared in a dependency, whose constants are not read.
            None if is_among(orm.tables, ty.name)
                || is_member && self.view.names.crates.owner(ty) != Owner::Workspace =>
            {
                self.doubt(Origin::NoTable)
            }
            None => {}
        }
        keys.push(key);
    }

    fn hooks(&mut self, keys: &[Key<'t>]) {
        let schema = self.schema;
        for (types, hook) in schema.hooks.iter().filter(|(types, _)| types.iter().all(|ty| keys.contains(ty))) {
            // Diesel's macro writes the SQL of a table, and of each type in its module `columns`.
            let is_generated =
                |ty: &Key<'t>| schema.tables.contains_key(ty) || ty.iter().rev().nth(1) == Some(&"columns");
            if !self.orm.hooks.contains(&hook.name()) {
                continue;
            } else if !is_among(self.orm.raw, hook.name()) {
                self.callee(hook);
            } else if !types.iter().all(is_generated) {
                self.raw();
            }
        }
    }

    /// Whether a value can reach tables that its type does not show.
    fn may_hide(&self, ty: Term<'t>) -> bool {
        ty.holds(holds::PARAM | holds::CLOSURE)
            || any_type(ty, |part| part.kind == Kind::Dyn || self.orm.is_opaque(part))
    }

    fn is_root(&self, flow: &Flow<'t>) -> bool {
        self.query.arguments.as_ref().is_some_and(|(root, _)| std::ptr::eq(*root, flow))
    }

    fn concrete(&self, flow: &Flow<'t>, term: Term<'t>) -> Term<'t> {
        if term.holds(holds::PARAM) && self.is_root(flow) { (self.query.instantiate)(term) } else { term }
    }

    fn operand(&mut self, flow: &Flow<'t>, operand: &'t Operand) {
        flow.closures(operand).into_iter().for_each(|closure| self.callee(closure));
        match operand {
            Operand::Place(place) => self.place(flow, place),
            Operand::Item(function) if !self.view.path(flow.body, *function).is_standard() => {
                self.doubt(Origin::OtherQuery)
            }
            _ => {}
        }
    }

    fn place(&mut self, flow: &Flow<'t>, place: &Place) {
        if !self.may_hide(self.concrete(flow, flow.place_type(place))) {
            return;
        }
        // The caller follows what a closure captures, but not the fields of that.
        let whole = flow.local_type(place.local);
        let is_field = if whole.holds(holds::CLOSURE) { place.steps.len() > 1 } else { !self.may_hide(whole) };
        if is_field { self.doubt(Origin::OtherQuery) } else { self.local(flow, place.local) }
    }

    fn local(&mut self, flow: &Flow<'t>, local: u32) {
        if !self.seen.insert((flow.body, local)) {
            return;
        }
        if flow.is_parameter(local) && self.is_root(flow) {
            self.doubt(Origin::OtherQuery);
        }
        let borrowers = flow.borrowers(local, |_| false).filter(|_| self.depth < MAX_DEPTH && !flow.body.mir.damaged);
        let Some(borrowers) = borrowers else { return self.doubt(Origin::Changed) };
        self.depth += 1;
        flow.assigned(local).into_iter().chain(borrowers).for_each(|statement| self.statement(flow, statement));
        self.depth -= 1;
    }

    /// Follows what a body gives back, and what it does to its parameters. Its caller follows their values.
    fn callee(&mut self, body: Body<'t>) {
        let flow = self.dataflow.flow(body, &[]);
        // The hook of a Diesel alias gives its table.
        let result = self.view.result(body).peeled();
        if self.is_table(result) {
            self.named_type(result, Role::Source, false, &mut Vec::new());
        }
        for local in 0..body.mir.signature.len() as u32 {
            if self.may_hide(flow.local_type(local)) {
                self.local(&flow, local);
            }
        }
    }

    fn statement(&mut self, flow: &Flow<'t>, statement: &'t Statement) {
        let result = self.concrete(flow, flow.place_type(&statement.into));
        match &statement.value {
            Rvalue::BorrowMut(place) => self.place(flow, place),
            Rvalue::Use(_) => {}
            Rvalue::Coerce(operand, _) => {
                let mut keys = Vec::new();
                self.mention(self.concrete(flow, flow.type_of(operand)), Role::Other, false, &mut keys);
                self.hooks(&keys);
            }
            // A variant such as `Expr::Custom(text)` holds SQL.
            Rvalue::Build(_, operands) if self.orm.is_opaque(result) && !operands.is_empty() => self.raw(),
            Rvalue::Build(..) => {
                flow.closures(&Operand::Place(statement.into.clone())).into_iter().for_each(|it| self.callee(it))
            }
            Rvalue::Call(Operand::Item(callee), operands) => {
                let path = self.concrete(flow, self.view.path(flow.body, *callee));
                if self.is_root(flow) && !path.is_standard() && path.any(|part| part.kind == Kind::Param) {
                    self.doubt(Origin::NoTable);
                }
                match FnPath::innermost(path) {
                    Some(function) => {
                        let call = flow.writes().call(flow.body, statement, *callee, operands);
                        self.call(flow, call, &function, operands)
                    }
                    None => self.doubt(Origin::OtherQuery),
                }
            }
            _ => self.doubt(Origin::OtherQuery),
        }
        statement.value.operands().for_each(|operand| self.operand(flow, operand));
    }

    fn call(&mut self, flow: &Flow<'t>, call: Call<'t>, function: &FnPath<'t>, operands: &'t [Operand]) {
        let (orm, own) = (self.orm, function.own().map(|own| own.peeled()));
        let declaring = function.of_trait().or(own).unwrap_or(function.parent);
        let is_lock = |operand: &Operand| any_type(flow.type_of(operand), is_shared);
        match call.transfer {
            Transfer::Opens(operation) if operation.effect == Effect::Db => {
                self.is_raw = true;
                self.found.merge(Destinations::of(flow, operation, operands));
            }
            Transfer::Bodies(bodies) => {
                // In `user.is_admin()` the receiver is only data. Under a trait, it may be what `Self` stands for.
                self.function(
                    &FnPath { owner: function.owner.filter(|it| it.of_trait.is_some()), ..*function },
                    Role::Other,
                );
                bodies.iter().for_each(|body| self.callee(body));
            }
            _ if orm.defines(declaring) => {
                if is_among(orm.raw, function.name) {
                    self.raw();
                }
                let is_join = own.is_some_and(|own| orm.names(orm.readers, own)) && function.of_trait().is_none();
                if is_join
                    && is_among(orm.joins, function.name)
                    && !function.arguments.first().is_some_and(|it| self.is_table(it))
                {
                    self.doubt(Origin::NoTable);
                }
                self.function(function, Role::Other);
            }
            Transfer::Awaits => self.doubt(Origin::OtherQuery),
            // Std only moves values about, and converts them by the workspace's `From`.
            _ if (declaring.is_standard() || !declaring.is_path()) && !operands.iter().any(is_lock) => {
                if let (Some(own), "into" | "from") = (own, function.name) {
                    let converted = function.of_trait().map_or(&[][..], |it| it.arguments()).iter().chain([&own]);
                    self.hooks(&converted.map(|ty| key(ty.peeled())).collect::<Vec<_>>());
                }
            }
            _ => self.doubt(Origin::OtherQuery),
        }
    }

    fn is_table(&self, ty: Term<'t>) -> bool {
        ty.is_path() && self.schema.tables.contains_key(&key(ty))
    }

    fn raw(&mut self) {
        self.is_raw = true;
        self.doubt(Origin::RawSql);
    }

    fn doubt(&mut self, origin: Origin<'t>) {
        self.found.unknown.get_or_insert(origin);
    }
}

/// Whether a type or one of its arguments is `wanted`. The modules in their paths are not asked about.
fn any_type<'t>(ty: Term<'t>, wanted: impl Fn(Term<'t>) -> bool) -> bool {
    let mut found = false;
    ty.walk(&mut |part| {
        found |= wanted(part);
        !found && part.kind != Kind::Type
    });
    found
}

fn is_shared(ty: Term<'_>) -> bool {
    ty.kind == Kind::Type
        && ty.is_standard()
        && ty.name != "Arc"
        && ty.segments().first().is_some_and(|it| SHARED.contains(it))
}
