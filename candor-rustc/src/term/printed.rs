//! Reads paths and types as rustc prints them.
//!
//! Nothing is resolved here. A path's first word becomes a [`Kind::Crate`], although it may be an
//! item at the root of the crate that printed it, and every other segment a [`Kind::Type`].

use super::node::{Kind, MAX_DEPTH, Term, Terms};

/// Printed types are read recursively; past this depth the rest is a hole.
const MAX_NESTING: u16 = 200;

pub const PRIMITIVES: [&str; 19] = [
    "bool", "char", "str", "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize",
    "f16", "f32", "f64", "f128",
];

/// Tells whether a lone word is a type parameter, or else a type at the crate's root.
pub type IsParameter<'a> = &'a dyn Fn(&str) -> bool;

/// Reads a type. What cannot be read is a hole.
pub fn printed_type<'t>(terms: &Terms<'t>, text: &str, is_parameter: IsParameter<'_>) -> Term<'t> {
    let mut reader = Reader { terms, is_parameter, rest: text, depth: 0 };
    reader.ty().filter(|_| reader.rest.trim().is_empty()).unwrap_or_else(|| terms.hole())
}

/// Reads the path of a function, constant, static or trait.
pub fn printed_path<'t>(terms: &Terms<'t>, text: &str, is_parameter: IsParameter<'_>) -> Term<'t> {
    let mut reader = Reader { terms, is_parameter, rest: text, depth: 0 };
    reader.path(true).filter(|_| reader.rest.trim().is_empty()).unwrap_or_else(|| terms.hole())
}

/// The parameters inside one that is named by its text, as `impl Debug` is in `impl Into<impl Debug>`.
pub fn nested_impl_traits<'t>(terms: &Terms<'t>, name: &str) -> Vec<Term<'t>> {
    let mut reader = Reader { terms, is_parameter: &|_| true, rest: name.get(1..).unwrap_or_default(), depth: 0 };
    let mut found = Vec::new();
    while let Some(at) = reader.rest.find("impl ") {
        reader.rest = &reader.rest[at..];
        found.push(terms.leaf(Kind::Param, reader.impl_trait()));
    }
    found
}

/// Whether a name is a type's and not a module's or function's, by the naming convention. That is
/// asked only of std, which keeps to it, and of crates whose items are not at hand.
pub fn is_type_name(name: &str) -> bool {
    name.trim_start_matches('_').starts_with(char::is_uppercase)
}

/// A printed function in the form that a symbol has, going by [`is_type_name`].
pub fn by_convention<'t>(terms: &Terms<'t>, path: Term<'t>) -> Term<'t> {
    let base = path.base();
    match (base.kind, base.kids) {
        (Kind::Closure | Kind::Shim, _) => terms.map(base, |parent| by_convention(terms, parent)),
        (Kind::Type, &[parent]) => {
            let parent = match parent.base().kids {
                &[module] if parent.is_path() && is_type_name(parent.last()) => {
                    terms.make(Kind::Impl, "", 0, &[module, parent])
                }
                _ => parent,
            };
            terms.generic(terms.make(Kind::Value, base.name, 0, &[parent]), path.arguments())
        }
        _ => path,
    }
}

struct Reader<'a, 't> {
    terms: &'a Terms<'t>,
    is_parameter: IsParameter<'a>,
    rest: &'a str,
    depth: u16,
}

impl<'a, 't> Reader<'a, 't> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Option<()> {
        self.eat(token).then_some(())
    }

    fn word(&mut self) -> &'a str {
        self.eat("r#");
        let text = self.rest.trim_start();
        let (word, rest) = text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()));
        self.rest = rest;
        word
    }

    /// Takes the text up to `end`, and drops `end`.
    fn until(&mut self, end: &str) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(taken)
    }

    /// Takes the text up to the bracket that closes one already taken, and drops that bracket.
    fn enclosed(&mut self, open: char, close: char) -> Option<&'a str> {
        let mut depth = 0;
        let (taken, rest) = self.rest.split_once(|letter| {
            depth += i32::from(letter == open) - i32::from(letter == close);
            depth < 0
        })?;
        self.rest = rest;
        Some(taken)
    }

    fn lifetime(&mut self) -> bool {
        let text = self.rest.trim_start();
        let is_char = text.starts_with("'\\") || text.chars().nth(2) == Some('\'');
        let found = !is_char && self.eat("'");
        if found {
            self.word();
        }
        found
    }

    fn list(&mut self, end: &str, into: &mut Vec<Term<'t>>) -> Option<()> {
        while !self.eat(end) {
            if !self.lifetime() {
                let before = self.rest;
                let name = self.word();
                if !name.is_empty() && self.eat("= ") {
                    into.push(self.terms.make(Kind::Binding, name, 0, &[self.ty()?]));
                } else {
                    self.rest = before;
                    into.push(self.ty()?);
                }
            }
            if !self.eat(",") {
                return self.expect(end);
            }
        }
        Some(())
    }

    fn deeper(&mut self, read: impl FnOnce(&mut Self) -> Option<Term<'t>>) -> Option<Term<'t>> {
        self.depth += 1;
        let term = if self.depth < MAX_NESTING { read(self) } else { None };
        self.depth -= 1;
        term.filter(|term| term.depth < MAX_DEPTH)
    }

    fn ty(&mut self) -> Option<Term<'t>> {
        self.deeper(Self::nested_type)
    }

    fn nested_type(&mut self) -> Option<Term<'t>> {
        let terms = self.terms;
        if self.eat("for<") {
            self.until(">")?;
        }
        if self.eat("&") {
            self.lifetime();
            let name = if self.eat("mut ") { "&mut " } else { "&" };
            return Some(terms.make(Kind::Ref, name, 0, &[self.ty()?]));
        }
        if let Some(name) = ["*const ", "*mut "].into_iter().find(|name| self.eat(name)) {
            return Some(terms.make(Kind::Ref, name, 0, &[self.ty()?]));
        }
        if self.eat("(") {
            let mut kids = Vec::new();
            let before = self.rest;
            self.list(")", &mut kids)?;
            let grouping = kids.len() == 1 && !before[..before.len() - self.rest.len()].ends_with(",)");
            return Some(if grouping { kids[0] } else { terms.make(Kind::Tuple, "", 0, &kids) });
        }
        if self.eat("[") {
            let element = self.ty()?;
            if self.eat("]") {
                return Some(terms.make(Kind::Slice, "", 0, &[element]));
            }
            self.expect(";")?;
            // A length that is not worked out yet is printed in the compiler's inner notation.
            let (before, length) = (self.rest, self.ty());
            let length = length.filter(|_| self.eat("]")).or_else(|| {
                self.rest = before;
                self.enclosed('[', ']').map(|_| terms.hole())
            })?;
            return Some(terms.make(Kind::Slice, "", 0, &[element, length]));
        }
        if self.eat("dyn ") {
            return Some(terms.make(Kind::Dyn, "", 0, &self.bounds()?));
        }
        if self.rest.trim_start().starts_with("impl ") {
            return Some(terms.leaf(Kind::Param, self.impl_trait()));
        }
        if self.eat("{") {
            return self.braced();
        }
        if let Some(name) = ["!", "..."].into_iter().find(|name| self.eat(name)) {
            return Some(terms.leaf(Kind::Primitive, name));
        }
        if self.eat("'") {
            return self.until("'").map(|_| terms.hole());
        }
        self.eat("unsafe ");
        if self.eat("extern \"") {
            self.until("\"")?;
        }
        if self.eat("fn(") {
            return self.function();
        }
        let path = self.path(false)?;
        Some(match path.base().kids {
            [qualified] if qualified.kind == Kind::As && path.base().kind == Kind::Type => {
                terms.make(Kind::Projection, path.last(), 0, &[qualified.kids, path.arguments()].concat())
            }
            _ => path,
        })
    }

    /// An `impl Trait` parameter is named by its source text, which can be any syntax at all.
    fn impl_trait(&mut self) -> &'a str {
        let (text, mut depth) = (self.rest.trim_start(), 0);
        let ends = |&(at, byte): &(usize, u8)| {
            match byte {
                b'{' | b',' | b';' if depth == 0 => return true,
                b' ' if depth == 0 => return text[at..].starts_with(" as "),
                b'>' if text[..at].ends_with('-') => {}
                b'(' | b'[' | b'{' | b'<' => depth += 1,
                b')' | b']' | b'}' | b'>' => depth -= 1,
                _ => {}
            }
            depth < 0
        };
        let (name, rest) = text.split_at(text.bytes().enumerate().find(ends).map_or(text.len(), |(at, _)| at));
        self.rest = rest;
        name.trim_end()
    }

    /// A function pointer, or a function item, which prints as its signature and then its path.
    fn function(&mut self) -> Option<Term<'t>> {
        let mut kids = Vec::new();
        self.list(")", &mut kids)?;
        let result = self.result()?;
        if self.eat("{") {
            let item = self.path(true)?;
            return self.expect("}").map(|()| self.terms.make(Kind::Function, "", 0, &[item, result]));
        }
        kids.push(result);
        Some(self.terms.make(Kind::FnPointer, "", 0, &kids))
    }

    fn result(&mut self) -> Option<Term<'t>> {
        if self.eat("->") { self.ty() } else { Some(self.terms.leaf(Kind::Tuple, "")) }
    }

    fn braced(&mut self) -> Option<Term<'t>> {
        if self.eat("async fn body of ") {
            let function = self.path(true)?;
            self.expect("}")?;
            return Some(self.terms.make(Kind::Future, "", 0, &[function]));
        }
        // Another crate's closure goes by its path, which has braces of its own.
        let text = self.enclosed('{', '}')?;
        Some(match text.split_once('@') {
            Some((_, path)) if path.ends_with('}') => {
                let mut reader = Reader { rest: path, depth: self.depth + 1, ..*self };
                reader.path(true).filter(|path| path.kind == Kind::Closure).unwrap_or_else(|| self.terms.hole())
            }
            Some((_, span)) => self.terms.leaf(Kind::Anonymous, span.split(" (#").next().unwrap_or(span)),
            None => self.terms.hole(),
        })
    }

    fn bounds(&mut self) -> Option<Vec<Term<'t>>> {
        let mut bounds = Vec::new();
        loop {
            let grouped = self.eat("(");
            if self.eat("for<") {
                self.until(">")?;
            }
            self.eat("?");
            if !self.lifetime() {
                bounds.push(self.path(true)?);
            }
            if grouped {
                self.expect(")")?;
            }
            if !self.eat("+") {
                return Some(bounds);
            }
        }
    }

    /// Reads a path. `named` says that a lone word is an item, never a parameter.
    fn path(&mut self, named: bool) -> Option<Term<'t>> {
        let terms = self.terms;
        let mut path = if self.rest.trim_start().starts_with("<impl ") && self.names_impl_block() {
            self.impl_block(terms.leaf(Kind::Crate, ""))?
        } else if self.eat("<") {
            let own = self.ty()?;
            let of = if self.eat("as ") { Some(self.deeper(|reader| reader.path(true))?) } else { None };
            self.expect(">")?;
            of.map_or(own, |of| terms.make(Kind::As, "", 0, &[own, of]))
        } else {
            self.root(named)?
        };
        for _ in 0..MAX_NESTING {
            let separated = self.rest.starts_with("::") && self.eat("::");
            let before = self.rest;
            let in_impl = separated && self.rest.starts_with("<impl ") && self.names_impl_block();
            let block = if in_impl { self.impl_block(path) } else { None };
            if block.is_none() {
                self.rest = before;
            }
            path = if let Some(block) = block {
                block
            } else if self.rest.starts_with('<') && self.eat("<") {
                let mut kids = vec![path];
                self.list(">", &mut kids)?;
                if kids.len() == 1 { path } else { terms.make(Kind::Generic, "", 0, &kids) }
            } else if self.rest.starts_with('(') && self.eat("(") {
                self.call_sugar(path)?
            } else if !separated {
                return Some(path);
            } else if self.eat("{") {
                let (name, number) = self.until("}")?.split_once('#')?;
                let (kind, name) = if name == "closure" { (Kind::Closure, "") } else { (Kind::Shim, name) };
                terms.make(kind, name, number.parse().ok()?, &[path])
            } else {
                let word = Some(self.word()).filter(|word| !word.is_empty())?;
                terms.make(Kind::Type, word, 0, &[path])
            };
        }
        None
    }

    /// `Fn(A) -> R`, or the `()` that ends the name of an async function's future.
    fn call_sugar(&mut self, path: Term<'t>) -> Option<Term<'t>> {
        let mut inputs = Vec::new();
        self.list(")", &mut inputs)?;
        if !matches!(path.name, "Fn" | "FnMut" | "FnOnce" | "AsyncFn" | "AsyncFnMut" | "AsyncFnOnce") {
            return Some(path);
        }
        let terms = self.terms;
        let output = terms.make(Kind::Binding, "Output", 0, &[self.result()?]);
        Some(terms.make(Kind::Generic, "", 0, &[path, terms.make(Kind::Tuple, "", 0, &inputs), output]))
    }

    /// Tells `m::<impl T>::f` from `f::<impl Trait>` and `<impl Trait as Other>::f`.
    fn names_impl_block(&self) -> bool {
        let mut depth = 0;
        for (at, byte) in self.rest.bytes().enumerate() {
            match byte {
                b'<' => depth += 1,
                b'>' if !self.rest[..at].ends_with('-') => depth -= 1,
                b' ' if depth == 1 && self.rest[at..].starts_with(" as ") => return false,
                _ => {}
            }
            if depth == 0 {
                let next = self.rest[at + 1..].strip_prefix("::");
                return next.is_some_and(|next| !next.starts_with('{'));
            }
        }
        false
    }

    /// The block keeps its text as its name, since in `Box::<impl Trait>::new` that is an argument.
    fn impl_block(&mut self, module: Term<'t>) -> Option<Term<'t>> {
        self.eat("<");
        let text = self.rest;
        self.eat("impl ");
        let first = self.ty()?;
        let kids = if self.eat("for ") {
            let of_trait = if first.kind == Kind::Param { self.terms.leaf(Kind::Crate, first.name) } else { first };
            vec![module, self.ty()?, of_trait]
        } else {
            vec![module, first]
        };
        let text = &text[..text.len() - self.rest.len()];
        self.expect(">")?;
        Some(self.terms.make(Kind::Impl, text, 0, &kids))
    }

    fn root(&mut self, named: bool) -> Option<Term<'t>> {
        let terms = self.terms;
        let negative = self.eat("-");
        let word = Some(self.word()).filter(|word| !word.is_empty())?;
        let continues = self.rest.starts_with("::") || self.rest.starts_with('<');
        if negative || (word == "_" && !continues) {
            return Some(terms.hole());
        }
        let literal = word.starts_with(|c: char| c.is_ascii_digit()) || matches!(word, "true" | "false");
        if literal || (!continues && !named && PRIMITIVES.contains(&word)) {
            return Some(terms.leaf(Kind::Primitive, word));
        }
        let is_parameter = !continues && !named && (self.is_parameter)(word);
        Some(terms.leaf(if is_parameter { Kind::Param } else { Kind::Crate }, word))
    }
}
