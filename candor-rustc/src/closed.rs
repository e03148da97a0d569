//! Decides which of the workspace's libraries have no users outside it.

use std::collections::BTreeSet;

use cargo_metadata::Package;

use crate::build::cargo::plan::is_published;
use crate::build::cargo::project::Project;
use crate::error::Error;
use crate::options::Options;
use crate::unit::Unit;

/// Crate types that are handed to other programs as they are.
const SHIPPED: [&str; 3] = ["cdylib", "dylib", "staticlib"];

/// The closed packages, by their places in the list of packages.
pub fn closed_packages(units: &[Unit], project: &Project, options: &Options) -> Result<BTreeSet<usize>, Error> {
    let is_named = |name: &str, unit: &Unit| unit.package.is_some() && same(name, unit.facts.invocation.package());
    let exists = |name: &str| {
        project.metadata.packages.iter().any(|it| same(name, &it.name)) || units.iter().any(|it| is_named(name, it))
    };
    // An earlier revision is judged by today's config, and may not have had the package.
    if let Some(name) = options.libraries.keys().find(|name| !exists(name) && options.launch.is_none()) {
        return Err(Error::NoSuchLibrary(name.clone()));
    }
    let is_said_open = |unit: &Unit| options.libraries.iter().find(|(name, _)| is_named(name, unit)).map(|it| *it.1);
    let is_unpublished = |unit: &Unit| member(project, unit).is_some_and(|member| !is_published(member));
    let has_users = |unit: &Unit| {
        let is_shipped = unit.facts.invocation.values("--crate-type").any(|kind| SHIPPED.contains(&kind));
        let is_library = unit.package.is_some() && unit.is_library();
        is_said_open(unit).map_or(is_shipped || (is_library && !is_unpublished(unit)), |open| open && is_library)
    };
    // A library's users can reach what it depends on, through a re-export or a public field.
    let (used, exposed) = (packages_under(units, |unit| is_binary(project, unit)), packages_under(units, has_users));
    let is_closed = |unit: &&Unit| match (is_said_open(unit), unit.package) {
        (Some(open), _) => !open,
        (None, package) => {
            is_unpublished(unit) && package.is_some_and(|it| used.contains(&it) && !exposed.contains(&it))
        }
    };
    Ok(units.iter().filter(is_closed).filter_map(|unit| unit.package).collect())
}

fn same(left: &str, right: &str) -> bool {
    left.replace('-', "_") == right.replace('-', "_")
}

fn member<'a>(project: &'a Project, unit: &Unit) -> Option<&'a Package> {
    let folder = unit.facts.invocation.variable("CARGO_MANIFEST_DIR").filter(|_| unit.package.is_some())?;
    project.metadata.packages.iter().find(|member| member.manifest_path.parent().is_some_and(|it| it == folder))
}

/// An example or a test only shows some of the ways to use a library.
fn is_binary(project: &Project, unit: &Unit) -> bool {
    let is_its = |target: &cargo_metadata::Target| {
        same(&target.name, unit.facts.invocation.crate_name())
            && unit.facts.sources.iter().any(|(file, _)| *file == target.src_path)
    };
    unit.facts.invocation.values("--crate-type").any(|kind| kind == "bin")
        && !unit.is_test()
        && member(project, unit).is_some_and(|member| member.targets.iter().any(|it| it.is_bin() && is_its(it)))
}

/// The workspace's packages that some units are, or depend on.
fn packages_under(units: &[Unit], is_start: impl Fn(&Unit) -> bool) -> BTreeSet<usize> {
    let mut pending: Vec<_> = (0..units.len()).filter(|unit| is_start(&units[*unit])).collect();
    let mut seen = BTreeSet::new();
    while let Some(unit) = pending.pop() {
        if seen.insert(unit) {
            pending.extend(units[unit].dependencies.iter().map(|(_, other)| *other));
        }
    }
    seen.into_iter().filter_map(|unit| units[unit].package).collect()
}
