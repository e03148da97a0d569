//! One node while it is being expanded: whose code it is, and what its calls pass on.

use std::cell::OnceCell;

use candor_core::EdgeKind;
use rustc_hash::FxHashMap;

use super::flow::Flow;
use super::program::{Def, Home, Program};
use super::routines::Routine;
use super::traits;
use super::values::{Atom, OPAQUE, Value};
use super::walk::{Code, Context, Spot};
use crate::read::mir::{self, Operand, Rvalue, Statement};
use crate::term::{Bindings, Kind, Term, holds};

/// Under these names a drop and a call through a pointer are looked up among a body's calls.
pub const DROP: &str = "<drop>";
pub const POINTER: &str = "<pointer>";

pub struct Frame<'p, 't> {
    pub node: usize,
    pub context: Context<'t>,
    /// The unit that holds the code, from which names are resolved.
    pub unit: usize,
    /// Whose source it is.
    pub home: Home,
    /// The instance's path, if it has IR.
    pub path: Option<Term<'t>>,
    /// Its body, if that is the workspace's or has no IR.
    pub flow: Option<Flow<'p, 't>>,
    pub bindings: Bindings<'t>,
    /// The context's closures and futures, and those made here.
    pub made: Vec<(u64, Value<'t>)>,
    calls: OnceCell<FxHashMap<&'t str, Vec<&'t Statement>>>,
}

/// One call, or one handing over of code.
#[derive(Clone, Copy)]
pub struct Use<'t> {
    pub kind: EdgeKind,
    pub at: Spot<'t>,
    pub source: Source<'t>,
}

/// How to find the arguments of a [`Use`].
#[derive(Clone, Copy)]
pub enum Source<'t> {
    /// They cannot be known.
    None,
    Statement(&'t Statement),
    /// Among the body's calls to a function of this name. IR does not say which statement it was.
    Named(&'t str),
}

impl<'t> Use<'t> {
    pub fn as_kind(self, kind: EdgeKind) -> Self {
        Self { kind, ..self }
    }

    /// The same place, for something that is called from inside the callee and so has other arguments.
    pub fn within(self) -> Self {
        Self { source: Source::None, ..self }
    }
}

pub fn is_supplied(context: &Context<'_>) -> bool {
    let values = context
        .arguments
        .iter()
        .copied()
        .chain([context.supply])
        .chain(context.made.iter().map(|(_, captures)| *captures));
    values.into_iter().any(super::values::is_supplied)
}

impl<'p, 't> Frame<'p, 't> {
    pub fn new(program: &'p Program<'t>, node: usize, code: Code<'t>, context: Context<'t>, reported: bool) -> Self {
        let (unit, path, routine) = match code {
            Code::Compiled(def) | Code::Muted(def) => {
                (def.unit, program.path(def.sym()), reported.then(|| program.routine(def)).flatten())
            }
            Code::Generic(routine) => (routine.unit, None, Some(routine)),
            Code::Drop(_, unit) => (unit, None, None),
            Code::Leaf(_) => (0, None, None),
        };
        let home = match (code, path) {
            (Code::Drop(ty, _), _) => program.home(ty),
            // Drop glue counts as the code of whoever defined the type.
            (_, Some(path)) => program.home(traits::dropped(path).unwrap_or(path)),
            _ => program.home_of_unit(unit),
        };
        Self {
            node,
            context,
            unit,
            home,
            path,
            flow: routine.map(|routine| Flow::new(program, routine, context.arguments)),
            bindings: Bindings(context.bindings.to_vec()),
            made: context.made.to_vec(),
            calls: OnceCell::new(),
        }
    }

    pub fn routine(&self) -> Option<Routine<'t>> {
        self.flow.as_ref().map(|flow| flow.routine)
    }

    /// The id that this instance's closures know it by. An async closure's body has one more argument.
    pub fn maker(&self, def: Def<'t>) -> u64 {
        self.path.map(|path| path.base()).filter(|path| path.kind == Kind::Closure).map_or(def.sym().id, |path| path.id)
    }

    /// An async function's body runs once for each call, unlike a closure that is handed on.
    pub fn edge_to_closures(&self, program: &Program<'t>) -> EdgeKind {
        let result = self.routine().and_then(|routine| program.signature(routine).next());
        if result.is_some_and(|result| result.kind == Kind::Future) { EdgeKind::Call } else { EdgeKind::HandOver }
    }

    /// Whose code this counts as when it uses a value of this `dyn` or function pointer type.
    pub fn owner_of(&self, ty: Term<'t>) -> Home {
        let came_in = self.home != Home::Workspace && self.path.is_some_and(|path| path.any(|part| part == ty));
        if came_in || self.home == Home::Sysroot { self.context.owner } else { self.home }
    }

    /// The statements that a use can be. Where the position does not single one out, all that fit.
    pub fn statements(&self, used: Use<'t>) -> Vec<&'t Statement> {
        match (used.source, &self.flow) {
            (Source::Statement(statement), _) => vec![statement],
            (Source::Named(name), Some(flow)) => {
                self.nearest(used.at, self.calls(flow).get(name).map_or(&[], Vec::as_slice))
            }
            _ => Vec::new(),
        }
    }

    pub fn nearest(&self, at: Spot<'t>, among: &[&'t Statement]) -> Vec<&'t Statement> {
        let (Some(routine), [_, _, ..]) = (self.routine(), among) else { return among.to_vec() };
        let around = |statement: &&Statement| {
            statement.span.contains(at.line, at.column) && at.file.ends_with(routine.text(statement.span.file))
        };
        // Calls in a chain all start where the chain does, so the innermost is the one.
        let innermost = among
            .iter()
            .copied()
            .filter(around)
            .map(|statement| statement.span)
            .min_by_key(|span| (span.end, std::cmp::Reverse(span.start)));
        among.iter().copied().filter(|statement| innermost.is_none_or(|span| statement.span == span)).collect()
    }

    fn calls(&self, flow: &Flow<'p, 't>) -> &FxHashMap<&'t str, Vec<&'t Statement>> {
        self.calls.get_or_init(|| {
            let mut calls: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for statement in flow.statements() {
                let name = match &statement.value {
                    Rvalue::Call(Operand::Item(path), _) => last_name(flow.routine.text(*path)),
                    Rvalue::Call(..) => POINTER,
                    Rvalue::Drop => DROP,
                    _ => continue,
                };
                calls.entry(name).or_default().push(statement);
            }
            calls
        })
    }

    /// Whether a use can happen more than once in a call.
    pub fn repeats(&self, used: Use<'t>) -> bool {
        let Some(flow) = self.flow.as_ref().filter(|flow| flow.routine.body.has_loop) else { return false };
        let found = self.statements(used);
        let at_same_place = |statement: &Statement| {
            statement.in_loop
                && (statement.span.contains(used.at.line, used.at.column)
                    || statement.span.file != flow.routine.body.span.file)
        };
        if found.is_empty() {
            flow.statements().iter().any(at_same_place)
        } else {
            found.iter().any(|statement| statement.in_loop)
        }
    }

    /// The type and value of each argument, or nothing if the statement cannot be found.
    pub fn arguments(&self, used: Use<'t>, wanted: impl Fn(Term<'t>) -> bool) -> Option<Vec<(Term<'t>, Value<'t>)>> {
        let flow = self.flow.as_ref()?;
        let (program, routine) = (flow.program, flow.routine);
        let of = |statement: &'t Statement| -> Vec<_> {
            let lazily = |ty, value: &dyn Fn() -> Value<'t>| (ty, if wanted(ty) { value() } else { OPAQUE });
            match &statement.value {
                Rvalue::Call(_, operands) => operands
                    .iter()
                    .map(|operand| lazily(program.operand_type(routine, operand), &|| flow.settled(operand)))
                    .collect(),
                _ => vec![lazily(program.place_type(routine, &statement.into), &|| flow.place(&statement.into))],
            }
        };
        let mut all = self.statements(used).into_iter().map(of);
        let first = all.next()?;
        all.try_fold(first, |known, more| {
            let merge = |((ty, a), (other, b)): (&(Term<'t>, Value<'t>), &(Term<'t>, Value<'t>))| match (
                wanted(ty),
                wanted(other),
            ) {
                (true, false) => (*ty, *a),
                (false, true) => (*other, *b),
                _ => (*ty, program.terms.either([*a, *b])),
            };
            (known.len() == more.len()).then(|| known.iter().zip(&more).map(merge).collect())
        })
    }

    /// The closures and futures in `path` that were paid for where they were made.
    pub fn made_in(&self, program: &Program<'t>, path: Term<'t>) -> &'t [(u64, Value<'t>)] {
        if self.made.is_empty() {
            return &[];
        }
        let closures = path.find(holds::CLOSURE, |part| part.kind == Kind::Closure);
        program.terms.list(
            &self
                .made
                .iter()
                .copied()
                .filter(|(id, _)| closures.iter().any(|closure| closure.id == *id))
                .collect::<Vec<_>>(),
        )
    }

    /// The context for an instance outside the workspace.
    pub fn external(&self, program: &Program<'t>, path: Term<'t>, used: Use<'t>) -> Context<'t> {
        let mut context = Context {
            made: self.made_in(program, path),
            for_database: self.context.for_database,
            ..Context::default()
        };
        if let Some(ty) = path.indirect_types().first() {
            context.owner = self.owner_of(ty);
            context.supply = if self.flow.is_some() { self.supply(program, used) } else { self.context.supply };
        }
        let has_handles =
            if self.flow.is_some() { self.flow_has_handles(program) } else { !self.context.handles.is_empty() };
        if has_handles && path.holds(holds::ARGUMENTS) && program.names_handle(path) {
            context.handles = if self.flow.is_some() { self.handles(program, used) } else { self.context.handles };
        }
        context
    }

    fn flow_has_handles(&self, program: &Program<'t>) -> bool {
        !self.context.arguments.is_empty() || self.routine().is_some_and(|routine| program.uses_values(routine))
    }

    /// The `dyn` values that a call passes, if every one is known.
    pub fn supply(&self, program: &Program<'t>, used: Use<'t>) -> Value<'t> {
        let arguments = self.arguments(used, |ty| ty.holds(holds::INDIRECT | holds::PARAM)).unwrap_or_default();
        let carriers = arguments.iter().filter(|(ty, _)| ty.holds(holds::INDIRECT | holds::PARAM));
        let value = program.terms.either(carriers.map(|(_, value)| flattened(program, value)));
        // A closure can bring in values of its own.
        let complete = value.iter().all(|atom| matches!(atom, Atom::Made(..) | Atom::Supplied | Atom::Handle(..)))
            && !arguments.iter().any(|(ty, _)| ty.holds(holds::CLOSURE));
        if complete {
            value
        } else {
            program.terms.value(
                value.iter().copied().filter(|atom| *atom == Atom::Supplied).flat_map(|atom| [atom, Atom::Opaque("")]),
            )
        }
    }

    /// The handles that a call passes, if any is known.
    pub fn handles(&self, program: &Program<'t>, used: Use<'t>) -> Value<'t> {
        let arguments = self.arguments(used, |ty| program.may_hold_handle(ty)).unwrap_or_default();
        let carriers = arguments.iter().filter(|(ty, _)| program.may_hold_handle(ty));
        program
            .terms
            .essence(program.terms.either(carriers.map(|(_, value)| *value)), &Atom::is_handle)
            .unwrap_or_default()
    }
}

/// The elements of a list in place of the list.
fn flattened<'t>(program: &Program<'t>, value: Value<'t>) -> Value<'t> {
    program.terms.either(
        value.iter().flat_map(|atom| {
            if let Atom::List(parts) = atom { parts.to_vec() } else { vec![std::slice::from_ref(atom)] }
        }),
    )
}

/// The function's own name in a printed path.
pub fn last_name(path: &str) -> &str {
    // Only generic arguments at the end call for reading the whole path.
    let name = &path[path.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len()..];
    if !name.is_empty() && path[..path.len() - name.len()].ends_with("::") {
        return name;
    }
    mir::segments(path).filter(|segment| !segment.starts_with('<')).last().unwrap_or_default()
}
