//! The workspace's crates: those that were compiled, and those that `required-features` left out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use cargo_metadata::cargo_platform::Cfg;
use cargo_metadata::{Package, Target, TargetKind};

use super::condition::Features;
use crate::build::cargo::project::Project;
use crate::error::{At, Error};
use crate::options::Options;
use crate::unit::{Invocation, Unit, key_and_value};

/// The codegen options that set a `cfg`.
const SETTING_CFGS: [&str; 5] = ["opt-level", "debug-assertions", "panic", "target-cpu", "target-feature"];

/// A package's crates, by their root files.
#[derive(Default)]
pub struct Member {
    pub features: Features,
    pub crates: BTreeMap<PathBuf, Compilations>,
    /// The Rust files that the compiler read.
    pub sources: BTreeSet<PathBuf>,
}

#[derive(Default)]
pub struct Compilations {
    pub binary: String,
    pub required_features: Vec<String>,
    pub invocations: Vec<Invocation>,
}

/// The packages, by name.
pub fn members(units: &[Unit], project: &Project, options: &Options) -> BTreeMap<String, Member> {
    let mut members: BTreeMap<String, Member> = BTreeMap::new();
    for facts in units.iter().filter(|unit| unit.package.is_some()).map(|unit| &unit.facts) {
        let Some((root, _)) = facts.sources.first() else { continue };
        let member = members.entry(facts.invocation.package().into()).or_default();
        member.features.prefix = format!("{}/", facts.invocation.package());
        member.crates.entry(root.clone()).or_default().invocations.push(facts.invocation.clone());
        let files = facts.sources.iter().map(|(file, _)| file);
        member.sources.extend(files.filter(|file| file.extension().is_some_and(|it| it == "rs")).cloned());
    }
    for package in &project.metadata.packages {
        let member = members.entry(package.name.to_string()).or_default();
        let is_alone = project.metadata.packages.len() == 1;
        let prefix = if is_alone { String::new() } else { format!("{}/", package.name) };
        member.features = Features { prefix, defaults: default_features(package) };
        for target in package.targets.iter().filter(|target| is_program(target, options)) {
            let root = target.src_path.as_std_path();
            let is_left_out = !target.required_features.is_empty() && is_selected(&package.name, options);
            if member.crates.contains_key(root) || is_left_out {
                let compilations = member.crates.entry(root.into()).or_default();
                compilations.binary.clone_from(&target.name);
                if compilations.invocations.is_empty() {
                    compilations.required_features.clone_from(&target.required_features);
                }
            }
        }
    }
    members
}

/// Cargo ignores `required-features` on a library.
fn is_program(target: &Target, options: &Options) -> bool {
    let others = [TargetKind::Example, TargetKind::Test, TargetKind::Bench];
    target.is_bin() || options.all_targets && others.iter().any(|kind| target.kind.contains(kind))
}

fn is_selected(package: &str, options: &Options) -> bool {
    let names = |spec: &String| {
        let name = spec.rsplit(['#', '/']).find(|part| !part.starts_with(|c: char| c.is_ascii_digit()));
        let name = name.and_then(|name| name.split(['@', ':']).next()).unwrap_or(spec);
        glob::Pattern::new(name).is_ok_and(|pattern| pattern.matches(package))
    };
    match options.workspace || options.packages.is_empty() {
        true => !options.exclude.iter().any(names),
        false => options.packages.iter().any(names),
    }
}

fn default_features(package: &Package) -> BTreeSet<String> {
    let (mut pending, mut found) = (vec!["default"], BTreeSet::new());
    while let Some(name) = pending.pop() {
        if found.insert(name.to_owned()) {
            // `dep/feature` turns on an optional dependency's own feature too.
            pending.extend(package.features.get(name).into_iter().flatten().filter_map(|it| it.split('/').next()));
        }
    }
    found
}

/// What the compiler sets for each target and profile, which it is asked once for.
#[derive(Default)]
pub struct Platforms(BTreeMap<Vec<String>, Vec<Cfg>>);

impl Platforms {
    /// The settings of the target and the profile alone.
    pub fn of(&mut self, invocation: &Invocation) -> Result<&[Cfg], Error> {
        let sets_cfg = |&(name, value, _): &(&str, &str, &[String])| match name {
            "-C" => SETTING_CFGS.contains(&&*key_and_value(value).0),
            _ => ["--target", "-O"].contains(&name),
        };
        let arguments: Vec<_> = invocation.options().filter(sets_cfg).flat_map(|(.., taken)| taken).cloned().collect();
        if !self.0.contains_key(&arguments) {
            self.0.insert(arguments.clone(), print_cfg(invocation, &arguments)?);
        }
        Ok(&self.0[&arguments])
    }

    /// All the settings of one compilation.
    pub fn settings(&mut self, invocation: &Invocation) -> Result<Vec<Cfg>, Error> {
        let own = invocation.values("--cfg").chain(invocation.has("--test").then_some("test"));
        Ok(self.of(invocation)?.iter().cloned().chain(own.filter_map(|text| text.parse().ok())).collect())
    }
}

fn print_cfg(invocation: &Invocation, arguments: &[String]) -> Result<Vec<Cfg>, Error> {
    let [program, leading @ ..] = &invocation.program[..] else {
        return Err(Error::Toolchain("cargo named no compiler".into()));
    };
    let mut command = Command::new(program);
    command.args(leading).arg("--print=cfg").args(arguments);
    // Nightly compilers need this for a custom target.
    command.args(
        invocation
            .arguments
            .iter()
            .filter(|argument| argument.contains("unstable-options"))
            .map(|_| "-Zunstable-options"),
    );
    command.current_dir(&invocation.directory).envs(invocation.variables.iter().cloned()).stdin(Stdio::null());
    let output = command.output().at(Path::new(program))?;
    if !output.status.success() {
        let why = String::from_utf8_lossy(&output.stderr);
        return Err(Error::Toolchain(format!("`{program} --print=cfg` failed: {}", why.trim())));
    }
    Ok(String::from_utf8_lossy(&output.stdout).lines().filter_map(|line| line.parse().ok()).collect())
}
