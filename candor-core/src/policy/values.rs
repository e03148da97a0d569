//! Comparing a destination that a program reaches with one that a rule lists.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{IpNet, Ipv4Net};

use crate::Effect;
use crate::names::composed;
use crate::surface::basename;
use crate::surface::host::{self, Host};

const LOOPBACK: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];

/// The length of the prefix that maps IPv4 into IPv6.
const MAPPED_PREFIX: u8 = 96;

/// The values of a rule, in the form in which they are compared.
pub(crate) struct Values {
    effect: Effect,
    listed: Vec<Value>,
}

enum Value {
    /// A path, a program, a table or a host's name.
    Text(String),
    /// One address is a range too.
    Range(IpNet),
}

impl Values {
    pub(crate) fn new(effect: Effect, written: &[String]) -> Values {
        let read = |text: &String| match effect {
            Effect::Net => {
                range(text).map_or_else(|| Value::new(effect, host::extract(text).unwrap_or(text)), Value::Range)
            }
            _ => Value::new(effect, text),
        };
        Values { effect, listed: written.iter().map(read).collect() }
    }

    /// Whether `reached` is certainly one of the values, or lies under one.
    pub(crate) fn hold(&self, reached: &str) -> bool {
        let reached = Value::new(self.effect, reached);
        self.listed.iter().any(|listed| match (&reached, listed) {
            (Value::Text(reached), Value::Text(listed)) => is_within(self.effect, reached, listed),
            (Value::Range(reached), Value::Range(listed)) => listed.contains(reached),
            _ => false,
        })
    }

    /// Whether it may. A `never` rule needs a proof that it does not.
    pub(crate) fn may_hold(&self, reached: &str) -> bool {
        let reached = Value::new(self.effect, reached);
        let has_loopback = |range: &IpNet| LOOPBACK.iter().any(|address| range.contains(address));
        self.listed.iter().any(|listed| match (&reached, listed) {
            (Value::Text(reached), Value::Text(listed)) => may_be_within(self.effect, reached, listed),
            // To connect to `0.0.0.0` or `::` is to connect to this machine.
            (Value::Range(reached), Value::Range(listed)) => {
                listed.contains(reached) || reached.addr().is_unspecified() && has_loopback(listed)
            }
            // Names are not resolved, but RFC 6761 fixes what `localhost` and its subdomains mean.
            (Value::Text(name), Value::Range(listed)) => host::is_under(name, "localhost") && has_loopback(listed),
            (Value::Range(reached), Value::Text(name)) => {
                name == "localhost" && (reached.addr().is_loopback() || reached.addr().is_unspecified())
            }
        })
    }
}

impl Value {
    fn new(effect: Effect, text: &str) -> Value {
        match effect {
            Effect::Net => match Host::new(text) {
                Host::Name(name) => Value::Text(name),
                Host::Address(address) => Value::Range(address.into()),
            },
            Effect::Db => Value::Text(composed(&text.to_lowercase()).into()),
            _ => Value::Text(composed(text).into()),
        }
    }
}

/// A range in CIDR form. One of IPv4-mapped addresses becomes IPv4, as those addresses do.
pub(super) fn range(text: &str) -> Option<IpNet> {
    let (address, length) = text.split_once('/')?;
    let address =
        address.strip_prefix('[').and_then(|it| it.strip_suffix(']')).filter(|it| it.contains(':')).unwrap_or(address);
    let range = IpNet::new(address.parse().ok()?, length.parse().ok()?).ok()?;
    match (range.addr().to_canonical(), range) {
        (IpAddr::V4(address), IpNet::V6(mapped)) if mapped.prefix_len() >= MAPPED_PREFIX => {
            Ipv4Net::new(address, mapped.prefix_len() - MAPPED_PREFIX).ok().map(IpNet::V4)
        }
        _ => Some(range),
    }
}

fn is_within(effect: Effect, reached: &str, listed: &str) -> bool {
    match effect {
        Effect::Exec if [reached, listed].iter().any(|it| basename(it) == *it) => basename(reached) == basename(listed),
        Effect::Exec => Path::new(reached) == Path::new(listed),
        Effect::Fs => {
            let (reached, listed) = (Path::new(reached), Path::new(listed));
            reached.absolute == listed.absolute && !reached.climbs() && reached.parts.starts_with(&listed.parts)
        }
        Effect::Db => {
            reached == listed || listed.strip_suffix('*').is_some_and(|s| s.ends_with('.') && reached.starts_with(s))
        }
        _ => reached == listed,
    }
}

fn may_be_within(effect: Effect, reached: &str, listed: &str) -> bool {
    is_within(effect, reached, listed)
        || match effect {
            Effect::Exec => program(reached) == program(listed),
            Effect::Fs => {
                // Windows ignores letter case.
                let fold = |text: &str| {
                    if has_drive(reached) || has_drive(listed) { text.to_lowercase() } else { text.into() }
                };
                let (reached, listed) = (fold(reached), fold(listed));
                let (reached, listed) = (Path::new(&reached), Path::new(&listed));
                // The working directory could be anywhere.
                reached.climbs()
                    || match (reached.absolute, listed.absolute) {
                        (false, true) => true,
                        (true, false) => {
                            listed.parts.is_empty()
                                || reached.parts.windows(listed.parts.len()).any(|run| run == listed.parts)
                        }
                        _ if reached.parts.first() == listed.parts.first() => reached.parts.starts_with(&listed.parts),
                        _ => reached.floats || listed.floats,
                    }
            }
            // A name without a schema could mean the table of any.
            Effect::Db => {
                !(reached.contains('.') && listed.contains('.'))
                    && reached.rsplit('.').next() == listed.rsplit('.').next()
            }
            _ => host::is_under(reached, listed),
        }
}

fn has_drive(path: &str) -> bool {
    path.split(['/', '\\']).next().is_some_and(|part| part.len() == 2 && part.ends_with(':'))
}

fn program(command: &str) -> String {
    let name = basename(command).to_lowercase();
    name.strip_suffix(".exe").map(String::from).unwrap_or(name)
}

#[derive(PartialEq)]
struct Path<'a> {
    absolute: bool,
    /// It starts at a folder of the build, such as `$OUT_DIR(shop)`, which could be anywhere.
    floats: bool,
    parts: Vec<&'a str>,
}

impl<'a> Path<'a> {
    fn new(text: &'a str) -> Path<'a> {
        let parts: Vec<&str> = text.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
        let floats = text.starts_with('$') && parts.first().is_some_and(|part| part.ends_with(')'));
        Path { absolute: floats || has_drive(text) || text.starts_with(['/', '\\']), floats, parts }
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
            (Net, "0x7f.1:80", "127.0.0.1", true, true),
            (Net, "[::ffff:a01:203]:80", "10.0.0.0/8", true, true),
            (Net, "10.1.2.3", "::ffff:10.0.0.0/104", true, true),
            (Net, "11.1.2.3", "10.0.0.0/8", false, false),
            (Net, "[fe80::1%eth0]:80", "fe80::/10", true, true),
            (Net, "app.localhost:80", "127.0.0.0/8", false, true),
            (Net, "localhost", "10.0.0.0/8", false, false),
            (Net, "127.0.0.2", "localhost", false, true),
            (Net, "0.0.0.0:80", "127.0.0.1", false, true),
            (Net, "127.0.0.1:80", "0.0.0.0", false, false),
            (Net, "api.x.com", "https://API.x.com./", true, true),
            (Fs, "/srv/donne\u{301}es/key", "/srv/données", true, true),
            (Exec, "/usr/bin/git", "git", true, true),
            (Exec, "git", "/usr/bin/git", true, true),
            (Exec, "/usr/./bin/git", "/usr/bin/git", true, true),
            (Exec, "./scripts/git", "/usr/bin/git", false, true),
            (Fs, "C:\\Windows\\x", "c:/windows", false, true),
            (Fs, "/srv/a", "/srv/b", false, false),
            (Exec, "gitk", "git", false, false),
            (Exec, "Git.exe", "git", false, true),
            (Db, "ledger.entries", "Ledger.*", true, true),
            (Db, "ledgers.entries", "ledger.*", false, false),
            (Db, "s.t", "t", false, true),
            (Db, "a.t", "b.t", false, false),
        ] {
            let values = Values::new(effect, &[listed.into()]);
            let answers = (values.hold(reached), values.may_hold(reached));
            assert_eq!(answers, (certain, possible), "{reached} against {listed}");
        }
    }
}
