//! The functions that are reported: their names, places and instances.

use rustc_hash::{FxHashMap, FxHashSet};

use super::frame::last_name;
use super::program::{Def, Home, Program};
use super::routines::Routine;
use super::walk::Spot;
use crate::models::{Action, Destination};
use crate::term::{Item, Kind, Term};

/// What `lazy_static!` calls the function that holds a static's initialiser.
const LAZY_STATIC_INITIALISER: &str = "__static_ref_initialize";

/// What `derive(Eq)` has called its empty method.
const EQ_MARKERS: [&str; 2] = ["assert_fields_are_eq", "assert_receiver_is_total_eq"];

pub struct Function<'t> {
    pub package: usize,
    pub name: String,
    pub at: Spot<'t>,
    pub entry_point: bool,
}

pub struct Functions<'t> {
    pub all: Vec<Function<'t>>,
    by_name: FxHashMap<(usize, String), usize>,
    by_routine: FxHashMap<Routine<'t>, usize>,
}

impl<'t> Functions<'t> {
    pub fn new(program: &Program<'t>) -> Self {
        let mut functions = Self { all: Vec::new(), by_name: FxHashMap::default(), by_routine: FxHashMap::default() };
        for routine in
            program.workspace_routines().filter(|routine| routine.is_function() && !program.is_scaffolding(routine))
        {
            let outermost = outermost(routine);
            let known = functions.by_routine.get(outermost).copied();
            let function = known.unwrap_or_else(|| {
                functions.add(program, routine.unit, program.reported_name(outermost), program.place_of(outermost))
            });
            functions.all[function].entry_point |= program.is_entry_point(routine) || program.is_test(outermost);
            functions.by_routine.extend([(routine, function), (outermost, function)]);
        }
        functions
    }

    fn add(&mut self, program: &Program<'t>, unit: usize, name: String, at: Spot<'t>) -> usize {
        let package = program.units[unit].package.unwrap_or_default();
        *self.by_name.entry((package, name)).or_insert_with_key(|(_, name)| {
            self.all.push(Function { package, name: name.clone(), at, entry_point: false });
            self.all.len() - 1
        })
    }

    pub fn of_routine(&self, routine: Routine<'t>) -> Option<usize> {
        self.by_routine.get(routine).copied()
    }

    pub fn of_def(&mut self, program: &Program<'t>, def: Def<'t>) -> Option<usize> {
        let unit = program
            .unit_of_def(def)
            .filter(|unit| program.home_of_unit(*unit) == Home::Workspace && !def.definition.is_static)?;
        if let Some(routine) = program.routine(def) {
            return self.of_routine(routine);
        }
        // Shims and constructors have no body to list. Anything else must not go unreported.
        let path = program.path(def.sym()).filter(|path| matches!(path.base().kind, Kind::Value | Kind::Closure))?;
        let name = program.label(path);
        let name = name.split_once("::").map_or(name.as_str(), |(_, rest)| rest).trim_end_matches("::{closure}");
        Some(self.add(program, unit, name.to_owned(), def.spot(def.definition.at)))
    }
}

/// The body that a closure or nested function is reported as. `const _` only wraps what it holds.
pub fn outermost<'t>(routine: Routine<'t>) -> Routine<'t> {
    routine.ancestors().filter(|outer| outer.name() != "_").last().unwrap_or(routine)
}

impl<'t> Program<'t> {
    /// A body's path in the form that rows are matched against.
    pub fn row_path(&self, routine: Routine<'t>) -> Term<'t> {
        let terms = &self.terms;
        let module =
            routine.modules().fold(self.roots[routine.unit], |parent, name| terms.make(Kind::Type, name, 0, &[parent]));
        let named = |name: &str| terms.make(Kind::Type, name, 0, &[module]);
        let parent = match (routine.in_impl(), routine.written(routine.body.header.of_trait)) {
            (true, Some(of_trait)) => terms.make(
                Kind::Impl,
                "",
                0,
                &[
                    module,
                    named(&self.type_name(routine)),
                    super::traits::by_name(terms, of_trait).unwrap_or_else(|| named(of_trait)),
                ],
            ),
            (true, None) => terms.make(Kind::Impl, "", 0, &[module, named(&self.type_name(routine))]),
            (false, _) => module,
        };
        terms.make(Kind::Type, routine.name(), 0, &[parent])
    }

    fn reported_name(&self, routine: Routine<'t>) -> String {
        let own = routine.in_impl().then(|| self.type_name(routine));
        let is_lazy_static = self.children(routine).iter().any(|child| child.name() == LAZY_STATIC_INITIALISER);
        let lazy = (is_lazy_static || (!routine.is_function() && !self.is_test(routine))).then_some("<lazy>");
        let name = Some(routine.name()).filter(|name| !is_lazy_static && !name.starts_with('{'));
        let segments: Vec<_> = lazy.into_iter().chain(routine.modules()).chain(own.as_deref()).chain(name).collect();
        if segments.is_empty() { "<const>".into() } else { segments.join("::") }
    }

    /// The name of the type that a method is for.
    fn type_name(&self, routine: Routine<'t>) -> String {
        let of_instance =
            self.instances(routine).iter().find_map(|def| Some(Item::of(self.path(def.sym())?)?.owner?.own));
        if let Some(name) = routine.written(routine.body.header.own_type) {
            // A derive can write impls for types of its own making.
            let made = of_instance.filter(|own| routine.body.header.derived && self.home(own) == Home::Workspace);
            return made.map_or(name, |own| own.last()).to_owned();
        }
        let unwrapped = |ty: Term<'t>| {
            if matches!(ty.last(), "Pin" | "Box" | "Rc" | "Arc")
                && of_instance.is_none_or(|own| own.last() != ty.last())
            {
                ty.arguments().first().copied().unwrap_or(ty)
            } else {
                ty
            }
        };
        let receiver = self.signature(routine).nth(1).filter(|_| routine.body.is_method).map(unwrapped);
        let of_future = || {
            let future = self.signature(routine).next().filter(|result| result.kind == Kind::Future)?;
            Some(Item::innermost(future.kids[0])?.owner?.own)
        };
        let mentioned = || {
            self.signature(routine).find_map(|ty| {
                ty.find(u8::MAX, |part| {
                    part.is_path() && self.home(part) == Home::Workspace && part.last().starts_with(char::is_uppercase)
                })
                .first()
                .copied()
                .or(Some(ty).filter(|ty| ty.is_path() && self.home(ty) == Home::Workspace))
            })
        };
        let ty = receiver
            .or(of_instance)
            .or_else(of_future)
            .or_else(mentioned)
            .or_else(|| self.signature(routine).next())
            .map(|ty| ty.peeled());
        match ty.map(|ty| (ty.kind, ty.principal().unwrap_or(ty).last())) {
            Some((Kind::Slice, _)) => "slice".into(),
            Some((Kind::Tuple, _)) => "tuple".into(),
            Some((Kind::FnPointer, _)) => "fn".into(),
            Some((_, name)) if name.chars().all(|c| c.is_alphanumeric() || c == '_') && !name.is_empty() => name.into(),
            _ => "impl".into(),
        }
    }

    /// Where a function is. One from another crate's macro is placed at the call of that macro.
    pub fn place_of(&self, routine: Routine<'t>) -> Spot<'t> {
        let facts = &self.units[routine.unit].facts;
        let is_own = |spot: &Spot<'t>| spot.line > 0 && facts.sources.iter().any(|(file, _)| file.ends_with(spot.file));
        let written = routine.spot(routine.body.span);
        if std::path::Path::new(written.file).is_relative() && written.line > 0 {
            return written;
        }
        let compiled = [routine]
            .into_iter()
            .chain(self.children(routine).iter().copied())
            .flat_map(|routine| self.instances(routine))
            .map(|def| def.spot(def.definition.at));
        let block = routine.body.header.block.map(|block| routine.spot(block));
        let root = facts.sources.first().and_then(|(file, _)| file.to_str()).map(|file| Spot {
            file,
            line: 1,
            column: 1,
            ..written
        });
        [written].into_iter().chain(compiled).chain(block).find(is_own).or(root).unwrap_or(written)
    }

    fn is_test(&self, routine: Routine<'t>) -> bool {
        !routine.is_function() && routine.text(routine.body.signature[0]).ends_with("TestDescAndFn")
    }

    /// Whether the compiler added it for its own purposes: the test harness's `main`, or a check of bounds.
    fn is_scaffolding(&self, routine: Routine<'t>) -> bool {
        let runs_tests =
            || routine.body.calls.iter().any(|(callee, _)| routine.text(*callee).contains("test_main_static"));
        (EQ_MARKERS.contains(&routine.name()) && routine.body.calls.is_empty())
            || (self.units[routine.unit].is_test() && runs_tests())
    }

    pub fn is_entry_point(&self, routine: Routine<'t>) -> bool {
        let unit = &self.units[routine.unit];
        let is_main = routine.segments == ["main"]
            && (unit.facts.invocation.values("--crate-type").any(|kind| kind == "bin")
                || unit.facts.invocation.values("--cfg").any(|cfg| cfg == "test"));
        is_main || self.instances(routine).iter().any(|def| def.definition.home == 0)
    }

    /// Whether code that we cannot see can call it with types and values of its own.
    pub fn is_exported(&self, routine: Routine<'t>) -> bool {
        let for_c = self.instances(routine).iter().any(|def| def.definition.home == 0);
        let nested = routine.ancestors().skip(1).any(|outer| outer.is_function());
        routine.is_function()
            && !routine.is_closure()
            && (for_c || (routine.body.header.public && !nested && self.units[routine.unit].is_library()))
    }

    /// The compiled copies of a workspace body.
    pub fn instances(&self, routine: Routine<'t>) -> &[Def<'t>] {
        let all = self.instances.get_or_init(|| {
            let mut all: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for def in self.workspace().flat_map(|unit| self.written_in(unit)).filter(|def| !def.definition.is_static) {
                if let Some(routine) = self.routine(def) {
                    all.entry(routine).or_default().push(def);
                }
            }
            // Codegen units are named by hashes that differ from one checkout to another.
            all.values_mut()
                .filter(|defs| defs.len() > 1)
                .for_each(|defs| defs.sort_by_cached_key(|def| self.path(def.sym()).map(|path| path.sort_key())));
            all
        });
        all.get(routine).map_or(&[], Vec::as_slice)
    }

    /// Whether knowing a body's arguments can change its answer: it may pass them on to something
    /// that takes a destination, or call through one. Calls are matched by name, which is generous.
    pub fn uses_values(&self, routine: Routine<'t>) -> bool {
        self.home_of_unit(routine.unit) != Home::Workspace
            || self.value_users.get_or_init(|| self.find_value_users()).contains(routine)
    }

    fn find_value_users(&self) -> FxHashSet<Routine<'t>> {
        let located = |action: &Action| matches!(action, Action::Performs(operation) if matches!(operation.destination, Destination::Arguments(_) | Destination::Handle));
        let may_locate = self.models.locators(&self.by_name.keys().copied().collect::<Vec<_>>());
        let mut sinks: FxHashMap<_, (bool, &str)> = FxHashMap::default();
        let mut callers: FxHashMap<&str, Vec<Routine<'t>>> = FxHashMap::default();
        let mut pending = Vec::new();
        for routine in self.workspace_routines() {
            let mut uses = routine.body.signature[1..].iter().any(|ty| routine.text(*ty).contains("fn("));
            for (callee, _) in &routine.body.calls {
                let (is_sink, name) = *sinks.entry((routine.unit, *callee)).or_insert_with(|| {
                    let (text, name) = (routine.text(*callee), last_name(routine.text(*callee)));
                    let by_row = || {
                        self.modelled(self.item(routine, *callee))
                            .or_else(|| self.modelled_symbol(name))
                            .is_some_and(|modelled| self.actions(modelled).any(located))
                    };
                    (text.starts_with("<dyn ") || text.contains("Box<dyn ") || (may_locate(name) && by_row()), name)
                });
                uses |= is_sink;
                callers.entry(name).or_default().push(routine);
            }
            pending.extend(uses.then_some(routine));
        }
        let mut users = FxHashSet::default();
        while let Some(routine) = pending.pop() {
            if users.insert(routine) {
                pending.extend(routine.parent.filter(|_| routine.is_closure()));
                pending.extend(
                    callers.remove(routine.name()).filter(|_| routine.body.signature.len() > 1).into_iter().flatten(),
                );
            }
        }
        users
    }
}
