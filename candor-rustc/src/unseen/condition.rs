//! Conditions of `cfg`: whether any build meets one, and with which flags.

use std::collections::{BTreeMap, BTreeSet};

use cargo_metadata::cargo_platform::{Cfg, CfgExpr};

/// Conditions that no user's build meets.
const NEVER_SET: [&str; 6] = ["test", "doc", "doctest", "docsrs", "miri", "clippy"];

/// The ways to meet a condition can be exponentially many, so only the cheapest are kept.
const MOST_WAYS: usize = 64;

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

pub fn feature(name: &str) -> Option<Cfg> {
    format!("feature=\"{name}\"").parse().ok()
}

/// Whether the code under this condition is in nothing that ships.
pub fn is_never_met(condition: &CfgExpr) -> bool {
    ways(condition, true, &[]).is_empty()
}

/// The fewest flags that make a build with the settings `set` meet the condition, if any can.
pub fn flags_for(condition: &CfgExpr, set: &[Cfg], features: &Features) -> Option<String> {
    let way = ways(condition, true, set).into_iter().next()?;
    let is_default = |cfg: &Cfg| feature_name(cfg).is_some_and(|name| features.defaults.contains(name));
    let drops_defaults = way.iter().any(|(cfg, on)| !on && is_default(cfg) && set.contains(cfg));
    let (mut wanted, mut platform, mut flags) = (Vec::new(), Vec::new(), Vec::new());
    for (cfg, on) in way {
        if set.contains(cfg) == on && !(on && drops_defaults && is_default(cfg)) {
            continue;
        }
        let (key, value) = match cfg {
            Cfg::Name(name) => (name.as_str(), name.as_str()),
            Cfg::KeyPair(key, value) => (key.as_str(), value.as_str()),
        };
        let negation = if on { "" } else { "not " };
        match (key, on) {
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

/// The ways to give the condition the value `wanted`, those that differ least from `set` first.
fn ways<'c>(condition: &'c CfgExpr, wanted: bool, set: &[Cfg]) -> Vec<Way<'c>> {
    let only_if = |holds: bool| if holds { vec![Way::new()] } else { Vec::new() };
    match (condition, wanted) {
        (CfgExpr::True, _) => only_if(wanted),
        (CfgExpr::False, _) => only_if(!wanted),
        (CfgExpr::Value(Cfg::Name(name)), _) if NEVER_SET.contains(&name.as_str()) => only_if(!wanted),
        (CfgExpr::Value(cfg), _) => vec![Way::from([(cfg, wanted)])],
        (CfgExpr::Not(inner), _) => ways(inner, !wanted, set),
        (CfgExpr::Any(parts), true) | (CfgExpr::All(parts), false) => {
            cheapest(parts.iter().flat_map(|part| ways(part, wanted, set)).collect(), set)
        }
        (CfgExpr::All(parts), true) | (CfgExpr::Any(parts), false) => {
            let mut all = vec![Way::new()];
            for part in parts {
                let more = ways(part, wanted, set);
                all = cheapest(all.iter().flat_map(|a| more.iter().filter_map(|b| both(a, b))).collect(), set);
            }
            all
        }
    }
}

fn both<'c>(a: &Way<'c>, b: &Way<'c>) -> Option<Way<'c>> {
    let agree = b.iter().all(|(cfg, on)| a.get(cfg).is_none_or(|other| other == on));
    agree.then(|| a.iter().chain(b).map(|(cfg, on)| (*cfg, *on)).collect())
}

fn cheapest<'c>(mut ways: Vec<Way<'c>>, set: &[Cfg]) -> Vec<Way<'c>> {
    // A feature is easier to turn on than off, and either is easier than to install a platform.
    let price = |cfg: &Cfg, on: bool| match (feature_name(cfg), on) {
        (Some(_), true) => 2,
        (Some(_), false) => 3,
        (None, _) => 7,
    };
    ways.sort_by_cached_key(|way| {
        way.iter().filter(|(cfg, on)| set.contains(cfg) != **on).map(|(cfg, on)| price(cfg, *on)).sum::<usize>()
    });
    ways.truncate(MOST_WAYS);
    ways
}
