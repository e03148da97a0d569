use candor_core::gate::{Gate, Outcome};
use candor_core::policy::Policy;
use candor_core::report::Partners;
use candor_core::{Analysis, query};
use serde_json::json;

use crate::fixture::*;

#[test]
fn deny_and_pure() {
    check(SHOP, "deny Net domain", &["006 domain::price Net"], &[5]);
    check(SHOP, "deny Fs Db", &[], &[]);
    check(SHOP, "pure domain::hook", &[], &[]);
    check(SHOP, "deny Unknown crate::domain", &["006 domain::hook2 Unknown", "006 domain::hook Unknown"], &[7]);
    check(SHOP, "deny Unknown[native,unresolved]", &[], &[]);
    check(SHOP, "deny Unknown[indirect] hook2", &["006 domain::hook2 Unknown"], &[7]);
    check("save -> emit@file\nemit@file does Fs\nrender -> emit@vec", "pure render", &[], &[]);
}

#[test]
fn one_cause_is_one_finding() {
    let (analysis, policy) = (solve(SHOP), Policy::parse("pure api\ndeny Net domain\ndeny Net main").unwrap());
    let verdict = Gate::policy(&policy).judge(&analysis).unwrap();
    let [finding] = &verdict.findings[..] else { panic!("{:?}", verdict.findings) };
    assert_eq!((verdict.violations.len(), finding.rules.len()), (3, 3));
    assert_eq!(value(&finding.inheritors), json!(["domain::price", "main"]));
    assert_eq!(
        finding.chain.hops.iter().map(|hop| hop.name).collect::<Vec<_>>(),
        ["api::get", "domain::price", "infra::fetch"]
    );
}

#[test]
fn net_classes() {
    let program = "
        track does Net https://o1.ingest.sentry.io
        masked -> track
        masked does Exec curl
        listen does Net
        pay does Net pay.partner.com:443";
    check(program, "deny Net[unknown-host]", &["006 listen Net", "006 masked Net", "006 pay Net"], &[3, 4, 5]);
    check(program, "deny Net[known-telemetry]", &["006 masked Net", "006 track Net"], &[1]);
    let partners = Partners { config: ".candor/config".into(), hosts: vec!["partner.com".into(), "unused.com".into()] };
    let (analysis, policy) =
        (Analysis::solve_with(graph(program), partners), Policy::parse("deny Net[unknown-host] pay").unwrap());
    let verdict = value(Gate::policy(&policy).judge(&analysis).unwrap());
    assert_eq!((&verdict["ok"], &verdict["netPartners"][0]["hosts"]), (&json!(true), &json!(["partner.com"])));
}

const FILES: &str = "
    app::load does Fs read /repo/src/a
    app::build does Fs write /repo/build/out
    app::keyed does Fs read ?
    app::either does Fs /repo/lock
    app::home -> wrap@home
    wrap@home does Fs read /home/me/.ssh
    app::fine -> wrap@fine
    wrap@fine does Fs read /repo/b
";

#[test]
fn reads_and_writes() {
    check(FILES, "deny Fs[write] app", &["103 app::build Fs", "103 app::either Fs"], &[2, 4]);
    check(FILES, "deny Fs[read] app::build", &[], &[]);
    check(FILES, "allow Fs[write] in app /repo/build", &["104 app::either Fs"], &[4]);
    check(FILES, "allow Fs[read] in app /repo", &["104 app::home Fs", "104 app::keyed Fs"], &[3, 6]);
    check(FILES, "allow Fs in app::load /repo/sr", &["008 app::load Fs"], &[1]);
    check(FILES, "never Fs[read] in app /home", &["105 app::home Fs", "105 app::keyed Fs"], &[3, 6]);
    check(FILES, "never Fs[write] in app /home /repo/src", &[], &[]);
}

#[test]
fn allow_needs_every_destination() {
    let program =
        "good does Net api.x.com:443\nmasked -> good\nmasked does Net ?\nlisten does Net\nsub does Net eu.api.x.com";
    check(program, "allow Net api.x.com", &["008 listen Net", "008 masked Net", "008 sub Net"], &[3, 4, 5]);
    check("open does Db\nq -> open\nq does Db select+*+from+users", "allow Db in q users", &[], &[]);
    check("open does Db\nq -> open\nq does Db select+*+from+users", "never Db users", &["105 q Db"], &[3]);
    check("a does Exec /bin/rm\nb does Exec git", "never Exec rm", &["105 a Exec"], &[1]);
    check("a does Net api.openai.com\nb does Net x.com", "allow Llm api.anthropic.com", &["008 a Llm"], &[1]);
}

#[test]
fn confine_is_about_direct_effects() {
    check(SHOP, "confine Net to infra", &[], &[]);
    check(SHOP, "confine Net to api domain", &["101 infra::fetch Net"], &[5]);
    check(
        "http::get\nui::f -> !reqwest::get\n!reqwest::get does Net\nmain -> ui::f",
        "confine Net to http",
        &["101 ui::f Net"],
        &[2],
    );
}

#[test]
fn layers() {
    let program = "
        domain::a -> domain::b
        domain::b -> util::c
        util::c -> !std::iter::map
        !std::iter::map -> infra::d
        infra::d -> infra::e
        domain::ip -> !std::net::parse
        domain::json -> !serde_json::de::from_str
        net::x";
    check(program, "forbid domain -> infra", &["009 domain::a", "009 domain::b"], &[3]);
    check(program, "forbid infra -> domain", &[], &[]);
    check(program, "forbid domain -> net", &[], &[]);
    check(program, "forbid domain -> serde-json::from_str", &["009 domain::json"], &[7]);
    check(program, "only domain -> util", &[], &[]);
    check(program, "only domain -> uti", &["011 domain::a", "011 domain::b"], &[2]);
    check("domain::f does Fs", "forbid domain -> std::fs", &["009 domain::f"], &[1]);
}

#[test]
fn limits() {
    let program = "
        two does Fs write /a
        two does Fs write /b
        two does Fs read /c
        four -> two
        four -> two
        looped -> two loop
        spawned -> two hand-over
        rec -> rec
        rec does Fs write /a
        either -> two dispatch
        lib -> !dep::save
        !dep::save does Fs write /a loop
        back -> !dep::each
        !dep::each -> two
        reads does Fs read /a loop";
    check(
        program,
        "limit Fs[write] in two 2\nlimit Fs[write] in either 2\nlimit Fs[write] in lib 1\nlimit Fs[write] in reads 0",
        &[],
        &[],
    );
    check(program, "limit Fs in two 2", &["106 two Fs"], &[3]);
    check(program, "limit Fs[write] in four 3", &["106 four Fs"], &[5]);
    for (function, line) in [("looped", 6), ("spawned", 7), ("rec", 8), ("back", 13)] {
        check(program, &format!("limit Fs[write] in {function} 1000"), &[&format!("106 {function} Fs")], &[line]);
    }
    check("a -> b\nb -> c\nc does Net loop", "limit Net 5", &["106 a Net", "106 b Net", "106 c Net"], &[3]);
}

const NOISY: &str = "
    core::run -> creds::spring
    creds::spring -> !log::emit
    !log::emit does Log
    core::time -> !jiff::now
    !jiff::now -> !tz::get
    !tz::get does Env
    creds::spring -> !std::each
    !std::each -> core::chatty
";

#[test]
fn waivers_hide_an_effect_only_where_it_arises() {
    check(NOISY, "deny Log core\nwaive Log creds::spring because it reports a bad URL", &[], &[]);
    let chatty = format!("{NOISY}core::chatty does Log");
    check(&chatty, "deny Log core::run\nwaive Log creds because ok", &["006 core::run Log"], &[9]);
    check(NOISY, "deny Env\nwaive Env jiff because of the time zone", &[], &[]);
    check(NOISY, "deny Env\nwaive Log jiff because of nothing", &["006 core::time Env"], &[4]);
    check(
        &format!("{NOISY}core::time -> !tz::get"),
        "deny Env\nwaive Env jiff because ok",
        &["006 core::time Env"],
        &[9],
    );
    check("f does Env\ng does Clock", "pure\nwaive Env Clock std because ok", &[], &[]);
    check(FILES, "never Fs in app /etc\nwaive Fs keyed because checked", &[], &[]);
    assert_eq!(query::where_is(&solve(NOISY), "Log").unwrap().inherited.len(), 1);
}

#[test]
fn a_waiver_that_hides_nothing_is_reported() {
    let policy =
        Policy::parse("deny Log core\nwaive Log creds because a\nwaive Env jiff because b\nwaive Log gone because c")
            .unwrap();
    let analysis = solve(NOISY);
    let verdict = value(Gate::policy(&policy).judge(&analysis).unwrap());
    assert_eq!(
        (&verdict["ok"], &verdict["unusedWaivers"]),
        (&json!(true), &json!(["waive Env jiff because b", "waive Log gone because c"]))
    );
}

#[test]
fn a_scope_that_matches_nothing_is_no_pass() {
    let analysis = solve(SHOP);
    for (rule, help) in
        [("deny Net domian", "`domain`"), ("forbid domain -> infar", "`infra`"), ("deny Net Exex", "`Exec`")]
    {
        let policy = Policy::parse(rule).unwrap();
        let verdict = Gate::policy(&policy).judge(&analysis).unwrap();
        assert_eq!((verdict.outcome(), value(&verdict.zero_match)), (Outcome::Undecided, json!([rule])));
        assert!(verdict.zero_match[0].error.to_string().contains(help), "{}", verdict.zero_match[0].error);
        assert!(Gate { allow_unmatched: true, ..Gate::policy(&policy) }.judge(&analysis).unwrap().ok);
    }
    for empty in ["# nothing", "waive Net infra because nothing is checked"] {
        let refusal = value(Gate::policy(&Policy::parse(empty).unwrap()).judge(&analysis).unwrap_err());
        assert!(refusal["refused"] == true && refusal["violations"].is_null() && refusal["unevaluated"][0].is_object());
    }
}

#[test]
fn a_pass_over_unknown_is_unverified() {
    let analysis = solve(SHOP);
    for (rule, upgrade) in
        [("deny Fs domain", "deny Fs Unknown domain"), ("forbid domain -> api", "deny Unknown domain")]
    {
        let policy = Policy::parse(rule).unwrap();
        let verdict = value(Gate::policy(&policy).judge(&analysis).unwrap());
        assert_eq!(verdict["ok"], true);
        assert_eq!(
            verdict["unverified"][0],
            json!({"fn": "domain::hook", "rule": rule, "unknownWhy": ["callback:hook"], "upgrade": upgrade})
        );
    }
}

fn outcome(analysis: &Analysis, policy: &str) -> Option<Outcome> {
    Gate::policy(&Policy::parse(policy).unwrap()).judge(analysis).ok().map(|verdict| verdict.outcome())
}

#[test]
fn reports_decide_only_what_they_hold() {
    let ours = through_reports(&solve(SHOP));
    assert_eq!(outcome(&ours, "allow Net api.x.com"), None);
    assert_eq!(outcome(&ours, "forbid domain -> infra\ndeny Net api"), Some(Outcome::Violated));
    assert_eq!(outcome(&ours, "deny Net api\nwaive Net infra because ok"), Some(Outcome::Passed));
    assert_eq!(outcome(&ours, "deny Net api\nwaive Net reqwest because ok"), None);
    assert_eq!(outcome(&ours, "deny Net nowhere"), Some(Outcome::Passed));

    let theirs = read(&json!({"analyzed": {"count": 5}, "functions": [
        {"fn": "net", "inferred": ["Net"]}, {"fn": "fs", "inferred": ["Fs"]}, {"fn": "gpu", "inferred": ["Gpu"]},
        {"fn": "heir", "inferred": ["Unknown"]}, {"fn": "mute", "inferred": ["Unknown"], "direct": ["Unknown"]},
    ]}))
    .unwrap();
    for undecided in ["deny Net[known-telemetry] net", "deny Fs[write] fs", "deny Unknown[native] heir"] {
        assert_eq!(outcome(&theirs, undecided), None, "{undecided}");
    }
    assert_eq!(outcome(&theirs, "pure gpu"), Some(Outcome::Violated));
    assert_eq!(outcome(&theirs, "deny Unknown[unresolved] mute"), Some(Outcome::Violated));
    assert_eq!(outcome(&theirs, "deny Unknown[native] mute"), Some(Outcome::Passed));
}

#[test]
fn unjudged_source_is_no_pass() {
    let with = |mut report: serde_json::Value| {
        report["functions"] = json!([{"fn": "f", "inferred": ["Fs"]}]);
        read(&report).unwrap()
    };
    let broken = with(json!({"unanalyzed": [{"path": "a.rs", "reason": "syntax"}]}));
    assert_eq!(
        [outcome(&broken, "deny Net"), outcome(&broken, "deny Fs")],
        [Some(Outcome::Undecided), Some(Outcome::Violated)]
    );
    assert_eq!(outcome(&with(json!({"outOfScope": [{"fn": "main"}]})), "deny Net"), Some(Outcome::Undecided));
    let peeked =
        with(json!({"excluded": [{"class": "tests", "peeked": true}], "scannedUnder": {"deny": ["deny Db Net"]}}));
    assert_eq!(
        [outcome(&peeked, "deny Net  Db"), outcome(&peeked, "deny Exec")],
        [Some(Outcome::Passed), Some(Outcome::Undecided)]
    );
}

#[test]
fn a_variable_need_be_read_by_only_one_build() {
    use candor_core::gate::{BuildGate, Verdict};

    let mut reader = candor_core::GraphBuilder::new();
    reader.add_variable("TOOL", Some("rm"));
    let (reader, runner) = (Analysis::solve(reader.finish().unwrap()), solve("main does Exec rm"));
    for (policy, outcome) in [("allow Exec $TOOL", Outcome::Passed), ("never Exec $TOOL", Outcome::Violated)] {
        let policy = Policy::parse(policy).unwrap();
        let build = |name, analysis| BuildGate { name, gate: Gate::policy(&policy), analysis };
        let builds = [build("runner", &runner), build("reader", &reader)];
        assert_eq!(Verdict::of_builds(&builds).unwrap().outcome(), outcome);
        assert!(Verdict::of_builds(&builds[..1]).is_err());
    }
}
