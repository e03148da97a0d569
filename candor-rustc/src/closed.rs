//! Decides which of the workspace's libraries have no users outside it.

use std::collections::BTreeSet;

use cargo_metadata::Package;

use crate::build::cargo::plan::is_published;
use crate::build::cargo::project::Project;
use crate::error::Error;
use crate::models::Models;
use crate::options::Options;
use crate::unit::Unit;

/// Crate types that are handed to other programs as they are.
const SHIPPED: [&str; 3] = ["cdylib", "dylib", "staticlib"];

/// The closed packages, by their places in the list of packages.
pub fn closed_packages(
    units: &[Unit],
    project: &Project,
    options: &Options,
    models: &Models,
) -> Result<BTreeSet<usize>, Error> {
    let is_named = |name: &str, unit: &Unit| unit.package.is_some() && same(name, unit.facts.invocation.package());
    let exists = |name: &str| {
        project.metadata.packages.iter().any(|it| same(name, &it.name)) || units.iter().any(|it| is_named(name, it))
    };
    // An earlier revision is judged by today's config, and may not have had the package.
    if let Some(name) = options.libraries.keys().find(|name| !exists(name) && options.launch.is_none()) {
        return Err(Error::NoSuchLibrary(name.clone()));
    }
    let is_said_open = |unit: &Unit| options.libraries.iter().find(|(name, _)| is_named(name, unit)).map(|it| *it.1);
    // Few services say `publish = false`. A tool's library with as bare a manifest may well be used through git.
    let served = packages_under(units, |unit| is_binary(project, unit) && is_server(units, unit, models));
    let is_unpublished = |unit: &Unit| {
        let is_served = unit.package.is_some_and(|it| served.contains(&it));
        member(project, unit).is_some_and(|member| !is_published(member) || (is_served && is_unfit_to_publish(member)))
    };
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

/// crates.io refuses a package that lacks a description or a licence.
fn is_unfit_to_publish(member: &Package) -> bool {
    let has_licence = member.license.is_some() || member.license_file.is_some();
    member.publish.is_none() && !(member.description.is_some() && has_licence)
}

/// Whether a binary, or a member under it, depends on a web framework itself.
fn is_server(units: &[Unit], binary: &Unit, models: &Models) -> bool {
    let members = packages_under(units, |unit| std::ptr::eq(unit, binary));
    let own = units.iter().filter(|unit| !unit.is_test() && unit.package.is_some_and(|it| members.contains(&it)));
    let mut dependencies = own.flat_map(|unit| &unit.dependencies).map(|(_, other)| &units[*other]);
    dependencies.any(|other| models.routing.is_framework(other.facts.invocation.crate_name()))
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
