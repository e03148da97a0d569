//! Asks `cargo tree` which features a build would give each package.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use cargo_metadata::Package;

use super::check::resolution;
use super::config;
use super::project::cargo;
use crate::build::toolchain::Toolchain;
use crate::error::{At, Error};
use crate::options::Options;

/// The width of one level of the tree.
const INDENT: usize = 4;

/// Cargo resolves features apart for what runs during the build and what is part of the program.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    Host,
    Target,
}

/// A package as cargo prints it: `name v1.0.0 (proc-macro) (/its/folder)`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label(String);

#[derive(Default)]
pub struct Tree {
    /// The packages that were selected. One that is also a build dependency is printed twice.
    pub roots: BTreeSet<Label>,
    features: BTreeMap<(Label, Side), String>,
}

impl Label {
    pub fn is(&self, package: &Package) -> bool {
        let folder = package.manifest_path.parent().map_or("", |folder| folder.as_str());
        self.0.starts_with(&format!("{} v", package.name)) && self.0.ends_with(&format!(" ({folder})"))
    }

    fn is_local(&self) -> bool {
        self.0.split(" (").skip(1).any(|place| Path::new(place).is_absolute())
    }
}

impl Tree {
    pub fn read(options: &Options, toolchain: &Toolchain) -> Result<Self, Error> {
        let mut command = cargo(options, "tree");
        command.args(resolution(options));
        command.args(["--edges=normal,build", "--charset=utf8", "--color=never", "--format=\t{f}\t{p}"]);
        // With no target, cargo prints a package that is on both sides once, with the dependencies of one side.
        let has_target = options.target.is_some()
            || std::env::var_os("CARGO_BUILD_TARGET").is_some()
            || config::tables(options).iter().any(|table| !table["build"]["target"].is_null());
        if !has_target {
            command.args(["--target", toolchain.host()]);
        }
        let output = command.output().at("cargo")?;
        if !output.status.success() {
            return Err(Error::Build {
                output: String::from_utf8_lossy(&output.stderr).trim_end().to_owned(),
                advice: "candor needs `cargo tree`, to learn which features each program gets.".into(),
            });
        }
        Ok(Self::parse(&String::from_utf8_lossy(&output.stdout)))
    }

    fn parse(text: &str) -> Self {
        let mut tree = Self::default();
        // For the last package at each depth, the side of the dependencies that are still to come.
        let mut sides: Vec<Side> = Vec::new();
        let depth = |indent: &str| indent.chars().count() / INDENT;
        for line in text.lines() {
            if let Some(indent) = line.strip_suffix("[build-dependencies]") {
                sides.truncate(depth(indent));
                sides.push(Side::Host);
            } else if let [indent, features, package] = line.splitn(3, '\t').collect::<Vec<_>>()[..] {
                let label = Label(package.trim_end_matches(" (*)").to_owned());
                sides.truncate(depth(indent));
                if sides.is_empty() {
                    tree.roots.insert(label.clone());
                }
                let inherited = sides.last().copied().unwrap_or(Side::Target);
                let side = if package.contains(" (proc-macro)") { Side::Host } else { inherited };
                sides.push(side);
                tree.features.insert((label, side), features.to_owned());
            }
        }
        tree
    }

    pub fn has(&self, package: &Package, side: Side) -> bool {
        self.features.keys().any(|(label, its_side)| *its_side == side && label.is(package))
    }

    pub fn enables(&self, package: &Package, feature: &str) -> bool {
        let mut own = self.features.iter().filter(|((label, side), _)| *side == Side::Target && label.is(package));
        own.any(|(_, features)| features.split(',').any(|it| it == feature))
    }

    /// Whether each package that both have gets the same features in both.
    pub fn agrees_with(&self, other: &Tree) -> bool {
        self.features.iter().all(|(key, features)| other.features.get(key).is_none_or(|others| others == features))
    }

    /// Leaves only the packages that lie on a path.
    pub fn forget_fetched(&mut self) {
        self.features.retain(|(label, _), _| label.is_local());
    }
}
