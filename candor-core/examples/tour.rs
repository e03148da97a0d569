//! From a graph to a verdict, by way of a query, reports and a diff.

use candor_core::compare::Comparison;
use candor_core::gate::Gate;
use candor_core::policy::Policy;
use candor_core::{Analysis, CallGraph, Edge, Effect, Function, GraphBuilder, GraphError, Package, Site, query};

/// Builds a graph: `domain::price` calls `infra::fetch`, which has one site.
fn shop(site: Site) -> Result<CallGraph, GraphError> {
    let mut graph = GraphBuilder::new();
    let package = graph.add_package(Package::new("shop", ""));
    let [price, fetch] = ["domain::price", "infra::fetch"].map(|name| {
        let function = graph.add_function(Function::new(name, package));
        graph.add_node(function)
    });
    graph.add_edge(price, fetch, Edge::call());
    graph.add_site(fetch, site);
    graph.finish()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Solve it, and ask about it. Every answer serialises to its JSON form.
    let before = Analysis::solve(shop(Site::effect(Effect::Fs, "fs::read").to("rates.csv"))?);
    let after = Analysis::solve(shop(Site::effect(Effect::Net, "http::get").to("https://api.x.com/v1"))?);
    assert_eq!(query::show(&after, "price")?.rows()[0].surfaces.hosts, ["api.x.com"]);

    // Write reports, and read them back.
    let files: Vec<_> = before.reports().into_iter().map(|report| report.into_json()).collect();
    let baseline = Analysis::from_reports(files.iter().map(|file| file.text()))?;

    // Diff two states.
    for change in Comparison::new(&after, &baseline).diff().changes {
        println!("{} gained {} and lost {}", change.function, change.gained, change.lost);
    }

    // Parse a policy, and gate.
    let policy = Policy::parse("deny Net Unknown domain")?;
    let verdict = Gate::policy(&policy).judge(&after)?;
    assert_eq!(verdict.violations[0].function.name(), "domain::price");
    println!("{verdict}");
    Ok(())
}
