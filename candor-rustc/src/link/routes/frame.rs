//! One run of a function that builds routers: what its locals hold, and where its `&mut`s point.

use candor_core::Route;
use rustc_hash::FxHashMap;

use super::drafts::Drafts;
use super::held::{Held, Router};
use crate::link::ids::NodeId;
use crate::link::index::{Bodies, Body};
use crate::link::values::{Atom, Dataflow, Flow, Transfer, UNKNOWN};
use crate::models::HTTP_METHODS;
use crate::read::mir::{Operand, Place, Rvalue, Statement, Step, constant_path, last_name};
use crate::term::{FnPath, Term};

/// One run of a body.
pub struct Frame<'t> {
    pub node: NodeId,
    pub flow: Flow<'t>,
    pub locals: FxHashMap<u32, Held<'t>>,
    /// The place that each `&mut` local points to.
    pub borrows: FxHashMap<u32, (u32, Vec<Step>)>,
    /// Whether the trace began at a function whose call was not followed, so that its arguments are not known.
    pub has_unseen_caller: bool,
}

/// One call statement, as it is run.
pub struct Call<'t> {
    pub statement: &'t Statement,
    pub operands: &'t [Operand],
    pub arguments: Vec<Held<'t>>,
    /// The callee as the compiler instantiated it, or else as MIR has it.
    pub path: Term<'t>,
    pub targets: Vec<NodeId>,
}

impl<'t> Frame<'t> {
    pub fn resolve(&self, place: &Place) -> (u32, Vec<Step>) {
        match self.borrows.get(&place.local) {
            Some((local, steps)) => (*local, [&steps[..], &place.steps].concat()),
            None => (place.local, place.steps.clone()),
        }
    }

    pub fn operand(&self, operand: &Operand) -> Held<'t> {
        match operand {
            Operand::Place(place) => {
                let (local, steps) = self.resolve(place);
                self.locals.get(&local).map(|held| held.part(&steps)).unwrap_or_default()
            }
            Operand::Named(path) => {
                let method = named_method(constant_path(self.flow.body.text(*path)));
                method.map(|it| Held::of(Router { methods: vec![it], ..Router::default() })).unwrap_or_default()
            }
            _ => Held::default(),
        }
    }

    /// The place that an operand points to, if it is a `&mut`.
    pub fn referent(&self, operand: &Operand) -> Option<(u32, Vec<Step>)> {
        let Operand::Place(place) = operand else { return None };
        (place.peels == 0 && self.flow.body.text(place.ty).starts_with("&mut ")).then(|| self.resolve(place))
    }

    pub fn share_borrow(&mut self, into: &Place, from: &Operand) {
        if let Some(place) = self.referent(from).filter(|_| into.steps.is_empty() && !into.indirect && into.local != 0)
        {
            self.borrows.insert(into.local, place);
        }
    }

    /// A raw pointer points somewhere into what it was made from, as the one by which `vec!` fills its box does.
    pub fn share_pointer(&mut self, into: &Place, from: &Operand) {
        if let Operand::Place(from) = from
            && into.steps.is_empty()
            && !into.indirect
            && self.flow.body.text(into.ty).starts_with('*')
        {
            self.borrows.insert(into.local, (self.resolve(from).0, vec![Step::Other]));
        }
    }

    /// A call that takes a `&mut` and gives one is taken to give the same, or a part of it.
    pub fn share_receiver(&mut self, call: &Call<'t>) {
        let (into, Some(first)) = (&call.statement.into, call.operands.first()) else { return };
        let is_borrow = self.flow.body.text(into.ty).starts_with("&mut ") && into.steps.is_empty() && !into.indirect;
        if let Some((local, mut steps)) = self.referent(first).filter(|_| is_borrow && into.local != 0) {
            steps.extend((self.flow.place_type(into) != self.flow.operand_type(first)).then_some(Step::Other));
            self.borrows.insert(into.local, (local, steps));
        }
    }

    /// A place keeps the routes that it had, as another branch may have assigned them, unless they have been superseded.
    pub fn assign(&mut self, (local, steps): (u32, Vec<Step>), held: &Held<'t>, drafts: &Drafts<'t>) {
        if !held.is_empty() {
            let whole = self.locals.entry(local).or_default();
            whole.retain(|id| drafts.is_current(id));
            whole.add(&steps, held);
        }
    }

    /// The type of an argument. Only the callee's symbol has it in full, as its own type or its first type argument.
    pub fn type_of(&self, call: &Call<'t>, at: usize) -> Term<'t> {
        let function = FnPath::innermost(call.path);
        let own =
            function.and_then(|it| it.own()).filter(|_| at == 0 && call.path.arguments().len() < call.operands.len());
        let written = || call.operands.get(at).map_or(call.path, |operand| self.flow.operand_type(operand));
        own.or(call.path.arguments().first().copied()).unwrap_or_else(written)
    }

    /// The closure of this type that a statement is given. Those of one macro share a type, and are used in their order.
    pub fn closure(&self, bodies: &Bodies<'t>, statement: &Statement, ty: Term<'t>) -> Option<Body<'t>> {
        let body = self.flow.body;
        let alike: Vec<_> =
            bodies.closures(body).filter(|it| !it.is_async() && it.span_name() == Some(ty.name)).collect();
        let is_given = |operand: &Operand| self.flow.operand_type(operand).peeled() == ty;
        let uses = body
            .statements()
            .iter()
            .filter(|it| matches!(it.value, Rvalue::Call(..)) && it.value.operands().any(is_given));
        let earlier = uses.take_while(|other| !std::ptr::eq(*other, statement)).count();
        alike.get(earlier).or(alike.last()).copied()
    }

    /// The methods that are written, as in `vec![HttpMethod::Get]`, in the function that last gave a value of an argument's type.
    pub fn methods_listed(&self, dataflow: &Dataflow<'t>, call: &Call<'t>, at: usize) -> Option<Vec<&'t str>> {
        let (body, ty) = (self.flow.body, self.flow.operand_type(call.operands.get(at)?));
        let earlier = body.statements().iter().take_while(|other| !std::ptr::eq(*other, call.statement));
        let givers = earlier.filter(|it| self.flow.place_type(&it.into) == ty).filter_map(|it| dataflow.call(body, it));
        let Transfer::Bodies([giver]) = givers.last()?.transfer else { return None };
        let method = |statement: &Statement| match statement.value {
            Rvalue::Build(variant, _) => named_method(giver.text(variant)),
            _ => None,
        };
        Some(giver.statements().iter().filter_map(method).collect())
    }

    /// The values of a path, with a gap for what is not known.
    pub fn texts(&self, operand: Option<&'t Operand>) -> Vec<String> {
        let mut pending: Vec<_> = operand.map_or(UNKNOWN, |operand| self.flow.operand(operand)).to_vec();
        let mut texts = Vec::new();
        while let Some(atom) = pending.pop() {
            match atom {
                Atom::Text(text, _) => texts.push(text.to_owned()),
                Atom::Prefix(text) => texts.push(format!("{text}{}", Route::GAP)),
                Atom::List(parts) => pending.extend(parts.iter().copied().flatten()),
                Atom::Taint(_) => {}
                _ => texts.push(Route::GAP.to_owned()),
            }
        }
        texts.extend(texts.is_empty().then(|| Route::GAP.to_owned()));
        texts.sort_unstable();
        texts.dedup();
        texts
    }
}

pub fn http_method(word: &str) -> Option<&'static str> {
    HTTP_METHODS.into_iter().find(|method| method.eq_ignore_ascii_case(word))
}

/// The method that a path such as `Method::GET` names.
fn named_method(path: &str) -> Option<&'static str> {
    http_method(last_name(path)).filter(|_| path.contains("Method"))
}
