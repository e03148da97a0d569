//! Each pass on its own, over one small crate from the real compiler.

use std::sync::LazyLock;

use candor_core::{Effect, EffectSet, Mark};

use super::dispatch::{Erasures, Indirect};
use super::generic::{Callee, Need, needs_of_drop};
use super::graph::{Code, Node};
use super::ids::{Owner, UnitId};
use super::index::Body;
use super::input::Input;
use super::project::project;
use super::reason::{Reason, Resolution};
use super::session::{Session, with_session};
use super::values::Atom;
use super::walk::walk;
use crate::models::Models;
use crate::read::with_deep_stack;
use crate::term::{Term, printed_path, printed_type};
use crate::tests::Sample;

static SAMPLE: LazyLock<Sample> = LazyLock::new(|| {
    Sample::of(
        "mod inner { pub struct Disk; pub fn shown() {} pub fn hidden() {} }
         pub use inner::{Disk, shown};
         pub struct Ram;
         trait Put { fn put(&self); }
         impl Put for Disk { fn put(&self) { let _ = std::fs::write(name(), []); } }
         impl Put for Ram { fn put(&self) {} }
         impl<P: Put> Put for Vec<P> { fn put(&self) {} }
         impl Drop for Ram { fn drop(&mut self) {} }
         fn name() -> String { format!(\"/{}\", \"a\") }
         fn boxed() -> Box<dyn Put> { Box::new(Disk) }
         pub fn puts() { boxed().put() }
         pub fn sorts(all: &mut [u8]) { all.sort() }",
    )
});

fn in_session(test: impl FnOnce(Session<'_>) + Send) {
    SAMPLE
        .with_units(&Models::new(None).unwrap(), |units, setting| {
            with_deep_stack(|| with_session(&Input { units, setting }, test)).map_err(|error| error.to_string())
        })
        .unwrap();
}

fn body<'t>(session: Session<'t>, name: &str) -> Body<'t> {
    session.index.bodies.in_workspace().find(|body| body.name() == name).unwrap()
}

fn ty<'t>(session: Session<'t>, text: &str) -> Term<'t> {
    session.index.workspace.canonical.ty(printed_type(session.index.terms, text, &|_| false), UnitId(0))
}

fn path<'t>(session: Session<'t>, text: &str) -> Term<'t> {
    session.index.workspace.canonical.value(printed_path(session.index.terms, text, &|_| false), UnitId(0))
}

#[test]
fn the_index_gives_an_item_one_path_and_knows_what_is_exported() {
    in_session(|session| {
        assert_eq!(ty(session, "alloc::vec::Vec<u8>"), ty(session, "std::vec::Vec<u8>"));
        assert_eq!(ty(session, "inner::Disk").to_string(), "known::inner::Disk");
        assert_eq!(["shown", "hidden"].map(|name| session.index.is_exported(body(session, name))), [true, false]);
    });
}

#[test]
fn a_row_is_found_by_path_and_not_by_name() {
    in_session(|session| {
        let effects = |text| session.rows.of(path(session, text)).map(|rows| rows.effects().collect::<Vec<_>>());
        assert_eq!(effects("std::fs::write"), Some(vec![Effect::Fs]));
        assert_eq!(effects("std::ptr::write"), None);
    });
}

#[test]
fn the_solver_picks_one_impl_or_says_that_it_cannot() {
    in_session(|session| {
        let resolve = |text| session.solver.resolve(path(session, text));
        let Resolution::Exact(Callee::Item { bindings, .. }) = resolve("<std::vec::Vec<Ram> as Put>::put") else {
            panic!()
        };
        assert_eq!(bindings.0.iter().map(|(_, value)| *value).collect::<Vec<_>>(), [ty(session, "Ram")]);
        assert!(matches!(resolve("<u8 as Put>::put"), Resolution::Unresolved(_)));
    });
}

#[test]
fn dropping_a_type_that_was_lost_is_unknown() {
    in_session(|session| {
        let needs = |ty| needs_of_drop(session.solver, ty, false);
        assert_eq!(needs(ty(session, "Ram")), [Need::Call(path(session, "<Ram as std::ops::Drop>::drop"))]);
        assert_eq!(needs(ty(session, "inner::Disk")), []);
        assert!(matches!(needs(session.index.terms.hole())[..], [Need::Unknown(Reason::Ambiguous(_))]));
    });
}

#[test]
fn dispatch_has_the_values_that_are_made_and_is_open_without_any() {
    in_session(|session| {
        let targets = |text| {
            let found = session.dispatcher.targets(
                Indirect::new(ty(session, text), &[]),
                Owner::Workspace,
                &Erasures::default(),
            );
            (found.known.len(), found.open)
        };
        assert_eq!([targets("dyn Put"), targets("fn(u8)")], [(1, false), (0, true)]);
    });
}

#[test]
fn a_literal_is_followed_into_a_result() {
    in_session(|session| {
        let result = session.dataflow.flow(body(session, "name"), &[]).value_of(&Default::default());
        assert!(matches!(result, [Atom::Text("/a", _)]));
    });
}

#[test]
fn the_walk_does_not_depend_on_what_was_asked_before() {
    in_session(|session| {
        let [first, again] = [walk(session).graph, walk(session).graph];
        assert_eq!(first.nodes.len(), again.nodes.len());
        assert!(
            first
                .nodes
                .iter()
                .zip(&again.nodes)
                .all(|(a, b)| a.key == b.key && a.edges == b.edges && a.sites == b.sites)
        );
        let puts = Code::Compiled(session.index.instances.of(body(session, "puts"))[0]);
        let at = first.nodes.iter().position(|node| node.key.code == puts).unwrap();
        assert_eq!(first.propagate(Node::own_effects, |_| true)[at], EffectSet::from(Mark::from(Effect::Fs)));
    });
}

#[test]
fn the_projection_lists_every_function_and_which_are_public() {
    in_session(|session| {
        let linked = project(session, walk(session)).unwrap();
        assert_eq!((linked.graph.function_count(), linked.public.len()), (10, 4));
    });
}
