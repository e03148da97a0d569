//! `deps`, the guard over dependencies, and `vet`, through the real binary.

mod deps;
#[allow(dead_code, reason = "shared with the accuracy tests, which use all of it")]
#[path = "../accuracy/project.rs"]
mod project;
#[cfg(target_os = "linux")]
mod sandbox;
mod updates;
mod vet;

use project::Project;
use serde_json::Value;

impl Project {
    /// Adds a package to the vendored registry. `extra` ends its manifest.
    fn publish(&self, name: &str, version: &str, extra: &str, files: &[(&str, &str)]) {
        self.vendor(name, version, "");
        self.append(&format!("vendor/{name}-{version}/Cargo.toml"), extra);
        files.iter().for_each(|(file, text)| self.write(&format!("vendor/{name}-{version}/{file}"), text));
    }

    /// Runs candor, checks its exit code, and gives all that it printed.
    #[track_caller]
    fn text(&self, line: &str, code: i32) -> String {
        let output = self.candor(&line.split(' ').collect::<Vec<_>>());
        let text = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap()).concat();
        assert_eq!(output.status.code(), Some(code), "{line}\n{text}");
        text
    }

    /// The same for a JSON answer, which must be all of standard output and fit its schema.
    #[track_caller]
    fn json(&self, line: &str, schema: &str, code: i32) -> Value {
        let output = self.candor(&line.split(' ').chain(["--json"]).collect::<Vec<_>>());
        let shown = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes)).concat();
        assert_eq!(output.status.code(), Some(code), "{line}\n{shown}");
        let answer = serde_json::from_slice(&output.stdout).unwrap();
        jsonschema::validate(&candor_core::schema::get(schema).unwrap(), &answer).unwrap();
        answer
    }
}

/// Each row of a list as some of its values, joined by spaces. A place loses its column.
fn rows(list: &Value, keys: &[&str]) -> Vec<String> {
    let cell = |(key, value): (&str, &Value)| match value {
        Value::Null => None,
        Value::String(text) if key == "loc" && text.matches(':').count() == 2 => Some(text.rsplit_once(':')?.0.into()),
        Value::String(text) => Some(text.clone()),
        Value::Array(all) => Some(format!("[{}]", all.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(","))),
        other => Some(other.to_string()),
    };
    let row = |row: &Value| keys.iter().filter_map(|key| cell((key, &row[key]))).collect::<Vec<_>>().join(" ");
    list.as_array().into_iter().flatten().map(row).collect()
}
