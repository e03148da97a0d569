//! Reads unoptimised LLVM IR into a [`Module`].
//!
//! A line in a body that we cannot read marks that function as damaged. Anything wrong outside a
//! body could hide a whole function, so it fails the module.

use bumpalo::Bump;
use candor_core::supply::BEFORE_MAIN;
use memchr::memchr2;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::data::{Definition, Module, Position, Reference, Symbol, Table, Target, name_hash};
use super::debuginfo::Metadata;
use super::text::{self, after, globals, number, number_after};
use crate::error::Unreadable;
use crate::read::assembly;
use crate::read::strings::lines;
use crate::term::{self, Kind, Terms, holds};

/// Lines outside a body that say nothing of calls.
const IGNORED_LINES: [&str; 7] = [";", "declare ", "%", "$", "source_filename", "target ", "module asm"];

/// C functions whose effect depends on one argument. A constant there becomes part of the name.
const REQUESTS: [(&str, usize); 5] = [("ioctl", 1), ("fcntl", 1), ("fcntl64", 1), ("socket", 0), ("syscall", 0)];

/// The families of intrinsics that rustc emits for any processor, the commonest first.
#[rustfmt::skip]
const PORTABLE_INTRINSICS: &[&str] = &[
    "memcpy", "lifetime", "assume", "expect", "memset", "memmove", "dbg", "trap", "debugtrap", "threadlocal",
    "uadd", "usub", "umul", "sadd", "ssub", "smul", "ushl", "sshl", "ucmp", "scmp", "umin", "umax", "smin", "smax", "abs",
    "ctpop", "ctlz", "cttz", "bswap", "bitreverse", "fshl", "fshr", "clmul", "ptrmask", "is", "prefetch", "sideeffect",
    "fabs", "copysign", "sqrt", "pow", "powi", "exp", "exp2", "log", "log2", "log10", "sin", "cos", "fma", "fmuladd",
    "floor", "ceil", "trunc", "round", "roundeven", "rint", "nearbyint", "minnum", "maxnum", "minimum", "maximum",
    "minimumnum", "maximumnum", "fptosi", "fptoui", "vector", "vscale", "masked", "load", "type", "eh", "experimental",
    "va_start", "va_end", "va_copy", "donothing",
];

/// Sections whose functions the loader calls by itself, as a program starts or ends.
const LOADER_SECTIONS: [&str; 9] = [
    ".init_array",
    ".preinit_array",
    ".fini_array",
    ".ctors",
    ".dtors",
    "__DATA,__mod_",
    "__DATA_CONST,__mod_",
    ".CRT$X",
    "__TEXT,__init_offsets",
];

pub fn read(text: &str) -> Result<Module, Unreadable> {
    let bump = Bump::new();
    let mut reader = Reader::new(&bump);
    let mut lines = lines(text).enumerate();
    while let Some((index, line)) = lines.next() {
        let fail = |why| Unreadable::new(index + 1, why, line);
        if line.starts_with('!') {
            reader.complete |= line.starts_with("!llvm.ident");
            reader.metadata.push(line);
        } else if let Some(header) = line.strip_prefix("define ") {
            reader.resolve_globals();
            reader
                .function(header, &mut lines.by_ref().map(|(_, line)| line))
                .ok_or_else(|| fail("a function does not end"))?;
        } else if let Some(global) = line.strip_prefix('@') {
            reader.global(global).ok_or_else(|| fail("a global has an unfamiliar form"))?;
        } else if let Some(group) = line.strip_prefix("attributes #") {
            reader.cold.extend(number(group).filter(|_| group.contains(" cold ")));
        } else if let Some(layout) = line.strip_prefix("target datalayout") {
            reader.pointer_size = number_after(layout, "-p:").map_or(8, |bits| (bits / 8).max(1));
        } else if !line.is_empty() && !IGNORED_LINES.iter().any(|start| line.starts_with(start)) {
            return Err(fail("unfamiliar syntax"));
        }
    }
    reader.resolve_globals();
    let whole = text.ends_with('\n');
    reader
        .finish()
        .filter(|_| whole)
        .ok_or_else(|| Unreadable::new(crate::read::strings::lines(text).count(), "the file is cut short", ""))
}

struct Global<'a> {
    name: &'a str,
    /// Whether only this module can name it.
    private: bool,
    pointers: Vec<(u16, &'a str)>,
    types: Vec<u32>,
    vtable_shaped: bool,
    for_loader: bool,
}

struct Reader<'a, 't> {
    terms: Terms<'t>,
    module: Module,
    metadata: Metadata<'a>,
    symbols: FxHashMap<&'a str, u32>,
    /// What each symbol's definition would record, by symbol number.
    paths: Vec<Option<term::Term<'t>>>,
    pending: Vec<Global<'a>>,
    /// Private globals: a table, or nothing if no code can be reached from them.
    private: FxHashMap<&'a str, Option<u32>>,
    table_types: Vec<(u32, u32)>,
    attribute_groups: Vec<Option<u32>>,
    cold: FxHashSet<u32>,
    pointer_size: u32,
    complete: bool,
}

impl<'a, 't> Reader<'a, 't> {
    fn new(bump: &'t Bump) -> Self {
        Self {
            terms: Terms::new(bump),
            module: Module::default(),
            metadata: Metadata::default(),
            symbols: FxHashMap::default(),
            paths: Vec::new(),
            pending: Vec::new(),
            private: FxHashMap::default(),
            table_types: Vec::new(),
            attribute_groups: Vec::new(),
            cold: FxHashSet::default(),
            pointer_size: 8,
            complete: false,
        }
    }

    fn symbol(&mut self, name: &'a str) -> u32 {
        *self.symbols.entry(name).or_insert_with(|| {
            let path = match self.terms.symbol(name) {
                term::Symbol::Rust { path, .. } => Some(path),
                _ => None,
            };
            self.paths.push(path);
            let id = path.map_or_else(|| xxh3_64(name.as_bytes()), |path| path.id);
            self.module.symbols.push(Symbol { text: self.module.strings.add(name), id });
            self.module.symbols.len() as u32 - 1
        })
    }

    /// A symbol that the text does not spell, such as `ioctl.21523`.
    fn made_up(&mut self, name: &str) -> u32 {
        self.paths.push(None);
        self.module.symbols.push(Symbol { text: self.module.strings.add(name), id: xxh3_64(name.as_bytes()) });
        self.module.symbols.len() as u32 - 1
    }

    fn address(&mut self, name: &'a str) -> Option<Target> {
        match self.private.get(name) {
            Some(table) => table.map(Target::Table),
            None => (!name.starts_with("llvm.")).then(|| Target::Address(self.symbol(name))),
        }
    }

    fn push(&mut self, target: Target, trailer: &str) {
        self.module.references.push(Reference { target, at: unresolved(trailer), cold: false });
        self.attribute_groups.push(trailer.strip_prefix(" #").and_then(number));
    }

    fn define(&mut self, name: &'a str, first_reference: usize, at: Position) -> &mut Definition {
        let symbol = self.symbol(name);
        let path = self.paths[symbol as usize];
        let plain =
            path.filter(|path| path.kind == Kind::Value && !path.holds(holds::ARGUMENTS) || is_plain_impl_method(path));
        self.module.definitions.push(Definition {
            symbol,
            references: first_reference as u32..self.module.references.len() as u32,
            at,
            arity: 0,
            parent: path.map(|path| path.base()).filter(|path| path.kind == Kind::Closure).map(|path| path.kids[0].id),
            home: path.and_then(|path| path.home()).map_or(0, |home| home.id),
            plain_name: plain.map(|path| name_hash(path.name)),
            is_static: false,
            damaged: false,
        });
        let last = self.module.definitions.len() - 1;
        &mut self.module.definitions[last]
    }

    fn define_static(&mut self, name: &'a str, slots: &[(u16, Target)]) {
        let first = self.module.references.len();
        slots.iter().for_each(|(_, target)| self.push(*target, ""));
        self.define(name, first, Position::default()).is_static = true;
    }

    fn global(&mut self, line: &'a str) -> Option<()> {
        let (name, rest) = text::name(line);
        let rest = rest.strip_prefix(" = ")?;
        if rest.starts_with("external ") || rest.starts_with("extern_weak ") {
            // A C library's variable is only data, unless it is the environment itself.
            if !name.starts_with("_R")
                && !name.starts_with("_ZN")
                && !name.ends_with("environ")
                && rest.starts_with("external ")
            {
                self.private.insert(name, None);
            }
            return Some(());
        }
        let mut global = Global {
            name,
            private: rest.starts_with("private "),
            pointers: Vec::new(),
            types: Vec::new(),
            vtable_shaped: false,
            for_loader: false,
        };
        let mut trailer = rest;
        if let Some((_, fields)) = rest.split_once("}> <{").filter(|(before, _)| !before.contains('"')) {
            let (mut offset, mut header) = (0u32, 0);
            trailer = text::list(fields, |field| {
                let slot = (offset / self.pointer_size).min(u16::MAX.into()) as u16;
                let bytes = field.strip_prefix('[').and_then(number);
                if bytes.is_none() {
                    global.pointers.extend(globals(field).map(|name| (slot, name)));
                    header += u32::from(matches!(slot, 1 | 2));
                }
                offset = offset.saturating_add(bytes.unwrap_or(self.pointer_size));
            })?;
            global.vtable_shaped = header == 0 && offset >= 3 * self.pointer_size;
        } else {
            global.pointers.extend(globals(rest).map(|name| (0, name)));
        }
        if !global.pointers.is_empty() {
            global.types.extend(trailer.split("!type !").skip(1).filter_map(number));
            global.for_loader = after(trailer, ", section \"")
                .is_some_and(|section| LOADER_SECTIONS.iter().any(|known| section.starts_with(known)));
        }
        self.pending.push(global);
        Some(())
    }

    /// Turns the globals read so far into tables and statics, dropping plain data.
    fn resolve_globals(&mut self) {
        if self.pending.is_empty() {
            return;
        }
        let pending = std::mem::take(&mut self.pending);
        let private: FxHashSet<_> = pending.iter().filter(|global| global.private).map(|global| global.name).collect();
        let mut users: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
        let mut live = Vec::new();
        for global in pending.iter().filter(|global| global.private) {
            self.private.insert(global.name, None);
            for (_, name) in &global.pointers {
                if private.contains(name) {
                    users.entry(name).or_default().push(global.name)
                } else {
                    live.push(global.name)
                }
            }
        }
        while let Some(name) = live.pop() {
            if let Some(table @ None) = self.private.get_mut(name) {
                *table = Some(self.module.tables.len() as u32);
                self.module.tables.push(Table::default());
                live.extend(users.get(name).into_iter().flatten());
            }
        }
        for global in pending {
            let slots: Vec<_> =
                global.pointers.iter().filter_map(|(slot, name)| Some((*slot, self.address(name)?))).collect();
            if global.for_loader {
                self.define_static(BEFORE_MAIN, &slots);
            }
            if !global.private && !global.name.starts_with("llvm.") {
                self.define_static(global.name, &slots);
            } else if let Some(&Some(table)) = self.private.get(global.name) {
                self.module.tables[table as usize] =
                    Table { slots, traits: Vec::new(), vtable_shaped: global.vtable_shaped };
                self.table_types.extend(global.types.iter().map(|node| (table, *node)));
            }
        }
    }

    fn function(&mut self, header: &'a str, lines: &mut impl Iterator<Item = &'a str>) -> Option<()> {
        let (_, rest) = header.split_once('@')?;
        let (name, rest) = text::name(rest);
        let mut arity = 0u16;
        let trailer = text::list(rest.strip_prefix('(')?, |_| arity = arity.saturating_add(1))?;
        let first = self.module.references.len();
        let mut body = Body { damaged: false, loaded: Vec::new(), awaiting_position: first..first };
        loop {
            let line = lines.next()?;
            match line.strip_prefix("  ") {
                Some(instruction) => body.damaged |= self.instruction(instruction, &mut body).is_none(),
                None if line == "}" => break,
                None if line.starts_with("define ") => return None,
                None => {
                    body.damaged |= !(line.is_empty() || line.starts_with(';') || text::name(line).1.starts_with(':'))
                }
            }
        }
        // These are the compiler's own stubs, which only call the function that they are given.
        if matches!(name, "main" | "__rust_try") && !trailer.contains("!dbg") {
            return Some(());
        }
        let definition = self.define(name, first, unresolved(trailer));
        definition.arity = arity;
        definition.damaged = body.damaged;
        Some(())
    }

    fn instruction(&mut self, line: &'a str, body: &mut Body<'a>) -> Option<()> {
        // An `invoke` ends on a second line, which has its position.
        if line.starts_with(' ') {
            for at in std::mem::take(&mut body.awaiting_position) {
                self.module.references[at].at = unresolved(line);
            }
            return Some(());
        }
        let (result, rest) = match line.strip_prefix('%') {
            Some(named) => text::name(named),
            None => ("", line),
        };
        let rest = rest.strip_prefix(" = ").unwrap_or(rest);
        let (opcode, operands) = rest.split_once([' ', ',']).unwrap_or((rest, ""));
        if matches!(opcode, "call" | "invoke" | "tail" | "musttail" | "notail" | "callbr") {
            let first = self.module.references.len();
            self.call(result, operands, body)?;
            if opcode == "invoke" {
                body.awaiting_position = first..self.module.references.len();
            }
            return Some(());
        }
        if opcode == "extractvalue"
            && let Some((register, _)) = body.loaded.last_mut()
            && after(operands, "%").is_some_and(|source| text::name(source).0 == *register)
        {
            *register = result;
        }
        self.addresses(operands, operands);
        text::is_plain_opcode(opcode).then_some(())
    }

    fn addresses(&mut self, operands: &'a str, trailer: &str) {
        for name in globals(operands) {
            if let Some(target) = self.address(name) {
                self.push(target, trailer);
            }
        }
    }

    fn call(&mut self, result: &'a str, operands: &'a str, body: &mut Body<'a>) -> Option<()> {
        let Some((sigil, callee, arguments)) = callee(operands) else {
            // What is left is assembly, or a call to a constant address.
            if let Some(template) = operands.split_once("asm ").and_then(|(_, rest)| rest.split('"').nth(1)) {
                for instruction in assembly::instructions(&text::unescape(template)) {
                    let symbol = self.made_up(&instruction);
                    self.push(Target::Call(symbol), operands);
                }
            } else if operands.contains("inttoptr") || operands.contains(" null(") {
                self.push(Target::Pointer { arity: 0 }, operands);
            } else {
                return None;
            }
            self.addresses(operands, operands);
            return Some(());
        };
        let mut arity = 0u16;
        let trailer = text::list(arguments, |_| arity = arity.saturating_add(1))?;
        if sigil == b'%' {
            match body.loaded.iter().rposition(|(register, _)| *register == callee) {
                Some(at) => {
                    if let Target::Virtual { arity: known, .. } =
                        &mut self.module.references[body.loaded.remove(at).1].target
                    {
                        *known = arity;
                    }
                }
                None => self.push(Target::Pointer { arity }, trailer),
            }
        } else if callee.starts_with("llvm.type.checked.load") {
            let of_trait = self.module.strings.add(after(arguments, "metadata !\"")?.split('"').next()?);
            let slot = u16::try_from(number_after(arguments, " i32 ")? / self.pointer_size).ok()?;
            body.loaded.push((result, self.module.references.len()));
            self.push(Target::Virtual { of_trait, slot, arity: 0 }, trailer);
        } else if !is_portable_intrinsic(callee) {
            let symbol = match request(callee, arguments) {
                Some(request) => self.made_up(&format!("{callee}.{request}")),
                None => self.symbol(callee),
            };
            self.push(Target::Call(symbol), trailer);
        }
        self.addresses(&arguments[..arguments.len() - trailer.len()], trailer);
        Some(())
    }

    fn finish(mut self) -> Option<Module> {
        let Module { strings, definitions, references, tables, .. } = &mut self.module;
        let positions = definitions.iter_mut().map(|definition| &mut definition.at);
        for at in positions.chain(references.iter_mut().map(|reference| &mut reference.at)) {
            if let Some(node) = at.line.checked_sub(1) {
                self.complete &= self.metadata.has(node);
                *at = self.metadata.position(node, strings).unwrap_or_default();
            }
        }
        for (reference, group) in references.iter_mut().zip(self.attribute_groups) {
            reference.cold = group.is_some_and(|group| self.cold.contains(&group));
        }
        for (table, node) in self.table_types {
            tables[table as usize].traits.push(strings.add(self.metadata.type_name(node)?));
        }
        self.complete.then_some(self.module)
    }
}

struct Body<'a> {
    damaged: bool,
    /// Registers that hold a method loaded from a vtable, each with its reference.
    loaded: Vec<(&'a str, usize)>,
    awaiting_position: std::ops::Range<usize>,
}

/// Whether a path is a method whose arguments, if any, are those of its trait or its type.
/// `impl From<u8> for T` is not generic, though its symbol looks as if it might be.
fn is_plain_impl_method(path: term::Term<'_>) -> bool {
    path.kind == Kind::Value && path.kids[0].kind == Kind::Impl && !path.kids[0].kids[1].holds(holds::ARGUMENTS)
}

/// Until the metadata at the end is read, a position's line holds its node's number plus one.
fn unresolved(trailer: &str) -> Position {
    Position { line: number_after(trailer, "!dbg !").map_or(0, |node| node.saturating_add(1)), ..Position::default() }
}

/// The constant that says what one of the [`REQUESTS`] is asked to do.
fn request(callee: &str, arguments: &str) -> Option<u32> {
    let (_, position) = REQUESTS.iter().find(|(name, _)| *name == callee)?;
    arguments.split([',', ')']).nth(*position)?.rsplit(' ').next()?.parse().ok()
}

/// Whether a callee is one of LLVM's own operations that only compute. Those of one processor,
/// such as `llvm.x86.rdtsc`, are left to the model rows.
fn is_portable_intrinsic(callee: &str) -> bool {
    let family = callee.strip_prefix("llvm.").and_then(|name| name.split('.').next());
    family.is_some_and(|family| PORTABLE_INTRINSICS.contains(&family))
}

/// The sigil and name of what a call calls, and the text after its opening bracket.
fn callee(mut operands: &str) -> Option<(u8, &str, &str)> {
    loop {
        let at = memchr2(b'@', b'%', operands.as_bytes())?;
        if operands[..at].contains('"') {
            return None;
        }
        let (name, rest) = text::name(&operands[at + 1..]);
        if let Some(arguments) = rest.strip_prefix('(') {
            return Some((operands.as_bytes()[at], name, arguments));
        }
        operands = rest;
    }
}
