//! Finds the calls that take a destination, and the callers that can choose it.

use std::collections::VecDeque;
use std::rc::Rc;

use candor_core::{Effect, EffectSet, FlowStep};
use rustc_hash::{FxHashMap, FxHashSet};

use super::files::Files;
use super::nodes::{body_of, node_label};
use crate::link::graph::{Graph, Node, What};
use crate::link::index::Body;
use crate::link::label::label;
use crate::link::session::Session;
use crate::link::values::{
    Atom, Flow, Origin, Part, Taint, Transfer, UNKNOWN, Value, own_parameter, part, taints, value,
};
use crate::models::Destination;
use crate::read::mir::{Operand, Rvalue, Statement, Step, last_name};

/// The types that a dependency's function may take a destination as, paths first.
const TEXTS: [&str; 8] = ["Path", "PathBuf", "str", "String", "OsStr", "OsString", "Url", "Uri"];

#[derive(Clone, Copy)]
struct Call<'t> {
    body: Body<'t>,
    statement: &'t Statement,
    operands: &'t [Operand],
}

/// A call into a dependency that passes some value on as a destination.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Wrapper {
    line: u32,
    label: String,
    effects: EffectSet,
}

struct Tracer<'t> {
    session: Session<'t>,
    callers: FxHashMap<Body<'t>, Vec<Call<'t>>>,
    /// The names of functions that are used as values, and so have callers that we do not know.
    handed_over: FxHashSet<&'t str>,
    wrappers: FxHashMap<Body<'t>, FxHashSet<Wrapper>>,
    /// Each body's dataflow, with its parameters standing for themselves.
    flows: FxHashMap<Body<'t>, Rc<Flow<'t>>>,
}

/// The flows that end in each outermost body.
pub fn flows<'t>(
    session: Session<'t>,
    graph: &Graph<'t>,
    files: &Files<'t>,
) -> FxHashMap<Body<'t>, Vec<candor_core::Flow>> {
    let (callers, handed_over, flows) = Default::default();
    let mut tracer = Tracer { session, callers, handed_over, wrappers: wrappers(session, graph), flows };
    let mut calls = Vec::new();
    for body in session.index.bodies.in_workspace().filter(|body| body.is_function()) {
        tracer.handed_over.extend(body.mir.items.iter().map(|item| last_name(body.text(*item))));
        for statement in body.statements() {
            let Rvalue::Call(_, operands) = &statement.value else { continue };
            let call = Call { body, statement, operands };
            calls.push(call);
            if let Some(Transfer::Bodies(callees) | Transfer::Impls(callees)) =
                session.dataflow.call(body, statement).map(|it| it.transfer)
            {
                callees.iter().for_each(|callee| tracer.callers.entry(callee).or_default().push(call));
            }
        }
    }
    let mut found: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for call in calls {
        let Some((effect, api, arguments)) = tracer.sink(call) else { continue };
        let Some(chain) = tracer.chosen(call, &arguments) else { continue };
        let steps = chain.into_iter().map(|(part, call)| step(session, files, part, call)).collect();
        found.entry(call.body.outermost()).or_default().push(candor_core::Flow { effect, api, steps });
    }
    found
}

fn step<'t>(session: Session<'t>, files: &Files<'t>, part: Part<'t>, call: Call<'t>) -> FlowStep {
    let at = call.body.location(call.statement.span);
    let function = session.functions.of_body(part.body).map(|function| session.functions.all[function.0].name.as_str());
    FlowStep {
        function: function.unwrap_or(part.body.name()).into(),
        parameter: Some(part.body.local_name(part.local))
            .filter(|name| !name.is_empty())
            .map_or(format!("#{}", part.local), String::from),
        field: !part.fields.is_empty(),
        loc: if at.line == 0 { String::new() } else { format!("{}:{}:{}", files.name(at), at.line, at.column) },
    }
}

fn wrappers<'t>(session: Session<'t>, graph: &Graph<'t>) -> FxHashMap<Body<'t>, FxHashSet<Wrapper>> {
    let is_passed = |what: &What<'t>| matches!(what, What::Effect { destinations, .. } if destinations.unknown == Some(Origin::InsideDependency));
    let passed = |node: &Node<'t>| {
        node.sites.iter().filter(|site| is_passed(&site.what)).map(|site| site.mark()).collect::<EffectSet>()
    };
    let reached = graph.propagate(passed, |node| node.function.is_none());
    let mut wrappers: FxHashMap<_, FxHashSet<_>> = FxHashMap::default();
    for (node, body) in graph.nodes.iter().filter_map(|node| Some((node, body_of(session.index, node)?))) {
        for edge in node.edges.iter().filter(|edge| !reached[edge.to.0].is_empty() && graph[edge.to].function.is_none())
        {
            let label = node_label(session.index, graph[edge.to].key.code);
            wrappers.entry(body).or_default().insert(Wrapper {
                line: edge.at.line,
                label,
                effects: reached[edge.to.0],
            });
        }
    }
    wrappers
}

impl<'t> Tracer<'t> {
    /// The effect and name of a call that takes a destination, and the arguments that give it.
    fn sink(&self, Call { body, statement, operands }: Call<'t>) -> Option<(Effect, String, Vec<&'t Operand>)> {
        let (view, call) = (self.session.index.workspace, self.session.dataflow.call(body, statement)?);
        if let (Transfer::Opens(operation), Some(modelled)) = (call.transfer, call.modelled)
            && let Destination::Arguments(numbers) = &operation.destination
        {
            return Some((
                operation.effect,
                modelled.api.into(),
                numbers.iter().filter_map(|at| operands.get(*at)).collect(),
            ));
        }
        let (function, Rvalue::Call(Operand::Item(callee), _)) = (call.function?, &statement.value) else {
            return None;
        };
        // A program's arguments are no destination to a policy, but they are part of its command line.
        if matches!(function.name.trim_start_matches("try_"), "arg" | "args" | "raw_arg") && operands.len() == 2 {
            let api = label(view.path(body, *callee));
            let builder = api.strip_suffix(function.name)?;
            let runs = |wrapper: &Wrapper| wrapper.label.starts_with(builder) && wrapper.effects.contains(Effect::Exec);
            if builder.ends_with("process::Command::") || self.wrappers.values().flatten().any(runs) {
                return Some((Effect::Exec, api, vec![&operands[1]]));
            }
        }
        let lines = statement.span.start.0..=statement.span.end.0;
        let wrapper = self
            .wrappers
            .get(body)?
            .iter()
            .filter(|it| lines.contains(&it.line) && last_name(&it.label) == function.name)
            .min()?;
        let effect = wrapper.effects.effects().next()?;
        // Text is a path only to a function that takes anything like one; to others it is a name or contents.
        let types = if effect == Effect::Fs && function.arguments.is_empty() { &TEXTS[..2] } else { &TEXTS };
        let is_text = |operand: &&Operand| view.operand_type(body, operand).any(|ty| types.contains(&ty.last()));
        Some((effect, wrapper.label.clone(), operands.iter().filter(is_text).collect()))
    }

    /// The shortest chain of calls by which something other than a constant reaches one of a sink's
    /// arguments, outermost first.
    fn chosen(&mut self, sink: Call<'t>, arguments: &[&'t Operand]) -> Option<Vec<(Part<'t>, Call<'t>)>> {
        let parameter = |taint| if let Taint::Parameter(part) = taint { Some(part) } else { None };
        let mut seen = FxHashSet::default();
        let first: Vec<_> = arguments
            .iter()
            .flat_map(|argument| self.sources(sink.body, argument, &[]))
            .filter_map(parameter)
            .collect();
        let mut chains: VecDeque<_> =
            first.into_iter().filter(|part| seen.insert(*part)).map(|part| vec![(part, sink)]).collect();
        while let Some(chain) = chains.pop_front() {
            let Part { body, local, fields } = chain[0].0;
            let is_open = self.session.index.is_exported(body) || self.handed_over.contains(body.name());
            let Some(calls) = self.callers.get(body).filter(|_| !is_open).cloned() else { return Some(chain) };
            for call in calls {
                let Some(argument) = call.operands.get(local as usize - 1) else { continue };
                let sources = self.sources(call.body, argument, fields);
                if sources.contains(&Taint::RunTime) {
                    return Some(chain);
                }
                let new = sources.into_iter().filter_map(parameter).filter(|part| seen.insert(*part));
                chains.extend(new.map(|part| [&[(part, call)], &chain[..]].concat()));
            }
        }
        None
    }

    /// Where these fields of an operand come from.
    fn sources(&mut self, body: Body<'t>, operand: &'t Operand, fields: &[u32]) -> Vec<Taint<'t>> {
        let flow = self.flow(body);
        taints(fields.iter().fold(flow.operand(operand), |whole, field| part(flow.terms, whole, Step::Field(*field))))
    }

    fn flow(&mut self, body: Body<'t>) -> Rc<Flow<'t>> {
        if let Some(known) = self.flows.get(body) {
            return known.clone();
        }
        let terms = self.session.index.terms;
        let parameter = |local| match body.parent.filter(|_| body.is_closure()) {
            Some(parent) if local == 1 => self.flow(parent).captures(body),
            Some(parent) => self.passed_with(body, parent),
            None => own_parameter(terms, body, local),
        };
        let parameters: Vec<_> = (1..body.mir.signature.len() as u32).map(parameter).collect();
        let flow = Rc::new(self.session.dataflow.flow(body, &parameters).tracing_input());
        self.flows.insert(body, flow.clone());
        flow
    }

    /// A closure's arguments come from what goes with it into a call such as `map`.
    fn passed_with(&mut self, closure: Body<'t>, parent: Body<'t>) -> Value<'t> {
        let flow = self.flow(parent);
        let is_it = |operand: &Operand| {
            closure.span_name().is_some_and(|span| flow.operand_type(operand).peeled().name == span)
        };
        let calls = parent
            .statements()
            .iter()
            .filter(|it| matches!(it.value, Rvalue::Call(..)) && it.value.operands().any(is_it));
        let others = calls
            .flat_map(|statement| statement.value.operands())
            .filter(|operand| !is_it(operand) && !closure.is_async());
        let found = others.flat_map(|operand| taints(flow.operand(operand))).map(Atom::Taint);
        value(self.session.index.terms, UNKNOWN.iter().copied().chain(found))
    }
}
