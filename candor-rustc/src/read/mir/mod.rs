//! What we keep of a crate's MIR: every body, with the statements that move values about.
//!
//! Types and paths stay as printed. The linker reads the few that it needs.

mod loops;
mod read;
mod source;
mod statement;
mod text;

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

pub use read::read;
pub use source::{declarations, describe};
pub use text::{closure_spans, segments};

use crate::read::strings::{Str, Strings};

/// Names this reader's source.
pub const FORMAT: &str = env!("CANDOR_MIR_FORMAT");

#[derive(Default, Serialize, Deserialize)]
pub struct Crate {
    /// The [`FORMAT`] that it was stored in.
    pub format: String,
    pub strings: Strings,
    pub bodies: Vec<Body>,
    /// Each struct or variant that is built anywhere, with the type of one of its fields.
    pub fields: Vec<(Str, Str)>,
    /// Types of `dyn` values and function pointers in fields that another crate can set.
    pub public_fields: Vec<Str>,
    /// The names of types and traits, and of types alone, that the source declares.
    pub declared: Vec<Str>,
    pub types: Vec<Str>,
    /// Each `extern crate` item's name, with that of its crate.
    pub externs: Vec<(Str, Str)>,
    /// Default type arguments: the type's name, the parameter's place, and the default's name.
    pub defaults: Vec<(Str, usize, Str)>,
    /// Each trait's name, with that of one of its supertraits.
    pub supertraits: Vec<(Str, Str)>,
    /// Each struct that no statement builds, with the name of a type that one of its fields has.
    /// A value without size needs no statement.
    pub written_fields: Vec<(Str, Str)>,
    /// Each path in a `pub use`, with the name that it gets, unless a type or module has that too.
    pub reexports: Vec<(Str, Str)>,
    /// The names of the bodies left out for being constructors.
    pub constructors: Vec<Str>,
    /// Each closure's type, with that of a value without size that it captures.
    #[serde(skip)]
    empty_captures: Vec<(Str, Str)>,
    /// Each use of such a field: the type that holds it, its number and its own type.
    #[serde(skip)]
    indirect_fields: Vec<(Str, u32, Str)>,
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
    /// Whether the first parameter is `self`.
    pub is_method: bool,
    pub header: Header,
    /// Functions that it uses as values.
    pub items: Vec<Str>,
    /// Where it makes a `dyn` value or function pointer: from this type, to that one.
    pub coercions: Vec<(Str, Str)>,
    /// What it calls, each with the type of the result.
    pub calls: Vec<(Str, Str)>,
    /// The spans that name the closures and async blocks whose values it has.
    pub closures: Vec<Str>,
    pub has_loop: bool,
    /// Whether it holds a line that we could not read.
    pub damaged: bool,
    /// Most bodies' statements are never needed, so they stay packed until asked for.
    #[serde(with = "serde_bytes")]
    packed: Vec<u8>,
    #[serde(skip)]
    code: OnceLock<Code>,
}

/// What only the source says about a function.
#[derive(Default, Serialize, Deserialize)]
pub struct Header {
    /// Whether code in another crate may be able to call it.
    pub public: bool,
    /// Whether a derive wrote it.
    pub derived: bool,
    /// Its own type and const parameters, in order.
    pub generics: Vec<Str>,
    /// Those of the impl or trait around it.
    pub outer_generics: Vec<Str>,
    pub of_trait: Written,
    pub own_type: Written,
    /// Where the impl block around it starts.
    pub block: Option<Span>,
}

/// A name in the header of an impl block.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Written {
    /// A macro hides it.
    #[default]
    Hidden,
    Absent,
    /// The last segment of its path.
    Name(Str),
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

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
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
    /// A constant or static, by path.
    Named(Str),
    /// A value without contents, by type.
    Empty(Str),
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
