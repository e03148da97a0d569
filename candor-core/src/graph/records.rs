//! The fixed-size records that a graph is stored as.

use bytemuck::{Pod, Zeroable};

use super::{Binding, Edge, EdgeKind, FileId, Location, Sym};
use crate::{Access, Mark};

/// The function of an external node.
pub(crate) const NO_FUNCTION: u32 = u32::MAX;

/// An optional [`Location`]: an empty file name stands for none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Spot {
    pub(crate) file: Sym,
    pub(crate) line: u32,
    pub(crate) column: u32,
}

impl From<Option<Location>> for Spot {
    fn from(location: Option<Location>) -> Spot {
        location.map_or(Spot::default(), |Location { file: FileId(file), line, column }| Spot {
            file: Sym(file),
            line,
            column,
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct FunctionRecord {
    pub(crate) name: Sym,
    pub(crate) package: u32,
    pub(crate) spot: Spot,
    pub(crate) entry_point: u16,
    pub(crate) polymorphic: u16,
    /// As in [`Identity`](super::Identity).
    pub(crate) binary: Sym,
    pub(crate) implements: Sym,
    pub(crate) declaration: Sym,
    pub(crate) overrides: Sym,
    pub(crate) signature: Sym,
    /// With a space between its names.
    pub(crate) asks: Sym,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct NodeRecord {
    pub(crate) function: u32,
    /// The name and package of an external node; empty otherwise.
    pub(crate) name: Sym,
    pub(crate) package: Sym,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct EdgeRecord {
    pub(crate) spot: Spot,
    kind: u8,
    binding: u8,
    repeats: u16,
}

impl From<Edge> for EdgeRecord {
    fn from(edge: Edge) -> EdgeRecord {
        EdgeRecord {
            spot: edge.location.into(),
            kind: edge.kind as u8,
            binding: edge.binding as u8,
            repeats: edge.repeats.into(),
        }
    }
}

impl EdgeRecord {
    pub(crate) fn kind(&self) -> EdgeKind {
        use EdgeKind::*;
        let kinds = [Call, HandOver, Dispatch, Unwind, Drop, Message];
        kinds.into_iter().find(|&kind| kind as u8 == self.kind).unwrap_or(HandOver)
    }

    pub(crate) fn binding(&self) -> Binding {
        [Binding::Given, Binding::PassedOn, Binding::Joint]
            .into_iter()
            .find(|&it| it as u8 == self.binding)
            .unwrap_or_default()
    }

    pub(crate) fn repeats(&self) -> bool {
        self.repeats != 0
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct SiteRecord {
    pub(crate) api: Sym,
    /// The reason of an Unknown; for an effect, where its unknown destination comes from.
    pub(crate) why: Sym,
    /// A key of the graph's literal lists; 0 is the empty list.
    pub(crate) literals: u32,
    pub(crate) spot: Spot,
    mark: u8,
    access: u8,
    flags: u16,
}

impl SiteRecord {
    pub(crate) const REPEATS: u16 = 1;
    /// It follows from the site before it, as the `Net` of a `curl` command does.
    pub(crate) const IMPLIED: u16 = 2;
    /// A report vouches for it, and it happens somewhere below this node: it is never direct.
    pub(crate) const INHERITED: u16 = 4;
    /// It acts through a capability, and so is not ambient.
    pub(crate) const MEDIATED: u16 = 8;
    /// The function's caller chose what is called.
    pub(crate) const GIVEN: u16 = 16;
    /// What it calls is only made into a value here.
    pub(crate) const HANDED_OVER: u16 = 32;
    /// It happens as a value is dropped.
    pub(crate) const ON_DROP: u16 = 64;
    /// It is one operation with the site before it, as the tables that an `INSERT .. SELECT` reads are with its target.
    pub(crate) const SAME_CALL: u16 = 256;

    pub(crate) fn new(mark: Mark, access: Option<Access>, flags: u16) -> SiteRecord {
        let access = access.map_or(0, |access| access as u8 + 1);
        SiteRecord { mark: mark.index() as u8, access, flags, ..SiteRecord::default() }
    }

    pub(crate) fn mark(&self) -> Mark {
        Mark::from_index(self.mark.into())
    }

    pub(crate) fn access(&self) -> Option<Access> {
        Access::ALL.into_iter().find(|&a| a as u8 + 1 == self.access)
    }

    pub(crate) fn is(&self, flag: u16) -> bool {
        self.flags & flag != 0
    }

    pub(crate) fn is_opaque(&self) -> bool {
        self.mark() != Mark::Unknown && self.why != Sym::default()
    }
}
