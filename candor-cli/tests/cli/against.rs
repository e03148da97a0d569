//! `--against` builds a revision as it was.

use std::process::Command;

use crate::harness::{Run, Scratch};

const PURE: &str = "pub fn f() {}";
const READ: &str = "pub fn f() { std::fs::read(\"a\").ok(); }";
const SWITCHED: &str = "pub fn f() { #[cfg(on)] std::fs::read(\"a\").ok(); }";
const VENDORED: &str = "source.crates-io.replace-with = 'v'\nsource.v.directory = 'vendor'\n";

/// A repository in the folder `p`, with room beside and above it.
struct Repository(Scratch);

impl Repository {
    fn new() -> Repository {
        let repository = Repository(Scratch::new());
        repository.write(".gitignore", "target\n");
        repository.git("init -q -b main");
        repository
    }

    /// A repository of one package, `p`.
    fn of(rest: &str, source: &str) -> Repository {
        let repository = Repository::new();
        repository.package(".", "p", rest, source);
        repository
    }

    fn path(&self, name: &str) -> String {
        self.0.path("").canonicalize().unwrap().join("p").join(name).display().to_string()
    }

    fn write(&self, name: &str, text: &str) {
        self.0.write(&format!("p/{name}"), text);
    }

    fn read(&self, name: &str) -> String {
        self.0.read(&format!("p/{name}"))
    }

    fn package(&self, folder: &str, name: &str, rest: &str, source: &str) {
        let manifest = format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n{rest}");
        self.write(&format!("{folder}/Cargo.toml"), &manifest);
        self.write(&format!("{folder}/src/lib.rs"), source);
    }

    /// Adds a vendored crate, whose build script adds a mark to `../runs` each time.
    fn vendor(&self, name: &str, source: &str) {
        self.package(&format!("vendor/{name}"), name, "", source);
        self.write(&format!("vendor/{name}/.cargo-checksum.json"), r#"{"files":{}}"#);
        let runs = self.path("../runs");
        let mark = format!("std::fs::write({runs:?}, std::fs::read_to_string({runs:?}).unwrap_or_default() + \"x\")");
        self.write(&format!("vendor/{name}/build.rs"), &format!("fn main() {{ {mark}.unwrap() }}"));
    }

    #[track_caller]
    fn git(&self, line: &str) -> String {
        let mut command = Command::new("git");
        let settings =
            ["user.name=t", "user.email=t@example.com", "commit.gpgsign=false", "protocol.file.allow=always"];
        command.args(settings.iter().flat_map(|setting| ["-c", setting]));
        let output = command.args(line.split(' ')).current_dir(self.path("")).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn commit(&self) {
        self.git("add -A");
        self.git("commit -qm x");
    }

    /// Guards against `main`. Leading `NAME=value` words set variables.
    fn guard(&self, flags: &str) -> Run {
        let (variables, flags): (Vec<_>, Vec<_>) = flags.split(' ').partition(|it| it.starts_with(char::is_uppercase));
        let mut command = self.0.command(&format!("{} guard --against main {}", variables.join(" "), flags.join(" ")));
        let output = command.env_remove("RUSTFLAGS").current_dir(self.path("")).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
    }
}

#[test]
fn the_revision_has_its_own_config_and_that_above_the_repository() {
    let repository = Repository::of("", SWITCHED);
    repository.commit();
    let on = "build.rustflags = ['--cfg', 'on']\nbuild.build-dir = 'target/plain'";
    repository.write(".cargo/config.toml", on);
    repository.guard("").exits(1);
    repository.commit();
    repository.guard("").exits(0);

    repository.git("rm -q .cargo/config.toml");
    repository.commit();
    repository.write("../.cargo/config.toml", on);
    repository.guard("").exits(0);
}

#[test]
fn a_variable_outranks_the_revisions_config() {
    let repository = Repository::of("", &SWITCHED.replace("(on)", "(debug_assertions)"));
    repository.write(".cargo/config.toml", "profile.release.debug-assertions = false");
    repository.commit();
    repository.guard("CARGO_PROFILE_RELEASE_DEBUG_ASSERTIONS=true").exits(0);
    repository.write(".cargo/config.toml", "profile.release.debug-assertions = true");
    repository.guard("").exits(1);
    repository.guard(&format!("CARGO_HOME={}", repository.path(".cargo"))).refuses("put CARGO_HOME in another folder");
}

#[test]
fn vendored_crates_are_the_revisions_and_are_built_once_if_the_same() {
    let repository = Repository::of("[dependencies]\nd = '0.1'", "pub fn f() { d::f() }");
    repository.write(".cargo/config.toml", VENDORED);
    repository.vendor("d", PURE);
    repository.commit();
    repository.guard("").exits(0);
    assert_eq!(repository.read("../runs"), "x");

    repository.vendor("d", READ);
    repository.guard("").exits(1);
    let runs = repository.read("../runs");
    repository.write("src/lib.rs", "pub fn f() { d::f(); }");
    repository.guard("").exits(1);
    assert_eq!(repository.read("../runs"), runs);
}

#[test]
fn neither_side_gets_the_others_macros_or_libraries() {
    let needs = "[dependencies]\nm.path = 'm'\nl.path = 'l'\n[workspace]\nexclude = ['l']";
    let repository = Repository::of(needs, "m::f!();");
    let expands_to = |code: &str| {
        let source = format!(
            "use proc_macro::*; #[proc_macro] pub fn f(_: TokenStream) -> TokenStream {{ {code:?}.parse().unwrap() }}"
        );
        repository.package("m", "m", "[lib]\nproc-macro = true", &source);
    };
    expands_to(PURE);
    repository.package("l", "l", "", "");
    repository.commit();
    expands_to(READ);
    repository.package("l", "l", "", "pub fn new() {}");
    repository.guard("").exits(1);
    repository.write("src/lib.rs", "m::f!(); pub fn g() { l::new() }");
    repository.guard("").exits(1);
}

#[test]
fn ignored_files_are_borrowed_unless_the_revision_generates_them() {
    let repository = Repository::of("", "mod kept; mod made; pub const PAGE: &str = include_str!(\"../dist/page\");");
    repository.write(".gitignore", "target\ndist\nkept.rs\nmade.rs\n");
    repository.write("dist/page", "");
    repository.write("src/kept.rs", READ);
    let generates = |code: &str| {
        let write = format!("std::fs::write(\"src/made.rs\", {code:?}).unwrap()");
        repository
            .write("build.rs", &format!("fn main() {{ if !std::fs::exists(\"src/made.rs\").unwrap() {{ {write} }} }}"));
    };
    generates(PURE);
    repository.commit();
    assert!(repository.guard("").exits(0).err.contains("does not track: src/kept.rs\n"));
    generates(READ);
    std::fs::remove_file(repository.path("src/made.rs")).unwrap();
    assert!(repository.guard("").exits(1).out.contains("made::f"));
}

#[test]
fn packages_beside_the_repository_are_found_and_lead_back_to_the_old_files() {
    let repository = Repository::of("[dependencies]\nutil.path = '../other/util'", "pub fn f() { util::f() }");
    repository.write("../other/Cargo.toml", "[workspace]\nmembers = ['util']\ndependencies.inner.path = '../p/inner'");
    repository.package("../other/util", "util", "[dependencies]\ninner.workspace = true", "pub fn f() { inner::f() }");
    repository.package("inner", "inner", "", PURE);
    repository.commit();
    repository.guard("").exits(0);
    repository.write("../other/util/src/lib.rs", &format!("pub mod new {{ {READ} }} pub fn f() {{ inner::f() }}"));
    repository.guard("").exits(0);
    repository.write("inner/src/lib.rs", READ);
    repository.guard("").exits(1);
}

#[test]
#[cfg(unix)]
fn links_reach_the_old_files_and_never_write_to_the_users() {
    let repository = Repository::of("", "pub mod relative; pub mod full; pub mod round; pub mod outside;");
    let link = |target: &str, name: &str| std::os::unix::fs::symlink(target, repository.path(name)).unwrap();
    let inside = ["relative", "full", "round"];
    inside.iter().for_each(|name| repository.write(&format!("code/{name}"), PURE));
    repository.write("../shared/code", PURE);
    repository.write("../shared/mark", "mine");
    link("../code/relative", "src/relative.rs");
    link(&repository.path("code/full"), "src/full.rs");
    link("../../p/code/round", "src/round.rs");
    link("../../shared/code", "src/outside.rs");
    link(&repository.path("../shared"), "shared");
    repository.write("build.rs", "fn main() { std::fs::write(\"shared/mark\", \"written\").unwrap() }");
    repository.commit();
    repository.git("rm -q build.rs");
    repository.guard("").exits(0);
    assert_eq!(repository.read("../shared/mark"), "mine");
    inside.iter().for_each(|name| repository.write(&format!("code/{name}"), READ));
    let out = repository.guard("").exits(1).out;
    assert!(inside.iter().all(|name| out.contains(&format!("{name}::f"))), "{out}");
}

#[test]
#[cfg(unix)]
fn a_full_path_into_the_repository_never_gives_todays_code() {
    let repository = Repository::new();
    repository.package(
        ".",
        "p",
        &format!("[dependencies]\nl.path = '{}'", repository.path("l")),
        "pub fn f() { l::f() }",
    );
    repository.package("l", "l", "", &format!("include!({:?}); {PURE}", repository.path("more.rs")));
    repository.write("more.rs", "");
    repository.commit();
    repository.guard("").exits(0);
    repository.write("l/src/lib.rs", READ);
    repository.guard("").exits(1);
    repository.write("more.rs", "pub fn g() {}");
    repository.guard("").refuses("today's more.rs");
}

#[test]
fn a_build_script_sees_the_revision_in_git() {
    let repository = Repository::of("", SWITCHED);
    let script = r#"fn main() {
        let head = std::fs::read_to_string(".git/HEAD").unwrap();
        std::fs::read(format!(".git/{}", head.strip_prefix("ref: ").unwrap().trim())).unwrap();
        let output = std::process::Command::new("git").args(["describe", "--tags", "--dirty"]).output().unwrap();
        assert!(output.status.success());
        if output.stdout != b"v1\n" { println!("cargo:rustc-cfg=on") }
    }"#;
    repository.write("build.rs", script);
    repository.write(".gitignore", "target\nCargo.lock\n");
    repository.commit();
    repository.git("tag v1");
    repository.git("checkout -qb change");
    repository.guard("").exits(0);
    repository.write("new", "");
    repository.commit();
    let state =
        || ["status --porcelain", "ls-files --stage", "for-each-ref", "worktree list"].map(|it| repository.git(it));
    let before = state();
    std::fs::remove_dir_all(repository.path("target/candor-against")).unwrap();
    repository.guard(&format!("GIT_DIR={}", repository.path(".git"))).exits(1);
    assert_eq!(state(), before);
}

#[test]
fn what_the_flags_name_and_the_revision_lacks_is_new() {
    let repository = Repository::new();
    let workspace = "[workspace]\nmembers = ['c/*']\nresolver = '2'\n";
    let source = format!("#[cfg(feature = \"old\")] {READ} #[cfg(feature = \"loud\")] pub mod m {{ {READ} }}");
    repository.write("Cargo.toml", workspace);
    repository.package("c/a", "a", "[features]\nold = []", &source);
    repository.package("c/b", "b", "", READ);
    repository.commit();
    repository.write("Cargo.toml", &format!("{workspace}[profile.dist]\ninherits = 'release'"));
    repository.package("c/a", "a", "[features]\nold = []\nx = []\nloud = []", &source);
    repository.package("c/n", "n", "[dependencies]\nb.path = '../b'", PURE);
    repository.package("c/r", "r", "", READ);
    for flags in ["-p n", "-p n -p a@0.1.0 -F a/x,old", "--exclude r -F x", "-p [an] --profile dist"] {
        repository.guard(flags).exits(0);
    }
    for flags in ["-p r", "-p a -F old,loud", "--exclude a --exclude b"] {
        repository.guard(flags).exits(1);
    }
}

#[test]
fn a_workspace_may_be_new_or_moved() {
    let repository = Repository::new();
    repository.commit();
    repository.package(".", "p", "", PURE);
    assert!(repository.guard("").exits(0).err.contains("all of their code is new"));
    repository.write("src/lib.rs", READ);
    repository.guard("").exits(1);

    repository.commit();
    repository.git("rm -qr Cargo.toml Cargo.lock src");
    repository.package("rust", "p", "", READ);
    repository.guard("--manifest-path rust/Cargo.toml").exits(0);
}

#[test]
#[cfg(unix)]
fn a_submodule_may_be_removed_and_one_that_lacks_the_commit_is_named() {
    let upstream = Repository::new();
    upstream.package(".", "s", "", PURE);
    upstream.commit();
    let repository = Repository::of("[dependencies]\ns.path = 'third'", "pub fn f() { s::f() }");
    repository.git(&format!("submodule -q add file://{} third", upstream.path("")));
    repository.commit();
    repository.git("checkout -qb change");
    let fetch = |run: Run| {
        assert!(!run.err.contains("cache") && !run.err.contains("cargo check"), "{}", run.err);
        let run = run.refuses("the submodule third lacks commit");
        repository.git(run.err.split("which `git ").nth(1).unwrap().split('`').next().unwrap());
    };

    upstream.write("src/lib.rs", READ);
    upstream.commit();
    repository.git("-C third pull -q");
    repository.commit();
    repository.guard("").exits(1);
    for folder in ["third", ".git/modules"] {
        std::fs::remove_dir_all(repository.path(folder)).unwrap();
    }
    repository.git("submodule -q update --init --depth 1");
    fetch(repository.guard(""));
    repository.guard("").exits(1);

    repository.git("rm -qf third");
    repository.package(".", "p", "", PURE);
    repository.guard("").exits(0);
    std::fs::remove_dir_all(repository.path(".git/modules")).unwrap();
    fetch(repository.guard(""));
    repository.guard("").exits(0);
}

#[test]
fn a_revision_that_does_not_compile_is_the_one_blamed() {
    let repository = Repository::of("", "pub fn f() { missing() }");
    repository.commit();
    repository.write("src/lib.rs", PURE);
    let err = repository.guard("").refuses("revision `main` could not be analysed").err;
    assert!(err.contains("missing") && !err.contains("cargo check") && !err.contains("cache"), "{err}");
}
