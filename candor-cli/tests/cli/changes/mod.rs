//! Random changes to random programs. The guard must pass every refactoring, and fail every violation.
//!
//! `CANDOR_TEST_CHANGES=COUNT[,SEED[,NUMBER..]]` asks for that many of each, for other ones, or for only some programs.

mod edits;
mod program;

use std::collections::BTreeMap;

use fastrand::Rng;
use rayon::prelude::*;

use crate::harness::Scratch;
use edits::{Edit, REFACTORINGS, VIOLATIONS};
use program::Program;

/// How many refactorings, and how many violations, are tried on one program.
const CHANGES_PER_PROGRAM: usize = 5;

const USUAL_COUNT: usize = 20;

struct Trial {
    kind: &'static str,
    fault: Option<String>,
}

#[test]
fn refactorings_pass_and_violations_fail() {
    let asked = std::env::var("CANDOR_TEST_CHANGES").unwrap_or_else(|_| USUAL_COUNT.to_string());
    let mut numbers = asked.split(',').map(|number| number.parse::<usize>().expect("a number"));
    let (count, seed) = (numbers.next().unwrap(), numbers.next().unwrap_or(0));
    let mut programs: Vec<_> = numbers.collect();
    if programs.is_empty() {
        programs.extend(0..count.div_ceil(CHANGES_PER_PROGRAM));
    }
    let trials: Vec<_> = programs.into_par_iter().flat_map(|number| try_changes(number, seed)).collect();
    let mut tally: BTreeMap<_, (usize, usize)> = BTreeMap::new();
    for trial in &trials {
        let (tried, wrong) = tally.entry(trial.kind).or_default();
        *tried += 1;
        *wrong += usize::from(trial.fault.is_some());
    }
    tally.iter().for_each(|(kind, (tried, wrong))| println!("{tried:4} tried, {wrong:3} wrong: {kind}"));
    let faults: Vec<_> = trials.into_iter().filter_map(|trial| trial.fault).collect();
    assert!(faults.is_empty(), "{} wrong verdicts:\n{}", faults.len(), faults.join("\n"));
}

fn try_changes(number: usize, seed: usize) -> Vec<Trial> {
    let rng = &mut Rng::with_seed((seed as u64) << 32 | number as u64);
    let (scratch, before) = (Scratch::new(), Program::random(rng));
    scratch.write("Cargo.toml", "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n");
    scratch.write(before.file(), &before.to_string());
    scratch.run("snapshot").exits(0);
    let mut trials = Vec::new();
    for turn in number * CHANGES_PER_PROGRAM..(number + 1) * CHANGES_PER_PROGRAM {
        for (edits, expected) in [(&REFACTORINGS[..], 0), (&VIOLATIONS[..], 1)] {
            let (kind, after) = changed(&before, edits, turn, rng);
            scratch.write(after.file(), &after.to_string());
            let run = scratch.run("guard");
            let fault = format!("== {kind}, program {number}\n{before}-- became\n{after}{}{}", run.out, run.err);
            trials.push(Trial { kind, fault: (run.code != expected).then_some(fault) });
        }
    }
    trials
}

/// Makes the edit whose turn it is, or the next one that fits the program.
fn changed(before: &Program, edits: &[(&'static str, Edit)], turn: usize, rng: &mut Rng) -> (&'static str, Program) {
    let attempts = edits.iter().cycle().skip(turn % edits.len()).flat_map(|edit| [edit; 40]);
    let apply = |&(kind, edit): &(&'static str, Edit)| {
        let mut after = before.clone();
        edit(&mut after, rng).map(|()| (kind, after))
    };
    attempts.filter_map(apply).next().unwrap()
}
