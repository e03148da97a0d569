//! The process that builds and analyses a crate, inside the sandbox.
//!
//! Analysing runs the compiler again, and with it the crate's macros, on commands that lay where a
//! build script could change them. So none of that happens outside.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use candor_core::supply::{Dependency, Gap, Native, Provenance};
use cargo_metadata::TargetKind;
use serde::{Deserialize, Serialize};

use super::coverage;
use super::fetch::{Fetched, Scratch};
use super::limits::Limits;
use super::options::VetOptions;
use super::sandbox::{self, Access};
use crate::build::cargo::project::Project;
use crate::build::replay::{Program, Replay};
use crate::build::toolchain::Toolchain;
use crate::build::wrapper::launch;
use crate::build::{files, store};
use crate::compile::compile;
use crate::error::{At, Error};
use crate::options::Options;
use crate::progress::Progress;
use crate::supply::Inventory;
use crate::supply::stages::{self, Packed, damaged};
use crate::unit::Invocation;

/// The first argument of a worker. The second is its job.
pub const FLAG: &str = "--candor-vet-worker";

/// Tells the wrapper to analyse each build script and macro as soon as it is built, and how.
const REPLAY_VARIABLE: &str = "CANDOR_WRAPPER_REPLAY";

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub scratch: Scratch,
    name: String,
    folder: PathBuf,
    /// Cargo builds a package that nothing can depend on only if it is named.
    named: Option<String>,
    features: Vec<String>,
    stable: bool,
    pub program: PathBuf,
    tools: [PathBuf; 2],
    access: Option<Access>,
    /// A build has limits just if it has a sandbox.
    pub limits: Option<Limits>,
}

#[derive(Serialize, Deserialize)]
pub struct Findings {
    pub packed: Packed,
    pub dependencies: Vec<Dependency>,
    pub native: Vec<Native>,
    pub gaps: Vec<Gap>,
}

impl Job {
    pub fn new(fetched: &Fetched, scratch: &Scratch, options: &VetOptions) -> Result<Job, Error> {
        let Fetched { package, toolchain, .. } = fetched;
        let is_linkable = |kind: &TargetKind| {
            matches!(kind, TargetKind::Lib | TargetKind::RLib | TargetKind::DyLib | TargetKind::ProcMacro)
        };
        let linkable = package.targets.iter().flat_map(|target| &target.kind).any(is_linkable);
        let (program, tools) = (launch::program()?, ["cargo", "rustc"].map(|name| toolchain.program(name)));
        // To find a package's workspace, cargo reads the manifests above it and looks for their targets.
        let above = fetched.sources.iter().flat_map(|folder| folder.ancestors()).map(Path::to_owned);
        let above: Vec<_> = above.filter(|folder| folder.join("Cargo.toml").is_file()).collect();
        let manifests = above.iter().map(|folder| folder.join("Cargo.toml"));
        let readable = [scratch.0.clone(), toolchain.sysroot.clone(), program.clone()].into_iter().chain(tools.clone());
        let readable = readable.chain(fetched.sources.iter().cloned()).chain(manifests).collect();
        for folder in ["home", "tmp"].map(|name| scratch.work().join(name)) {
            std::fs::create_dir_all(&folder).at(&folder)?;
        }
        Ok(Job {
            scratch: scratch.clone(),
            name: package.name.to_string(),
            folder: fetched.folder().into(),
            named: (!linkable).then(|| package.id.repr.clone()),
            features: package.features.keys().cloned().collect(),
            stable: toolchain.is_stable(),
            access: options.sandbox.then(|| Access::new(readable, above, scratch.work())),
            limits: options.sandbox.then_some(Limits { memory: options.max_memory, disk: options.max_disk }),
            program,
            tools,
        })
    }

    pub fn replay(&self) -> Replay {
        Replay {
            directory: store::build_dir(&self.scratch.work()),
            root: self.folder.clone(),
            lockfile: self.scratch.manifest().with_extension("lock"),
            stable: self.stable,
        }
    }

    /// The whole environment of the build.
    pub fn variables(&self) -> Vec<(&'static str, OsString)> {
        let (work, [cargo, rustc]) = (self.scratch.work(), self.tools.clone());
        let path = std::env::var_os("PATH").unwrap_or_default();
        let folders = rustc.parent().map(Path::to_owned).into_iter().chain(std::env::split_paths(&path));
        let folders = folders.filter(|folder| self.access.as_ref().is_none_or(|access| access.can_read(folder)));
        vec![
            ("PATH", std::env::join_paths(folders).unwrap_or_default()),
            ("HOME", work.join("home").into()),
            ("TMPDIR", work.join("tmp").into()),
            ("CARGO_HOME", self.scratch.cargo_home().into()),
            ("CARGO", cargo.into()),
            ("RUSTC", rustc.into()),
            // Cargo does this for a dependency from a registry, which the crate would be.
            ("RUSTFLAGS", "--cap-lints=allow".into()),
            (REPLAY_VARIABLE, serde_json::to_string(&self.replay()).unwrap_or_default().into()),
        ]
    }

    fn result_path(&self) -> PathBuf {
        self.scratch.work().join("findings")
    }

    /// What a worker that has ended found, or why it found nothing.
    pub fn findings(&self) -> Result<Result<Findings, String>, Error> {
        let path = self.result_path();
        if !path.exists() {
            return Ok(Err("the build was killed".into()));
        }
        match files::load(&path).ok_or_else(|| damaged(&path))? {
            Outcome::Found(findings) => Ok(Ok(findings)),
            Outcome::Failed(why) => Ok(Err(why)),
            Outcome::NoSandbox(why) => Err(Error::NoSandbox(why)),
        }
    }

    fn run(&self) -> Outcome {
        if let (Some(access), Some(limits)) = (&self.access, self.limits)
            && let Err(why) = sandbox::enter(access, limits)
        {
            return Outcome::NoSandbox(why);
        }
        end_with_parent();
        match self.survey() {
            Ok(findings) => Outcome::Found(findings),
            Err(Error::Build { output, .. }) => Outcome::Failed(format!("the build failed\n{output}")),
            Err(other) => Outcome::Failed(format!("the analysis failed\n{other}")),
        }
    }

    fn survey(&self) -> Result<Findings, Error> {
        let options = Options {
            dir: self.scratch.neutral().into(),
            manifest_path: Some(self.scratch.manifest()),
            packages: self.named.iter().cloned().collect(),
            locked: true,
            offline: true,
            target_dir: Some(self.scratch.work()),
            ..Options::default()
        };
        let (project, toolchain) = (Project::read(&options)?, Toolchain::find(&options)?);
        let _lock = store::lock(&project.build_dir(&options))?;
        let mut progress = |progress: Progress<'_>| {
            if let Progress::Compiling { done, total, name } = progress {
                let _ = writeln!(std::io::stdout(), "{done} {total} {name}");
            }
        };
        // One build script that fails must not hide the others.
        let (built, mut loaded) =
            compile(&options, std::slice::from_ref(&options), &["--keep-going"], &project, &toolchain, &mut progress)?;
        let Inventory { mut dependencies, notes, .. } = Inventory::new(&built, &project, self.replay());
        dependencies.retain(|dependency| dependency.provenance != Provenance::Member);
        dependencies.iter_mut().filter(|it| it.name == self.name).for_each(|it| it.provenance = Provenance::Member);
        let programs: Vec<Invocation> = notes.iter().filter_map(|note| files::load(note)).collect();
        let own = loaded.units.iter().map(|unit| &unit.facts.invocation).chain(&programs);
        let own: Vec<_> =
            own.filter(|it| it.variable("CARGO_MANIFEST_DIR").map(Path::new) == Some(&self.folder)).collect();
        let facts = || loaded.units.iter().map(|unit| &unit.facts);
        let is_data = |file: &Path| {
            facts().any(|it| it.data_files.contains(file)) && !facts().any(|it| it.code_files().any(|it| it == file))
        };
        let (native, gaps) =
            coverage::of_build(&self.folder, &own, is_data, &self.features, &dependencies, &toolchain)?;
        Ok(Findings {
            packed: stages::pack(&self.replay(), &mut loaded.units, &loaded.packages)?,
            dependencies,
            native,
            gaps,
        })
    }
}

#[derive(Serialize, Deserialize)]
enum Outcome {
    Found(Findings),
    Failed(String),
    NoSandbox(String),
}

/// Acts as the worker if this process was started as one.
pub fn run_if_worker() -> Option<ExitCode> {
    let mut arguments = std::env::args_os().skip(1);
    let job = arguments.next().filter(|first| first == FLAG).and(arguments.next())?;
    let job: Job = serde_json::from_slice(job.as_encoded_bytes()).ok()?;
    Some(if files::store(&job.result_path(), &job.run()).is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// In a survey, analyses a build script or a macro that cargo is about to run.
pub fn before_it_runs(note: &Path) -> Result<(), Error> {
    let replay = std::env::var(REPLAY_VARIABLE).ok().and_then(|text| serde_json::from_str::<Replay>(&text).ok());
    replay.map_or(Ok(()), |replay| stages::analyse(&replay, &Program::load(note)?).map(drop))
}

/// A process group of its own hides the worker from Ctrl-C. Its input closes when its parent ends,
/// however that happens.
fn end_with_parent() {
    #[cfg(unix)]
    std::thread::spawn(|| {
        let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
        let _ = rustix::process::kill_current_process_group(rustix::process::Signal::KILL);
    });
}
