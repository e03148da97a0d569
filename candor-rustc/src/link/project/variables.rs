//! Spells what `env!` put into a destination as `$NAME`, so that no output has a secret or differs by machine.
//!
//! The compiler leaves only the text, so a value is found by looking for it.

use candor_core::{GraphBuilder, spell_variable};

use crate::link::ids::Location;
use crate::link::input::Setting;
use crate::unit::Unit;

/// The variables that name a package's folders.
const FOLDERS: [&str; 2] = ["CARGO_MANIFEST_DIR", OUT_DIR];
const OUT_DIR: &str = "OUT_DIR";

/// The starts of the variables that only repeat the manifest.
const FROM_MANIFEST: [&str; 3] = ["CARGO_PKG_", "CARGO_CRATE_NAME", "CARGO_BIN_NAME"];

/// A shorter value, such as `1`, is in many words by chance.
const TELLING_LENGTH: usize = 4;

/// A text that `env!` can put into a destination.
#[derive(PartialEq)]
struct Value<'t> {
    name: &'t str,
    text: &'t str,
    /// What is judged in its place, which is the same in every checkout.
    real: String,
    /// A folder is shown as it is judged: `$OUT_DIR(shop)`.
    is_folder: bool,
}

pub struct Variables<'t> {
    units: &'t [Unit],
    setting: &'t Setting<'t>,
    values: Vec<Value<'t>>,
}

/// Whether a destination may hold a value that must not be shown.
pub fn reads_variables(units: &[Unit]) -> bool {
    units.iter().flat_map(read_by).any(|(name, value)| value.is_some() && !is_from_manifest(name))
}

/// Each variable that a crate reads, but for its folders, with its value if it was set.
fn read_by(unit: &Unit) -> impl Iterator<Item = (&str, Option<&str>)> {
    let names = unit.facts.variables_read.iter().map(String::as_str).filter(|name| !FOLDERS.contains(name));
    names.map(|name| (name, unit.facts.invocation.variable(name)))
}

fn is_from_manifest(name: &str) -> bool {
    FROM_MANIFEST.iter().any(|start| name.starts_with(start))
}

impl<'t> Variables<'t> {
    pub fn new(units: &'t [Unit], setting: &'t Setting<'t>, out: &mut GraphBuilder) -> Self {
        let (mut values, mut folders) = (Vec::new(), Vec::new());
        for (facts, name) in units.iter().flat_map(|unit| FOLDERS.map(|name| (&unit.facts, name))) {
            let Some(text) = facts.invocation.variable(name) else { continue };
            let real = format!("${name}({})", facts.invocation.package());
            // A path that is written out stays as it is, even if the checkout happens to lie there.
            let is_read = facts.variables_read.iter().any(|read| read == name);
            folders.extend((is_read || name == OUT_DIR).then(|| (original(setting, text), real.clone())));
            values.extend(is_read.then_some(Value { name, text, real, is_folder: true }));
        }
        units.iter().for_each(|unit| out.add_folders(unit.facts.invocation.package()));
        for (name, text) in units.iter().flat_map(read_by) {
            let real = text.map(|text| within(&folders, original(setting, text)));
            out.add_variable(name, real.as_deref());
            if let Some((text, real)) = text.zip(real).filter(|(text, _)| !text.is_empty() && !is_from_manifest(name)) {
                values.push(Value { name, text, real, is_folder: false });
            }
        }
        values.sort_by_key(|value| (!value.is_folder, value.name, value.text));
        values.dedup();
        Self { units, setting, values }
    }

    /// A destination as it is judged. `out` is told how to show it at the site that it is given next.
    pub fn destination(&self, text: &str, at: Location<'t>, out: &mut GraphBuilder) -> String {
        let (real, spelt) = self.spell(text, at);
        out.conceal(&real, (spelt != real).then_some(&spelt));
        real
    }

    /// A text as it is judged, and as it is shown.
    pub fn spell(&self, text: &str, at: Location<'t>) -> (String, String) {
        let mut found: Vec<_> = self.values.iter().filter(|value| text.contains(value.text)).collect();
        if found.is_empty() {
            return (text.into(), text.into());
        }
        // Of two variables with one value, the site's own line says which is meant.
        let line = self.line(at).unwrap_or_default();
        let is_named = |name: &str| line.contains(&format!("\"{name}\""));
        found.sort_by_key(|value| (std::cmp::Reverse(value.text.len()), !is_named(value.name)));
        let (mut real, mut spelt, mut done) = (String::new(), String::new(), 0);
        while let Some(letter) = text[done..].chars().next() {
            let (before, rest) = text.split_at(done);
            let is_here = |value: &&&Value<'t>| match rest.strip_prefix(value.text) {
                Some(after) if value.is_folder => is_whole_folder(before, after),
                Some(after) => is_named(value.name) || self.is_read(before, value.text, after),
                None => false,
            };
            if let Some(value) = found.iter().find(is_here) {
                done += value.text.len();
                real += &value.real;
                spelt += &if value.is_folder { value.real.clone() } else { spell_variable(value.name, &text[done..]) };
            } else {
                done += letter.len_utf8();
                real.push(letter);
                spelt.push(letter);
            }
        }
        (real, spelt)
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
        !self.setting.sources.into_iter().flat_map(|sources| sources.values()).any(is_written)
    }

    fn line(&self, at: Location<'t>) -> Option<&'t str> {
        let file = self.units[at.unit.0].facts.invocation.directory.join(at.file);
        self.setting.sources?.get(&file)?.lines().nth(at.line.checked_sub(1)? as usize)
    }
}

/// A text from a copy of the project, as the original would have it.
fn original(setting: &Setting<'_>, text: &str) -> String {
    setting.mirror.map_or_else(|| text.into(), |mirror| text.replace(mirror, ""))
}

/// The text with the innermost of these folders spelt.
fn within(folders: &[(String, String)], text: String) -> String {
    let spelt = |(path, spelling): &(String, String)| {
        let (before, after) = text.split_once(path)?;
        is_whole_folder(before, after).then(|| (after.len(), format!("{before}{spelling}{after}")))
    };
    folders.iter().filter_map(spelt).min().map_or(text.clone(), |(_, spelt)| spelt)
}

fn is_whole_folder(before: &str, after: &str) -> bool {
    !before.ends_with(char::is_alphanumeric) && (after.is_empty() || after.starts_with(['/', '\\']))
}
