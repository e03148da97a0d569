//! Scratch projects, scanned by the real binary.
//!
//! A fixture is one text. A line `//- path` starts a file; without one, the text is `src/lib.rs`.
//! A comment `//= Fs Net paths=/a,/b` on the line that names a function gives its exact effects,
//! and `//= pure` that it has none. If it gives any literals, it gives `incomplete` too.
//! `reads=` and `writes=` give the tables of the function's own calls, and either stands for both.
//! A line that ends in `// 1.91` holds only from that release of Rust on.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

const MANIFEST: &str = "[package]\nname = \"demo\"\nversion = \"0.0.0\"\nedition = \"2021\"\n\n[workspace]\n";

pub struct Project {
    pub root: PathBuf,
    variables: Vec<(String, Option<String>)>,
    text: String,
    _scratch: Option<Scratch>,
}

/// A temporary folder that outlives a failed test, for someone to look into.
struct Scratch(tempfile::TempDir);

impl Drop for Scratch {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.disable_cleanup(true);
            eprintln!("the project is kept in {}", self.0.path().display());
        }
    }
}

/// Each function's report entry, or `null` for a pure one, by package and name.
pub struct Answers(pub BTreeMap<(String, String), Value>);

impl Project {
    pub fn new(text: &str) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let project = Self { text: text.into(), ..Self::at(scratch.path()) };
        project.write("Cargo.toml", MANIFEST);
        for (number, part) in format!("\n{text}").split("\n//- ").enumerate() {
            match part.split_once('\n').filter(|_| number > 0) {
                Some((path, contents)) => project.write(path.trim(), &format!("{contents}\n")),
                None if part.trim().is_empty() => {}
                None => project.write("src/lib.rs", &part[1..]),
            }
        }
        Self { _scratch: Some(Scratch(scratch)), ..project }
    }

    pub fn at(root: &Path) -> Self {
        Self { root: root.to_owned(), variables: Vec::new(), text: String::new(), _scratch: None }
    }

    /// Takes the expectations from a text that is not written out.
    #[allow(dead_code, reason = "used by the model tests")]
    pub fn expecting(self, text: &str) -> Self {
        Self { text: text.into(), ..self }
    }

    pub fn with(mut self, name: &str, value: impl AsRef<Path>) -> Self {
        self.variables.push((name.into(), Some(value.as_ref().to_string_lossy().into_owned())));
        self
    }

    pub fn without(mut self, name: &str) -> Self {
        self.variables.push((name.into(), None));
        self
    }

    pub fn append(&self, path: &str, contents: &str) {
        self.write(path, &(self.read(path) + contents));
    }

    pub fn write(&self, path: &str, contents: &str) {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// Adds a crate to a vendored stand-in for crates.io. A path dependency would count as workspace.
    pub fn vendor(&self, name: &str, version: &str, source: &str) {
        let config = "source.crates-io.replace-with = 'vendored'\nsource.vendored.directory = 'vendor'\n";
        self.write(".cargo/config.toml", config);
        let manifest = format!("[package]\nname = '{name}'\nversion = '{version}'\nedition = '2021'\n");
        for (file, text) in
            [("Cargo.toml", &*manifest), (".cargo-checksum.json", r#"{"files":{}}"#), ("src/lib.rs", source)]
        {
            self.write(&format!("vendor/{name}-{version}/{file}"), text);
        }
    }

    /// A command to run in the project. `CANDOR_TEST_TOOLCHAIN` names the `bin` folder of another
    /// toolchain to scan with.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_remove("CARGO_TARGET_DIR").env_remove("RUSTFLAGS");
        if let Some(bin) = std::env::var_os("CANDOR_TEST_TOOLCHAIN") {
            let path = std::env::var_os("PATH").unwrap_or_default();
            let folders = [PathBuf::from(bin)].into_iter().chain(std::env::split_paths(&path));
            command
                .env("PATH", std::env::join_paths(folders).unwrap())
                .env_remove("CARGO")
                .env_remove("LD_LIBRARY_PATH");
        }
        for (name, value) in &self.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }

    pub fn candor(&self, arguments: &[&str]) -> Output {
        self.command(env!("CARGO_BIN_EXE_cargo-candor")).args(arguments).output().unwrap()
    }

    pub fn scan(&self, arguments: &[&str]) -> Answers {
        let out = tempfile::tempdir().unwrap();
        let prefix = out.path().join("report");
        let output = self.candor(&[&["scan", "--out", prefix.to_str().unwrap()], arguments].concat());
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let read = |path: &str| serde_json::from_slice::<Value>(&std::fs::read(path).unwrap()).unwrap();
        let mut answers = BTreeMap::new();
        for file in std::fs::read_dir(out.path()).unwrap().map(|entry| entry.unwrap().path()) {
            let Some(stem) = file.to_str().unwrap().strip_suffix(".callgraph.json") else { continue };
            let (report, graph) = (read(&format!("{stem}.json")), read(file.to_str().unwrap()));
            let key = |name: &str| (report["package"].as_str().unwrap().to_owned(), name.to_owned());
            answers.extend(graph.as_object().unwrap().keys().map(|name| (key(name), Value::Null)));
            answers.extend(
                report["functions"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|entry| (key(entry["fn"].as_str().unwrap()), entry.clone())),
            );
        }
        Answers(answers)
    }

    /// Scans, and holds the answers to the fixture's comments.
    #[track_caller]
    pub fn check(&self, arguments: &[&str]) -> Answers {
        let mut answers = self.scan(arguments);
        if self.text.contains(" reads=") || self.text.contains(" writes=") {
            let graph = succeeds(self.command(env!("CARGO_BIN_EXE_cargo-candor")).arg("graph").args(arguments));
            answers.add_tables(&serde_json::from_str(&graph).unwrap());
        }
        let applies = |line| match str::rsplit_once(line, " // 1.") {
            Some((line, minor)) => (minor.parse::<u32>().unwrap() <= rust_minor()).then_some(line),
            None => Some(line),
        };
        let expectations: Vec<_> =
            self.text.lines().filter_map(applies).filter_map(|line| line.split_once("//= ")).collect();
        assert!(!expectations.is_empty(), "the fixture expects nothing");
        let wrong: Vec<_> =
            expectations.iter().filter_map(|(code, expected)| answers.mismatch(code, expected)).collect();
        assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
        answers
    }

    /// Scans as if nothing were instantiated. A function may then be `Unknown`, and may lose no effect without that.
    #[allow(dead_code, reason = "used by the accuracy tests")]
    #[track_caller]
    pub fn check_without_ir(&self, with_ir: &Answers, arguments: &[&str]) {
        let project = Self { variables: self.variables.clone(), ..Self::at(&self.root) };
        let without = project.with("CANDOR_WITHOUT_IR", "1").scan(arguments);
        let has_lost = |(key, entry): &(&(String, String), &Value)| {
            let left = without.0.get(key).map(|entry| strings(&entry["inferred"])).unwrap_or_default();
            !left.contains("Unknown")
                && strings(&entry["inferred"]).iter().any(|it| *it != "Unknown" && !left.contains(it))
        };
        let lost: Vec<_> = with_ir.0.iter().filter(has_lost).map(|((_, name), _)| name).collect();
        assert!(lost.is_empty(), "without IR, these lose an effect: {lost:?}");
    }
}

impl Answers {
    /// The one function whose name ends in these segments.
    #[track_caller]
    pub fn entry(&self, name: &str) -> &Value {
        self.find(name).unwrap_or_else(|why| panic!("{why}"))
    }

    fn find(&self, name: &str) -> Result<&Value, String> {
        let matching = |exact: bool| {
            self.0.iter().filter(move |((_, full), _)| full == name || (!exact && full.ends_with(&format!("::{name}"))))
        };
        match matching(matching(true).next().is_some()).collect::<Vec<_>>()[..] {
            [(_, entry)] => Ok(entry),
            ref found => Err(format!("{name}: {} functions have this name", found.len())),
        }
    }

    #[track_caller]
    pub fn effects(&self, name: &str) -> Vec<&str> {
        strings(&self.entry(name)["inferred"]).into_iter().collect()
    }

    /// Adds to each entry the tables that its sites in `graph` read and write.
    fn add_tables(&mut self, graph: &Value) {
        fn each<'a>(value: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
            value[key].as_array().into_iter().flatten()
        }
        for package in each(graph, "packages") {
            for function in each(package, "functions") {
                let [package, name] = [package, function].map(|it| it["name"].as_str().unwrap().to_owned());
                let Some(Value::Object(entry)) = self.0.get_mut(&(package, name)) else { continue };
                for key in ["reads", "writes"] {
                    let sites = each(function, "nodes").flat_map(|node| each(node, "sites"));
                    entry.insert(key.into(), sites.flat_map(|site| each(site, key)).cloned().collect());
                }
            }
        }
    }

    /// An expectation may start with `name:`, where the line does not show the name.
    fn mismatch(&self, code: &str, expected: &str) -> Option<String> {
        let written = || code.split_once("fn ")?.1.split(['(', '<']).next().map(|name| (name, expected));
        let (name, expected) = expected.split_once(": ").or_else(written).expect("a function's name");
        let entry = match self.find(name) {
            Ok(entry) => entry,
            Err(why) => return Some(why),
        };
        let mut wanted: BTreeMap<&str, BTreeSet<&str>> = [("inferred", BTreeSet::new())].into();
        for word in expected.split_whitespace().filter(|word| *word != "pure") {
            let (key, values) = word.split_once('=').unwrap_or(("inferred", word));
            wanted.entry(key).or_default().extend(values.split(',').filter(|value| !value.is_empty()));
        }
        if wanted.contains_key("reads") || wanted.contains_key("writes") {
            wanted.entry("reads").or_default();
            wanted.entry("writes").or_default();
        }
        if ["paths", "hosts", "cmds", "tables", "reads"].iter().any(|key| wanted.contains_key(key)) {
            wanted.entry("incomplete").or_default();
        }
        wanted
            .iter()
            .any(|(key, values)| strings(&entry[key]) != *values)
            .then(|| format!("{name}: expected {expected}, got {entry}"))
    }
}

pub fn strings(list: &Value) -> BTreeSet<&str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

/// What a command prints. It must succeed.
#[track_caller]
pub fn succeeds(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The minor version of the compiler under test.
pub fn rust_minor() -> u32 {
    let version = succeeds(Project::at(Path::new(".")).command("rustc").arg("-V"));
    version.split('.').nth(1).unwrap().parse().unwrap()
}

pub fn files_under(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}
