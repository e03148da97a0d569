//! What a document must hold. The suite's README gives the rules.

use serde::Deserialize;
use serde_json::Value;

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(Value);

impl TryFrom<String> for Pattern {
    type Error = serde_json::Error;

    fn try_from(text: String) -> Result<Pattern, Self::Error> {
        serde_json::from_str(&text).map(Pattern)
    }
}

impl Pattern {
    pub fn check(&self, found: &Value) -> Result<(), String> {
        check(&self.0, found, "")
    }
}

fn check(wanted: &Value, found: &Value, place: &str) -> Result<(), String> {
    let holds = match (wanted, found) {
        (Value::Null, Value::Null | Value::Bool(false)) => true,
        (Value::Null, Value::Array(items)) => items.is_empty(),
        (Value::String(any), found) if any == "*" => !found.is_null(),
        (Value::Object(keys), Value::Object(_) | Value::Array(_)) => {
            return keys
                .iter()
                .try_for_each(|(key, wanted)| check(wanted, member(found, key), &format!("{place}/{key}")));
        }
        (Value::Array(rows), Value::Array(items)) if rows.iter().any(Value::is_object) => {
            let mut left: Vec<&Value> = items.iter().collect();
            let mut take = |row| left.iter().position(|item| check(row, item, place).is_ok()).map(|at| left.remove(at));
            rows.len() == items.len() && rows.iter().all(|row| take(row).is_some())
        }
        _ => wanted == found,
    };
    if holds { Ok(()) } else { Err(format!("`{place}` is {found}, not {wanted}")) }
}

/// An object's value for `key`, or an array's item with that index or that `fn`.
fn member<'a>(value: &'a Value, key: &str) -> &'a Value {
    match (value, key.parse::<usize>()) {
        (Value::Array(_), Ok(index)) => &value[index],
        (Value::Array(items), _) => items.iter().find(|item| item["fn"] == key).unwrap_or(&Value::Null),
        _ => &value[key],
    }
}

#[test]
fn patterns_match_as_documented() {
    let found = serde_json::json!({"rows": [{"fn": "a", "e": ["Fs", "Net"]}, {"fn": "b", "e": []}], "ok": false});
    let rows = [
        (r#"{"ok": null, "gone": null}"#, true),
        (r#"{"gone": false}"#, false),
        (r#"{"gone": "*"}"#, false),
        (r#"{"rows": null}"#, false),
        (r#"{"rows": []}"#, false),
        (r#"{"rows": [{"fn": "b"}, {"fn": "a"}]}"#, true),
        (r#"{"rows": [{"fn": "a"}]}"#, false),
        (r#"{"rows": [{"fn": "a"}, {"fn": "a"}]}"#, false),
        (r#"{"rows": {"a": {"e": ["Fs", "Net"]}, "c": null, "1": {"fn": "b"}}}"#, true),
        (r#"{"rows": {"a": {"e": ["Net", "Fs"]}}}"#, false),
        (r#"{"rows": {"c": {"e": null}}}"#, false),
    ];
    for (pattern, holds) in rows {
        assert_eq!(Pattern::try_from(pattern.to_owned()).unwrap().check(&found).is_ok(), holds, "{pattern}");
    }
}
