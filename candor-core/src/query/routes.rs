//! What each endpoint of a service does: `routes`.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::QueryError;
use crate::analysis::Walker;
use crate::gate::{Queries, count_queries};
use crate::json::is_default;
use crate::report::Work;
use crate::{Analysis, Caveats, FunctionRef, Place, Route, Scope};

/// The answer of [`routes`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Routes<'a> {
    /// Sorted by path, then method.
    pub routes: Vec<RouteRow<'a>>,
    /// Why the list may be short.
    #[serde(flatten)]
    pub caveats: &'a Caveats,
}

/// One endpoint, with its extractors, its middleware and the work that it triggers.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct RouteRow<'a> {
    /// In capitals; `ANY` if it takes them all, and `{?}` if it could not be worked out.
    pub method: &'a str,
    /// The full path, with `{?}` for each part that could not be worked out.
    pub path: &'a str,
    /// Whether the method or the path has such a part.
    #[serde(skip_serializing_if = "is_default")]
    pub path_unknown: bool,
    /// The name of what answers it.
    pub handler: &'a str,
    /// The package that declares it.
    pub package: &'a str,
    /// Where it is declared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loc: Option<Place<'a>>,
    /// All that a request leads to, triggered work included.
    #[serde(flatten)]
    pub work: Work<&'a str>,
    /// The database queries of one request, without triggered work.
    pub queries: Queries<'a>,
    /// What workers do for the messages that it sends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub triggered: Option<Triggered<'a>>,
}

/// What happens after a route has sent a message through a channel.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Triggered<'a> {
    /// The functions that receive its messages.
    pub workers: BTreeSet<&'a str>,
    /// What they do.
    #[serde(flatten)]
    pub work: Work<&'a str>,
}

/// The routes in `scope`, which is empty or as in `GET:/orders`.
pub fn routes<'a>(analysis: &'a Analysis, scope: &Scope) -> Result<Routes<'a>, QueryError> {
    if analysis.is_from_reports() {
        return Err(QueryError::NoRoutes);
    }
    let service = analysis.service();
    let wanted: Vec<_> = analysis.routes().filter(|&route| scope.is_everything() || scope.contains(route)).collect();
    if wanted.is_empty() && !scope.is_everything() {
        return Err(QueryError::NoSuchRoute { scope: scope.to_string() });
    }
    let mut walker = Walker::new(service);
    let counted = wanted.iter().zip(count_queries(service, &wanted));
    let mut routes: Vec<_> = counted.filter_map(|(&route, queries)| row(route, queries, &mut walker)).collect();
    routes.sort_by_key(|row| (row.path, row.method, row.handler, row.package, row.loc));
    Ok(Routes { routes, caveats: analysis.caveats() })
}

fn row<'a>(function: FunctionRef<'a>, queries: Queries<'a>, walker: &mut Walker<'a>) -> Option<RouteRow<'a>> {
    let (service, route) = (function.analysis, function.route()?);
    let (graph, acts) = (&service.graph, |node| service.acts(node));
    let mut reached = walker.descend([route.node], acts);
    reached.sort_unstable();
    let sent = graph.messages.iter().filter(|message| acts(message.to) && reached.binary_search(&message.from).is_ok());
    let workers: Vec<_> = sent.map(|message| message.to).collect();
    let triggered = (!workers.is_empty()).then(|| Triggered {
        workers: workers.iter().map(|&node| graph.text(graph.nodes[node as usize].name)).collect(),
        work: service.work(&walker.descend(workers, acts)),
    });
    let (method, path) = (graph.text(route.method), graph.text(route.path));
    Some(RouteRow {
        method,
        path,
        path_unknown: method == Route::GAP || path.contains(Route::GAP),
        handler: graph.text(route.handler),
        package: function.package(),
        loc: function.place(),
        work: service.work(&reached),
        queries,
        triggered,
    })
}
