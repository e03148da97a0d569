//! What one row says.

use std::sync::Arc;

use candor_core::{Access, Effect};

/// A row of a file, for one of the names that its braces stand for.
#[derive(Clone, Debug)]
pub struct Row {
    pub action: Action,
    pub name: String,
    pub file: Arc<str>,
    pub line: usize,
    pub users: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Performs(Operation),
    /// Has no effect of its own. Code that comes in through its type arguments is still followed.
    Mute,
    /// Muted, and what it calls through a function pointer was charged where that was made.
    Lazy,
    /// Muted, and hands work to whoever holds the other end.
    Send,
    /// An exception to a broader row: the body is read like any other.
    Read,
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Operation {
    pub effect: Effect,
    pub access: Option<Access>,
    pub destination: Destination,
    /// It only names the destination, for a later call on its result to use.
    pub builds: bool,
    /// It stands for a call to any value of a `dyn` type, so code that only stores such a value is not charged.
    pub dispatches: bool,
    /// Whether it reads or writes depends on the `OpenOptions` that it is called on.
    pub by_options: bool,
    /// It reads or writes as its handle was opened. If that is not known, it may do either.
    pub as_opened: bool,
    /// The argument that is an address family: `Ipc` for a Unix one, `Net` for another, and both if
    /// it cannot be told.
    pub family: Option<usize>,
    /// The arguments that are descriptors, whose kinds decide the effects in place of the row.
    pub descriptors: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Destination {
    /// It has one, which we cannot name.
    Opaque,
    /// None applies.
    Nowhere,
    /// A store without tables, which counts as one table of this name.
    Store(String),
    /// Named by these arguments, counted from 0 with `self`.
    Arguments(Vec<usize>),
    /// That of the handle or builder that is its first argument.
    Handle,
    /// This argument is added to the text of the builder that it is called on. It may be a closure that adds more.
    Piece(usize),
    /// This argument goes between later pieces.
    Separator(usize),
    /// The text that its first argument, a builder, was given in pieces.
    Pieces,
    /// The tables in its types, and in those of the calls that built these arguments.
    Types(Vec<usize>),
}

impl Operation {
    /// Whether it takes connections from peers that nobody can name.
    pub fn listens(&self) -> bool {
        self.access == Some(Access::In) && self.destination == Destination::Opaque
    }
}
