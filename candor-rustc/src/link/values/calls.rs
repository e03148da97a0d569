//! What a call's result has to do with its arguments.

use super::address::is_typed_address;
use crate::link::generic::{Callee, Solver};
use crate::link::ids::Owner;
use crate::link::index::{Body, Namespace};
use crate::link::label::{Modelled, Rows};
use crate::link::traits;
use crate::link::types::{Openness, is_boxed_future};
use crate::models::{Destination, Operation};
use crate::read::mir::last_name;
use crate::term::{FnPath, Kind, Term};

/// Standard functions that give back their first argument, borrowed, wrapped or converted.
#[rustfmt::skip]
const TRANSPARENT: &[&str] = &[
    "into", "from", "as_ref", "as_mut", "as_deref", "as_deref_mut", "borrow", "deref", "deref_mut", "clone", "cloned", "copied",
    "to_owned", "to_string", "as_str", "as_path", "as_os_str", "as_c_str", "as_ptr", "to_path_buf", "to_os_string",
    "into_os_string", "into_boxed_str", "into_owned", "to_str", "to_string_lossy", "display", "as_slice",
    "unwrap", "expect", "ok", "ok_or", "ok_or_else", "map_err", "branch", "must_use", "identity", "black_box",
    "pin", "into_pin", "new_unchecked", "into_future", "into_iter", "iter", "format", "new_display", "from_str_nonconst",
];

/// Those of them that can run a struct's own code, which may give any of its fields or none.
const CONVERSIONS: [&str; 7] = ["into", "from", "to_string", "new_display", "as_ref", "deref", "borrow"];

/// Types whose `new` only wraps its argument.
const WRAPPERS: [&str; 8] = ["Box", "Rc", "Arc", "Pin", "Path", "OsStr", "CString", "AssertUnwindSafe"];

/// Types that hold an address as the text that they were parsed from.
const ADDRESSES: [&str; 4] = ["Url", "Uri", "PathBuf", "String"];

const PARSERS: [&str; 6] = ["parse", "parse_with_params", "from_str", "from_static", "try_from", "try_into"];

/// The modules of std whose types pass a handle's reads and writes on, and never swap it for another.
const STREAM_MODULES: [&str; 6] = ["io", "iter", "fs", "net", "process", "os"];

/// Methods of `Option` and `Result` whose value may be one that a closure or `Default` makes up.
const SUBSTITUTES: [&str; 5] = ["unwrap_or_else", "unwrap_or_default", "or_else", "map_or", "map_or_else"];

/// How the names of types end whose contents can be replaced through a shared reference.
const CELLS: [&str; 5] = ["Mutex", "Lock", "Cell", "Swap", "SwapAny"];

/// Functions without arguments whose result is always the same.
const CONSTRUCTORS: [&str; 3] = ["new", "default", "new_uninit"];

#[derive(Clone, Copy)]
pub enum Transfer<'t> {
    /// A row names a destination, and the result is a handle on that.
    Opens(&'t Operation),
    /// The result of one of these bodies of the workspace.
    Bodies(&'t [Body<'t>]),
    /// The result of whichever of these impls an open or `dyn` receiver picks.
    Impls(&'t [Body<'t>]),
    /// The first argument, unchanged.
    Same,
    /// The same, unless it is a struct.
    Converts,
    /// The first argument's text, as an address.
    Parses,
    /// An address of this type, made of the numbers that it is given.
    Address(Term<'t>),
    /// Any of the arguments.
    Any,
    /// Nothing but a failure.
    Fails,
    Awaits,
    /// The boxed future of a database call.
    Queries,
    Next,
    JoinsPaths,
    JoinsUrls,
    Concatenates,
    Formats,
    /// The digits of an integer.
    Digits,
    NewOptions,
    /// A builder or wrapper, which goes where the handles that it was given go.
    Wraps,
    /// One of `std::io`'s adapters, such as `BufReader` or `Bytes`, which also keeps the `dyn` values that it is given.
    Adapts,
    /// Something that depends on no input.
    Constant,
    /// Something that the program reads or is told as it runs.
    Reads,
    Unknown,
}

/// What one call statement is, to the dataflow.
#[derive(Clone, Copy)]
pub struct Call<'t> {
    pub function: Option<FnPath<'t>>,
    pub modelled: Option<Modelled<'t>>,
    pub transfer: Transfer<'t>,
}

pub fn is_address(ty: Term<'_>) -> bool {
    ADDRESSES.contains(&ty.last()) || is_typed_address(ty)
}

/// sqlx's `AssertSqlSafe(text)` only vouches for its text.
pub fn wraps_sql(built: &str) -> bool {
    last_name(built) == "AssertSqlSafe"
}

pub fn is_options(ty: Term<'_>) -> bool {
    ty.peeled().last() == "OpenOptions"
}

impl<'t> Call<'t> {
    /// A call to `path` with a first argument and a result of these types.
    pub fn new(
        solver: &Solver<'t>,
        rows: &Rows<'t>,
        path: Term<'t>,
        first: Option<Term<'t>>,
        result: Term<'t>,
    ) -> Self {
        let callees = solver.resolve(path).into_result().unwrap_or_default();
        let function = FnPath::innermost(path).filter(|_| path.base().kind == Kind::Value);
        let modelled = match callees.first() {
            Some(Callee::Item { path, .. } | Callee::Standard(path) | Callee::Unseen(path)) => rows.of(path),
            _ => None,
        };
        let mut call = Self { function, modelled, transfer: Transfer::Unknown };
        if let Some(function) = function {
            call.transfer = call.in_workspace(solver, &function, &callees).unwrap_or_else(|| {
                let is_standard = callees.iter().all(|callee| matches!(callee, Callee::Standard(_)));
                call.elsewhere(solver, &function, is_standard && !callees.is_empty(), first, result)
            });
        }
        call
    }

    fn in_workspace(&self, solver: &Solver<'t>, function: &FnPath<'t>, callees: &[Callee<'t>]) -> Option<Transfer<'t>> {
        let view = solver.view;
        let mut operations = self.modelled.into_iter().flat_map(Modelled::operations);
        if let Some(operation) = operations
            .find(|it| it.listens() || matches!(it.destination, Destination::Arguments(_) | Destination::Pieces))
        {
            return Some(Transfer::Opens(operation));
        }
        let body = |callee: &Callee<'t>| match callee {
            Callee::Item { def, .. } if view.names.crates.is_workspace(def.unit) => view.bodies.of_item(*def),
            _ => None,
        };
        match callees {
            [.., Callee::Open(_) | Callee::Dynamic(_)] => {
                let of_trait = function.of_trait().filter(|it| view.names.crates.owner(it) == Owner::Workspace)?;
                Some(Transfer::Impls(view.terms.list(&impls_of(solver, of_trait, function.name))))
            }
            [] => None,
            _ => Some(Transfer::Bodies(view.terms.list(&callees.iter().map(body).collect::<Option<Vec<_>>>()?))),
        }
    }

    fn elsewhere(
        &self,
        solver: &Solver<'t>,
        function: &FnPath<'t>,
        is_standard: bool,
        first: Option<Term<'t>>,
        result: Term<'t>,
    ) -> Transfer<'t> {
        let (name, own) = (function.name, function.own().map(|own| own.peeled()));
        let own_name = own.map_or("", |own| own.last());
        let reads = self.modelled.is_some_and(|modelled| modelled.effects().next().is_some());
        let Some(first) = first.map(|first| first.peeled()) else {
            return match name {
                "new" | "options" if is_options(result) => Transfer::NewOptions,
                _ if CONSTRUCTORS.contains(&name) && !reads => Transfer::Constant,
                _ => Transfer::Reads,
            };
        };
        // A caller's type, a future or an iterator behind a parameter is taken to convert as std's own do.
        let is_open = own.is_some_and(|own| Openness::of(own).is_some());
        let is_standard =
            is_standard || (function.of_trait().is_some_and(|it| it.is_standard()) && (is_open || !reads));
        let makes_own =
            result.is_path() && solver.view.names.crates.owner(result) == Owner::Workspace && first != result;
        match (name, own_name) {
            _ if own.is_some_and(|own| own.kind == Kind::Dyn) => Transfer::Reads,
            _ if is_boxed_future(result) && self.modelled.is_some_and(Modelled::only_queries) => Transfer::Queries,
            _ if PARSERS.contains(&name) && result.any(is_address) => Transfer::Parses,
            ("poll", _) if function.of_trait().is_some_and(|it| traits::is(it, "Future")) => Transfer::Awaits,
            ("join", "Url") => Transfer::JoinsUrls,
            _ if !is_standard => self.wrapper(function, result),
            ("new" | "from" | "into", _) if is_typed_address(result) && (!first.is_path() || first.is_standard()) => {
                Transfer::Address(result)
            }
            ("new_display", _) if first.kind == Kind::Primitive && first.name.starts_with(['i', 'u']) => {
                Transfer::Digits
            }
            ("from_residual", _) => Transfer::Fails,
            ("next", _) => Transfer::Next,
            ("join", "Path") => Transfer::JoinsPaths,
            ("add", "String") => Transfer::Concatenates,
            ("unwrap_or" | "or", "Option" | "Result") => Transfer::Any,
            ("new" | "new_v1" | "new_const" | "from_str", "Arguments") => Transfer::Formats,
            ("new", _) if WRAPPERS.contains(&own_name) => Transfer::Same,
            ("into" | "from", _) if makes_own => Transfer::Unknown,
            _ if CONVERSIONS.contains(&name) && !(first.is_path() && first.is_standard()) && first != result => {
                Transfer::Converts
            }
            _ if TRANSPARENT.contains(&name) => Transfer::Same,
            _ => self.wrapper(function, result),
        }
    }

    fn wrapper(&self, function: &FnPath<'t>, result: Term<'t>) -> Transfer<'t> {
        let own = function.own().map(|own| own.peeled());
        let declaring = function.of_trait().or(own).unwrap_or(function.parent);
        let is_stream = declaring.segments().first().is_some_and(|module| STREAM_MODULES.contains(module));
        // `open(a).map(BufReader::new)` wraps, where `open(a).or_else(|_| open(b))` does not.
        let maps = own.is_some_and(|own| traits::is(own, "Option") || traits::is(own, "Result"))
            && !SUBSTITUTES.contains(&function.name)
            && !function.arguments.iter().any(|ty| ty.kind == Kind::Anonymous || ty.kind == Kind::Param);
        let is_cell = result.any(|part| part.is_path() && CELLS.iter().any(|end| part.last().ends_with(end)));
        if is_options(result) && own.is_some_and(is_options) {
            Transfer::Same
        } else if is_cell || own.is_some_and(|own| own.is_open()) || (declaring.is_standard() && !is_stream && !maps) {
            Transfer::Unknown
        } else if [declaring, result].iter().all(|path| path.is_standard() && path.segments().first() == Some(&"io")) {
            Transfer::Adapts
        } else {
            Transfer::Wraps
        }
    }
}

/// The workspace's bodies for one method of one of its traits, the provided one included.
pub fn impls_of<'t>(solver: &Solver<'t>, of_trait: Term<'t>, name: &'t str) -> Vec<Body<'t>> {
    let view = solver.view;
    let blocks = view.impls.of_trait(of_trait).into_iter().chain(view.names.definitions(of_trait));
    blocks.filter_map(|block| view.bodies.of_item(view.names.member(block, name, Namespace::Value)?)).collect()
}
