//! Tells whether what was built or answered still holds.

pub mod inputs;
mod layout;
pub mod ledger;
mod script;
pub mod stamp;
