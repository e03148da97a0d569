//! What the build holds: crates, items, bodies, definitions, vtables and exports.
//!
//! Nothing here depends on the walk, or on the order in which questions are asked.

mod bodies;
mod canonical;
mod crates;
mod definitions;
mod exports;
mod impls;
mod instances;
pub mod library;
mod lower;
mod names;
mod program;
mod scopes;
mod view;
mod vtables;

pub use bodies::{Bodies, Body};
pub use crates::Crates;
pub use definitions::{Def, Definitions, Sym};
pub use exports::{Exports, principal_name};
pub use impls::{Impls, Match, Source};
pub use instances::Instances;
pub use lower::{Lower, Predicate};
pub use names::{CrateScopes, Named, Names, Sight};
pub use program::Index;
pub use scopes::{Extern, Namespace, Scopes, Target as ScopeTarget};
pub use view::{Coercion, View};
pub use vtables::{Vtable, Vtables};
