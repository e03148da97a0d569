//! What we keep of a crate's MIR: every body, with the statements that move values about.
//!
//! Types and paths stay as printed. The linker reads the few that it needs.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::read::strings::{Str, Strings};

#[derive(Default, Serialize, Deserialize)]
pub struct Crate {
    pub strings: Strings,
    pub bodies: Vec<Body>,
    /// Each field that is used and holds a `dyn` or a function pointer. Source may hide that behind an alias.
    pub indirect_fields: Vec<FieldUse>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FieldUse {
    /// The type that has the field, perhaps behind references.
    pub holder: Str,
    pub number: u32,
    pub ty: Str,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum BodyKind {
    Function,
    Constant,
    Static { mutable: bool },
}

#[derive(Serialize, Deserialize)]
pub struct Body {
    /// As printed, with impl blocks as `<impl at SPAN>`.
    pub path: Str,
    pub kind: BodyKind,
    /// Starts at the result type, or for a function whose header was found in source, at that.
    pub span: Span,
    /// The types of the result, then of the parameters.
    pub signature: Vec<Str>,
    /// Functions that it uses as values.
    pub items: Vec<Str>,
    /// Where it makes a `dyn` value or function pointer: from this type, to that one.
    pub coercions: Vec<(Str, Str)>,
    /// What it calls, each with the type of the result.
    pub calls: Vec<(Str, Str)>,
    /// The spans that name the closures and async blocks whose values it has.
    pub closures: Vec<Str>,
    /// For a closure, the constants without size that it captures. No statement need mention those.
    pub empty_captures: Vec<Str>,
    /// Whether any of its locals holds a `dyn` value or a function pointer.
    pub has_indirect: bool,
    pub has_loop: bool,
    /// Whether it holds a line that we could not read.
    pub damaged: bool,
    /// Most bodies' statements are never needed, so they stay packed until asked for.
    #[serde(with = "serde_bytes")]
    pub(super) packed: Vec<u8>,
    #[serde(skip)]
    pub(super) code: OnceLock<Code>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub file: Str,
    /// Line and column.
    pub start: (u32, u32),
    pub end: (u32, u32),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Code {
    /// Each local's type, and its name if it has one.
    pub locals: Vec<(Str, Str)>,
    /// Each before those that can only run after it.
    pub statements: Vec<Statement>,
}

#[derive(Serialize, Deserialize)]
pub struct Statement {
    pub into: Place,
    pub value: Rvalue,
    pub span: Span,
    pub in_loop: bool,
    pub unwinding: bool,
}

/// Part of a local. References are looked through.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Place {
    pub local: u32,
    pub steps: Vec<Step>,
    /// The type of the last named part, and how many times it is then dereferenced or indexed.
    pub ty: Str,
    pub peels: u8,
    /// Whether a reference was looked through.
    pub indirect: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Step {
    Field(u32),
    /// An element, or a part of an enum other than the payload of a success.
    Other,
    /// The error in a `Result`.
    Failure,
}

#[derive(Serialize, Deserialize)]
pub enum Operand {
    Place(Place),
    /// A string, or a number or character as it would be displayed.
    Text(Str),
    Bytes(Vec<u8>),
    /// A function, by path.
    Item(Str),
    /// A constant or static, by path. A struct or variant without size is printed as one.
    Named(Str),
    /// A value without contents, by type.
    Empty(Str),
    False,
    Other,
}

#[derive(Serialize, Deserialize)]
pub enum Rvalue {
    Use(Operand),
    BorrowMut(Place),
    /// A tuple, array, struct, variant or closure. The type or path is empty for the first two.
    Build(Str, Vec<Operand>),
    /// Makes a `dyn` value or function pointer: this is the body's coercion with that number.
    Coerce(Operand, u32),
    Call(Operand, Vec<Operand>),
    /// Drops the statement's place.
    Drop,
    /// An instruction of inline assembly, by the symbol that stands for it.
    Assembly(Str),
    Other,
}

impl Body {
    pub fn code(&self) -> &Code {
        // The facts around these bytes carry a checksum, so they are as we packed them.
        self.code.get_or_init(|| postcard::from_bytes(&self.packed).unwrap_or_default())
    }
}

impl Span {
    pub fn contains(&self, line: u32, column: u32) -> bool {
        (self.start..=self.end).contains(&(line, column))
    }
}

impl Rvalue {
    pub fn operands(&self) -> impl Iterator<Item = &Operand> {
        let (first, rest): (_, &[Operand]) = match self {
            Self::Use(operand) | Self::Coerce(operand, _) => (Some(operand), &[]),
            Self::Build(_, operands) | Self::Call(_, operands) => (None, operands),
            _ => (None, &[]),
        };
        first.into_iter().chain(rest)
    }
}

impl BodyKind {
    pub fn is_mutable(self) -> bool {
        self == Self::Static { mutable: true }
    }
}
