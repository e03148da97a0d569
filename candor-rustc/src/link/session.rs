//! The index, with the tools that answer questions about it.

use std::cell::OnceCell;

use super::dispatch::Dispatcher;
use super::functions::Functions;
use super::generic::Solver;
use super::graph::Code;
use super::ids::FunctionId;
use super::index::{
    Bodies, CrateScopes, Crates, Definitions, Exports, Impls, Index, Instances, Lower, Names, Sight, Sym, View, Vtables,
};
use super::input::Input;
use super::label::{Quiet, Rows};
use super::values::{Dataflow, Demand, Schema};
use crate::term::Terms;

/// Each part only remembers what it has worked out, so no answer depends on what was asked before.
#[derive(Clone, Copy)]
pub struct Session<'t> {
    pub index: Index<'t>,
    pub rows: &'t Rows<'t>,
    pub functions: &'t Functions<'t>,
    pub dispatcher: &'t Dispatcher<'t>,
    /// For bodies without IR.
    pub solver: &'t Solver<'t>,
    pub generic_dataflow: &'t Dataflow<'t>,
    /// For the MIR beside an instance's IR. It never needs a dependency's items.
    pub dataflow: &'t Dataflow<'t>,
    pub demand: &'t Demand<'t>,
    quiet: &'t Quiet<'t>,
    schema: &'t OnceCell<Schema<'t>>,
}

/// Does some work in a session. Its parts borrow from one another, so it cannot be returned.
pub fn with_session<R>(input: &Input<'_>, work: impl FnOnce(Session<'_>) -> R) -> R {
    let span = tracing::info_span!("index").entered();
    let bump = bumpalo::Bump::new();
    let terms = &Terms::new(&bump);
    let crates = &Crates::new(terms, input.units);
    let (definitions, bodies, scopes) = (&Definitions::new(crates), &Bodies::new(crates), &CrateScopes::new(crates));
    let names = [Sight::Workspace, Sight::Everything].map(|sight| Names::new(crates, scopes, sight));
    let lower = names.each_ref().map(Lower::new);
    let impls = [0, 1].map(|at| Impls::new(&names[at], &lower[at]));
    let [workspace, everything] = &[0, 1].map(|at| View::new(&names[at], &lower[at], &impls[at], bodies));
    let (instances, vtables) = (&Instances::new(workspace, definitions), &Vtables::new(workspace, definitions));
    let (setting, exports) = (input.setting, &Exports::new(workspace, &input.setting.closed));
    let index =
        Index { setting, terms, crates, definitions, bodies, workspace, everything, instances, vtables, exports };

    let (rows, functions) = (&Rows::new(index), &Functions::new(index));
    let (near, solver) = (&Solver::new(workspace), &Solver::new(everything));
    let (dataflow, generic_dataflow) = (&Dataflow::new(near, rows), &Dataflow::new(solver, rows));
    let (dispatcher, demand, quiet) =
        (&Dispatcher::new(index, rows, near, solver), &Demand::new(index, rows), &Quiet::new(index, rows));
    let schema = &OnceCell::new();
    drop(span);
    work(Session { index, rows, functions, dispatcher, solver, generic_dataflow, dataflow, demand, quiet, schema })
}

impl<'t> Session<'t> {
    /// The reported function that a piece of code is part of.
    pub fn function_of(&self, code: Code<'t>) -> Option<FunctionId> {
        match code {
            Code::Compiled(def) => self.functions.of_def(def),
            Code::Body(body) if body.is_function() => self.functions.of_body(body),
            _ => None,
        }
    }

    pub fn schema(&self) -> &'t Schema<'t> {
        self.schema.get_or_init(|| Schema::new(self.index.workspace, self.dataflow))
    }

    /// Whether an instance can be left out of the graph, as it leads to nothing.
    pub fn skips(&self, sym: Sym<'t>) -> bool {
        let setting = self.index.setting;
        !setting.unmuted && !setting.details.instances && self.quiet.has(sym)
    }
}
