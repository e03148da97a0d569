//! Damaged input must never make a reader, or the linker behind it, panic or hang.
//!
//! Each test makes a fixed number of seeded mutants. `CANDOR_FUZZ_SECONDS` keeps it going instead,
//! and `CANDOR_FUZZ_SEED` is the first seed.

use std::io::Write;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use candor_core::{Build, Package};
use fastrand::Rng;

use super::SAMPLE;
use crate::link::{Input, STACK_SIZE, link};
use crate::models::Models;
use crate::read::{annotations, ir, mir};
use crate::term::{Item, Scope, Symbol, Terms};
use crate::unit::{Facts, Unit};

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

fn links(models: &Models, source: &str, ir: &str, mir: &str) -> bool {
    linked(models, source, ir, mir).is_ok()
}

/// Links the sample with one of its three texts replaced.
pub fn linked(models: &Models, source: &str, ir: &str, mir: &str) -> Result<(), String> {
    let (module, mut krate) = (ir::read(ir).map_err(|error| error.0)?, mir::read(mir).map_err(|error| error.0)?);
    let scratch = tempfile::tempdir().unwrap();
    std::fs::write(scratch.path().join("known.rs"), source).unwrap();
    mir::describe(&mut krate, scratch.path(), &["known.rs"]);
    let facts = Facts {
        invocation: super::invocation(scratch.path()),
        modules: vec![module],
        mir: Some(krate),
        sources: vec![(scratch.path().join("known.rs"), 0)],
        ..Facts::default()
    };
    let input = Input {
        units: &[Unit::new(facts, Some(0), Vec::new())],
        packages: &[Package::new("known", "")],
        build: &Build::default(),
        root: scratch.path(),
        models,
        mir_of: &|_| Ok(Default::default()),
        unmuted: false,
        details: crate::Details { capabilities: true, flows: true },
        paranoid: false,
        annotations: true,
    };
    link(&input).map(drop).map_err(|error| error.to_string())
}

#[test]
fn damaged_ir() {
    let models = Models::new(None).unwrap();
    assert!(links(&models, SAMPLE.source, &SAMPLE.ir, &SAMPLE.mir));
    fuzz(30, |rng| _ = links(&models, SAMPLE.source, &mutant(&SAMPLE.ir, rng), &SAMPLE.mir));
}

#[test]
fn damaged_mir() {
    let models = Models::new(None).unwrap();
    // Most of the text is comments that are never read.
    let code: String = SAMPLE
        .mir
        .split_inclusive('\n')
        .filter(|line| !line.starts_with("  ") || !line.trim_start().starts_with("//"))
        .collect();
    let code = code.split("   ").filter(|part| !part.is_empty()).collect::<Vec<_>>().join("  ");
    assert!(links(&models, SAMPLE.source, &SAMPLE.ir, &code));
    fuzz(30, |rng| _ = links(&models, SAMPLE.source, &SAMPLE.ir, &mutant(&code, rng)));
}

#[test]
fn source_changed_under_its_mir() {
    let models = Models::new(None).unwrap();
    fuzz(20, |rng| assert!(links(&models, &mutant(SAMPLE.source, rng), &SAMPLE.ir, &SAMPLE.mir)));
}

#[test]
fn damaged_symbols_and_types() {
    let (module, krate) = (ir::read(&SAMPLE.ir).unwrap(), mir::read(&SAMPLE.mir).unwrap());
    let printed: Vec<_> =
        krate.bodies.iter().flat_map(|body| body.calls.iter().flat_map(|(callee, result)| [callee, result])).collect();
    fuzz(20_000, |rng| {
        let bump = bumpalo::Bump::new();
        let terms = Terms::new(&bump);
        let scope = Scope { local: Some(terms.path("known")), ..Scope::default() };
        let symbol =
            terms.symbol(&mutant(&module.strings[module.symbols[rng.usize(..module.symbols.len())].text], rng));
        let ty = terms.printed(&mutant(&krate.strings[*printed[rng.usize(..printed.len())]], rng), &scope, &[]);
        for path in
            [Some(ty), if let Symbol::Rust { path, .. } = symbol { Some(path) } else { None }].into_iter().flatten()
        {
            assert!(Item::of(path).is_none_or(|item| item.names().len() <= 3));
        }
    });
}

#[test]
fn damaged_rules() {
    let rows = include_str!("../models/rows/std.rules");
    fuzz(30, |rng| match Models::new(Some(("rules", &mutant(rows, rng)))) {
        Ok(models) => assert!(links(&models, SAMPLE.source, &SAMPLE.ir, &SAMPLE.mir)),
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
    let with_linkers_stack = std::thread::Builder::new().name("annotations".into()).stack_size(STACK_SIZE);
    with_linkers_stack.spawn(move || fuzz(3000, attempt)).unwrap().join().unwrap();
}
