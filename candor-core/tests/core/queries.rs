use candor_core::query::{self, QueryError};
use candor_core::{Effect, EffectSet, Mark, ReasonClass, Scope};
use serde_json::json;

use crate::fixture::*;

const NET: Mark = Mark::Effect(Effect::Net);

#[test]
fn a_graph_and_its_reports_give_the_contracts_answers() {
    for a in [&solve(SHOP), &through_reports(&solve(SHOP))] {
        let show = value(query::show(a, "get").unwrap());
        assert_eq!((&show[0]["inferred"], &show[0]["direct"]), (&json!(["Net"]), &json!([])));
        assert_eq!((&show[0]["hosts"], &show[0]["unresolved"]), (&json!(["api.x.com:443"]), &json!(false)));
        assert_eq!(value(query::show(a, "add").unwrap())[0]["inferred"], json!([]));
        assert_eq!(
            value(query::where_is(a, "Net").unwrap()),
            json!({"effect": "Net", "directly": ["infra::fetch"], "inherited": ["api::get", "domain::price", "main"]})
        );
        let callers = value(query::callers(a, "add").unwrap());
        assert_eq!(
            (&callers["direct"], &callers["transitive"]),
            (&json!(["domain::price"]), &json!(["api::get", "domain::price", "main"]))
        );
        assert_eq!(
            value(query::path(a, "price", NET).unwrap())["path"],
            json!([{"fn": "domain::price", "loc": "src/lib.rs:2:1", "source": false}, {"fn": "infra::fetch", "loc": "src/lib.rs:4:1", "source": true}])
        );
        assert_eq!(value(query::path(a, "add", NET).unwrap())["path"], json!([]));
        assert_eq!(
            value(query::impact(a, "fetch").unwrap()),
            json!({"fn": "infra::fetch", "affectedCount": 3, "affected": ["api::get", "domain::price", "main"], "entryPoints": [{"fn": "main", "inferred": ["Net"]}]})
        );
        assert_eq!(value(query::map(a))["domain"], json!({"effects": ["Net"], "functions": 3}));
        assert_eq!(
            value(query::reachable(a)),
            json!({"entryPoints": 1, "effects": {"Net": {"count": 1, "via": ["main"]}}})
        );
        let blind = value(query::blindspots(a, &ReasonClass::ALL, true));
        assert_eq!((&blind["sources"][0]["affected"], &blind["totalUnknown"]), (&json!(["domain::hook2"]), &json!(2)));
        let native = value(query::blindspot_stats(a, &[ReasonClass::Native]));
        assert_eq!((&native["sources"], &native["totalUnknown"]), (&json!(0), &json!(2)));
        let audit = query::audit(a, false);
        assert_eq!((audit.analyzed, audit.pure, audit.effectful, audit.unknown), (7, 1, 4, 2));
    }
}

#[test]
fn names_match_by_the_best_tier() {
    let a = solve("pu\nDisk::put does Fs\nlib#Disk::put\nstore::output");
    let found = |name| a.find(name).unwrap().iter().map(ToString::to_string).collect::<Vec<_>>();
    assert_eq!(found("pu"), ["shop::pu"]);
    assert_eq!(found("put"), ["lib::Disk::put", "shop::Disk::put"]);
    assert_eq!(found("lib::Disk::put"), ["lib::Disk::put"]);
    assert_eq!(found("outp"), ["shop::store::output"]);
    assert!(matches!(a.find_one("put"), Err(QueryError::Ambiguous { .. })));
    assert_eq!(
        a.find("ouptut").unwrap_err().to_string(),
        "no function matches `ouptut`; did you mean:\n  shop::store::output"
    );
    assert!(a.find("").is_err());
    assert!(query::where_is(&a, "fs").unwrap_err().to_string().contains("did you mean `Fs`"));
}

const THROUGH_DEPENDENCIES: &str = "
    run -> !argmax::imp::Command::spawn
    !argmax::imp::Command::spawn -> !argmax::unix::launch
    !argmax::unix::launch does Exec git
    run -> !rayon::for_each
    !rayon::for_each -> work
    work does Fs read /etc/a
    save -> emit@file
    emit@file does Fs write ?
    render -> emit@vec
    main -> run
";

#[test]
fn direct_stops_at_the_next_workspace_function() {
    let a = solve(THROUGH_DEPENDENCIES);
    let run = a.function("run").unwrap();
    assert_eq!((run.inferred().to_string(), run.direct().to_string()), ("Exec Fs".into(), "Exec".into()));
    assert_eq!(value(&a.reports()[0].callgraph["run"]), json!(["work"]));
    assert!(a.function("render").unwrap().is_pure());
    assert!(through_reports(&a).function("render").unwrap().is_pure());
}

#[test]
fn explain_and_sites_go_down_to_the_api() {
    let a = solve(THROUGH_DEPENDENCIES);
    let explained = query::explain(&a, "main", Effect::Exec.into(), 1).unwrap();
    let chain = &explained.effects[0].chains[0];
    let hops: Vec<_> = chain.hops.iter().map(|hop| (hop.name, hop.loc.unwrap().line)).collect();
    assert_eq!(hops, [("main", 10), ("run", 1), ("argmax::imp::Command::spawn", 2), ("argmax::unix::launch", 3)]);
    assert_eq!(chain.operation.as_ref().unwrap().destinations, ["git"]);
    assert!(query::explain(&a, "render", EffectSet::ALL, 1).unwrap().effects.is_empty());

    let lines = |effect: Effect, scope| {
        let sites = query::sites(&a, effect.into(), &Scope::new(scope)).unwrap().sites;
        sites.iter().map(|site| site.loc.unwrap().line).collect::<Vec<_>>()
    };
    assert_eq!(lines(Effect::Exec, ""), [1]);
    assert_eq!(lines(Effect::Fs, ""), [6, 8]);
    assert_eq!(lines(Effect::Fs, "emit"), [8]);
    assert!(query::sites(&a, NET, &Scope::new("wrok")).unwrap_err().to_string().contains("work"));
}

#[test]
fn explain_prefers_a_chain_that_does_not_unwind() {
    let a = solve("f -> guard::drop unwind\nf -> guard::drop\nguard::drop does Fs");
    let explained = query::explain(&a, "f", EffectSet::ALL, 1).unwrap();
    assert_eq!(explained.effects[0].chains[0].hops[0].loc.unwrap().line, 2);
}

#[test]
fn callers_takes_external_names() {
    let a = solve(THROUGH_DEPENDENCIES);
    for (name, direct) in [
        ("argmax::Command::spawn", json!(["run"])),
        ("Command::spawn", json!(["run"])),
        ("argmax", json!(["run"])),
        ("std::fs::call", json!(["emit", "work"])),
        ("work", json!(["run"])),
    ] {
        assert_eq!(value(query::callers(&a, name).unwrap())["direct"], direct, "{name}");
    }
    assert!(query::callers(&a, "argmax::Command::kill").is_err());
}

#[test]
fn a_function_is_no_caller_of_its_own_closure() {
    let a = solve("f -> !std::map\n!std::map -> f@closure\ng -> f");
    assert_eq!(value(query::callers(&a, "f").unwrap())["transitive"], json!(["g"]));
}

#[test]
fn sites_imply_further_effects() {
    let a = solve(
        "curl does Exec /usr/bin/curl\ngit does Exec git\npsql does Exec psql\nchat does Net https://api.openai.com/v1
         sdk does Llm ?\nping does Db select+1\nopen does Db\nrelative does Net /v1",
    );
    let row = |name| value(query::show(&a, name).unwrap())[0].clone();
    for (name, inferred, incomplete) in [
        ("curl", json!(["Exec", "Net"]), json!(["Net"])),
        ("git", json!(["Exec"]), json!(null)),
        ("psql", json!(["Db", "Exec"]), json!(["Db"])),
        ("chat", json!(["Llm", "Net"]), json!(null)),
        ("sdk", json!(["Llm", "Net"]), json!(["Net"])),
        ("ping", json!(["Db"]), json!(null)),
        ("open", json!(["Db"]), json!(null)),
        ("relative", json!(["Net"]), json!(["Net"])),
    ] {
        assert_eq!((&row(name)["inferred"], &row(name)["incomplete"]), (&inferred, &incomplete), "{name}");
    }
    assert_eq!(row("chat")["netClass"], json!(["known-partner"]));
}

#[test]
fn sites_has_one_row_for_a_place() {
    let site = |api, loc, access, path| json!({"effect": "Fs", "api": api, "loc": loc, "access": access, "destinations": [path]});
    let sites = [
        site("File::read", "a.rs:1:5", "read", "/a"),
        site("File::write", "a.rs:1:5", "write", "/b"),
        site("File::write", "a.rs:1:5", "write", "/c"),
        site("File::read", "a.rs:1:9", "read", "/a"),
    ];
    let functions = json!([{"name": "f", "nodes": [{"id": "f", "sites": sites}]}]);
    let graph = json!({"candorGraph": 1, "packages": [{"name": "p", "functions": functions}]});
    let a = candor_core::Analysis::solve(candor_core::CallGraph::from_json(&graph.to_string()).unwrap());
    assert_eq!(
        value(query::sites(&a, Effect::Fs.into(), &Scope::new("")).unwrap().sites),
        json!([
            {"fn": "f", "loc": "a.rs:1:5", "effect": "Fs", "api": "File::read", "destinations": ["/a", "/b", "/c"],
             "others": [{"api": "File::write"}]},
            {"fn": "f", "loc": "a.rs:1:9", "effect": "Fs", "api": "File::read", "destinations": ["/a"], "access": "read"},
        ])
    );
}

#[test]
fn a_function_gives_its_own_destinations() {
    let a = solve(SHOP);
    assert_eq!(a.function("main").unwrap().surfaces().hosts, ["api.x.com:443"]);
    assert!(a.function("domain::add").unwrap().surfaces().hosts.is_empty());
}

#[test]
fn running_is_told_from_handing_over() {
    let a = solve(
        "parse -> table
        table -> shell hand-over
        shell does Exec sh
        eval -> table
        eval -> call
        call -> dispatch
        dispatch -> shell dispatch
        lazy does Exec handed
        make -> make@closure hand-over
        make@closure -> shell
        boxed -> boxed@future hand-over
        !std::poll -> boxed@future dispatch
        boxed@future -> shell",
    );
    let found = value(query::where_is(&a, "Exec").unwrap());
    assert_eq!(found["handedOver"], json!(["lazy", "make", "parse", "table"]));
    let shown = |a, name| value(query::show(a, name).unwrap())[0].clone();
    assert_eq!([&shown(&a, "parse")["inferred"], &shown(&a, "parse")["handedOver"]], [&json!(["Exec"]); 2]);
    assert_eq!(shown(&through_reports(&a), "parse")["handedOver"], json!(null));
    let why = |name| query::explain(&a, name, EffectSet::ALL, 1).unwrap().effects.remove(0);
    assert!(why("parse").handed_over && !why("eval").handed_over);
    assert_eq!(
        Vec::from_iter(why("eval").chains[0].hops.iter().map(|hop| hop.name)),
        ["eval", "call", "dispatch", "shell"]
    );
    let sites = query::sites(&a, Effect::Exec.into(), &Scope::default()).unwrap().sites;
    assert_eq!(Vec::from_iter(sites.iter().map(|site| site.operation.handed_over)), [false, true]);
}

#[test]
fn the_real_operation_leads_and_drops_come_last() {
    let a = solve(
        "save does Db write ? dropped
        save -> !sqlx::close drop
        save does Db
        save -> insert
        insert -> !sqlx::execute
        !sqlx::execute does Db
        !sqlx::execute -> !sqlx::run
        !sqlx::run does Db write insert+into+t+values+(1)
        !sqlx::close does Db",
    );
    let sites = query::sites(&a, Effect::Db.into(), &Scope::default()).unwrap().sites;
    let rows = sites.iter().map(|site| (site.loc.unwrap().line, site.operation.on_drop));
    assert_eq!(Vec::from_iter(rows), [(5, false), (3, false), (1, true), (2, true)]);
    assert_eq!(sites[0].operation.destinations, ["t"]);
    let chains = query::explain(&a, "save", EffectSet::ALL, 9).unwrap().effects.remove(0).chains;
    assert_eq!(Vec::from_iter(chains.iter().map(|chain| chain.hops.last().unwrap().loc.unwrap().line)), [8, 3, 1, 9]);
}

#[test]
fn map_keeps_packages_apart() {
    let a = solve("api#db::get does Net\nstore#db::put does Fs\napi#main does Env");
    assert_eq!(Vec::from_iter(query::map(&a).modules().keys()), ["api::(root)", "api::db", "store::db"]);
}
