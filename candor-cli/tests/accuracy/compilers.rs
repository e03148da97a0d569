//! Wrappers, other toolchains, and compilers whose output is not what we expect.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::layouts::SWITCHED;
use crate::project::{Project, succeeds};

static SYSROOT: LazyLock<PathBuf> =
    LazyLock::new(|| succeeds(Project::at(Path::new(".")).command("rustc").arg("--print=sysroot")).trim().into());

static STAND_IN: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/accuracy/layouts/stand_in.rs");
    succeeds(std::process::Command::new("rustc").arg(source).arg("--edition=2021").arg("--out-dir").arg(folder));
    folder.join(format!("stand_in{EXE_SUFFIX}"))
});

/// A workspace function with IR, one without, and one whose effect is in a dependency.
const CALLERS: &str = "
    pub fn compiled() { std::env::args(); }
    pub fn generic<T>() { std::env::args(); }
    pub fn dependent() { kit::go() }";

/// The project, with the stand-in named by this variable.
fn through(variable: &str, project: Project) -> Project {
    let log = project.root.join(".log");
    project.with(variable, &*STAND_IN).with("STAND_IN_LOG", log).with("STAND_IN_FOR", SYSROOT.join("bin/rustc"))
}

#[track_caller]
fn refusal(project: &Project) -> String {
    let output = project.candor(&["scan", "--json"]);
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2), "{message}");
    assert!(message.len() < 600 && !message.contains("panicked"), "{message}");
    message
}

#[test]
fn the_users_wrappers_still_run() {
    for variable in ["RUSTC_WRAPPER", "RUSTC_WORKSPACE_WRAPPER", "CARGO_BUILD_RUSTC_WRAPPER"] {
        let project = through(variable, Project::new(SWITCHED)).with("STAND_IN_FLAGS", "--cfg loud");
        assert_eq!(project.scan(&[]).effects("switched"), ["Env"], "{variable}");
    }
}

#[test]
fn alternating_with_cargo_check_rebuilds_neither() {
    let project = through("RUSTC_WRAPPER", Project::new(SWITCHED));
    let both = |arguments: &[&str]| {
        succeeds(project.command("cargo").args(["check", "--release"]));
        project.scan(arguments);
        project.read(".log")
    };
    assert_eq!(both(&[]), "demo\ndemo\n");
    // Asking in other words gets past the stored answer, and starts cargo.
    assert_eq!(both(&["-p", "demo"]), "demo\ndemo\n");
}

#[test]
fn a_toolchain_file_is_obeyed() {
    let project = through("STAND_IN", Project::new(SWITCHED)).with("STAND_IN_RELEASE", "1.70.0");
    if std::env::var_os("RUSTUP_TOOLCHAIN").is_none() || std::env::var_os("CANDOR_TEST_TOOLCHAIN").is_some() {
        return eprintln!("skipped: only rustup reads toolchain files");
    }
    let project = project.without("RUSTUP_TOOLCHAIN").without("CARGO");
    project.write("pinned/lib/empty", "");
    project.write("pinned/bin/empty", "");
    std::fs::copy(&*STAND_IN, project.root.join(format!("pinned/bin/rustc{EXE_SUFFIX}"))).unwrap();
    project.scan(&[]);
    project.write("rust-toolchain.toml", &format!("toolchain.path = '{}'", project.root.join("pinned").display()));
    assert!(refusal(&project).contains("builds with rustc 1.70.0"));
}

#[test]
fn an_old_compiler_is_refused() {
    let project = through("RUSTC", Project::new(SWITCHED)).with("STAND_IN_RELEASE", "1.84.1");
    assert!(refusal(&project).contains("needs Rust 1.85 or later, and this project builds with rustc 1.84.1"));
}

#[test]
fn another_compiler_on_the_path_is_noticed() {
    let project = Project::new(SWITCHED);
    project.scan(&[]);
    // An empty file is enough: a stored answer would not try to run it.
    project.write(&format!("other/rustc{}", std::env::consts::EXE_SUFFIX), "");
    let other = project.root.join("other");
    assert!(refusal(&project.with("PATH", other)).contains("rustc"));
}

#[test]
fn a_compiler_whose_output_has_drifted_is_refused() {
    // Each of these still parses, and would read as purity.
    for drift in ["ll|@llvm.type.checked.load|@llvm.vtable.load", "mir|  drop(|  StorageDead("] {
        let project = through("RUSTC", Project::new(SWITCHED)).with("STAND_IN_SPOIL", format!("known|{drift}"));
        assert!(refusal(&project).contains("its built-in test got"), "{drift}");
    }
}

#[test]
fn spoilt_output_is_unknown_or_refused() {
    let spoilt = [
        ("demo|ll|  call |  summon ", Some("compiled")),
        ("kit|ll|  call |  summon ", Some("dependent")),
        ("demo|mir|= std::env::args()|<- std::env::args()", Some("generic")),
        ("demo|ll|\ndefine |\nprocedure ", None),
        ("demo|mir|\nfn |\nfunction ", None),
        ("demo|ll|  ret |CUT", None),
        ("kit|ll|define |CUT", None),
        ("demo|mir|    bb1|CUT", None),
        ("demo|mir|fn dependent|CUT", None),
        ("demo|mir|\nfn dependent|CUT", None),
        ("kit|ll||DELETE", None),
        ("demo|mir||DELETE", None),
    ];
    let mut project = through("RUSTC_WRAPPER", Project::new(CALLERS));
    project.append("Cargo.toml", "[dependencies]\nkit = '1'\n");
    project.vendor("kit", "1.0.0", "pub fn go() { std::env::args(); }");
    for (number, (spoil, unknown)) in spoilt.into_iter().enumerate() {
        project = project.with("STAND_IN_SPOIL", spoil).with("RUSTFLAGS", format!("--cfg round{number}"));
        println!("{spoil}");
        match unknown {
            Some(function) => assert!(project.scan(&[]).effects(function).contains(&"Unknown")),
            None => assert!(refusal(&project).contains("cannot read the compiler's output")),
        }
    }
    // A failure is not remembered once its cause is gone.
    assert_eq!(project.with("STAND_IN_SPOIL", "").scan(&[]).effects("dependent"), ["Env"]);
}
