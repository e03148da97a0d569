//! The tree that a path or type is, and the arena that shares equal trees.

use std::cell::RefCell;
use std::fmt;

use bumpalo::Bump;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Crates that ship prebuilt with the compiler and make up the standard library.
const STD_CRATES: [&str; 6] = ["std", "core", "alloc", "proc_macro", "test", "__rustc"];

pub fn is_std(name: &str) -> bool {
    STD_CRATES.contains(&name)
}

/// Terms nested deeper than this are refused, which bounds every recursive walk over them.
pub const MAX_DEPTH: u16 = 1000;

/// What a term is, and so what its children mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A crate root. `number` tells crates of one name apart, and is 0 where MIR printed the path.
    Crate,
    /// A module, type or trait: `[parent]`.
    Type,
    /// A function, constant or static: `[parent]`.
    Value,
    /// A closure or async body: `[parent]`.
    Closure,
    /// A shim or an anonymous constant: `[parent]`.
    Shim,
    /// An impl block: `[module, self]` or `[module, self, trait]`.
    Impl,
    /// `<self as trait>`: `[self, trait]`. Under a symbol this is a provided method.
    As,
    /// `[base, arguments..]`.
    Generic,
    /// A built-in type, or a constant argument.
    Primitive,
    /// A reference or raw pointer: `[pointee]`.
    Ref,
    /// A slice `[element]` or an array `[element, length]`.
    Slice,
    Tuple,
    /// `[parameters.., result]`.
    FnPointer,
    /// `[bounds..]`, the principal trait first.
    Dyn,
    /// An associated type fixed in a `dyn` bound: `[type]`.
    Binding,
    /// An associated type: `[self, trait, arguments..]`.
    Projection,
    /// The type of a function item as MIR prints it: `[function, result]`.
    Function,
    /// A type parameter.
    Param,
    /// A closure or async body as MIR prints it, named by its span: `[parameter, value, ..]`.
    Anonymous,
    /// The future of an `async fn` as MIR prints it: `[function]`.
    Future,
    /// A type that could not be read or worked out. It may be anything.
    Hole,
}

/// Facts about a whole tree, gathered as it is built.
pub mod holds {
    /// A `dyn` type or function pointer.
    pub const INDIRECT: u8 = 1;
    /// A type parameter or hole.
    pub const PARAM: u8 = 2;
    /// A closure or async body.
    pub const CLOSURE: u8 = 4;
    /// Generic arguments.
    pub const ARGUMENTS: u8 = 8;
    /// An associated type.
    pub const PROJECTION: u8 = 16;
}

/// One node of a tree. Equal trees are one node.
pub struct Node<'t> {
    pub kind: Kind,
    pub name: &'t str,
    pub number: u64,
    pub kids: &'t [Term<'t>],
    pub id: u64,
    flags: u8,
    pub depth: u16,
}

pub type Term<'t> = &'t Node<'t>;

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Node<'_> {}

impl std::hash::Hash for Node<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u64(self.id);
    }
}

/// Owns terms.
pub struct Terms<'t> {
    bump: &'t Bump,
    known: RefCell<FxHashMap<u64, Term<'t>>>,
}

impl<'t> Terms<'t> {
    pub fn new(bump: &'t Bump) -> Self {
        Self { bump, known: RefCell::default() }
    }

    pub fn make(&self, kind: Kind, name: &str, number: u64, kids: &[Term<'t>]) -> Term<'t> {
        let mut id = xxh3_64_with_seed(name.as_bytes(), mix(number, kind as u64));
        for kid in kids {
            id = mix(id, kid.id);
        }
        self.known.borrow_mut().entry(id).or_insert_with(|| {
            let own = match kind {
                Kind::Dyn | Kind::FnPointer => holds::INDIRECT,
                Kind::Param | Kind::Hole => holds::PARAM,
                Kind::Closure | Kind::Anonymous | Kind::Future => holds::CLOSURE,
                Kind::Generic | Kind::As => holds::ARGUMENTS,
                Kind::Projection => holds::PROJECTION,
                _ => 0,
            };
            // The values under a closure say how to read its body; they are not part of its type.
            let inner = if kind == Kind::Anonymous { &[] } else { kids };
            self.bump.alloc(Node {
                kind,
                name: self.bump.alloc_str(name),
                number,
                kids: self.bump.alloc_slice_copy(kids),
                id,
                flags: inner.iter().fold(own, |flags, kid| flags | kid.flags),
                depth: kids.iter().map(|kid| kid.depth).max().unwrap_or(0).saturating_add(1),
            })
        })
    }

    pub fn leaf(&self, kind: Kind, name: &str) -> Term<'t> {
        self.make(kind, name, 0, &[])
    }

    pub fn hole(&self) -> Term<'t> {
        self.leaf(Kind::Hole, "_")
    }

    /// `<receiver as of_trait>::method`.
    pub fn method(&self, receiver: Term<'t>, of_trait: Term<'t>, method: &str) -> Term<'t> {
        let qualified = self.make(Kind::As, "", 0, &[receiver, of_trait]);
        self.make(Kind::Value, method, 0, &[qualified])
    }

    /// `base<arguments>`.
    pub fn generic(&self, base: Term<'t>, arguments: &[Term<'t>]) -> Term<'t> {
        if arguments.is_empty() { base } else { self.make(Kind::Generic, "", 0, &[&[base], arguments].concat()) }
    }

    /// A term like this one, with each child replaced.
    pub fn map(&self, term: Term<'t>, replace: impl FnMut(Term<'t>) -> Term<'t>) -> Term<'t> {
        let kids: Vec<_> = term.kids.iter().copied().map(replace).collect();
        if kids == term.kids { term } else { self.make(term.kind, term.name, term.number, &kids) }
    }

    /// A plain path such as `std::io::Read`.
    pub fn path(&self, text: &str) -> Term<'t> {
        let mut segments = text.split("::");
        let root = self.leaf(Kind::Crate, segments.next().unwrap_or_default());
        segments.fold(root, |parent, name| self.make(Kind::Type, name, 0, &[parent]))
    }

    /// Keeps text for as long as the terms.
    pub fn text(&self, text: &str) -> &'t str {
        self.bump.alloc_str(text)
    }

    /// Keeps a value for as long as the terms. It is never dropped.
    pub fn keep<T>(&self, value: T) -> &'t T {
        const { assert!(!std::mem::needs_drop::<T>()) };
        self.bump.alloc(value)
    }

    /// Keeps a list for as long as the terms.
    pub fn list<T: Copy>(&self, items: &[T]) -> &'t [T] {
        self.bump.alloc_slice_copy(items)
    }
}

fn mix(left: u64, right: u64) -> u64 {
    let wide = u128::from(left ^ 0x9e37_79b9_7f4a_7c15) * u128::from(right ^ 0xd1b5_4a32_d192_ed03);
    (wide as u64) ^ (wide >> 64) as u64
}

impl<'t> Node<'t> {
    pub fn holds(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    /// The term without its own generic arguments.
    pub fn base(&'t self) -> Term<'t> {
        if self.kind == Kind::Generic { self.kids[0] } else { self }
    }

    pub fn arguments(&self) -> &'t [Term<'t>] {
        if self.kind == Kind::Generic { &self.kids[1..] } else { &[] }
    }

    /// The type behind any references.
    pub fn peeled(&'t self) -> Term<'t> {
        let mut term = self;
        while term.kind == Kind::Ref {
            term = term.kids[0];
        }
        term
    }

    /// The last segment of a path.
    pub fn last(&'t self) -> &'t str {
        self.base().name
    }

    pub fn is_path(&'t self) -> bool {
        matches!(self.base().kind, Kind::Type | Kind::Value)
    }

    /// The crate whose source holds this path's definition.
    pub fn home(&'t self) -> Option<Term<'t>> {
        let mut term = self;
        loop {
            term = match term.kind {
                Kind::Crate => return Some(term),
                Kind::As => term.kids[1],
                // `<dyn Any>::is` is in the trait's crate.
                Kind::Type | Kind::Value | Kind::Closure | Kind::Shim => {
                    term.kids[0].principal().unwrap_or(term.kids[0])
                }
                Kind::Impl | Kind::Generic | Kind::Future | Kind::Function => term.kids[0],
                _ => return None,
            };
        }
    }

    /// Whether this is a type that the function's caller chooses, or that we could not work out.
    pub fn is_open(&self) -> bool {
        matches!(self.kind, Kind::Param | Kind::Hole | Kind::Projection)
    }

    /// Whether this is a path into the standard library.
    pub fn is_standard(&'t self) -> bool {
        self.home().is_some_and(|root| is_std(root.name))
    }

    /// The named segments between the crate and the end of a path.
    pub fn segments(&'t self) -> Vec<&'t str> {
        let mut segments = Vec::new();
        let mut term = self.base();
        while let (Kind::Type | Kind::Value | Kind::Closure | Kind::Shim | Kind::Impl, Some(parent)) =
            (term.kind, term.kids.first())
        {
            if term.is_path() {
                segments.push(term.name);
            }
            term = parent.base();
        }
        segments.reverse();
        segments
    }

    /// The principal trait of a `dyn` type.
    pub fn principal(&self) -> Option<Term<'t>> {
        self.kids.first().copied().filter(|_| self.kind == Kind::Dyn)
    }

    /// Visits each distinct subtree once, entering those for which `visit` returns true.
    pub fn walk(&'t self, visit: &mut impl FnMut(Term<'t>) -> bool) {
        // Trees share subtrees, so a deep one walked naively can take exponential time.
        let mut seen = FxHashSet::default();
        let mut stack = Vec::new();
        let (mut next, mut forked) = (Some(self), false);
        while let Some(term) = next.take().or_else(|| stack.pop()) {
            // Most terms are chains, which need neither the stack nor the set.
            let is_new = term.depth <= 4 || !forked || seen.insert(term.id);
            if is_new && visit(term) && term.kind != Kind::Anonymous {
                forked |= term.kids.len() > 1;
                next = term.kids.first().copied();
                stack.extend(term.kids.iter().skip(1).rev());
            }
        }
    }

    /// The subtrees that `wanted` accepts, looking only where `flag` says that one can be.
    pub fn find(&'t self, flag: u8, wanted: impl Fn(Term<'t>) -> bool) -> Vec<Term<'t>> {
        let mut found = Vec::new();
        if self.holds(flag) {
            self.walk(&mut |term| {
                if wanted(term) && !found.contains(&term) {
                    found.push(term);
                }
                term.holds(flag)
            });
        }
        found
    }

    pub fn any(&'t self, mut wanted: impl FnMut(Term<'t>) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |term| {
            found = found || wanted(term);
            !found
        });
        found
    }

    /// Orders terms the same way in every checkout, which their ids do not.
    pub fn sort_key(&'t self) -> Vec<(&'t str, u64)> {
        let mut key = Vec::new();
        self.walk(&mut |term| {
            key.push((term.name, if term.kind == Kind::Crate { 0 } else { term.number }));
            true
        });
        key
    }

    /// The `dyn` types and function pointers in this tree.
    pub fn indirect_types(&'t self) -> Vec<Term<'t>> {
        self.find(holds::INDIRECT, |term| matches!(term.kind, Kind::Dyn | Kind::FnPointer))
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl fmt::Display for Node<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |out: &mut fmt::Formatter<'_>, terms: &[Term<'_>], between: &str| {
            terms
                .iter()
                .enumerate()
                .try_for_each(|(at, term)| write!(out, "{}{term}", if at == 0 { "" } else { between }))
        };
        let Self { name, number, kids, .. } = self;
        match (self.kind, *kids) {
            (Kind::Type | Kind::Value, [parent]) if name.is_empty() => write!(out, "{parent}"),
            (Kind::Type | Kind::Value, [parent]) => write!(out, "{parent}::{name}"),
            (Kind::Closure, [parent]) => write!(out, "{parent}::{{closure#{number}}}"),
            (Kind::Shim, [parent]) => write!(out, "{parent}::{{{name}#{number}}}"),
            (Kind::Impl, [_, own]) => write!(out, "<{own}>"),
            (Kind::Impl, [_, own, of]) | (Kind::As, [own, of]) => write!(out, "<{own} as {of}>"),
            (Kind::Generic, [base, arguments @ ..]) => {
                write!(out, "{base}<")?;
                list(out, arguments, ", ")?;
                out.write_str(">")
            }
            (Kind::Ref, [pointee]) => write!(out, "{name}{pointee}"),
            (Kind::Slice, _) => out.write_str("[").and(list(out, kids, "; ")).and(out.write_str("]")),
            (Kind::Tuple, _) => out.write_str("(").and(list(out, kids, ", ")).and(out.write_str(")")),
            (Kind::FnPointer, [parameters @ .., result]) => {
                out.write_str("fn(").and(list(out, parameters, ", ")).and(out.write_str(")"))?;
                if result.kind == Kind::Tuple && result.kids.is_empty() { Ok(()) } else { write!(out, " -> {result}") }
            }
            (Kind::Dyn, _) => out.write_str("dyn ").and(list(out, kids, " + ")),
            (Kind::Binding, [value]) => write!(out, "{name} = {value}"),
            (Kind::Projection, [own, of, ..]) => write!(out, "<{own} as {of}>::{name}"),
            (Kind::Function, [function, _]) => write!(out, "{{{function}}}"),
            (Kind::Future, [function]) => write!(out, "{{async fn body of {function}}}"),
            _ => out.write_str(name),
        }
    }
}
