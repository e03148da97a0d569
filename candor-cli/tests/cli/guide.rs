//! What the binary says of itself: `--help`, `--agents` and completions.

use crate::harness::Scratch;

#[test]
fn help_groups_the_verbs() {
    for line in ["--help", "-h", "help"] {
        let help = Scratch::new().run(line).exits(0).out;
        let group = |title: &str| help.split("\n\n").find(|group| group.starts_with(title)).unwrap().to_owned();
        assert!(group("Look:").contains("\n  explain ") && group("Integrate:").contains("\n  mcp "));
        assert!(group("Options:").contains("--agents") && group("Examples:").contains("cargo candor "));
    }
}

#[test]
fn the_guide_follows_a_line_that_names_the_binary() {
    for line in ["--agents", "scan --agents"] {
        let out = Scratch::new().run(line).exits(0).out;
        let (first, guide) = out.split_once('\n').unwrap();
        assert!(
            first.starts_with(concat!("<!-- candor-cli ", env!("CARGO_PKG_VERSION"), " · ")) && first.ends_with(" -->")
        );
        assert_eq!(guide, include_str!("../../AGENTS.md"));
    }
}

#[test]
fn completions_know_verbs_and_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = Scratch::new().run(&format!("completions {shell}")).exits(0).out;
        assert!(script.contains("blindspots") && script.contains("gate-json"), "{shell}");
    }
    Scratch::new().run("completions dos").refuses("bash");
}
