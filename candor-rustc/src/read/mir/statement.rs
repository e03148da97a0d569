//! Reads the statements of one MIR body.

use rustc_hash::FxHashMap;

use super::data::{Body, Code, Crate, FieldUse, Operand, Place, Rvalue, Span, Statement, Step};
use super::text::{self, find, list, number, split};
use crate::read::assembly;
use crate::read::strings::Str;
use crate::term::PRIMITIVES;

/// Statements that neither call nor give a place a value that we follow.
const INERT_STATEMENTS: [&str; 17] = [
    "StorageLive(",
    "StorageDead(",
    "nop",
    "ConstEvalCounter",
    "assume(",
    "Deinit(",
    "discriminant(",
    "return",
    "resume",
    "unreachable",
    "terminate(",
    "abort",
    "PlaceMention(",
    "Retag(",
    "copy_nonoverlapping(",
    "Coverage::",
    "BackwardIncompatibleDropHint(",
];

/// Terminators that only choose the next block.
const JUMPS: [&str; 3] = ["goto", "switchInt(", "assert("];

/// Variants whose payload stands for the whole value, so that `?` and `unwrap` keep track of it.
const SUCCESSES: [&str; 4] = ["Some", "Ok", "Continue", "Ready"];

const MAX_PLACE_NESTING: usize = 200;

pub struct BodyReader<'a> {
    pub krate: &'a mut Crate,
    pub body: Body,
    pub code: Code,
    /// The blocks that each block leads to, apart from by unwinding.
    pub successors: Vec<Vec<u32>>,
    /// The block of each statement.
    pub blocks: Vec<u32>,
    pub unwinding: bool,
    /// Locals of an async body that live across an await, by variant and field.
    saved: FxHashMap<(u32, u32), u32>,
}

impl<'a> BodyReader<'a> {
    pub fn new(krate: &'a mut Crate, body: Body) -> Self {
        let code =
            Code { locals: body.signature.iter().map(|ty| (*ty, Str::default())).collect(), statements: Vec::new() };
        Self {
            krate,
            body,
            code,
            successors: Vec::new(),
            blocks: Vec::new(),
            unwinding: false,
            saved: FxHashMap::default(),
        }
    }

    pub fn statement(&mut self, line: &str, span: impl FnOnce(&mut Crate) -> Span) -> Option<()> {
        let is_targets = |tail: &str| {
            ["[return: ", "[success: ", "[otherwise: ", "unwind "].iter().any(|start| tail.starts_with(start))
                || tail.strip_prefix("bb").is_some_and(|rest| rest.parse::<u32>().is_ok())
        };
        let is_jump = JUMPS.iter().any(|start| line.starts_with(start));
        let arrow = memchr::memrchr_iter(b'>', line.as_bytes())
            .find(|at| line[..*at].ends_with(" -") && line[*at..].starts_with("> "));
        let (line, targets) = match arrow.map(|at| (&line[..at - 2], &line[at + 2..])) {
            Some((head, tail)) if is_jump || line.starts_with("asm!(") || (head.ends_with(')') && is_targets(tail)) => {
                (head, Some(tail))
            }
            _ => (line, None),
        };
        // An assertion that always fails names its own block as the next.
        if let (Some(targets), Some(successors), false) =
            (targets, self.successors.last_mut(), line.starts_with("assert(const false"))
        {
            let normal = text::around(targets, "unwind").map_or(targets, |(normal, _)| normal);
            successors.extend(normal.split('b').skip(1).filter_map(|block| Some(number(block)?.0)));
        }
        let (into, value) = if line.starts_with(['_', '(']) {
            let (into, rest) = self.place(line)?;
            let rest = rest.strip_prefix(" = ")?;
            let value = if targets.is_some() { self.call(rest, &into)? } else { self.rvalue(rest, into.ty)? };
            (into, value)
        } else if let Some(dropped) = line.strip_prefix("drop(") {
            (self.place(dropped)?.0, Rvalue::Drop)
        } else if let Some(assembly) = line.strip_prefix("asm!(") {
            return self.assembly(assembly, span);
        } else {
            return (is_jump || INERT_STATEMENTS.iter().any(|start| line.starts_with(start))).then_some(());
        };
        let placed = matches!(value, Rvalue::Call(..) | Rvalue::Drop | Rvalue::Coerce(..) | Rvalue::Build(..));
        let span = if placed { span(self.krate) } else { Span::default() };
        self.push(into, value, span);
        Some(())
    }

    fn push(&mut self, into: Place, value: Rvalue, span: Span) {
        self.blocks.push(self.successors.len().saturating_sub(1) as u32);
        self.code.statements.push(Statement { into, value, span, in_loop: false, unwinding: self.unwinding });
    }

    /// Reads the operands of `asm!`. Its template is printed as it is, without escapes.
    fn assembly(&mut self, operands: &str, span: impl FnOnce(&mut Crate) -> Span) -> Option<()> {
        let (template, _) = operands.strip_prefix('"')?.rsplit_once("\", ")?;
        let span = span(self.krate);
        for instruction in assembly::instructions(template) {
            let symbol = self.krate.strings.add(&instruction);
            self.push(Place::default(), Rvalue::Assembly(symbol), span);
        }
        Some(())
    }

    /// Reads the place that starts `text`, and returns what follows it.
    pub fn place<'s>(&mut self, text: &'s str) -> Option<(Place, &'s str)> {
        let start = text.find('_')?;
        let openers = &text[..start];
        if openers.len() > MAX_PLACE_NESTING || !openers.bytes().all(|byte| matches!(byte, b'(' | b'*')) {
            return None;
        }
        let (local, mut rest) = number(&text[start + 1..])?;
        let mut place = Place { local, ty: self.code.locals.get(local as usize)?.0, ..Place::default() };
        let mut openers = openers.split('(').skip(1).collect::<Vec<_>>();
        let mut variant = None;
        loop {
            while let Some(index) = rest.strip_prefix('[') {
                rest = index.split_once(']')?.1;
                place.steps.push(Step::Other);
                place.peels = place.peels.saturating_add(1);
            }
            let Some(opener) = openers.pop() else { return Some((place, rest)) };
            let (inside, after) = split(rest, ")")?;
            rest = after;
            if opener == "*" {
                place.indirect = true;
                place.peels = place.peels.saturating_add(1);
            } else if let Some(name) = inside.strip_prefix(" as ") {
                variant = Some(name);
            } else {
                let (field, ty) = number(inside.strip_prefix('.')?)?;
                self.field(&mut place, variant.take(), field, ty.strip_prefix(": ")?);
            }
        }
    }

    fn field(&mut self, place: &mut Place, variant: Option<&str>, field: u32, ty: &str) {
        let (holder, printed) = (place.ty, ty);
        (place.ty, place.peels) = (self.krate.strings.add(ty), 0);
        if text::is_indirect(printed) {
            self.krate.indirect_fields.push(FieldUse { holder, number: field, ty: place.ty });
        }
        let holder = &self.krate.strings[holder];
        match variant.map(|name| (name, name.strip_prefix("variant#").and_then(number))) {
            Some((_, Some((state, _)))) => {
                let locals = &mut self.code.locals;
                let local = *self.saved.entry((state, field)).or_insert(locals.len() as u32);
                if local as usize == locals.len() {
                    locals.push((place.ty, Str::default()));
                }
                *place = Place { local, ty: place.ty, ..Place::default() };
            }
            Some((name, _)) if SUCCESSES.contains(&name) && is_std_type(holder) => {}
            Some(("Err" | "Break", _)) if is_std_type(holder) => place.steps.push(Step::Failure),
            Some(_) => place.steps.push(Step::Other),
            // These are how MIR gets at the pointer inside a box or pin.
            None if ["::boxed::Box<", "::ptr::Unique<", "::ptr::NonNull<", "::pin::Pin<"].iter().any(|name| {
                is_std_type(holder) && holder.split_inclusive('<').next().is_some_and(|head| head.ends_with(name))
            }) => {}
            None => place.steps.push(Step::Field(field)),
        }
    }

    fn whole_place(&mut self, text: &str) -> Option<Place> {
        self.place(text).filter(|(_, rest)| rest.is_empty()).map(|(place, _)| place)
    }

    /// Reads an operand, and gives its type where the text shows it.
    fn operand(&mut self, text: &str) -> Option<(Operand, Str)> {
        if let Some(place) = text.strip_prefix("move ").or_else(|| text.strip_prefix("copy ")) {
            let place = self.whole_place(place)?;
            let ty = place.ty;
            return Some((Operand::Place(place), ty));
        }
        let strings = &mut self.krate.strings;
        let Some(constant) = text.strip_prefix("const ") else {
            // `UbChecks` and its kin are operands that look like a function's name.
            if text.ends_with("Checks") {
                return Some((Operand::Other, Str::default()));
            }
            let path = strings.add(text);
            self.uses_item(path);
            return Some((Operand::Item(path), item_type(self, text)));
        };
        let operand = if let Some(ty) = constant.strip_prefix("ZeroSized: ").or((constant == "()").then_some("()")) {
            let ty = strings.add(ty);
            return Some((Operand::Empty(ty), ty));
        } else if constant == "false" {
            Operand::False
        } else if let Some(shown) = text::displayed(constant) {
            Operand::Text(strings.add(&shown))
        } else if let Some(bytes) = text::byte_string(constant) {
            Operand::Bytes(bytes)
        } else if let Some(allocation) =
            constant.strip_prefix('{').or_else(|| constant.strip_prefix("Slice { alloc_id: "))
        {
            // Named after its allocation, which is described below the body.
            Operand::Named(strings.add(allocation.split([':', ',']).next()?))
        } else if constant.starts_with(|c: char| c.is_alphabetic() || matches!(c, '<' | '_'))
            && !is_plain_data(constant)
        {
            Operand::Named(strings.add(constant))
        } else {
            Operand::Other
        };
        Some((operand, Str::default()))
    }

    pub fn uses_item(&mut self, path: Str) {
        if !self.body.items.contains(&path) {
            self.body.items.push(path);
        }
    }

    fn operands(&mut self, text: &str, named: bool) -> Option<Vec<(Operand, Str)>> {
        list(text).map(|operand| self.operand(if named { operand.split_once(": ")?.1 } else { operand })).collect()
    }

    fn call(&mut self, text: &str, into: &Place) -> Option<Rvalue> {
        let (callee, arguments) = match text.strip_prefix("move ").or_else(|| text.strip_prefix("copy ")) {
            Some(place) => self.place(place).map(|(place, rest)| (Operand::Place(place), rest))?,
            None => {
                let (path, arguments) = text.split_at(find(text, "(")?);
                if path.starts_with("const ") {
                    (self.operand(path)?.0, arguments)
                } else {
                    let path = self.krate.strings.add(path);
                    self.body.calls.push((path, into.ty));
                    (Operand::Item(path), arguments)
                }
            }
        };
        let arguments = self.operands(arguments.strip_prefix('(')?.strip_suffix(')')?, false)?;
        Some(Rvalue::Call(callee, arguments.into_iter().map(|(operand, _)| operand).collect()))
    }

    /// Reads what is assigned to a place of the type `into`.
    pub fn rvalue(&mut self, text: &str, into: Str) -> Option<Rvalue> {
        if let Some(borrowed) = text.strip_prefix('&') {
            if let Some(name) = borrowed.strip_prefix("/*tls*/ ") {
                return Some(Rvalue::Use(Operand::Named(self.krate.strings.add(name.trim_start_matches("mut ")))));
            }
            let borrowed =
                borrowed.trim_start_matches("raw ").trim_start_matches("const ").trim_start_matches("(fake) ");
            return Some(match borrowed.strip_prefix("mut ") {
                Some(place) => Rvalue::BorrowMut(self.whole_place(place)?),
                None => Rvalue::Use(Operand::Place(self.whole_place(borrowed)?)),
            });
        }
        let text = text.trim_start_matches("no_retag ");
        if let Some(place) = text.strip_prefix("deref_copy ") {
            return Some(Rvalue::Use(Operand::Place(self.whole_place(place)?)));
        }
        if let Some((operand, target)) = text.ends_with(')').then(|| split(text, " as ")).flatten() {
            return self.cast(operand, target);
        }
        // A function and a unit struct are both printed as a bare path.
        let is_function = text::function_item(&self.krate.strings[into]).is_some();
        if is_function || ["move ", "copy ", "const "].iter().any(|start| text.starts_with(start)) {
            return Some(Rvalue::Use(self.operand(text)?.0));
        }
        self.build(text)
    }

    fn cast(&mut self, operand: &str, target: &str) -> Option<Rvalue> {
        let (value, from) = self.operand(operand)?;
        let (ty, kind) = target.split_at(target.rfind(" (PointerCoercion(").or_else(|| target.rfind(" ("))?);
        let makes = kind.contains("Unsize") || kind.contains("ReifyFnPointer") || kind.contains("ClosureFnPointer");
        // A pointer conjured from an address can be any function at all.
        let conjures =
            kind.contains("Transmute") && ty.contains("fn(") && !text::is_indirect(&self.krate.strings[from]);
        Some(if text::is_indirect(ty) && (makes || conjures) {
            self.body.coercions.push((if conjures { Str::default() } else { from }, self.krate.strings.add(ty)));
            Rvalue::Coerce(value, self.body.coercions.len() as u32 - 1)
        } else if ["IntTo", "FloatTo"].iter().any(|numeric| kind.contains(numeric)) {
            Rvalue::Other
        } else {
            Rvalue::Use(value)
        })
    }

    /// An aggregate, or an operation on numbers.
    fn build(&mut self, text: &str) -> Option<Rvalue> {
        let (name, fields, named) =
            if let Some((name, fields)) = text.strip_suffix('}').and_then(|text| split(text, " { ")) {
                (name, fields, true)
            } else if let Some(elements) = text.strip_prefix('[').and_then(|text| text.strip_suffix(']')) {
                ("", split(elements, "; ").map_or(elements, |(element, _)| element), false)
            } else if let Some((name, fields)) = text.strip_suffix(')').and_then(|text| split(text, "(")) {
                (name, fields, false)
            } else {
                (text, "", false)
            };
        let is_operator = !named
            && !name.is_empty()
            && !name.starts_with('{')
            && !name.contains("::")
            && !fields.is_empty()
            && OPERATORS
                .split(' ')
                .any(|known| name.starts_with(known) && OPERATOR_SUFFIXES.contains(&&name[known.len()..]));
        if is_operator || name.starts_with('*') {
            return Some(Rvalue::Other);
        }
        let mut operands = self.operands(fields, named)?;
        let variant = text::segments(name).last().filter(|_| is_std_type(name));
        if variant.is_some_and(|variant| SUCCESSES.contains(&variant)) && operands.len() == 1 {
            return Some(Rvalue::Use(operands.remove(0).0));
        }
        let name = self.krate.strings.add(name);
        Some(Rvalue::Build(name, operands.into_iter().map(|(operand, _)| operand).collect()))
    }
}

/// MIR prints its operators as it does tuple structs.
const OPERATORS: &str = "Add Sub Mul Div Rem BitXor BitAnd BitOr Shl Shr Eq Lt Le Ne Ge Gt Cmp Offset Not Neg PtrMetadata Len discriminant SizeOf AlignOf OffsetOf UbChecks ShallowInitBox";
const OPERATOR_SUFFIXES: [&str; 3] = ["", "WithOverflow", "Unchecked"];

/// The type of a function item, in the form that rustc prints it, less the signature.
fn item_type(reader: &mut BodyReader<'_>, path: &str) -> Str {
    reader.krate.strings.add(&format!("fn() {{{path}}}"))
}

fn is_std_type(printed: &str) -> bool {
    let bare = printed.trim_start_matches(['&', '*']).trim_start_matches("mut ").trim_start_matches("const ");
    bare.split("::").next().is_some_and(crate::term::is_std)
}

/// Whether a constant is data that is printed like a name, as `u8::MAX`, `NaN_f32` and a static array of bytes are.
fn is_plain_data(constant: &str) -> bool {
    let of_primitive =
        constant.split_once("::").is_some_and(|(ty, name)| PRIMITIVES.contains(&ty) && matches!(name, "MIN" | "MAX"));
    of_primitive || constant == "true" || constant.starts_with("NaN_f") || constant.starts_with("<static(")
}
