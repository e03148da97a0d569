//! Times the solver on graphs of a million nodes. `bench/run.py` runs it.

use std::time::Instant;

use candor_core::{Analysis, CallGraph, Edge, Effect, Function, GraphBuilder, Package, Site, query};

const NODES: usize = 1_000_000;

/// One node in a thousand reads a file, with one of a thousand paths. Two more functions stand above
/// all of them, so that asking for theirs solves the literals of every node.
fn graph(mut callees: impl FnMut(usize) -> Vec<usize>) -> CallGraph {
    let mut builder = GraphBuilder::new();
    let package = builder.add_package(Package::new("bench", ""));
    let mut add = |name| {
        let function = builder.add_function(Function::new(name, package));
        builder.add_node(function)
    };
    let nodes: Vec<_> = (0..NODES).map(|number| add(format!("m{}::f{number}", number / 40))).collect();
    let [first, second] = ["a::top", "b::top"].map(|name| add(name.into()));
    builder.add_edge(first, second, Edge::call());
    nodes.iter().for_each(|&node| builder.add_edge(second, node, Edge::call()));
    for (number, node) in nodes.iter().enumerate() {
        callees(number).into_iter().filter_map(|callee| nodes.get(callee)).for_each(|callee| {
            builder.add_edge(*node, *callee, Edge::call());
        });
        if number % 1000 == 999 {
            builder.add_site(*node, Site::effect(Effect::Fs, "read").to(format!("/data/{}", number / 1000)));
        }
    }
    builder.finish().expect("the graph is well formed")
}

fn time(shape: &str, graph: CallGraph) {
    let (edges, started) = (graph.edge_count() - NODES - 1, Instant::now());
    let analysis = Analysis::solve(graph);
    let solved = started.elapsed();
    let tops = query::show(&analysis, "top").expect("the top functions exist");
    let paths = tops.rows()[0].surfaces.paths.len();
    println!("| {shape} | {edges} | {solved:.2?} | {:.2?} | {paths} |", started.elapsed());
}

fn main() {
    println!("\n| Shape of 1,000,000 nodes | Edges | Effects | With literals | Paths |\n|---|---|---|---|---|");
    let mut rng = fastrand::Rng::with_seed(1);
    let mut later = |node: usize| node + 1 + (rng.f64().powi(3) * (NODES - node) as f64) as usize;
    time("random", graph(|node| (0..4).map(|_| later(node)).collect()));
    time("one chain", graph(|node| vec![node + 1]));
    time("one cycle", graph(|node| vec![(node + 1) % NODES, node * 7 % NODES, node * 13 % NODES, node / 2]));
}
