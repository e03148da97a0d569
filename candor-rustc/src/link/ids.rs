//! What the passes call things by.

use crate::read::items::ItemId;

/// A crate's place among the units of the build.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct UnitId(pub usize);

/// A node of the instance graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub usize);

/// A function that is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(pub usize);

/// A model row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RowId(pub usize);

/// An item of some crate's source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DefKey {
    pub unit: UnitId,
    pub item: ItemId,
}

impl DefKey {
    /// Another item of the same crate.
    pub fn with(self, item: ItemId) -> Self {
        Self { item, ..self }
    }
}

/// Whose source a piece of code is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Owner {
    #[default]
    Sysroot,
    Workspace,
    Dependency(UnitId),
    /// A crate that this build should have had, and has not.
    Missing,
}

/// A line of source. A relative path starts where the unit was compiled. Line 0 is nowhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location<'t> {
    pub unit: UnitId,
    pub file: &'t str,
    pub line: u32,
    pub column: u32,
}
