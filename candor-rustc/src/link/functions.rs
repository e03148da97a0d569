//! The functions that are reported: their names and places.

use rustc_hash::FxHashMap;

use super::ids::{FunctionId, Location, UnitId};
use super::index::{Body, Def, Index, Namespace, View};
use super::label::{label, short_type};
use super::namesakes::{Facets, qualify};
use crate::read::items::{ItemKind, Type};
use crate::term::{Kind, Term};

/// What `lazy_static!` calls the function that holds a static's initialiser.
const LAZY_STATIC_INITIALISER: &str = "__static_ref_initialize";

/// What `derive(Eq)` has called its empty method.
const EQ_MARKERS: [&str; 2] = ["assert_fields_are_eq", "assert_receiver_is_total_eq"];

pub struct Function<'t> {
    pub package: usize,
    pub name: String,
    pub at: Location<'t>,
    pub entry_point: bool,
    pub facets: Facets<'t>,
    /// The provided method that it may stand in for, as `package#name`.
    pub overrides: String,
    /// The method of a workspace's trait that it implements, by its full path.
    pub declaration: String,
    pub signature: String,
}

#[derive(Default)]
pub struct Functions<'t> {
    pub all: Vec<Function<'t>>,
    by_name: FxHashMap<(usize, String), Vec<FunctionId>>,
    by_facets: FxHashMap<(usize, String, Facets<'t>), FunctionId>,
    by_body: FxHashMap<Body<'t>, FunctionId>,
    by_def: FxHashMap<Def<'t>, FunctionId>,
}

impl<'t> Functions<'t> {
    pub fn new(index: Index<'t>) -> Self {
        let mut functions = Self::default();
        let units: FxHashMap<_, _> =
            index.crates.workspace().map(|it| (it, Facets::of_unit(index.crates, it))).collect();
        let mut methods = Vec::new();
        for body in index.bodies.in_workspace().filter(|body| body.is_function() && !is_scaffolding(index, body)) {
            let outermost = body.outermost();
            let function = functions.of_body(outermost).unwrap_or_else(|| {
                let (name, facets) = (reported_name(index, outermost), units[&body.unit].of_body(index, outermost));
                methods.extend(outermost.in_impl().then_some(outermost));
                let function = functions.add(index, body.unit, name, facets, place_of(index, outermost));
                functions.all[function.0].signature = signature(index.workspace, outermost).unwrap_or_default();
                function
            });
            functions.all[function.0].entry_point |= is_entry_point(index, body) || is_test(outermost);
            functions.by_body.extend([(body, function), (outermost, function)]);
        }
        for unit in index.crates.workspace() {
            for &def in index.definitions.written_in(unit).iter().filter(|def| !def.definition.is_static) {
                let function = match index.instances.namesake(def) {
                    Some(body) => functions.of_body(body),
                    None => functions.add_without_body(index, unit, &units[&unit], def),
                };
                functions.by_def.extend(function.map(|function| (def, function)));
            }
        }
        functions.qualify_namesakes();
        for method in methods {
            let (function, provided) = (functions.by_body[method], functions.provided_for(index, method));
            functions.all[function.0].overrides = provided.unwrap_or_default();
            functions.all[function.0].declaration = declaration(index, method).unwrap_or_default();
        }
        functions
    }

    pub fn of_body(&self, body: Body<'t>) -> Option<FunctionId> {
        self.by_body.get(body).copied()
    }

    pub fn of_def(&self, def: Def<'t>) -> Option<FunctionId> {
        self.by_def.get(&def).copied()
    }

    /// Shims and constructors have no body to list. Anything else must not go unreported.
    fn add_without_body(
        &mut self,
        index: Index<'t>,
        unit: UnitId,
        facets: &Facets<'t>,
        def: Def<'t>,
    ) -> Option<FunctionId> {
        let path = index.definitions.path(def.sym());
        let name = label(path.filter(|path| matches!(path.base().kind, Kind::Value | Kind::Closure))?);
        let name = name.split_once("::").map_or(name.as_str(), |(_, rest)| rest).trim_end_matches("::{closure}");
        // Nothing says which namesake it belongs to, so it is charged to the first in its binary.
        let known = self.by_name.get(&(index.crates.unit(unit).package.unwrap_or_default(), name.to_owned()));
        let known = known.into_iter().flatten().copied().find(|id| self.all[id.0].facets.binary == facets.binary);
        known.or_else(|| Some(self.add(index, unit, name.to_owned(), facets.clone(), def.start())))
    }

    fn add(
        &mut self,
        index: Index<'t>,
        unit: UnitId,
        name: String,
        facets: Facets<'t>,
        at: Location<'t>,
    ) -> FunctionId {
        let package = index.crates.unit(unit).package.unwrap_or_default();
        *self.by_facets.entry((package, name.clone(), facets.clone())).or_insert_with(|| {
            let id = FunctionId(self.all.len());
            self.by_name.entry((package, name.clone())).or_default().push(id);
            self.all.push(Function {
                package,
                name,
                at,
                entry_point: false,
                facets,
                overrides: String::new(),
                declaration: String::new(),
                signature: String::new(),
            });
            id
        })
    }

    fn qualify_namesakes(&mut self) {
        for ((_, name), namesakes) in self.by_name.iter().filter(|(_, namesakes)| namesakes.len() > 1) {
            let names = qualify(name, &namesakes.iter().map(|id| &self.all[id.0].facets).collect::<Vec<_>>());
            namesakes.iter().zip(names).for_each(|(id, name)| self.all[id.0].name = name);
        }
    }

    /// What would answer a call to an impl's method, if the impl lacked it. Another crate's trait may provide any.
    fn provided_for(&self, index: Index<'t>, method: Body<'t>) -> Option<String> {
        let (view, names) = (index.workspace, index.workspace.names);
        let of_trait = view.impls.header(names.parent(view.item_of(method)?)).1?;
        let Some(declaration) = names.definitions(of_trait).into_iter().find(|it| index.crates.is_workspace(it.unit))
        else {
            return Some(format!("{}::{}", of_trait.last(), method.name()));
        };
        let provided = index.bodies.of_item(names.member(declaration, method.name(), Namespace::Value)?)?;
        let Function { package, name, .. } = &self.all[self.of_body(provided)?.0];
        Some(format!("{}#{name}", index.setting.packages[*package].name.replace('-', "_")))
    }
}

fn declaration<'t>(index: Index<'t>, method: Body<'t>) -> Option<String> {
    let (view, names) = (index.workspace, index.workspace.names);
    let of_trait = view.impls.header(names.parent(view.item_of(method)?)).1?;
    let declared = names.definitions(of_trait).into_iter().find(|it| index.crates.is_workspace(it.unit))?;
    let segments = [index.crates.root(declared.unit).name].into_iter().chain(names.path(declared).segments());
    Some(segments.chain([method.name()]).collect::<Vec<_>>().join("::"))
}

fn reported_name<'t>(index: Index<'t>, body: Body<'t>) -> String {
    let own = body.in_impl().then(|| type_name(index, body));
    let is_lazy_static = index.bodies.children(body).iter().any(|child| child.name() == LAZY_STATIC_INITIALISER);
    let lazy = (is_lazy_static || (!body.is_function() && !is_test(body))).then_some("<lazy>");
    // actix-web's `#[get]` turns `fn show` into a struct of that name, and moves the function into a method of it.
    let wraps_namesake = index.bodies.children(body).iter().any(|it| it.is_function() && Some(it.name()) == own);
    let name = Some(body.name()).filter(|name| !is_lazy_static && !wraps_namesake && !name.starts_with('{'));
    let segments: Vec<_> = lazy.into_iter().chain(body.modules()).chain(own).chain(name).collect();
    if segments.is_empty() { "<const>".into() } else { segments.join("::") }
}

/// The outermost names of a function's types as written, such as `str,u32>Result`, after its type's [`instance`].
fn signature<'t>(view: &View<'t>, body: Body<'t>) -> Option<String> {
    let def = view.item_of(body)?;
    let ItemKind::Function { inputs, output, .. } = &view.names.item(def).kind else { return None };
    let name = |mut ty: &Type| {
        while let Type::Ref(_, pointee) = ty {
            ty = pointee;
        }
        let last = if let Type::Path(path) = ty { path.segments.last() } else { None };
        last.map_or("_", |last| &view.names.around(def).items.strings[last.name])
    };
    let types = format!("{}>{}", inputs.iter().map(name).collect::<Vec<_>>().join(","), name(output));
    let own = body.in_impl().then(|| instance(view.impls.header(view.names.parent(def)).0));
    Some(own.filter(|it| !it.is_empty()).map_or(types.clone(), |own| format!("{own}|{types}")))
}

/// What tells `Store<Disk>` from `Store<Memory>`: here `<Disk>`. It is empty for `Store` and `Store<T>`.
pub fn instance(own: Term<'_>) -> String {
    let arguments = own.peeled().arguments();
    let name = |ty: &Term<'_>| if ty.kind == Kind::Param { "_".into() } else { short_type(ty) };
    if arguments.iter().all(|ty| ty.kind == Kind::Param) {
        return String::new();
    }
    format!("<{}>", arguments.iter().map(name).collect::<Vec<_>>().join(","))
}

/// The name of the type that a method is for.
fn type_name<'t>(index: Index<'t>, body: Body<'t>) -> &'t str {
    let view = index.workspace;
    let Some(block) = view.item_of(body).map(|def| view.names.parent(def)) else { return "impl" };
    let own = view.impls.header(block).0.peeled();
    let (ItemKind::Impl { own: Type::Path(written), .. }, Kind::Hole) = (&view.names.item(block).kind, own.kind) else {
        return match own.kind {
            Kind::Slice => "slice",
            Kind::Tuple => "tuple",
            Kind::FnPointer => "fn",
            Kind::Hole => "impl",
            Kind::Primitive if own.name == "!" => "impl",
            _ => own.principal().unwrap_or(own).last(),
        };
    };
    written.segments.last().map_or("impl", |last| &view.names.around(block).items.strings[last.name])
}

/// A body's path in the form that symbols have, with its own parameters for arguments.
pub fn path_of<'t>(view: &View<'t>, body: Body<'t>) -> Option<Term<'t>> {
    let (names, terms, def) = (view.names, view.terms, view.item_of(body)?);
    let block = names.parent(def);
    let parent = match names.item(block).kind {
        ItemKind::Impl { .. } => {
            let (own, of_trait) = view.impls.header(block);
            terms.make(
                Kind::Impl,
                "",
                0,
                &[names.path(names.module(block)), own].into_iter().chain(of_trait).collect::<Vec<_>>(),
            )
        }
        ItemKind::Trait => terms.make(Kind::As, "", 0, &[view.lower.own(), names.path(block)]),
        _ => return Some(names.path(def)),
    };
    Some(terms.make(Kind::Value, names.name(def), 0, &[parent]))
}

/// Where a function is. One from another crate's macro is placed at the call of that macro.
pub fn place_of<'t>(index: Index<'t>, body: Body<'t>) -> Location<'t> {
    let written = body.location(body.mir.span);
    if std::path::Path::new(written.file).is_relative() && written.line > 0 {
        return written;
    }
    let sources = &index.crates.unit(body.unit).facts.sources;
    let is_own = |at: &Location<'t>| at.line > 0 && sources.iter().any(|(file, _)| file.ends_with(at.file));
    let inside = [body].into_iter().chain(index.bodies.children(body).iter().copied());
    let compiled = inside.flat_map(|body| index.instances.of(body)).map(|def| def.start());
    let root = sources.first().and_then(|(file, _)| file.to_str()).map(|file| Location {
        file,
        line: 1,
        column: 1,
        ..written
    });
    [written].into_iter().chain(compiled).chain(body.impl_location()).find(is_own).or(root).unwrap_or(written)
}

pub fn is_entry_point<'t>(index: Index<'t>, body: Body<'t>) -> bool {
    let invocation = index.crates.invocation(body.unit);
    let is_program =
        || invocation.values("--crate-type").any(|it| it == "bin") || invocation.values("--cfg").any(|it| it == "test");
    (body.segments == ["main"] && is_program()) || index.instances.of(body).iter().any(|def| def.is_unmangled())
}

fn is_test(body: Body<'_>) -> bool {
    !body.is_function() && body.text(body.mir.signature[0]).ends_with("TestDescAndFn")
}

/// Whether the compiler added it for its own purposes: the test harness's `main`, or a check of bounds.
fn is_scaffolding<'t>(index: Index<'t>, body: Body<'t>) -> bool {
    let runs_tests = || body.mir.calls.iter().any(|(callee, _)| body.text(*callee).contains("test_main_static"));
    (EQ_MARKERS.contains(&body.name()) && body.mir.calls.is_empty())
        || (body.name() == "main" && index.crates.unit(body.unit).is_test() && runs_tests())
}
