//! One of the two states that are compared, with what has been worked out about it.

use std::borrow::Cow;
use std::cell::OnceCell;

use rustc_hash::FxHashSet;

use crate::analysis::{Conducts, Details, flags};
use crate::graph::{EdgeRecord, Lists};
use crate::report::Conduct;
use crate::{Analysis, Binding, EdgeKind, FunctionRef};

pub(crate) struct Side<'a> {
    pub(crate) analysis: &'a Analysis,
    pub(crate) details: Details<'a>,
    conducts: Conducts<'a>,
    callers: OnceCell<Lists<u32>>,
}

impl<'a> Side<'a> {
    pub(super) fn new(analysis: &'a Analysis) -> Side<'a> {
        Side { analysis, details: Details::new(analysis), conducts: Conducts::new(analysis), callers: OnceCell::new() }
    }

    pub(super) fn impure(&self) -> impl Iterator<Item = FunctionRef<'a>> + use<'a> {
        self.analysis.functions().filter(|function| !function.is_pure())
    }

    pub(super) fn conduct(&self, function: FunctionRef<'a>) -> Cow<'a, Conduct> {
        self.conducts.of(function, &self.details)
    }

    /// Whether on this side the type of a method, from either side, leaves every method to the trait.
    pub(super) fn has_empty_impl(&self, method: FunctionRef<'a>) -> bool {
        if method.implements().is_empty() {
            return false;
        }
        let header = method.impl_header();
        self.analysis.graph.packages.iter().any(|package| package.empty_impls.contains(&header))
    }

    /// Its callees that are not pure.
    pub(super) fn callees(&self, function: FunctionRef<'a>) -> Vec<FunctionRef<'a>> {
        let all = self.details.callees(function).into_iter().map(|id| self.analysis.at(id));
        all.filter(|callee| !callee.is_pure()).collect()
    }

    /// The same, less those that are only handed to it, whole or as one of their closures.
    pub(super) fn chosen_callees(&self, function: FunctionRef<'a>, conduct: &Conduct) -> Vec<FunctionRef<'a>> {
        let is_handed = |callee: &FunctionRef<'a>| {
            conduct.own.is_some() && conduct.indirect.contains(callee.name()) && callee.implements().is_empty()
        };
        self.callees(function).into_iter().filter(|callee| !is_handed(callee)).collect()
    }

    /// The same, less those that it reaches through a port.
    pub(super) fn named_callees(&self, function: FunctionRef<'a>) -> Vec<FunctionRef<'a>> {
        let conduct = self.conduct(function);
        let mut callees = self.chosen_callees(function, &conduct);
        callees.retain(|callee| !conduct.ports.contains(callee.name()));
        callees
    }

    /// Its callees, less the adapters that it calls only through a field of what it is handed.
    pub(super) fn callees_but_held_ports(&self, function: FunctionRef<'a>) -> Vec<FunctionRef<'a>> {
        let graph = &self.analysis.graph;
        let is_held = |edge: &EdgeRecord| edge.kind() == EdgeKind::Dispatch && edge.binding() == Binding::Joint;
        let edges = function.nodes().flat_map(|node| graph.edges_of(node));
        let others = edges.filter(|&(edge, _)| !is_held(&graph.edges[edge as usize]));
        let called: FxHashSet<u32> = others.flat_map(|(_, to)| self.details.entered_at(to)).collect();
        self.callees(function).into_iter().filter(|callee| called.contains(&callee.id)).collect()
    }

    /// These functions, and all that `next` leads to from them.
    pub(super) fn below(
        &self,
        mut found: Vec<FunctionRef<'a>>,
        next: impl Fn(FunctionRef<'a>) -> Vec<FunctionRef<'a>>,
    ) -> Vec<FunctionRef<'a>> {
        let mut seen = flags(self.analysis.graph.functions.len(), found.iter().map(|function| function.id));
        let mut done = 0;
        while let Some(&function) = found.get(done) {
            done += 1;
            found.extend(next(function).into_iter().filter(|it| !std::mem::replace(&mut seen[it.id as usize], true)));
        }
        found
    }

    /// The functions that have it among their chosen callees.
    pub(super) fn callers(&self, function: FunctionRef<'a>) -> impl Iterator<Item = FunctionRef<'a>> {
        let callers = self.callers.get_or_init(|| {
            let mut calls = Vec::new();
            for caller in self.impure() {
                calls.extend(self.chosen_callees(caller, &self.conduct(caller)).iter().map(|to| (to.id, caller.id)));
            }
            Lists::group(self.analysis.graph.functions.len(), calls.iter().copied())
        });
        callers.of(function.id).iter().map(|&id| self.analysis.at(id))
    }
}

/// How many places in a function call `callee`, which is among its callees.
pub(super) fn call_count(caller: &Conduct, callee: FunctionRef<'_>) -> u32 {
    caller.repeated.get(callee.name()).copied().unwrap_or(1)
}
