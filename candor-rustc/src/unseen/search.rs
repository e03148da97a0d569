//! The search for code that was left out, package by package.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use candor_core::Unseen;
use cargo_metadata::cargo_platform::{Cfg, CfgExpr};

use super::condition::feature;
use super::crates::{self, Member, Platforms};
use super::files::Files;
use super::outline::Kind;
use super::walk::{Crate, KnownFlags, Macros, Walk};
use crate::build::cargo::project::Project;
use crate::error::Error;
use crate::options::Options;
use crate::read::with_deep_stack;
use crate::unit::{Invocation, Unit};

pub struct Search<'a> {
    workspace: &'a Path,
    members: BTreeMap<String, Member>,
}

pub struct Found {
    pub unseen: Vec<Unseen>,
    /// The files that it depends on and the compiler did not read, some of which may be missing.
    pub inputs: Vec<PathBuf>,
}

impl<'a> Search<'a> {
    pub fn new(units: &[Unit], project: &'a Project, options: &Options) -> Self {
        // A copy is only compared with.
        let members = if options.launch.is_some() { BTreeMap::new() } else { crates::members(units, project, options) };
        Self { workspace: &project.root, members }
    }

    /// Searches while `work` runs.
    pub fn beside<T>(&self, work: impl FnOnce() -> Result<T, Error>) -> Result<(T, Found), Error> {
        std::thread::scope(|scope| {
            let searching = scope.spawn(|| with_deep_stack(|| self.run())?);
            let done = work();
            let found = searching.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            Ok((done?, found?))
        })
    }

    fn run(&self) -> Result<Found, Error> {
        let _span = tracing::info_span!("find unseen code").entered();
        let (mut platforms, mut unseen, mut inputs) = (Platforms::default(), Vec::new(), Vec::new());
        for (name, member) in &self.members {
            let mut files = Files::default();
            let is_whole = member.crates.values().all(|it| !it.invocations.is_empty());
            if is_whole && !member.sources.iter().any(|path| files.open(path).is_some_and(|it| it.has_conditions)) {
                continue;
            }
            unseen.extend(self.package(name, member, &mut files, &mut platforms)?);
            inputs.extend(files.into_paths().filter(|path| !member.sources.contains(path)));
        }
        // A macro may place its arguments more than once.
        unseen.sort_by(|a, b| a.identity().cmp(&b.identity()));
        unseen.dedup_by(|a, b| a.identity() == b.identity());
        Ok(Found { unseen, inputs })
    }

    fn package(
        &self,
        name: &str,
        member: &Member,
        files: &mut Files,
        platforms: &mut Platforms,
    ) -> Result<Vec<Unseen>, Error> {
        let mut settings = Vec::new();
        for compilations in member.crates.values() {
            let each = compilations.invocations.iter().map(|invocation| platforms.settings(invocation));
            settings.push(each.collect::<Result<Vec<_>, _>>()?);
        }
        // A binary that was left out would get what its package's other crates got.
        let shared: Vec<Cfg> = match (settings.iter().flatten().next(), self.any_invocation()) {
            (Some(set), _) => set.clone(),
            (None, Some(invocation)) => platforms.of(invocation)?.into(),
            (None, None) => Vec::new(),
        };
        // A macro may be used in a file that is met before the one that defines it.
        let mut conditional = Macros::new();
        let mut known = vec![KnownFlags::default(); settings.len()];
        loop {
            let (mut defined, mut unseen) = (Macros::new(), Vec::new());
            for (((root, compilations), compiled), flags) in member.crates.iter().zip(&settings).zip(&mut known) {
                let required: Vec<_> = compilations.required_features.iter().filter_map(|name| feature(name)).collect();
                let mut base = compiled.first().unwrap_or(&shared).clone();
                // Another program's build of the package may have them, although this one's did not.
                if required.iter().all(|cfg| base.contains(cfg)) {
                    base.retain(|cfg| !required.contains(cfg));
                }
                let krate = Crate {
                    package: name,
                    binary: &compilations.binary,
                    root,
                    compiled,
                    base: &base,
                    required: &CfgExpr::All(required.into_iter().map(CfgExpr::Value).collect()),
                    features: &member.features,
                };
                let (workspace, conditional, defined) = (self.workspace, &conditional, &mut defined);
                unseen.extend(
                    Walk {
                        krate,
                        workspace,
                        files,
                        conditional,
                        defined,
                        flags,
                        found: Vec::new(),
                        expanded: BTreeSet::new(),
                    }
                    .run(),
                );
            }
            let depends_on_build = |kind: &Kind| match kind {
                Kind::Call(other) | Kind::Test(other) => conditional.contains_key(other),
                _ => matches!(kind, Kind::When(_)),
            };
            defined.retain(|name, all| {
                !conditional.contains_key(name) && all.values().any(|definition| definition.any(&depends_on_build))
            });
            if defined.is_empty() {
                return Ok(unseen);
            }
            conditional.extend(defined);
        }
    }

    fn any_invocation(&self) -> Option<&Invocation> {
        self.members.values().flat_map(|member| member.crates.values()).flat_map(|it| &it.invocations).next()
    }
}
