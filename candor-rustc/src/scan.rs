//! The steps of a scan, in order.

use std::path::PathBuf;
use std::time::SystemTime;

use candor_core::Build;
use xxhash_rust::xxh3::Xxh3;

use crate::answer::{self, Freshness, Scan};
use crate::build::cargo::project::Project;
use crate::build::freshness::inputs::Inputs;
use crate::build::freshness::stamp::Watch;
use crate::build::replay::Replay;
use crate::build::store;
use crate::build::toolchain::Toolchain;
use crate::build::units::Loaded;
use crate::closed::closed_packages;
use crate::compile::compile_shipped;
use crate::error::{At, Error};
use crate::link::{Setting, reads_variables};
use crate::linkage::{annotated_files, link_build, source_texts};
use crate::models::Models;
use crate::options::Options;
use crate::paths;
use crate::progress::Progress;
use crate::supply::Inventory;
use crate::unit::Unit;
use crate::unseen::Search;

/// Scans a cargo project. The answer is never stale: it is reused only if the sources, manifests,
/// lockfile, rules, flags and toolchain are as they were.
///
/// As `cargo check` does, this runs the project's build scripts and procedural macros.
///
/// # Errors
///
/// If the project does not compile, or the compiler's output cannot be read with certainty.
pub fn scan(options: &Options, progress: &mut dyn FnMut(Progress<'_>)) -> Result<Scan, Error> {
    let options = &absolute(options)?;
    if let Some(scan) =
        answer::likely_target_dirs(options).iter().find_map(|target_dir| answer::fresh(options, target_dir))
    {
        return Ok(scan);
    }
    let (project, toolchain) = rayon::join(|| Project::read(options), || Toolchain::find(options));
    let (toolchain, project) = (toolchain?, project?);
    let target_dir = options.target_dir.as_ref().unwrap_or(&project.target_dir);
    let _lock = store::lock(&project.build_dir(options))?;
    // Whoever held the lock may have done the work.
    if let Some(scan) = answer::fresh(options, target_dir) {
        return Ok(scan);
    }
    let started = SystemTime::now();
    let rules = options
        .rules
        .as_ref()
        .map(|file| std::fs::read_to_string(file).at(file).map(|text| (paths::relative(file, &options.dir), text)))
        .transpose()?;
    let models = Models::new(rules.as_ref().map(|(name, text)| (name.as_str(), text.as_str())))?;
    let (built, mut loaded) = compile_shipped(options, &project, &toolchain, progress)?;
    // Reads the workspace as if nothing in it were instantiated, to hold that route to the usual answer.
    if std::env::var_os("CANDOR_WITHOUT_IR").is_some() {
        loaded.units.iter_mut().filter(|unit| unit.package.is_some()).for_each(|unit| unit.facts.modules.clear());
    }
    progress(Progress::Linking);
    let targets = &answer::targets(options, target_dir);
    let needs_texts = !targets.is_empty() || reads_variables(&loaded.units);
    let texts = needs_texts.then(|| source_texts(&loaded.units)).transpose()?;
    let setting = Setting {
        targets,
        sources: texts.as_ref(),
        packages: &loaded.packages,
        build: describe(options, &toolchain, &loaded),
        root: &project.root,
        mirror: options.launch.as_ref().and_then(|launch| launch.mirror.as_ref()?.to_str()),
        models: &models,
        annotations: &annotated_files(&loaded.units, &project.root)?,
        unmuted: std::env::var_os("CANDOR_UNMUTED").is_some(),
        details: options.details,
        paranoid: options.paranoid,
        closed: closed_packages(&loaded.units, &project, options, &models)?,
    };
    let search = Search::new(&loaded.units, &project, options);
    let (mut linked, left_out) = search.beside(|| link_build(&mut loaded.units, &setting, toolchain.is_stable()))?;
    let is_off = |path: &str| project.lacks_dependency(path.split("::").next().unwrap_or(path), &loaded.units);
    linked.traces.paths.iter_mut().for_each(|trace| trace.is_real |= is_off(&trace.path));
    linked.graph.set_unseen(left_out.unseen);
    let unused = models.rows.iter().zip(&linked.used_rows).filter(|(row, used)| row.users && !**used);
    let warnings = unused
        .map(|(row, _)| format!("{}:{}: `{}` matches nothing that the workspace reaches", row.file, row.line, row.name))
        .chain(linked.warnings)
        .collect();
    let (sources, digest) = sources(&loaded.units, options, &project);
    let mut inputs = Inputs::of(options, &project, &toolchain, &built);
    inputs.paths.extend(left_out.inputs.into_iter().map(|file| (file, Watch::Contents)));
    let replay = Replay {
        directory: project.build_dir(options),
        root: project.root.clone(),
        lockfile: project.lockfile(),
        stable: toolchain.is_stable(),
    };
    let scan = Scan {
        graph: linked.graph,
        traces: linked.traces,
        root: project.root.clone(),
        target_dir: project.target_dir.clone(),
        sources,
        digest,
        inventory: Inventory::new(&built, &project, replay),
        rescanned: true,
        freshness: Freshness(inputs.stamp(started)),
        warnings,
    };
    answer::save(options, target_dir, &scan)?;
    Ok(scan)
}

fn absolute(options: &Options) -> Result<Options, Error> {
    let full = |path: &PathBuf| std::path::absolute(path).at(path);
    let dir = if options.dir.as_os_str().is_empty() { ".".into() } else { options.dir.clone() };
    std::fs::metadata(&dir).at(&dir)?;
    Ok(Options {
        dir: full(&dir)?,
        manifest_path: options.manifest_path.as_ref().map(full).transpose()?,
        rules: options.rules.as_ref().map(full).transpose()?,
        target_dir: options.target_dir.as_ref().map(full).transpose()?,
        ..options.clone()
    })
}

fn describe(options: &Options, toolchain: &Toolchain, loaded: &Loaded) -> Build {
    let own =
        || loaded.units.iter().filter_map(|unit| Some((&loaded.packages[unit.package?].name, &unit.facts.invocation)));
    let qualified = |package: &str, feature: &str| {
        if loaded.packages.len() > 1 { format!("{package}/{feature}") } else { feature.to_owned() }
    };
    let mut features: Vec<_> = own()
        .flat_map(|(package, invocation)| {
            invocation
                .values("--cfg")
                .filter_map(|cfg| Some(qualified(package, cfg.strip_prefix("feature=")?.trim_matches('"'))))
        })
        .collect();
    features.sort();
    features.dedup();
    let target = own().find_map(|(_, invocation)| invocation.values("--target").last()).unwrap_or(toolchain.host());
    // A custom target is named by its file.
    let target = target.rsplit(['/', '\\']).next().unwrap_or(target).trim_end_matches(".json");
    Build {
        target: target.to_owned(),
        profile: options.profile_name().to_owned(),
        features,
        rustc: toolchain.release().to_owned(),
    }
}

fn sources(units: &[Unit], options: &Options, project: &Project) -> (Vec<PathBuf>, String) {
    let generated = project.build_dir(options);
    let mut all: Vec<_> =
        units.iter().flat_map(|unit| &unit.facts.sources).filter(|(file, _)| !file.starts_with(&generated)).collect();
    all.sort();
    all.dedup();
    let mut hasher = Xxh3::new();
    for (file, hash) in &all {
        hasher.update(paths::relative(file, &project.root).as_bytes());
        hasher.update(&hash.to_le_bytes());
    }
    (all.into_iter().map(|(file, _)| file.clone()).collect(), format!("{:016x}", hasher.digest()))
}
