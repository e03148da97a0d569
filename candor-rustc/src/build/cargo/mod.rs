//! Runs cargo, and reads what it says of a project.

pub mod check;
pub mod config;
pub mod lockfile;
pub mod plan;
pub mod project;
pub mod tree;
