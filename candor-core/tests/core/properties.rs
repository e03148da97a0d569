//! Seeded random programs.

use std::collections::BTreeSet;

use candor_core::compare::Comparison;
use candor_core::gate::Gate;
use candor_core::policy::Policy;
use candor_core::*;
use fastrand::Rng;

use crate::fixture::*;

const NODES: [&str; 14] = [
    "main", "a::f", "a::g", "a::h@1", "a::h@2", "b::f", "b::g", "b::T::m", "lib#a::f", "lib#c::k", "!x::p", "!x::q",
    "!y::r", "!y::s",
];
const DEEDS: [&str; 12] = [
    "Net h1.com",
    "Net sentry.io",
    "Net ?",
    "Net",
    "Fs read /a",
    "Fs write /b",
    "Fs ?",
    "Exec curl",
    "Log",
    "Db select+*+from+t",
    "Unknown native:n",
    "Unknown dep:z#f",
];

fn random_lines(rng: &mut Rng) -> Vec<String> {
    let mut lines: Vec<String> = NODES.map(String::from).into();
    for _ in 0..rng.usize(..22) {
        lines.push(format!("{} -> {}", rng.choice(NODES).unwrap(), rng.choice(NODES).unwrap()));
    }
    for _ in 0..rng.usize(..6) {
        lines.push(format!("{} does {}", rng.choice(NODES).unwrap(), rng.choice(DEEDS).unwrap()));
    }
    lines
}

fn programs() -> impl Iterator<Item = Vec<String>> {
    (0..200).map(|seed| random_lines(&mut Rng::with_seed(seed)))
}

/// The nodes that `start` reaches, by repeating until nothing changes.
fn naive_reach<'a>(lines: &'a [String], start: &'a str, follow: impl Fn(&str) -> bool) -> BTreeSet<&'a str> {
    let mut reached = BTreeSet::from([start]);
    for _ in NODES {
        for (from, to) in lines.iter().filter_map(|line| line.split_once(" -> ")) {
            if reached.contains(from) && follow(to) {
                reached.insert(to);
            }
        }
    }
    reached
}

#[test]
fn the_solver_agrees_with_a_naive_one() {
    for lines in programs() {
        let analysis = solve(&lines.join("\n"));
        // Each function gets the deeds that it reaches as its own, in a program with no edges.
        let flatten = |follow: fn(&str) -> bool| {
            let mut flat = NODES.map(String::from).to_vec();
            for start in NODES.into_iter().filter(|node| !node.starts_with('!')) {
                let reached = naive_reach(&lines, start, follow);
                let deeds = lines
                    .iter()
                    .filter_map(|line| line.split_once(" does "))
                    .filter(|(node, _)| reached.contains(node));
                flat.extend(deeds.map(|(_, deed)| format!("{start} does {deed}")));
            }
            solve(&flat.join("\n"))
        };
        let rows = |analysis: &Analysis, keys: &[&str]| {
            let row = |f: FunctionRef<'_>| value(query::show(analysis, &f.hash()).unwrap())[0].clone();
            analysis
                .functions()
                .map(row)
                .map(|row| keys.iter().map(|key| row[key].clone()).collect())
                .collect::<Vec<Vec<_>>>()
        };
        let transitive = ["inferred", "hosts", "cmds", "paths", "tables", "invisible", "fs", "incomplete", "netClass"];
        assert_eq!(rows(&analysis, &transitive), rows(&flatten(|_| true), &transitive), "{lines:#?}");
        let own = ["direct", "unknownWhy"];
        assert_eq!(rows(&analysis, &own), rows(&flatten(|to| to.starts_with('!')), &own), "{lines:#?}");
    }
}

#[test]
fn every_stored_form_reads_back_the_same() {
    let policy =
        Policy::parse("deny Net[unknown-host] Fs[write] a\npure b\ndeny Unknown[native] Db\nconfine Log to lib")
            .unwrap();
    for lines in programs() {
        let graph = graph(&lines.join("\n"));
        assert_eq!(CallGraph::from_bytes(&graph.to_bytes()).as_ref(), Ok(&graph));
        let exported = CallGraph::from_json(&value(graph.to_document()).to_string()).unwrap();
        let live = Analysis::solve(graph);
        assert_eq!(files(&Analysis::solve(exported)), files(&live));

        let stored = through_reports(&live);
        assert!(Comparison::new(&live, &stored).diff().changes.is_empty());
        assert!(Gate { unknown_ratchet: true, ..Gate::guard(&stored) }.judge(&live).unwrap().ok);
        let verdict = |analysis| serde_json::to_string(&Gate::policy(&policy).judge(analysis).unwrap()).unwrap();
        assert_eq!(verdict(&live), verdict(&stored), "{lines:#?}");
    }
}

#[test]
fn every_violation_has_a_finding_and_adding_code_turns_no_gate_green() {
    let rules = [
        "pure a",
        "deny Unknown b",
        "deny Net[known-telemetry]",
        "never Fs in b /a",
        "limit Fs in a 1",
        "forbid a -> b",
        "only b -> lib",
        "confine Net to b",
    ];
    for (seed, mut lines) in (1000..).zip(programs()) {
        let before = solve(&lines.join("\n"));
        lines.extend(random_lines(&mut Rng::with_seed(seed)).pop());
        let after = solve(&lines.join("\n"));
        for rule in rules {
            let policy = Policy::parse(&format!("{rule}\nwaive Fs x because ok")).unwrap();
            let verdicts = [&before, &after].map(|analysis| Gate::policy(&policy).judge(analysis).unwrap());
            assert!(verdicts[0].ok || !verdicts[1].ok, "{rule} {lines:#?}");
            assert_eq!(verdicts[1].findings.is_empty(), verdicts[1].violations.is_empty(), "{rule} {lines:#?}");
        }
        let verdict = Gate::guard(&before).judge(&after).unwrap();
        assert_eq!(verdict.findings.is_empty(), verdict.violations.is_empty(), "{lines:#?}");
    }
}

#[test]
fn many_literals_stay_apart() {
    let leaves = (0..300).map(|n| format!("all -> g{}\ng{0} -> f{n}\nf{n} does Fs /p{n}\n", n % 7));
    let analysis = solve(&leaves.collect::<String>());
    let paths = |name| query::show(&analysis, name).unwrap().rows()[0].surfaces.paths.clone();
    let expected: BTreeSet<_> = (3..300).step_by(7).map(|n| format!("/p{n}")).collect();
    assert_eq!((paths("all").len(), value(paths("g3"))), (300, value(expected)));
}

#[test]
fn a_deep_chain_and_a_giant_cycle_need_no_stack() {
    const DEPTH: usize = 50_000;
    let chain: String = (1..DEPTH).map(|n| format!("f{} -> f{n}\n", n - 1)).collect();
    for ending in ["", "-> f0"] {
        let analysis = solve(&format!("{chain}f{0} does Net x.com\nf{0} {ending}", DEPTH - 1));
        assert_eq!(query::show(&analysis, "f0").unwrap().rows()[0].surfaces.hosts, ["x.com"]);
        assert_eq!(query::path(&analysis, "f0", Effect::Net.into()).unwrap().path.len(), DEPTH);
        let policy = Policy::parse("deny Net f0\nlimit Net in f0 1").unwrap();
        assert_eq!(
            Gate::policy(&policy).judge(&analysis).unwrap().violations.len(),
            1 + usize::from(!ending.is_empty())
        );
    }
}

#[test]
fn the_reach_of_a_blindspot_is_the_length_of_its_list() {
    // More sources than one pass counts, with cycles, instances and dependencies between them.
    let large = (0..3).map(|seed| {
        let mut rng = Rng::with_seed(seed);
        let node = |n: usize| {
            [format!("f{n}"), format!("f{n}"), format!("g{}@{n}", n / 40), format!("!x::f{n}")][n % 4].clone()
        };
        let mut lines: Vec<_> = (0..1200).map(|n| format!("{} does Unknown native:n", node(n))).collect();
        for (from, to) in (0..1700).map(|_| (rng.usize(5..1200), rng.usize(..60))) {
            lines.push(format!("{} -> {}", node(from), node(from + to - 5)));
        }
        lines
    });
    for lines in programs().chain(large) {
        let analysis = solve(&lines.join("\n"));
        for source in query::blindspots(&analysis, &ReasonClass::ALL, true).sources {
            assert_eq!(source.reaches, source.affected.len(), "{}", source.function);
        }
    }
}

#[test]
fn one_functions_destinations_are_those_of_its_entry() {
    for lines in programs() {
        let live = solve(&lines.join("\n"));
        let stored = through_reports(&live);
        assert!(live.functions().all(|f| f.surfaces() == stored.find_one(&f.hash()).unwrap().surfaces()), "{lines:#?}");
    }
}

#[test]
fn a_damaged_cache_is_rejected() {
    let (bytes, mut rng) = (graph(SHOP).to_bytes(), Rng::with_seed(11));
    for _ in 0..2000 {
        let mut damaged = bytes.clone();
        damaged[rng.usize(..bytes.len())] ^= rng.u8(1..);
        assert_eq!(CallGraph::from_bytes(&damaged), Err(GraphError::Corrupt));
        assert_eq!(CallGraph::from_bytes(&bytes[..rng.usize(..bytes.len())]), Err(GraphError::Corrupt));
    }
}
