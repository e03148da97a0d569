use candor_core::Analysis;
use candor_core::compare::Comparison;
use candor_core::gate::Gate;
use candor_core::report::ReportJson;
use serde_json::json;

use crate::fixture::*;

const BEFORE: &str = "
    main -> api::get
    main -> conf::load
    api::get -> domain::price
    api::get -> infra::fetch
    infra::fetch does Net api.x.com
    infra::git does Exec git
    conf::load does Fs read /etc/a
    conf::load does Fs read /etc/b
    domain::price -> util::round
";

fn stored(text: &str) -> Analysis {
    let files: Vec<_> = solve(text).reports().into_iter().map(|report| report.into_baseline().into_json()).collect();
    Analysis::from_reports(files.iter().map(ReportJson::text)).unwrap()
}

/// Asserts the violations and the blamed lines, against a stored and a live baseline alike.
#[track_caller]
fn check(after: &str, violations: &[&str], blamed: &[u32]) {
    let current = solve(after);
    for baseline in [stored(BEFORE), solve(BEFORE)] {
        let verdict = Gate::guard(&baseline).judge(&current).unwrap();
        assert_eq!(
            (rows(&verdict), lines(&verdict)),
            (violations.iter().map(|v| format!("005 {v}")).collect(), blamed.to_vec())
        );
    }
}

fn plus(lines: &str) -> String {
    format!("{BEFORE}{lines}")
}

#[test]
fn a_read_deep_in_a_helper_fails_once_at_its_line() {
    check(BEFORE, &[], &[]);
    check(&plus("util::round does Fs read /x"), &["api::get Fs", "domain::price Fs", "util::round Fs"], &[10]);
}

#[test]
fn a_new_call_to_an_old_effect_is_blamed_at_the_call() {
    check(&plus("domain::price -> conf::load"), &["api::get Fs", "domain::price Fs"], &[10]);
}

#[test]
fn a_new_function_fails_only_in_a_module_new_to_the_effect() {
    check(&plus("conf::Store::more does Fs read /etc/c"), &[], &[]);
    check(&plus("main -> domain::sneak\ndomain::sneak does Fs read /etc/a"), &["domain::sneak Fs"], &[11]);
    check(&plus("conf::load -> cache::get\ncache::get does Fs read /tmp/c"), &["cache::get Fs"], &[11]);
}

#[test]
fn moves_and_renames_pass() {
    for new_name in ["domain::fetch", "infra::get", "http::Client::download", "net#infra::fetch"] {
        check(&BEFORE.replace("infra::fetch", new_name), &[], &[]);
    }
    check(&BEFORE.replace("infra::", "adapters::").replace("conf::", "settings::").replace("api::", "web::"), &[], &[]);
}

#[test]
fn a_removal_does_not_excuse_an_unrelated_function() {
    let without = BEFORE.replace("infra::git does Exec git", "domain::wipe does Exec rm");
    check(&format!("{without}domain::other does Exec git"), &["domain::other Exec", "domain::wipe Exec"], &[6, 10]);
    check(&BEFORE.replace("infra::git", "domain::run_git"), &[], &[]);
    check(&without, &["domain::wipe Exec"], &[6]);
}

#[test]
fn extracted_helpers_pass() {
    let extracted =
        BEFORE.replace("conf::load does Fs read /etc/b", "conf::load -> io::slurp\nio::slurp does Fs read /etc/b");
    check(&extracted, &[], &[]);
    check(
        &BEFORE.replace("api::get -> infra::fetch", "api::get -> retry::fetch\nretry::fetch -> infra::fetch"),
        &[],
        &[],
    );
}

#[test]
fn new_destinations_and_writes_fail() {
    check(&plus("infra::fetch does Net evil.com"), &["api::get Net", "infra::fetch Net", "main Net"], &[10]);
    check(&plus("infra::git does Exec rm"), &["infra::git Exec"], &[10]);
    check(&BEFORE.replace("infra::git does Exec git", "tools::git does Exec rm"), &["tools::git Exec"], &[6]);
    check(&BEFORE.replace("read /etc/b", "write /etc/b"), &["conf::load Fs", "main Fs"], &[8]);
    check(&plus("conf::load does Fs read /etc/new\ninfra::fetch does Net API.x.com"), &[], &[]);
}

#[test]
fn a_new_unknown_is_a_note_unless_ratcheted() {
    let (baseline, current) = (stored(BEFORE), solve(&plus("infra::git does Unknown native:ioctl")));
    let verdict = Gate::guard(&baseline).judge(&current).unwrap();
    assert!(verdict.ok && verdict.notes[0].contains("`infra::git` gained Unknown"));
    let verdict = Gate { unknown_ratchet: true, ..Gate::guard(&baseline) }.judge(&current).unwrap();
    assert_eq!(
        (rows(&verdict), &value(&verdict)["violations"][0]["origin"]),
        (vec!["005 infra::git Unknown".into()], &json!("existing"))
    );
}

#[test]
fn a_host_that_stops_being_known_is_a_note() {
    let (baseline, current) = (stored(BEFORE), solve(&BEFORE.replace("api.x.com", "?")));
    let verdict = Gate::guard(&baseline).judge(&current).unwrap();
    assert!(
        verdict.ok && verdict.notes[0].starts_with("`infra::fetch`, `api::get`, `main` gained a host"),
        "{:?}",
        verdict.notes
    );
}

#[test]
fn a_baseline_must_be_ours_but_of_any_release() {
    let current = solve("f does Fs");
    let baseline =
        |version| read(&json!({"candor": {"version": version}, "analyzed": {"count": 1}, "functions": []})).unwrap();
    for version in ["", "scan-0.40.18"] {
        assert!(Gate::guard(&baseline(version)).judge(&current).is_err());
    }
    let older = baseline("cargo-candor-0.0.1");
    let verdict = Gate::guard(&older).judge(&current).unwrap();
    assert!(verdict.notes[0].contains("cargo-candor-0.0.1"));
    assert_eq!(value(&verdict)["violations"][0]["origin"], "unknown");
}

#[test]
fn diff_tells_sources_from_inheritors() {
    let (baseline, current) =
        (stored(BEFORE), solve(&plus("util::round does Db select+*+from+rates").replace("infra::git", "vcs::git")));
    let comparison = Comparison::new(&current, &baseline);
    let diff = value(comparison.diff());
    let row = |name: &str| diff["changes"].as_array().unwrap().iter().find(|row| row["fn"] == name).unwrap();
    assert_eq!((&row("util::round")["introduced"], &row("util::round")["status"]), (&json!(["Db"]), &json!("changed")));
    assert_eq!(row("util::round")["destinations"], json!([{"effect": "Db", "value": "rates", "introduced": true}]));
    assert_eq!(
        (&row("main")["inherited"], &row("main")["destinations"][0]["introduced"]),
        (&json!(["Db"]), &json!(false))
    );
    assert_eq!((&row("vcs::git")["status"], &row("vcs::git")["movedFrom"]), (&json!("new"), &json!("infra::git")));
    assert_eq!((&row("infra::git")["status"], &row("infra::git")["lost"]), (&json!("removed"), &json!(["Exec"])));
    let gains = value(comparison.gains());
    assert_eq!(
        (&gains["gained"], &gains["byFunction"][0]),
        (&json!(["Db", "Exec"]), &json!({"effect": "Db", "fn": "api::get", "origin": "existing"}))
    );
}
