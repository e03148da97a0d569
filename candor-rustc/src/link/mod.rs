//! Links the facts of every crate into one call graph.
//!
//! The walk starts at the workspace's functions and visits only what they reach. A function with IR
//! is read from that ([`compiled`]); one that was never instantiated, from its MIR ([`generic`]).

mod annotated;
mod calls;
mod candidates;
mod capabilities;
mod carried;
mod compiled;
mod declare;
mod declared;
mod dispatch;
mod drops;
mod emit;
mod escape;
mod flow;
mod frame;
mod functions;
mod generic;
mod macros;
mod muted;
mod origins;
mod program;
mod quiet;
mod reexports;
mod resolve;
mod results;
mod risk;
mod roots;
mod routines;
mod rows;
mod settle;
mod sites;
mod standard;
mod traits;
mod values;
mod walk;

use std::cell::OnceCell;
use std::path::Path;

use candor_core::{Build, CallGraph, FunctionId, Package};

use crate::error::Error;
use crate::models::Models;
use crate::read::mir;
use crate::unit::Unit;

/// The linker recurses over types and values, to depths that it bounds but that need room.
pub const STACK_SIZE: usize = 256 << 20;

pub struct Input<'a> {
    pub units: &'a [Unit],
    pub packages: &'a [Package],
    pub build: &'a Build,
    pub root: &'a Path,
    pub models: &'a Models,
    /// Gets a dependency's MIR.
    pub mir_of: &'a (dyn Fn(&Unit) -> Result<mir::Crate, Error> + Sync),
    /// Reads muted functions like any other, to check that muting hides only plumbing.
    pub unmuted: bool,
    pub details: crate::Details,
    /// Takes no trait to be inert.
    pub paranoid: bool,
    /// Whether to read `candor:` comments. A stranger's could vouch for anything.
    pub annotations: bool,
}

pub struct Linked {
    pub graph: CallGraph,
    /// For each model row, whether it matched a function.
    pub used_rows: Vec<bool>,
    pub warnings: Vec<String>,
    /// The functions that code outside the packages can call: a user's, the compiler or the runtime.
    pub public: Vec<FunctionId>,
}

pub fn link(input: &Input<'_>) -> Result<Linked, Error> {
    let run = || {
        let bump = bumpalo::Bump::new();
        let fetched: Vec<_> = input.units.iter().map(|_| OnceCell::new()).collect();
        let program = program::Program::new(input, &bump, &fetched);
        let annotated =
            if input.annotations { annotated::Annotated::read(&program, input)? } else { Default::default() };
        let mut linker = walk::Linker::new(&program, input.unmuted);
        linker.walk_workspace();
        linker.settle();
        linker.place_macros();
        match program.failure.take() {
            Some(error) => Err(error),
            None => {
                let (graph, public) = linker.emit(input, &annotated)?;
                Ok(Linked { graph, public, used_rows: linker.used_rows, warnings: annotated.warnings })
            }
        }
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, run);
        crate::error::At::at(thread, "the linker's thread")?
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
