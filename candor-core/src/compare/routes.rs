//! Which routes are on both sides, and what each gained or lost.

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::side::Side;
use super::{Comparison, Gain, Status};
use crate::analysis::{Endpoint, Handlers};
use crate::json::is_default;
use crate::report::Work;
use crate::{Analysis, FunctionRef, Place, Route};

/// How one route changed.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct RouteChange<'a> {
    /// Its method.
    pub method: &'a str,
    /// Its path.
    pub path: &'a str,
    /// The name of what answers it.
    pub handler: &'a str,
    /// Where it is declared now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loc: Option<Place<'a>>,
    /// Whether it is on both sides.
    pub status: Status,
    /// The path that its handler answered before, if that was another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<&'a str>,
    /// What it does now and did not, triggered work included.
    #[serde(skip_serializing_if = "is_default")]
    pub gained: Work<&'a str>,
    /// What it no longer does.
    #[serde(skip_serializing_if = "is_default")]
    pub lost: Work<&'a str>,
}

/// A route that is on both sides, with what it gained.
pub(crate) struct RouteRegression<'a> {
    /// As in `GET /orders`.
    pub(crate) name: String,
    /// The function that stands for it in the service; for reports, its handler if that is known.
    pub(crate) function: Option<FunctionRef<'a>>,
    /// `Unknown` is among them.
    pub(crate) gains: Vec<Gain>,
}

/// The routes of both sides.
struct Pairing<'a> {
    now: Vec<Endpoint<'a>>,
    was: Vec<Endpoint<'a>>,
    /// By current route: those of the baseline that it continues.
    earlier: Vec<Vec<usize>>,
    /// By current route.
    handlers: Vec<Option<FunctionRef<'a>>>,
}

impl<'a> Comparison<'a> {
    /// Whether one side has routes, and the other would not say.
    pub(super) fn lacks_routes(&self) -> bool {
        let has_any = |side: &Analysis| {
            !side.graph.routes.is_empty() || side.stated.as_ref().is_some_and(|stated| !stated.routes.is_empty())
        };
        let sides = [self.current, self.baseline];
        sides.into_iter().any(has_any) && !sides.into_iter().all(Analysis::has_routes)
    }

    pub(crate) fn route_regressions(&self) -> Vec<RouteRegression<'a>> {
        let pairing = self.pair_routes();
        let regression = |(at, route): (usize, &Endpoint<'a>)| RouteRegression {
            name: format!("{} {}", route.method, route.path),
            function: route.function.or(pairing.handlers[at]),
            gains: Gain::all_in(&self.surplus((&self.now, &route.work), (&self.was, &pairing.work_before(at)))),
        };
        let lasting = pairing.now.iter().enumerate().filter(|(at, _)| !pairing.earlier[*at].is_empty());
        lasting.map(regression).collect()
    }

    /// Sorted by path, then method.
    pub(super) fn route_changes(&self) -> Vec<RouteChange<'a>> {
        let pairing = self.pair_routes();
        let mut changes = Vec::new();
        for (at, route) in pairing.now.iter().enumerate() {
            let old = pairing.earlier[at].first().map(|&old| &pairing.was[old]);
            let (now, was) = ((&self.now, &route.work), (&self.was, &pairing.work_before(at)));
            let change = RouteChange {
                loc: route.function.and_then(FunctionRef::place),
                moved_from: old.map(|old| old.path).filter(|path| shape(path) != shape(route.path)),
                gained: self.surplus(now, was),
                lost: self.surplus(was, now),
                ..RouteChange::new(route, if old.is_some() { Status::Changed } else { Status::New })
            };
            if old.is_none() || change.moved_from.is_some() || !is_default(&change.gained) || !is_default(&change.lost)
            {
                changes.push(change);
            }
        }
        for (old, _) in pairing.was.iter().zip(pairing.continued()).filter(|(_, is_continued)| !is_continued) {
            changes.push(RouteChange { lost: old.work.clone(), ..RouteChange::new(old, Status::Removed) });
        }
        changes.sort_by_key(|change| (change.path, change.method, change.handler));
        changes
    }

    fn pair_routes(&self) -> Pairing<'a> {
        let [now, was] =
            [self.current, self.baseline].map(|side| if self.lacks_routes() { Vec::new() } else { side.endpoints() });
        let package = |side: &'a Analysis, route: &Endpoint<'a>| &side.graph.packages[route.package as usize].name;
        let named = Handlers::new(self.current, now.iter().map(|route| route.handler));
        let handlers: Vec<_> = now.iter().map(|route| named.of(route.handler, package(self.current, route))).collect();
        let mut addresses: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for (at, old) in was.iter().enumerate() {
            addresses.entry((old.method, shape(old.path))).or_default().push(at);
        }
        let at_address = |route: &Endpoint<'a>| addresses.get(&(route.method, shape(route.path))).cloned();
        let namesakes: Vec<_> = now.iter().map(|route| at_address(route).unwrap_or_default()).collect();
        let mut pairing = Pairing { earlier: vec![Vec::new(); now.len()], now, was, handlers };

        let has_handler = |pairing: &Pairing<'a>, at: usize, old: usize| {
            let before = pairing.handlers[at].and_then(|handler| self.predecessor(handler));
            let name = pairing.was[old].handler;
            pairing.now[at].handler == name || before.is_some_and(|before| before.name() == name)
        };
        // Two servers may each have a `GET /health`, and neither excuses the other.
        pairing.pair(&namesakes, |pairing, at, old| {
            has_handler(pairing, at, old)
                && package(self.current, &pairing.now[at]) == package(self.baseline, &pairing.was[old])
        });
        pairing.pair(&namesakes, has_handler);
        let continued = pairing.continued();
        pairing.pair(&namesakes, |_, _, old| !continued[old]);
        pairing.pair(&namesakes, |pairing, at, _| !pairing.now[at].path.contains(Route::GAP));

        let gone: Vec<_> = (0..).zip(pairing.continued()).filter(|(_, is_kept)| !is_kept).map(|(old, _)| old).collect();
        let moved = |(at, route): (usize, &Endpoint<'a>)| {
            // All the closures of one function have one name, so only a function's says that two are the same.
            let is_same = |&old: &usize| pairing.was[old].method == route.method && has_handler(&pairing, at, old);
            gone.iter().copied().filter(|old| pairing.handlers[at].is_some() && is_same(old)).collect()
        };
        let moved: Vec<Vec<usize>> = pairing.now.iter().enumerate().map(moved).collect();
        pairing.pair(&moved, |_, _, _| true);
        pairing
    }

    /// What one side's work has, and the other's lacks.
    fn surplus(
        &self,
        (side, work): (&Side<'a>, &Work<&'a str>),
        (other_side, other): (&Side<'a>, &Work<&'a str>),
    ) -> Work<&'a str> {
        let mut surplus = Work {
            effects: work.effects - other.effects,
            may_write: work.may_write - other.may_write,
            incomplete: work.incomplete - other.incomplete,
            ..work.clone()
        };
        for ((effect, list), (_, known)) in surplus.lists().into_iter().zip(other.clone().lists()) {
            let is_new = self.targets.unlike((side, effect), (other_side, known.iter().copied()));
            list.retain(|literal| is_new(literal));
        }
        surplus
    }
}

impl<'a> Pairing<'a> {
    /// Gives each route that continues none yet those of its `candidates` that pass `test`.
    fn pair(&mut self, candidates: &[Vec<usize>], test: impl Fn(&Pairing<'a>, usize, usize) -> bool) {
        for (at, candidates) in candidates.iter().enumerate() {
            if self.earlier[at].is_empty() {
                self.earlier[at] = candidates.iter().copied().filter(|&old| test(self, at, old)).collect();
            }
        }
    }

    /// By route of the baseline.
    fn continued(&self) -> Vec<bool> {
        crate::analysis::flags(self.was.len(), self.earlier.iter().flatten().map(|&old| old as u32))
    }

    fn work_before(&self, at: usize) -> Work<&'a str> {
        let mut sum = Work::default();
        for mut work in self.earlier[at].iter().map(|&old| self.was[old].work.clone()) {
            sum.effects |= work.effects;
            sum.may_write |= work.may_write;
            sum.incomplete |= work.incomplete;
            sum.lists().into_iter().zip(work.lists()).for_each(|((_, all), (_, more))| all.append(more));
        }
        sum
    }
}

impl<'a> RouteChange<'a> {
    fn new(&Endpoint { method, path, handler, .. }: &Endpoint<'a>, status: Status) -> RouteChange<'a> {
        let (gained, lost) = Default::default();
        RouteChange { method, path, handler, loc: None, status, moved_from: None, gained, lost }
    }
}

/// A path without the names of its parameters: `/orders/{}` for `/orders/{id}` and `/orders/:order`.
fn shape(path: &str) -> String {
    let unnamed = |segment: &str| {
        if segment.starts_with([':', '*']) {
            return if segment.starts_with('*') { "{*}" } else { "{}" }.to_owned();
        }
        let (mut kept, mut is_in_name) = (String::new(), false);
        for c in segment.chars() {
            // The braces of a pattern, as in `{id:[0-9]{4}}`, hold no name.
            is_in_name = (c == '{' && kept.matches('{').count() == kept.matches('}').count())
                || (is_in_name && !matches!(c, ':' | '}'));
            if !is_in_name || matches!(c, '{' | '*' | '?') {
                kept.push(c);
            }
        }
        kept
    };
    path.split('/').map(unnamed).collect::<Vec<_>>().join("/")
}

#[test]
fn only_the_names_of_parameters_are_dropped() {
    for (path, expected) in [
        ("/orders/{id}/lines/:line", "/orders/{}/lines/{}"),
        ("/a/*rest/{*rest}", "/a/{*}/{*}"),
        ("/{name}.{ext}/v1:list/", "/{}.{}/v1:list/"),
        ("{?}/{id:[0-9]{4}}", "{?}/{:[0-9]{4}}"),
    ] {
        assert_eq!(shape(path), expected);
    }
}
