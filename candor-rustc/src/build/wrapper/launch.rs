//! How a scan finds its wrapper, and what it tells it.
//!
//! A program that uses this crate as a library has `cargo-candor` as its wrapper, and the two can be
//! of different builds. One would then read what the other stored in another form, so both refuse.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};

use xxhash_rust::xxh3::xxh3_64;

use super::bootstrap;
use crate::build::toolchain::Toolchain;
use crate::error::{At, Error};
use crate::paths;

/// The words by which a refusal is known among cargo's output.
pub const OTHER_BUILD: &str = "is another build of candor";

const BUILD: &str = concat!(env!("CARGO_PKG_VERSION"), "-", env!("CANDOR_ENGINE"));

/// Has the wrapper print its [`BUILD`].
const BUILD_FLAG: &str = "--candor-wrapper-build";

/// The [`BUILD`] that started the scan.
const BUILD_VARIABLE: &str = "CANDOR_WRAPPER_BUILD";

/// `stable` or `nightly`, as the compiler is.
const CHANNEL_VARIABLE: &str = "CANDOR_WRAPPER_CHANNEL";

const INNER_VARIABLE: &str = "CANDOR_WRAPPER_INNER";

static THIS_PROGRAM_WRAPS: AtomicBool = AtomicBool::new(false);

/// What a wrapper is told by the scan that started it.
pub struct Settings {
    /// Whether the compiler accepts no unstable feature.
    pub stable: bool,
    /// The wrapper that the user had set, which we run in turn.
    pub inner: Option<OsString>,
    scanner: OsString,
}

impl Settings {
    /// None, unless a scan started this process.
    pub fn inherited() -> Option<Self> {
        Some(Self {
            stable: std::env::var_os(CHANNEL_VARIABLE)? == "stable",
            inner: std::env::var_os(INNER_VARIABLE).filter(|inner| !inner.is_empty()),
            scanner: std::env::var_os(BUILD_VARIABLE).unwrap_or_default(),
        })
    }

    pub fn require_same_build(&self) -> Result<(), Error> {
        if self.scanner == BUILD {
            return Ok(());
        }
        Err(other_build(&std::env::current_exe().at("this program")?))
    }
}

/// Has a cargo command run the compiler through the wrapper.
pub fn install(cargo: &mut Command, toolchain: &Toolchain, directory: &Path) -> Result<(), Error> {
    cargo.env("RUSTC_WRAPPER", program()?).env(BUILD_VARIABLE, BUILD).env(CHANNEL_VARIABLE, toolchain.channel());
    cargo.env(INNER_VARIABLE, toolchain.wrapper.as_deref().unwrap_or(Path::new("")));
    let compiler = xxh3_64(toolchain.description.as_bytes());
    cargo.env(bootstrap::FOLDER_VARIABLE, directory.join(format!("restorer-{compiler:016x}")));
    Ok(())
}

/// Makes this program the wrapper of its own scans.
pub fn use_this_program() {
    THIS_PROGRAM_WRAPS.store(true, Ordering::Relaxed);
}

/// The program to run as the wrapper, and as the worker of `vet`.
pub fn program() -> Result<PathBuf, Error> {
    if THIS_PROGRAM_WRAPS.load(Ordering::Relaxed) {
        return std::env::current_exe().at("this program");
    }
    let program = paths::on_path("cargo-candor").ok_or_else(|| {
        Error::Toolchain(
            "`cargo-candor` is not on the PATH. Install it, or call `candor_rustc::run_if_wrapper` first in `main`"
                .into(),
        )
    })?;
    let answer = Command::new(&program).arg(BUILD_FLAG).stdin(Stdio::null()).output().at(&program)?;
    if answer.stdout.trim_ascii() != BUILD.as_bytes() {
        return Err(other_build(&program));
    }
    Ok(program)
}

/// Answers the question that [`program`] asks, if this process was started for that.
pub fn print_build_if_asked() -> Option<ExitCode> {
    if std::env::args_os().nth(1)? != BUILD_FLAG {
        return None;
    }
    Some(if writeln!(std::io::stdout(), "{BUILD}").is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn other_build(wrapper: &Path) -> Error {
    Error::Toolchain(format!(
        "{} {OTHER_BUILD} than the one that is scanning. Install `cargo-candor` from the same release or revision as the `candor-rustc` crate, or call `candor_rustc::run_if_wrapper` first in `main`",
        wrapper.display()
    ))
}
