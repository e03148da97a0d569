//! `watch`: the change in effects and the policy's verdict, after every save.
//!
//! It polls the frontend's record of the build's inputs. That covers exactly what an answer
//! depends on, path dependencies and included files too, and works on any file system.

use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use candor_core::compare::Comparison;

use crate::args::Cargo;
use crate::failure::Failure;
use crate::judging::{judge, policy_gate};
use crate::live::{self, Held};
use crate::output::{self, Ink, Page};
use crate::project::{self, Project};
use crate::render::{self, Judged, Render};

const POLL: Duration = Duration::from_millis(100);
/// Editors and formatters write in several steps.
const SETTLE: Duration = Duration::from_millis(50);
/// A failure may have a cause outside the files watched, such as a download, so it is retried.
const RETRY: Duration = Duration::from_secs(5);
/// Waits are at least this many times as long as the work that they repeat.
const IDLE_SHARE: u32 = 20;

struct Watch<'a> {
    policy: Option<&'a Path>,
    root: PathBuf,
    /// The last state that compiled.
    last: Option<Held>,
}

pub fn run(cargo: &Cargo, policy: Option<&Path>, limit: Option<usize>) -> Result<(), Failure> {
    let root = live::workspace_root(&Project::of_cargo(cargo.clone(), None)?.dir)?;
    let mut watch = Watch { policy, root, last: None };
    output::note("watching for changes; Ctrl-C stops");
    // The files that the failure on the screen came from.
    let mut failed = None;
    loop {
        let (files, started, mut page) = (watch.files(), Instant::now(), Page::new(limit));
        let loaded = Project::of_cargo(cargo.clone(), None).and_then(|project| {
            let named = project.any_policy(policy).ok().flatten();
            let mut held = Held::load(project.judged_by(named.as_ref()))?;
            held.load_other_builds().map(|()| held)
        });
        let retry = Instant::now() + RETRY.max(started.elapsed() * IDLE_SHARE);
        let rules = |held: &Held| live::fingerprint(held.project.policy_path(policy));
        let judged_by = loaded.as_ref().ok().filter(|held| held.is_current()).map(rules);
        match loaded {
            Ok(held) => {
                watch.describe(&mut page, &held);
                (watch.last, failed) = (Some(held), None);
            }
            Err(_) if failed == Some(files) => {}
            Err(failure) => {
                failure.print();
                page.line(Ink::Bad.on(live::failed_receipt(&failure)));
                failed = Some(files);
            }
        }
        page.gap();
        if !page.print_if_read() {
            return Ok(());
        }
        match watch.last.as_ref().zip(judged_by) {
            Some((held, judged_by)) => wait(|| !held.is_current() || rules(held) != judged_by),
            None => wait(|| watch.files() != files || Instant::now() > retry),
        }
    }
}

fn wait(has_changed: impl Fn() -> bool) {
    let mut started = Instant::now();
    while !has_changed() {
        sleep(POLL.max(started.elapsed() * IDLE_SHARE));
        started = Instant::now();
    }
    sleep(SETTLE);
}

impl Watch<'_> {
    /// A hash of the files that may mend a build.
    fn files(&self) -> u64 {
        let known = self
            .last
            .iter()
            .flat_map(Held::builds)
            .flat_map(|held| &held.loaded.sources)
            .flat_map(|sources| &sources.files);
        let outside = known.filter(|file| !file.starts_with(&self.root) || file.extension().is_none_or(|e| e != "rs"));
        let settings = project::config_path(&self.root).into_iter().chain([self.root.join(project::DEFAULT_RULES)]);
        live::fingerprint(live::rust_files(&self.root).chain(outside.cloned()).chain(settings))
    }

    fn describe(&self, page: &mut Page, held: &Held) {
        if let Some(last) = &self.last {
            Comparison::new(&held.loaded.analysis, &last.loaded.analysis).diff().render(page);
            page.gap();
        }
        if let Err(failure) = self.judge(page, held) {
            failure.print();
            page.line(format!("{}: the policy cannot be applied.", Ink::Doubt.on("Could not judge")));
        }
        page.line(Ink::Strong.on(held.receipt()));
    }

    fn judge(&self, page: &mut Page, held: &Held) -> Result<(), Failure> {
        let policy = held.project.any_policy(self.policy)?;
        let Some(gate) = policy_gate(held, policy.as_ref()) else {
            page.line(Ink::Faint.on("There is no policy; `cargo candor init` writes one."));
            return Ok(());
        };
        let verdict = &judge(held, gate)?;
        let judged = Judged { gate, verdict, loaded: &held.loaded };
        render::verdict::warnings(&judged).print_aside();
        render::verdict::text(page, &judged);
        Ok(())
    }
}
