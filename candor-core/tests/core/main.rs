//! The library, through its public API.

mod advice;
mod chaining;
mod fixture;
mod gate;
mod guard;
mod parsing;
mod properties;
mod queries;
mod reports;
