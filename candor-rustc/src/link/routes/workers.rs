//! Joins the functions that send a message through a channel to those that receive its type.

use candor_core::EdgeKind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::Calls;
use crate::link::graph::{Edge, Site};
use crate::link::ids::{FunctionId, Location, NodeId};
use crate::link::index::Body;
use crate::link::label::role_of;
use crate::link::session::Session;
use crate::models::Action;
use crate::read::mir::{closure_spans, last_name};
use crate::term::{FnPath, Term};

/// The methods of a receiver that take all its messages.
const ITERATING: [&str; 6] = ["iter", "into_iter", "stream", "into_stream", "for_each", "for_each_concurrent"];

/// What a function does for each message that it receives.
pub struct Worker<'t> {
    pub function: FunctionId,
    pub edges: Vec<Edge<'t, NodeId>>,
    pub sites: Vec<Site<'t>>,
    /// The nodes that send such a message, and where.
    pub senders: Vec<(NodeId, Location<'t>)>,
}

/// A call, by the node that makes it.
type Call<'t> = (NodeId, Edge<'t, NodeId>);

pub fn workers<'t>(session: Session<'t>, calls: &Calls<'_, 't>) -> Vec<Worker<'t>> {
    let graph = calls.graph;
    let mut senders: FxHashMap<Term<'t>, Vec<_>> = FxHashMap::default();
    // With each, whether a loop beneath it may take every message.
    let mut receivers: Vec<(Term<'t>, Call<'t>, bool)> = Vec::new();
    let mut callers: FxHashMap<NodeId, Vec<Call<'t>>> = FxHashMap::default();
    for node in graph.ids().filter(|node| graph[*node].function.is_some()) {
        for edge in &graph[node].edges {
            if graph[edge.to].function.is_some() {
                callers.entry(edge.to).or_default().push((node, *edge));
            } else if let Some((path, message)) = calls.path(edge.to).and_then(|it| Some((it, message_of(it)?))) {
                if session.rows.of(path).is_some_and(|modelled| modelled.does(&Action::Send)) {
                    senders.entry(message).or_default().push((node, edge.at));
                } else if role_of(session.index, path).is_some_and(|role| role.receives) {
                    receivers.push((message, (node, *edge), ITERATING.contains(&path.last())));
                }
            }
        }
    }
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    receivers.reverse();
    while let Some((message, (node, receipt), is_endless)) = receivers.pop() {
        let (Some(senders), Some(function)) = (senders.get(message), graph[node].function) else { continue };
        if !seen.insert((message, node, receipt.at)) {
            continue;
        }
        // The work is the rest of the loop, or with no loop all that comes after.
        let is_work = |at: Location<'t>, repeats: bool| {
            if receipt.repeats { repeats } else { at.file != receipt.at.file || at.line >= receipt.at.line }
        };
        let edges = graph[node].edges.iter().filter(|edge| is_work(edge.at, edge.repeats)).copied().collect();
        let sites = graph[node].sites.iter().filter(|site| is_work(site.at, site.repeats)).cloned().collect();
        let Some(body) = calls.body(node) else { continue };
        let is_shell = is_shell(body);
        found.extend((!is_shell).then(|| (node, Worker { function, edges, sites, senders: senders.clone() })));
        let is_endless = if is_shell { is_endless } else { (is_endless || receipt.repeats) && gives_nothing(body) };
        let leaves_work = passes_on(calls, body, message) && !is_endless || is_awaited_in_loop(body);
        let goes_on = |(caller, edge): &&Call<'t>| match edge.kind {
            _ if is_spawned(body) => false,
            _ if leaves_work => true,
            EdgeKind::Call if graph[*caller].function == Some(function) && body.is_async() => true,
            EdgeKind::Call if is_shell && !calls.body(*caller).is_some_and(|it| awaits(it, body)) => false,
            EdgeKind::Call => !is_endless || edge.repeats,
            _ => false,
        };
        receivers.extend(callers.get(&node).into_iter().flatten().filter(goes_on).map(|it| (message, *it, is_endless)));
    }
    forward(&mut found);
    found.into_iter().map(|(_, worker)| worker).collect()
}

/// Whoever triggers a worker that sends a message itself triggers that message's workers too.
fn forward(workers: &mut [(NodeId, Worker<'_>)]) {
    for at in 0..workers.len() {
        let (mut senders, mut done) = (workers[at].1.senders.clone(), 0);
        while let Some(&(node, sent)) = senders.get(done) {
            done += 1;
            let sends =
                |(own, worker): &&(NodeId, Worker<'_>)| *own == node && worker.edges.iter().any(|it| it.at == sent);
            for sender in workers.iter().filter(sends).flat_map(|(_, worker)| &worker.senders) {
                senders.extend(Some(*sender).filter(|sender| !senders.contains(sender)));
            }
        }
        workers[at].1.senders = senders;
    }
}

/// Whether a body's result is `()`, `!` or a `Result` of those, as that of a loop that runs until shutdown is.
fn gives_nothing(body: Body<'_>) -> bool {
    let result = body.text(body.mir.signature[0]);
    result.contains("()") || result.contains('!')
}

/// Whether a body awaits an async function itself, and does not spawn it or give it to a server.
fn awaits(caller: Body<'_>, function: Body<'_>) -> bool {
    let is_it = |callee: &str| ["(", "<"].iter().any(|next| callee.contains(&format!("{}{next}", function.name())));
    let mut callees = caller.mir.calls.iter().map(|(callee, _)| caller.text(*callee));
    callees.any(|callee| last_name(callee) == "poll" && callee.starts_with("<{async fn body") && is_it(callee))
}

/// Whether a body is that of an `async fn`, which only makes the future.
fn is_shell(body: Body<'_>) -> bool {
    body.text(body.mir.signature[0]).starts_with("{async fn body")
}

/// Whether a closure or async block is given to a thread or task of its own.
fn is_spawned(block: Body<'_>) -> bool {
    let spawns = |callee: &str| {
        last_name(callee).starts_with("spawn") && closure_spans(callee).any(|it| Some(it) == block.span_name())
    };
    block.parent.is_some_and(|maker| maker.mir.calls.iter().any(|(callee, _)| spawns(maker.text(*callee))))
}

/// Whether an async block is made in a loop, as in `loop { timeout(limit, async { .. }).await; .. }`.
fn is_awaited_in_loop(block: Body<'_>) -> bool {
    block.parent.is_some_and(|maker| block.is_async() && maker.builds(block).any(|built| built.in_loop))
}

/// The `T` of a `Sender<T>` or a `Receiver<T>`.
fn message_of(path: Term<'_>) -> Option<Term<'_>> {
    let function = FnPath::innermost(path).filter(|function| !function.inner)?;
    function.own()?.peeled().arguments().first().or(function.arguments.first()).copied()
}

/// Whether a body may leave the work to its caller: it is a closure, as an arm of `select!` is, or it returns the message.
fn passes_on<'t>(calls: &Calls<'_, 't>, body: Body<'t>, message: Term<'t>) -> bool {
    let own = Some(body).filter(|body| !is_shell(body));
    let bodies = own.into_iter().chain(calls.index.bodies.closures(body).filter(|child| child.is_async()));
    let mut results = bodies.map(|body| calls.index.workspace.result(body));
    let is_message =
        |part: Term<'t>| part.is_open() || (part.kind == message.base().kind && part.name == message.last());
    (body.is_closure() && !body.is_async() && !body.mir.has_loop)
        || (message.is_path() && results.any(|it| it.any(is_message)))
}
