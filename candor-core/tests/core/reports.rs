use candor_core::report::{PackageReport, ReportText};
use candor_core::*;
use serde_json::{Value, json};

use crate::fixture::*;

#[test]
fn a_report_has_the_contracts_shape() {
    let written = files(&solve(SHOP)).remove(0);
    let report: Value = serde_json::from_str(&written.report).unwrap();
    assert_eq!(report["candor"], json!({"version": VERSION, "toolchain": "stable", "spec": "0.31"}));
    assert_eq!((&report["analyzed"]["count"], &report["excluded"]), (&json!(7), &json!([])));
    assert_eq!(
        report["functions"][4],
        json!({"fn": "infra::fetch", "loc": "src/lib.rs:4:1", "hash": "shop#infra::fetch", "inferred": ["Net"], "direct": ["Net"],
               "hosts": ["api.x.com:443"], "net": ["in", "out"], "netClass": ["unknown-host"],
               "conduct": {"lines": [{"effect": "Net", "api": "std::net::call", "to": ["api.x.com:443"], "count": 1}]}})
    );
    assert_eq!(
        (&report["functions"][1]["unknownWhy"], &report["functions"][2]["unknownWhy"]),
        (&json!(["callback:hook"]), &Value::Null)
    );
    assert_eq!(serde_json::from_str::<Value>(&written.callgraph).unwrap()["domain::add"], json!([]));
    assert!(!String::from_utf8_lossy(&graph(SHOP).to_bytes()).contains("secret"));
}

#[test]
fn fs_is_dropped_when_any_kind_is_unknown() {
    let a = solve("both -> r\nboth does Fs write /b\nr does Fs read /a\nvague -> r\nvague does Fs /c");
    let fs = |name| value(query::show(&a, name).unwrap())[0]["fs"].clone();
    assert_eq!([fs("r"), fs("both"), fs("vague")], [json!(["read"]), json!(["read", "write"]), Value::Null]);
}

#[test]
fn an_unread_dependency_is_invisible_and_uncovered() {
    let a = solve("main -> f\nf does Unknown dep:mystery#go");
    let report = value(&a.reports()[0].report);
    assert_eq!(report["coverage"], json!({"uncovered": [{"name": "mystery", "calls": 1}]}));
    assert_eq!(report["functions"][1]["invisible"], json!(["mystery"]));
}

#[test]
fn a_baseline_ignores_line_numbers() {
    let baseline =
        |text: &str| solve(text).reports().into_iter().map(|r| r.into_baseline().into_json()).collect::<Vec<_>>();
    assert_eq!(baseline(SHOP), baseline(&SHOP.replace('\n', "\n\n")));
    assert_eq!(baseline(SHOP)[0].report.lines().count(), 6 + 2);
}

#[test]
fn locations_are_relative_to_the_package_and_read_back_whole() {
    let mut builder = GraphBuilder::new();
    let package = builder.add_package(Package::new("my-lib", "crates/lib"));
    for (name, path) in [("inside", "crates/lib/src/a.rs"), ("outside", "crates/library/b.rs")] {
        let location = Location::new(builder.file(path), 1, 2);
        let function = builder.add_function(Function::new(name, package).at(location));
        let node = builder.add_node(function);
        builder.add_site(node, Site::effect(Effect::Env, "var"));
    }
    let a = Analysis::solve(builder.finish().unwrap());
    let PackageReport { stem, report, .. } = a.reports().remove(0);
    assert_eq!(
        (&*stem, &*report.functions[0].loc, &*report.functions[1].loc),
        ("my_lib", "src/a.rs:1:2", "../library/b.rs:1:2")
    );
    let places = |a: &Analysis| a.functions().map(|f| f.place().unwrap().to_string()).collect::<Vec<_>>();
    assert_eq!(places(&through_reports(&a)), places(&a));
}

#[test]
fn calls_between_packages_survive_even_under_one_name() {
    let a = through_reports(&solve(
        "app#main -> lib#run\napp#run\nlib#run -> lib#only\napp#other -> lib#only\nlib#only does Env",
    ));
    let callers = |name| value(query::callers(&a, name).unwrap())["direct"].clone();
    assert_eq!(
        [callers("lib::run"), callers("app::run"), callers("only")],
        [json!(["main"]), json!([]), json!(["other", "run"])]
    );
}

#[test]
fn other_engines_reports_are_taken_as_they_are() {
    let a = read(&json!({"future": 1, "package": "web", "analyzed": {"count": 9}, "functions": [
        {"fn": "app.db.put", "inferred": ["Fs"], "direct": ["Fs"]},
        {"fn": "app.db.put", "inferred": ["Gpu"], "direct": ["Gpu"], "loc": "a.ts:3"},
        {"fn": "app.Store.put", "inferred": ["Net"], "interfaceUnion": true},
        {"fn": "app.odd", "inferred": [], "invisible": ["left-pad"]},
    ]}))
    .unwrap();
    assert_eq!(value(query::show(&a, "put").unwrap())[0]["inferred"], json!(["Fs", "Gpu"]));
    assert_eq!(value(query::where_is(&a, "Gpu").unwrap())["directly"], json!(["app.db.put"]));
    assert_eq!(value(query::map(&a))["app.db"], json!({"effects": ["Fs", "Gpu"], "functions": 1}));
    assert!(!a.function("app.odd").unwrap().is_pure());
    assert!(value(query::callers(&a, "put").unwrap())["unanswerable"].is_string());
}

#[test]
fn partial_reports_say_so_in_every_answer() {
    let a = read(&json!([{"fn": "f", "inferred": ["Fs"]}])).unwrap();
    let show = value(query::show(&a, "f").unwrap());
    assert_eq!(
        (&show["incomplete"], &show["noManifest"], &show["functions"][0]["fn"]),
        (&json!(true), &json!(["r.json"]), &json!("f"))
    );
    assert!(value(query::map(&a))["modules"].is_object());
    let empty = read(&json!({"analyzed": {"count": 0}, "functions": []})).unwrap();
    assert_eq!(value(query::reachable(&empty))["judgedNothing"], json!(["r.json"]));
    let unpeeked = json!({"analyzed": {"count": 1}, "functions": [], "excluded": [{"class": "build-script", "count": 1, "peeked": false}]});
    assert!(!read(&unpeeked).unwrap().caveats().incomplete);
}

#[test]
fn corrupt_reports_name_the_key() {
    for (report, place) in [
        (json!({"package": "p"}), "missing field `functions`"),
        (json!({"functions": [{"fn": "f", "inferred": "Fs"}]}), "functions[0].inferred"),
        (json!({"functions": [{"fn": "f", "inferred": [], "calls": [1]}]}), "functions[0].calls[0]"),
        (json!({"functions": [{"inferred": []}]}), "missing field `fn`"),
        (json!({"functions": [], "analyzed": {"count": -1}}), "analyzed.count"),
        (json!([{"functions": []}, {"functions": [{"fn": 1}]}]), "[1].functions[0].fn"),
        (json!([{"fn": "f", "inferred": 1}]), "[0].inferred"),
        (json!({"functions": [], "analyzed": null}), "analyzed"),
        (json!({"functions": [], "unanalyzed": ["a.rs"]}), "unanalyzed[0]"),
    ] {
        let message = read(&report).unwrap_err().to_string();
        assert!(message.starts_with("r.json") && message.contains(place), "{message}");
    }
    let text = ReportText { source: "r.json", report: "\u{feff}[]", callgraph: Some("{\"f\": 3}") };
    assert!(Analysis::from_reports([text]).unwrap_err().to_string().starts_with("r.callgraph.json"));
}

#[test]
fn graph_json_names_its_faults() {
    let document = |node: Value| json!({"candorGraph": 1, "packages": [{"name": "p", "functions": [{"name": "f", "nodes": [node]}]}]});
    for (text, expected) in [
        (document(json!({"id": "f", "edges": [{"to": "g"}]})), "node `f`, edges[0]: no node has the id `g`"),
        (
            document(json!({"id": "f", "sites": [{"effect": "Nett"}]})),
            "nodes[0].sites[0].effect: `Nett` is not an effect",
        ),
        (document(json!({"id": "f", "sites": [{"effect": "Unknown"}]})), "needs a `why`"),
        (document(json!({"id": "f", "site": []})), "unknown field `site`"),
        (json!({"candorGraph": 2, "packages": []}), "version 1, not 2"),
    ] {
        let message = CallGraph::from_json(&text.to_string()).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

fn with_node(node: Value) -> Analysis {
    let functions = json!([{"name": "f", "nodes": [node]}]);
    let document = json!({"candorGraph": 1, "packages": [{"name": "p", "functions": functions}]});
    Analysis::solve(CallGraph::from_json(&document.to_string()).unwrap())
}

#[test]
fn a_site_that_says_nothing_of_its_destination_passes_no_allowlist() {
    let policy = policy::Policy::parse("allow Db carts").unwrap();
    for (site, passes) in [(json!({"effect": "Db"}), false), (json!({"effect": "Db", "destinations": []}), true)] {
        let sites = json!([{"effect": "Db", "tables": ["carts"]}, site]);
        let analysis = with_node(json!({"id": "f", "sites": sites}));
        let exported = CallGraph::from_json(&value(analysis.graph().to_document()).to_string()).unwrap();
        for analysis in [analysis, Analysis::solve(exported)] {
            assert_eq!(gate::Gate::policy(&policy).judge(&analysis).unwrap().ok, passes, "{site}");
        }
    }
}

#[test]
fn a_waiver_that_only_an_annotation_needs_is_used() {
    let policy = policy::Policy::parse("deny Net\nwaive Log f because it reports a fault").unwrap();
    for (may, unused) in [(json!([]), 0), (json!(["Log"]), 1)] {
        let analysis = with_node(json!({"id": "f", "sites": [{"effect": "Log"}], "declares": {"bound": {"may": may}}}));
        let verdict = gate::Gate { annotations: true, ..gate::Gate::policy(&policy) }.judge(&analysis).unwrap();
        assert_eq!((verdict.ok, verdict.unused_waivers.len()), (true, unused));
    }
}

#[test]
fn a_url_in_a_path_or_a_program_loses_its_secrets() {
    for (written, kept) in [
        ("ftp://ann:secret@host/a", "ftp://***@host/a"),
        ("/mnt/https://secret@host/a", "/mnt/https://***@host/a"),
        ("psql+postgres://ann:se/c@ret@db/app+-q", "psql postgres://***@db/app -q"),
        ("sqlite://app.db?key=secret", "sqlite://app.db?***"),
        ("file:///srv/@types/a", "file:///srv/@types/a"),
        ("/home/ann@work/a:b?", "/home/ann@work/a:b?"),
    ] {
        let analysis = solve(&format!("f does Fs {written}\nf does Exec {written}"));
        let surfaces = analysis.function("f").unwrap().surfaces();
        assert_eq!([surfaces.paths, surfaces.cmds], [[kept], [kept]]);
    }
}

#[test]
fn an_envelope_may_follow_its_entries() {
    let entry = r#"{"fn": "f", "loc": "a.rs:1:1", "inferred": ["Fs"]}"#;
    let report = &format!(r#"{{"functions": [{entry}], "package": "p", "packageDir": "lib", "resolves": ["fs"]}}"#);
    let analysis = Analysis::from_reports([ReportText { source: "r", report, callgraph: None }]).unwrap();
    let function = analysis.function("f").unwrap();
    assert_eq!((function.hash(), function.place().unwrap().file), ("p#f".into(), "lib/a.rs"));
    let policy = policy::Policy::parse("deny Fs[write]").unwrap();
    assert_eq!(rows(&gate::Gate::policy(&policy).judge(&analysis).unwrap()), ["103 f Fs"]);
}

#[test]
fn a_builder_rejects_what_it_cannot_hold() {
    let mut other = GraphBuilder::new();
    let stranger = other.add_external("x", "x");
    let mut builder = GraphBuilder::new();
    builder.add_edge(stranger, stranger, Edge::call());
    assert_eq!(builder.finish(), Err(GraphError::Dangling("node")));
    other.add_site(stranger, Site::unknown("", "f"));
    assert!(matches!(other.finish(), Err(GraphError::NoReason { .. })));
}
