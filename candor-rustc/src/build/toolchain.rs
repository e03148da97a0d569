//! The compiler that cargo will use.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::error::{At, Error};
use crate::options::Options;

/// The oldest minor version of Rust whose output we read.
const OLDEST: u32 = 85;

pub struct Toolchain {
    pub rustc: PathBuf,
    /// The wrapper that the user has set, if any.
    pub wrapper: Option<PathBuf>,
    /// All that `rustc -vV` prints.
    pub description: String,
    pub sysroot: PathBuf,
    /// Programs whose replacement means another compiler.
    pub files: Vec<PathBuf>,
}

impl Toolchain {
    pub fn find(options: &Options) -> Result<Self, Error> {
        let config = cargo_config2::Config::load_with_cwd(&options.dir)
            .map_err(|error| Error::Toolchain(format!("cannot read cargo's configuration: {error}")))?;
        let rustc = config.build.rustc.clone().unwrap_or_else(|| "rustc".into());
        let ask = |arguments: &[&str]| ask(&rustc, &options.dir, arguments);
        let (description, sysroot) = rayon::join(|| ask(&["-vV"]), || ask(&["--print=sysroot"]));
        let name = format!("rustc{}", std::env::consts::EXE_SUFFIX);
        let sysroot = PathBuf::from(sysroot?);
        let files = [sysroot.join("bin").join(&name), rustc.clone()]
            .into_iter()
            .chain(crate::paths::on_path("rustc"))
            .collect();
        let toolchain =
            Self { wrapper: config.build.rustc_wrapper.clone(), description: description?, sysroot, files, rustc };
        let minor = toolchain.release().split('.').nth(1).and_then(|minor| minor.parse::<u32>().ok());
        if minor.is_none_or(|minor| minor < OLDEST) {
            return Err(Error::Toolchain(format!(
                "candor needs Rust 1.{OLDEST} or later, and this project builds with {}. Try `rustup update`, or `cargo +stable candor`",
                toolchain.description.lines().next().unwrap_or("an unknown compiler")
            )));
        }
        Ok(toolchain)
    }

    /// A program of this toolchain, named in full so that rustup has no say in which runs.
    pub fn program(&self, name: &str) -> PathBuf {
        let own = self.sysroot.join("bin").join(format!("{name}{}", std::env::consts::EXE_SUFFIX));
        Some(own).filter(|own| own.exists()).or_else(|| crate::paths::on_path(name)).unwrap_or_else(|| name.into())
    }

    /// The `cfg`s of an optimised build for this machine, one on each line.
    pub fn conditions(&self) -> Result<String, Error> {
        ask(&self.program("rustc"), &self.sysroot, &["--print=cfg", "-O"])
    }

    fn field(&self, name: &str) -> &str {
        self.description.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default().trim()
    }

    pub fn release(&self) -> &str {
        self.field("release:")
    }

    pub fn host(&self) -> &str {
        self.field("host:")
    }

    pub fn is_stable(&self) -> bool {
        !self.release().ends_with("-nightly") && !self.release().ends_with("-dev")
    }

    pub fn channel(&self) -> &'static str {
        if self.is_stable() { "stable" } else { "nightly" }
    }
}

fn ask(rustc: &Path, directory: &Path, arguments: &[&str]) -> Result<String, Error> {
    let output = Command::new(rustc).args(arguments).current_dir(directory).output().at(rustc)?;
    let failed = || {
        Error::Toolchain(format!("`{}` failed: {}", rustc.display(), String::from_utf8_lossy(&output.stderr).trim()))
    };
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned()).ok_or_else(failed)
}
