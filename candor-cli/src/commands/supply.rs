//! The verbs about dependencies.

use candor_core::gate::Outcome;

use crate::args::Supply;
use crate::failure::Failure;

pub fn run(verb: Supply) -> Result<Outcome, Failure> {
    match verb {}
}
