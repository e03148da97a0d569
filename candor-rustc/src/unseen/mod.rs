//! Finds the workspace's code that this build leaves out, and that another would have.

mod condition;
mod crates;
mod files;
mod outline;
mod search;
mod tokens;
mod walk;

pub use condition::is_never_met;
pub use outline::QUOTING_MACROS;
pub use search::Search;
