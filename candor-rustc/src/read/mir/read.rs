//! Reads `--emit=mir` output into a [`Crate`].
//!
//! A line in a body that we cannot read marks that body as damaged. Anything wrong outside a body
//! could hide a whole function, so it fails the crate.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use super::data::{Body, BodyKind, Crate, Operand, Place, Rvalue, Span, Statement};
use super::loops::blocks;
use super::statement::BodyReader;
use super::text::{self, find, list, number, split};
use crate::error::Unreadable;
use crate::read::strings::{Str, lines};

/// A damaged file could name a local far beyond any real body's.
const MAX_LOCALS: u32 = 10_000_000;

/// How the comment that gives a line's place in source can start.
const COMMENTS: [&str; 3] = ["// scope ", "// in scope ", "// return place"];

pub fn read(text: &str) -> Result<Crate, Unreadable> {
    let mut krate = Crate::default();
    let mut lines = lines(text).enumerate().peekable();
    let mut compile_time_copy = false;
    // Blank lines come only between bodies.
    if !text.starts_with("// WARNING") || !text.ends_with('\n') || text.ends_with("}\n\n") {
        return Err(Unreadable::new(1, "the file is cut short", ""));
    }
    while let Some((index, line)) = lines.next() {
        if line.is_empty() || line.starts_with("//") {
            compile_time_copy |= line == "// MIR FOR CTFE";
            continue;
        }
        let fail = |why| Unreadable::new(index + 1, why, line);
        let (body, value) = header(line, &mut krate).ok_or_else(|| fail("unfamiliar syntax"))?;
        let mut reader = BodyReader::new(&mut krate, body);
        match value {
            Some(value) => {
                let value = reader.rvalue(value, reader.body.signature[0]).unwrap_or(Rvalue::Other);
                reader.code.statements.push(Statement {
                    into: Place::default(),
                    value,
                    span: Span::default(),
                    in_loop: false,
                    unwinding: false,
                });
            }
            None => loop {
                let (_, line) = lines.next().ok_or_else(|| fail("a body does not end"))?;
                if line == "}" {
                    break;
                }
                let mut line = Cow::Borrowed(line);
                // An assembly template keeps its line breaks.
                while line.trim_ascii_start().starts_with("asm!(") && !line.contains("// scope ") {
                    let (_, next) = lines.next().ok_or_else(|| fail("a body does not end"))?;
                    line.to_mut().extend(["\n", next]);
                }
                reader.body.damaged |= reader.line(&line).is_none();
            },
        }
        let mut allocations = FxHashMap::default();
        while let Some((_, line)) = lines.next_if(|(_, line)| line.is_empty() || is_allocation(line)) {
            let mut contents = Vec::new();
            while let Some((_, row)) = lines.next_if(|(_, row)| row.starts_with(' ') || *row == "}") {
                contents.push(row);
            }
            allocations.extend(line.split_once(" (").map(|(name, about)| (name, (about, contents))));
        }
        let body = reader.finish(&allocations);
        // A `const fn` is printed a second time, as the compiler would evaluate it.
        if !std::mem::take(&mut compile_time_copy) {
            krate.bodies.extend(body);
        }
    }
    let mut seen = FxHashSet::default();
    krate.indirect_fields.retain(|field| seen.insert(*field));
    Ok(krate)
}

fn is_allocation(line: &str) -> bool {
    line.strip_prefix("alloc").and_then(number).is_some_and(|(_, rest)| rest.starts_with(" ("))
}

/// Reads the line that opens a body. A simple constant has its value there instead.
fn header<'a>(line: &'a str, krate: &mut Crate) -> Option<(Body, Option<&'a str>)> {
    let strings = &mut krate.strings;
    let (kind, path, signature, value);
    if let Some(rest) = line.strip_prefix("fn ") {
        let (name, rest) = rest.split_at(find(rest, "(")?);
        let (parameters, result) = split(&rest[1..], ") -> ")?;
        let parameters = list(parameters).map(|parameter| Some(parameter.split_once(": ")?.1));
        signature = [result.strip_suffix(" {")]
            .into_iter()
            .chain(parameters)
            .map(|ty| Some(strings.add(ty?)))
            .collect::<Option<_>>()?;
        (kind, path, value) = (BodyKind::Function, name, None);
    } else {
        let kinds = [
            ("static mut ", BodyKind::Static { mutable: true }),
            ("static ", BodyKind::Static { mutable: false }),
            ("const ", BodyKind::Constant),
            ("", BodyKind::Constant),
        ];
        let (found, rest) = kinds.into_iter().find_map(|(start, kind)| Some((kind, line.strip_prefix(start)?)))?;
        let (name, rest) = split(rest, ": ")?;
        let (ty, rest) = split(rest, " = ")?;
        signature = vec![strings.add(ty)];
        (kind, path, value) = (found, name, if rest == "{" { None } else { Some(rest.strip_suffix(';')?) });
        find(path, " ").is_none().then_some(())?;
    }
    let body = Body {
        path: strings.add(path),
        kind,
        span: Span::default(),
        signature,
        items: Vec::new(),
        coercions: Vec::new(),
        calls: Vec::new(),
        closures: Vec::new(),
        empty_captures: Vec::new(),
        has_indirect: false,
        has_loop: false,
        damaged: false,
        packed: Vec::new(),
        code: Default::default(),
    };
    Some((body, value))
}

impl BodyReader<'_> {
    fn line(&mut self, line: &str) -> Option<()> {
        let line = line.trim_ascii_start();
        if line.is_empty() || line.starts_with("//") || line.starts_with('}') || line.starts_with("scope ") {
            return Some(());
        }
        if let Some((block, rest)) = line.strip_prefix("bb").and_then(number) {
            self.unwinding = rest.contains("cleanup");
            self.successors.push(Vec::new());
            return (block as usize + 1 == self.successors.len()).then_some(());
        }
        let is_comment = |at: &usize| COMMENTS.iter().any(|start| line.as_bytes()[*at..].starts_with(start.as_bytes()));
        let comment = memchr::memrchr_iter(b'/', line.as_bytes()).find(is_comment)?;
        let span = |krate: &mut Crate| {
            text::span(text::around(&line[comment..], " at ").map_or("", |(_, span)| span), &mut krate.strings)
                .unwrap_or_default()
        };
        let code = line[..comment].trim_ascii_end().strip_suffix(';')?;
        if let Some(declaration) = code.strip_prefix("let ") {
            let (local, ty) = number(declaration.trim_start_matches("mut ").strip_prefix('_')?)?;
            if local == 0 {
                self.body.span = span(self.krate);
            }
            self.declare(local, ty.strip_prefix(": ")?)
        } else if let Some(variable) = code.strip_prefix("debug ") {
            let (name, place) = variable.split_once(" => ")?;
            if let Some((local, "")) = place.strip_prefix('_').and_then(number) {
                self.grow(local)?;
                self.code.locals[local as usize].1 = self.krate.strings.add(name);
            } else if let Some(constant) = place.strip_prefix("const ").filter(|_| line.contains("// in scope 0 ")) {
                let span = span(self.krate);
                self.captures(constant, span);
            }
            Some(())
        } else {
            self.statement(code, span)
        }
    }

    /// Notes a variable without size, if this is a closure and the variable is declared before it.
    fn captures(&mut self, constant: &str, declared: Span) {
        let strings = &mut self.krate.strings;
        let Some(own) = self.body.signature.get(1).filter(|_| strings[self.body.path].ends_with('}')) else { return };
        let Some(name) = text::closure_spans(&strings[*own]).next().map(String::from) else { return };
        if text::span(&name, strings).is_some_and(|own| !own.contains(declared.start.0, declared.start.1)) {
            self.body.empty_captures.push(strings.add(constant));
        }
    }

    fn grow(&mut self, local: u32) -> Option<()> {
        let length = self.code.locals.len().max(Some(local).filter(|local| *local < MAX_LOCALS)? as usize + 1);
        self.code.locals.resize(length, Default::default());
        Some(())
    }

    fn declare(&mut self, local: u32, ty: &str) -> Option<()> {
        self.grow(local)?;
        self.code.locals[local as usize].0 = self.krate.strings.add(ty);
        // A function takes no space, so a local that holds one may never be assigned.
        if (local as usize >= self.body.signature.len() || local == 0)
            && let Some(path) = text::function_item(ty.trim_start_matches("&mut ").trim_start_matches('&'))
        {
            let path = self.krate.strings.add(path);
            self.uses_item(path);
        }
        Some(())
    }

    /// Gives the body, unless it is only the constructor of a tuple struct or variant.
    fn finish(mut self, allocations: &FxHashMap<&str, (&str, Vec<&str>)>) -> Option<Body> {
        let strings = &mut self.krate.strings;
        let own_name = text::segments(&strings[self.body.path]).last();
        if let ([Statement { value: Rvalue::Build(built, _), .. }], BodyKind::Function) =
            (&self.code.statements[..], self.body.kind)
            && text::segments(&strings[*built]).filter(|segment| !segment.starts_with('<')).last() == own_name
            && self.code.locals.iter().all(|(_, name)| *name == Str::default())
        {
            return None;
        }
        let blocks = blocks(&self.successors);
        // A constant that is written on one line has a statement and no block.
        let block_of =
            |at: usize| self.blocks.get(at).and_then(|it| blocks.get(*it as usize)).copied().unwrap_or_default();
        let mut ordered: Vec<_> = (0..).map(block_of).zip(std::mem::take(&mut self.code.statements)).collect();
        ordered.sort_by_key(|(block, statement)| (statement.unwinding, std::cmp::Reverse(block.height)));
        self.code.statements =
            ordered.into_iter().map(|(it, rest)| Statement { in_loop: it.in_loop, ..rest }).collect();
        for statement in &mut self.code.statements {
            self.body.has_loop |= statement.in_loop;
            let operands = match &mut statement.value {
                Rvalue::Use(operand) | Rvalue::Coerce(operand, _) => std::slice::from_mut(operand),
                Rvalue::Build(_, operands) | Rvalue::Call(_, operands) => operands,
                _ => &mut [],
            };
            for operand in operands {
                if let Operand::Named(name) = operand
                    && let Some((about, rows)) = allocations.get(&strings[*name])
                {
                    *operand = match about
                        .trim_start_matches("extern ")
                        .strip_prefix("static: ")
                        .and_then(|about| list(about).next())
                    {
                        Some(path) => Operand::Named(strings.add(path.trim_end_matches(')'))),
                        None => c_string(rows).map_or(Operand::Other, |text| Operand::Text(strings.add(&text))),
                    };
                }
            }
        }
        let constants = self.code.statements.iter().flat_map(|statement| statement.value.operands());
        let empty = constants.filter_map(|operand| if let Operand::Empty(ty) = operand { Some(*ty) } else { None });
        let types = self.code.locals.iter().map(|(ty, _)| *ty).chain(empty);
        let mut spans: Vec<_> = types.flat_map(|ty| text::closure_spans(&strings[ty])).map(String::from).collect();
        spans.sort_unstable();
        spans.dedup();
        self.body.closures = spans.iter().map(|span| strings.add(span)).collect();
        self.body.has_indirect = self.code.locals.iter().any(|(ty, _)| text::is_indirect(&strings[*ty]));
        self.body.packed = postcard::to_stdvec(&self.code).unwrap_or_default();
        Some(self.body)
    }
}

/// The text in a hex dump, if that is one C string.
fn c_string(rows: &[&str]) -> Option<String> {
    let hex = rows
        .iter()
        .filter_map(|row| row.split('│').nth(usize::from(row.trim_start().starts_with("0x"))))
        .filter(|row| *row != "}");
    let bytes = hex
        .flat_map(str::split_whitespace)
        .map(|byte| u8::from_str_radix(byte, 16).ok())
        .collect::<Option<Vec<_>>>()?;
    Some(std::ffi::CStr::from_bytes_with_nul(&bytes).ok()?.to_str().ok()?.to_owned())
}
