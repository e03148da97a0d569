//! Runs `cargo check` under our wrapper, and lists what it built.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use cargo_metadata::diagnostic::DiagnosticLevel;
use cargo_metadata::{Artifact, BuildScript, DependencyKind, Message};

use super::config;
use super::project::{Project, cargo};
use crate::build::toolchain::Toolchain;
use crate::build::wrapper::{bootstrap, launch};
use crate::error::{At, Error};
use crate::options::Options;
use crate::progress::Progress;

const NOT_FETCHED: &str = "Cargo could not get a dependency. `cargo fetch` must work first.";

/// What the output of a failed build holds, and what to say of it.
const KNOWN_FAILURES: [(&str, &str); 7] = [
    ("failed to load source for dependency", NOT_FETCHED),
    ("failed to download", NOT_FETCHED),
    (
        bootstrap::EXPOSED,
        "Hiding it takes a linker for this machine, and in edition 2015, a crate root without `no_implicit_prelude`.",
    ),
    (launch::OTHER_BUILD, "Was candor replaced during the scan? If so, start it again."),
    ("No space left on device", "The disk that holds cargo's target directory is full."),
    ("Read-only file system", "Cargo needs to write its target directory. CARGO_TARGET_DIR names another."),
    (
        "required to be available in rlib format",
        "This compiler writes no IR for tests, so --all-targets needs Rust 1.90 or later.",
    ),
];

/// Errors about a dependency's compiled form, which point into source all the same.
const DAMAGE: [&str; 4] = ["E0786", "E0460", "E0463", "extern location for"];

/// The `cc` crate reads these. Unlike `CFLAGS`, they mean nothing to other tools.
const CC_VARIABLES: [&str; 4] = ["HOST_CFLAGS", "TARGET_CFLAGS", "HOST_CXXFLAGS", "TARGET_CXXFLAGS"];

/// What cargo says that the build consists of.
#[derive(Default)]
pub struct Built {
    pub artifacts: Vec<Artifact>,
    pub scripts: Vec<BuildScript>,
    errors: Vec<String>,
    /// Whether an error points into source, as one that our flags cause would not.
    in_source: bool,
}

impl Built {
    /// Takes in another build. What the two share is listed once.
    pub fn add(&mut self, other: Built) {
        self.artifacts.extend(other.artifacts);
        self.scripts.extend(other.scripts);
        // Cargo lists crates as they finish, and the answer must not depend on that.
        self.artifacts.sort_by_cached_key(|artifact| {
            (
                artifact.target.name.clone(),
                artifact.package_id.clone(),
                artifact.target.src_path.clone(),
                artifact.profile.test,
                artifact.features.clone(),
                artifact.filenames.clone(),
            )
        });
        self.artifacts.dedup_by(|a, b| a.filenames == b.filenames && a.target == b.target);
        self.scripts.sort_by(|a, b| a.out_dir.cmp(&b.out_dir));
        self.scripts.dedup_by(|a, b| a.out_dir == b.out_dir);
    }
}

/// The `.rmeta` file of a crate that was checked, as opposed to one built to run at build time.
pub fn checked(artifact: &Artifact) -> Option<PathBuf> {
    match &artifact.filenames[..] {
        [only] if only.extension() == Some("rmeta") => Some(only.into()),
        _ => None,
    }
}

pub fn is_local(package: &cargo_metadata::PackageId) -> bool {
    package.repr.starts_with("path+")
}

/// The arguments that choose what to build.
pub fn selection(options: &Options) -> Vec<String> {
    let mut words = resolution(options);
    words.push(format!("--profile={}", options.profile_name()));
    words.extend(options.all_targets.then(|| "--all-targets".to_owned()));
    words
}

/// Those among them that `cargo tree` takes too.
pub fn resolution(options: &Options) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut each = |flag: &str, values: &[String]| words.extend(values.iter().map(|value| format!("{flag}={value}")));
    each("--package", &options.packages);
    each("--exclude", &options.exclude);
    each("--features", &options.features);
    each("--target", options.target.as_slice());
    let switches = [
        ("--workspace", options.workspace || options.packages.is_empty()),
        ("--all-features", options.all_features),
        ("--no-default-features", options.no_default_features),
    ];
    words.extend(switches.iter().filter(|(_, on)| *on).map(|(flag, _)| (*flag).to_owned()));
    words
}

pub fn check(
    options: &Options,
    flags: &[&str],
    project: &Project,
    toolchain: &Toolchain,
    directory: &Path,
    progress: &mut dyn FnMut(Progress<'_>),
) -> Result<Built, Error> {
    let mut command = cargo(options, "check");
    command
        .args(selection(options))
        .args(flags)
        .args(["--message-format=json", "--color=never", "--target-dir"])
        .arg(directory);
    launch::install(&mut command, toolchain, directory)?;
    // A separate build directory would be shared with plain cargo, and each would spoil the other's.
    command.env("CARGO_BUILD_BUILD_DIR", directory).env("CARGO_INCREMENTAL", "1");
    command
        .env("CARGO_TERM_PROGRESS_WHEN", "always")
        .env("CARGO_TERM_PROGRESS_WIDTH", "200")
        .env("CARGO_TERM_PROGRESS_TERM_INTEGRATION", "false");
    if may_skip_optimising_c(options, project, toolchain) {
        command.envs(CC_VARIABLES.map(|name| (name, "-O0")));
    }
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().at("cargo")?;
    let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
    let (built, notes) = std::thread::scope(|scope| {
        let messages = scope.spawn(move || stdout.map(read_messages));
        let notes = stderr.map(|stderr| read_status(stderr, progress)).unwrap_or_default();
        (messages.join().ok().flatten().unwrap_or_default(), notes)
    });
    if child.wait().at("cargo")?.success() {
        return Ok(built);
    }
    let again = format!("cargo check {}", selection(options).join(" "));
    let output = built.errors.concat() + notes.trim_end();
    let cache = directory.display();
    let advice = match KNOWN_FAILURES.iter().find(|(sign, _)| output.contains(sign)) {
        Some((_, advice)) => (*advice).to_owned(),
        None if built.in_source && !DAMAGE.iter().any(|sign| output.contains(sign)) => {
            format!("candor can only judge code that compiles. `{again}` shows the same errors.")
        }
        None => format!(
            "If `{again}` works, candor's cache may be damaged: delete {cache}. If that does not help, it is a fault in candor: please report it."
        ),
    };
    Err(Error::Build { output, advice })
}

/// Bundled C is never linked, and optimising it can take minutes. But our variables would displace the
/// project's own flags, and a member's build script may ask the C compiler what to build.
fn may_skip_optimising_c(options: &Options, project: &Project, toolchain: &Toolchain) -> bool {
    let is_flags = |name: &str| name.contains("CFLAGS") || name.contains("CXXFLAGS");
    let in_config =
        |table: &serde_json::Value| table["env"].as_object().is_some_and(|it| it.keys().any(|it| is_flags(it)));
    let has_flags = std::env::vars_os().any(|(name, _)| is_flags(&name.to_string_lossy()))
        || config::tables(options).iter().any(in_config);
    let mut dependencies = project.metadata.packages.iter().flat_map(|package| &package.dependencies);
    let compiles_c = dependencies.any(|it| it.kind == DependencyKind::Build && ["cc", "cmake"].contains(&&*it.name));
    !has_flags && !compiles_c && !toolchain.host().ends_with("msvc")
}

/// Has cargo forget what it built of a package, and says whether it could.
pub fn clean(options: &Options, directory: &Path, package: &str) -> bool {
    let clean = |target: Option<&String>| {
        let mut command = cargo(options, "clean");
        command.args(["--package", package, "--profile", options.profile_name(), "--target-dir"]).arg(directory);
        command.args(target.map(|target| format!("--target={target}"))).env("CARGO_BUILD_BUILD_DIR", directory);
        command.output().is_ok_and(|output| output.status.success())
    };
    clean(None) && options.target.iter().all(|target| clean(Some(target)))
}

fn read_messages(stdout: impl Read) -> Built {
    let mut built = Built::default();
    for message in Message::parse_stream(BufReader::new(stdout)).map_while(Result::ok) {
        match message {
            Message::CompilerArtifact(artifact) => built.artifacts.push(artifact),
            Message::BuildScriptExecuted(script) => built.scripts.push(script),
            Message::CompilerMessage(message)
                if matches!(message.message.level, DiagnosticLevel::Error | DiagnosticLevel::Ice) =>
            {
                built.in_source |= !message.message.spans.is_empty();
                built.errors.extend(message.message.rendered.filter(|text| !built.errors.contains(text)));
            }
            _ => {}
        }
    }
    built
}

/// Passes cargo's progress bar on, and returns whatever else it says.
fn read_status(stderr: impl Read, progress: &mut dyn FnMut(Progress<'_>)) -> String {
    let mut notes = String::new();
    for chunk in BufReader::new(stderr).split(b'\r').map_while(Result::ok) {
        for line in String::from_utf8_lossy(&chunk).replace("\x1b[K", "").lines() {
            let (verb, rest) = line.trim().split_once(' ').unwrap_or_default();
            match verb {
                "Building" => counts(rest).into_iter().for_each(&mut *progress),
                "Compiling" | "Checking" | "Fresh" | "Downloading" | "Downloaded" | "Updating" | "Locking"
                | "Fetch" | "Blocking" => {}
                _ if line.trim().is_empty() => {}
                _ => notes.extend([line.trim_end(), "\n"]),
            }
        }
    }
    notes
}

/// Reads `[==>  ] 12/80: serde, libc`.
fn counts(bar: &str) -> Option<Progress<'_>> {
    let (numbers, name) = bar.split_once("] ")?.1.split_once(": ")?;
    let (done, total) = numbers.trim().split_once('/')?;
    Some(Progress::Compiling { done: done.parse().ok()?, total: total.parse().ok()?, name: name.trim() })
}
