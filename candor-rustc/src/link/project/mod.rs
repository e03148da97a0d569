//! Makes a `CallGraph` of the instance graph: decides what had to wait, prunes, names and emits.

mod annotated;
mod asks;
mod binding;
mod capabilities;
mod captures;
mod emit;
mod empty_impls;
mod files;
mod glue;
mod macros;
mod nodes;
mod risk;
mod settle;
mod stored;
mod traces;
mod variables;

pub use emit::project;
pub use files::shown;
pub use nodes::body_of;
pub use variables::reads_variables;
