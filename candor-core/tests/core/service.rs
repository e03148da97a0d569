//! Rules and questions about routes.

use candor_core::gate::{self, Gate, Outcome};
use candor_core::policy::Policy;
use candor_core::*;

use crate::fixture::*;

const SERVICE: &str = "
    api::list does Db read select+*+from+orders loop
    api::place does Db write insert+into+orders+values+(1)
    jobs::notify does Net out hooks.example.com
    api::hook does Unknown callback:f
    api::place -> jobs::notify message
    !list serves GET /orders
    !list -> api::list
    !place serves POST /orders
    !place -> api::place
    !hook serves GET /admin/hook
    !hook -> api::hook
    main -> !list
    ";

#[test]
fn a_rule_on_routes_names_the_route() {
    check(SERVICE, "deny Db[write] GET:/\npure /admin\nallow Db[write] in /orders orders", &[], &[]);
    check(&format!("{SERVICE}api::list -> api::place"), "deny Db[write] GET:/", &["103 GET /orders Db"], &[2]);
    check(SERVICE, "deny Net PUT,POST:/", &["006 POST /orders Net"], &[3]);
    check(SERVICE, "never Net in / example.com", &["105 POST /orders Net"], &[3]);
    check(SERVICE, "limit Db in / 1", &["106 GET /orders Db"], &[1]);
    check(SERVICE, "forbid /orders -> jobs", &["009 POST /orders"], &[5]);
    check(SERVICE, "deny Net / except via jobs", &[], &[]);
    let (analysis, policy) = (solve(SERVICE), Policy::parse("deny Db[write] /orders").unwrap());
    let message = &Gate::policy(&policy).judge(&analysis).unwrap().findings[0].message;
    assert_eq!(message, "`POST /orders` has Db[write], which the policy denies");
}

#[test]
fn other_rules_see_no_routes_and_no_messages() {
    check(SERVICE, "deny Net\ndeny Fs /", &["006 jobs::notify Net"], &[3]);
    check(SERVICE, "deny Db[write]\ndeny Fs /", &["103 api::place Db"], &[2]);
}

#[test]
fn waivers_and_advice_reach_routes() {
    let analysis = solve(SERVICE);
    let policy = Policy::parse("deny Net /\nwaive Net jobs because it is ours").unwrap();
    let verdict = Gate::policy(&policy).judge(&analysis).unwrap();
    assert!(verdict.ok && verdict.unused_waivers.is_empty());
    let unverified = value(Gate::policy(&policy).unverified(&analysis, &ReasonClass::ALL));
    assert_eq!(unverified["unverified"][0]["fn"], "GET /admin/hook");
    let answer = value(gate::whatif(&analysis, Some(&policy), "api::list", Effect::Net.into()).unwrap());
    assert_eq!(answer["violations"][0]["fn"], "GET /orders");
}

#[test]
fn a_scope_of_routes_must_match_and_permits_nothing() {
    for (program, rule, help) in [
        (SERVICE, "deny Db GET:/order", "did you mean `GET:/orders`?"),
        (SERVICE, "deny Db DELETE:/orders", "`cargo candor routes` lists them"),
        (SHOP, "deny Db /", "no routes were found"),
    ] {
        let (analysis, policy) = (solve(program), Policy::parse(rule).unwrap());
        let verdict = Gate::policy(&policy).judge(&analysis).unwrap();
        assert_eq!(verdict.outcome(), Outcome::Undecided);
        assert!(verdict.zero_match[0].error.help.as_ref().unwrap().contains(help), "{verdict}");
        assert!(Gate::policy(&policy).judge(&through_reports(&analysis)).unwrap_err().reason.contains("needs routes"));
    }
    let rules = "waive Db / because x; confine Db to /; pure a except via /; only / -> a; only a -> /; forbid a -> /";
    for rule in rules.split("; ") {
        assert!(Policy::parse(rule).unwrap_err().to_string().contains("names routes"), "{rule}");
    }
    assert!(Policy::parse("deny Db PUT,DELTE:/").unwrap_err().to_string().contains("not a method"));
}

#[test]
fn explain_takes_a_route_and_shows_triggered_work_apart() {
    let analysis = solve(&format!("{SERVICE}jobs::notify -> api::list\napi::place -> api::list"));
    for (name, head) in [("POST /orders", 1), ("post:/orders", 1), ("api::place", 0)] {
        let why = query::explain(&analysis, name, EffectSet::ALL, 1).unwrap();
        assert_eq!((why.inferred.to_string(), why.effects.len()), ("Db".into(), 1), "{name}");
        assert_eq!(
            Vec::from_iter(why.triggered.iter().map(|it| (it.effect.name(), it.lines))),
            [("Db", 1), ("Net", 1)]
        );
        let hops = why.triggered[0].chains[0].hops[head..].iter().map(|hop| (hop.name, hop.kind));
        let expected =
            [("api::place", EdgeKind::Message), ("jobs::notify", EdgeKind::Call), ("api::list", EdgeKind::Call)];
        assert_eq!(Vec::from_iter(hops), expected);
    }
    let error = |name| query::explain(&analysis, name, EffectSet::ALL, 1).unwrap_err().to_string();
    assert_eq!(error("GET /order"), "there is no route `GET /order`; did you mean `GET /orders`?");
    assert!(error("/orders").contains("POST /orders"));
}
