//! Damaged input to every reader, and every question of whatever a reader accepts.
//!
//! Each test runs a few hundred seeded cases. `CANDOR_FUZZ_SECONDS` makes it go on for that long
//! instead, and `CANDOR_FUZZ_SEED` names the first case.

use std::hash::Hasher;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::Instant;

use candor_core::compare::Comparison;
use candor_core::config::Config;
use candor_core::gate::{self, Gate};
use candor_core::policy::{Draft, Policy};
use candor_core::report::{Dependencies, Partners, ReportText};
use candor_core::*;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::fixture::*;

const QUICK_CASES: u64 = 200;

const PROGRAM: &str = "
    main -> a::f
    main -> lib#a::f hand-over
    main -> a::h@1 dispatch
    a::f -> a::h@2 loop
    a::f -> !x::p unwind
    a::f does Net https://sentry.io/x
    a::h@1 does Fs write /data/a
    a::h@2 does Fs ?
    a::h@2 -> a::f
    !x::p -> !x::q
    !x::q -> b::T::m
    !x::q does Unknown dep:lib#a::f
    b::T::m does Exec curl
    b::T::m does Unknown native:n
    b::g -> b::pure
    lib#a::f does Db select+*+from+t
    lib#a::f does Unknown callback:c
    lib#a::f -> lib#c::k
    lib#c::k does Llm api.openai.com";

const POLICY: &str = "\
deny Net[unknown-host,known-telemetry] Fs[write] Unknown[native,dynamic] a
pure b:: # why
allow Net in crate::a sentry.io [::1]:80
allow Fs[read] /data
never Db in lib s.* t
never Exec curl
deny Db[write] Net[out,unknown-host] a except via b lib::c
forbid GET,PUT:/x/{id} -> b except via a
limit Fs[write] in main 2
forbid a -> x::q
only b -> lib a
confine Exec Log to b shop::a
waive Unknown Fs x because it is safe
";

const CONFIG: &str = "\
policy .candor/policy
Baseline b.json # why
deps a.json, b:c
unknown-ratchet
allow-unmatched yes
strict a
no-ambient true
unknown-alias risky = native, dynamic
net-partner https://u:p@sentry.io:443/x
engine cargo-candor v0.1.0
engine java 1
";

/// Words that mean something to one reader or another, separated by spaces.
const WORDS: &str = "\" \\ \\u0000 \\ud800 \\n [ ] { } , : :: . # @ * = -> // ../ é İ 字 \u{a0} \u{feff} \0 \r \n \t 0 -1 1e9 \
    4294967295 18446744073709551616 null true [] {} in to because Net Llm Fs Db Exec Unknown Gpu read write crate main \
    lib#a::f a::f dep: dep:lib# dep-stale:lib <lazy>:: a.rs:0:0 a.rs:4294967295 [::1]: x://u:p@h?q cargo-candor-0";

fn word(rng: &mut Rng) -> &'static str {
    rng.choice(WORDS.split(' ').collect::<Vec<_>>()).unwrap()
}

fn fuzz(case: impl Fn(&mut Rng) -> bool) {
    let number = |name| std::env::var(name).ok().map(|value| value.parse::<u64>().expect(name));
    let (seconds, first) = (number("CANDOR_FUZZ_SECONDS"), number("CANDOR_FUZZ_SEED").unwrap_or(0));
    let (started, mut cases, mut accepted) = (Instant::now(), 0, 0);
    while seconds.map_or(cases < QUICK_CASES, |seconds| started.elapsed().as_secs() < seconds) {
        let outcome = catch_unwind(AssertUnwindSafe(|| case(&mut Rng::with_seed(first + cases))));
        accepted += u64::from(outcome.unwrap_or_else(|_| panic!("CANDOR_FUZZ_SEED={} fails", first + cases)));
        cases += 1;
    }
    println!("{cases} cases, {accepted} accepted");
    assert!(0 < accepted && accepted < cases, "the damage should be neither always fatal nor always harmless");
}

fn damage_text(rng: &mut Rng, text: &str) -> String {
    let mut text = text.to_owned();
    for _ in 0..rng.usize(1..4) {
        let mut span = |longest: usize| {
            let boundary = |at: usize| (at..text.len()).find(|&at| text.is_char_boundary(at)).unwrap_or(text.len());
            let start = boundary(rng.usize(..=text.len()));
            start..boundary(start + rng.usize(..=longest))
        };
        let (short, long) = (span(3), span(40));
        match rng.u8(..6) {
            0 => text.replace_range(long, ""),
            1 => text.insert_str(short.start, &text[long].repeat(rng.usize(1..4))),
            2 => text.replace_range(short, &format!(" {} ", word(rng))),
            _ => text.replace_range(short, word(rng)),
        }
    }
    text
}

fn pointers(value: &Value, at: String, found: &mut Vec<String>) {
    match value {
        Value::Array(items) => (0..).zip(items).for_each(|(n, item)| pointers(item, format!("{at}/{n}"), found)),
        Value::Object(keys) => keys.iter().for_each(|(key, item)| pointers(item, format!("{at}/{key}"), found)),
        _ => {}
    }
    found.push(at);
}

/// Mostly leaves the text JSON, and often of the right shape, so that the damage gets past the parser.
fn damage_json(rng: &mut Rng, text: &str) -> String {
    let mut document: Value = serde_json::from_str(text).unwrap();
    let mut places = Vec::new();
    pointers(&document, String::new(), &mut places);
    for _ in 0..rng.usize(1..4) {
        let other = document.pointer(rng.choice(&places).unwrap()).cloned().unwrap_or_default();
        let Some(value) = document.pointer_mut(rng.choice(&places).unwrap()) else { continue };
        match (rng.u8(..8), &mut *value) {
            (0, _) => *value = other,
            (1..=3, Value::String(text)) => *text = other.as_str().unwrap_or(word(rng)).into(),
            (_, Value::String(text)) => *text = damage_text(rng, text),
            (1..=3, Value::Array(items)) if !items.is_empty() => items.push(items[rng.usize(..items.len())].clone()),
            (4, Value::Array(items)) => items.push(word(rng).into()),
            (_, Value::Array(items)) => items.retain(|_| rng.bool()),
            (_, Value::Object(keys)) => keys.retain(|_, _| rng.u8(..5) > 0),
            (_, Value::Bool(on)) => *on = !*on,
            _ => *value = rng.choice([0, 1, u64::MAX]).into(),
        }
    }
    if rng.u8(..4) == 0 { damage_text(rng, &document.to_string()) } else { document.to_string() }
}

/// [`PROGRAM`], with every kind of declaration.
fn graph_json() -> String {
    let mut document = value(graph(PROGRAM).to_document());
    document["packages"][0]["dir"] = "crates/shop".into();
    document["packages"][0]["functions"][1]["nodes"][0]["declares"] = json!({
        "takes": ["Fs"], "holds": ["Net"], "bound": {"may": ["Fs"], "loc": "a.rs:1"}, "mediated": true,
        "trusts": [{"effects": ["Llm"], "because": "x"}, {"effects": [], "because": "y", "api": "?"}],
        "flows": [{"effect": "Fs", "api": "read", "steps": [{"fn": "a::f", "parameter": "p", "loc": "a.rs:2"}]}],
    });
    document.to_string()
}

fn sample() -> Analysis {
    Analysis::solve(CallGraph::from_json(&graph_json()).unwrap())
}

fn print(answer: impl serde::Serialize) {
    serde_json::to_writer(std::io::sink(), &answer).unwrap();
}

fn judge(rng: &mut Rng, analysis: &Analysis, gate: Gate<'_>) {
    if let Ok(verdict) = gate.judge(analysis) {
        assert!(verdict.violations.is_empty() || !verdict.ok && !verdict.to_string().is_empty());
        print(verdict);
    }
    print((gate.remedies(analysis), gate.unverified(analysis, &ReasonClass::ALL)));
    let (name, effect) = subject(rng, analysis);
    print(gate::whatif(analysis, gate.policy, name, effect).ok());
    print(gate.policy.and_then(|policy| gate::fix(analysis, policy, name, effect).ok()));
}

fn subject<'a>(rng: &mut Rng, analysis: &'a Analysis) -> (&'a str, Mark) {
    let names: Vec<&str> = analysis.functions().map(FunctionRef::name).chain([word(rng), "x::q"]).collect();
    let effect = rng.choice(["Net", "Fs", "Db", "Exec", "Llm", "Unknown"]).unwrap();
    (rng.choice(names).unwrap(), effect.parse().unwrap())
}

fn ask_everything(rng: &mut Rng, analysis: &Analysis, other: &Analysis) {
    let ((name, effect), everything) = (subject(rng, analysis), Scope::new(""));
    print((query::audit(analysis, true), query::map(analysis), query::reachable(analysis)));
    print((query::blindspots(analysis, &ReasonClass::ALL, true), query::blindspot_stats(analysis, &ReasonClass::ALL)));
    print((query::show(analysis, name).ok(), query::where_is(analysis, effect.name()).ok()));
    print((query::callers(analysis, name).ok(), query::impact(analysis, name).ok()));
    print((query::path(analysis, name, effect).ok(), query::explain(analysis, name, EffectSet::ALL, 3).ok()));
    print((query::sites(analysis, effect, &everything).ok(), query::risk(analysis, &everything).ok()));
    let (current, baseline) = if rng.bool() { (analysis, other) } else { (other, analysis) };
    let comparison = Comparison::new(current, baseline);
    print((comparison.diff(), comparison.gains(), Gate::guard(baseline).judge(current).ok()));
    let (policy, mode) = (Policy::parse(POLICY).unwrap(), rng.bool().then_some(&everything));
    judge(rng, analysis, Gate { annotations: true, strict: mode, no_ambient: mode, ..Gate::policy(&policy) });
    through_reports(analysis);
    print(analysis.graph().to_document());
}

fn check_span(error: &LineError) {
    assert!(error.line.text.get(error.span.clone()).is_some(), "{error}");
}

#[test]
fn policies() {
    let (analysis, aliases) = (sample(), Config::parse(CONFIG, Path::new("")).unwrap().aliases);
    let stored = through_reports(&analysis);
    fuzz(|rng| {
        let draft = Draft::parse(&damage_text(rng, POLICY), &aliases);
        draft.problems.iter().for_each(|problem| check_span(&problem.error));
        print(draft.listing());
        let analysis = rng.choice([&analysis, &stored]).unwrap();
        judge(rng, analysis, Gate::policy(&draft.policy));
        draft.problems.is_empty()
    });
}

#[test]
fn configs() {
    let graph = sample().graph().clone();
    fuzz(|rng| {
        let Ok(mut config) = Config::parse(&damage_text(rng, CONFIG), Path::new("a")).inspect_err(check_span) else {
            return false;
        };
        config.warnings.iter().for_each(check_span);
        let variable = rng.choice(["CANDOR_DEPS", "CANDOR_STRICT", "CANDOR_POLICY", "CANDOR_TAINT"]).unwrap();
        config.apply_variables(&[(variable.into(), word(rng).into())].into()).ok();
        let analysis = Analysis::solve_with(graph.clone(), Partners { config: "c".into(), hosts: config.net_partners });
        let policy = Draft::parse("deny Unknown[risky] Net[known-partner]", &config.aliases).policy;
        let (strict, no_ambient) = (config.strict.as_ref(), config.no_ambient.as_ref());
        judge(rng, &analysis, Gate { strict, no_ambient, ..Gate::policy(&policy) });
        true
    });
}

#[test]
fn reports_and_sidecars() {
    let analysis = sample();
    let originals = files(&analysis);
    fuzz(|rng| {
        let mut damaged = originals.clone();
        let file = &mut damaged[rng.usize(..originals.len())];
        match rng.u8(..6) {
            0 | 1 => file.callgraph = damage_json(rng, &file.callgraph),
            2 => file.report = damage_json(rng, &format!("[{},{}]", originals[0].report, originals[1].report)),
            _ => file.report = damage_json(rng, &file.report),
        }
        let sidecar = serde_json::from_str::<std::collections::BTreeMap<String, Vec<String>>>(
            file.callgraph.strip_prefix('\u{feff}').unwrap_or(&file.callgraph),
        );
        let (with_sidecars, is_sound) = (rng.u8(..4) > 0, file.text().parse().is_ok());
        let texts = damaged
            .iter()
            .map(|file| ReportText { callgraph: Some(&*file.callgraph).filter(|_| with_sidecars), ..file.text() });
        // Our streaming readers accept just what serde_json does.
        let read = Analysis::from_reports(texts.clone());
        assert_eq!(read.is_ok(), is_sound && (sidecar.is_ok() || !with_sidecars), "{:?}", read.err());
        let Ok(read) = read else { return false };
        ask_everything(rng, &read, &analysis);
        let chained = Dependencies::read(texts).unwrap().apply(graph(PROGRAM)).unwrap();
        ask_everything(rng, &Analysis::solve(chained), &read);
        true
    });
}

#[test]
fn graph_documents() {
    let (text, other) = (graph_json(), sample());
    fuzz(|rng| {
        let graph = CallGraph::from_json(&damage_json(rng, &text));
        graph.map(|graph| ask_everything(rng, &Analysis::solve(graph), &other)).is_ok()
    });
}

#[test]
fn cached_graphs() {
    let other = sample();
    let bytes = other.graph().to_bytes();
    fuzz(|rng| {
        let mut damaged = bytes[..bytes.len() - 8].to_vec();
        for _ in 0..rng.usize(1..4) {
            let (at, from) = (rng.usize(..damaged.len()), rng.usize(..damaged.len()));
            damaged[at] = [0, 1, 255, damaged[at].wrapping_add(1), damaged[from], rng.u8(..)][rng.usize(..6)];
        }
        // With a right checksum, the checks behind it are reached.
        let mut hasher = rustc_hash::FxHasher::default();
        hasher.write(&damaged);
        damaged.extend(hasher.finish().to_ne_bytes());
        CallGraph::from_bytes(&damaged).map(|graph| ask_everything(rng, &Analysis::solve(graph), &other)).is_ok()
    });
}
