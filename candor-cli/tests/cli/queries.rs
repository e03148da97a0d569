use std::process::Stdio;

use serde_json::json;

use crate::harness::Scratch;

#[test]
fn answers_as_text() {
    let shop = Scratch::shop();
    shop.write(".candor/policy", "deny Net domain");
    let verbs = [
        "",
        "show fetch",
        "show add",
        "where Net",
        "where Net --limit 1",
        "sites Net",
        "explain main",
        "path main Net",
        "callers connect",
        "impact fetch",
        "map",
        "reachable",
        "blindspots",
        "whatif hook Net",
        "fix price Net",
        "unverified",
    ];
    let transcript = verbs.map(|verb| format!("$ {verb}\n{}", shop.run(&format!("{verb} --graph g.json")).out));
    insta::assert_snapshot!(transcript.join("\n"));
}

#[test]
fn reports_answer_as_the_graph_does() {
    let shop = Scratch::shop();
    shop.write(".candor/policy", "deny Net domain");
    shop.run("scan --graph g.json").exits(0);
    for verb in [
        "show fetch",
        "show add",
        "where Unknown",
        "path main Net",
        "impact fetch",
        "map",
        "reachable",
        "blindspots",
        "fix-gate",
        "unverified",
        "gate",
    ] {
        let live = shop.run(&format!("{verb} --json --graph g.json"));
        for locator in ["--report .", "--report .candor/report", "--report .candor/report.shop.scan.json", ""] {
            let stored = shop.run(&format!("{verb} --json {locator}"));
            assert_eq!((stored.code, stored.json()), (live.code, live.json()), "{verb} {locator}");
        }
    }
    assert_eq!(shop.run("CANDOR_REPORT=.candor/report --json show main").json()[0]["inferred"], json!(["Net"]));
    shop.write("again.json", &shop.run("graph --graph g.json").exits(0).out);
    assert_eq!(shop.run("scan --json --graph again.json").json(), shop.read_json(".candor/report.shop.scan.json"));
}

#[test]
fn no_answer_is_exit_2_and_never_an_empty_one() {
    let shop = Scratch::shop();
    for (line, cause) in [
        ("show fetsh --graph g.json", "infra::fetch"),
        ("path domain Net --graph g.json", "domain::hook"),
        ("where net --graph g.json", "did you mean `Net`"),
        ("blindspots --class bogus --graph g.json", "bogus"),
        ("show main --strict --graph g.json", "--strict"),
        ("map --report nothing", "no report at nothing"),
        ("map --report g.json", "g.json is corrupt at packages[0]"),
        ("map --graph src/main.rs", "src/main.rs"),
        ("fix-gate --graph g.json", "there is no policy"),
        ("scan missing", "missing"),
    ] {
        assert_eq!(shop.run(line).refuses(cause).out, "", "{line}");
    }
    shop.run("scan --graph g.json").exits(0);
    shop.write(".candor/report.shop.scan.callgraph.json", "{");
    shop.run("callers fetch").refuses("callgraph.json is corrupt");
}

#[test]
fn colour_is_opt_in_off_a_terminal_and_literals_bring_none() {
    let shop = Scratch::shop_with(json!({"effect": "Fs", "api": "read", "destinations": ["/a\u{1b}[2Jb"]}));
    shop.write("p", "allow Fs /b");
    for verb in ["show fetch", "policy p"] {
        assert!(!shop.run(&format!("{verb} --graph g.json")).out.contains('\u{1b}'));
        let coloured = shop.run(&format!("CLICOLOR_FORCE=1 {verb} --graph g.json")).out;
        assert!(coloured.contains("\u{1b}[1m") && !coloured.contains("\u{1b}[2J"), "{coloured:?}");
    }
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_exit_code() {
    let shop = Scratch::shop();
    shop.write("p", "deny Net");
    for (line, code) in [("--all --graph g.json", 0), ("policy p --graph g.json --json", 1)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = shop.command(line).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(code), Vec::new()));
    }
}

#[test]
fn the_version_names_the_spec() {
    assert_eq!(
        Scratch::new().run("-V").exits(0).out,
        format!("cargo-candor {} (spec 0.31)\n", env!("CARGO_PKG_VERSION"))
    );
}
