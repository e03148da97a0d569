//! What a standard or modelled generic function does with its type arguments, where it has no IR.
//!
//! The standard library ships no readable MIR, so this is knowledge of its API as tables. They err
//! towards `Unknown`: an argument of a type parameter counts as called unless listed as plain data.

use candor_core::{EdgeKind, Site};

use super::dispatch::Indirect;
use super::frame::{Frame, Use};
use super::program::Home;
use super::resolve::{Call, Reach};
use super::routines::Routine;
use super::traits;
use super::walk::{Condition, Linker};
use crate::term::{Bindings, Item, Kind, Term, holds, same_item};

/// A type can grow without end as it is followed. Deeper ones are left.
pub const MAX_DEPTH: u16 = 40;

/// Modules whose functions only store, move, compare or convert what they are given.
const DATA_MODULES: [&str; 17] = [
    "mem",
    "ptr",
    "cmp",
    "convert",
    "hint",
    "intrinsics",
    "any",
    "fmt",
    "ops",
    "marker",
    "ffi",
    "path",
    "fs",
    "env",
    "os",
    "process",
    "rt",
];

/// Functions elsewhere that do the same, by name.
#[rustfmt::skip]
const DATA_FUNCTIONS: [&str; 43] = [
    "ok_or", "or", "and", "xor", "then_some", "once", "repeat", "repeat_n", "from_elem", "ready", "cast", "new", "other", "from_ref",
    "from_mut", "get", "get_mut", "get_key_value", "get_unchecked", "get_unchecked_mut", "contains", "contains_key", "remove",
    "remove_entry", "take", "range", "range_mut", "drain", "split_off", "copy_within", "extend_from_within", "replace_range", "hash",
    "hash_one", "begin_panic", "panic_any", "assert_failed", "from_raw_parts", "from_raw_parts_mut", "from_utf8",
    "box_new", "box_assume_init_into_vec_unsafe", "into_vec",
];

/// Functions whose first generic argument is an accumulator or default, and not something to call.
const SEEDED: [&str; 7] = ["fold", "rfold", "try_fold", "try_rfold", "scan", "map_or", "fold_first"];

/// Wrappers that pass a trait's methods on to what they hold. So does all in `iter` and `io`.
const DELEGATES: [&str; 7] = ["Box", "Pin", "Rc", "Arc", "AssertUnwindSafe", "PollFn", "Reverse"];

/// Types in `iter` that hold plain items.
const ITEM_HOLDERS: [&str; 4] = ["Once", "Empty", "Repeat", "RepeatN"];

/// Functions that use their types' inert traits, by the name of the function or of its own type.
/// Impls of those can have effects.
#[rustfmt::skip]
const IMPLICIT: [(&[&str], &str, &[&str]); 12] = [
    (&["Waker"], "std::task::Wake", &["wake", "wake_by_ref"]),
    (&["Path", "PathBuf", "File", "OpenOptions", "Command", "OsStr", "OsString"], "std::convert::AsRef", &["as_ref"]),
    (&["sort", "sort_unstable", "BinaryHeap", "is_sorted"], "std::cmp::PartialOrd", &["partial_cmp", "lt", "le"]),
    (&["new_display", "to_string"], "std::fmt::Display", &["fmt"]),
    (&["new_debug", "unwrap", "expect", "unwrap_err", "expect_err", "assert_failed"], "std::fmt::Debug", &["fmt"]),
    (&["parse"], "std::str::FromStr", &["from_str"]),
    (&["collect"], "std::iter::FromIterator", &["from_iter"]),
    (&["unwrap_or_default", "or_default", "take", "partition", "unzip"], "std::default::Default", &["default"]),
    (&["to_vec", "to_owned", "into_owned", "cloned", "resize", "extend_from_slice", "from_elem", "make_mut"], "std::clone::Clone", &["clone"]),
    (&["HashMap", "HashSet"], "std::hash::Hash", &["hash"]),
    (&["HashMap", "HashSet", "contains", "dedup"], "std::cmp::PartialEq", &["eq"]),
    (&["BTreeMap", "BTreeSet", "BinaryHeap", "sort", "sort_unstable", "binary_search", "max", "min"], "std::cmp::Ord", &["cmp"]),
];

/// Traits whose standard impls come down to one of the user's `From` or `TryFrom`, if to any.
const CONVERSIONS: [&str; 5] = ["From", "TryFrom", "Into", "TryInto", "FromResidual"];

/// Traits that std's generics call in more places than the tables here list. Their impls seldom
/// have effects, so one that does makes any standard function that gets its type `Unknown`.
#[rustfmt::skip]
const UNLISTED: [&str; 33] = [
    "PartialEq", "PartialOrd", "Ord", "Hash", "Hasher", "BuildHasher", "Sum", "Product", "Extend", "FromIterator", "Borrow",
    "BorrowMut", "AsRef", "AsMut", "Deref", "DerefMut", "ToOwned", "Clone", "RangeBounds", "ToSocketAddrs", "Termination",
    "LowerHex", "UpperHex", "Octal", "Binary", "LowerExp", "UpperExp", "Pointer", "Add", "Mul", "AsFd", "AsRawFd", "Error",
];

impl<'p, 't> Linker<'p, 't> {
    /// A standard function with neither a body nor a row.
    pub fn call_standard(&mut self, frame: &Frame<'p, 't>, call: &Call<'t>, used: Use<'t>) {
        if self.program.needs_row(call.callee) && self.modelled(call.callee).is_none() {
            let label = self.program.label(call.callee);
            return self.unknown(frame, format!("native:{label}"), &label, used);
        }
        self.leaf(frame, call.callee, used);
        // In MIR a receiver such as `[Key]` can be the only type that came in.
        if call.callee.holds(holds::ARGUMENTS) || frame.path.is_none() {
            self.use_arguments(frame, call, false, used);
        }
    }

    /// Follows whatever a function without a body does with its type arguments.
    /// `performed` says that a row has already spoken for the receiver.
    pub fn use_arguments(&mut self, frame: &Frame<'p, 't>, call: &Call<'t>, performed: bool, used: Use<'t>) {
        let terms = &self.program.terms;
        let Some(item) = Item::of(call.callee) else { return };
        let own = item.owner.map(|owner| owner.own);
        let own_name = own.map_or("", |own| own.peeled().last());
        let standard = traits::is_standard(call.callee);
        let inner = used.within();
        match (own, item.of_trait()) {
            (Some(own), Some(of_trait)) if standard && CONVERSIONS.contains(&of_trait.last()) => {
                self.convert(frame, own, of_trait, inner)
            }
            (Some(_), Some(of_trait)) if standard && of_trait.last() == "Try" => {}
            (Some(own), Some(of_trait)) if traits::is_inert(of_trait) && standard => {
                self.use_inert(frame, own, of_trait, &[item.name], inner)
            }
            (Some(own), Some(of_trait)) if !performed => self.use_as(frame, own, of_trait, used),
            (Some(own), None)
                if matches!(own_name, "BufReader" | "BufWriter" | "LineWriter")
                    && !matches!(item.name, "new" | "with_capacity" | "get_ref" | "get_mut" | "buffer") =>
            {
                self.use_as(
                    frame,
                    own,
                    terms.path(if own_name == "BufReader" { "std::io::Read" } else { "std::io::Write" }),
                    used,
                );
            }
            (Some(own), None) if standard && own.segments().first() == Some(&"iter") => {
                self.use_as(frame, own, terms.path("std::iter::Iterator"), inner)
            }
            _ => {}
        }
        // Only these `take`s leave a default behind.
        let implies = standard && (item.name != "take" || matches!(own_name, "" | "Cell" | "RefCell"));
        let types = || {
            own.into_iter()
                .chain(item.of_trait().into_iter().flat_map(|of_trait| of_trait.arguments()).copied())
                .chain(item.arguments.iter().copied())
        };
        for (_, of_trait, methods) in
            IMPLICIT.iter().filter(|(names, ..)| implies && (names.contains(&item.name) || names.contains(&own_name)))
        {
            types().for_each(|ty| self.use_inert(frame, ty, terms.path(of_trait), methods, inner));
        }
        if standard
            && frame.path.is_none()
            && !item.of_trait().is_some_and(|it| matches!(it.last(), "Try" | "FromResidual" | "Deref" | "DerefMut"))
        {
            self.doubt_unlisted(frame, call.callee, inner);
        }
        if standard {
            self.drop_within(frame, call, &item, inner);
        }
        let module = call.callee.segments().first().copied().unwrap_or_default();
        let is_data = standard
            && item.of_trait().map_or_else(
                || {
                    DATA_MODULES.contains(&module)
                        || own_name == "str"
                        || DATA_FUNCTIONS.contains(&item.name) && own_name != "Builder"
                },
                traits::is_inert,
            );
        if is_data || (performed && standard) || (own_name == "Option" && item.name == "zip") {
            return;
        }
        // What an iterator or reader is extended with is an argument of the trait's, or of the method's.
        for (position, ty) in item.arguments.iter().enumerate() {
            let is_given = call.signature.is_empty()
                || call.signature[1..]
                    .iter()
                    .any(|given| given.peeled() == ty.peeled() || (given.kind == Kind::Hole && !ty.is_open()));
            let of_trait = match (item.name, position) {
                _ if !is_given || (position == 0 && SEEDED.contains(&item.name)) => continue,
                ("copy", 0) | ("read_to_string" | "chain", _)
                    if module == "io" || item.of_trait().is_some_and(|of_trait| of_trait.last() == "Read") =>
                {
                    "std::io::Read"
                }
                ("copy", 1) => "std::io::Write",
                ("extend" | "from_iter" | "chain" | "zip" | "splice" | "sum" | "product" | "eq" | "ne" | "cmp", _) => {
                    "std::iter::IntoIterator"
                }
                _ if standard => "std::ops::FnOnce",
                _ => "std::future::Future",
            };
            self.use_as(frame, ty, terms.path(of_trait), if item.name == "copy" { used.within() } else { inner });
        }
    }

    /// Calls the one impl that converts between two types. `?` converts their errors.
    fn convert(&mut self, frame: &Frame<'p, 't>, own: Term<'t>, of_trait: Term<'t>, used: Use<'t>) {
        let terms = &self.program.terms;
        let Some(&other) = of_trait.arguments().first() else { return };
        let error = |ty: Term<'t>| {
            let mut wrapped = std::iter::successors(Some(ty), |ty| ty.arguments().first().copied());
            wrapped.find(|ty| ty.last() == "Result")?.arguments().get(1).copied()
        };
        let (from, to) = match of_trait.last() {
            "FromResidual" => (error(other), error(own)),
            "Into" | "TryInto" => (Some(own), Some(other)),
            _ => (Some(other), Some(own)),
        };
        let Some((from, to)) = from.zip(to).filter(|(from, to)| from != to && !to.is_open()) else { return };
        let tried = terms.make(Kind::Generic, "", 0, &[terms.path("std::result::Result"), to, terms.hole()]);
        let impls = [("std::convert::From", "from", to), ("std::convert::TryFrom", "try_from", tried)];
        for (declaring, name, result) in impls.into_iter().take(1 + usize::from(of_trait.last().starts_with("Try"))) {
            let callee = terms.method(to, terms.make(Kind::Generic, "", 0, &[terms.path(declaring), from]), name);
            self.call_if_found(
                frame,
                &Call { callee, signature: vec![result, from], from: frame.unit },
                Reach::Everywhere,
                used,
            );
        }
        // A boxed error is handed over, and a collection made from a borrowed one clones its items.
        if to.last() == "Box" && to.holds(holds::INDIRECT) && !from.holds(holds::INDIRECT) {
            self.use_as(frame, from, terms.path("std::error::Error"), used.as_kind(EdgeKind::HandOver));
        } else if from.kind == Kind::Ref && traits::is_standard(to) {
            self.use_inert(frame, from.peeled(), terms.path("std::clone::Clone"), &["clone"], used);
        }
    }

    /// The net beneath the tables: Unknown, if a workspace type that std is given has an effect in
    /// an impl of an [`UNLISTED`] trait, and this code turns out not to have that effect.
    fn doubt_unlisted(&mut self, frame: &Frame<'p, 't>, callee: Term<'t>, used: Use<'t>) {
        let program = self.program;
        let mut impls = Vec::new();
        callee.walk(&mut |part| {
            let is_own = part.kind == Kind::Type
                && part.name.starts_with(char::is_uppercase)
                && program.home(part) == Home::Workspace;
            let units =
                if is_own && !part.is_projection() { program.units_named(part, frame.unit) } else { Vec::new() };
            let is_for_it = |routine: &&Routine<'t>| {
                routine.written(routine.body.header.of_trait).is_some_and(|name| UNLISTED.contains(&name))
                    && program.signature(routine).any(|ty| ty.any(|other| same_item(other, part)))
            };
            let methods =
                units.into_iter().filter_map(|unit| program.index(unit)).flat_map(|index| index.methods_of(part.name));
            impls.extend(methods.filter(is_for_it).copied());
            true
        });
        if !impls.is_empty() {
            let label = program.label(callee);
            let site = Site::unknown(format!("ambiguous:{label} may call an impl that has effects"), label);
            self.doubt(frame, site, used, Condition::Lacks(impls));
        }
    }

    /// Follows the use of a value as a trait, through standard wrappers down to the impls that run.
    pub fn use_as(&mut self, frame: &Frame<'p, 't>, ty: Term<'t>, of_trait: Term<'t>, used: Use<'t>) {
        let (program, terms) = (self.program, &self.program.terms);
        let ty = ty.peeled();
        let required = traits::required(of_trait.last());
        let method = required.first().map_or("call", |(_, name)| name);
        match ty.base().kind {
            _ if ty.is_open() => self.call_parameter(frame, terms.method(ty, of_trait, method), used),
            Kind::Anonymous | Kind::Future => self.run_value(frame, ty, used.within()),
            Kind::Closure | Kind::Value => match program.definition(ty.id) {
                Some(def) => self.call_symbol(frame, def.sym(), used.within()),
                None => self.run_value(frame, ty, used.within()),
            },
            Kind::FnPointer => self.dispatch(frame, Indirect::new(ty, frame.supply(program, used)), used),
            Kind::Dyn => {
                let required = ty.principal().map_or(&[][..], |principal| traits::required(principal.last()));
                let method = required.first().map(|(of_trait, name)| terms.method(ty, terms.path(of_trait), name));
                self.dispatch(frame, Indirect { method, ..Indirect::new(ty, frame.supply(program, used)) }, used);
            }
            Kind::Type if !ty.last().starts_with(|c: char| c.is_uppercase() || c == '_') => {
                self.run_value(frame, ty, used.within())
            }
            _ if traits::is_inert(of_trait) => required
                .iter()
                .for_each(|(declaring, name)| self.use_inert(frame, ty, terms.path(declaring), &[name], used)),
            Kind::Type => {
                for (declaring, name) in required {
                    let method = terms.method(ty, terms.path(declaring), name);
                    self.call_if_implemented(frame, method, Reach::Everywhere, used);
                    if *name == "into_iter" && !traits::is_standard(ty) && frame.path.is_none() {
                        for iterator in program.results_of(method, frame.unit) {
                            self.use_once(frame, iterator, terms.path("std::iter::Iterator"), used);
                        }
                    }
                }
                let original = program.by_original_names(ty, frame.unit);
                if !traits::is_standard(ty) && traits::is_standard(original) {
                    self.use_as(frame, original, of_trait, used);
                } else if traits::is_standard(ty) || program.modelled(terms.method(ty, of_trait, method)).is_some() {
                    self.use_wrapped(frame, ty, of_trait, used);
                }
            }
            _ => {}
        }
    }

    fn use_wrapped(&mut self, frame: &Frame<'p, 't>, wrapper: Term<'t>, of_trait: Term<'t>, used: Use<'t>) {
        let terms = &self.program.terms;
        let module = wrapper.segments().first().copied().unwrap_or_default();
        let standard = traits::is_standard(wrapper);
        let delegates = DELEGATES.contains(&wrapper.last())
            || matches!(module, "iter" | "io") && !ITEM_HOLDERS.contains(&wrapper.last()) && wrapper.last() != "Cursor";
        for (position, inner) in wrapper.arguments().iter().enumerate() {
            let as_trait = match (module, of_trait.last()) {
                // Lines of a reader are an iterator on the outside only, and a buffer reads to fill itself.
                ("io", "Iterator" | "IntoIterator" | "BufRead") => terms.path("std::io::Read"),
                // After the iterator itself come its closure, or another iterator.
                ("iter", _) if position == 1 && matches!(wrapper.last(), "Scan" | "FlatMap") => continue,
                _ => of_trait,
            };
            // A container only stores its items, but may hold the closure that it filters them with.
            if delegates
                || (!standard && of_trait.last() == "Future")
                || (inner.holds(holds::CLOSURE) && !inner.is_path())
            {
                self.use_as(frame, inner, as_trait, used);
            }
        }
        match (wrapper.last(), wrapper.arguments()) {
            ("FlatMap", [_, items, ..]) => self.use_once(frame, items, terms.path("std::iter::IntoIterator"), used),
            ("Flatten", [iterator]) => self.flatten(frame, iterator, used),
            _ => {}
        }
    }

    fn use_once(&mut self, frame: &Frame<'p, 't>, ty: Term<'t>, of_trait: Term<'t>, used: Use<'t>) {
        if ty.depth < MAX_DEPTH {
            self.once(ty.id ^ of_trait.id, |linker| linker.use_as(frame, ty, of_trait, used));
        }
    }

    /// Iterates whatever the items of a flattened iterator can be. Its type does not name them, so
    /// that is any type inside it, and any that its closures and the user's iterators give back.
    fn flatten(&mut self, frame: &Frame<'p, 't>, iterator: Term<'t>, used: Use<'t>) {
        let (program, terms) = (self.program, &self.program.terms);
        let results = |part: Term<'t>| match (part.kind, frame.routine()) {
            (Kind::Anonymous, Some(near)) => {
                let results =
                    program.bodies_of(part, near).into_iter().filter_map(|body| program.signature(body).next());
                results.map(|ty| Bindings::of_closure(part).apply(terms, ty)).collect()
            }
            (Kind::Dyn, _) => part.principal().into_iter().flat_map(|it| it.arguments()).copied().collect(),
            _ if !part.last().starts_with(char::is_uppercase) => program.results_of(part, frame.unit),
            _ => program.results_of(terms.method(part, terms.path("std::iter::Iterator"), "next"), frame.unit),
        };
        let mut items = actors(iterator);
        for part in items.clone().into_iter().filter(|part| frame.path.is_none() && !part.is_open()) {
            let given = Some(results(part)).filter(|given| !given.is_empty());
            items.extend(given.unwrap_or_else(|| part.arguments().to_vec()).into_iter().flat_map(actors));
        }
        let may_iterate = |item: &Term<'t>| match item.principal() {
            Some(of_trait) => of_trait.last().ends_with("Iterator"),
            None => item.is_open() || item.is_path() && item.last().starts_with(char::is_uppercase),
        };
        for item in items.into_iter().filter(may_iterate) {
            self.use_once(frame, item, terms.path("std::iter::IntoIterator"), used);
        }
    }

    /// Calls the impls of an inert trait for the types inside `ty` that are not std's.
    fn use_inert(&mut self, frame: &Frame<'p, 't>, ty: Term<'t>, of_trait: Term<'t>, methods: &[&str], used: Use<'t>) {
        let program = self.program;
        let (mut own, mut erased, mut traits_named) = (Vec::new(), Vec::new(), Vec::new());
        ty.walk(&mut |part| {
            let shares = of_trait.last() == "Clone"
                && (matches!(part.last(), "Rc" | "Arc") || part.kind == Kind::Ref && part != ty);
            traits_named.extend(part.kids.get(1).filter(|_| part.kind == Kind::As).map(|named| named.base()));
            if part.kind == Kind::Dyn {
                let formats = of_trait.segments().first() == Some(&"fmt");
                erased.extend(part.principal().filter(|its| formats && !traits::is_standard(its)).map(|_| part));
                return false;
            }
            let is_type =
                part.base().kind == Kind::Type && part.last().starts_with(char::is_uppercase) && !part.is_projection();
            own.extend(Some(part).filter(|part| is_type && !traits::is_standard(part) && !own.contains(part)));
            !shares
        });
        own.retain(|ty| !traits_named.contains(&ty.base()));
        for (ty, name) in own.into_iter().flat_map(|ty| methods.iter().map(move |name| (ty, name))) {
            self.call_if_implemented(frame, program.terms.method(ty, of_trait.base(), name), Reach::Everywhere, used);
        }
        for ty in erased {
            let method = Some(program.terms.method(ty, of_trait.base(), "fmt"));
            self.dispatch(frame, Indirect { method, ..Indirect::new(ty, &[]) }, used);
        }
    }
}

/// The outermost parts of a type that can do something when iterated: all but std's plain holders.
fn actors(ty: Term<'_>) -> Vec<Term<'_>> {
    let mut found = Vec::new();
    ty.walk(&mut |part| {
        let reaches_os = || matches!(part.segments().first().copied(), Some("fs" | "io" | "net" | "os"));
        let acts = match part.base().kind {
            Kind::Type | Kind::Value => !traits::is_standard(part) || part.is_projection() || reaches_os(),
            kind => matches!(kind, Kind::Dyn | Kind::Anonymous | Kind::Param | Kind::Hole),
        };
        found.extend(acts.then_some(part));
        !acts && part.kind != Kind::Type
    });
    found
}
