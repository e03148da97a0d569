//! What the types and functions of each ORM mean. In the lists, a `*` stands for any letters.

use crate::models::glob;
use crate::term::{Kind, Term};

pub struct Orm {
    /// Its crates, with those that it builds its SQL with.
    crates: &'static [&'static str],
    /// What its macros call the type that stands for a table.
    pub tables: &'static [&'static str],
    /// Types that belong to the table of their module.
    pub columns: &'static [&'static str],
    /// The same, for rows. A row is only data, unless the call is one of its methods.
    pub rows: &'static [&'static str],
    /// Types whose argument has a hook that gives a table.
    pub aliases: &'static [&'static str],
    /// Statements that write the table of their first type argument.
    pub writers: &'static [&'static str],
    /// Types that read every table in their type arguments, and write none.
    pub readers: &'static [&'static str],
    /// The types whose values can reach tables that their type arguments do not show.
    opaque_types: &'static [&'static str],
    /// The exceptions to those.
    plain_types: &'static [&'static str],
    /// Types and functions that bring in SQL, or a table's name, as text.
    pub raw: &'static [&'static str],
    /// Methods of a reader whose first type argument must be a table.
    pub joins: &'static [&'static str],
    /// Methods that the workspace implements, and that the ORM calls as it builds a query on their types.
    pub hooks: &'static [&'static str],
}

static ORMS: [Orm; 2] = [
    Orm {
        crates: &["diesel", "diesel_*"],
        tables: &["table", "view"],
        columns: &[],
        rows: &[],
        aliases: &["Alias"],
        writers: &["InsertStatement", "UpdateStatement", "DeleteStatement", "CopyFromQuery"],
        readers: &["FromClause", "*SelectStatement"],
        opaque_types: &["Boxed*", "SqlQuery"],
        plain_types: &[],
        raw: &["SqlLiteral", "sql", "walk_ast"],
        joins: &[],
        hooks: &["target", "walk_ast"],
    },
    Orm {
        crates: &["sea_orm*", "sea_query*"],
        tables: &["Entity"],
        columns: &["Column"],
        rows: &["Model", "ModelEx", "ActiveModel", "ActiveModelEx"],
        aliases: &[],
        writers: &[
            "Insert",
            "InsertMany",
            "TryInsert",
            "Inserter",
            "*UpdateOne",
            "UpdateMany",
            "*DeleteOne",
            "DeleteMany",
        ],
        readers: &["Select", "SelectTwo*", "SelectThree*", "Selector", "SelectStatement", "Cursor"],
        opaque_types: &["*"],
        plain_types: &[
            "Database*",
            "DbErr",
            "DbBackend",
            "*Value",
            "Order",
            "NullOrdering",
            "JoinType",
            "Lock*",
            "Uuid",
            "*Decimal",
            "Json",
            "Date*",
            "*Time",
            "Time*",
            "Naive*",
            "Chrono*",
            "Utc",
            "Local",
            "FixedOffset",
        ],
        raw: &[
            "cust*",
            "extra",
            "raw*",
            "from_function",
            "TableRef",
            "InsertStatement",
            "UpdateStatement",
            "DeleteStatement",
        ],
        joins: &["from", "from_as", "join", "join_as", "*_join"],
        hooks: &["via", "link", "into_condition", "into_simple_expr", "from"],
    },
];

impl Orm {
    /// The ORM that defines a type or a trait.
    pub fn of(path: Term<'_>) -> Option<&'static Orm> {
        ORMS.iter().find(|orm| orm.defines(path))
    }

    pub fn is_hook(name: &str) -> bool {
        ORMS.iter().any(|orm| orm.hooks.contains(&name))
    }

    pub fn defines(&self, path: Term<'_>) -> bool {
        (path.is_path() || path.kind == Kind::Crate)
            && path.home().is_some_and(|krate| is_among(self.crates, krate.name))
    }

    /// Whether `ty` is the ORM's own, and has one of these names.
    pub fn names(&self, list: &[&str], ty: Term<'_>) -> bool {
        self.defines(ty) && is_among(list, ty.last())
    }

    pub fn is_opaque(&self, ty: Term<'_>) -> bool {
        self.names(self.opaque_types, ty) && !is_among(self.plain_types, ty.last())
    }
}

pub fn is_among(list: &[&str], name: &str) -> bool {
    list.iter().any(|pattern| glob(pattern, name))
}
