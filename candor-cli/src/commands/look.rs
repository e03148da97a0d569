//! The verbs that ask what the code does.

mod html;

use candor_core::query::RouteFilter;
use candor_core::store::Depth;
use candor_core::{Analysis, EffectSet, Scope, atlas, query};

use super::answer;
use crate::args::{DrawingFormat, Look, Query, Style};
use crate::failure::Failure;
use crate::output::{self, Page};
use crate::project::{self, Project};
use crate::render::{self, Render, diagram::Diagram};

/// How many chains `explain` gives for an effect that it was asked about by name.
const CHAINS: usize = 5;

fn ask(
    query: Query,
    depth: Depth,
    question: impl FnOnce(Style, &Analysis) -> Result<(), Failure>,
) -> Result<(), Failure> {
    question(query.style, &Project::of_source(query.source)?.load(depth)?.analysis)
}

/// Prints an answer, or the diagram of it that was asked for.
fn draw(
    (format, style): (DrawingFormat, Style),
    analysis: &Analysis,
    value: &(impl serde::Serialize + Render),
    diagram: impl FnOnce() -> Diagram,
) -> Result<(), Failure> {
    let print = match format {
        DrawingFormat::Text => return answer(style, analysis, value),
        DrawingFormat::Mermaid => Diagram::mermaid,
        DrawingFormat::Dot => Diagram::dot,
    };
    let (mut page, mut aside) = (Page::new(None), Page::new(style.limit));
    print(&diagram().with_caveats(analysis.caveats()), &mut page);
    render::caveats(&mut aside, "This answer", analysis.caveats());
    aside.print_aside();
    page.print()
}

pub fn run(verb: Look) -> Result<(), Failure> {
    use Depth::{CallGraph, Entries, Names};
    match verb {
        Look::Audit { all, query } => ask(query, if all { Names } else { Entries }, |style, a| {
            answer(Style { limit: style.limit.or(all.then_some(0)), ..style }, a, &query::audit(a, all))
        }),
        Look::Show { function, query } => ask(query, Names, |style, a| answer(style, a, &query::show(a, &function)?)),
        Look::Where { effect, query } => {
            ask(query, Entries, |style, a| answer(style, a, &query::where_is(a, &effect)?))
        }
        Look::Sites { effect, scope, query } => ask(query, Names, |style, a| {
            answer(style, a, &query::sites(a, effect, &Scope::new(&scope.unwrap_or_default()))?)
        }),
        Look::Callers { function, query } => {
            let mut project = Project::of_source(query.source)?;
            let mut analysis = project.load(CallGraph)?.analysis;
            project.targets.extend(analysis.path_to_trace(&function));
            if !analysis.traces().has_all(&project.targets) {
                analysis = project.load(CallGraph)?.analysis;
            }
            let callers = query::callers(&analysis, &function)?;
            answer(query.style, &analysis, &callers)?;
            match callers.result {
                query::CallerLists::Unanswerable { unanswerable } => Err(Failure::Message(unanswerable)),
                query::CallerLists::Found { .. } => Ok(()),
            }
        }
        Look::Explain { function, effect, drawing, query } => ask(query, Names, |style, a| {
            let chains = style
                .limit
                .map_or(if effect.is_some() { CHAINS } else { 1 }, |limit| if limit == 0 { usize::MAX } else { limit });
            let why = query::explain(a, &function, effect.map_or(EffectSet::ALL, EffectSet::from), chains)?;
            draw((drawing.format, style), a, &why, || Diagram::of_chains(&why))
        }),
        Look::Path { function, effect, query } => {
            ask(query, Names, |style, a| answer(style, a, &query::path(a, &function, effect)?))
        }
        Look::Impact { function, query } => {
            ask(query, CallGraph, |style, a| answer(style, a, &query::impact(a, &function)?))
        }
        Look::Map { drawing, query } => ask(query, Entries, |style, a| {
            draw((drawing.format, style), a, &query::map(a), || Diagram::of_modules(&atlas::outline(a)))
        }),
        Look::Routes { scope, table, access, host, at, query } => ask(query, Entries, |style, a| {
            let routes = query::routes_where(
                a,
                &RouteFilter {
                    scope: Scope::new(&scope.unwrap_or_default()),
                    table: table.as_deref(),
                    access: access.map(Into::into),
                    host: host.as_deref(),
                    at: at.as_deref(),
                },
            )?;
            answer(Style { limit: style.limit.or(Some(0)), ..style }, a, &routes)
        }),
        Look::Reachable(query) => ask(query, Entries, |style, a| answer(style, a, &query::reachable(a))),
        Look::Blindspots { classes, stats, query } => ask(query, Entries, |style, a| match stats {
            true => answer(style, a, &query::blindspot_stats(a, &classes.class)),
            false => answer(style, a, &query::blindspots(a, &classes.class, style.json)),
        }),
        Look::Risk { scope, query } => {
            let mut project = Project::of_source(query.source)?;
            project.config.taint = true;
            let analysis = &project.load(Entries)?.analysis;
            answer(query.style, analysis, &query::risk(analysis, &Scope::new(&scope.unwrap_or_default()))?)
        }
        Look::Html(args) => html::run(args),
        Look::Graph { program, instances, .. } => {
            let dir = project::target(&program, None)?;
            let mut project = Project::of_program(program, dir)?;
            // Any verb may be asked of the graph later.
            (project.config.strict, project.config.taint) = (Some(Scope::new("")), true);
            project.config.instances = instances;
            output::json(&project.graph()?.graph.to_document())
        }
    }
}
