//! Climbs from the functions that a target covers to the workspace's lines that lead to them.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use super::callees::{CalleeId, Callees, Caller, Name, callees};
use super::naming::Naming;
use super::spelling::names_facade;
use super::target::{Claim, Target};
use crate::link::graph::{Code, Graph};
use crate::link::ids::{DefKey, Location, NodeId, Owner, UnitId};
use crate::link::index::{Extern, Index};
use crate::link::label::label;
use crate::link::session::Session;
use crate::term::FnPath;

/// A line that leads to a target.
pub struct Found<'t> {
    pub node: NodeId,
    pub at: Location<'t>,
    /// The functions on the way. The last is the target's.
    pub route: Vec<String>,
}

/// A callee, with the ground on which a call to it counts.
type State<'t> = (CalleeId, Claim<'t>);

/// For each target, the lines that lead to it without passing through another reported function.
#[tracing::instrument(skip_all)]
pub fn trace<'t>(session: Session<'t>, graph: &Graph<'t>, targets: &[Target<'t>]) -> Vec<Vec<Found<'t>>> {
    if targets.iter().all(|target| target.items.is_empty() && target.symbols.is_empty()) {
        return targets.iter().map(|_| Vec::new()).collect();
    }
    let callees = &callees(session, graph);
    let search = Search { session, index: session.index, graph, callees };
    search.covered(targets).into_iter().map(|covered| search.lines(covered)).collect()
}

struct Search<'a, 't> {
    session: Session<'t>,
    index: Index<'t>,
    graph: &'a Graph<'t>,
    callees: &'a Callees<'t>,
}

impl<'t> Search<'_, 't> {
    /// For each target, the callees that it covers.
    fn covered(&self, targets: &[Target<'t>]) -> Vec<Vec<State<'t>>> {
        let naming = Naming::new(self.index);
        let mut all = vec![Vec::new(); targets.len()];
        for (id, callee) in self.callees.all.iter().enumerate() {
            let (paths, symbol) = match callee.name {
                Name::Path(path) => (naming.of_function(path), None),
                // The IR reader adds a system call's number to its symbol, after a dot.
                Name::Text(text, unit) => (naming.of_label(text, unit), text.split('.').next()),
                Name::None => continue,
            };
            let declared = match callee.name {
                Name::Path(path) if callee.function.is_some() => naming.of_declaration(path),
                _ => Vec::new(),
            };
            let is_method =
                matches!(callee.name, Name::Path(path) if FnPath::of(path).is_some_and(|it| it.owner.is_some()));
            for (target, covered) in targets.iter().zip(&mut all) {
                let mut claims = Vec::from_iter(symbol.and_then(|symbol| target.symbols.get(symbol)).copied());
                let by_trait = declared.iter().map(|path| (path, path.segments.len() - 1));
                for (path, shortest) in paths.iter().map(|path| (path, 0)).chain(by_trait) {
                    let Some(items) = target.items.get(&path.krate) else { continue };
                    for length in shortest..=path.segments.len() {
                        claims.extend(items.get(&path.segments[..length]).map(|claim| match claim {
                            // A ban on `std::net` is not meant for the `Ipv4Addr` that a parser of URLs makes.
                            Claim::Standard { .. } => {
                                Claim::Standard { is_deep: !is_method || length == path.segments.len() }
                            }
                            other => *other,
                        }));
                    }
                }
                covered.extend(claims.into_iter().map(|claim| (CalleeId(id), claim)));
            }
        }
        all
    }

    fn lines(&self, covered: Vec<State<'t>>) -> Vec<Found<'t>> {
        // The next step of a shortest way to the target.
        let mut leads: FxHashMap<State<'t>, Option<State<'t>>> = FxHashMap::default();
        let mut claims: FxHashMap<CalleeId, Vec<Claim<'t>>> = FxHashMap::default();
        let mut queue: VecDeque<_> = covered.into_iter().map(|state| (state, None)).collect();
        while let Some((state @ (id, claim), lead)) = queue.pop_front() {
            let Entry::Vacant(entry) = leads.entry(state) else { continue };
            entry.insert(lead);
            claims.entry(id).or_default().push(claim);
            for &caller in &self.callees.all[id.0].callers {
                if let Some(claim) = self.passed_on(caller, state, lead.is_none()) {
                    queue.push_back(((caller.id, claim), Some(state)));
                }
            }
        }
        let (mut found, mut seen, mut spelt) = (Vec::new(), FxHashSet::default(), FxHashMap::default());
        for call in &self.callees.calls {
            let mut held = claims.get(&call.to).into_iter().flatten().copied();
            let counts =
                |claim: &_| *spelt.entry((call.from, *claim)).or_insert_with(|| self.counts(call.from, *claim));
            let Some(claim) = held.find(counts) else { continue };
            let way = std::iter::successors(Some((call.to, claim)), |state| leads[state]);
            let mut route: Vec<_> = way.filter_map(|(id, _)| self.label(id)).collect();
            route.dedup();
            if seen.insert((call.from, call.at, route.last().cloned())) {
                found.push(Found { node: call.from, at: call.at, route });
            }
        }
        found
    }

    /// The ground on which a call to `caller` counts, given that it calls `callee`.
    fn passed_on(&self, caller: Caller, (callee, claim): State<'t>, is_covered: bool) -> Option<Claim<'t>> {
        let (crates, from) = (self.index.crates, &self.callees.all[caller.id.0]);
        let unit = match from.owner(self.session) {
            Owner::Dependency(unit) => Some(unit),
            Owner::Workspace => return Some(claim),
            Owner::Sysroot | Owner::Missing => None,
        };
        match (claim, unit) {
            // How std is written is not the caller's doing. Which impl it runs is, as in `parse::<IpAddr>()`.
            (Claim::Standard { .. }, None) if is_covered => self.is_trait_method(callee).then_some(claim),
            (Claim::Standard { is_deep: false }, Some(_)) => None,
            // A model says all that its function does with std, as for a lock that reads the clock.
            (Claim::Standard { .. }, Some(_)) if caller.is_from_ir => {
                let Name::Path(path) = from.name else { return Some(claim) };
                self.session.rows.of(path).is_none_or(|modelled| !modelled.replaces_body).then_some(claim)
            }
            (Claim::Own | Claim::Standard { .. }, _) | (Claim::Reexported { .. }, None) => Some(claim),
            (Claim::Declared(declarer), _) => crates.depends_on(unit?, declarer).then_some(Claim::Own),
            // A generic that cannot name the callee got it from its own caller.
            (Claim::Reexported { origin: Extern::Unit(origin), .. }, Some(unit))
                if !crates.depends_on(unit, origin) =>
            {
                Some(claim)
            }
            (Claim::Reexported { facade, origin }, Some(unit)) => {
                self.must_use(unit, facade, origin).then_some(Claim::Own)
            }
        }
    }

    /// Whether a reported function's call counts on this ground.
    fn counts(&self, node: NodeId, claim: Claim<'t>) -> bool {
        let crates = self.index.crates;
        let (body, compiled_in) = match self.graph[node].key.code {
            Code::Compiled(def) => (self.index.instances.namesake(def), def.unit),
            Code::Body(body) => (Some(body), body.unit),
            _ => return true,
        };
        let written_in = body.map_or(compiled_in, |body| body.unit);
        match claim {
            Claim::Own | Claim::Standard { .. } => true,
            Claim::Declared(declarer) => crates.depends_on(written_in, declarer),
            Claim::Reexported { facade, origin } if !crates.depends_on(written_in, facade.unit) => {
                let is_given = matches!(origin, Extern::Unit(origin) if !crates.depends_on(written_in, origin));
                is_given && self.must_use(compiled_in, facade, origin)
            }
            Claim::Reexported { facade, origin } => {
                self.must_use(written_in, facade, origin)
                    || body.is_none_or(|it| names_facade(self.index, it, facade, origin))
            }
        }
    }

    /// Whether a crate has the facade, and cannot name the crate that it re-exports from.
    fn must_use(&self, unit: UnitId, facade: DefKey, origin: Extern<'t>) -> bool {
        let (crates, Extern::Unit(origin)) = (self.index.crates, origin) else { return false };
        let names_origin = unit == origin || crates.dependencies(unit).any(|(_, other)| other == origin);
        unit != facade.unit && crates.depends_on(unit, facade.unit) && !names_origin
    }

    fn is_trait_method(&self, id: CalleeId) -> bool {
        let Name::Path(path) = self.callees.all[id.0].name else { return true };
        FnPath::of(path).is_some_and(|function| !function.inner && function.of_trait().is_some())
    }

    fn label(&self, id: CalleeId) -> Option<String> {
        match self.callees.all[id.0].name {
            Name::Path(path) => Some(label(path)),
            Name::Text(text, _) => Some(text.into()),
            Name::None => None,
        }
    }
}
