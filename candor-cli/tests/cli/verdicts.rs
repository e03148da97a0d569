use serde_json::json;

use crate::harness::Scratch;

#[test]
fn a_scan_and_a_gate_write_the_same_verdict() {
    let shop = Scratch::shop();
    shop.write("p", "deny Net[unknown-host] domain\npure util\ndeny Unknown[indirect]");
    shop.run("scan --graph g.json --policy p --gate-json scan.json --out out/r").exits(1);
    let gate = shop.run("gate --report out/r --policy p --json").exits(1);
    assert_eq!(gate.out, shop.read("scan.json"));
    assert_eq!(gate.json()["violations"][1]["hash"], "shop#domain::price");
}

#[test]
fn flag_beats_variable_beats_config() {
    let shop = Scratch::shop();
    shop.write("strict", "deny Net");
    shop.write("lax", "deny Db");
    shop.run("scan --graph g.json").exits(0);
    shop.write(".candor/config", "POLICY strict");
    shop.run("scan --graph g.json").exits(1);
    shop.run("scan src --graph g.json").exits(1);
    shop.run("CANDOR_POLICY=lax scan --graph g.json").exits(0);
    shop.run("CANDOR_POLICY=lax scan --graph g.json --policy strict").exits(1);
    shop.run("CANDOR_POLICY= scan --graph g.json").refuses("CANDOR_POLICY");
    shop.run("CANDOR_CONFIG=missing scan --graph g.json").refuses("missing");
    let elsewhere = Scratch::new();
    shop.run(&format!("scan {} --graph g.json", elsewhere.path("").display())).exits(0);
}

#[test]
fn the_config_gives_partners_and_aliases() {
    let shop = Scratch::shop();
    shop.write(".candor/config", "net-partner x.com\nunknown-alias ffi = native,unresolved");
    shop.write(".candor/policy", "deny Net[unknown-host] Unknown[ffi]");
    let verdict = shop.run("policy --json --graph g.json").exits(0).json();
    assert_eq!(verdict["netPartners"], json!([{"config": ".candor/config", "hosts": ["x.com"]}]));
    assert_eq!(verdict["policyVocabulary"]["aliases"], json!({"ffi": ["native", "unresolved"]}));
}

#[test]
fn no_failure_leaves_an_earlier_pass() {
    let shop = Scratch::shop();
    shop.write("good", "deny Db");
    shop.write("typo", "dney Db");
    shop.write("empty", "# nothing");
    for trouble in [
        "--policy typo",
        "--policy empty",
        "--policy absent",
        "--bogus",
        "--policy",
        "--gate-json other.json",
        "--json --gate-json -",
    ] {
        shop.run("scan --graph g.json --policy good --gate-json v.json --out out/r").exits(0);
        assert_eq!(shop.read_json("v.json")["ok"], true);
        shop.run("gate --report out/r --policy good").exits(0);

        shop.run(&format!("scan --graph g.json --gate-json v.json --out out/r {trouble}")).exits(2);
        let verdict = shop.read_json("v.json");
        assert!(
            verdict["refused"] == true && verdict["ok"] == false && verdict.get("violations").is_none(),
            "{trouble}"
        );
        assert_eq!(shop.read_json("out/r.shop.scan.json")["analyzed"], json!({"count": 0}));
        assert!(!shop.path("out/r.shop.scan.callgraph.json").exists());
        shop.run("gate --report out/r --policy good").refuses("refused");
    }
    assert_eq!(shop.run("scan --graph g.json --policy typo --gate-json -").exits(2).json()["refused"], true);
    assert_eq!(shop.run("scan --graph g.json --policy typo --json").exits(2).json()["functions"], json!([]));
}

#[test]
fn a_refusal_only_marks_the_default_reports() {
    let shop = Scratch::shop();
    shop.run("scan --graph g.json").exits(0);
    let report = shop.read(".candor/report.shop.scan.json");
    shop.run("scan --graph g.json --policy absent").exits(2);
    assert_eq!(shop.read(".candor/report.shop.scan.json"), report);
    assert_eq!(shop.run("where Net --json").exits(0).json()["incomplete"], true);
    shop.run("scan --graph g.json").exits(0);
    assert!(!shop.path(".candor/report.refused.json").exists());
}

#[test]
fn an_input_is_never_overwritten() {
    let shop = Scratch::shop();
    shop.write("p", "deny Db");
    shop.run("snapshot --graph g.json").exits(0);
    shop.write(".candor/config", "policy p\nbaseline .candor/baseline");
    let baseline = ".candor/baseline.shop.scan.json";
    for (option, file) in [
        ("--gate-json ./p", "p"),
        ("--gate-json g.json", "g.json"),
        ("--gate-json .candor/config", ".candor/config"),
        ("--gate-json src/main.rs", "src/main.rs"),
        (&format!("--gate-json {baseline} --bogus"), baseline),
        ("--out .candor/baseline", baseline),
    ] {
        let before = shop.read(file);
        shop.run(&format!("scan --graph g.json {option}")).refuses("both an input and an output");
        assert_eq!(shop.read(file), before, "{option}");
    }
}

#[test]
fn a_prefix_may_share_a_name_with_the_policy() {
    let shop = Scratch::shop();
    shop.write("ci", "deny Db");
    for _ in 0..2 {
        shop.run("scan --graph g.json --policy ci --out ci").exits(0);
    }
}

#[cfg(unix)]
#[test]
fn outputs_are_written_through_links() {
    let shop = Scratch::shop();
    shop.write("p", "deny Db");
    std::os::unix::fs::symlink("real.json", shop.path("link.json")).unwrap();
    shop.run("policy p --graph g.json --gate-json link.json").exits(0);
    assert!(shop.path("link.json").is_symlink() && shop.read_json("real.json")["ok"] == true);
    std::os::unix::fs::symlink("p", shop.path("alias")).unwrap();
    shop.run("policy p --graph g.json --gate-json alias").refuses("both an input");
}

#[test]
fn a_missing_baseline_is_no_pass_and_a_failed_snapshot_loses_none() {
    let shop = Scratch::shop();
    shop.run("guard --graph g.json").refuses("cargo candor snapshot");
    shop.run("CANDOR_BASELINE=old scan --graph g.json").refuses("cargo candor snapshot");
    shop.run("snapshot --graph g.json").exits(0);
    shop.run("snapshot --graph absent.json").exits(2);
    assert_eq!(shop.run("guard --graph g.json").exits(0).out, "Passed: no effect gained in 5 functions.\n");

    shop.write("new.json", &shop.read("g.json").replace("api.x.com", "evil.com"));
    shop.run("guard --graph new.json").exits(1);
    shop.run("CANDOR_BASELINE=.candor/baseline scan --graph new.json").exits(1);
    let diff = shop.run("diff .candor/report .candor/baseline --json").exits(0).json();
    assert_eq!(diff["changes"][1]["destinations"][0]["value"], "evil.com:443");
    shop.run("gains --strict --graph new.json").exits(0);
}

#[test]
fn chained_reports_resolve_a_dependency() {
    let app = Scratch::shop_with(json!({"effect": "Unknown", "why": "dep:lib#infra::fetch"}));
    app.write("lib.json", &Scratch::shop().read("g.json").replace("shop", "lib"));
    assert!(app.run("scan --graph g.json").exits(0).err.contains("classifier doesn't cover lib"));
    app.run("scan --graph lib.json --out deps/nested/r").exits(0);
    assert_eq!(app.run("CANDOR_DEPS=deps show main --json --graph g.json").json()[0]["inferred"], json!(["Net"]));
    app.run("CANDOR_DEPS=deps:absent show main --graph g.json").refuses("absent");
}

#[test]
fn advice_fails_only_when_strict() {
    let shop = Scratch::shop();
    shop.write(".candor/policy", "deny Net domain");
    for verb in ["fix-gate", "unverified"] {
        shop.run(&format!("{verb} --graph g.json")).exits(0);
        shop.run(&format!("{verb} --graph g.json --strict")).exits(1);
    }
    shop.run("whatif hook Net --graph g.json").exits(1);
    shop.run("whatif hook Fs --graph g.json").exits(0);
    shop.write("typo", "dney Net");
    assert_eq!(shop.run("parsepolicy typo").exits(0).json()["errors"][0]["token"], "dney");
}
