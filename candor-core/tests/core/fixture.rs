//! Programs written as text, an edge or a site on each line.
//!
//! ```text
//! main -> api::get [hand-over|dispatch|unwind|drop|message] [given] [loop]
//! api::get does Fs [read|write|in|out] [DESTINATION...] [?] [loop] [handed|dropped]
//!                                                               `?` is an unknown destination
//! api::get does Unknown callback:hook
//! Pg::save implements shop::ports::Repo::save
//! !r serves GET /orders                                         a route, with its node
//! util::add                                                     a pure function
//! ```
//!
//! `!tokio::spawn` is an external node, `emit@file` an instance of `emit`, and `lib#f` a function
//! of the package `lib`. In a destination `+` is a space. A location is the line in the text.

use std::collections::HashMap;

use candor_core::report::{PackageReport, ReportJson};
use candor_core::*;
use serde_json::Value;

#[derive(Default)]
struct Program {
    builder: GraphBuilder,
    packages: HashMap<String, PackageId>,
    functions: HashMap<String, FunctionId>,
    nodes: HashMap<String, NodeId>,
}

impl Program {
    fn node(&mut self, word: &str, location: Location) -> NodeId {
        let builder = &mut self.builder;
        *self.nodes.entry(word.into()).or_insert_with(|| {
            let path = word.split('@').next().unwrap();
            if let Some(name) = path.strip_prefix('!') {
                return builder.add_external(name, name.split("::").next().unwrap());
            }
            let (package, name) = path.split_once('#').unwrap_or(("shop", path));
            let package =
                *self.packages.entry(package.into()).or_insert_with(|| builder.add_package(Package::new(package, "")));
            let function = Function {
                entry_point: name == "main",
                polymorphic: word.contains('@'),
                ..Function::new(name, package).at(location)
            };
            let function = *self.functions.entry(path.into()).or_insert_with(|| builder.add_function(function));
            builder.add_node(function)
        })
    }
}

pub fn graph(text: &str) -> CallGraph {
    let mut program = Program::default();
    let file = program.builder.file("src/lib.rs");
    for (number, line) in (1..).zip(text.trim().lines()) {
        let location = Location::new(file, number, 1);
        let words: Vec<&str> = line.split_whitespace().collect();
        let Some(first) = words.first() else { continue };
        let (node, repeats) = (program.node(first, location), words.contains(&"loop"));
        match words[1..] {
            [] => {}
            ["->", to, ref rest @ ..] => {
                let kind = rest.first().and_then(|&kind| serde_json::from_value(kind.into()).ok()).unwrap_or_default();
                let to = program.node(to, location);
                let binding = if rest.contains(&"given") { Binding::Given } else { Binding::Fixed };
                program.builder.add_edge(node, to, Edge { repeats, binding, ..Edge::new(kind).at(location) });
            }
            ["implements", method] => {
                let identity = Identity { declaration: method.into(), ..Identity::default() };
                program.builder.identify(program.functions[*first], &identity);
            }
            ["serves", method, path] => {
                program.builder.add_route(node, &Route::new(method, path, program.packages["shop"]).at(location));
            }
            ["does", "Unknown", why, api] => program.builder.add_site(node, Site::unknown(why, api).at(location)),
            ["does", "Unknown", why] => program.builder.add_site(node, Site::unknown(why, "?").at(location)),
            ["does", effect, ref rest @ ..] => {
                let site =
                    Site::effect(effect.parse().unwrap(), format!("std::{}::call", effect.to_lowercase())).at(location);
                let site = rest.iter().fold(site, |site, &word| match word {
                    "read" => site.with_access(Access::Read),
                    "write" => site.with_access(Access::Write),
                    "in" => site.with_access(Access::In),
                    "out" => site.with_access(Access::Out),
                    "?" => site.opaque("parameter `p`"),
                    "loop" => site,
                    "handed" => Site { handed_over: true, ..site },
                    "dropped" => Site { on_drop: true, ..site },
                    _ => site.to(word.replace('+', " ")),
                });
                program.builder.add_site(node, Site { repeats, ..site });
            }
            ["serves", method, path, "by", handler] => {
                let route = Route::new(method, path, program.packages["shop"]).to(handler).at(location);
                let handler = program.node(handler, location);
                program.builder.add_route(node, &route);
                program.builder.add_edge(node, handler, Edge::call().at(location));
            }
            _ => panic!("bad fixture line: {line}"),
        }
    }
    program.builder.finish().unwrap()
}

pub fn solve(text: &str) -> Analysis {
    Analysis::solve(graph(text))
}

pub fn files(analysis: &Analysis) -> Vec<ReportJson> {
    analysis.reports().into_iter().map(PackageReport::into_json).collect()
}

/// The analysis as it is after being written to reports and read back.
pub fn through_reports(analysis: &Analysis) -> Analysis {
    Analysis::from_reports(files(analysis).iter().map(ReportJson::text)).unwrap()
}

pub fn read(report: &Value) -> Result<Analysis, report::ReportError> {
    Analysis::from_reports([report::ReportText { source: "r.json", report: &report.to_string(), callgraph: None }])
}

pub fn value(answer: impl serde::Serialize) -> Value {
    serde_json::to_value(answer).unwrap()
}

/// Each violation as `code function effects`.
pub fn rows(verdict: &gate::Verdict<'_>) -> Vec<String> {
    let row = |v: &gate::Violation<'_>| format!("{} {} {}", &v.rule.id()[7..], v.function, v.effects).trim().to_owned();
    verdict.violations.iter().map(row).collect()
}

/// The line of each finding.
pub fn lines(verdict: &gate::Verdict<'_>) -> Vec<u32> {
    verdict.findings.iter().map(|finding| finding.loc.unwrap().line).collect()
}

pub const SHOP: &str = "
    main -> api::get
    api::get -> domain::price
    domain::price -> domain::add
    domain::price -> infra::fetch
    infra::fetch does Net https://user:secret@api.x.com:443/v1
    domain::hook2 -> domain::hook
    domain::hook does Unknown callback:hook
";

/// Asserts the violations, and the lines that the findings blame.
#[track_caller]
pub fn check(program: &str, policy: &str, violations: &[&str], blamed: &[u32]) {
    let (analysis, policy) = (solve(program), policy::Policy::parse(policy).unwrap());
    let verdict = gate::Gate::policy(&policy).judge(&analysis).unwrap();
    assert_eq!(
        (rows(&verdict), lines(&verdict)),
        (violations.iter().map(|v| v.to_string()).collect(), blamed.to_vec())
    );
    assert_eq!(verdict.ok, violations.is_empty(), "{:?}", verdict.doubts);
}
