//! What a crate's source declares, which is far cheaper to learn than its MIR.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Unit;
use super::resolve::same_family;
use crate::read::mir;
use crate::term::Others;

pub struct Declared<'t> {
    units: &'t [Unit],
    names: Vec<&'t str>,
    /// For each unit, a hash of each keyword with the name after it.
    hashes: Vec<OnceCell<FxHashSet<u64>>>,
}

pub const TYPES_AND_TRAITS: [&str; 4] = ["struct", "enum", "union", "trait"];

impl<'t> Declared<'t> {
    pub fn new(units: &'t [Unit]) -> Self {
        let names = units.iter().map(|unit| unit.facts.invocation.crate_name()).collect();
        Self { units, names, hashes: units.iter().map(|_| OnceCell::new()).collect() }
    }

    /// Whether a unit's source has this name after `fn`, `mod` or one of [`TYPES_AND_TRAITS`], as asked.
    pub fn has(&self, unit: usize, keywords: &[&str], name: &str) -> bool {
        let hashes = self.hashes[unit].get_or_init(|| read(&self.units[unit]));
        keywords.iter().any(|keyword| hashes.contains(&hash(keyword, name)))
    }

    fn in_family(&self, krate: &str, keywords: &[&str], name: &str) -> bool {
        (0..self.units.len()).any(|unit| same_family(self.names[unit], krate) && self.has(unit, keywords, name))
    }
}

impl Others for Declared<'_> {
    fn declares(&self, krate: &str, name: &str) -> bool {
        self.in_family(krate, &TYPES_AND_TRAITS, name)
    }

    fn passes_on(&self, krate: &str, other: &str) -> bool {
        let mut named = self.units.iter().zip(&self.names).filter(|(_, name)| **name == krate);
        let depends = named.any(|(unit, _)| unit.dependencies.iter().any(|(_, unit)| self.names[*unit] == other));
        depends && !self.in_family(krate, &["mod"], other)
    }
}

fn read(unit: &Unit) -> FxHashSet<u64> {
    let files = unit.facts.invocation.listing().map(|listing| listing.files).unwrap_or_default();
    let sources = files.iter().filter(|file| file.extension().is_some_and(|ext| ext == "rs"));
    let mut hashes = FxHashSet::default();
    for text in sources.filter_map(|file| std::fs::read_to_string(file).ok()) {
        for keyword in TYPES_AND_TRAITS.into_iter().chain(["fn", "mod"]) {
            hashes.extend(mir::declarations(&text, keyword).map(|(_, name, _)| hash(keyword, name)));
        }
    }
    hashes
}

fn hash(keyword: &str, name: &str) -> u64 {
    xxh3_64_with_seed(name.as_bytes(), xxh3_64(keyword.as_bytes()))
}
