//! The methods of a gRPC server that tonic generated.
//!
//! Its `call` matches the request's path, and has a type such as `SayHelloSvc` in each arm.

use candor_core::Route;
use rustc_hash::FxHashSet;

use super::calls::Calls;
use super::code::Runs;
use super::middleware::{Method, Methods};
use crate::link::ids::NodeId;
use crate::link::label::short_type;
use crate::link::session::Session;
use crate::read::mir::Operand;
use crate::term::{Kind, Term};

const RPC_TRAITS: [&str; 4] = ["UnaryService", "ServerStreamingService", "ClientStreamingService", "StreamingService"];

pub struct Rpc {
    pub path: String,
    pub handler: String,
    pub runs: Runs,
}

/// The methods of each server in a type. What else the type holds is their interceptor.
pub fn rpcs<'t>(session: Session<'t>, calls: &Calls<'_, 't>, methods: &Methods<'_, 't>, whole: Term<'t>) -> Vec<Rpc> {
    let (mut found, mut servers) = (Vec::new(), Vec::new());
    whole.walk(&mut |ty| {
        let arms = arms(calls, methods, ty);
        servers.extend(Some(ty).filter(|_| !arms.is_empty()));
        found.extend(arms.iter().map(|arm| rpc(session, calls, ty, *arm)));
        arms.is_empty() && ty.kind != Kind::Type
    });
    let interceptors = methods.of_middleware(whole, &servers);
    found.iter_mut().for_each(|rpc| rpc.runs.add(&interceptors));
    found
}

fn arms<'t>(calls: &Calls<'_, 't>, methods: &Methods<'_, 't>, server: Term<'t>) -> Vec<Method<'t>> {
    let Some(unit) = calls.index.crates.unit_of(server).filter(|_| server.kind == Kind::Generic) else {
        return Vec::new();
    };
    let is_arm = |method: &&Method<'t>| {
        method.function.of_trait().is_some_and(|it| RPC_TRAITS.contains(&it.last()))
            && method.own.arguments() == server.arguments()
            && method.own.base().any(|part| part == server.base())
    };
    let mut arms: Vec<_> = methods.in_unit(unit).values().flatten().filter(is_arm).copied().collect();
    arms.sort_by_key(|arm| arm.own.last());
    arms
}

fn rpc<'t>(session: Session<'t>, calls: &Calls<'_, 't>, server: Term<'t>, arm: Method<'t>) -> Rpc {
    let name = arm.own.last().strip_suffix("Svc").unwrap_or(arm.own.last());
    let matcher = calls.index.instances.body(arm.def).map(|body| body.outermost());
    let texts = matcher.into_iter().flat_map(|body| {
        let operands = body.statements().iter().flat_map(|statement| statement.value.operands());
        operands.filter_map(move |it| if let Operand::Text(text) = it { Some(body.text(*text)) } else { None })
    });
    let path = texts.into_iter().find(|text| text.rsplit_once('/').is_some_and(|(_, last)| last == name));
    let nodes = calls.nodes_of(arm.def);
    let handler = implementation(calls, nodes, name).and_then(|node| calls.graph[node].function);
    Rpc {
        path: path.map_or_else(|| format!("/{}/{name}", Route::GAP), String::from),
        handler: handler.map_or_else(|| short_type(server), |it| session.functions.all[it.0].name.clone()),
        runs: Runs { nodes: nodes.to_vec(), lost: Vec::new() },
    }
}

/// The method that an arm calls: `say_hello` for `SayHello`.
fn implementation(calls: &Calls<'_, '_>, arm: &[NodeId], name: &str) -> Option<NodeId> {
    let (graph, mut pending, mut seen) = (calls.graph, arm.to_vec(), FxHashSet::default());
    let function = graph[*arm.first()?].function?;
    let is_it = |node: NodeId| calls.body(node).is_some_and(|it| it.name().replace('_', "").eq_ignore_ascii_case(name));
    while let Some(node) = pending.pop() {
        for to in graph[node].edges.iter().map(|edge| edge.to).filter(|to| seen.insert(*to)) {
            match graph[to].function {
                Some(same) if same == function => pending.push(to),
                _ if is_it(to) => return Some(to),
                _ => {}
            }
        }
    }
    None
}
