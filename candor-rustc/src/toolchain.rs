//! The compiler that cargo will use.

use std::path::PathBuf;
use std::process::Command;

use crate::Options;
use crate::error::{At, Error};

/// The oldest minor version of Rust whose output we read.
const OLDEST: u32 = 85;

pub struct Toolchain {
    pub rustc: PathBuf,
    /// The wrapper that the user has set, if any.
    pub wrapper: Option<PathBuf>,
    /// All that `rustc -vV` prints.
    pub description: String,
    /// Programs whose replacement means another compiler.
    pub files: Vec<PathBuf>,
}

impl Toolchain {
    pub fn find(options: &Options) -> Result<Self, Error> {
        let config = cargo_config2::Config::load_with_cwd(&options.dir)
            .map_err(|error| Error::Toolchain(format!("cannot read cargo's configuration: {error}")))?;
        let rustc = config.build.rustc.clone().unwrap_or_else(|| "rustc".into());
        let ask = |arguments: &[&str]| {
            let output = Command::new(&rustc).args(arguments).current_dir(&options.dir).output().at(&rustc)?;
            let failed = || {
                Error::Toolchain(format!(
                    "`{}` failed: {}",
                    rustc.display(),
                    String::from_utf8_lossy(&output.stderr).trim()
                ))
            };
            output
                .status
                .success()
                .then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
                .ok_or_else(failed)
        };
        let (description, sysroot) = rayon::join(|| ask(&["-vV"]), || ask(&["--print=sysroot"]));
        let name = format!("rustc{}", std::env::consts::EXE_SUFFIX);
        let files = [PathBuf::from(sysroot?).join("bin").join(&name), rustc.clone()]
            .into_iter()
            .chain(crate::paths::on_path("rustc"))
            .collect();
        let toolchain = Self { wrapper: config.build.rustc_wrapper.clone(), description: description?, files, rustc };
        let minor = toolchain.release().split('.').nth(1).and_then(|minor| minor.parse::<u32>().ok());
        if minor.is_none_or(|minor| minor < OLDEST) {
            return Err(Error::Toolchain(format!(
                "candor needs Rust 1.{OLDEST} or later, and this project builds with {}. Try `rustup update`, or `cargo +stable candor`",
                toolchain.description.lines().next().unwrap_or("an unknown compiler")
            )));
        }
        Ok(toolchain)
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
