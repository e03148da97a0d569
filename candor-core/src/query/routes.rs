//! What each endpoint of a service does: `routes`.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::QueryError;
use super::line::nodes_at;
use crate::analysis::{Walker, flags};
use crate::gate::{Queries, count_queries};
use crate::json::is_default;
use crate::report::Work;
use crate::surface::host;
use crate::{Access, Analysis, Caveats, Effect, FunctionRef, Place, Route, Scope};

/// The answer of [`routes`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Routes<'a> {
    /// Sorted by path, then method.
    pub routes: Vec<RouteRow<'a>>,
    /// How many routes the service has, listed or not.
    pub total: usize,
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
    #[serde(skip)]
    pub(crate) node: u32,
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

/// Which routes to list. A route must pass every part that is given.
#[derive(Clone, Debug, Default)]
pub struct RouteFilter<'f> {
    /// Empty, or as in `GET:/orders`.
    pub scope: Scope,
    /// A table that it may use, with or without its schema.
    pub table: Option<&'f str>,
    /// Whether it may read or write that table, or with none any table.
    pub access: Option<Access>,
    /// A host that it may call, or a domain above one.
    pub host: Option<&'f str>,
    /// A line that it reaches, as `file:line`.
    pub at: Option<&'f str>,
}

impl RouteFilter<'_> {
    /// A destination that is not known may be the one that is asked for.
    fn admits(&self, work: &Work<&str>) -> bool {
        let is_table = |table: &&str| self.table.is_none_or(|wanted| is_same_table(table, wanted));
        let is_vague = work.incomplete.contains(Effect::Db);
        let reads = is_vague || work.reads.iter().any(is_table);
        let writes = (is_vague && work.may_write.contains(Effect::Db)) || work.writes.iter().any(is_table);
        let has_table = match self.access {
            Some(Access::Write) => writes,
            Some(_) => reads,
            None => self.table.is_none() || reads || writes,
        };
        let calls =
            |wanted| work.incomplete.contains(Effect::Net) || work.hosts.iter().any(|it| is_at_host(it, wanted));
        has_table && self.host.is_none_or(calls)
    }
}

/// `orders` may be `app.orders`, whichever of the two is asked for.
fn is_same_table(found: &str, wanted: &str) -> bool {
    found.rsplit('.').zip(wanted.rsplit('.')).all(|(a, b)| a.to_lowercase() == b.to_lowercase())
}

fn is_at_host(found: &str, wanted: &str) -> bool {
    let wanted = host::authority(wanted);
    let ports = host::split_port(found).1.zip(host::split_port(wanted).1);
    host::is_under(&host::bare(found), &host::bare(wanted)) && ports.is_none_or(|(a, b)| a == b)
}

/// The routes in `scope`, which is empty or as in `GET:/orders`.
pub fn routes<'a>(analysis: &'a Analysis, scope: &Scope) -> Result<Routes<'a>, QueryError> {
    routes_where(analysis, &RouteFilter { scope: scope.clone(), ..RouteFilter::default() })
}

/// The routes that pass `filter`.
pub fn routes_where<'a>(analysis: &'a Analysis, filter: &RouteFilter<'_>) -> Result<Routes<'a>, QueryError> {
    let scope = &filter.scope;
    if analysis.is_from_reports() {
        return Err(QueryError::NoRoutes);
    }
    let service = analysis.service();
    let mut wanted: Vec<_> =
        analysis.routes().filter(|&route| scope.is_everything() || scope.contains(route)).collect();
    if wanted.is_empty() && !scope.is_everything() {
        return Err(QueryError::NoSuchRoute { scope: scope.to_string() });
    }
    let mut walker = Walker::new(service);
    if let Some(at) = filter.at {
        let reaching = flags(service.graph.nodes.len(), walker.climb(nodes_at(service, at)?, |_| true));
        wanted.retain(|route| route.nodes().any(|node| reaching[node as usize]));
    }
    let counted = wanted.iter().zip(count_queries(service, &wanted));
    let mut routes: Vec<_> = counted.filter_map(|(&route, queries)| row(route, queries, &mut walker)).collect();
    routes.retain(|row| filter.admits(&row.work));
    routes.sort_by_key(|row| (row.path, row.method, row.handler, row.package, row.loc));
    Ok(Routes { routes, total: analysis.graph.routes.len(), caveats: analysis.caveats() })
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
        node: route.node,
    })
}
