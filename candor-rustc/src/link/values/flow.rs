//! Evaluates the locals of one body, on demand. A local is whatever any assignment gives it.

use std::cell::{Cell, OnceCell, RefCell};

use candor_core::Access;
use rustc_hash::FxHashMap;

use super::address::{self, is_typed_address};
use super::calls::{Call, Transfer, is_address, wraps_sql};
use super::compiler::compiler;
use super::destinations::{Destinations, accesses_of};
use super::fields::{Fields, holder_of, is_sealed, is_text};
use super::locals::Locals;
use super::summary::{applied, own_parameter};
use super::text;
use super::value::{
    Atom, Erased, Origin, Reading, Taint, UNKNOWN, Value, derived, either, part, reduced, taints, value,
};
use super::writes::{Changes, Writes, is_whole};
use crate::link::generic::{Callee, Instance, Solver};
use crate::link::index::{Body, Def, View};
use crate::link::label::Rows;
use crate::link::reason::Resolution;
use crate::link::types::alike;
use crate::models::Operation;
use crate::read::mir::{self, Operand, Place, Rvalue, Statement, Step};
use crate::read::strings::Str;
use crate::term::{Kind, Term, Terms, holds, is_std};

/// How many locals of one body a question may visit. Loops can make it visit one many times.
const MAX_VISITS: u32 = 20_000;

/// How many locals of one body may be in the making at once, which bounds the recursion.
const MAX_DEPTH: u32 = 400;

/// How many calls deep a result is followed.
const MAX_CALLS: u32 = 6;

/// What one flow works out and others need again. A small function is followed from many callers.
pub struct Dataflow<'t> {
    solver: &'t Solver<'t>,
    rows: &'t Rows<'t>,
    writes: Writes<'t>,
    fields: OnceCell<Fields<'t>>,
    /// What each function pointer or text in a struct can be, if that is known.
    filled: RefCell<FxHashMap<(Term<'t>, u32), Option<Value<'t>>>>,
    results: RefCell<FxHashMap<Question<'t>, Value<'t>>>,
}

/// A body, its arguments, how many calls deep it is, whether input is traced, and whether fields are read.
type Question<'t> = (Body<'t>, Vec<Value<'t>>, u32, bool, bool);

pub struct Flow<'t> {
    shared: &'t Dataflow<'t>,
    view: &'t View<'t>,
    pub terms: &'t Terms<'t>,
    pub body: Body<'t>,
    /// The values of its type parameters, if it has no IR.
    instance: Option<Instance<'t>>,
    /// The instance whose IR it is read beside.
    compiled: Option<Def<'t>>,
    /// Values of the parameters, as far as the caller knows them.
    parameters: Vec<Value<'t>>,
    /// Whether to mark what the program reads as it runs. Only `risk` asks.
    traces_input: bool,
    /// Whether any value can have a taint. If none can, an unknown call's arguments are not worked out.
    is_tainted: bool,
    /// Whether what a field holds may be looked for all over the workspace. That search does not nest.
    reads_fields: bool,
    calls: u32,
    depth: Cell<u32>,
    visits: Cell<u32>,
    /// The taints of all that is written to each place.
    put_in: RefCell<FxHashMap<(u32, Vec<Step>), Value<'t>>>,
    /// Finished values, and `None` for those in the making.
    known: RefCell<FxHashMap<u32, Option<Value<'t>>>>,
}

impl<'t> Dataflow<'t> {
    pub fn new(solver: &'t Solver<'t>, rows: &'t Rows<'t>) -> Self {
        let (fields, filled, results) = Default::default();
        Self { solver, rows, writes: Writes::new(solver, rows), fields, filled, results }
    }

    pub fn flow(&'t self, body: Body<'t>, parameters: &[Value<'t>]) -> Flow<'t> {
        Flow {
            shared: self,
            view: self.solver.view,
            terms: self.solver.view.terms,
            body,
            instance: None,
            compiled: None,
            parameters: parameters.to_vec(),
            traces_input: false,
            is_tainted: parameters.iter().any(|value| !taints(value).is_empty()),
            reads_fields: true,
            calls: 0,
            depth: Cell::new(0),
            visits: Cell::new(0),
            put_in: RefCell::default(),
            known: RefCell::default(),
        }
    }

    /// The functions or texts that are ever put in a field, if each is plainly one.
    fn values_in(&'t self, holder: Term<'t>, number: u32, ty: Term<'t>) -> Option<Value<'t>> {
        if let Some(known) = self.filled.borrow().get(&(holder, number)) {
            return *known;
        }
        let view = self.solver.view;
        let made = |(body, operand)| Flow { reads_fields: false, ..self.flow(body, &[]) }.operand(operand);
        let fields = is_sealed(view, holder, number).then(|| self.fields.get_or_init(|| Fields::new(view)));
        let found =
            fields.and_then(|it| it.given(holder, number, ty)).map(|it| either(view.terms, it.into_iter().map(made)));
        let is_plain = |atom: &Atom<'t>| matches!(atom, Atom::Erased(_) | Atom::Text(..) | Atom::Prefix(_));
        let found = found.filter(|found| !found.is_empty() && found.iter().all(is_plain));
        self.filled.borrow_mut().insert((holder, number), found);
        found
    }

    pub fn call(&self, body: Body<'t>, statement: &'t Statement) -> Option<Call<'t>> {
        let Rvalue::Call(Operand::Item(callee), operands) = &statement.value else { return None };
        Some(self.writes.call(body, statement, *callee, operands))
    }
}

impl<'t> Flow<'t> {
    pub fn of_instance(self, instance: Instance<'t>) -> Self {
        Self { instance: Some(instance), ..self }
    }

    pub fn compiled(self, def: Def<'t>) -> Self {
        Self { compiled: Some(def), ..self }
    }

    pub fn tracing_input(self) -> Self {
        Self { traces_input: true, is_tainted: true, ..self }
    }

    pub fn has_parameters(&self) -> bool {
        !self.parameters.is_empty()
    }

    pub fn operand_type(&self, operand: &Operand) -> Term<'t> {
        self.view.operand_type(self.body, operand)
    }

    /// The `dyn` values that came in through parameters of a generic type.
    pub fn passed_generically(&self) -> Value<'t> {
        let generic = self.view.signature(self.body).zip(0..).skip(1).filter(|(ty, _)| ty.holds(holds::PARAM));
        either(self.terms, generic.map(|(_, local)| self.settled(self.place(&Place { local, ..Place::default() }))))
    }

    pub fn operand(&self, operand: &'t Operand) -> Value<'t> {
        self.settled(self.unsettled(operand))
    }

    pub fn place_type(&self, place: &Place) -> Term<'t> {
        self.view.place_type(self.body, place)
    }

    pub fn value_of(&self, place: &Place) -> Value<'t> {
        self.settled(self.place(place))
    }

    /// What a closure written in this body captures.
    pub fn captures(&self, closure: Body<'t>) -> Value<'t> {
        let values: Vec<_> = self.body.builds(closure).map(|statement| self.rvalue(statement)).collect();
        if values.is_empty() { UNKNOWN } else { either(self.terms, values) }
    }

    /// Whether an operation with these arguments reads or writes. `None` is either.
    pub fn accesses(&self, operation: &Operation, operands: &'t [Operand]) -> Vec<Option<Access>> {
        if !operation.by_options && !operation.as_opened {
            return vec![operation.access];
        }
        accesses_of(operands.first().map_or(UNKNOWN, |operand| self.operand(operand)), operation.as_opened)
    }

    /// A value where a cycle can no longer be carried along unchanged.
    fn settled(&self, found: Value<'t>) -> Value<'t> {
        if !found.iter().any(|atom| matches!(atom, Atom::Cycle(_))) {
            return found;
        }
        value(
            self.terms,
            found.iter().map(|atom| if let Atom::Cycle(_) = atom { Atom::Unknown(Origin::Loop) } else { *atom }),
        )
    }

    fn unsettled(&self, operand: &'t Operand) -> Value<'t> {
        match operand {
            Operand::Place(place) => self.place(place),
            Operand::Text(text) => value(self.terms, [Atom::Text(self.body.text(*text), 0)]),
            Operand::Bytes(bytes) => value(self.terms, [Atom::Template(bytes)]),
            Operand::Named(path) => self.constant(*path),
            _ => UNKNOWN,
        }
    }

    fn constant(&self, path: Str) -> Value<'t> {
        let (text, bodies) = (self.body.text(path), self.view.bodies);
        if let Some(address) = address::constant(text) {
            return value(self.terms, [Atom::Text(address, 0)]);
        }
        let found = match mir::last_name(text) {
            name if name.starts_with("promoted[") || name.starts_with('{') => bodies.inner_constant(self.body, name),
            _ => match self.shared.solver.resolve(self.view.path(self.body, path)) {
                Resolution::Exact(Callee::Item { def, .. }) if self.view.names.crates.is_workspace(def.unit) => {
                    bodies.of_item(def)
                }
                _ => None,
            },
        };
        let found = found.filter(|body| !body.is_function() && !body.mir.kind.is_mutable());
        match found.map(|body| self.result_of(body, &[])) {
            Some(known) if !known.iter().all(|atom| atom.is_unknown() || atom.is_taint()) => known,
            Some([atom @ Atom::Unknown(Origin::Constant(_))]) => value(self.terms, [*atom]),
            _ => value(self.terms, [Atom::Unknown(Origin::Constant(text))]),
        }
    }

    /// What another body returns, given these arguments.
    fn result_of(&self, body: Body<'t>, arguments: &[Value<'t>]) -> Value<'t> {
        if self.calls >= MAX_CALLS || body.mir.damaged {
            return derived(self.terms, Origin::Unstated, arguments);
        }
        if self.traces_input {
            let own = (1..body.mir.signature.len() as u32).map(|local| own_parameter(self.terms, body, local));
            return applied(self.terms, body, self.evaluated(body, own.collect()), arguments);
        }
        let is_known = |atom: &Atom<'t>| !atom.is_unknown();
        self.evaluated(body, arguments.iter().map(|it| reduced(self.terms, it, &is_known).unwrap_or(UNKNOWN)).collect())
    }

    fn callee(&self, body: Body<'t>, arguments: &[Value<'t>]) -> Self {
        Flow { calls: self.calls + 1, reads_fields: self.reads_fields, ..self.shared.flow(body, arguments) }
    }

    fn evaluated(&self, body: Body<'t>, arguments: Vec<Value<'t>>) -> Value<'t> {
        let question = (body, arguments, self.calls, self.traces_input, self.reads_fields);
        if let Some(known) = self.shared.results.borrow().get(&question) {
            return known;
        }
        let mut callee = self.callee(body, &question.1);
        if self.traces_input {
            callee = callee.tracing_input();
        }
        let result = callee.value_of(&Place::default());
        self.shared.results.borrow_mut().insert(question, result);
        result
    }

    /// What a function pointer or a text that is read out of a struct can be, whichever struct that is.
    fn in_field(&self, place: &Place) -> Option<Value<'t>> {
        let [Step::Field(number)] = place.steps[..] else { return None };
        let printed = self.body.text(place.ty);
        let is_pointer = printed.contains("fn(") && !mir::has_foreign_abi(printed);
        let ty = (is_pointer || is_text(printed))
            .then(|| self.place_type(place))
            .filter(|ty| !is_pointer || ty.kind == Kind::FnPointer)?;
        self.shared.values_in(holder_of(self.view, self.body, place)?, number, ty)
    }

    fn place(&self, place: &Place) -> Value<'t> {
        let found = self.followed(place);
        let is_lost = self.reads_fields && found.iter().any(Atom::is_unknown) && !found.iter().any(Atom::is_taint);
        is_lost.then(|| self.in_field(place)).flatten().unwrap_or(found)
    }

    fn followed(&self, place: &Place) -> Value<'t> {
        let found = place.steps.iter().fold(self.local(place.local), |whole, step| part(self.terms, whole, *step));
        let writes = self.shared.writes.to(self.body, place.local);
        let writes = || writes.iter().filter(|write| write.overlaps(place));
        let changes = writes().fold(Changes::NONE, |all, write| all | write.changes);
        if changes == Changes::NONE {
            return found;
        }
        let after = |atom: &Atom<'t>| match *atom {
            Atom::Unknown(_) | Atom::Cycle(_) | Atom::Taint(_) => Some(*atom),
            Atom::Options { reads, writes } if !changes.has(Changes::OPTIONS) => Some(Atom::Options {
                reads: reads || changes.has(Changes::READS),
                writes: writes || changes.has(Changes::WRITES),
            }),
            Atom::Handle(..) if !changes.has(Changes::HANDLES) => Some(*atom),
            Atom::Erased(_) | Atom::Future(..) | Atom::Query if !changes.has(Changes::CODE) => Some(*atom),
            Atom::List(_) if changes == Changes::ADVANCED => Some(*atom),
            _ => None,
        };
        let kept = found.iter().map(after).collect::<Option<Vec<_>>>().filter(|atoms| !atoms.is_empty());
        let kept =
            kept.map_or_else(|| derived(self.terms, Origin::Changed, &[found]), |atoms| value(self.terms, atoms));
        if !self.is_tainted || !changes.has(Changes::CONTENTS) {
            return kept;
        }
        // Many places are read out of one `&mut self`, and many statements write to it.
        let key = (place.local, place.steps.clone());
        let known = self.put_in.borrow().get(&key).copied();
        let put_in = known.unwrap_or_else(|| {
            self.put_in.borrow_mut().insert(key.clone(), &[]);
            let operands = writes().flat_map(|write| &write.by).flat_map(|statement| statement.value.operands());
            let found = self.with_taints(&[], operands.filter(|_| self.depth.get() < MAX_DEPTH / 2));
            self.put_in.borrow_mut().insert(key, found);
            found
        });
        either(self.terms, [kept, put_in])
    }

    fn local(&self, local: u32) -> Value<'t> {
        if let Some(known) = self.known.borrow().get(&local) {
            return known.unwrap_or_else(|| value(self.terms, [Atom::Cycle(local)]));
        }
        self.visits.set(if self.depth.get() == 0 { 1 } else { self.visits.get() + 1 });
        if self.visits.get() > MAX_VISITS || self.depth.get() > MAX_DEPTH || self.body.mir.damaged {
            return derived(self.terms, Origin::Unstated, &self.parameters);
        }
        self.known.borrow_mut().insert(local, None);
        let mentions = self.shared.writes.mentions(self.body);
        let assigned = mentions.written(local).iter().filter(|statement| is_whole(&statement.into));
        let mut values: Vec<_> = self.deeper(|| assigned.map(|statement| self.rvalue(statement)).collect());
        if (1..self.body.mir.signature.len()).contains(&(local as usize)) || values.is_empty() {
            values.push(self.parameter(local));
        }
        // A number or a flag cannot smuggle in a path, a command or code.
        let ty = self.body.mir.code().locals.get(local as usize).filter(|_| self.is_tainted);
        let is_scalar = ty
            .map(|(ty, _)| self.view.ty(self.body, *ty).peeled())
            .is_some_and(|ty| ty.kind == Kind::Primitive && ty.name != "str");
        let is_kept = |atom: &Atom<'t>| *atom != Atom::Cycle(local) && !(is_scalar && atom.is_taint());
        let found = match values[..] {
            [only] if only.iter().all(is_kept) => only,
            _ => value(self.terms, values.into_iter().flatten().copied().filter(is_kept)),
        };
        if found.iter().any(|atom| matches!(atom, Atom::Cycle(_))) {
            self.known.borrow_mut().remove(&local);
        } else {
            self.known.borrow_mut().insert(local, Some(found));
        }
        found
    }

    fn deeper<T>(&self, work: impl FnOnce() -> T) -> T {
        self.depth.set(self.depth.get() + 1);
        let found = work();
        self.depth.set(self.depth.get() - 1);
        found
    }

    fn parameter(&self, local: u32) -> Value<'t> {
        let origin = match self.body.local_name(local) {
            "" if self.body.is_closure() && local == 1 => Origin::Captured,
            "" => Origin::Unstated,
            name => Origin::Parameter(name),
        };
        let given = self.parameters.get((local as usize).wrapping_sub(1)).copied().unwrap_or(UNKNOWN);
        value(self.terms, given.iter().map(|atom| if *atom == UNKNOWN[0] { Atom::Unknown(origin) } else { *atom }))
    }

    /// A value, with the taints of the operands that it is made from.
    fn with_taints(&self, made: Value<'t>, operands: impl Iterator<Item = &'t Operand>) -> Value<'t> {
        if !self.is_tainted {
            return made;
        }
        // A borrow that is passed along with what is stored leads back to the same local, which is settled by then.
        let own = |operand: &'t Operand| match operand {
            Operand::Place(place) => {
                place.steps.iter().fold(self.local(place.local), |whole, step| part(self.terms, whole, *step))
            }
            _ => UNKNOWN,
        };
        let found: Vec<_> = self.deeper(|| operands.flat_map(|operand| taints(own(operand))).collect());
        value(self.terms, made.iter().copied().chain(found.into_iter().map(Atom::Taint)))
    }

    /// An unknown value made from these operands.
    fn unknown(&self, origin: Origin<'t>, operands: &'t [Operand]) -> Value<'t> {
        let from: Vec<_> = operands.iter().filter(|_| self.is_tainted).map(|operand| self.unsettled(operand)).collect();
        derived(self.terms, origin, &from)
    }

    fn read_at_run_time(&self, found: Value<'t>) -> Value<'t> {
        let input = self.traces_input.then_some(Atom::Taint(Taint::RunTime));
        value(self.terms, found.iter().copied().chain(input))
    }

    fn rvalue(&self, statement: &'t Statement) -> Value<'t> {
        match &statement.value {
            Rvalue::Use(operand) => self.unsettled(operand),
            Rvalue::BorrowMut(place) => self.place(place),
            Rvalue::Coerce(operand, number) => match self.view.coercion(self.body, *number) {
                Some(coercion) if coercion.concrete.kind != Kind::Dyn => {
                    let reading = match self.instance.as_ref().and_then(|instance| instance.coercion(*number)) {
                        Some(coercion) => Reading::Instantiated(coercion),
                        None => self.compiled.map_or(Reading::Any, Reading::Compiled),
                    };
                    let erased = self.terms.keep(Erased { maker: self.body, number: *number, reading });
                    self.with_taints(value(self.terms, [Atom::Erased(erased)]), [operand].into_iter())
                }
                _ => self.unsettled(operand),
            },
            Rvalue::Build(built, operands) => self.built(statement, self.body.text(*built), operands),
            Rvalue::Call(Operand::Item(callee), operands) => {
                self.call(self.shared.writes.call(self.body, statement, *callee, operands), operands)
            }
            Rvalue::Call(_, operands) => self.read_at_run_time(self.unknown(Origin::Unstated, operands)),
            _ => UNKNOWN,
        }
    }

    fn built(&self, statement: &'t Statement, built: &str, operands: &'t [Operand]) -> Value<'t> {
        let is_standard = mir::segments(built).next().is_some_and(is_std);
        // A `Result` stands for its success, so an error must not pass for that.
        if is_standard && (built.ends_with(">::None") || built.ends_with(">::Err")) {
            return self.taints_of(operands);
        }
        // A union's fields overlap, so none can be followed alone.
        if !is_standard && operands.len() == 1 && self.view.is_own_union(self.place_type(&statement.into)) {
            return self.unknown(Origin::Unstated, operands);
        }
        let parts = self.terms.list(&operands.iter().map(|operand| self.operand(operand)).collect::<Vec<_>>());
        let ty = self.body.text(statement.into.ty);
        if is_standard && ty.ends_with("Addr") && is_typed_address(self.place_type(&statement.into)) {
            return either(self.terms, parts.iter().copied());
        }
        if let ([text], true) = (parts, wraps_sql(built)) {
            return text;
        }
        let mut futures = self.view.bodies.children(self.body).iter().filter(|_| built.starts_with("{coroutine"));
        let atom = match futures.find(|child| child.is_async() && child.has_type(ty)) {
            Some(body) => Atom::Future(body, parts),
            None if ty.starts_with('[') => Atom::List(parts),
            None => Atom::Record(parts),
        };
        value(self.terms, [atom])
    }

    fn call(&self, call: Call<'t>, operands: &'t [Operand]) -> Value<'t> {
        let terms = self.terms;
        let all = || operands.iter().map(|operand| self.operand(operand)).collect::<Vec<_>>();
        let unknown = || self.unknown(call.function.map_or(Origin::Unstated, |it| Origin::ResultOf(it.name)), operands);
        let first = || operands.first().map_or(UNKNOWN, |first| self.unsettled(first));
        let last = || operands.last().map_or(UNKNOWN, |last| self.operand(last));
        let tainted = |made: Value<'t>| either(terms, [made, self.taints_of(operands)]);
        if let Some(compiler) = compiler(self, call, operands) {
            return compiler;
        }
        let found = match call.transfer {
            Transfer::Opens(operation) if operation.listens() => {
                value(terms, [Atom::Handle(operation.effect, "", operation.access)])
            }
            Transfer::Opens(operation) => {
                let Destinations { known, unknown, .. } = Destinations::of(self, operation, operands);
                let access = match self.accesses(operation, operands)[..] {
                    [only] => only,
                    _ => None,
                };
                let handles = known.into_iter().map(|text| Atom::Handle(operation.effect, text, access));
                value(terms, handles.chain(unknown.map(Atom::Unknown)))
            }
            Transfer::Bodies([only]) => self.result_of(only, &all()),
            // Of several candidates only one runs, and a literal from another would be a guess.
            Transfer::Bodies(bodies) => self.any_result(bodies, &all()),
            Transfer::Impls(bodies) => {
                self.erased_result(bodies, self.settled(first())).unwrap_or_else(|| match self.traces_input {
                    true => self.any_result(bodies, &all()),
                    false => unknown(),
                })
            }
            Transfer::Same => first(),
            Transfer::Converts => match first() {
                whole if whole.iter().any(|atom| matches!(atom, Atom::Record(_))) => unknown(),
                whole => whole,
            },
            Transfer::Parses => text::whole(terms, self.settled(first())),
            Transfer::Address(ty) => address::made(terms, ty, &all()).map_or_else(unknown, tainted),
            Transfer::Any => either(terms, all()),
            Transfer::Fails => &[],
            Transfer::Awaits => self.awaited(first()),
            Transfer::Queries => tainted(&[Atom::Query]),
            Transfer::Next if first().iter().all(|atom| matches!(atom, Atom::List(_))) => {
                either(terms, first().iter().flat_map(|atom| atom.parts()).copied())
            }
            Transfer::JoinsPaths => {
                tainted(text::whole(terms, text::joined(terms, self.settled(first()), last(), text::join_paths)))
            }
            Transfer::JoinsUrls => tainted(text::join_urls(terms, self.settled(first()), last())),
            Transfer::Concatenates => tainted(text::joined(terms, self.settled(first()), last(), text::concatenate)),
            Transfer::Formats => tainted(text::formatted(terms, &all())),
            Transfer::Digits => match self.settled(first()) {
                known if !known.is_empty() && known.iter().all(|atom| matches!(atom, Atom::Text(..))) => known,
                _ => value(terms, [Atom::Unknown(Origin::Number)]),
            },
            Transfer::NewOptions => value(terms, [Atom::Options { reads: false, writes: false }]),
            Transfer::Next | Transfer::Wraps | Transfer::Adapts => {
                self.wrapped(call, operands).map_or_else(unknown, tainted)
            }
            Transfer::Constant | Transfer::Unknown => unknown(),
            Transfer::Reads => self.read_at_run_time(unknown()),
        };
        // What an operation gives back was read as the program ran, whatever chose where it was read.
        match call.modelled.filter(|modelled| self.traces_input && modelled.effects().next().is_some()) {
            Some(_) => self.read_at_run_time(UNKNOWN),
            None => found,
        }
    }

    fn taints_of(&self, operands: &'t [Operand]) -> Value<'t> {
        value(self.terms, self.unknown(Origin::Unstated, operands).iter().copied().filter(Atom::is_taint))
    }

    fn any_result(&self, bodies: &[Body<'t>], arguments: &[Value<'t>]) -> Value<'t> {
        let results: Vec<_> =
            bodies.iter().filter(|_| self.is_tainted).map(|body| self.result_of(body, arguments)).collect();
        derived(self.terms, Origin::Unstated, &results)
    }

    /// The handles that a builder or wrapper is given, if its first argument is one.
    fn wrapped(&self, call: Call<'t>, operands: &'t [Operand]) -> Option<Value<'t>> {
        let first = self.unsettled(operands.first()?);
        let is_kept =
            |atom: &Atom<'t>| atom.is_handle() || matches!((atom, call.transfer), (Atom::Erased(_), Transfer::Adapts));
        let is_carried = |atom: &Atom<'t>| is_kept(atom) || matches!(atom, Atom::Cycle(_));
        first.iter().any(is_carried).then_some(())?;
        let mut atoms = first.to_vec();
        for operand in &operands[1..] {
            let ty = self.operand_type(operand).peeled();
            // A row says what its arguments mean. Elsewhere another handle or a URL may take the first one's place.
            let is_url = is_address(ty) && !ty.is_standard();
            if is_url || (call.modelled.is_none() && self.shared.rows.may_hold_handle(ty)) {
                atoms.extend(self.unsettled(operand));
            }
        }
        let handles =
            value(self.terms, atoms.into_iter().map(|atom| if is_carried(&atom) { atom } else { UNKNOWN[0] }));
        // In a loop, this call only keeps the value as it is if the value is a builder.
        let is_builder = operands.first().is_some_and(|first| self.shared.rows.names_handle(self.operand_type(first)));
        (call.modelled.is_some() || is_builder || handles.iter().any(is_kept)).then_some(handles)
    }

    fn awaited(&self, future: Value<'t>) -> Value<'t> {
        let result = |atom: &'t Atom<'t>| match atom {
            Atom::Future(body, _) => self.result_of(body, &[std::slice::from_ref(atom)]),
            Atom::Handle(..) | Atom::Unknown(_) | Atom::Taint(_) => std::slice::from_ref(atom),
            _ => UNKNOWN,
        };
        either(self.terms, future.iter().map(result))
    }

    /// What a method of a `dyn` value returns, if every impl makes a `dyn` value for it. This is
    /// how awaiting an `async_trait` method comes to mean its own futures and no others.
    fn erased_result(&self, impls: &[Body<'t>], receiver: Value<'t>) -> Option<Value<'t>> {
        let may_be = |atom: &Atom<'t>, own: Term<'t>| match atom {
            Atom::Erased(erased) => self
                .view
                .coercion(erased.maker, erased.number)
                .is_none_or(|it| own.any(|part| alike(part, it.concrete))),
            _ => true,
        };
        let is_chosen = |body: &&Body<'t>| {
            self.view.signature(body).nth(1).is_none_or(|own| receiver.iter().any(|it| may_be(it, own)))
        };
        impls.first().filter(|body| self.view.result(body).holds(holds::INDIRECT))?;
        // A decorator that gives back what the same method gave it may stand for any other impl.
        let forwards = |body: &&Body<'t>| {
            let is_same = |statement: &'t Statement| matches!(self.shared.call(body, statement), Some(Call { transfer: Transfer::Impls(it), .. }) if it == impls);
            let mut results = body.statements().iter().filter(|it| it.into.local == 0).peekable();
            results.peek().is_some() && results.all(is_same)
        };
        let is_any = impls.iter().filter(is_chosen).any(|body| forwards(&body));
        let makers = impls.iter().filter(|body| !forwards(body) && (is_any || is_chosen(body)));
        let found = either(self.terms, makers.map(|body| self.result_of(body, &[])));
        let is_erased = !found.is_empty() && found.iter().all(|atom| matches!(atom, Atom::Erased(_)));
        is_erased.then(|| value(self.terms, found.iter().copied().chain(taints(receiver).into_iter().map(Atom::Taint))))
    }
}

impl<'t> Locals<'t> for Flow<'t> {
    fn body(&self) -> Body<'t> {
        self.body
    }

    fn writes(&self) -> &'t Writes<'t> {
        &self.shared.writes
    }

    fn value(&self, operand: &'t Operand) -> Value<'t> {
        self.operand(operand)
    }

    fn enter(&self, callee: Body<'t>, operands: &'t [Operand]) -> Self {
        let arguments = if callee.is_closure() {
            vec![self.captures(callee)]
        } else {
            operands.iter().map(|it| self.operand(it)).collect()
        };
        self.callee(callee, &arguments)
    }
}
