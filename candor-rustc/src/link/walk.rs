//! The graph under construction, and the loop that fills it in.
//!
//! A node is a piece of code in a context: what is known, at one call, of the values that it gets.
//! That is how `read_file("/a")` comes to have its own path, and `row(&mut vec)` to stay pure.

use candor_core::{EdgeKind, Site};
use rustc_hash::FxHashMap;

use super::candidates::Candidates;
use super::frame::Frame;
use super::functions::Functions;
use super::program::{Def, Home, Program};
use super::routines::Routine;
use super::rows::Modelled;
use super::values::Value;
use crate::term::Term;

/// One piece of code gets at most this many contexts. Further calls share the one that knows nothing.
const MAX_CONTEXTS: u32 = 2000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Code<'t> {
    Compiled(Def<'t>),
    /// A modelled instance, searched only for the code that came in through its type arguments.
    Muted(Def<'t>),
    Generic(Routine<'t>),
    /// Dropping a value of this type, where there is no IR for that. The unit is the one that names it.
    Drop(Term<'t>, usize),
    /// A function with nothing behind it, kept so that its callers can be asked for.
    Leaf(&'t str),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Context<'t> {
    /// Whose code an instance counts as, if its type arguments hold a `dyn` or a function pointer.
    pub owner: Home,
    /// The `dyn` values that such an instance was given, if they are known.
    pub supply: Value<'t>,
    /// The handles that an external function was given, if they are known.
    pub handles: Value<'t>,
    /// Closures and futures that a caller made and paid for, by id, with what they capture.
    pub made: &'t [(u64, Value<'t>)],
    /// A workspace function's arguments.
    pub arguments: &'t [Value<'t>],
    /// Values of the type parameters of a body read from MIR.
    pub bindings: &'t [(Term<'t>, Term<'t>)],
    /// Whether the body's instances are in the same row, so that only what they cannot show is wanted.
    pub beside_instances: bool,
    /// Whether a database driver is the caller. Its sockets are part of `Db`, through TLS too.
    pub for_database: bool,
}

/// A line of source. A relative path starts where the unit was compiled.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Spot<'t> {
    pub unit: usize,
    pub file: &'t str,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Link<'t> {
    pub to: usize,
    pub kind: EdgeKind,
    pub at: Spot<'t>,
    pub repeats: bool,
}

pub struct Node<'t> {
    pub code: Code<'t>,
    pub context: Context<'t>,
    /// The reported function that it is part of.
    pub function: Option<usize>,
    pub links: Vec<Link<'t>>,
    pub sites: Vec<(Site, Spot<'t>)>,
}

/// An `Unknown` that depends on effects, and so is decided once the walk is over.
pub struct Doubt<'t> {
    pub node: usize,
    pub site: (Site, Spot<'t>),
    pub when: Condition<'t>,
}

pub enum Condition<'t> {
    /// Any of these functions has a known effect that the node does not.
    Lacks(Vec<Routine<'t>>),
    /// Any of these nodes has an effect.
    Impure(Vec<usize>),
    /// This dependency does I/O of its own.
    DoesIo(usize),
}

pub struct Linker<'p, 't> {
    pub program: &'p Program<'t>,
    pub nodes: Vec<Node<'t>>,
    known: FxHashMap<(Code<'t>, Context<'t>), usize>,
    /// How many nodes each piece of code has.
    contexts: FxHashMap<Code<'t>, u32>,
    /// Nodes before this one have been expanded.
    expanded: usize,
    pub functions: Functions<'t>,
    pub candidates: Candidates<'p, 't>,
    pub doubts: Vec<Doubt<'t>>,
    /// The name of each function that is linked to as a leaf.
    pub labels: FxHashMap<u64, &'t str>,
    pub used_rows: Vec<bool>,
    pub unmuted: bool,
    /// The steps that are under way within one node.
    active: Vec<u64>,
}

impl<'p, 't> Linker<'p, 't> {
    pub fn new(program: &'p Program<'t>, unmuted: bool) -> Self {
        Self {
            program,
            nodes: Vec::new(),
            known: FxHashMap::default(),
            contexts: FxHashMap::default(),
            expanded: 0,
            functions: Functions::new(program),
            candidates: Candidates::new(program),
            doubts: Vec::new(),
            labels: FxHashMap::default(),
            used_rows: vec![false; program.models.rows.len()],
            unmuted,
            active: Vec::new(),
        }
    }

    pub fn node(&mut self, code: Code<'t>, context: Context<'t>) -> usize {
        if let Some(node) = self.known.get(&(code, context)) {
            return *node;
        }
        let count = self.contexts.entry(code).or_default();
        let bare = Context { owner: context.owner, for_database: context.for_database, ..Context::default() };
        if *count >= MAX_CONTEXTS && context != bare && !super::frame::is_supplied(&context) {
            return self.node(code, bare);
        }
        *count += 1;
        let function = match code {
            Code::Compiled(def) => self.functions.of_def(self.program, def),
            Code::Generic(routine) if routine.is_function() => self.functions.of_routine(routine),
            _ => None,
        };
        self.known.insert((code, context), self.nodes.len());
        self.nodes.push(Node { code, context, function, links: Vec::new(), sites: Vec::new() });
        self.nodes.len() - 1
    }

    /// Takes a step unless it is already under way. A wrapper's method can lead back to itself.
    pub fn once<T>(&mut self, key: u64, step: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.active.contains(&key) {
            return None;
        }
        self.active.push(key);
        let result = step(self);
        self.active.pop();
        Some(result)
    }

    pub fn has_node(&self, code: Code<'t>) -> bool {
        self.contexts.contains_key(&code)
    }

    /// Expands every node that has not been, and those that they lead to.
    pub fn drain(&mut self) {
        while let Some(&Node { code, context, .. }) = self.nodes.get(self.expanded) {
            let mut frame =
                Frame::new(self.program, self.expanded, code, context, self.nodes[self.expanded].function.is_some());
            self.expanded += 1;
            match code {
                Code::Compiled(def) => self.expand_compiled(&mut frame, def),
                Code::Muted(def) => self.expand_muted(&frame, def),
                Code::Generic(routine) => self.expand_generic(&frame, routine),
                Code::Drop(ty, _) => self.expand_drop(&frame, ty),
                Code::Leaf(_) => {}
            }
        }
    }

    pub fn modelled(&mut self, path: Term<'t>) -> Option<Modelled<'t>> {
        self.note_used(self.program.modelled(path))
    }

    pub fn note_used(&mut self, modelled: Option<Modelled<'t>>) -> Option<Modelled<'t>> {
        modelled.into_iter().flat_map(|modelled| modelled.rows).for_each(|row| self.used_rows[*row] = true);
        modelled
    }
}
