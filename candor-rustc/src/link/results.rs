//! What a call gives back: a converted or joined text, a handle, or a workspace function's result.

use candor_core::{Access, Effect};

use super::flow::Flow;
use super::program::Home;
use super::resolve::{Call, Reach};
use super::traits;
use super::values::{Atom, OPAQUE, Value};
use crate::models::{Action, Destination, Operation};
use crate::read::mir::{Operand, Rvalue, Statement};
use crate::term::{Item, Kind, Term, holds};

/// Standard functions that give back their first argument, borrowed, wrapped or converted.
#[rustfmt::skip]
const TRANSPARENT: [&str; 47] = [
    "into", "from", "as_ref", "as_mut", "as_deref", "as_deref_mut", "borrow", "deref", "deref_mut", "clone", "cloned", "copied",
    "to_owned", "to_string", "as_str", "as_path", "as_os_str", "as_c_str", "as_ptr", "to_path_buf", "to_os_string",
    "into_os_string", "into_boxed_str", "into_owned", "to_str", "to_string_lossy", "display", "as_slice",
    "unwrap", "expect", "ok", "ok_or", "ok_or_else", "map_err", "branch", "must_use", "identity", "black_box",
    "pin", "into_pin", "new_unchecked", "into_future", "into_iter", "iter", "format", "new_display", "from_str_nonconst",
];

/// Types whose `new` only wraps its argument.
const WRAPPERS: [&str; 8] = ["Box", "Rc", "Arc", "Pin", "Path", "OsStr", "CString", "AssertUnwindSafe"];

/// Types that hold an address as the text that they were parsed from.
const ADDRESSES: [&str; 7] = ["Url", "Uri", "SocketAddr", "SocketAddrV4", "SocketAddrV6", "PathBuf", "String"];

/// `OpenOptions` methods that make it write.
const WRITING_OPTIONS: [&str; 5] = ["write", "append", "create", "create_new", "truncate"];

/// Where an operation goes, as far as that is known.
#[derive(Default)]
pub struct Destinations<'t> {
    pub known: Vec<&'t str>,
    /// Where a destination that is not known comes from.
    pub opaque: Option<&'t str>,
}

impl<'t> Destinations<'t> {
    /// Adds what a value says of an operation with this effect.
    pub fn add(&mut self, effect: Effect, value: Value<'t>, of_handle: bool) {
        let same = |other: Effect| other.surface() == effect.surface();
        for atom in value {
            let text = match *atom {
                Atom::Handle(opened, text, _) if same(opened) => Some(text),
                Atom::Text(text, _) if !of_handle => Some(text),
                Atom::Prefix(text) if !of_handle && same(Effect::Net) => authority(text),
                // An address can be a host and a port.
                Atom::Record([[Atom::Text(host, _)], _]) if !of_handle && same(Effect::Net) => Some(*host),
                _ => None,
            };
            match (text, atom) {
                (Some(text), _) => self.known.extend(Some(text).filter(|text| !self.known.contains(text))),
                (None, Atom::Opaque(origin)) if !origin.is_empty() => self.opaque = Some(origin),
                (None, Atom::Prefix(_)) => self.opaque = Some("text that is only partly known"),
                (None, _) => {
                    self.opaque =
                        self.opaque.or(Some(if of_handle { "a handle opened elsewhere" } else { "a computed value" }))
                }
            }
        }
        if value.is_empty() {
            self.add(effect, OPAQUE, of_handle);
        }
    }
}

/// Whether a standard function of this name gives back its first argument.
pub fn is_transparent(name: &str) -> bool {
    TRANSPARENT.contains(&name)
}

/// The start of a URL up to its path, if nothing that follows can change the host.
fn authority(prefix: &str) -> Option<&str> {
    let host = prefix.find("://")? + 3;
    Some(&prefix[..host + prefix[host..].find(['/', '?', '#']).filter(|length| *length > 0)?])
}

impl<'t> Flow<'_, 't> {
    pub(super) fn call(&self, statement: &'t Statement, callee: Term<'t>, operands: &'t [Operand]) -> Value<'t> {
        let (program, terms) = (self.program, &self.program.terms);
        let Some(item) = Item::innermost(callee) else { return OPAQUE };
        let result = program.place_type(self.routine, &statement.into);
        let own = item.owner.map(|owner| owner.own.peeled());
        let all = || operands.iter().map(|operand| self.settled(operand)).collect::<Vec<_>>();
        let unknown = || self.unknown(terms.text(&["the result of `", item.name, "`"].concat()), operands);

        let modelled = program.modelled(callee);
        for action in modelled.into_iter().flat_map(|modelled| program.actions(modelled)) {
            if let Action::Performs(operation @ Operation { destination: Destination::Arguments(_), .. }) = action {
                let Destinations { known, opaque } = self.destinations(operation, operands);
                let handles = known.into_iter().map(|text| Atom::Handle(operation.effect, text, operation.access));
                return terms.value(handles.chain(opaque.map(Atom::Opaque)));
            }
        }
        let types = || operands.iter().map(|operand| program.operand_type(self.routine, operand));
        let dynamic = own.is_some_and(|own| matches!(own.kind, Kind::Dyn | Kind::Param) || own.is_projection());
        if own.is_some_and(|own| own.kind == Kind::Dyn) {
            return self.virtual_result(&item, operands).unwrap_or_else(unknown);
        }
        let resolve = || {
            let call =
                Call { callee, signature: [result].into_iter().chain(types()).collect(), from: self.routine.unit };
            terms.list(&program.resolve(&call, Reach::Workspace).iter().map(|found| found.routine).collect::<Vec<_>>())
        };
        let bodies =
            if dynamic { &[] } else { *program.flows.callees.borrow_mut().entry(statement).or_insert_with(resolve) };
        if !bodies.is_empty() {
            let arguments = all();
            let value = terms.either(bodies.iter().map(|body| self.result_of(body, &arguments)));
            // Of several candidates only one runs, and a literal from another would be a guess.
            return if bodies.len() == 1 { value } else { terms.derived("", &[value]) };
        }
        let Some(first) = operands.first() else { return unknown() };
        let is_address = matches!(item.name, "parse" | "from_str" | "from_static" | "try_from" | "try_into")
            && result.any(|part| ADDRESSES.contains(&part.last()));
        let standard = traits::is_standard(callee)
            && !(matches!(item.name, "into" | "from") && result.is_path() && program.home(result) == Home::Workspace);
        let own_name = own.map_or("", |own| own.last());
        match (item.name, standard) {
            ("from_residual", true) => &[],
            ("poll", true) => self.awaited(self.operand(first)),
            ("next", true) if self.operand(first).iter().all(|atom| matches!(atom, Atom::List(_))) => {
                terms.either(self.operand(first).iter().flat_map(|atom| atom.parts()).copied())
            }
            ("join", true) if own_name == "Path" => {
                self.texts(terms.joined(self.settled(first), all()[operands.len() - 1], join_paths))
            }
            ("add", true) if own_name == "String" => {
                terms.joined(self.settled(first), all()[operands.len() - 1], |a, b| [a, b].concat())
            }
            ("unwrap_or", true) => terms.either(all()),
            ("new" | "new_v1" | "new_const" | "from_str", true) if own_name == "Arguments" => self.formatted(&all()),
            ("new", true) if WRAPPERS.contains(&own_name) => self.operand(first),
            (name, true) if TRANSPARENT.contains(&name) => self.converted(name, first, result),
            _ if is_address => self.texts(self.settled(first)),
            // A builder or wrapper goes where the handles that it was given go.
            _ if !dynamic
                && self.operand(first).iter().any(|atom| atom.is_handle() || matches!(atom, Atom::Cycle(_))) =>
            {
                let others = operands[1..]
                    .iter()
                    .zip(types().skip(1))
                    .filter(|(_, ty)| modelled.is_none() && program.may_hold_handle(ty));
                let values = [self.operand(first)].into_iter().chain(others.map(|(operand, _)| self.operand(operand)));
                let handles = terms.value(values.flatten().map(|atom| {
                    if atom.is_handle() || matches!(atom, Atom::Cycle(_)) { *atom } else { Atom::Opaque("") }
                }));
                // In a loop, this call only keeps the value as it is if the value is a builder.
                if modelled.is_some() || handles.iter().any(Atom::is_handle) { handles } else { unknown() }
            }
            _ => unknown(),
        }
    }

    /// The result of a standard conversion. A struct's conversions are code of its own.
    fn converted(&self, name: &str, operand: &'t Operand, result: Term<'t>) -> Value<'t> {
        let structural = !matches!(name, "into" | "from" | "to_string" | "new_display" | "as_ref" | "deref" | "borrow");
        let from = self.program.operand_type(self.routine, operand).peeled();
        let keeps_shape = structural || (from.is_path() && traits::is_standard(from)) || from == result;
        let convert =
            |atom: &Atom<'t>| if matches!(atom, Atom::Record(_)) && !keeps_shape { Atom::Opaque("") } else { *atom };
        self.program.terms.value(self.operand(operand).iter().map(convert))
    }

    /// Only the whole texts of a value.
    fn texts(&self, value: Value<'t>) -> Value<'t> {
        let keep = |atom: &Atom<'t>| match atom {
            Atom::Text(..) | Atom::Opaque(_) => *atom,
            Atom::Prefix(text) if authority(text).is_some() => *atom,
            _ => Atom::Opaque("text that is only partly known"),
        };
        self.program.terms.value(value.iter().map(keep))
    }

    fn awaited(&self, future: Value<'t>) -> Value<'t> {
        let terms = &self.program.terms;
        terms.either(future.iter().map(|atom| match atom {
            Atom::Future(body, _) => self.result_of(body, &[std::slice::from_ref(atom)]),
            Atom::Handle(..) | Atom::Opaque(_) | Atom::Supplied => std::slice::from_ref(atom),
            _ => OPAQUE,
        }))
    }

    /// What a workspace trait's method returns, if every impl makes a `dyn` value for it. This is
    /// how awaiting an `async_trait` method comes to mean its own futures and no others.
    fn virtual_result(&self, item: &Item<'t>, operands: &'t [Operand]) -> Option<Value<'t>> {
        let program = self.program;
        let receiver = self.settled(operands.first()?);
        let impls =
            program.impls_of(item.of_trait().filter(|of_trait| program.home(of_trait) == Home::Workspace)?, item.name);
        let chosen = |routine: &&super::routines::Routine<'t>| {
            let own = program.signature(routine).nth(1);
            !receiver.iter().all(|atom| matches!(atom, Atom::Made(maker, number) if program.coercion(maker, *number).zip(own).is_some_and(|((made, _), own)| !own.any(|part| crate::term::alike(part, made)))))
        };
        let value = program.terms.either(impls.iter().filter(chosen).map(|routine| self.result_of(routine, &[])));
        Some(value).filter(|value| !value.is_empty() && value.iter().all(|atom| matches!(atom, Atom::Made(..))))
    }

    /// The text that `format_args!` stands for.
    fn formatted(&self, arguments: &[Value<'t>]) -> Value<'t> {
        let terms = &self.program.terms;
        let holes = match arguments.get(1) {
            Some([Atom::List(holes)]) => *holes,
            _ => &[],
        };
        let hole = |at: usize| holes.get(at).copied().unwrap_or(OPAQUE);
        let text = |text: &str| terms.value([Atom::Text(terms.text(text), 0)]);
        let pieces = match arguments[0] {
            [Atom::Template(bytes)] => unpack(bytes, text, hole).unwrap_or_else(|| vec![OPAQUE]),
            // Before 1.93, the pieces were a list with a hole after each.
            [Atom::List(pieces)] => pieces
                .iter()
                .enumerate()
                .flat_map(|(at, piece)| [*piece].into_iter().chain((at < holes.len()).then(|| hole(at))))
                .collect(),
            plain => vec![plain],
        };
        let level = |value: Value<'t>| {
            value.iter().map(|atom| if let Atom::Text(_, joins) = atom { *joins } else { 0 }).max().unwrap_or(0)
        };
        let joins = pieces.iter().copied().map(level).max().unwrap_or(0);
        // One format string counts as one join, however many pieces it has.
        let restart = |value: Value<'t>| {
            terms.value(
                value.iter().map(|atom| if let Atom::Text(text, _) = atom { Atom::Text(text, joins) } else { *atom }),
            )
        };
        pieces
            .into_iter()
            .reduce(|so_far, piece| terms.joined(restart(so_far), piece, |a, b| [a, b].concat()))
            .unwrap_or_else(|| text(""))
    }

    pub fn destinations(&self, operation: &Operation, operands: &'t [Operand]) -> Destinations<'t> {
        let mut found = Destinations::default();
        let argument = |number: usize| operands.get(number).map_or(OPAQUE, |operand| self.settled(operand));
        match &operation.destination {
            Destination::Arguments(numbers) => {
                for number in numbers {
                    let value = self.with_port(argument(*number));
                    // Text that came out of a handle is what was read there, and not where that is.
                    let is_contents = value.iter().any(Atom::is_handle)
                        && !operands.get(*number).is_some_and(|operand| self.is_request(operand));
                    found.add(operation.effect, if is_contents { OPAQUE } else { value }, false);
                }
            }
            Destination::Handle => found.add(operation.effect, argument(0), true),
            Destination::Opaque => found.opaque = Some("something that no argument names"),
            Destination::Nowhere => {}
        }
        found
    }

    /// Whether an operand is a library's own type, such as a request or a prepared statement.
    fn is_request(&self, operand: &'t Operand) -> bool {
        let ty = self.program.operand_type(self.routine, operand).peeled();
        ty.is_path() && !traits::is_standard(ty) && !ADDRESSES.contains(&ty.last()) && !ty.last().contains("Path")
    }

    /// Writes `("host", 80)` as `host:80`.
    fn with_port(&self, value: Value<'t>) -> Value<'t> {
        let terms = &self.program.terms;
        terms.value(value.iter().map(|atom| match atom {
            Atom::Record([[Atom::Text(host, _)], [Atom::Text(port, _)]]) if port.parse::<u16>().is_ok() => Atom::Text(
                terms.text(&if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }),
                1,
            ),
            _ => *atom,
        }))
    }

    /// What the `OpenOptions` of this body ask for, if they are all made and set right here.
    pub fn open_options(&self) -> Vec<Option<Access>> {
        let (program, routine) = (self.program, self.routine);
        let is_options = |ty: Term<'t>| ty.peeled().last() == "OpenOptions";
        let (mut accesses, mut local) = (Vec::new(), false);
        for statement in self.statements() {
            let Rvalue::Call(Operand::Item(callee), operands) = &statement.value else { continue };
            let Some(item) = Item::innermost(program.item(routine, *callee)) else { continue };
            let own_method = item.owner.is_some_and(|owner| is_options(owner.own)) || item.name == "options";
            let touches = is_options(program.place_type(routine, &statement.into))
                || operands.iter().any(|operand| is_options(program.operand_type(routine, operand)));
            match item.name {
                _ if !own_method && touches => return vec![None],
                _ if !own_method => {}
                "new" | "options" => local = true,
                "read" => accesses.push(Some(Access::Read)),
                name if WRITING_OPTIONS.contains(&name) => accesses.push(Some(Access::Write)),
                _ => {}
            }
        }
        accesses.sort();
        accesses.dedup();
        if local && !accesses.is_empty() && !program.signature(routine).any(|ty| ty.any(is_options)) {
            accesses
        } else {
            vec![None]
        }
    }
}

impl<'t> super::program::Program<'t> {
    /// Whether a value of this type can be, or wrap, something that a row uses as a handle.
    pub fn may_hold_handle(&self, ty: Term<'t>) -> bool {
        ty.kind != Kind::Hole && (ty.holds(holds::PARAM | holds::INDIRECT) || self.names_handle(ty))
    }

    /// Whether any part of a term is such a thing. Most parts are shared with other terms.
    pub fn names_handle(&self, term: Term<'t>) -> bool {
        if let Some(known) = self.handles.borrow().get(&term.id) {
            return *known;
        }
        let inside = || term.kind != Kind::Anonymous && term.kids.iter().any(|kid| self.names_handle(kid));
        let found = self.models.is_handle(term.name) || inside();
        self.handles.borrow_mut().insert(term.id, found);
        found
    }
}

/// `Path::join`, for the separator that the literals themselves use.
fn join_paths(base: &str, next: &str) -> String {
    if next.starts_with('/') || base.is_empty() {
        next.to_owned()
    } else {
        format!("{}/{next}", base.strip_suffix('/').unwrap_or(base))
    }
}

/// Reads the template of `fmt::Arguments`, whose layout is documented beside that type in core.
fn unpack<'t>(
    mut bytes: &[u8],
    text: impl Fn(&str) -> Value<'t>,
    hole: impl Fn(usize) -> Value<'t>,
) -> Option<Vec<Value<'t>>> {
    let (mut pieces, mut next) = (Vec::new(), 0);
    loop {
        let (length, rest) = match *bytes {
            [0] => return Some(pieces),
            [length @ 1..=0x7f, ref rest @ ..] => (usize::from(length), rest),
            [0x80, low, high, ref rest @ ..] => (usize::from(u16::from_le_bytes([low, high])), rest),
            [0xc0, ref rest @ ..] => (0, rest),
            [0xc8, low, high, ref rest @ ..] => {
                next = usize::from(u16::from_le_bytes([low, high]));
                (0, rest)
            }
            // Width and precision change the text, so from here on it is not known.
            _ => return Some([pieces, vec![OPAQUE]].concat()),
        };
        let (piece, rest) = rest.split_at_checked(length)?;
        pieces.push(if length == 0 { hole(next) } else { text(str::from_utf8(piece).ok()?) });
        next += usize::from(length == 0);
        bytes = rest;
    }
}
