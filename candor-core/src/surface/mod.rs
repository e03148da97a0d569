//! What a destination, as the program wrote it, says about an effect.

pub(crate) mod host;
mod secrets;
pub(crate) mod sql;
mod variables;

pub(crate) use secrets::MASK;
pub use secrets::mask_secrets;
pub use variables::spell_variable;
pub(crate) use variables::{expand, folder, variables};

use crate::Effect;

/// Programs with one use. Tools with mixed uses, such as `git` and `sh`, imply nothing.
const COMMAND_HEADS: [(Effect, &[&str]); 2] = [
    (Effect::Net, &["curl", "wget", "http", "ssh", "scp", "sftp", "ftp", "telnet"]),
    (Effect::Db, &["psql", "mysql", "sqlite3", "mongosh", "mongo", "redis-cli", "cqlsh", "influx"]),
];

/// Of the four lists of destinations, that of `effect`.
pub(crate) fn pick<T>(effect: Effect, [hosts, cmds, paths, tables]: [&[T]; 4]) -> &[T] {
    match effect.surface() {
        Some(Effect::Net) => hosts,
        Some(Effect::Exec) => cmds,
        Some(Effect::Fs) => paths,
        Some(Effect::Db) => tables,
        _ => &[],
    }
}

/// The host, program or path that `destination` contributes to the surface of `effect`, or why it gives none.
pub(crate) fn literal(effect: Effect, destination: &str) -> Result<&str, &'static str> {
    match effect.surface() {
        Some(Effect::Net) => host::extract(destination).ok_or("an address that names no host"),
        _ if destination.is_empty() => Err("an empty string"),
        _ => Ok(destination),
    }
}

/// One of a destination's literals as it may be shown. `spelt` is that destination with `$NAME` for
/// each variable, if it has any. A host or a table may be only a part of a variable's value.
pub(crate) fn shown(effect: Effect, literal: &str, spelt: Option<&str>) -> String {
    let Some(spelt) = spelt else { return mask_secrets(literal) };
    let first_variable = || variables(spelt).next().map_or(MASK, |(span, _)| &spelt[span]);
    match effect.surface() {
        Some(Effect::Net) => match host::authority(spelt) {
            authority if authority == literal || variables(authority).next().is_some() => authority.into(),
            _ => first_variable().into(),
        },
        Some(Effect::Db) if literal.split('.').all(|part| has_word(spelt, part)) => literal.into(),
        Some(Effect::Db) => first_variable().into(),
        _ => mask_secrets(spelt),
    }
}

/// Whether `word` is in the text that the program spells out, and so gives no variable away.
fn has_word(spelt: &str, word: &str) -> bool {
    let mut words = spelt.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '$'));
    words.any(|it| it.to_lowercase() == word)
}

/// The effect that running `program` implies besides `Exec`.
pub(crate) fn command_head(program: &str) -> Option<Effect> {
    let name = basename(program);
    let name = name.strip_suffix(".exe").unwrap_or(name);
    let row = COMMAND_HEADS.iter().find(|(_, heads)| heads.contains(&name));
    row.map(|&(effect, _)| effect)
}

pub(crate) fn basename(program: &str) -> &str {
    program.rsplit(['/', '\\']).next().unwrap_or(program)
}
