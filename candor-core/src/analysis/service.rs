//! A program seen as a service: each route is a function, and a message leads to its worker.

use super::{Analysis, FunctionRef};
use crate::graph::RouteRecord;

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
}

impl<'a> FunctionRef<'a> {
    /// The route that it stands for, if it is one.
    pub(crate) fn route(self) -> Option<&'a RouteRecord> {
        self.analysis.graph.routes.get(self.id.checked_sub(self.analysis.first_route?)? as usize)
    }
}
