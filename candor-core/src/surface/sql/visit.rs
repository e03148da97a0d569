//! Finds the tables of one parsed statement. A table is read wherever it is named, unless that place is a target.

use std::ops::ControlFlow::{self, Break, Continue};
use std::ptr;

use sqlparser::ast::{
    AlterTableOperation, AssignmentTarget, CascadeOption, CopySource, CopyTarget, CreateTable, CreateTableLikeKind,
    Delete, Expr, FromTable, Ident, ObjectName, ObjectType, Query, RenameTableNameKind, Select, SetExpr, Statement,
    TableFactor, TableObject, TableWithJoins, Update, Visit, Visitor,
};

use super::{Tables, harmless};

/// The visitor recurses, with large frames.
const MOST_DEPTH: usize = 200;

/// The parser takes any word for a table. Outside Postgres, `FROM ONLY users` is then `only` with an alias.
const RESERVED: [&str; 9] = ["only", "where", "order", "group", "having", "limit", "set", "values", "select"];

const NOT_UNDERSTOOD: &str = "a kind of SQL statement that may reach any table";
const FUNCTION: &str = "an SQL function that is not built in, and may reach any table";
const CASCADE: &str = "`TRUNCATE .. CASCADE`, which empties tables that it does not name";
const TOO_DEEP: &str = "an SQL expression that is too deeply nested to follow";

/// Adds the statement's tables. `None` if its dialect has plainly misread it.
pub(super) fn add(statement: &Statement, tables: &mut Tables) -> Option<()> {
    let mut finder = Finder::default();
    if let Break(why) = statement.visit(&mut finder) {
        finder.tables.opaque = Some(why);
    }
    (!finder.is_misread).then(|| tables.add(finder.tables))
}

#[derive(Default)]
struct Finder {
    tables: Tables,
    /// One for each query that encloses the visit.
    scopes: Vec<Scope>,
    /// The places in the tree that hold a name which is not read: a target, or a function.
    settled: Vec<*const ObjectName>,
    depth: usize,
    is_misread: bool,
}

/// The common table expressions of one query.
struct Scope {
    ctes: Vec<(String, *const Query)>,
    /// In `WITH t AS (SELECT * FROM t)`, the inner `t` is the real table: a name is visible only after its body.
    visible: usize,
}

impl Visitor for Finder {
    type Break = &'static str;

    fn pre_visit_statement(&mut self, statement: &Statement) -> ControlFlow<Self::Break> {
        self.statement(statement);
        Continue(())
    }

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<Self::Break> {
        let ctes = query.with.iter().flat_map(|with| &with.cte_tables);
        let ctes: Vec<_> = ctes.map(|cte| (folded(&cte.alias.name), ptr::from_ref(&*cte.query))).collect();
        let visible = if query.with.as_ref().is_some_and(|with| with.recursive) { ctes.len() } else { 0 };
        self.scopes.push(Scope { ctes, visible });
        Continue(())
    }

    fn post_visit_query(&mut self, query: &Query) -> ControlFlow<Self::Break> {
        self.table_commands(&query.body);
        self.scopes.pop();
        if let Some(outer) = self.scopes.last_mut()
            && outer.ctes.get(outer.visible).is_some_and(|&(_, body)| ptr::eq(body, query))
        {
            outer.visible += 1;
        }
        Continue(())
    }

    fn pre_visit_select(&mut self, select: &Select) -> ControlFlow<Self::Break> {
        for target in select.into.iter().flat_map(|into| &into.targets) {
            match target {
                Expr::Identifier(variable) if variable.quote_style.is_none() && variable.value.starts_with('@') => {}
                // So the other dialects read MySQL's `INTO @n`.
                Expr::Value(_) | Expr::UnaryOp { .. } => {}
                Expr::Identifier(table) => self.write(&ObjectName::from(vec![table.clone()])),
                Expr::CompoundIdentifier(parts) => self.write(&ObjectName::from(parts.clone())),
                _ => self.doubt(NOT_UNDERSTOOD),
            }
        }
        Continue(())
    }

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> ControlFlow<Self::Break> {
        if let TableFactor::Table { name, args: Some(_), .. } | TableFactor::Function { name, .. } = factor {
            self.settled.push(name);
            self.call(name);
        }
        Continue(())
    }

    fn pre_visit_relation(&mut self, name: &ObjectName) -> ControlFlow<Self::Break> {
        if !self.settled.contains(&ptr::from_ref(name)) {
            self.read(name);
        }
        Continue(())
    }

    fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<Self::Break> {
        if let Expr::Function(function) = expr {
            self.call(&function.name);
        }
        self.depth += 1;
        if self.depth > MOST_DEPTH { Break(TOO_DEEP) } else { Continue(()) }
    }

    fn post_visit_expr(&mut self, _: &Expr) -> ControlFlow<Self::Break> {
        self.depth -= 1;
        Continue(())
    }
}

impl Finder {
    /// Takes the statement's targets, and the names that the visit does not pass as relations.
    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Insert(insert) => match &insert.table {
                TableObject::TableName(name) if insert.multi_table_insert_type.is_none() => self.target(name),
                _ => self.doubt(NOT_UNDERSTOOD),
            },
            Statement::Update(update) => self.update(update),
            Statement::Delete(delete) => self.delete(delete),
            Statement::Merge(merge) => self.target_factor(&merge.table),
            Statement::Truncate(truncate) => {
                truncate.table_names.iter().for_each(|table| self.target(&table.name));
                if truncate.cascade == Some(CascadeOption::Cascade) {
                    self.doubt(CASCADE);
                }
            }
            Statement::Copy { target: CopyTarget::Program { .. }, .. } => self.doubt(NOT_UNDERSTOOD),
            Statement::Copy { source: CopySource::Table { table_name, .. }, to: false, .. } => self.target(table_name),
            Statement::Copy { source: CopySource::Table { table_name, .. }, .. } => self.read(table_name),
            Statement::CreateTable(create) => self.create_table(create),
            Statement::CreateView(view) => self.target(&view.name),
            Statement::CreateIndex(index) => self.target(&index.table_name),
            Statement::CreateVirtualTable { name, .. } => self.target(name),
            Statement::RefreshMaterializedView(refresh) => {
                self.target(&refresh.name);
                self.doubt(NOT_UNDERSTOOD);
            }
            Statement::CreateTrigger(trigger) => {
                self.target(&trigger.table_name);
                self.doubt(NOT_UNDERSTOOD);
            }
            Statement::AlterTable(alter) => {
                self.target(&alter.name);
                alter.operations.iter().filter_map(other_table).for_each(|name| self.target(name));
            }
            Statement::RenameTable(renames) => {
                renames.iter().flat_map(|it| [&it.old_name, &it.new_name]).for_each(|name| self.target(name));
            }
            Statement::Drop {
                object_type: ObjectType::Table | ObjectType::View | ObjectType::MaterializedView,
                names,
                ..
            } => names.iter().for_each(|name| self.target(name)),
            Statement::Drop { object_type: ObjectType::Index, table: Some(table), .. } => self.target(table),
            Statement::LockTables { tables } => {
                tables.iter().for_each(|lock| self.read(&ObjectName::from(vec![lock.table.clone()])));
            }
            Statement::Vacuum(vacuum) => vacuum.table_name.iter().for_each(|name| self.read(name)),
            // Whatever these name is read, and the statements inside them are visited in turn.
            Statement::Query(_)
            | Statement::Copy { .. }
            | Statement::Lock(_)
            | Statement::Analyze(_)
            | Statement::Explain { .. }
            | Statement::ExplainTable { .. }
            | Statement::Prepare { .. }
            | Statement::Declare { .. }
            | Statement::StartTransaction { .. }
            | Statement::Commit { .. }
            | Statement::Rollback { .. }
            | Statement::Savepoint { .. }
            | Statement::ReleaseSavepoint { .. }
            | Statement::UnlockTables
            | Statement::Set(_)
            | Statement::Reset(_)
            | Statement::Use(_)
            | Statement::Discard { .. }
            | Statement::Deallocate { .. }
            | Statement::Close { .. }
            | Statement::ShowVariables { .. }
            | Statement::ShowStatus { .. }
            | Statement::ShowTables { .. }
            | Statement::ShowDatabases { .. }
            | Statement::AttachDatabase { .. }
            | Statement::LISTEN { .. }
            | Statement::UNLISTEN { .. }
            | Statement::NOTIFY { .. } => {}
            // The parser takes any words after `SHOW` for a variable's name, as in `SHOW INDEX FROM t`.
            Statement::ShowVariable { variable } if variable.len() == 1 => {}
            _ => self.doubt(NOT_UNDERSTOOD),
        }
    }

    /// MySQL updates a join. A column without a qualifier may then be of any of its tables.
    fn update(&mut self, update: &Update) {
        let factors = factors([&update.table]);
        if let [only] = factors[..] {
            return self.target_factor(only);
        }
        let columns = update.assignments.iter().flat_map(|assignment| match &assignment.target {
            AssignmentTarget::ColumnName(column) => std::slice::from_ref(column),
            AssignmentTarget::Tuple(columns) => columns,
        });
        for column in columns {
            let qualifier = column.0.iter().rev().nth(1).and_then(|part| part.as_ident());
            if !qualifier.is_some_and(|qualifier| self.target_among(qualifier, &factors)) {
                factors.iter().filter_map(|factor| table_of(factor)).for_each(|name| self.write(name));
            }
        }
    }

    /// In MySQL's `DELETE u FROM users u JOIN ..` and `DELETE FROM u USING users u JOIN ..`, a target names a source.
    fn delete(&mut self, delete: &Delete) {
        let (FromTable::WithFromKeyword(from) | FromTable::WithoutKeyword(from)) = &delete.from;
        let from = factors(from);
        let (targets, sources) = match &delete.using {
            _ if !delete.tables.is_empty() => (delete.tables.iter().collect(), from),
            Some(using) => (Vec::from_iter(from.iter().filter_map(|factor| table_of(factor))), factors(using)),
            None => return from.into_iter().for_each(|factor| self.target_factor(factor)),
        };
        if targets.is_empty() {
            self.doubt(NOT_UNDERSTOOD);
        }
        for target in targets {
            self.settled.push(target);
            if !bare(target).is_some_and(|name| self.target_among(name, &sources)) {
                self.write(target);
            }
        }
    }

    fn create_table(&mut self, create: &CreateTable) {
        self.target(&create.name);
        create.partition_of.iter().chain(create.inherits.iter().flatten()).for_each(|parent| self.target(parent));
        if let Some(CreateTableLikeKind::Plain(like) | CreateTableLikeKind::Parenthesized(like)) = &create.like {
            self.read(&like.name);
        }
        create.clone.iter().for_each(|original| self.read(original));
    }

    /// Reads the table of each `TABLE name`, which is short for `SELECT * FROM name`.
    fn table_commands(&mut self, body: &SetExpr) {
        let mut pending = vec![body];
        while let Some(body) = pending.pop() {
            match body {
                SetExpr::SetOperation { left, right, .. } => pending.extend([&**left, &**right]),
                SetExpr::Table(table) => {
                    let parts = table.schema_name.iter().chain(&table.table_name).cloned();
                    self.read(&ObjectName::from(Vec::from_iter(parts)));
                }
                _ => {}
            }
        }
    }

    /// Makes a target of each factor that goes by `name`, and says whether there is one.
    fn target_among(&mut self, name: &Ident, factors: &[&TableFactor]) -> bool {
        let goes_by = |factor: &&&TableFactor| match factor {
            TableFactor::Table { alias: Some(alias), .. } => alias.name.value == name.value,
            TableFactor::Table { name: table, .. } => last(table).is_some_and(|table| table.value == name.value),
            _ => false,
        };
        let found: Vec<_> = factors.iter().filter(goes_by).collect();
        found.iter().for_each(|factor| self.target_factor(factor));
        !found.is_empty()
    }

    fn target_factor(&mut self, factor: &TableFactor) {
        match table_of(factor) {
            Some(name) => self.target(name),
            None => self.doubt(NOT_UNDERSTOOD),
        }
    }

    /// A target is a real table, even where a common table expression has its name.
    fn target(&mut self, name: &ObjectName) {
        self.settled.push(name);
        self.write(name);
    }

    fn write(&mut self, name: &ObjectName) {
        self.is_misread |= is_word(name, &RESERVED);
        self.tables.writes.insert(spelling(name));
    }

    fn read(&mut self, name: &ObjectName) {
        let is_cte = |name: &str| self.scopes.iter().any(|it| it.ctes[..it.visible].iter().any(|cte| cte.0 == name));
        self.is_misread |= is_word(name, &RESERVED);
        if !is_word(name, &["dual"]) && !bare(name).is_some_and(|name| is_cte(&folded(name))) {
            self.tables.reads.insert(spelling(name));
        }
    }

    fn call(&mut self, function: &ObjectName) {
        let name = spelling(function);
        if !harmless::is_function(name.strip_prefix("pg_catalog.").unwrap_or(&name)) {
            self.doubt(FUNCTION);
        }
    }

    fn doubt(&mut self, why: &'static str) {
        self.tables.opaque.get_or_insert(why);
    }
}

/// The second table that an `ALTER TABLE` changes.
fn other_table(operation: &AlterTableOperation) -> Option<&ObjectName> {
    use AlterTableOperation::*;
    match operation {
        RenameTable { table_name: RenameTableNameKind::As(name) | RenameTableNameKind::To(name) }
        | SwapWith { table_name: name }
        | AttachPartitionOf { partition: name, .. }
        | DetachPartitionOf { partition: name, .. }
        | Inherit { parent: name }
        | NoInherit { parent: name } => Some(name),
        _ => None,
    }
}

/// Everything that is joined in these clauses.
fn factors<'a>(clauses: impl IntoIterator<Item = &'a TableWithJoins>) -> Vec<&'a TableFactor> {
    let (mut pending, mut found) = (Vec::from_iter(clauses), Vec::new());
    while let Some(clause) = pending.pop() {
        for factor in std::iter::once(&clause.relation).chain(clause.joins.iter().map(|join| &join.relation)) {
            match factor {
                TableFactor::NestedJoin { table_with_joins, .. } => pending.push(table_with_joins),
                _ => found.push(factor),
            }
        }
    }
    found
}

fn table_of(factor: &TableFactor) -> Option<&ObjectName> {
    match factor {
        TableFactor::Table { name, args: None, .. } => Some(name),
        _ => None,
    }
}

fn last(name: &ObjectName) -> Option<&Ident> {
    name.0.last()?.as_ident()
}

/// The name, if it has no schema.
fn bare(name: &ObjectName) -> Option<&Ident> {
    last(name).filter(|_| name.0.len() == 1)
}

/// Whether the name is one of `words`, without quotes.
fn is_word(name: &ObjectName, words: &[&str]) -> bool {
    bare(name).is_some_and(|name| name.quote_style.is_none() && words.contains(&folded(name).as_str()))
}

/// To Postgres, `"Users"` and `users` differ, so one must not hide the other.
fn folded(name: &Ident) -> String {
    if name.quote_style.is_some() { name.value.clone() } else { name.value.to_lowercase() }
}

fn spelling(name: &ObjectName) -> String {
    let parts = name.0.iter().map(|part| part.as_ident().map_or_else(|| part.to_string(), |it| it.value.clone()));
    Vec::from_iter(parts).join(".").to_lowercase()
}
