//! `except via`.

use candor_core::gate::{self, Gate, Outcome};
use candor_core::policy::Policy;
use candor_core::*;
use serde_json::json;

use crate::fixture::*;

const HEXAGON: &str = "
    infra::Pg::save implements shop::domain::ports::Repo::save
    infra::Pg::save -> infra::Pg::save@future hand-over
    infra::Pg::save@future does Db write ?
    infra::Pg::purge does Db write ?
    infra::log::line does Log
    domain::place -> infra::Pg::save dispatch
    domain::place does Unknown dispatch:Repo::save shop::domain::ports::Repo::save
    domain::place -> !std::poll
    !std::poll -> infra::Pg::save@future dispatch
    domain::place -> infra::Pg::save@future drop
    domain::generic -> infra::Pg::save given
    domain::generic -> !tokio::timeout
    !tokio::timeout -> infra::Pg::save@future
    domain::tell -> domain::ports::note
    domain::ports::note -> infra::log::line
    ";

const RULES: &str = "
    deny Db Unknown domain except via domain::ports
    pure domain except via domain::ports
    forbid domain -> infra except via domain::ports";

#[test]
fn chains_through_a_port_are_ignored() {
    check(HEXAGON, RULES, &[], &[]);
    check(HEXAGON, "deny Db domain", &["006 domain::generic Db", "006 domain::place Db"], &[3]);
    check(HEXAGON, "deny Db Log domain::t except via Repo::save", &["006 domain::tell Log"], &[5]);
    check(HEXAGON, "deny Db except via ports", &["006 infra::Pg::purge Db", "006 infra::Pg::save Db"], &[3, 4]);
    check(HEXAGON, "deny Db except via infra", &[], &[]);
}

#[test]
fn a_way_round_the_port_fails_and_is_what_the_finding_shows() {
    let policy = Policy::parse(RULES).unwrap();
    for (edit, last) in [
        ("domain::place -> infra::Pg::purge", "infra::Pg::purge"),
        ("domain::place -> infra::Pg::save", "infra::Pg::save"),
        ("domain::place -> infra::Pg::save hand-over", "infra::Pg::save"),
        ("domain::place -> !std::shim\n!std::shim -> infra::Pg::save", "infra::Pg::save"),
    ] {
        let analysis = solve(&format!("{HEXAGON}{edit}"));
        let verdict = Gate::policy(&policy).judge(&analysis).unwrap();
        assert_eq!(rows(&verdict), ["006 domain::place Db", "006 domain::place Db", "009 domain::place"], "{edit}");
        for hops in verdict.findings.iter().map(|finding| &finding.chain.hops) {
            assert_eq!((hops[0].loc.unwrap().line, hops.last().unwrap().name), (16, last), "{edit}");
        }
    }
    let other = format!("{HEXAGON}domain::place does Unknown callback:f");
    check(&other, "deny Unknown domain except via ports", &["006 domain::place Unknown"], &[16]);
}

#[test]
fn a_port_that_is_not_there_passes_nothing() {
    let analysis = solve(HEXAGON);
    for scope in ["port", "domain::ports::Rep", "tokio"] {
        let policy = Policy::parse(&format!("deny Net domain except via {scope}")).unwrap();
        assert_eq!(Gate::policy(&policy).judge(&analysis).unwrap().outcome(), Outcome::Undecided, "{scope}");
    }
    let policy = Policy::parse("deny Db domain except via ports").unwrap();
    assert!(Gate::policy(&policy).judge(&through_reports(&analysis)).unwrap_err().reason.contains("gate a scan"));
    for (text, fault) in [
        ("deny Db a except via", "needs a scope"),
        ("deny Db a except ports", "would be ignored"),
        ("allow Net a.com except via b", "takes no `except via`"),
        ("only a -> b except via c", "takes no `except via`"),
    ] {
        assert!(Policy::parse(text).unwrap_err().to_string().contains(fault), "{text}");
    }
    assert!(Policy::parse("waive Db a because it is pure except via b").is_ok());
}

#[test]
fn advice_heeds_the_ports() {
    let analysis = solve(&format!("{HEXAGON}domain::leak -> infra::Pg::purge"));
    let policy = Policy::parse("deny Db Net domain except via ports").unwrap();
    let breaks = |name| value(gate::whatif(&analysis, Some(&policy), name, Effect::Net.into()).unwrap())["ok"] == false;
    assert_eq!(["Pg::save", "note", "purge"].map(breaks), [false, false, true]);
    let stored = through_reports(&analysis);
    assert_eq!(gate::whatif(&stored, Some(&policy), "purge", Effect::Net.into()).unwrap().outcome, Outcome::Undecided);
    let crosses = |name| value(gate::fix(&analysis, &policy, name, Effect::Db.into()).unwrap())["crossing"] == true;
    assert_eq!(["place", "leak"].map(crosses), [false, true]);
    assert_eq!(value(Gate::policy(&policy).remedies(&analysis))["remedies"][0]["site"], json!(["infra::Pg::purge"]));
    assert_eq!(value(Gate::policy(&policy).unverified(&analysis, &ReasonClass::ALL))["unverified"], json!([]));
}

#[test]
fn a_future_is_the_ports_if_only_adapters_box_it() {
    let boxed = format!(
        "{HEXAGON}infra::Pg::save -> !futures::boxed
        !futures::boxed -> infra::Pg::purge hand-over
        !std::poll -> infra::Pg::purge dispatch\n"
    );
    check(&boxed, RULES, &[], &[]);
    for edit in [
        "infra::Pg::purge implements shop::Admin::purge",
        "main -> !futures::boxed",
        "main -> infra::Pg::purge hand-over",
    ] {
        check(&format!("{boxed}{edit}"), "deny Db domain except via ports", &["006 domain::place Db"], &[4]);
    }
}
