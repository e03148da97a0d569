//! The real binary, in scratch directories.

mod declaring;
mod docs;
mod formats;
mod harness;
mod page;
mod queries;
mod rust;
mod schemas;
mod stored;
mod verdicts;
