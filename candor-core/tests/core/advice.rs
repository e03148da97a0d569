use candor_core::gate::{self, Gate, Outcome};
use candor_core::policy::Policy;
use candor_core::{Effect, Mark, ReasonClass};
use serde_json::json;

use crate::fixture::*;

const NET: Mark = Mark::Effect(Effect::Net);

fn policy(text: &str) -> Policy {
    Policy::parse(text).unwrap()
}

#[test]
fn a_rule_with_no_scope_does_not_advise_moving_the_effect() {
    let analysis = solve(SHOP);
    for (rule, help) in [("deny Net", "everywhere"), ("deny Net domain", "out of the scope")] {
        let policy = Policy::parse(rule).unwrap();
        let findings = Gate::policy(&policy).judge(&analysis).unwrap().findings;
        assert!(findings[0].help.contains(help), "{}", findings[0].help);
    }
}

#[test]
fn whatif_follows_callers() {
    let (a, deny) = (solve(SHOP), policy("deny Net domain::add"));
    assert_eq!(
        value(gate::whatif(&a, Some(&deny), "add", NET).unwrap()),
        json!({"of": ["domain::add"], "effect": "Net", "affected": ["api::get", "domain::add", "domain::price", "main"],
               "violations": [{"fn": "domain::add", "rule": "deny Net domain::add"}], "ok": false})
    );
    let ask = |text, effect: Effect| value(gate::whatif(&a, Some(&policy(text)), "add", effect.into()).unwrap());
    assert_eq!(ask("deny Net api", Effect::Llm)["ok"], false);
    assert_eq!(ask("deny Fs api\nwaive Fs add because ok", Effect::Fs)["ok"], true);
    assert_eq!(ask("confine Fs to infra", Effect::Fs)["violations"].as_array().unwrap().len(), 1);
    assert!(ask("deny Net[unknown-host] api", Effect::Net)["violations"][0]["conditional"].is_string());
    assert_eq!(ask("allow Fs in api /a", Effect::Fs)["dependsOn"], json!(["allow Fs in api /a"]));
    assert_eq!(ask("", Effect::Fs).as_object().unwrap().keys().collect::<Vec<_>>(), ["unevaluated"]);
    assert!(value(gate::whatif(&a, None, "add", NET).unwrap()).get("ok").is_none());
}

#[test]
fn fix_hoists_to_the_first_allowed_caller() {
    let deny = policy("deny Net domain");
    for a in [&solve(SHOP), &through_reports(&solve(SHOP))] {
        let plan = value(gate::fix(a, &deny, "price", NET).unwrap());
        let expected = json!({"crossing": true, "layer": "domain", "site": ["infra::fetch"], "deniedSpan": ["domain::price"],
            "hoistTo": ["api::get"], "hoistHigher": ["main"], "cleanHoist": true, "policyAlternative": "allow Net domain"});
        expected.as_object().unwrap().iter().for_each(|(key, want)| assert_eq!(&plan[key], want, "{key}"));
        assert_eq!(value(gate::fix(a, &deny, "get", NET).unwrap())["reason"], "not-forbidden");
        assert_eq!(value(gate::fix(a, &deny, "add", NET).unwrap())["reason"], "does-not-perform");
    }
}

#[test]
fn a_helper_below_the_layer_is_no_place_to_perform_the_effect() {
    let a = solve(
        "main -> domain::top\ndomain::top -> domain::f\ndomain::f -> infra::retry\ninfra::retry -> infra::get\ninfra::get does Net",
    );
    let deny = policy("deny Net domain");
    let remedies = value(Gate::policy(&deny).remedies(&a));
    let [plan] = &remedies["remedies"].as_array().unwrap()[..] else { panic!("{remedies}") };
    assert_eq!((&plan["cleanHoist"], &plan["performIn"]), (&json!(false), &json!(["main"])));
    assert_eq!(plan["passThrough"], json!(["domain::f", "domain::top"]));
}

#[test]
fn advice_is_never_more_hopeful_than_the_gate() {
    let (live, stored) = (solve(SHOP), through_reports(&solve(SHOP)));
    let ask = |a, text, classes: &[ReasonClass]| {
        let policy = policy(text);
        let advice = Gate::policy(&policy).unverified(a, classes);
        (advice.ok, advice.outcome)
    };
    assert_eq!(ask(&live, "deny Fs api", &ReasonClass::ALL), (Some(true), Outcome::Passed));
    assert_eq!(ask(&live, "deny Fs domain", &[ReasonClass::Indirect]), (Some(false), Outcome::Violated));
    assert_eq!(ask(&live, "deny Fs domain", &[ReasonClass::Native]), (Some(true), Outcome::Passed));
    assert_eq!(ask(&live, "deny Fs nowhere", &ReasonClass::ALL), (None, Outcome::Undecided));
    assert_eq!(ask(&stored, "deny Fs api\nallow Net x.com", &ReasonClass::ALL), (None, Outcome::Undecided));
}

#[test]
fn unverified_names_a_function_whose_filter_is_undecided() {
    let entry = |name, effect| json!({"fn": name, "inferred": [effect], "direct": [effect]});
    let a =
        read(&json!({"functions": [entry("a::get", "Net"), entry("a::put", "Fs"), entry("b::get", "Net")]})).unwrap();
    let deny = policy("deny Net[known-telemetry] Fs[write] a");
    let advice = Gate::policy(&deny).unverified(&a, &[ReasonClass::Native]);
    assert_eq!((advice.ok, advice.outcome), (None, Outcome::Undecided));
    let rows = advice.answer.unwrap().unverified;
    assert_eq!(
        rows.iter().map(|row| (row.function.name(), row.upgrade.as_str())).collect::<Vec<_>>(),
        [("a::get", "deny Fs[write] Net a"), ("a::put", "deny Fs Net[known-telemetry] a")]
    );
}

#[test]
fn a_verdict_reads_as_text() {
    let a = solve(SHOP);
    let text = |rules| Gate::policy(&policy(rules)).judge(&a).unwrap().to_string();
    assert_eq!(
        text("deny Net domain"),
        "[AS-EFF-006] src/lib.rs:5:1: `domain::price` has Net, which the policy denies\nfailed"
    );
    assert_eq!(text("deny Fs domain"), "passed, with 2 unverified");
    assert!(text("deny Fs domian").contains("did you mean `domain`?"));
}
