//! Comparing a destination that a program reaches with one that a rule lists.

use crate::Effect;
use crate::surface::{basename, host};

/// Whether `reached` is certainly `listed`, or lies under it.
pub(crate) fn is_within(effect: Effect, reached: &str, listed: &str) -> bool {
    match effect {
        Effect::Exec => basename(reached) == basename(listed),
        Effect::Fs => {
            let (reached, listed) = (Path::new(reached), Path::new(listed));
            reached.absolute == listed.absolute && !reached.climbs() && reached.parts.starts_with(&listed.parts)
        }
        Effect::Db => {
            let (reached, listed) = (reached.to_lowercase(), listed.to_lowercase());
            reached == listed || listed.strip_suffix('*').is_some_and(|s| s.ends_with('.') && reached.starts_with(s))
        }
        _ => host::bare(reached) == host::bare(listed),
    }
}

/// Whether `reached` may be `listed`, or lie under it. A `never` rule needs a proof that it does not.
pub(crate) fn may_be_within(effect: Effect, reached: &str, listed: &str) -> bool {
    is_within(effect, reached, listed)
        || match effect {
            Effect::Exec => program(reached) == program(listed),
            Effect::Fs => {
                let (reached, listed) = (Path::new(reached), Path::new(listed));
                // The working directory could be anywhere.
                reached.climbs()
                    || match (reached.absolute, listed.absolute) {
                        (false, true) => true,
                        (true, false) => {
                            listed.parts.is_empty()
                                || reached.parts.windows(listed.parts.len()).any(|run| run == listed.parts)
                        }
                        _ => reached.parts.first() != listed.parts.first() && (reached.floats || listed.floats),
                    }
            }
            // A name without a schema could mean the table of any.
            Effect::Db => {
                let table = |name: &str| name.rsplit('.').next().unwrap_or(name).to_lowercase();
                !(reached.contains('.') && listed.contains('.')) && table(reached) == table(listed)
            }
            _ => host::is_under(&host::bare(reached), &host::bare(listed)),
        }
}

fn program(command: &str) -> String {
    let name = basename(command).to_lowercase();
    name.strip_suffix(".exe").map(String::from).unwrap_or(name)
}

struct Path<'a> {
    absolute: bool,
    /// It starts at a folder of the build, such as `$OUT_DIR(shop)`, which could be anywhere.
    floats: bool,
    parts: Vec<&'a str>,
}

impl<'a> Path<'a> {
    fn new(text: &'a str) -> Path<'a> {
        let parts: Vec<&str> = text.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
        let has_drive = parts.first().is_some_and(|part| part.len() == 2 && part.ends_with(':'));
        let floats = text.starts_with('$') && parts.first().is_some_and(|part| part.ends_with(')'));
        Path { absolute: floats || has_drive || text.starts_with(['/', '\\']), floats, parts }
    }

    fn climbs(&self) -> bool {
        self.parts.contains(&"..")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Effect::*;

    #[test]
    fn allow_needs_certainty_and_never_takes_doubt() {
        for (effect, reached, listed, certain, possible) in [
            (Fs, "/repo/./src/a", "/repo/", true, true),
            (Fs, "/repository", "/repo", false, false),
            (Fs, "/repo/../home", "/repo", false, true),
            (Fs, "/tmp/../home", "/home", false, true),
            (Fs, "notes.txt", "/home", false, true),
            (Fs, "./data/x", "data", true, true),
            (Fs, "/srv/data/x", "data", false, true),
            (Fs, "/etc/hosts", "data", false, false),
            (Fs, "$OUT_DIR(shop)/data/x", "$OUT_DIR(shop)/data", true, true),
            (Fs, "$OUT_DIR(shop)/data/x", "$OUT_DIR(shop)/keys", false, false),
            (Fs, "$OUT_DIR(shop)/data/x", "/home", false, true),
            (Fs, "$OUT_DIR(shop)/data/x", ".", false, true),
            (Net, "API.x.com:443", "api.x.com:80", true, true),
            (Net, "eu.api.x.com", "api.x.com", false, true),
            (Net, "notx.com", "x.com", false, false),
            (Net, "[::1]:80", "::1", true, true),
            (Net, "2001:db8::1", "2001:db8::2", false, false),
            (Exec, "/usr/bin/git", "git", true, true),
            (Exec, "gitk", "git", false, false),
            (Exec, "Git.exe", "git", false, true),
            (Db, "ledger.entries", "Ledger.*", true, true),
            (Db, "ledgers.entries", "ledger.*", false, false),
            (Db, "s.t", "t", false, true),
            (Db, "a.t", "b.t", false, false),
        ] {
            let answers = (is_within(effect, reached, listed), may_be_within(effect, reached, listed));
            assert_eq!(answers, (certain, possible), "{reached} against {listed}");
        }
    }
}
