//! The one place that calls the Rust frontend.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use candor_core::config::Config;
use candor_core::supply::{Stage, Survey};
use candor_core::{CallGraph, Traces, mask_secrets};
use candor_rustc::{Details, Options};
pub use candor_rustc::{Freshness, Inventory, Launch, Progress, Subject, VetOptions, end_children, run_if_wrapper};
use indicatif::{ProgressBar, ProgressStyle};

use crate::args::Cargo;
use crate::failure::Failure;
use crate::output;

/// A scan that ends sooner shows no bar, which would only flicker.
const BAR_DELAY: Duration = Duration::from_millis(300);
const BAR_TEMPLATE: &str = "{prefix:>12.cyan.bold} [{bar:25}] {pos}/{len} {wide_msg}";

pub struct Built {
    pub graph: CallGraph,
    pub traces: Traces,
    /// The directory that the graph's files start at.
    pub root: PathBuf,
    pub target_dir: Option<PathBuf>,
    pub sources: Option<Sources>,
}

/// The Rust source that a graph was built from.
#[derive(Default)]
pub struct Sources {
    pub files: Vec<PathBuf>,
    pub digest: String,
    pub freshness: Freshness,
    pub inventory: Inventory,
}

/// Hears of a scan's progress, in place of the bar.
pub type Listener = Arc<dyn Fn(Progress<'_>) + Send + Sync>;

/// Scans with cargo running in `dir`. A copy of the project comes with the target directory to build
/// in, and the way to start cargo.
pub fn scan(
    dir: &Path,
    cargo: &Cargo,
    config: &Config,
    targets: Vec<String>,
    copy: Option<(&Path, &Launch)>,
    listener: Option<&Listener>,
) -> Result<Built, Failure> {
    let cargo = cargo.clone();
    let options = Options {
        dir: dir.into(),
        manifest_path: cargo.manifest_path,
        packages: cargo.package,
        workspace: cargo.workspace,
        exclude: cargo.exclude,
        features: cargo.features,
        all_features: cargo.all_features,
        no_default_features: cargo.no_default_features,
        target: cargo.target,
        all_targets: cargo.all_targets,
        profile: cargo.profile,
        locked: cargo.locked,
        offline: cargo.offline,
        rules: config.rules.clone(),
        details: Details { capabilities: config.strict.is_some(), flows: config.taint, instances: config.instances },
        paranoid: config.paranoid,
        libraries: config.libraries.clone(),
        targets,
        target_dir: copy.map(|(target_dir, _)| target_dir.into()),
        launch: copy.map(|(_, launch)| launch.clone()),
    };
    let scan = with_progress(listener, |progress| match candor_rustc::scan(&options, progress) {
        // The advice is about the user's own files.
        Err(candor_rustc::Error::Build { output, .. }) if copy.is_some() => {
            Err(candor_rustc::Error::Build { output, advice: String::new() })
        }
        other => other,
    })?;
    scan.warnings.iter().for_each(output::warning);
    let sources = Some(Sources {
        files: scan.sources,
        digest: scan.digest,
        freshness: scan.freshness,
        inventory: scan.inventory,
    });
    Ok(Built { graph: scan.graph, traces: scan.traces, root: scan.root, target_dir: Some(scan.target_dir), sources })
}

/// Analyses the build scripts and macros that are `wanted`, given their package and one that they are made from.
pub fn stages(inventory: &Inventory, wanted: impl Fn(&str, &str) -> bool) -> Result<Vec<Stage>, Failure> {
    with_progress(None, |progress| inventory.stages(wanted, progress))
}

pub fn vet(subject: &Subject, options: &VetOptions) -> Result<Survey, Failure> {
    with_progress(None, |progress| candor_rustc::vet(subject, options, progress))
}

fn with_progress<T>(
    listener: Option<&Listener>,
    work: impl FnOnce(&mut dyn FnMut(Progress<'_>)) -> Result<T, candor_rustc::Error>,
) -> Result<T, Failure> {
    candor_rustc::end_children_on_interrupt();
    let (started, mut bar) = (Instant::now(), None);
    let result = work(&mut |progress| {
        if let Some(listener) = listener {
            listener(progress);
        } else if started.elapsed() > BAR_DELAY {
            show(bar.get_or_insert_with(new_bar), progress);
        }
    });
    bar.inspect(ProgressBar::finish_and_clear);
    result.map_err(|error| match error {
        candor_rustc::Error::Build { .. } => Failure::Compile(error.to_string().split_inclusive('\n').map(mask_secrets).collect()),
        candor_rustc::Error::Subject(why) => Failure::Message(why),
        candor_rustc::Error::NoSandbox(_) => Failure::Message(format!(
            "{error}\nCompiling a crate runs its build scripts and macros. To let them do all that you can, pass --no-sandbox"
        )),
        _ => Failure::Build(error.to_string()),
    })
}

/// The bar draws only if standard error is a terminal.
fn new_bar() -> ProgressBar {
    let style = ProgressStyle::with_template(BAR_TEMPLATE).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(0).with_style(style.progress_chars("=> "));
    // Updates are rate-limited, so without a tick the last of a burst would never be drawn.
    bar.enable_steady_tick(BAR_DELAY);
    bar
}

fn show(bar: &ProgressBar, progress: Progress<'_>) {
    match progress {
        Progress::Compiling { done, total, name } => {
            bar.set_prefix("Compiling");
            bar.set_length(total as u64);
            bar.set_position(done as u64);
            bar.set_message(name.to_owned());
        }
        Progress::Linking => {
            bar.set_prefix("Linking");
            bar.set_message("");
        }
    }
}
