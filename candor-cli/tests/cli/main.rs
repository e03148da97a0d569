//! The real binary, in scratch directories.

mod against;
mod builds;
mod changes;
mod counting;
mod declaring;
mod docs;
mod forbid;
mod formats;
mod guard;
mod guide;
mod harness;
mod hook;
mod mcp;
mod page;
mod ports;
mod queries;
mod route_changes;
mod rules;
mod rust;
mod schemas;
mod secrets;
mod setup;
mod stored;
mod unseen;
mod verdicts;
mod watch;
