//! Expands one node, whatever kind of code it is.

use std::hash::Hash;

use candor_core::EdgeKind;
use rustc_hash::FxHashMap;

use super::expansion::{CallSite, Expansion, Step};
use super::frame::Frame;
use super::{body, calls, compiled, indirect, muted, symbols};
use crate::link::dispatch::Erasures;
use crate::link::generic::Instance;
use crate::link::graph::{Code, InstanceKey, Site};
use crate::link::reason::Reason;
use crate::link::session::Session;
use crate::link::types::Bindings;

/// What a node does. This depends on its key and on the erasures under the names that it reads, and on nothing else.
pub fn expand<'t>(session: Session<'t>, erasures: &Erasures<'t>, key: InstanceKey<'t>) -> Expansion<'t> {
    let mut expansion = match key.code {
        Code::Leaf(_) => Expansion::default(),
        Code::Body(body) => {
            let readings = Instance::readings(session.solver, body, &Bindings(key.context.bindings.to_vec()));
            readings
                .into_iter()
                .map(|reading| run(session, erasures, key, Some(reading)))
                .reduce(merged)
                .unwrap_or_default()
        }
        _ => run(session, erasures, key, None),
    };
    count_each_drop_once(&mut expansion);
    expansion
}

fn run<'t>(
    session: Session<'t>,
    erasures: &Erasures<'t>,
    key: InstanceKey<'t>,
    reading: Option<Instance<'t>>,
) -> Expansion<'t> {
    let frame = &mut Frame::new(session, erasures, key, reading.clone());
    match key.code {
        Code::Compiled(def) => compiled::expand(frame, def),
        Code::Muted(def) => muted::expand(frame, def),
        Code::Body(_) => reading.iter().for_each(|instance| body::expand(frame, instance)),
        Code::Bounded(path) => calls::expand_bounded(frame, path),
        Code::Drop(ty) => calls::expand_drop(frame, ty),
        Code::Candidates(call) => indirect::expand_candidates(frame, *call),
        Code::Unbounded => frame.unknown(Reason::Ambiguous("a call".into()), "", CallSite::call(Default::default())),
        Code::Leaf(_) => {}
    }
    // Each step is finished before the next, so that edges come in the order of the source.
    let mut pending = Vec::new();
    loop {
        pending.extend(frame.next.drain(..).rev());
        let Some((step, site)) = pending.pop() else { return std::mem::take(&mut frame.out) };
        match step {
            Step::Symbol(sym) => symbols::call(frame, sym, site),
            Step::Call(path) => calls::call(frame, path, site),
            Step::Constant(path) => calls::constant(frame, path, site),
            Step::Drop(ty) => calls::drop(frame, ty, site),
            Step::Indirect(call) => indirect::dispatch(frame, call, site),
            Step::AnyInstance(body) => calls::any_instance(frame, body, site),
            Step::MakeClosure(closure) => calls::make_closure(frame, closure, site),
            Step::Need(need) => calls::need(frame, need, site),
        }
    }
}

/// Adds what only another reading of the same body does.
fn merged<'t>(mut first: Expansion<'t>, mut other: Expansion<'t>) -> Expansion<'t> {
    other.edges.retain(|edge| !first.edges.contains(edge));
    other.sites.retain(|site| !first.sites.contains(site));
    other.conditional.retain(|site| !first.conditional.contains(site));
    first.edges.extend(other.edges);
    first.sites.extend(other.sites);
    first.conditional.extend(other.conditional);
    first.erasures.extend(other.erasures);
    first.roots.extend(other.roots);
    first.reads.extend(other.reads);
    first.rows.extend(other.rows);
    first
}

/// A value is dropped at the end of its scope or while unwinding out of it, and never both.
fn count_each_drop_once<'t>(expansion: &mut Expansion<'t>) {
    pair_drops(&mut expansion.edges, |edge| (edge.kind, (edge.to, edge.at)));
    // Sites are alike only if their destinations are, and those cannot be hashed.
    let is_drop = |site: &&Site<'t>| matches!(site.kind, EdgeKind::Drop | EdgeKind::Unwind);
    let drops: Vec<_> = expansion.sites.iter().filter(is_drop).map(|site| site.what.clone()).collect();
    let what = |site: &Site<'t>| drops.iter().position(|what| *what == site.what);
    pair_drops(&mut expansion.sites, |site| (site.kind, (site.api, site.at, what(site))));
}

/// Leaves out one drop while unwinding for each ordinary one with the same key.
fn pair_drops<T, K: Eq + Hash>(all: &mut Vec<T>, key: impl Fn(&T) -> (EdgeKind, K)) {
    if !all.iter().any(|it| key(it).0 == EdgeKind::Unwind) {
        return;
    }
    let mut ordinary: FxHashMap<_, usize> = FxHashMap::default();
    for (_, key) in all.iter().map(&key).filter(|(kind, _)| *kind == EdgeKind::Drop) {
        *ordinary.entry(key).or_default() += 1;
    }
    all.retain(|it| {
        let (kind, key) = key(it);
        match ordinary.get_mut(&key) {
            Some(left @ 1..) if kind == EdgeKind::Unwind => {
                *left -= 1;
                false
            }
            _ => true,
        }
    });
}
