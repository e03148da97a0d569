//! The page and the diagrams. What the page does in a browser is for scripts/check-page.

use serde_json::{Value, json};

use crate::harness::Scratch;

const HOSTILE: &str = "/a\"]\\</script><!-- `*b*` _c_ &lt; $$x$$ %%{init}%% style:#1; direction LR\n";

fn data(page: &str) -> Value {
    let (_, rest) = page.split_once("<script id=\"data\" type=\"application/json\">").unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

fn data_of(shop: &Scratch, flags: &str) -> Value {
    data(&shop.run(&format!("html --out - {flags}")).exits(0).out)
}

fn hostile_shop() -> Scratch {
    Scratch::shop_with(json!({"effect": "Fs", "api": "<T as Read>::read", "destinations": [HOSTILE]}))
}

#[test]
fn the_page_is_one_file_with_literals_as_data() {
    let shop = hostile_shop();
    assert_eq!(shop.run("html --graph g.json --json").exits(0).json(), json!({"page": ".candor/report.html"}));
    let page = shop.read(".candor/report.html");
    assert_eq!((page.matches("</script>").count(), page.matches("<!--").count()), (2, 0));
    assert!(!page.contains(" src=") && !page.contains("@import url") && !page.contains("\nimport "));
    let data = data(&page);
    let fetch = data["functions"].as_array().unwrap().iter().find(|row| row["fn"] == "infra::fetch").unwrap();
    assert_eq!(fetch["paths"], json!([HOSTILE]));
    assert_eq!(data["quotes"]["src/main.rs"]["8"], "crate::infra::fetch();");
    assert_eq!((&data["findings"], &data["changes"]), (&Value::Null, &Value::Null));
    assert_eq!(data_of(&shop, "--graph g.json --no-source")["quotes"], json!({}));
}

#[test]
fn findings_and_changes_come_when_the_project_has_them() {
    let (shop, before) = (Scratch::shop(), Scratch::shop_with(json!({"effect": "Clock"})));
    shop.write("before.json", &before.read("g.json"));
    shop.run("snapshot --graph before.json").exits(0);
    shop.write(".candor/policy", "deny Net domain");
    shop.run("scan --graph g.json").exits(0);
    for source in ["--graph g.json", "--report ."] {
        let data = data_of(&shop, source);
        assert_eq!(data["findings"]["causes"][0]["rules"], json!([[1, "deny Net domain"]]), "{source}");
        assert_eq!(data["changes"]["sections"][0]["rows"][0]["what"], "+Net (api.x.com:443)", "{source}");
    }
    shop.write("p", "forbid domain -> infra");
    assert_eq!(data_of(&shop, "--report . --policy p")["findings"]["word"], "Could not judge");
    shop.write("p", "deny Nett");
    shop.run("html --graph g.json --policy p").refuses("Nett");
    shop.run("html --graph g.json --baseline nowhere").refuses("there is no baseline at nowhere");
}

#[test]
fn the_page_does_not_tell_where_it_was_made() {
    let pages = [Scratch::shop(), Scratch::shop()].map(|shop| {
        let root = shop.path("").canonicalize().unwrap().display().to_string();
        let absolute = json!(format!("{root}/src/main.rs")).to_string();
        shop.write("g.json", &shop.read("g.json").replace("\"src/main.rs", absolute.trim_end_matches('"')));
        shop.write("p", "deny Net domain\npure nothing");
        shop.run("scan --graph g.json").exits(0);
        shop.write(".candor/report.empty.scan.json", r#"{"candor": {"version": "other-1"}, "functions": []}"#);
        [format!("--graph {root}/g.json"), format!("--report {root}/.candor/report")].map(|source| {
            let page = shop.run(&format!("html --out - {source} --policy {root}/p")).exits(0).out;
            assert!(!page.contains(&root) && page.contains("\"src/main.rs:3:9\"") == source.contains("graph"));
            page
        })
    });
    assert!(pages[0] == pages[1]);
    assert_eq!(data(&pages[0][1])["notes"], json!([".candor/report.empty.scan.json does not say how much it judged"]));
}

#[test]
fn only_the_projects_own_files_are_quoted() {
    let shop = Scratch::shop();
    shop.write("inner/g.json", &shop.read("g.json").replace("src/main.rs", "../src/main.rs"));
    let output = shop.command("html --out - --graph g.json").current_dir(shop.path("inner")).output().unwrap();
    assert_eq!(data(&String::from_utf8(output.stdout).unwrap())["quotes"], json!({}));
}

#[test]
fn a_page_replaces_only_a_page_and_only_when_it_is_whole() {
    let shop = Scratch::shop();
    for precious in ["src/main.rs", "g.json"] {
        let before = shop.read(precious);
        shop.run(&format!("html --graph g.json --out {precious}")).refuses("is not a page");
        assert_eq!(shop.read(precious), before);
    }
    shop.run("html --graph g.json --out deep/page").exits(0);
    shop.run("html --graph g.json --out deep/page").exits(0);
    let before = shop.read("deep/page");
    shop.run("html --graph src/main.rs --out deep/page").exits(2);
    assert_eq!(shop.read("deep/page"), before);
    shop.run("html --graph g.json --out src").refuses("cannot write src");
}

#[test]
fn diagrams() {
    let (shop, hostile) = (Scratch::shop(), hostile_shop());
    let mut transcript = Vec::new();
    for (project, verb) in
        [(&shop, "explain main"), (&shop, "explain add"), (&shop, "map"), (&hostile, "explain fetch")]
    {
        for format in ["mermaid", "dot"] {
            let line = format!("{verb} --format {format}");
            transcript.push(format!("$ {line}\n{}", project.run(&format!("{line} --graph g.json")).exits(0).out));
        }
    }
    insta::assert_snapshot!(transcript.join("\n"));
    shop.run("map --graph g.json --format dot --json").refuses("cannot be used with");
}

#[test]
fn reports_give_the_same_map_and_say_when_it_is_short() {
    let shop = Scratch::shop();
    shop.run("scan --graph g.json").exits(0);
    assert_eq!(shop.run("map --format dot --report .").out, shop.run("map --format dot --graph g.json").out);
    shop.write(".candor/report.empty.scan.json", r#"{"candor": {"version": "other-1"}, "functions": []}"#);
    let short = shop.run("map --format mermaid --report .").exits(0);
    assert!(short.out.contains("This answer is incomplete.") && short.err.contains("report.empty.scan.json"));
}
