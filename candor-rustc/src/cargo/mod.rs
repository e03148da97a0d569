//! Everything that involves cargo: reading the project, building it, and knowing when to again.

pub mod build;
pub mod inputs;
pub mod ledger;
pub mod project;
pub mod stamp;
