//! The real binary, in scratch directories.

mod declaring;
mod docs;
mod formats;
mod harness;
mod queries;
mod rust;
mod schemas;
mod verdicts;
