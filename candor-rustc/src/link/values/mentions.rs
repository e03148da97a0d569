//! The statements that mention each local of a body.

use crate::link::index::Body;
use crate::read::mir::{Operand, Place, Rvalue, Statement};

/// Both lists are sorted by local, and then in the order of the body.
pub struct Mentions<'t> {
    written: Box<[&'t Statement]>,
    read: Box<[(&'t Place, &'t Statement)]>,
}

impl<'t> Mentions<'t> {
    pub fn new(body: Body<'t>) -> Self {
        let statements = body.statements().iter().filter(|it| !matches!(it.value, Rvalue::Drop | Rvalue::Assembly(_)));
        let mut written: Box<[_]> = statements.collect();
        let mut read: Box<[_]> = written.iter().flat_map(|&it| places_read(it).map(move |place| (place, it))).collect();
        written.sort_by_key(|statement| statement.into.local);
        read.sort_by_key(|(place, _)| place.local);
        Self { written, read }
    }

    /// The statements that assign to a local, or to a part of it.
    pub fn written(&self, local: u32) -> &[&'t Statement] {
        run_of(&self.written, local, |statement| statement.into.local)
    }

    pub fn read(&self, local: u32) -> &[(&'t Place, &'t Statement)] {
        run_of(&self.read, local, |(place, _)| place.local)
    }
}

pub fn places_read(statement: &Statement) -> impl Iterator<Item = &Place> {
    let borrowed = if let Rvalue::BorrowMut(place) = &statement.value { Some(place) } else { None };
    let operands = statement.value.operands();
    operands.filter_map(|it| if let Operand::Place(place) = it { Some(place) } else { None }).chain(borrowed)
}

fn run_of<T>(sorted: &[T], local: u32, local_of: impl Fn(&T) -> u32) -> &[T] {
    &sorted[sorted.partition_point(|it| local_of(it) < local)..sorted.partition_point(|it| local_of(it) <= local)]
}
