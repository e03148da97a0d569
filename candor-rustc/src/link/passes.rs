//! Runs the passes in order.

use super::input::{Input, Outcome};
use super::project::project;
use super::session::{Session, with_session};
use super::trace::resolve;
use super::walk::walk;
use crate::error::Error;
use crate::read::with_deep_stack;

/// Links a build, or says which of its dependencies' items and MIR must be read first.
pub fn link(input: &Input<'_>) -> Result<Outcome, Error> {
    with_deep_stack(|| with_session(input, run))?
}

fn run(session: Session<'_>) -> Result<Outcome, Error> {
    let crates = session.index.crates;
    // A facade's items lead to other crates', a round at a time, and none of those rounds needs the walk.
    session.index.setting.targets.iter().for_each(|path| _ = resolve(session.index, path));
    if !crates.lacking().is_empty() {
        return Ok(Outcome::Needs(crates.lacking()));
    }
    let walked = walk(session);
    if !crates.lacking().is_empty() {
        return Ok(Outcome::Needs(crates.lacking()));
    }
    let linked = project(session, walked)?;
    Ok(if crates.lacking().is_empty() { Outcome::Linked(Box::new(linked)) } else { Outcome::Needs(crates.lacking()) })
}
