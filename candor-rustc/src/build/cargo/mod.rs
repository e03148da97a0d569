//! Runs cargo, and reads what it says of a project.

pub mod check;
pub mod lockfile;
pub mod project;
