//! What we keep of each item.

use serde::{Deserialize, Serialize};

use crate::read::strings::{Str, Strings};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ItemId(pub u32);

/// Every item of a crate in source order, each after the one that holds it.
#[derive(Default, Serialize, Deserialize)]
pub struct Items {
    pub strings: Strings,
    pub all: Vec<Item>,
}

#[derive(Serialize, Deserialize)]
pub struct Item {
    /// Empty for an impl, a block or a glob.
    pub name: Str,
    pub parent: ItemId,
    pub visibility: Visibility,
    pub generics: Generics,
    pub kind: ItemKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Visibility {
    Private,
    /// `pub(crate)`, `pub(super)` or `pub(in path)`.
    Restricted,
    Public,
}

#[derive(Serialize, Deserialize)]
pub enum ItemKind {
    Module,
    /// Braces in a body that hold items.
    Block,
    /// A struct, union or enum. An enum has the fields of all its variants.
    Adt {
        fields: Vec<Field>,
        is_union: bool,
        /// Whether its name is a value too, as a tuple or unit struct's is. Otherwise a function can share it.
        is_value: bool,
    },
    Variant,
    /// Its supertraits are among its bounds, on `Self`.
    Trait,
    Impl {
        own: Type,
        of_trait: Option<Path>,
        derived: bool,
    },
    Function {
        inputs: Vec<Type>,
        output: Type,
        is_method: bool,
        has_body: bool,
        /// Whether it is `async` or returns an `impl Trait`, and so may give back code that it does not run.
        is_opaque: bool,
    },
    /// A function or static in an `extern` block. The symbol is empty if it is not a plain literal.
    Foreign {
        symbol: Str,
    },
    /// A constant or static.
    Constant {
        ty: Type,
        has_body: bool,
    },
    /// A type alias or an associated type.
    Alias {
        ty: Option<Type>,
    },
    Import(Path),
    Glob(Path),
    ExternCrate(Str),
}

#[derive(Serialize, Deserialize)]
pub struct Field {
    pub ty: Type,
    pub is_public: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Generics {
    /// Type and const parameters with their defaults, then one for each `impl Trait` argument.
    pub parameters: Vec<(Str, Option<Type>)>,
    pub bounds: Vec<(Type, Path)>,
}

/// A type as written, without lifetimes.
#[derive(Clone, Serialize, Deserialize)]
pub enum Type {
    Path(Path),
    /// `<own as of_trait>::name`.
    Projection {
        own: Box<Type>,
        of_trait: Option<Path>,
        name: Segment,
    },
    /// A reference or raw pointer, with the text before its pointee.
    Ref(Str, Box<Type>),
    /// A slice, or with a length an array.
    Slice(Box<Type>, Option<Box<Type>>),
    Tuple(Vec<Type>),
    /// The parameters, then the result.
    FnPointer(Vec<Type>),
    Dyn(Vec<Path>),
    /// `impl Trait` as a result.
    Opaque(Vec<Path>),
    /// `!`, or a literal given for a const parameter.
    Literal(Str),
    Unknown,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Path {
    /// Whether it starts with `::`.
    pub global: bool,
    pub segments: Vec<Segment>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Segment {
    pub name: Str,
    pub arguments: Vec<Type>,
    /// As `Item = u8`. `Fn(A) -> R` has the argument `(A,)` and binds `Output`.
    pub bindings: Vec<(Str, Type)>,
}

impl ItemId {
    pub const ROOT: Self = Self(0);
}

impl Items {
    pub fn ids(&self) -> impl Iterator<Item = ItemId> + use<> {
        (0..self.all.len() as u32).map(ItemId)
    }

    pub fn name(&self, id: ItemId) -> &str {
        &self.strings[self[id].name]
    }

    /// An item, then each that holds it, out to the crate's root.
    pub fn ancestors(&self, id: ItemId) -> impl Iterator<Item = ItemId> {
        std::iter::successors(Some(id), |id| (*id != ItemId::ROOT).then(|| self[*id].parent))
    }
}

impl std::ops::Index<ItemId> for Items {
    type Output = Item;

    fn index(&self, id: ItemId) -> &Item {
        &self.all[id.0 as usize]
    }
}

impl Item {
    /// Whether it has members, whose generics continue its own.
    pub fn has_members(&self) -> bool {
        matches!(self.kind, ItemKind::Impl { .. } | ItemKind::Trait)
    }
}

impl Path {
    pub fn of(names: impl IntoIterator<Item = Str>) -> Self {
        Self { global: false, segments: names.into_iter().map(|name| Segment { name, ..Segment::default() }).collect() }
    }
}
