//! Random programs that hide an effect behind a stack of layers, each with a pure twin.
//!
//! Every program is run. What happened must be in the answer, and the twin must be pure.
//! Few of either may be Unknown.
//! `CANDOR_TEST_PROGRAMS=COUNT[,SEED[,NUMBER..]]` asks for a longer run, a different one, or only some
//! of its programs.

mod layers;
mod program;

use std::collections::{BTreeMap, BTreeSet};

use layers::Layers;
use program::{Crates, Program, Twin};

use crate::project::{Project, succeeds};

/// How many programs share a workspace.
const BATCH: usize = 250;

/// The share of programs, and of twins, that may be Unknown. Without a limit, to answer nothing else
/// where nothing is instantiated would pass.
const MAX_UNKNOWN_PERCENT: usize = 3;

const TWINS: [Twin; 2] = [Twin::Loud, Twin::Quiet];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Exact,
    /// Unknown, with or without the effect, where nothing is instantiated or a layer allows it.
    Undecided,
    /// The effect is there, with those of other programs that share a `dyn` type or a dependency's `dyn` call.
    Widened,
    NeedlessUnknown,
    FalseEffect,
    Missed,
}

#[test]
fn what_happens_is_in_the_answer_and_twins_are_pure() {
    let layers = Layers::new(crate::project::rust_minor());
    let asked = std::env::var("CANDOR_TEST_PROGRAMS").unwrap_or_else(|_| layers.0.len().to_string());
    let mut numbers = asked.split(',').map(|number| number.parse::<usize>().expect("a number"));
    let (count, seed) = (numbers.next().unwrap(), numbers.next().unwrap_or(0));
    let (mut rng, only) = (fastrand::Rng::with_seed(seed as u64), numbers.collect::<Vec<_>>());
    let mut programs: Vec<_> = (0..count).map(|number| Program::new(number, &layers, &mut rng)).collect();
    programs.retain(|program| only.is_empty() || only.contains(&program.number));
    let (mut tally, mut wrong, mut failed) = (BTreeMap::new(), 0, Vec::new());
    let mut unknown = Vec::new();
    for batch in programs.chunks(BATCH) {
        let project = workspace(batch);
        let ran = succeeds(project.command("cargo").args(["run", "--quiet", "--package=runner"]));
        let happened: BTreeSet<_> = ran.lines().collect();
        let answers = project.scan(&["--package=demo"]);
        let before = wrong;
        for (program, twin) in batch.iter().flat_map(|program| TWINS.map(|twin| (program, twin))) {
            assert!(happened.contains(&*program.case(twin)), "{program} never got to its last layer");
            let effects = answers.effects(&program.case(twin));
            let verdict = judge(program, twin, &effects);
            *tally.entry((if program.generic { "MIR" } else { "IR" }, twin.name(), verdict)).or_insert(0) += 1;
            if verdict >= Verdict::NeedlessUnknown {
                println!("{verdict:?} {effects:?} in {}{program}", twin.name());
                wrong += 1;
            }
            if effects.contains(&"Unknown") {
                unknown.push((program, twin));
            }
        }
        println!("so far: {tally:?}");
        failed.extend((wrong > before).then_some(project));
    }
    print_unknown(&programs, &unknown);
    assert_eq!(wrong, 0, "these many answers were wrong");
    // Programs that were picked out by number are no sample.
    if only.is_empty() {
        for twin in TWINS {
            let found = unknown.iter().filter(|(_, which)| *which == twin).count();
            assert!(found * 100 <= count * MAX_UNKNOWN_PERCENT, "{found} of {count} {} are Unknown", twin.name());
        }
    }
}

/// Lists the Unknown answers, and then the layers that they have, with the likeliest causes first.
fn print_unknown(programs: &[Program<'_>], unknown: &[(&Program<'_>, Twin)]) {
    for (program, twin) in unknown {
        println!("Unknown in {}{program}", twin.name());
    }
    let suspects: BTreeSet<_> = unknown.iter().flat_map(|(program, _)| program.layers()).collect();
    let mut shares = Vec::new();
    for layer in suspects {
        let has_layer = |program: &Program<'_>| program.layers().any(|name| name == layer);
        let all = programs.iter().filter(|program| has_layer(program)).count() * TWINS.len();
        let found = unknown.iter().filter(|(program, _)| has_layer(program)).count();
        shares.push((found * 100 / all, all, layer));
    }
    shares.sort();
    for (percent, all, layer) in shares.into_iter().rev() {
        println!("{percent:3}% of {all} answers with {layer} are Unknown");
    }
}

fn judge(program: &Program<'_>, twin: Twin, effects: &[&str]) -> Verdict {
    let unknown = effects.contains(&"Unknown");
    let known = effects.len() - usize::from(unknown);
    match twin {
        Twin::Quiet if known > 0 && program.layers().any(|name| name.ends_with('~')) => Verdict::Widened,
        Twin::Quiet if known > 0 => Verdict::FalseEffect,
        _ if unknown && program.may_be_unknown() => Verdict::Undecided,
        Twin::Loud if !effects.contains(&program.effect()) => Verdict::Missed,
        Twin::Loud if known > 1 => Verdict::Widened,
        _ if unknown => Verdict::NeedlessUnknown,
        _ => Verdict::Exact,
    }
}

fn workspace(programs: &[Program<'_>]) -> Project {
    let project = Project::new(include_str!("workspace.txt"));
    let (mut crates, mut calls) = (Crates::new(), String::new());
    for (program, twin) in programs.iter().flat_map(|program| TWINS.map(|twin| (program, twin))) {
        program.write(twin, &mut crates);
        let (case, argument) = (program.case(twin), if program.generic { "::<u16>" } else { "" });
        let happened = format!("{}::prelude::happened()", twin.name());
        calls += &format!("demo::{case}{argument}(); if {happened} {{ println!(\"{case}\") }}\n");
    }
    let source = |name: &str| {
        let modules = crates.get(name).map_or("", String::as_str);
        format!("#![allow(warnings)]\n#![recursion_limit = \"512\"]\nextern crate self as {name};\n{modules}")
    };
    project.write("src/lib.rs", &source("demo"));
    project.write("near/src/lib.rs", &source("near"));
    for name in TWINS.map(Twin::name) {
        project.vendor(name, "1.0.0", &format!("{}pub mod prelude {{\n{}}}", source(name), project.read("prelude.rs")));
    }
    project.write("runner/src/main.rs", &format!("fn main() {{\n{calls}}}"));
    project
}
