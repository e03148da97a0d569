//! The guard and `diff`, on written tables and on routes.

use candor_core::compare::Comparison;
use candor_core::gate::{Gate, Outcome};
use candor_core::report::ReportJson;
use candor_core::{Analysis, Effect};
use serde_json::{Value, json};

use crate::fixture::*;

const STORE: &str = "
    db::find does Db select+*+from+orders
    db::save does Db insert+into+orders+values+(1)
    db::audit does Db insert+into+audit+values+(1)
    api::get -> db::find
    api::place -> db::save
    api::log -> db::audit
    auth::user does Db select+*+from+sessions
    jobs::notify does Net hooks.example.com
    events::publish -> jobs::notify message
    api::place -> events::publish
    api::version
";

const ROUTES: &str = "!a serves GET /orders/{id} by api::get
    !b serves POST /orders by api::place
    !c serves GET /version by api::version
";

fn service(more: &str) -> String {
    format!("{STORE}{ROUTES}{more}")
}

fn baseline_files(text: &str) -> Vec<ReportJson> {
    solve(text).reports().into_iter().map(|report| report.into_baseline().into_json()).collect()
}

fn load(files: &[ReportJson]) -> Analysis {
    Analysis::from_reports(files.iter().map(ReportJson::text)).unwrap()
}

/// Asserts the violations and the blamed lines, against a stored and a live baseline alike.
#[track_caller]
fn check(before: &str, after: &str, violations: &[&str], blamed: &[u32]) {
    let current = solve(after);
    for baseline in [load(&baseline_files(before)), solve(before)] {
        let verdict = Gate::guard(&baseline).judge(&current).unwrap();
        let expected = Vec::from_iter(violations.iter().map(|it| format!("005 {it}")));
        assert_eq!((rows(&verdict), lines(&verdict)), (expected, blamed.to_vec()));
    }
}

#[test]
fn starting_to_write_a_table_fails() {
    let added =
        |line: &str, violations: &[&str], blamed: &[u32]| check(STORE, &format!("{STORE}{line}"), violations, blamed);
    added("db::find does Db delete+from+orders", &["api::get Db", "db::find Db"], &[12]);
    added("db::find does Db ?", &["api::get Db", "db::find Db"], &[12]);
    added("db::save does Db delete+from+audit", &["api::place Db", "db::save Db"], &[12]);
    added("api::get -> db::save", &["api::get Db"], &[12]);
    added("db::purge does Db delete+from+users", &["db::purge Db"], &[12]);
    added("db::purge does Db delete+from+orders", &[], &[]);
    added("db::find does Db select+*+from+users", &[], &[]);
    added("db::find does Db\ndb::find does Db begin", &[], &[]);
    added("db::save does Db ?", &[], &[]);
    let (baseline, current) = (solve(STORE), solve(&format!("{STORE}db::save does Db ?")));
    assert!(Gate::guard(&baseline).judge(&current).unwrap().notes[0].contains("a table that is not known"));
}

#[test]
fn a_write_may_move() {
    check(STORE, &STORE.replace("db::save", "orders::insert"), &[], &[]);
    check(STORE, &STORE.replace("db::audit does", "db::audit -> trail::add\ntrail::add does"), &[], &[]);
    let unknown = "db::raw does Db ?\nmain -> db::raw";
    check(unknown, &unknown.replace("db::raw does", "db::raw -> sql::run\nsql::run does"), &[], &[]);
    // A line that reads is no licence to write elsewhere.
    let turned =
        STORE.replace("db::find does Db select+*+from", "db::find -> cache::drop\ncache::drop does Db delete+from");
    check(STORE, &turned, &["api::get Db", "cache::drop Db", "db::find Db"], &[2]);
}

#[test]
fn a_wrapper_is_not_charged_with_its_callers_tables() {
    let before = "a -> run@a\nrun@a does Db select+*+from+t\nb does Db delete+from+u";
    check(before, &before.replace("b does", "b -> run@b\nrun@b does"), &[], &[]);
    check(before, &format!("{before}\na -> run@b\nrun@b does Db delete+from+u"), &["a Db"], &[5]);
}

#[test]
fn a_route_that_gains_fails_at_one_line() {
    let added = |line, violations: &[&str], blamed: &[u32]| check(&service(""), &service(line), violations, blamed);
    added("", &[], &[]);
    added("db::find does Db delete+from+orders", &["GET /orders/{id} Db", "api::get Db", "db::find Db"], &[15]);
    added("!c -> auth::user", &["GET /version Db"], &[15]);
    added("!a -> auth::user", &[], &[]);
    added("api::version -> events::publish", &["GET /version Net"], &[15]);
    added("api::version -> jobs::notify message", &["GET /version Net"], &[15]);
    added("jobs::notify does Net evil.example.com", &["POST /orders Net", "jobs::notify Net"], &[15]);
    added("!d serves DELETE /orders by api::place", &[], &[]);
}

#[test]
fn a_route_is_known_by_its_address_or_its_handler() {
    let changed = |from, to, more: &str, violations: &[&str], blamed: &[u32]| {
        check(&service(""), &(service("").replace(from, to) + more), violations, blamed);
    };
    changed("by api::get", "by api::place", "", &["GET /orders/{id} Db Net"], &[12]);
    changed("{id} by api::get", ":order by api::log", "", &["GET /orders/:order Db"], &[12]);
    changed("/version", "/v2/version", "", &[], &[]);
    changed("/version", "/v2/version", "!c -> auth::user", &["GET /v2/version Db"], &[15]);
    changed("api::get", "web::get", "", &[], &[]);
    changed("/version by api::version", "/me by auth::user", "", &[], &[]);
    let twice = "!d serves GET /version by auth::user\n";
    check(&service(twice), &service(twice), &[], &[]);
    check(&service(twice), &service(&format!("{twice}!c -> auth::user")), &["GET /version Db"], &[16]);
    let vague = "!d serves GET {?} by api::version\n";
    check(&service(vague), &service(&format!("{vague}!e serves GET {{?}} by api::get")), &[], &[]);
}

#[test]
fn the_config_applies_to_routes() {
    let hook = "hook does Unknown callback:f\n";
    let (baseline, current) = (solve(&service(hook)), solve(&service(&format!("{hook}!c -> hook\n!c -> auth::user"))));
    let gate = Gate { noted_gains: Effect::Db.into(), ..Gate::guard(&baseline) };
    let verdict = gate.judge(&current).unwrap();
    assert!(verdict.ok && verdict.notes.iter().filter(|note| note.starts_with("`GET /version` gained")).count() == 2);
    assert_eq!(rows(&Gate { unknown_ratchet: true, ..gate }.judge(&current).unwrap()), ["005 GET /version Unknown"]);
}

#[test]
fn reports_are_guarded_by_their_routes_too() {
    let baseline = solve(&service(""));
    let current = load(&baseline_files(&service("!c -> auth::user")));
    let verdict = Gate::guard(&baseline).judge(&current).unwrap();
    assert_eq!(verdict.outcome(), Outcome::Violated);
    assert_eq!(verdict.findings[0].message, "`GET /version` gained Db since the baseline");
}

#[test]
fn what_a_baseline_lacks_is_not_compared() {
    let mut files = baseline_files(&service(""));
    let mut report: Value = serde_json::from_str(&files[0].report).unwrap();
    let routes = report.as_object_mut().unwrap().remove("routes").unwrap();
    let posted = json!({"path": "/orders", "method": "POST", "handler": "api::place", "effects": ["Db", "Net"],
        "reads": [], "writes": ["orders"], "hosts": ["hooks.example.com"], "mayWrite": ["Db"]});
    assert_eq!(routes[0], posted);
    report["resolves"] = json!(["fs", "incomplete", "conduct"]);
    files[0].report = report.to_string().replace("\"written\"", "\"other\"");
    let (baseline, current) = (load(&files), solve(&service("db::find does Db delete+from+orders\n!c -> auth::user")));
    let verdict = Gate::guard(&baseline).judge(&current).unwrap();
    assert!(verdict.ok, "{verdict}");
    assert!(verdict.notes[0].contains("not record written tables") && verdict.notes[1].contains("not record routes"));
    let diff = Comparison::new(&current, &baseline).diff();
    assert!(diff.routes.is_empty() && diff.changes.is_empty());
}

#[test]
fn diff_lists_routes_and_written_tables() {
    let baseline = load(&baseline_files(&service("")));
    let more = "db::find does Db insert+into+orders+select+*+from+carts\n!d serves GET /me by auth::user";
    let current =
        solve(&service(more).replace("!c serves GET /version by api::version", "").replace("POST /", "POST /v2/"));
    let diff = value(Comparison::new(&current, &baseline).diff());
    let row =
        |it: &Value| json!([it["path"], it["status"], it["movedFrom"], it["gained"]["reads"], it["gained"]["writes"]]);
    assert_eq!(
        Vec::from_iter(diff["routes"].as_array().unwrap().iter().map(row)),
        [
            json!(["/me", "new", null, ["sessions"], []]),
            json!(["/orders/{id}", "changed", null, ["carts"], ["orders"]]),
            json!(["/v2/orders", "changed", "/orders", null, null]),
            json!(["/version", "removed", null, null, null]),
        ]
    );
    let expected = json!([{"effect": "Db", "value": "orders", "written": true, "introduced": true},
        {"effect": "Db", "value": "carts", "introduced": true}]);
    assert_eq!(diff["changes"][1]["destinations"], expected);
}
