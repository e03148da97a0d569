//! The builds that the config lists, and the one that the command line chooses.

use candor_core::LineError;
use candor_core::config::NamedBuild;
use clap::Parser;

use crate::args::Cargo;

const FLAGS: &str =
    "a build takes --features, --all-features, --no-default-features, --target and --profile, as cargo does";

/// One way to build the program.
#[derive(Clone, PartialEq)]
pub struct Build {
    /// Its name in the config, or else its flags.
    pub name: String,
    pub cargo: Cargo,
    /// Whether the config lists it. Only then can it have a baseline.
    pub is_listed: bool,
}

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct Flags {
    #[command(flatten)]
    cargo: Cargo,
}

/// All that a gate must judge, starting with the build that questions are about. Flags that choose a build put
/// it first, and never take a listed one away. It is empty if the config lists none.
pub fn choose(listed: &[NamedBuild], given: &Cargo) -> Result<Vec<Build>, LineError> {
    let mut builds = Vec::new();
    for build in listed {
        builds.push(Build { name: build.name.clone(), cargo: with_choice(given, &parse(build)?), is_listed: true });
    }
    let choice = with_choice(&Cargo::default(), given);
    if !builds.is_empty() && choice != Cargo::default() {
        let first = match builds.iter().position(|build| meaning(&build.cargo) == meaning(given)) {
            Some(at) => builds.remove(at),
            None => Build { name: choice.selection().join(" "), cargo: given.clone(), is_listed: false },
        };
        builds.insert(0, first);
    }
    Ok(builds)
}

fn parse(build: &NamedBuild) -> Result<Cargo, LineError> {
    let length = build.line.text.len();
    let fault = |problem: &str| {
        build.line.error(length - build.flags.len()..length, format!("`build`: {problem}"), FLAGS.to_owned())
    };
    let words = shlex::split(&build.flags).ok_or_else(|| fault("a quotation mark is not closed"))?;
    let Flags { cargo } = Flags::try_parse_from(words).map_err(|error| {
        let text = error.to_string();
        fault(text.lines().next().unwrap_or_default().trim_start_matches("error: "))
    })?;
    if with_choice(&Cargo::default(), &cargo) != cargo {
        return Err(fault("only features, a target and a profile may differ between builds"));
    }
    Ok(cargo)
}

/// `base`, with the features, the target and the profile of `choice`.
fn with_choice(base: &Cargo, choice: &Cargo) -> Cargo {
    let Cargo { features, all_features, no_default_features, target, profile, .. } = choice.clone();
    Cargo { features, all_features, no_default_features, target, profile, ..base.clone() }
}

/// The same flags, in one of the ways to write them.
fn meaning(cargo: &Cargo) -> Cargo {
    let names = cargo.features.iter().flat_map(|list| list.split([',', ' '])).filter(|name| !name.is_empty());
    let mut features: Vec<_> = names.map(String::from).collect();
    features.sort();
    features.dedup();
    Cargo { features, profile: cargo.profile.clone().filter(|name| name != "release"), ..cargo.clone() }
}
