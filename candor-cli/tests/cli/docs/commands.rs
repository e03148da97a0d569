//! Every command in the manual is run: candor's here, and other programs' by a check script.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use super::{files_in, pages, repository};
use crate::harness::{SHOP_SOURCE, Scratch};

/// What the sample project has in place of the manual's words.
const STAND_INS: [(&str, &str); 18] = [
    ("VERB", "map"),
    ("FN", "domain::price"),
    ("EFFECT", "Net"),
    ("SCOPE", "domain"),
    ("REV", "main"),
    ("$BASE", "main"),
    ("origin/main", "main"),
    ("LOCATOR", ".candor/report"),
    ("CURRENT", ".candor/report"),
    ("BASELINE", ".candor/baseline"),
    ("SHELL", "bash"),
    ("PATH", "./helper"),
    ("../some-crate", "./helper"),
    ("deps NAME", "deps helper"),
    ("--graph FILE", "--graph graph.json"),
    ("FILE", ".candor/policy"),
    ("dotenv.main.load_dotenv", "main"),
    ("exec::command::execute_commands", "main"),
];

/// The commands that are only parsed, by how they start, each with the reason.
const NOT_RUN: [(&str, &str); 2] = [("vet NAME", NEEDS_REGISTRY), ("vet libc", NEEDS_REGISTRY)];
const NEEDS_REGISTRY: &str = "it fetches a crate, so scripts/check-all runs it";

/// How a command in the running text starts, as opposed to other code.
const PROGRAMS: [&str; 8] = ["cargo ", "cargo-candor ", "scripts/", "bench/", ".ci/", "python3 ", "pip ", "rustup "];

/// The commands of a page, each as its words, without comments and redirections.
fn commands_in(page: &str) -> Vec<Vec<String>> {
    let mut lines: Vec<String> = Vec::new();
    for (at, part) in page.split("```").enumerate() {
        let (language, block) = part.split_once('\n').unwrap_or_default();
        match language {
            _ if at % 2 == 0 => lines.extend(spans_in(part)),
            "sh" => lines.extend(block.lines().map(String::from)),
            "console" => lines.extend(block.lines().filter_map(|line| line.strip_prefix("$ ")).map(String::from)),
            _ => lines.extend(block.lines().filter_map(|line| Some(line.split_once("run: ")?.1.into()))),
        }
    }
    let words = lines.iter().map(|line| shlex::split(line).unwrap_or_else(|| panic!("unbalanced: {line}")));
    let mut commands = Vec::new();
    for words in words {
        for command in words.split(|word| word == "&&") {
            let end = command.iter().position(|word| word.starts_with(['>', '|'])).unwrap_or(command.len());
            commands.extend((end > 0).then(|| command[..end].to_vec()));
        }
    }
    commands
}

/// The spans of code in running text that are commands. A table of verbs leaves out `cargo candor`.
fn spans_in(text: &str) -> Vec<String> {
    let spans = |text: &str| text.split('`').skip(1).step_by(2).map(String::from).collect::<Vec<_>>();
    let tables = text.split("\n\n").filter(|paragraph| paragraph.starts_with("| Verb |"));
    let verbs = tables.flat_map(str::lines).filter_map(|row| row.split('|').nth(1)).flat_map(spans);
    let is_command = |span: &String| {
        let program = span.split_inclusive(' ').skip_while(|word| is_setting(word)).collect::<String>();
        PROGRAMS.iter().any(|start| program.starts_with(start)) && !program.ends_with('/')
    };
    let all = spans(text).into_iter().filter(is_command).chain(verbs.map(|verb| format!("cargo candor {verb}")));
    all.map(|span| without_options(&span)).collect()
}

fn is_setting(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && word.contains('=')
}

/// A synopsis without its optional parts.
fn without_options(synopsis: &str) -> String {
    let required = synopsis.split('[').enumerate().map(|(at, part)| match at {
        0 => part,
        _ => part.rsplit(']').next().unwrap_or_default(),
    });
    required.collect::<String>().replace("...", "")
}

/// A command's settings of variables, and its arguments to candor, if it is one of candor's.
fn as_candor(words: &[String]) -> Option<(String, String)> {
    let (settings, rest) = words.split_at(words.iter().position(|word| !is_setting(word))?);
    let arguments = match rest {
        [cargo, candor, arguments @ ..] if cargo == "cargo" && candor == "candor" => arguments,
        // With a version after it, this is the config's way to name a release.
        [binary, arguments @ ..] if binary == "cargo-candor" && arguments != ["X.Y.Z"] => arguments,
        _ => return None,
    };
    let mut line = format!(" {} ", arguments.join(" "));
    for (word, stand_in) in STAND_INS {
        line = line.replace(&format!(" {word} "), &format!(" {stand_in} "));
    }
    Some((settings.join(" "), line.trim().into()))
}

/// A project under git, with a dependency and all that a verb may read.
fn sample() -> Scratch {
    let shop = Scratch::shop_crate();
    let manifest =
        shop.read("Cargo.toml") + "[dependencies]\nhelper.path = \"helper\"\n[workspace]\nexclude = [\"helper\"]\n";
    shop.write("Cargo.toml", &manifest);
    shop.write("helper/Cargo.toml", "[package]\nname = \"helper\"\nversion = \"0.1.0\"\nedition = \"2021\"\n");
    shop.write("helper/src/lib.rs", "pub fn read() { std::fs::read(\"a\").ok(); }");
    let more = "mod conforming { pub fn f() {} }\nmod violating { pub fn f() { helper::read() } }\n";
    shop.write("src/main.rs", &format!("{SHOP_SOURCE}{more}"));
    shop.write(".candor/policy", "deny Net domain\n");
    shop.write("graph.json", &shop.run("graph").exits(0).out);
    for line in ["scan", "snapshot", "init --claude"] {
        shop.run(line).exits(0);
    }
    shop.write(".gitignore", "target\n");
    for git in ["init -q -b main", "add .", "-c user.name=t -c user.email=t@t -c commit.gpgsign=false commit -qm first"]
    {
        assert!(Command::new("git").args(git.split(' ')).current_dir(shop.path("")).status().unwrap().success());
    }
    shop
}

/// What is wrong with a command, if anything. Finding a violation is not.
fn fault(shop: &Scratch, settings: &str, arguments: &str) -> Option<String> {
    let line = format!("{settings} {arguments}");
    let payload = serde_json::json!({"hook_event_name": "Stop", "session_id": "s", "cwd": shop.path("")});
    let (run, worst) = match arguments.split(' ').next() {
        // The arguments before `--help` are still checked.
        _ if NOT_RUN.iter().any(|(start, _)| arguments.starts_with(start)) => (shop.run(&format!("{line} --help")), 0),
        Some("watch") => return shop.start(&line).line().is_none().then(|| "it ended without a word".into()),
        // Not every machine has the sandbox, and the sample has no build script to confine.
        Some("vet") => (shop.run(&format!("{line} --no-sandbox")), 1),
        Some("hook") => (shop.feed(&line, &payload.to_string()), 0),
        _ => (shop.run(&line), 1),
    };
    (run.code > worst).then_some(run.err)
}

#[test]
fn every_candor_command_runs() {
    let mut commands = BTreeMap::new();
    for (name, page) in pages() {
        commands.extend(commands_in(&page).iter().filter_map(|words| Some((as_candor(words)?, name.clone()))));
    }
    assert!(commands.len() > 60, "{commands:#?}");
    let shop = sample();
    let faults = commands.iter().filter_map(|((settings, arguments), page)| {
        Some(format!("{page}: cargo candor {arguments}\n{}", fault(&shop, settings, arguments)?))
    });
    let faults: Vec<_> = faults.collect();
    assert!(faults.is_empty(), "fix the page, or add to STAND_INS or NOT_RUN:\n\n{}", faults.join("\n"));
}

/// The words that tell which job a command does: another line with them all does the same one.
fn essence(words: &[String]) -> Vec<&str> {
    let words: Vec<&str> = words.iter().map(String::as_str).filter(|word| !is_setting(word)).collect();
    let has_subcommand = matches!(words[..], ["cargo" | "pip" | "rustup" | "python3", ..]);
    let telling = words.iter().enumerate().filter(|&(at, word)| {
        at == 0 || (at == 1 && has_subcommand) || *word == "--ignored" || words[at - 1] == "--example"
    });
    telling.map(|(_, word)| word.trim_start_matches("../")).collect()
}

#[test]
fn every_other_command_is_run_by_a_check() {
    let scripts = files_in("scripts").into_iter().chain(files_in(".ci")).chain(files_in("bench"));
    let scripts: Vec<_> = scripts.map(|(_, text)| text).collect();
    let lines = scripts.iter().flat_map(|text| text.lines()).filter(|line| !line.trim_start().starts_with('#'));
    let lines: Vec<&str> = lines.collect();
    let mut unchecked = Vec::new();
    for (name, page) in pages() {
        for words in commands_in(&page).iter().filter(|words| as_candor(words).is_none()) {
            let essence = essence(words);
            let is_run = match essence[..] {
                // These two only prepare for what follows, the third is no command, and the last runs all the others.
                ["cd" | "git" | "cargo-candor" | "scripts/check-all"] => true,
                [script] if !repository().join(script).exists() && Path::new(script).components().count() > 1 => false,
                // The benchmark's scripts name each other without their folder.
                _ => {
                    lines.iter().any(|line| essence.iter().all(|word| line.contains(word.trim_start_matches("bench/"))))
                }
            };
            unchecked.extend((!is_run).then(|| format!("{name}: {}", words.join(" "))));
        }
    }
    assert!(unchecked.is_empty(), "run these from scripts/check-all:\n{}", unchecked.join("\n"));
}

#[test]
fn commands_are_found_wherever_a_page_can_hold_them() {
    let page = "Run `A=1 cargo candor risk [SCOPE]`, not `risk`.\n\n| Verb | Does |\n|---|---|\n| `map`, `show FN` | `x` |\n\n\
        ```sh\ncd a && cargo test > log # both\n```\n```console\n$ pip 'a b'\noutput\n```\n```yaml\n- run: bench/x\n```";
    let found: Vec<_> = commands_in(page).iter().map(|words| words.join("|")).collect();
    let wanted = "A=1|cargo|candor|risk, cargo|candor|map, cargo|candor|show|FN, cd|a, cargo|test, pip|a b, bench/x";
    assert_eq!(found.join(", "), wanted);
    assert!(fault(&Scratch::new(), "", "map --nonsense").is_some());
    assert!(fault(&Scratch::new(), "", "vet NAME --nonsense").is_some());
}
