//! Spells what `env!` put into a destination as `$NAME`, so that no output has a secret or differs by machine.
//!
//! The compiler leaves only the text, so a value is found by looking for it.

use std::path::PathBuf;

use candor_core::{GraphBuilder, spell_variable};
use rustc_hash::FxHashMap;

use crate::link::ids::Location;
use crate::unit::Unit;

/// The variables that name a package's folders.
const FOLDERS: [&str; 2] = ["CARGO_MANIFEST_DIR", "OUT_DIR"];

/// The starts of the variables that only repeat the manifest.
const FROM_MANIFEST: [&str; 3] = ["CARGO_PKG_", "CARGO_CRATE_NAME", "CARGO_BIN_NAME"];

/// A shorter value, such as `1`, is in many words by chance.
const TELLING_LENGTH: usize = 4;

struct Folder<'t> {
    path: &'t str,
    /// As `$OUT_DIR(shop)`.
    spelling: String,
    /// A path that is written out stays as it is, even if the checkout happens to lie there.
    is_read: bool,
}

pub struct Variables<'t> {
    units: &'t [Unit],
    sources: Option<&'t FxHashMap<PathBuf, String>>,
    folders: Vec<Folder<'t>>,
    /// Names and values, the longest value first.
    values: Vec<(&'t str, &'t str)>,
}

/// Whether a destination may hold a value that must not be shown.
pub fn reads_variables(units: &[Unit]) -> bool {
    units.iter().flat_map(read_by).any(|(_, value)| value.is_some())
}

/// Each variable that a crate reads and that must not be shown, with its value if it was set.
fn read_by(unit: &Unit) -> impl Iterator<Item = (&str, Option<&str>)> {
    let is_concealed = |name: &&str| !FOLDERS.contains(name) && !FROM_MANIFEST.iter().any(|it| name.starts_with(it));
    let names = unit.facts.variables_read.iter().map(String::as_str).filter(is_concealed);
    names.map(|name| (name, unit.facts.invocation.variable(name)))
}

impl<'t> Variables<'t> {
    pub fn new(units: &'t [Unit], sources: Option<&'t FxHashMap<PathBuf, String>>, out: &mut GraphBuilder) -> Self {
        let mut variables = Self { units, sources, folders: Vec::new(), values: Vec::new() };
        for (facts, name) in units.iter().flat_map(|unit| FOLDERS.map(|name| (&unit.facts, name))) {
            variables.folders.extend(facts.invocation.variable(name).map(|path| Folder {
                path,
                spelling: format!("${name}({})", facts.invocation.package()),
                is_read: facts.variables_read.iter().any(|read| read == name),
            }));
        }
        for (name, value) in units.iter().flat_map(read_by) {
            out.add_variable(name, value.map(|value| variables.portable(value, |_| true)).as_deref());
            variables.values.extend(value.filter(|value| !value.is_empty()).map(|value| (name, value)));
        }
        variables.values.sort_by_key(|&(name, value)| (std::cmp::Reverse(value.len()), name, value));
        variables.values.dedup();
        variables
    }

    /// A destination as it is judged. `out` is told how to show it at the site that it is given next.
    pub fn destination(&self, text: &str, at: Location<'t>, out: &mut GraphBuilder) -> String {
        let text = self.portable(text, |folder| folder.is_read);
        let mut found: Vec<_> = self.values.iter().filter(|(_, value)| text.contains(value)).collect();
        if found.is_empty() {
            return text;
        }
        // Of two variables with one value, the site's own line says which is meant.
        let line = self.line(at).unwrap_or_default();
        let is_named = |name: &str| line.contains(&format!("\"{name}\""));
        found.sort_by_key(|(name, value)| (std::cmp::Reverse(value.len()), !is_named(name)));
        let (mut real, mut spelt, mut done) = (String::new(), String::new(), 0);
        while let Some(letter) = text[done..].chars().next() {
            let (before, rest) = text.split_at(done);
            let is_here = |(name, value): &&&(&str, &str)| {
                rest.strip_prefix(value).is_some_and(|after| is_named(name) || self.is_read(before, value, after))
            };
            if let Some((name, value)) = found.iter().find(is_here) {
                done += value.len();
                real += &self.portable(value, |_| true);
                spelt += &spell_variable(name, &text[done..]);
            } else {
                done += letter.len_utf8();
                real.push(letter);
                spelt.push(letter);
            }
        }
        out.conceal(&real, (spelt != real).then_some(&spelt));
        real
    }

    /// Whether a value that stands between these texts came from its variable, and was not written out.
    fn is_read(&self, before: &str, value: &str, after: &str) -> bool {
        let (previous, next) = (before.chars().next_back(), after.chars().next());
        if value.len() < TELLING_LENGTH && previous.into_iter().chain(next).any(char::is_alphanumeric) {
            return false;
        }
        // A literal goes on as the destination does, or ends there, or has a placeholder.
        let is_written = |source: &String| {
            source.match_indices(value).any(|(at, _)| {
                let (left, right) = (source[..at].chars().next_back(), source[at + value.len()..].chars().next());
                let fits =
                    |own: Option<char>, other, ends: &str| own.is_some_and(|it| own == other || ends.contains(it));
                fits(left, previous, "\"}") && fits(right, next, "\"{")
            })
        };
        !self.sources.into_iter().flat_map(|sources| sources.values()).any(is_written)
    }

    fn line(&self, at: Location<'t>) -> Option<&'t str> {
        let file = self.units[at.unit.0].facts.invocation.directory.join(at.file);
        self.sources?.get(&file)?.lines().nth(at.line.checked_sub(1)? as usize)
    }

    /// The text with the innermost of the `wanted` folders spelt as `$VARIABLE(package)`.
    fn portable(&self, text: &str, wanted: impl Fn(&Folder<'t>) -> bool) -> String {
        let spelt = |folder: &Folder<'t>| {
            let (before, after) = text.split_once(folder.path)?;
            let is_whole =
                !before.ends_with(char::is_alphanumeric) && (after.is_empty() || after.starts_with(['/', '\\']));
            is_whole.then(|| (after.len(), format!("{before}{}{after}", folder.spelling)))
        };
        self.folders.iter().filter(|it| wanted(it)).filter_map(spelt).min().map_or_else(|| text.into(), |it| it.1)
    }
}
