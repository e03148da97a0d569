//! The code that is judged is the code that a plain `cargo build` of each program would compile.

use crate::project::{Project, files_under, strings, succeeds};

const STORE: &str = r#"
pub fn load() {
    #[cfg(not(feature = "mock"))] std::fs::read("real").ok();
    #[cfg(feature = "mock")] std::env::var("FAKE").ok();
    #[cfg(feature = "clock")] std::time::Instant::now();
}"#;
const FEATURES: &str = "features = { mock = [], clock = [] }";
const USES: &str = "dependencies.store.path = '../store'";
const MOCKS: &str = "dependencies.store = { path = '../store', features = ['mock'] }";

/// Each member is a name, the rest of its manifest, the name of its root file, and its source.
fn workspace(settings: &str, members: &[(&str, &str, &str, &str)]) -> Project {
    let project = Project::new("");
    let names: Vec<_> = members.iter().map(|(name, ..)| name).collect();
    project.write("Cargo.toml", &format!("[workspace]\nmembers = {names:?}\n{settings}\n"));
    for (name, rest, file, source) in members {
        let manifest = format!("package = {{ name = '{name}', version = '0.0.0', edition = '2021' }}\n{rest}\n");
        project.write(&format!("{name}/Cargo.toml"), &manifest);
        project.write(&format!("{name}/src/{file}.rs"), source);
    }
    project
}

fn with_helper(store: &str) -> Project {
    workspace(
        "resolver = '2'",
        &[
            ("app", USES, "main", "fn main() { ships() } fn ships() { store::load() }"),
            ("store", FEATURES, "lib", store),
            ("testkit", MOCKS, "lib", "pub fn helps() { store::load() }"),
        ],
    )
}

/// How many times a crate has been compiled with different settings.
fn copies(project: &Project, name: &str) -> usize {
    let files = files_under(&project.root.join("target"));
    let names = files.iter().filter_map(|file| file.file_name()?.to_str());
    names.filter(|file| file.starts_with(&format!("lib{name}-")) && file.ends_with(".facts")).count()
}

#[test]
fn each_member_calls_its_own_copy_of_a_library() {
    let project = with_helper(STORE);
    let answers = project.scan(&[]);
    assert_eq!(answers.effects("ships"), ["Fs"]);
    assert_eq!(answers.effects("helps"), ["Env"]);
    assert_eq!(answers.effects("load"), ["Env", "Fs"]);

    // Only the program's build reads this file.
    project.append("store/src/lib.rs", "#[cfg(not(feature = \"mock\"))] mod real;");
    project.write("store/src/real.rs", "pub fn extra() {}");
    assert!(project.scan(&[]).effects("extra").is_empty());
    project.write("store/src/real.rs", "pub fn extra() { std::time::Instant::now(); }");
    assert_eq!(project.scan(&[]).effects("extra"), ["Clock"]);
}

#[test]
fn a_changed_manifest_splits_the_builds_anew() {
    let project = with_helper(STORE);
    let helper = project.read("testkit/Cargo.toml");
    project.write("testkit/Cargo.toml", &helper.replace("'mock'", ""));
    assert_eq!(project.scan(&[]).effects("helps"), ["Fs"]);
    assert_eq!(copies(&project, "store"), 1);
    project.write("testkit/Cargo.toml", &helper.replace("'mock'", "'clock'"));
    let answers = project.scan(&[]);
    assert_eq!(answers.effects("ships"), ["Fs"]);
    assert_eq!(answers.effects("helps"), ["Clock", "Fs"]);
}

#[test]
fn a_library_of_generics_alone_is_told_from_its_other_copy() {
    let store = r#"
        #[cfg(not(feature = "mock"))] pub fn load<T>(_: T) { std::fs::read("real").ok(); }
        #[cfg(feature = "mock")] pub fn load<T>(_: T) { std::fs::read("fake").ok(); }"#;
    let project = with_helper(store);
    project.write("app/src/main.rs", "fn main() { ships() } fn ships() { store::load(1) }");
    project.write("testkit/src/lib.rs", "pub fn helps() { store::load(1) } pub fn open<T>(t: T) { store::load(t) }");
    let answers = project.scan(&[]);
    for (function, path) in [("ships", "real"), ("helps", "fake"), ("open", "fake")] {
        assert_eq!(strings(&answers.entry(function)["paths"]), [path].into(), "{function}");
    }
}

#[test]
fn a_feature_on_the_command_line_reaches_the_program() {
    let project = with_helper(STORE);
    for feature in ["clock", "store/clock"] {
        assert_eq!(project.scan(&["--features", feature]).effects("ships"), ["Clock", "Fs"]);
    }
    assert_eq!(project.scan(&["--all-features"]).effects("ships"), ["Clock", "Env", "Fs"]);
    assert_eq!(project.scan(&["--exclude", "testkit"]).effects("load"), ["Fs"]);
    assert_eq!(project.scan(&["-p", "store", "-p", "testkit"]).effects("load"), ["Env", "Fs"]);
    assert_eq!(project.candor(&["scan", "--features", "misspelt"]).status.code(), Some(2));
}

#[test]
fn a_library_is_judged_without_its_helper() {
    let members = |file| [("store", FEATURES, "lib", STORE), ("testkit", MOCKS, file, "fn main() {}")];
    assert_eq!(workspace("resolver = '2'", &members("lib")).scan(&[]).effects("load"), ["Env", "Fs"]);
    let singled_out = workspace("resolver = '2'\ndefault-members = ['store']", &members("main"));
    assert_eq!(singled_out.scan(&[]).effects("load"), ["Env", "Fs"]);

    let project = workspace("resolver = '2'", &members("main"));
    assert_eq!(project.scan(&[]).effects("load"), ["Env"]);
    project.write(
        "testkit/Cargo.toml",
        &project.read("testkit/Cargo.toml").replace("edition", "publish = false, edition"),
    );
    assert_eq!(project.scan(&[]).effects("load"), ["Env", "Fs"]);
}

#[test]
fn a_program_that_is_not_built_stands_for_no_library() {
    let app = format!("{USES}\nfeatures.cli = []\nbin = [{{ name = 'app', required-features = ['cli'] }}]");
    let project = with_helper(STORE);
    project.write("app/Cargo.toml", &project.read("app/Cargo.toml").replace(USES, &app));
    assert_eq!(project.scan(&[]).effects("load"), ["Env", "Fs"]);
}

#[test]
fn dev_dependencies_remove_nothing() {
    let app = format!("{USES}\ndev-{MOCKS}");
    let source = "fn main() { ships() } fn ships() { store::load() }";
    let project = workspace("resolver = '2'", &[("app", &app, "main", source), ("store", FEATURES, "lib", STORE)]);
    assert_eq!(project.scan(&[]).effects("ships"), ["Fs"]);
    assert_eq!(project.scan(&["--all-targets"]).effects("ships"), ["Env", "Fs"]);

    let tool = format!("dev-{MOCKS}");
    let members =
        [("app", USES, "main", source), ("store", FEATURES, "lib", STORE), ("tool", &tool, "main", "fn main() {}")];
    assert_eq!(workspace("resolver = '1'", &members).scan(&[]).effects("ships"), ["Fs"]);
}

#[test]
fn features_of_fetched_crates_and_of_macros_count() {
    let pick = r#"#[proc_macro] pub fn pick(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
        if cfg!(feature = "mock") { "()" } else { "{ std::time::Instant::now(); }" }.parse().unwrap() }"#;
    let uses = |features| {
        format!("[dependencies]\nstore = {{ version = '1', {features} }}\npick = {{ path = '../pick', {features} }}")
    };
    let source = |name| format!("fn main() {{}} fn {name}<T>() {{ store::load(); pick::pick!() }}");
    let project = workspace(
        "resolver = '2'",
        &[
            ("app", &uses("features = []"), "main", &source("ships")),
            ("fake", &uses("features = ['mock']"), "main", &source("helps")),
            ("pick", &format!("lib.proc-macro = true\n{FEATURES}"), "lib", pick),
        ],
    );
    project.vendor("store", "1.0.0", STORE);
    project.append("vendor/store-1.0.0/Cargo.toml", "[features]\nmock = []\n");
    let answers = project.scan(&[]);
    assert_eq!(answers.effects("ships"), ["Clock", "Fs"]);
    assert_eq!(answers.effects("helps"), ["Env"]);
}

const BOOTSTRAP: &str = r#"
//- Cargo.toml
package = { name = "demo", version = "0.0.0", edition = "2021" }
dependencies = { pick.path = "pick", old = "1" }
[workspace]
//- pick/Cargo.toml
package = { name = "pick", version = "0.0.0", edition = "2021" }
lib.proc-macro = true
//- pick/src/lib.rs
#[proc_macro] pub fn pick(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let path = std::env::var("RUSTC_BOOTSTRAP").unwrap_or("unset".into());
    format!("pub fn by_macro() {{ std::fs::read({path:?}).ok(); }}").parse().unwrap()
}
//- build.rs
fn main() { assert_ne!(std::env::var("RUSTC_BOOTSTRAP").as_deref(), Ok("1")) }
//- src/lib.rs
#![no_std]
#![forbid(unsafe_code, unused_crate_dependencies)]
extern crate std;
pick::pick!();
pub fn unset() { if const { option_env!("RUSTC_BOOTSTRAP").is_none() } { std::time::Instant::now(); } }
pub fn replayed<T>(value: T) { old::generic(value) }
"#;

#[test]
fn compiled_code_sees_the_users_own_bootstrap() {
    let project = Project::new(BOOTSTRAP).without("RUSTC_BOOTSTRAP");
    let old = r#"const _: () = assert!(!matches!(option_env!("RUSTC_BOOTSTRAP"), Some(it) if it.len() == 1));
        pub fn generic<T>(_: T) { std::env::var("A").ok(); }"#;
    project.vendor("old", "1.0.0", old);
    let manifest = "vendor/old-1.0.0/Cargo.toml";
    project.write(manifest, &project.read(manifest).replace("2021", "2015"));
    let answers = project.scan(&[]);
    assert_eq!(strings(&answers.entry("by_macro")["paths"]), ["unset"].into());
    assert_eq!(answers.effects("unset"), ["Clock"]);
    assert_eq!(answers.effects("replayed"), ["Env"]);

    // Cargo finds what read the variable fresh.
    let files = files_under(&project.root.join("target"));
    let is_old = |file: &&std::path::PathBuf| file.to_string_lossy().contains("libold-");
    let metadata = files.iter().filter(is_old).find(|file| file.extension().unwrap() == "rmeta").unwrap();
    let written = || metadata.metadata().unwrap().modified().unwrap();
    let before = written();
    project.append("src/lib.rs", "pub fn more() {}");
    project.scan(&[]);
    assert_eq!(written(), before);

    let answers = project.with("RUSTC_BOOTSTRAP", "other").scan(&["--profile", "dev"]);
    assert_eq!(strings(&answers.entry("by_macro")["paths"]), ["$RUSTC_BOOTSTRAP"].into());
    assert!(answers.effects("unset").is_empty());
}

#[test]
fn a_crate_that_bootstrap_cannot_be_hidden_from_must_not_read_it() {
    let project = Project::new("#![no_implicit_prelude]\npub fn f() {} //= pure");
    project.write("Cargo.toml", &project.read("Cargo.toml").replace("2021", "2015"));
    project.check(&[]);
    project.append("src/lib.rs", "\npub const A: bool = option_env!(\"RUSTC_BOOTSTRAP\").is_some();");
    let output = project.candor(&["scan"]);
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("may read RUSTC_BOOTSTRAP"));
}

#[test]
fn build_scripts_get_the_projects_c_flags() {
    let project = Project::new(
        r#"pub fn c() { std::fs::read(include_str!(concat!(env!("OUT_DIR"), "/seen"))).ok(); }
//- build.rs
fn main() {
    let seen = ["CFLAGS", "CXXFLAGS"].map(|name| std::env::var(name).unwrap_or("none".into()));
    assert!(seen[0] == "none" || std::env::var("HOST_CFLAGS").is_err());
    println!("cargo::rerun-if-env-changed=CFLAGS");
    std::fs::write(std::env::var("OUT_DIR").unwrap() + "/seen", seen.join("+")).unwrap();
}"#,
    );
    let project = project.without("CFLAGS").without("CXXFLAGS");
    assert_eq!(strings(&project.scan(&[]).entry("c")["paths"]), ["none+none"].into());
    project.write(".cargo/config.toml", "[env]\nCFLAGS = 'old'\nCXXFLAGS = { value = 'plus', force = true }\n");
    project.append("build.rs", "\n");
    assert_eq!(strings(&project.scan(&[]).entry("c")["paths"]), ["old+plus"].into());

    project.write(".gitignore", "target\n");
    for line in ["init -q", "add .", "-c user.name=a -c user.email=a@example.com commit -qm old"] {
        succeeds(project.command("git").args(line.split(' ')));
    }
    project.write(".cargo/config.toml", "[env]\nCFLAGS = 'new'\n");
    project.append("build.rs", "\n");
    project.write("src/lib.rs", r#"pub fn c() { std::fs::read(include_str!(concat!(env!("OUT_DIR"), "/seen"))).ok(); std::fs::read("old+plus").ok(); }"#);
    let changes = String::from_utf8(project.candor(&["diff", "--against", "HEAD", "--json"]).stdout).unwrap();
    assert!(!changes.contains("old+plus") && changes.contains("new+none"), "{changes}");
}

#[test]
fn only_source_is_read_for_annotations() {
    let project = Project::new(
        r#"
pub mod template { pub fn text() -> &'static str { include_str!("template.rs") } } //= pure
pub static BYTES: &[u8] = include_bytes!("valid.rs");
pub static JOINED: &str = concat!("é", include_str!("notes.md"));
pub static ITSELF: &str = include_str!("outer.rs");
mod outer;
#[path = "moved.txt"] mod moved;
include!("pasted.in");
//- src/template.rs
// candor: pure
fn {{name}}( { "é"
//- src/valid.rs
// candor: nonsense
fn f() {}
//- src/notes.md
// candor: it's `prose`
//- src/outer.rs
//! candor: may Fs
//- src/moved.txt
//! candor: may Fs
//- src/pasted.in
// candor: may Fs
pub fn pasted() {}
"#,
    );
    project.check(&[]);
    for file in ["src/outer.rs", "src/moved.txt", "src/pasted.in"] {
        let text = project.read(file);
        project.write(file, &text.replace("may Fs", "nonsense"));
        let errors = String::from_utf8(project.candor(&["scan"]).stderr).unwrap();
        assert!(errors.contains(&format!("{file}:1")), "{file}: {errors}");
        project.write(file, &text);
    }
}

#[test]
fn a_build_scripts_features_are_not_the_programs() {
    let manifest = format!("{USES}\nbuild-{MOCKS}");
    let members = [("app", &*manifest, "main", "fn main() { store::load() }"), ("store", FEATURES, "lib", STORE)];
    let project = workspace("resolver = '2'", &members);
    project.write("app/build.rs", "fn main() {}");
    assert_eq!(project.scan(&[]).effects("load"), ["Fs"]);
}
