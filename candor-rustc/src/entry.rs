//! The other parts that a scanning program plays, when it is started again by cargo or by itself.

use std::process::ExitCode;

use crate::build::wrapper::{self, launch};
use crate::vet;

/// Acts as the compiler wrapper if cargo started this process as one.
///
/// A program that calls this first in `main`, and exits with the code if there is one, is its own
/// wrapper. For any other program, [`scan`](crate::scan()) runs `cargo-candor` from the `PATH`, which
/// must be built from the same source as this crate.
pub fn run_if_wrapper() -> Option<ExitCode> {
    launch::use_this_program();
    launch::print_build_if_asked().or_else(vet::run_if_worker).or_else(|| wrapper::run(vet::before_it_runs))
}
