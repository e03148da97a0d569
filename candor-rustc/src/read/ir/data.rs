//! What we keep of one LLVM module: who refers to whom, and from which line.

use serde::{Deserialize, Serialize};

use crate::read::strings::{Str, Strings};

#[derive(Default, Serialize, Deserialize)]
pub struct Module {
    /// A hash of the text, by which an unchanged codegen unit is known again.
    pub digest: u64,
    pub strings: Strings,
    pub symbols: Vec<Symbol>,
    pub definitions: Vec<Definition>,
    pub references: Vec<Reference>,
    /// Constant data that leads to code: vtables, tables of function pointers and so on.
    pub tables: Vec<Table>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Symbol {
    pub text: Str,
    /// The same for every copy of an instance, whichever crate holds it.
    #[serde(with = "postcard::fixint::le")]
    pub id: u64,
}

/// A function or static.
#[derive(Serialize, Deserialize)]
pub struct Definition {
    pub symbol: u32,
    pub references: std::ops::Range<u32>,
    pub at: Position,
    /// How many values the function takes, to tell which indirect calls can land on it.
    pub arity: u16,
    /// For a closure, the id of the instance that makes it.
    pub parent: Option<u64>,
    /// The id of the crate whose source holds it, or 0 for a name that is not mangled.
    #[serde(with = "postcard::fixint::le")]
    pub home: u64,
    /// A hash of its own name, if it is a function without generic arguments.
    pub plain_name: Option<u32>,
    pub is_static: bool,
    /// Whether it holds a line that we could not read.
    pub damaged: bool,
}

/// A place in source. Line 0 is nowhere.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Position {
    pub file: Str,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Reference {
    pub target: Target,
    pub at: Position,
    /// Whether the compiler marked the call as rarely run, as it does on unwind paths.
    pub cold: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Target {
    /// A call to a function. A processor's intrinsic and an instruction of inline assembly count as one.
    Call(u32),
    /// A function's or static's address is taken.
    Address(u32),
    Table(u32),
    /// A call through a vtable of the trait with this mangled name.
    Virtual {
        of_trait: Str,
        slot: u16,
        arity: u16,
    },
    Pointer {
        arity: u16,
    },
}

#[derive(Default, Serialize, Deserialize)]
pub struct Table {
    /// Pointers, by their place counted in pointer widths.
    pub slots: Vec<(u16, Target)>,
    /// The mangled traits that it is a vtable of. One made in a constant has none.
    pub traits: Vec<Str>,
    /// Whether it starts as a vtable does, with room for drop, size and alignment.
    pub vtable_shaped: bool,
}

impl Module {
    pub fn references(&self, definition: &Definition) -> &[Reference] {
        &self.references[definition.references.start as usize..definition.references.end as usize]
    }
}

pub fn name_hash(name: &str) -> u32 {
    xxhash_rust::xxh3::xxh3_64(name.as_bytes()) as u32
}
