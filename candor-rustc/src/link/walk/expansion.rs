//! What expanding one node gives, and the steps on the way there.

use candor_core::EdgeKind;

use crate::link::dispatch::{Erasure, Indirect};
use crate::link::generic::Need;
use crate::link::graph::{Condition, Edge, InstanceKey, Site, Via};
use crate::link::ids::{Location, RowId};
use crate::link::index::{Body, Sym};
use crate::read::mir::Statement;
use crate::term::Term;

#[derive(Default)]
pub struct Expansion<'t> {
    pub edges: Vec<Edge<'t, InstanceKey<'t>>>,
    pub sites: Vec<Site<'t>>,
    pub conditional: Vec<(Site<'t>, Condition<InstanceKey<'t>>)>,
    /// The `dyn` values and function pointers that it makes, if it has no IR to show them.
    pub erasures: Vec<Erasure<'t>>,
    /// Nodes that are wanted for their own functions' sake, although it does not reach them.
    pub roots: Vec<InstanceKey<'t>>,
    /// The names that it looked erasures up by. It is expanded again when more are found under one.
    pub reads: Vec<&'t str>,
    /// The model rows that matched.
    pub rows: Vec<RowId>,
}

/// Something that a node does, which has yet to be turned into edges and sites.
#[derive(Clone)]
pub enum Step<'t> {
    /// Calls what a symbol names.
    Symbol(Sym<'t>),
    /// Calls a function, given its canonical path.
    Call(Term<'t>),
    /// Reads a constant or static.
    Constant(Term<'t>),
    Drop(Term<'t>),
    Indirect(Indirect<'t>),
    /// Calls any instance of a body of the workspace.
    AnyInstance(Body<'t>),
    /// Makes a closure or async body that has no IR.
    MakeClosure(Body<'t>),
    Need(Need<'t>),
}

/// One call, or one handing over of code.
#[derive(Clone, Copy)]
pub struct CallSite<'t> {
    pub kind: EdgeKind,
    pub via: Via,
    pub at: Location<'t>,
    pub arguments: Arguments<'t>,
}

/// How to find the arguments at a [`CallSite`].
#[derive(Clone, Copy)]
pub enum Arguments<'t> {
    Unknown,
    Of(&'t Statement),
    /// Among the body's calls to a function of this name. IR does not say which statement it was.
    OfCallTo(&'t str),
    OfDrop,
    /// The parameters of the body itself, which has a row.
    Own,
    OfPointerCall,
}

impl<'t> CallSite<'t> {
    /// A handing over with no call behind it.
    pub fn hand_over(at: Location<'t>) -> Self {
        Self { kind: EdgeKind::HandOver, via: Via::Plain, at, arguments: Arguments::Unknown }
    }

    pub fn call(at: Location<'t>) -> Self {
        Self::hand_over(at).as_kind(EdgeKind::Call)
    }

    pub fn as_kind(self, kind: EdgeKind) -> Self {
        Self { kind, ..self }
    }

    pub fn via(self, via: Via) -> Self {
        Self { via, ..self }
    }

    pub fn with(self, arguments: Arguments<'t>) -> Self {
        Self { arguments, ..self }
    }

    /// The same place, for something that is called from inside the callee and so has other arguments.
    pub fn within(self) -> Self {
        self.with(Arguments::Unknown)
    }
}
