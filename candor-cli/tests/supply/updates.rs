//! What the guard and `diff` say when a dependency changes.

use crate::{Project, rows};

const APP: &str = r#"pub fn run() -> usize {
    let _ = std::net::TcpStream::connect("ours.example:1");
    let _ = std::fs::write("log", "");
    text::count("a")
}"#;

pub const OLD: &str = "pub fn count(text: &str) -> usize {\n    text.len()\n}\n";
pub const CONNECTS: &str = r#"pub fn count(text: &str) -> usize {
    let _ = std::net::TcpStream::connect("203.0.113.7:80");
    text.len()
}
"#;
const FETCH: &str = "pub fn fetch() { let _ = std::net::TcpStream::connect(\"a:1\"); }\n";

fn app(first: &[(&str, &str)]) -> Project {
    let project = Project::new(APP);
    project.append("Cargo.toml", "[dependencies]\ntext = '=1.0.0'\n");
    project.publish("text", "1.0.0", "", first);
    project
}

fn update(project: &Project, version: &str, files: &[(&str, &str)]) {
    project.publish("text", version, "", files);
    let manifest = project.read("Cargo.toml");
    project.write("Cargo.toml", &format!("{}text = '={version}'\n", manifest.split("text = ").next().unwrap()));
}

#[test]
fn a_connection_in_an_old_function_fails_although_we_had_net() {
    let project = app(&[("src/lib.rs", OLD)]);
    project.write(".gitignore", "target");
    project.text("snapshot", 0);
    for line in ["init -q", "add .", "-c user.name=a -c user.email=a@example.com commit -qm a"] {
        assert!(project.command("git").args(line.split(' ')).status().unwrap().success());
    }
    let record = serde_json::from_str(&project.read(".candor/baseline.dependencies.json")).unwrap();
    jsonschema::validate(&candor_core::schema::get("dependencies").unwrap(), &record).unwrap();

    update(&project, "1.0.1", &[("src/lib.rs", &format!("// Moved down.\n{OLD}{FETCH}"))]);
    project.text("guard", 0);

    update(&project, "1.1.0", &[("src/lib.rs", CONNECTS)]);
    for baseline in ["", " --against HEAD"] {
        let text = project.text(&format!("guard{baseline}"), 1);
        assert!(text.contains("text 1.0.0 -> 1.1.0 started to perform Net when called"), "{text}");
        assert!(text.contains("text-1.1.0/src/lib.rs:2") && text.contains("203.0.113.7:80"), "{text}");
        let diff = project.json(&format!("diff{baseline}"), "diff", 0);
        assert_eq!(rows(&diff["dependencies"], &["name", "when", "effect", "fails"]), ["text called Net true"]);
    }
    assert_eq!(
        rows(&project.json("guard", "verdict", 1)["violations"], &["rule", "fn", "effects"]),
        ["AS-EFF-108 run [Net]"]
    );
    assert!(project.text("diff --format markdown", 0).contains("`text-1.1.0/src/lib.rs:2:13`"));
    project.write(".candor/config", "baseline .candor/baseline");
    project.text("scan", 1);

    update(
        &project,
        "1.2.0",
        &[("src/lib.rs", OLD), ("build.rs", "fn main() {\n    let _ = std::fs::read(\"x\");\n}")],
    );
    for baseline in ["", " --against HEAD"] {
        let text = project.text(&format!("guard{baseline}"), 1);
        assert!(text.contains("Fs at build time") && text.contains("text-1.2.0/build.rs:2"), "{text}");
    }
    project.text("snapshot", 0);
    project.text("guard", 0);

    project
        .write(".candor/baseline.dependencies.json", r#"{"format":1,"dependencies":{"a":{"does":{"build":["Nit"]}}}}"#);
    assert!(project.text("guard", 2).contains("baseline.dependencies.json: dependencies.a.does"));
    std::fs::remove_file(project.root.join(".candor/baseline.dependencies.json")).unwrap();
    assert!(project.text("guard", 0).contains("does not record dependencies"));
}

#[test]
fn only_a_dependency_that_changed_is_blamed() {
    let script = |body: &str| {
        format!("fn main() {{\n    let _ = std::process::Command::new(\"no-such-probe\").output();\n{body}}}")
    };
    let (old, same_script) = (format!("{OLD}{FETCH}"), script(""));
    let project = app(&[("src/lib.rs", &old), ("build.rs", &same_script)]);
    project.text("snapshot", 0);
    project.write("src/lib.rs", &APP.replace("text::count", "text::fetch();\n    text::count"));
    project.text("guard", 0);
    project.text("snapshot", 0);

    let reads_the_clock = old.replace("text.len()", "let _ = std::time::Instant::now(); text.len()");
    update(&project, "1.0.1", &[("src/lib.rs", &reads_the_clock), ("build.rs", &same_script)]);
    let gains = project.json("diff", "diff", 0)["dependencies"].take();
    assert_eq!(rows(&gains, &["effect", "fails"]), ["Clock false"]);

    // It had Net and Exec already, but not here.
    let runs_more = script("    let _ = std::process::Command::new(\"no-such-shell\").output();\n");
    update(&project, "1.1.0", &[("src/lib.rs", &format!("{CONNECTS}{FETCH}")), ("build.rs", &runs_more)]);
    let gains = project.json("diff", "diff", 0)["dependencies"].take();
    assert_eq!(
        rows(&gains, &["when", "gained", "functions"]),
        ["build [Exec no-such-shell]", "called [Net] [text::count]"]
    );
    assert_eq!(rows(&gains[0]["sources"], &["loc"]), ["text-1.1.0/build.rs:3"]);
    assert_eq!(rows(&gains[1]["sources"], &["loc"]), ["text-1.1.0/src/lib.rs:2"]);
}

#[test]
fn a_build_script_that_runs_only_the_compiler_is_a_note() {
    let project = app(&[("src/lib.rs", OLD)]);
    let mut minor = 0;
    let mut guard = |body: &str, code: i32| {
        minor += 1;
        let script = format!(
            "#![allow(warnings)]\nuse std::{{env, process::Command}};\nfn main() {{ probe(); }}\nfn probe() -> Option<()> {{ {body}; None }}"
        );
        update(&project, &format!("1.{minor}.0"), &[("src/lib.rs", OLD), ("build.rs", &script)]);
        project.text("guard", code)
    };
    project.text("snapshot", 0);
    let probe = r#"Command::new(env::var_os("RUSTC")?).arg("--version").output()"#;
    let computed = r#"Command::new(env::var_os("NO_SUCH_TOOL")?).output()"#;
    for other in [
        computed,
        &format!("{probe}; {computed}"),
        &format!(r#"{probe}; Command::new("no-such-shell").output()"#),
        &format!(r#"unsafe {{ env::set_var("RUSTC", "no-such-shell") }}; {probe}"#),
        r#"let mut path = std::path::PathBuf::from(env::var_os("RUSTC")?); path.set_file_name("no-such-tool"); Command::new(path).output()"#,
        r#"Command::new(env::var_os("RUSTC").filter(|_| false).unwrap_or("no-such-shell".into())).output()"#,
    ] {
        assert!(guard(other, 1).contains("AS-EFF-108"), "{other}");
    }
    for compiler in [
        r#"Command::new(env::var("RUSTC").unwrap_or_else(|_| "rustc".into())).arg("-V").output()"#,
        r#"let rustc = env::var_os("RUSTC").expect("cargo sets it");
        let mut command = match env::var_os("RUSTC_WRAPPER") {
            Some(wrapper) if !wrapper.is_empty() => { let mut command = Command::new(wrapper); command.arg(rustc); command }
            _ => Command::new(rustc),
        };
        command.arg("--version");
        command.output()"#,
        probe,
    ] {
        let text = guard(compiler, 0);
        assert!(text.contains("started to perform Exec $RUSTC"), "{text}");
    }
    project.text("snapshot", 0);
    guard(&format!("{probe}; {computed}"), 1);
}
