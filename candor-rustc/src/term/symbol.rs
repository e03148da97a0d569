//! Reads mangled symbols, after the v0 grammar in the rustc book.

use super::node::{Kind, MAX_DEPTH, Term, Terms};
use super::printed::{by_convention, printed_path};

/// A symbol, read.
#[derive(Clone, Copy)]
pub enum Symbol<'t> {
    /// A Rust item, and the crate that instantiated it if the symbol names one.
    Rust { path: Term<'t>, copy_in: Option<Term<'t>> },
    /// A name that is not mangled.
    Plain,
    /// Mangled, in a way that we cannot read.
    Unreadable,
}

const BASIC_TYPES: [&str; 26] = [
    "i8", "bool", "char", "f64", "str", "f32", "", "u8", "isize", "usize", "", "i32", "u32", "i128", "u128", "_", "",
    "", "i16", "u16", "()", "...", "", "i64", "u64", "!",
];

impl<'t> Terms<'t> {
    pub fn symbol(&self, text: &str) -> Symbol<'t> {
        if let Some(rest) = text.strip_prefix("_R").filter(|rest| rest.starts_with(['C', 'N', 'M', 'X', 'Y', 'I'])) {
            let mut reader = Reader { terms: self, text: rest, at: 0, depth: 0, seen: Vec::new(), stack: Vec::new() };
            reader.symbol().unwrap_or(Symbol::Unreadable)
        } else if text.starts_with("_ZN") {
            self.legacy(text)
        } else {
            Symbol::Plain
        }
    }

    /// The prebuilt standard library of older toolchains keeps legacy names.
    fn legacy(&self, text: &str) -> Symbol<'t> {
        let Ok(name) = rustc_demangle::try_demangle(text) else { return Symbol::Plain };
        let (bare, hashed) = (format!("{name:#}"), name.to_string());
        // C++ shares the prefix, but only Rust ends a name with a hash.
        if bare == hashed {
            return Symbol::Plain;
        }
        let path = by_convention(self, printed_path(self, &bare.replace("{{", "{").replace("}}", "#0}"), &|_| true));
        if path.is_path() || path.kind == Kind::Closure {
            Symbol::Rust { path, copy_in: None }
        } else {
            Symbol::Unreadable
        }
    }

    /// A type as `!type` metadata spells it.
    pub fn mangled_type(&self, text: &str) -> Option<Term<'t>> {
        Reader { terms: self, text, at: 0, depth: 0, seen: Vec::new(), stack: Vec::new() }.ty()
    }
}

struct Reader<'a, 't: 'a> {
    terms: &'a Terms<'t>,
    text: &'a str,
    at: usize,
    depth: u16,
    /// What was read at each offset, for back references.
    seen: Vec<Option<Term<'t>>>,
    /// Children under construction, shared by all levels to save allocations.
    stack: Vec<Term<'t>>,
}

impl<'a, 't> Reader<'a, 't> {
    fn symbol(&mut self) -> Option<Symbol<'t>> {
        let path = self.ty()?;
        let copy_in = if self.peek().is_some_and(|byte| byte.is_ascii_uppercase()) { Some(self.ty()?) } else { None };
        (matches!(self.peek(), None | Some(b'.' | b'$')) && path.home().is_some())
            .then_some(Symbol::Rust { path, copy_in })
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn next(&mut self) -> Option<u8> {
        self.peek().inspect(|_| self.at += 1)
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn base62(&mut self) -> Option<u64> {
        if self.eat(b'_') {
            return Some(0);
        }
        let mut value = 0u64;
        loop {
            let digit = match self.next()? {
                b'_' => return value.checked_add(1),
                byte @ b'0'..=b'9' => byte - b'0',
                byte @ b'a'..=b'z' => byte - b'a' + 10,
                byte @ b'A'..=b'Z' => byte - b'A' + 36,
                _ => return None,
            };
            value = value.checked_mul(62)?.checked_add(digit.into())?;
        }
    }

    fn tagged(&mut self, tag: u8) -> Option<u64> {
        if self.eat(tag) { self.base62()?.checked_add(1) } else { Some(0) }
    }

    fn identifier(&mut self) -> Option<&'a str> {
        let start = self.at;
        let unicode = self.eat(b'u');
        let mut length = usize::from(self.next().filter(u8::is_ascii_digit)? - b'0');
        while let Some(digit) = self.peek().filter(|byte| length != 0 && byte.is_ascii_digit()) {
            length = length.checked_mul(10)?.checked_add(usize::from(digit - b'0'))?;
            self.at += 1;
        }
        self.eat(b'_');
        let name = self.text.get(self.at..self.at.checked_add(length)?)?;
        self.at += length;
        if !unicode {
            return Some(name);
        }
        // The demangler decodes Punycode, given the name as a crate root.
        let decoded = format!("{:#}", rustc_demangle::demangle(&format!("_RC{}", &self.text[start..self.at])));
        Some(self.terms.text(&decoded))
    }

    /// Reads a path, type or constant with `read`, following and recording back references.
    fn remembered(&mut self, read: fn(&mut Self) -> Option<Term<'t>>) -> Option<Term<'t>> {
        let start = self.at;
        let term = if self.eat(b'B') {
            let offset = usize::try_from(self.base62()?).ok()?;
            (*self.seen.get(offset)?)?
        } else {
            self.depth += 1;
            let term = if self.depth < MAX_DEPTH { read(self) } else { None };
            self.depth -= 1;
            term.filter(|term| term.depth < MAX_DEPTH)?
        };
        if self.seen.is_empty() {
            self.seen.resize(self.text.len(), None);
        }
        self.seen[start] = Some(term);
        Some(term)
    }

    fn ty(&mut self) -> Option<Term<'t>> {
        self.remembered(Self::new_type)
    }

    fn constant(&mut self) -> Option<Term<'t>> {
        self.remembered(Self::new_constant)
    }

    /// Makes a term from the children pushed since the stack was `from` long.
    fn close(&mut self, kind: Kind, name: &str, from: usize) -> Term<'t> {
        let term = self.terms.make(kind, name, 0, &self.stack[from..]);
        self.stack.truncate(from);
        term
    }

    fn until_end(&mut self, read: fn(&mut Self) -> Option<Term<'t>>) -> Option<()> {
        while !self.eat(b'E') {
            if self.eat(b'L') {
                self.base62()?;
            } else {
                let term = read(self)?;
                self.stack.push(term);
            }
        }
        Some(())
    }

    fn argument(&mut self) -> Option<Term<'t>> {
        if self.eat(b'K') { self.constant() } else { self.ty() }
    }

    fn new_type(&mut self) -> Option<Term<'t>> {
        let (terms, from) = (self.terms, self.stack.len());
        let tag = self.next()?;
        Some(match tag {
            b'p' => terms.hole(),
            b'u' => terms.leaf(Kind::Tuple, ""),
            b'a'..=b'z' => {
                terms.leaf(Kind::Primitive, Some(BASIC_TYPES[usize::from(tag - b'a')]).filter(|name| !name.is_empty())?)
            }
            b'C' => {
                let number = self.tagged(b's')?;
                terms.make(Kind::Crate, self.identifier()?, number, &[])
            }
            b'N' => self.nested()?,
            b'M' | b'X' => {
                let number = self.tagged(b's')?;
                let (module, own) = (self.ty()?, self.ty()?);
                if tag == b'M' {
                    terms.make(Kind::Impl, "", number, &[module, own])
                } else {
                    terms.make(Kind::Impl, "", number, &[module, own, self.ty()?])
                }
            }
            b'Y' => terms.make(Kind::As, "", 0, &[self.ty()?, self.ty()?]),
            b'I' => {
                let base = self.ty()?;
                self.stack.push(base);
                self.until_end(Self::argument)?;
                if self.stack.len() == from + 1 { self.stack.pop()? } else { self.close(Kind::Generic, "", from) }
            }
            b'R' | b'Q' | b'P' | b'O' => {
                if matches!(tag, b'R' | b'Q') {
                    self.tagged(b'L')?;
                }
                let name = ["*mut ", "*const ", "&mut ", "&"][usize::from(tag - b'O')];
                terms.make(Kind::Ref, name, 0, &[self.ty()?])
            }
            b'A' => terms.make(Kind::Slice, "", 0, &[self.ty()?, self.constant()?]),
            b'S' => terms.make(Kind::Slice, "", 0, &[self.ty()?]),
            b'T' => {
                self.until_end(Self::ty)?;
                self.close(Kind::Tuple, "", from)
            }
            b'F' => {
                self.tagged(b'G')?;
                self.eat(b'U');
                if self.eat(b'K') && !self.eat(b'C') {
                    self.identifier()?;
                }
                self.until_end(Self::ty)?;
                let result = self.ty()?;
                self.stack.push(result);
                self.close(Kind::FnPointer, "", from)
            }
            b'D' => {
                self.tagged(b'G')?;
                self.until_end(Self::bound)?;
                self.tagged(b'L')?;
                self.close(Kind::Dyn, "", from)
            }
            b'W' => {
                let base = self.ty()?;
                self.pattern()?;
                base
            }
            _ => return None,
        })
    }

    fn nested(&mut self) -> Option<Term<'t>> {
        let space = self.next()?;
        let parent = self.ty()?;
        let number = self.tagged(b's')?;
        let name = self.identifier()?;
        Some(match space {
            b'v' => self.terms.make(Kind::Value, name, number, &[parent]),
            b'a'..=b'z' => self.terms.make(Kind::Type, name, number, &[parent]),
            b'C' => self.terms.make(Kind::Closure, "", number, &[parent]),
            b'K' => self.terms.make(Kind::Shim, "constant", number, &[parent]),
            b'A'..=b'Z' => self.terms.make(Kind::Shim, name, number, &[parent]),
            _ => return None,
        })
    }

    /// A trait in a `dyn` type. Its associated types join its arguments, as in source.
    fn bound(&mut self) -> Option<Term<'t>> {
        let path = self.ty()?;
        if self.peek() != Some(b'p') {
            return Some(path);
        }
        let from = self.stack.len();
        self.stack.push(path.base());
        self.stack.extend(path.arguments());
        while self.eat(b'p') {
            let name = self.identifier()?;
            let value = self.argument()?;
            self.stack.push(self.terms.make(Kind::Binding, name, 0, &[value]));
        }
        Some(self.close(Kind::Generic, "", from))
    }

    fn pattern(&mut self) -> Option<Term<'t>> {
        self.remembered(|reader| {
            let from = reader.stack.len();
            match reader.next()? {
                b'R' => reader.constant().and(reader.constant()).map(drop)?,
                b'O' => reader.until_end(Self::pattern)?,
                b'N' | b'u' => {}
                _ => return None,
            }
            Some(reader.close(Kind::Tuple, "", from))
        })
    }

    fn new_constant(&mut self) -> Option<Term<'t>> {
        let from = self.stack.len();
        let tag = self.next()?;
        match tag {
            b'p' => return Some(self.terms.hole()),
            b'R' | b'Q' => return self.constant(),
            b'A' | b'T' => self.until_end(Self::constant)?,
            b'V' => {
                let variant = self.ty()?;
                self.stack.push(variant);
                match self.next()? {
                    b'U' => {}
                    b'T' => self.until_end(Self::constant)?,
                    b'S' => {
                        self.until_end(|reader| reader.tagged(b's').and(reader.identifier()).and(reader.constant()))?
                    }
                    _ => return None,
                }
            }
            b'a'..=b'z' => {
                let sign = if self.eat(b'n') { "-" } else { "" };
                let rest = self.text.get(self.at..)?;
                let digits = &rest[..rest.find('_')?];
                self.at += digits.len() + 1;
                let text = match (tag, u128::from_str_radix(digits, 16)) {
                    (b'b', Ok(value)) => (value != 0).to_string(),
                    (b'c', Ok(value)) => format!("{:?}", char::from_u32(value.try_into().ok()?)?),
                    (b'e', _) | (_, Err(_)) => digits.to_owned(),
                    (_, Ok(value)) => format!("{sign}{value}"),
                };
                return Some(self.terms.leaf(Kind::Primitive, &text));
            }
            _ => return None,
        }
        Some(self.close(Kind::Tuple, "", from))
    }
}
