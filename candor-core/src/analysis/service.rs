//! A program seen as a service: each route is a function, and a message leads to its worker.

use super::{Analysis, FunctionRef};
use crate::graph::RouteRecord;
use crate::suggest;

impl Analysis {
    /// The analysis in which to ask about routes and triggered work. Functions and nodes keep their ids in it.
    pub(crate) fn service(&self) -> &Analysis {
        if self.first_route.is_some() || (self.graph.routes.is_empty() && self.graph.messages.is_empty()) {
            return self;
        }
        self.service.get_or_init(|| {
            let solved = Analysis::solve_with(self.graph.as_service(), self.partners.clone());
            let first_route = Some(self.graph.functions.len() as u32);
            Box::new(Analysis { first_route, traces: self.traces.clone(), ..solved })
        })
    }

    /// Each route as a function of [`service`](Self::service), named as in `GET /orders`.
    pub(crate) fn routes(&self) -> impl Iterator<Item = FunctionRef<'_>> {
        let service = self.service();
        service.functions().skip(service.first_route.map_or(usize::MAX, |first| first as usize))
    }

    /// What to tell someone who wrote `text` for a route that there is not.
    pub(crate) fn route_advice(&self, text: &str) -> String {
        let wanted = text.find('/').map_or(text, |at| &text[at..]);
        let paths = self.graph.routes.iter().map(|route| self.graph.text(route.path));
        let starts = paths.flat_map(|path| path.match_indices('/').map(move |(at, _)| &path[..at]).chain([path]));
        match suggest::closest(wanted, starts.map(|path| (path, path)), 1).pop() {
            _ if self.graph.routes.is_empty() => "no routes were found in this program".into(),
            Some(likely) if likely != wanted => format!("did you mean `{}`?", text.replace(wanted, likely)),
            _ => "`cargo candor routes` lists them".into(),
        }
    }
}

impl<'a> FunctionRef<'a> {
    /// Whether it stands for a route, as it may in a violation or a finding.
    pub fn is_route(self) -> bool {
        self.route().is_some()
    }

    /// The route that it stands for, if it is one.
    pub(crate) fn route(self) -> Option<&'a RouteRecord> {
        self.analysis.graph.routes.get(self.id.checked_sub(self.analysis.first_route?)? as usize)
    }
}
