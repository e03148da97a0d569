//! Conditions of `cfg`: whether any build meets one, and with which flags.

use std::collections::{BTreeMap, BTreeSet};

use cargo_metadata::cargo_platform::{Cfg, CfgExpr};

/// Conditions that no user's build meets.
const NEVER_SET: [&str; 6] = ["test", "doc", "doctest", "docsrs", "miri", "clippy"];

/// The keys that have one value in a build.
const SINGLE_VALUED: [&str; 7] =
    ["target_os", "target_arch", "target_env", "target_vendor", "target_endian", "target_pointer_width", "panic"];

/// The ways to meet a condition can be exponentially many, so only the cheapest are kept. More are tried
/// only if those lead nowhere.
const MOST_WAYS: [usize; 3] = [1, 6, 64];

/// The settings that together meet a condition, each as on or off.
type Way<'c> = BTreeMap<&'c Cfg, bool>;

/// How a package's features are chosen.
#[derive(Default)]
pub struct Features {
    /// What goes before a feature's name in `--features`.
    pub prefix: String,
    /// Those that `--no-default-features` turns off.
    pub defaults: BTreeSet<String>,
}

pub fn not(condition: CfgExpr) -> CfgExpr {
    CfgExpr::Not(Box::new(condition))
}

/// The same condition, without parts that decide nothing.
pub fn simplified(condition: CfgExpr) -> CfgExpr {
    let list = |parts: Vec<CfgExpr>, neutral: CfgExpr, decisive: CfgExpr, join: fn(Vec<CfgExpr>) -> CfgExpr| {
        let mut parts: Vec<_> = parts.into_iter().map(simplified).filter(|part| *part != neutral).collect();
        match parts.len() {
            _ if parts.contains(&decisive) => decisive,
            0 | 1 => parts.pop().unwrap_or(neutral),
            _ => join(parts),
        }
    };
    match condition {
        CfgExpr::All(parts) => list(parts, CfgExpr::True, CfgExpr::False, CfgExpr::All),
        CfgExpr::Any(parts) => list(parts, CfgExpr::False, CfgExpr::True, CfgExpr::Any),
        CfgExpr::Not(inner) => match simplified(*inner) {
            CfgExpr::True => CfgExpr::False,
            CfgExpr::False => CfgExpr::True,
            inner => not(inner),
        },
        other => other,
    }
}

pub fn feature(name: &str) -> Option<Cfg> {
    format!("feature=\"{name}\"").parse().ok()
}

/// Whether the code under this condition is in nothing that ships.
pub fn is_never_met(condition: &CfgExpr) -> bool {
    best_way(condition, &[]).is_none()
}

/// The fewest flags that make a build with the settings `set` meet the condition, if any can.
pub fn flags_for(condition: &CfgExpr, set: &[Cfg], features: &Features) -> Option<String> {
    let way = best_way(condition, set)?;
    let is_default = |cfg: &Cfg| feature_name(cfg).is_some_and(|name| features.defaults.contains(name));
    let drops_defaults = way.iter().any(|(cfg, on)| !on && is_default(cfg) && set.contains(cfg));
    let (mut wanted, mut platform, mut flags) = (Vec::new(), Vec::new(), Vec::new());
    for (&cfg, &on) in &way {
        let is_implied = !on && way.iter().any(|(other, on)| *on && exclude_each_other(cfg, other));
        if is_implied || set.contains(cfg) == on && !(on && drops_defaults && is_default(cfg)) {
            continue;
        }
        let (key, value) = match cfg {
            Cfg::Name(name) => (name.as_str(), name.as_str()),
            Cfg::KeyPair(key, value) => (key.as_str(), value.as_str()),
        };
        let negation = if on { "" } else { "not " };
        match (key, on) {
            // `required-features` can name a dependency's.
            ("feature", true) if value.contains('/') => wanted.push(value.into()),
            ("feature", true) => wanted.push(format!("{}{value}", features.prefix)),
            ("feature", false) if is_default(cfg) => flags.push("--no-default-features".into()),
            ("feature", false) => flags.push(format!("<without the feature {}{value}>", features.prefix)),
            ("debug_assertions", true) => flags.push("--profile dev".into()),
            ("debug_assertions", false) => flags.push("--profile release".into()),
            ("panic", _) => flags.push(format!("--profile <{negation}{cfg}>")),
            ("target_feature", true) => flags.push(format!("RUSTFLAGS=-Ctarget-feature=+{value}")),
            ("target_feature", false) => flags.push(format!("RUSTFLAGS=-Ctarget-feature=-{value}")),
            ("unix" | "windows" | "target_os" | "target_family" | "target_arch", _) => {
                platform.push(format!("{negation}{value}"));
            }
            _ if key.starts_with("target_") => platform.push(format!("{negation}{cfg}")),
            (_, true) => flags.push(format!("RUSTFLAGS=--cfg {}", cfg.to_string().replace(" = ", "="))),
            (_, false) => flags.push(format!("<without the cfg {cfg}>")),
        }
    }
    if !wanted.is_empty() {
        flags.push(format!("--features {}", wanted.join(",")));
    }
    if !platform.is_empty() {
        flags.push(format!("--target <{}>", platform.join(", ")));
    }
    flags.sort();
    flags.dedup();
    Some(flags.join(" "))
}

fn feature_name(cfg: &Cfg) -> Option<&str> {
    match cfg {
        Cfg::KeyPair(key, name) if *key == "feature" => Some(name),
        _ => None,
    }
}

fn exclude_each_other(a: &Cfg, b: &Cfg) -> bool {
    match (a, b) {
        (Cfg::KeyPair(key, value), Cfg::KeyPair(other_key, other)) => {
            key == other_key && value != other && SINGLE_VALUED.contains(&key.as_str())
        }
        (Cfg::Name(a), Cfg::Name(b)) => matches!((a.as_str(), b.as_str()), ("unix", "windows") | ("windows", "unix")),
        _ => false,
    }
}

fn best_way<'c>(condition: &'c CfgExpr, set: &[Cfg]) -> Option<Way<'c>> {
    MOST_WAYS.into_iter().find_map(|most| ways(condition, true, set, most).into_iter().next())
}

/// The ways to give the condition the value `wanted`, those that differ least from `set` first.
fn ways<'c>(condition: &'c CfgExpr, wanted: bool, set: &[Cfg], most: usize) -> Vec<Way<'c>> {
    let only_if = |holds: bool| if holds { vec![Way::new()] } else { Vec::new() };
    match (condition, wanted) {
        (CfgExpr::True, _) => only_if(wanted),
        (CfgExpr::False, _) => only_if(!wanted),
        (CfgExpr::Value(Cfg::Name(name)), _) if NEVER_SET.contains(&name.as_str()) => only_if(!wanted),
        (CfgExpr::Value(cfg), _) => vec![Way::from([(cfg, wanted)])],
        (CfgExpr::Not(inner), _) => ways(inner, !wanted, set, most),
        (CfgExpr::Any(parts), true) | (CfgExpr::All(parts), false) => {
            cheapest(parts.iter().flat_map(|part| ways(part, wanted, set, most)).collect(), set, most)
        }
        (CfgExpr::All(parts), true) | (CfgExpr::Any(parts), false) => {
            let mut all = vec![Way::new()];
            for part in parts {
                let more = ways(part, wanted, set, most);
                all = cheapest(all.iter().flat_map(|a| more.iter().filter_map(|b| both(a, b))).collect(), set, most);
            }
            all
        }
    }
}

fn both<'c>(a: &Way<'c>, b: &Way<'c>) -> Option<Way<'c>> {
    let clashes = |cfg: &Cfg| a.iter().any(|(other, on)| *on && exclude_each_other(cfg, other));
    let agree = b.iter().all(|(cfg, on)| a.get(cfg).is_none_or(|other| other == on) && !(*on && clashes(cfg)));
    agree.then(|| a.iter().chain(b).map(|(cfg, on)| (*cfg, *on)).collect())
}

fn cheapest<'c>(mut ways: Vec<Way<'c>>, set: &[Cfg], most: usize) -> Vec<Way<'c>> {
    // A feature is easier to turn on than off, and either is easier than to install a platform.
    let price = |cfg: &Cfg, on: bool| match (feature_name(cfg), on) {
        (Some(_), true) => 2,
        (Some(_), false) => 3,
        (None, _) => 7,
    };
    ways.sort_by_cached_key(|way| {
        way.iter().filter(|(cfg, on)| set.contains(cfg) != **on).map(|(cfg, on)| price(cfg, *on)).sum::<usize>()
    });
    ways.truncate(most);
    ways
}
