//! Reads and writes of tables, and the directions of connections.

use candor_core::gate::{self, Gate};
use candor_core::policy::{Draft, Policy};
use candor_core::*;
use serde_json::json;

use crate::fixture::*;

const STORE: &str = "
    open does Db
    list does Db read select+*+from+orders
    save does Db write insert+into+ledger+values+(1)
    raw does Db ?
    pay -> open
    pay -> save";

const SERVER: &str = "
    serve does Net in ?
    charge does Net out https://api.openai.com
    fetch does Net out ?
    socket does Net ?
    main -> serve
    main -> charge
    idle does Net out
    both -> serve
    both -> idle";

#[test]
fn opening_a_database_neither_reads_nor_writes() {
    check(STORE, "deny Db[write]", &["103 pay Db", "103 raw Db", "103 save Db"], &[3, 4]);
    check(STORE, "deny Db[read]", &["103 list Db", "103 raw Db"], &[2, 4]);
    check(STORE, "deny Db[read] Db[write] open", &[], &[]);
    check(STORE, "deny Db[read] Db open", &["006 open Db"], &[1]);
    check(STORE, "confine Db[write] to save", &["101 raw Db"], &[4]);
    check(STORE, "allow Db orders ledger", &["008 raw Db"], &[4]);
    check(STORE, "allow Db[write] orders", &["104 pay Db", "104 raw Db", "104 save Db"], &[3, 4]);
    check(STORE, "never Db[write] orders", &["105 raw Db"], &[4]);
    check(STORE, "limit Db in pay 1", &["106 pay Db"], &[6]);
    check(STORE, "limit Db[read,write] in pay 1", &[], &[]);
}

#[test]
fn a_statement_that_reads_and_writes_counts_once() {
    let site = |access, line| json!({"effect": "Db", "api": "run", "access": access, "tables": ["t"], "loc": format!("a.rs:{line}")});
    let sites = [
        json!({"effect": "Db", "api": "run", "destinations": ["INSERT INTO a SELECT * FROM b; CALL more()"]}),
        site("write", 2),
        site("write", 2),
        json!({"effect": "Db", "destinations": []}),
    ];
    let graph = json!({"candorGraph": 1,
        "packages": [{"name": "p", "functions": [{"name": "f", "nodes": [{"id": "f", "sites": sites}]}]}],
        "externals": [{"name": "r", "package": "p", "node": {"id": "r", "edges": [{"to": "f"}]}}],
        "routes": [{"method": "GET", "path": "/", "handler": "f", "package": "p", "node": "r"}]});
    let written = serde_json::to_value(CallGraph::from_json(&graph.to_string()).unwrap().to_document()).unwrap();
    let first = &written["packages"][0]["functions"][0]["nodes"][0]["sites"][0];
    assert_eq!((&first["reads"], &first["writes"], first["opaque"].is_string()), (&json!(["b"]), &json!(["a"]), true));
    for graph in [graph, written.clone()] {
        let graph = CallGraph::from_json(&graph.to_string()).unwrap();
        assert_eq!(serde_json::to_value(graph.to_document()).unwrap(), written);
        let analysis = Analysis::solve(graph);
        let route = &query::routes(&analysis, &Scope::default()).unwrap().routes[0];
        assert_eq!(route.queries.most, Some(3));
        assert_eq!((&route.work.reads, &route.work.writes), (&["b"].into(), &["a", "t"].into()));
    }
}

#[test]
fn serving_is_not_calling_out() {
    check(SERVER, "deny Net[in]", &["103 both Net", "103 main Net", "103 serve Net", "103 socket Net"], &[1, 4]);
    check(SERVER, "deny Net[out] serve", &[], &[]);
    check(SERVER, "allow Net[out] in serve pay.example.com\nallow Net[out] in main api.openai.com", &[], &[]);
    check(SERVER, "allow Net[out] in main pay.example.com", &["104 main Net"], &[2]);
    check(SERVER, "deny Net[unknown-host] main", &["006 main Net"], &[1]);
    let unknown = ["103 both Net", "103 fetch Net", "103 idle Net", "103 socket Net"];
    check(SERVER, "deny Net[out,unknown-host]", &unknown, &[3, 4, 7]);
    check("get does Exec curl", "deny Net[in]", &[], &[]);
}

#[test]
fn reports_decide_alike_or_not_at_all() {
    let analysis = solve(&format!("{STORE}{SERVER}"));
    let stored = through_reports(&analysis);
    let old = read(&json!({"resolves": ["fs"], "functions": [
        {"fn": "f", "inferred": ["Db", "Net"], "netClass": ["known-partner"]}]}))
    .unwrap();
    for term in ["Db[read]", "Db[write]", "Net[in]", "Net[out]", "Net[out,unknown-host]", "Net[in,known-partner]"] {
        let policy = Policy::parse(&format!("deny {term}")).unwrap();
        let gate = Gate::policy(&policy);
        assert_eq!(rows(&gate.judge(&stored).unwrap()), rows(&gate.judge(&analysis).unwrap()), "{term}");
        assert!(gate.judge(&old).unwrap_err().reason.contains("lack the evidence"), "{term}");
    }
    let shown = |name| value(query::show(&stored, name).unwrap())[0].clone();
    assert_eq!([&shown("pay")["db"], &shown("open")["db"]], [&json!(["write"]), &json!(null)]);
    assert_eq!([&shown("serve")["net"], &shown("socket")["net"]], [&json!(["in"]), &json!(["in", "out"])]);
}

#[test]
fn filters_are_read_strictly() {
    for (text, fault) in [
        ("deny Db[in]", "not a kind of access"),
        ("deny Net[write]", "or a direction"),
        ("deny Net[in] Net[unknown-host]", "cannot be joined"),
        ("waive Db[read] a because b", "whole effects"),
    ] {
        assert!(Policy::parse(text).unwrap_err().to_string().contains(fault), "{text}");
    }
    let draft = Draft::parse("deny Db[write] Fs[read] Net[out,unknown-host] Db[read]", &Default::default());
    let row = &value(draft.listing())["deny"][0];
    assert_eq!(json!([row["access"], row["dbAccess"], row["netDirection"]]), json!(["read", ["read", "write"], "out"]));
    let (analysis, policy) = (solve("f"), draft.into_policy().unwrap());
    let answer = value(gate::whatif(&analysis, Some(&policy), "f", Effect::Net.into()).unwrap());
    assert_eq!(answer["violations"][0]["conditional"], "if the new Net is out, and unknown-host");
}
