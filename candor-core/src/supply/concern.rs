//! How much a line of a ledger deserves a reviewer's time.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Source, When};
use crate::graph::SiteRecord;
use crate::{CallGraph, Effect, EffectSet, Mark};

/// Why a row stands where it does, the most serious first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Concern {
    /// It uses the network or runs a program on the machine that builds it.
    BuildTime,
    /// It reads credentials, the home directory or the whole environment.
    Credentials,
    /// One function both reads the environment and uses the network.
    EnvWithNet,
    /// It is, or calls, code that is not Rust.
    NativeCode,
    /// It runs without being called.
    BeforeMain,
    /// It uses the network, programs, files, a database, other processes or the clipboard.
    Outside,
    /// It makes a call that could not be followed.
    Unresolved,
    /// It reads the environment, the clock or randomness, or logs.
    Ambient,
}

const TITLES: [&str; 8] = [
    "Network or programs at build time",
    "Credentials or the home directory",
    "Environment together with the network",
    "Native code",
    "Before main",
    "Network, programs, files and other processes",
    "Calls that could not be followed",
    "Environment, clock, randomness and logs",
];

/// Functions that find the home directory or take the whole environment, by the start of their names.
const PRIVATE_FUNCTIONS: [&str; 6] = ["home_dir", "vars", "environ", "getpw", "SHGetKnownFolder", "GetUserProfile"];

const HOME_VARIABLES: [&str; 9] = [
    "HOME",
    "USERPROFILE",
    "HOMEPATH",
    "APPDATA",
    "LOCALAPPDATA",
    "CARGO_HOME",
    "XDG_CONFIG_HOME",
    "KUBECONFIG",
    "NETRC",
];

/// Words in the name of a variable or a file.
const SECRET_WORDS: [&str; 11] = [
    "token",
    "secret",
    "secrets",
    "password",
    "passwd",
    "shadow",
    "key",
    "apikey",
    "credential",
    "credentials",
    "auth",
];

const PRIVATE_FILES: [&str; 11] =
    [".ssh", ".aws", ".gnupg", ".netrc", ".npmrc", ".pypirc", ".kube", ".docker", ".env", "id_rsa", "id_ed25519"];

const HOMES: [&str; 5] = ["~", "/home/", "/root/", "/Users/", "C:\\Users\\"];

impl Concern {
    /// A heading for the rows that have it.
    pub fn title(self) -> &'static str {
        TITLES[self as usize]
    }

    /// Ranks a source, given the code of its line and of the one that it ends at, and whether a function that reaches it has Env and Net.
    pub(super) fn of(source: &Source<'_>, private: bool, code: [&str; 2], env_with_net: bool) -> Concern {
        use Effect::*;
        let is = |effects: &[Effect]| effects.iter().copied().collect::<EffectSet>().contains(source.effect);
        // There is no literal inside a dependency, or for a path that is put together at run time,
        // but the words are often on the line.
        let mut quoted = code.into_iter().flat_map(|line| line.split('"').skip(1).step_by(2));
        let names_secret = quoted.any(|text| is_private_name(source.effect, text));
        let tests = [
            (Concern::BuildTime, source.when <= When::Macro && is(&[Net, Llm, Exec])),
            (Concern::Credentials, private || names_secret),
            (Concern::EnvWithNet, env_with_net && is(&[Env, Net])),
            (Concern::NativeCode, source.why.is_some_and(|why| why.starts_with("native:"))),
            (Concern::BeforeMain, source.when == When::BeforeMain),
            (Concern::Unresolved, source.effect == Mark::Unknown),
            (Concern::Ambient, is(&[Env, Clock, Rand, Log])),
        ];
        tests.into_iter().find(|(_, holds)| *holds).map_or(Concern::Outside, |(concern, _)| concern)
    }
}

/// Whether a site is known to touch credentials or the home directory.
pub(super) fn is_private(graph: &CallGraph, site: &SiteRecord) -> bool {
    let function = graph.text(site.api).rsplit("::").next().unwrap_or_default();
    (site.mark() != Mark::Unknown && PRIVATE_FUNCTIONS.iter().any(|start| function.starts_with(start)))
        || graph.literals_of(site).any(|text| is_private_name(site.mark(), text))
}

fn is_private_name(effect: Mark, name: &str) -> bool {
    match effect {
        Mark::Effect(Effect::Env) => !name.contains(' ') && is_private_variable(name),
        Mark::Effect(Effect::Fs) => is_private_path(name),
        _ => false,
    }
}

fn has_secret_word(name: &str) -> bool {
    name.split(|c: char| !c.is_alphanumeric()).any(|word| SECRET_WORDS.iter().any(|it| it.eq_ignore_ascii_case(word)))
}

fn is_private_variable(name: &str) -> bool {
    HOME_VARIABLES.contains(&name) || (has_secret_word(name) && !name.starts_with("CARGO_FEATURE_"))
}

fn is_private_path(path: &str) -> bool {
    HOMES.iter().any(|home| path.starts_with(home))
        || path
            .split(['/', '\\'])
            .any(|name| PRIVATE_FILES.contains(&name) || (!name.contains(' ') && has_secret_word(name)))
}
