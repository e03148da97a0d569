//! Splits a scan into builds, so that each program gets the features that it has when it is built alone.
//!
//! Cargo gives a package every feature that any selected member asks for. A test helper's `mock`
//! would so replace the code that ships. Members whose features agree still share one build.

use std::collections::BTreeSet;
use std::path::PathBuf;

use cargo_metadata::{DependencyKind, Package, PackageId, TargetKind};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::config::read_toml;
use super::lockfile::Lockfile;
use super::project::Project;
use super::tree::{Side, Tree};
use crate::build::toolchain::Toolchain;
use crate::error::Error;
use crate::options::Options;

/// Past this many builds for libraries alone, they need only agree on the features of path packages.
/// Those of fetched packages are up to a library's users in any case.
const MAX_LIBRARY_BUILDS: usize = 4;

const PROGRAMS: [TargetKind; 3] = [TargetKind::Bin, TargetKind::CDyLib, TargetKind::StaticLib];

#[derive(Serialize, Deserialize)]
pub struct Plan {
    parts: Vec<Part>,
    /// Whether the selection is also built all at once, as it was given.
    whole: bool,
}

/// What one run of cargo is given in place of the user's packages and features.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Part {
    packages: BTreeSet<String>,
    features: BTreeSet<String>,
}

/// A member that is built for its own sake, with what it gets alone.
struct Root {
    part: Part,
    tree: Tree,
    is_program: bool,
}

struct Planner<'a> {
    options: &'a Options,
    toolchain: &'a Toolchain,
    lockfile: Lockfile,
    selected: Vec<&'a Package>,
}

impl Plan {
    pub fn new(options: &Options, project: &Project, toolchain: &Toolchain) -> Result<Self, Error> {
        let members = &project.metadata.packages;
        let mut dependencies = members.iter().flat_map(|member| &member.dependencies);
        let adds_features = options.all_targets && dependencies.any(|it| it.kind == DependencyKind::Development);
        let at_once = Self { parts: Vec::new(), whole: true };
        if members.len() == 1 && options.packages.len() <= 1 && !adds_features {
            return Ok(at_once);
        }
        let all = Tree::read(options, toolchain)?;
        let selected = members.iter().filter(|member| all.roots.iter().any(|root| root.is(member))).collect();
        let planner = Planner { options, toolchain, lockfile: Lockfile::read(&project.lockfile()), selected };
        let roots = planner.roots(project)?;
        if !adds_features && roots.iter().all(|root| root.tree.agrees_with(&all)) {
            return Ok(at_once);
        }
        // Tests, the features of a library that is no root, and a package that is no member are in no part.
        let whole = options.all_targets || options.all_features || planner.selected.len() < all.roots.len();
        Ok(Self { parts: planner.parts(roots)?, whole })
    }

    pub fn builds(&self, options: &Options) -> Vec<Options> {
        let parts = self.parts.iter().map(|part| part.options(options));
        parts.chain(self.whole.then(|| options.clone())).collect()
    }
}

impl Part {
    fn of(roots: &[Root]) -> Self {
        Self {
            packages: roots.iter().flat_map(|root| root.part.packages.clone()).collect(),
            features: roots.iter().flat_map(|root| root.part.features.clone()).collect(),
        }
    }

    fn options(&self, options: &Options) -> Options {
        Options {
            packages: self.packages.iter().cloned().collect(),
            features: self.features.iter().cloned().collect(),
            workspace: false,
            exclude: Vec::new(),
            all_targets: false,
            ..options.clone()
        }
    }
}

impl Planner<'_> {
    /// The programs, and then the libraries that are part of none.
    fn roots(&self, project: &Project) -> Result<Vec<Root>, Error> {
        let (programs, libraries): (Vec<&Package>, Vec<_>) = self.selected.iter().partition(|it| is_program(it));
        let mut roots = programs.par_iter().map(|it| self.root(it)).collect::<Result<Vec<_>, _>>()?;
        let is_named = !self.options.workspace && !self.options.packages.is_empty();
        let defaults = default_members(project, &self.selected);
        let is_default = |member: &Package| defaults.contains(&&member.id);
        // A library that is published, or that plain `cargo build` is for, does not exist for an example's sake.
        let is_lesser = |program: &Package, library: &Package| {
            (is_default(library) && !is_default(program)) || (is_published(library) && !is_published(program))
        };
        let is_covered = |library: &Package| {
            let mut users = programs.iter().zip(&roots).filter(|(_, root)| root.tree.has(library, Side::Target));
            !is_named && users.any(|(program, root)| is_built(program, &root.tree) && !is_lesser(program, library))
        };
        let alone = libraries.par_iter().filter(|it| !is_covered(it)).map(|it| self.root(it));
        roots.extend(alone.collect::<Result<Vec<_>, _>>()?);
        Ok(roots)
    }

    fn root(&self, member: &Package) -> Result<Root, Error> {
        let mut part = self.part(&[member]);
        let mut tree = self.tree(&part)?;
        // Cargo turns a feature on only in a selected package, so those that the user named one for come along.
        let comes_along = |other: &&Package| {
            other.id != member.id
                && self.features().any(|feature| has_feature(other, feature))
                && (tree.has(other, Side::Target) || tree.has(other, Side::Host))
        };
        let members: Vec<_> = self.selected.iter().copied().filter(comes_along).chain([member]).collect();
        if members.len() > 1 {
            part = self.part(&members);
            tree = self.tree(&part)?;
        }
        Ok(Root { part, tree, is_program: is_program(member) })
    }

    fn part(&self, members: &[&Package]) -> Part {
        let spec = |member: &&Package| {
            let namesakes = self.lockfile.packages.iter().filter(|locked| locked.name == *member.name);
            if namesakes.count() == 1 { member.name.to_string() } else { member.id.repr.clone() }
        };
        // Cargo refuses a feature that no selected package has, unless it is one of the package that it starts in.
        let applies = |feature: &&str| {
            members.iter().any(|it| has_feature(it, feature))
                || !self.selected.iter().any(|it| has_feature(it, feature))
        };
        Part {
            packages: members.iter().map(spec).collect(),
            features: self.features().filter(applies).map(String::from).collect(),
        }
    }

    fn features(&self) -> impl Iterator<Item = &str> {
        self.options.features.iter().flat_map(|list| list.split([',', ' '])).filter(|feature| !feature.is_empty())
    }

    fn tree(&self, part: &Part) -> Result<Tree, Error> {
        Tree::read(&part.options(self.options), self.toolchain)
    }

    fn parts(&self, roots: Vec<Root>) -> Result<Vec<Part>, Error> {
        let (mut groups, mut libraries): (Vec<_>, Vec<_>) =
            grouped(roots).into_iter().partition(|group| group.iter().any(|root| root.is_program));
        if libraries.len() > MAX_LIBRARY_BUILDS {
            let mut roots: Vec<_> = libraries.into_iter().flatten().collect();
            roots.iter_mut().for_each(|root| root.tree.forget_fetched());
            libraries = grouped(roots);
        }
        groups.extend(libraries);
        let parts = groups.par_iter().map(|group| self.confirmed(group)).collect::<Result<Vec<_>, _>>()?;
        Ok(parts.concat())
    }

    /// Splits a group until cargo confirms it. Resolver 1 also takes features from dependencies that
    /// it does not build, such as a member's dev-dependencies, and no tree shows those.
    fn confirmed(&self, group: &[Root]) -> Result<Vec<Part>, Error> {
        let part = Part::of(group);
        if group.len() == 1 {
            return Ok(vec![part]);
        }
        let together = self.tree(&part)?;
        if group.iter().all(|root| root.tree.agrees_with(&together)) {
            return Ok(vec![part]);
        }
        let (first, second) = group.split_at(group.len() / 2);
        Ok([self.confirmed(first)?, self.confirmed(second)?].concat())
    }
}

/// Puts each root in the first group that it agrees with.
fn grouped(roots: Vec<Root>) -> Vec<Vec<Root>> {
    let mut groups: Vec<Vec<Root>> = Vec::new();
    for root in roots {
        match groups.iter_mut().find(|group| group.iter().all(|other| other.tree.agrees_with(&root.tree))) {
            Some(group) => group.push(root),
            None => groups.push(vec![root]),
        }
    }
    groups
}

/// Those that the workspace's manifest singles out. Cargo's own list depends on where it is started.
fn default_members<'a>(project: &Project, members: &[&'a Package]) -> Vec<&'a PackageId> {
    let manifest = read_toml(&project.root.join("Cargo.toml"));
    let patterns = match manifest["workspace"]["default-members"].as_array() {
        Some(listed) => listed.iter().filter_map(|pattern| pattern.as_str()).collect(),
        None => vec!["."],
    };
    let root = PathBuf::from(glob::Pattern::escape(&project.root.to_string_lossy()));
    let found = patterns.into_iter().flat_map(|it| glob::glob(&root.join(it).join("Cargo.toml").to_string_lossy()));
    let manifests: Vec<_> = found.flatten().flatten().collect();
    let members = members.iter().filter(|member| manifests.iter().any(|file| *file == member.manifest_path));
    members.map(|member| &member.id).collect()
}

pub fn is_published(member: &Package) -> bool {
    member.publish.as_ref().is_none_or(|registries| !registries.is_empty())
}

/// Cargo passes over a binary that lacks its `required-features`, and then over its dependencies too.
fn is_built(program: &Package, tree: &Tree) -> bool {
    let mut targets = program.targets.iter().filter(|target| target.kind.iter().any(|kind| PROGRAMS.contains(kind)));
    targets.any(|target| target.required_features.iter().all(|feature| tree.enables(program, feature)))
}

fn is_program(member: &Package) -> bool {
    member.targets.iter().flat_map(|target| &target.kind).any(|kind| PROGRAMS.contains(kind))
}

/// Whether `--features` means this member by `name`, `member/name` or `dependency/name`.
fn has_feature(member: &Package, feature: &str) -> bool {
    let Some((owner, name)) = feature.split_once('/') else { return member.features.contains_key(feature) };
    let owner = owner.trim_end_matches('?');
    member.dependencies.iter().any(|it| it.rename.as_ref().unwrap_or(&it.name) == owner)
        || (member.name == owner && member.features.contains_key(name))
}
