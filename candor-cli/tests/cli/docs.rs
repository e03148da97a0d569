//! The manual against the binary.

use candor_core::CallGraph;
use candor_core::config::Config;
use candor_core::gate::Code;
use candor_core::policy::Policy;

use crate::harness::Scratch;

const POLICIES: &str = include_str!("../../../docs/policy.md");

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let found: Vec<_> = page.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(language)).collect();
    assert!(!found.is_empty());
    found
}

#[test]
fn every_verb_and_code_is_documented() {
    let help = Scratch::new().run("--help").exits(0).out;
    let listed = help
        .lines()
        .take_while(|line| !line.starts_with("Options"))
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let verbs: Vec<_> = listed.filter(|verb| *verb != "help").collect();
    assert!(verbs.contains(&"audit"));
    for verb in verbs {
        assert!(include_str!("../../../docs/commands.md").contains(&format!("| `{verb}")), "{verb}");
    }
    for code in Code::all() {
        assert!(
            [POLICIES, include_str!("../../../docs/declaring.md"), include_str!("../../../docs/guard.md")]
                .concat()
                .contains(code.id()),
            "{code}"
        );
    }
}

#[test]
fn the_manual_quotes_the_architecture_test() {
    let quoted = blocks(include_str!("../../../docs/library.md"), "rust\n")[0];
    assert!(include_str!("../../../examples/architecture/tests/architecture.rs").ends_with(quoted));
}

#[test]
fn the_examples_parse() {
    blocks(POLICIES, "text").into_iter().for_each(|block| assert!(!Policy::parse(block).unwrap().rules.is_empty()));
    let config = blocks(include_str!("../../../docs/config.md"), "text")[0];
    assert_eq!(Config::parse(config, "".as_ref()).unwrap().warnings, []);
    assert_eq!(
        CallGraph::from_json(blocks(include_str!("../../../docs/graph.md"), "json")[0]).unwrap().edge_count(),
        1
    );
}
