//! Table names in SQL. Engines must agree on these token for token, so this is no SQL parser.

const STATEMENTS: [&str; 11] =
    ["select", "insert", "update", "delete", "create", "drop", "alter", "truncate", "merge", "replace", "with"];
const BEFORE_TABLE: [&str; 4] = ["from", "join", "into", "table"];
const BEFORE_TABLE_WHEN_FIRST: [&str; 2] = ["update", "truncate"];
const STEPPED_OVER: [&str; 5] = ["only", "if", "not", "exists", "table"];
const KEYWORDS: [&str; 35] = [
    "select",
    "set",
    "where",
    "values",
    "on",
    "using",
    "group",
    "order",
    "by",
    "limit",
    "returning",
    "as",
    "inner",
    "outer",
    "left",
    "right",
    "cross",
    "lateral",
    "natural",
    "union",
    "all",
    "distinct",
    "case",
    "when",
    "null",
    "default",
    "skip",
    "nowait",
    "of",
    "from",
    "join",
    "into",
    "update",
    "delete",
    "insert",
];
const QUOTES: [char; 3] = ['"', '\'', '`'];

/// The tables that a statement names, sorted.
pub(crate) fn tables(sql: &str) -> Vec<String> {
    let spaced = sql.to_lowercase().replace(['(', ')', ';'], " ").replace(',', " , ");
    let tokens: Vec<&str> = spaced.split_whitespace().collect();
    if !tokens.first().is_some_and(|t| STATEMENTS.contains(t)) {
        return Vec::new();
    }
    let (mut found, mut stepped_to) = (Vec::new(), 0);
    for (at, token) in tokens.iter().enumerate() {
        if at < stepped_to || !(BEFORE_TABLE.contains(token) || at == 0 && BEFORE_TABLE_WHEN_FIRST.contains(token)) {
            continue;
        }
        stepped_to = at + 1 + tokens[at + 1..].iter().take_while(|t| STEPPED_OVER.contains(t)).count();
        let mut rest = tokens[stepped_to..].iter();
        while let Some(table) = rest.next().and_then(|t| table_name(t)) {
            found.push(table);
            if rest.next() != Some(&",") {
                break;
            }
        }
    }
    found.sort_unstable();
    found.dedup();
    found
}

fn table_name(token: &str) -> Option<String> {
    let name = token.trim_matches(QUOTES);
    let allowed = |c: char| c.is_ascii_alphanumeric() || "_.$".contains(c) || QUOTES.contains(&c);
    let valid = name.starts_with(|c: char| c.is_ascii_lowercase() || c == '_')
        && name.chars().all(allowed)
        && !KEYWORDS.contains(&name);
    valid.then(|| name.replace(QUOTES, ""))
}

#[cfg(test)]
mod tests {
    use super::tables;

    #[test]
    fn tables_follow_their_keywords() {
        for (sql, expected) in [
            ("Select * From Carts, shop.items JOIN \"Tax\" t ON true", "carts shop.items tax"),
            ("update only `a`.`b` set n = 1", "a.b"),
            ("select n from jobs for update skip locked", "jobs"),
            ("drop table if exists old;", "old"),
            ("insert into log(at, what) values (1, 2)", "log"),
            ("a letter from home", ""),
        ] {
            assert_eq!(tables(sql).join(" "), expected, "{sql}");
        }
    }
}
