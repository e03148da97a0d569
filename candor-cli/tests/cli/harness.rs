//! A scratch directory, and runs of the binary in it.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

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

/// A run that goes on until it is dropped.
pub struct Running {
    pub child: Child,
    lines: Receiver<String>,
}

impl Running {
    /// The next line of standard output, or `None` at its end. A hang fails the test.
    pub fn line(&self) -> Option<String> {
        let line = self.lines.recv_timeout(Duration::from_secs(180));
        assert_ne!(line, Err(mpsc::RecvTimeoutError::Timeout));
        line.ok()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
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

    /// [`SHOP_SOURCE`] as a cargo project.
    pub fn shop_crate() -> Scratch {
        let scratch = Scratch::new();
        scratch.write("Cargo.toml", "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n");
        scratch.write("src/main.rs", SHOP_SOURCE);
        scratch
    }

    /// Adds code to [`SHOP_SOURCE`], on line 8, as the first thing that `domain::price` does.
    pub fn price_also(&self, code: &str) {
        self.write("src/main.rs", &SHOP_SOURCE.replace("crate::infra", &format!("{code} crate::infra")));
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
            ["CANDOR_", "CLAUDE_", "GITHUB_", "CLICOLOR", "CARGO_TARGET_DIR"].iter().any(|p| name.starts_with(p))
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
        self.feed(line, "")
    }

    pub fn start(&self, line: &str) -> Running {
        let mut child =
            self.command(line).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (out, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || out.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Running { child, lines }
    }

    /// Runs with `input` as standard input.
    pub fn feed(&self, line: &str, input: &str) -> Run {
        let mut command = self.command(line);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // A run that fails early never reads it.
        child.stdin.take().unwrap().write_all(input.as_bytes()).ok();
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
    }
}
