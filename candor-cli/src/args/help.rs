//! The overview that `--help` prints.

use std::fmt::Write;

use clap::{Command, Subcommand};

use super::{Advise, Compare, Enforce, Integrate, Look, Supply};

type AddVerbs = fn(Command) -> Command;

const GROUPS: [(&str, AddVerbs); 6] = [
    ("Look", Look::augment_subcommands),
    ("Compare", Compare::augment_subcommands),
    ("Enforce", Enforce::augment_subcommands),
    ("Advise", Advise::augment_subcommands),
    ("Dependencies", Supply::augment_subcommands),
    ("Integrate", Integrate::augment_subcommands),
];

const CLOSING: [(&str, &str); 2] = [
    (
        "Options of most verbs",
        "      --json              Print JSON
      --limit <N>         Cut each list after N items
      --report <LOCATOR>  Read existing reports, and build nothing
      --policy <FILE>     The policy, for the verbs that use one
      and cargo's own: -p, --features, --target, ... See `cargo candor VERB --help`.",
    ),
    (
        "Examples",
        "  cargo candor                       the project's profile
  cargo candor explain main Net      why `main` touches the network
  cargo candor sites Exec            every line that runs a program
  cargo candor init --claude         a baseline, a starter policy, and Claude Code set up
  cargo candor watch                 what each save changes
  cargo candor policy                check .candor/policy
  cargo candor guard --against main  fail on effects gained since `main`",
    ),
];

/// Lists the verbs by purpose. clap has headings for options, and none for subcommands.
pub fn grouped(command: Command) -> Command {
    let (header, literal) = (*command.get_styles().get_header(), *command.get_styles().get_literal());
    let width = command.get_subcommands().map(|verb| verb.get_name().len()).max().unwrap_or(0);
    let mut template = String::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for (title, add_verbs) in GROUPS {
        let group = add_verbs(Command::new(title));
        if group.has_subcommands() {
            write!(template, "\n{header}{title}:{header:#}\n").ok();
        }
        for verb in group.get_subcommands() {
            let about = verb.get_about().map(ToString::to_string).unwrap_or_default();
            writeln!(template, "  {literal}{:width$}{literal:#}  {about}", verb.get_name()).ok();
        }
    }
    write!(template, "\n{header}Options:{header:#}\n{{options}}\n").ok();
    for (title, text) in CLOSING {
        write!(template, "\n{header}{title}:{header:#}\n{text}\n").ok();
    }
    command.help_template(template + "\nExit codes: 0 passed, 1 a violation, 2 could not judge.")
}

#[test]
fn every_verb_is_in_a_group() {
    let grouped = GROUPS.iter().fold(Command::new("all"), |command, (_, add_verbs)| add_verbs(command));
    assert_eq!(grouped.get_subcommands().count(), super::definition().get_subcommands().count());
}
