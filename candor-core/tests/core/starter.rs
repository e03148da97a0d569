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
        "deny Fs Net crate::audit::",
        "deny Fs crate::infra::http::",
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
    let program = program + "zoo::a::f\nzoo::a::g";
    assert_eq!(rules(&program).len(), 25);
    assert_eq!(rules(&program)[1], "pure crate::zoo::");
    assert_eq!(outcome(&program, &program), Outcome::Passed);
}

const SERVICE: &str = "
    infra::Pg::find implements shop::domain::ports::Repo::find
    infra::Pg::find does Db read select+*+from+orders
    infra::Wall::now implements shop::domain::ports::Clock::now
    infra::Wall::now does Clock
    infra::purge does Db write delete+from+orders
    domain::orders::get -> infra::Pg::find dispatch
    domain::orders::get -> infra::Wall::now given
    api::get -> domain::orders::get
    !get serves GET /orders
    !get -> api::get
    ";

#[test]
fn it_keeps_a_domain_to_its_ports_and_a_get_to_reading() {
    assert_eq!(
        rules(SERVICE)[1..3],
        ["deny Db[write] GET:/", "pure crate::domain:: except via crate::domain::ports::"]
    );
    let logging = format!("{SERVICE}domain::orders::get does Log");
    assert_eq!(rules(&logging)[2], "deny Clock Db crate::domain:: except via crate::domain::ports::");
    let beside = SERVICE.replace("ports::", "orders::");
    let traits = "crate::domain::orders::Clock:: crate::domain::orders::Repo::";
    assert_eq!(rules(&beside)[2], format!("pure crate::domain:: except via {traits}"));
    for (edit, expected) in [
        ("domain::orders::list -> infra::Pg::find dispatch", Outcome::Passed),
        ("api::delete -> infra::purge", Outcome::Passed),
        ("api::get -> infra::purge", Outcome::Violated),
        ("domain::orders::get -> infra::Wall::now", Outcome::Violated),
    ] {
        for first in [SERVICE, &beside] {
            assert_eq!(outcome(first, &format!("{first}{edit}")), expected, "{edit}");
        }
    }
    assert!(!rules(&format!("{SERVICE}api::get -> infra::purge")).concat().contains("GET"));
}

#[test]
fn a_common_effect_tells_more_than_a_rare_one() {
    let rules = rules("big::a does Fs ?\nbig::b\nbig::c\nother::a does Fs ?\nsmall::a does Ipc");
    assert_eq!(rules[3..], ["deny Fs crate::small::", "deny Ipc crate::big::", "deny Ipc crate::other::"]);
}
