//! Finds the calls that take a destination, and the callers that can choose it.

use std::collections::VecDeque;

use candor_core::{Effect, EffectSet, Flow, FlowStep};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Input;
use super::emit::{label, shown};
use super::frame::last_name;
use super::functions::outermost;
use super::origins::{Origins, Part};
use super::routines::Routine;
use super::sites::INSIDE_DEPENDENCY;
use super::walk::{Linker, Node};
use crate::models::{Action, Destination, Operation};
use crate::read::mir::{Operand, Rvalue, Statement};
use crate::term::Item;

/// The types that a dependency's function may take a destination as, paths first.
const TEXTS: [&str; 8] = ["Path", "PathBuf", "str", "String", "OsStr", "OsString", "Url", "Uri"];

type Call<'t> = (Routine<'t>, &'t Statement, &'t [Operand]);

/// The calls of a body into dependencies that pass some value on as a destination: line, label, effects.
type Wrappers<'t> = FxHashMap<Routine<'t>, FxHashSet<(u32, String, EffectSet)>>;

struct Callers<'t> {
    of: FxHashMap<Routine<'t>, Vec<Call<'t>>>,
    /// The names of functions that are used as values, and so have callers that we do not know.
    handed_over: FxHashSet<&'t str>,
}

impl<'t> Linker<'_, 't> {
    /// The flows that end in each outermost body.
    pub fn flows(&self, input: &Input<'_>) -> FxHashMap<Routine<'t>, Vec<Flow>> {
        let program = self.program;
        let (mut origins, wrappers) = (Origins::new(program), self.wrappers());
        let mut callers = Callers { of: FxHashMap::default(), handed_over: FxHashSet::default() };
        let mut calls: Vec<Call<'t>> = Vec::new();
        for routine in program.workspace_routines().filter(|routine| routine.is_function()) {
            callers.handed_over.extend(routine.body.items.iter().map(|item| last_name(routine.text(*item))));
            for statement in &routine.body.code().statements {
                let Rvalue::Call(_, operands) = &statement.value else { continue };
                calls.push((routine, statement, operands));
                for callee in origins.callees(routine, statement) {
                    callers.of.entry(callee).or_default().push((routine, statement, operands));
                }
            }
        }
        let mut flows: FxHashMap<_, Vec<Flow>> = FxHashMap::default();
        for call in calls {
            let Some((effect, api, arguments)) = self.sink(call, &wrappers) else { continue };
            let parts = arguments.iter().flat_map(|argument| origins.of(call.0, argument, &[]).parameters).collect();
            let Some(chain) = self.chosen(parts, call, &callers, &mut origins) else { continue };
            let step = |(part, (routine, statement, _)): (Part<'t>, Call<'t>)| {
                let at = routine.spot(statement.span);
                let file = shown(&program.units[at.unit].facts.invocation.directory.join(at.file), input);
                let function = self.functions.of_routine(part.routine).map(|at| self.functions.all[at].name.clone());
                let name = part.routine.body.code().locals.get(part.local as usize).map(|it| part.routine.text(it.1));
                FlowStep {
                    function: function.unwrap_or_else(|| part.routine.name().into()),
                    parameter: name.filter(|name| !name.is_empty()).map_or(format!("#{}", part.local), String::from),
                    field: !part.fields.is_empty(),
                    loc: if at.line == 0 { String::new() } else { format!("{file}:{}:{}", at.line, at.column) },
                }
            };
            let steps = chain.into_iter().map(step).collect();
            flows.entry(outermost(call.0)).or_default().push(Flow { effect, api, steps });
        }
        flows
    }

    fn wrappers(&self) -> Wrappers<'t> {
        let passed = |node: &Node<'t>| {
            let sites = node.sites.iter().filter(|(site, _)| site.opaque.as_deref() == Some(INSIDE_DEPENDENCY));
            sites.map(|(site, _)| site.what.mark()).collect::<EffectSet>().bits()
        };
        let reached = self.spread(passed, |node| node.function.is_none());
        let mut wrappers = Wrappers::default();
        for (node, routine) in self.nodes.iter().filter_map(|node| Some((node, self.body_of(node)?))) {
            for link in node.links.iter().filter(|link| reached[link.to] != 0 && self.nodes[link.to].function.is_none())
            {
                let name = label(self.program, self.nodes[link.to].code);
                wrappers.entry(routine).or_default().insert((
                    link.at.line,
                    name,
                    EffectSet::from_bits(reached[link.to]),
                ));
            }
        }
        wrappers
    }

    /// The effect and name of a call that takes a destination, and the arguments that give it.
    fn sink(&self, call: Call<'t>, wrappers: &Wrappers<'t>) -> Option<(Effect, String, Vec<&'t Operand>)> {
        let (program, (routine, statement, operands)) = (self.program, call);
        let Rvalue::Call(Operand::Item(callee), _) = statement.value else { return None };
        let path = program.item(routine, callee);
        if let Some(modelled) = program.modelled(path) {
            for action in program.actions(modelled) {
                if let Action::Performs(Operation { effect, destination: Destination::Arguments(at), .. }) = action {
                    return Some((
                        *effect,
                        modelled.api.into(),
                        at.iter().filter_map(|at| operands.get(*at)).collect(),
                    ));
                }
            }
        }
        let item = Item::innermost(path)?;
        // A program's arguments are no destination to a policy, but they are part of its command line.
        if matches!(item.name.trim_start_matches("try_"), "arg" | "args" | "raw_arg") && operands.len() == 2 {
            let api = program.label(path);
            let builder = api.strip_suffix(item.name)?;
            let runs = |(_, name, effects): &(u32, String, EffectSet)| {
                name.starts_with(builder) && effects.contains(Effect::Exec)
            };
            if builder.ends_with("process::Command::") || wrappers.values().flatten().any(runs) {
                return Some((Effect::Exec, api, vec![&operands[1]]));
            }
        }
        let lines = statement.span.start.0..=statement.span.end.0;
        let wrapped = wrappers
            .get(routine)?
            .iter()
            .filter(|(line, name, _)| lines.contains(line) && last_name(name) == item.name);
        let (_, name, effects) = wrapped.min()?;
        let effect = effects.effects().next()?;
        // Text is a path only to a function that takes anything like one; to others it is a name or contents.
        let types = if effect == Effect::Fs && item.arguments.is_empty() { &TEXTS[..2] } else { &TEXTS };
        let is_text = |operand: &&Operand| program.operand_type(routine, operand).any(|ty| types.contains(&ty.last()));
        Some((effect, name.clone(), operands.iter().filter(is_text).collect()))
    }

    /// The shortest chain of calls by which something other than a constant reaches one of `parts`,
    /// outermost first.
    fn chosen(
        &self,
        parts: Vec<Part<'t>>,
        sink: Call<'t>,
        callers: &Callers<'t>,
        origins: &mut Origins<'_, 't>,
    ) -> Option<Vec<(Part<'t>, Call<'t>)>> {
        let mut seen: FxHashSet<_> = parts.iter().cloned().collect();
        let mut chains: VecDeque<_> = parts.into_iter().map(|part| vec![(part, sink)]).collect();
        while let Some(chain) = chains.pop_front() {
            let Part { routine, local, fields } = &chain[0].0;
            let is_open = self.program.is_exported(routine) || callers.handed_over.contains(routine.name());
            let Some(calls) = callers.of.get(routine).filter(|_| !is_open) else { return Some(chain) };
            for &call in calls {
                let Some(argument) = call.2.get(*local as usize - 1) else { continue };
                let found = origins.of(call.0, argument, fields);
                if found.at_run_time {
                    return Some(chain);
                }
                let new = found.parameters.into_iter().filter(|part| seen.insert(part.clone()));
                chains.extend(new.map(|part| [&[(part, call)], &chain[..]].concat()));
            }
        }
        None
    }
}
