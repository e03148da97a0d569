use serde_json::json;

use crate::harness::Scratch;

#[test]
fn findings_in_every_format() {
    let shop = Scratch::shop();
    shop.write(".candor/policy", "# Layers\ndeny Net domain\npure main\nwaive Log util because it is noisy");
    let transcript = ["text", "github", "markdown"].map(|format| {
        let run = shop.run(&format!("policy --graph g.json --format {format}")).exits(1);
        format!("$ {format}\n{}", run.out)
    });
    insta::assert_snapshot!(transcript.join("\n"));
}

#[test]
fn a_line_that_breaks_several_kinds_of_rule_is_one_finding() {
    let shop = Scratch::shop();
    shop.write("p", "deny Net domain\nconfine Net to main\nnever Net x.com");
    let out = shop.run("policy p --graph g.json").exits(1).out;
    assert_eq!((out.matches("--> src/main.rs").count(), out.matches("[AS-EFF-").count()), (1, 3), "{out}");
    assert!(out.contains("Failed: 1 finding"), "{out}");
}

#[test]
fn policy_slips_are_underlined() {
    let shop = Scratch::shop();
    shop.write("typo", "deny Net Exex domain");
    shop.write("unmatched", "deny Net domian");
    let errors = ["typo", "unmatched"].map(|policy| shop.run(&format!("policy {policy} --graph g.json")).exits(2).err);
    insta::assert_snapshot!(errors.join(""));
    shop.run("CANDOR_ALLOW_UNMATCHED=1 policy unmatched --graph g.json").exits(0);
}

#[test]
fn a_pass_is_one_line_and_one_more_over_unknown() {
    let shop = Scratch::shop();
    for (policy, lines) in [("deny Db infra", 1), ("deny Db", 2)] {
        shop.write("p", policy);
        let run = shop.run("policy p --graph g.json").exits(0);
        assert_eq!((run.out.lines().count(), run.out.contains("unverified"), &*run.err), (lines, lines == 2, ""));
    }
}

#[test]
fn sarif_locates_the_cause_and_its_flow() {
    let shop = Scratch::shop();
    shop.write("p", "deny Net main");
    let log = shop.run("policy p --graph g.json --format sarif").exits(1).json();
    let result = &log["runs"][0]["results"][0];
    assert_eq!((&log["version"], &result["ruleId"]), (&json!("2.1.0"), &json!("AS-EFF-006")));
    assert_eq!(
        result["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "src/main.rs", "uriBaseId": "%SRCROOT%"}, "region": {"startLine": 3, "startColumn": 9}})
    );
    let flow = result["codeFlows"][0]["threadFlows"][0]["locations"].as_array().unwrap();
    assert_eq!(
        flow.iter().map(|step| &step["location"]["physicalLocation"]["region"]["startLine"]).collect::<Vec<_>>(),
        [15, 8, 3]
    );
}

#[test]
fn annotations_start_at_the_checkout() {
    let shop = Scratch::shop();
    shop.write("p", "deny Net main");
    let root = shop.path("").canonicalize().unwrap();
    let run = shop
        .run(&format!("GITHUB_WORKSPACE={} policy p --graph g.json --format github", root.parent().unwrap().display()));
    assert!(
        run.out.starts_with(&format!("::error file={}/src/main.rs,line=3,", root.file_name().unwrap().display())),
        "{run:?}"
    );
}

#[test]
fn a_literal_cannot_become_markup_or_a_command() {
    let shop = Scratch::shop_with(
        json!({"effect": "Fs", "api": "read", "destinations": ["/a`<img src=x>@all`\n::error::%0A"]}),
    );
    shop.write("p", "allow Fs in infra /b");
    let markdown = shop.run("policy p --graph g.json --format markdown").exits(1).out;
    assert!(
        markdown.contains("`/a`\\<img src=x\\>@&#8203;all`") && markdown.contains("`` read (/a`<img"),
        "{markdown}"
    );
    let github = shop.run("policy p --graph g.json --format github").exits(1).out;
    assert_eq!(github.lines().filter(|line| line.starts_with("::")).count(), 1);
    assert!(github.contains("%0A::error::%250A"), "{github}");
}

#[test]
fn every_sarif_rule_has_the_texts_that_code_scanning_requires() {
    let shop = Scratch::shop();
    shop.write("p", "deny Net main");
    let log = shop.run("policy p --graph g.json --format sarif").exits(1).json();
    let rules = log["runs"][0]["tool"]["driver"]["rules"].as_array().unwrap();
    assert!(rules.iter().map(|rule| &rule["id"]).eq(candor_core::gate::Code::all().map(|code| code.id())));
    for rule in rules {
        for key in ["/shortDescription/text", "/fullDescription/text", "/help/text", "/help/markdown"] {
            assert!((1..=1024).contains(&rule.pointer(key).unwrap().as_str().unwrap().len()), "{rule}");
        }
    }
}

#[test]
fn a_notice_says_when_github_will_hide_annotations() {
    let shop = Scratch::shop();
    let annotations = |errors: usize| {
        shop.write("p", &(0..errors).map(|n| format!("deny Net missing{n}\n")).collect::<String>());
        shop.run("policy p --graph g.json --format github").exits(2).out
    };
    assert!(!annotations(3).contains("GitHub shows"));
    let out = annotations(11);
    assert!(out.contains("::notice title=candor::GitHub shows only 10 annotations"), "{out}");
    assert!(out.contains("::p:11: ") && !out.contains("::p:10: "), "{out}");
}
