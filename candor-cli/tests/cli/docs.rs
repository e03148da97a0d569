//! The manual against the binary.

mod commands;

use std::fs;
use std::path::Path;

use candor_core::CallGraph;
use candor_core::config::Config;
use candor_core::gate::Code;
use candor_core::policy::Policy;

use crate::harness::Scratch;

const POLICIES: &str = include_str!("../../../docs/policy.md");

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The text files directly in a folder of the repository, each after its path.
fn files_in(dir: &str) -> Vec<(String, String)> {
    let names =
        fs::read_dir(repository().join(dir)).unwrap().map(|entry| Path::new(dir).join(entry.unwrap().file_name()));
    names
        .filter_map(|name| Some((name.display().to_string(), fs::read_to_string(repository().join(name)).ok()?)))
        .collect()
}

/// The pages of the manual.
fn pages() -> Vec<(String, String)> {
    let files = files_in("").into_iter().chain(files_in("docs"));
    files.filter(|(name, _)| name.ends_with(".md")).map(|(name, text)| (name, text.replace('\r', ""))).collect()
}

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
fn every_link_leads_somewhere_and_the_readme_lists_every_page() {
    let anchor = |heading: &str| {
        let kept = heading.trim_start_matches('#').trim().chars().filter(|&c| c.is_alphanumeric() || " -_".contains(c));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    let mut broken = Vec::new();
    for (name, page) in pages() {
        for link in page.split("](").skip(1).filter_map(|rest| rest.split(')').next()).filter(|to| !to.contains("://"))
        {
            let (file, part) = link.split_once('#').unwrap_or((link, ""));
            let from = repository().join(&name);
            let to = if file.is_empty() { from } else { from.with_file_name(file) };
            let has_part = |text: String| text.lines().any(|line| line.starts_with('#') && anchor(line) == part);
            let leads = if part.is_empty() { to.exists() } else { fs::read_to_string(to).is_ok_and(has_part) };
            broken.extend((!leads).then(|| format!("{name} links to {link}")));
        }
        let is_listed = name == "README.md" || include_str!("../../../README.md").contains(&name.replace('\\', "/"));
        broken.extend((!is_listed).then(|| format!("README.md leaves out {name}")));
    }
    assert!(broken.is_empty(), "{broken:#?}");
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
