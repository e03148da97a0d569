//! A program that scans through the library, with a `cargo-candor` that may be of another build.

use std::path::{Path, PathBuf};
use std::process::Output;

use crate::project::{Project, files_under};

const BINARY: &str = env!("CARGO_BIN_EXE_cargo-candor");
const ADVICE: &str = "Install `cargo-candor` from the same release or revision";

/// Set when this test program is started again, to be the library's user.
const USER_VARIABLE: &str = "CANDOR_TEST_LIBRARY_USER";

#[test]
fn the_wrapper_stores_nothing_for_another_build() {
    for files in ["pub fn f() {}", "pub fn f() {}\n//- build.rs\nfn main() {}"] {
        let project = Project::new(files)
            .with("RUSTC_WRAPPER", BINARY)
            .with("CANDOR_WRAPPER_CHANNEL", "stable")
            .with("CANDOR_WRAPPER_BUILD", "0.0.0-00000000");
        assert_refused(&project, &project.command("cargo").arg("check").output().unwrap());
    }
}

#[test]
fn the_library_scans_only_with_a_wrapper_of_its_own_build() {
    if std::env::var_os(USER_VARIABLE).is_some() {
        return drop(candor_rustc::scan(&Default::default(), &mut |_| {}).unwrap());
    }
    let project = Project::new("pub fn f() {}");
    // Any program that does not give this build's name will do.
    let other = project.root.join("other").join(Path::new(BINARY).file_name().unwrap());
    std::fs::create_dir(other.parent().unwrap()).unwrap();
    std::fs::copy(std::env::current_exe().unwrap(), &other).unwrap();
    assert_refused(&project, &scan_as_library(&project, &other));

    let output = scan_as_library(&project, Path::new(BINARY));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(stored(&project).len(), 1);
}

fn scan_as_library(project: &Project, wrapper: &Path) -> Output {
    let path = std::env::var_os("PATH").unwrap();
    let folders = [wrapper.parent().unwrap().to_owned()].into_iter().chain(std::env::split_paths(&path));
    let mut command = project.command(std::env::current_exe().unwrap().to_str().unwrap());
    command.args(["--nocapture", "the_library_scans_only_with_a_wrapper_of_its_own_build"]);
    command.env(USER_VARIABLE, "1").env("PATH", std::env::join_paths(folders).unwrap()).output().unwrap()
}

#[track_caller]
fn assert_refused(project: &Project, output: &Output) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && message.contains(ADVICE), "{message}");
    assert_eq!(stored(project), [] as [PathBuf; 0]);
}

fn stored(project: &Project) -> Vec<PathBuf> {
    let mut files = files_under(&project.root.join("target"));
    files.retain(|file| file.extension().is_some_and(|extension| extension == "facts" || extension == "host"));
    files
}
