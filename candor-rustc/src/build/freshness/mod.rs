//! Tells whether what was built or answered still holds.

pub mod inputs;
pub mod ledger;
pub mod stamp;
