//! A scratch directory, and runs of the binary in it.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

pub struct Scratch(tempfile::TempDir);

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Run {
        assert_eq!(self.code, code, "{}\n{}", self.out, self.err);
        self
    }

    /// Asserts exit 2 with `cause` on standard error.
    #[track_caller]
    pub fn refuses(self, cause: &str) -> Run {
        assert!(self.err.contains(cause), "no `{cause}` in:\n{}", self.err);
        self.exits(2)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error} in {self:?}"))
    }
}

pub const SHOP_SOURCE: &str = "\
mod infra {
    pub fn fetch() {
        std::net::TcpStream::connect(\"api.x.com:443\").ok();
    }
}
mod domain {
    pub fn price() {
        crate::infra::fetch();
    }
    pub fn hook(f: fn()) {
        f();
    }
}
fn main() {
    domain::price();
}
";

impl Scratch {
    pub fn new() -> Scratch {
        Scratch(tempfile::tempdir().unwrap())
    }

    /// [`SHOP_SOURCE`], and its graph in `g.json`, for tests that are not about the compiler.
    pub fn shop() -> Scratch {
        Scratch::shop_with(
            json!({"effect": "Net", "api": "std::net::TcpStream::connect", "destinations": ["api.x.com:443"]}),
        )
    }

    /// The same, with `site` as what `infra::fetch` does.
    pub fn shop_with(mut site: Value) -> Scratch {
        let at = |place: &str| format!("src/main.rs:{place}");
        site["loc"] = at("3:9").into();
        let function = |name: &str, place, key: &str, item: Value| json!({"name": name, "loc": at(place), "entryPoint": name == "main", "nodes": [{"id": name, key: [item]}]});
        let functions = [
            function("infra::fetch", "2:5", "sites", site),
            function("domain::price", "7:5", "edges", json!({"to": "infra::fetch", "loc": at("8:9")})),
            function(
                "domain::hook",
                "10:5",
                "sites",
                json!({"effect": "Unknown", "why": "callback:f", "loc": at("11:9")}),
            ),
            function("main", "14:1", "edges", json!({"to": "domain::price", "loc": at("15:5")})),
            json!({"name": "util::add", "nodes": []}),
        ];
        let scratch = Scratch::new();
        scratch.write(
            "g.json",
            &json!({"candorGraph": 1, "packages": [{"name": "shop", "functions": functions}]}).to_string(),
        );
        scratch.write("src/main.rs", SHOP_SOURCE);
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn read_json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// The command for a line of words. Leading `NAME=value` words set variables.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-candor"));
        for (name, _) in std::env::vars().filter(|(name, _)| {
            ["CANDOR_", "GITHUB_", "CLICOLOR", "CARGO_TARGET_DIR"].iter().any(|p| name.starts_with(p))
        }) {
            command.env_remove(name);
        }
        let mut words = line.split_whitespace().peekable();
        while let Some(setting) = words.next_if(|word| word.starts_with(char::is_uppercase)) {
            let (name, value) = setting.split_once('=').unwrap();
            command.env(name, value);
        }
        command.arg("candor").args(words).current_dir(self.0.path());
        command
    }

    pub fn run(&self, line: &str) -> Run {
        let output = self.command(line).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
    }
}
