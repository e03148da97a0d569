//! Where values of each `dyn` or function pointer type come from.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::link::ids::{Owner, UnitId};
use crate::link::index::{Body, Coercion, Index, principal_name};
use crate::link::label::Rows;
use crate::read::mir::{self, Operand, Rvalue, Statement};
use crate::read::strings::Str;
use crate::term::{FnPath, Kind, Term, holds};

/// A place in the workspace's source that comes by a value of such a type.
#[derive(Clone, Copy)]
pub struct Origin<'t> {
    pub ty: Term<'t>,
    pub body: Body<'t>,
    pub how: How,
}

#[derive(Clone, Copy)]
pub enum How {
    /// It makes one, in its coercion with this number.
    Made(u32),
    /// This function of a dependency returns one.
    Returned(Str),
    /// This dependency passes one to an impl of its trait.
    Passed(UnitId),
    /// Code that a library's user chooses returns one, or it is taken out of a value that they can fill.
    Supplied,
}

/// A coercion in a body without IR, with the types that some caller gave it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Erasure<'t> {
    pub maker: Body<'t>,
    pub coercion: Coercion<'t>,
}

/// The erasures that the walk has come upon. They only grow, and the walk goes on until they have stopped.
#[derive(Default)]
pub struct Erasures<'t> {
    seen: FxHashSet<Erasure<'t>>,
    by_name: FxHashMap<&'t str, Vec<Erasure<'t>>>,
}

impl<'t> Erasures<'t> {
    /// Gives the name that it is filed under, if it is new.
    pub fn add(&mut self, erasure: Erasure<'t>) -> Option<&'t str> {
        let name = principal_name(erasure.coercion.erased);
        self.seen.insert(erasure).then(|| self.by_name.entry(name).or_default().push(erasure)).map(|()| name)
    }

    pub fn named(&self, name: &str) -> &[Erasure<'t>] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }
}

/// Every origin, by the name of its type's principal trait.
pub fn origins<'t>(index: Index<'t>, rows: &Rows<'t>) -> FxHashMap<&'t str, Vec<Origin<'t>>> {
    let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for body in index.bodies.in_workspace() {
        let mut add = |ty: Term<'t>, how| by_name.entry(principal_name(ty)).or_default().push(Origin { ty, body, how });
        for number in 0..body.mir.coercions.len() as u32 {
            if let Some(coercion) = index.workspace.coercion(body, number) {
                add(coercion.erased, How::Made(number));
            }
        }
        for (callee, result) in body.mir.calls.iter().filter(|(_, result)| is_indirect(body, *result)) {
            returned(index, rows, body, *callee, *result).into_iter().for_each(|(ty, how)| add(ty, how));
        }
        if body.mir.has_indirect && index.exports.has_users(body.unit) {
            let found = body.statements().iter().flat_map(|statement| conjured(index, body, statement));
            found.filter(|ty| index.exports.can_implement(index.workspace, ty)).for_each(|ty| add(ty, How::Supplied));
        }
        if let Some(unit) = implemented_for(index, body) {
            let parameters = body.mir.signature[1..].iter().filter(|ty| is_indirect(body, **ty));
            parameters
                .flat_map(|ty| index.workspace.ty(body, *ty).indirect_types())
                .for_each(|ty| add(ty, How::Passed(unit)));
        }
    }
    by_name
}

fn is_indirect(body: Body<'_>, ty: Str) -> bool {
    mir::is_indirect(body.text(ty))
}

fn returned<'t>(index: Index<'t>, rows: &Rows<'t>, body: Body<'t>, path: Str, result: Str) -> Vec<(Term<'t>, How)> {
    let view = index.workspace;
    let (callee, results) = (view.path(body, path), view.ty(body, result).indirect_types());
    let own = FnPath::of(callee).and_then(|function| function.own()).map(|own| own.peeled());
    if own.is_some_and(|own| own.is_open()) && index.is_exported(body.named()) {
        return results.into_iter().map(|ty| (ty, How::Supplied)).collect();
    }
    let is_dependencys = |path| matches!(index.crates.owner(path), Owner::Dependency(_));
    if !(is_dependencys(callee) || own.is_some_and(is_dependencys)) || own.is_some_and(|own| own.kind == Kind::Dyn) {
        return Vec::new();
    }
    let mut passed_in = callee.indirect_types();
    // `block_on` and its kin only pass on what the workspace's own closure or future made.
    if rows.of(callee).is_some() {
        for closure in callee.find(holds::CLOSURE, |part| matches!(part.kind, Kind::Anonymous | Kind::Future)) {
            let written =
                index.bodies.with_span(body.unit, closure.name).iter().filter(|_| closure.kind == Kind::Anonymous);
            passed_in.extend(written.flat_map(|closure| view.result(closure).indirect_types()));
            if closure.kind == Kind::Future && index.crates.owner(closure) == Owner::Workspace {
                passed_in.extend(&results);
            }
        }
    }
    results.into_iter().filter(|ty| !passed_in.contains(ty)).map(|ty| (ty, How::Returned(path))).collect()
}

/// The types that a statement comes by out of a value that does not show them, as `downcast_ref::<Hook>()`
/// does, or the cast of a caller's `*const c_void`. No signature says who can have put them there.
fn conjured<'t>(index: Index<'t>, body: Body<'t>, statement: &Statement) -> Vec<Term<'t>> {
    let view = index.workspace;
    let (mut named, from) = match &statement.value {
        _ if !is_indirect(body, statement.into.ty) => return Vec::new(),
        Rvalue::Call(Operand::Item(callee), operands) => {
            let callee = view.path(body, *callee);
            // A closure or a function makes its own results.
            let is_plain = !callee.holds(holds::CLOSURE) && !callee.any(|part| part.kind == Kind::Function);
            let arguments = callee.arguments().iter().filter(|_| is_plain);
            (arguments.flat_map(|ty| ty.indirect_types()).collect(), &operands[..])
        }
        Rvalue::Use(operand) if body.text(statement.into.ty).starts_with('*') && index.is_exported(body.named()) => {
            (view.place_type(body, &statement.into).indirect_types(), std::slice::from_ref(operand))
        }
        _ => return Vec::new(),
    };
    let from: Vec<_> = from.iter().map(|operand| view.operand_type(body, operand).peeled()).collect();
    let can_hide =
        from.first().is_some_and(|ty| ty.is_path() || matches!(ty.kind, Kind::Dyn | Kind::Tuple) || ty.name == "u8");
    let result = view.place_type(body, &statement.into);
    named.retain(|ty| {
        can_hide && result.any(|part| part == *ty) && !from.iter().any(|it| it.any(|part| alike_indirect(part, ty)))
    });
    named
}

fn alike_indirect<'t>(part: Term<'t>, ty: Term<'t>) -> bool {
    part.kind == ty.kind && principal_name(part) == principal_name(ty)
}

/// The dependency whose trait a method that takes a `dyn` value implements.
fn implemented_for<'t>(index: Index<'t>, body: Body<'t>) -> Option<UnitId> {
    body.mir.signature[1..].iter().find(|ty| is_indirect(body, **ty) && !body.is_closure())?;
    let of_trait =
        index.instances.of(body).iter().find_map(|def| FnPath::of(index.definitions.path(def.sym())?)?.of_trait())?;
    match index.crates.owner(of_trait) {
        Owner::Dependency(unit) => Some(unit),
        _ => None,
    }
}
