//! Damaged input must never make a reader, or the linker behind it, panic or hang. Output that is cut
//! short or garbled must be refused, or else hide no effect.
//!
//! Each test makes a fixed number of seeded mutants. `CANDOR_FUZZ_SECONDS` keeps it going instead,
//! and `CANDOR_FUZZ_SEED` is the first seed.

use std::io::Write;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use candor_core::{EffectSet, Mark};
use fastrand::Rng;

use super::{SAMPLE, Sample};
use crate::models::Models;
use crate::read::{annotations, ir, mir, with_deep_stack};
use crate::term::{FnPath, Symbol, Terms, printed_type};

/// An attempt takes milliseconds, so this is a hang even on a busy machine.
const HANG: Duration = Duration::from_secs(120);

const SPLICES: [&str; 24] = [
    "(",
    ")",
    "<",
    ">",
    "{",
    "}",
    "[",
    "]",
    "\"",
    "'",
    "\\",
    "@",
    "%",
    "!",
    "::",
    ", ",
    "\n",
    " ",
    "é",
    "_",
    "0",
    "4294967295",
    "B0_",
    " as ",
];

fn mutant(text: &str, rng: &mut Rng) -> String {
    let mut text = text.to_owned();
    for _ in 0..rng.usize(1..=4) {
        let boundary =
            |text: &str, at: usize| (0..=at.min(text.len())).rev().find(|at| text.is_char_boundary(*at)).unwrap_or(0);
        let piece = |rng: &mut Rng| {
            let start = boundary(&text, rng.usize(..=text.len()));
            let reach = [2, 12, 200][rng.usize(..3)];
            start..boundary(&text, start + rng.usize(..reach))
        };
        let (place, other) = (piece(rng), piece(rng));
        let with = match rng.u8(..16) {
            0 => SPLICES[rng.usize(..SPLICES.len())].repeat(rng.usize(..3000)),
            1..=4 => String::new(),
            5..=9 => text[other].to_owned(),
            _ => SPLICES[rng.usize(..SPLICES.len())].to_owned(),
        };
        text.replace_range(place, &with);
    }
    text
}

fn fuzz(rounds: u64, mut attempt: impl FnMut(&mut Rng)) {
    let setting = |name| std::env::var(name).map_or(0, |number| number.parse::<u64>().unwrap());
    let (budget, first) = (Duration::from_secs(setting("CANDOR_FUZZ_SECONDS")), setting("CANDOR_FUZZ_SEED"));
    let name = std::thread::current().name().unwrap_or_default().to_owned();
    let (starting, started) = mpsc::channel();
    // A thread cannot be stopped, so a hang ends the whole run.
    let watchdog = std::thread::spawn(move || {
        let mut seed = first;
        loop {
            match started.recv_timeout(HANG) {
                Ok(next) => seed = next,
                Err(RecvTimeoutError::Disconnected) => return println!("{name}: seeds {first} to {seed}"),
                Err(RecvTimeoutError::Timeout) => {
                    writeln!(std::io::stderr(), "{name}: seed {seed} hangs").unwrap();
                    std::process::exit(1);
                }
            }
        }
    });
    let begun = Instant::now();
    for seed in (first..).take_while(|seed| seed - first < rounds || begun.elapsed() < budget) {
        starting.send(seed).unwrap();
        let run = std::panic::AssertUnwindSafe(|| attempt(&mut Rng::with_seed(seed)));
        assert!(std::panic::catch_unwind(run).is_ok(), "seed {seed} panics");
    }
    drop(starting);
    watchdog.join().unwrap();
}

/// MIR without the comments that are never read, which are most of it.
fn bare_mir() -> String {
    let lines = SAMPLE.mir.split_inclusive('\n');
    let code: String = lines.filter(|line| !line.starts_with("  ") || !line.trim_start().starts_with("//")).collect();
    code.split("   ").filter(|part| !part.is_empty()).collect::<Vec<_>>().join("  ")
}

/// A text that ends early, or that has unfamiliar syntax in place of a line.
fn spoilt(text: &str, rng: &mut Rng) -> String {
    let mut lines: Vec<_> = text.split_inclusive('\n').collect();
    let calls: Vec<_> =
        (0..lines.len()).filter(|at| ["call ", "invoke ", " -> ["].iter().any(|it| lines[*at].contains(it))).collect();
    let ends: Vec<_> = (0..lines.len()).filter(|at| lines[*at] == "}\n").collect();
    match rng.u8(..4) {
        0 => lines.truncate(rng.usize(..lines.len())),
        1 => lines.truncate(rng.choice(ends.iter().rev().take(12)).map_or(0, |end| end + 1)),
        _ => lines[rng.choice(calls).unwrap_or(0)] = "  leap over(%1) ~> elsewhere;\n",
    }
    lines.concat()
}

fn hides_nothing(spoil: impl Fn(&mut Rng) -> Sample) {
    let models = Models::new(None).unwrap();
    let whole = SAMPLE.link(&models).unwrap();
    fuzz(60, |rng| {
        let Ok(found) = spoil(rng).link(&models) else { return };
        for (name, effects) in &whole {
            // A method whose impl is lost is reported under another type's name.
            let is_it = |other: &&String| {
                *other == name || (!found.contains_key(name) && other.rsplit("::").next() == name.rsplit("::").next())
            };
            let left = found.keys().filter(is_it).fold(EffectSet::EMPTY, |all, other| all | found[other]);
            assert!(
                (*effects - left).is_empty() || left.contains(Mark::Unknown),
                "{name} had {effects}, and has {left}"
            );
        }
    });
}

#[test]
fn spoilt_ir_hides_nothing() {
    hides_nothing(|rng| Sample { ir: spoilt(&SAMPLE.ir, rng), ..SAMPLE.clone() });
}

#[test]
fn spoilt_mir_hides_nothing() {
    let code = bare_mir();
    hides_nothing(|rng| Sample { mir: spoilt(&code, rng), ..SAMPLE.clone() });
}

#[test]
fn spoilt_items_hide_nothing() {
    let lines: Vec<_> = SAMPLE.expanded.split_inclusive('\n').collect();
    hides_nothing(|rng| Sample { expanded: lines[..rng.usize(..lines.len())].concat(), ..SAMPLE.clone() });
}

#[test]
fn damaged_ir() {
    let models = Models::new(None).unwrap();
    fuzz(30, |rng| _ = Sample { ir: mutant(&SAMPLE.ir, rng), ..SAMPLE.clone() }.link(&models));
}

#[test]
fn damaged_mir() {
    let (models, code) = (Models::new(None).unwrap(), bare_mir());
    assert_eq!(Sample { mir: code.clone(), ..SAMPLE.clone() }.link(&models), SAMPLE.link(&models));
    fuzz(30, |rng| _ = Sample { mir: mutant(&code, rng), ..SAMPLE.clone() }.link(&models));
}

#[test]
fn damaged_items() {
    let models = Models::new(None).unwrap();
    fuzz(60, |rng| _ = Sample { expanded: mutant(&SAMPLE.expanded, rng), ..SAMPLE.clone() }.link(&models));
}

#[test]
fn source_changed_under_its_mir() {
    let models = Models::new(None).unwrap();
    let whole = SAMPLE.link(&models);
    fuzz(20, |rng| assert_eq!(Sample { source: mutant(&SAMPLE.source, rng), ..SAMPLE.clone() }.link(&models), whole));
}

#[test]
fn damaged_symbols_and_types() {
    let (module, krate) = (ir::read(&SAMPLE.ir).unwrap(), mir::read(&SAMPLE.mir).unwrap());
    let printed: Vec<_> =
        krate.bodies.iter().flat_map(|body| body.calls.iter().flat_map(|(callee, result)| [callee, result])).collect();
    fuzz(20_000, |rng| {
        let bump = bumpalo::Bump::new();
        let terms = Terms::new(&bump);
        let symbol =
            terms.symbol(&mutant(&module.strings[module.symbols[rng.usize(..module.symbols.len())].text], rng));
        let ty = printed_type(&terms, &mutant(&krate.strings[*printed[rng.usize(..printed.len())]], rng), &|_| true);
        for path in
            [Some(ty), if let Symbol::Rust { path, .. } = symbol { Some(path) } else { None }].into_iter().flatten()
        {
            assert!(FnPath::of(path).is_none_or(|item| item.names().len() <= 3));
        }
    });
}

#[test]
fn damaged_rules() {
    let rows = include_str!("../models/rows/std.rules");
    fuzz(30, |rng| match Models::new(Some(("rules", &mutant(rows, rng)))) {
        Ok(models) => assert!(SAMPLE.link(&models).is_ok()),
        Err(error) => assert!(error.to_string().starts_with("rules:"), "{error}"),
    });
}

#[test]
fn damaged_annotations() {
    const ANNOTATED: &str = "\u{feff}#![allow(unused)]\r\n//! candor: may Fs, Env\n\
        /** candor: trust Fs because é */ #[inline]\nfn a<'a>() { let _ = \"// candor: pure\"; /* a /* b */ */ }\n\
        // candor: pure\nmod m {\n  /// candor: may Net\n  impl S {\n    // CANDOR: pure\n    fn b() {} } }\n\
        trait T {\n  // candor: may Exec\n  fn c() {} }\n\
        extern \"C\" {\n  // candor: trust pure because it adds\n  #[link_name = \"e\"] fn d(); }\n";
    assert_eq!(annotations::read(ANNOTATED).unwrap().iter().map(|item| item.claims.len()).sum::<usize>(), 7);
    let attempt = |rng: &mut Rng| {
        let text = mutant(ANNOTATED, rng);
        match annotations::read(&text) {
            Ok(items) => assert!(items.is_empty() || annotations::may_be_in(text.as_bytes())),
            Err((line, why)) => assert!(line as usize <= text.lines().count() + 1, "line {line}: {why}"),
        }
        // Spans keep their source for as long as the thread lives.
        proc_macro2::extra::invalidate_current_thread_spans();
    };
    with_deep_stack(move || fuzz(3000, attempt)).unwrap();
}
