//! The library, through its public API.

mod access;
mod advice;
mod chaining;
mod fixture;
mod fuzz;
mod gate;
mod guard;
mod guard_service;
mod limits;
mod parsing;
mod ports;
mod properties;
mod queries;
mod reports;
mod service;
mod starter;
