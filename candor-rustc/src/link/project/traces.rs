//! Writes out the calls to the paths that were asked for.

use candor_core::{GraphBuilder, Trace, TracedCall, Traces};

use super::files::Files;
use crate::link::graph::Graph;
use crate::link::session::Session;
use crate::link::trace::{Target, entrances, resolve, trace};

/// The traces, each with the function that only the compiler can vouch for. `ids` says what each node has become.
pub fn traces<'t>(
    session: Session<'t>,
    graph: &Graph<'t>,
    ids: &[Option<candor_core::NodeId>],
    files: &mut Files<'t>,
    out: &mut GraphBuilder,
) -> (Traces, Vec<Option<String>>) {
    let targets: Vec<Target<'t>> = session.index.setting.targets.iter().map(|it| resolve(session.index, it)).collect();
    let (mut paths, mut unproven) = (Vec::new(), Vec::new());
    for (target, found) in targets.iter().zip(trace(session, graph, &targets)) {
        let is_real = target.is_real || !found.is_empty();
        unproven.push(target.probe.clone().filter(|_| !is_real));
        let calls = found
            .into_iter()
            .filter_map(|it| Some(TracedCall::new(ids[it.node.0]?, files.location(out, it.at), it.route)));
        paths.push(Trace { path: target.path.into(), is_real, calls: calls.collect() });
    }
    (Traces { paths, entrances: entrances(session.index) }, unproven)
}
