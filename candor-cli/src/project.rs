//! Merging flags, variables and the config into a command's inputs.

use std::env;
use std::path::{Path, PathBuf};

use candor_core::config::Config;
use candor_core::gate::Gate;
use candor_core::policy::{Draft, Policy};
use candor_core::report::Partners;
use candor_core::store::{self, Depth, LoadError};
use candor_core::{Analysis, CallGraph, Traces};

use crate::args::{Cargo, Program, Source};
use crate::builds::{self, Build};
use crate::failure::Failure;
use crate::features;
use crate::files::tidy;
use crate::frontend::{self, Launch};
use crate::output::Page;
use crate::render::snippet;

pub const DEFAULT_POLICY: &str = ".candor/policy";
pub const DEFAULT_RULES: &str = ".candor/rules";
const DEFAULT_BASELINE: &str = ".candor/baseline";

/// What a command is about.
#[derive(Clone)]
pub struct Project {
    /// The directory that it was pointed at, made absolute.
    pub dir: PathBuf,
    pub config: Config,
    config_path: Option<PathBuf>,
    /// The reports to read, when nothing is to be analysed.
    pub reports: Option<PathBuf>,
    graph: Option<PathBuf>,
    pub cargo: Cargo,
    /// The build that `cargo` chooses, if the config lists any.
    pub build: Option<Build>,
    /// The builds that a gate must judge as well.
    others: Vec<Build>,
    pub listener: Option<frontend::Listener>,
    /// The paths whose callers are wanted, besides those that the project's policy bans.
    pub targets: Vec<String>,
}

/// An analysis, and where its files are.
pub struct Loaded {
    pub analysis: Analysis,
    /// The directory that locations start at.
    pub root: PathBuf,
    /// Cargo's target directory, if cargo ran.
    pub target_dir: Option<PathBuf>,
    /// What was compiled, if cargo ran.
    pub sources: Option<frontend::Sources>,
}

impl Loaded {
    /// The text of a file that the graph names, the project's or a dependency's. Nothing vouches
    /// that the files beside some reports are the ones that were analysed.
    pub fn source(&self, file: &str) -> Option<String> {
        let file = Some(file).filter(|file| !self.analysis.is_from_reports() && Path::new(file).is_relative())?;
        let path = self.inventory().and_then(|inventory| inventory.path_of(file));
        let text = store::read(&path.unwrap_or_else(|| self.root.join(file))).ok()?;
        Some(text.trim_start_matches('\u{feff}').into())
    }

    /// The packages that it is built from, if cargo ran.
    pub fn inventory(&self) -> Option<&frontend::Inventory> {
        self.sources.as_ref().map(|sources| &sources.inventory)
    }
}

/// The config that governs `start`.
pub fn config_path(start: &Path) -> Option<PathBuf> {
    env::var_os("CANDOR_CONFIG")
        .map(PathBuf::from)
        .or_else(|| store::find_above(start, ".candor/config").map(|path| tidy(&path)))
}

/// A config's name in reports and verdicts, which must not depend on where the project lies.
fn portable_name(config: &Path) -> String {
    let name = config.strip_prefix(store::config_base(config)).unwrap_or(config);
    name.display().to_string().replace('\\', "/")
}

fn directory(path: &Path) -> Result<PathBuf, Failure> {
    let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
    match path.canonicalize() {
        Ok(dir) if dir.is_dir() => Ok(dir),
        Ok(_) => Err(Failure::message(format!("{} is not a directory", path.display()))),
        Err(error) => Err(LoadError::Io { path: path.into(), error }.into()),
    }
}

/// The directory that a command is pointed at.
pub fn target(program: &Program, dir: Option<&Path>) -> Result<PathBuf, Failure> {
    let manifest_dir = program.cargo.manifest_path.as_deref().and_then(Path::parent);
    directory(manifest_dir.or(dir).unwrap_or(Path::new(".")))
}

impl Project {
    /// A program that is to be analysed.
    pub fn of_program(program: Program, dir: PathBuf) -> Result<Project, Failure> {
        let config_path = config_path(&dir);
        let mut config = config_path.as_deref().map(store::load_config).transpose()?.unwrap_or_default();
        let text = |value: std::ffi::OsString| value.to_string_lossy().into_owned();
        config.apply_variables(&env::vars_os().map(|(name, value)| (text(name), text(value))).collect())?;
        config.rules = config.rules.or_else(|| store::find_above(&dir, DEFAULT_RULES));
        let mut page = Page::new(None);
        let file = config_path.as_deref().unwrap_or(&dir).display().to_string();
        config.warnings.iter().for_each(|warning| page.styled(&snippet::warning(&file, warning)));
        page.print_aside();
        let Program { graph, mut cargo } = program;
        cargo.manifest_path = cargo.manifest_path.and_then(|path| Some(dir.join(path.file_name()?)));
        let builds =
            builds::choose(&config.builds, &cargo).map_err(|error| Failure::Lines { file, errors: vec![error] })?;
        // A graph is of whatever build its frontend made.
        let mut builds = builds.into_iter().filter(|_| graph.is_none());
        let (build, others) = (builds.next(), builds.collect());
        let cargo = build.as_ref().map_or(cargo, |build| build.cargo.clone());
        Ok(Project {
            dir,
            config,
            config_path,
            reports: None,
            graph,
            cargo,
            build,
            others,
            listener: None,
            targets: Vec::new(),
        })
    }

    /// The project under each of the builds that a gate must judge besides this one. Reports are of one build.
    pub fn other_builds(&self) -> Vec<Project> {
        let under = |build: &Build| Project {
            cargo: build.cargo.clone(),
            build: Some(build.clone()),
            others: Vec::new(),
            ..self.clone()
        };
        self.others.iter().filter(|_| self.reports.is_none()).map(under).collect()
    }

    /// Fails if the flags choose a build that cannot have a baseline.
    pub fn require_listed_build(&self) -> Result<(), Failure> {
        match &self.build {
            Some(Build { name, is_listed: false, .. }) => Err(Failure::message(format!(
                "each build that the config lists has its own baseline, and none is `{name}`: leave those flags out, or add `build NAME {name}` to the config"
            ))),
            _ => Ok(()),
        }
    }

    /// The Rust project that cargo finds from `dir`, or else from the working directory.
    pub fn of_cargo(cargo: Cargo, dir: Option<&Path>) -> Result<Project, Failure> {
        let program = Program { graph: None, cargo };
        let dir = target(&program, dir)?;
        Project::of_program(program, dir)
    }

    /// The reports that were named; else the Rust project here; else the nearest stored reports.
    pub fn of_source(source: Source) -> Result<Project, Failure> {
        let here = target(&source.program, None)?;
        let names_program = source.program.graph.is_some() || source.program.cargo != Cargo::default();
        let stored = || match store::find_above(&here, "Cargo.toml") {
            Some(_) => None,
            None => store::find_above(&here, ".candor").map(|dir| tidy(&dir.join("report"))),
        };
        let unnamed =
            || env::var_os("CANDOR_REPORT").filter(|value| !value.is_empty()).map(PathBuf::from).or_else(stored);
        let reports = source.report.or_else(|| if names_program { None } else { unnamed() });
        // Reports that lie in a project are governed by its settings, and loose ones by those here.
        let beside =
            reports.as_deref().and_then(|locator| store::find_above(&crate::files::resolve(locator), ".candor"));
        let dir = beside
            .filter(|dir| dir.join("config").exists() || dir.join("policy").exists())
            .and_then(|dir| Some(dir.parent()?.into()));
        Ok(Project { reports, ..Project::of_program(source.program, dir.unwrap_or(here))? })
    }

    /// Whether flags leave some of the workspace's packages out.
    pub fn is_narrowed(&self) -> bool {
        !self.cargo.package.is_empty() || !self.cargo.exclude.is_empty()
    }

    /// Whether the whole workspace is analysed, so that a package without a report is gone.
    pub fn is_whole(&self, loaded: &Loaded) -> bool {
        !self.is_narrowed() && loaded.target_dir.is_some()
    }

    pub fn load(&self, depth: Depth) -> Result<Loaded, Failure> {
        let Some(locator) = &self.reports else { return self.solve(self.graph()?) };
        Ok(Loaded { analysis: store::load(locator, depth)?, root: self.dir.clone(), target_dir: None, sources: None })
    }

    /// The project, with what `policy` bans among its targets.
    pub fn judged_by(mut self, policy: Option<&Policy>) -> Project {
        self.targets.extend(policy.into_iter().flat_map(Policy::targets));
        self
    }

    /// Every scan traces what the project's policy bans, so that a gate after it need not link again.
    /// A verb that applies the policy reports its faults, and a pipe can be read only once.
    pub fn all_targets(&self) -> Vec<String> {
        let policy = self.policy_path(None).filter(|path| path.is_file()).and_then(|path| load_policy(&path).ok());
        policy.iter().flat_map(Policy::targets).chain(self.targets.iter().cloned()).collect()
    }

    pub fn graph(&self) -> Result<frontend::Built, Failure> {
        if let Some(pin) = self.config.unmet_engine_pin() {
            return Err(Failure::message(format!(
                "the config pins release {pin}, and this is {}",
                candor_core::VERSION
            )));
        }
        let Some(path) = &self.graph else {
            let (targets, listener) = (self.all_targets(), self.listener.as_ref());
            // A listed build may have features of the packages that `-p` leaves out.
            let flags = match self.build.as_ref().is_some_and(|build| build.is_listed) && self.is_narrowed() {
                true => features::of_selection(&self.cargo, &Launch { dir: self.dir.clone(), ..Launch::default() }),
                false => Ok(self.cargo.clone()),
            };
            let flags = flags.map_err(Failure::Message)?;
            let built = frontend::scan(&self.dir, &flags, &self.config, targets, None, listener);
            return built.map_err(|failure| self.naming_build(failure));
        };
        let graph = CallGraph::from_json(&store::read(path)?)
            .map_err(|error| Failure::message(format!("{}: {error}", path.display())))?;
        Ok(frontend::Built {
            graph,
            traces: Traces::default(),
            root: self.dir.clone(),
            target_dir: None,
            sources: None,
        })
    }

    /// Says which build a failure to compile is of, since plain cargo may well succeed.
    pub fn naming_build(&self, mut failure: Failure) -> Failure {
        if let (Failure::Build(text) | Failure::Compile(text), Some(build)) = (&mut failure, &self.build) {
            *text = format!("{}\nnote: this is the build `{}`", text.trim_end(), build.name);
        }
        failure
    }

    pub fn solve(&self, built: frontend::Built) -> Result<Loaded, Failure> {
        let frontend::Built { graph, traces, root, target_dir, sources } = built;
        let config = self.config_path.as_deref().map(portable_name).unwrap_or_default();
        let partners = Partners { config, hosts: self.config.net_partners.clone() };
        let analysis = Analysis::solve_with(store::chain(graph, &self.config.deps)?, partners).with_traces(traces);
        Ok(Loaded { analysis, root, target_dir, sources })
    }

    /// The policy that the flag, the variable or the config names.
    pub fn named_policy(&self, flag: Option<&Path>) -> Result<Option<Policy>, Failure> {
        flag.or(self.config.policy.as_deref()).map(load_policy).transpose()
    }

    /// The named policy's file, or else the project's own.
    pub fn policy_path(&self, flag: Option<&Path>) -> Option<PathBuf> {
        let named = flag.or(self.config.policy.as_deref()).map(Path::to_path_buf);
        named.or_else(|| store::find_above(&self.dir, DEFAULT_POLICY).map(|path| tidy(&path)))
    }

    /// The named policy, or else the project's own.
    pub fn any_policy(&self, flag: Option<&Path>) -> Result<Option<Policy>, Failure> {
        self.policy_path(flag).as_deref().map(load_policy).transpose()
    }

    pub fn policy(&self, flag: Option<&Path>) -> Result<Policy, Failure> {
        self.any_policy(flag)?.ok_or_else(no_policy)
    }

    /// Where the baseline is, or should go. Each listed build has its own, under its name, so that their
    /// order does not matter.
    pub fn baseline_locator(&self, flag: Option<&Path>, root: &Path) -> PathBuf {
        let shared = self.shared_locator(flag, root);
        match self.build.iter().chain(&self.others).find(|build| build.is_listed) {
            Some(build) => store::of_build(&shared, &build.name),
            None => shared,
        }
    }

    /// The same for a question, which may also be about reports that were made without a list of builds.
    pub fn compared_locator(&self, flag: Option<&Path>, root: &Path) -> PathBuf {
        let (own, shared) = (self.baseline_locator(flag, root), self.shared_locator(flag, root));
        if !has_reports(&own) && has_reports(&shared) { shared } else { own }
    }

    /// Fails unless a listed build has a baseline of its own.
    pub fn require_baseline(&self, flag: Option<&Path>, root: &Path) -> Result<(), Failure> {
        let locator = self.baseline_locator(flag, root);
        match &self.build {
            Some(build) if !has_reports(&locator) => Err(Failure::message(format!(
                "the build `{}` has no baseline at {}: record one for each build with `cargo candor snapshot`, or compare with a revision by `--against`",
                build.name,
                locator.display()
            ))),
            _ => Ok(()),
        }
    }

    fn shared_locator(&self, flag: Option<&Path>, root: &Path) -> PathBuf {
        flag.or(self.config.baseline.as_deref()).map_or_else(|| tidy(&root.join(DEFAULT_BASELINE)), Path::to_path_buf)
    }

    /// The same gate, also holding the code to the modes that the settings turn on.
    pub fn with_modes<'a>(&'a self, gate: Gate<'a>) -> Gate<'a> {
        Gate { strict: self.config.strict.as_ref(), no_ambient: self.config.no_ambient.as_ref(), ..gate }
    }

    pub fn has_modes(&self) -> bool {
        self.config.strict.is_some() || self.config.no_ambient.is_some()
    }

    /// A gate with the project's switches, and nothing yet to hold a program to.
    pub fn gate<'a>(&self) -> Gate<'a> {
        Gate {
            allow_unmatched: self.config.allow_unmatched,
            unknown_ratchet: self.config.unknown_ratchet,
            noted_gains: self.config.noted_gains,
            ..Gate::default()
        }
    }
}

pub fn has_reports(locator: &Path) -> bool {
    store::locate(locator).is_ok_and(|(_, reports)| !reports.is_empty())
}

pub fn no_policy() -> Failure {
    Failure::message(format!(
        "there is no policy: `cargo candor init` infers one; or write rules such as `deny Net Unknown domain` in {DEFAULT_POLICY}, or name a file"
    ))
}

/// Loads the baseline of `packages`, or with none the whole of it. The guard asks what a pure function called.
pub fn load_baseline(locator: &Path, packages: &[&str]) -> Result<Analysis, Failure> {
    store::load_packages(locator, Depth::CallGraph, packages).map_err(|error| match error {
        LoadError::NoReport { refusal: None, .. } => Failure::message(format!(
            "there is no baseline at {}: record one with `cargo candor snapshot`, or compare with a revision by `--against`",
            locator.display()
        )),
        other => other.into(),
    })
}

/// Reads a policy with the aliases of the config above it.
pub fn draft_policy(path: &Path) -> Result<Draft, Failure> {
    let text = store::read_settings(path)?;
    let config_path = config_path(&crate::files::resolve(path));
    let config = config_path.as_deref().map(store::load_config).transpose()?.unwrap_or_default();
    let mut draft = Draft::parse(&text, &config.aliases);
    draft.policy.source = path.display().to_string();
    draft.policy.aliases_source = config_path.as_deref().map(portable_name).unwrap_or_default();
    Ok(draft)
}

pub fn load_policy(path: &Path) -> Result<Policy, Failure> {
    let policy = draft_policy(path)?.into_policy();
    policy.map_err(|error| Failure::Lines { file: path.display().to_string(), errors: error.errors })
}
