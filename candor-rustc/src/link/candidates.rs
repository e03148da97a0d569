//! The values that a `dyn` type or function pointer can have in this program.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use memchr::memmem::{self, Finder};
use rustc_hash::FxHashMap;

use super::program::{Def, Home, Program, Sym};
use super::routines::Routine;
use super::traits;
use crate::read::ir::{Module, Table, Target};
use crate::term::{Item, Kind, Term, alike, holds, same_item};

/// Slots before this one are drop, size and alignment.
const FIRST_METHOD: u16 = 3;

#[derive(Clone, Copy)]
pub struct Vtable<'t> {
    unit: usize,
    module: &'t Module,
    table: &'t Table,
}

/// A place where the workspace comes by a value of a `dyn` or function pointer type.
#[derive(Clone, Copy)]
pub struct Origin<'t> {
    pub ty: Term<'t>,
    pub routine: Routine<'t>,
    pub how: How<'t>,
}

#[derive(Clone, Copy)]
pub enum How<'t> {
    /// It makes one from this concrete type.
    Made(Term<'t>),
    /// This function of a dependency returns one.
    Returned(Term<'t>),
    /// This dependency passes one to an impl of its trait.
    Passed(usize),
    /// A library's user can bring one in and have it kept.
    Supplied,
}

pub struct Candidates<'p, 't> {
    program: &'p Program<'t>,
    origins: OnceCell<Vec<Origin<'t>>>,
    by_type: RefCell<FxHashMap<Term<'t>, Rc<[Origin<'t>]>>>,
    vtables: RefCell<FxHashMap<Term<'t>, Rc<[Vtable<'t>]>>>,
    in_crate: RefCell<FxHashMap<usize, Rc<InCrate<'t>>>>,
}

/// The vtables and function pointers that a dependency makes out of its own code.
#[derive(Default)]
pub struct InCrate<'t> {
    pub vtables: Vec<Vtable<'t>>,
    pub pointers: Vec<Sym<'t>>,
}

impl<'t> Vtable<'t> {
    pub fn is(self, other: Self) -> bool {
        std::ptr::eq(self.table, other.table)
    }

    pub fn functions(self) -> impl Iterator<Item = (u16, Sym<'t>)> {
        self.table.slots.iter().filter_map(move |(slot, target)| {
            if let Target::Address(symbol) = target {
                Some((*slot, Sym::new(self.unit, self.module, *symbol)))
            } else {
                None
            }
        })
    }

    pub fn slot(self, wanted: u16) -> Option<Sym<'t>> {
        self.functions().find(|(slot, _)| *slot == wanted).map(|(_, sym)| sym)
    }

    /// Whether the compiler labelled it as this trait's, so that slots can be taken by number.
    pub fn is_labelled(self, program: &Program<'t>, of_trait: Term<'t>) -> bool {
        let labels = self
            .table
            .traits
            .iter()
            .map(|label| &self.module.strings[*label])
            .filter(|label| memmem::find(label.as_bytes(), of_trait.last().as_bytes()).is_some());
        labels.filter_map(|label| program.terms.mangled_type(label)).any(|label| same_item(label, of_trait))
    }

    /// The methods in it, each with the impl that it belongs to.
    pub fn methods(self, program: &Program<'t>) -> impl Iterator<Item = (Sym<'t>, Item<'t>)> {
        let methods = self.functions().filter(|(slot, _)| *slot >= FIRST_METHOD);
        methods.filter_map(|(_, sym)| Some((sym, Item::of(program.path(sym)?).filter(|item| !item.inner)?)))
    }

    /// The concrete type that it is for.
    pub fn concrete(self, program: &Program<'t>) -> Option<Term<'t>> {
        let dropped = self.slot(0).and_then(|sym| traits::dropped(program.path(sym)?));
        dropped
            .or_else(|| self.methods(program).find_map(|(_, item)| Some(item.owner?.own)))
            .or_else(|| program.path(self.slot(FIRST_METHOD)?))
    }

    /// `name` is the trait's [`name_finder`].
    fn implements(self, program: &Program<'t>, of_trait: Term<'t>, name: &Finder<'_>) -> bool {
        // A vtable made in a constant has no label, and an upcast uses a subtrait's vtable.
        let by_methods = || {
            let has = |item: Item<'t>| {
                item.of_trait().is_some_and(|other| {
                    if traits::is_call(of_trait) { traits::is_call(other) } else { same_item(other, of_trait) }
                })
            };
            self.functions().any(|(_, sym)| name.find(sym.text().as_bytes()).is_some())
                && self.methods(program).any(|(_, item)| has(item))
        };
        self.is_labelled(program, of_trait) || by_methods()
    }
}

impl<'p, 't> Candidates<'p, 't> {
    pub fn new(program: &'p Program<'t>) -> Self {
        Self {
            program,
            origins: OnceCell::new(),
            by_type: RefCell::default(),
            vtables: RefCell::default(),
            in_crate: RefCell::default(),
        }
    }

    /// Every vtable in the program that has a trait's methods.
    pub fn vtables(&self, of_trait: Term<'t>) -> Rc<[Vtable<'t>]> {
        let program = self.program;
        let find = || {
            let name = name_finder(of_trait);
            let modules = program
                .units
                .iter()
                .enumerate()
                .flat_map(|(unit, facts)| facts.facts.modules.iter().map(move |module| (unit, module)));
            let all = modules
                .flat_map(|(unit, module)| module.tables.iter().map(move |table| Vtable { unit, module, table }));
            all.filter(|vtable| vtable.table.vtable_shaped && vtable.implements(program, of_trait, &name)).collect()
        };
        self.vtables.borrow_mut().entry(of_trait.base()).or_insert_with(find).clone()
    }

    /// The vtables of a trait that one instance makes.
    pub fn made_by(&self, def: Def<'t>, of_trait: Term<'t>) -> Vec<Vtable<'t>> {
        let name = name_finder(of_trait);
        vtables_in(def).filter(|vtable| vtable.implements(self.program, of_trait, &name)).collect()
    }

    pub fn in_crate(&self, unit: usize) -> Rc<InCrate<'t>> {
        let program = self.program;
        let find = || {
            // Code that came in through type arguments was charged to whoever passed it.
            let is_own = |sym: Sym<'t>| {
                program.path(sym).is_none_or(|path| !path.any(|part| program.is_foreign_to(part, Some(unit))))
            };
            let mut found = InCrate::default();
            for def in program.written_in(unit).filter(|def| {
                def.references()
                    .iter()
                    .any(|reference| matches!(reference.target, Target::Address(_) | Target::Table(_)))
            }) {
                let vtables: Vec<_> = vtables_in(def).collect();
                for target in def.targets() {
                    let Target::Address(symbol) = target else { continue };
                    let sym = def.named(symbol);
                    let in_vtable = vtables.iter().any(|vtable| {
                        !vtable.table.traits.is_empty() && vtable.functions().any(|(_, other)| other.id == sym.id)
                    });
                    let is_function = program.definition(sym.id).is_none_or(|def| !def.definition.is_static);
                    if !in_vtable
                        && is_function
                        && is_own(sym)
                        && !found.pointers.iter().any(|known| known.id == sym.id)
                    {
                        found.pointers.push(sym);
                    }
                }
                found
                    .vtables
                    .extend(vtables.into_iter().filter(|vtable| vtable.functions().all(|(_, sym)| is_own(sym))));
            }
            Rc::new(found)
        };
        self.in_crate.borrow_mut().entry(unit).or_insert_with(find).clone()
    }

    /// Where the workspace comes by values of this full type.
    pub fn origins(&self, ty: Term<'t>) -> Rc<[Origin<'t>]> {
        let all = self
            .origins
            .get_or_init(|| self.program.workspace_routines().flat_map(|routine| self.origins_in(routine)).collect());
        self.by_type
            .borrow_mut()
            .entry(ty)
            .or_insert_with(|| all.iter().copied().filter(|origin| alike(origin.ty, ty)).collect())
            .clone()
    }

    fn origins_in(&self, routine: Routine<'t>) -> Vec<Origin<'t>> {
        let program = self.program;
        let is_indirect = |text: &crate::read::strings::Str| {
            routine.text(*text).contains("dyn ") || routine.text(*text).contains("fn(")
        };
        let mut found = Vec::new();
        let mut add = |types: Vec<Term<'t>>, how| found.extend(types.into_iter().map(|ty| Origin { ty, routine, how }));
        for (from, to) in
            (0..routine.body.coercions.len()).filter_map(|number| program.coercion(routine, number as u32))
        {
            if from.principal().zip(to.principal()).is_none_or(|(from, to)| !same_item(from, to)) {
                add(vec![to], How::Made(from));
            }
        }
        for (callee, result) in routine.body.calls.iter().filter(|(_, result)| is_indirect(result)) {
            let (callee, result) = (program.item(routine, *callee), program.ty(routine, *result));
            let item = Item::of(callee);
            if item.and_then(|item| item.owner).is_some_and(|owner| owner.own.peeled().kind == Kind::Param)
                && program.is_exported(routine.named())
            {
                add(result.indirect_types(), How::Supplied);
            } else if matches!(program.home(callee), Home::Crate(_))
                && !item.and_then(|item| item.owner).is_some_and(|owner| owner.own.peeled().kind == Kind::Dyn)
            {
                let mut passed_in = callee.indirect_types();
                // `block_on` and its kin only pass on what the workspace's own closure or future made.
                let closures = callee.find(holds::CLOSURE, |part| matches!(part.kind, Kind::Anonymous | Kind::Future));
                for closure in closures.into_iter().filter(|_| program.modelled(callee).is_some()) {
                    let results =
                        program.bodies_of(closure, routine).into_iter().flat_map(|body| program.signature(body).next());
                    passed_in.extend(results.flat_map(|result| result.indirect_types()));
                }
                add(
                    result.indirect_types().into_iter().filter(|ty| !passed_in.contains(ty)).collect(),
                    How::Returned(callee),
                );
            }
        }
        let parameters =
            routine.body.signature[1..].iter().filter(|ty| is_indirect(ty)).map(|ty| program.ty(routine, *ty));
        for parameter in parameters.filter(|_| !routine.is_closure()) {
            let is_receiver = routine.body.is_method
                && program.signature(routine).nth(1) == Some(parameter)
                && parameter.kind == Kind::Ref;
            // A borrowed value is followed from call to call instead, unless a struct can keep it.
            let borrowed = parameter.kind == Kind::Ref
                && parameter.peeled().kind == Kind::Dyn
                && !self.is_kept(routine, parameter);
            if program.is_exported(routine) && !borrowed && !is_receiver {
                add(parameter.indirect_types(), How::Supplied);
            }
            let implemented =
                program.instances(routine).iter().find_map(|def| Item::of(program.path(def.sym())?)?.of_trait());
            if let Some(Home::Crate(unit)) = implemented.map(|of_trait| program.home(of_trait)) {
                add(parameter.indirect_types(), How::Passed(unit));
            }
        }
        if routine.number == 0 && program.units[routine.unit].is_library() {
            routine
                .krate
                .public_fields
                .iter()
                .for_each(|ty| add(program.ty(routine, *ty).indirect_types(), How::Supplied));
        }
        found
    }

    fn is_kept(&self, routine: Routine<'t>, reference: Term<'t>) -> bool {
        let name = reference.peeled().principal().map_or("", |of_trait| of_trait.last());
        let fields = routine
            .krate
            .fields
            .iter()
            .filter(|(built, field)| !routine.text(*built).starts_with('{') && routine.text(*field).contains(name));
        fields.map(|(_, field)| self.program.ty(routine, *field)).any(|field| {
            field.any(|part| {
                part.kind == Kind::Ref && part.kids[0].kind == Kind::Dyn && alike(part.kids[0], reference.peeled())
            })
        })
    }
}

/// Finds text that some symbol in each vtable of this trait has, which saves parsing the rest.
fn name_finder(of_trait: Term<'_>) -> Finder<'_> {
    Finder::new(if traits::is_call(of_trait) { "FnOnce" } else { of_trait.last() })
}

pub fn vtables_in(def: Def<'_>) -> impl Iterator<Item = Vtable<'_>> {
    let tables = def.targets().into_iter().filter_map(move |target| {
        if let Target::Table(table) = target { Some(&def.module.tables[table as usize]) } else { None }
    });
    tables.filter(|table| table.vtable_shaped).map(move |table| Vtable { unit: def.unit, module: def.module, table })
}

impl<'t> Program<'t> {
    /// The concrete type in one of a body's coercions, and the `dyn` or pointer type that it becomes.
    pub fn coercion(&self, routine: Routine<'t>, number: u32) -> Option<(Term<'t>, Term<'t>)> {
        let (from, to) = routine.body.coercions.get(number as usize)?;
        let (mut from, mut to) = (self.ty(routine, *from), self.ty(routine, *to));
        // What is unsized lies behind the pointer, as the last argument of any wrappers.
        while !matches!(to.kind, Kind::Dyn | Kind::FnPointer) {
            let inner = |ty: Term<'t>| if ty.kind == Kind::Ref { ty.kids } else { ty.arguments() };
            let at = inner(to).iter().position(|ty| ty.holds(holds::INDIRECT)).filter(|_| to.kind != Kind::Slice)?;
            (from, to) = (inner(from).get(at).copied().unwrap_or_else(|| self.terms.hole()), inner(to)[at]);
        }
        Some((from, to))
    }

    /// Whether every call of this slot is one that we see, so that making the vtable need not pay.
    pub fn is_dispatched_in_workspace(&self, def: Def<'t>, table: &'t Table, slot: u16, target: Target) -> bool {
        let vtable = Vtable { unit: def.unit, module: def.module, table };
        let is_own = |item: Item<'t>| item.of_trait().is_some_and(|of_trait| self.home(of_trait) == Home::Workspace);
        match target {
            _ if !table.vtable_shaped || self.units[def.unit].package.is_none() => false,
            // Behind an upcast to a foreign supertrait, the value can be dropped where we do not look.
            Target::Address(_) if slot == 0 => {
                vtable.methods(self).next().is_some()
                    && vtable.methods(self).all(|(_, item)| {
                        is_own(item) || item.of_trait().is_some_and(|of_trait| of_trait.last() == "Debug")
                    })
            }
            Target::Address(symbol) => {
                self.path(def.named(symbol)).and_then(Item::of).is_some_and(|item| !item.inner && is_own(item))
            }
            _ => false,
        }
    }

    /// The workspace's bodies for one method of a trait.
    pub fn impls_of(&self, of_trait: Term<'t>, method: &str) -> Vec<Routine<'t>> {
        let named = self.workspace().filter_map(|unit| self.index(unit)).flat_map(|index| index.named(method)).copied();
        let belongs = |routine: &Routine<'t>| match (routine.in_impl(), self.instances(routine).first()) {
            (false, _) => routine.segments.iter().rev().nth(1) == Some(&of_trait.last()),
            (true, Some(def)) => self
                .path(def.sym())
                .and_then(Item::of)
                .and_then(|item| item.of_trait())
                .is_some_and(|other| same_item(other, of_trait)),
            (true, None) => {
                routine.body.header.of_trait == crate::read::mir::Written::Hidden
                    || routine.written(routine.body.header.of_trait) == Some(of_trait.last())
            }
        };
        named.filter(|routine| routine.is_function()).filter(belongs).collect()
    }
}
