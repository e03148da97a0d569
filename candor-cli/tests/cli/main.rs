//! The real binary, in scratch directories.

mod against;
mod builds;
mod counting;
mod declaring;
mod docs;
mod forbid;
mod formats;
mod guide;
mod harness;
mod hook;
mod mcp;
mod page;
mod queries;
mod rules;
mod rust;
mod schemas;
mod setup;
mod stored;
mod unseen;
mod verdicts;
mod watch;
