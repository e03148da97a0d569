//! The policy that is inferred from a program.

use candor_core::gate::{Gate, Outcome};
use candor_core::policy::Policy;
use candor_core::starter;
use fastrand::Rng;

use crate::fixture::*;

const LAYERED: &str = "
    main -> app::run
    main does Env
    app::run -> domain::price
    app::run -> infra::http::get
    app::run -> infra::Disk::put
    app::run -> audit::note
    domain::price -> domain::tax::rate
    audit::note does Log
    infra::http::get does Net api.x.com
    infra::Disk::put does Fs write /a
    infra::text::trim
    plugins::call does Unknown callback:f
";

fn rules(program: &str) -> Vec<String> {
    let text = starter::policy(&solve(program));
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(String::from).collect()
}

/// How `program` fares under the starter policy of `first`.
fn outcome(first: &str, program: &str) -> Outcome {
    let policy = Policy::parse(&starter::policy(&solve(first))).unwrap();
    Gate::policy(&policy).judge(&solve(program)).unwrap().outcome()
}

#[test]
fn it_describes_the_layers() {
    let expected = [
        "deny Clipboard Clock Db Exec Ipc Llm Rand",
        "confine Env to crate::main::",
        "confine Fs to crate::infra::",
        "confine Net to crate::infra::http::",
        "pure crate::domain::",
        "deny Unknown crate::domain::",
        "pure crate::infra::text::",
        "deny Unknown crate::infra::text::",
        "pure crate::plugins::",
        "deny Fs Net Unknown crate::audit::",
        "deny Fs Unknown crate::infra::http::",
    ];
    assert_eq!(rules(LAYERED), expected);
    assert_eq!(rules("a::f -> b::g"), ["pure", "deny Unknown"]);
}

#[test]
fn it_catches_an_effect_out_of_place_and_nothing_else() {
    for (edit, expected) in [
        ("domain::tax::rate does Log", Outcome::Violated),
        ("domain::price -> infra::http::get", Outcome::Violated),
        ("domain::price -> plugins::call", Outcome::Violated),
        ("audit::note -> infra::Disk::put", Outcome::Violated),
        ("app::run does Net api.x.com", Outcome::Violated),
        ("fresh::module does Fs read /a", Outcome::Violated),
        ("infra::http::get does Exec git", Outcome::Violated),
        ("infra::http::post does Net api.y.com", Outcome::Passed),
        ("app::retry -> infra::http::get", Outcome::Passed),
        ("app::run does Log", Outcome::Passed),
        ("domain::discount -> infra::text::trim", Outcome::Passed),
    ] {
        assert_eq!(outcome(LAYERED, &format!("{LAYERED}{edit}")), expected, "{edit}");
    }
}

#[test]
fn it_passes_whatever_the_names() {
    // Modules that share a name with a function, a package or an effect, and names that no scope can spell.
    let names: Vec<&str> = "main a a::f a::b::f a::b::c::d::f ab::f lib::f Net::f T::m <lazy>::N <lazy>::a::N <&T>::m \
        crate_::f lib#f lib#a::f lib#shop::f a#f my-lib#x::f"
        .split_whitespace()
        .collect();
    let deeds = ["Net h.com", "Net api.openai.com", "Fs ?", "Exec curl", "Log", "Clock", "Unknown native:n"];
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let names = &names[..rng.usize(1..=names.len())];
        let mut lines: Vec<String> = names.iter().map(|name| name.to_string()).collect();
        for _ in 0..rng.usize(..8) {
            lines.push(format!("{} -> {}", rng.choice(names).unwrap(), rng.choice(names).unwrap()));
            lines.push(format!("{} does {}", rng.choice(names).unwrap(), rng.choice(deeds).unwrap()));
        }
        let program = lines.join("\n");
        assert_eq!(outcome(&program, &program), Outcome::Passed, "{program}");
    }
}

#[test]
fn it_stays_short() {
    let program: String =
        (0..200).map(|n| format!("pure{n}::f\nnet{n}::f does Net h.com\nfs{n}::f does Fs ?\n")).collect();
    assert!(rules(&program).len() < 100);
    assert_eq!(outcome(&program, &program), Outcome::Passed);
}
