//! What each route does, in one form for a solved graph and for reports.

use rustc_hash::FxHashMap;

use super::{Analysis, FunctionRef, Walker};
use crate::report::{RouteEntry, Work};
use crate::solve::{Facts, Plane};
use crate::{Access, Effect, Mark};

pub(crate) struct Endpoint<'a> {
    pub(crate) method: &'a str,
    pub(crate) path: &'a str,
    pub(crate) handler: &'a str,
    pub(crate) package: u32,
    /// The function that stands for it in the service. Reports have none.
    pub(crate) function: Option<FunctionRef<'a>>,
    pub(crate) work: Work<&'a str>,
}

/// The functions that answer routes, by name.
pub(crate) struct Handlers<'a>(FxHashMap<&'a str, Vec<FunctionRef<'a>>>);

impl<'a> Handlers<'a> {
    pub(crate) fn new(analysis: &'a Analysis, names: impl Iterator<Item = &'a str>) -> Handlers<'a> {
        let mut named: FxHashMap<_, Vec<_>> = names.map(|name| (name, Vec::new())).collect();
        for function in analysis.functions() {
            named.entry(function.name()).and_modify(|all| all.push(function));
        }
        Handlers(named)
    }

    /// None for a closure, or for a dependency's handler. Of namesakes, that of the route's package.
    pub(crate) fn of(&self, name: &str, package: &str) -> Option<FunctionRef<'a>> {
        self.0.get(name)?.iter().copied().min_by_key(|function| function.package() != package)
    }
}

impl Analysis {
    pub(crate) fn endpoints(&self) -> Vec<Endpoint<'_>> {
        if let Some(stated) = &self.stated {
            let stored = stated.routes.iter().map(|(package, RouteEntry { method, path, handler, work })| Endpoint {
                method,
                path,
                handler,
                package: *package,
                function: None,
                work: work.map(String::as_str),
            });
            return stored.collect();
        }
        if self.graph.routes.is_empty() {
            return Vec::new();
        }
        let service = self.service();
        let mut walker = Walker::new(service);
        let live = self.routes().filter_map(|function| {
            let route = function.route()?;
            let [method, path, handler] = [route.method, route.path, route.handler].map(|it| service.graph.text(it));
            let work = service.work(&walker.descend([route.node], |node| service.acts(node)));
            Some(Endpoint { method, path, handler, package: route.package, function: Some(function), work })
        });
        live.collect()
    }

    /// Whether a node leads to any effect.
    pub(crate) fn acts(&self, node: u32) -> bool {
        (self.solution.own[node as usize] | self.solution.full[node as usize]) != Facts::NONE
    }

    /// What the sites of these nodes do.
    pub(crate) fn work(&self, nodes: &[u32]) -> Work<&str> {
        let (graph, mut work) = (&self.graph, Work::default());
        for (node, site) in nodes.iter().flat_map(|&node| graph.sites.of(node).iter().map(move |site| (node, site))) {
            let facts = self.site_facts(node, site);
            work.effects.insert(site.mark());
            work.incomplete |= facts.plane(Plane::Incomplete);
            work.may_write |= facts.written();
            let literals = || graph.literals_of(site);
            match site.mark() {
                Mark::Effect(Effect::Net) => work.hosts.extend(literals()),
                Mark::Effect(Effect::Exec) => work.cmds.extend(literals()),
                Mark::Effect(Effect::Db) => {
                    work.reads.extend(literals().filter(|_| site.access() != Some(Access::Write)));
                    work.writes.extend(literals().filter(|_| site.access() != Some(Access::Read)));
                }
                _ => {}
            }
        }
        work
    }
}
