//! What a destination, as the program wrote it, says about an effect.

pub(crate) mod host;
pub(crate) mod sql;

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

/// The literals that `destination` contributes to the surface of `effect`, or why it gives none.
pub(crate) fn literals(effect: Effect, destination: &str) -> Result<Vec<String>, &'static str> {
    match effect.surface() {
        Some(Effect::Net) => {
            host::extract(destination).map(|host| vec![host.to_owned()]).ok_or("an address that names no host")
        }
        Some(Effect::Db) => {
            Some(sql::tables(destination)).filter(|tables| !tables.is_empty()).ok_or("a statement that names no table")
        }
        _ if destination.is_empty() => Err("an empty string"),
        _ => Ok(vec![without_secrets(destination)]),
    }
}

/// A path or a program may be, or hold, a URL. This masks its credentials, and its query too,
/// which is where connection strings and signed URLs keep theirs.
fn without_secrets(text: &str) -> String {
    let mask = |word: &str| {
        let Some((scheme, rest)) = word.split_once("://") else {
            return word.to_owned();
        };
        let (url, space) = rest.split_at(rest.trim_end().len());
        // A password that was not escaped may hold any character, so the last `@` is taken to end it.
        let (credentials, place) = match url.rsplit_once('@') {
            Some((before, after)) if before.contains([':', '?']) || !before.contains('/') => ("***@", after),
            _ => ("", url),
        };
        let (place, query) = place.split_once('?').map_or((place, ""), |(place, _)| (place, "?***"));
        [scheme, "://", credentials, place, query, space].concat()
    };
    text.split_inclusive(char::is_whitespace).map(mask).collect()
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
