//! Chooses where the walk starts, so that every workspace function ends up with a node.
//!
//! A function that only the workspace can call is judged by the calls that it really gets. Only one
//! that others can call, or that nobody does, is also judged with nothing known of its arguments.

use candor_core::supply::BEFORE_MAIN;
use rustc_hash::{FxHashMap, FxHashSet};

use super::worklist::Worklist;
use crate::link::functions::is_entry_point;
use crate::link::generic::{bindings_in, derived_impl, left_open};
use crate::link::graph::{Code, Condition, Context, Graph, InstanceKey};
use crate::link::ids::{DefKey, NodeId, Owner, UnitId};
use crate::link::index::{Body, Index, Namespace, View};
use crate::link::session::Session;
use crate::link::types::{Bindings, Openness, positional};
use crate::link::values::{SUPPLIED, UNKNOWN};
use crate::read::items::ItemKind;
use crate::read::mir::last_name;
use crate::term::{Term, holds};

pub struct Walked<'t> {
    pub graph: Graph<'t>,
    /// For each model row, whether it matched a function.
    pub used_rows: Vec<bool>,
    /// For each dependency that sends work to a task, the nodes of all its own code.
    pub senders: FxHashMap<UnitId, Vec<NodeId>>,
}

#[tracing::instrument(skip_all)]
pub fn walk(session: Session<'_>) -> Walked<'_> {
    let (index, mut work) = (session.index, Worklist::new(session));
    let is_reported =
        |body: &Body<'_>| session.functions.of_body(body).is_some() && body.is_function() && !body.is_copy();
    let mut left: Vec<_> = index.bodies.in_workspace().filter(is_reported).collect();
    for body in left.iter().filter(|body| index.is_exported(body) || is_entry_point(index, body)) {
        start_at(session, &mut work, body, index.is_exported(body));
    }
    for def in index.crates.workspace().flat_map(|unit| index.definitions.unmangled(BEFORE_MAIN, unit)) {
        work.add(InstanceKey::bare(Code::Compiled(def)));
    }
    work.drain();
    loop {
        left.retain(|body| !is_accounted_for(index, &work, body));
        if left.is_empty() {
            break;
        }
        uncalled(&left).into_iter().for_each(|body| start_at(session, &mut work, body, false));
        work.drain();
    }
    for body in index.bodies.in_workspace().filter(|body| body.is_function() && index.instances.of(body).is_empty()) {
        for bindings in inherited_by(index.workspace, body) {
            work.add(InstanceKey {
                code: Code::Body(body),
                context: Context { bindings: index.terms.list(&bindings.0), ..Context::default() },
            });
        }
    }
    // Whatever has IR is reported, even if only muted code calls it or it matched no body.
    for &def in index.crates.workspace().flat_map(|unit| index.definitions.written_in(unit)) {
        let is_left_out = index.instances.body(def).is_some_and(|body| body.is_left_out());
        if session.functions.of_def(def).is_some() && !is_left_out && !work.has_node(Code::Compiled(def)) {
            work.add(InstanceKey::bare(Code::Compiled(def)));
        }
    }
    work.drain();
    let senders = walk_senders(index, &mut work);
    Walked { graph: work.graph, used_rows: work.used_rows, senders }
}

/// The bodies to start at next. Callers go first, so that what they call is not taken for uncalled.
fn uncalled<'t>(left: &[Body<'t>]) -> Vec<Body<'t>> {
    let unreached: FxHashSet<_> = left.iter().copied().collect();
    let callees = |body: &Body<'t>| {
        let (body, own) = (*body, body.name());
        body.mir.calls.iter().map(move |(callee, _)| last_name(body.text(*callee))).filter(move |name| *name != own)
    };
    let called: FxHashSet<_> = left.iter().flat_map(callees).collect();
    let is_outermost =
        |body: &Body<'t>| !body.is_closure() || !body.ancestors().skip(1).any(|outer| unreached.contains(outer));
    let outermost: Vec<_> = left.iter().copied().filter(is_outermost).collect();
    let uncalled: Vec<_> = outermost.iter().copied().filter(|body| !called.contains(body.name())).collect();
    if uncalled.is_empty() { outermost } else { uncalled }
}

fn is_accounted_for<'t>(index: Index<'t>, work: &Worklist<'t>, body: Body<'t>) -> bool {
    let instances = index.instances.of(body);
    // A generic inside a function, on a type that stays there, can only be used by that function. If that
    // was compiled without it, as a derive's unused visitor methods are, it can never run.
    let holder = body.ancestors().skip(1).filter(|outer| outer.is_function()).last();
    let is_unused = |holder: Body<'t>| !index.instances.of(holder).is_empty() && !work.has_node(Code::Body(holder));
    let in_unused = |parent: Body<'t>| {
        parent.is_function() && index.instances.of(parent).is_empty() && is_accounted_for(index, work, parent)
    };
    let is_dead = match body.is_closure() {
        true => body.parent.is_some_and(in_unused),
        false => instances.is_empty() && holder.is_some_and(is_unused),
    };
    is_dead
        || body.is_left_out()
        || work.has_node(Code::Body(body))
        || instances.iter().any(|def| work.has_node(Code::Compiled(*def)))
}

fn start_at<'t>(session: Session<'t>, work: &mut Worklist<'t>, body: Body<'t>, is_exported: bool) {
    let index = session.index;
    let (view, instances) = (index.workspace, index.instances.of(body));
    let is_callable = |ty: &Term<'t>| ty.principal().is_none_or(|of_trait| !index.assumes_pure(of_trait));
    let is_supplied = |ty: Term<'t>| is_exported && ty.indirect_types().iter().any(is_callable);
    let argument = |ty| if is_supplied(ty) { SUPPLIED } else { UNKNOWN };
    let mut context = Context::default();
    if is_exported && view.signature(body).skip(1).any(is_supplied) {
        context.arguments = index.terms.list(&view.signature(body).skip(1).map(argument).collect::<Vec<_>>());
    }
    let mut bindings = left_open(view, body);
    // A derive only passes a call on to its fields. `Page<T>` derives `Deserialize`, and may only ever be written out.
    // Likewise Diesel's `table!` writes dozens of impls of its traits and of operators, and the compiler has seen every use of those.
    if !is_exported && (derived_impl(view, body).is_some() || implements_foreign_trait(index, body)) {
        bindings.0.iter_mut().for_each(|(_, value)| *value = Openness::Inert.term(index.terms));
    }
    let is_generic =
        !bindings.0.is_empty() || (body.def.is_none() && view.signature(body).any(|ty| ty.holds(holds::PARAM)));
    // Inert parameters can add nothing to what the instances show.
    let is_inert =
        !bindings.0.is_empty() && bindings.0.iter().all(|(_, value)| Openness::of(value) == Some(Openness::Inert));
    if instances.is_empty() || (is_exported && is_generic && !is_inert) {
        let known = if is_exported { Vec::new() } else { of_siblings(session, body, &bindings) };
        for bindings in if known.is_empty() { vec![bindings] } else { known } {
            let context =
                Context { bindings: index.terms.list(&bindings.0), beside_instances: !instances.is_empty(), ..context };
            work.add(InstanceKey { code: Code::Body(body), context });
        }
    } else {
        instances.iter().for_each(|def| _ = work.add(InstanceKey { code: Code::Compiled(*def), context }));
    }
}

fn implements_foreign_trait<'t>(index: Index<'t>, body: Body<'t>) -> bool {
    let view = index.workspace;
    let of_trait = view.item_of(body).and_then(|def| view.impls.header(view.names.parent(def)).1);
    let is_operator = |it: Term<'t>| it.is_standard() && it.segments().first() == Some(&"ops");
    of_trait.is_some_and(|it| matches!(index.crates.owner(it), Owner::Dependency(_)) || is_operator(it))
}

/// A trait's provided method has an instance for each plain impl that inherits it, called or not.
fn inherited_by<'t>(view: &View<'t>, body: Body<'t>) -> Vec<Bindings<'t>> {
    let (names, lower) = (view.names, view.lower);
    let is_provided = |def: &DefKey| {
        matches!(names.item(names.parent(*def)).kind, ItemKind::Trait) && lower.parameters(*def).is_empty()
    };
    let Some(declaring) = body.def.filter(is_provided).map(|def| names.parent(def)) else { return Vec::new() };
    let inherits =
        |def: &DefKey| lower.parameters(*def).is_empty() && names.member(*def, body.name(), Namespace::Value).is_none();
    let bindings = |def| {
        let (own, of_trait) = view.impls.header(def);
        let mut bindings = Bindings::of(&lower.parameters(declaring), &of_trait.map(positional).unwrap_or_default());
        bindings.bind(lower.own(), own);
        bindings.sorted()
    };
    view.impls.of_trait(names.path(declaring)).into_iter().filter(inherits).map(bindings).collect()
}

/// A method that nothing calls is judged for the types that the rest of its impl is compiled for, as an
/// iterator's unused `size_hint` is for those of its `next`.
fn of_siblings<'t>(session: Session<'t>, body: Body<'t>, open: &Bindings<'t>) -> Vec<Bindings<'t>> {
    let (index, view) = (session.index, session.index.workspace);
    let Some(block) = view.item_of(body).filter(|_| body.in_impl()).map(|def| view.names.parent(def)) else {
        return Vec::new();
    };
    let (shared, mut found) = (view.lower.parameters(block), Vec::new());
    let siblings =
        view.names.children(block).filter(|_| !shared.is_empty()).filter_map(|def| index.bodies.of_item(def));
    for def in siblings.flat_map(|sibling| index.instances.of(sibling)) {
        let given = index.definitions.path(def.sym()).and_then(|path| bindings_in(session.solver, path, def.unit));
        let value = |&(key, open): &(Term<'t>, Term<'t>)| {
            (key, given.as_ref().and_then(|given| given.get(key)).filter(|_| shared.contains(&key)).unwrap_or(open))
        };
        found.push(Bindings(open.0.iter().map(value).collect()));
    }
    found
}

/// What a dependency can do for whoever sends it a message includes what the workspace never asks of it.
fn walk_senders<'t>(index: Index<'t>, work: &mut Worklist<'t>) -> FxHashMap<UnitId, Vec<NodeId>> {
    let conditions = work.graph.nodes.iter().flat_map(|node| &node.conditional).map(|(_, condition)| *condition);
    let mut units: Vec<_> =
        conditions.filter_map(|it| if let Condition::DoesIo(unit) = it { Some(unit) } else { None }).collect();
    units.sort_by_cached_key(|unit| (index.crates.invocation(*unit).stem(), *unit));
    units.dedup();
    let mut senders = FxHashMap::default();
    for unit in units {
        let is_own = |path: Term<'t>| !path.any(|part| index.crates.is_foreign_to(part, Some(unit)));
        let defs = index
            .definitions
            .written_in(unit)
            .iter()
            .filter(|def| index.definitions.path(def.sym()).is_some_and(is_own));
        senders.insert(unit, defs.map(|def| work.add(InstanceKey::bare(Code::Compiled(*def)))).collect());
    }
    work.drain();
    senders
}
